#include "server/services/hosting/envoy.h"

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
#define ADDRESS_PATIENCE_NS (2 * TR_NS_PER_S)
#define FAREWELL_NS (2 * TR_NS_PER_S)

/* In order of urgency: a call that hangs delays a heartbeat by one timeout at most. */
typedef enum duty { DUTY_HEALTH, DUTY_READY, DUTY_ALLOCATE, DUTY_READ, DUTY_COUNT, DUTIES } duty;

typedef struct schedule {
    uint64_t due_ns, retry_ns;
    bool failing;
} schedule;

struct tr_envoy {
    uv_thread_t thread;
    uv_mutex_t mutex;
    uv_cond_t wake;
    struct {
        tr_envoy_brief brief;
        tr_game_server server;
        bool finishing;
    } shared;

    /* The thread's own. */
    tr_log *log;
    tr_sidecar *sidecar;
    tr_envoy_brief brief, counted;
    tr_game_server server;
    schedule schedules[DUTIES];
    uint64_t vouched_ticks, first_read_ns, counted_ns;
    bool server_is_fresh, said_ready;
};

static bool tick_advanced(const tr_envoy *envoy) {
    return envoy->brief.ticks != envoy->vouched_ticks;
}

static tr_status send_health(tr_envoy *envoy, tr_error *error) {
    tr_status status = tr_sidecar_post(envoy->sidecar, "/health", error);
    if (status == TR_OK) envoy->vouched_ticks = envoy->brief.ticks;
    return status;
}

/* A second /ready would put an allocated server back in the pool, and a call that timed out may have been heard. So
 * each try needs a reading of its own. */
static bool may_say_ready(const tr_envoy *envoy) {
    if (envoy->said_ready || !envoy->server_is_fresh || envoy->server.state != TR_GAME_SERVER_STARTING) return false;
    if (envoy->brief.ticks == 0) return false;
    return envoy->brief.has_address || uv_hrtime() - envoy->first_read_ns >= ADDRESS_PATIENCE_NS;
}

static tr_status send_ready(tr_envoy *envoy, tr_error *error) {
    envoy->server_is_fresh = false;
    tr_status status = tr_sidecar_post(envoy->sidecar, "/ready", error);
    envoy->said_ready = status == TR_OK;
    if (envoy->said_ready) tr_log_say(envoy->log, TR_LOG_INFO, "Agones: ready");
    return status;
}

/* A scale-down may delete a Ready server at any moment. */
static bool holds_players_unallocated(const tr_envoy *envoy) {
    return envoy->brief.players > 0 && envoy->server_is_fresh && envoy->server.state == TR_GAME_SERVER_READY;
}

static tr_status send_allocate(tr_envoy *envoy, tr_error *error) {
    envoy->server_is_fresh = false;
    return tr_sidecar_post(envoy->sidecar, "/allocate", error);
}

static tr_status read_server(tr_envoy *envoy, tr_error *error) {
    tr_status status = tr_sidecar_read(envoy->sidecar, &envoy->server, error);
    envoy->server_is_fresh = status == TR_OK;
    if (status == TR_OK && !envoy->first_read_ns) envoy->first_read_ns = uv_hrtime();
    return status;
}

static bool count_is_stale(const tr_envoy *envoy) {
    if (envoy->brief.players != envoy->counted.players || envoy->brief.capacity != envoy->counted.capacity) return true;
    return envoy->counted_ns && uv_hrtime() - envoy->counted_ns >= RECOUNT_NS;
}

/* A count that was refused would be refused again. */
static tr_status send_count(tr_envoy *envoy, tr_error *error) {
    tr_status status = tr_sidecar_count_players(envoy->sidecar, envoy->brief.players, envoy->brief.capacity, error);
    if (status != TR_ERR_IO) envoy->counted = envoy->brief;
    envoy->counted_ns = status == TR_OK ? uv_hrtime() : 0;
    return status;
}

static const struct {
    bool (*is_wanted)(const tr_envoy *envoy); /* NULL for always */
    tr_status (*perform)(tr_envoy *envoy, tr_error *error);
    uint64_t interval_ns;
} DUTY_TABLE[DUTIES] = {
    [DUTY_HEALTH] = {tick_advanced, send_health, HEARTBEAT_MAX_NS},  [DUTY_READY] = {may_say_ready, send_ready, 0},
    [DUTY_ALLOCATE] = {holds_players_unallocated, send_allocate, 0}, [DUTY_READ] = {NULL, read_server, POLL_NS},
    [DUTY_COUNT] = {count_is_stale, send_count, COUNT_NS},
};

