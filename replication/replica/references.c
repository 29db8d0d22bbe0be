/* A reference is an id and needs no mending when its target comes or goes, but its holder is to hear of it. This is
 * the index from targets to holders. Without a listener it stays empty. */
#include "replication/replica/internal.h"

static void collect(tr_reference_index *index, const tr_type *type, const void *value) {
    if (!(type->flags & TR_TYPE_HAS_REFS)) return;
    if (type->kind == TR_KIND_REF && ((const tr_ref *)value)->bits)
        tr_vector_push(&index->found, ((const tr_ref *)value)->bits);
    for (uint32_t i = 0; tr_kind_is_sequence(type->kind) && i < tr_sequence_count(type, value); i++) {
        if (type->key) collect(index, type->key, tr_map_key_at(type, value, i));
        collect(index, type->element, tr_sequence_at(type, value, i));
    }
    for (uint32_t i = 0; !type->element && type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        collect(index, member->type, (const char *)value + member->offset);
    }
}

static void add_edge(tr_reference_index *index, tr_replica_entry *holder, const tr_property *property, tr_id target) {
    uint32_t first = tr_u64_map_get(&index->first_by_target, target);
    if (first == TR_NONE) first = 0;
    /* A property's edges are added together, so an earlier edge to the same target is first in that target's list. */
    if (first && index->edges.items[first].holder == holder && index->edges.items[first].property == property) return;

    if (index->edges.count == 0) tr_vector_push(&index->edges, (tr_ref_edge){0});
    if (!index->free_edge) {
        index->free_edge = index->edges.count;
        tr_vector_push(&index->edges, (tr_ref_edge){0});
    }
    uint32_t at = index->free_edge;
    index->free_edge = index->edges.items[at].next;
    index->edges.items[at] = (tr_ref_edge){target, holder, property, holder->first_edge, first, 0};
    if (first) index->edges.items[first].previous = at;
    holder->first_edge = at;
    tr_u64_map_put(&index->first_by_target, target, at);
}

/* Those of one property, or with NULL all. */
static void remove_edges(tr_reference_index *index, tr_replica_entry *holder, const tr_property *property) {
    for (uint32_t *place = &holder->first_edge; *place;) {
        uint32_t at = *place;
        tr_ref_edge *edge = &index->edges.items[at];
        if (property && edge->property != property) {
            place = &edge->next_of_holder;
            continue;
        }
        *place = edge->next_of_holder;
        if (edge->next) index->edges.items[edge->next].previous = edge->previous;
        if (edge->previous) {
            index->edges.items[edge->previous].next = edge->next;
        } else if (edge->next) {
            tr_u64_map_put(&index->first_by_target, edge->target, edge->next);
        } else {
            tr_u64_map_remove(&index->first_by_target, edge->target);
        }
        edge->next = index->free_edge;
        index->free_edge = at;
    }
}

void tr_references_update(tr_replica_set *set, tr_replica_entry *holder, const tr_property *property) {
    tr_reference_index *index = &set->references;
    if (!set->options.listener.on_update) return;
    remove_edges(index, holder, property);
    collect(index, property->type, tr_entry_at(holder, property->offset));
    while (index->found.count) add_edge(index, holder, property, tr_vector_pop(&index->found));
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

void tr_references_drop(tr_replica_set *set, tr_replica_entry *holder) {
    remove_edges(&set->references, holder, NULL);
}

/* A listener cannot change the index, since it cannot make the replica set read, and discards wait. */
void tr_references_notify(tr_replica_set *set, tr_id target) {
    const tr_replica_set_listener *listener = &set->options.listener;
    uint32_t at = tr_u64_map_get(&set->references.first_by_target, target);
    for (; at != TR_NONE && at != 0; at = set->references.edges.items[at].next) {
        const tr_ref_edge *edge = &set->references.edges.items[at];
        if (edge->holder->replica.id == target) continue;
        tr_change change = {.property = edge->property, .old_value = tr_entry_at(edge->holder, edge->property->offset)};
        listener->on_update(listener->user, &edge->holder->replica, &change, 1);
    }
}

void tr_references_free(tr_reference_index *index) {
    tr_vector_free(&index->edges);
    tr_vector_free(&index->found);
    tr_u64_map_free(&index->first_by_target);
}
