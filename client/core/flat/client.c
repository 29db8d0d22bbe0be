/* A flat client's life, its input, and the questions that a host asks each frame. */
#include "base/clock.h"
#include "base/try.h"
#include "client/core/flat/internal.h"
#include "client/core/smoothing.h"

#define TIME_MAX 1e13 /* of milliseconds or seconds; as nanoseconds, it still fits 64 bits */

static uint64_t ns_of(double ms) {
    return ms > 0 && ms < TIME_MAX ? (uint64_t)(ms * 1e6) : 0;
}

/* The host has its connection open before it gives a token. */
static tr_status host_open(tr_transport *transport, const tr_address *server, tr_error *error) {
    (void)transport, (void)server, (void)error;
    return TR_OK;
}

static void host_send(tr_transport *transport, const uint8_t *datagram, size_t size) {
    tr_pack_binary(tr_flat_begin_event((tr_flat *)transport, TR_FLAT_DATAGRAM, 1), datagram, size);
}

static void host_ignore(tr_transport *transport) {
    (void)transport;
}

tr_flat *tr_flat_create(uint32_t rejoin_ms, bool predict) {
    tr_flat *flat = tr_alloc(1, sizeof *flat);
    flat->host_transport =
        (tr_transport){.open = host_open, .send = host_send, .close = host_ignore, .destroy = host_ignore};
    flat->rejoin_ms = rejoin_ms;
    flat->predict = predict;
    return flat;
}

void tr_flat_destroy(tr_flat *flat) {
    if (!flat) return;
    tr_client_destroy(flat->client);
    tr_string_free(&flat->events);
    tr_string_free(&flat->output);
    tr_string_free(&flat->token);
    tr_vector_free(&flat->steps);
    tr_vector_free(&flat->replicas);
    tr_vector_free(&flat->unanswered);
    tr_u64_map_free(&flat->index_by_handle);
    free(flat);
}

tr_status tr_flat_error_status(const tr_flat *flat) {
    return flat->error.status;
}

const char *tr_flat_error(const tr_flat *flat) {
    return flat->error.message;
}

tr_status tr_flat_add_step(tr_flat *flat, const tr_custom_step *step) {
    if (flat->client) return tr_fail(&flat->error, TR_ERR_STATE, "steps are added before the client starts");
    tr_vector_push(&flat->steps, step);
    return TR_OK;
}

tr_status tr_flat_check_started(tr_flat *flat) {
    return flat->client ? TR_OK : tr_fail(&flat->error, TR_ERR_STATE, "the client has not been started");
}

static tr_status take_token(void *user, tr_string *token, tr_error *error) {
    tr_flat *flat = user;
    if (flat->token.length) {
        tr_string_set_bytes(token, flat->token.data, flat->token.length);
        tr_string_free(&flat->token);
        return TR_OK;
    }
    if (!flat->asked_for_token) tr_flat_begin_event(flat, TR_FLAT_NEED_TOKEN, 0);
    flat->asked_for_token = true;
    return tr_fail(error, TR_ERR_STATE, "%s",
                   flat->token_refusal.status ? flat->token_refusal.message : "no token came");
}

tr_status tr_flat_give_token(tr_flat *flat, const void *token, uint32_t size) {
    tr_token parsed;
    flat->asked_for_token = false;
    flat->token_refusal.status = tr_token_read(token, size, &parsed, &flat->token_refusal);
    if (flat->token_refusal.status) return tr_fail(&flat->error, TR_ERR_INVALID, "%s", flat->token_refusal.message);
    tr_string_set_bytes(&flat->token, token, size);
    return TR_OK;
}

void tr_flat_refuse_token(tr_flat *flat, const char *reason) {
    flat->asked_for_token = false;
    tr_fail(&flat->token_refusal, TR_ERR_IO, "%s", reason ? reason : "no token came");
}

static tr_status enable_smoothing(tr_flat *flat, tr_client *client) {
    tr_smoothing_options options = TR_SMOOTHING_OPTIONS_INIT;
    options.predict = flat->predict;
    TR_TRY(tr_client_enable_smoothing(client, &options, &flat->error));
    for (uint32_t i = 0; i < flat->steps.count; i++)
        TR_TRY(tr_client_add_step(client, flat->steps.items[i], &flat->error));
    return tr_flat_listen_for_meshes(flat, client);
}

