/* Feeds the predictor with what the server sends: the level's shapes, the pawn's settings, and its state each tick. */
#include "client/core/smoothing.h"

#define NEAR_M 25.0f /* a moving shape further than this from the pawn is placed only now and then */

enum { FAR_PERIOD_TICKS = 8 };

static void clear_shapes(tr_prediction *prediction) {
    tr_scene_free(&prediction->scene);
    tr_vector_free(&prediction->moving);
    tr_u64_map_free(&prediction->moving_by_id);
    prediction->scene = (tr_scene){0};
    prediction->moving_by_id = (tr_u64_map){0};
}

void tr_prediction_free(tr_prediction *prediction) {
    clear_shapes(prediction);
    tr_predictor_free(&prediction->predictor);
    memset(prediction, 0, sizeof *prediction);
}

static const tr_moving_shape *find_moving(const tr_prediction *prediction, uint32_t id) {
    uint32_t index = tr_u64_map_get(&prediction->moving_by_id, id);
    return index == TR_NONE ? NULL : &prediction->moving.items[index];
}

tr_id tr_prediction_carrier(const tr_prediction *prediction, uint32_t collider) {
    const tr_moving_shape *shape = find_moving(prediction, collider);
    return shape ? shape->update.base_actor : 0;
}

static tr_collider collider_of(const tr_shape_update *update, tr_pose pose) {
    return (tr_collider){.id = update->id,
                         .refuses_riders = update->refuses_riders,
                         .posed = tr_posed_shape_make(update->shape, pose),
                         .filter = update->filter,
                         .mesh = update->mesh,
                         .mesh_scale = update->mesh_scale};
}

/* One actor, at a tick and at the one before. Its shapes usually follow each other, so it is worked out once. */
typedef struct forecast {
    tr_id actor;
    bool is_here;
    tr_located now, before;
    tr_pose newest;
} forecast;

static forecast forecast_actor(tr_client *client, tr_id actor, double tick) {
    forecast made = {.actor = actor};
    const tr_replica *replica = tr_client_find(client, actor);
    tr_transform newest;
    made.is_here = tr_interpolation_forecast(client, replica, tick, &made.now) &&
                   tr_vec3_is_finite(made.now.pose.location) &&
                   tr_interpolation_forecast(client, replica, tick - 1, &made.before) &&
                   tr_client_locate(client, replica, &newest);
    if (made.is_here) made.newest = tr_pose_of(&newest);
    return made;
}

static bool is_same_pose(const tr_pose *a, const tr_pose *b) {
    const tr_quat *p = &a->rotation, *q = &b->rotation;
    return tr_vec3_equal(a->location, b->location) && p->x == q->x && p->y == q->y && p->z == q->z && p->w == q->w;
}

/* A shape at rest keeps the server's own bits, until its actor's replica moves. */
static bool is_at_rest(tr_moving_shape *shape, const forecast *actor) {
    if (shape->update.is_moving || !actor->is_here) return !shape->update.is_moving;
    if (!shape->has_rest_pose) shape->rest_pose = actor->newest;
    shape->has_rest_pose = true;
    return is_same_pose(&shape->rest_pose, &actor->newest);
}

/* One that moves with an actor that is out of this client's view is left out until the actor is back. */
static void place_shape(tr_prediction *prediction, tr_moving_shape *shape, const forecast *actor, float raise_m) {
    const tr_shape_update *update = &shape->update;
    tr_collider collider = collider_of(update, update->pose);
    if (!is_at_rest(shape, actor)) {
        if (!actor->is_here) {
            tr_scene_remove(&prediction->scene, update->id);
            return;
        }
        tr_posed_shape before =
            tr_posed_shape_make(update->shape, tr_pose_compose(actor->before.pose, update->relative));
        collider = collider_of(update, tr_pose_compose(actor->now.pose, update->relative));
        collider.is_forecast = true;
        collider.motion = tr_motion_between(&before, &collider.posed);
        collider.posed.centre.z += raise_m;
        if (raise_m != 0) collider.motion.linear.z = 0;
    }
    collider.attach_root = actor->is_here ? actor->now.root : 0;
    tr_scene_put(&prediction->scene, &collider);
}

static bool is_far(const tr_prediction *prediction, uint32_t id, uint64_t number) {
    const tr_collider *collider = tr_scene_find(&prediction->scene, id);
    if (!collider || number % FAR_PERIOD_TICKS == 0) return false;
    const tr_move_state *pawn = &prediction->predictor.moves[prediction->predictor.confirmed % TR_PREDICTED_MAX].state;
    return tr_vec3_distance(collider->posed.centre, pawn->location) > tr_shape_reach(collider->posed.shape) + NEAR_M &&
           pawn->base != id;
}

