/* WebTransport as a transport: QUIC connections on one UDP socket, which is read and written as the game's own is. Acks
 * go with the tick's state, and a worker touches only its own clients' connections. */
#include <sodium.h>
#include <uv.h>

#include "base/u64_map.h"
#include "proto/link/queue.h"
#include "proto/web/webtransport.h"
#include "server/host/web/internal.h"

#define FLUSH_INTERVAL_NS (150 * TR_NS_PER_MS) /* longer than the gap between netcode's keep-alives */

/* Packets that open a connection wait their turn in a queue, since each costs a TLS handshake. */
enum { INITIALS_MAX = 1024 };

_Static_assert((int)TR_WEBTRANSPORT_RECEIVED_MAX <= (int)TR_RECEIVED_MAX, "the socket takes what QUIC allows");

typedef struct connection {
    tr_web_connection base;
    tr_webtransport *session;
    uint64_t initial_key, arrived_ns, sent_ns;
    bool has_opened;
} connection;

/* What each thread has to itself. */
typedef struct writer {
    tr_transport *udp;
    uint32_t number;
    connection *to;
    size_t staged_size;
    uint64_t now_ns; /* 0 between flushes */
    tr_send_stats stats;
    uint8_t staged[TR_DATAGRAM_MAX];
} writer;

typedef struct webtransport_transport {
    tr_transport base;
    tr_transport *udp;
    tr_quic_secret secret;
    tr_u64_map number_by_initial;
    tr_queue initials; /* of tr_datagram */
    uint64_t initials_due_ns;
    writer *writers;
    tr_web_table table;
} webtransport_transport;

static webtransport_transport *transport_of(const tr_web_connection *base) {
    return (webtransport_transport *)((char *)base->table - offsetof(webtransport_transport, table));
}

/* Writing */

static uint8_t *reserve_packet(void *context, const tr_path *path, size_t size) {
    const writer *own = context;
    return own->udp->reserve(own->udp, own->number, path, size);
}

static void send_staged(writer *own) {
    if (own->staged_size == 0) return;
    if (own->now_ns == 0) own->now_ns = uv_hrtime();
    tr_bytes datagram = {own->staged, own->staged_size};
    if (own->to &&
        tr_webtransport_send(own->to->session, own->now_ns, datagram, &(tr_datagram_sink){reserve_packet, own})) {
        own->to->sent_ns = own->now_ns;
        own->stats.datagrams++;
        own->stats.bytes += datagram.size;
    } else {
        own->stats.refused++;
    }
    own->staged_size = 0;
}

static uint8_t *reserve(tr_transport *transport, uint32_t worker, const tr_path *path, size_t size) {
    webtransport_transport *self = (webtransport_transport *)transport;
    writer *own = &self->writers[worker];
    send_staged(own);
    own->to = (connection *)tr_web_table_find(&self->table, path->connection);
    own->staged_size = size;
    return own->staged;
}

static void flush(tr_transport *transport, uint32_t worker) {
    writer *own = &((webtransport_transport *)transport)->writers[worker];
    send_staged(own);
    own->now_ns = 0;
    own->udp->flush(own->udp, worker);
}

static void flush_connection(connection *to, uint64_t now_ns) {
    tr_webtransport_flush(to->session, now_ns, &(tr_datagram_sink){reserve_packet, transport_of(&to->base)->writers});
}

/* Connections */

static void close_connection(tr_web_connection *base) {
    connection *self = (connection *)base;
    webtransport_transport *transport = transport_of(base);
    tr_web_table_hand_over(base->table);
    send_staged(&transport->writers[0]);
    if (self->session) {
        tr_webtransport_close(self->session);
        flush_connection(self, uv_hrtime());
    }
    tr_u64_map_remove(&transport->number_by_initial, self->initial_key);
    tr_web_table_remove(base);
    tr_webtransport_destroy(self->session);
    free(self);
}

static void close_if_failed(connection *self) {
    const char *failure = tr_webtransport_failure(self->session);
    if (failure && !self->has_opened) tr_web_table_note_failure(&self->base, failure);
    if (failure) close_connection(&self->base);
}

static void on_datagram(void *user, tr_bytes datagram) {
    const connection *from = user;
    tr_web_table_collect(&from->base, from->arrived_ns, datagram);
}

/* Reading */

static void give_packet(connection *to, const tr_datagram *packet) {
    tr_web_table *table = to->base.table;
    if (table->inbox_count > TR_DATAGRAM_BATCH / 2) tr_web_table_hand_over(table);
    to->arrived_ns = packet->arrived_ns;
    tr_webtransport_receive(to->session, packet->arrived_ns, &packet->path, (tr_bytes){packet->bytes, packet->size});
    if (!to->has_opened) flush_connection(to, uv_hrtime());
    to->has_opened |= tr_webtransport_state(to->session) == TR_WEB_OPEN;
    close_if_failed(to);
}

static connection *accept_connection(webtransport_transport *self, const tr_datagram *initial, uint64_t key) {
    if (!tr_web_table_make_room(&self->table, &initial->path.remote)) return NULL;
    connection *added = tr_alloc(1, sizeof *added);
    tr_web_table_add(&self->table, &added->base, &initial->path, uv_hrtime());
    added->initial_key = key;
    tr_u64_map_put(&self->number_by_initial, key, added->base.path.connection);

    tr_webtransport_options options = {
        .credentials = tr_web_quic_credentials(self->table.web),
        .handlers = {.user = added, .on_datagram = on_datagram, .on_request = tr_web_table_on_request},
        .path = initial->path,
        .now_ns = initial->arrived_ns};
    added->session = tr_webtransport_accept(&options, &self->secret, added->base.path.connection,
                                            (tr_bytes){initial->bytes, initial->size});
    if (added->session) return added;
    close_connection(&added->base);
    return NULL;
}

