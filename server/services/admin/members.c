#include "server/services/admin/members.h"

#include "base/suggest.h"

tr_status tr_lookup_class(const tr_registry *registry, const char *name, const tr_class **cls, tr_error *error) {
    *cls = tr_registry_find_class(registry, name);
    if (*cls) return TR_OK;
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        tr_near_miss_offer(&miss, tr_registry_class_at(registry, i)->name);
    }
    return tr_fail(error, TR_ERR_INVALID, "there is no class \"%.100s\"%s", name, tr_near_miss_hint(&miss).text);
}

tr_status tr_lookup_property(const tr_class *cls, const char *name, const tr_property **property, tr_error *error) {
    *property = tr_class_find_property(cls, name);
    if (*property) return TR_OK;
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < cls->property_count; i++) tr_near_miss_offer(&miss, cls->properties[i]->name);
    return tr_fail(error, TR_ERR_INVALID, "%s has no property \"%.100s\"%s", cls->name, name,
                   tr_near_miss_hint(&miss).text);
}

tr_status tr_lookup_function(const tr_class *cls, const char *name, const tr_function **function, tr_error *error) {
    *function = tr_class_find_function(cls, name);
    if (*function) return TR_OK;
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < cls->function_count; i++) tr_near_miss_offer(&miss, cls->functions[i]->name);
    return tr_fail(error, TR_ERR_INVALID, "%s has no function \"%.100s\"%s", cls->name, name,
                   tr_near_miss_hint(&miss).text);
}
