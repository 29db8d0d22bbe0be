#include <troupe/type.h>

#include <string.h>

#include "base/suggest.h"
#include "reflect/registry_internal.h"

const tr_property *tr_properties_find(const tr_property *const *properties, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(properties[i]->name, name) == 0) return properties[i];
    }
    return NULL;
}

tr_status tr_properties_miss(const tr_property *const *properties, uint32_t count, const char *holder, const char *name,
                             tr_error *error) {
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < count; i++) tr_near_miss_offer(&miss, properties[i]->name);
    return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no \"%.128s\"%s", holder, name, tr_near_miss_hint(&miss).text);
}

const tr_property *tr_struct_find_property(const tr_struct *structure, const char *name) {
    return tr_properties_find(structure->properties, structure->property_count, name);
}

const tr_property *tr_class_find_property(const tr_class *cls, const char *name) {
    return tr_properties_find(cls->properties, cls->property_count, name);
}

const tr_property *tr_function_find_param(const tr_function *function, const char *name) {
    return tr_properties_find(function->params, function->param_count, name);
}

const tr_function *tr_functions_find(const tr_function *const *functions, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(functions[i]->name, name) == 0) return functions[i];
    }
    return NULL;
}

const tr_function *tr_class_find_function(const tr_class *cls, const char *name) {
    return tr_functions_find(cls->functions, cls->function_count, name);
}

const tr_enum_entry *tr_enum_find_name(const tr_enum *enumeration, const char *name) {
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        if (strcmp(enumeration->entries[i]->name, name) == 0) return enumeration->entries[i];
    }
    return NULL;
}

const tr_enum_entry *tr_enum_find_value(const tr_enum *enumeration, int64_t value) {
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        if (enumeration->entries[i]->value == value) return enumeration->entries[i];
    }
    return NULL;
}

const char *tr_class_meta(const tr_class *cls, const char *key) {
    for (; cls; cls = cls->parent) {
        const char *value = tr_meta_find(&cls->meta, key);
        if (value) return value;
    }
    return NULL;
}

bool tr_class_is(const tr_class *cls, const tr_class *ancestor) {
    return cls && ancestor && ancestor->depth <= cls->depth && cls->ancestors[ancestor->depth] == ancestor;
}

bool tr_class_implements(const tr_class *cls, const tr_interface *interface) {
    for (uint32_t i = 0; i < cls->interface_count; i++) {
        if (cls->interfaces[i] == interface) return true;
    }
    return false;
}

bool tr_function_same_signature(const tr_function *a, const tr_function *b) {
    if (a->param_count != b->param_count) return false;
    if ((a->result ? a->result->type : NULL) != (b->result ? b->result->type : NULL)) return false;
    for (uint32_t i = 0; i < a->param_count; i++) {
        if (a->params[i]->type != b->params[i]->type) return false;
        if ((a->params[i]->flags ^ b->params[i]->flags) & TR_PARAM_WRITTEN) return false;
    }
    return true;
}
