/* Calls that are put together at run time. */
#include <troupe/json.h>
#include <troupe/thunk.h>

#include <jansson.h>

#include "base/error_path.h"
#include "base/suggest.h"
#include "reflect/property_defaults.h"
#include "reflect/value_internal.h"
#include "reflect/wildcard.h"

static tr_status decide_types(tr_frame *frame, const tr_function *function, const tr_type *const *types,
                              tr_error *error) {
    for (uint32_t i = 0; i < function->param_count; i++) frame->types[i] = types ? types[i] : NULL;
    TR_TRY(tr_function_resolve(function, frame->types, error));
    return tr_wildcards_check(function, frame->types, error);
}

static void *place(char **cursor, const tr_type *type, const void *default_value) {
    char *value = *cursor + (tr_align_up((uintptr_t)*cursor, type->align) - (uintptr_t)*cursor);
    *cursor = value + type->size;
    if (default_value) {
        tr_value_copy(type, value, default_value);
    } else {
        tr_value_init(type, value);
    }
    return value;
}

tr_status tr_frame_init(tr_frame *frame, const tr_function *function, const tr_type *const *types, tr_error *error) {
    *frame = (tr_frame){.function = function};
    TR_TRY(decide_types(frame, function, types, error));

    const tr_type *result = function->result ? function->result->type : NULL;
    size_t room = result ? result->size + result->align : 0;
    for (uint32_t i = 0; i < function->param_count; i++) room += frame->types[i]->size + frame->types[i]->align;
    char *cursor = frame->memory = tr_alloc(room, 1);
    for (uint32_t i = 0; i < function->param_count; i++) {
        frame->args[i] = place(&cursor, frame->types[i], function->params[i]->default_value);
    }
    if (result) frame->result = place(&cursor, result, NULL);
    return TR_OK;
}

void tr_frame_destroy(tr_frame *frame) {
    if (!frame->memory) return;
    for (uint32_t i = 0; i < frame->function->param_count; i++) tr_value_destroy(frame->types[i], frame->args[i]);
    if (frame->result) tr_value_destroy(frame->function->result->type, frame->result);
    free(frame->memory);
    *frame = (tr_frame){0};
}

tr_call tr_frame_call(tr_frame *frame, const void *self, tr_heap *heap, tr_error *error) {
    return (tr_call){frame->function, (void *)self, frame->args, frame->types, frame->result, heap, error, 0};
}

static tr_status check_omission(const tr_function *function, const tr_property *param, tr_error *error) {
    bool output_only = (param->flags & TR_PARAM_WRITTEN) == TR_PARAM_OUT;
    if (output_only || param->default_value || tr_param_is_auto_created(function, param)) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "%s needs the argument %s", function->name, param->name);
}

static tr_status unknown_param(const tr_function *function, const char *name, tr_error *error) {
    return tr_properties_miss(function->params, function->param_count, function->name, name, error);
}

static tr_status read_argument(tr_frame *frame, uint32_t index, const json_t *json, const tr_links *links,
                               tr_error *error) {
    tr_property param = *frame->function->params[index];
    if (!json) return check_omission(frame->function, &param, error);
    param.type = frame->types[index];
    tr_status status =
        tr_value_from_jansson_with_defaults(param.type, frame->args[index], param.default_value, json, links, error);
    if (status != TR_OK) return tr_fail_in_value(error, status, param.name);
    return tr_property_check(&param, frame->args[index], error);
}

tr_status tr_frame_from_jansson(tr_frame *frame, const json_t *args, const tr_links *links, tr_error *error) {
    const tr_function *function = frame->function;
    if (args && !json_is_object(args) && !json_is_null(args)) {
        return tr_fail(error, TR_ERR_TYPE, "the arguments of %s must be an object, by name", function->name);
    }
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)args, name, value) {
        if (!tr_function_find_param(function, name)) return unknown_param(function, name, error);
    }
    for (uint32_t i = 0; i < function->param_count; i++) {
        TR_TRY(read_argument(frame, i, json_object_get(args, function->params[i]->name), links, error));
    }
    return TR_OK;
}

/* Named arguments, put in the order of the parameters. */
typedef struct ordered_args {
    const tr_type *types[TR_PARAMS_MAX];
    void *values[TR_PARAMS_MAX];
    void *result;
} ordered_args;

static tr_status order_argument(ordered_args *ordered, const tr_function *function, const tr_named_arg *arg,
                                tr_error *error) {
    if (function->result && strcmp(arg->name, function->result->name) == 0) {
        ordered->result = arg->value;
        if (arg->type == function->result->type) return TR_OK;
        return tr_fail(error, TR_ERR_TYPE, "%s returns %s, not %s", function->name, function->result->type->name,
                       arg->type->name);
    }
    const tr_property *param = tr_function_find_param(function, arg->name);
    if (!param) return unknown_param(function, arg->name, error);
    if (ordered->values[param->index]) return tr_fail(error, TR_ERR_EXISTS, "%s is given twice", param->name);
    ordered->types[param->index] = arg->type;
    ordered->values[param->index] = arg->value;
    return TR_OK;
}

tr_status tr_function_call(const tr_function *function, const void *self, tr_heap *heap, const tr_named_arg *args,
                           uint32_t count, tr_error *error) {
    ordered_args ordered = {0};
    for (uint32_t i = 0; i < count; i++) TR_TRY(order_argument(&ordered, function, &args[i], error));
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (!ordered.values[i]) TR_TRY(check_omission(function, function->params[i], error));
    }
    tr_frame frame;
    TR_TRY(tr_frame_init(&frame, function, ordered.types, error));
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (!ordered.values[i]) ordered.values[i] = frame.args[i];
    }
    tr_call call = {function, (void *)self, ordered.values, frame.types, ordered.result, heap, error, 0};
    tr_status status = tr_call_run(&call);
    tr_frame_destroy(&frame);
    return status;
}

tr_status tr_object_call(const void *self, const char *function, const tr_named_arg *args, uint32_t count,
                         tr_error *error) {
    if (!self) return tr_fail(error, TR_ERR_NOT_FOUND, "%s needs an object", function);
    const tr_class *cls = ((const tr_object *)self)->cls;
    const tr_function *found = tr_class_find_function(cls, function);
    if (found) return tr_function_call(found, self, NULL, args, count, error);

    tr_near_miss miss = {.word = function};
    for (uint32_t i = 0; i < cls->function_count; i++) tr_near_miss_offer(&miss, cls->functions[i]->name);
    return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no function %s%s", cls->name, function,
                   tr_near_miss_hint(&miss).text);
}
