#include "server/host/udp_receive.h"

#include "base/prefetch.h"
#include "base/u64_map.h"

#define GAP_MIN_NS TR_NS_PER_MS
#define GAP_MAX_NS (50 * TR_NS_PER_MS)

enum {
    DRAIN_MIN = 4096, /* datagrams in one drain, and more for each client */
    DRAIN_PER_CLIENT = 8,
    SET_ASIDE_MAX = 16384,
    KERNEL_BYTES_PER_CLIENT = 2048, /* a tick's answers, as the kernel charges for them */
};

struct tr_intake {
    tr_daemon *daemon;
    TR_VECTOR(tr_datagram) waiting;
    uint64_t drained_ns, gap_ns;
    uint32_t capacity;
    uint64_t advice_paid_ns[TR_NETCODE_DROP_COUNT];
};

tr_intake *tr_intake_create(tr_daemon *daemon) {
    tr_intake *intake = tr_alloc(1, sizeof *intake);
    *intake = (tr_intake){.daemon = daemon, .gap_ns = GAP_MAX_NS, .capacity = tr_udp_get_backlog(daemon->udp).capacity};
    return intake;
}

void tr_intake_destroy(tr_intake *intake) {
    if (intake) tr_vector_free(&intake->waiting);
    free(intake);
}

/* The standard has the server stay silent about these, so the log is the only place where the cause shows. */
static const char *advice_on(tr_drop drop) {
    switch (drop) {
    case TR_DROP_VERSION: return "it does not speak netcode 1.02";
    case TR_DROP_PROTOCOL_ID: return "its token has another protocol id than net.protocol_id";
    case TR_DROP_TOKEN_EXPIRED: return "its token has expired";
    case TR_DROP_TOKEN_KEY: return "its token was made with another key";
    case TR_DROP_TOKEN_ADDRESS: return "its token names another address; see --public-address";
    case TR_DROP_TOKEN_USED: return "its token was already used";
    case TR_DROP_SERVER_FULL: return "the server is full; see --max-clients";
    case TR_DROP_HANDSHAKE_RATE: return "too many handshakes; see net.handshake_rate";
    case TR_DROP_HANDSHAKES_FULL: return "too many handshakes are under way, or too many tokens have yet to expire";
    default: return NULL;
    }
}

static void act_on(tr_intake *intake, const tr_datagram *datagram, uint64_t unix_s) {
    tr_daemon *daemon = intake->daemon;
    daemon->counters.datagrams_received++;
    daemon->counters.bytes_received += datagram->size;
    daemon->arrival_ns = datagram->arrived_ns;
    tr_drop drop = tr_netcode_server_receive(daemon->netcode, datagram->arrived_ns, unix_s, &datagram->path,
                                             datagram->bytes, datagram->size);
    if (!drop || !advice_on(drop) || !tr_pace_allows(&intake->advice_paid_ns[drop], datagram->arrived_ns, 1)) return;
    tr_log_say(daemon->log, TR_LOG_WARNING, "refused %s: %s", tr_address_format(&datagram->path.remote).text,
               advice_on(drop));
}

/* Level by level for the whole batch, so that its senders' state arrives together. */
static void prefetch_senders(const tr_daemon *daemon, const tr_datagram *datagrams, uint32_t count) {
    const tr_peer *senders[TR_UDP_BATCH];
    uint32_t known = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t slot = tr_netcode_server_slot_at(daemon->netcode, &datagrams[i].path.remote);
        if (slot == TR_NONE) continue;
        tr_netcode_server_prefetch(daemon->netcode, slot);
        senders[known] = daemon->peer_in_slot.items[slot];
        tr_prefetch(senders[known++], offsetof(tr_peer, name));
    }
    for (unsigned depth = 0; depth < TR_PREFETCH_DEPTHS; depth++) {
        for (uint32_t i = 0; i < known; i++) tr_connection_prefetch(senders[i]->connection, TR_STEP_RECEIVE, depth);
    }
}

static void act_on_waiting(tr_intake *intake, uint64_t unix_s) {
    for (uint32_t i = 0; i < intake->waiting.count; i++) {
        const tr_datagram *datagram = &intake->waiting.items[i];
        if (i % TR_UDP_BATCH == 0)
            prefetch_senders(intake->daemon, datagram, TR_MIN(intake->waiting.count - i, TR_UDP_BATCH));
        act_on(intake, datagram, unix_s);
    }
    intake->waiting.count = 0;
}

/* Returns whether more may be waiting. */
static bool read_batch(tr_intake *intake) {
    tr_vector_reserve(&intake->waiting, intake->waiting.count + TR_UDP_BATCH);
    uint32_t count = tr_udp_receive(intake->daemon->udp, intake->waiting.items + intake->waiting.count);
    intake->waiting.count += count;
    return count == TR_UDP_BATCH;
}

/* Aims to find the buffer a third full at most. */
static void plan_next_drain(tr_intake *intake, uint64_t now_ns) {
    uint64_t used = tr_udp_get_backlog(intake->daemon->udp).used, target = intake->capacity / 3;
    uint64_t since_ns = TR_MIN(now_ns - intake->drained_ns, GAP_MAX_NS);
    uint64_t gap_ns = used > target ? since_ns * target / used : intake->gap_ns + intake->gap_ns / 16;
    intake->gap_ns = TR_CLAMP(gap_ns, GAP_MIN_NS, GAP_MAX_NS);
}

void tr_intake_drain(tr_intake *intake) {
    tr_daemon *daemon = intake->daemon;
    plan_next_drain(intake, uv_hrtime());
    uint64_t unix_s = tr_unix_s();
    int64_t allowed = DRAIN_MIN + DRAIN_PER_CLIENT * (int64_t)daemon->peers.count;
    for (bool more = true; more && allowed > 0; allowed -= TR_UDP_BATCH) {
        more = read_batch(intake);
        act_on_waiting(intake, unix_s);
    }
    tr_outbox_flush(daemon->workers.items[0].outbox);
    intake->drained_ns = uv_hrtime();
}

uint64_t tr_intake_due_ns(const tr_intake *intake) {
    return intake->drained_ns + intake->gap_ns;
}

void tr_intake_relieve(tr_intake *intake) {
    if ((uint64_t)intake->daemon->peers.count * KERNEL_BYTES_PER_CLIENT < intake->capacity / 2) return;
    for (bool more = true; more && intake->waiting.count < SET_ASIDE_MAX;) more = read_batch(intake);
}
