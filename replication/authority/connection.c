/* A connection's life: the schema handshake, joining and leaving worlds, and sorting its messages. */
#include <assert.h>
#include <inttypes.h>

#include "replication/authority/rpc.h"

enum {
    DEFAULT_QUEUE_BYTES = 1024 * 1024,
    DEFAULT_CALLS_PER_S = 120,
    WELCOME_HEAD_MAX = 64,
    MESSAGES_PER_TICK = 256, /* reliable ones, from one client; the rest wait */
};

static size_t spare_room(const tr_connection *connection) {
    return connection->options.queue_bytes / 2;
}

tr_connection *tr_connection_create(const tr_connection_options *options) {
    tr_connection *connection = tr_alloc(1, sizeof *connection);
    connection->options = *options;
    if (!options->queue_bytes) connection->options.queue_bytes = DEFAULT_QUEUE_BYTES;
    if (!options->calls_per_s) connection->options.calls_per_s = DEFAULT_CALLS_PER_S;
    size_t welcome_size = WELCOME_HEAD_MAX + tr_schema_description(tr_schema_retain(options->schema)).size;
    connection->link = tr_link_create(&(tr_link_options){
        .rate_max = options->rate_max,
        .rate_min = options->rate_min,
        .send_message_max = (uint32_t)TR_MAX(welcome_size, TR_CALL_HEAD_MAX + TR_CALL_MAX),
        .receive_message_max = TR_CALL_HEAD_MAX + TR_CALL_MAX,
        .send_queue_max = (uint32_t)(TR_MAX(connection->options.queue_bytes, tr_link_message_cost(welcome_size)) +
                                     spare_room(connection)),
        .packet_overhead = options->packet_overhead,
        .first_packet = options->first_packet,
        .first_message = options->first_message,
    });
    return connection;
}

static void leave_authority(tr_connection *connection) {
    tr_authority *authority = connection->authority;
    tr_view_clear(connection);
    tr_watchers_free_seat(&authority->watchers, connection->seat);
    tr_entry_queue_free(&connection->entering);
    tr_sight_lines_free(&connection->sight);
    tr_u64_map_free(&connection->shown);
    for (uint32_t i = 0; i < authority->connections.count; i++) {
        if (authority->connections.items[i] == connection) tr_vector_swap_remove(&authority->connections, i);
    }
    for (uint32_t i = 0; i < authority->observers.count; i++) {
        if (authority->observers.items[i] == connection) tr_vector_swap_remove(&authority->observers, i);
    }
    connection->authority = NULL;
    connection->leaving = false;
    connection->crossings.count = 0;
    connection->recently_held.objects.count = 0;
    connection->queried_target = connection->viewer.target = 0;
}

void tr_connection_abandon(tr_connection *connection) {
    tr_connection_detach(connection);
    if (!connection->authority) return;
    tr_authority_cancel_calls(connection->authority, connection);
    leave_authority(connection);
}

void tr_connection_destroy(tr_connection *connection) {
    if (!connection) return;
    tr_connection_abandon(connection);
    tr_link_destroy(connection->link);
    tr_view_free(&connection->view);
    tr_vector_free(&connection->log.packets);
    tr_vector_free(&connection->log.items);
    tr_vector_free(&connection->crossings);
    tr_vector_free(&connection->recently_held.objects);
    tr_snapshots_free(&connection->snapshots);
    tr_edge_cache_free(&connection->edge_cache);
    tr_edge_cache_free(&connection->dormant_edge_cache);
    tr_vector_free(&connection->replies.awaited);
    tr_vector_free(&connection->owed_replies);
    tr_u64_map_free(&connection->owned_objects);
    tr_string_free(&connection->message);
    tr_schema_release(connection->options.schema);
    free(connection->call_clocks);
    free(connection->close_reason);
    free(connection);
}

void *tr_connection_user(const tr_connection *connection) {
    return connection->options.user;
}

uint64_t tr_connection_client_id(const tr_connection *connection) {
    return connection->options.client_id;
}

tr_link *tr_connection_link(const tr_connection *connection) {
    return connection->link;
}

tr_authority *tr_connection_authority(const tr_connection *connection) {
    return connection->authority;
}

tr_connection_state tr_connection_get_state(const tr_connection *connection) {
    if (connection->close_reason) return TR_CONNECTION_CLOSED;
    if (connection->handshake != TR_SCHEMA_AGREED) return TR_CONNECTION_HANDSHAKING;
    if (!connection->authority) return TR_CONNECTION_FREE;
    return connection->leaving ? TR_CONNECTION_LEAVING : TR_CONNECTION_ATTACHED;
}

