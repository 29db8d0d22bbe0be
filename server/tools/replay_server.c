#include "server/tools/replay_server.h"

#include <unistd.h>
#include <uv.h>

#include "base/console.h"
#include "base/memory.h"
#include "proto/netcode/server.h"
#include "replication/authority/inspect.h"
#include "server/host/data_folder.h"
#include "server/host/tick_clock.h"
#include "server/host/udp.h"
#include "server/tools/replay_authority.h"

enum { CLOSE_COPIES = 5, BATCHES_PER_TICK = 512, CATCH_UP_TICKS = 4, LINGER_S = 5 };

typedef struct theatre {
    const tr_replay_server_options *options;
    const tr_replay_summary *summary;
    tr_settings settings; /* the daemon's defaults, but for the options */
    int lock;
    tr_udp *udp;
    tr_outbox *outbox;
    tr_netcode_server *netcode;
    tr_writer *writer;
    tr_replay_authority *rerun;
    TR_VECTOR(tr_connection *) seats; /* by slot; NULL where nobody sits */
    uint32_t admitted, slot;          /* `slot` is being written to */
    uint64_t tick, now_ns;
    tr_datagram datagrams[TR_UDP_BATCH];
} theatre;

static void on_joined(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]) {
    (void)user_data;
    theatre *self = context;
    while (self->seats.count <= slot) tr_vector_push(&self->seats, NULL);
    self->seats.items[slot] = tr_connection_create(
        &(tr_connection_options){.schema = self->summary->schema,
                                 .client_id = client_id,
                                 .tick_hz = self->summary->tick_hz,
                                 .rate_max = self->options->rate,
                                 .rate_min = TR_MIN(self->settings.net.rate_min, self->options->rate),
                                 .packet_overhead = TR_NETCODE_OVERHEAD,
                                 .observer = true});
}

static void on_payload(void *context, uint32_t slot, const uint8_t *payload, size_t size) {
    const theatre *self = context;
    tr_connection_receive(self->seats.items[slot], self->now_ns, payload, size);
}

static void on_leaving(void *context, uint32_t slot, tr_netcode_leave why) {
    (void)why;
    theatre *self = context;
    tr_connection_destroy(self->seats.items[slot]);
    self->seats.items[slot] = NULL;
}

static void send_payload(void *user, const uint8_t *payload, size_t size) {
    const theatre *self = user;
    tr_datagram_sink sink = tr_outbox_sink(self->outbox);
    tr_netcode_server_send(self->netcode, self->slot, self->now_ns, payload, size, &sink);
}

static void show_out(theatre *self, uint32_t slot) {
    const tr_close_reason *closure = tr_connection_close_reason(self->seats.items[slot]);
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_write_close(packet, (uint8_t)closure->code, closure->text);
    self->slot = slot;
    for (int i = 0; i < CLOSE_COPIES; i++) send_payload(self, packet, size);
    on_leaving(self, slot, TR_NETCODE_LEFT_GOODBYE);
    tr_netcode_server_disconnect(self->netcode, slot);
}

static void receive(theatre *self) {
    uint32_t count = TR_UDP_BATCH;
    for (int batch = 0; count == TR_UDP_BATCH && batch < BATCHES_PER_TICK; batch++) {
        count = tr_udp_receive(self->udp, self->datagrams);
        for (const tr_datagram *datagram = self->datagrams; datagram < self->datagrams + count; datagram++) {
            self->now_ns = datagram->arrived_ns;
            tr_netcode_server_receive(self->netcode, self->now_ns, (uint64_t)time(NULL), &datagram->path,
                                      datagram->bytes, datagram->size);
        }
    }
    self->now_ns = uv_hrtime();
}

static void usher(theatre *self) {
    for (uint32_t slot = 0; slot < self->seats.count; slot++) {
        tr_connection *connection = self->seats.items[slot];
        if (!connection) continue;
        tr_connection_dispatch(connection, self->tick, false);
        if (tr_connection_get_state(connection) == TR_CONNECTION_FREE) {
            tr_replay_authority_admit(self->rerun, connection);
            self->admitted++;
        }
        if (tr_connection_close_reason(connection)) show_out(self, slot);
    }
}

static void send_all(theatre *self) {
    for (self->slot = 0; self->slot < self->seats.count; self->slot++) {
        tr_connection *connection = self->seats.items[self->slot];
        if (!connection) continue;
        tr_connection_write(connection, self->writer, self->tick, self->now_ns, (tr_packet_sink){send_payload, self});
    }
    tr_netcode_server_update(self->netcode, self->now_ns, (uint64_t)time(NULL));
    tr_outbox_flush(self->outbox);
}

/* It waits a little for those who have yet to hear how it ends. */
static bool is_over(const theatre *self) {
    uint64_t last_tick = self->options->last_tick;
    if (self->tick <= last_tick) return false;
    for (uint32_t slot = 0; slot < self->seats.count; slot++) {
        const tr_connection *connection = self->seats.items[slot];
        if (connection && !tr_connection_get_stats(connection).caught_up) {
            return self->tick - last_tick > (uint64_t)LINGER_S * self->summary->tick_hz;
        }
    }
    return true;
}

