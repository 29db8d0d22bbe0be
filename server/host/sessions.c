#include "base/u64_map.h"
#include "base/utf8.h"
#include "server/daemon/services.h"

enum { CLOSE_COPIES = 5 };

tr_peer *tr_daemon_find_peer(const tr_daemon *daemon, uint64_t client_id) {
    uint32_t slot = tr_netcode_server_find(daemon->netcode, client_id);
    return slot == TR_NONE ? NULL : daemon->peer_in_slot.items[slot];
}

const tr_address *tr_daemon_peer_address(const tr_daemon *daemon, const tr_peer *peer) {
    return tr_netcode_server_address(daemon->netcode, peer->slot);
}

static tr_log_entry about(const tr_peer *peer, tr_log_level level) {
    return (tr_log_entry){.level = level,
                          .topic = TR_TOPIC_CLIENTS,
                          .world = peer->world ? tr_world_name(peer->world->world) : NULL,
                          .has_client = true,
                          .client_id = peer->client_id};
}

static void say_why(tr_daemon *daemon, const tr_peer *peer) {
    const tr_close_reason *closure = tr_connection_close_reason(peer->connection);
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_write_close(packet, (uint8_t)closure->code, closure->text);
    tr_datagram_sink sink = tr_outbox_sink(daemon->workers.items[0].outbox);
    for (int i = 0; i < CLOSE_COPIES; i++) {
        tr_netcode_server_send(daemon->netcode, peer->slot, uv_hrtime(), packet, size, &sink);
    }
}

static void step_out(tr_peer *peer) {
    tr_list_remove(&peer->world->peers, peer);
    peer->world = NULL;
}

/* The connection must be closed. Its netcode slot is the caller's to free. */
static void forget(tr_daemon *daemon, tr_peer *peer) {
    const tr_close_reason *closure = tr_connection_close_reason(peer->connection);
    tr_log_write(daemon->log, about(peer, daemon->ready ? TR_LOG_INFO : TR_LOG_DEBUG), "disconnected (%s)%s%s",
                 tr_close_code_name(closure->code), *closure->text ? ": " : "", closure->text);
    daemon->counters.closes[TR_MIN((unsigned)closure->code, TR_CLOSE_CODES - 1)]++;
    tr_link_totals_add(&daemon->counters.links, tr_link_get_stats(tr_connection_link(peer->connection)));
    if (peer->world) {
        tr_world_leave(peer->world->world, peer->connection);
        step_out(peer);
    }
    tr_connection_destroy(peer->connection);
    tr_list_remove(&daemon->peers, peer);
    daemon->peer_in_slot.items[peer->slot] = NULL;
    free(peer->options);
    free(peer);
}

static void hang_up(tr_daemon *daemon, tr_peer *peer) {
    uint32_t slot = peer->slot;
    say_why(daemon, peer);
    forget(daemon, peer);
    tr_netcode_server_disconnect(daemon->netcode, slot);
}

void tr_daemon_disconnect(tr_daemon *daemon, tr_peer *peer, tr_close_code code, const char *reason) {
    tr_connection_close(peer->connection, code, "%s", reason);
    hang_up(daemon, peer);
    tr_outbox_flush(daemon->workers.items[0].outbox);
}

static void set_destination(tr_peer *peer, const char *world, const char *options) {
    snprintf(peer->destination, sizeof peer->destination, "%s", world);
    free(peer->options);
    peer->options = tr_strdup(options ? options : "");
    peer->waiting_since_ns = uv_hrtime();
}

static tr_connection *open_connection(const tr_daemon *daemon, tr_peer *peer) {
    const tr_settings *settings = &daemon->settings;
    return tr_connection_create(
        &(tr_connection_options){.schema = tr_game_schema(daemon->game),
                                 .client_id = peer->client_id,
                                 .tick_hz = settings->server.tick_rate,
                                 .rate_max = settings->net.rate_max,
                                 .rate_min = TR_MIN(settings->net.rate_min, settings->net.rate_max),
                                 .packet_overhead = TR_NETCODE_OVERHEAD,
                                 .queue_bytes = settings->net.call_queue,
                                 .calls_per_s = settings->net.call_rate,
                                 .user = peer});
}

/* A token's game data reaches the game as the text of its login options. */
static void read_user_data(tr_peer *peer, const uint8_t bytes[TR_USER_DATA_SIZE]) {
    tr_user_data data;
    tr_user_data_read(bytes, &data);
    char options[TR_GAME_DATA_SIZE + 1] = {0};
    memcpy(options, data.game, sizeof data.game);
    options[tr_utf8_valid_length(options, strlen(options))] = '\0';
    memcpy(peer->name, data.name, sizeof peer->name);
    set_destination(peer, data.world, options);
}

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    tr_daemon *daemon = context;
    tr_peer *peer = tr_alloc(1, sizeof *peer);
    *peer = (tr_peer){.slot = slot, .client_id = client_id, .joined_ns = daemon->arrival_ns};
    read_user_data(peer, user_data);
    peer->connection = open_connection(daemon, peer);
    while (daemon->peer_in_slot.count <= slot) tr_vector_push(&daemon->peer_in_slot, NULL);
    daemon->peer_in_slot.items[slot] = peer;
    tr_vector_push(&daemon->peers, peer);

    tr_error refusal;
    if (tr_services_admit(daemon, peer, &refusal) != TR_OK) {
        tr_daemon_disconnect(daemon, peer, TR_CLOSE_REFUSED, refusal.message);
    }
}

