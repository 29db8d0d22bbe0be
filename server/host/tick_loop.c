/* The steps of a tick, and the timer with absolute deadlines that runs them. */
#include <sys/timerfd.h>
#include <unistd.h>

#include "server/host/huge_pages.h"
#include "server/host/internal.h"
#include "server/host/load_shedding.h"
#include "server/world/activity.h"

/* Enough clients to make a system call worth its cost, and few enough to share out evenly. */
enum { SESSIONS_PER_CHUNK = 32, CHUNKS_PER_WORKER = 4 };

enum { TICKS_PER_SORT = 64 };

struct tr_tick_loop {
    uv_poll_t poll;
    int timer;
    tr_host *host;
    uint64_t began_ns, lap_ns, phase_ns[TR_PHASE_COUNT];
    tr_load_shedder shedder;
    uint64_t writing_cpu_ns; /* which, unlike the time that passed, no other process adds to */
};

typedef void world_step(tr_world *world, uint64_t tick);

typedef struct world_job {
    tr_host *host;
    world_step *step;
} world_job;

static void run_worlds(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    const world_job *job = context;
    if (job->host->options.prepare_thread) job->host->options.prepare_thread();
    for (uint32_t i = begin; i < end; i++) {
        tr_world *world = job->host->worlds.items[i]->world;
        tr_activity_set_world(world);
        job->step(world, job->host->clock.tick);
    }
    tr_activity_set_world(NULL);
}

static void each_world(tr_host *host, world_step *step) {
    uint32_t count = host->worlds.count, chunk = count / (CHUNKS_PER_WORKER * host->settings.server.threads) + 1;
    tr_thread_pool_run(host->pool, (tr_parallel_for){run_worlds, &(world_job){host, step}, count, chunk});
}

static void each_session(tr_host *host, void (*run)(void *host, uint32_t worker, uint32_t begin, uint32_t end)) {
    tr_thread_pool_run(host->pool, (tr_parallel_for){run, host, tr_host_sessions(host)->count, SESSIONS_PER_CHUNK});
}

static void publish(tr_world *world, uint64_t tick) {
    (void)tick;
    tr_world_publish(world);
}

static void begin_publish(tr_world *world, uint64_t tick) {
    (void)tick;
    tr_world_begin_publish(world, TR_SHARED_COMPARISONS_MIN);
}

static void end_publish(tr_world *world, uint64_t tick) {
    (void)tick;
    tr_world_end_publish(world);
}

typedef struct comparison_job {
    const tr_host *host;
    tr_world *world;
} comparison_job;

static void compare(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    const comparison_job *job = context;
    if (job->host->options.prepare_thread) job->host->options.prepare_thread();
    tr_world_compare(job->world, begin, end);
    tr_activity_set_world(NULL);
}

/* All threads work on one large world after another. */
static void publish_on_threads(tr_host *host) {
    each_world(host, begin_publish);
    bool any_shared = false;
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        comparison_job job = {host, host->worlds.items[i]->world};
        uint32_t count = tr_world_shared_comparisons(job.world);
        tr_thread_pool_run(host->pool, (tr_parallel_for){compare, &job, count, TR_COMPARISONS_PER_CHUNK});
        any_shared |= count > 0;
    }
    if (any_shared) each_world(host, end_publish);
}

static void update_relevancy(tr_world *world, uint64_t tick) {
    (void)tick;
    tr_world_update_relevancy(world);
}

static void query_interest(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    (void)worker;
    const tr_host *host = context;
    const tr_session_list *sessions = tr_host_sessions(host);
    /* Beyond this range, another worker may be writing. */
    uint32_t prefetch_end = host->settings.server.threads > 1 ? end : sessions->count;
    for (uint32_t i = begin; i < end; i++) {
        tr_sessions_prefetch(sessions, i, prefetch_end, TR_STEP_QUERY_INTEREST);
        if (sessions->items[i]->world) tr_connection_query_interest(sessions->items[i]->connection);
    }
}

static void write_sessions(void *context, uint32_t worker, uint32_t begin, uint32_t end) {
    const tr_host *host = context;
    tr_sessions_write(host->sessions, worker, begin, end, host->clock.tick);
}

static void end_phase(tr_tick_loop *loop, tr_phase phase) {
    uint64_t now_ns = uv_hrtime();
    loop->phase_ns[phase] += now_ns - loop->lap_ns;
    loop->lap_ns = now_ns;
}

/* Writing and sending alternate. The loop's own share of the sending stands for that of all workers. */
static void write_and_send(tr_tick_loop *loop) {
    tr_host *host = loop->host;
    uint64_t before_ns = tr_sessions_sending_ns(host->sessions);
    uint64_t cpu_before_ns = tr_thread_cpu_ns();
    each_session(host, write_sessions);
    loop->writing_cpu_ns = tr_thread_cpu_ns() - cpu_before_ns;
    /* Silence is judged as of the last read: what came during a long tick has not been seen yet. */
    tr_sessions_finish_tick(host->sessions, loop->began_ns);
    end_phase(loop, TR_PHASE_WRITE);
    loop->phase_ns[TR_PHASE_SEND] = tr_sessions_sending_ns(host->sessions) - before_ns;
    loop->phase_ns[TR_PHASE_WRITE] -= loop->phase_ns[TR_PHASE_SEND];
}

