#include <assert.h>

#include "base/prefetch.h"
#include "base/sanitizer.h"
#include "reflect/heap.h"

#include "reflect/value_internal.h"

void tr_object_init(const tr_class *cls, void *memory) {
    memcpy(memory, cls->defaults, cls->size);
    const tr_property_list *owning = &tr_class_record_of(cls)->owning;
    for (uint32_t i = 0; i < owning->count; i++) {
        const tr_property *property = owning->items[i];
        void *value = memset(tr_member_at(memory, property), 0, property->type->size);
        tr_value_copy(property->type, value, tr_member_at(cls->defaults, property));
    }
}

void tr_object_deinit(void *object) {
    const tr_property_list *owning = &tr_class_record_of(((tr_object *)object)->cls)->owning;
    for (uint32_t i = 0; i < owning->count; i++) {
        tr_value_destroy(owning->items[i]->type, tr_member_at(object, owning->items[i]));
    }
}

tr_heap *tr_heap_create(void *user) {
    tr_heap *heap = tr_alloc(1, sizeof *heap);
    heap->user = user;
    heap->first_touched = TR_NONE;
    return heap;
}

void tr_heap_destroy(tr_heap *heap) {
    if (!heap) return;
    tr_heap_reclaim(heap);
    for (uint32_t i = 0; i < heap->slots.count; i++) {
        tr_object *object = heap->slots.items[i].object;
        if (!object) continue;
        tr_object_deinit(object);
        if (tr_sanitizer_is_loaded()) free(object);
    }
    tr_vector_free(&heap->slots);
    tr_vector_free(&heap->free_slots);
    tr_vector_free(&heap->killed);
    tr_vector_free(&heap->collector.queue);
    tr_u64_map_free(&heap->named);
    tr_loans_free(heap->spare_loan);
    for (uint32_t i = 0; i < heap->pools.count; i++) tr_block_pool_free(&heap->pools.items[i]);
    tr_vector_free(&heap->pools);
    tr_u64_map_free(&heap->pool_by_size);
    free(heap);
}

void *tr_heap_user(const tr_heap *heap) {
    return heap ? heap->user : NULL;
}

static uint64_t name_key(tr_ref outer, tr_name name) {
    return tr_hash_mix(tr_hash_mix(tr_hash_seed(), outer.bits), name.id);
}

static void index_name(tr_object *object, tr_ref outer, tr_name name) {
    object->outer = outer;
    object->name = name;
    if (name.id) tr_u64_map_put(&object->heap->named, name_key(outer, name), tr_ref_index(object->ref));
}

static void unindex_name(const tr_object *object) {
    if (!object->name.id) return;
    uint64_t key = name_key(object->outer, object->name);
    tr_u64_map *named = &object->heap->named;
    if (tr_u64_map_get(named, key) == tr_ref_index(object->ref)) tr_u64_map_remove(named, key);
}

static tr_ref take_slot(tr_heap *heap, tr_object *object) {
    uint32_t index = heap->free_slots.count ? tr_vector_pop(&heap->free_slots) : heap->slots.count;
    if (index == heap->slots.count) {
        tr_vector_push(&heap->slots, (tr_slot){.generation = 1, .next_touched = TR_SLOT_UNLISTED});
    }
    assert(!heap->slots.items[index].object);
    heap->slots.items[index].object = object;
    return (tr_ref){(uint64_t)heap->slots.items[index].generation << 32 | index};
}

static tr_block_pool *pool_for(tr_heap *heap, const tr_class *cls) {
    uint32_t index = tr_u64_map_get(&heap->pool_by_size, cls->size);
    if (index == TR_NONE) {
        index = heap->pools.count;
        tr_u64_map_put(&heap->pool_by_size, cls->size, index);
        tr_vector_push(&heap->pools, (tr_block_pool){0});
    }
    return &heap->pools.items[index];
}

/* A pool would soon hand a destroyed object's memory to a new one, and so hide a stale pointer from AddressSanitizer.
 */
static tr_object *allocate_object(tr_heap *heap, const tr_class *cls) {
    if (tr_sanitizer_is_loaded()) return tr_alloc_aligned(cls->size, TR_ALIGN_MAX);
    return tr_block_take(pool_for(heap, cls), cls->size);
}

static void free_object(tr_heap *heap, tr_object *object) {
    if (tr_sanitizer_is_loaded()) {
        free(object);
    } else {
        tr_block_give(pool_for(heap, object->cls), object);
    }
}

void *tr_object_create(tr_heap *heap, const tr_class *cls, tr_ref outer, tr_name name) {
    tr_object *object = allocate_object(heap, cls);
    tr_object_init(cls, object);
    object->heap = heap;
    object->ref = take_slot(heap, object);
    object->flags = heap->collector.mark;
    index_name(object, outer, name);
    heap->living++;
    tr_object_touch(object);
    return object;
}

void tr_object_kill(const void *target) {
    tr_object *object = (tr_object *)target;
    if (!object || !object->heap || object->flags & TR_OBJECT_KILLED) return;
    tr_heap *heap = object->heap;
    tr_object_set_root(object, false);
    unindex_name(object);
    object->flags |= TR_OBJECT_KILLED;
    heap->slots.items[tr_ref_index(object->ref)].object = NULL;
    assert(heap->living > heap->roots);
    heap->living--;
    tr_vector_push(&heap->killed, object);
}

bool tr_object_is_pending_kill(const void *object) {
    return ((const tr_object *)object)->flags & TR_OBJECT_KILLED;
}

