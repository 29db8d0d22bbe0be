#include "reflect/library/arrays.generated.h"

#include <inttypes.h>
#include <troupe/path.h>

#include "base/random.h"
#include "reflect/library/containers.h"

#define ARRAY "array<any>"

/* So that one wrong number in a graph cannot take all memory. */
enum { RESIZE_BYTES_MAX = 256 << 20 };

static uint32_t count_of(tr_value array) {
    return ((const tr_array *)array.data)->count;
}

static void *item_at(tr_value array, uint32_t index) {
    return tr_array_at(array.type, array.data, index);
}

static tr_status check_index(const tr_call *call, int32_t index, uint32_t limit) {
    if (index >= 0 && (uint32_t)index < limit) return TR_OK;
    return tr_fail(call->error, TR_ERR_RANGE, "Array.%s: index %" PRId32 " is out of range", call->function->name,
                   index);
}

static int64_t find(tr_value array, tr_value item) {
    for (uint32_t i = 0; i < count_of(array); i++) {
        if (tr_value_equal(item.type, item_at(array, i), item.data)) return i;
    }
    return -1;
}

static uint32_t insert(tr_value array, uint32_t index, tr_value item) {
    tr_scratch copy;
    tr_scratch_copy(&copy, item);
    tr_scratch_move(&copy, tr_array_insert(array.type, array.data, index));
    return index;
}

static void swap(tr_value array, uint32_t first, uint32_t second) {
    tr_swap_bytes(item_at(array, first), item_at(array, second), array.type->element->size);
}

/* Items that were borrowed become the array's own, so that they can be changed in place. */
static tr_value array_to_change(tr_call *call) {
    tr_value array = tr_arg_out(call, "array", ARRAY);
    if (array.data) tr_array_resize(array.type, array.data, count_of(array));
    return array;
}

tr_status Array_Length_Thunk(tr_call *call) {
    return tr_thunk_length(call, "array", ARRAY);
}

tr_status Array_IsEmpty_Thunk(tr_call *call) {
    return tr_thunk_is_empty(call, "array", ARRAY);
}

tr_status Array_LastIndex_Thunk(tr_call *call) {
    tr_value array = tr_arg_in(call, "array", ARRAY);
    TR_TRY(tr_args_finish(call));
    return tr_return_count(call, (int64_t)count_of(array) - 1);
}

tr_status Array_IsValidIndex_Thunk(tr_call *call) {
    tr_value array = tr_arg_in(call, "array", ARRAY);
    int32_t index = tr_arg_int32(call, "index");
    TR_TRY(tr_args_finish(call));
    return tr_return_bool(call, index >= 0 && (uint32_t)index < count_of(array));
}

tr_status Array_Get_Thunk(tr_call *call) {
    tr_value array = tr_arg_in(call, "array", ARRAY);
    int32_t index = tr_arg_int32(call, "index");
    tr_value item = tr_arg_out(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    TR_TRY(check_index(call, index, count_of(array)));
    tr_value_assign(item, item_at(array, (uint32_t)index));
    return TR_OK;
}

tr_status Array_Find_Thunk(tr_call *call) {
    tr_value array = tr_arg_in(call, "array", ARRAY);
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    return tr_return_count(call, find(array, item));
}

tr_status Array_Contains_Thunk(tr_call *call) {
    tr_value array = tr_arg_in(call, "array", ARRAY);
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    return tr_return_bool(call, find(array, item) >= 0);
}

tr_status Array_Set_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    int32_t index = tr_arg_int32(call, "index");
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    TR_TRY(check_index(call, index, count_of(array)));
    tr_value_assign((tr_value){item.type, item_at(array, (uint32_t)index)}, item.data);
    return TR_OK;
}

tr_status Array_Add_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    return tr_return_count(call, insert(array, count_of(array), item));
}

tr_status Array_AddUnique_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    int64_t index = find(array, item);
    return tr_return_count(call, index >= 0 ? index : insert(array, count_of(array), item));
}

tr_status Array_Insert_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    int32_t index = tr_arg_int32(call, "index");
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    TR_TRY(check_index(call, index, count_of(array) + 1));
    insert(array, (uint32_t)index, item);
    return TR_OK;
}

static tr_status check_length(const tr_call *call, tr_value array, int64_t length) {
    if (length >= 0 && length * array.type->element->size <= RESIZE_BYTES_MAX) return TR_OK;
    return tr_fail(call->error, TR_ERR_RANGE, "Array.%s: a length of %" PRId64 " is negative, or takes over %d bytes",
                   call->function->name, length, RESIZE_BYTES_MAX);
}

tr_status Array_Append_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    tr_value source = tr_arg_in(call, "source", ARRAY);
    TR_TRY(tr_args_finish(call));
    TR_TRY(check_length(call, array, (int64_t)count_of(array) + count_of(source)));
    tr_scratch copy;
    source.data = tr_scratch_copy(&copy, source);
    for (uint32_t i = 0; i < count_of(source); i++) {
        tr_swap_bytes(tr_array_add(array.type, array.data), item_at(source, i), array.type->element->size);
    }
    tr_scratch_end(&copy);
    return TR_OK;
}

