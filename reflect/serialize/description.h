/* The format of a description, in MessagePack. Each list of named types is sorted by name.
 *
 *     description = ["troupe.types", version, [enum], [struct], [function], [interface], [class], [function]]
 *                                                               delegates                        static ones
 *     enum        = [name, meta, size, [[name, meta, value]]]
 *     struct      = [name, meta, [property], default value]
 *     interface   = [name, meta, [function]]
 *     class       = [name, meta, parent, [own property], [own function], [default of every property]]
 *     function    = [name, meta, scope, [parameter], result type or nil, is const, position]
 *     property    = [name, meta, type]
 *     parameter   = [name, meta, type, 0 for in | 1 for out | 2 for ref | 3 for both, default value or nil]
 *     meta        = {key: value}
 */
#pragma once

#include "reflect/serialize/msgpack.h"

#define TR_DESCRIPTION_TAG "troupe.types"

enum { TR_DESCRIPTION_VERSION = 1 };

/* For a description that strangers get. */
typedef struct tr_description_secrets {
    uint32_t omitted_flags; /* a struct's members with any of these are left out */
    bool (*keep_meta)(const char *key);
    /* A default that is not shown is written as zero, and so is that of a struct which only such properties hold. */
    bool (*shows_default)(void *user, const tr_class *cls, const tr_property *property);
    void *user;
} tr_description_secrets;

TR_INTERNAL void tr_registry_describe_without(const tr_registry *registry, const tr_description_filter *filter,
                                              const tr_description_secrets *secrets, tr_string *out);
