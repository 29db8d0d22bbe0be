/* A mirror's life: the greeting, packets in and out, and sorting messages. */
#include "replication/replica/state.h"

enum {
    SEND_RATE = 256 * 1024, /* bytes a second */
    SEND_RATE_MIN = 16 * 1024,
    SEND_QUEUE_BYTES = 1024 * 1024,
    WELCOME_MAX = TR_SCHEMA_MAX + 64,
};

tr_replica_set *tr_replica_set_create(const tr_replica_set_options *options) {
    tr_replica_set *mirror = tr_alloc(1, sizeof *mirror);
    mirror->options = *options;
    mirror->player_announced = true;
    mirror->link = tr_link_create(&(tr_link_options){
        .rate_max = SEND_RATE,
        .rate_min = SEND_RATE_MIN,
        .send_message_max = TR_CALL_HEAD_MAX + TR_CALL_MAX,
        .receive_message_max = WELCOME_MAX,
        .send_queue_max = SEND_QUEUE_BYTES,
        .packet_overhead = options->packet_overhead,
        .first_packet = options->first_packet,
        .first_message = options->first_message,
        .replay_mode = options->replay_mode,
    });
    tr_schema *known = options->known_schema ? tr_schema_retain(options->known_schema) : NULL;
    tr_message_begin(&mirror->message, TR_MESSAGE_HELLO);
    tr_pack_uint(&mirror->message, TR_PROTOCOL_VERSION);
    tr_pack_binary(&mirror->message, known ? (const void *)tr_schema_hash(known) : "", known ? TR_SCHEMA_HASH_SIZE : 0);
    tr_message_send(mirror->link, true, &mirror->message);
    return mirror;
}

void tr_replica_set_destroy(tr_replica_set *mirror) {
    if (!mirror) return;
    tr_replica_set_close(mirror, TR_CLOSE_LEFT, "the client left");
    tr_replies_expire(&mirror->replies, UINT64_MAX, TR_ERR_CLOSED);
    while (mirror->copies.count) tr_copy_destroy(mirror, mirror->copies.items[mirror->copies.count - 1]);
    for (uint32_t lane = 0; mirror->assemblies && lane < TR_LANES; lane++) free(mirror->assemblies[lane].bytes);
    free(mirror->assemblies);
    free(mirror->changed.old_object);
    tr_vector_free(&mirror->changed.changes);
    tr_vector_free(&mirror->changed.items);
    tr_vector_free(&mirror->channels);
    tr_vector_free(&mirror->copies);
    tr_vector_free(&mirror->discarded);
    tr_vector_free(&mirror->removed_keys);
    tr_vector_free(&mirror->replies.awaited);
    tr_u64_map_free(&mirror->index_by_id);
    tr_copy_pool_free(&mirror->pool);
    tr_history_pool_free(&mirror->histories);
    tr_references_free(&mirror->references);
    tr_list_free(&mirror->received);
    tr_list_free(&mirror->merged);
    tr_string_free(&mirror->message);
    tr_frames_free(&mirror->frames);
    tr_link_destroy(mirror->link);
    tr_schema_release(mirror->info.schema);
    tr_schema_release(mirror->options.known_schema);
    free(mirror->closure);
    free(mirror);
}

const tr_close_reason *tr_replica_set_close_reason(const tr_replica_set *mirror) {
    return mirror->closure;
}

void tr_replica_set_close(tr_replica_set *mirror, tr_close_code code, const char *format, ...) {
    if (mirror->closure) return;
    va_list arguments;
    va_start(arguments, format);
    mirror->closure = tr_closure_create(code, format, arguments);
    va_end(arguments);
}

const tr_replica_set_info *tr_replica_set_get_info(const tr_replica_set *mirror) {
    return &mirror->info;
}

tr_link *tr_replica_set_link(const tr_replica_set *mirror) {
    return mirror->link;
}

