#include "client/bots/workers.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/bots/worker.h"

enum { GOODBYE_LIMIT_MS = 10000, CHECK_MS = 5 };

/* Ctrl-C is for the coordinator, which ends the run in order. If that is killed, its workers leave too. */
static void become_worker(tr_shared_stats *shared, const tr_bots_options *options, const tr_behaviour *behaviour,
                          uint32_t index, pid_t coordinator) {
    signal(SIGINT, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    exit(getppid() == coordinator ? tr_worker_run(options, behaviour, shared, index) : TR_EXIT_FAILURE);
}

void tr_workers_start(tr_workers *workers, const tr_bots_options *options, const tr_behaviour *behaviour) {
    pid_t coordinator = getpid();
    workers->shared = tr_shared_stats_create((uint32_t)options->processes);
    fflush(NULL);
    for (uint32_t i = 0; i < workers->shared->worker_count && !workers->failure.status; i++) {
        pid_t pid = fork();
        if (pid == 0) become_worker(workers->shared, options, behaviour, i, coordinator);
        if (pid < 0) tr_fail(&workers->failure, TR_ERR_IO, "cannot start a process: %s", strerror(errno));
        workers->pids[i] = TR_MAX(pid, 0);
    }
}

static void note_end(tr_workers *workers, uint32_t index, int how) {
    bool as_told = WIFEXITED(how) && WEXITSTATUS(how) == 0 &&
                   (workers->shared->phase == TR_RUN_LEAVING || tr_console_interrupted());
    workers->pids[index] = 0;
    if (as_told || workers->failure.status) return;

    if (WIFSIGNALED(how)) {
        tr_fail(&workers->failure, TR_ERR_IO, "the bots' process %u died: %s", index, strsignal(WTERMSIG(how)));
    } else {
        tr_fail(&workers->failure, TR_ERR_IO, "the bots' process %u ended with status %d", index, WEXITSTATUS(how));
    }
}

/* Returns how many are still running. */
static uint32_t reap(tr_workers *workers, int wait_flags) {
    uint32_t running = 0;
    for (uint32_t i = 0; i < workers->shared->worker_count; i++) {
        int how;
        if (workers->pids[i] && waitpid(workers->pids[i], &how, wait_flags) > 0) note_end(workers, i, how);
        running += workers->pids[i] != 0;
    }
    return running;
}

bool tr_workers_check(tr_workers *workers) {
    reap(workers, WNOHANG);
    return workers->failure.status == TR_OK;
}

/* One that is stuck in a script never sees the phase change. */
void tr_workers_stop(tr_workers *workers, tr_bot_counters *last) {
    workers->shared->phase = TR_RUN_LEAVING;
    for (int waited_ms = 0; waited_ms < GOODBYE_LIMIT_MS && reap(workers, WNOHANG); waited_ms += CHECK_MS) {
        usleep(CHECK_MS * 1000);
    }
    for (uint32_t i = 0; i < workers->shared->worker_count; i++) {
        if (workers->pids[i]) kill(workers->pids[i], SIGKILL);
    }
    reap(workers, 0);
    tr_workers_collect(workers, last);
    tr_shared_stats_destroy(workers->shared);
    workers->shared = NULL;
}

void tr_workers_collect(const tr_workers *workers, tr_bot_counters *sum) {
    memset(sum, 0, sizeof *sum);
    for (uint32_t i = 0; i < workers->shared->worker_count; i++)
        tr_shared_stats_collect(&workers->shared->workers[i], sum);
}

bool tr_workers_have_verified(const tr_workers *workers) {
    for (uint32_t i = 0; i < workers->shared->worker_count; i++) {
        if (!workers->shared->workers[i].verified) return false;
    }
    return true;
}

double tr_workers_busiest(const tr_workers *workers, tr_worker_clock clocks[TR_WORKERS_MAX]) {
    double busiest = 0;
    for (uint32_t i = 0; i < workers->shared->worker_count; i++) {
        tr_bot_counters counters = {0};
        tr_shared_stats_collect(&workers->shared->workers[i], &counters);
        tr_worker_clock now = {counters.counts[TR_COUNTER_WALL_NS], counters.counts[TR_COUNTER_CPU_NS]};
        uint64_t wall_ns = now.wall_ns - clocks[i].wall_ns;
        if (wall_ns) busiest = fmax(busiest, (double)(now.cpu_ns - clocks[i].cpu_ns) / (double)wall_ns);
        clocks[i] = now;
    }
    return busiest;
}
