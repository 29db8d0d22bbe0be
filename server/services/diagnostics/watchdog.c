/* A thread that notices when ticks stop, and asks the stuck threads where they are, with a signal.
 *
 * It measures a stall by counting its own wake-ups, not by the clock. So time in which the whole process stood still,
 * as under SIGSTOP or in a suspended machine, is no hang. */
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "server/services/diagnostics/report.h"

/* Debuggers pass this one on without stopping, and its default action is none. */
#define SAMPLE_SIGNAL SIGURG

enum { CHECKS_PER_S = 4, SAMPLE_TIMEOUT_MS = 2000 };

typedef struct thread_sample {
    tr_activity activity;
    char world[TR_NAME_MAX + 1]; /* a copy, since a thread that is only slow may go on to close it */
    tr_stack_trace trace;
} thread_sample;

static struct {
    const tr_host *host;
    uv_thread_t thread;
    uv_mutex_t mutex;
    uv_cond_t wake;
    bool is_running, is_ending; /* the second is under the mutex */
    atomic_ullong ticks;
    atomic_uint timeout_s;
    atomic_bool is_ticking, has_stop_signal;

    atomic_int thread_to_sample; /* the handler sets it to 0 once `sample` is filled */
    thread_sample sample;
} watchdog;

static void on_sample_signal(int number) {
    (void)number;
    if (watchdog.thread_to_sample != gettid()) return;
    int saved_errno = errno;
    thread_sample *sample = &watchdog.sample;
    sample->activity = tr_activity_get();
    if (sample->activity.world) {
        sample->activity.world = strncpy(sample->world, sample->activity.world, TR_NAME_MAX);
    }
    tr_stack_trace_capture(&sample->trace);
    watchdog.thread_to_sample = 0;
    errno = saved_errno;
}

/* False if the thread has ended, or is stuck in the kernel. */
static bool take_sample(pid_t thread, thread_sample *sample) {
    watchdog.thread_to_sample = thread;
    bool is_sent = tgkill(getpid(), thread, SAMPLE_SIGNAL) == 0;
    for (int waited_ms = 0; is_sent && watchdog.thread_to_sample && waited_ms < SAMPLE_TIMEOUT_MS; waited_ms++) {
        uv_sleep(1);
    }
    if (atomic_exchange(&watchdog.thread_to_sample, 0) != 0) return false;
    *sample = watchdog.sample;
    if (sample->activity.world) sample->activity.world = sample->world;
    return true;
}

/* A thread that is in a world, or else the loop's, which is sampled last. */
static void find_stuck_thread(thread_sample *sample) {
    *sample = (thread_sample){0};
    for (uint32_t i = tr_diagnostics_thread_count(); i-- > 0;) {
        if (take_sample(tr_diagnostics_thread_id(i), sample) && sample->activity.world) return;
    }
}

/* Before the first tick and after the last, loading or saving may rightly take long. Only game code can hang there. */
static bool find_hang(thread_sample *sample) {
    find_stuck_thread(sample);
    return watchdog.is_ticking || sample->activity.function;
}

static bool report_hang(uint32_t stalled_s) {
    thread_sample sample;
    if (!find_hang(&sample)) return false;
    char what[64];
    snprintf(what, sizeof what, "hung for %u s", stalled_s);
    tr_report_line(tr_headline_make(what, sample.activity).text);
    tr_stack_trace_print(&sample.trace, tr_report_line);
    return true;
}

/* The worlds are in the middle of a change, so they cannot be saved. */
static void exit_if_hung(uint32_t stalled_s) {
    thread_sample sample;
    if (!find_hang(&sample)) return;
    char what[96];
    snprintf(what, sizeof what, "told to stop, and left without a last save, after it hung for %u s", stalled_s);
    tr_report_begin_fatal(tr_headline_make(what, sample.activity).text);
    tr_stack_trace_print(&sample.trace, tr_report_line);
    tr_report_flush();
    _exit(EXIT_FAILURE);
}

/* False once the thread is to end. */
static bool wait_for_next_check(void) {
    uv_mutex_lock(&watchdog.mutex);
    if (!watchdog.is_ending) uv_cond_timedwait(&watchdog.wake, &watchdog.mutex, TR_NS_PER_S / CHECKS_PER_S);
    bool is_ending = watchdog.is_ending;
    uv_mutex_unlock(&watchdog.mutex);
    return !is_ending;
}

static void watch(void *unused) {
    (void)unused;
    uint64_t ticks = 0;
    uint32_t stalled_checks = 0;
    bool is_reported = false;
    while (wait_for_next_check()) {
        if (ticks != watchdog.ticks) {
            if (is_reported) tr_report_line("the hang is over, and ticks go on");
            ticks = watchdog.ticks;
            stalled_checks = 0;
            is_reported = false;
            continue;
        }
        stalled_checks++;
        uint32_t stalled_s = stalled_checks / CHECKS_PER_S, timeout_s = watchdog.timeout_s;
        if (timeout_s == 0 || stalled_s < timeout_s || stalled_checks % CHECKS_PER_S != 0) continue;
        if (!is_reported) is_reported = report_hang(stalled_s);
        if (watchdog.has_stop_signal && stalled_s >= 2 * timeout_s) exit_if_hung(stalled_s);
    }
}

void tr_watchdog_note_stop_signal(void) {
    watchdog.has_stop_signal = true;
}

/* Stepping through a function in a debugger would look like a hang. */
static void read_timeout(void) {
    const tr_settings *settings = tr_host_settings(watchdog.host);
    uint32_t timeout_s = settings->server.debug ? 0 : settings->server.hang_timeout;
    watchdog.timeout_s = timeout_s + (timeout_s == 1 && settings->server.tick_rate == 1); /* more than one period */
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)state;
    watchdog.host = host;
    read_timeout();
    sigaction(SAMPLE_SIGNAL, &(struct sigaction){.sa_handler = on_sample_signal, .sa_flags = SA_RESTART}, NULL);
    uv_mutex_init(&watchdog.mutex);
    uv_cond_init(&watchdog.wake);
    int failure = uv_thread_create(&watchdog.thread, watch, NULL);
    watchdog.is_running = !failure;
    return failure ? tr_fail(error, TR_ERR_LIMIT, "cannot start the watchdog: %s", uv_strerror(failure)) : TR_OK;
}

static void after_tick(void *state) {
    (void)state;
    read_timeout();
    watchdog.is_ticking = true;
    watchdog.ticks++;
}

static void stop(void *state) {
    (void)state;
    watchdog.is_ticking = false;
}

void tr_watchdog_end(void) {
    if (!watchdog.is_running) return;
    uv_mutex_lock(&watchdog.mutex);
    watchdog.is_ending = true;
    uv_cond_signal(&watchdog.wake);
    uv_mutex_unlock(&watchdog.mutex);
    uv_thread_join(&watchdog.thread);
    watchdog.is_running = false;
}

const tr_service tr_watchdog_service = {.start = start, .after_tick = after_tick, .stop = stop};
