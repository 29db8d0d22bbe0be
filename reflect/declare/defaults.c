/* Default values: from Default=, Defaults= and class specifiers, or as a description packed them. */
#include <ctype.h>
#include <jansson.h>
#include <math.h>
#include <strings.h>

#include "reflect/declare/builder.h"
#include "reflect/property_defaults.h"

static tr_bytes packed_default(const tr_builder *builder, const void *decl) {
    uint32_t index = tr_u64_map_get(&builder->described->by_decl, (uintptr_t)decl);
    return index == TR_NONE ? TR_BYTES_EMPTY : builder->described->values.items[index];
}

static tr_status unpack(tr_builder *builder, const tr_type *type, void *value, tr_bytes packed) {
    return tr_value_from_msgpack(type, value, packed.data, packed.size, &builder->links, builder->error);
}

static tr_status check_default(tr_builder *builder, const tr_property *property, const void *value) {
    return property->has_range ? tr_property_check(property, value, builder->error) : TR_OK;
}

/* The quotes of a string are gone by now, so it is taken as it stands. */
static tr_status set_from_meta(tr_builder *builder, const tr_property *property, void *value, const char *text) {
    const tr_type *type = property->type;
    if (type->kind == TR_KIND_NAME) {
        *(tr_name *)value = tr_name_intern(text);
    } else if (tr_type_is_textual(type)) {
        tr_string_set(value, text);
    } else {
        bool bare = type->kind == TR_KIND_BOOL && !*text;
        TR_TRY(tr_value_from_text_with_defaults(type, value, value, bare ? "true" : text, &builder->links,
                                                builder->error));
    }
    return check_default(builder, property, value);
}

/* Reading a value gives new structs their defaults, so those must be known first. */
static tr_status prepare(tr_builder *builder, const tr_type *type) {
    if (type->key) TR_TRY(prepare(builder, type->key));
    if (type->element) return prepare(builder, type->element);
    return type->kind == TR_KIND_STRUCT ? tr_build_struct_defaults(builder, type) : TR_OK;
}

static tr_status clamp_number(const tr_property *bounds, const tr_type *type, void *value, tr_error *error) {
    double number = tr_value_get_real(type, value);
    if (number >= bounds->min && number <= bounds->max) return TR_OK;
    if (tr_type_is_real(type)) {
        tr_value_set_real(type, value, number < bounds->min ? bounds->min : bounds->max);
        return TR_OK;
    }
    number = number < bounds->min ? ceil(bounds->min) : floor(bounds->max);
    bool is_within = number >= fmax(bounds->min, -0x1p63) && number <= bounds->max && number < 0x1p64;
    uint64_t bits = !is_within ? 0 : number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    if (!is_within || !tr_type_holds_int(type, bits, number < 0)) {
        return tr_fail(error, TR_ERR_RANGE, "its range holds no %s", type->name);
    }
    tr_value_set_int(type, value, (int64_t)bits);
    return TR_OK;
}

/* The wire clamps, so a value that began outside its range would differ from its replicas. */
static tr_status clamp_fresh(const tr_property *bounds, const tr_type *type, void *value, tr_error *error) {
    if (type->enumeration) return TR_OK;
    if (tr_type_is_integer(type) || tr_type_is_real(type)) return clamp_number(bounds, type, value, error);
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        if (!member->has_range) TR_TRY(clamp_fresh(bounds, member->type, tr_member_at(value, member), error));
    }
    tr_sequence_view items = type->element ? tr_sequence_of(type, value) : (tr_sequence_view){0};
    for (uint32_t i = 0; i < items.count; i++) {
        TR_TRY(clamp_fresh(bounds, type->element, tr_sequence_element(&items, i), error));
    }
    return TR_OK;
}

static tr_status init_property(tr_builder *builder, const tr_property *property, void *value) {
    const char *text = tr_meta_find(&property->meta, "Default");
    if (text || tr_type_record_of(property->type)->nesting) TR_TRY(prepare(builder, property->type));
    tr_value_init(property->type, value);
    if (text) return tr_build_at(builder, set_from_meta(builder, property, value, text), "Default", NULL);
    return property->has_range ? clamp_fresh(property, property->type, value, builder->error) : TR_OK;
}

static void point_at_default(const tr_property *property, const void *holder) {
    if (tr_meta_find(&property->meta, "Default"))
        ((tr_property *)property)->default_value = tr_member_at(holder, property);
}

tr_status tr_build_struct_defaults(tr_builder *builder, const tr_type *type) {
    tr_type_record *record = tr_type_record_of(type);
    if (record->defaults != TR_WAITING) return TR_OK;
    record->defaults = TR_UNDER_WAY;
    tr_struct *structure = (tr_struct *)type->structure;
    void *defaults = tr_registry_alloc_value(builder->registry, type);
    if (builder->described) {
        tr_status status = unpack(builder, type, defaults, packed_default(builder, record->decl));
        TR_TRY(tr_build_at(builder, status, type->name, NULL));
    }
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        tr_status status = builder->described ? TR_OK : init_property(builder, member, tr_member_at(defaults, member));
        TR_TRY(tr_build_at(builder, status, type->name, member->name));
        point_at_default(member, defaults);
    }
    structure->defaults = defaults;
    record->defaults = TR_DONE;
    return TR_OK;
}

