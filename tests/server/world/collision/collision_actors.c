#include <stdio.h>
#include <string.h>

#include "collision_actors.generated.h"

static char events[4096];

const char *take_events(void) {
    static char taken[sizeof events];
    memcpy(taken, events, sizeof taken);
    events[0] = '\0';
    return taken + (taken[0] == ' ');
}

static void note(const Recorder *self, char event, const tr_actor *other) {
    const Recorder *recorder = TR_AS(Recorder, other);
    size_t length = strlen(events);
    snprintf(events + length, sizeof events - length, " %c%c%c", self->letter, event,
             recorder ? recorder->letter
             : other  ? '?'
                      : '_');
}

static void react(Recorder *self, const tr_actor *other) {
    if (self->kills_on_touch) tr_actor_destroy(other);
    if (self->dies_on_touch) tr_actor_destroy(self);
}

void Recorder_OnBeginOverlap_Implementation(Recorder *self, const tr_actor *other) {
    note(self, '+', other);
    react(self, other);
}

void Recorder_OnEndOverlap_Implementation(Recorder *self, const tr_actor *other) {
    note(self, '-', other);
}

void Recorder_OnShapeBeginOverlap_Implementation(Recorder *self, const tr_shape_component *own,
                                                 const tr_shape_component *other) {
    if (self->notes_shapes && tr_component_actor(own) == &self->base) note(self, '(', tr_component_actor(other));
}

void Recorder_OnShapeEndOverlap_Implementation(Recorder *self, const tr_shape_component *own,
                                               const tr_shape_component *other) {
    if (self->notes_shapes && tr_component_actor(own) == &self->base) note(self, ')', tr_component_actor(other));
}

void Recorder_OnHit_Implementation(Recorder *self, const tr_actor *other, tr_vec3 impulse, const tr_hit *hit) {
    note(self, '!', other);
    self->last_impulse = impulse;
    self->last_hit = *hit;
    react(self, other);
}

bool Recorder_CanBeStoodOn_Implementation(const Recorder *self) {
    return !self->refuses_riders;
}

void Recorder_HearOverlap(Recorder *self, tr_ref actor, tr_ref other) {
    if (actor.bits) note(self, '~', TR_GET(tr_actor, self, other));
}

void Recorder_HearHit(Recorder *self, tr_ref actor, tr_ref other, tr_vec3 impulse, const tr_hit *hit) {
    self->last_impulse = impulse;
    self->last_hit = *hit;
    Recorder_HearOverlap(self, actor, other);
}

tr_vec3 circler_place(double tick, uint32_t tick_hz) {
    return (tr_vec3){(float)(5 * cos(tick / tick_hz)), (float)(15 + 5 * sin(tick / tick_hz)), 1.6f};
}

void Circler_Tick_Implementation(Circler *self, float delta_s) {
    (void)delta_s;
    const tr_world *world = tr_world_of(self);
    double tick = (double)tr_world_tick_number(world);
    self->base.location = circler_place(tick, tr_world_tick_hz(world));
    self->glow = (float)(tick / tr_world_tick_hz(world));
}

void Gunner_SetupPlayerInput_Implementation(Gunner *self) {
    tr_actor_bind_action(self, "Fire", TR_ACTION_PRESSED, TR_FUNCTION(Gunner_Fire));
}

static bool hits_target(const Gunner *self, const void *as_seen_by) {
    tr_vec3 eye;
    tr_rotation aim;
    tr_actor_GetViewPoint(&self->base.base.base, &eye, &aim);
    tr_vec3 end = tr_vec3_add(eye, tr_vec3_scale(tr_rotation_forward(aim), 300));
    const tr_query *query = TR_QUERY(.channel = TR_CHANNEL_WEAPON, .ignore = self, .as_seen_by = as_seen_by);
    tr_hit hit;
    if (!tr_world_line_trace(tr_world_of(self), eye, end, query, &hit) || !hit.actor.bits) return false;
    return TR_GET(Circler, self, hit.actor) || tr_ref_equal(hit.actor, self->target);
}

static void throw_grenade(Gunner *self) {
    tr_vec3 eye;
    tr_rotation aim;
    tr_actor_GetViewPoint(&self->base.base.base, &eye, &aim);
    const Grenade *grenade = TR_SPAWN(Grenade, tr_world_of(self), .location = eye, .instigator = self);
    TR_ADD_COMPONENT(tr_body_component, grenade, NULL)->velocity = tr_vec3_scale(tr_rotation_forward(aim), 20);
    self->grenades--;
}

void Gunner_Fire(Gunner *self) {
    if (self->grenades > 0) throw_grenade(self);
    self->shots++;
    self->hits_as_seen += hits_target(self, self);
    self->hits_as_is += hits_target(self, NULL);
}

