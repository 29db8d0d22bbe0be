/* Gives the parameters that metadata lists as wildcards their placeholder types. */
#include "reflect/wildcard.h"

#include "reflect/markup/wildcard_keys.h"
#include "reflect/registry_internal.h"

static tr_status make_wild(const tr_type *any, tr_property *param, const tr_wildcard_param *read, tr_error *error) {
    const tr_type *declared = param->type;
    tr_kind shape = tr_wildcard_shape(declared->kind);
    param->type = shape == TR_KIND_WILDCARD ? any : tr_type_container(shape, shape == TR_KIND_MAP ? any : NULL, any);
    param->wildcard = read->wildcard;
    param->key_wildcard = read->key_wildcard;
    if (!read->is_placeholder || param->type == declared) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "%s is declared as %s; a wildcard is whole, so declare it as %s", param->name,
                   declared->name, param->type->name);
}

tr_status tr_wildcards_declare(const tr_registry *registry, tr_function *function, tr_error *error) {
    tr_wildcard_signature signature = {
        .name = function->name,
        .meta = function->meta,
        .is_rpc = function->flags & TR_FUNCTION_RPC,
        .has_custom_thunk = function->flags & TR_FUNCTION_CUSTOM_THUNK,
        .param_count = function->param_count,
    };
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_property *param = function->params[i];
        signature.params[i] = (tr_wildcard_param){param->name, param->type->name, param->type->kind,
                                                  .is_placeholder = param->type->flags & TR_TYPE_WILDCARD};
    }
    TR_TRY(tr_wildcard_signature_read(&signature, error));

    const tr_type *any = tr_registry_type(registry, "any", NULL);
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (!signature.params[i].wildcard) continue;
        TR_TRY(make_wild(any, (tr_property *)function->params[i], &signature.params[i], error));
        function->flags |= TR_FUNCTION_WILDCARDS;
    }
    return TR_OK;
}

bool tr_param_is_auto_created(const tr_function *function, const tr_property *param) {
    const char *at = tr_meta_find(&function->meta, "AutoCreateRefTerm");
    while (at && *at) {
        size_t length = strcspn(at, ", ");
        if (length == strlen(param->name) && memcmp(at, param->name, length) == 0) return true;
        at += length + (at[length] != '\0');
    }
    return false;
}
