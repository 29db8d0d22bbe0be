/* Makes `self->title = title` work, where `title` is a parameter that the caller owns.
 *
 * C's assignment copies the pointer, so afterwards the property shares the caller's buffer, and its own is lost. Two
 * things mend that. The function is given borrowed views, so a change to the property copies the buffer first. And when
 * it returns, a small mark and sweep runs over the objects that it touched, its outputs and its result:
 *
 *   1. Each value that holds a lent buffer is given a copy.
 *   2. If there was any, each buffer that those objects owned before, that none holds now and that was not freed
 *      meanwhile has been overwritten, and is freed.
 *
 * It takes time in proportion to the strings and containers in those objects. Calls with plain arguments make no loan.
 */
#include <assert.h>
#include <troupe/generated.h>

#include "base/buffer.h"
#include "reflect/heap.h"
#include "reflect/value_internal.h"

/* A string or container, as it was when its object was first touched. */
typedef struct holding {
    const void *value;
    void *buffer, *buckets;
    bool is_borrowed;
} holding;

struct tr_loan {
    const tr_call *call;
    tr_heap *heap;
    tr_loan *next; /* the enclosing loan, or the next spare one */
    tr_buffer_log freed, *outer_log;
    TR_VECTOR(tr_object *) objects;
    TR_VECTOR(holding) before;
    tr_u64_map touched, lent; /* sets, of addresses */
    tr_u64_map index_before;  /* by buffer; made only if something shared is found */
    tr_u64_map accounted_for; /* buffers that have an owner, or are freed */
    bool found_lent;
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
        return (holding){value, string->data, NULL, string->capacity == 0};
    }
    const tr_array *array = value;
    if (!is_hashed(type)) return (holding){value, array->items, NULL, array->capacity == 0};
    return (holding){value, array->items, ((const tr_map *)value)->buckets, array->capacity & TR_MAP_BORROWED};
}

/* Returns whether to go on into the value's items. */
typedef bool (*visitor)(tr_loan *loan, const tr_type *type, void *value);

/* Visits each string and container. */
static void walk(tr_loan *loan, const tr_type *type, void *value, visitor visit) {
    if (type->flags & TR_TYPE_PLAIN) return;
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        walk(loan, member->type, tr_member_at(value, member), visit);
    }
    if (type->structure || (type->kind != TR_KIND_FIXED_ARRAY && !visit(loan, type, value)) || !type->element) return;
    if (type->element->flags & TR_TYPE_PLAIN && (!type->key || type->key->flags & TR_TYPE_PLAIN)) return;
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

static bool note_before(tr_loan *loan, const tr_type *type, void *value) {
    holding held = holding_of(type, value);
    if (held.buffer) tr_vector_push(&loan->before, held);
    return !held.is_borrowed;
}

void tr_loan_notice(tr_loan *loan, tr_object *object) {
    if (has(&loan->touched, object)) return;
    add(&loan->touched, object);
    tr_vector_push(&loan->objects, object);
    walk_object(loan, object, note_before);
}

tr_loan *tr_loan_begin(const tr_call *call) {
    tr_heap *heap = tr_generated_heap(call);
    tr_loan *loan = heap && heap->spare_loan ? heap->spare_loan : tr_alloc(1, sizeof *loan);
    loan->call = call;
    loan->heap = heap;
    loan->outer_log = tr_buffer_set_log(&loan->freed);
    if (heap) {
        heap->spare_loan = loan->next;
        loan->next = heap->loan;
        heap->loan = loan;
    }
    if (call->self && !(call->function->flags & TR_FUNCTION_CONST)) tr_loan_notice(loan, call->self);
    walk_outputs(loan, note_before);
    return loan;
}

static bool note_lent(tr_loan *loan, const tr_type *type, void *value) {
    void *buffer = holding_of(type, value).buffer;
    if (buffer) add(&loan->lent, buffer);
    return true;
}

static bool make_borrowed(tr_loan *loan, const tr_type *type, void *value) {
    (void)loan;
    if (type->element) {
        tr_array *array = value;
        array->capacity = is_hashed(type) ? array->capacity | TR_MAP_BORROWED : 0;
        if (!array->items) array->items = no_bytes;
    } else {
        tr_string *string = value;
        string->capacity = 0;
        if (!string->data) string->data = no_bytes;
    }
    return false;
}

void tr_loan_lend(tr_loan *loan, uint32_t index, void *view) {
    const tr_type *type = loan->call->function->params[index]->type;
    walk(loan, type, view, make_borrowed);
    walk(loan, type, view, note_lent);
}

