#include "server/world/collision/collision.h"

static const tr_transform IDENTITY = {.scale = {1, 1, 1}};

static tr_transform own_transform(const tr_actor *actor) {
    return (tr_transform){actor->location, actor->rotation, IDENTITY.scale};
}

static const tr_scene_component *parent_of(const tr_scene_component *component) {
    return TR_GET(tr_scene_component, component, component->attach_parent);
}

/* Parents are plain fields, so a write may have made a cycle that is yet to be undone. */
static uint32_t depth_limit(const tr_scene_component *component) {
    const tr_actor *actor = tr_owning_actor(component);
    return actor ? actor->engine.cold->components.count : 0;
}

static tr_transform transform_in_actor(const tr_scene_component *component) {
    tr_transform transform = component->relative;
    if (!component->attach_parent.bits) return transform;
    for (uint32_t left = depth_limit(component); left > 0 && (component = parent_of(component)); left--) {
        transform = tr_transform_compose(&component->relative, &transform);
    }
    return transform;
}

static const tr_scene_component *find_socket(const tr_actor *actor, tr_name name) {
    if (!name.id) return NULL;
    TR_EACH_COMPONENT(component, actor) {
        if (component->component_name.id == name.id) return TR_AS(tr_scene_component, component);
    }
    return NULL;
}

/* Takes a transform from the frame of an actor's socket into the world. Only the socket's place is scaled. */
static tr_transform lift_from_socket(const tr_actor *actor, tr_name socket_name, tr_transform transform) {
    for (; actor; socket_name = actor->attach_socket, actor = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT)) {
        const tr_scene_component *socket = find_socket(actor, socket_name);
        if (socket) {
            tr_transform frame = transform_in_actor(socket);
            frame.scale = IDENTITY.scale;
            transform = tr_transform_compose(&frame, &transform);
        }
        tr_transform frame = own_transform(actor);
        transform = tr_transform_compose(&frame, &transform);
    }
    return transform;
}

tr_transform tr_actor_world_transform(const void *self) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return tr_transform_at((tr_vec3){0});
    const tr_actor *actor = self;
    return lift_from_socket(tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT), actor->attach_socket,
                            own_transform(actor));
}

tr_vec3 tr_actor_world_location(const void *self) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return (tr_vec3){0};
    return tr_actor_world_transform(self).location;
}

tr_transform tr_scene_component_world_transform(const void *self) {
    if (TR_GUARD(TR_READS, tr_scene_component, self) != TR_OK) return tr_transform_at((tr_vec3){0});
    return lift_from_socket(tr_owning_actor(self), (tr_name){0}, transform_in_actor(self));
}

void tr_actor_check_attachment(const tr_actor *actor) {
    const tr_actor *parent = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
    if (!parent) return;
    if (actor->attach_socket.id && !find_socket(parent, actor->attach_socket)) {
        tr_world_log_limited(tr_world_of(actor), "%s has no socket \"%s\", so %s hangs on the actor itself",
                             tr_label_of(parent).text, tr_name_text(actor->attach_socket), tr_label_of(actor).text);
    }
    if (tr_class_replicates(actor->base.cls) && !tr_class_replicates(parent->base.cls)) {
        tr_world_log_limited(tr_world_of(actor),
                             "clients cannot place %s, because it hangs on a %s; mark that class Replicated",
                             tr_label_of(actor).text, parent->base.cls->name);
    }
}

static void raise_updated(const tr_actor *actor) {
    tr_sight_note_change(actor);
    TR_EACH_COMPONENT(component, actor) {
        if (tr_has_flag(component, TR_FLAG_SCENE) && tr_has_flag(component, TR_FLAG_REGISTERED)) {
            tr_scene_component_OnUpdated((tr_scene_component *)component);
        }
    }
}

static void raise_updated_under(const tr_actor *actor) {
    for (const tr_actor *at = actor; at; at = tr_hierarchy_next_descendant(actor, at, TR_HIERARCHY_ATTACHMENT))
        raise_updated(at);
}

