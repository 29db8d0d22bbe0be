#include "replication/authority/backpressure.h"

#include "replication/authority/connection_state.h"

enum {
    USAGE_MEMORY_S = 4,         /* usage is forgotten over this time */
    USAGE_HALVING_BYTES = 1024, /* so much usage halves a caller's threshold */
    /* A queue shrinks only by whole messages, so a healthy client can seem to be the largest one behind. */
    SHORTFALL_MAX = 2 * TR_CALL_MAX,
    STALL_S = 2,
};

static double usage_now(tr_connection *connection) {
    tr_relay_usage *usage = &connection->relay_usage;
    uint64_t tick = connection->authority->tick;
    if (tick > usage->tick) {
        usage->bytes *= TR_MAX(1 - (double)(tick - usage->tick) / (USAGE_MEMORY_S * connection->options.tick_hz), 0);
        usage->tick = tick;
    }
    return usage->bytes;
}

bool tr_backpressure_admits(tr_connection *caller, const tr_rpc *rpc) {
    tr_authority *authority = caller->authority;
    if (!authority->backpressure.relays[rpc->number]) return true;
    /* The most is within a queue's spare room. The least leaves a round trip's worth in flight. */
    double most = caller->options.queue_bytes / 4.0, least = most / 8;
    double threshold = TR_MAX(most / (1 + usage_now(caller) / USAGE_HALVING_BYTES), least);
    if ((double)authority->backpressure.backlog <= threshold) return true;
    authority->stats.calls_held_back++;
    return false;
}

void tr_backpressure_charge(tr_authority *authority, size_t bytes) {
    authority->backpressure.relays[authority->called->number] = true;
    authority->backpressure.backlog += bytes;
    authority->caller->relay_usage.bytes = usage_now(authority->caller) + (double)bytes;
}

/* Whatever the client takes counts against the relayed bytes first, so that its own traffic cannot hold others back. */
void tr_backpressure_note_drained(tr_connection *connection) {
    tr_relayed *relayed = &connection->relayed;
    const tr_link_stats *stats = tr_link_get_stats(connection->link);
    uint32_t drained = relayed->last_queued_bytes - TR_MIN(relayed->last_queued_bytes, stats->queued_bytes);
    relayed->backlog = TR_MIN(relayed->backlog - TR_MIN(relayed->backlog, drained), stats->queued_bytes);

    int64_t expected = connection->options.rate_min / 4 / connection->options.tick_hz;
    relayed->shortfall = (int32_t)TR_CLAMP(relayed->shortfall + expected - drained, 0, 2 * SHORTFALL_MAX);
    relayed->stalled_ticks = stats->content_delivered == relayed->last_delivered ? relayed->stalled_ticks + 1 : 0;
    relayed->last_delivered = stats->content_delivered;
    if (relayed->backlog == 0) *relayed = (tr_relayed){0};
}

void tr_backpressure_note_backlog(tr_connection *connection) {
    tr_relayed *relayed = &connection->relayed;
    tr_backpressure *world = &connection->authority->backpressure;
    relayed->last_queued_bytes = tr_link_get_stats(connection->link)->queued_bytes;
    bool is_healthy =
        relayed->shortfall <= SHORTFALL_MAX && relayed->stalled_ticks <= STALL_S * connection->options.tick_hz;
    if (is_healthy && !connection->close_reason) world->backlog = TR_MAX(world->backlog, relayed->backlog);
}
