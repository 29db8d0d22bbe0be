/* Bodies: shapes that fly, bounce and come to lie. A body that lies on a collider moves in that one's frame, as a pawn
 * does. */
#include "server/world/collision/collision.h"

#define RESTING_SPEED 0.2f /* metres a second, beyond what one tick of gravity gives */

#define FLOOR_NORMAL_Z 0.7f
#define FLOOR_RANGE_M 2.0f

enum { BOUNCES_MAX = 4 };

/* Returns the impulse. A body that meets a surface slowly lies on it, where bouncing would make it tremble. */
static tr_vec3 rebound(tr_body_component *body, tr_vec3 normal, bool is_resting) {
    float into = TR_MAX(-tr_vec3_dot(body->velocity, normal), 0);
    float change = into * (is_resting ? 1 : 1 + body->bounce);
    tr_vec3 along = tr_vec3_along(body->velocity, normal, into);
    float speed_along = tr_vec3_length(along), kept = TR_MAX(speed_along - body->friction * change, 0);
    body->velocity = tr_vec3_along(tr_vec3_scale(tr_vec3_normalize(along), kept), normal, change - into);
    return tr_vec3_scale(normal, change * body->mass);
}

static tr_pushed pushed_shape(const tr_actor *actor, const tr_collider *collider) {
    tr_pushed pushed = {&tr_collision_of(actor)->scene, tr_collider_probe(collider), tr_ground_z(tr_world_of(actor))};
    pushed.probe.skipped_root = actor->base.ref.bits;
    if (!(collider->filter.blocks & TR_CHANNEL_BIT(TR_CHANNEL_STATIC))) pushed.ground_z = -INFINITY;
    return pushed;
}

static void place(const tr_body_component *body, const tr_actor *actor, tr_vec3 location, uint32_t base_id) {
    const tr_collider *base = base_id ? tr_scene_find(&tr_collision_of(actor)->scene, base_id) : NULL;
    tr_vec3 offset = base ? body->based_movement.offset : (tr_vec3){0, 0, 0};
    if (base && !tr_is_anchored_at(base, offset, location)) offset = tr_posed_shape_point_in(&base->posed, location);
    tr_based_movement_place((tr_based_movement *)&body->based_movement, actor, location, base_id, offset);
}

/* Each of its shapes may shorten the way. */
void tr_body_carry(const tr_body_component *body, const tr_actor *actor, const tr_collider *base) {
    tr_vec3 delta = tr_vec3_sub(tr_posed_shape_point_out(&base->posed, body->based_movement.offset), actor->location);
    TR_EACH_SHAPE(shape, actor) {
        const tr_collider *own = tr_shape_collider(shape);
        if (!own || !own->filter.blocks) continue;
        tr_pushed pushed = pushed_shape(actor, own);
        delta = tr_carry(&pushed, base, delta, &(tr_contact){0});
    }
    place(body, actor, tr_vec3_add(actor->location, delta), base->id);
}

static bool is_moving_level(void *user, const tr_collider *collider) {
    (void)user;
    return collider->filter.channel < TR_LEVEL_CHANNELS && tr_collider_is_moving(collider);
}

static void be_pushed(const tr_body_component *body, const tr_actor *actor, uint32_t base_id, float seconds) {
    TR_EACH_SHAPE(shape, actor) {
        const tr_collider *own = tr_shape_collider(shape);
        if (!own || !own->filter.blocks) continue;
        tr_pushed pushed = pushed_shape(actor, own);
        pushed.probe.accepts = is_moving_level;
        tr_vec3 gone = tr_push(&pushed, base_id ? tr_scene_find(pushed.scene, base_id) : NULL, seconds);
        pushed.probe.posed.centre = tr_vec3_add(pushed.probe.posed.centre, gone);
        place(body, actor, tr_vec3_add(actor->location, gone), base_id);
        tr_actor_check_crush(actor, &pushed);
    }
}

/* One tick of a body. Its velocity is relative to `base`. */
typedef struct flight {
    tr_body_component *body;
    const tr_actor *actor;
    float tick_s;
    uint32_t base;
    bool has_met_floor;
} flight;

static tr_vec3 velocity_of(const flight *f, uint32_t id) {
    const tr_collider *collider = id ? tr_scene_find(&tr_collision_of(f->actor)->scene, id) : NULL;
    return collider ? tr_vec3_scale(tr_collider_motion_at(collider, f->actor->location), 1 / f->tick_s)
                    : (tr_vec3){0, 0, 0};
}

