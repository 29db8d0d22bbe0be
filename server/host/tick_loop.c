#include "server/host/tick_loop.h"

#include <sys/timerfd.h>
#include <unistd.h>

#include "server/daemon/services.h"
#include "server/host/huge_pages.h"
#include "server/host/udp_receive.h"

/* Enough clients to make a system call worth its cost, and few enough to share out evenly. */
enum { PEERS_PER_CHUNK = 32, CHUNKS_PER_WORKER = 4 };

enum { TICKS_PER_SORT = 64, PLAYERS_AHEAD = 4 };

struct tr_ticker {
    uv_poll_t poll;
    int timer;
    tr_daemon *daemon;
    uint64_t began_ns, lap_ns, phase_ns[TR_PHASE_COUNT];
};

typedef void world_step(const tr_hosted_world *hosted, uint64_t tick);

typedef struct world_job {
    tr_daemon *daemon;
    world_step *step;
} world_job;

static void run_worlds(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    const world_job *job = context;
    for (uint32_t i = begin; i < end; i++) job->step(job->daemon->worlds.items[i], job->daemon->cadence.tick);
}

static void each_world(tr_daemon *daemon, world_step *step) {
    uint32_t count = daemon->worlds.count, chunk = count / (CHUNKS_PER_WORKER * daemon->workers.count) + 1;
    tr_thread_pool_run(daemon->pool, (tr_parallel_for){run_worlds, &(world_job){daemon, step}, count, chunk});
}

static void run_calls(const tr_hosted_world *hosted, uint64_t tick) {
    bool paused = tr_world_is_suspended(hosted->world);
    for (uint32_t i = 0; i < hosted->peers.count; i++) {
        tr_peers_prefetch(&hosted->peers, i, TR_STEP_DISPATCH);
        if (i + 2 * PLAYERS_AHEAD < hosted->peers.count) {
            tr_world_prefetch_player(hosted->world, hosted->peers.items[i + 2 * PLAYERS_AHEAD]->client_id, false);
            tr_world_prefetch_player(hosted->world, hosted->peers.items[i + PLAYERS_AHEAD]->client_id, true);
        }
        tr_connection_dispatch(hosted->peers.items[i]->connection, tick, paused);
    }
}

static void simulate(const tr_hosted_world *hosted, uint64_t tick) {
    tr_world_tick(hosted->world, tick);
}

static void publish(const tr_hosted_world *hosted, uint64_t tick) {
    (void)tick;
    tr_world_publish(hosted->world);
}

static void resolve(const tr_hosted_world *hosted, uint64_t tick) {
    (void)tick;
    tr_authority_update_relevancy(tr_world_authority(hosted->world));
}

/* Those that a worker may look ahead to. Beyond its chunk, another may be writing to them. */
static tr_peer_list peers_within_reach(const tr_daemon *daemon, uint32_t chunk_end) {
    return (tr_peer_list){.items = daemon->peers.items,
                          .count = daemon->workers.count > 1 ? chunk_end : daemon->peers.count};
}

static void survey_peers(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    tr_peer_list peers = peers_within_reach(context, end);
    for (uint32_t i = begin; i < end; i++) {
        tr_peers_prefetch(&peers, i, TR_STEP_QUERY_INTEREST);
        if (peers.items[i]->world) tr_connection_query_interest(peers.items[i]->connection);
    }
}

typedef struct sealer {
    tr_netcode_server *netcode;
    tr_datagram_sink sink;
    uint64_t now_ns;
    uint32_t slot;
} sealer;

static void seal(void *context, const uint8_t *payload, size_t size) {
    const sealer *to = context;
    tr_netcode_server_send(to->netcode, to->slot, to->now_ns, payload, size, &to->sink);
}

static void write_peers(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    const tr_daemon *daemon = context;
    const tr_worker *own = &daemon->workers.items[worker];
    sealer to = {.netcode = daemon->netcode, .sink = tr_outbox_sink(own->outbox), .now_ns = uv_hrtime()};
    tr_peer_list peers = peers_within_reach(daemon, end);
    for (uint32_t i = begin; i < end; i++) {
        tr_peers_prefetch(&peers, i, TR_STEP_WRITE);
        const tr_peer *peer = peers.items[i];
        to.slot = peer->slot;
        if (i + 1 < peers.count) tr_netcode_server_prefetch(daemon->netcode, peers.items[i + 1]->slot);
        tr_connection_write(peer->connection, own->writer, daemon->cadence.tick, to.now_ns,
                            (tr_packet_sink){seal, &to});
    }
    tr_outbox_flush(own->outbox);
    if (worker == 0) tr_intake_relieve(daemon->intake);
}