static const holding *find_before(tr_loan *loan, const void *buffer) {
    if (loan->index_before.count == 0) {
        for (uint32_t i = 0; i < loan->before.count; i++) {
            tr_u64_map_put(&loan->index_before, (uintptr_t)loan->before.items[i].buffer, i);
        }
    }
    uint32_t index = tr_u64_map_get(&loan->index_before, (uintptr_t)buffer);
    return index == TR_NONE ? NULL : &loan->before.items[index];
}

/* The caller may have passed a property itself. That property keeps its buffer. */
static bool needs_copy(tr_loan *loan, const tr_type *type, holding held) {
    bool is_lent = has(&loan->lent, held.buffer);
    /* A borrowed string that is new may be a part of a lent one. */
    if (!held.buffer || (!is_lent && (type->element || !held.is_borrowed))) return false;
    const holding *before = find_before(loan, held.buffer);
    if (held.is_borrowed) return !before || !before->is_borrowed || before->value != held.value;
    if (!before || has(&loan->accounted_for, held.buffer)) return true;
    add(&loan->accounted_for, held.buffer);
    return false;
}

static bool copy_if_shared(tr_loan *loan, const tr_type *type, void *value) {
    holding held = holding_of(type, value);
    if (!needs_copy(loan, type, held)) return !held.is_borrowed;
    loan->found_lent |= has(&loan->lent, held.buffer);
    tr_map shared; /* the largest of the types that come here */
    assert(type->size <= sizeof shared);
    memcpy(&shared, value, type->size);
    tr_value_copy(type, memset(value, 0, type->size), &shared);
    return false;
}

static bool note_owned(tr_loan *loan, const tr_type *type, void *value) {
    holding held = holding_of(type, value);
    if (!held.is_borrowed) add(&loan->accounted_for, held.buffer);
    return !held.is_borrowed;
}

static void walk_written(tr_loan *loan, void *result, visitor visit) {
    for (uint32_t i = 0; i < loan->objects.count; i++) walk_object(loan, loan->objects.items[i], visit);
    walk_outputs(loan, visit);
    if (result) walk(loan, loan->call->function->result->type, result, visit);
}

static bool is_lent_further_out(const tr_loan *loan, const void *buffer) {
    for (const tr_loan *outer = loan->next; outer; outer = outer->next) {
        if (has(&outer->lent, buffer)) return true;
    }
    return false;
}

static void free_overwritten(tr_loan *loan, void *result) {
    walk_written(loan, result, note_owned);
    for (uint32_t i = 0; i < loan->freed.count; i++) add(&loan->accounted_for, loan->freed.items[i]);
    for (uint32_t i = 0; i < loan->before.count; i++) {
        holding held = loan->before.items[i];
        if (held.is_borrowed || has(&loan->accounted_for, held.buffer) || is_lent_further_out(loan, held.buffer))
            continue;
        add(&loan->accounted_for, held.buffer);
        tr_buffer_free(held.buffer);
        tr_buffer_free(held.buckets);
    }
}

/* What the inner call freed and touched, the outer one did too: a buffer may have moved to one of those objects. */
static void report_outwards(tr_loan *loan) {
    tr_buffer_set_log(loan->outer_log);
    for (uint32_t i = 0; loan->outer_log && i < loan->freed.count; i++) {
        tr_vector_push(loan->outer_log, loan->freed.items[i]);
    }
    for (uint32_t i = 0; loan->next && i < loan->objects.count; i++) tr_loan_notice(loan->next, loan->objects.items[i]);
}

void tr_loan_end(tr_loan *loan, void *result) {
    walk_written(loan, result, copy_if_shared);
    if (loan->found_lent) free_overwritten(loan, result);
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
    loan->found_lent = false;
    loan->freed.count = loan->objects.count = loan->before.count = 0;
    tr_u64_map_clear(&loan->touched);
    tr_u64_map_clear(&loan->lent);
    tr_u64_map_clear(&loan->index_before);
    tr_u64_map_clear(&loan->accounted_for);
}

void tr_loans_free(tr_loan *first) {
    while (first) {
        tr_loan *loan = first;
        first = loan->next;
        tr_vector_free(&loan->freed);
        tr_vector_free(&loan->objects);
        tr_vector_free(&loan->before);
        tr_u64_map_free(&loan->touched);
        tr_u64_map_free(&loan->lent);
        tr_u64_map_free(&loan->index_before);
        tr_u64_map_free(&loan->accounted_for);
        free(loan);
    }
}
