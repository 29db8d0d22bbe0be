/* The functions that game code calls: event dispatchers, RPC senders, parents' bodies and delegates. Their locals end
 * in an underscore, to stay clear of the game's parameters. */
#include "reflect/gen/emit.h"
#include "reflect/gen/specifiers.h"

static const char *join_params(emitter *emit, const gen_function *function, bool with_types) {
    gen_text text = {0};
    for (uint32_t i = function->self ? 0 : 1; i <= function->params.count; i++) {
        const gen_member *param = i == 0 ? function->self : &function->params.items[i - 1];
        gen_put(emit->run, &text, "%s%s", text.count ? ", " : "",
                with_types ? emit_declare(emit, param->c_type, param->name) : param->name);
    }
    return gen_text_of(&text);
}

const char *emit_params(emitter *emit, const gen_function *function) {
    return join_params(emit, function, true);
}

const char *emit_arguments(emitter *emit, const gen_function *function) {
    return join_params(emit, function, false);
}

static const char *signature(emitter *emit, const gen_function *function, const char *result, const char *suffix) {
    const char *name = emit_format(emit, "%s%s", function->c_name, suffix);
    return emit_format(emit, "%s(%s)", emit_declare(emit, result, name), emit_params(emit, function));
}

static const char *argument_address(emitter *emit, const gen_member *param) {
    switch (param->passing) {
    case PASS_VALUE: return emit_format(emit, "&%s", param->name);
    case PASS_C_STRING: return emit_format(emit, "(tr_string[]){tr_string_borrow(%s)}", param->name);
    case PASS_OBJECT: return emit_format(emit, "(tr_ref[]){tr_generated_ref(%s)}", param->name);
    default: return emit_format(emit, "(void *)%s", param->name);
    }
}

const char *emit_argument_addresses(emitter *emit, const gen_function *function) {
    gen_text list = {0};
    list_each (param, &function->params) {
        if (param->type) {
            gen_put(emit->run, &list, "%s%s", list.count ? ", " : "", argument_address(emit, param));
        } else {
            emit_source(emit, "    (void)%s;\n", param->name);
        }
    }
    if (list.count == 0) return "NULL";
    emit_source(emit, "    void *args_[] = {%s};\n", list.items);
    return "args_";
}

static void emit_call(emitter *emit, const gen_function *function, bool wants_result) {
    const char *args = emit_argument_addresses(emit, function);
    emit_source(emit, "    tr_call call_ = {.function = %s_function(), .self = (void *)self, .args = %s%s};\n",
                function->c_name, args, wants_result ? ", .result = &result_" : "");
    emit_source(emit, "    call_.heap = tr_generated_heap_of(self);\n");
    list_each (param, &function->params) {
        if (param->passing == PASS_ERROR) emit_source(emit, "    call_.error = %s;\n", param->name);
    }
}

static void emit_zero(emitter *emit, const char *c_type) {
    emit_source(emit, "    %s;\n    memset(&result_, 0, sizeof result_);\n", emit_declare(emit, c_type, "result_"));
}

static void emit_return_nothing(emitter *emit, const gen_member *result) {
    if (result->passing == PASS_VOID) return;
    emit_zero(emit, result->c_type);
    emit_source(emit, "    return result_;\n");
}

/* The game's header has already declared it. */
static void begin_declared(emitter *emit, const gen_function *function) {
    emit_source(emit, "\n%s {\n", signature(emit, function, function->result.c_type, ""));
}

/* The rest of a body that makes the call by the expression `run`, and returns its result. */
static void emit_call_for_result(emitter *emit, const gen_function *function, const char *run) {
    const gen_member *result = &function->result;
    if (result->type) emit_zero(emit, result->type->c_name);
    emit_call(emit, function, result->type != NULL);
    emit_source(emit, "    %s%s;\n", result->passing == PASS_STATUS ? "return " : "", run);
    if (result->passing == PASS_OBJECT) {
        emit_source(emit, "    return tr_generated_%s(call_.heap, result_, call_.function->result->type->target);\n",
                    result->syntax.is_const ? "get" : "edit");
    } else if (result->type) {
        emit_source(emit, "    return result_;\n");
    }
    emit_end(emit);
}

