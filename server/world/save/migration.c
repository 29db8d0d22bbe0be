#include "server/world/save/migration.h"

#include <stdio.h>

#define NAME_SEPARATORS ";, "

static bool was_called(const tr_meta *meta, const char *name) {
    const char *names = tr_meta_find(meta, "FormerName");
    while (names && *(names += strspn(names, NAME_SEPARATORS))) {
        size_t length = strcspn(names, NAME_SEPARATORS);
        if (length == strlen(name) && memcmp(names, name, length) == 0) return true;
        names += length;
    }
    return false;
}

/* Throughout, a former name counts only in a save that does not know the present one, and then it comes first. So a
 * name that a rename has freed can be used again. */
static const tr_class *bind_class(const tr_migration *migration, const char *name) {
    for (uint32_t i = 0; i < tr_registry_class_count(migration->game); i++) {
        const tr_class *cls = tr_registry_class_at(migration->game, i);
        if (was_called(&cls->meta, name) && !tr_registry_find_class(migration->saved, cls->name)) return cls;
    }
    return tr_registry_find_class(migration->game, name);
}

tr_status tr_migration_init(tr_migration *migration, const tr_registry *game, tr_bytes description, tr_error *error) {
    *migration = (tr_migration){.game = game, .saved = tr_registry_create(NULL)};
    tr_status status = tr_registry_add_described(migration->saved, description.data, description.size, error);
    if (status != TR_OK) return status;
    uint32_t count = tr_registry_class_count(migration->saved);
    migration->classes = tr_alloc(count, sizeof(const tr_class *));
    for (uint32_t i = 0; i < count; i++) {
        migration->classes[i] = bind_class(migration, tr_registry_class_at(migration->saved, i)->name);
    }
    return TR_OK;
}

void tr_migration_free(tr_migration *migration) {
    while (migration->bindings.count) free(tr_vector_pop(&migration->bindings).members);
    while (migration->losses.count) free(tr_vector_pop(&migration->losses));
    tr_vector_free(&migration->bindings);
    tr_vector_free(&migration->losses);
    tr_u64_map_free(&migration->binding_by_source);
    tr_string_free(&migration->text);
    free(migration->classes);
    if (migration->saved) tr_registry_destroy(migration->saved);
}

void tr_migration_lose(tr_migration *migration, const char *format, ...) {
    if (migration->losses.count > TR_LOSSES_MAX) return;
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (uint32_t i = 0; i < migration->losses.count; i++) {
        if (strcmp(migration->losses.items[i], text) == 0) return;
    }
    char *kept = tr_strdup(migration->losses.count == TR_LOSSES_MAX ? "more than can be listed" : text);
    tr_vector_push(&migration->losses, kept);
}

const tr_class *tr_migration_class(const tr_migration *migration, const tr_class *former) {
    return former ? migration->classes[former->index] : NULL;
}

const tr_function *tr_migration_function(const tr_class *cls, const char *name) {
    const tr_function *function = tr_class_find_function(cls, name);
    for (uint32_t i = 0; !function && i < cls->function_count; i++) {
        if (was_called(&cls->functions[i]->meta, name)) function = cls->functions[i];
    }
    return function;
}

const tr_enum_entry *tr_migration_entry(const tr_enum *former, const tr_enum *enumeration, const char *name) {
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        const tr_enum_entry *entry = enumeration->entries[i];
        if (was_called(&entry->meta, name) && !tr_enum_find_name(former, entry->name)) return entry;
    }
    return tr_enum_find_name(enumeration, name);
}

typedef struct property_list {
    const void *holder;
    const tr_property *const *items;
    uint32_t count;
} property_list;

static const tr_property *find_named(property_list list, const char *name) {
    for (uint32_t i = 0; i < list.count; i++) {
        if (strcmp(list.items[i]->name, name) == 0) return list.items[i];
    }
    return NULL;
}

static const tr_property *bind_property(property_list from, property_list to, const char *name) {
    for (uint32_t i = 0; i < to.count; i++) {
        if (was_called(&to.items[i]->meta, name) && !find_named(from, to.items[i]->name)) return to.items[i];
    }
    return find_named(to, name);
}

/* A source nearly always has one target, so only the latest is looked up. */
static const tr_property *const *bind_list(tr_migration *migration, property_list from, property_list to) {
    uint32_t index = tr_u64_map_get(&migration->binding_by_source, (uintptr_t)from.holder);
    if (index != TR_NONE && migration->bindings.items[index].target == to.holder) {
        return migration->bindings.items[index].members;
    }
    tr_member_binding binding = {to.holder, tr_alloc(from.count + 1, sizeof(const tr_property *))};
    for (uint32_t i = 0; i < from.count; i++) binding.members[i] = bind_property(from, to, from.items[i]->name);
    tr_u64_map_put(&migration->binding_by_source, (uintptr_t)from.holder, migration->bindings.count);
    tr_vector_push(&migration->bindings, binding);
    return binding.members;
}

#define PROPERTIES_OF(holder) ((property_list){holder, (holder)->properties, (holder)->property_count})

const tr_property *const *tr_migration_properties(tr_migration *migration, const tr_class *former,
                                                  const tr_class *cls) {
    return bind_list(migration, PROPERTIES_OF(former), PROPERTIES_OF(cls));
}

const tr_property *const *tr_migration_members(tr_migration *migration, const tr_struct *former,
                                               const tr_struct *structure) {
    return bind_list(migration, PROPERTIES_OF(former), PROPERTIES_OF(structure));
}
