/* A host for tests. It drives worlds through hosting.h in the daemon's order, with memory in place of sockets and
 * files. */
#pragma once

#include <troupe/testing.h>

#include "base/clock.h"
#include "replication/replica/replica_set.h"
#include "server/world/jobs/job.h"
#include "server/world/save/save.h"

/* A world that lasts, as a data folder would hold it. */
typedef struct tr_test_folder {
    char *name;
    tr_level *level; /* borrowed */
    bool is_open, is_instance;
    tr_instance instance;
    tr_string save; /* empty before its first checkpoint */
} tr_test_folder;

typedef struct tr_test_job {
    tr_test_request request; /* if it is one */
    tr_job *job;
    tr_world *from; /* NULL once it has closed */
    tr_world *to;   /* of an opening, once it is found or opened */
    bool has_opened;
    uint64_t deadline_ns;
} tr_test_job;

typedef TR_VECTOR(tr_test_job *) tr_test_jobs;

typedef struct tr_test_level {
    char *name;
    tr_level *level;
} tr_test_level;

struct tr_test {
    tr_test_options options; /* its texts are stale */
    struct tr_graph_set *graphs;
    tr_game *game;
    tr_level *level;
    tr_save_plan *plan;
    tr_writer *writer;
    struct tr_tile_cache *tiles;
    tr_string log, taken_log;

    uint64_t tick;
    uint32_t epoch, worlds_opened;
    TR_VECTOR(tr_world *) worlds;
    TR_VECTOR(tr_world *) closing; /* of those, the ones that send their players home */
    TR_VECTOR(tr_test_level) levels;
    TR_VECTOR(tr_test_player *) players, connected;
    tr_test_jobs requests, functions, openings; /* oldest first */

    TR_VECTOR(tr_test_folder) folders;
    struct tr_player_slots *stored_players; /* or NULL */
    uint64_t checkpoint_tick;
};

static inline uint64_t tr_test_now_ns(const tr_test *test) {
    return test->tick * TR_NS_PER_S / test->options.tick_hz;
}

/* Ends the program, for what a test's author must mend. */
_Noreturn void tr_test_die(const char *format, ...) TR_PRINTF(1, 2);

/* players.c: their part in a tick, in this order. */

void tr_test_players_receive(tr_test *test);
void tr_test_players_query_interest(tr_test *test);
void tr_test_players_send(tr_test *test);

void tr_test_players_note_move(tr_test *test, uint64_t client_id, tr_world *to);
/* Whether some connection still has that world's authority. */
bool tr_test_players_are_attached(const tr_test *test, const tr_world *world);
void tr_test_players_disconnect(tr_test *test);
void tr_test_players_free(tr_test *test);

/* jobs.c */

/* Moves a queue of the world's to the test's lists. */
void tr_test_take_jobs(tr_test *test, tr_world *world, tr_job_queue queue);
void tr_test_advance_jobs(tr_test *test);
void tr_test_jobs_forget_world(tr_test *test, const tr_world *world);
void tr_test_drop_job(tr_test_jobs *list, tr_test_job *pending);
void tr_test_drop_jobs(tr_test *test);

/* worlds.c */

tr_world *tr_test_open_world(tr_test *test, const char *name, tr_level *level, const tr_instance *instance);
/* Moves players, and then delivers messages. */
void tr_test_run_transfers(tr_test *test);
void tr_test_advance_instances(tr_test *test);
/* One without connections. */
void tr_test_close_world(tr_test *test, tr_world *world);

/* checkpoints.c */

/* Marks a world as open, and gives its save, or NULL. */
tr_save *tr_test_folder_open(tr_test *test, const char *name, tr_level *level, const tr_instance *instance);
tr_test_folder *tr_test_folder_of(const tr_test *test, const char *name);
/* Without a checkpoint, and without logging anyone out. */
void tr_test_drop_worlds(tr_test *test);
void tr_test_folders_free(tr_test *test);
