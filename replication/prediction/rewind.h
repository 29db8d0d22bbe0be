/* Where colliders were at the end of recent ticks, so that a shot can be judged as its shooter saw it. Only those that
 * are given a buffer are rewound, and one that rests costs nothing. */
#pragma once

#include "replication/physics/scene.h"

typedef struct tr_rewind_buffer {
    uint64_t oldest, newest; /* ticks; outside them it is as at the nearer */
    uint32_t lag;            /* ticks by which clients show it further back than the rest */
    tr_pose poses[];         /* by tick, around a ring */
} tr_rewind_buffer;

typedef struct tr_rewind {
    uint32_t length; /* ticks */
    uint64_t tick;
    float *max_travel_m; /* the furthest that any buffer moved in each of those ticks */
    uint32_t lag_max;
    tr_rewind_buffer *(*buffer_of)(const tr_collider *collider); /* NULL for one without */
} tr_rewind;

void tr_rewind_init(tr_rewind *rewind, uint32_t length, tr_rewind_buffer *(*buffer_of)(const tr_collider *collider));
void tr_rewind_free(tr_rewind *rewind);
/* Call it as each tick begins. */
void tr_rewind_begin_tick(tr_rewind *rewind, uint64_t tick);

size_t tr_rewind_buffer_size(const tr_rewind *rewind);
/* Forgets the past: it has always been at `pose`. For a new buffer, and after a teleport. */
void tr_rewind_buffer_restart(const tr_rewind *rewind, tr_rewind_buffer *buffer, tr_pose pose);
void tr_rewind_buffer_record(tr_rewind *rewind, tr_rewind_buffer *buffer, tr_shape shape, tr_pose pose);

/* As tr_scene_sweep, with the colliders that have trails put back to `tick`. */
bool tr_rewind_sweep(const tr_rewind *rewind, const tr_scene *scene, double tick, const tr_probe *probe, tr_vec3 delta,
                     tr_contact *contact);

/* A render tick as an input carries it, and back. `tick` is the server's, now. Reading gives `tick` for none. */
uint16_t tr_view_write(double render_tick, uint64_t input_number);
double tr_view_read(uint16_t view, uint64_t input_number, uint64_t tick);
