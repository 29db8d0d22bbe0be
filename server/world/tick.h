/* The tick lists. Only objects that tick are in them. Zeroed is empty. */
#pragma once

#include <troupe/tick.h>

#include "base/memory.h"

enum { TR_TICK_GROUPS = TR_TICK_POST_UPDATE_WORK + 1 };

typedef struct tr_tick_entry {
    tr_object *object;           /* NULL once removed */
    const tr_function *function; /* its class's own Tick */
    uint64_t frame;              /* the last in which it had its turn */
    float interval_s, waited_s, dilation;
    bool when_paused, ends_when_finished;
    bool may_wait; /* a prerequisite of it may be one that ticks */
} tr_tick_entry;

typedef struct tr_tick_list {
    TR_VECTOR(tr_tick_entry) entries;
    uint32_t holes;
} tr_tick_list;

typedef struct tr_ticks {
    tr_tick_list groups[TR_TICK_GROUPS];
    TR_VECTOR(tr_object *) delayed; /* waiting for a prerequisite in a later group */
    uint64_t frame;
    float delta_s;
    bool paused;
    bool awaited_started; /* a prerequisite has begun to tick since the frame did */
} tr_ticks;

/* Adds, updates or removes the object's entry, as its stage and properties say. A new one starts next frame. */
void tr_ticks_refresh(tr_ticks *ticks, const void *object);
/* For a restore: takes every object off the lists, so that they can be put back in their saved order. */
void tr_ticks_clear(tr_ticks *ticks);
/* Adds it if it ticks, as having waited that long for its interval. */
void tr_ticks_resume(tr_ticks *ticks, const void *object, float waited_s);
void tr_ticks_begin_frame(tr_ticks *ticks, float delta_s, bool paused);
void tr_ticks_run(tr_ticks *ticks, tr_tick_group group);
uint32_t tr_ticks_count(const tr_ticks *ticks);
void tr_ticks_free(tr_ticks *ticks);
