/* Runs the move step for a pawn, and carries its result back to the actor. */
#include "replication/physics/custom_step.h"
#include "replication/physics/move.h"
#include "server/world/collision/collision.h"

tr_move_settings tr_movement_settings(const tr_movement_component *movement) {
    const tr_world *world = tr_world_of(movement);
    const tr_shape_component *capsule = TR_GET(tr_shape_component, movement, movement->capsule);
    tr_filter filter = capsule ? tr_shape_filter(capsule) : (tr_filter){TR_CHANNEL_PAWN, TR_CHANNELS_ALL, 0};
    if (!tr_component_actor(movement)->enable_collision || (capsule && !capsule->collision_enabled)) {
        filter.blocks = filter.overlaps = 0;
    }
    /* A projectile hits the pawn. The pawn does not stumble over it, least of all over its own at the muzzle. */
    filter.blocks &= ~TR_CHANNEL_BIT(TR_CHANNEL_PROJECTILE);
    return (tr_move_settings){.radius = movement->radius,
                              .height = movement->height,
                              .speed = movement->speed,
                              .acceleration = movement->acceleration,
                              .air_control = movement->air_control,
                              .jump_speed = movement->jump_speed,
                              .gravity = world->mode->gravity * movement->gravity_scale,
                              .step_height = movement->step_height,
                              /* A hair less, so that a slope of exactly the limit can be walked. */
                              .floor_normal_z = tr_cos(movement->max_slope * TR_RADIANS_PER_DEGREE) - 1e-3f,
                              .ground_z = tr_ground_z(world),
                              .filter = filter};
}

/* The game may have written the location or the velocity since the last step. */
tr_move_state tr_movement_state(const tr_movement_component *movement, const tr_actor *actor) {
    const tr_based_movement *based = &movement->based_movement;
    const tr_collider *base = tr_based_movement_base(based, actor);
    tr_move_state state = {.location = actor->location,
                           .base = base ? base->id : 0,
                           .base_offset = base ? based->offset : (tr_vec3){0, 0, 0},
                           .grounded = movement->grounded && tr_vec3_equal(based->location, actor->location)};
    state.velocity = tr_vec3_is_finite(movement->velocity) ? movement->velocity : (tr_vec3){0, 0, 0};
    return state;
}

static void fit_capsule(const tr_movement_component *movement) {
    const tr_capsule_component *capsule = TR_GET(tr_capsule_component, movement, movement->capsule);
    float half_height = TR_MAX(movement->height / 2, movement->radius);
    if (!capsule) return;
    if (capsule->radius == movement->radius && capsule->half_height == half_height &&
        capsule->base.base.relative.location.z == half_height) {
        return;
    }
    tr_capsule_component *fitted = tr_object_edit(capsule);
    fitted->radius = movement->radius;
    fitted->half_height = fitted->base.base.relative.location.z = half_height;
    tr_shape_component_OnUpdated_Implementation(&fitted->base);
}

void tr_movement_component_OnRegister_Implementation(tr_movement_component *self) {
    fit_capsule(self);
}

/* A player's own input goes through untouched, so that the step here is the client's to the bit. */
static tr_input take_input(const tr_movement_component *movement, const tr_pawn *pawn) {
    tr_input input = pawn->input;
    bool is_steered = !tr_vec3_equal(pawn->added_movement, (tr_vec3){0, 0, 0});
    tr_vec3 direction = tr_pawn_consume_movement_input(pawn);
    if (is_steered) tr_input_set_move(&input, direction);
    if (pawn->jump_wanted) {
        input.jump = true;
        TR_EDIT(tr_pawn, pawn)->jump_wanted = false;
    }
    return movement->ignore_input ? tr_input_standing(input) : input;
}

/* A step without the client's input would be one that the client never took. */
static bool waits_for_input(const tr_pawn *pawn) {
    if (pawn->input_source != TR_INPUT_LATE) return false;
    const tr_player_controller *controller = TR_GET(tr_player_controller, pawn, pawn->controller);
    return controller && controller->player && controller->player->inputs.paced;
}

static void place(tr_movement_component *movement, const tr_pawn *pawn, const tr_move_state *state) {
    float yaw = movement->face_aim ? tr_pawn_aim(pawn).yaw : pawn->base.rotation.yaw;
    bool turns = yaw != pawn->base.rotation.yaw, stays = tr_vec3_equal(pawn->base.location, state->location);
    if (turns) ((tr_actor *)tr_object_edit(pawn))->rotation.yaw = yaw;
    if (turns && stays) tr_actor_propagate_transform((tr_actor *)pawn);
    tr_based_movement_place(&movement->based_movement, &pawn->base, state->location, state->base, state->base_offset);
}

static void raise_hits(const tr_movement_component *movement, const tr_pawn *pawn, const tr_move *move, tr_vec3 from) {
    for (uint32_t i = 0; i < TR_MIN(move->contact_count, TR_MOVE_CONTACTS_MAX); i++) {
        tr_contact contact = move->contacts[i];
        if (i > 0 && contact.collider == move->contacts[i - 1].collider) continue;
        contact.share = 1;
        tr_hit hit = tr_hit_make(tr_collision_of(pawn), &contact, from, tr_vec3_sub(move->state->location, from));
        tr_lag_compensation_note_bump(pawn, TR_GET(tr_shape_component, pawn, hit.shape));
        tr_actor_raise_hit(&pawn->base, movement->capsule, (tr_vec3){0, 0, 0}, &hit);
    }
}