static void on_payload(void *context, uint32_t slot, const uint8_t *payload, size_t size) {
    tr_daemon *daemon = context;
    tr_peer *peer = daemon->peer_in_slot.items[slot];
    if (tr_pace_allows(&peer->packets_paid_ns, daemon->arrival_ns, daemon->settings.net.packet_rate)) {
        tr_connection_receive(peer->connection, daemon->arrival_ns, payload, size);
    } else {
        daemon->counters.flood_drops++;
    }
}

static void on_leaving(void *context, uint32_t slot, tr_netcode_leave why) {
    static const tr_close_reason closures[] = {
        [TR_NETCODE_LEFT_GOODBYE] = {TR_CLOSE_LEFT, "the client said goodbye"},
        [TR_NETCODE_LEFT_TIMED_OUT] = {TR_CLOSE_TIMEOUT, "the server heard nothing from the client for too long"},
        [TR_NETCODE_LEFT_REPLACED] = {TR_CLOSE_REPLACED, "a newer connection took the place of this one"},
    };
    tr_daemon *daemon = context;
    tr_peer *peer = daemon->peer_in_slot.items[slot];
    tr_connection_close(peer->connection, closures[why].code, "%s", closures[why].text);
    if (why != TR_NETCODE_LEFT_GOODBYE) say_why(daemon, peer);
    forget(daemon, peer);
}

tr_netcode_handlers tr_peers_handlers(tr_daemon *daemon) {
    return (tr_netcode_handlers){.context = daemon, .joined = on_joined, .payload = on_payload, .leaving = on_leaving};
}

tr_status tr_daemon_move(tr_daemon *daemon, tr_peer *peer, const char *world, const char *options, tr_error *error) {
    const tr_hosted_world *target = tr_daemon_find_world(daemon, world);
    if (!target) return tr_fail(error, TR_ERR_NOT_FOUND, "there is no world %.100s", world);
    set_destination(peer, tr_world_name(target->world), options);
    if (peer->world) tr_world_leave(peer->world->world, peer->connection);
    return TR_OK;
}

static void start_transfers(tr_daemon *daemon, const tr_hosted_world *hosted) {
    for (tr_transfer transfer; tr_world_take_transfer(hosted->world, &transfer);) {
        tr_peer *peer = tr_connection_user(transfer.connection);
        tr_error error;
        if (tr_daemon_move(daemon, peer, transfer.world, transfer.options, &error) == TR_OK) continue;
        tr_log_write(daemon->log, about(peer, TR_LOG_WARNING), "stays, because %s", error.message);
    }
}

/* A token's issuer cannot know where the game has moved a player since, so one that names no world leads back there. */
static tr_hosted_world *find_destination(const tr_daemon *daemon, const tr_peer *peer) {
    for (uint32_t i = 0; !*peer->destination && i < daemon->worlds.count; i++) {
        if (tr_world_has_player(daemon->worlds.items[i]->world, peer->client_id)) return daemon->worlds.items[i];
    }
    return tr_daemon_find_world(daemon, peer->destination);
}

static void log_in(tr_daemon *daemon, tr_peer *peer) {
    tr_hosted_world *hosted = find_destination(daemon, peer);
    if (!hosted) {
        tr_connection_close(peer->connection, TR_CLOSE_REFUSED, "there is no world %s", peer->destination);
        return;
    }
    if (!tr_world_join(hosted->world, peer->connection, peer->name, peer->options)) return;
    peer->world = hosted;
    tr_vector_push(&hosted->peers, peer);
    tr_log_write(daemon->log, about(peer, TR_LOG_INFO), "%s from %s%s%s", peer->welcomed ? "moved here" : "joined",
                 tr_address_format(tr_daemon_peer_address(daemon, peer)).text, *peer->name ? " as " : "", peer->name);
    daemon->counters.moves += peer->welcomed;
    daemon->counters.logins += !peer->welcomed;
    peer->welcomed = true;
}

static void advance(tr_daemon *daemon, tr_peer *peer, uint64_t now_ns, uint32_t *logins_left) {
    tr_connection_state state = tr_connection_get_state(peer->connection);
    uint32_t patience_s = daemon->settings.net.greeting_timeout;
    if (state == TR_CONNECTION_FREE) {
        if (peer->world) step_out(peer);
        if (*logins_left == 0) return;
        --*logins_left;
        log_in(daemon, peer);
    } else if (state != TR_CONNECTION_ATTACHED &&
               tr_elapsed(peer->waiting_since_ns, now_ns) > patience_s * TR_NS_PER_S) {
        tr_connection_close(peer->connection, TR_CLOSE_TIMEOUT, "the client took more than %u s to %s", patience_s,
                            state == TR_CONNECTION_HANDSHAKING ? "agree on the schema" : "leave its world");
    }
}

void tr_peers_advance(tr_daemon *daemon, uint64_t now_ns) {
    for (uint32_t i = 0; i < daemon->worlds.count; i++) start_transfers(daemon, daemon->worlds.items[i]);
    uint32_t logins_left = daemon->settings.server.logins_per_tick;
    for (uint32_t i = 0; i < daemon->peers.count;) {
        tr_peers_prefetch(&daemon->peers, i, TR_STEP_GET_STATE);
        tr_peer *peer = daemon->peers.items[i];
        if (!peer->world) tr_connection_dispatch(peer->connection, daemon->cadence.tick, false);
        advance(daemon, peer, now_ns, &logins_left);
        if (tr_connection_get_state(peer->connection) == TR_CONNECTION_CLOSED) {
            hang_up(daemon, peer);
        } else {
            i++;
        }
    }
}
