/* Keeps the scene in step with the shape components. */
#include "server/world/collision/collision.h"
#include "server/world/navigation/navigation.h"
#include "server/world/save/restore.h"

tr_collision *tr_collision_create(tr_world *world) {
    tr_collision *collision = tr_alloc(1, sizeof *collision);
    collision->world = world;
    /* A game mode may ask for a second, and a slowly updated actor is drawn up to a second further back. */
    tr_rewind_init(&collision->rewind, 2 * tr_world_tick_hz(world) + 2);
    tr_rewind_begin_tick(&collision->rewind, tr_world_tick_number(world));
    return collision;
}

void tr_collision_destroy(tr_collision *collision) {
    tr_vector_free(&collision->subscribers);
    tr_vector_free(&collision->unrecorded);
    tr_vector_free(&collision->frames);
    tr_vector_free(&collision->spawned);
    tr_vector_free(&collision->unsent);
    tr_vector_free(&collision->unmeasured);
    tr_vector_free(&collision->moving);
    tr_vector_free(&collision->in_motion);
    tr_string_free(&collision->message);
    tr_u64_map_free(&collision->result_keys);
    tr_rewind_free(&collision->rewind);
    tr_overlaps_free(&collision->overlaps);
    tr_scene_free(&collision->scene);
    free(collision);
}

void tr_collision_begin_tick(tr_collision *collision) {
    tr_rewind_begin_tick(&collision->rewind, tr_world_tick_number(collision->world));
    tr_riders_begin_tick(collision);
    collision->ticking = true;
}

tr_filter tr_shape_filter(const tr_shape_component *shape) {
    uint32_t others = ~(shape->ignores | shape->overlaps | shape->blocks);
    uint32_t blocks = shape->blocks | (shape->response == TR_RESPONSE_BLOCK ? others : 0);
    uint32_t overlaps = shape->overlaps | (shape->response == TR_RESPONSE_OVERLAP ? others : 0);
    return (tr_filter){(uint32_t)shape->channel % 32, blocks, overlaps & ~blocks};
}

const tr_collider *tr_shape_collider(const tr_shape_component *shape) {
    return tr_scene_find(&tr_collision_of(shape)->scene, shape->record.collider);
}

const tr_shape_component *tr_shape_with_id(const tr_collision *collision, uint32_t id) {
    const tr_collider *collider = tr_scene_find(&collision->scene, id);
    return collider ? collider->user : NULL;
}

const tr_shape_component *tr_actor_next_shape(const tr_actor *actor, uint32_t *cursor) {
    while (true) {
        const tr_component *component = tr_next_component(actor, cursor);
        if (!component) return NULL;
        const tr_shape_component *shape = TR_AS(tr_shape_component, component);
        if (shape && shape->record.collider) return shape;
    }
}

const tr_actor *tr_shape_attach_root(const tr_shape_component *shape) {
    const tr_actor *actor = shape->record.actor;
    while (true) {
        const tr_actor *parent = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
        if (!parent) return actor;
        actor = parent;
    }
}

tr_probe tr_collider_probe(const tr_collider *collider) {
    return (tr_probe){.posed = collider->posed, .filter = collider->filter, .skipped_owner = collider->owner};
}

static const tr_mesh *named_mesh(const tr_mesh_component *component) {
    const tr_world *world = tr_world_of(component);
    const tr_level_mesh *found = tr_level_instance_find_mesh(&world->level, component->mesh);
    if (found) return found->mesh;
    if (component->reported.id != component->mesh.id) {
        tr_world_log(world, TR_LOG_WARNING, "%s has no shape, because the level has no mesh called \"%s\"",
                     tr_label_of(component->base.record.actor).text, tr_name_text(component->mesh));
    }
    ((tr_mesh_component *)component)->reported = component->mesh;
    return NULL;
}

static const tr_mesh *mesh_of(const tr_shape_component *shape) {
    const tr_mesh_component *component = TR_AS(tr_mesh_component, shape);
    if (component && component->mesh.id) return named_mesh(component);
    const tr_cold_data *cold = tr_engine_state_of(shape)->cold;
    return cold ? cold->mesh : NULL;
}

/* A round shape stays round, and takes the largest of the scales across it. */
static tr_shape scaled_shape(const tr_shape_component *shape, tr_vec3 scale) {
    float across = fmaxf(fabsf(scale.x), fabsf(scale.y)), up = fabsf(scale.z);
    const tr_capsule_component *capsule = TR_AS(tr_capsule_component, shape);
    if (capsule) return tr_shape_capsule(fabsf(capsule->radius) * across, capsule->half_height * up);
    const tr_sphere_component *sphere = TR_AS(tr_sphere_component, shape);
    if (sphere) return tr_shape_sphere(fabsf(sphere->radius) * fmaxf(across, up));
    const tr_box_component *box = TR_AS(tr_box_component, shape);
    const tr_mesh *mesh = mesh_of(shape);
    tr_vec3 half = box ? box->half_extents : mesh ? mesh->half_extents : (tr_vec3){0, 0, 0};
    return tr_shape_box((tr_vec3){fabsf(half.x * scale.x), fabsf(half.y * scale.y), fabsf(half.z * scale.z)});
}

static bool can_be_stood_on(const tr_shape_component *shape) {
    return shape->can_be_stood_on && tr_actor_CanBeStoodOn(shape->record.actor);
}

