/* Reads from a function's metadata which parameters are wildcards, and which of those share a type. troupe-gen and the
 * registry both use it, so they refuse the same declarations. */
#pragma once

#include <troupe/type.h>

typedef struct tr_wildcard_param {
    const char *name, *type_name;
    tr_kind kind;
    bool is_placeholder;            /* declared as any, or as a container of it */
    uint8_t wildcard, key_wildcard; /* the results, as in tr_property */
} tr_wildcard_param;

typedef struct tr_wildcard_signature {
    const char *name;
    tr_meta meta;
    bool is_rpc, has_custom_thunk;
    tr_wildcard_param params[TR_PARAMS_MAX];
    uint32_t param_count;
    const char *key_read; /* the last list that was read, which after an error is the one at fault; or NULL */
} tr_wildcard_signature;

/* TR_KIND_WILDCARD stands for any single value. */
static inline tr_kind tr_wildcard_shape(tr_kind kind) {
    return kind == TR_KIND_ARRAY || kind == TR_KIND_MAP || kind == TR_KIND_SET ? kind : TR_KIND_WILDCARD;
}

tr_status tr_wildcard_signature_read(tr_wildcard_signature *signature, tr_error *error);
