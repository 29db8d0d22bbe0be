#include <troupe/thunk.h>

#include "reflect/registry_internal.h"

/* In tr_call.args_read, after a mistake. */
#define MISREAD UINT32_MAX

static tr_status check_reading(const tr_call *call, const char *name, const char *spelling, bool writes) {
    const tr_function *function = call->function;
    if (call->args_read >= function->param_count) {
        return tr_fail(call->error, TR_ERR_TYPE, "reads %s after the last parameter", name);
    }
    const tr_property *param = function->params[call->args_read];
    if (strcmp(param->name, name) != 0) {
        return tr_fail(call->error, TR_ERR_TYPE, "reads %s where %s comes next", name, param->name);
    }
    if (strcmp(param->type->name, spelling) != 0) {
        return tr_fail(call->error, TR_ERR_TYPE, "reads %s as %s, but it is %s", name, spelling, param->type->name);
    }
    if (writes && !(param->flags & TR_PARAM_WRITTEN)) {
        return tr_fail(call->error, TR_ERR_TYPE, "writes %s, which is an input", name);
    }
    return TR_OK;
}

static tr_status blame_thunk(tr_call *call) {
    call->args_read = MISREAD;
    return tr_fail_within(call->error, TR_ERR_TYPE, "the thunk of %s.%s", call->function->scope, call->function->name);
}

static tr_value next_argument(tr_call *call, const char *name, const char *spelling, bool writes) {
    if (call->args_read != MISREAD && check_reading(call, name, spelling, writes) != TR_OK) blame_thunk(call);
    if (call->args_read == MISREAD) return (tr_value){0};
    uint32_t index = call->args_read++;
    const tr_type *declared = call->function->params[index]->type;
    return (tr_value){declared->flags & TR_TYPE_WILDCARD ? call->types[index] : declared, call->args[index]};
}

tr_value tr_arg_in(tr_call *call, const char *name, const char *spelling) {
    return next_argument(call, name, spelling, false);
}

tr_value tr_arg_out(tr_call *call, const char *name, const char *spelling) {
    return next_argument(call, name, spelling, true);
}

bool tr_arg_bool(tr_call *call, const char *name) {
    const bool *value = tr_arg_in(call, name, "bool").data;
    return value && *value;
}

int32_t tr_arg_int32(tr_call *call, const char *name) {
    const int32_t *value = tr_arg_in(call, name, "int32").data;
    return value ? *value : 0;
}

float tr_arg_float(tr_call *call, const char *name) {
    const float *value = tr_arg_in(call, name, "float").data;
    return value ? *value : 0;
}

const char *tr_arg_string(tr_call *call, const char *name) {
    const tr_string *value = tr_arg_in(call, name, "string").data;
    return value ? tr_string_text(value) : "";
}

tr_status tr_args_finish(tr_call *call) {
    if (call->args_read == call->function->param_count) return TR_OK;
    if (call->args_read == MISREAD) return TR_ERR_TYPE;
    tr_fail(call->error, TR_ERR_TYPE, "never reads %s", call->function->params[call->args_read]->name);
    return blame_thunk(call);
}

tr_status tr_call_return(tr_call *call, const char *spelling, const void *value) {
    const tr_property *result = call->function->result;
    if (!result || strcmp(result->type->name, spelling) != 0) {
        tr_fail(call->error, TR_ERR_TYPE, "returns %s in place of %s", spelling, result ? result->type->name : "void");
        return blame_thunk(call);
    }
    if (call->result) tr_value_copy(result->type, call->result, value);
    return TR_OK;
}
