#include "server/world/collision/collision.h"

/* Owners and attachments together can lead in a circle, though neither can alone. */
enum { PARENTS_MAX = 64 };

tr_net_index tr_net_of(const void *object) {
    return object ? tr_engine_state_of(object)->net : 0;
}

const tr_player_controller *tr_actor_owning_player(const void *self) {
    if (TR_GUARD_ANY(TR_READS, self) != TR_OK) return NULL;
    return (const tr_player_controller *)tr_hierarchy_controller(tr_owning_actor(self));
}

static tr_connection *owning_connection(const tr_actor *actor) {
    const tr_player_controller *controller = actor ? tr_actor_owning_player(actor) : NULL;
    return controller && controller->player ? controller->player->connection : NULL;
}

static bool is_for_owner_only(const tr_actor *actor) {
    return actor->hidden || actor->only_relevant_to_owner;
}

/* Whose relevancy it takes for its own, if anyone's. */
static const tr_actor *relevancy_parent(const tr_actor *actor) {
    if (is_for_owner_only(actor)) return NULL;
    const tr_actor *owner = tr_hierarchy_parent(actor, TR_HIERARCHY_OWNER);
    if (actor->net_use_owner_relevancy && tr_net_of(owner)) return owner;
    return actor->always_relevant ? NULL : tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
}

static bool parents_end(const tr_actor *actor) {
    for (unsigned depth = 0; actor && depth <= PARENTS_MAX; depth++) actor = relevancy_parent(actor);
    return !actor;
}

static bool has_driver(const tr_actor *actor, const char *name) {
    return strcmp(tr_name_text(actor->net_driver_name), name) == 0;
}

static bool reaches_players(const tr_actor *actor) {
    return !actor->net_driver_name.id || has_driver(actor, "GameNetDriver") || has_driver(actor, "None");
}

/* The narrowest rule wins. */
static tr_scope scope_of(const tr_actor *actor) {
    if (!reaches_players(actor)) return TR_SCOPE_NOWHERE;
    if (is_for_owner_only(actor)) return TR_SCOPE_OWNER;
    if (relevancy_parent(actor)) return parents_end(actor) ? TR_SCOPE_PARENT : TR_SCOPE_OWNER;
    return actor->always_relevant ? TR_SCOPE_ALWAYS : TR_SCOPE_DISTANCE;
}

bool tr_actor_is_restricted(const tr_actor *actor) {
    return !reaches_players(actor) || actor->only_relevant_to_owner || actor->net_use_owner_relevancy ||
           actor->net_line_of_sight || tr_overrides(actor, TR_FUNCTION(tr_actor_IsNetRelevantFor)) ||
           tr_overrides(actor, TR_FUNCTION(tr_actor_GetNetRelevancy));
}

bool tr_class_is_secret(const tr_class *cls) {
    const tr_actor *defaults = tr_class_is(cls, TR_CLASS(tr_actor)) ? (const tr_actor *)cls->defaults : NULL;
    return defaults && (defaults->hidden || tr_actor_is_restricted(defaults));
}

static tr_dormancy_mode dormancy_mode_of(tr_dormancy dormancy) {
    if (dormancy == TR_DORMANCY_PARTIAL) return TR_DORMANT_PER_CONNECTION;
    return dormancy == TR_DORMANCY_ALL || dormancy == TR_DORMANCY_INITIAL ? TR_DORMANT_FOR_ALL : TR_DORMANT_NEVER;
}

static uint16_t flags_of(const tr_actor *actor) {
    uint16_t flags = 0;
    if (tr_has_flag(actor, TR_FLAG_AUTONOMOUS)) flags |= TR_POLICY_AUTONOMOUS;
    if (tr_has_flag(actor, TR_FLAG_PHYSICS)) flags |= TR_POLICY_PHYSICS;
    if (tr_overrides(actor, TR_FUNCTION(tr_actor_IsNetRelevantFor))) flags |= TR_POLICY_RELEVANCY_HOOK;
    if (tr_overrides(actor, TR_FUNCTION(tr_actor_GetNetPriority))) flags |= TR_POLICY_PRIORITY_HOOK;
    if (!actor->hidden && tr_overrides(actor, TR_FUNCTION(tr_actor_GetNetRelevancy))) flags |= TR_POLICY_OVERRIDE_HOOK;
    if (actor->net_line_of_sight) flags |= TR_POLICY_LINE_OF_SIGHT;
    if (actor->net_hold_writes) flags |= TR_POLICY_HOLD_WRITES;
    if (tr_has_flag(actor, TR_FLAG_GUARDS_SHAPES)) flags |= TR_POLICY_REPORT_RELEVANCY;
    if (!reaches_players(actor) && !has_driver(actor, "DemoNetDriver")) flags |= TR_POLICY_NOT_RECORDED;
    return flags;
}