tr_status tr_flat_start_over(tr_flat *flat, tr_transport *transport, const void *token, uint32_t size, uint64_t now_ns,
                             uint64_t unix_s) {
    if (flat->client) {
        transport->destroy(transport);
        return tr_fail(&flat->error, TR_ERR_STATE, "the client has been started already");
    }
    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    options.rejoin_ms = flat->rejoin_ms;
    options.token = token ? token : "";
    options.token_size = token ? size : 0;
    options.token_source = take_token;
    options.events = &tr_flat_listener;
    options.user = flat;
    tr_client *client = tr_client_create_over(transport, &options, now_ns, unix_s, &flat->error);
    if (!client || enable_smoothing(flat, client) != TR_OK) {
        tr_client_destroy(client);
        return flat->error.status;
    }
    flat->client = client;
    return TR_OK;
}

tr_status tr_flat_start(tr_flat *flat, const void *token, uint32_t size, double now_ms, double unix_s) {
    uint64_t date_s = unix_s > 0 && unix_s < TIME_MAX ? (uint64_t)unix_s : 0;
    return tr_flat_start_over(flat, &flat->host_transport, token, size, ns_of(now_ms), date_s);
}

void tr_flat_set_transport(tr_flat *flat, uint32_t datagram_max, bool reliable) {
    enum { OVERHEAD_MAX = TR_DATAGRAM_MAX - TR_NETCODE_PAYLOAD_MAX };
    uint32_t size = TR_CLAMP(datagram_max, (uint32_t)TR_PAYLOAD_MIN + OVERHEAD_MAX, (uint32_t)TR_DATAGRAM_MAX);
    flat->host_transport.path = (tr_link_path){.payload_max = size - OVERHEAD_MAX, .reliable = reliable};
}

/* The core's time never goes back, whatever the host says. */
static uint64_t now_ns_of(const tr_flat *flat, double now_ms) {
    return TR_MAX(ns_of(now_ms), tr_client_polled_ns(flat->client));
}

void tr_flat_receive(tr_flat *flat, double now_ms, const void *datagram, uint32_t size) {
    if (flat->client) tr_client_receive(flat->client, now_ns_of(flat, now_ms), datagram, size);
}

void tr_flat_transport_failed(tr_flat *flat, double now_ms, const char *reason) {
    if (flat->client) tr_client_transport_failed(flat->client, now_ns_of(flat, now_ms), reason ? reason : "");
}

double tr_flat_advance(tr_flat *flat, double now_ms) {
    if (!flat->client) return -1;
    uint64_t now_ns = now_ns_of(flat, now_ms);
    if (tr_client_advance(flat->client, now_ns) == TR_CLIENT_CLOSED) return -1;
    return (double)tr_elapsed(now_ns, tr_client_deadline_ns(flat->client)) / 1e6;
}

void tr_flat_close(tr_flat *flat) {
    if (flat->client) tr_client_close(flat->client);
}

const uint8_t *tr_flat_output(const tr_flat *flat) {
    return (const uint8_t *)tr_string_text(&flat->output);
}

tr_string *tr_flat_begin_output(tr_flat *flat) {
    tr_string_set(&flat->output, "");
    return &flat->output;
}

uint32_t tr_flat_take_events(tr_flat *flat) {
    tr_string empty = *tr_flat_begin_output(flat);
    flat->output = flat->events;
    flat->events = empty;
    return flat->output.length;
}

uint32_t tr_flat_stats(tr_flat *flat) {
    tr_string *out = tr_flat_begin_output(flat);
    if (tr_flat_check_started(flat) != TR_OK) return 0;

    const tr_client_stats *net = tr_client_get_stats(flat->client);
    const tr_smoothing_stats *smoothing = tr_client_get_smoothing_stats(flat->client);
    const struct {
        const char *name;
        double value;
    } fields[] = {
        {"bytes_received", (double)net->bytes_received},
        {"bytes_sent", (double)net->bytes_sent},
        {"packets_received", (double)net->packets_received},
        {"packets_sent", (double)net->packets_sent},
        {"updates", (double)net->updates},
        {"tick", (double)net->tick},
        {"rtt_ms", (double)net->rtt_ns / 1e6},
        {"jitter_ms", (double)net->jitter_ns / 1e6},
        {"loss", net->loss},
        {"tick_hz", net->tick_hz},
        {"replicas", net->replicas},
        {"rejoins", net->rejoins},
        {"predicted_ticks", (double)smoothing->predicted_ticks},
        {"corrections", (double)smoothing->corrections},
        {"delay_ms", smoothing->delay_s * 1e3},
        {"server_hz", smoothing->server_hz},
        {"predicted_spawns", (double)smoothing->predicted_spawns},
        {"refused_spawns", (double)smoothing->refused_spawns},
        {"mispredictions", (double)smoothing->mispredictions},
        {"fetched_meshes", (double)smoothing->fetched_meshes},
        {"waiting_shapes", (double)smoothing->waiting_shapes},
    };
    tr_pack_map(out, TR_COUNT(fields));
    for (size_t i = 0; i < TR_COUNT(fields); i++) {
        tr_pack_text(out, fields[i].name);
        tr_pack_double(out, fields[i].value);
    }
    return out->length;
}

