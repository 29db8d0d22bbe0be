/* An actor's life. Any callback may destroy the actor, so each step checks before it goes on. */
#include "base/sized.h"
#include "server/world/world.h"

tr_status tr_class_check_spawnable(const tr_class *cls, tr_error *error) {
    if (!cls) return tr_fail(error, TR_ERR_INVALID, "no class was given");
    if (!tr_class_is(cls, TR_CLASS(tr_actor)))
        return tr_fail(error, TR_ERR_TYPE, "%s is not an actor class", cls->name);
    if (tr_meta_find(&cls->meta, "Abstract")) return tr_fail(error, TR_ERR_TYPE, "%s is abstract", cls->name);
    if (tr_class_is(cls, TR_CLASS(tr_game_mode)) || tr_class_is(cls, TR_CLASS(tr_game_state)) ||
        tr_class_is(cls, TR_CLASS(tr_player_data))) {
        return tr_fail(error, TR_ERR_DENIED, "a world makes its own %s", cls->name);
    }
    return TR_OK;
}

tr_actor *tr_actor_create(tr_world *world, const tr_class *cls, tr_id id, tr_name name) {
    tr_actor *actor = tr_world_create_object(world, cls, id, (tr_ref){0}, name);
    actor->engine.flags |= TR_FLAG_ACTOR;
    world->spawned++;
    return actor;
}

static void place(tr_actor *actor, const tr_spawn_options *options) {
    if (!tr_vec3_equal(options->location, (tr_vec3){0})) actor->location = options->location;
    if (!tr_rotation_equal(options->rotation, (tr_rotation){0})) actor->rotation = options->rotation;
    actor->owner = tr_ref_to(options->owner);
    actor->instigator = tr_ref_to(options->instigator);
    tr_actor_apply_writes(actor);
}

void *tr_world_spawn(tr_world *world, const tr_class *cls, const tr_spawn_options *given) {
    if (TR_GUARD_WORLD(TR_CHANGES, world) != TR_OK) return NULL;
    tr_error error;
    if (tr_class_check_spawnable(cls, &error) != TR_OK) {
        tr_guard_refuse(__func__, world, error.status, "cannot spawn: %s", error.message);
        return NULL;
    }
    tr_spawn_options options = {0};
    if (given && tr_sized_read(&options, sizeof options, given, "tr_spawn_options", &error) != TR_OK) {
        tr_world_log_limited(world, "cannot spawn: %s", error.message);
        return NULL;
    }

    if (TR_GUARD_OPTIONAL(TR_READS, tr_actor, options.owner) != TR_OK ||
        TR_GUARD_OPTIONAL(TR_READS, tr_actor, options.instigator) != TR_OK)
        return NULL;

    tr_actor *actor = tr_actor_create(world, cls, 0, options.name ? tr_name_intern(options.name) : (tr_name){0});
    place(actor, &options);
    if (!options.deferred) tr_actor_finish_spawning(actor);
    return actor;
}

const tr_actor *tr_world_spawn_at(tr_world *world, const tr_class *cls, tr_vec3 location) {
    if (TR_GUARD_WORLD(TR_CHANGES, world) != TR_OK) return NULL;
    return TR_SPAWN_CLASS(cls, world, .location = location);
}

tr_status tr_actor_finish_spawning(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    tr_actor *actor = (tr_actor *)self;
    if (actor->engine.stage != TR_STAGE_DEFERRED) return TR_OK;
    tr_actor_initialize(actor);
    if (tr_world_of(actor)->phase == TR_PHASE_PLAYING) tr_actor_begin_play(actor);
    return TR_OK;
}

static void register_components(tr_actor *actor) {
    TR_EACH_COMPONENT(component, actor) {
        if (component->engine.stage == TR_STAGE_CONSTRUCTING) tr_component_register(component);
    }
}

static void finish_initializing(tr_actor *actor) {
    if (TR_AS(tr_controller, actor)) tr_controller_initialize((tr_controller *)actor);
    if (tr_is_alive(actor) && TR_AS(tr_pawn, actor)) tr_pawn_initialize((tr_pawn *)actor);
    if (tr_is_alive(actor)) tr_actor_PostInitializeComponents(actor);
}

bool tr_is_being_restored(const void *object) {
    return tr_world_of(object)->restoring && tr_has_flag(object, TR_FLAG_RESTORED);
}

void tr_actor_initialize(tr_actor *actor) {
    if (actor->engine.stage != TR_STAGE_DEFERRED) return;
    tr_world *world = tr_world_of(actor);
    actor->engine.stage = TR_STAGE_CONSTRUCTING;
    tr_actor_apply_writes(actor);
    tr_construction construction;
    tr_construction_begin(&construction, actor);
    world->setting_up++;
    tr_actor_OnConstruction(actor);
    world->setting_up--;
    if (!tr_is_alive(actor)) return;

    tr_actor_apply_writes(actor);
    actor->engine.stage = TR_STAGE_REGISTERED;
    if (world->phase == TR_PHASE_LOADING) tr_vector_push(&world->waiting_to_begin, actor->base.ref);
    tr_net_add(actor);
    register_components(actor);
    if (tr_is_alive(actor)) tr_construction_end(&construction, actor);
    if (tr_is_alive(actor)) TR_SET_UP(actor, finish_initializing(actor));
}