static void take_welcome(tr_replica_set *mirror, tr_unpacker in) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    uint64_t client_id = tr_unpack_uint(&in);
    uint32_t tick_hz = tr_unpack_uint32(&in);
    uint64_t tick = tr_unpack_uint(&in);
    tr_span description = tr_unpack_binary(&in);
    if (in.failed || tick_hz == 0 || tick > INT64_MAX || (description.size == 0 && !mirror->options.known_schema)) {
        tr_replica_set_close(mirror, TR_CLOSE_PROTOCOL, "the server's welcome is malformed");
        return;
    }
    tr_error error = {.message = "the client refused the server's schema"};
    tr_schema *schema = description.size
                            ? tr_schema_read((tr_bytes){(const uint8_t *)description.data, description.size}, &error)
                            : tr_schema_retain(mirror->options.known_schema);
    if (schema)
        mirror->info =
            (tr_replica_set_info){.schema = schema, .client_id = client_id, .tick_hz = tick_hz, .tick = tick};
    if (!schema || (listener->on_schema && listener->on_schema(listener->user, schema, &error) != TR_OK)) {
        tr_replica_set_close(mirror, TR_CLOSE_VERSION, "%s", error.message);
        return;
    }
    tr_message_begin(&mirror->message, TR_MESSAGE_ACCEPT);
    tr_message_send(mirror->link, true, &mirror->message);
}

static void take_player(tr_replica_set *mirror, tr_unpacker in) {
    tr_player_ids *ids = &mirror->coming_player;
    ids->controller = tr_unpack_uint(&in);
    ids->pawn = tr_unpack_uint(&in);
    ids->player_state = tr_unpack_uint(&in);
    ids->game_state = tr_unpack_uint(&in);
    mirror->player_announced = false;
    if (in.failed) tr_replica_set_close(mirror, TR_CLOSE_PROTOCOL, "the server's player message is malformed");
}

static void announce_player(tr_replica_set *mirror) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    const tr_player_ids *player = &mirror->coming_player;
    if (mirror->player_announced || mirror->closure) return;
    const tr_id ids[] = {player->controller, player->pawn, player->player_state, player->game_state};
    for (size_t i = 0; i < TR_COUNT(ids); i++) {
        if (ids[i] && !tr_replica_set_find(mirror, ids[i])) return;
    }
    mirror->player_announced = true;
    mirror->info.player = *player;
    if (listener->on_player) listener->on_player(listener->user, player);
}

/* False if it must wait. */
static bool take_message(tr_replica_set *mirror, tr_bytes message, bool reliable) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    uint8_t kind = message.data[0];
    bool welcomed = mirror->info.schema;
    if (!welcomed && reliable && kind == TR_MESSAGE_WELCOME) {
        take_welcome(mirror, tr_message_rest(message));
    } else if (welcomed && reliable && kind == TR_MESSAGE_PLAYER) {
        take_player(mirror, tr_message_rest(message));
        announce_player(mirror);
    } else if (welcomed && (kind == TR_MESSAGE_CALL || kind == TR_MESSAGE_REPLY)) {
        return tr_replica_set_take_call(mirror, message, reliable);
    } else if (!welcomed || kind < TR_MESSAGE_HOST) {
        tr_replica_set_close(mirror, TR_CLOSE_PROTOCOL, "a message of kind %d is out of place", kind);
    } else if (listener->on_message) {
        listener->on_message(listener->user, kind, (tr_bytes){message.data + 1, message.size - 1});
    }
    return true;
}

static void take_messages(tr_replica_set *mirror) {
    tr_bytes message;
    while (!mirror->closure && tr_link_peek_reliable(mirror->link, &message) && take_message(mirror, message, true)) {
        tr_link_pop_reliable(mirror->link);
    }
    while (!mirror->closure && tr_link_next_unreliable(mirror->link, &message)) take_message(mirror, message, false);
}

static void drop_discarded(tr_replica_set *mirror) {
    while (mirror->discarded.count) {
        tr_id id = tr_vector_pop(&mirror->discarded);
        tr_replica *replica = tr_replica_set_find(mirror, id);
        if (!replica || !replica->torn_off) continue;
        tr_copy_destroy(mirror, tr_copy_of(replica));
        tr_references_notify(mirror, id);
    }
}

