/* A reference is an id and needs no mending when its target comes or goes, but its holder is to hear of it. Without a
 * listener the index of references stays empty. */
#include "replication/replica/internal.h"

void tr_references_update(tr_replica_set *set, tr_replica_entry *holder, const tr_property *property) {
    if (!set->options.listener.on_update) return;
    tr_reference_index_set(&set->references, &holder->first_edge, (uintptr_t)holder, property,
                           tr_entry_at(holder, property->offset), NULL);
}

void tr_replica_set_hear_updates(tr_replica_set *set,
                                 void (*on_update)(void *, tr_replica *, const tr_change *, uint32_t)) {
    if (set->options.listener.on_update) return;
    set->options.listener.on_update = on_update;

    uint32_t cursor = 0;
    while (cursor < set->entries.count) {
        const tr_replica *replica = tr_replica_set_next(set, &cursor);
        for (uint32_t i = 0; i < replica->cls->property_count; i++) {
            const tr_property *property = replica->cls->properties[i];
            if (property->type->flags & TR_TYPE_HAS_REFS) tr_references_update(set, tr_entry_of(replica), property);
        }
    }
}

/* A listener cannot change the index, since it cannot make the replica set read, and discards wait. */
void tr_references_notify(tr_replica_set *set, tr_id target) {
    const tr_replica_set_listener *listener = &set->options.listener;
    for (uint32_t at = tr_reference_index_first(&set->references, target); at;
         at = set->references.edges.items[at].next) {
        const tr_ref_edge *edge = &set->references.edges.items[at];
        tr_replica_entry *holder = (tr_replica_entry *)edge->holder; // NOLINT(performance-no-int-to-ptr)
        if (holder->replica.id == target) continue;
        tr_change change = {.property = edge->property, .old_value = tr_entry_at(holder, edge->property->offset)};
        listener->on_update(listener->user, &holder->replica, &change, 1);
    }
}