void tr_flat_pack_vec3(tr_string *out, tr_vec3 vector) {
    tr_pack_array(out, 3);
    tr_pack_float(out, vector.x);
    tr_pack_float(out, vector.y);
    tr_pack_float(out, vector.z);
}

uint32_t tr_flat_predicted(tr_flat *flat) {
    tr_string *out = tr_flat_begin_output(flat);
    const tr_move_state *state = flat->client ? tr_client_predicted_state(flat->client) : NULL;
    if (!state) return 0;

    const void *game_state = tr_client_predicted_game_state(flat->client);
    size_t size = flat->client->motion->prediction.predictor.step.state_size;
    tr_pack_array(out, 4);
    tr_flat_pack_vec3(out, state->location);
    tr_flat_pack_vec3(out, state->velocity);
    tr_pack_bool(out, state->grounded);
    tr_pack_binary(out, game_state ? game_state : "", game_state ? size : 0);
    return out->length;
}

uint32_t tr_flat_predicted_spawns(tr_flat *flat) {
    tr_string *out = tr_flat_begin_output(flat);
    tr_predicted_spawn spawn;
    uint32_t cursor = 0;
    while (flat->client && tr_client_next_predicted_spawn(flat->client, &cursor, &spawn)) {
        tr_rotation rotation = spawn.transform.rotation;
        tr_pack_array(out, 4);
        tr_pack_uint(out, spawn.handle);
        tr_pack_text(out, spawn.cls->name);
        tr_flat_pack_vec3(out, spawn.transform.location);
        tr_flat_pack_vec3(out, (tr_vec3){rotation.yaw, rotation.pitch, rotation.roll});
    }
    return out->length;
}

uint32_t tr_flat_take_server_look(tr_flat *flat) {
    tr_string *out = tr_flat_begin_output(flat);
    if (!flat->client || !tr_client_was_turned(flat->client)) return 0;
    tr_input input = tr_client_get_input(flat->client);
    tr_pack_array(out, 2);
    tr_pack_float(out, tr_input_get_look(&input).yaw);
    tr_pack_float(out, tr_input_get_look(&input).pitch);
    return out->length;
}

uint32_t tr_flat_input_names(tr_flat *flat) {
    tr_string *out = tr_flat_begin_output(flat);
    const char *const keys[] = {"InputActions", "InputAxes"};
    for (size_t i = 0; i < TR_COUNT(keys); i++) {
        const char *names = flat->client ? tr_client_input_names(flat->client, keys[i]) : NULL;
        tr_pack_text(out, names ? names : "");
    }
    return out->length;
}

uint32_t tr_flat_render_value(tr_flat *flat, uint32_t handle, uint32_t property) {
    tr_string *out = tr_flat_begin_output(flat);
    const tr_replica *replica = tr_flat_find(flat, handle);
    if (!replica) return 0;
    if (property >= replica->cls->property_count) {
        tr_fail(&flat->error, TR_ERR_NOT_FOUND, "%s has no property number %u", replica->cls->name, property);
        return 0;
    }
    const tr_property *found = replica->cls->properties[property];
    void *value = tr_alloc(1, found->type->size);
    if (tr_client_render_value(flat->client, replica, found->name, found->type->name, value, &flat->error) == TR_OK) {
        tr_flat_pack_value(flat, found->type, value, out);
    }
    free(value);
    return out->length;
}

