/* Makes `self->title = title` work, where `title` is a parameter that the caller owns.
 *
 * C's assignment copies the pointer, so afterwards the property shares the caller's buffer, and its own is lost. Two
 * things mend that. The function is given views that are borrowed at every depth, so a change to the property copies
 * first. And when it returns, a small mark and sweep runs over the objects that it touched, its outputs and its result:
 *
 *   1. Each value that holds a lent buffer is given a copy.
 *   2. If a lent value was assigned, the thread's log of buffers is replayed. A buffer that one of those places has
 *      owned, that none holds now and that was not freed has been overwritten, and is freed.
 *
 * It takes time in proportion to the strings and containers in those objects. Plain arguments need no loan. */
#include <assert.h>
#include <troupe/generated.h>

#include "base/buffer.h"
#include "base/bytes.h"
#include "reflect/heap.h"
#include "reflect/value_internal.h"

/* What a string or container points to. */
typedef struct holding {
    void *buffer, *buckets;
    bool is_borrowed;
} holding;

/* A copy of a lent container's items, in which their own strings and containers are borrowed. */
typedef struct item_views {
    const tr_type *type;
    tr_map container;
} item_views;

struct tr_loan {
    const tr_call *call;
    tr_heap *heap;
    tr_loan *next; /* the enclosing loan, or the next spare one */
    tr_buffer_log log, *outer_log;
    TR_VECTOR(item_views) views;
    TR_VECTOR(tr_object *) objects;
    TR_VECTOR(tr_bytes) places; /* the memory of the objects, the outputs and their containers' items */
    tr_u64_map touched, lent;   /* sets, of addresses */
    tr_u64_map borrowing;       /* a set of the values that borrowed already */
    tr_u64_map owned;           /* a set of the buffers that places own, or have lost */
    bool was_assigned;          /* a lent value was, in this call or an inner one */
};

/* An empty view points here, so that it too can be recognized. */
static _Alignas(TR_ALIGN_MAX) char no_bytes[1];

static bool has(const tr_u64_map *set, const void *address) {
    return tr_u64_map_get(set, (uintptr_t)address) != TR_NONE;
}

static void add(tr_u64_map *set, const void *address) {
    tr_u64_map_put(set, (uintptr_t)address, 0);
}

static bool is_hashed(const tr_type *type) {
    return type->kind == TR_KIND_MAP || type->kind == TR_KIND_SET;
}

static holding holding_of(const tr_type *type, const void *value) {
    if (!type->element) {
        const tr_string *string = value;
        return (holding){string->data, NULL, string->capacity == 0};
    }
    const tr_array *array = value;
    if (!is_hashed(type)) return (holding){array->items, NULL, array->capacity == 0};
    return (holding){array->items, ((const tr_map *)value)->buckets, array->capacity & TR_MAP_BORROWED};
}

/* Returns whether to go on into the value's items. */
typedef bool (*visitor)(tr_loan *loan, const tr_type *type, void *value);

static void walk_items(tr_loan *loan, const tr_type *type, void *value, visitor visit);

/* Visits each string and container. */
static void walk(tr_loan *loan, const tr_type *type, void *value, visitor visit) {
    if (type->flags & TR_TYPE_PLAIN) return;
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        walk(loan, member->type, tr_member_at(value, member), visit);
    }
    if (type->structure || (type->kind != TR_KIND_FIXED_ARRAY && !visit(loan, type, value)) || !type->element) return;
    if (!tr_items_are_plain(type)) walk_items(loan, type, value, visit);
}

static void walk_items(tr_loan *loan, const tr_type *type, void *value, visitor visit) {
    tr_sequence_view items = tr_sequence_of(type, value);
    for (uint32_t i = 0; i < items.count; i++) {
        if (type->key) walk(loan, type->key, tr_sequence_key(&items, i), visit);
        walk(loan, type->element, tr_sequence_element(&items, i), visit);
    }
}

static void walk_object(tr_loan *loan, tr_object *object, visitor visit) {
    const tr_property_list *owning = &tr_class_record_of(object->cls)->owning;
    for (uint32_t i = 0; i < owning->count; i++) {
        walk(loan, owning->items[i]->type, tr_member_at(object, owning->items[i]), visit);
    }
}

static void walk_outputs(tr_loan *loan, visitor visit) {
    const tr_function *function = loan->call->function;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_property *param = function->params[i];
        if (param->flags & TR_PARAM_WRITTEN) walk(loan, param->type, loan->call->args[i], visit);
    }
}

