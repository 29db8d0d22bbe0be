/* The recent values of something that the server moves, and what it looked like between them. */
#pragma once

#include <troupe/math.h>

#include "replication/prediction/clock.h"

enum { TR_TRACK_SAMPLES = 48, TR_TRACK_GAPS = 5 };

/* Whatever is blended, in one form: up to six numbers, and a rotation. */
typedef struct tr_blend {
    double numbers[6];
    tr_quat rotation;
} tr_blend;

typedef struct tr_track_sample {
    double tick;
    tr_blend value;
    uint64_t frame; /* for a place: the replica that it is attached to or rides, or 0 */
    bool rides;
    bool is_guess; /* it is what was drawn, and not what the server sent */
    bool snaps;    /* the one before is held until this one's tick */
} tr_track_sample;

typedef struct tr_track {
    tr_track_sample samples[TR_TRACK_SAMPLES];
    uint32_t count;               /* ever added */
    uint16_t gaps[TR_TRACK_GAPS]; /* between recent updates, in ticks */
    uint32_t gap_count;
    uint32_t least_interval; /* that the server declares; a tight budget makes the gaps longer */
    uint64_t updated_tick;
    bool never_extrapolates; /* set it after the start, for a value that must stay within what the server sent */
    double lag;              /* how far behind the clock's render tick it is shown, because it updates slowly */
    double rendered_tick;    /* the clock's, when it was last read */
    tr_track_sample shown;   /* what that gave */
} tr_track;

/* A moment of a track. `share` is above 1 past the newest sample. The pointers last until the track changes. */
typedef struct tr_track_span {
    const tr_track_sample *from, *to;
    double share;
} tr_track_span;

static inline bool tr_track_same_frame(const tr_track_sample *a, const tr_track_sample *b) {
    return a->frame == b->frame && a->rides == b->rides;
}

/* `interval` is the least number of ticks between its updates. */
void tr_track_start(tr_track *track, tr_track_sample sample, uint32_t interval);
void tr_track_set_interval(tr_track *track, uint32_t interval);
void tr_track_add(tr_track *track, const tr_clock *clock, tr_track_sample sample);
const tr_track_sample *tr_track_newest(const tr_track *track);
/* The usual number of ticks between its updates. */
uint32_t tr_track_interval(const tr_track *track);
/* What to draw now. */
tr_track_span tr_track_read(tr_track *track, const tr_clock *clock);
/* At a tick that may be yet to come, if it keeps to its course. */
tr_track_span tr_track_forecast(const tr_track *track, const tr_clock *clock, double tick);
tr_blend tr_track_blend(tr_track_span span);

/* Whether arriving at `location`, the first three numbers, is too sudden to have been travel. */
bool tr_track_is_teleport(const tr_track *track, const tr_clock *clock, uint64_t tick, tr_vec3 location);

/* The ticks between updates at a NetUpdateFrequency. Clients show the actor this much, less one, behind the others. */
uint32_t tr_update_interval(uint32_t tick_hz, double frequency_hz);