static uint64_t interval_ns(const tr_envoy *envoy, duty which) {
    uint64_t usual_ns = DUTY_TABLE[which].interval_ns, period_ns = envoy->server.health_period_s * TR_NS_PER_S;
    if (which == DUTY_HEALTH) return period_ns ? TR_MIN(usual_ns, period_ns / 3) : RETRY_MAX_NS / 2;
    if (which == DUTY_READ && envoy->server.state == TR_GAME_SERVER_STARTING) return RETRY_MIN_NS;
    return usual_ns;
}

/* Only the first of a run of failures is logged. */
static void perform(tr_envoy *envoy, duty which) {
    schedule *when = &envoy->schedules[which];
    tr_error error;
    tr_status status = DUTY_TABLE[which].perform(envoy, &error);
    if (status != TR_OK && !when->failing) tr_log_say(envoy->log, TR_LOG_WARNING, "Agones: %s", error.message);
    when->failing = status != TR_OK;
    when->retry_ns = when->failing ? TR_MIN(TR_MAX(2 * when->retry_ns, RETRY_MIN_NS), RETRY_MAX_NS) : 0;
    uint64_t wait_ns = status == TR_ERR_IO ? when->retry_ns : TR_MAX(when->retry_ns, interval_ns(envoy, which));
    when->due_ns = uv_hrtime() + wait_ns;
}

static bool perform_most_urgent(tr_envoy *envoy) {
    for (duty which = 0; which < DUTIES; which++) {
        if (uv_hrtime() < envoy->schedules[which].due_ns) continue;
        if (DUTY_TABLE[which].is_wanted && !DUTY_TABLE[which].is_wanted(envoy)) continue;
        perform(envoy, which);
        return true;
    }
    return false;
}

/* False once it is to finish. */
static bool confer(tr_envoy *envoy, bool rest) {
    uv_mutex_lock(&envoy->mutex);
    envoy->shared.server = envoy->server;
    if (rest && !envoy->shared.finishing) uv_cond_timedwait(&envoy->wake, &envoy->mutex, RETRY_MIN_NS / 2);
    envoy->brief = envoy->shared.brief;
    bool finishing = envoy->shared.finishing;
    uv_mutex_unlock(&envoy->mutex);
    return !finishing;
}

static void say_farewell(tr_envoy *envoy) {
    uint64_t deadline_ns = uv_hrtime() + FAREWELL_NS;
    tr_error error;
    tr_status status;
    while ((status = tr_sidecar_post(envoy->sidecar, "/shutdown", &error)) == TR_ERR_IO && uv_hrtime() < deadline_ns) {
        uv_sleep(RETRY_MIN_NS / TR_NS_PER_MS);
    }
    if (status != TR_OK) tr_log_say(envoy->log, TR_LOG_WARNING, "Agones: %s", error.message);
}

static void run(void *argument) {
    tr_envoy *envoy = argument;
    for (bool idle = false; confer(envoy, idle);) idle = !perform_most_urgent(envoy);
    say_farewell(envoy);
}

static void destroy(tr_envoy *envoy) {
    tr_sidecar_destroy(envoy->sidecar);
    uv_cond_destroy(&envoy->wake);
    uv_mutex_destroy(&envoy->mutex);
    free(envoy);
}

tr_envoy *tr_envoy_start(uint16_t port, tr_log *log, tr_error *error) {
    tr_envoy *envoy = tr_alloc(1, sizeof *envoy);
    envoy->log = log;
    envoy->sidecar = tr_sidecar_create(port);
    uv_mutex_init(&envoy->mutex);
    uv_cond_init(&envoy->wake);
    int failure = uv_thread_create(&envoy->thread, run, envoy);
    if (!failure) return envoy;
    destroy(envoy);
    tr_fail(error, TR_ERR_LIMIT, "cannot start a thread for Agones: %s", uv_strerror(failure));
    return NULL;
}

void tr_envoy_exchange(tr_envoy *envoy, const tr_envoy_brief *brief, tr_game_server *server) {
    if (uv_mutex_trylock(&envoy->mutex) != 0) return;
    envoy->shared.brief = *brief;
    *server = envoy->shared.server;
    uv_mutex_unlock(&envoy->mutex);
}

void tr_envoy_finish(tr_envoy *envoy) {
    uv_mutex_lock(&envoy->mutex);
    envoy->shared.finishing = true;
    uv_cond_signal(&envoy->wake);
    uv_mutex_unlock(&envoy->mutex);
    uv_thread_join(&envoy->thread);
    destroy(envoy);
}
