#include "server/services/replays/segment.h"

#include "base/pack.h"
#include "replication/call.h"

enum {
    RATE = 2000 * 1000 * 1000,
    QUEUE_BYTES = 16 << 20, /* above a world's calls in one tick */
    ROUNDS_MAX = 4,
};

static void keep_payload(void *user, const uint8_t *payload, size_t size) {
    tr_take *take = user;
    tr_pack_binary(&take->payloads, payload, size);
    take->payload_count++;
}

static uint64_t time_of(const tr_take *take, uint64_t tick) {
    return (tick + 1) * (TR_NS_PER_S / take->tick_hz);
}

static void answer(tr_take *take, uint64_t now_ns) {
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_begin_packet(take->client, now_ns, packet, sizeof packet);
    tr_link_end_packet(take->client, packet, size, false);
    tr_connection_receive(take->connection, now_ns, packet, size);
    tr_link_next_delivery(take->client, now_ns, &(tr_delivery_status){0});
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
static bool write_round(tr_take *take, tr_writer *writer, uint64_t tick) {
    uint64_t now_ns = time_of(take, tick);
    uint32_t start = take->payloads.length;
    tr_connection_write(take->connection, writer, tick, now_ns, (tr_packet_sink){keep_payload, take});
    if (take->payloads.length == start) return false;

    tr_unpacker in = tr_unpacker_make(take->payloads.data + start, take->payloads.length - start);
    while (in.at < in.end) {
        accept_payload(take->client, now_ns, tr_unpack_binary(&in));
        if (in.at == in.end || tr_link_ack_is_urgent(take->client)) answer(take, now_ns);
    }
    return true;
}

/* Some records wait for the ack of others, as a component does for its actor's. */
void tr_take_record(tr_take *take, tr_writer *writer, uint64_t tick, uint64_t budget) {
    uint32_t rate = (uint32_t)(TR_MIN(budget, RATE / take->tick_hz) * take->tick_hz);
    tr_link_set_rates(tr_connection_link(take->connection), rate, rate);
    uint64_t deferred = tr_writer_get_stats(writer)->deferred;
    bool wrote = true;
    take->is_behind = false;
    for (int round = 0; round < ROUNDS_MAX && wrote && !take->is_behind; round++) {
        wrote = write_round(take, writer, tick);
        take->is_behind = tr_writer_get_stats(writer)->deferred > deferred;
    }
}

static void say(tr_take *take, const tr_string *message, uint64_t tick) {
    tr_message_send(take->client, true, message);
    answer(take, time_of(take, tick));
    tr_connection_dispatch(take->connection, tick, false);
}

/* It says that it knows the schema, which the file's head holds. */
static void greet(tr_take *take, const tr_schema *schema, tr_writer *writer, uint64_t tick) {
    tr_string message = {0};
    tr_message_begin(&message, TR_MESSAGE_HELLO);
    tr_pack_uint(&message, TR_PROTOCOL_VERSION);
    tr_pack_binary(&message, tr_schema_hash(schema), TR_SCHEMA_HASH_SIZE);
    say(take, &message, tick);
    write_round(take, writer, tick);
    tr_message_begin(&message, TR_MESSAGE_ACCEPT);
    say(take, &message, tick);
    tr_string_free(&message);
}

void tr_take_start(tr_take *take, tr_authority *authority, tr_schema *schema, uint32_t tick_hz, tr_writer *writer,
                   uint64_t tick) {
    *take = (tr_take){.tick_hz = tick_hz};
    take->connection = tr_connection_create(&(tr_connection_options){.schema = schema,
                                                                     .tick_hz = tick_hz,
                                                                     .rate_max = RATE,
                                                                     .rate_min = RATE,
                                                                     .queue_bytes = QUEUE_BYTES,
                                                                     .observer = true});
    take->client = tr_link_create(&(tr_link_options){.rate_max = RATE,
                                                     .rate_min = RATE,
                                                     .send_message_max = TR_PAYLOAD_MAX,
                                                     .receive_message_max = QUEUE_BYTES,
                                                     .send_queue_max = TR_CALL_MAX});
    greet(take, schema, writer, tick);
    tr_connection_attach(take->connection, authority);
}

void tr_take_stop(tr_take *take) {
    tr_connection_destroy(take->connection);
    tr_link_destroy(take->client);
    tr_string_free(&take->payloads);
    *take = (tr_take){0};
}

void tr_take_move_payloads(tr_take *take, tr_string *out) {
    tr_pack_array(out, take->payload_count);
    tr_string_append(out, tr_string_text(&take->payloads), take->payloads.length);
    tr_string_set(&take->payloads, "");
    take->payload_count = 0;
}
