/* A replica set's life: the schema handshake, packets in and out, and sorting messages. */
#include "replication/replica/internal.h"

enum {
    SEND_RATE = 256 * 1024, /* bytes a second */
    SEND_RATE_MIN = 16 * 1024,
    SEND_QUEUE_BYTES = 1024 * 1024,
    WELCOME_MAX = TR_SCHEMA_MAX + 64,
};

tr_replica_set *tr_replica_set_create(const tr_replica_set_options *options) {
    tr_replica_set *set = tr_alloc(1, sizeof *set);
    set->options = *options;
    set->player_announced = true;
    set->link = tr_link_create(&(tr_link_options){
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
    tr_message_begin(&set->message, TR_MESSAGE_HELLO);
    tr_pack_uint(&set->message, TR_PROTOCOL_VERSION);
    tr_pack_binary(&set->message, known ? (const void *)tr_schema_hash(known) : "", known ? TR_SCHEMA_HASH_SIZE : 0);
    tr_message_send(set->link, true, &set->message);
    return set;
}

void tr_replica_set_destroy(tr_replica_set *set) {
    if (!set) return;
    tr_replica_set_close(set, TR_CLOSE_LEFT, "the client left");
    tr_replies_expire(&set->replies, UINT64_MAX, TR_ERR_CLOSED);
    while (set->entries.count) tr_entry_destroy(set, set->entries.items[set->entries.count - 1]);
    for (uint32_t slot = 0; set->reassemblies && slot < TR_SLOTS; slot++) free(set->reassemblies[slot].bytes);
    free(set->reassemblies);
    free(set->changed.old_object);
    tr_vector_free(&set->changed.changes);
    tr_vector_free(&set->changed.items);
    tr_vector_free(&set->channels);
    tr_vector_free(&set->entries);
    tr_vector_free(&set->reorder.held);
    tr_vector_free(&set->discarded);
    tr_vector_free(&set->removed_keys);
    tr_vector_free(&set->replies.awaited);
    tr_u64_map_free(&set->index_by_id);
    tr_entry_pool_free(&set->pool);
    tr_history_pool_free(&set->histories);
    tr_reference_index_free(&set->references);
    tr_wire_container_free(&set->received);
    tr_wire_container_free(&set->merged);
    tr_string_free(&set->message);
    tr_frames_free(&set->frames);
    tr_link_destroy(set->link);
    tr_schema_release(set->info.schema);
    tr_schema_release(set->options.known_schema);
    free(set->close_reason);
    free(set);
}

const tr_close_reason *tr_replica_set_close_reason(const tr_replica_set *set) {
    return set->close_reason;
}

void tr_replica_set_close(tr_replica_set *set, tr_close_code code, const char *format, ...) {
    if (set->close_reason) return;
    va_list arguments;
    va_start(arguments, format);
    set->close_reason = tr_close_reason_create(code, format, arguments);
    va_end(arguments);
}

const tr_replica_set_info *tr_replica_set_get_info(const tr_replica_set *set) {
    return &set->info;
}

tr_link *tr_replica_set_link(const tr_replica_set *set) {
    return set->link;
}

static void take_welcome(tr_replica_set *set, tr_unpacker in) {
    const tr_replica_set_listener *listener = &set->options.listener;
    uint64_t client_id = tr_unpack_uint(&in);
    uint32_t tick_hz = tr_unpack_uint32(&in);
    uint64_t tick = tr_unpack_uint(&in);
    tr_bytes description = tr_unpack_binary(&in);
    if (in.failed || tick_hz == 0 || tick > INT64_MAX || (description.size == 0 && !set->options.known_schema)) {
        tr_replica_set_close(set, TR_CLOSE_PROTOCOL, "the server's welcome is malformed");
        return;
    }
    tr_error error = {.message = "the client refused the server's schema"};
    tr_schema *schema = description.size
                            ? tr_schema_read((tr_bytes){(const uint8_t *)description.data, description.size}, &error)
                            : tr_schema_retain(set->options.known_schema);
    if (schema)
        set->info = (tr_replica_set_info){.schema = schema, .client_id = client_id, .tick_hz = tick_hz, .tick = tick};
    if (!schema || (listener->on_schema && listener->on_schema(listener->user, schema, &error) != TR_OK)) {
        tr_replica_set_close(set, TR_CLOSE_VERSION, "%s", error.message);
        return;
    }
    tr_message_begin(&set->message, TR_MESSAGE_ACCEPT);
    tr_message_send(set->link, true, &set->message);
}

static void take_player(tr_replica_set *set, tr_unpacker in) {
    tr_player_ids *ids = &set->coming_player;
    ids->controller = tr_unpack_uint(&in);
    ids->pawn = tr_unpack_uint(&in);
    ids->player_state = tr_unpack_uint(&in);
    ids->game_state = tr_unpack_uint(&in);
    set->coming_player_data = in.at < in.end ? tr_unpack_uint(&in) : 0;
    set->player_announced = false;
    if (in.failed) tr_replica_set_close(set, TR_CLOSE_PROTOCOL, "the server's player message is malformed");
}

static void announce_player(tr_replica_set *set) {
    const tr_replica_set_listener *listener = &set->options.listener;
    const tr_player_ids *player = &set->coming_player;
    if (set->player_announced || set->close_reason) return;
    const tr_id ids[] = {player->controller, player->pawn, player->player_state, player->game_state,
                         set->coming_player_data};
    for (size_t i = 0; i < TR_COUNT(ids); i++) {
        if (ids[i] && !tr_replica_set_find(set, ids[i])) return;
    }
    set->player_announced = true;
    set->info.player = *player;
    if (listener->on_player) listener->on_player(listener->user, player);
}

/* False if it must wait. */
static bool take_message(tr_replica_set *set, tr_bytes message, bool reliable) {
    const tr_replica_set_listener *listener = &set->options.listener;
    uint8_t kind = message.data[0];
    bool welcomed = set->info.schema;
    if (!welcomed && reliable && kind == TR_MESSAGE_WELCOME) {
        take_welcome(set, tr_message_rest(message));
    } else if (welcomed && reliable && kind == TR_MESSAGE_PLAYER) {
        take_player(set, tr_message_rest(message));
        announce_player(set);
    } else if (welcomed && (kind == TR_MESSAGE_CALL || kind == TR_MESSAGE_REPLY)) {
        return tr_replica_set_take_call(set, message, reliable);
    } else if (!welcomed || kind < TR_MESSAGE_HOST) {
        tr_replica_set_close(set, TR_CLOSE_PROTOCOL, "a message of kind %d is out of place", kind);
    } else if (listener->on_message) {
        listener->on_message(listener->user, kind, (tr_bytes){message.data + 1, message.size - 1});
    }
    return true;
}

static void take_messages(tr_replica_set *set) {
    tr_bytes message;
    while (!set->close_reason && tr_link_peek_reliable(set->link, &message) && take_message(set, message, true)) {
        tr_link_pop_reliable(set->link);
    }
    while (!set->close_reason && tr_link_next_unreliable(set->link, &message)) take_message(set, message, false);
}

static void drop_discarded(tr_replica_set *set) {
    while (set->discarded.count) {
        tr_id id = tr_vector_pop(&set->discarded);
        tr_replica *replica = tr_replica_set_find(set, id);
        if (!replica || !replica->torn_off) continue;
        tr_entry_destroy(set, tr_entry_of(replica));
        tr_references_notify(set, id);
    }
}

/* The whole number nearest to the newest tick that has these low bits. */
static uint64_t read_tick(const tr_replica_set *set, tr_bit_reader *in) {
    uint16_t ahead = (uint16_t)(tr_bits_get(in, TR_TICK_BITS) - set->info.tick);
    uint64_t behind = (UINT64_C(1) << TR_TICK_BITS) - ahead;
    return ahead <= INT16_MAX ? set->info.tick + ahead : set->info.tick - TR_MIN(behind, set->info.tick);
}

static void take_packet(tr_replica_set *set, const tr_packet *packet) {
    const tr_replica_set_listener *listener = &set->options.listener;
    tr_bit_reader in = tr_bits_reader(packet->body.data, packet->body.size);
    uint64_t tick = packet->body.size ? read_tick(set, &in) : set->info.tick;
    bool has_records = tr_bits_left(&in) > 0;
    /* State only moves forward. An overtaken packet is not acknowledged, so the server treats it as lost. */
    if (has_records && tick < set->info.tick) return;
    tr_error error = {.message = "the server sent state that is malformed, or before its welcome"};
    bool valid = tr_link_accept(set->link, set->now_ns, packet, &error) == TR_OK && !tr_bits_failed(&in) &&
                 (packet->body.size == 0 || (set->info.schema && tick > 0));
    if (valid && tick > set->info.tick) {
        set->info.tick = tick;
        set->state_ticks += has_records;
        if (listener->on_tick) listener->on_tick(listener->user, tick, set->now_ns);
    }
    if (has_records) set->info.state_bytes += packet->body.size;
    if (!valid || (has_records && !tr_replica_set_read_records(set, &in, tick))) {
        tr_replica_set_close(set, TR_CLOSE_PROTOCOL, "%s", error.message);
    }
}

static void deliver(tr_replica_set *set, const tr_packet *packet) {
    take_packet(set, packet);
    announce_player(set);
    take_messages(set);
    drop_discarded(set);
}

static void deliver_held(tr_replica_set *set, uint64_t now_ns) {
    tr_packet packet;
    while (!set->close_reason && tr_reorder_buffer_next(&set->reorder, now_ns, &packet)) deliver(set, &packet);
}

void tr_replica_set_receive(tr_replica_set *set, uint64_t now_ns, const uint8_t *payload, size_t size) {
    tr_packet packet;
    set->now_ns = now_ns;
    if (set->close_reason || tr_link_parse(set->link, payload, size, &packet) != TR_OK) return;
    if (packet.is_close) {
        deliver_held(set, UINT64_MAX);
        tr_replica_set_close(set, (tr_close_code)packet.close_code, "%s", packet.close_text);
        return;
    }
    if (!set->options.reorders || !tr_reorder_buffer_hold(&set->reorder, now_ns, &packet)) deliver(set, &packet);
    /* No wait ends here: what is missing may be the next to be received. */
    deliver_held(set, 0);
}

void tr_replica_set_advance(tr_replica_set *set, uint64_t now_ns) {
    set->now_ns = now_ns;
    deliver_held(set, now_ns);
}

static void send_packet(tr_replica_set *set, size_t message_room, tr_packet_sink sink) {
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_begin_packet(set->link, set->now_ns, packet, message_room);
    tr_link_end_packet(set->link, packet, size, false);
    tr_link_transmit(set->link, packet, size, sink);
}

void tr_replica_set_write(tr_replica_set *set, uint64_t now_ns, tr_packet_sink sink) {
    set->now_ns = now_ns;
    tr_replies_expire(&set->replies, set->close_reason ? UINT64_MAX : now_ns,
                      set->close_reason ? TR_ERR_CLOSED : TR_ERR_TIMEOUT);
    drop_discarded(set);
    if (set->close_reason) return;
    /* No packet of ours is tracked, but asking is what makes the link notice lost fragments. */
    tr_delivery_status delivery;
    tr_link_next_delivery(set->link, now_ns, &delivery);

    bool sent = false;
    while (tr_link_has_messages(set->link)) {
        int64_t budget = tr_link_send_budget(set->link, now_ns);
        if (budget <= 0) break;
        send_packet(set, (size_t)budget, sink);
        sent = true;
    }
    if (!sent && tr_link_wants_packet(set->link, now_ns)) send_packet(set, 0, sink);
}

tr_status tr_replica_set_send(tr_replica_set *set, uint8_t kind, bool reliable, tr_bytes message) {
    if (set->close_reason || !set->info.schema) return set->close_reason ? TR_ERR_CLOSED : TR_ERR_STATE;
    tr_status status = tr_host_message_build(&set->message, kind, reliable, message);
    return status == TR_OK ? tr_message_send(set->link, reliable, &set->message) : status;
}
