/* A net object is an object as replication knows it: its policy, its shadow state (what it last published), and its
 * watchers (the connections that have a channel for it). It outlives the object until the last client has let go.
 *
 *     add --> new --first publish--> PUBLISHED --remove--> DYING --calls sent--> GONE --no watcher left--> slot freed
 */
#pragma once

#include <stdatomic.h>

#include "replication/authority/connection.h"
#include "replication/authority/shadow_field.h"

/* Schedules count in 1/65536 of a tick, so a rate that does not divide the tick rate does not drift. */
#define TR_SUBTICK_BITS 16

/* Once an object has been unchanged for this many ticks, its channels go inactive. Its next change activates them. */
#define TR_QUIET_TICKS 8

enum {
    TR_NET_PENDING = 1 << 0, /* touched, and waiting to be due */
    TR_NET_FORCED = 1 << 1,  /* due this tick, whatever its rate */
    TR_NET_FLUSHED = 1 << 2, /* what it publishes next also goes to connections that it is dormant to */
    TR_NET_PUBLISHED = 1 << 3,
    TR_NET_RELEVANCY_DIRTY = 1 << 4,
    TR_NET_CALLED = 1 << 5, /* calls on it go out this tick */
    TR_NET_DYING = 1 << 6,  /* removed this tick, and relevant as before until its calls are out */
    TR_NET_GONE = 1 << 7,
    TR_NET_TORN_OFF = 1 << 8,
    TR_NET_HOLDS_WRITES = 1 << 9, /* its own tick may have written what has not been published, on purpose */
    TR_NET_OVERSIZED = 1 << 10,   /* and reported */
    TR_NET_PINNED = 1 << 11,      /* some channel of it is, so publishing keeps what it overwrites */
};

/* One cache line has what encoding a move reads, the next what publishing reads, and the third the rest. */
typedef struct tr_net_object {
    const tr_layout *layout; /* NULL in a free slot */
    tr_pose_history history; /* from its first move */
    tr_wire_pose pose;
    uint64_t pose_tick, fields_tick; /* of their last changes */

    const tr_object *object; /* NULL once removed */
    tr_shadow_field *shadows;
    uint64_t compared_subtick; /* when its last comparison was due */
    uint64_t active_tick;      /* of its last change, or write from outside its own tick, or its removal */
    uint32_t period_subticks, slow_period_subticks;
    uint32_t flags;
    float radius_m;
    tr_policy policy;

    tr_id id;
    uint32_t watchers;
    tr_net_index first_child, next_sibling, previous_sibling;
} tr_net_object;

/* What most ticks do not read. */
typedef struct tr_net_object_extra {
    uint32_t pins;
    uint32_t first_edge; /* in the index of references */
    bool is_queued_for_check;
    atomic_bool was_withheld; /* its id may have been, from some client. Any thread that writes packets sets this */
    uint32_t undo;            /* 1 + its place in this tick's undo log, or 0 */
} tr_net_object_extra;

static inline tr_vec3 tr_net_object_location(const tr_net_object *net_object) {
    if (tr_pose_is_unusual(&net_object->pose))
        return tr_pose_nearest_location(&net_object->layout->pose_format, &net_object->pose);
    return tr_pose_location(&net_object->layout->pose_format, &net_object->pose);
}

/* Appends a free slot. */
tr_net_index tr_authority_add_slot(tr_authority *authority);
/* Its relevancy and audience are worked out again this tick, for everyone whom they may concern. */
void tr_net_object_mark_relevancy_dirty(tr_authority *authority, tr_net_index net);
void tr_net_object_set_policy(tr_authority *authority, tr_net_index net, const tr_policy *given);
/* Takes a removed net object out of every index. Its children are left without a parent. */
void tr_net_object_finalize_removal(tr_authority *authority, tr_net_index net);
/* Frees its slot if it is gone and nobody watches it. */
void tr_net_object_release(tr_authority *authority, tr_net_index net);
/* Takes the connection out of every policy that names it. */
void tr_authority_forget(tr_authority *authority, tr_connection *connection);
