/* Commits by a redo log. The drafts are made durable, then the manifest that names them, and only then are they
 * published. A crash before the manifest leaves the old moment, and recovery finishes one that came after.
 * Where players' rows have changed, the store's COMMIT follows the manifest, and is what decides. */
#include "server/services/saves/checkpoint.h"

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

#include "base/try.h"
#include "server/services/saves/manifest.h"
#include "server/services/saves/open_worlds.h"
#include "server/services/saves/world_folder.h"

enum { CHILD_NICENESS = 10, SILENCE_MAX_S = 300 };

/* What the child says of each world, and then of the players' rows, which follow. */
typedef struct report {
    uint64_t size;
    tr_error error;
} report;

_Static_assert(sizeof(report) <= PIPE_BUF, "a report is written and read in one piece");

/* The child must not hold a socket, outlive the daemon, take a tick's processor, or cost the daemon its life when
 * memory runs out. */
static void detach_child(int pipe, pid_t daemon) {
    dup2(pipe, STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != daemon) _exit(EXIT_FAILURE);
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + CHILD_NICENESS);
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    tr_write_all(score, "1000", strlen("1000"));
    close(score);
}

static _Noreturn void write_in_child(const tr_checkpoint *checkpoint, const tr_save_plan *plan, const char *saves) {
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        const tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        if (!world->to_encode) continue;
        tr_string bytes = world->encoded;
        if (!bytes.length) tr_save_write(plan, world->to_encode, &bytes);
        report outcome = {.size = bytes.length};
        tr_draft_write(tr_file_in(saves, world->name).text, world->save, &bytes, &outcome.error);
        tr_string_free(&bytes);
        if (!tr_write_all(STDOUT_FILENO, (const char *)&outcome, sizeof outcome) || outcome.error.status != TR_OK)
            _exit(EXIT_FAILURE);
    }
    tr_string rows = {0};
    if (checkpoint->players) tr_player_commit_encode(checkpoint->players, &rows);
    tr_write_all(STDOUT_FILENO, (const char *)&(report){.size = rows.length}, sizeof(report));
    tr_write_all(STDOUT_FILENO, rows.data, rows.length);
    _exit(EXIT_SUCCESS);
}

/* The child keeps every signal blocked: a Ctrl-C reaches the whole group, and is meant for the daemon. */
static bool start_child(tr_checkpoint *checkpoint, const tr_save_plan *plan, const char *saves) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) return false;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pid_t daemon = getpid(), child = fork();
    if (child == 0) {
        detach_child(ends[1], daemon);
        write_in_child(checkpoint, plan, saves);
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return false;
    }
    checkpoint->child = child;
    checkpoint->pipe = ends[0];
    return true;
}

bool tr_checkpoint_take(tr_checkpoint *checkpoint, const tr_save_plan *plan, const char *saves, bool in_child) {
    if (in_child && start_child(checkpoint, plan, saves)) return true;
    int refusal = errno;
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        if (world->to_encode && !world->encoded.length) tr_save_write(plan, world->to_encode, &world->encoded);
    }
    if (checkpoint->players) tr_player_commit_encode(checkpoint->players, &checkpoint->rows);
    errno = refusal;
    return !in_child;
}

static ssize_t read_some(int pipe, void *bytes, size_t size) {
    int ready;
    do {
        ready = poll(&(struct pollfd){.fd = pipe, .events = POLLIN}, 1, SILENCE_MAX_S * 1000);
    } while (ready < 0 && errno == EINTR);
    return ready > 0 ? read(pipe, bytes, size) : -1;
}

static bool read_report(int pipe, report *outcome) {
    return read_some(pipe, outcome, sizeof *outcome) == sizeof *outcome;
}

static tr_status read_rows(tr_checkpoint *checkpoint, tr_error *error) {
    report outcome;
    bool is_alive = read_report(checkpoint->pipe, &outcome);
    while (is_alive && checkpoint->rows.length < outcome.size) {
        char piece[1 << 16];
        ssize_t size = read_some(checkpoint->pipe, piece, sizeof piece);
        is_alive = size > 0;
        if (is_alive) tr_string_append(&checkpoint->rows, piece, (size_t)size);
    }
    if (is_alive) return TR_OK;
    return tr_fail(error, TR_ERR_IO, "the process that saves the players has died; memory may have run out");
}

