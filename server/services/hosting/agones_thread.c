#include "server/services/hosting/agones_thread.h"

#include <uv.h>

#include "base/clock.h"
#include "base/memory.h"

#define RETRY_MIN_NS (100 * TR_NS_PER_MS)
#define RETRY_MAX_NS TR_NS_PER_S
#define HEARTBEAT_MAX_NS (2 * TR_NS_PER_S)
#define POLL_NS TR_NS_PER_S
#define COUNT_NS TR_NS_PER_S
/* A sidecar that restarts forgets counts that it has not yet passed on. */
#define RECOUNT_NS (30 * TR_NS_PER_S)
/* Agones may give no address until the server is ready. */
#define ADDRESS_TIMEOUT_NS (2 * TR_NS_PER_S)
#define SHUTDOWN_TIMEOUT_NS (2 * TR_NS_PER_S)

/* In order of urgency: a call that hangs delays a heartbeat by one timeout at most. */
typedef enum task { TASK_HEALTH, TASK_READY, TASK_ALLOCATE, TASK_READ, TASK_SET_COUNTER, TASK_COUNT } task;

typedef struct schedule {
    uint64_t due_ns, retry_ns;
    bool failing;
} schedule;

struct tr_agones_thread {
    uv_thread_t thread;
    uv_mutex_t mutex;
    uv_cond_t wake;
    struct {
        tr_agones_status state;
        tr_game_server server;
        bool finishing;
    } shared;

    /* The thread's own. */
    tr_log *log;
    tr_sidecar *sidecar;
    tr_agones_status state, counted;
    tr_game_server server;
    schedule schedules[TASK_COUNT];
    uint64_t heartbeat_ticks, first_read_ns, counted_ns;
    bool server_is_fresh, sent_ready;
};

static bool tick_advanced(const tr_agones_thread *thread) {
    return thread->state.ticks != thread->heartbeat_ticks;
}

static tr_status send_health(tr_agones_thread *thread, tr_error *error) {
    tr_status status = tr_sidecar_post(thread->sidecar, "/health", error);
    if (status == TR_OK) thread->heartbeat_ticks = thread->state.ticks;
    return status;
}

/* A second /ready would put an allocated server back in the pool, and a call that timed out may have been heard. So
 * each try needs a reading of its own. */
static bool may_send_ready(const tr_agones_thread *thread) {
    if (thread->sent_ready || !thread->server_is_fresh || thread->server.state != TR_GAME_SERVER_STARTING) return false;
    if (thread->state.ticks == 0) return false;
    return thread->state.has_address || uv_hrtime() - thread->first_read_ns >= ADDRESS_TIMEOUT_NS;
}

static tr_status send_ready(tr_agones_thread *thread, tr_error *error) {
    thread->server_is_fresh = false;
    tr_status status = tr_sidecar_post(thread->sidecar, "/ready", error);
    thread->sent_ready = status == TR_OK;
    if (thread->sent_ready) tr_log_say(thread->log, TR_LOG_INFO, "Agones: ready");
    return status;
}

/* A scale-down may delete a Ready server at any moment. */
static bool holds_players_unallocated(const tr_agones_thread *thread) {
    return thread->state.players > 0 && thread->server_is_fresh && thread->server.state == TR_GAME_SERVER_READY;
}

static tr_status send_allocate(tr_agones_thread *thread, tr_error *error) {
    thread->server_is_fresh = false;
    return tr_sidecar_post(thread->sidecar, "/allocate", error);
}

static tr_status read_server(tr_agones_thread *thread, tr_error *error) {
    tr_status status = tr_sidecar_read(thread->sidecar, &thread->server, error);
    thread->server_is_fresh = status == TR_OK;
    if (status == TR_OK && !thread->first_read_ns) thread->first_read_ns = uv_hrtime();
    return status;
}

static bool count_is_stale(const tr_agones_thread *thread) {
    if (thread->state.players != thread->counted.players || thread->state.capacity != thread->counted.capacity)
        return true;
    return thread->counted_ns && uv_hrtime() - thread->counted_ns >= RECOUNT_NS;
}

/* A count that was refused would be refused again. */
static tr_status send_count(tr_agones_thread *thread, tr_error *error) {
    tr_status status = tr_sidecar_count_players(thread->sidecar, thread->state.players, thread->state.capacity, error);
    if (status != TR_ERR_IO) thread->counted = thread->state;
    thread->counted_ns = status == TR_OK ? uv_hrtime() : 0;
    return status;
}

static const struct {
    bool (*is_wanted)(const tr_agones_thread *thread); /* NULL for always */
    tr_status (*run)(tr_agones_thread *thread, tr_error *error);
    uint64_t interval_ns;
} TASKS[TASK_COUNT] = {
    [TASK_HEALTH] = {tick_advanced, send_health, HEARTBEAT_MAX_NS},  [TASK_READY] = {may_send_ready, send_ready, 0},
    [TASK_ALLOCATE] = {holds_players_unallocated, send_allocate, 0}, [TASK_READ] = {NULL, read_server, POLL_NS},
    [TASK_SET_COUNTER] = {count_is_stale, send_count, COUNT_NS},
};

