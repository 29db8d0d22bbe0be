#include "server/world/collision/collision.h"

#define RESTING_SPEED 0.2f /* metres a second, beyond what one tick of gravity gives */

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

static void fly(tr_body_component *body, const tr_actor *actor, float gravity, float seconds) {
    float resting_speed = gravity != 0 ? fabsf(gravity) * seconds + RESTING_SPEED : 0;
    for (int i = 0; i < BOUNCES_MAX && tr_is_valid(body) && body->simulate_physics; i++) {
        float pull = gravity * seconds;
        body->velocity.z -= pull;
        /* The mean of the speeds before and after makes a free flight the same at any tick rate. */
        tr_vec3 delta = tr_vec3_scale(tr_vec3_add(body->velocity, (tr_vec3){0, 0, pull / 2}), seconds);
        tr_hit hit;
        tr_ref own;
        if (!tr_actor_advance(actor, delta, &hit, &own)) return;

        float share_left = 1 - hit.distance / tr_vec3_length(delta);
        bool is_resting = -tr_vec3_dot(body->velocity, hit.normal) < resting_speed;
        if (is_resting) {
            gravity = 0; /* the surface takes the rest of this tick's weight */
        } else {
            body->velocity.z += pull * share_left;
        }
        seconds *= share_left;
        tr_vec3 impulse = rebound(body, hit.normal, is_resting);
        if (body->generate_hit_events && !is_resting) tr_actor_raise_hit(actor, own, impulse, &hit);
    }
}

void tr_body_component_Tick_Implementation(tr_body_component *self, float delta_s) {
    const tr_actor *actor = tr_component_actor(self);
    tr_actor_set_flag(actor, TR_FLAG_PHYSICS, self->simulate_physics);
    if (!tr_vec3_is_finite(self->velocity)) self->velocity = (tr_vec3){0, 0, 0};
    if (!actor->attach_parent.bits) fly(self, actor, tr_world_of(self)->mode->gravity * self->gravity_scale, delta_s);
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
