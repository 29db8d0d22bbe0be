#include "server/services/replays/segment.h"

#include "base/pack.h"
#include "replication/call.h"

enum {
    RATE = 2000 * 1000 * 1000,
    QUEUE_BYTES = 16 << 20, /* above a world's calls in one tick */
    ROUNDS_MAX = 4,
};

static void keep_payload(void *user, const uint8_t *payload, size_t size) {
    tr_segment *segment = user;
    tr_pack_binary(&segment->payloads, payload, size);
    segment->payload_count++;
}

static uint64_t time_of(const tr_segment *segment, uint64_t tick) {
    return (tick + 1) * (TR_NS_PER_S / segment->tick_hz);
}

static void answer(tr_segment *segment, uint64_t now_ns) {
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_begin_packet(segment->client, now_ns, packet, sizeof packet);
    tr_link_end_packet(segment->client, packet, size, false);
    tr_connection_receive(segment->connection, now_ns, packet, size);
    tr_link_next_delivery(segment->client, now_ns, &(tr_delivery_status){0});
}

static void accept_payload(tr_link *client, uint64_t now_ns, tr_bytes payload) {
    tr_packet packet;
    tr_bytes message;
    if (tr_link_parse(client, (const uint8_t *)payload.data, payload.size, &packet) != TR_OK) return;
    tr_link_accept(client, now_ns, &packet, NULL);
    while (tr_link_peek_reliable(client, &message)) tr_link_pop_reliable(client);
    while (tr_link_next_unreliable(client, &message)) continue;
}

/* False if there was nothing to write. */
static bool write_round(tr_segment *segment, tr_writer *writer, uint64_t tick) {
    uint64_t now_ns = time_of(segment, tick);
    uint32_t start = segment->payloads.length;
    tr_connection_write(segment->connection, writer, tick, now_ns, (tr_packet_sink){keep_payload, segment});
    if (segment->payloads.length == start) return false;

    tr_unpacker in = tr_unpacker_make(segment->payloads.data + start, segment->payloads.length - start);
    while (in.at < in.end) {
        accept_payload(segment->client, now_ns, tr_unpack_binary(&in));
        if (in.at == in.end || tr_link_ack_is_urgent(segment->client)) answer(segment, now_ns);
    }
    return true;
}

/* Some records wait for the ack of others, as a component does for its actor's. */
void tr_segment_record(tr_segment *segment, tr_writer *writer, uint64_t tick, uint64_t budget) {
    uint32_t rate = (uint32_t)(TR_MIN(budget, RATE / segment->tick_hz) * segment->tick_hz);
    tr_link_set_rates(tr_connection_link(segment->connection), rate, rate);
    uint64_t deferred = tr_writer_get_stats(writer)->deferred;
    bool wrote = true;
    segment->is_behind = false;
    for (int round = 0; round < ROUNDS_MAX && wrote && !segment->is_behind; round++) {
        wrote = write_round(segment, writer, tick);
        segment->is_behind = tr_writer_get_stats(writer)->deferred > deferred;
    }
}

static void say(tr_segment *segment, const tr_string *message, uint64_t tick) {
    tr_message_send(segment->client, true, message);
    answer(segment, time_of(segment, tick));
    tr_connection_dispatch(segment->connection, tick, false);
}

/* It says that it knows the schema, which the file's head holds. */
static void greet(tr_segment *segment, const tr_schema *schema, tr_writer *writer, uint64_t tick) {
    tr_string message = {0};
    tr_message_begin(&message, TR_MESSAGE_HELLO);
    tr_pack_uint(&message, TR_PROTOCOL_VERSION);
    tr_pack_binary(&message, tr_schema_hash(schema), TR_SCHEMA_HASH_SIZE);
    say(segment, &message, tick);
    write_round(segment, writer, tick);
    tr_message_begin(&message, TR_MESSAGE_ACCEPT);
    say(segment, &message, tick);
    tr_string_free(&message);
}

void tr_segment_start(tr_segment *segment, tr_authority *authority, tr_schema *schema, uint32_t tick_hz,
                      tr_writer *writer, uint64_t tick) {
    *segment = (tr_segment){.tick_hz = tick_hz};
    segment->connection = tr_connection_create(&(tr_connection_options){.schema = schema,
                                                                        .tick_hz = tick_hz,
                                                                        .rate_max = RATE,
                                                                        .rate_min = RATE,
                                                                        .queue_bytes = QUEUE_BYTES,
                                                                        .observer = true});
    segment->client = tr_link_create(&(tr_link_options){.rate_max = RATE,
                                                        .rate_min = RATE,
                                                        .send_message_max = TR_PAYLOAD_MAX,
                                                        .receive_message_max = QUEUE_BYTES,
                                                        .send_queue_max = TR_CALL_MAX});
    greet(segment, schema, writer, tick);
    tr_connection_attach(segment->connection, authority);
}

void tr_segment_stop(tr_segment *segment) {
    tr_connection_destroy(segment->connection);
    tr_link_destroy(segment->client);
    tr_string_free(&segment->payloads);
    *segment = (tr_segment){0};
}

void tr_segment_move_payloads(tr_segment *segment, tr_string *out) {
    tr_pack_array(out, segment->payload_count);
    tr_string_append(out, tr_string_text(&segment->payloads), segment->payloads.length);
    tr_string_set(&segment->payloads, "");
    segment->payload_count = 0;
}