void tr_actor_propagate_transform(tr_actor *actor) {
    tr_cold_data *cold = actor->engine.cold;
    if (!cold) return;
    if (actor->movement_base.bits && !tr_vec3_equal(actor->location, cold->propagated_location)) {
        tr_riders_note_displacement(actor);
    }
    if (cold->is_rewound_slowly) actor->last_move_tick = (uint16_t)tr_world_of(actor)->tick;
    cold->propagated_location = actor->location;
    cold->propagated_rotation = actor->rotation;
    raise_updated_under(actor);
}

/* An offset from the actor's socket that puts it at `placed`. */
static tr_transform offset_for(const tr_actor *actor, tr_transform placed) {
    const tr_actor *parent = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
    if (!parent) return placed;
    tr_transform frame = lift_from_socket(parent, actor->attach_socket, IDENTITY);
    return tr_transform_relative(&frame, &placed);
}

tr_status tr_actor_set_world_location(const void *self, tr_vec3 location) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    tr_actor *actor = tr_object_edit(self);
    tr_actor_apply_writes(actor);
    actor->location = offset_for(actor, tr_transform_at(location)).location;
    tr_actor_propagate_transform(actor);
    return TR_OK;
}

tr_status tr_actor_set_world_rotation(const void *self, tr_rotation rotation) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    tr_actor *actor = tr_object_edit(self);
    tr_actor_apply_writes(actor);
    actor->rotation = offset_for(actor, (tr_transform){.rotation = rotation, .scale = IDENTITY.scale}).rotation;
    tr_actor_propagate_transform(actor);
    return TR_OK;
}

static tr_transform apply_rules(tr_attach_rules rules, tr_transform relative, tr_transform kept_in_world) {
    const tr_transform *by_rule[] = {[TR_ATTACH_KEEP_RELATIVE] = &relative,
                                     [TR_ATTACH_KEEP_WORLD] = &kept_in_world,
                                     [TR_ATTACH_SNAP_TO_TARGET] = &IDENTITY};
    return (tr_transform){by_rule[rules.location]->location, by_rule[rules.rotation]->rotation,
                          by_rule[rules.scale]->scale};
}

static void hang(tr_actor *actor, const tr_actor *parent, tr_name socket, tr_attach_rules rules) {
    /* Only keeping the place in the world takes a walk up the chain. */
    tr_transform kept = IDENTITY;
    if (rules.location == TR_ATTACH_KEEP_WORLD || rules.rotation == TR_ATTACH_KEEP_WORLD) {
        tr_transform placed = tr_actor_world_transform(actor), frame = lift_from_socket(parent, socket, IDENTITY);
        kept = parent ? tr_transform_relative(&frame, &placed) : placed;
    }
    tr_transform offset = apply_rules(rules, own_transform(actor), kept);
    actor->location = offset.location;
    actor->rotation = offset.rotation;
    actor->attach_parent = tr_ref_to(parent);
    actor->attach_socket = socket;
    tr_actor_apply_writes(actor);
}

tr_status tr_actor_attach(const void *self, const void *parent, const char *socket, tr_attach_rules rules) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, parent));
    tr_name socket_name = socket ? tr_name_find(socket) : (tr_name){0};
    if (socket && *socket && !find_socket(parent, socket_name)) return TR_ERR_NOT_FOUND;
    if (tr_hierarchy_would_loop(self, parent, TR_HIERARCHY_ATTACHMENT)) return TR_ERR_INVALID;
    hang(tr_object_edit(self), parent, socket_name, rules);
    return TR_OK;
}

tr_status tr_actor_detach(const void *self, tr_attach_rules rules) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_actor, self));
    tr_actor_apply_writes((tr_actor *)self);
    if (tr_hierarchy_parent(self, TR_HIERARCHY_ATTACHMENT)) hang(tr_object_edit(self), NULL, (tr_name){0}, rules);
    return TR_OK;
}