void tr_heap_reclaim(tr_heap *heap) {
    if (heap->loan) return; /* which still looks at what its call has killed */
    while (heap->killed.count) {
        tr_object *object = tr_vector_pop(&heap->killed);
        uint32_t index = tr_ref_index(object->ref);
        if (++heap->slots.items[index].generation != UINT32_MAX) tr_vector_push(&heap->free_slots, index);
        if (heap->routine == object) heap->routine = NULL;
        tr_object_deinit(object);
        free_object(heap, object);
    }
}

const void *tr_object_cast(const void *object, const tr_class *cls) {
    return object && (!cls || tr_class_is(((const tr_object *)object)->cls, cls)) ? object : NULL;
}

const void *tr_heap_get(const tr_heap *heap, tr_ref ref, const tr_class *cls) {
    if (!heap || tr_ref_index(ref) >= heap->slots.count) return NULL;
    const tr_slot *slot = &heap->slots.items[tr_ref_index(ref)];
    return slot->generation == ref.bits >> 32 ? tr_object_cast(slot->object, cls) : NULL;
}

void *tr_heap_edit(tr_heap *heap, tr_ref ref, const tr_class *cls) {
    return tr_object_edit(tr_heap_get(heap, ref, cls));
}

void *tr_object_edit(const void *object) {
    if (object) tr_object_touch((tr_object *)object);
    return (void *)object;
}

void tr_heap_touch_first(tr_heap *heap, tr_object *object) {
    object->flags |= TR_OBJECT_TOUCHED;
    uint32_t index = tr_ref_index(object->ref);
    tr_slot *slots = heap->slots.items;
    if (slots[index].next_touched != TR_SLOT_UNLISTED) return; /* still listed for the slot's last object */
    slots[index].next_touched = TR_NONE;
    *(heap->first_touched == TR_NONE ? &heap->first_touched : &slots[heap->last_touched].next_touched) = index;
    heap->last_touched = index;
}

const void *tr_heap_set_routine(tr_heap *heap, const void *object) {
    const void *before = heap->routine;
    heap->routine = object;
    return before;
}

bool tr_object_begin_touch(tr_object *object) {
    bool is_first = !(object->flags & TR_OBJECT_TOUCHED);
    object->flags |= TR_OBJECT_TOUCHED;
    object->heap->routine = object;
    tr_object_touch(object);
    return is_first;
}

void tr_object_end_touch(tr_object *object, bool is_handled) {
    object->flags &= ~(uint32_t)TR_OBJECT_TOUCHED;
    if (!is_handled && !(object->flags & TR_OBJECT_KILLED)) tr_heap_touch_first(object->heap, object);
}

tr_object *tr_heap_take_touched(tr_heap *heap, bool *routine) {
    while (heap->first_touched != TR_NONE) {
        tr_slot *slot = &heap->slots.items[heap->first_touched];
        heap->first_touched = slot->next_touched;
        slot->next_touched = TR_SLOT_UNLISTED;
        /* Objects are mostly touched in the order of their slots, so the list runs through those backwards. */
        if (slot - heap->slots.items >= 6 && slot[-6].object) tr_prefetch(slot[-6].object, 3 * TR_CACHE_LINE);
        if (!slot->object) continue;
        if (routine) *routine = !(slot->object->flags & TR_OBJECT_NOT_ROUTINE);
        slot->object->flags &= ~(uint32_t)(TR_OBJECT_TOUCHED | TR_OBJECT_NOT_ROUTINE);
        return slot->object;
    }
    return NULL;
}

const void *tr_heap_next(const tr_heap *heap, uint32_t *cursor) {
    while (*cursor < heap->slots.count) {
        const tr_object *object = heap->slots.items[(*cursor)++].object;
        if (object) return object;
    }
    return NULL;
}

uint32_t tr_heap_count(const tr_heap *heap) {
    return heap->living;
}

const void *tr_heap_find(const tr_heap *heap, tr_ref outer, tr_name name) {
    uint32_t index = tr_u64_map_get(&heap->named, name_key(outer, name));
    const tr_object *object = index == TR_NONE ? NULL : heap->slots.items[index].object;
    return object && object->name.id == name.id && tr_ref_equal(object->outer, outer) ? object : NULL;
}

static const tr_object *outer_of(const tr_object *object) {
    return tr_heap_get(object->heap, object->outer, NULL);
}

const void *tr_object_find_outer(const void *object, const tr_class *cls) {
    const tr_object *outer = outer_of(object);
    while (outer && !tr_object_cast(outer, cls)) outer = outer_of(outer);
    return outer;
}

tr_status tr_object_rename(const void *target, tr_ref outer, tr_name name, tr_error *error) {
    const tr_object *object = target;
    if (!tr_heap_get(object->heap, object->ref, NULL)) {
        return tr_fail(error, TR_ERR_STATE, "only a living object of a heap can be renamed");
    }
    const tr_object *around = tr_heap_get(object->heap, outer, NULL);
    if (outer.bits && !around) return tr_fail(error, TR_ERR_NOT_FOUND, "the new outer is gone");
    for (; around; around = outer_of(around)) {
        if (around == object) return tr_fail(error, TR_ERR_INVALID, "an object cannot lie within itself");
    }
    const tr_object *holder = tr_heap_find(object->heap, outer, name);
    if (holder && holder != object) return tr_fail(error, TR_ERR_EXISTS, "the name %s is taken", tr_name_text(name));
    unindex_name(object);
    index_name(tr_object_edit(object), outer, name);
    return TR_OK;
}
