/* One moment of a world, taken between ticks. A small world is encoded there and then. A large one is encoded by a
 * forked child, whose view of memory stands still while the game goes on, and which touches no file. */
#pragma once

#include <sys/types.h>

#include "server/world/save/save.h"

typedef struct tr_snapshot {
    tr_string bytes;
    pid_t child; /* or 0 */
    int pipe;
} tr_snapshot;

/* If the system refuses a fork, it encodes here and returns false, with errno. */
bool tr_snapshot_take(tr_snapshot *snapshot, const tr_save_plan *plan, const tr_world *world, bool in_child);
/* Blocks until `bytes` is whole. Call it once for each snapshot, from any thread. */
tr_status tr_snapshot_collect(tr_snapshot *snapshot, tr_error *error);