static void wait_for_tick(tr_tick_clock *cadence) {
    uint64_t due_ns = tr_tick_clock_due_ns(cadence);
    struct timespec due = {(time_t)(due_ns / TR_NS_PER_S), (long)(due_ns % TR_NS_PER_S)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    tr_tick_clock_advance(cadence, TR_MAX(uv_hrtime(), due_ns), CATCH_UP_TICKS);
}

static tr_status play(theatre *self, tr_error *error) {
    tr_tick_clock cadence = {.hz = self->summary->tick_hz, .start_ns = uv_hrtime()};
    tr_status status = TR_OK;
    while (status == TR_OK && !tr_console_interrupted()) {
        wait_for_tick(&cadence);
        receive(self);
        usher(self);
        bool is_playing = self->admitted >= self->options->awaited;
        if (is_playing) status = tr_replay_authority_tick(self->rerun, self->tick, self->options->last_tick, error);
        send_all(self);
        if (is_playing && is_over(self)) break;
        self->tick += is_playing;
    }
    return status;
}

static tr_status read_addresses(theatre *self, tr_error *error) {
    const tr_replay_server_options *options = self->options;
    tr_settings *settings = &self->settings;
    tr_settings_reset(settings);
    tr_status status = tr_settings_assign(settings, "server.data", options->data, NULL, error);
    if (status == TR_OK) status = tr_settings_assign(settings, "net.listen", options->listen, NULL, error);
    if (status != TR_OK || !options->public_address) return status;
    return tr_settings_assign(settings, "net.public_address", options->public_address, NULL, error);
}

static tr_status announce(const theatre *self, const tr_address *public_address, tr_error *error) {
    tr_address_text listen = tr_address_format(tr_udp_address(self->udp));
    json_t *description = json_pack("{s:i, s:i, s:s, s:s, s:n}", "version", 1, "pid", (int)getpid(), "listen",
                                    listen.text, "public", tr_address_format(public_address).text, "admin");
    tr_status status = tr_data_announce(self->options->data, description, error);
    json_decref(description);
    if (status != TR_OK) return status;
    tr_console_print(stderr, "Serving on %s. To watch: troupe join --data %s", listen.text, self->options->data);
    return TR_OK;
}

static tr_status open_doors(theatre *self, tr_error *error) {
    const tr_settings *settings = &self->settings;
    tr_secrets secrets;
    tr_status status = read_addresses(self, error);
    if (status == TR_OK) status = tr_data_lock(settings->server.data, &self->lock, error);
    if (status == TR_OK) status = tr_secrets_load(settings, TR_ABSENT_IS_MADE, &secrets, error);
    if (status != TR_OK) return status;
    self->udp = tr_udp_open(&(tr_udp_options){settings->net.listen, settings->net.socket_buffer, true}, error);
    if (!self->udp) return TR_ERR_IO;

    self->outbox = tr_outbox_create(self->udp);
    tr_netcode_policy policy = {.key = secrets.key,
                                .clients_max = settings->server.max_clients,
                                .handshakes_per_s = settings->net.handshake_rate,
                                .addresses = tr_udp_public_addresses(self->udp, &settings->net.public_address)};
    self->netcode =
        tr_netcode_server_create(&(tr_netcode_server_options){.protocol_id = settings->net.protocol_id,
                                                              .policy = policy,
                                                              .handlers = {self, on_joined, on_payload, on_leaving},
                                                              .sink = tr_outbox_sink(self->outbox)});
    return announce(self, &policy.addresses.items[0], error);
}

static void close_doors(theatre *self) {
    for (uint32_t slot = 0; slot < self->seats.count; slot++) {
        if (!self->seats.items[slot]) continue;
        tr_connection_close(self->seats.items[slot], TR_CLOSE_SHUTDOWN, "the replay has ended");
        show_out(self, slot);
    }
    tr_vector_free(&self->seats);
    if (self->outbox) tr_outbox_flush(self->outbox);
    tr_netcode_server_destroy(self->netcode);
    if (self->outbox) tr_outbox_destroy(self->outbox);
    tr_udp_close(self->udp);
    if (self->lock < 0) return;
    tr_data_withdraw(self->options->data);
    close(self->lock);
}

tr_status tr_replay_server_run(tr_playback *playback, const tr_replay_server_options *options, tr_error *error) {
    theatre *self = tr_alloc(1, sizeof *self);
    self->options = options;
    self->summary = tr_playback_summary(playback);
    self->tick = tr_playback_tick(playback);
    self->lock = -1;
    self->writer = tr_writer_create(self->summary->schema);
    self->rerun = tr_replay_authority_create(playback);
    tr_console_catch_signals();

    tr_status status = open_doors(self, error);
    if (status == TR_OK) status = play(self, error);
    close_doors(self);
    tr_replay_authority_destroy(self->rerun);
    tr_writer_destroy(self->writer);
    free(self);
    return status;
}