static tr_quic_route route(webtransport_transport *self, const tr_datagram *packet) {
    if (packet->size > TR_WEBTRANSPORT_RECEIVED_MAX) return (tr_quic_route){.kind = TR_QUIC_NOWHERE};
    return tr_quic_route_packet(&self->secret, packet->arrived_ns, &packet->path,
                                (tr_bytes){packet->bytes, packet->size},
                                &(tr_datagram_sink){reserve_packet, self->writers});
}

static void on_packets(void *user, tr_datagram *packets, uint32_t count) {
    webtransport_transport *self = user;
    for (const tr_datagram *packet = packets; packet < packets + count; packet++) {
        tr_quic_route to = route(self, packet);
        connection *known =
            to.kind == TR_QUIC_CONNECTION ? (connection *)tr_web_table_find(&self->table, (uint32_t)to.key) : NULL;
        if (known) give_packet(known, packet);
        if (to.kind != TR_QUIC_INITIAL) continue;
        if (tr_queue_count(&self->initials, tr_datagram) < INITIALS_MAX) {
            memcpy(tr_queue_extend(&self->initials, sizeof *packet), packet, sizeof *packet);
        } else {
            tr_web_note_refusal(self->table.web, TR_WEB_REFUSED_LIMIT, &packet->path.remote,
                                "too many QUIC handshakes are queued");
        }
    }
}

static void take_initial(webtransport_transport *self) {
    const tr_datagram *initial = tr_queue_front(&self->initials);
    uint64_t key = route(self, initial).key;
    connection *to = (connection *)tr_web_table_find(&self->table, tr_u64_map_get(&self->number_by_initial, key));
    if (!to) to = accept_connection(self, initial, key);
    if (to) give_packet(to, initial);
    tr_queue_drop(&self->initials, sizeof *initial);
}

/* Sending a datagram runs a connection's timers, so this is for those that have sent none lately. */
static void run_timers(webtransport_transport *self, uint64_t now_ns) {
    for (uint32_t i = 0; i < self->table.by_number.count; i++) {
        connection *each = (connection *)self->table.by_number.items[i];
        if (!each || tr_elapsed(each->sent_ns, now_ns) < FLUSH_INTERVAL_NS) continue;
        flush_connection(each, now_ns);
        close_if_failed(each);
    }
}

static void receive(tr_transport *transport, uint32_t clients, tr_datagram_handler handler) {
    webtransport_transport *self = (webtransport_transport *)transport;
    self->table.handler = handler;
    self->udp->receive(self->udp, clients, (tr_datagram_handler){.handle = on_packets, .user = self});

    uint64_t now_ns = uv_hrtime(), until_ns = tr_web_table_handshake_deadline_ns(&self->table, now_ns);
    while (tr_queue_size(&self->initials) > 0 && now_ns < until_ns) {
        take_initial(self);
        now_ns = uv_hrtime();
    }
    self->initials_due_ns = tr_queue_size(&self->initials) > 0 ? now_ns + 2 * TR_WEB_HANDSHAKE_BUDGET_NS : UINT64_MAX;
    tr_web_table_hand_over(&self->table);
    if (tr_web_table_sweep(&self->table, now_ns)) run_timers(self, now_ns);
}

static uint64_t receive_due_ns(const tr_transport *transport) {
    const webtransport_transport *self = (const webtransport_transport *)transport;
    uint64_t socket_ns = self->udp->receive_due_ns(self->udp);
    return TR_MIN(socket_ns, self->initials_due_ns);
}

/* The whole */

static tr_send_stats get_stats(const tr_transport *transport, uint32_t worker) {
    const webtransport_transport *self = (const webtransport_transport *)transport;
    tr_send_stats stats = self->writers[worker].stats, packets = self->udp->get_stats(self->udp, worker);
    stats.refused += packets.refused;
    stats.sending_ns = packets.sending_ns;
    return stats;
}

static void destroy(tr_transport *transport) {
    webtransport_transport *self = (webtransport_transport *)transport;
    tr_web_table_free(&self->table);
    flush(transport, 0);
    self->udp->destroy(self->udp);
    tr_u64_map_free(&self->number_by_initial);
    tr_queue_free(&self->initials);
    free(self->writers);
    free(self);
}

tr_transport *tr_webtransport_transport_create(tr_web *web, tr_udp *udp) {
    uint32_t workers = web->settings->server.threads;
    webtransport_transport *self = tr_alloc(1, sizeof *self);
    self->base = (tr_transport){"webtransport", {.payload_max = TR_WEBTRANSPORT_PAYLOAD_MAX},
                                receive,        receive_due_ns,
                                reserve,        flush,
                                get_stats,      destroy};
    self->udp = tr_udp_transport_create(udp, workers);
    randombytes_buf(&self->secret, sizeof self->secret);
    self->initials_due_ns = UINT64_MAX;
    self->table.web = web;
    self->table.close = close_connection;
    self->table.connections_max = UINT32_MAX;
    tr_web_table_init(&self->table);
    self->writers = tr_alloc(workers, sizeof *self->writers);
    for (uint32_t i = 0; i < workers; i++) self->writers[i] = (writer){.udp = self->udp, .number = i};
    return &self->base;
}
