#include "reflect/library/maps.generated.h"

#include "reflect/library/containers.h"

#define MAP "map<any,any>"
#define SET "set<any>"
#define ARRAY "array<any>"

static tr_status copy_out(tr_call *call, tr_value container, const char *array_name, bool keys) {
    tr_value array = tr_arg_out(call, array_name, ARRAY);
    TR_TRY(tr_args_finish(call));
    tr_sequence_view entries = tr_sequence_of(container.type, container.data);
    tr_scratch built;
    tr_scratch_begin(&built, array.type);
    for (uint32_t i = 0; i < entries.count; i++) {
        const void *item = keys ? tr_sequence_key(&entries, i) : tr_sequence_element(&entries, i);
        tr_value_copy(array.type->element, tr_array_add(array.type, built.value), item);
    }
    tr_scratch_move(&built, array.data);
    return TR_OK;
}

static tr_status contains(tr_call *call, tr_value container, const char *key_name) {
    tr_value key = tr_arg_in(call, key_name, "any");
    TR_TRY(tr_args_finish(call));
    return tr_return_bool(call, tr_map_find(container.type, container.data, key.data) != NULL);
}

static tr_status remove_key(tr_call *call, tr_value container, const char *key_name) {
    tr_value key = tr_arg_in(call, key_name, "any");
    TR_TRY(tr_args_finish(call));
    return tr_return_bool(call, tr_map_remove(container.type, container.data, key.data));
}

static tr_status clear(tr_call *call, tr_value container) {
    TR_TRY(tr_args_finish(call));
    tr_map_clear(container.type, container.data);
    return TR_OK;
}

tr_status Map_Length_Thunk(tr_call *call) {
    return tr_thunk_length(call, "map", MAP);
}

tr_status Map_IsEmpty_Thunk(tr_call *call) {
    return tr_thunk_is_empty(call, "map", MAP);
}

tr_status Map_Contains_Thunk(tr_call *call) {
    return contains(call, tr_arg_in(call, "map", MAP), "key");
}

tr_status Map_Find_Thunk(tr_call *call) {
    tr_value map = tr_arg_in(call, "map", MAP);
    tr_value key = tr_arg_in(call, "key", "any");
    tr_value value = tr_arg_out(call, "value", "any");
    TR_TRY(tr_args_finish(call));
    const void *found = tr_map_find(map.type, map.data, key.data);
    if (found) {
        tr_value_assign(value, found);
    } else {
        tr_value_reset(value);
    }
    return tr_return_bool(call, found != NULL);
}

tr_status Map_Keys_Thunk(tr_call *call) {
    return copy_out(call, tr_arg_in(call, "map", MAP), "keys", true);
}

tr_status Map_Values_Thunk(tr_call *call) {
    return copy_out(call, tr_arg_in(call, "map", MAP), "values", false);
}

tr_status Map_Add_Thunk(tr_call *call) {
    tr_value map = tr_arg_out(call, "map", MAP);
    tr_value key = tr_arg_in(call, "key", "any");
    tr_value value = tr_arg_in(call, "value", "any");
    TR_TRY(tr_args_finish(call));
    tr_scratch copy;
    tr_scratch_copy(&copy, value);
    tr_scratch_move(&copy, tr_map_put(map.type, map.data, key.data));
    return TR_OK;
}

tr_status Map_Append_Thunk(tr_call *call) {
    tr_value map = tr_arg_out(call, "map", MAP);
    tr_value source = tr_arg_in(call, "source", MAP);
    TR_TRY(tr_args_finish(call));
    tr_scratch copy;
    tr_sequence_view entries = tr_sequence_of(source.type, tr_scratch_copy(&copy, source));
    for (uint32_t i = 0; i < entries.count; i++) {
        void *value = tr_map_put(map.type, map.data, tr_sequence_key(&entries, i));
        tr_swap_bytes(value, tr_sequence_element(&entries, i), map.type->element->size);
    }
    tr_scratch_end(&copy);
    return TR_OK;
}

tr_status Map_Remove_Thunk(tr_call *call) {
    return remove_key(call, tr_arg_out(call, "map", MAP), "key");
}

tr_status Map_Clear_Thunk(tr_call *call) {
    return clear(call, tr_arg_out(call, "map", MAP));
}

tr_status Set_Length_Thunk(tr_call *call) {
    return tr_thunk_length(call, "set", SET);
}

tr_status Set_IsEmpty_Thunk(tr_call *call) {
    return tr_thunk_is_empty(call, "set", SET);
}

tr_status Set_Contains_Thunk(tr_call *call) {
    return contains(call, tr_arg_in(call, "set", SET), "item");
}

tr_status Set_ToArray_Thunk(tr_call *call) {
    return copy_out(call, tr_arg_in(call, "set", SET), "items", true);
}

/* The parts of two sets that a combination keeps. */
enum { ONLY_IN_A = 1, IN_BOTH = 2, ONLY_IN_B = 4 };

static tr_status combine(tr_call *call, unsigned kept) {
    tr_value a = tr_arg_in(call, "a", SET);
    tr_value b = tr_arg_in(call, "b", SET);
    tr_value result = tr_arg_out(call, "result", SET);
    TR_TRY(tr_args_finish(call));
    tr_scratch built;
    tr_set *set = tr_scratch_begin(&built, result.type);
    for (uint32_t i = 0; i < tr_set_count(a.data); i++) {
        const void *item = tr_set_at(a.type, a.data, i);
        if (kept & (tr_set_has(b.type, b.data, item) ? IN_BOTH : ONLY_IN_A)) tr_set_add(result.type, set, item);
    }
    for (uint32_t i = 0; kept & ONLY_IN_B && i < tr_set_count(b.data); i++) {
        tr_set_add(result.type, set, tr_set_at(b.type, b.data, i));
    }
    tr_scratch_move(&built, result.data);
    return TR_OK;
}

tr_status Set_Union_Thunk(tr_call *call) {
    return combine(call, ONLY_IN_A | IN_BOTH | ONLY_IN_B);
}

tr_status Set_Intersection_Thunk(tr_call *call) {
    return combine(call, IN_BOTH);
}

tr_status Set_Difference_Thunk(tr_call *call) {
    return combine(call, ONLY_IN_A);
}

tr_status Set_Add_Thunk(tr_call *call) {
    tr_value set = tr_arg_out(call, "set", SET);
    tr_value item = tr_arg_in(call, "item", "any");
    TR_TRY(tr_args_finish(call));
    return tr_return_bool(call, tr_set_add(set.type, set.data, item.data));
}

static tr_status change_by_items(tr_call *call, bool (*change)(const tr_type *, tr_set *, const void *)) {
    tr_value set = tr_arg_out(call, "set", SET);
    tr_value items = tr_arg_in(call, "items", ARRAY);
    TR_TRY(tr_args_finish(call));
    tr_scratch copy;
    const tr_array *array = tr_scratch_copy(&copy, items);
    for (uint32_t i = 0; i < array->count; i++) change(set.type, set.data, tr_array_at(items.type, array, i));
    tr_scratch_end(&copy);
    return TR_OK;
}

tr_status Set_AddItems_Thunk(tr_call *call) {
    return change_by_items(call, tr_set_add);
}

tr_status Set_Remove_Thunk(tr_call *call) {
    return remove_key(call, tr_arg_out(call, "set", SET), "item");
}

tr_status Set_RemoveItems_Thunk(tr_call *call) {
    return change_by_items(call, tr_set_remove);
}

tr_status Set_Clear_Thunk(tr_call *call) {
    return clear(call, tr_arg_out(call, "set", SET));
}
