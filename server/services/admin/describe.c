#include "server/services/admin/describe.h"

#include <math.h>
#include <troupe/json.h>

#include "base/memory.h"
#include "server/services/admin/fields.h"

typedef struct flag_name {
    uint32_t flag;
    const char *name;
} flag_name;

static const flag_name property_flags[] = {
    {TR_PROPERTY_REPLICATED, "replicated"},
    {TR_PROPERTY_NOT_REPLICATED, "not_replicated"},
    {TR_PROPERTY_SAVE_GAME, "save_game"},
    {TR_PROPERTY_READ_ONLY, "read_only"},
    {TR_PARAM_OUT, "out"},
    {TR_PARAM_REF, "ref"},
};

static const flag_name function_flags[] = {
    {TR_FUNCTION_STATIC, "static"},       {TR_FUNCTION_CONST, "const"},         {TR_FUNCTION_CALLABLE, "callable"},
    {TR_FUNCTION_PURE, "pure"},           {TR_FUNCTION_EVENT, "event"},         {TR_FUNCTION_SERVER, "server"},
    {TR_FUNCTION_CLIENT, "client"},       {TR_FUNCTION_MULTICAST, "multicast"}, {TR_FUNCTION_RELIABLE, "reliable"},
    {TR_FUNCTION_WILDCARDS, "wildcards"},
};

static json_t *describe_flags(uint32_t flags, const flag_name *names, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++) {
        if (flags & names[i].flag) json_array_append_new(list, json_string(names[i].name));
    }
    return list;
}

static json_t *describe_meta(const tr_meta *meta) {
    json_t *object = json_object();
    for (uint32_t i = 0; i < meta->count; i++) {
        json_object_set_new(object, meta->entries[i].key, tr_json_text(meta->entries[i].value));
    }
    return object;
}

json_t *tr_describe_property(const tr_property *property) {
    json_t *json = json_pack("{s:s, s:s, s:o, s:o}", "name", property->name, "type", property->type->name, "flags",
                             describe_flags(property->flags, property_flags, TR_COUNT(property_flags)), "meta",
                             describe_meta(&property->meta));
    if (property->has_range && isfinite(property->min)) json_object_set_new(json, "min", json_real(property->min));
    if (property->has_range && isfinite(property->max)) json_object_set_new(json, "max", json_real(property->max));
    if (property->default_value) {
        json_object_set_new(json, "default", tr_value_to_jansson(property->type, property->default_value, NULL));
    }
    return json;
}

static json_t *describe_properties(const tr_property *const *properties, uint32_t count) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++) json_array_append_new(list, tr_describe_property(properties[i]));
    return list;
}

json_t *tr_describe_function(const tr_function *function) {
    return json_pack("{s:s, s:s?, s:o, s:s?, s:o, s:o}", "name", function->name, "scope", function->scope, "params",
                     describe_properties(function->params, function->param_count), "result",
                     function->result ? function->result->type->name : NULL, "flags",
                     describe_flags(function->flags, function_flags, TR_COUNT(function_flags)), "meta",
                     describe_meta(&function->meta));
}

static json_t *describe_class(const tr_class *cls) {
    json_t *properties = json_array(), *functions = json_array(), *interfaces = json_array();
    for (uint32_t i = 0; i < cls->member_count; i++) {
        const tr_member *member = &cls->members[i];
        if (member->property) json_array_append_new(properties, tr_describe_property(member->property));
        if (member->function) json_array_append_new(functions, tr_describe_function(member->function));
    }
    for (uint32_t i = 0; i < cls->interface_count; i++) {
        json_array_append_new(interfaces, json_string(cls->interfaces[i]->name));
    }
    return json_pack("{s:s, s:s?, s:o, s:o, s:o, s:o}", "name", cls->name, "parent",
                     cls->parent ? cls->parent->name : NULL, "interfaces", interfaces, "properties", properties,
                     "functions", functions, "meta", describe_meta(&cls->meta));
}

static json_t *describe_interface(const tr_interface *interface) {
    json_t *functions = json_array();
    for (uint32_t i = 0; i < interface->function_count; i++) {
        json_array_append_new(functions, tr_describe_function(interface->functions[i]));
    }
    return json_pack("{s:s, s:o, s:o}", "name", interface->name, "functions", functions, "meta",
                     describe_meta(&interface->meta));
}

static json_t *describe_enum(const tr_enum *enumeration) {
    json_t *entries = json_array();
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        const tr_enum_entry *entry = enumeration->entries[i];
        json_array_append_new(entries, json_pack("{s:s, s:I, s:o}", "name", entry->name, "value",
                                                 (json_int_t)entry->value, "meta", describe_meta(&entry->meta)));
    }
    return json_pack("{s:s, s:o, s:o}", "name", enumeration->name, "entries", entries, "meta",
                     describe_meta(&enumeration->meta));
}

static json_t *describe_struct(const tr_struct *structure) {
    return json_pack("{s:s, s:o, s:o}", "name", structure->name, "properties",
                     describe_properties(structure->properties, structure->property_count), "meta",
                     describe_meta(&structure->meta));
}

json_t *tr_describe_declared(const tr_declared *declared) {
    if (declared->cls) return describe_class(declared->cls);
    if (declared->interface) return describe_interface(declared->interface);
    if (declared->function) return tr_describe_function(declared->function);
    if (declared->type->kind == TR_KIND_ENUM) return describe_enum(declared->type->enumeration);
    if (declared->type->kind == TR_KIND_STRUCT) return describe_struct(declared->type->structure);
    return tr_describe_function(declared->type->signature);
}

static const char *list_of(const tr_declared *declared) {
    if (declared->interface) return "interfaces";
    if (declared->function) return "functions";
    if (declared->type->kind == TR_KIND_ENUM) return "enums";
    return declared->type->kind == TR_KIND_STRUCT ? "structs" : "delegates";
}

json_t *tr_describe_registry(const tr_registry *registry) {
    json_t *json = json_pack("{s:[], s:[], s:[], s:[], s:[], s:[]}", "classes", "structs", "enums", "delegates",
                             "interfaces", "functions");
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        json_array_append_new(json_object_get(json, "classes"), describe_class(tr_registry_class_at(registry, i)));
    }
    for (uint32_t i = 0; i < tr_registry_declared_count(registry); i++) {
        const tr_declared *declared = tr_registry_declared_at(registry, i);
        if (declared->cls) continue;
        json_array_append_new(json_object_get(json, list_of(declared)), tr_describe_declared(declared));
    }
    return json;
}
