/* An authority's fields, for the files of this folder. */
#pragma once

#include "base/block_pool.h"
#include "base/prefetch.h"
#include "replication/authority/backpressure.h"
#include "replication/authority/disclosure.h"
#include "replication/authority/freeze.h"
#include "replication/authority/gradual_encode.h"
#include "replication/authority/grid.h"
#include "replication/authority/line_of_sight.h"
#include "replication/authority/move_cache.h"
#include "replication/authority/net_object.h"
#include "replication/authority/pose_tuner.h"
#include "replication/authority/warm_memory.h"
#include "replication/authority/watchers.h"
#include "replication/authority/write_check.h"
#include "replication/call.h"
#include "replication/reference_index.h"

/* A call or reply that waits for the end of the tick. */
typedef struct tr_outgoing {
    tr_call_head head;
    tr_net_index net;      /* 0 in a reply about no object */
    tr_connection *target; /* NULL for a multicast */
    uint64_t caller_id;    /* if it is relayed: the client whose call made it */
    bool reliable, cancelled, is_relayed;
    uint32_t offset, size;         /* of what follows the head, in outgoing_bytes */
    uint32_t first_ref, ref_count; /* in outgoing_refs */
} tr_outgoing;

/* An id in a waiting call's arguments, which some recipients may not be told. */
typedef struct tr_outgoing_ref {
    uint32_t offset;  /* in outgoing_bytes */
    tr_net_index net; /* 0 if the authority does not have it */
} tr_outgoing_ref;

typedef enum tr_comparison_outcome {
    TR_COMPARED_GONE,
    TR_COMPARED_NOT_DUE,
    TR_COMPARED_SAME,
    TR_COMPARED_MOVED,   /* and published, but for the grid and the lists */
    TR_COMPARED_IN_PART, /* it is due, and the world's thread must publish it */
} tr_comparison_outcome;

/* What is left to do for a pending object, so that the world's thread seldom has to read that. */
typedef struct tr_comparison {
    tr_vec3 location;
    float radius_m;
    uint8_t outcome; /* tr_comparison_outcome */
    bool is_in_grid, is_watched;
} tr_comparison;

typedef TR_VECTOR(tr_net_index) tr_net_list;
struct tr_authority {
    tr_authority_options options;
    tr_authority_stats stats;
    uint64_t tick; /* the last published */

    TR_VECTOR(tr_net_object) net_objects;
    /* When each net object last changed. Every connection reads these each tick, so they lie together. */
    TR_VECTOR(uint64_t) changed_ticks;
    TR_VECTOR(tr_net_object_extra) extras;
    tr_u64_map net_by_id;
    tr_reference_index references; /* of the published values */
    tr_net_list free_nets, pending, relevancy_dirty, dying;
    tr_net_list woken; /* those that were quiet and have changed, whose channels are not yet active again */
    TR_VECTOR(tr_comparison) comparisons; /* by place in `pending`, while it publishes */
    tr_u64_map everywhere, hooked;        /* sets of nets: those of scope ALWAYS, and those with a hook */
    tr_grid grid, dormant_grid;           /* apart, so that a viewer at rest never reads the second */
    tr_move_cache move_cache;
    tr_pose_tuner pose_tuner;
    tr_block_pool *free_shadows; /* by layout */
    bool *has_moved;             /* by layout: whether any of its objects has */
    tr_history_pool histories;
    tr_write_check write_check;
    tr_shadow_scratch scratch;
    tr_gradual_encodes gradual;
    tr_warm_memory warm_memory;
    tr_disclosed_field disclosed;
    tr_freezer freezer;
    tr_sight sight;
    uint32_t entries_left; /* in this tick */
    uint32_t entry_slowing;

    TR_VECTOR(tr_connection *) connections, observers;
    tr_watchers watchers;
    TR_VECTOR(struct tr_encoded_value *) encoded_values;

    TR_VECTOR(tr_outgoing) outgoing;
    TR_VECTOR(tr_outgoing_ref) outgoing_refs;
    tr_string outgoing_bytes, message;
    tr_frames frames;
    tr_connection *caller;
    const tr_rpc *called;              /* what `caller` is running */
    struct tr_incoming_call *incoming; /* while its body runs */
    tr_backpressure backpressure;
};

static inline tr_net_object *tr_net_object_at(const tr_authority *authority, tr_net_index net) {
    return &authority->net_objects.items[net];
}

/* 0 unless a living object has that id. */
static inline tr_net_index tr_authority_find(const tr_authority *authority, tr_id id) {
    uint32_t net = tr_u64_map_get(&authority->net_by_id, id);
    return net == TR_NONE ? 0 : net;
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
