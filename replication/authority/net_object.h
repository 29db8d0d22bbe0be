/* Inside an authority. A net object is an object as replication knows it: its policy, what it last published, and who
 * watches it. It outlives the object until the last client has let go. */
#pragma once

#include "base/prefetch.h"
#include "replication/authority/connection.h"
#include "replication/authority/grid.h"
#include "replication/authority/move_cache.h"
#include "replication/authority/shadow_field.h"
#include "replication/call.h"

/* Schedules count in 1/65536 of a tick, so a rate that does not divide the tick rate does not drift. */
#define TR_SUBTICK_BITS 16

/* A net object unchanged for this many ticks drops out of its watchers' loops, and must stir them when it changes. */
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
    TR_NET_TOUCHED = 1 << 9,    /* since the last check of writes */
    TR_NET_OVERSIZED = 1 << 10, /* and reported */
};

/* Three cache lines: what encoding a move reads, what else publishing reads, and the rest. */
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
    uint32_t first_watcher;
    tr_net_index first_child, next_sibling, previous_sibling;
} tr_net_object;

/* One connection's channel for one net object, in that net object's list. */
typedef struct tr_watcher {
    tr_connection *connection;
    uint32_t channel_id;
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
typedef TR_VECTOR(tr_shadow_field *) tr_shadow_pool;

struct tr_authority {
    tr_authority_options options;
    tr_authority_stats stats;
    uint64_t tick; /* the last published */

    TR_VECTOR(tr_net_object) net_objects;
    /* When each net object last changed. Every connection reads these each tick, so they lie together. */
    TR_VECTOR(uint64_t) changed_ticks;
    tr_u64_map net_by_id;
    tr_net_list free_nets, pending, relevancy_dirty, dying;
    tr_u64_map everywhere, hooked; /* sets of nets */
    tr_grid grid, dormant_grid;    /* the second is of those that are dormant */
    tr_move_cache move_cache;
    tr_shadow_pool *free_shadows; /* by layout */
    tr_history_pool histories;
    TR_VECTOR(tr_object *) last_seen; /* by net, with check_writes: the values when it was last touched */
    tr_shadow_scratch scratch;

    TR_VECTOR(tr_connection *) connections, observers;
    TR_VECTOR(tr_watcher) watchers;
    uint32_t free_watcher;
    TR_VECTOR(struct tr_encoded_value *) encoded_values;

    TR_VECTOR(tr_outgoing) outgoing;
    tr_string outgoing_bytes, message;
    tr_frames frames;
    tr_connection *caller;
};

static inline tr_net_object *tr_net_object_at(const tr_authority *authority, tr_net_index net) {
    return &authority->net_objects.items[net];
}

static inline tr_vec3 tr_net_object_location(const tr_net_object *net_object) {
    return tr_pose_location(&net_object->layout->pose_format, &net_object->pose);
}

static inline tr_grid *tr_net_object_grid(tr_authority *authority, const tr_net_object *net_object) {
    return net_object->policy.dormancy == TR_DORMANT_FOR_ALL ? &authority->dormant_grid : &authority->grid;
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

/* net object.c */

/* Appends a free slot. */
tr_net_index tr_authority_add_slot(tr_authority *authority);
/* Its relevancy and audience are worked out again this tick, for everyone whom they may concern. */
void tr_net_object_mark_relevancy_dirty(tr_authority *authority, tr_net_index net);
void tr_net_object_set_policy(tr_authority *authority, tr_net_index net, const tr_policy *given);
/* Takes a removed net object out of every index. Its children are left without a parent. */
void tr_net_object_finalize_removal(tr_authority *authority, tr_net_index net);
/* Frees its slot if it is gone and nobody watches it. */
void tr_net_object_release(tr_authority *authority, tr_net_index net);
void tr_authority_forget(tr_authority *authority, tr_connection *connection);

/* publish.c */

void tr_net_object_publish(tr_authority *authority, tr_net_index net, uint64_t tick);
/* Between comparisons, as of `tick`. */
uint32_t tr_net_object_period(const tr_authority *authority, const tr_net_object *net_object, uint64_t tick);
/* Where a field's value comes from: the object, or the class defaults while a custom condition is off. */
const void *tr_net_object_source(const tr_net_object *net_object, const tr_field *field);
tr_wire_pose tr_net_object_current_pose(const tr_net_object *net_object);

/* check.c */

void tr_authority_check_writes(tr_authority *authority);
void tr_net_object_free_shadow(tr_authority *authority, tr_net_index net);
