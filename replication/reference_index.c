#include "replication/reference_index.h"

typedef struct edge_source {
    tr_reference_index *index;
    uint32_t *first_edge;
    tr_ref_holder holder;
    const tr_property *property;
    const tr_links *links;
} edge_source;

void tr_reference_index_free(tr_reference_index *index) {
    tr_vector_free(&index->edges);
    tr_u64_map_free(&index->first_by_target);
}

static void add_edge(const edge_source *from, tr_id target) {
    tr_reference_index *index = from->index;
    uint32_t first = tr_reference_index_first(index, target);
    /* A property's edges are added together, so an earlier one to the same target is first in that target's list. */
    const tr_ref_edge *newest = first ? &index->edges.items[first] : NULL;
    if (newest && newest->holder == from->holder && newest->property == from->property) return;

    if (index->edges.count == 0) tr_vector_push(&index->edges, (tr_ref_edge){0});
    if (!index->free_edge) {
        index->free_edge = index->edges.count;
        tr_vector_push(&index->edges, (tr_ref_edge){0});
    }
    uint32_t at = index->free_edge;
    index->free_edge = index->edges.items[at].next;
    index->edges.items[at] = (tr_ref_edge){target, from->holder, from->property, *from->first_edge, first, 0};
    if (first) index->edges.items[first].previous = at;
    *from->first_edge = at;
    tr_u64_map_put(&index->first_by_target, target, at);
}

static void add_edges(const edge_source *from, const tr_type *type, const void *value);

static void add_item_edges(const edge_source *from, const tr_type *type, const void *sequence, uint32_t item) {
    if (type->key) add_edges(from, type->key, tr_map_key_at(type, sequence, item));
    add_edges(from, type->element, tr_sequence_at(type, sequence, item));
}

static void add_edges(const edge_source *from, const tr_type *type, const void *value) {
    if (!(type->flags & TR_TYPE_HAS_REFS)) return;
    if (type->kind == TR_KIND_REF) {
        tr_ref ref = *(const tr_ref *)value;
        tr_id target = ref.bits && from->links ? from->links->id_of(from->links->user, ref) : ref.bits;
        if (target && !tr_id_is_withheld(target)) add_edge(from, target);
    }
    for (uint32_t i = 0; tr_kind_is_sequence(type->kind) && i < tr_sequence_count(type, value); i++)
        add_item_edges(from, type, value, i);
    for (uint32_t i = 0; !type->element && type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        add_edges(from, member->type, (const char *)value + member->offset);
    }
}

/* Those of one property, or with NULL all. */
static void remove_edges(tr_reference_index *index, uint32_t *place, const tr_property *property) {
    while (*place) {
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

void tr_reference_index_set(tr_reference_index *index, uint32_t *first_edge, tr_ref_holder holder,
                            const tr_property *property, const void *value, const tr_links *links) {
    remove_edges(index, first_edge, property);
    add_edges(&(edge_source){index, first_edge, holder, property, links}, property->type, value);
}

void tr_reference_index_add_item(tr_reference_index *index, uint32_t *first_edge, tr_ref_holder holder,
                                 const tr_property *property, tr_value sequence, uint32_t item, const tr_links *links) {
    add_item_edges(&(edge_source){index, first_edge, holder, property, links}, sequence.type, sequence.data, item);
}

void tr_reference_index_drop(tr_reference_index *index, uint32_t *first_edge) {
    remove_edges(index, first_edge, NULL);
}
