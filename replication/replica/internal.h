/* Inside a replica set. */
#pragma once

#include "base/u64_map.h"
#include "replication/call.h"
#include "replication/record.h"
#include "replication/reference_index.h"
#include "replication/replica/reorder_buffer.h"
#include "replication/replica/replica_set.h"
#include "replication/wire_container.h"

/* A replica and what the replica set needs to update it, followed by the object itself. A move reads and writes only
 * the last two cache lines, the second of which goes on to the object's first properties. */
typedef struct tr_replica_entry {
    tr_timed_pose first_pose;
    tr_wire_container *containers; /* by sequence, from the first that arrives with keys */
    uint32_t index;                /* among the replica set's entries */
    uint32_t first_edge;
    struct tr_replica_entry *next_spare;
    _Alignas(TR_CACHE_LINE) tr_replica replica;
    tr_pose_history history; /* from its second pose */
    const tr_layout *layout;
    _Alignas(tr_object) char object[];
} tr_replica_entry;

static inline tr_replica_entry *tr_entry_of(const tr_replica *replica) {
    return (tr_replica_entry *)((const char *)replica - offsetof(tr_replica_entry, replica));
}

/* A replica set's entries lie together, since each packet walks through them. Zeroed is empty. */
typedef struct tr_entry_pool {
    TR_VECTOR(void *) chunks;
    char *unused, *end;                 /* of the last chunk */
    tr_replica_entry **spare_by_layout; /* each a list, through `next_spare` */
} tr_entry_pool;

/* A large value being put together. */
typedef struct tr_reassembly {
    uint32_t serial, channel, missing;
    size_t size;
    uint8_t *bytes; /* with a byte for each fragment after them; NULL once applied */
} tr_reassembly;

/* What one record changed, until the listener has heard. */
typedef struct tr_change_set {
    TR_VECTOR(tr_change) changes;
    TR_VECTOR(tr_item_change) items;
    void *old_object; /* old values lie at their properties' offsets */
    size_t old_object_size;
} tr_change_set;

struct tr_replica_set {
    tr_link *link;
    tr_replica_set_info info;
    tr_close_reason *close_reason;
    tr_replica_set_options options;
    uint64_t now_ns;
    bool player_announced;
    tr_player_ids coming_player;
    tr_id coming_player_data;

    TR_VECTOR(tr_replica_entry *) channels, entries;
    tr_u64_map index_by_id;
    TR_VECTOR(tr_id) discarded;
    tr_history_pool histories;
    uint64_t state_ticks; /* how many ticks have brought records: the phase of the histories */
    tr_entry_pool pool;
    tr_reference_index references;
    tr_reassembly *reassemblies; /* by slot, from the first fragment */

    tr_change_set changed;
    tr_wire_container received, merged;
    TR_VECTOR(uint64_t) removed_keys;
    tr_string message;
    tr_frames frames;
    tr_replies replies;
    uint32_t reply_owed; /* the number of the call that is running, unless its reply is deferred; else 0 */
    tr_reorder_buffer reorder;
};

static inline void *tr_entry_at(const tr_replica_entry *entry, uint32_t offset) {
    return (char *)entry->object + offset;
}

/* replica_entry.c */

tr_replica_entry *tr_entry_create(tr_replica_set *set, const tr_layout *layout, tr_id id);
/* Tells the listener, and those who refer to it. */
void tr_entry_remove(tr_replica_set *set, tr_replica_entry *entry, tr_removal reason);
void tr_entry_destroy(tr_replica_set *set, tr_replica_entry *entry);

void tr_entry_pool_free(tr_entry_pool *pool);

/* records.c. False, here and below, if the input is malformed. */

bool tr_replica_set_read_records(tr_replica_set *set, tr_bit_reader *in, uint64_t tick);

/* fields.c */

/* A `full` list stands for the whole object, so what it leaves out goes back to its default. `is_new` entries also
 * take what is sent only once. */
bool tr_entry_read_fields(tr_replica_set *set, tr_replica_entry *entry, tr_bit_reader *in, bool full, bool is_new);
bool tr_entry_read_large_field(tr_replica_set *set, tr_replica_entry *entry, tr_bit_reader *in);

/* changes.c. It keeps nothing unless there is a listener. */

/* Before a property is written. */
void tr_changes_open(tr_replica_set *set, const tr_replica_entry *entry, const tr_property *property);
/* For the property last opened. */
void tr_changes_add_item(tr_replica_set *set, tr_item_change item);
/* Tells the listener of those that really differ, or of none if `entry` is NULL. */
void tr_changes_report(tr_replica_set *set, tr_replica_entry *entry);

/* references.c */

void tr_references_update(tr_replica_set *set, tr_replica_entry *holder, const tr_property *property);

/* The target has arrived, or gone. */
void tr_references_notify(tr_replica_set *set, tr_id target);

/* calls.c */

/* False if it waits for its object's state. */
bool tr_replica_set_take_call(tr_replica_set *set, tr_bytes message, bool reliable);
