/* Deciding the types of a call's wildcards. */
#include <troupe/thunk.h>

#include "reflect/registry_internal.h"
#include "reflect/wildcard.h"

/* By wildcard number: its type, and the parameter that decided it. */
typedef struct decisions {
    const tr_type *types[2 * TR_PARAMS_MAX + 1];
    const tr_property *deciders[2 * TR_PARAMS_MAX + 1];
} decisions;

static tr_status decide(decisions *made, uint8_t wildcard, const tr_property *param, const tr_type *type,
                        tr_error *error) {
    if (!made->types[wildcard]) {
        made->types[wildcard] = type;
        made->deciders[wildcard] = param;
    }
    if (made->types[wildcard] == type) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "%s has %s where %s calls for %s", param->name, type->name,
                   made->deciders[wildcard]->name, made->types[wildcard]->name);
}

static tr_status connect(decisions *made, const tr_property *param, const tr_type *type, tr_error *error) {
    bool single = param->type->kind == TR_KIND_WILDCARD;
    bool fits = param->wildcard ? single || type->kind == param->type->kind : type == param->type;
    if (!fits || type->flags & TR_TYPE_WILDCARD) {
        return tr_fail(error, TR_ERR_TYPE, "%s takes %s, not %s", param->name, param->type->name, type->name);
    }
    if (param->key_wildcard) TR_TRY(decide(made, param->key_wildcard, param, type->key, error));
    return param->wildcard ? decide(made, param->wildcard, param, single ? type : type->element, error) : TR_OK;
}

static tr_status connect_all(decisions *made, const tr_function *function, const tr_type *const *types,
                             tr_error *error) {
    for (uint32_t i = 0; i < function->param_count; i++) {
        tr_status status = types[i] ? connect(made, function->params[i], types[i], error) : TR_OK;
        if (status != TR_OK) return tr_fail_within(error, status, "%s.%s", function->scope, function->name);
    }
    return TR_OK;
}

static const tr_type *inferred(const decisions *made, const tr_property *param) {
    if (!param->wildcard) return param->type;
    const tr_type *element = made->types[param->wildcard], *key = made->types[param->key_wildcard];
    if (!element || (param->key_wildcard && !key)) return NULL;
    return param->type->kind == TR_KIND_WILDCARD ? element : tr_type_container(param->type->kind, key, element);
}

tr_status tr_function_resolve(const tr_function *function, const tr_type **types, tr_error *error) {
    decisions made = {0};
    TR_TRY(connect_all(&made, function, types, error));
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (!types[i]) types[i] = inferred(&made, function->params[i]);
    }
    return TR_OK;
}

tr_status tr_wildcards_check(const tr_function *function, const tr_type *const *types, tr_error *error) {
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (!function->params[i]->wildcard || (types && types[i])) continue;
        return tr_fail(error, TR_ERR_TYPE, "%s.%s: nothing decides the type of %s", function->scope, function->name,
                       function->params[i]->name);
    }
    return connect_all(&(decisions){0}, function, types, error);
}
