/* Reads wildcards from metadata. Every parameter starts with numbers of its own, and a tie makes two numbers one. */
#include "reflect/wildcard.h"

#include "reflect/records.h"

/* The parameters that a metadata value names. Commas separate groups, and bars the members of a group. */
typedef struct listing {
    const char *key;
    tr_property *params[TR_PARAMS_MAX];
    bool follows_bar[TR_PARAMS_MAX];
    uint32_t count;
} listing;

typedef struct declaring {
    const tr_type *any;
    tr_function *function;
    tr_error *error;
} declaring;

static tr_status list_param(const tr_function *function, listing *list, const char *name, size_t length,
                            tr_error *error) {
    tr_string wanted = {0};
    tr_string_append(&wanted, name, length);
    const tr_property *param = tr_function_find_param(function, wanted.data);
    if (!param) tr_properties_miss(function->params, function->param_count, function->name, wanted.data, error);
    tr_string_free(&wanted);
    if (!param) return tr_fail_within(error, TR_ERR_NOT_FOUND, "%s", list->key);

    for (uint32_t i = 0; i < list->count; i++) {
        if (list->params[i] != param) continue;
        return tr_fail(error, TR_ERR_INVALID, "%s lists %s twice; remove one", list->key, param->name);
    }
    list->params[list->count++] = (tr_property *)param;
    return TR_OK;
}

static tr_status read_listing(const declaring *state, const char *key, bool bars_allowed, listing *list) {
    *list = (listing){.key = key};
    const char *at = tr_meta_find(&state->function->meta, key);
    for (bool follows_bar = false; at; at++) {
        size_t spaces = strspn(at, " \t"), length = strcspn(at + spaces, ",| \t");
        TR_TRY(list_param(state->function, list, at + spaces, length, state->error));
        const char *name = list->params[list->count - 1]->name;
        at += spaces + length;
        if (spaces || *at == ' ' || *at == '\t') {
            return tr_fail(state->error, TR_ERR_INVALID, "%s has a space beside %s; remove it", key, name);
        }
        if (*at == '|' && !bars_allowed) {
            return tr_fail(state->error, TR_ERR_INVALID,
                           "%s has '|' after %s; separate its names with ',', and tie their types with TiedParams", key,
                           name);
        }
        list->follows_bar[list->count - 1] = follows_bar;
        follows_bar = *at == '|';
        if (!*at) break;
    }
    return TR_OK;
}

/* TR_KIND_WILDCARD stands for any single value. */
static tr_kind shape_of(const tr_property *param) {
    tr_kind kind = param->type->kind;
    return kind == TR_KIND_ARRAY || kind == TR_KIND_MAP || kind == TR_KIND_SET ? kind : TR_KIND_WILDCARD;
}

static void make_wild(const declaring *state, tr_property *param) {
    if (param->wildcard) return;
    tr_kind shape = shape_of(param);
    const tr_type *key = shape == TR_KIND_MAP ? state->any : NULL;
    param->type = shape == TR_KIND_WILDCARD ? state->any : tr_type_container(shape, key, state->any);
    param->wildcard = (uint8_t)(2 * param->index + 1);
    param->key_wildcard = key ? param->wildcard + 1 : 0;
    state->function->flags |= TR_FUNCTION_WILDCARDS;
}

static void tie(const declaring *state, uint8_t kept, uint8_t dropped) {
    for (uint32_t i = 0; i < state->function->param_count; i++) {
        tr_property *param = (tr_property *)state->function->params[i];
        if (param->wildcard == dropped) param->wildcard = kept;
        if (param->key_wildcard == dropped) param->key_wildcard = kept;
    }
}

static void tie_params(const declaring *state, const tr_property *a, const tr_property *b) {
    tie(state, a->wildcard, b->wildcard);
    if (a->key_wildcard && b->key_wildcard) tie(state, a->key_wildcard, b->key_wildcard);
}

static tr_status misplaced(const declaring *state, const char *key, const tr_property *param) {
    tr_kind shape = shape_of(param);
    const char *proper = shape == TR_KIND_ARRAY ? "ArrayParm"
                         : shape == TR_KIND_MAP ? "MapParam"
                         : shape == TR_KIND_SET ? "SetParam"
                                                : "CustomStructureParam";
    return tr_fail(state->error, TR_ERR_TYPE, "%s lists %s, which is declared as %s; list it under %s", key,
                   param->name, param->type->name, proper);
}