static void change_base(flight *f, uint32_t base) {
    if (base == f->base) return;
    f->body->velocity = tr_vec3_add(f->body->velocity, tr_vec3_sub(velocity_of(f, f->base), velocity_of(f, base)));
    f->base = base;
}

/* A bounce is worked out in the frame of the surface, so a moving one gives the body some of its speed. */
static void fly(flight *f, float gravity) {
    tr_body_component *body = f->body;
    float seconds = f->tick_s, resting_speed = gravity != 0 ? fabsf(gravity) * seconds + RESTING_SPEED : 0;
    for (int i = 0; i < BOUNCES_MAX && tr_is_valid(body) && body->simulate_physics; i++) {
        float pull = gravity * seconds;
        body->velocity.z -= pull;
        /* The mean of the speeds before and after makes a free flight the same at any tick rate. */
        tr_vec3 delta = tr_vec3_scale(tr_vec3_add(body->velocity, (tr_vec3){0, 0, pull / 2}), seconds);
        tr_hit hit;
        tr_ref own;
        if (!tr_actor_advance(f->actor, delta, &hit, &own)) return;

        const tr_shape_component *surface = TR_GET(tr_shape_component, body, hit.shape);
        uint32_t base_before = f->base;
        change_base(f, surface ? surface->record.collider : 0);
        float share_left = 1 - hit.distance / tr_vec3_length(delta);
        bool is_resting = -tr_vec3_dot(body->velocity, hit.normal) < resting_speed;
        if (is_resting) {
            gravity = 0; /* the surface takes the rest of this tick's weight */
        } else {
            body->velocity.z += pull * share_left;
        }
        seconds *= share_left;
        tr_vec3 impulse = rebound(body, hit.normal, is_resting);
        bool is_floor = hit.normal.z >= FLOOR_NORMAL_Z && resting_speed > 0;
        f->has_met_floor |= is_floor;
        if (!is_floor) change_base(f, base_before);
        if (body->generate_hit_events && !is_resting) tr_actor_raise_hit(f->actor, own, impulse, &hit);
    }
}

/* Between its bounces a body stays in the frame of its floor, as a pawn does during a jump. */
static bool is_over(const tr_actor *actor, uint32_t base_id) {
    const tr_collider *base = tr_scene_find(&tr_collision_of(actor)->scene, base_id);
    tr_contact contact = {.share = INFINITY};
    TR_EACH_SHAPE(shape, actor) {
        const tr_collider *own = tr_shape_collider(shape);
        if (!own || !base) continue;
        tr_probe probe = tr_collider_probe(own);
        tr_probe_sweep(&probe, (tr_vec3){0, 0, -FLOOR_RANGE_M}, base, &contact);
    }
    return contact.share <= 1;
}

void tr_body_component_Tick_Implementation(tr_body_component *self, float delta_s) {
    const tr_actor *actor = tr_component_actor(self);
    tr_actor_set_flag(actor, TR_FLAG_PHYSICS, self->simulate_physics);
    if (!tr_vec3_is_finite(self->velocity)) self->velocity = (tr_vec3){0, 0, 0};
    if (actor->attach_parent.bits || !self->simulate_physics || !(delta_s > 0)) return;

    const tr_collider *base = tr_based_movement_base(&self->based_movement, actor);
    flight f = {.body = self, .actor = actor, .tick_s = delta_s, .base = base ? base->id : 0};
    if (base && base->motion.angular.z != 0) {
        tr_actor *turned = tr_object_edit(actor);
        turned->rotation.yaw = remainderf(actor->rotation.yaw + base->motion.angular.z / TR_RADIANS_PER_DEGREE, 360);
    }
    if (tr_collision_of(actor)->scene.motion_max_m > 0) be_pushed(self, actor, f.base, delta_s);
    fly(&f, tr_world_of(self)->mode->gravity * self->gravity_scale);
    if (!tr_is_valid(self) || !tr_is_valid(actor) || actor->attach_parent.bits) return;
    if (f.base && !f.has_met_floor && !is_over(actor, f.base)) change_base(&f, 0);
    place(self, actor, actor->location, f.base);
}

tr_status tr_body_component_add_impulse(const void *self, tr_vec3 impulse) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_body_component, self));
    tr_body_component *body = TR_EDIT(tr_body_component, self);
    body->velocity = tr_vec3_along(body->velocity, impulse, 1 / body->mass);
    return TR_OK;
}

tr_status tr_actor_disable_physics(const void *self) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_actor, self));
    TR_EACH_COMPONENT(component, self) {
        tr_body_component *body = TR_EDIT(tr_body_component, component);
        if (body) body->simulate_physics = false;
    }
    return TR_OK;
}