tr_status tr_build_param_default(tr_builder *builder, const tr_property_decl *decl, tr_property *param) {
    if (!tr_meta_find(&param->meta, "Default")) return TR_OK;
    if (param->wildcard) return tr_fail(builder->error, TR_ERR_TYPE, "a wildcard cannot have a default");
    void *value = tr_registry_alloc_value(builder->registry, param->type);
    param->default_value = value;
    if (builder->described) return unpack(builder, param->type, value, packed_default(builder, decl));
    return init_property(builder, param, value);
}

/* NetPriority names net_priority. */
static bool specifier_names(const char *key, const char *property) {
    if (!isupper((unsigned char)*key)) return false;
    for (; *key; key++, property++) {
        if (*property == '_' && !islower((unsigned char)*key)) property++;
        if (tolower((unsigned char)*key) != *property) return false;
    }
    return !*property;
}

static bool only_describes(const char *key) {
    static const char *const keys[] = {"ToolTip", "Category", "DisplayName", "Keywords", "Implements", "Defaults"};
    for (size_t i = 0; i < TR_COUNT(keys); i++) {
        if (strcasecmp(key, keys[i]) == 0) return true;
    }
    return false;
}

static tr_status apply_specifier(tr_builder *builder, const tr_class *cls, const tr_meta_entry *entry, void *object) {
    for (uint32_t i = 0; i < cls->property_count && !only_describes(entry->key); i++) {
        const tr_property *property = cls->properties[i];
        if (!specifier_names(entry->key, property->name)) continue;
        return set_from_meta(builder, property, tr_member_at(object, property), entry->value);
    }
    return TR_OK;
}

static tr_status apply_assignments(tr_builder *builder, const tr_class *cls, json_t *assignments, void *object) {
    if (!json_is_object(assignments)) return tr_fail(builder->error, TR_ERR_INVALID, "expected (property=value, ...)");
    const char *name;
    json_t *tree;
    json_object_foreach(assignments, name, tree) {
        const tr_property *property = tr_class_find_property(cls, name);
        if (!property) return tr_properties_miss(cls->properties, cls->property_count, cls->name, name, builder->error);
        void *value = tr_member_at(object, property);
        tr_status status = tr_value_from_text_tree(property->type, value, value, tree, &builder->links, builder->error);
        TR_TRY(tr_build_at(builder, status, name, NULL));
        TR_TRY(check_default(builder, property, value));
    }
    return TR_OK;
}

static tr_status apply_meta(tr_builder *builder, const tr_class *cls, const tr_meta_entry *entry, void *object) {
    if (strcasecmp(entry->key, "Defaults") != 0) return apply_specifier(builder, cls, entry, object);
    json_t *assignments = tr_text_parse(entry->value, builder->error);
    if (!assignments) return builder->error->status;
    tr_status status = apply_assignments(builder, cls, assignments, object);
    json_decref(assignments);
    return status;
}

static tr_status declare_defaults(tr_builder *builder, const tr_class *cls, void *object) {
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        void *value = tr_member_at(object, property);
        if (cls->parent && i < cls->parent->property_count) {
            tr_value_copy(property->type, value, tr_member_at(cls->parent->defaults, property));
        } else {
            TR_TRY(tr_build_at(builder, init_property(builder, property, value), cls->name, property->name));
        }
    }
    for (uint32_t i = 0; i < cls->meta.count; i++) {
        const tr_meta_entry *entry = &cls->meta.entries[i];
        TR_TRY(tr_build_at(builder, apply_meta(builder, cls, entry, object), cls->name, entry->key));
    }
    return TR_OK;
}

static tr_status unpack_defaults(tr_builder *builder, const tr_class *cls, tr_bytes packed, void *object) {
    tr_unpacker in = tr_unpacker_make(packed.data, packed.size);
    if (tr_unpack_array(&in) != cls->property_count) {
        return tr_fail(builder->error, TR_ERR_INVALID, "%s: its defaults do not match its properties", cls->name);
    }
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        tr_status status = unpack(builder, property->type, tr_member_at(object, property), tr_unpack_skip(&in));
        TR_TRY(tr_build_at(builder, status, cls->name, property->name));
    }
    return TR_OK;
}

tr_status tr_build_class_defaults(tr_builder *builder, tr_class_record *record) {
    tr_class *cls = &record->cls;
    void *object = tr_registry_alloc_object(builder->registry, cls);
    cls->defaults = object;
    for (uint32_t i = cls->parent ? cls->parent->property_count : 0; i < cls->property_count; i++) {
        point_at_default(cls->properties[i], object);
    }
    if (!builder->described) return declare_defaults(builder, cls, object);
    return unpack_defaults(builder, cls, packed_default(builder, record->decl), object);
}