static tr_move move_of(const tr_movement_component *movement, const tr_actor *actor, tr_move_state *state,
                       const tr_move_settings *settings) {
    return (tr_move){.state = state,
                     .game_state = movement->game_state,
                     .settings = settings,
                     .delta_s = movement->step_s,
                     .scene = &tr_collision_of(actor)->scene,
                     .owner = tr_ref_to(actor).bits};
}

/* Based movement does not replicate, so writing it need not mark the component dirty. */
void tr_movement_carry(const tr_movement_component *movement, const tr_actor *actor) {
    tr_move_settings settings = tr_movement_settings(movement);
    tr_move_state state = tr_movement_state(movement, actor);
    tr_vec3 from = state.location;
    tr_move move = move_of(movement, actor, &state, &settings);
    tr_move_carry(&move);
    tr_based_movement_place((tr_based_movement *)&movement->based_movement, actor, state.location, state.base,
                            state.base_offset);
    if (!tr_world_is_suspended(tr_world_of(actor))) raise_hits(movement, (const tr_pawn *)actor, &move, from);
}

static void take_step(tr_movement_component *movement, const tr_pawn *pawn, tr_input input) {
    tr_move_settings settings = tr_movement_settings(movement);
    tr_move_state state = tr_movement_state(movement, &pawn->base);
    tr_vec3 from = state.location;
    tr_move move = move_of(movement, &pawn->base, &state, &settings);
    move.input = input;
    if (movement->game_state) tr_object_edit(pawn);
    tr_move_run(movement->step.function ? movement->step.function : tr_move_step, &move);

    movement->velocity = state.velocity;
    movement->grounded = state.grounded;
    place(movement, pawn, &state);
    raise_hits(movement, pawn, &move, from);
    if (move.scene->motion_max_m > 0 && tr_vec3_equal(pawn->base.location, state.location)) {
        tr_pushed capsule = tr_move_capsule(&move);
        tr_actor_check_crush(&pawn->base, &capsule);
    }
}

void tr_movement_component_Tick_Implementation(tr_movement_component *self, float delta_s) {
    const tr_pawn *pawn = TR_AS(tr_pawn, tr_component_actor(self));
    if (!pawn) {
        tr_world_log(tr_world_of(self), TR_LOG_WARNING, "a movement component needs a pawn, and %s is not one",
                     tr_component_actor(self)->base.cls->name);
        tr_tick_set_enabled(self, false);
        return;
    }
    self->step_s = delta_s;
    fit_capsule(self);
    if (waits_for_input(pawn)) return;
    tr_input input = take_input(self, pawn);
    if (!pawn->base.attach_parent.bits && tr_vec3_is_finite(pawn->base.location)) take_step(self, pawn, input);
}

tr_status tr_movement_component_launch(const void *self, tr_vec3 velocity) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_movement_component, self));
    tr_movement_component *movement = TR_EDIT(tr_movement_component, self);
    movement->velocity = tr_vec3_add(movement->velocity, velocity);
    return TR_OK;
}

const tr_actor *tr_movement_component_floor(const void *self) {
    if (TR_GUARD(TR_READS, tr_movement_component, self) != TR_OK) return NULL;
    const tr_movement_component *movement = self;
    const tr_shape_component *shape = TR_GET(tr_shape_component, movement, movement->based_movement.base);
    return shape && movement->grounded ? shape->record.actor : NULL;
}

tr_status tr_movement_component_set_step(const void *self, tr_move_function step, void *game_state, size_t size) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_movement_component, self));
    if (size > TR_GAME_STATE_MAX) return TR_ERR_LIMIT;
    tr_movement_component *movement = TR_EDIT(tr_movement_component, self);
    if (size && !game_state) return TR_ERR_INVALID;
    movement->step = tr_custom_step_unnamed(step, size);
    movement->game_state = size ? game_state : NULL;
    tr_world_of(self)->unsavable_acts++;
    return TR_OK;
}

tr_status tr_movement_component_use_step(const void *self, const tr_custom_step *step, void *game_state) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_movement_component, self));
    tr_error error;
    tr_status status = step ? tr_custom_step_check(step, &error) : TR_OK;
    if (status == TR_OK && step && step->state_size && !game_state) {
        status = tr_fail(&error, TR_ERR_INVALID, "step %s needs its state", step->name);
    }
    if (status != TR_OK) return tr_guard_refuse(__func__, tr_world_of(self), status, "%s", error.message);
    tr_movement_component *movement = tr_object_edit(self);
    movement->step = step ? *step : (tr_custom_step){0};
    movement->game_state = movement->step.state_size ? game_state : NULL;
    tr_world_of(self)->unsavable_acts++;
    return TR_OK;
}

void tr_default_pawn_OnConstruction_Implementation(tr_default_pawn *self) {
    TR_ADD_COMPONENT(tr_movement_component, self, "movement");
}

void tr_character_OnConstruction_Implementation(tr_character *self) {
    tr_capsule_component *capsule = TR_ADD_COMPONENT(tr_capsule_component, self, "capsule");
    capsule->base.channel = TR_CHANNEL_PAWN;
    capsule->base.can_be_stood_on = false;
    tr_movement_component *movement = TR_ADD_COMPONENT(tr_movement_component, self, "movement");
    self->capsule = movement->capsule = tr_ref_to(capsule);
    self->movement = tr_ref_to(movement);
}