/* False if it is switched off, or has no finite place or size: one NaN would spoil the broad phase for all. */
static bool describe(const tr_shape_component *shape, tr_collider *collider) {
    if (!shape->collision_enabled || !shape->record.actor->enable_collision) return false;
    tr_transform transform = tr_scene_component_world_transform(shape);
    *collider =
        (tr_collider){.id = shape->record.collider,
                      .refuses_riders = !can_be_stood_on(shape),
                      .owner = shape->record.actor->base.ref.bits,
                      .attach_root = tr_shape_attach_root(shape)->base.ref.bits,
                      .user = (void *)shape,
                      .posed = tr_posed_shape_make(scaled_shape(shape, transform.scale), tr_pose_of(&transform)),
                      .filter = tr_shape_filter(shape)};
    if (TR_AS(tr_mesh_component, shape)) {
        collider->mesh = mesh_of(shape);
        collider->mesh_scale = transform.scale;
        if (!collider->mesh || !tr_is_mesh_scale(transform.scale)) return false;
    }
    tr_bounds bounds = tr_posed_shape_bounds(&collider->posed);
    return tr_vec3_is_finite(bounds.low) && tr_vec3_is_finite(bounds.high);
}

/* A NULL `after` takes the shape out of the scene. */
static void replace_collider(const tr_shape_component *shape, const tr_collider *after) {
    tr_collision *collision = tr_collision_of(shape);
    const tr_collider *before = tr_shape_collider(shape);

    tr_level_shapes_note_change(shape, before, after);
    tr_sight_note_shape(shape, before, after);
    tr_navigation_note_change(shape, before, after);
    if (after) {
        tr_scene_put(&collision->scene, after);
    } else {
        tr_scene_remove(&collision->scene, shape->record.collider);
    }

    tr_overlaps_note_change(shape);
}

void tr_shape_component_OnUpdated_Implementation(const tr_shape_component *self) {
    if (!self->record.collider) return;
    tr_collider collider;
    bool collides = describe(self, &collider);
    if (collides) tr_riders_note_move(self, tr_shape_collider(self), &collider);
    replace_collider(self, collides ? &collider : NULL);
    tr_lag_compensation_note_move(self);
}

tr_status tr_mesh_component_set_mesh(const void *self, const tr_mesh *mesh) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_mesh_component, self));
    tr_cold_data *cold = tr_cold_data_of(self);
    const tr_mesh *old = cold->mesh;
    cold->mesh = tr_mesh_retain(mesh);
    TR_EDIT(tr_mesh_component, self)->mesh = (tr_name){0};
    tr_shape_component_OnUpdated_Implementation(self);
    tr_mesh_release(old);
    tr_world_of(self)->unsavable_acts++;
    return TR_OK;
}

/* Ids wrap after 2^32 shapes, and then step over those still in the scene. */
static uint32_t next_collider_id(tr_collision *collision) {
    do {
        collision->last_collider++;
    } while (collision->last_collider == 0 || tr_scene_find(&collision->scene, collision->last_collider));
    return collision->last_collider;
}

void tr_shape_component_OnRegister_Implementation(tr_shape_component *self) {
    self->record = (tr_shape_record){.actor = tr_component_actor(self), .made_tick = tr_world_of(self)->tick};
    uint32_t saved = tr_restore_collider(self);
    bool is_free = saved && !tr_scene_find(&tr_collision_of(self)->scene, saved);
    self->record.collider = is_free ? saved : next_collider_id(tr_collision_of(self));
    tr_shape_component_OnUpdated_Implementation(self);
}

void tr_shape_component_OnUnregister_Implementation(tr_shape_component *self) {
    if (!self->record.collider) return;
    replace_collider(self, NULL);
    tr_lag_compensation_note_move(self);
    /* Cleared before the events, so that nothing they do can put it back in the scene. */
    self->record.collider = 0;
    tr_overlaps_end_all(self);
}

tr_status tr_shape_component_set_response(const void *self, tr_channel channel, tr_response response) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_shape_component, self));
    if ((uint32_t)channel >= 32)
        return tr_guard_refuse(__func__, tr_world_of(self), TR_ERR_RANGE, "%d is no tr_channel", channel);
    tr_shape_component *shape = TR_EDIT(tr_shape_component, self);
    uint32_t bit = TR_CHANNEL_BIT(channel);
    shape->ignores = (shape->ignores & ~bit) | (response == TR_RESPONSE_IGNORE ? bit : 0);
    shape->overlaps = (shape->overlaps & ~bit) | (response == TR_RESPONSE_OVERLAP ? bit : 0);
    shape->blocks = (shape->blocks & ~bit) | (response == TR_RESPONSE_BLOCK ? bit : 0);
    tr_shape_component_OnUpdated_Implementation(shape);
    return TR_OK;
}

tr_status tr_actor_set_enable_collision(const void *self, bool enabled) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_actor, self));
    const tr_actor *actor = self;
    if (!tr_is_valid(actor) || actor->enable_collision == enabled) return TR_OK;
    TR_EDIT(tr_actor, actor)->enable_collision = enabled;
    TR_EACH_SHAPE(shape, actor) {
        tr_shape_component_OnUpdated_Implementation(shape);
    }
    return TR_OK;
}

bool tr_actor_CanBeStoodOn_Implementation(const tr_actor *self) {
    (void)self;
    return true;
}