/* What a place owns when it is first touched is logged as acquired then, by no holder. */
static bool note_before(tr_loan *loan, const tr_type *type, void *value) {
    holding held = holding_of(type, value);
    if (held.buffer && held.is_borrowed) add(&loan->borrowing, value);
    if (!held.buffer || held.is_borrowed) return false;
    size_t items_size =
        type->element ? (size_t)((const tr_array *)value)->capacity * tr_sequence_of(type, value).stride : 0;
    tr_vector_push(&loan->log, (tr_buffer_event){TR_BUFFER_ACQUIRED, held.buffer, NULL, items_size});
    if (held.buckets) tr_vector_push(&loan->log, (tr_buffer_event){TR_BUFFER_ACQUIRED, held.buckets, NULL, 0});
    return true;
}

void tr_loan_notice(tr_loan *loan, tr_object *object) {
    if (has(&loan->touched, object)) return;
    add(&loan->touched, object);
    tr_vector_push(&loan->objects, object);
    tr_vector_push(&loan->places, (tr_bytes){(const uint8_t *)object, object->cls->size});
    walk_object(loan, object, note_before);
}

tr_loan *tr_loan_begin(const tr_call *call) {
    tr_heap *heap = tr_generated_heap(call);
    tr_loan *loan = heap && heap->spare_loan ? heap->spare_loan : tr_alloc(1, sizeof *loan);
    loan->call = call;
    loan->heap = heap;
    loan->outer_log = tr_buffer_set_log(&loan->log);
    if (heap) {
        heap->spare_loan = loan->next;
        loan->next = heap->loan;
        heap->loan = loan;
    }
    if (call->self && !(call->function->flags & TR_FUNCTION_CONST)) tr_loan_notice(loan, call->self);
    walk_outputs(loan, note_before);
    for (uint32_t i = 0; i < call->function->param_count; i++) {
        const tr_property *param = call->function->params[i];
        if (param->flags & TR_PARAM_WRITTEN)
            tr_vector_push(&loan->places, (tr_bytes){call->args[i], param->type->size});
    }
    return loan;
}

static void lend_items(tr_loan *loan, const tr_type *type, tr_array *array) {
    tr_sequence_view items = tr_sequence_of(type, array);
    size_t size = (size_t)tr_sequence_slots(&items) * items.stride;
    array->items = memcpy(tr_alloc_aligned(size, TR_ALIGN_MAX), array->items, size);
    tr_vector_push(&loan->views, (item_views){type, {.entries = {array->items, tr_sequence_slots(&items), 0}}});
}

static bool lend(tr_loan *loan, const tr_type *type, void *value) {
    if (type->element) {
        tr_array *array = value;
        array->capacity = is_hashed(type) ? array->capacity | TR_MAP_BORROWED : 0;
        if (array->count > 0 && !tr_items_are_plain(type)) lend_items(loan, type, array);
        if (!array->items) array->items = no_bytes;
    } else {
        tr_string *string = value;
        string->capacity = 0;
        if (!string->data) string->data = no_bytes;
    }
    add(&loan->lent, holding_of(type, value).buffer);
    return true;
}

/* The function may have written into a view, through a pointer from a lookup. */
static bool destroy_if_owned(tr_loan *loan, const tr_type *type, void *value) {
    (void)loan;
    if (!holding_of(type, value).is_borrowed) tr_value_destroy(type, value);
    return false;
}

static void free_views(tr_loan *loan) {
    while (loan->views.count > 0) {
        item_views views = tr_vector_pop(&loan->views);
        walk_items(loan, views.type, &views.container, destroy_if_owned);
        free(views.container.entries.items);
    }
}

void tr_loan_lend(tr_loan *loan, uint32_t index, void *view) {
    const tr_type *type = loan->call->function->params[index]->type;
    walk(loan, type, view, lend);
}

/* A string that has begun to borrow may hold a part of a lent one. What borrowed already is an outer loan's business.
 */
static bool copy_if_lent(tr_loan *loan, const tr_type *type, void *value) {
    holding held = holding_of(type, value);
    if (!held.buffer || !held.is_borrowed) return true;
    if (!has(&loan->lent, held.buffer) && (type->element || has(&loan->borrowing, value))) return false;
    tr_map view; /* the largest of the types that come here */
    assert(type->size <= sizeof view);
    memcpy(&view, value, type->size);
    tr_value_destroy(type, value);
    tr_value_copy(type, value, &view);
    return false;
}

static void walk_written(tr_loan *loan, void *result, visitor visit) {
    for (uint32_t i = 0; i < loan->objects.count; i++) walk_object(loan, loan->objects.items[i], visit);
    walk_outputs(loan, visit);
    if (result) walk(loan, loan->call->function->result->type, result, visit);
}