void Gunner_FireAt_Implementation(Gunner *self, tr_vec3 target) {
    const tr_query *query = TR_QUERY(.channel = TR_CHANNEL_WEAPON, .as_seen_by = self);
    tr_vec3 above = {target.x, target.y, 10}, below = {target.x, target.y, 1};
    self->shots++;
    self->hits_as_seen += tr_world_line_trace(tr_world_of(self), above, below, query, NULL);
}

void dashing_step(tr_move *move) {
    Dash *dash = move->game_state;
    if (dash->cooldown_ticks > 0) {
        dash->cooldown_ticks--;
    } else if (move->input.actions & 2) {
        move->state->velocity = tr_vec3_scale(tr_input_get_move(&move->input), 15);
        *dash = (Dash){.cooldown_ticks = 30, .count = dash->count + 1};
    }
    tr_move_step(move);
}

static const tr_state_member dash_members[] = {TR_STATE_MEMBER(Dash, cooldown_ticks), TR_STATE_MEMBER(Dash, count)};
const tr_custom_step dash_step = TR_CUSTOM_STEP("dash", dashing_step, Dash, dash_members);

static void steering_step(tr_move *move) {
    Steering *steering = move->game_state;
    steering->heading += tr_input_get_move(&move->input).y * move->delta_s;
    float throttle = tr_input_get_move(&move->input).x;
    tr_vec3 forward = {tr_cos(steering->heading), tr_sin(steering->heading), 0};
    tr_input_set_move(&move->input, tr_vec3_scale(forward, throttle));
    tr_move_step(move);
}

static const tr_state_member steering_members[] = {TR_STATE_MEMBER(Steering, heading)};
const tr_custom_step cart_step = TR_CUSTOM_STEP("cart", steering_step, Steering, steering_members);

void Cart_OnConstruction_Implementation(Cart *self) {
    Cart_OnConstruction_Super(self);
    tr_movement_component_use_step(TR_FIND_COMPONENT(tr_movement_component, self), &cart_step, &self->steering);
}

void Listener_SetupPlayerInput_Implementation(Listener *self) {
    tr_actor_clear_bindings(self);
    tr_actor_bind_action(self, "Fire", TR_ACTION_PRESSED, TR_FUNCTION(Listener_Press));
    tr_actor_bind_action(self, "Fire", TR_ACTION_RELEASED, TR_FUNCTION(Listener_Release));
    tr_actor_bind_action(self, "Fire", TR_ACTION_HELD, TR_FUNCTION(Listener_Hold));
    if (TR_AS(Driver, self)) tr_actor_bind_action(self, "Boost", TR_ACTION_HELD, TR_FUNCTION(Listener_Boost));
}

/* Notes `=` if its edges are paired by now, and `#` if not. */
void Listener_EndPlay_Implementation(Listener *self, tr_end_reason reason) {
    (void)reason;
    size_t length = strlen(events);
    snprintf(events + length, sizeof events - length, "%c", self->presses == self->releases ? '=' : '#');
}

void Listener_Press(Listener *self) {
    const tr_pawn *successor = TR_GET(tr_pawn, self, self->successor);
    if (successor) tr_controller_possess(tr_rpc_caller(self), successor);
    self->presses++;
}

void Listener_Release(Listener *self) {
    self->releases += self->releases < self->presses ? 1 : 1000;
}

void Listener_Hold(Listener *self) {
    self->held_ticks++;
}

void Listener_Boost(Listener *self) {
    self->boosts++;
}

void Recorder_OnCrushed_Implementation(Recorder *self, const tr_actor *crusher, const tr_hit *hit) {
    note(self, 'x', crusher);
    self->last_hit = *hit;
}

void Gunner_OnCrushed_Implementation(Gunner *self, const tr_actor *crusher, const tr_hit *hit) {
    self->crushed_ticks += crusher && hit->depth > 0;
}

void Gate_OnConstruction_Implementation(Gate *self) {
    tr_box_component *bars = TR_ADD_COMPONENT(tr_box_component, self, "bars");
    bars->half_extents.z = 2;
    self->bars = tr_ref_to(bars);
    tr_mesh *roof = tr_mesh_create_height_field((uint16_t[]){9, 9, 9, 9}, 2, 2, 1, 1, NULL);
    tr_mesh_component_set_mesh(TR_ADD_COMPONENT(tr_mesh_component, self, "roof"), roof);
    tr_mesh_release(roof);
    tr_mover_component *mover = TR_ADD_COMPONENT(tr_mover_component, self, "mover");
    mover->base.tick_enabled = false;
    tr_mover_component_keyframes_resize(mover, 1);
    *tr_mover_component_keyframes_edit(mover, 0) = (tr_keyframe){.time_s = 1, .location = {0, 0, 3}};
}

tr_relevancy Scout_GetNetRelevancy_Implementation(const Scout *self, const tr_player_controller *viewer) {
    (void)viewer;
    return self->answer;
}