tr_status Array_RemoveIndex_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    int32_t index = tr_arg_int32(call, "index");
    TR_TRY(tr_args_finish(call));
    TR_TRY(check_index(call, index, count_of(array)));
    tr_array_remove(array.type, array.data, (uint32_t)index);
    return TR_OK;
}

tr_status Array_RemoveItem_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    tr_scratch unwanted;
    tr_scratch_copy(&unwanted, item);
    uint32_t count = count_of(array), kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (!tr_value_equal(item.type, item_at(array, i), unwanted.value)) swap(array, kept++, i);
    }
    tr_scratch_end(&unwanted);
    tr_array_resize(array.type, array.data, kept);
    return tr_return_bool(call, kept < count);
}

tr_status Array_Clear_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    TR_TRY(tr_args_finish(call));
    tr_array_resize(array.type, array.data, 0);
    return TR_OK;
}

tr_status Array_Resize_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    int32_t length = tr_arg_int32(call, "length");
    TR_TRY(tr_args_finish(call));
    TR_TRY(check_length(call, array, length));
    tr_array_resize(array.type, array.data, (uint32_t)length);
    return TR_OK;
}

tr_status Array_Swap_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    int32_t first = tr_arg_int32(call, "first");
    int32_t second = tr_arg_int32(call, "second");
    TR_TRY(tr_args_finish(call));
    TR_TRY(check_index(call, first, count_of(array)));
    TR_TRY(check_index(call, second, count_of(array)));
    swap(array, (uint32_t)first, (uint32_t)second);
    return TR_OK;
}

tr_status Array_Reverse_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    TR_TRY(tr_args_finish(call));
    for (uint32_t i = 0; i < count_of(array) / 2; i++) swap(array, i, count_of(array) - 1 - i);
    return TR_OK;
}

tr_status Array_Shuffle_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    uint64_t *seed = tr_arg_out(call, "seed", "uint64").data;
    TR_TRY(tr_args_finish(call));
    tr_random random = {*seed};
    for (uint32_t left = count_of(array); left > 1; left--) swap(array, left - 1, tr_random_below(&random, left));
    *seed = random.state;
    return TR_OK;
}

/* `key.data` is NULL for an item that lacks the key. */
typedef struct ranked {
    tr_value key;
    uint32_t index;
    int direction;
} ranked;

static int compare_ranked(const void *left, const void *right) {
    const ranked *a = left, *b = right;
    int order = !a->key.data - !b->key.data;
    if (a->key.data && b->key.data) order = a->direction * tr_value_compare(a->key.type, a->key.data, b->key.data);
    return order ? order : (a->index > b->index) - (a->index < b->index);
}

static tr_status find_key(const tr_call *call, const tr_type *type, const void *item, const char *path, tr_value *key) {
    bool follows = type->kind == TR_KIND_REF && *path;
    const void *object = follows ? tr_heap_get(call->heap, *(const tr_ref *)item, NULL) : NULL;
    tr_place place = {0};
    if (follows && !object) return TR_OK;
    TR_TRY(follows ? tr_object_find_path(object, path, &place, call->error)
                   : tr_value_find_path(type, item, path, &place, call->error));
    *key = place.value;
    return TR_OK;
}

/* Some items may lack the path, but one that none has is a mistake. */
static tr_status rank(const tr_call *call, tr_value array, const char *path, bool descending, ranked *ranks) {
    const tr_type *key_type = NULL;
    tr_status miss = TR_OK;
    for (uint32_t i = 0; i < count_of(array); i++) {
        ranks[i] = (ranked){.index = i, .direction = descending ? -1 : 1};
        tr_status status = find_key(call, array.type->element, item_at(array, i), path, &ranks[i].key);
        if (status != TR_OK) miss = status;
        if (!key_type) key_type = ranks[i].key.type;
        if (ranks[i].key.type && ranks[i].key.type != key_type) {
            return tr_fail(call->error, TR_ERR_TYPE, "%s is not of one type in all the items", path);
        }
    }
    return key_type ? TR_OK : miss;
}

static void reorder(tr_value array, const ranked *ranks) {
    size_t size = array.type->element->size, count = count_of(array);
    char *sorted = tr_alloc(count, size);
    for (size_t i = 0; i < count; i++) memcpy(sorted + i * size, item_at(array, ranks[i].index), size);
    if (count) memcpy(item_at(array, 0), sorted, count * size);
    free(sorted);
}

static tr_status sort(tr_call *call, tr_value array, const char *path) {
    bool descending = tr_arg_bool(call, "descending");
    TR_TRY(tr_args_finish(call));
    ranked *ranks = tr_alloc(count_of(array), sizeof *ranks);
    tr_status status = rank(call, array, path, descending, ranks);
    if (status == TR_OK) {
        qsort(ranks, count_of(array), sizeof *ranks, compare_ranked);
        reorder(array, ranks);
    }
    free(ranks);
    return status;
}

tr_status Array_Sort_Thunk(tr_call *call) {
    return sort(call, array_to_change(call), "");
}

tr_status Array_SortByProperty_Thunk(tr_call *call) {
    tr_value array = array_to_change(call);
    return sort(call, array, tr_arg_string(call, "path"));
}
