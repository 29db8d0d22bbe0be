/* Feeds the predictor with what the server sends: the level's shapes, the pawn's settings, and its state each tick. */
#include "client/core/smoothing.h"

static const tr_vec3 ZERO = {0, 0, 0};

void tr_prediction_free(tr_prediction *prediction) {
    tr_scene_free(&prediction->scene);
    tr_vector_free(&prediction->carried);
    tr_predictor_free(&prediction->predictor);
    memset(prediction, 0, sizeof *prediction);
}

static tr_shape_update *find_carried(const tr_prediction *prediction, uint32_t id) {
    for (uint32_t i = 0; i < prediction->carried.count; i++) {
        if (prediction->carried.items[i].id == id) return &prediction->carried.items[i];
    }
    return NULL;
}

static void put_shape(tr_prediction *prediction, const tr_shape_update *update, tr_pose pose) {
    tr_collider collider = {.id = update->id,
                            .refuses_riders = update->refuses_riders,
                            .posed = tr_posed_shape_make(update->shape, pose),
                            .filter = update->filter};
    tr_scene_put(&prediction->scene, &collider);
}

/* A shape whose actor is out of this client's view is left out until the actor is back. */
static void place_carried(void *user, uint64_t number) {
    tr_client *client = user;
    tr_prediction *prediction = &client->motion->prediction;
    double tick = (double)(prediction->report_tick + (number - prediction->predictor.confirmed));
    for (uint32_t i = 0; i < prediction->carried.count; i++) {
        const tr_shape_update *update = &prediction->carried.items[i];
        tr_transform base_actor;
        bool is_here = tr_interpolation_forecast(client, tr_client_find(client, update->base_actor), tick, &base_actor);
        if (is_here && tr_vec3_is_finite(base_actor.location)) {
            put_shape(prediction, update, tr_pose_compose(tr_pose_of(&base_actor), update->pose));
        } else {
            tr_scene_remove(&prediction->scene, update->id);
        }
    }
}

static void apply_shape_update(tr_prediction *prediction, const tr_shape_update *update) {
    tr_shape_update *carried = find_carried(prediction, update->id);
    if (carried) *carried = tr_vector_pop(&prediction->carried);
    switch (update->event) {
    case TR_SHAPE_PUT:
        if (update->base_actor) tr_vector_push(&prediction->carried, *update);
        if (!update->base_actor) put_shape(prediction, update, update->pose);
        break;
    case TR_SHAPE_REMOVED: tr_scene_remove(&prediction->scene, update->id); break;
    case TR_SHAPES_CLEARED:
        tr_scene_free(&prediction->scene);
        prediction->carried.count = 0;
        prediction->has_level = prediction->predictor.started = false;
        break;
    case TR_SHAPES_COMPLETE: prediction->has_level = true; break;
    }
}

static bool take_shapes(tr_prediction *prediction, tr_bytes message) {
    while (message.size) {
        tr_shape_update update;
        if (!tr_shape_update_read(&message, &update)) return false;
        if (prediction->scene.slots.count + prediction->carried.count > TR_SHAPES_MAX) return false;
        apply_shape_update(prediction, &update);
    }
    return true;
}

static bool take_setup(tr_client *client, tr_bytes message) {
    tr_prediction *prediction = &client->motion->prediction;
    tr_predictor *predictor = &prediction->predictor;
    tr_move_setup setup;
    if (!tr_move_setup_read(message, &setup)) return false;
    static const tr_custom_step built_in = {.name = "", .function = tr_move_step};
    const tr_custom_step *step = setup.has_own_step ? tr_smoothing_find_step(client, setup.step_name) : &built_in;
    if (!step || tr_custom_step_wire_size(step) != setup.game_state_size) {
        setup.pawn = 0;
        step = &built_in;
    }
    if (setup.pawn != prediction->setup.pawn || step->function != predictor->step.function ||
        step->name != predictor->step.name) {
        tr_predictor_free(predictor);
        predictor->started = prediction->has_report = false;
        prediction->surplus = 0;
    }
    prediction->setup = setup;
    predictor->step = *step;
    predictor->settings = setup.settings;
    predictor->seconds = setup.seconds;
    predictor->scene = &prediction->scene;
    predictor->prepare = place_carried;
    predictor->user = client;
    return true;
}

/* A report may overtake the setup that it belongs to, or a later report. Another follows each tick. */
static void take_report(tr_client *client, tr_bytes message) {
    tr_prediction *prediction = &client->motion->prediction;
    tr_move_report report;
    if (!tr_move_report_read(message, &report) || !prediction->has_level || !prediction->setup.pawn) return;
    if (!tr_clock_is_running(&client->motion->clock)) return;
    if (report.pawn != (uint32_t)prediction->setup.pawn) return;
    if (report.game_state_size != prediction->setup.game_state_size) return;
    uint64_t heard = tr_replica_set_get_info(client->replicas)->tick;
    uint64_t tick = heard + (uint64_t)(int64_t)(int16_t)(report.tick - heard);
    if (prediction->has_report && tick <= prediction->report_tick) return;

    prediction->has_report = true;
    prediction->report_tick = tick;
    prediction->surplus = report.surplus;
    prediction->predictor.ignores_input = report.ignores_input;
    float moved = tr_predictor_confirm(&prediction->predictor, report.input, &report.state, report.game_state);
    client->motion->stats.corrections += moved > TR_CORRECTION_NOTICED;
}

