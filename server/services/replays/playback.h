/* Plays a replay's bytes into replicas. It needs no game module, and trusts nothing. */
#pragma once

#include "replication/replica/replica_set.h"

typedef struct tr_playback tr_playback;

typedef enum tr_replay_ending {
    TR_REPLAY_WHOLE,
    TR_REPLAY_CUT_SHORT, /* by a crash, or because it is still being written */
    TR_REPLAY_DAMAGED,
} tr_replay_ending;

/* Of the part that can be played. */
typedef struct tr_replay_summary {
    tr_string world, level;
    uint64_t started_unix_s, first_tick, last_tick;
    uint32_t tick_hz, checkpoints;
    size_t good_bytes;
    tr_replay_ending ending;
    tr_schema *schema;
} tr_replay_summary;

/* The bytes must outlive it. It checks every checksum. NULL unless at least one tick can be played. Seek first. */
tr_playback *tr_playback_open(tr_bytes bytes, tr_error *error);
void tr_playback_close(tr_playback *playback);
const tr_replay_summary *tr_playback_summary(const tr_playback *playback);

/* Goes to the end of a tick from the checkpoint before it. TR_ERR_RANGE for a tick that it does not hold. */
tr_status tr_playback_seek(tr_playback *playback, uint64_t tick, tr_error *error);
/* Plays on to the end of a later tick. Of the listener, it calls on_spawn, on_update, on_remove and on_call. */
tr_status tr_playback_advance(tr_playback *playback, uint64_t tick, const tr_replica_set_listener *listener,
                              tr_error *error);
uint64_t tr_playback_tick(const tr_playback *playback);
/* It is another one, with other replicas, after each checkpoint. */
const tr_replica_set *tr_playback_mirror(const tr_playback *playback);
