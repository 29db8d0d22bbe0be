#include <inttypes.h>

#include "reflect/registry_internal.h"

enum { MODULE_DEPTH_MAX = 16 };

static tr_mutex lock = TR_MUTEX_INIT;
static tr_u64_map index_by_address;
static TR_VECTOR(const tr_registry *) registries;

static const tr_registry *registry_for(const tr_module *module, int depth, tr_error *error);

static tr_status check_module(const tr_module *module, int depth, tr_error *error) {
    if (module->abi_version != TR_ABI_VERSION) {
        return tr_fail(error, TR_ERR_VERSION,
                       "it was built for ABI %" PRIu32 ", and this Troupe has ABI %d; rebuild it", module->abi_version,
                       TR_ABI_VERSION);
    }
    return depth < MODULE_DEPTH_MAX ? TR_OK
                                    : tr_fail(error, TR_ERR_INVALID, "module %s builds on itself", module->name);
}

static const tr_registry *build(const tr_module *module, int depth, tr_error *error) {
    if (check_module(module, depth, error) != TR_OK) return NULL;
    /* A game may hold its own copy of a generated module, so the core's is known by name. */
    if (strcmp(module->name, "tr_core") == 0) return tr_registry_core();
    const tr_registry *parent = module->parent ? registry_for(module->parent(), depth + 1, error) : tr_registry_core();
    if (!parent) return NULL;

    tr_registry *registry = tr_registry_create(parent);
    if (tr_registry_add(registry, &module->decls, error) == TR_OK) return registry;
    tr_registry_destroy(registry);
    return NULL;
}

static const tr_registry *registry_for(const tr_module *module, int depth, tr_error *error) {
    uint32_t index = tr_u64_map_get(&index_by_address, (uintptr_t)module);
    if (index != TR_NONE) return registries.items[index];
    const tr_registry *registry = build(module, depth, error);
    if (!registry) return NULL;
    tr_u64_map_put(&index_by_address, (uintptr_t)module, registries.count);
    tr_vector_push(&registries, registry);
    return registry;
}

const tr_registry *tr_module_registry(const tr_module *module, tr_error *error) {
    tr_mutex_lock(&lock);
    const tr_registry *registry = registry_for(module, 0, error);
    tr_mutex_unlock(&lock);
    return registry;
}
