/* A reference is an id and needs no mending when its target comes or goes, but its holder is to hear of it. This is
 * the index from targets to holders. Without a listener it stays empty. */
#include "replication/replica/state.h"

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

static void add_link(tr_reference_index *index, tr_copy *holder, const tr_property *property, tr_id target) {
    uint32_t first = tr_u64_map_get(&index->first_by_target, target);
    if (first == TR_NONE) first = 0;
    /* A property's links are added together, so one that repeats a target finds its twin at the front. */
    if (first && index->nodes.items[first].holder == holder && index->nodes.items[first].property == property) return;

    if (index->nodes.count == 0) tr_vector_push(&index->nodes, (tr_link_node){0});
    if (!index->free_node) {
        index->free_node = index->nodes.count;
        tr_vector_push(&index->nodes, (tr_link_node){0});
    }
    uint32_t at = index->free_node;
    index->free_node = index->nodes.items[at].next;
    index->nodes.items[at] = (tr_link_node){target, holder, property, holder->first_link, first, 0};
    if (first) index->nodes.items[first].previous = at;
    holder->first_link = at;
    tr_u64_map_put(&index->first_by_target, target, at);
}

/* Those of one property, or with NULL all. */
static void remove_links(tr_reference_index *index, tr_copy *holder, const tr_property *property) {
    for (uint32_t *place = &holder->first_link; *place;) {
        uint32_t at = *place;
        tr_link_node *node = &index->nodes.items[at];
        if (property && node->property != property) {
            place = &node->next_of_holder;
            continue;
        }
        *place = node->next_of_holder;
        if (node->next) index->nodes.items[node->next].previous = node->previous;
        if (node->previous) {
            index->nodes.items[node->previous].next = node->next;
        } else if (node->next) {
            tr_u64_map_put(&index->first_by_target, node->target, node->next);
        } else {
            tr_u64_map_remove(&index->first_by_target, node->target);
        }
        node->next = index->free_node;
        index->free_node = at;
    }
}

void tr_references_update(tr_replica_set *mirror, tr_copy *holder, const tr_property *property) {
    tr_reference_index *index = &mirror->references;
    if (!mirror->options.listener.on_update) return;
    remove_links(index, holder, property);
    collect(index, property->type, tr_copy_at(holder, property->offset));
    while (index->found.count) add_link(index, holder, property, tr_vector_pop(&index->found));
}

void tr_replica_set_hear_updates(tr_replica_set *mirror,
                                 void (*on_update)(void *, tr_replica *, const tr_change *, uint32_t)) {
    if (mirror->options.listener.on_update) return;
    mirror->options.listener.on_update = on_update;

    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_replica_set_next(mirror, &cursor));) {
        for (uint32_t i = 0; i < replica->cls->property_count; i++) {
            const tr_property *property = replica->cls->properties[i];
            if (property->type->flags & TR_TYPE_HAS_REFS) tr_references_update(mirror, tr_copy_of(replica), property);
        }
    }
}

void tr_references_drop(tr_replica_set *mirror, tr_copy *holder) {
    remove_links(&mirror->references, holder, NULL);
}

/* A listener cannot change the index, since it cannot make the mirror read, and discards wait. */
void tr_references_notify(tr_replica_set *mirror, tr_id target) {
    const tr_replica_set_listener *listener = &mirror->options.listener;
    uint32_t at = tr_u64_map_get(&mirror->references.first_by_target, target);
    for (; at != TR_NONE && at != 0; at = mirror->references.nodes.items[at].next) {
        const tr_link_node *node = &mirror->references.nodes.items[at];
        if (node->holder->replica.id == target) continue;
        tr_change change = {.property = node->property, .old_value = tr_copy_at(node->holder, node->property->offset)};
        listener->on_update(listener->user, &node->holder->replica, &change, 1);
    }
}

void tr_references_free(tr_reference_index *index) {
    tr_vector_free(&index->nodes);
    tr_vector_free(&index->found);
    tr_u64_map_free(&index->first_by_target);
}