/* Makes wildcards of all that `key` lists, and ties each group. `shape` is what they must be, or TR_KIND_SET for any.
 */
static tr_status declare_listed(const declaring *state, const char *key, tr_kind shape, listing *list) {
    TR_TRY(read_listing(state, key, shape == TR_KIND_MAP || shape == TR_KIND_SET, list));
    for (uint32_t i = 0; i < list->count; i++) {
        if (shape != TR_KIND_SET && shape_of(list->params[i]) != shape) return misplaced(state, key, list->params[i]);
        make_wild(state, list->params[i]);
        if (list->follows_bar[i]) tie_params(state, list->params[i - 1], list->params[i]);
    }
    return TR_OK;
}

static tr_status declare_arrays(const declaring *state) {
    listing arrays, dependents;
    TR_TRY(declare_listed(state, "ArrayParm", TR_KIND_ARRAY, &arrays));
    TR_TRY(read_listing(state, "ArrayTypeDependentParams", false, &dependents));
    bool names_an_array = false;
    for (uint32_t i = 0; i < dependents.count; i++) {
        make_wild(state, dependents.params[i]);
        tie_params(state, dependents.params[0], dependents.params[i]);
        names_an_array |= shape_of(dependents.params[i]) == TR_KIND_ARRAY;
    }
    if (dependents.count == 0 || names_an_array) return TR_OK;
    if (arrays.count != 1) {
        return tr_fail(state->error, TR_ERR_INVALID, "%s does not say which array %s follows; add that array to it",
                       dependents.key, dependents.params[0]->name);
    }
    tie_params(state, arrays.params[0], dependents.params[0]);
    return TR_OK;
}

static tr_status follow_map(const declaring *state, const listing *maps, const char *key, bool follows_keys) {
    listing followers;
    TR_TRY(read_listing(state, key, false, &followers));
    for (uint32_t i = 0; i < followers.count; i++) {
        tr_property *param = followers.params[i];
        if (maps->count == 0) {
            return tr_fail(state->error, TR_ERR_INVALID, "%s lists %s, which has no map to follow; add MapParam", key,
                           param->name);
        }
        make_wild(state, param);
        tie(state, follows_keys ? maps->params[0]->key_wildcard : maps->params[0]->wildcard, param->wildcard);
    }
    return TR_OK;
}

static tr_status declare_placeholders(const declaring *state) {
    for (uint32_t i = 0; i < state->function->param_count; i++) {
        tr_property *param = (tr_property *)state->function->params[i];
        const tr_type *declared = param->type;
        if (!(declared->flags & TR_TYPE_WILDCARD)) continue;
        make_wild(state, param);
        if (param->type == declared) continue;
        return tr_fail(state->error, TR_ERR_TYPE, "%s is declared as %s; a wildcard is whole, so declare it as %s",
                       param->name, declared->name, param->type->name);
    }
    return TR_OK;
}

static tr_status check_thunk(const declaring *state) {
    const tr_function *function = state->function;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_property *param = function->params[i];
        if (!param->wildcard) continue;
        if (function->flags & TR_FUNCTION_RPC) {
            return tr_fail(state->error, TR_ERR_INVALID, "%s is a wildcard, which an RPC cannot send", param->name);
        }
        if (!(function->flags & TR_FUNCTION_CUSTOM_THUNK)) {
            return tr_fail(state->error, TR_ERR_INVALID, "%s is a wildcard; add CustomThunk", param->name);
        }
    }
    return TR_OK;
}

tr_status tr_wildcards_declare(const tr_registry *registry, tr_function *function, tr_error *error) {
    const declaring state = {tr_registry_type(registry, "any", NULL), function, error};
    listing list;
    TR_TRY(declare_placeholders(&state));
    TR_TRY(declare_listed(&state, "CustomStructureParam", TR_KIND_WILDCARD, &list));
    TR_TRY(declare_arrays(&state));
    TR_TRY(declare_listed(&state, "MapParam", TR_KIND_MAP, &list));
    TR_TRY(follow_map(&state, &list, "MapKeyParam", true));
    TR_TRY(follow_map(&state, &list, "MapValueParam", false));
    TR_TRY(declare_listed(&state, "SetParam", TR_KIND_SET, &list));
    TR_TRY(declare_listed(&state, "TiedParams", TR_KIND_SET, &list));
    return check_thunk(&state);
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