static void end_phase(tr_ticker *ticker, tr_phase phase) {
    uint64_t now_ns = uv_hrtime();
    ticker->phase_ns[phase] += now_ns - ticker->lap_ns;
    ticker->lap_ns = now_ns;
}

/* Writing and sending alternate. The loop's own share of the sending stands for that of all workers. */
static void write_and_send(tr_ticker *ticker) {
    tr_daemon *daemon = ticker->daemon;
    tr_outbox *outbox = daemon->workers.items[0].outbox;
    uint64_t before_ns = tr_outbox_get_stats(outbox)->sending_ns;
    tr_thread_pool_run(daemon->pool, (tr_parallel_for){write_peers, daemon, daemon->peers.count, PEERS_PER_CHUNK});
    /* Silence is judged as of the last drain: what came during a long tick has not been read yet. */
    tr_netcode_server_update(daemon->netcode, ticker->began_ns, tr_unix_s());
    tr_outbox_flush(outbox);
    end_phase(ticker, TR_PHASE_WRITE);
    ticker->phase_ns[TR_PHASE_SEND] = tr_outbox_get_stats(outbox)->sending_ns - before_ns;
    ticker->phase_ns[TR_PHASE_WRITE] -= ticker->phase_ns[TR_PHASE_SEND];
}

static void run_tick(tr_ticker *ticker) {
    tr_daemon *daemon = ticker->daemon;
    tr_peers_advance(daemon, ticker->began_ns);
    if (daemon->cadence.tick % TICKS_PER_SORT == 0) tr_peers_sort_by_place(&daemon->peers);
    end_phase(ticker, TR_PHASE_LOGIN);
    each_world(daemon, run_calls);
    end_phase(ticker, TR_PHASE_CALLS);
    each_world(daemon, simulate);
    end_phase(ticker, TR_PHASE_SIMULATE);
    each_world(daemon, publish);
    end_phase(ticker, TR_PHASE_PUBLISH);
    tr_thread_pool_run(daemon->pool, (tr_parallel_for){survey_peers, daemon, daemon->peers.count, PEERS_PER_CHUNK});
    each_world(daemon, resolve);
    end_phase(ticker, TR_PHASE_INTEREST);
    write_and_send(ticker);
    tr_services_after_tick(daemon);
    if (daemon->huge_pages_end) daemon->huge_pages_end = tr_huge_pages_extend(daemon->huge_pages_end);
    end_phase(ticker, TR_PHASE_SERVICES);

    tr_tick_stats_add(&daemon->counters.ticks, ticker->phase_ns, TR_NS_PER_S / daemon->cadence.hz);
    memset(ticker->phase_ns, 0, sizeof ticker->phase_ns);
}

/* Arming the timer also clears its last expiry, so it is never read. */
static void arm(const tr_ticker *ticker, uint64_t due_ns) {
    struct itimerspec when = {.it_value = {(time_t)(due_ns / TR_NS_PER_S), (long)(due_ns % TR_NS_PER_S)}};
    timerfd_settime(ticker->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

/* One tick for each wake-up, even when late, so that signals and services get their turn. */
static void on_timer(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    tr_ticker *ticker = poll->data;
    tr_daemon *daemon = ticker->daemon;
    ticker->began_ns = ticker->lap_ns = uv_hrtime();
    tr_intake_drain(daemon->intake);
    end_phase(ticker, TR_PHASE_RECEIVE);
    if (ticker->began_ns >= tr_tick_clock_due_ns(&daemon->cadence)) {
        tr_tick_clock_advance(&daemon->cadence, ticker->began_ns, daemon->settings.server.catch_up_ticks);
        daemon->counters.ticks.skipped = daemon->cadence.skipped;
        run_tick(ticker);
    }
    arm(ticker, TR_MIN(tr_tick_clock_due_ns(&daemon->cadence), tr_intake_due_ns(daemon->intake)));
}

tr_ticker *tr_ticker_start(tr_daemon *daemon, tr_error *error) {
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (timer < 0) {
        tr_fail(error, TR_ERR_IO, "cannot make a timer: %m");
        return NULL;
    }
    tr_ticker *ticker = tr_alloc(1, sizeof *ticker);
    *ticker = (tr_ticker){.poll.data = ticker, .timer = timer, .daemon = daemon};
    uv_poll_init(&daemon->loop, &ticker->poll, timer);
    uv_poll_start(&ticker->poll, UV_READABLE, on_timer);
    daemon->cadence.start_ns = uv_hrtime();
    arm(ticker, daemon->cadence.start_ns);
    return ticker;
}

static void on_closed(uv_handle_t *handle) {
    tr_ticker *ticker = handle->data;
    close(ticker->timer);
    free(ticker);
}

void tr_ticker_stop(tr_ticker *ticker) {
    if (ticker) uv_close((uv_handle_t *)&ticker->poll, on_closed);
}
