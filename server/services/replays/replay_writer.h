/* A world being turned into a replay's bytes. It touches no file. */
#pragma once

#include "server/services/replays/segment.h"
#include "server/world/hosting.h"

typedef struct tr_replay_writer {
    tr_authority *authority;
    tr_schema *schema;
    tr_writer *writer;
    uint32_t tick_hz;
    tr_segment playing, next;
    uint64_t tick, next_began_tick;
    uint64_t next_budget;    /* bytes a tick */
    uint32_t patience_ticks; /* that the next segment has left to catch up */
} tr_replay_writer;

/* Between ticks. Each of these appends to `out`. */
void tr_replay_writer_start(tr_replay_writer *recording, const tr_game *game, const tr_world *world, uint64_t unix_s,
                            tr_string *out);
/* After each tick. It fails if the observer was closed. */
tr_status tr_replay_writer_add_tick(tr_replay_writer *recording, uint64_t tick, uint64_t checkpoint_ticks,
                                    tr_string *out, tr_error *error);
/* Before the world is destroyed. */
void tr_replay_writer_end(tr_replay_writer *recording, tr_string *out);