bool tr_flat_render_transform(tr_flat *flat, uint32_t handle, double transform[9]) {
    const tr_replica *replica = tr_flat_find(flat, handle);
    tr_transform at;
    if (!replica || !tr_client_render_transform(flat->client, replica, &at)) return false;

    const double numbers[] = {at.location.x,    at.location.y, at.location.z, at.rotation.yaw, at.rotation.pitch,
                              at.rotation.roll, at.scale.x,    at.scale.y,    at.scale.z};
    memcpy(transform, numbers, sizeof numbers);
    return true;
}

double tr_flat_server_tick(const tr_flat *flat) {
    return flat->client ? tr_client_server_tick(flat->client) : 0;
}

double tr_flat_render_tick(const tr_flat *flat) {
    return flat->client ? tr_client_render_tick(flat->client) : 0;
}

static tr_status check_input(tr_flat *flat, const char *what, double first, double second) {
    TR_TRY(tr_flat_check_started(flat));
    if (fabs(first) <= 1e18 && fabs(second) <= 1e18) return TR_OK;
    return tr_fail(&flat->error, TR_ERR_RANGE, "%s takes finite numbers", what);
}

tr_status tr_flat_set_move(tr_flat *flat, double x, double y) {
    TR_TRY(check_input(flat, "move", x, y));
    tr_input input = tr_client_get_input(flat->client);
    tr_input_set_move(&input, tr_vec3_make((float)x, (float)y, 0));
    tr_client_set_input(flat->client, &input);
    return TR_OK;
}

tr_status tr_flat_set_look(tr_flat *flat, double yaw, double pitch) {
    TR_TRY(check_input(flat, "look", yaw, pitch));
    tr_input input = tr_client_get_input(flat->client);
    tr_input_set_look(&input, (tr_rotation){.yaw = (float)yaw, .pitch = (float)pitch});
    tr_client_set_input(flat->client, &input);
    return TR_OK;
}

tr_status tr_flat_set_jump(tr_flat *flat, bool held) {
    TR_TRY(tr_flat_check_started(flat));
    tr_input input = tr_client_get_input(flat->client);
    input.jump = held;
    tr_client_set_input(flat->client, &input);
    return TR_OK;
}

tr_status tr_flat_set_action(tr_flat *flat, const char *name, bool held) {
    TR_TRY(tr_flat_check_started(flat));
    return tr_client_set_action(flat->client, name ? name : "", held, &flat->error);
}

tr_status tr_flat_set_axis(tr_flat *flat, const char *name, double value) {
    TR_TRY(check_input(flat, "an axis", value, 0));
    return tr_client_set_axis(flat->client, name ? name : "", (float)value, &flat->error);
}

uint32_t tr_flat_predict_spawn(tr_flat *flat, const char *class_name, double x, double y, double z, double yaw,
                               double pitch, double speed, double gravity, double radius) {
    double place = fabs(x) + fabs(y) + fabs(z),
           flight = fabs(yaw) + fabs(pitch) + fabs(speed) + fabs(gravity) + fabs(radius);
    if (check_input(flat, "a predicted spawn", place, flight) != TR_OK) return 0;
    tr_spawn_prediction launch = TR_SPAWN_PREDICTION_INIT;
    launch.class_name = class_name;
    launch.location = tr_vec3_make((float)x, (float)y, (float)z);
    launch.rotation = (tr_rotation){.yaw = (float)yaw, .pitch = (float)pitch};
    launch.velocity = tr_vec3_scale(tr_rotation_forward(launch.rotation), (float)speed);
    launch.gravity = (float)gravity;
    launch.radius = (float)radius;
    uint32_t handle = 0;
    tr_client_predict_spawn(flat->client, &launch, &handle, &flat->error);
    return handle;
}

uint32_t tr_flat_spawn_handle(tr_flat *flat, uint32_t handle) {
    const tr_replica *replica = tr_flat_find(flat, handle);
    return replica ? tr_client_spawn_handle(flat->client, replica) : 0;
}

tr_status tr_flat_set_conditions(tr_flat *flat, double loss_percent, double latency_ms, double jitter_ms,
                                 uint32_t seed) {
    TR_TRY(tr_flat_check_started(flat));
    tr_link_conditions conditions = {(float)loss_percent, (float)latency_ms, (float)jitter_ms, seed};
    return tr_client_set_conditions(flat->client, &conditions, &flat->error);
}