static uint64_t custom_off_of(const void *object) {
    const tr_cold_data *cold = tr_engine_state_of(object)->cold;
    return cold ? cold->custom_off : 0;
}

/* Whatever its class or the game has set. A replay is left out too, since spectators watch those. */
static void keep_to_its_player(const tr_player_data *data, tr_policy *policy) {
    const tr_player *player = tr_player_find(&tr_world_of(data)->players, data->client_id);
    policy->scope = TR_SCOPE_OWNER;
    policy->owner = player ? player->connection : NULL;
    policy->instigator = NULL;
    policy->parent = 0;
    policy->flags = (policy->flags & (TR_POLICY_PRIORITY_HOOK | TR_POLICY_HOLD_WRITES)) | TR_POLICY_NOT_RECORDED;
}

static tr_policy actor_policy(const tr_actor *actor) {
    tr_scope scope = scope_of(actor);
    tr_policy policy = {
        .owner = owning_connection(actor),
        .instigator = is_for_owner_only(actor) ? NULL : owning_connection(TR_GET(tr_actor, actor, actor->instigator)),
        .groups = actor->net_groups,
        .custom_off = custom_off_of(actor),
        .parent = scope == TR_SCOPE_PARENT ? tr_net_of(relevancy_parent(actor)) : 0,
        .frequency_hz = actor->net_update_frequency,
        .min_frequency_hz = actor->min_net_update_frequency,
        .priority = actor->net_priority,
        .cull_distance_m = actor->net_cull_distance + (actor->engine.cold ? actor->engine.cold->reach_m : 0),
        .scope = scope,
        .dormancy = dormancy_mode_of(actor->net_dormancy),
        .flags = flags_of(actor),
    };
    if (TR_AS(tr_player_data, actor)) keep_to_its_player((const tr_player_data *)actor, &policy);
    return policy;
}

static tr_policy component_policy(const tr_component *component, tr_net_index actor, tr_policy policy) {
    policy.scope = TR_SCOPE_SUBOBJECT;
    policy.parent = actor;
    policy.custom_off = custom_off_of(component);
    policy.flags &=
        ~(TR_POLICY_RELEVANCY_HOOK | TR_POLICY_OVERRIDE_HOOK | TR_POLICY_LINE_OF_SIGHT | TR_POLICY_REPORT_RELEVANCY);
    return policy;
}

void tr_net_refresh(const tr_actor *actor) {
    tr_net_index net = actor->engine.net;
    if (!net) return;
    tr_authority *authority = tr_world_of(actor)->authority;
    tr_policy policy = actor_policy(actor);
    tr_authority_touch(authority, net, true, &policy);
    tr_sight_note_change(actor);
    TR_EACH_COMPONENT(component, actor) {
        if (!component->engine.net) continue;
        tr_policy own = component_policy(component, net, policy);
        tr_authority_touch(authority, component->engine.net, true, &own);
    }
}

void tr_net_refresh_tree(const tr_actor *root, tr_hierarchy kind) {
    for (const tr_actor *at = root; at; at = tr_hierarchy_next_descendant(root, at, kind)) tr_net_refresh(at);
}

static void refresh_followers(const tr_actor *actor, unsigned depth) {
    for (tr_hierarchy kind = TR_HIERARCHY_OWNER; depth <= PARENTS_MAX && kind < TR_HIERARCHY_COUNT; kind++) {
        for (const tr_actor *child = NULL; (child = tr_hierarchy_next_child(actor, child, kind));) {
            /* One that is both owned and attached is visited once. */
            if (kind == TR_HIERARCHY_ATTACHMENT && tr_hierarchy_parent(child, TR_HIERARCHY_OWNER) == actor) continue;
            if (relevancy_parent(child) != actor) continue;
            tr_net_refresh(child);
            refresh_followers(child, depth + 1);
        }
    }
}

void tr_net_refresh_followers(const tr_actor *actor) {
    refresh_followers(actor, 0);
}

/* Those that may follow its relevancy name it by its slot. */
static void refresh_children(const tr_actor *actor) {
    for (tr_hierarchy kind = TR_HIERARCHY_OWNER; kind < TR_HIERARCHY_COUNT; kind++) {
        for (const tr_actor *child = NULL; (child = tr_hierarchy_next_child(actor, child, kind));)
            tr_net_refresh(child);
    }
}

