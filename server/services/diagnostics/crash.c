/* Reports a fatal signal, and then lets it take its course, so that the exit status and a core dump are as usual. The
 * heap may be corrupt, so nothing here calls malloc, and the most important line is written first. */
#include <assert.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/sanitizer.h"
#include "server/services/diagnostics/report.h"

enum { SIGNAL_STACK_SIZE = 256 << 10, REPORT_TIMEOUT_S = 20, CRASH_FILE_MAX = 1 << 20 };

static const struct {
    int number;
    const char *what;
} FATAL[] = {
    {SIGSEGV, "crashed with SIGSEGV (a bad pointer, or the stack is full)"},
    {SIGBUS, "crashed with SIGBUS (a bad pointer)"},
    {SIGFPE, "crashed with SIGFPE (an integer division by zero)"},
    {SIGILL, "crashed with SIGILL (a trap, or a jump to bad code)"},
    {SIGTRAP, "crashed with SIGTRAP (a trap)"},
    {SIGABRT, "crashed with SIGABRT (an assertion, abort(), or a supervisor's watchdog)"},
};

static struct {
    tr_log *log;
    pid_t process; /* 0 while the handlers are not installed. A forked child inherits them, and must stay silent */
    tr_file_name path;
    int file;
    atomic_int reporting_thread;
    struct sigaction before[TR_COUNT(FATAL)];
    atomic_uint thread_count;
    atomic_int thread_ids[TR_THREADS_MAX];
} crash = {.file = -1};

/* Threads */

/* A handler needs a stack of its own, to run when the thread's has overflowed. A sanitizer may have given it one. */
void tr_diagnostics_prepare_thread(void) {
    static char stacks[TR_THREADS_MAX][SIGNAL_STACK_SIZE];
    static _Thread_local bool is_prepared;
    if (is_prepared) return;
    is_prepared = true;
    uint32_t index = atomic_fetch_add(&crash.thread_count, 1);
    assert(index < TR_THREADS_MAX);
    crash.thread_ids[index] = gettid();
    stack_t present;
    sigaltstack(NULL, &present);
    if (present.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = stacks[index], .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

uint32_t tr_diagnostics_thread_count(void) {
    return crash.thread_count;
}

pid_t tr_diagnostics_thread_id(uint32_t index) {
    return crash.thread_ids[index];
}

/* Reports */

tr_headline tr_headline_make(const char *what, tr_activity activity) {
    char place[256] = "outside any game function";
    if (activity.function) {
        snprintf(place, sizeof place, "in %s%s%s", activity.cls ? activity.cls : "", activity.cls ? "." : "",
                 activity.function);
    }
    tr_headline headline;
    if (activity.world) {
        snprintf(headline.text, sizeof headline.text, "%s in world %s at tick %" PRIu64 ", %s", what, activity.world,
                 activity.tick, place);
    } else {
        snprintf(headline.text, sizeof headline.text, "%s outside any world", what);
    }
    return headline;
}

void tr_report_line(const char *line) {
    if (crash.file >= 0 && tr_write_all(crash.file, line, strlen(line))) tr_write_all(crash.file, "\n", 1);
    tr_log_say(crash.log, TR_LOG_ERROR, "%s", line);
}

void tr_report_flush(void) {
    tr_log_flush(crash.log);
}

void tr_report_begin_fatal(const char *headline) {
    alarm(REPORT_TIMEOUT_S); /* in case the report waits for a lock that the failed code holds */
    crash.file = open(crash.path.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    tr_report_line(headline);
    tr_report_flush();
}

/* Only the first failure is reported. Another thread that fails meanwhile waits here for the end of the process. */
static bool begin_only_report(const char *what) {
    if (getpid() != crash.process) return false;
    int first = 0;
    if (atomic_compare_exchange_strong(&crash.reporting_thread, &first, gettid())) {
        tr_report_begin_fatal(tr_headline_make(what, tr_activity_get()).text);
        return true;
    }
    while (first != gettid()) pause();
    return false;
}

static void report_here(const char *what) {
    if (!begin_only_report(what)) return;
    static tr_stack_trace trace;
    tr_stack_trace_capture(&trace);
    tr_stack_trace_print(&trace, tr_report_line);
    tr_report_flush();
}

static void on_fatal_signal(int number, siginfo_t *info, void *context) {
    (void)context;
    size_t index = 0;
    while (FATAL[index].number != number) index++;
    report_here(FATAL[index].what);
    sigaction(number, &crash.before[index], NULL);
    /* On return, a faulting instruction runs again and raises the signal itself. The others need help. */
    if (info->si_code <= 0 || number == SIGTRAP) raise(number);
}

/* Leaks are found at the exit, when the handlers are gone. */
static void on_sanitizer_death(void) {
    report_here("AddressSanitizer stopped the game");
}

/* The service */

static void mention_last_crash(tr_log *log, const char *folder) {
    char *text;
    size_t size;
    if (tr_file_read_regular(crash.path.text, CRASH_FILE_MAX, &text, &size, NULL) != TR_OK) return;
    tr_file_name kept = tr_file_in(folder, "last-crash.log");
    const char *path = rename(crash.path.text, kept.text) == 0 ? kept.text : crash.path.text;
    tr_log_say(log, TR_LOG_WARNING, "the last run ended badly: %.*s; see %s", (int)strcspn(text, "\n"), text, path);
    free(text);
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)state, (void)error;
    const char *folder = tr_host_settings(host)->server.data;
    crash.log = tr_host_log(host);
    crash.path = tr_file_in(folder, "crash.log");
    crash.process = getpid();
    mention_last_crash(crash.log, folder);

    tr_stack_trace_init();
    tr_diagnostics_prepare_thread();
    struct sigaction action = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    for (size_t i = 0; i < TR_COUNT(FATAL); i++) sigaction(FATAL[i].number, &action, &crash.before[i]);
    tr_sanitizer_on_death(on_sanitizer_death);
    return TR_OK;
}

void tr_crash_handler_end(void) {
    if (!crash.process) return;
    for (size_t i = 0; i < TR_COUNT(FATAL); i++) sigaction(FATAL[i].number, &crash.before[i], NULL);
    crash.process = 0;
}

const tr_service tr_crash_service = {.start = start};
