/* Inside a mirror. */
#pragma once

#include "base/u64_map.h"
#include "replication/call.h"
#include "replication/list.h"
#include "replication/record.h"
#include "replication/replica/replica_set.h"

/* A replica and what the mirror needs to update it, followed by the object itself. A move reads and writes only the
 * last two cache lines, the second of which goes on to the object's first properties. */
typedef struct tr_copy {
    tr_timed_pose first_pose;
    tr_list *lists; /* by sequence, from the first that arrives with keys */
    uint32_t index; /* among the mirror's copies */
    uint32_t first_link;
    struct tr_copy *next_spare;
    _Alignas(TR_CACHE_LINE) tr_replica replica;
    tr_pose_history history; /* from its second pose */
    const tr_layout *layout;
    _Alignas(tr_object) char object[];
} tr_copy;

static inline tr_copy *tr_copy_of(const tr_replica *replica) {
    return (tr_copy *)((const char *)replica - offsetof(tr_copy, replica));
}

/* A mirror's copies lie together, since each packet walks through them. Zeroed is empty. */
typedef struct tr_copy_pool {
    TR_VECTOR(void *) chunks;
    char *unused, *end;        /* of the last chunk */
    tr_copy **spare_by_layout; /* each a list, through `next_spare` */
} tr_copy_pool;

/* A reference that a property holds. It is in two lists: its holder's, and that of all links to its target. */
typedef struct tr_link_node {
    tr_id target;
    tr_copy *holder;
    const tr_property *property;
    uint32_t next_of_holder, next, previous; /* 0 is none */
} tr_link_node;

typedef struct tr_reference_index {
    TR_VECTOR(tr_link_node) nodes;
    uint32_t free_node;
    tr_u64_map first_by_target;
    TR_VECTOR(tr_id) found;
} tr_reference_index;

/* A stream being put together. */
typedef struct tr_assembly {
    uint32_t serial, channel, missing;
    size_t size;
    uint8_t *bytes; /* with a byte for each piece after them; NULL once applied */
} tr_assembly;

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
    tr_close_reason *closure;
    tr_replica_set_options options;
    uint64_t now_ns;
    bool player_announced;
    tr_player_ids coming_player;

    TR_VECTOR(tr_copy *) channels, copies;
    tr_u64_map index_by_id;
    TR_VECTOR(tr_id) discarded;
    tr_history_pool histories;
    uint64_t state_ticks; /* how many ticks have brought records: the phase of the histories */
    tr_copy_pool pool;
    tr_reference_index references;
    tr_assembly *assemblies; /* by lane, from the first piece */

    tr_change_set changed;
    tr_list received, merged;
    TR_VECTOR(uint64_t) removed_keys;
    tr_string message;
    tr_frames frames;
    tr_replies replies;
};

static inline void *tr_copy_at(const tr_copy *copy, uint32_t offset) {
    return (char *)copy->object + offset;
}

/* copy.c */

tr_copy *tr_copy_create(tr_replica_set *mirror, const tr_layout *layout, tr_id id);
/* Tells the listener, and those who refer to it. */
void tr_copy_remove(tr_replica_set *mirror, tr_copy *copy, tr_removal reason);
void tr_copy_destroy(tr_replica_set *mirror, tr_copy *copy);

void tr_copy_pool_free(tr_copy_pool *pool);

/* records.c. False, here and below, if the input is malformed. */

bool tr_replica_set_read_records(tr_replica_set *mirror, tr_bit_reader *in, uint64_t tick);

/* fields.c */

/* A `full` list stands for the whole object, so what it leaves out goes back to its default. `is_new` copies also
 * take what is sent only once. */
bool tr_copy_read_fields(tr_replica_set *mirror, tr_copy *copy, tr_bit_reader *in, bool full, bool is_new);
bool tr_copy_read_streamed_field(tr_replica_set *mirror, tr_copy *copy, tr_bit_reader *in);

/* changes.c. It keeps nothing unless there is a listener. */

/* Before a property is written. */
void tr_changes_open(tr_replica_set *mirror, const tr_copy *copy, const tr_property *property);
/* For the property last opened. */
void tr_changes_add_item(tr_replica_set *mirror, tr_item_change item);
/* Tells the listener of those that really differ, or of none if `copy` is NULL. */
void tr_changes_report(tr_replica_set *mirror, tr_copy *copy);

/* references.c */

void tr_references_update(tr_replica_set *mirror, tr_copy *holder, const tr_property *property);
void tr_references_drop(tr_replica_set *mirror, tr_copy *holder);
/* The target has arrived, or gone. */
void tr_references_notify(tr_replica_set *mirror, tr_id target);
void tr_references_free(tr_reference_index *index);

/* calls.c */

/* False if it waits for its object's state. */
bool tr_replica_set_take_call(tr_replica_set *mirror, tr_bytes message, bool reliable);