bool tr_prediction_on_message(tr_client *client, uint8_t kind, tr_bytes message) {
    if (kind == TR_MESSAGE_SHAPES) return take_shapes(&client->motion->prediction, message);
    if (kind == TR_MESSAGE_MOVE_SETUP) return take_setup(client, message);
    if (kind == TR_MESSAGE_MOVE_REPORT) take_report(client, message);
    return true;
}

static bool drawn_shape(tr_client *client, const tr_shape_update *carried, tr_posed_shape *posed) {
    tr_transform base_actor;
    if (!carried || !tr_client_render_transform(client, tr_client_find(client, carried->base_actor), &base_actor))
        return false;
    *posed = tr_posed_shape_make(carried->shape, tr_pose_compose(tr_pose_of(&base_actor), carried->pose));
    return true;
}

/* In the air the shift stays, so that a jump on a platform comes down where it went up. On getting on or off, its
 * change fades as a correction does. */
static void shift_with_base(tr_client *client) {
    tr_prediction *prediction = &client->motion->prediction;
    const tr_move_state *state = tr_predictor_state(&prediction->predictor);
    if (!state->grounded) return;

    const tr_collider *base = tr_scene_find(&prediction->scene, state->base);
    tr_vec3 shift = ZERO;
    tr_posed_shape drawn;
    bool rides = base && drawn_shape(client, find_carried(prediction, state->base), &drawn);
    if (rides) {
        shift = tr_vec3_sub(tr_posed_shape_point_out(&drawn, state->base_offset),
                            tr_posed_shape_point_out(&base->posed, state->base_offset));
    }
    uint32_t drawn_base = rides ? state->base : 0;
    if (drawn_base != prediction->drawn_base) {
        prediction->predictor.error =
            tr_vec3_add(prediction->predictor.error, tr_vec3_sub(prediction->ride_shift, shift));
    }
    prediction->drawn_base = drawn_base;
    prediction->ride_shift = shift;
}

void tr_prediction_advance(tr_client *client, float seconds) {
    tr_prediction *prediction = &client->motion->prediction;
    if (!prediction->predictor.started) {
        prediction->drawn_base = 0;
        prediction->ride_shift = ZERO;
        return;
    }
    tr_predictor_smooth(&prediction->predictor, seconds);
    shift_with_base(client);
}

bool tr_prediction_place(const tr_client *client, const tr_replica *replica, tr_transform *transform) {
    const tr_prediction *prediction = &client->motion->prediction;
    if (!prediction->predictor.started || replica->id != prediction->setup.pawn) return false;

    uint64_t period_ns = tr_smoothing_input_period_ns(client, TR_NS_PER_S / client->motion->clock.tick_hz);
    float share = 1 - (float)(int64_t)(client->next_input_ns - client->now_ns) / (float)period_ns;
    transform->location = tr_vec3_add(tr_predictor_location(&prediction->predictor, share), prediction->ride_shift);
    if (prediction->setup.faces_aim) transform->rotation.yaw = tr_input_get_look(&client->input).yaw;
    return true;
}

static const tr_predictor *started_predictor(const tr_client *client) {
    return client->motion && client->motion->prediction.predictor.started ? &client->motion->prediction.predictor
                                                                          : NULL;
}

const tr_move_state *tr_client_predicted_state(const tr_client *client) {
    const tr_predictor *predictor = started_predictor(client);
    return predictor ? tr_predictor_state(predictor) : NULL;
}

const void *tr_client_predicted_game_state(const tr_client *client) {
    const tr_predictor *predictor = started_predictor(client);
    return predictor ? tr_predictor_game_state(predictor) : NULL;
}

bool tr_client_next_level_shape(tr_client *client, uint32_t *cursor, tr_level_shape *shape) {
    if (!client->motion || *cursor >= client->motion->prediction.scene.slots.count) return false;
    const tr_prediction *prediction = &client->motion->prediction;
    const tr_collider *collider = &prediction->scene.slots.items[(*cursor)++].collider;
    const tr_shape_update *carried = find_carried(prediction, collider->id);
    tr_posed_shape posed = collider->posed;
    drawn_shape(client, carried, &posed);
    *shape = (tr_level_shape){
        posed.shape, posed.centre, {posed.axes[0], posed.axes[1], posed.axes[2]}, carried ? carried->base_actor : 0};
    return true;
}
