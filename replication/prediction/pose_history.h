/* Where colliders were at the end of recent ticks, so that a shot can be judged as its shooter saw it. Only those that
 * are given a trail are rewound, and one that rests costs nothing. */
#pragma once

#include "replication/physics/scene.h"

typedef struct tr_trail {
    uint64_t oldest, newest; /* ticks; outside them it is as at the nearer */
    uint32_t lag;            /* ticks by which clients show it further back than the rest */
    tr_pose poses[];         /* by tick, around a ring */
} tr_trail;

typedef struct tr_history {
    uint32_t length; /* ticks */
    uint64_t tick;
    float *strides; /* the furthest that any trail moved in each of those ticks */
    uint32_t lag_max;
    tr_trail *(*trail_of)(const tr_collider *collider); /* NULL for one without */
} tr_history;

void tr_history_init(tr_history *history, uint32_t length, tr_trail *(*trail_of)(const tr_collider *collider));
void tr_history_free(tr_history *history);
/* Call it as each tick begins. */
void tr_history_begin_tick(tr_history *history, uint64_t tick);

size_t tr_trail_size(const tr_history *history);
/* Forgets the past: it has always been at `pose`. For a new trail, and after a teleport. */
void tr_trail_restart(const tr_history *history, tr_trail *trail, tr_pose pose);
void tr_trail_record(tr_history *history, tr_trail *trail, tr_shape shape, tr_pose pose);

/* As tr_scene_sweep, with the colliders that have trails put back to `tick`. */
bool tr_history_sweep(const tr_history *history, const tr_scene *scene, double tick, const tr_probe *probe,
                      tr_vec3 delta, tr_contact *contact);

/* A render tick as an input carries it, and back. `tick` is the server's, now. Reading gives `tick` for none. */
uint16_t tr_view_write(double render_tick, uint64_t input_number);
double tr_view_read(uint16_t view, uint64_t input_number, uint64_t tick);