static uint64_t interval_ns(const tr_agones_thread *thread, task which) {
    uint64_t usual_ns = TASKS[which].interval_ns, period_ns = thread->server.health_period_s * TR_NS_PER_S;
    if (which == TASK_HEALTH) return period_ns ? TR_MIN(usual_ns, period_ns / 3) : RETRY_MAX_NS / 2;
    if (which == TASK_READ && thread->server.state == TR_GAME_SERVER_STARTING) return RETRY_MIN_NS;
    return usual_ns;
}

/* Only the first of a run of failures is logged. */
static void run_task(tr_agones_thread *thread, task which) {
    schedule *when = &thread->schedules[which];
    tr_error error;
    tr_status status = TASKS[which].run(thread, &error);
    if (status != TR_OK && !when->failing) tr_log_say(thread->log, TR_LOG_WARNING, "Agones: %s", error.message);
    when->failing = status != TR_OK;
    when->retry_ns = when->failing ? TR_MIN(TR_MAX(2 * when->retry_ns, RETRY_MIN_NS), RETRY_MAX_NS) : 0;
    uint64_t wait_ns = status == TR_ERR_IO ? when->retry_ns : TR_MAX(when->retry_ns, interval_ns(thread, which));
    when->due_ns = uv_hrtime() + wait_ns;
}

static bool run_most_urgent(tr_agones_thread *thread) {
    for (task which = 0; which < TASK_COUNT; which++) {
        if (uv_hrtime() < thread->schedules[which].due_ns) continue;
        if (TASKS[which].is_wanted && !TASKS[which].is_wanted(thread)) continue;
        run_task(thread, which);
        return true;
    }
    return false;
}

/* Publishes the GameServer and takes the daemon's status. False once the thread is to finish. */
static bool sync_with_loop(tr_agones_thread *thread, bool may_sleep) {
    uv_mutex_lock(&thread->mutex);
    thread->shared.server = thread->server;
    if (may_sleep && !thread->shared.finishing) uv_cond_timedwait(&thread->wake, &thread->mutex, RETRY_MIN_NS / 2);
    thread->state = thread->shared.state;
    bool finishing = thread->shared.finishing;
    uv_mutex_unlock(&thread->mutex);
    return !finishing;
}

static void send_shutdown(tr_agones_thread *thread) {
    uint64_t deadline_ns = uv_hrtime() + SHUTDOWN_TIMEOUT_NS;
    tr_error error;
    tr_status status;
    while ((status = tr_sidecar_post(thread->sidecar, "/shutdown", &error)) == TR_ERR_IO && uv_hrtime() < deadline_ns) {
        uv_sleep(RETRY_MIN_NS / TR_NS_PER_MS);
    }
    if (status != TR_OK) tr_log_say(thread->log, TR_LOG_WARNING, "Agones: %s", error.message);
}

static void run(void *argument) {
    tr_agones_thread *thread = argument;
    for (bool idle = false; sync_with_loop(thread, idle);) idle = !run_most_urgent(thread);
    send_shutdown(thread);
}

static void destroy(tr_agones_thread *thread) {
    tr_sidecar_destroy(thread->sidecar);
    uv_cond_destroy(&thread->wake);
    uv_mutex_destroy(&thread->mutex);
    free(thread);
}

tr_agones_thread *tr_agones_thread_start(uint16_t port, tr_log *log, tr_error *error) {
    tr_agones_thread *thread = tr_alloc(1, sizeof *thread);
    thread->log = log;
    thread->sidecar = tr_sidecar_create(port);
    uv_mutex_init(&thread->mutex);
    uv_cond_init(&thread->wake);
    int failure = uv_thread_create(&thread->thread, run, thread);
    if (!failure) return thread;
    destroy(thread);
    tr_fail(error, TR_ERR_LIMIT, "cannot start a thread for Agones: %s", uv_strerror(failure));
    return NULL;
}

void tr_agones_thread_exchange(tr_agones_thread *thread, const tr_agones_status *state, tr_game_server *server) {
    if (uv_mutex_trylock(&thread->mutex) != 0) return;
    thread->shared.state = *state;
    *server = thread->shared.server;
    uv_mutex_unlock(&thread->mutex);
}

void tr_agones_thread_finish(tr_agones_thread *thread) {
    uv_mutex_lock(&thread->mutex);
    thread->shared.finishing = true;
    uv_cond_signal(&thread->wake);
    uv_mutex_unlock(&thread->mutex);
    uv_thread_join(&thread->thread);
    destroy(thread);
}
