/* Client-side prediction with server reconciliation: keep each input and the state after it, and when the server
 * reports another state, take that and replay the later inputs. */
#include "replication/prediction/predictor.h"

#include <assert.h>

#include "replication/physics/move.h"
#include "replication/prediction/input.h"

#define SMOOTHING_S 0.1f
#define FRAME_SMOOTHING_S 0.15f
#define LANDING_SMOOTHING_S 0.02f /* for the height of a pawn that stands, whose feet belong on the floor */
#define FORECAST_TOLERANCE_M 1e-3f
#define SMOOTHED_MAX 3.0f /* metres; a larger correction is a teleport */

static tr_predicted *move_at(tr_predictor *predictor, uint64_t number) {
    return &predictor->moves[number % TR_PREDICTED_MAX];
}

static void *game_state_at(const tr_predictor *predictor, uint64_t number) {
    if (!predictor->game_states) return NULL;
    return predictor->game_states + number % TR_PREDICTED_MAX * predictor->step.state_size;
}

void tr_predictor_free(tr_predictor *predictor) {
    free(predictor->game_states);
    predictor->game_states = NULL;
}

static const tr_collider *base_of(const tr_predictor *predictor, const tr_move_state *state) {
    return state->base ? tr_scene_find(predictor->scene, state->base) : NULL;
}

/* A forecast base is not quite where the server had it, so a rider's place is taken from the base. */
static tr_vec3 place_of(const tr_predictor *predictor, const tr_move_state *state) {
    const tr_collider *base = base_of(predictor, state);
    return base && base->is_forecast ? tr_posed_shape_point_out(&base->posed, state->base_offset) : state->location;
}

static tr_vec3 drawn_place_of(const tr_predictor *predictor, const tr_move_state *state) {
    tr_posed_shape drawn;
    bool is_apart = state->base && predictor->find_drawn && predictor->find_drawn(predictor->user, state->base, &drawn);
    return is_apart ? tr_posed_shape_point_out(&drawn, state->base_offset) : place_of(predictor, state);
}

static tr_move move_of(const tr_predictor *predictor, tr_move_state *state) {
    return (tr_move){.state = state,
                     .settings = &predictor->settings,
                     .delta_s = predictor->seconds,
                     .scene = predictor->scene,
                     .owner = predictor->owner};
}

/* A forecast runs on past the end of a lift's way. Lifts do not sink through the floor or press their riders into the
 * roof, so one that would is taken to have stopped there. If it really does, the server says so. */
static void prepare_scene(const tr_predictor *predictor, uint64_t number, tr_move_state state) {
    if (!predictor->prepare) return;
    predictor->prepare(predictor->user, number, 0, 0);
    const tr_collider *base = base_of(predictor, &state);
    if (!base || !base->is_forecast || !state.grounded) return;

    /* Tried a little lower, so that it also stays above a floor that it would come level with. */
    state.base_offset =
        tr_posed_shape_point_in(&base->posed, tr_vec3_sub(place_of(predictor, &state), (tr_vec3){0, 0, 2 * TR_SKIN_M}));
    tr_vec3 wanted = place_of(predictor, &state);
    tr_move move = move_of(predictor, &state);
    tr_move_carry(&move);
    float blocked = state.location.z - wanted.z;
    if (fabsf(blocked) < FORECAST_TOLERANCE_M) return;
    predictor->prepare(predictor->user, number, base->attach_root, blocked > 0 ? blocked : blocked - 4 * TR_SKIN_M);
}

static void simulate(tr_predictor *predictor, uint64_t number, bool replaying) {
    tr_predicted *next = move_at(predictor, number);
    predictor->previous = next->state = move_at(predictor, number - 1)->state;
    void *game_state = game_state_at(predictor, number);
    if (game_state) memcpy(game_state, game_state_at(predictor, number - 1), predictor->step.state_size);
    if (number - predictor->confirmed >= TR_PREDICTED_MAX) return;

    prepare_scene(predictor, number, next->state);
    tr_move move = move_of(predictor, &next->state);
    move.game_state = game_state;
    move.input = predictor->ignores_input ? tr_input_standing(next->input) : next->input;
    move.replaying = replaying;
    tr_move_run(predictor->step.function, &move);
}

