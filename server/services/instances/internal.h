/* The state of the instances service, for the files of this folder alone. */
#pragma once

#include "server/services/instances/instances.h"
#include "server/services/instances/level_cache.h"

/* A TR_JOB_OPEN that is under way. It takes a step in each tick. */
typedef struct tr_opening {
    tr_job *job;
    tr_hosted_world *from; /* NULL for an operator's, and once that world has closed */
    tr_waiter waiter;      /* an operator's */
    tr_hosted_world *to;   /* NULL until it is found or opened, and again if it closes */
    bool has_opened;       /* `to`, rather than found it */
    uint64_t began_ns;
} tr_opening;

typedef struct tr_close_waiter {
    const tr_hosted_world *hosted;
    tr_waiter waiter;
} tr_close_waiter;

typedef struct tr_instances {
    tr_host *host;
    tr_level_cache *levels;
    TR_VECTOR(tr_opening) openings; /* oldest first */
    TR_VECTOR(tr_close_waiter) close_waiters;
    tr_job_list taken; /* these two are scratch */
    TR_VECTOR(tr_world *) worlds;
} tr_instances;

/* opening.c */

void tr_openings_take(tr_instances *self, tr_hosted_world *from);
void tr_openings_advance(tr_instances *self);
void tr_openings_forget_world(tr_instances *self, const tr_hosted_world *hosted);
bool tr_openings_await_world(const tr_instances *self, const tr_hosted_world *hosted);
/* An operator is told. A game is not: its save holds that it waits. */
void tr_openings_abandon(tr_instances *self);
