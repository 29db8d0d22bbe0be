#include "replication/prediction/predictor.h"

#include "replication/prediction/input.h"

#define SMOOTHING_S 0.1f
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

/* A platform is not where the server had it, so a rider's place is taken from the platform. */
static tr_vec3 place_of(const tr_predictor *predictor, const tr_move_state *state) {
    const tr_collider *base = state->base ? tr_scene_find(predictor->scene, state->base) : NULL;
    return base ? tr_posed_shape_point_out(&base->posed, state->base_offset) : state->location;
}

static void simulate(tr_predictor *predictor, uint64_t number, bool replaying) {
    tr_predicted *next = move_at(predictor, number);
    predictor->previous = next->state = move_at(predictor, number - 1)->state;
    void *game_state = game_state_at(predictor, number);
    if (game_state) memcpy(game_state, game_state_at(predictor, number - 1), predictor->step.state_size);
    if (number - predictor->confirmed >= TR_PREDICTED_MAX) return;

    tr_input input = predictor->ignores_input ? tr_input_standing(next->input) : next->input;
    if (predictor->prepare) predictor->prepare(predictor->user, number);
    predictor->step.function(&(tr_move){.state = &next->state,
                                        .game_state = game_state,
                                        .settings = &predictor->settings,
                                        .input = input,
                                        .delta_s = predictor->seconds,
                                        .scene = predictor->scene,
                                        .replaying = replaying});
}

void tr_predictor_step(tr_predictor *predictor, uint64_t number, const tr_input *input) {
    predictor->newest = number;
    move_at(predictor, number)->input = *input;
    if (predictor->started) simulate(predictor, number, false);
}

static bool was_right(tr_predictor *predictor, const tr_move_state *state, const void *game_state) {
    const tr_move_state *guess = &move_at(predictor, predictor->confirmed)->state;
    uint8_t guessed[TR_GAME_STATE_MAX];
    uint32_t size = tr_custom_step_wire_size(&predictor->step);
    tr_custom_step_write(&predictor->step, game_state_at(predictor, predictor->confirmed), guessed);
    return tr_vec3_equal(guess->location, state->location) && tr_vec3_equal(guess->velocity, state->velocity) &&
           guess->grounded == state->grounded && guess->base == state->base &&
           (size == 0 || !memcmp(guessed, game_state, size));
}

static void replay_from(tr_predictor *predictor, const tr_move_state *state, const void *game_state) {
    tr_move_state *first = &move_at(predictor, predictor->confirmed)->state;
    *first = *state;
    if (predictor->prepare) predictor->prepare(predictor->user, predictor->confirmed);
    /* Left as it is on a base that stands still, so that the replay starts from the server's own bits. */
    tr_vec3 place = place_of(predictor, state);
    if (tr_vec3_distance(place, state->location) > 1e-4f) first->location = place;
    predictor->previous = *first;
    tr_custom_step_read(&predictor->step, game_state, game_state_at(predictor, predictor->confirmed));
    for (uint64_t number = predictor->confirmed + 1; number <= predictor->newest; number++) {
        simulate(predictor, number, true);
    }
}

static float correct(tr_predictor *predictor, const tr_move_state *state, const void *game_state) {
    tr_move_state before = *tr_predictor_state(predictor);
    replay_from(predictor, state, game_state);
    tr_vec3 shift = tr_vec3_sub(place_of(predictor, &before), place_of(predictor, tr_predictor_state(predictor)));
    predictor->error = tr_vec3_add(predictor->error, shift);
    if (!(tr_vec3_length(predictor->error) <= SMOOTHED_MAX)) predictor->error = (tr_vec3){0, 0, 0};
    return tr_vec3_length(shift);
}

float tr_predictor_confirm(tr_predictor *predictor, uint16_t low_bits, const tr_move_state *state,
                           const void *game_state) {
    uint16_t behind = (uint16_t)(predictor->newest - low_bits);
    if (behind >= TR_PREDICTED_MAX || behind > predictor->newest) return 0;
    predictor->confirmed = predictor->newest - behind;
    if (predictor->started) return was_right(predictor, state, game_state) ? 0 : correct(predictor, state, game_state);

    if (predictor->step.state_size && !predictor->game_states) {
        predictor->game_states = tr_alloc(TR_PREDICTED_MAX, predictor->step.state_size);
    }
    predictor->started = true;
    predictor->error = (tr_vec3){0, 0, 0};
    replay_from(predictor, state, game_state);
    return 0;
}

const tr_move_state *tr_predictor_state(const tr_predictor *predictor) {
    return &predictor->moves[predictor->newest % TR_PREDICTED_MAX].state;
}

const void *tr_predictor_game_state(const tr_predictor *predictor) {
    return game_state_at(predictor, predictor->newest);
}

tr_vec3 tr_predictor_location(const tr_predictor *predictor, float share) {
    tr_vec3 from = place_of(predictor, &predictor->previous), to = place_of(predictor, tr_predictor_state(predictor));
    return tr_vec3_add(tr_vec3_lerp(from, to, TR_CLAMP(share, 0.0f, 1.0f)), predictor->error);
}

void tr_predictor_smooth(tr_predictor *predictor, float seconds) {
    predictor->error = tr_vec3_scale(predictor->error, expf(-seconds / SMOOTHING_S));
}