void tr_actor_begin_play(tr_actor *actor) {
    if (actor->engine.stage != TR_STAGE_REGISTERED) return;
    tr_actor_apply_writes(actor);
    tr_actor_check_attachment(actor);
    actor->engine.stage = TR_STAGE_PLAYING;
    if (actor->initial_life_span > 0) tr_actor_set_life_span(actor, actor->initial_life_span);
    if (actor->auto_receive_input) tr_actor_enable_input(actor, NULL);
    tr_ticks_refresh(&tr_world_of(actor)->ticks, actor);
    TR_EACH_COMPONENT(component, actor) tr_component_begin_play(component);
    if (!tr_is_alive(actor)) return;

    actor->engine.flags |= TR_FLAG_BEGUN;
    TR_SET_UP(actor, tr_actor_BeginPlay(actor));
}

static void raise_end_events(tr_actor *actor, tr_end_reason reason) {
    tr_heap *heap = actor->base.heap;
    if (tr_has_flag(actor, TR_FLAG_BEGUN)) {
        tr_actor_EndPlay(actor, reason);
        tr_actor_signals *signals = tr_signals_of(actor);
        if (signals) tr_on_end_play_Broadcast(heap, &signals->on_end_play, actor->base.ref, reason);
    }
    TR_EACH_COMPONENT(component, actor) tr_component_end_play(component, reason);
    if (reason != TR_END_DESTROYED) return;

    tr_actor_Destroyed(actor);
    tr_actor_signals *signals = tr_signals_of(actor);
    if (signals) tr_on_destroyed_Broadcast(heap, &signals->on_destroyed, actor->base.ref);
}

static void release_children(tr_actor *actor) {
    tr_actor *child;
    while ((child = tr_hierarchy_next_child(actor, NULL, TR_HIERARCHY_ATTACHMENT))) {
        /* Nothing under it moves. If a whole chain is ending, telling the rest at each link would be quadratic. */
        if (tr_hierarchy_next_child(child, NULL, TR_HIERARCHY_ATTACHMENT)) child->engine.cold->is_orphan = true;
        tr_actor_detach(child, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
        if (tr_hierarchy_parent(child, TR_HIERARCHY_ATTACHMENT) == actor)
            tr_hierarchy_set_parent(child, NULL, TR_HIERARCHY_ATTACHMENT);
    }
    while ((child = tr_hierarchy_next_child(actor, NULL, TR_HIERARCHY_OWNER))) {
        if (tr_is_alive(child)) tr_actor_set_owner(child, NULL);
        if (tr_hierarchy_parent(child, TR_HIERARCHY_OWNER) == actor)
            tr_hierarchy_set_parent(child, NULL, TR_HIERARCHY_OWNER);
    }
}

void tr_actor_end(tr_actor *actor, tr_end_reason reason) {
    /* A world that quits has had its last save, from which its jobs will be ended. */
    bool ends_jobs = reason != TR_END_QUIT || tr_world_is_transient(tr_world_of(actor));
    if (tr_is_alive(actor) && ends_jobs) tr_jobs_end_for(actor, false);
    if (tr_is_alive(actor)) tr_input_release_for_end(actor);
    /* A player's Logout sees the controller whole, and may itself destroy it. */
    if (tr_is_alive(actor) && TR_AS(tr_player_controller, actor)) tr_player_log_out((tr_player_controller *)actor);
    if (!tr_is_alive(actor)) return;

    tr_actor_apply_writes(actor);
    actor->engine.stage = TR_STAGE_ENDED;
    raise_end_events(actor, reason);
    if (ends_jobs) tr_jobs_end_for(actor, true);
    if (TR_AS(tr_pawn, actor)) tr_pawn_lose_controller((tr_pawn *)actor);
    if (TR_AS(tr_controller, actor)) tr_controller_let_go((tr_controller *)actor);

    release_children(actor);
    TR_EACH_COMPONENT(component, actor) tr_component_remove(component);
    if (TR_AS(tr_player_data, actor)) tr_player_data_put_back((tr_player_data *)actor);
    tr_net_remove(actor);
    tr_hierarchy_set_parent(actor, NULL, TR_HIERARCHY_ATTACHMENT);
    tr_hierarchy_set_parent(actor, NULL, TR_HIERARCHY_OWNER);
    tr_world_of(actor)->destroyed++;
    tr_world_remove_object(actor);
}

bool tr_actor_is_essential(const tr_actor *actor) {
    const tr_world *world = tr_world_of(actor);
    return TR_AS(tr_player_data, actor) || actor == (const tr_actor *)world->mode ||
           actor == (const tr_actor *)world->state;
}

tr_status tr_actor_destroy(const void *self) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_actor, self));
    if (tr_actor_is_essential(self)) {
        return tr_guard_refuse(__func__, tr_world_of(self), TR_ERR_DENIED, "%s lasts as long as its %s",
                               tr_label_of(self).text, TR_AS(tr_player_data, self) ? "player" : "world");
    }
    if (!tr_is_being_restored(self)) tr_actor_end((tr_actor *)self, TR_END_DESTROYED);
    return TR_OK;
}

