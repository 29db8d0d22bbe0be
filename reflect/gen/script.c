/* ScriptOperator and ScriptMethod lift a static function onto the struct that it takes first. */
#include "reflect/gen/analysis.h"
#include "reflect/gen/specifiers.h"

#define UNARY "bool neg"
#define COMPARING "== != < <= > >="
#define COMPUTING "+ - * / % & | ^ >> <<"
#define ASSIGNING "+= -= *= /= %= &= |= ^= >>= <<="

typedef struct operands {
    const gen_type *structure; /* the first, if it is a struct that is only read */
    uint32_t count;
    bool has_output;
} operands;

static operands operands_of(const gen_function *function) {
    operands found = {0};
    list_each (param, &function->params) {
        if (!param->type) continue;
        bool is_output = param->passing == PASS_OUT || param->passing == PASS_REF;
        found.has_output |= is_output;
        if (found.count++ == 0 && param->type->kind == TR_KIND_STRUCT) found.structure = param->type;
    }
    return found;
}

static bool returns(const gen_function *function, const char *spelling) {
    return function->result.type && same(function->result.type->spelling, spelling);
}

/* What the signature lacks, or NULL. */
static const char *operator_need(gen_run *run, const gen_function *function, const char *sign) {
    operands given = operands_of(function);
    bool is_unary = tr_word_among(sign, UNARY);
    if (!given.structure) return "take a struct first";
    if (given.has_output) return "take its operands by value or by const pointer";
    if (given.count != (is_unary ? 1 : 2)) return is_unary ? "take only the struct" : "take the struct and one operand";
    if (tr_word_among(sign, "bool " COMPARING)) return returns(function, "bool") ? NULL : "return bool";
    if (tr_word_among(sign, COMPUTING)) return function->result.type ? NULL : "return a value";
    const char *name = given.structure->spelling;
    return returns(function, name) ? NULL : gen_format(run, "return %s", name);
}

static void check_operators(gen_run *run, const gen_function *function, const gen_specifier *specifier) {
    const gen_token *at = specifier->span.first;
    char *list = gen_format(run, "%s", specifier->value), *rest;
    const char *sign = strtok_r(list, "; ", &rest);
    if (!sign) gen_fail(run, at, "the ScriptOperator of %s names no operator", function->c_name);
    for (; sign; sign = strtok_r(NULL, "; ", &rest)) {
        if (!tr_word_among(sign, UNARY " " COMPARING " " COMPUTING " " ASSIGNING)) {
            gen_fail(run, at, "unknown operator '%s' on %s; separate any of these with ';': %s", sign, function->c_name,
                     UNARY " " COMPARING " " COMPUTING " " ASSIGNING);
        }
        const char *need = operator_need(run, function, sign);
        if (need) gen_fail(run, at, "wrong signature for operator '%s': %s must %s", sign, function->c_name, need);
    }
}

void gen_check_script(gen_run *run, const gen_function *function) {
    const gen_specifier *operators = gen_find(&function->specifiers, "ScriptOperator");
    const gen_specifier *method = gen_find(&function->specifiers, "ScriptMethod");
    const gen_specifier *either = operators ? operators : method;
    if (!either) return;
    if (function->self) {
        gen_fail(run, either->at, "%s needs a static function, and %s of %s is not static: it takes self", either->key,
                 function->name, function->scope);
    }
    if (operators) check_operators(run, function, operators);

    const gen_type *structure = operands_of(function).structure;
    if (!structure) gen_fail(run, either->at, "ScriptMethod needs %s to take a struct first", function->c_name);
    const gen_specifier *self_return = gen_find(&function->specifiers, "ScriptMethodSelfReturn");
    if (self_return && !returns(function, structure->spelling)) {
        gen_fail(run, self_return->at, "ScriptMethodSelfReturn needs %s to return %s", function->c_name,
                 structure->spelling);
    }
}