/* The whole number nearest to the newest tick that has these low bits. */
static uint64_t read_tick(const tr_replica_set *mirror, tr_bit_reader *in) {
    uint16_t ahead = (uint16_t)(tr_bits_get(in, TR_TICK_BITS) - mirror->info.tick);
    uint64_t behind = (UINT64_C(1) << TR_TICK_BITS) - ahead;
    return ahead <= INT16_MAX ? mirror->info.tick + ahead : mirror->info.tick - TR_MIN(behind, mirror->info.tick);
}

static void take_packet(tr_replica_set *mirror, const tr_packet *packet) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    tr_bit_reader in = tr_bits_reader(packet->body.data, packet->body.size);
    uint64_t tick = packet->body.size ? read_tick(mirror, &in) : mirror->info.tick;
    bool has_records = tr_bits_left(&in) > 0;
    /* State only moves forward. An overtaken packet is not acknowledged, so the server treats it as lost. */
    if (has_records && tick < mirror->info.tick) return;
    tr_error error = {.message = "the server sent state that is malformed, or before its welcome"};
    bool valid = tr_link_accept(mirror->link, mirror->now_ns, packet, &error) == TR_OK && !tr_bits_failed(&in) &&
                 (packet->body.size == 0 || (mirror->info.schema && tick > 0));
    if (valid && tick > mirror->info.tick) {
        mirror->info.tick = tick;
        mirror->state_ticks += has_records;
        if (listener->on_tick) listener->on_tick(listener->user, tick, mirror->now_ns);
    }
    if (has_records) mirror->info.state_bytes += packet->body.size;
    if (!valid || (has_records && !tr_replica_set_read_records(mirror, &in, tick))) {
        tr_replica_set_close(mirror, TR_CLOSE_PROTOCOL, "%s", error.message);
    }
}

void tr_replica_set_receive(tr_replica_set *mirror, uint64_t now_ns, const uint8_t *payload, size_t size) {
    tr_packet packet;
    mirror->now_ns = now_ns;
    if (mirror->closure || tr_link_parse(mirror->link, payload, size, &packet) != TR_OK) return;
    if (packet.is_close) {
        tr_replica_set_close(mirror, (tr_close_code)packet.close_code, "%s", packet.close_text);
        return;
    }
    take_packet(mirror, &packet);
    announce_player(mirror);
    take_messages(mirror);
    drop_discarded(mirror);
}

static void send_packet(tr_replica_set *mirror, size_t message_room, tr_packet_sink sink) {
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_begin_packet(mirror->link, mirror->now_ns, packet, message_room);
    tr_link_end_packet(mirror->link, packet, size, false);
    sink.send(sink.user, packet, size);
}

void tr_replica_set_write(tr_replica_set *mirror, uint64_t now_ns, tr_packet_sink sink) {
    mirror->now_ns = now_ns;
    tr_replies_expire(&mirror->replies, mirror->closure ? UINT64_MAX : now_ns,
                      mirror->closure ? TR_ERR_CLOSED : TR_ERR_TIMEOUT);
    drop_discarded(mirror);
    if (mirror->closure) return;
    /* No packet of ours is tracked, but asking is what makes the link notice lost fragments. */
    tr_delivery_status notice;
    tr_link_next_delivery(mirror->link, now_ns, &notice);

    bool sent = false;
    for (int64_t allowance;
         tr_link_has_messages(mirror->link) && (allowance = tr_link_send_budget(mirror->link, now_ns)) > 0;
         sent = true) {
        send_packet(mirror, (size_t)allowance, sink);
    }
    if (!sent && tr_link_wants_packet(mirror->link, now_ns)) send_packet(mirror, 0, sink);
}

tr_status tr_replica_set_send(tr_replica_set *mirror, uint8_t kind, bool reliable, tr_bytes message) {
    if (mirror->closure || !mirror->info.schema) return mirror->closure ? TR_ERR_CLOSED : TR_ERR_STATE;
    tr_status status = tr_host_message_build(&mirror->message, kind, reliable, message);
    return status == TR_OK ? tr_message_send(mirror->link, reliable, &mirror->message) : status;
}
