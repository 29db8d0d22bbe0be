/* What the calling thread is doing in a world, for a report of a crash, a hang or a misuse of the API. */
#pragma once

#include <troupe/world.h>

#include "base/export.h"

typedef struct tr_activity {
    const char *world; /* NULL outside any */
    uint64_t tick;
    const char *cls, *function; /* as in tr_running */
} tr_activity;

/* Marks the thread as running that world, or none. Returns the one before. */
TR_INTERNAL const tr_world *tr_activity_set_world(const tr_world *world);
const tr_world *tr_activity_world(void);
/* Safe in a signal handler. */
TR_INTERNAL tr_activity tr_activity_get(void);