void tr_net_add(const void *object) {
    const tr_actor *actor = tr_owning_actor(object);
    if (!tr_class_replicates(tr_class_of(object)) || tr_has_flag(actor, TR_FLAG_TORN_OFF)) return;
    tr_world *world = tr_world_of(object);
    if (object != actor && !actor->engine.net) {
        tr_world_log_limited(world, "%s cannot reach clients, because %s does not; mark that class Replicated",
                             tr_label_of(object).text, actor->base.cls->name);
        return;
    }
    tr_policy policy = actor_policy(actor);
    if (object != actor) policy = component_policy(object, actor->engine.net, policy);
    tr_engine_state *engine = tr_engine_state_of(object);
    engine->net = tr_authority_add(world->authority, object, engine->id, &policy);
    if (object != actor) return;
    refresh_children(actor);
    tr_sight_note_change(actor);
    tr_collision_note_spawn(actor);
}

static void withdraw(const void *object, void (*how)(tr_authority *, tr_net_index)) {
    tr_engine_state *engine = tr_engine_state_of(object);
    if (engine->flags & TR_FLAG_ACTOR) tr_sight_measure(object); /* its last calls go to those who see it now */
    if (engine->net) how(tr_world_of(object)->authority, engine->net);
    engine->net = 0;
}

void tr_net_remove(const void *object) {
    withdraw(object, tr_authority_remove);
}

tr_status tr_actor_tear_off(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    tr_actor_apply_writes((tr_actor *)self);
    tr_engine_state_of(self)->flags |= TR_FLAG_TORN_OFF;
    TR_EACH_COMPONENT(component, self) withdraw(component, tr_authority_tear_off);
    withdraw(self, tr_authority_tear_off);
    refresh_children(self);
    tr_level_shapes_review(self);
    return TR_OK;
}

static void for_each_net(const tr_actor *actor, void (*act)(tr_authority *, tr_net_index)) {
    if (!actor->engine.net) return;
    tr_authority *authority = tr_world_of(actor)->authority;
    act(authority, actor->engine.net);
    TR_EACH_COMPONENT(component, actor) {
        if (component->engine.net) act(authority, component->engine.net);
    }
}

static void flush(tr_authority *authority, tr_net_index net) {
    tr_authority_touch(authority, net, false, NULL);
}

tr_status tr_actor_force_net_update(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    for_each_net(self, tr_authority_force);
    return TR_OK;
}

tr_status tr_actor_flush_net_dormancy(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    if (((const tr_actor *)self)->net_dormancy == TR_DORMANCY_INITIAL) tr_actor_set_net_dormancy(self, TR_DORMANCY_ALL);
    for_each_net(self, flush);
    return TR_OK;
}

tr_status tr_actor_set_net_dormancy(const void *self, tr_dormancy dormancy) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    if (((const tr_actor *)self)->net_dormancy == TR_DORMANCY_NEVER) return TR_OK;
    tr_actor *actor = tr_object_edit(self);
    actor->net_dormancy = dormancy;
    tr_actor_apply_writes(actor);
    return TR_OK;
}

tr_status tr_net_set_custom_condition(const void *object, const char *property, bool on) {
    TR_TRY(TR_GUARD_ANY(TR_CHANGES, object));
    TR_TRY(TR_GUARD_GIVEN(property));
    const tr_class *cls = tr_class_of(object);
    const tr_property *found = tr_class_find_property(cls, property);
    uint64_t bit = found ? tr_policy_custom_bit(cls, found) : 0;
    if (!bit) {
        return tr_guard_refuse(__func__, tr_world_of(object), TR_ERR_NOT_FOUND,
                               "%s has no property \"%s\" with Condition=Custom", cls->name, property);
    }
    tr_cold_data *cold = tr_cold_data_of(object);
    cold->custom_off = on ? cold->custom_off & ~bit : cold->custom_off | bit;
    tr_net_refresh(tr_owning_actor(object));
    return TR_OK;
}

tr_remote_role tr_actor_remote_role(const void *self) {
    if (TR_GUARD_ANY(TR_READS, self) != TR_OK) return TR_REMOTE_NONE;
    if (!tr_net_of(self)) return TR_REMOTE_NONE;
    return tr_has_flag(self, TR_FLAG_AUTONOMOUS) ? TR_REMOTE_AUTONOMOUS : TR_REMOTE_SIMULATED;
}

bool tr_actor_IsNetRelevantFor_Implementation(const tr_actor *self, const tr_player_controller *viewer) {
    (void)self, (void)viewer;
    return true;
}

tr_relevancy tr_actor_GetNetRelevancy_Implementation(const tr_actor *self, const tr_player_controller *viewer) {
    (void)self, (void)viewer;
    return TR_RELEVANCY_USUAL;
}

float tr_actor_GetNetPriority_Implementation(const tr_actor *self, const tr_player_controller *viewer, float usual) {
    (void)self, (void)viewer;
    return usual;
}

bool tr_actor_GetNetDormancy_Implementation(const tr_actor *self, const tr_player_controller *viewer) {
    (void)self, (void)viewer;
    return false;
}

