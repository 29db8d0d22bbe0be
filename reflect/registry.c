#include <troupe/object.h>

#include <assert.h>
#include <stdio.h>
#include <strings.h>

#include "base/suggest.h"
#include "reflect/registry_internal.h"
#include "reflect/value_internal.h"

/* Written by troupe-gen. */
const tr_module *tr_core_module(void);

static tr_registry *core;

static tr_registry *create(tr_registry *parent) {
    tr_registry *registry = tr_alloc(1, sizeof *registry);
    registry->lock = (tr_mutex)TR_MUTEX_INIT;
    if (!parent) return registry;
    registry->parent = parent;
    registry->depth = parent->depth + 1;
    registry->first_class = tr_registry_class_count(parent);
    registry->first_declared = tr_registry_declared_count(parent);
    parent->children++;
    return registry;
}

static void build_core(void) {
    core = create(NULL);
    tr_registry_add_primitives(core);
    tr_error error;
    if (tr_registry_add(core, &tr_core_module()->decls, &error) == TR_OK) return;
    fprintf(stderr, "troupe: the core types are broken: %s\n", error.message);
    abort();
}

const tr_registry *tr_registry_core(void) {
    static tr_once once = {.mutex = TR_MUTEX_INIT};
    tr_once_run(&once, build_core);
    return core;
}

static const tr_registry *or_core(const tr_registry *registry) {
    return registry ? registry : tr_registry_core();
}

tr_registry *tr_registry_create(const tr_registry *parent) {
    return create((tr_registry *)or_core(parent));
}

void tr_registry_destroy(tr_registry *registry) {
    if (!registry) return;
    assert(registry->children == 0);
    tr_registry_roll_back(registry, (tr_registry_mark){0});
    registry->parent->children--;
    tr_string_map_free(&registry->declared);
    tr_string_map_free(&registry->derived_types);
    tr_vector_free(&registry->classes);
    tr_vector_free(&registry->allocations);
    free(registry);
}

tr_registry_mark tr_registry_mark_now(const tr_registry *registry) {
    return (tr_registry_mark){registry->declared.entries.count, registry->classes.count,
                              registry->derived_types.entries.count, registry->allocations.count};
}

void tr_registry_roll_back(tr_registry *registry, tr_registry_mark mark) {
    tr_string_map_truncate(&registry->declared, mark.declared);
    tr_string_map_truncate(&registry->derived_types, mark.derived_types);
    registry->classes.count = mark.classes;
    /* Values go first, while the descriptors that they need are whole. */
    for (uint32_t i = mark.allocations; i < registry->allocations.count; i++) {
        const tr_allocation *allocation = &registry->allocations.items[i];
        if (allocation->type) tr_value_destroy(allocation->type, allocation->memory);
        if (allocation->cls) tr_object_deinit(allocation->memory);
    }
    while (registry->allocations.count > mark.allocations) free(tr_vector_pop(&registry->allocations).memory);
}

static void *keep(tr_registry *registry, tr_allocation allocation) {
    tr_vector_push(&registry->allocations, allocation);
    return allocation.memory;
}

void *tr_registry_alloc(tr_registry *registry, size_t count, size_t size) {
    return keep(registry, (tr_allocation){.memory = tr_alloc(count, size)});
}

void *tr_registry_alloc_value(tr_registry *registry, const tr_type *type) {
    return keep(registry, (tr_allocation){.memory = tr_alloc_aligned(type->size, type->align), .type = type});
}

void *tr_registry_alloc_object(tr_registry *registry, const tr_class *cls) {
    tr_object *object = tr_alloc_aligned(cls->size, cls->align);
    object->cls = cls;
    return keep(registry, (tr_allocation){.memory = object, .cls = cls});
}

const char *tr_registry_keep_text(tr_registry *registry, const char *text) {
    return text && *text ? keep(registry, (tr_allocation){.memory = tr_strdup(text)}) : "";
}

const tr_declared *tr_registry_find(const tr_registry *registry, const char *name) {
    for (registry = or_core(registry); registry; registry = registry->parent) {
        const tr_declared *declared = tr_string_map_get(&registry->declared, name);
        if (declared) return declared;
    }
    return NULL;
}

tr_hint tr_registry_hint(const tr_registry *registry, const char *name) {
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < tr_registry_declared_count(registry); i++) {
        const char *known = tr_registry_declared_at(registry, i)->name;
        if (strcmp(known, name) != 0) tr_near_miss_offer(&miss, known);
        if (!miss.best && strncmp(known, "tr_", 3) == 0 && strcasecmp(known + 3, name) == 0) miss.best = known;
    }
    return tr_near_miss_hint(&miss);
}

tr_status tr_registry_miss(const tr_registry *registry, const char *sort, const char *name, tr_error *error) {
    if (!error) return TR_ERR_NOT_FOUND;
    return tr_fail(error, TR_ERR_NOT_FOUND, "unknown %s \"%.128s\"%s", sort, name,
                   tr_registry_hint(registry, name).text);
}

const tr_class *tr_registry_find_class(const tr_registry *registry, const char *name) {
    const tr_declared *declared = tr_registry_find(registry, name);
    return declared ? declared->cls : NULL;
}

const tr_interface *tr_registry_find_interface(const tr_registry *registry, const char *name) {
    const tr_declared *declared = tr_registry_find(registry, name);
    return declared ? declared->interface : NULL;
}

const tr_function *tr_registry_find_function(const tr_registry *registry, const char *name) {
    const tr_declared *declared = tr_registry_find(registry, name);
    if (declared) return declared->function;

    const char *dot = strchr(name, '.');
    if (!dot || dot - name > TR_IDENTIFIER_MAX) return NULL;
    char scope[TR_IDENTIFIER_MAX + 1] = {0};
    declared = tr_registry_find(registry, memcpy(scope, name, (size_t)(dot - name)));
    if (declared && declared->cls) return tr_class_find_function(declared->cls, dot + 1);
    const tr_interface *interface = declared ? declared->interface : NULL;
    return interface ? tr_functions_find(interface->functions, interface->function_count, dot + 1) : NULL;
}

uint32_t tr_registry_class_count(const tr_registry *registry) {
    registry = or_core(registry);
    return registry->first_class + registry->classes.count;
}

const tr_class *tr_registry_class_at(const tr_registry *registry, uint32_t index) {
    if (index >= tr_registry_class_count(registry)) return NULL;
    registry = or_core(registry);
    while (index < registry->first_class) registry = registry->parent;
    return registry->classes.items[index - registry->first_class];
}

uint32_t tr_registry_declared_count(const tr_registry *registry) {
    registry = or_core(registry);
    return registry->first_declared + registry->declared.entries.count;
}

const tr_declared *tr_registry_declared_at(const tr_registry *registry, uint32_t index) {
    if (index >= tr_registry_declared_count(registry)) return NULL;
    registry = or_core(registry);
    while (index < registry->first_declared) registry = registry->parent;
    return registry->declared.entries.items[index - registry->first_declared].value;
}
