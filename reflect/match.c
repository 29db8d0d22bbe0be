#include "reflect/match.h"

#include "reflect/registry_internal.h"

#define NAME_SEPARATORS ";, "

typedef struct named {
    const void *descriptor;
    const char *name;
    const char *former_names; /* or NULL */
} named;

/* The descriptors of one sort in one version. */
typedef struct side {
    const void *items;
    uint32_t count;
    named (*at)(const void *items, uint32_t index);
} side;

static const char *former_names(const tr_meta *meta) {
    return tr_meta_find(meta, "FormerName");
}

static named class_at(const void *registry, uint32_t index) {
    const tr_class *cls = tr_registry_class_at(registry, index);
    return (named){cls, cls->name, former_names(&cls->meta)};
}

static named property_at(const void *items, uint32_t index) {
    const tr_property *property = ((const tr_property *const *)items)[index];
    return (named){property, property->name, former_names(&property->meta)};
}

static named function_at(const void *items, uint32_t index) {
    const tr_function *function = ((const tr_function *const *)items)[index], *original = function;
    while (original->overrides && !former_names(&original->meta)) original = original->overrides;
    return (named){function, function->name, former_names(&original->meta)};
}

static named entry_at(const void *items, uint32_t index) {
    const tr_enum_entry *entry = ((const tr_enum_entry *const *)items)[index];
    return (named){entry, entry->name, former_names(&entry->meta)};
}

static bool was_called(named item, const char *name) {
    const char *at = item.former_names;
    while (at && *at) {
        size_t length = strcspn(at, NAME_SEPARATORS);
        if (length == strlen(name) && memcmp(at, name, length) == 0) return true;
        at += length + (at[length] != '\0');
    }
    return false;
}

static named find(side among, const char *name) {
    for (uint32_t i = 0; i < among.count; i++) {
        named item = among.at(among.items, i);
        if (strcmp(item.name, name) == 0) return item;
    }
    return (named){0};
}

/* What `newer` has renamed from `name` since `older`. */
static named find_renamed(side newer, side older, const char *name) {
    for (uint32_t i = 0; i < newer.count; i++) {
        named item = newer.at(newer.items, i);
        if (was_called(item, name) && !find(older, item.name).descriptor) return item;
    }
    return (named){0};
}

static const void *match(side to, side from, const char *name) {
    named renamed = find_renamed(to, from, name);
    if (renamed.descriptor) return renamed.descriptor;

    named namesake = find(to, name);
    if (namesake.descriptor) return find_renamed(from, to, name).descriptor ? NULL : namesake.descriptor;

    named own = find(from, name);
    for (uint32_t i = 0; own.former_names && i < to.count; i++) {
        named item = to.at(to.items, i);
        if (was_called(own, item.name)) return item.descriptor;
    }
    return NULL;
}

#define CLASSES(registry) ((side){registry, tr_registry_class_count(registry), class_at})
#define PROPERTIES(holder) ((side){(holder)->properties, (holder)->property_count, property_at})
#define FUNCTIONS(cls) ((side){(cls)->functions, (cls)->function_count, function_at})
#define PARAMS(function) ((side){(function)->params, (function)->param_count, property_at})
#define ENTRIES(enumeration) ((side){(enumeration)->entries, (enumeration)->entry_count, entry_at})

const tr_class *tr_registry_match_class(const tr_registry *to, const tr_registry *from, const char *name) {
    return match(CLASSES(to), CLASSES(from), name);
}

const tr_property *tr_class_match_property(const tr_class *to, const tr_class *from, const char *name) {
    return match(PROPERTIES(to), PROPERTIES(from), name);
}

const tr_function *tr_class_match_function(const tr_class *to, const tr_class *from, const char *name) {
    return match(FUNCTIONS(to), FUNCTIONS(from), name);
}

const tr_property *tr_struct_match_property(const tr_struct *to, const tr_struct *from, const char *name) {
    return match(PROPERTIES(to), PROPERTIES(from), name);
}

const tr_property *tr_function_match_param(const tr_function *to, const tr_function *from, const char *name) {
    return match(PARAMS(to), PARAMS(from), name);
}

const tr_enum_entry *tr_enum_match_entry(const tr_enum *to, const tr_enum *from, const char *name) {
    return match(ENTRIES(to), ENTRIES(from), name);
}
