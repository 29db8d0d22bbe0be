/* Every parameter starts with numbers of its own, and a tie makes two numbers one. */
#include "reflect/markup/wildcard_keys.h"

#include <stdio.h>
#include <string.h>

#include "base/suggest.h"
#include "base/try.h"

/* The parameters that a metadata value names. Commas separate groups, and bars the members of a group. */
typedef struct param_list {
    const char *key;
    tr_wildcard_param *params[TR_PARAMS_MAX];
    bool follows_bar[TR_PARAMS_MAX];
    uint32_t count;
} param_list;

typedef struct signature_reader {
    tr_wildcard_signature *function;
    tr_error *error;
} signature_reader;

static tr_wildcard_param *find_param(tr_wildcard_signature *function, const char *name, size_t length,
                                     tr_error *error) {
    char wanted[129];
    snprintf(wanted, sizeof wanted, "%.*s", (int)length, name);
    tr_near_miss miss = {.word = wanted};
    for (uint32_t i = 0; i < function->param_count; i++) {
        tr_wildcard_param *param = &function->params[i];
        if (strlen(param->name) == length && memcmp(param->name, name, length) == 0) return param;
        tr_near_miss_offer(&miss, param->name);
    }
    tr_fail(error, TR_ERR_NOT_FOUND, "%s has no \"%s\"%s", function->name, wanted, tr_near_miss_hint(&miss).text);
    return NULL;
}

static tr_status list_param(tr_wildcard_signature *function, param_list *list, const char *name, size_t length,
                            tr_error *error) {
    tr_wildcard_param *param = find_param(function, name, length, error);
    if (!param) return tr_fail_within(error, TR_ERR_NOT_FOUND, "%s", list->key);

    for (uint32_t i = 0; i < list->count; i++) {
        if (list->params[i] != param) continue;
        return tr_fail(error, TR_ERR_INVALID, "%s lists %s twice; remove one", list->key, param->name);
    }
    list->params[list->count++] = param;
    return TR_OK;
}

static tr_status read_param_list(const signature_reader *state, const char *key, bool bars_allowed, param_list *list) {
    *list = (param_list){.key = key};
    const char *at = tr_meta_find(&state->function->meta, key);
    if (at) state->function->key_read = key;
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

static tr_kind shape_of(const tr_wildcard_param *param) {
    return tr_wildcard_shape(param->kind);
}

static void make_wild(const signature_reader *state, tr_wildcard_param *param) {
    if (param->wildcard) return;
    param->wildcard = (uint8_t)(2 * (param - state->function->params) + 1);
    param->key_wildcard = param->kind == TR_KIND_MAP ? param->wildcard + 1 : 0;
}

static void tie(const signature_reader *state, uint8_t kept, uint8_t dropped) {
    for (uint32_t i = 0; i < state->function->param_count; i++) {
        tr_wildcard_param *param = &state->function->params[i];
        if (param->wildcard == dropped) param->wildcard = kept;
        if (param->key_wildcard == dropped) param->key_wildcard = kept;
    }
}

static void tie_params(const signature_reader *state, const tr_wildcard_param *a, const tr_wildcard_param *b) {
    tie(state, a->wildcard, b->wildcard);
    if (a->key_wildcard && b->key_wildcard) tie(state, a->key_wildcard, b->key_wildcard);
}

static tr_status misplaced(const signature_reader *state, const char *key, const tr_wildcard_param *param) {
    tr_kind shape = shape_of(param);
    const char *proper = shape == TR_KIND_ARRAY ? "ArrayParm"
                         : shape == TR_KIND_MAP ? "MapParam"
                         : shape == TR_KIND_SET ? "SetParam"
                                                : "CustomStructureParam";
    return tr_fail(state->error, TR_ERR_TYPE, "%s lists %s, which is declared as %s; list it under %s", key,
                   param->name, param->type_name, proper);
}

/* Makes wildcards of all that `key` lists, and ties each group. `shape` is what they must be, or TR_KIND_SET for any.
 */
static tr_status declare_listed(const signature_reader *state, const char *key, tr_kind shape, param_list *list) {
    TR_TRY(read_param_list(state, key, shape == TR_KIND_MAP || shape == TR_KIND_SET, list));
    for (uint32_t i = 0; i < list->count; i++) {
        if (shape != TR_KIND_SET && shape_of(list->params[i]) != shape) return misplaced(state, key, list->params[i]);
        make_wild(state, list->params[i]);
        if (list->follows_bar[i]) tie_params(state, list->params[i - 1], list->params[i]);
    }
    return TR_OK;
}

static tr_status declare_arrays(const signature_reader *state) {
    param_list arrays, dependents;
    TR_TRY(declare_listed(state, "ArrayParm", TR_KIND_ARRAY, &arrays));
    TR_TRY(read_param_list(state, "ArrayTypeDependentParams", false, &dependents));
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

static tr_status follow_map(const signature_reader *state, const param_list *maps, const char *key, bool follows_keys) {
    param_list followers;
    TR_TRY(read_param_list(state, key, false, &followers));
    for (uint32_t i = 0; i < followers.count; i++) {
        tr_wildcard_param *param = followers.params[i];
        if (maps->count == 0) {
            return tr_fail(state->error, TR_ERR_INVALID, "%s lists %s, which has no map to follow; add MapParam", key,
                           param->name);
        }
        make_wild(state, param);
        tie(state, follows_keys ? maps->params[0]->key_wildcard : maps->params[0]->wildcard, param->wildcard);
    }
    return TR_OK;
}

static tr_status check_thunk(const signature_reader *state) {
    const tr_wildcard_signature *function = state->function;
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_wildcard_param *param = &function->params[i];
        if (!param->wildcard) continue;
        if (function->is_rpc) {
            return tr_fail(state->error, TR_ERR_INVALID, "%s is a wildcard, which an RPC cannot send", param->name);
        }
        if (!function->has_custom_thunk) {
            return tr_fail(state->error, TR_ERR_INVALID, "%s is a wildcard; add CustomThunk", param->name);
        }
    }
    return TR_OK;
}

tr_status tr_wildcard_signature_read(tr_wildcard_signature *signature, tr_error *error) {
    const signature_reader state = {signature, error};
    for (uint32_t i = 0; i < signature->param_count; i++) {
        if (signature->params[i].is_placeholder) make_wild(&state, &signature->params[i]);
    }
    param_list list;
    TR_TRY(declare_listed(&state, "CustomStructureParam", TR_KIND_WILDCARD, &list));
    TR_TRY(declare_arrays(&state));
    TR_TRY(declare_listed(&state, "MapParam", TR_KIND_MAP, &list));
    TR_TRY(follow_map(&state, &list, "MapKeyParam", true));
    TR_TRY(follow_map(&state, &list, "MapValueParam", false));
    TR_TRY(declare_listed(&state, "SetParam", TR_KIND_SET, &list));
    TR_TRY(declare_listed(&state, "TiedParams", TR_KIND_SET, &list));
    return check_thunk(&state);
}