void emit_begin_sender(emitter *emit, const gen_function *function) {
    const char *name = function->c_name, *params = emit_params(emit, function);
    if (!function->result.type) {
        emit_begin(emit, "tr_status %s_Send(%s)", name, params);
        emit_source(emit, "    tr_reply reply_ = {0};\n");
        return;
    }
    emit_header(emit, "typedef void (*%s_Reply)(void *user, tr_status status, const %s *result);\n", name,
                function->result.type->c_name);
    emit_source(emit, "\nstatic void relay_%s(void *waiting, tr_status status, const void *result) {\n", name);
    emit_source(emit, "    tr_generated_reply reply = tr_generated_reply_take(waiting);\n");
    emit_source(emit, "    ((%s_Reply)reply.callback)(reply.user, status, result);\n}\n", name);
    emit_begin(emit, "tr_status %s_Send(%s, %s_Reply callback_, void *user_)", name, params, name);
    emit_source(emit, "    tr_reply reply_ = tr_generated_reply_to(relay_%s, (void (*)(void))callback_, user_);\n",
                name);
}

static void emit_senders(emitter *emit, const gen_function *function) {
    emit_begin_sender(emit, function);
    emit_call(emit, function, false);
    emit_source(emit, "    return tr_generated_sent(tr_call_send(&call_, reply_), reply_);\n");
    emit_end(emit);

    bool returns_status = function->result.passing == PASS_STATUS;
    begin_declared(emit, function);
    if (function->role == ROLE_SERVER_RPC && function->result.type) {
        /* It runs here and now, so it has a result to return. */
        emit_call_for_result(emit, function, "tr_call_send(&call_, (tr_reply){0})");
        return;
    }
    emit_source(emit, "    %s%s_Send(%s%s);\n", returns_status ? "return " : "", function->c_name,
                emit_arguments(emit, function), function->result.type ? ", NULL, NULL" : "");
    if (!returns_status) emit_return_nothing(emit, &function->result);
    emit_end(emit);
}

static void emit_super(emitter *emit, const gen_function *function) {
    const gen_function *parent = function->overrides;
    bool has_body = parent->role != ROLE_IMPLEMENTABLE_EVENT, is_optional = emit_is_optional(emit->run, parent);
    if (is_optional) emit_source(emit, "\n#pragma weak %s_Implementation\n", parent->c_name);
    emit_begin(emit, "%s", signature(emit, function, function->result.c_type, "_Super"));
    if (has_body) {
        emit_source(emit, "    ");
        if (is_optional) emit_source(emit, "if (%s_Implementation) ", parent->c_name);
        emit_source(emit, "%s%s_Implementation((%s)%s);\n", function->result.passing == PASS_VOID ? "" : "return ",
                    parent->c_name, parent->self->c_type, emit_arguments(emit, function));
    } else {
        emit_source(emit, "    (void)self;\n");
        list_each (param, &function->params) emit_source(emit, "    (void)%s;\n", param->name);
    }
    if (is_optional || !has_body) emit_return_nothing(emit, &function->result);
    emit_end(emit);
}

void emit_function(emitter *emit, const gen_function *function) {
    emit_header(emit, "\n");
    emit_lookup(emit, function->c_name, "function", emit_format(emit, "%s.%s", function->scope, function->name));
    if (function->role == ROLE_CUSTOM_THUNK)
        emit_header(emit, "tr_status %s_Thunk(tr_call *call);\n", function->c_name);
    if (function->role == ROLE_PLAIN || function->role == ROLE_CUSTOM_THUNK) return;

    if (function->role != ROLE_IMPLEMENTABLE_EVENT) {
        emit_prototype(emit, signature(emit, function, function->result.c_type, "_Implementation"));
    }
    if (gen_find(&function->specifiers, "WithValidation")) {
        emit_prototype(emit, signature(emit, function, "bool", "_Validate"));
    }
    if (function->overrides) emit_super(emit, function);
    if (gen_is_rpc(function)) {
        emit_senders(emit, function);
    } else {
        begin_declared(emit, function);
        emit_call_for_result(emit, function, "tr_call_run(&call_)");
    }
}

void emit_delegate(emitter *emit, const gen_decl *delegate) {
    const gen_function *shape = delegate->signature;
    const char *name = delegate->name, *comma = shape->params.count ? ", " : "";
    const char *result = shape->result.type ? emit_format(emit, ", %s *result_", shape->result.type->c_name) : "";
    emit_begin(emit, "tr_status %s_%s(tr_heap *heap_, const %s *delegate_%s%s%s)", name,
               delegate->is_multicast ? "Broadcast" : "Execute", name, comma, emit_params(emit, shape), result);
    const char *args = emit_argument_addresses(emit, shape);
    if (delegate->is_multicast) {
        emit_source(emit, "    return tr_multicast_broadcast(%s_type(), delegate_, heap_, %s, NULL);\n", name, args);
    } else {
        emit_source(emit, "    return tr_delegate_call(%s_type(), delegate_, heap_, %s, %s, NULL);\n", name, args,
                    shape->result.type ? "result_" : "NULL");
    }
    emit_end(emit);
}