static void shed_load(tr_tick_loop *loop) {
    tr_host *host = loop->host;
    tr_tick_stats *ticks = &host->counters.ticks;
    bool was_shedding = loop->shedder.skipped > 0;
    ticks->shed += was_shedding;
    tr_load_shedder_update(&loop->shedder,
                           (tr_tick_load){TR_NS_PER_S / host->clock.hz, ticks->last_ns, loop->writing_cpu_ns});
    if (!host->settings.server.shed_load) loop->shedder = (tr_load_shedder){0};
    if (!was_shedding && loop->shedder.skipped == 0) return;
    tr_sessions_take_turns(host->sessions, loop->shedder.skipped + 1);
    for (uint32_t i = 0; i < host->worlds.count; i++) {
        tr_authority_slow_entries(tr_world_authority(host->worlds.items[i]->world),
                                  tr_load_shedder_entry_slowing(&loop->shedder));
    }
}

static void run_tick(tr_tick_loop *loop) {
    tr_host *host = loop->host;
    tr_logins_advance(host, loop->began_ns);
    if (host->clock.tick % TICKS_PER_SORT == 0) tr_sessions_sort_by_location(tr_sessions_all(host->sessions));
    end_phase(loop, TR_PHASE_LOGIN);
    each_world(host, tr_world_receive);
    end_phase(loop, TR_PHASE_CALLS);
    each_world(host, tr_world_tick);
    end_phase(loop, TR_PHASE_SIMULATE);
    if (host->settings.server.threads > 1) {
        publish_on_threads(host);
    } else {
        each_world(host, publish);
    }
    end_phase(loop, TR_PHASE_PUBLISH);
    each_session(host, query_interest);
    each_world(host, update_relevancy);
    end_phase(loop, TR_PHASE_INTEREST);
    write_and_send(loop);
    tr_host_run_transfers(host);
    end_phase(loop, TR_PHASE_LOGIN);
    tr_host_record_epoch(host);
    tr_host_rotate_certificate(host);
    tr_services_after_tick(host);
    if (host->huge_pages_end) host->huge_pages_end = tr_huge_pages_extend(host->huge_pages_end);
    end_phase(loop, TR_PHASE_SERVICES);

    tr_tick_stats_add(&host->counters.ticks, loop->phase_ns, TR_NS_PER_S / host->clock.hz);
    memset(loop->phase_ns, 0, sizeof loop->phase_ns);
    shed_load(loop);
}

/* Arming the timer also clears its last expiry, so it is never read. */
static void arm(const tr_tick_loop *loop, uint64_t due_ns) {
    struct itimerspec when = {.it_value = {(time_t)(due_ns / TR_NS_PER_S), (long)(due_ns % TR_NS_PER_S)}};
    timerfd_settime(loop->timer, TFD_TIMER_ABSTIME, &when, NULL);
}

/* One tick for each wake-up, even when late, so that signals and services get their turn. */
static void on_timer(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    tr_tick_loop *loop = poll->data;
    tr_host *host = loop->host;
    loop->began_ns = loop->lap_ns = uv_hrtime();
    tr_sessions_receive(host->sessions);
    end_phase(loop, TR_PHASE_RECEIVE);
    uint64_t due_ns = tr_tick_clock_due_ns(&host->clock);
    if (loop->began_ns >= due_ns) {
        tr_tick_clock_advance(&host->clock, loop->began_ns, host->settings.server.catch_up_ticks);
        host->counters.ticks.skipped = host->clock.skipped;
        run_tick(loop);
        host->counters.ticks.last_late_ns = loop->began_ns - due_ns;
    }
    arm(loop, TR_MIN(tr_tick_clock_due_ns(&host->clock), tr_sessions_receive_due_ns(host->sessions)));
}

tr_tick_loop *tr_tick_loop_start(tr_host *host, tr_error *error) {
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC);
    if (timer < 0) {
        tr_fail(error, TR_ERR_IO, "cannot make a timer: %m");
        return NULL;
    }
    tr_tick_loop *loop = tr_alloc(1, sizeof *loop);
    *loop = (tr_tick_loop){.poll.data = loop, .timer = timer, .host = host};
    uv_poll_init(host->options.loop, &loop->poll, timer);
    uv_poll_start(&loop->poll, UV_READABLE, on_timer);
    host->clock.start_ns = uv_hrtime();
    arm(loop, host->clock.start_ns);
    return loop;
}

static void on_closed(uv_handle_t *handle) {
    tr_tick_loop *loop = handle->data;
    close(loop->timer);
    free(loop);
}

void tr_tick_loop_stop(tr_tick_loop *loop) {
    if (loop) uv_close((uv_handle_t *)&loop->poll, on_closed);
}
