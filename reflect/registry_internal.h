/* A registry's insides, and what it keeps behind each descriptor. */
#pragma once

#include <stdatomic.h>
#include <troupe/registry.h>
#include <troupe/value.h>

#include "base/export.h"
#include "base/mutex.h"
#include "base/string_map.h"
#include "base/suggest.h"
#include "base/try.h"

enum {
    TR_IDENTIFIER_MAX = 128, /* bytes in the name of a type or member */
    TR_MEMBERS_MAX = 8192,   /* of each sort in one type, inherited ones included */
    TR_ANCESTRY_MAX = 2048,  /* generations of classes */
    TR_NESTING_MAX = 32,     /* types within types, by value or in one spelling */
    TR_SIZE_MAX = 16 << 20,  /* bytes in a struct, a class or a fixed array */
    TR_PARAM_WRITTEN = TR_PARAM_OUT | TR_PARAM_REF,
};

typedef enum tr_progress { TR_WAITING, TR_UNDER_WAY, TR_DONE } tr_progress;

typedef struct tr_type_record {
    tr_type type;
    tr_registry *owner;
    uint32_t nesting; /* levels of structs and fixed arrays held by value */
    tr_progress layout, defaults;
    const tr_struct_decl *decl; /* while it is being added */
} tr_type_record;

typedef struct tr_property_list {
    const tr_property **items;
    uint32_t count;
} tr_property_list;

typedef struct tr_class_record {
    tr_class cls;
    tr_registry *owner;
    tr_property_list owning, referring; /* the properties that own memory, and those that hold references */
    tr_progress ancestry;
    const tr_class_decl *decl; /* while it is being added */
} tr_class_record;

/* Memory of the registry's. If `type` or `cls` is set it holds such a value, to be destroyed first. */
typedef struct tr_allocation {
    void *memory;
    const tr_type *type;
    const tr_class *cls;
} tr_allocation;

struct tr_registry {
    tr_registry *parent;
    uint32_t depth;
    uint32_t first_class, first_declared; /* how many its parents hold */
    _Atomic uint32_t children;
    tr_string_map declared; /* of tr_declared */
    TR_VECTOR(tr_class *) classes;

    tr_mutex lock;               /* guards the two below, which grow when any thread spells a new type */
    tr_string_map derived_types; /* of tr_type: containers and references, and in the core the primitives */
    TR_VECTOR(tr_allocation) allocations;
};

/* How much a registry held at some moment. */
typedef struct tr_registry_mark {
    uint32_t declared, classes, derived_types, allocations;
} tr_registry_mark;

tr_registry_mark tr_registry_mark_now(const tr_registry *registry);
void tr_registry_roll_back(tr_registry *registry, tr_registry_mark mark);

/* Zeroed memory that lasts as long as the registry. */
void *tr_registry_alloc(tr_registry *registry, size_t count, size_t size);
void *tr_registry_alloc_value(tr_registry *registry, const tr_type *type);
void *tr_registry_alloc_object(tr_registry *registry, const tr_class *cls);
const char *tr_registry_keep_text(tr_registry *registry, const char *text);
/* A near miss among its names. "Actor" is one for tr_actor. */
tr_hint tr_registry_hint(const tr_registry *registry, const char *name);
/* Fails with "unknown SORT", and suggests a near miss. */
TR_INTERNAL tr_status tr_registry_miss(const tr_registry *registry, const char *sort, const char *name,
                                       tr_error *error);

void tr_registry_add_primitives(tr_registry *core);
/* An array, map or set. `key` is for maps. */
TR_INTERNAL const tr_type *tr_type_container(tr_kind kind, const tr_type *key, const tr_type *element);
/* Sizes a fixed array once its element has a size. */
tr_status tr_fixed_array_lay_out(tr_type_record *array, tr_error *error);

const tr_property *tr_properties_find(const tr_property *const *properties, uint32_t count, const char *name);
/* Fails with "HOLDER has no NAME", and suggests a near miss. */
TR_INTERNAL tr_status tr_properties_miss(const tr_property *const *properties, uint32_t count, const char *holder,
                                         const char *name, tr_error *error);
TR_INTERNAL const tr_function *tr_functions_find(const tr_function *const *functions, uint32_t count, const char *name);
bool tr_function_same_signature(const tr_function *a, const tr_function *b);

static inline tr_type_record *tr_type_record_of(const tr_type *type) {
    return (tr_type_record *)type;
}

static inline tr_class_record *tr_class_record_of(const tr_class *cls) {
    return (tr_class_record *)cls;
}