/* An observer has no controller, and the hooks leave it alone. */

static bool ask_relevancy(void *user, const tr_object *object, tr_connection *connection) {
    tr_world *world = user;
    const tr_player_controller *viewer = tr_controller_for(user, connection);
    world->is_read_only = true;
    bool answer = !viewer || tr_actor_IsNetRelevantFor(tr_owning_actor(object), viewer);
    world->is_read_only = false;
    return answer;
}

static tr_override ask_override(void *user, const tr_object *object, tr_connection *connection) {
    tr_world *world = user;
    const tr_player_controller *viewer = tr_controller_for(user, connection);
    world->is_read_only = true;
    tr_relevancy answer = viewer ? tr_actor_GetNetRelevancy(tr_owning_actor(object), viewer) : TR_RELEVANCY_NEVER;
    world->is_read_only = false;
    if (answer == TR_RELEVANCY_USUAL) return TR_OVERRIDE_NONE;
    return answer == TR_RELEVANCY_ALWAYS ? TR_OVERRIDE_SHOW : TR_OVERRIDE_HIDE;
}

static float ask_priority(void *user, const tr_object *object, tr_connection *connection, float usual) {
    tr_world *world = user;
    const tr_player_controller *viewer = tr_controller_for(user, connection);
    world->is_read_only = true;
    float answer = viewer ? tr_actor_GetNetPriority(tr_owning_actor(object), viewer, usual) : usual;
    world->is_read_only = false;
    return answer;
}

static bool ask_dormancy(void *user, const tr_object *object, tr_connection *connection) {
    tr_world *world = user;
    const tr_player_controller *viewer = tr_controller_for(user, connection);
    world->is_read_only = true;
    bool answer = viewer && tr_actor_GetNetDormancy(tr_owning_actor(object), viewer);
    world->is_read_only = false;
    return answer;
}

/* Clients keep a torn-off actor, so references to it go on working, unless it is a secret. */
static bool is_public(void *user, tr_id id) {
    const tr_object *object = tr_world_find(user, id);
    if (!object || !tr_is_actor_or_component(user, object)) return false;
    const tr_actor *actor = tr_owning_actor(object);
    return tr_has_flag(actor, TR_FLAG_TORN_OFF) && !actor->hidden && !tr_actor_is_restricted(actor);
}

/* A touch publishes it in the next tick, after what follows from the write has been worked out. */
static void on_checked(void *user, const tr_object *object, bool differs) {
    (void)user;
    bool is_actor = tr_has_flag(object, TR_FLAG_ACTOR);
    if (differs || (is_actor && tr_actor_has_unapplied_writes((const tr_actor *)object))) tr_object_edit(object);
}

static void on_relevancy(void *user, const tr_object *actor, tr_connection *connection) {
    const tr_player *player = tr_player_for(user, connection);
    if (player && player->subscriber) tr_level_shapes_note_relevancy(player->subscriber, (const tr_actor *)actor);
}

static void on_relevancy_final(void *user) {
    tr_level_shapes_send(((tr_world *)user)->collision);
}

static tr_id id_of(void *user, tr_ref ref) {
    return tr_id_of(tr_heap_get(((tr_world *)user)->heap, ref, NULL));
}

static tr_status ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    const tr_object *object = tr_world_find(user, id);
    if (!object) return tr_fail(error, TR_ERR_NOT_FOUND, "nothing has the id %s", tr_id_format(id).text);
    if (target && !tr_class_is(object->cls, target)) {
        return tr_fail(error, TR_ERR_TYPE, "%s is not a %s", tr_label_of(object).text, target->name);
    }
    *ref = object->ref;
    return TR_OK;
}

static void apply_writes(void *world) {
    tr_world_apply_writes(world);
}

void tr_net_start(tr_world *world) {
    const tr_game *game = world->game;
    world->links = (tr_links){.registry = game->options.registry, .id_of = id_of, .ref_of = ref_of, .user = world};
    world->authority = tr_authority_create(&(tr_authority_options){
        .schema = game->schema,
        .host = {.user = world,
                 .links = world->links,
                 .is_relevant = ask_relevancy,
                 .override = ask_override,
                 .find_occluder = tr_sight_find_occluder,
                 .priority = ask_priority,
                 .is_dormant = ask_dormancy,
                 .is_public = is_public,
                 .on_checked = on_checked,
                 .on_relevancy = on_relevancy,
                 .on_relevancy_final = on_relevancy_final,
                 .on_message = tr_players_receive,
                 .after_call = apply_writes,
                 .on_problem = tr_rpc_report_problem},
        .tick_hz = game->options.tick_hz,
        .check_writes = game->options.check_writes,
    });
    tr_heap_set_rpc_sender(world->heap, tr_rpc_route);
}
