#include "client/bots/workers.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "client/bots/worker.h"

enum { GOODBYE_LIMIT_MS = 10000, CHECK_MS = 5 };

/* Ctrl-C is for the conductor, which ends the run in order. If that is killed, its crews leave too. */
static void become_crew(tr_board *board, const tr_bots_options *options, const tr_behaviour *behaviour, uint32_t index,
                        pid_t conductor) {
    signal(SIGINT, SIG_IGN);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    exit(getppid() == conductor ? tr_crew_run(options, behaviour, board, index) : TR_EXIT_FAILURE);
}

void tr_crews_start(tr_crews *crews, const tr_bots_options *options, const tr_behaviour *behaviour) {
    pid_t conductor = getpid();
    crews->board = tr_board_create((uint32_t)options->processes);
    fflush(NULL);
    for (uint32_t i = 0; i < crews->board->slot_count && !crews->failure.status; i++) {
        pid_t pid = fork();
        if (pid == 0) become_crew(crews->board, options, behaviour, i, conductor);
        if (pid < 0) tr_fail(&crews->failure, TR_ERR_IO, "cannot start a process: %s", strerror(errno));
        crews->pids[i] = TR_MAX(pid, 0);
    }
}

static void note_end(tr_crews *crews, uint32_t index, int how) {
    bool as_told =
        WIFEXITED(how) && WEXITSTATUS(how) == 0 && (crews->board->phase == TR_RUN_LEAVING || tr_console_interrupted());
    crews->pids[index] = 0;
    if (as_told || crews->failure.status) return;

    if (WIFSIGNALED(how)) {
        tr_fail(&crews->failure, TR_ERR_IO, "the bots' process %u died: %s", index, strsignal(WTERMSIG(how)));
    } else {
        tr_fail(&crews->failure, TR_ERR_IO, "the bots' process %u ended with status %d", index, WEXITSTATUS(how));
    }
}

/* Returns how many are still running. */
static uint32_t reap(tr_crews *crews, int wait_flags) {
    uint32_t running = 0;
    for (uint32_t i = 0; i < crews->board->slot_count; i++) {
        int how;
        if (crews->pids[i] && waitpid(crews->pids[i], &how, wait_flags) > 0) note_end(crews, i, how);
        running += crews->pids[i] != 0;
    }
    return running;
}

bool tr_crews_check(tr_crews *crews) {
    reap(crews, WNOHANG);
    return crews->failure.status == TR_OK;
}

/* One that is stuck in a script never sees the phase change. */
void tr_crews_stop(tr_crews *crews, tr_tally *last) {
    crews->board->phase = TR_RUN_LEAVING;
    for (int waited_ms = 0; waited_ms < GOODBYE_LIMIT_MS && reap(crews, WNOHANG); waited_ms += CHECK_MS) {
        usleep(CHECK_MS * 1000);
    }
    for (uint32_t i = 0; i < crews->board->slot_count; i++) {
        if (crews->pids[i]) kill(crews->pids[i], SIGKILL);
    }
    reap(crews, 0);
    tr_crews_tally(crews, last);
    tr_board_destroy(crews->board);
    crews->board = NULL;
}

void tr_crews_tally(const tr_crews *crews, tr_tally *sum) {
    memset(sum, 0, sizeof *sum);
    for (uint32_t i = 0; i < crews->board->slot_count; i++) tr_board_collect(&crews->board->slots[i], sum);
}

bool tr_crews_have_verified(const tr_crews *crews) {
    for (uint32_t i = 0; i < crews->board->slot_count; i++) {
        if (!crews->board->slots[i].verified) return false;
    }
    return true;
}

double tr_crews_busiest(const tr_crews *crews, tr_crew_clock clocks[TR_CREWS_MAX]) {
    double busiest = 0;
    for (uint32_t i = 0; i < crews->board->slot_count; i++) {
        tr_tally tally = {0};
        tr_board_collect(&crews->board->slots[i], &tally);
        tr_crew_clock now = {tally.counters[TR_TALLY_WALL_NS], tally.counters[TR_TALLY_CPU_NS]};
        uint64_t wall_ns = now.wall_ns - clocks[i].wall_ns;
        if (wall_ns) busiest = fmax(busiest, (double)(now.cpu_ns - clocks[i].cpu_ns) / (double)wall_ns);
        clocks[i] = now;
    }
    return busiest;
}