void tr_connection_close(tr_connection *connection, tr_close_code code, const char *format, ...) {
    if (connection->close_reason) return;
    va_list arguments;
    va_start(arguments, format);
    connection->close_reason = tr_close_reason_create(code, format, arguments);
    va_end(arguments);
}

const tr_close_reason *tr_connection_close_reason(const tr_connection *connection) {
    return connection->close_reason;
}

void tr_connection_attach(tr_connection *connection, tr_authority *authority) {
    assert(connection->handshake == TR_SCHEMA_AGREED && !connection->authority);
    if (connection->owns_in && connection->owns_in != authority) tr_authority_forget(connection->owns_in, connection);
    connection->authority = authority;
    connection->queried = false;
    connection->seat = tr_watchers_take_seat(&authority->watchers, connection);
    tr_vector_push(&authority->connections, connection);
    if (connection->options.observer) tr_vector_push(&authority->observers, connection);
}

void tr_connection_detach(tr_connection *connection) {
    if (connection->owns_in) tr_authority_forget(connection->owns_in, connection);
    if (!connection->authority) return;
    connection->leaving = connection->review_all = true;
    tr_connection_expire_deferred(connection, UINT64_MAX, TR_ERR_CLOSED);
    tr_replies_expire(&connection->replies, UINT64_MAX, TR_ERR_CLOSED);
}

static float finite_or_zero(float real) {
    return isfinite(real) ? real : 0;
}

void tr_connection_set_viewer(tr_connection *connection, const tr_viewer *viewer) {
    if (viewer->groups != connection->viewer.groups) connection->review_all = true;
    connection->viewer = *viewer;
    connection->viewer.location = (tr_vec3){finite_or_zero(viewer->location.x), finite_or_zero(viewer->location.y),
                                            finite_or_zero(viewer->location.z)};
}

const tr_viewer *tr_connection_get_viewer(const tr_connection *connection) {
    return &connection->viewer;
}

void tr_connection_set_player(tr_connection *connection, const tr_player_ids *ids) {
    if (memcmp(ids, &connection->player, sizeof *ids) != 0) connection->player_owed = true;
    connection->player = *ids;
}

void tr_connection_set_player_data(tr_connection *connection, tr_id id) {
    connection->player_owed |= id != connection->player_data;
    connection->player_data = id;
}

void tr_connection_announce_player(tr_connection *connection, const tr_player_ids *ids) {
    connection->player = *ids;
    connection->player_owed = true;
}

size_t tr_connection_multicast_room(const tr_connection *connection) {
    size_t room = tr_link_queue_room(connection->link);
    return room - TR_MIN(room, connection->reserved_bytes);
}

size_t tr_connection_room(const tr_connection *connection) {
    size_t room = tr_connection_multicast_room(connection);
    return room - TR_MIN(room, spare_room(connection));
}

static tr_status send_message(tr_connection *connection, const tr_string *message, bool reliable) {
    if (connection->close_reason) return TR_ERR_CLOSED;
    if (reliable && tr_connection_room(connection) < tr_link_message_cost(message->length)) return TR_ERR_FULL;
    return tr_message_send(connection->link, reliable, message);
}

tr_status tr_connection_send(tr_connection *connection, uint8_t kind, bool reliable, tr_bytes message) {
    if (connection->handshake != TR_SCHEMA_AGREED) return TR_ERR_STATE;
    tr_status status = tr_host_message_build(&connection->message, kind, reliable, message);
    return status == TR_OK ? send_message(connection, &connection->message, reliable) : status;
}

void tr_connection_finish_tick(tr_connection *connection) {
    if (connection->player_owed) {
        tr_string *message = &connection->message;
        tr_message_begin(message, TR_MESSAGE_PLAYER);
        tr_pack_uint(message, connection->player.controller);
        tr_pack_uint(message, connection->player.pawn);
        tr_pack_uint(message, connection->player.player_state);
        tr_pack_uint(message, connection->player.game_state);
        if (connection->player_data) tr_pack_uint(message, connection->player_data);
        connection->player_owed = send_message(connection, message, true) != TR_OK;
    }
    if (connection->authority->tick - connection->view.origin_tick > TR_VIEW_TICKS_MAX)
        tr_connection_close(connection, TR_CLOSE_OVERLOADED, "it has been in one world for %" PRIu32 " ticks",
                            TR_VIEW_TICKS_MAX);
    if (connection->leaving && connection->view.channel_by_net.count == 0) leave_authority(connection);
}

