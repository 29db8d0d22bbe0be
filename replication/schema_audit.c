/* A second opinion on a schema, for `troupe bots --verify` and the simulator. It shares nothing with schema.c. */
#include <strings.h>
#include <troupe/registry.h>

#include "base/memory.h"
#include "base/try.h"
#include "base/u64_map.h"
#include "replication/schema.h"

/* Between spaces. */
static const char NEEDED_META[] =
    " Replicated ReplicationBase ReplicatedUsing RepNotify Condition NetMotion FormerName "
    "Implements Range ClampMin ClampMax Precision LocationPrecision RotationBits Multicast "
    "Server Client NetMulticast Reliable Unreliable Override RateLimit Timeout Interpolate "
    "NetUpdateFrequency InputActions InputAxes Default ";

static bool is_needed(const char *key) {
    size_t length = strlen(key);
    for (const char *at = NEEDED_META; at[1]; at = strchr(at + 1, ' ')) {
        if (strncasecmp(at + 1, key, length) == 0 && at[1 + length] == ' ') return true;
    }
    return false;
}

static tr_status audit_meta(const tr_meta *meta, const char *name, tr_error *error) {
    for (uint32_t i = 0; i < meta->count; i++) {
        if (!is_needed(meta->entries[i].key))
            return tr_fail(error, TR_ERR_DENIED, "%s has the metadata %s", name, meta->entries[i].key);
    }
    return TR_OK;
}

static tr_status audit_type(const tr_type *type, tr_u64_map *seen, tr_error *error) {
    if (tr_u64_map_get(seen, (uintptr_t)type) != TR_NONE) return TR_OK;
    tr_u64_map_put(seen, (uintptr_t)type, 0);
    if (type->key) TR_TRY(audit_type(type->key, seen, error));
    if (type->element) TR_TRY(audit_type(type->element, seen, error));
    /* The client has the core's types from its own library. */
    if (type->structure && tr_registry_type(tr_registry_core(), type->name, NULL) == type) return TR_OK;
    for (uint32_t i = 0; type->enumeration && i < type->enumeration->entry_count; i++) {
        TR_TRY(audit_meta(&type->enumeration->entries[i]->meta, type->name, error));
    }
    if (type->enumeration) return audit_meta(&type->enumeration->meta, type->name, error);
    if (type->kind != TR_KIND_STRUCT) return TR_OK;
    for (uint32_t i = 0; i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        TR_TRY(audit_meta(&member->meta, member->name, error));
        TR_TRY(audit_type(member->type, seen, error));
    }
    return audit_meta(&type->structure->meta, type->name, error);
}

static bool is_zero(const tr_type *type, const void *value) {
    void *zero = tr_alloc(1, type->size);
    bool equal = tr_value_equal(type, value, zero);
    free(zero);
    return equal;
}

static bool everyone_sees(const tr_property *property) {
    const char *condition = tr_meta_find(&property->meta, "Condition");
    bool seen = !condition || (strcasecmp(condition, "Custom") != 0 && strcasecmp(condition, "COND_Custom") != 0);
    for (unsigned audience = 0; audience < 1 << TR_AUDIENCE_BITS; audience++)
        seen &= tr_property_is_visible(property, audience);
    return seen;
}

static tr_status audit_property(const tr_class *cls, const tr_property *property, tr_u64_map *seen, tr_error *error) {
    if (!(property->flags & TR_PROPERTY_REPLICATED))
        return tr_fail(error, TR_ERR_DENIED, "%s does not replicate", property->name);
    bool has_default = tr_meta_find(&property->meta, "Default") ||
                       !is_zero(property->type, (const char *)cls->defaults + property->offset);
    if (has_default && !everyone_sees(property))
        return tr_fail(error, TR_ERR_DENIED, "%s has a default, which not everyone may see", property->name);
    TR_TRY(audit_meta(&property->meta, property->name, error));
    return audit_type(property->type, seen, error);
}

static tr_status audit_function(const tr_function *function, tr_u64_map *seen, tr_error *error) {
    if (!(function->flags & TR_FUNCTION_RPC)) return tr_fail(error, TR_ERR_DENIED, "%s is not an RPC", function->name);
    for (uint32_t i = 0; i < function->param_count; i++) {
        TR_TRY(audit_meta(&function->params[i]->meta, function->params[i]->name, error));
        TR_TRY(audit_type(function->params[i]->type, seen, error));
    }
    if (function->result) TR_TRY(audit_type(function->result->type, seen, error));
    return audit_meta(&function->meta, function->name, error);
}

static tr_status audit_class(const tr_class *cls, tr_u64_map *seen, tr_error *error) {
    for (uint32_t i = 0; i < cls->property_count; i++) TR_TRY(audit_property(cls, cls->properties[i], seen, error));
    for (uint32_t i = 0; i < cls->function_count; i++) TR_TRY(audit_function(cls->functions[i], seen, error));
    return audit_meta(&cls->meta, "the class", error);
}

tr_status tr_schema_audit(const tr_registry *received, tr_error *error) {
    tr_u64_map seen = {0};
    tr_status status = TR_OK;
    for (uint32_t i = 0; status == TR_OK && i < tr_registry_class_count(received); i++) {
        const tr_class *cls = tr_registry_class_at(received, i);
        if (cls->parent) status = audit_class(cls, &seen, error);
        if (status != TR_OK) tr_fail_within(error, status, "%s", cls->name);
    }
    tr_u64_map_free(&seen);
    return status;
}