static bool can_hang_on(const tr_scene_component *component, const tr_scene_component *parent) {
    if (!parent) return true;
    if (!tr_ref_equal(parent->base.actor, component->base.actor)) return false;
    for (uint32_t left = depth_limit(component); left > 0 && parent && parent != component; left--) {
        parent = parent_of(parent);
    }
    return parent != component;
}

tr_status tr_scene_component_attach(const void *self, const void *parent, tr_attach_rules rules) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_scene_component, self));
    TR_TRY(TR_GUARD_OPTIONAL(TR_CHANGES, tr_scene_component, parent));
    if (!can_hang_on(self, parent)) return TR_ERR_INVALID;

    tr_scene_component *component = tr_object_edit(self);
    tr_transform placed = transform_in_actor(component);
    tr_transform frame = parent ? transform_in_actor(parent) : IDENTITY;
    component->relative = apply_rules(rules, component->relative, tr_transform_relative(&frame, &placed));
    component->attach_parent = tr_ref_to(parent);
    if (parent) tr_engine_state_of(parent)->flags |= TR_FLAG_HAS_HAD_CHILD;
    raise_updated_under(tr_owning_actor(component));
    return TR_OK;
}

/* Its parent may have ended between the write that named it and now, and not have known to let go. */
static void step_over_ended_parents(tr_scene_component *component) {
    const tr_world *world = tr_world_of(component);
    for (uint32_t i = 0; component->attach_parent.bits && !parent_of(component) && i < world->pending_free.count; i++) {
        const tr_object *ended = world->pending_free.items[i];
        if (!tr_ref_equal(ended->ref, component->attach_parent) || !tr_has_flag(ended, TR_FLAG_SCENE)) continue;
        const tr_scene_component *parent = (const tr_scene_component *)ended;
        component->relative = tr_transform_compose(&parent->relative, &component->relative);
        component->attach_parent = parent->attach_parent;
    }
}

void tr_scene_component_propagate(tr_scene_component *component) {
    step_over_ended_parents(component);
    if (!can_hang_on(component, parent_of(component))) {
        tr_world_log_limited(tr_world_of(component), "%s cannot hang on itself or on another actor's component",
                             tr_label_of(component).text);
        component->attach_parent = (tr_ref){0};
    }
    const tr_scene_component *parent = parent_of(component);
    if (parent) tr_engine_state_of(parent)->flags |= TR_FLAG_HAS_HAD_CHILD;

    /* One actor may hold a whole level's shapes, so a component that bears nothing disturbs no other. */
    const tr_actor *actor = tr_owning_actor(component);
    bool may_be_socket =
        component->base.component_name.id && tr_hierarchy_next_child(actor, NULL, TR_HIERARCHY_ATTACHMENT);
    if (may_be_socket || tr_has_flag(component, TR_FLAG_HAS_HAD_CHILD)) {
        raise_updated_under(actor);
    } else if (tr_has_flag(component, TR_FLAG_REGISTERED)) {
        tr_scene_component_OnUpdated(component);
    }
}

static void release_components(const tr_scene_component *component, tr_attach_rules rules) {
    TR_EACH_COMPONENT(other, tr_owning_actor(component)) {
        const tr_scene_component *child = TR_AS(tr_scene_component, other);
        if (child && parent_of(child) == component) tr_scene_component_attach(child, parent_of(component), rules);
    }
}

void tr_scene_component_release(const tr_scene_component *component) {
    const tr_actor *actor = tr_owning_actor(component);
    tr_attach_rules stay = tr_attach_rules_all(TR_ATTACH_KEEP_WORLD);
    if (tr_has_flag(component, TR_FLAG_HAS_HAD_CHILD)) release_components(component, stay);
    for (const tr_actor *child = NULL; (child = tr_actor_next_attached(actor, child));) {
        if (find_socket(actor, child->attach_socket) == component) tr_actor_attach(child, actor, NULL, stay);
    }
}