static void place_moving_shapes(void *user, uint64_t number, uint64_t raised, float raise_m) {
    tr_client *client = user;
    tr_prediction *prediction = &client->motion->prediction;
    double tick = (double)(prediction->report_tick + (number - prediction->predictor.confirmed));
    prediction->scene.motion_max_m = 0;
    forecast actor = {0};
    for (uint32_t i = 0; i < prediction->moving.count; i++) {
        tr_moving_shape *shape = &prediction->moving.items[i];
        if (is_far(prediction, shape->update.id, number)) continue;
        if (actor.actor != shape->update.base_actor) actor = forecast_actor(client, shape->update.base_actor, tick);
        place_shape(prediction, shape, &actor, actor.is_here && actor.now.root == raised ? raise_m : 0);
    }
}

static bool find_drawn_shape(void *user, uint32_t id, tr_posed_shape *drawn) {
    tr_client *client = user;
    const tr_moving_shape *shape = find_moving(&client->motion->prediction, id);
    tr_located actor;
    if (!shape || !tr_interpolation_locate(client, tr_client_find(client, shape->update.base_actor), &actor))
        return false;
    *drawn = tr_posed_shape_make(shape->update.shape, tr_pose_compose(actor.pose, shape->update.relative));
    return true;
}

static void forget_moving(tr_prediction *prediction, uint32_t id) {
    uint32_t index = tr_u64_map_get(&prediction->moving_by_id, id);
    if (index == TR_NONE) return;
    tr_u64_map_remove(&prediction->moving_by_id, id);
    tr_vector_swap_remove(&prediction->moving, index);
    if (index < prediction->moving.count)
        tr_u64_map_put(&prediction->moving_by_id, prediction->moving.items[index].update.id, index);
}

/* One that is moving and is here already stays where it was forecast, with its rider, until it is next placed. */
void tr_prediction_put_shape(tr_prediction *prediction, const tr_shape_update *update) {
    if (update->base_actor) {
        tr_u64_map_put(&prediction->moving_by_id, update->id, prediction->moving.count);
        tr_vector_push(&prediction->moving, (tr_moving_shape){.update = *update});
    }
    if (update->is_moving && tr_scene_find(&prediction->scene, update->id)) return;
    tr_collider collider = collider_of(update, update->pose);
    tr_scene_put(&prediction->scene, &collider);
}

static void apply_shape_update(tr_client *client, tr_shape_update *update) {
    tr_prediction *prediction = &client->motion->prediction;
    tr_meshes *meshes = &client->motion->meshes;
    client->motion->level_revision++;
    tr_meshes_forget_shape(meshes, update->id);
    forget_moving(prediction, update->id);
    switch (update->event) {
    case TR_SHAPE_PUT:
        if (tr_meshes_resolve(client, update)) {
            tr_prediction_put_shape(prediction, update);
        } else {
            tr_scene_remove(&prediction->scene, update->id);
        }
        break;
    case TR_SHAPE_REMOVED: tr_scene_remove(&prediction->scene, update->id); break;
    case TR_SHAPES_CLEARED:
        clear_shapes(prediction);
        tr_meshes_restart(meshes);
        prediction->has_level = prediction->predictor.started = false;
        break;
    case TR_SHAPES_COMPLETE: prediction->has_level = true; break;
    }
}