/* The pawn is drawn between two states, which must be in one frame. The scene is a tick later than the older one. */
static void align_previous(tr_predictor *predictor) {
    tr_move_state *previous = &predictor->previous;
    const tr_move_state *newest = tr_predictor_state(predictor);
    if (previous->base == newest->base) return;
    const tr_collider *base = base_of(predictor, newest);
    previous->base = newest->base;
    if (!base) return;
    tr_vec3 carried = tr_vec3_add(previous->location, tr_collider_motion_at(base, previous->location));
    previous->base_offset = tr_posed_shape_point_in(&base->posed, carried);
}

void tr_predictor_step(tr_predictor *predictor, uint64_t number, const tr_input *input) {
    predictor->newest = number;
    move_at(predictor, number)->input = *input;
    if (!predictor->started) return;
    simulate(predictor, number, false);
    align_previous(predictor);
}

/* On fixed ground the bits must agree. On a forecast base they cannot, and only the place on the base counts. */
static bool states_agree(const tr_predictor *predictor, const tr_move_state *guess, const tr_move_state *state) {
    if (guess->grounded != state->grounded || guess->base != state->base) return false;
    const tr_collider *base = base_of(predictor, state);
    if (base && base->is_forecast) {
        return tr_vec3_distance(guess->base_offset, state->base_offset) < FORECAST_TOLERANCE_M &&
               tr_vec3_distance(guess->velocity, state->velocity) < FORECAST_TOLERANCE_M;
    }
    return tr_vec3_equal(guess->location, state->location) && tr_vec3_equal(guess->velocity, state->velocity);
}

static bool was_right(tr_predictor *predictor, const tr_move_state *state, const void *game_state) {
    uint8_t guessed[TR_GAME_STATE_MAX];
    uint32_t size = tr_custom_step_wire_size(&predictor->step);
    tr_custom_step_write(&predictor->step, game_state_at(predictor, predictor->confirmed), guessed);
    return states_agree(predictor, &move_at(predictor, predictor->confirmed)->state, state) &&
           (size == 0 || !memcmp(guessed, game_state, size));
}

static void replay_from(tr_predictor *predictor, const tr_move_state *state, const void *game_state) {
    assert(predictor->newest - predictor->confirmed < TR_PREDICTED_MAX);
    tr_move_state *first = &move_at(predictor, predictor->confirmed)->state;
    *first = *state;
    prepare_scene(predictor, predictor->confirmed, *state);
    first->location = place_of(predictor, state);
    predictor->previous = *first;
    tr_custom_step_read(&predictor->step, game_state, game_state_at(predictor, predictor->confirmed));
    for (uint64_t number = predictor->confirmed + 1; number <= predictor->newest; number++) {
        simulate(predictor, number, true);
    }
    align_previous(predictor);
}

static float correct(tr_predictor *predictor, const tr_move_state *state, const void *game_state) {
    predictor->mistakes++;
    tr_move_state before = *tr_predictor_state(predictor);
    replay_from(predictor, state, game_state);
    const tr_move_state *after = tr_predictor_state(predictor);
    tr_vec3 shift = tr_vec3_sub(place_of(predictor, &before), place_of(predictor, after));
    predictor->error = tr_vec3_add(predictor->error, shift);
    if (!(tr_vec3_length(predictor->error) <= SMOOTHED_MAX))
        predictor->error = predictor->frame_error = (tr_vec3){0, 0, 0};
    return tr_vec3_length(shift);
}

