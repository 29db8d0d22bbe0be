#include "server/services/saves/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"

enum { CHILD_NICENESS = 10, SILENCE_MAX_S = 300 };

/* The child must not hold a socket, outlive the daemon, or take a tick's processor. */
static void step_aside(int pipe) {
    dup2(pipe, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + CHILD_NICENESS);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
}

static _Noreturn void encode_in_child(const tr_save_plan *plan, const tr_world *world, int pipe) {
    step_aside(pipe);
    tr_string bytes = {0};
    tr_save_write(plan, world, &bytes);
    _exit(tr_write_all(STDOUT_FILENO, bytes.data, bytes.length) ? EXIT_SUCCESS : EXIT_FAILURE);
}

/* The child keeps every signal blocked: a Ctrl-C reaches the whole group, and is meant for the daemon. */
static bool start_child(tr_snapshot *snapshot, const tr_save_plan *plan, const tr_world *world) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t child = fork();
    if (child == 0) encode_in_child(plan, world, ends[1]);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child < 0) close(ends[0]);
    if (child > 0) *snapshot = (tr_snapshot){.child = child, .pipe = ends[0]};
    return child > 0;
}

bool tr_snapshot_take(tr_snapshot *snapshot, const tr_save_plan *plan, const tr_world *world, bool in_child) {
    *snapshot = (tr_snapshot){0};
    if (in_child && start_child(snapshot, plan, world)) return true;
    int refusal = errno;
    tr_save_write(plan, world, &snapshot->bytes);
    errno = refusal;
    return !in_child;
}

static bool read_to_end(int pipe, tr_string *bytes) {
    char block[1 << 16];
    for (;;) {
        if (poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, SILENCE_MAX_S * 1000) == 0) return false;
        ssize_t size = read(pipe, block, sizeof block);
        if (size > 0) tr_string_append(bytes, block, (size_t)size);
        if (size == 0 || (size < 0 && errno != EINTR)) return size == 0;
    }
}

tr_status tr_snapshot_collect(tr_snapshot *snapshot, tr_error *error) {
    if (!snapshot->child) return TR_OK;
    bool was_read = read_to_end(snapshot->pipe, &snapshot->bytes);
    if (!was_read) kill(snapshot->child, SIGKILL);
    close(snapshot->pipe);
    int outcome = -1;
    while (waitpid(snapshot->child, &outcome, 0) < 0 && errno == EINTR) continue;
    if (was_read && outcome == 0) return TR_OK;
    return tr_fail(error, TR_ERR_IO, "the process that encodes the world %s",
                   WIFSIGNALED(outcome) ? "was killed; memory may have run out" : "failed");
}