static bool was_any_returned(const tr_loan *loan) {
    for (uint32_t i = 0; i < loan->log.count; i++) {
        const tr_buffer_event *event = &loan->log.items[i];
        if (event->change == TR_BUFFER_RETURNED && has(&loan->lent, event->buffer)) return true;
    }
    return false;
}

/* A holder usually lies in the container that was made last, so the search runs backwards. */
static bool is_place(const tr_loan *loan, const void *holder) {
    for (uint32_t i = loan->places.count; i-- > 0;) {
        if ((uintptr_t)holder - (uintptr_t)loan->places.items[i].data < loan->places.items[i].size) return true;
    }
    return false;
}

/* Freed memory may come back as something that is none of our business. */
static void forget_place(tr_loan *loan, const void *buffer) {
    for (uint32_t i = loan->places.count; i-- > 0;) {
        if (loan->places.items[i].data == buffer) tr_vector_swap_remove(&loan->places, i);
    }
}

static void replay_log(tr_loan *loan) {
    for (uint32_t i = 0; i < loan->log.count; i++) {
        tr_buffer_event event = loan->log.items[i];
        if (event.change == TR_BUFFER_ACQUIRED && (!event.holder || is_place(loan, event.holder))) {
            tr_u64_map_put(&loan->owned, (uintptr_t)event.buffer, event.items_size > 0);
            if (event.items_size > 0) tr_vector_push(&loan->places, (tr_bytes){event.buffer, event.items_size});
        } else if (event.change == TR_BUFFER_FREED) {
            bool held_items = tr_u64_map_get(&loan->owned, (uintptr_t)event.buffer) == 1;
            if (held_items) forget_place(loan, event.buffer);
            tr_u64_map_remove(&loan->owned, (uintptr_t)event.buffer);
        }
    }
}

static bool strike_off(tr_loan *loan, const tr_type *type, void *value) {
    holding held = holding_of(type, value);
    tr_u64_map_remove(&loan->owned, (uintptr_t)held.buffer);
    tr_u64_map_remove(&loan->owned, (uintptr_t)held.buckets);
    return !held.is_borrowed;
}

static void free_overwritten(tr_loan *loan, void *result) {
    replay_log(loan);
    walk_written(loan, result, strike_off);
    uint32_t count = loan->log.count;
    for (uint32_t i = 0; i < count; i++) {
        void *buffer = loan->log.items[i].buffer;
        if (tr_u64_map_remove(&loan->owned, (uintptr_t)buffer)) tr_buffer_release(buffer, true);
    }
}

/* What the inner call did and touched, the outer one did too. */
static void report_outwards(tr_loan *loan) {
    tr_buffer_set_log(loan->outer_log);
    if (loan->next) loan->next->was_assigned |= loan->was_assigned;
    for (uint32_t i = 0; loan->outer_log && i < loan->log.count; i++) {
        tr_buffer_event event = loan->log.items[i];
        if (event.change != TR_BUFFER_ACQUIRED || event.holder) tr_vector_push(loan->outer_log, event);
    }
    for (uint32_t i = 0; loan->next && i < loan->objects.count; i++) tr_loan_notice(loan->next, loan->objects.items[i]);
}

void tr_loan_end(tr_loan *loan, void *result) {
    walk_written(loan, result, copy_if_lent);
    loan->was_assigned |= was_any_returned(loan);
    if (loan->was_assigned) free_overwritten(loan, result);
    free_views(loan);
    report_outwards(loan);

    tr_heap *heap = loan->heap;
    if (!heap) {
        tr_loans_free(loan);
        return;
    }
    assert(heap->loan == loan);
    heap->loan = loan->next;
    loan->next = heap->spare_loan;
    heap->spare_loan = loan;
    loan->was_assigned = false;
    loan->log.count = loan->objects.count = loan->places.count = 0;
    tr_u64_map_clear(&loan->touched);
    tr_u64_map_clear(&loan->lent);
    tr_u64_map_clear(&loan->borrowing);
    tr_u64_map_clear(&loan->owned);
}

void tr_loans_free(tr_loan *first) {
    while (first) {
        tr_loan *loan = first;
        first = loan->next;
        tr_vector_free(&loan->log);
        tr_vector_free(&loan->views);
        tr_vector_free(&loan->objects);
        tr_vector_free(&loan->places);
        tr_u64_map_free(&loan->touched);
        tr_u64_map_free(&loan->lent);
        tr_u64_map_free(&loan->borrowing);
        tr_u64_map_free(&loan->owned);
        free(loan);
    }
}
