/* An authority's fields, for the files of this folder. */
#pragma once

#include "base/block_pool.h"
#include "base/prefetch.h"
#include "replication/authority/grid.h"
#include "replication/authority/move_cache.h"
#include "replication/authority/net_object.h"
#include "replication/call.h"

/* A call or reply that waits for the end of the tick. */
typedef struct tr_outgoing {
    tr_call_head head;
    tr_net_index net;      /* 0 in a reply about no object */
    tr_connection *target; /* NULL for a multicast */
    bool reliable, cancelled;
    uint32_t offset, size; /* of what follows the head, in outgoing_bytes */
} tr_outgoing;

typedef TR_VECTOR(tr_net_index) tr_net_list;
struct tr_authority {
    tr_authority_options options;
    tr_authority_stats stats;
    uint64_t tick; /* the last published */

    TR_VECTOR(tr_net_object) net_objects;
    /* When each net object last changed. Every connection reads these each tick, so they lie together. */
    TR_VECTOR(uint64_t) changed_ticks;
    tr_u64_map net_by_id;
    tr_net_list free_nets, pending, relevancy_dirty, dying;
    tr_u64_map everywhere, hooked; /* sets of nets: those of scope ALWAYS, and those with a hook */
    tr_grid grid, dormant_grid;    /* apart, so that a viewer at rest never reads the second */
    tr_move_cache move_cache;
    tr_block_pool *free_shadows; /* by layout */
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
