/* When the UDP socket is read. Waking for each datagram would cost more than the datagram, so the socket is drained
 * before each tick, and in between only as often as its buffer needs. */
#include <uv.h>

#include "base/clock.h"
#include "base/memory.h"
#include "server/host/udp.h"

#define GAP_MIN_NS TR_NS_PER_MS
#define GAP_MAX_NS (50 * TR_NS_PER_MS)

enum {
    DRAIN_MIN = 4096, /* datagrams in one drain, and more for each client */
    DRAIN_PER_CLIENT = 8,
    READ_AHEAD_MAX = 16384,
    KERNEL_BYTES_PER_CLIENT = 2048, /* a tick's answers, as the kernel charges for them */
};

typedef struct udp_transport {
    tr_transport base;
    tr_udp *udp;
    TR_VECTOR(tr_udp_sender *) senders; /* by worker */
    TR_VECTOR(tr_datagram) waiting;
    uint64_t drained_ns, gap_ns;
    uint32_t capacity; /* of the kernel's buffer */
    bool reads_ahead;
} udp_transport;

/* Returns whether more may be waiting. */
static bool read_batch(udp_transport *self) {
    tr_vector_reserve(&self->waiting, self->waiting.count + TR_DATAGRAM_BATCH);
    uint32_t count = tr_udp_receive(self->udp, self->waiting.items + self->waiting.count);
    self->waiting.count += count;
    return count == TR_DATAGRAM_BATCH;
}

static void hand_over(udp_transport *self, tr_datagram_handler handler) {
    for (uint32_t at = 0; at < self->waiting.count; at += TR_DATAGRAM_BATCH) {
        handler.handle(handler.user, self->waiting.items + at, TR_MIN(self->waiting.count - at, TR_DATAGRAM_BATCH));
    }
    self->waiting.count = 0;
}

/* Aims to find the buffer a third full at most. */
static void plan_next_drain(udp_transport *self, uint64_t now_ns) {
    uint64_t used = tr_udp_get_backlog(self->udp).used, target = self->capacity / 3;
    uint64_t since_ns = TR_MIN(now_ns - self->drained_ns, GAP_MAX_NS);
    uint64_t gap_ns = used > target ? since_ns * target / used : self->gap_ns + self->gap_ns / 16;
    self->gap_ns = TR_CLAMP(gap_ns, GAP_MIN_NS, GAP_MAX_NS);
}

static void receive(tr_transport *transport, uint32_t clients, tr_datagram_handler handler) {
    udp_transport *self = (udp_transport *)transport;
    plan_next_drain(self, uv_hrtime());
    self->reads_ahead = false; /* the handler may flush, and `waiting` must not move under it */
    int64_t allowed = DRAIN_MIN + DRAIN_PER_CLIENT * (int64_t)clients;
    for (bool more = true; more && allowed > 0; allowed -= TR_DATAGRAM_BATCH) {
        more = read_batch(self);
        hand_over(self, handler);
    }
    self->reads_ahead = (uint64_t)clients * KERNEL_BYTES_PER_CLIENT >= self->capacity / 2;
    self->drained_ns = uv_hrtime();
}

static uint64_t receive_due_ns(const tr_transport *transport) {
    const udp_transport *self = (const udp_transport *)transport;
    return self->drained_ns + self->gap_ns;
}

static uint8_t *reserve(tr_transport *transport, uint32_t worker, const tr_path *path, size_t size) {
    tr_datagram_sink sink = tr_udp_sender_sink(((udp_transport *)transport)->senders.items[worker]);
    return sink.reserve(sink.context, path, size);
}

/* Clients answer while the rest of a tick is still being sent. If the kernel's buffer is too small for that, the loop's
 * thread keeps their datagrams for the next drain. That touches no connection, so other workers may be running. */
static void flush(tr_transport *transport, uint32_t worker) {
    udp_transport *self = (udp_transport *)transport;
    tr_udp_sender_flush(self->senders.items[worker]);
    bool more = worker == 0 && self->reads_ahead;
    while (more && self->waiting.count < READ_AHEAD_MAX) more = read_batch(self);
}

static tr_send_stats get_stats(const tr_transport *transport, uint32_t worker) {
    return *tr_udp_sender_get_stats(((const udp_transport *)transport)->senders.items[worker]);
}

static void destroy(tr_transport *transport) {
    udp_transport *self = (udp_transport *)transport;
    while (self->senders.count) tr_udp_sender_destroy(tr_vector_pop(&self->senders));
    tr_vector_free(&self->senders);
    tr_vector_free(&self->waiting);
    tr_udp_close(self->udp);
    free(self);
}

tr_transport *tr_udp_transport_create(tr_udp *udp, uint32_t workers) {
    udp_transport *self = tr_alloc(1, sizeof *self);
    self->base = (tr_transport){
        "udp",  {.payload_max = TR_NETCODE_UDP_PAYLOAD_MAX}, receive, receive_due_ns, reserve, flush, get_stats,
        destroy};
    self->udp = udp;
    self->gap_ns = GAP_MAX_NS;
    self->capacity = tr_udp_get_backlog(udp).capacity;
    while (self->senders.count < workers) tr_vector_push(&self->senders, tr_udp_sender_create(udp));
    return &self->base;
}