static void end_child(tr_checkpoint *checkpoint) {
    kill(checkpoint->child, SIGKILL);
    close(checkpoint->pipe);
    while (waitpid(checkpoint->child, NULL, 0) < 0 && errno == EINTR) continue;
}

typedef struct store_job {
    tr_checkpoint *checkpoint;
    const char *saves;
    uint32_t keep;
    tr_error *error;
} store_job;

typedef tr_status world_step(const store_job *job, tr_checkpoint_world *world, const char *folder);

static tr_status each_changed_world(const store_job *job, world_step *step) {
    for (uint32_t i = 0; i < job->checkpoint->worlds.count; i++) {
        tr_checkpoint_world *world = &job->checkpoint->worlds.items[i];
        if (world->to_encode) TR_TRY(step(job, world, tr_file_in(job->saves, world->name).text));
    }
    return TR_OK;
}

static tr_status write_draft(const store_job *job, tr_checkpoint_world *world, const char *folder) {
    world->size = world->encoded.length;
    if (!job->checkpoint->child) return tr_draft_write(folder, world->save, &world->encoded, job->error);
    report outcome;
    if (!read_report(job->checkpoint->pipe, &outcome)) {
        return tr_fail(job->error, TR_ERR_IO, "the process that saves %s has died; memory may have run out",
                       world->name);
    }
    world->size = outcome.size;
    *job->error = outcome.error;
    return outcome.error.status;
}

static tr_status sync_draft(const store_job *job, tr_checkpoint_world *world, const char *folder) {
    return tr_draft_sync(folder, world->save, job->error);
}

static tr_status remove_draft(const store_job *job, tr_checkpoint_world *world, const char *folder) {
    (void)job;
    tr_draft_remove(folder, world->save);
    return TR_OK;
}

static tr_status publish_draft(const store_job *job, tr_checkpoint_world *world, const char *folder) {
    return tr_draft_publish(folder, world->save, job->error);
}

static tr_status tidy_folder(const store_job *job, tr_checkpoint_world *world, const char *folder) {
    TR_TRY(tr_world_folder_prune(folder, job->keep, job->error));
    return world->closes ? tr_open_worlds_remove(folder, job->error) : TR_OK;
}

static tr_status prepare(const store_job *job) {
    tr_checkpoint *checkpoint = job->checkpoint;
    tr_status status = each_changed_world(job, write_draft);
    if (status == TR_OK && checkpoint->child) status = read_rows(checkpoint, job->error);
    if (checkpoint->child) end_child(checkpoint);
    TR_TRY(status);
    TR_TRY(each_changed_world(job, sync_draft));
    if (!checkpoint->players) return TR_OK;
    return tr_player_commit_prepare(checkpoint->players, &checkpoint->rows, &checkpoint->mark, job->error);
}

/* Once the manifest may be there the drafts stay, unless the store is known to have refused the commit that it names.
 */
static tr_status commit(const store_job *job) {
    const tr_checkpoint *checkpoint = job->checkpoint;
    tr_player_store *players = checkpoint->players;
    tr_status status = job->keep ? tr_manifest_write(job->saves, checkpoint, job->error) : TR_OK;
    if (!players) return status;
    if (status == TR_OK) {
        status = tr_player_commit_finish(players, job->error);
    } else {
        tr_player_commit_abort(players);
    }
    bool is_aborted = status != TR_OK && status != TR_ERR_TIMEOUT && checkpoint->rows.length;
    if (is_aborted && job->keep && tr_manifest_remove(job->saves, checkpoint->number, NULL) == TR_OK)
        each_changed_world(job, remove_draft);
    return status;
}

tr_status tr_checkpoint_store(tr_checkpoint *checkpoint, const char *saves, uint32_t keep, tr_error *error) {
    store_job job = {checkpoint, saves, keep, error};
    tr_status status = prepare(&job);
    if (status != TR_OK) {
        each_changed_world(&job, remove_draft);
        return status;
    }
    TR_TRY(commit(&job));
    if (!keep) return TR_OK;
    TR_TRY(each_changed_world(&job, publish_draft));
    TR_TRY(each_changed_world(&job, tidy_folder));
    return tr_manifests_prune(saves, keep, error);
}

void tr_checkpoint_free(tr_checkpoint *checkpoint) {
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        free(checkpoint->worlds.items[i].level_file);
        tr_string_free(&checkpoint->worlds.items[i].encoded);
    }
    tr_vector_free(&checkpoint->worlds);
    tr_string_free(&checkpoint->rows);
    *checkpoint = (tr_checkpoint){0};
}
