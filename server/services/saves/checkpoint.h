/* A checkpoint: all of a daemon's worlds and players at one moment between two ticks. */
#pragma once

#include <sys/types.h>

#include "base/file.h"
#include "base/memory.h"
#include "proto/netcode/token.h"
#include "server/services/players/commit.h"
#include "server/world/save/save.h"

typedef struct tr_checkpoint_world {
    char name[TR_NAME_MAX + 1];
    uint64_t save;        /* its number in the world's folder */
    uint64_t clock_ticks; /* later than the save's, if the world has been idle since */
    bool is_written;      /* the save is new with this checkpoint */
    char *level_file;     /* as in its open.json; NULL if it has none */
    tr_string encoded;    /* its save, if that was made ahead or without a child, or read by a recovery */

    /* Only while the checkpoint is being made. */
    const tr_world *to_encode; /* NULL if it has not changed */
    bool closes;
    uint64_t size;
} tr_checkpoint_world;

typedef struct tr_checkpoint {
    uint64_t number, tick;
    TR_VECTOR(tr_checkpoint_world) worlds;
    tr_commit_mark mark;

    /* Only while it is being made. */
    tr_player_store *players; /* or NULL */
    tr_string rows;
    pid_t child; /* or 0 */
    int pipe;
} tr_checkpoint;

/* Between ticks: fixes the state of the worlds `to_encode`. A forked child encodes and writes them, since its view of
 * memory stands still while the game goes on. Without `in_child` they are encoded now. The same happens if the system
 * refuses a fork; then it returns false, with errno. */
bool tr_checkpoint_take(tr_checkpoint *checkpoint, const tr_save_plan *plan, const char *saves, bool in_child);
/* Blocks until the checkpoint is durable, and then removes all but the newest `keep`. With a `keep` of 0 saving is off,
 * and there are only players. From any thread. */
tr_status tr_checkpoint_store(tr_checkpoint *checkpoint, const char *saves, uint32_t keep, tr_error *error);
void tr_checkpoint_free(tr_checkpoint *checkpoint);