float tr_predictor_confirm(tr_predictor *predictor, uint16_t low_bits, const tr_move_state *state,
                           const void *game_state, bool was_teleported) {
    uint16_t behind = (uint16_t)(predictor->newest - low_bits);
    if (behind >= TR_PREDICTED_MAX || behind > predictor->newest) return 0;
    predictor->confirmed = predictor->newest - behind;
    if (predictor->started && !was_teleported) {
        return was_right(predictor, state, game_state) ? 0 : correct(predictor, state, game_state);
    }

    if (predictor->step.state_size && !predictor->game_states) {
        predictor->game_states = tr_alloc(TR_PREDICTED_MAX, predictor->step.state_size);
    }
    predictor->started = true;
    predictor->error = predictor->frame_error = (tr_vec3){0, 0, 0};
    replay_from(predictor, state, game_state);
    predictor->drawn_base = tr_predictor_state(predictor)->base;
    return 0;
}

const tr_move_state *tr_predictor_state(const tr_predictor *predictor) {
    return &predictor->moves[predictor->newest % TR_PREDICTED_MAX].state;
}

const void *tr_predictor_game_state(const tr_predictor *predictor) {
    return game_state_at(predictor, predictor->newest);
}

tr_vec3 tr_predictor_location(const tr_predictor *predictor, float share) {
    tr_vec3 from = drawn_place_of(predictor, &predictor->previous),
            to = drawn_place_of(predictor, tr_predictor_state(predictor));
    tr_vec3 error = tr_vec3_add(predictor->error, predictor->frame_error);
    return tr_vec3_add(tr_vec3_lerp(from, to, share), error);
}

/* From where the pawn is to where it is drawn if it is in that collider's frame. */
static tr_vec3 displacement_in_frame(const tr_predictor *predictor, uint32_t id, float share) {
    const tr_collider *base = tr_scene_find(predictor->scene, id);
    tr_posed_shape drawn;
    if (!base || !predictor->find_drawn || !predictor->find_drawn(predictor->user, id, &drawn))
        return (tr_vec3){0, 0, 0};
    tr_vec3 place = place_of(predictor, tr_predictor_state(predictor));
    tr_vec3 at_share = tr_vec3_along(place, tr_collider_motion_at(base, place), share - 1);
    return tr_vec3_sub(tr_posed_shape_point_out(&drawn, tr_posed_shape_point_in(&base->posed, place)), at_share);
}

/* The error of a pawn that stands soon lies along its floor, which may slope. */
static void settle_on_floor(tr_predictor *predictor, float seconds) {
    tr_vec3 error = tr_vec3_add(predictor->error, predictor->frame_error);
    if (tr_vec3_length(error) < FORECAST_TOLERANCE_M) return;
    tr_move_state state = *tr_predictor_state(predictor);
    tr_move move = move_of(predictor, &state);
    tr_contact floor;
    bool slopes = tr_move_sweep(&move, place_of(predictor, &state), (tr_vec3){0, 0, -4 * TR_SKIN_M}, &floor) &&
                  floor.normal.z >= predictor->settings.floor_normal_z && floor.normal.z > 0;
    float above = slopes ? tr_vec3_dot(error, floor.normal) / floor.normal.z : error.z;
    predictor->error.z -= above * (1 - expf(-seconds / LANDING_SMOOTHING_S));
}

void tr_predictor_smooth(tr_predictor *predictor, float share, float seconds) {
    predictor->error = tr_vec3_scale(predictor->error, expf(-seconds / SMOOTHING_S));
    predictor->frame_error = tr_vec3_scale(predictor->frame_error, expf(-seconds / FRAME_SMOOTHING_S));
    uint32_t base = tr_predictor_state(predictor)->base;
    if (base != predictor->drawn_base) {
        tr_vec3 jump = tr_vec3_sub(displacement_in_frame(predictor, base, share),
                                   displacement_in_frame(predictor, predictor->drawn_base, share));
        predictor->frame_error = tr_vec3_sub(predictor->frame_error, jump);
        predictor->drawn_base = base;
    }
    if (tr_predictor_state(predictor)->grounded) settle_on_floor(predictor, seconds);
}