static bool take_shapes(tr_client *client, tr_bytes message) {
    const tr_prediction *prediction = &client->motion->prediction;
    const tr_meshes *meshes = &client->motion->meshes;
    while (message.size) {
        tr_shape_update update;
        if (!tr_shape_update_read(&message, &update)) return false;
        if (TR_MAX(prediction->scene.slots.count, prediction->moving.count) + meshes->waiting.count > TR_SHAPES_MAX)
            return false;
        apply_shape_update(client, &update);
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
    predictor->owner = setup.pawn;
    predictor->prepare = place_moving_shapes;
    predictor->find_drawn = find_drawn_shape;
    predictor->user = client;
    return true;
}

/* A report may overtake the setup that it belongs to, or a later report. Another follows each tick. */
static void take_report(tr_client *client, tr_bytes message) {
    tr_prediction *prediction = &client->motion->prediction;
    tr_move_report report;
    if (!tr_move_report_read(message, &report)) return;
    tr_spawns_on_progress(client, report.progress);
    if (!prediction->has_level || !prediction->setup.pawn) return;
    if (!tr_clock_is_running(&client->motion->clock)) return;
    if (!prediction->predictor.started && client->motion->meshes.waiting.count) return;
    if (report.pawn != (uint32_t)prediction->setup.pawn) return;
    if (report.game_state_size != prediction->setup.game_state_size) return;
    uint64_t tick = tr_smoothing_full_tick(client, report.progress.tick);
    if (prediction->has_report && tick <= prediction->report_tick) return;

    prediction->has_report = true;
    prediction->report_tick = tick;
    prediction->surplus = report.surplus;
    prediction->predictor.ignores_input = report.ignores_input;
    uint32_t mistakes = prediction->predictor.mistakes;
    float moved = tr_predictor_confirm(&prediction->predictor, report.progress.input, &report.state, report.game_state,
                                       report.teleports != prediction->teleports);
    prediction->teleports = report.teleports;
    client->motion->stats.mispredictions += prediction->predictor.mistakes - mistakes;
    client->motion->stats.corrections += moved > TR_CORRECTION_NOTICED;
}

bool tr_prediction_on_message(tr_client *client, uint8_t kind, tr_bytes message) {
    if (kind == TR_MESSAGE_SHAPES) return take_shapes(client, message);
    if (kind == TR_MESSAGE_MESH_CHUNK) return tr_meshes_on_chunk(client, message);
    if (kind == TR_MESSAGE_MOVE_SETUP) return take_setup(client, message);
    if (kind == TR_MESSAGE_MOVE_REPORT) take_report(client, message);
    return true;
}

/* How far the pawn is drawn from its previous step to its newest. */
static float drawn_share(const tr_client *client) {
    uint64_t period_ns = tr_smoothing_input_period_ns(client, TR_NS_PER_S / client->motion->clock.tick_hz);
    return TR_CLAMP(1 - (float)(int64_t)(client->next_input_ns - client->now_ns) / (float)period_ns, 0.0f, 1.0f);
}

void tr_prediction_advance(tr_client *client, float seconds) {
    tr_prediction *prediction = &client->motion->prediction;
    tr_predictor *predictor = &prediction->predictor;
    float share = drawn_share(client);
    double newest_tick = (double)(prediction->report_tick + (predictor->newest - predictor->confirmed));
    tr_boarding_advance(client, newest_tick - 1 + share, seconds);
    if (predictor->started) tr_predictor_smooth(predictor, share, seconds);
}

bool tr_prediction_place(tr_client *client, const tr_replica *replica, tr_pose *pose) {
    tr_prediction *prediction = &client->motion->prediction;
    if (!prediction->predictor.started || replica->id != prediction->setup.pawn || prediction->is_placing) return false;

    prediction->is_placing = true;
    pose->location = tr_predictor_location(&prediction->predictor, drawn_share(client));
    prediction->is_placing = false;
    if (prediction->setup.faces_aim) {
        tr_rotation rotation = tr_quat_to_rotation(pose->rotation);
        rotation.yaw = tr_input_get_look(&client->input).yaw;
        pose->rotation = tr_quat_from_rotation(rotation);
    }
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

/* NULL past the last. */
static const tr_collider *next_collider(const tr_prediction *prediction, bool only_moving, uint32_t *cursor) {
    const tr_scene *scene = &prediction->scene;
    if (!only_moving) return *cursor < scene->slots.count ? &scene->slots.items[(*cursor)++].collider : NULL;
    const tr_collider *found = NULL;
    while (!found && *cursor < prediction->moving.count)
        found = tr_scene_find(scene, prediction->moving.items[(*cursor)++].update.id);
    return found;
}

/* What the player's own pawn carries is not among them. */
bool tr_prediction_next_shape(tr_client *client, bool only_carried, uint32_t *cursor, tr_collider *drawn,
                              tr_id *carrier) {
    if (!client->motion) return false;
    const tr_prediction *prediction = &client->motion->prediction;
    while (true) {
        const tr_collider *collider = next_collider(prediction, only_carried, cursor);
        if (!collider) return false;
        if (collider->attach_root && collider->attach_root == prediction->setup.pawn) continue;
        const tr_moving_shape *moving = find_moving(prediction, collider->id);
        *carrier = moving && (moving->update.is_moving || collider->is_forecast) ? moving->update.base_actor : 0;
        if (only_carried && !*carrier) continue;
        *drawn = *collider;
        if (*carrier && tr_clock_is_running(&client->motion->clock)) find_drawn_shape(client, drawn->id, &drawn->posed);
        return true;
    }
}

bool tr_client_next_level_shape(tr_client *client, uint32_t *cursor, tr_level_shape *shape) {
    tr_collider drawn;
    tr_id carrier;
    while (tr_prediction_next_shape(client, false, cursor, &drawn, &carrier)) {
        if (drawn.mesh) continue;
        const tr_vec3 *axes = drawn.posed.axes;
        *shape = (tr_level_shape){drawn.posed.shape, drawn.posed.centre, {axes[0], axes[1], axes[2]}, carrier};
        return true;
    }
    return false;
}

bool tr_client_next_level_mesh(tr_client *client, uint32_t *cursor, tr_placed_mesh *placed) {
    tr_collider drawn;
    tr_id carrier;
    while (tr_prediction_next_shape(client, false, cursor, &drawn, &carrier)) {
        if (!drawn.mesh) continue;
        const tr_vec3 *axes = drawn.posed.axes;
        *placed =
            (tr_placed_mesh){drawn.mesh, drawn.posed.centre, {axes[0], axes[1], axes[2]}, drawn.mesh_scale, carrier};
        return true;
    }
    return false;
}

uint32_t tr_client_level_revision(const tr_client *client) {
    return client->motion ? client->motion->level_revision : 0;
}