bool tr_actor_was_restored(const void *self) {
    if (TR_GUARD_ANY(TR_READS, self) != TR_OK) return false;
    return tr_has_flag(self, TR_FLAG_RESTORED);
}

bool tr_actor_has_begun_play(const void *self) {
    if (TR_GUARD_ANY(TR_READS, self) != TR_OK) return false;
    return tr_has_flag(self, TR_FLAG_BEGUN);
}

tr_status tr_actor_set_life_span(const void *self, float seconds) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    if (seconds > 0) {
        tr_timer_set(self, TR_FUNCTION(tr_actor_LifeSpanExpired), seconds);
    } else {
        tr_timer_clear(self, TR_FUNCTION(tr_actor_LifeSpanExpired));
    }
    return TR_OK;
}

float tr_actor_life_span_s(const void *self) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return 0;
    return tr_timer_remaining_s(self, TR_FUNCTION(tr_actor_LifeSpanExpired));
}

void tr_actor_LifeSpanExpired_Implementation(tr_actor *self) {
    tr_actor_destroy(self);
}

bool tr_actor_IsFinished_Implementation(const tr_actor *self) {
    TR_EACH_COMPONENT(component, self) {
        if (tr_tick_is_enabled(component)) return false;
    }
    return !self->engine.cold || !self->engine.cold->timers;
}

void tr_actor_GetViewPoint_Implementation(const tr_actor *self, tr_vec3 *location, tr_rotation *rotation) {
    tr_transform transform = tr_actor_world_transform(self);
    *location = transform.location;
    *rotation = transform.rotation;
}

tr_actor_signals *tr_actor_get_signals(const void *self) {
    if (TR_GUARD(TR_ENDS, tr_actor, self) != TR_OK) return NULL;
    tr_cold_data *cold = tr_cold_data_of(self);
    if (!cold->signals) cold->signals = tr_alloc(1, sizeof *cold->signals);
    return cold->signals;
}

static const tr_controller *controller_of(const tr_actor *actor) {
    const tr_pawn *pawn = TR_AS(tr_pawn, actor);
    return pawn ? TR_GET(tr_controller, pawn, pawn->controller) : TR_AS(tr_controller, actor);
}

static const tr_controller *credited_controller(const tr_actor *causer) {
    if (!causer) return NULL;
    const tr_controller *controller = controller_of(TR_GET(tr_actor, causer, causer->instigator));
    return controller ? controller : controller_of(causer);
}

float tr_actor_apply_damage(const void *self, float amount, const void *cause) {
    if (TR_GUARD(TR_CHANGES, tr_actor, self) != TR_OK) return 0;
    if (cause && TR_GUARD_ANY(TR_READS, cause) != TR_OK) return 0;
    const tr_actor *target = self, *causer = tr_is_valid(cause) ? tr_owning_actor(cause) : NULL;
    if (!target->can_be_damaged) return 0;
    const tr_controller *instigator = credited_controller(causer);
    tr_pawn *pawn = TR_EDIT(tr_pawn, target);
    if (pawn && instigator) pawn->last_hit_by = tr_ref_to(instigator);

    float taken = tr_actor_TakeDamage((tr_actor *)target, amount, instigator, causer);
    tr_actor_signals *signals = tr_signals_of(target);
    if (signals && taken != 0) {
        tr_on_damaged_Broadcast(target->base.heap, &signals->on_damaged, target->base.ref, taken, tr_ref_to(causer));
    }
    return taken;
}

float tr_actor_TakeDamage_Implementation(tr_actor *self, float amount, const tr_controller *instigator,
                                         const tr_actor *causer) {
    (void)self, (void)instigator, (void)causer;
    return amount;
}

static uint32_t find_layer(const tr_actor *actor, const char *layer) {
    tr_name name = tr_name_find(layer);
    for (uint32_t i = 0; name.id && i < actor->layers.count; i++) {
        if (((const tr_name *)actor->layers.items)[i].id == name.id) return i;
    }
    return TR_NONE;
}

bool tr_actor_is_in_layer(const void *self, const char *layer) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK || TR_GUARD_GIVEN(layer) != TR_OK) return false;
    return find_layer(self, layer) != TR_NONE;
}

tr_status tr_actor_add_layer(const void *self, const char *layer) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    TR_TRY(TR_GUARD_GIVEN(layer));
    if (tr_actor_is_in_layer(self, layer)) return TR_OK;
    tr_actor *actor = tr_object_edit(self);
    *(tr_name *)tr_array_add(tr_actor_layers_type(), &actor->layers) = tr_name_intern(layer);
    return TR_OK;
}

tr_status tr_actor_remove_layer(const void *self, const char *layer) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_actor, self));
    TR_TRY(TR_GUARD_GIVEN(layer));
    uint32_t index = find_layer(self, layer);
    if (index != TR_NONE) tr_array_remove(tr_actor_layers_type(), &((tr_actor *)tr_object_edit(self))->layers, index);
    return TR_OK;
}
