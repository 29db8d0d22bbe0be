#include "server/world/world.h"

static float length_s(const tr_mover_component *mover) {
    const tr_keyframe *keyframes = mover->keyframes.items;
    return keyframes[mover->keyframes.count - 1].time_s;
}

static float wrap(float value, float period) {
    return value - period * floorf(value / period);
}

/* Advances it, and gives the time to show. */
static float advance(tr_mover_component *mover, float delta_s) {
    float length = length_s(mover), position = mover->position_s + delta_s * mover->play_rate;
    if (mover->mode == TR_MOVER_ONCE || !(length > 0)) {
        if (mover->play_rate > 0 ? position >= length : position <= 0) tr_tick_set_enabled(mover, false);
        return mover->position_s = fminf(fmaxf(position, 0), length);
    }
    mover->position_s = wrap(position, mover->mode == TR_MOVER_LOOP ? length : 2 * length);
    return mover->position_s > length ? 2 * length - mover->position_s : mover->position_s;
}

static tr_keyframe sample(const tr_mover_component *mover, float time_s) {
    const tr_keyframe *keyframes = mover->keyframes.items;
    uint32_t next = 0;
    while (next + 1 < mover->keyframes.count && keyframes[next].time_s < time_s) next++;
    tr_keyframe from = next ? keyframes[next - 1] : (tr_keyframe){0}, to = keyframes[next];
    if (time_s >= to.time_s) return to;

    float share = (time_s - from.time_s) / (to.time_s - from.time_s);
    if (mover->eased) share = share * share * (3 - 2 * share);
    /* Angle by angle, so that one step may turn further than half a circle. */
    tr_rotation rotation = {from.rotation.pitch + (to.rotation.pitch - from.rotation.pitch) * share,
                            from.rotation.yaw + (to.rotation.yaw - from.rotation.yaw) * share,
                            from.rotation.roll + (to.rotation.roll - from.rotation.roll) * share};
    return (tr_keyframe){time_s, tr_vec3_lerp(from.location, to.location, share), rotation};
}

void tr_mover_component_BeginPlay_Implementation(tr_mover_component *self) {
    const tr_actor *actor = tr_component_actor(self);
    self->start_location = actor->location;
    self->start_rotation = actor->rotation;
    tr_tick_add_prerequisite(actor, self);
}

void tr_mover_component_OnReset_Implementation(tr_mover_component *self) {
    tr_mover_component_OnReset_Super(self);
    const tr_actor *actor = tr_component_actor(self);
    self->start_location = actor->location;
    self->start_rotation = actor->rotation;
    if (!tr_has_flag(self, TR_FLAG_BUILT_IN)) self->position_s = 0;
}

void tr_mover_component_Tick_Implementation(tr_mover_component *self, float delta_s) {
    if (self->keyframes.count == 0) return;
    tr_keyframe now = sample(self, advance(self, delta_s));
    tr_transform start = {self->start_location, self->start_rotation, {1, 1, 1}};
    tr_transform offset = {now.location, now.rotation, {1, 1, 1}};
    tr_transform placed = tr_transform_compose(&start, &offset);

    tr_actor *actor = tr_object_edit(tr_component_actor(self));
    actor->location = placed.location;
    actor->rotation = placed.rotation;
    tr_actor_propagate_transform(actor);
}

tr_status tr_mover_component_play(const void *self, float rate) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_mover_component, self));
    ((tr_mover_component *)tr_object_edit(self))->play_rate = rate;
    tr_tick_set_enabled(self, true);
    return TR_OK;
}
