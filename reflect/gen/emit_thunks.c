/* A thunk turns a reflected call into a call of the C function. */
#include "reflect/gen/analysis.h"
#include "reflect/gen/emit.h"
#include "reflect/gen/specifiers.h"

bool emit_is_optional(const gen_run *run, const gen_function *function) {
    const gen_header *header = function->at->header;
    bool in_library = header->listed ? run->library : header->module != NULL;
    return function->role == ROLE_OUTBOUND_RPC ||
           (function->role == ROLE_NATIVE_EVENT && in_library && !function->overrides);
}

/* A game may assign such a parameter to a property. A library's own functions know better. */
static bool is_lent(const emitter *emit, const gen_member *param) {
    bool is_input = param->passing == PASS_VALUE || param->passing == PASS_IN || param->passing == PASS_C_STRING;
    return is_input && !emit->run->library && !gen_is_plain(param->type);
}

/* Declares `loan` and a view of each argument that it lends. False if there is none. */
static bool emit_loan(emitter *emit, const gen_function *function) {
    bool has_loan = false;
    uint32_t index = 0;
    list_each (param, &function->params) {
        if (is_lent(emit, param)) {
            const char *c_type = param->type->c_name;
            if (!has_loan) emit_source(emit, "    tr_loan *loan = tr_loan_begin(call);\n");
            emit_source(emit, "    %s view_%u = *(const %s *)call->args[%u];\n", c_type, index, c_type, index);
            emit_source(emit, "    tr_loan_lend(loan, %u, &view_%u);\n", index, index);
            has_loan = true;
        }
        index += param->type != NULL;
    }
    return has_loan;
}

static const char *argument(emitter *emit, const gen_member *param, uint32_t index) {
    if (is_lent(emit, param)) {
        if (param->passing == PASS_C_STRING) return emit_format(emit, "view_%u.data", index);
        return emit_format(emit, "%sview_%u", param->passing == PASS_IN ? "&" : "", index);
    }
    switch (param->passing) {
    case PASS_VALUE: return emit_format(emit, "*(const %s *)call->args[%u]", param->type->c_name, index);
    case PASS_C_STRING: return emit_format(emit, "tr_string_text(call->args[%u])", index);
    case PASS_OBJECT:
        return emit_format(emit,
                           "tr_generated_%s(tr_generated_heap(call), *(const tr_ref *)call->args[%u], "
                           "call->function->params[%u]->type->target)",
                           param->syntax.is_const ? "get" : "edit", index, index);
    case PASS_HEAP: return "tr_generated_heap(call)";
    case PASS_ERROR: return "call->error";
    case PASS_CONTEXT: return "tr_heap_user(tr_generated_heap(call))";
    default: return emit_format(emit, "call->args[%u]", index);
    }
}

static const char *invocation(emitter *emit, const gen_function *function, const char *suffix) {
    gen_text text = {0};
    const char *separator = "", *comma = function->params.count > 2 ? ",\n        " : ", ";
    gen_put(emit->run, &text, "%s%s(", function->c_name, suffix);
    if (function->self) {
        gen_put(emit->run, &text, "call->self");
        separator = comma;
    }
    uint32_t index = 0;
    list_each (param, &function->params) {
        gen_put(emit->run, &text, "%s%s", separator, argument(emit, param, index));
        index += param->type != NULL;
        separator = comma;
    }
    gen_put_char(emit->run, &text, ')');
    return text.items;
}

static void begin_thunk(emitter *emit, const gen_function *function, const char *sort) {
    emit_source(emit, "\nstatic tr_status %s_%s(tr_call *call) {\n", sort, function->c_name);
    list_each (param, &function->params) {
        if (param->passing != PASS_CONTEXT) continue;
        emit_source(emit, "    if (tr_generated_require_host(call) != TR_OK) return TR_ERR_STATE;\n");
    }
}

static void emit_result(emitter *emit, const gen_member *result) {
    if (result->passing == PASS_C_STRING) {
        emit_source(emit, "    if (call->result) tr_string_set(call->result, result ? result : \"\");\n");
    } else if (gen_is_plain(result->type)) {
        emit_source(emit, "    if (call->result) *(%s *)call->result = %s;\n", result->type->c_name,
                    result->passing == PASS_OBJECT ? "tr_generated_ref(result)" : "result");
    } else {
        emit_source(emit, "    tr_generated_hand_over(call, &result);\n");
    }
}

static void emit_body_thunk(emitter *emit, const gen_function *function) {
    const gen_member *result = &function->result;
    const char *call = invocation(emit, function, function->role == ROLE_PLAIN ? "" : "_Implementation");
    bool is_optional = emit_is_optional(emit->run, function);
    if (is_optional) emit_source(emit, "\n#pragma weak %s_Implementation\n", function->c_name);
    begin_thunk(emit, function, "thunk");
    if (is_optional) {
        /* On a server the body is an extra. On a client it is the answer, so its absence must not pass for one. */
        emit_source(emit, "    if (!%s_Implementation) return %s;\n", function->c_name,
                    emit->run->client ? "TR_ERR_NOT_FOUND" : "TR_OK");
    }
    if (!function->self && function->params.count == 0 && !result->type) emit_source(emit, "    (void)call;\n");
    bool has_loan = emit_loan(emit, function);
    if (result->passing == PASS_VOID) {
        emit_source(emit, "    %s;\n", call);
    } else {
        emit_source(emit, "    %s = %s;\n", emit_declare(emit, result->c_type, "result"), call);
    }
    /* Returned text is copied while all that it may point into is still there. */
    bool may_share = result->type && result->passing == PASS_VALUE && !gen_is_plain(result->type);
    if (result->type && !may_share) emit_result(emit, result);
    if (has_loan) emit_source(emit, "    tr_loan_end(loan, %s);\n", may_share ? "&result" : "NULL");
    if (may_share) emit_result(emit, result);
    emit_source(emit, "    return %s;\n", result->passing == PASS_STATUS ? "result" : "TR_OK");
    emit_end(emit);
}

const char *emit_thunks(emitter *emit, const gen_function *function) {
    const char *name = function->c_name;
    bool runs_elsewhere = emit->run->client && function->role == ROLE_SERVER_RPC;
    if (runs_elsewhere || function->role == ROLE_IMPLEMENTABLE_EVENT) return NULL;
    if (function->role == ROLE_CUSTOM_THUNK) return emit_format(emit, ".thunk = %s_Thunk", name);
    emit_body_thunk(emit, function);
    if (!gen_find(&function->specifiers, "WithValidation")) return emit_format(emit, ".thunk = thunk_%s", name);

    begin_thunk(emit, function, "validate");
    bool has_loan = emit_loan(emit, function);
    emit_source(emit, "    bool is_valid = %s;\n", invocation(emit, function, "_Validate"));
    if (has_loan) emit_source(emit, "    tr_loan_end(loan, NULL);\n");
    emit_source(emit, "    return tr_generated_validated(call, is_valid);\n");
    emit_end(emit);
    return emit_format(emit, ".thunk = thunk_%s, .validate = validate_%s", name, name);
}
