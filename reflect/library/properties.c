#include "reflect/library/properties.generated.h"

#include <troupe/path.h>

#include "reflect/library/containers.h"

static tr_status compare(tr_call *call, int *order) {
    tr_value a = tr_arg_in(call, "a", "any");
    tr_value b = tr_arg_in(call, "b", "any");
    TR_TRY(tr_args_finish(call));
    *order = tr_value_compare(a.type, a.data, b.data);
    return TR_OK;
}

tr_status Value_Equal_Thunk(tr_call *call) {
    int order;
    TR_TRY(compare(call, &order));
    return tr_return_bool(call, order == 0);
}

tr_status Value_NotEqual_Thunk(tr_call *call) {
    int order;
    TR_TRY(compare(call, &order));
    return tr_return_bool(call, order != 0);
}

tr_status Value_Compare_Thunk(tr_call *call) {
    int order;
    TR_TRY(compare(call, &order));
    return tr_return_count(call, order);
}

tr_status Value_Select_Thunk(tr_call *call) {
    bool condition = tr_arg_bool(call, "condition");
    tr_value a = tr_arg_in(call, "a", "any");
    tr_value b = tr_arg_in(call, "b", "any");
    tr_value result = tr_arg_out(call, "result", "any");
    TR_TRY(tr_args_finish(call));
    tr_value_assign(result, condition ? a.data : b.data);
    return TR_OK;
}

static tr_status print(tr_call *call, void (*write)(const tr_type *, const void *, const tr_links *, tr_string *)) {
    tr_value value = tr_arg_in(call, "value", "any");
    TR_TRY(tr_args_finish(call));
    tr_string text = {0};
    write(value.type, value.data, NULL, &text);
    tr_status status = tr_call_return(call, "string", &text);
    tr_string_free(&text);
    return status;
}

static void write_unquoted(const tr_type *type, const void *value, const tr_links *links, tr_string *out) {
    if (tr_type_is_textual(type)) {
        *out = tr_value_get_string(type, value);
    } else {
        tr_value_to_text(type, value, links, out);
    }
}

tr_status Value_ToString_Thunk(tr_call *call) {
    return print(call, write_unquoted);
}

tr_status Value_ToJson_Thunk(tr_call *call) {
    return print(call, tr_value_to_json);
}

tr_status Value_FromString_Thunk(tr_call *call) {
    const char *text = tr_arg_string(call, "text");
    tr_value value = tr_arg_out(call, "value", "any");
    TR_TRY(tr_args_finish(call));
    bool parsed = tr_value_from_text(value.type, value.data, text, NULL, NULL) == TR_OK;
    if (!parsed) tr_value_reset(value);
    return tr_return_bool(call, parsed);
}

static const void *arg_object(tr_call *call) {
    const tr_ref *ref = tr_arg_in(call, "object", "ref<tr_object>").data;
    return ref ? tr_heap_get(call->heap, *ref, NULL) : NULL;
}

tr_status Property_Get_Thunk(tr_call *call) {
    const void *object = arg_object(call);
    const char *path = tr_arg_string(call, "path");
    tr_value value = tr_arg_out(call, "value", "any");
    TR_TRY(tr_args_finish(call));
    return tr_object_get(object, path, value, call->error);
}

static bool graphs_only_read(const tr_class *cls, const char *path) {
    char name[TR_IDENTIFIER_MAX + 1] = {0};
    memcpy(name, path, TR_MIN(strcspn(path, ".["), TR_IDENTIFIER_MAX));
    const tr_property *property = tr_class_find_property(cls, name);
    return property && tr_meta_find(&property->meta, "BlueprintReadOnly");
}

tr_status Property_Set_Thunk(tr_call *call) {
    const void *object = arg_object(call);
    const char *path = tr_arg_string(call, "path");
    tr_value value = tr_arg_in(call, "value", "any");
    TR_TRY(tr_args_finish(call));
    if (object && graphs_only_read(((const tr_object *)object)->cls, path)) {
        return tr_fail(call->error, TR_ERR_DENIED, "%.200s is BlueprintReadOnly", path);
    }
    return tr_object_set(object, path, value, call->error);
}

tr_status Property_GetMember_Thunk(tr_call *call) {
    tr_value holder = tr_arg_in(call, "holder", "any");
    const char *path = tr_arg_string(call, "path");
    tr_value value = tr_arg_out(call, "value", "any");
    TR_TRY(tr_args_finish(call));
    tr_place place;
    TR_TRY(tr_value_find_path(holder.type, holder.data, path, &place, call->error));
    TR_TRY(tr_place_check_type(&place, value.type, path, call->error));
    tr_value_assign(value, place.value.data);
    return TR_OK;
}
