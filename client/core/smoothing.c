/* Turns smoothing on, keeps its clock, and passes the client's news to its parts. */
#include "client/core/smoothing.h"

#include "base/try.h"

#define SURPLUS_SHED_S 4.0 /* twice the server's window, so that the two do not chase each other */

tr_status tr_client_enable_smoothing(tr_client *client, const tr_smoothing_options *options, tr_error *error) {
    tr_smoothing_options known = TR_SMOOTHING_OPTIONS_INIT;
    tr_status status = options ? tr_sized_read(&known, sizeof known, options, "tr_smoothing_options", error) : TR_OK;
    if (status) return status;
    if (client->motion || client->replicas) {
        return tr_fail(error, TR_ERR_STATE, "smoothing is enabled once, before the client's first poll");
    }
    if (known.game_state_size > TR_GAME_STATE_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "game_state_size is %zu; the most is %d", known.game_state_size,
                       TR_GAME_STATE_MAX);
    }
    client->motion = tr_alloc(1, sizeof *client->motion);
    client->motion->options = known;
    if (known.step) tr_vector_push(&client->motion->steps, tr_custom_step_unnamed(known.step, known.game_state_size));
    return TR_OK;
}

const tr_custom_step *tr_smoothing_find_step(const tr_client *client, const char *name) {
    for (uint32_t i = 0; i < client->motion->steps.count; i++) {
        if (strcmp(client->motion->steps.items[i].name, name) == 0) return &client->motion->steps.items[i];
    }
    return NULL;
}

tr_status tr_client_add_step(tr_client *client, const tr_custom_step *step, tr_error *error) {
    if (!client->motion || client->state == TR_CLIENT_READY) {
        return tr_fail(error, TR_ERR_STATE,
                       "steps are added after smoothing is enabled, and before the client is ready");
    }
    TR_TRY(tr_custom_step_check(step, error));
    if (tr_smoothing_find_step(client, step->name)) {
        return tr_fail(error, TR_ERR_INVALID, "there is a step named %s already", step->name);
    }
    tr_vector_push(&client->motion->steps, *step);
    return TR_OK;
}

void tr_smoothing_destroy(tr_client *client) {
    tr_interpolation_free(&client->motion->interpolation);
    tr_prediction_free(&client->motion->prediction);
    tr_vector_free(&client->motion->steps);
    tr_string_free(&client->motion->message);
    tr_meshes_free(&client->motion->meshes);
    free(client->motion);
    client->motion = NULL;
}

void tr_smoothing_restart(tr_client *client) {
    tr_client_motion *motion = client->motion;
    tr_interpolation_free(&motion->interpolation);
    tr_prediction_free(&motion->prediction);
    motion->subscribed_controller = 0;
    motion->clock = (tr_clock){0};
    tr_meshes_restart(&motion->meshes);
    motion->level_revision++;
    motion->aim = (tr_aim){0};
    motion->spawns = (tr_spawns){0};
}

void tr_smoothing_on_tick(void *user, uint64_t tick, uint64_t now_ns) {
    tr_client *client = user;
    /* Ticks that come before the player is ready are few and far between, and would teach the clock a long delay. */
    if (client->state != TR_CLIENT_READY) return;
    client->motion->clock.tick_hz = tr_replica_set_get_info(client->replicas)->tick_hz;
    tr_clock_hear(&client->motion->clock, tick, now_ns);
}

bool tr_smoothing_on_message(tr_client *client, uint8_t kind, tr_bytes message) {
    if (kind == TR_MESSAGE_SPAWN) return tr_spawns_on_message(client, message);
    tr_progress progress;
    if (kind == TR_MESSAGE_HEARTBEAT && tr_heartbeat_read(message, &progress)) tr_spawns_on_progress(client, progress);
    return !client->motion->options.predict || tr_prediction_on_message(client, kind, message);
}

uint64_t tr_smoothing_full_tick(const tr_client *client, uint16_t low_bits) {
    uint64_t heard = tr_replica_set_get_info(client->replicas)->tick;
    return heard + (uint64_t)(int64_t)(int16_t)(low_bits - heard);
}

tr_status tr_smoothing_send(tr_client *client, uint8_t kind, bool reliable) {
    tr_string *text = &client->motion->message;
    tr_bytes message = {(const uint8_t *)tr_string_text(text), text->length};
    text->length = 0;
    return tr_replica_set_send(client->replicas, kind, reliable, message);
}

/* Each world has a controller of its own for the player, and knows nothing of what the last was told. */
static void subscribe(tr_client *client) {
    tr_client_motion *motion = client->motion;
    tr_id controller = tr_client_player(client).controller;
    if (client->state != TR_CLIENT_READY || !controller || controller == motion->subscribed_controller) return;

    tr_subscription_write(&motion->message, motion->options.predict);
    if (tr_smoothing_send(client, TR_MESSAGE_SUBSCRIBE, true) != TR_OK) return;
    motion->subscribed_controller = controller;
}

void tr_smoothing_on_input(tr_client *client, uint64_t number, tr_input *input) {
    tr_client_motion *motion = client->motion;
    subscribe(client);
    tr_meshes_advance(client);
    tr_aim_on_input(client, number, input);
    tr_predictor_step(&motion->prediction.predictor, number, input);
    motion->stats.predicted_ticks += motion->prediction.predictor.started;
}

uint64_t tr_smoothing_input_period_ns(const tr_client *client, uint64_t tick_ns) {
    const tr_clock *clock = &client->motion->clock;
    if (!tr_clock_is_running(clock)) return tick_ns;
    double surplus_s = TR_MIN((double)client->motion->prediction.surplus / TR_MAX(clock->tick_hz, 30u), 0.5);
    return (uint64_t)(TR_NS_PER_S / clock->input_rate * (1 + surplus_s / SURPLUS_SHED_S));
}

void tr_smoothing_advance(tr_client *client) {
    tr_clock *clock = &client->motion->clock;
    if (!tr_clock_is_running(clock) || client->now_ns <= clock->advanced_ns) return;
    float seconds = (float)(client->now_ns - clock->advanced_ns) / TR_NS_PER_S;
    tr_clock_advance(clock, client->now_ns, tr_link_get_stats(tr_replica_set_link(client->replicas))->rtt_ns);
    tr_prediction_advance(client, seconds);
    tr_spawns_advance(client, seconds);
}

double tr_client_server_tick(const tr_client *client) {
    return client->motion ? client->motion->clock.server_tick : 0;
}

double tr_client_render_tick(const tr_client *client) {
    return client->motion ? client->motion->clock.render_tick : 0;
}

const tr_smoothing_stats *tr_client_get_smoothing_stats(tr_client *client) {
    static const tr_smoothing_stats none;
    tr_client_motion *motion = client->motion;
    if (!motion) return &none;
    motion->stats.delay_s = tr_clock_is_running(&motion->clock) ? (float)(motion->clock.delay / motion->clock.rate) : 0;
    motion->stats.server_hz = (float)motion->clock.rate;
    motion->stats.waiting_shapes = motion->meshes.waiting.count;
    return &motion->stats;
}
