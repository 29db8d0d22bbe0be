#include "server/world/save/migration.h"

#include <stdio.h>
#include <troupe/compatible.h>

#include "reflect/match.h"

tr_status tr_migration_init(tr_migration *migration, const tr_registry *game, tr_bytes description, tr_error *error) {
    *migration = (tr_migration){.game = game, .saved = tr_registry_create(NULL)};
    tr_status status = tr_registry_add_described(migration->saved, description.data, description.size, error);
    if (status != TR_OK) return status;
    uint32_t count = tr_registry_class_count(migration->saved);
    migration->classes = tr_alloc(count, sizeof(const tr_class *));
    for (uint32_t i = 0; i < count; i++) {
        migration->classes[i] =
            tr_registry_match_class(game, migration->saved, tr_registry_class_at(migration->saved, i)->name);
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

/* A save describes no functions, so only the name is known, and a function that still has it comes first. */
const tr_function *tr_migration_function(const tr_class *cls, const char *name) {
    const tr_function *function = tr_class_find_function(cls, name);
    return function ? function : tr_class_match_function(cls, &(tr_class){0}, name);
}

/* A source nearly always has one target, so only the latest is looked up. */
static const tr_property **find_binding(const tr_migration *migration, const void *source, const void *target) {
    uint32_t index = tr_u64_map_get(&migration->binding_by_source, (uintptr_t)source);
    bool is_known = index != TR_NONE && migration->bindings.items[index].target == target;
    return is_known ? migration->bindings.items[index].members : NULL;
}

static const tr_property **add_binding(tr_migration *migration, const void *source, const void *target,
                                       uint32_t count) {
    tr_member_binding binding = {target, tr_alloc(count, sizeof(const tr_property *))};
    tr_u64_map_put(&migration->binding_by_source, (uintptr_t)source, migration->bindings.count);
    tr_vector_push(&migration->bindings, binding);
    return binding.members;
}

const tr_property *const *tr_migration_properties(tr_migration *migration, const tr_class *former,
                                                  const tr_class *cls) {
    const tr_property **members = find_binding(migration, former, cls);
    if (members) return members;
    members = add_binding(migration, former, cls, former->property_count);
    for (uint32_t i = 0; i < former->property_count; i++) {
        members[i] = tr_class_match_property(cls, former, former->properties[i]->name);
    }
    return members;
}

const tr_property *const *tr_migration_members(tr_migration *migration, const tr_struct *former,
                                               const tr_struct *structure) {
    const tr_property **members = find_binding(migration, former, structure);
    if (members) return members;
    members = add_binding(migration, former, structure, former->property_count);
    for (uint32_t i = 0; i < former->property_count; i++) {
        members[i] = tr_struct_match_property(structure, former, former->properties[i]->name);
    }
    return members;
}
