/* What the recorder and the player of replays agree on. docs/operations/storage.md gives the bytes.
 *
 * A segment is what one observer is sent, from nothing. Each checkpoint is a new segment: it runs beside the old one
 * until it holds the whole world, and then takes over. */
#pragma once

#include "base/checked_record.h"

#define TR_REPLAY_TAG "troupe-replay"

enum { TR_REPLAY_VERSION = 1 };

/* After the head, each item is [kind, tick, [payloads]]. */
typedef enum tr_replay_item {
    TR_REPLAY_TICK,       /* for the segment that is playing */
    TR_REPLAY_NEXT,       /* for the segment that is getting ready */
    TR_REPLAY_CHECKPOINT, /* that one takes over */
    TR_REPLAY_END,
} tr_replay_item;