void tr_connection_receive(tr_connection *connection, uint64_t now_ns, const uint8_t *payload, size_t size) {
    tr_packet packet;
    tr_error error;
    if (connection->close_reason || tr_link_parse(connection->link, payload, size, &packet) != TR_OK) return;
    if (packet.is_close) {
        tr_connection_close(connection, (tr_close_code)packet.close_code, "%s", packet.close_text);
    } else if (tr_link_accept(connection->link, now_ns, &packet, &error) != TR_OK) {
        tr_connection_close(connection, TR_CLOSE_PROTOCOL, "%s", error.message);
    }
}

static void welcome(tr_connection *connection, tr_bytes hello, uint64_t tick) {
    tr_unpacker in = tr_message_rest(hello);
    uint64_t version = tr_unpack_uint(&in);
    if (version != TR_PROTOCOL_VERSION) {
        tr_connection_close(connection, TR_CLOSE_VERSION,
                            "the client speaks protocol version %" PRIu64 ", and the server %d", version,
                            TR_PROTOCOL_VERSION);
        return;
    }
    const tr_schema *schema = connection->options.schema;
    tr_bytes known = tr_unpack_binary(&in);
    bool is_known = known.size == TR_SCHEMA_HASH_SIZE && memcmp(known.data, tr_schema_hash(schema), known.size) == 0;

    tr_string message = {0};
    tr_message_begin(&message, TR_MESSAGE_WELCOME);
    tr_pack_uint(&message, connection->options.client_id);
    tr_pack_uint(&message, connection->options.tick_hz);
    tr_pack_uint(&message, tick);
    tr_pack_binary(&message, tr_schema_description(schema).data, is_known ? 0 : tr_schema_description(schema).size);
    send_message(connection, &message, true);
    tr_string_free(&message);
    connection->handshake = TR_AWAITING_ACCEPT;
}

/* False if it must wait for a later tick. */
static bool take_message(tr_connection *connection, tr_bytes message, bool reliable, uint64_t tick, bool paused) {
    uint8_t kind = message.data[0];
    tr_authority *authority = connection->authority;
    if (reliable && kind == TR_MESSAGE_HELLO && connection->handshake == TR_AWAITING_HELLO) {
        welcome(connection, message, tick);
    } else if (reliable && kind == TR_MESSAGE_ACCEPT && connection->handshake == TR_AWAITING_ACCEPT) {
        connection->handshake = TR_SCHEMA_AGREED;
    } else if (kind < TR_MESSAGE_HOST && kind != TR_MESSAGE_CALL && kind != TR_MESSAGE_REPLY) {
        tr_connection_close(connection, TR_CLOSE_PROTOCOL, "a message of kind %d is out of place", kind);
    } else if (!authority || paused) {
        return !reliable;
    } else if (kind < TR_MESSAGE_HOST) {
        bool has_run = tr_connection_receive_call(connection, message, reliable, tick);
        if (authority->options.host.after_call) authority->options.host.after_call(authority->options.host.user);
        return has_run;
    } else if (!connection->leaving && authority->options.host.on_message) {
        const tr_authority_host *host = &authority->options.host;
        host->on_message(host->user, connection, kind, (tr_bytes){message.data + 1, message.size - 1});
    }
    return true;
}

void tr_connection_dispatch(tr_connection *connection, uint64_t tick, bool paused) {
    tr_bytes message;
    for (int taken = 0; taken < MESSAGES_PER_TICK && !connection->close_reason; taken++) {
        if (!tr_link_peek_reliable(connection->link, &message) ||
            !take_message(connection, message, true, tick, paused))
            break;
        tr_link_pop_reliable(connection->link);
    }
    while (!connection->close_reason && tr_link_next_unreliable(connection->link, &message)) {
        take_message(connection, message, false, tick, paused);
    }
    /* A reply may be among what the pause holds back, so the pause does not count against it. */
    for (uint32_t i = 0; paused && i < connection->replies.awaited.count; i++)
        connection->replies.awaited.items[i].deadline++;
    tr_replies_expire(&connection->replies, tick, TR_ERR_TIMEOUT);
    if (connection->owed_replies.count) tr_connection_expire_deferred(connection, tick, TR_ERR_TIMEOUT);
}
