#include "base/buffer.h"
#include "reflect/value_internal.h"

static char *item_at(const tr_type *type, const tr_array *array, uint32_t index) {
    return (char *)array->items + (size_t)index * type->element->size;
}

/* Afterwards the array owns its items, if it has any. */
static void reserve(const tr_type *type, tr_array *array, size_t count) {
    if (array->capacity == 0 && array->items) {
        tr_array borrowed = *array;
        tr_array_free(type, array);
        tr_value_copy(type, array, &borrowed);
    }
    if (count <= array->capacity) return;
    size_t size = type->element->size;
    size_t capacity = TR_MIN(TR_MAX(count, (size_t)array->capacity * 2), UINT32_MAX);
    if (count > capacity) abort();
    void *items = tr_alloc_aligned(tr_size_product(capacity, size), type->element->align);
    tr_buffer_acquired(array, items, capacity * size);
    if (array->count) memcpy(items, array->items, array->count * size);
    tr_buffer_release(array->items, true);
    array->items = items;
    array->capacity = (uint32_t)capacity;
}

void tr_array_resize_zeroed(const tr_type *type, tr_array *array, uint32_t count) {
    reserve(type, array, count);
    if (count > array->count) {
        memset(item_at(type, array, array->count), 0, (size_t)(count - array->count) * type->element->size);
    } else if (!(type->element->flags & TR_TYPE_PLAIN)) {
        for (uint32_t i = count; i < array->count; i++) tr_value_destroy(type->element, item_at(type, array, i));
    }
    array->count = count;
}

void tr_array_resize(const tr_type *type, tr_array *array, uint32_t count) {
    uint32_t before = array->count;
    tr_array_resize_zeroed(type, array, count);
    if (!type->element->structure && type->element->kind != TR_KIND_FIXED_ARRAY) return; /* zero is its default */
    for (uint32_t i = before; i < count; i++) tr_value_init(type->element, item_at(type, array, i));
}

void tr_array_free(const tr_type *type, tr_array *array) {
    if (array->capacity) tr_array_resize_zeroed(type, array, 0);
    tr_buffer_release(array->items, array->capacity > 0);
    *array = (tr_array){0};
}

void *(tr_array_at)(const tr_type *type, const tr_array *array, uint32_t index) {
    return index < array->count ? item_at(type, array, index) : NULL;
}

void *tr_array_add(const tr_type *type, tr_array *array) {
    return tr_array_insert(type, array, array->count);
}

void *tr_array_insert(const tr_type *type, tr_array *array, uint32_t index) {
    if (index > array->count) return NULL;
    reserve(type, array, (size_t)array->count + 1);
    char *item = item_at(type, array, index);
    memmove(item + type->element->size, item, (size_t)(array->count - index) * type->element->size);
    array->count++;
    tr_value_init(type->element, item);
    return item;
}

bool tr_array_remove(const tr_type *type, tr_array *array, uint32_t index) {
    if (index >= array->count) return false;
    reserve(type, array, array->count);
    char *item = item_at(type, array, index);
    tr_value_destroy(type->element, item);
    array->count--;
    memmove(item, item + type->element->size, (size_t)(array->count - index) * type->element->size);
    return true;
}
