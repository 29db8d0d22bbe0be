/* Lag compensation: where things were as one client drew them, so that its shots can be judged by what it saw.
 *
 * A client draws each thing in the frame of what it is attached to or stands on, and each at its own delay. So a
 * history holds poses in a frame, and a rewind walks up the frames as the client did. Only what is recorded is rewound,
 * and what rests need not be recorded again. */
#pragma once

#include "base/memory.h"
#include "base/u64_map.h"
#include "replication/physics/shape.h"

/* Things are named by keys of the caller's choice, which are never 0. */
typedef struct tr_rewind_sample {
    tr_pose pose;
    uint64_t frame; /* what `pose` is relative to; 0 for the world */
    bool rides;     /* it stands or lies on that, and is not attached */
    bool keeps_aim; /* only its location is relative: a pawn does not turn with its base */
} tr_rewind_sample;

typedef struct tr_rewind_history {
    uint64_t key;
    uint64_t oldest, newest; /* ticks; outside them it is as at the nearer */
    uint32_t lag;            /* ticks by which clients draw it further back than the rest */
    tr_pose world;           /* the newest */
    bool is_frame;           /* these two are the caller's */
    uint8_t teleports;
    tr_rewind_sample samples[]; /* by tick, around a ring */
} tr_rewind_history;

typedef struct tr_rewind {
    uint32_t length; /* ticks */
    uint64_t tick;
    float *max_travel_m; /* the furthest that anything moved in each of those ticks */
    uint32_t lag_max;
    TR_VECTOR(tr_rewind_history *) histories, spare;
    tr_u64_map index_by_key;
} tr_rewind;

void tr_rewind_init(tr_rewind *rewind, uint32_t length);
void tr_rewind_free(tr_rewind *rewind);
/* Call it as each tick begins. */
void tr_rewind_begin_tick(tr_rewind *rewind, uint64_t tick);

/* NULL if it has none. */
tr_rewind_history *tr_rewind_find(const tr_rewind *rewind, uint64_t key);
/* As of the end of this tick. `world` is the same pose in the world, where `shape` is centred on it. */
tr_rewind_history *tr_rewind_record(tr_rewind *rewind, uint64_t key, tr_rewind_sample sample, tr_pose world,
                                    tr_shape shape, uint32_t lag);
/* Something that is rewound along with a frame has moved this far during this tick. */
void tr_rewind_note_travel(tr_rewind *rewind, float metres);
void tr_rewind_forget(tr_rewind *rewind, uint64_t key);

enum { TR_DRAWN_MAX = 4 };

/* What a client drew in one frame. */
typedef struct tr_rewind_view {
    double tick;
    uint64_t predicted; /* the key of the pawn that it drew in the present, or 0 */
    float unforeseen_m; /* how far that pawn may have been predicted past something that its client does not know of */
    /* A base that the pawn was about to board, or 0. It and the frames that it is in were drawn this share of the way
     * from their usual ticks to the present. */
    uint64_t led;
    float lead;
    /* Where it says that it drew a few things. That corrects the server's estimate, but by no more than a slow update
     * and a lost one can explain. The bound is the same on every connection, because a client can fake loss. */
    struct {
        uint64_t key;
        tr_vec3 location;
    } drawn[TR_DRAWN_MAX];
    uint32_t drawn_count;
} tr_rewind_view;

/* False if it, or a frame that it was in, has no history. */
bool tr_rewind_pose(const tr_rewind *rewind, const tr_rewind_view *view, uint64_t key, tr_pose *pose);
/* Nothing is further than this from where the view has it, so today's broad phase will do with this margin. */
float tr_rewind_margin_m(const tr_rewind *rewind, const tr_rewind_view *view);

/* A render tick in TR_VIEW_STEPS_PER_TICK, modulo 65,536. It names the frame in which an input was made. */
uint16_t tr_view_stamp(uint16_t view, uint64_t input_number);
/* A render tick as an input carries it, and back. `tick` is the server's, now. Reading gives `tick` for none. */
uint16_t tr_view_write(double render_tick, uint64_t input_number);
double tr_view_read(uint16_t view, uint64_t input_number, uint64_t tick);
