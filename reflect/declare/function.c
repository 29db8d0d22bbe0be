#include <inttypes.h>

#include "reflect/declare/builder.h"
#include "reflect/wildcard.h"

static uint32_t function_flags(const tr_meta *meta) {
    static const struct {
        const char *key;
        uint32_t flags;
    } specifiers[] = {
        {"BlueprintCallable", TR_FUNCTION_CALLABLE},
        {"Callable", TR_FUNCTION_CALLABLE},
        {"BlueprintPure", TR_FUNCTION_CALLABLE | TR_FUNCTION_PURE},
        {"Pure", TR_FUNCTION_CALLABLE | TR_FUNCTION_PURE},
        {"BlueprintNativeEvent", TR_FUNCTION_NATIVE_EVENT},
        {"NativeEvent", TR_FUNCTION_NATIVE_EVENT},
        {"BlueprintImplementableEvent", TR_FUNCTION_IMPLEMENTABLE_EVENT},
        {"ImplementableEvent", TR_FUNCTION_IMPLEMENTABLE_EVENT},
        {"CustomThunk", TR_FUNCTION_CUSTOM_THUNK},
        {"Server", TR_FUNCTION_SERVER},
        {"Client", TR_FUNCTION_CLIENT},
        {"NetMulticast", TR_FUNCTION_MULTICAST},
        {"Reliable", TR_FUNCTION_RELIABLE},
    };
    uint32_t flags = 0;
    for (size_t i = 0; i < TR_COUNT(specifiers); i++) {
        if (tr_meta_find(meta, specifiers[i].key)) flags |= specifiers[i].flags;
    }
    return flags;
}

static tr_status check_rpc(const tr_function *function, tr_error *error) {
    uint32_t kinds = function->flags & TR_FUNCTION_RPC;
    if (!kinds) return TR_OK;
    if (kinds & (kinds - 1)) return tr_fail(error, TR_ERR_INVALID, "choose one of Server, Client and NetMulticast");
    if (function->flags & TR_FUNCTION_STATIC) return tr_fail(error, TR_ERR_INVALID, "an RPC needs self");
    if (function->result && (kinds == TR_FUNCTION_MULTICAST || !(function->flags & TR_FUNCTION_RELIABLE))) {
        return tr_fail(error, TR_ERR_INVALID, "only a reliable Server or Client RPC can return a value");
    }
    for (uint32_t i = 0; i < function->param_count; i++) {
        if (!(function->params[i]->flags & TR_PARAM_WRITTEN)) continue;
        return tr_fail(error, TR_ERR_INVALID, "%s is an output, which an RPC cannot have", function->params[i]->name);
    }
    return TR_OK;
}

static tr_status build_params(tr_builder *builder, const tr_function_decl *decl, tr_function *function) {
    if (decl->param_count > TR_PARAMS_MAX) {
        return tr_fail(builder->error, TR_ERR_LIMIT, "%" PRIu32 " parameters are over the limit of %d",
                       decl->param_count, TR_PARAMS_MAX);
    }
    tr_property **params = tr_registry_alloc(builder->registry, decl->param_count, sizeof *params);
    function->params = (const tr_property *const *)params;
    for (uint32_t i = 0; i < decl->param_count; i++) {
        const tr_property_decl *param = &decl->params[i];
        TR_TRY(tr_build_at(builder, tr_build_property(builder, param, &params[i]), "", param->name));
        if (tr_function_find_param(function, param->name)) {
            return tr_fail(builder->error, TR_ERR_EXISTS, "two parameters are named %s", param->name);
        }
        params[i]->flags |= param->flags & TR_PARAM_WRITTEN;
        params[i]->index = function->param_count++;
    }
    return TR_OK;
}

static tr_status build_result(tr_builder *builder, const char *spelling, tr_function *function, tr_placer *frame) {
    tr_property *result;
    TR_TRY(tr_build_property(builder, &(tr_property_decl){.name = "return", .type = spelling}, &result));
    if (result->type->flags & TR_TYPE_WILDCARD) {
        return tr_fail(builder->error, TR_ERR_TYPE, "a result cannot be a wildcard; use an out parameter");
    }
    result->index = function->param_count;
    function->result = result;
    return tr_layout_place(frame, result, 0, builder->error);
}

static tr_status build_signature(tr_builder *builder, const tr_function_decl *decl, tr_function *function) {
    TR_TRY(build_params(builder, decl, function));
    TR_TRY(tr_wildcards_declare(builder->registry, function, builder->error));
    tr_placer frame = {0};
    for (uint32_t i = 0; i < function->param_count; i++) {
        tr_property *param = (tr_property *)function->params[i];
        TR_TRY(tr_layout_place(&frame, param, 0, builder->error));
        TR_TRY(tr_build_at(builder, tr_build_param_default(builder, &decl->params[i], param), "", param->name));
    }
    if (decl->result) TR_TRY(build_result(builder, decl->result, function, &frame));
    function->frame_size = (uint32_t)tr_align_up(frame.end, TR_MAX(frame.align, 1));
    return check_rpc(function, builder->error);
}

/* The default is spelt out, so that a description always says Reliable where it applies. In one that is read, such as
 * an old replay's, an RPC without that word is unreliable. */
static void make_reliable_by_default(tr_builder *builder, tr_meta *meta) {
    uint32_t flags = function_flags(meta);
    if (builder->described || !(flags & TR_FUNCTION_RPC) || flags & TR_FUNCTION_RELIABLE) return;
    if (tr_meta_find(meta, "Unreliable")) return;
    tr_meta_entry *entries = tr_registry_alloc(builder->registry, meta->count + 1, sizeof *entries);
    memcpy(entries, meta->entries, meta->count * sizeof *entries);
    entries[meta->count] = (tr_meta_entry){"Reliable", ""};
    *meta = (tr_meta){entries, meta->count + 1};
}

tr_status tr_build_function(tr_builder *builder, const tr_function_decl *decl, const char *scope, uint32_t flags,
                            tr_function *function) {
    TR_TRY(tr_build_at(builder, tr_build_check_name(builder, decl->name), scope, decl->name));
    *function = (tr_function){
        .name = tr_registry_keep_text(builder->registry, decl->name),
        .scope = scope,
        .thunk = decl->thunk,
        .validate = decl->validate,
        .thunk_data = decl->thunk_data,
        .meta = tr_build_meta(builder, &decl->meta),
    };
    make_reliable_by_default(builder, &function->meta);
    function->flags = flags | (decl->flags & TR_FUNCTION_CONST) | function_flags(&function->meta);
    return tr_build_at(builder, build_signature(builder, decl, function), scope, decl->name);
}

tr_status tr_build_interface(tr_builder *builder, const tr_interface_decl *decl, tr_interface *interface) {
    TR_TRY(tr_build_at(builder, tr_build_check_count(builder, decl->function_count, "functions"), decl->name, NULL));
    const tr_function **functions = tr_registry_alloc(builder->registry, decl->function_count, sizeof *functions);
    interface->functions = functions;
    for (uint32_t i = 0; i < decl->function_count; i++) {
        tr_function *function = tr_registry_alloc(builder->registry, 1, sizeof *function);
        TR_TRY(tr_build_function(builder, &decl->functions[i], interface->name, 0, function));
        if (tr_functions_find(functions, i, function->name)) {
            return tr_fail(builder->error, TR_ERR_EXISTS, "%s.%s is declared twice", decl->name, function->name);
        }
        function->slot = interface->function_count++;
        functions[i] = function;
    }
    return TR_OK;
}
