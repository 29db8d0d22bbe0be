/* Inside an authority. A subject is an object as replication knows it: its policy, what it last published, and who
 * watches it. It outlives the object until the last client has let go. */
#pragma once

#include "base/prefetch.h"
#include "replication/authority/cell.h"
#include "replication/authority/connection.h"
#include "replication/authority/grid.h"
#include "replication/authority/moves.h"
#include "replication/call.h"

/* Schedules count in 1/65536 of a tick, so a rate that does not divide the tick rate does not drift. */
#define TR_SUBTICK_BITS 16

/* A subject unchanged for this many ticks drops out of its watchers' loops, and must stir them when it changes. */
#define TR_QUIET_TICKS 8

enum {
    TR_SUBJECT_PENDING = 1 << 0, /* touched, and waiting to be due */
    TR_SUBJECT_FORCED = 1 << 1,  /* due this tick, whatever its rate */
    TR_SUBJECT_FLUSHED = 1 << 2, /* what it publishes next also goes to connections that it is asleep to */
    TR_SUBJECT_PUBLISHED = 1 << 3,
    TR_SUBJECT_RECONSIDERED = 1 << 4,
    TR_SUBJECT_CALLED = 1 << 5, /* calls on it go out this tick */
    TR_SUBJECT_DYING = 1 << 6,  /* removed this tick, and relevant as before until its calls are out */
    TR_SUBJECT_GONE = 1 << 7,
    TR_SUBJECT_TORN_OFF = 1 << 8,
    TR_SUBJECT_TOUCHED = 1 << 9,    /* since the last check of writes */
    TR_SUBJECT_OVERSIZED = 1 << 10, /* and reported */
};

/* Three cache lines: what encoding a move reads, what else publishing reads, and the rest. */
typedef struct tr_subject {
    const tr_layout *layout; /* NULL in a free slot */
    tr_pose_history history; /* from its first move */
    tr_wire_pose pose;
    uint64_t pose_tick, fields_tick; /* of their last changes */

    const tr_object *object; /* NULL once removed */
    tr_cell *cells;
    uint64_t compared_subtick; /* when its last comparison was due */
    uint64_t active_tick;      /* of its last change, or write from outside its own tick, or its removal */
    uint32_t period_subticks, slow_period_subticks;
    uint32_t flags;
    float radius_m;
    tr_policy policy;

    tr_id id;
    uint32_t first_watcher;
    tr_net_index first_follower, next_follower, previous_follower;
} tr_subject;

/* One connection's entry for one subject, in that subject's list. */
typedef struct tr_watcher {
    tr_connection *connection;
    uint32_t channel;
    uint32_t next, previous; /* 0 is none */
} tr_watcher;

typedef struct tr_outgoing {
    tr_call_head head;
    tr_net_index net;      /* 0 in a reply about no object */
    tr_connection *target; /* NULL for a multicast */
    bool reliable, cancelled;
    uint32_t offset, size; /* of what follows the head, in outgoing_bytes */
} tr_outgoing;

typedef TR_VECTOR(tr_net_index) tr_net_list;
typedef TR_VECTOR(tr_cell *) tr_cell_pool;

struct tr_authority {
    tr_authority_options options;
    tr_authority_stats stats;
    uint64_t tick; /* the last published */

    TR_VECTOR(tr_subject) subjects;
    /* When each subject last changed. Every connection reads these each tick, so they lie together. */
    TR_VECTOR(uint64_t) changed_ticks;
    tr_u64_map net_by_id;
    tr_net_list free_nets, pending, reconsidered, dying;
    tr_u64_map everywhere, hooked; /* sets of nets */
    tr_grid grid, resting_grid;    /* the second is of those that are dormant */
    tr_moves moves;
    tr_cell_pool *free_cells; /* by layout */
    tr_history_pool histories;
    TR_VECTOR(tr_object *) shadows; /* by net, with check_writes: the values when it was last touched */
    tr_cell_scratch scratch;

    TR_VECTOR(tr_connection *) connections, observers;
    TR_VECTOR(tr_watcher) watchers;
    uint32_t free_watcher;
    TR_VECTOR(struct tr_snapshot *) snapshots;

    TR_VECTOR(tr_outgoing) outgoing;
    tr_string outgoing_bytes, message;
    tr_frames frames;
    tr_connection *caller;
};

static inline tr_subject *tr_subject_at(const tr_authority *authority, tr_net_index net) {
    return &authority->subjects.items[net];
}

static inline tr_vec3 tr_subject_location(const tr_subject *subject) {
    return tr_pose_location(&subject->layout->pose_format, &subject->pose);
}

static inline tr_grid *tr_subject_grid(tr_authority *authority, const tr_subject *subject) {
    return subject->policy.dormancy == TR_DORMANT_FOR_ALL ? &authority->resting_grid : &authority->grid;
}

/* Steps through a set of nets; gives 0 at the end. Start `cursor` at 0. */
static inline tr_net_index tr_net_set_next(const tr_u64_map *set, uint32_t *cursor) {
    while (set->count && *cursor < set->capacity) {
        const tr_u64_map_cell *cell = &set->cells[(*cursor)++];
        if (cell->value != TR_NONE) return (tr_net_index)cell->key;
    }
    return 0;
}

void tr_authority_report(const tr_authority *authority, tr_connection *connection, const char *format, ...)
    TR_PRINTF(3, 4);

/* subject.c */

/* Appends a free slot. */
tr_net_index tr_authority_add_slot(tr_authority *authority);
/* Its relevancy and audience are worked out again this tick, for everyone whom they may concern. */
void tr_subject_reconsider(tr_authority *authority, tr_net_index net);
void tr_subject_set_policy(tr_authority *authority, tr_net_index net, const tr_policy *given);
/* Takes a removed subject out of every index. Its followers are left without a leader. */
void tr_subject_bury(tr_authority *authority, tr_net_index net);
/* Frees its slot if it is gone and nobody watches it. */
void tr_subject_release(tr_authority *authority, tr_net_index net);
void tr_authority_forget(tr_authority *authority, tr_connection *connection);

/* publish.c */

void tr_subject_publish(tr_authority *authority, tr_net_index net, uint64_t tick);
/* Between comparisons, as of `tick`. */
uint32_t tr_subject_period(const tr_authority *authority, const tr_subject *subject, uint64_t tick);
/* Where a field's value comes from: the object, or the class defaults while a custom condition is off. */
const void *tr_subject_source(const tr_subject *subject, const tr_field *field);
tr_wire_pose tr_subject_current_pose(const tr_subject *subject);

/* check.c */

void tr_authority_check_writes(tr_authority *authority);
void tr_subject_free_shadow(tr_authority *authority, tr_net_index net);
