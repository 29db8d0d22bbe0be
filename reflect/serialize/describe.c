#include "base/pack.h"
#include "reflect/serialize/description.h"
#include "reflect/value_internal.h"

typedef struct describer {
    const tr_registry *registry;
    tr_description_filter filter;
    tr_string_map needed; /* of tr_declared */
} describer;

static bool keeps_property(const describer *state, const tr_property *property) {
    return !state->filter.keep_property || state->filter.keep_property(property);
}

/* An override goes with what it overrides. */
static bool keeps_function(const describer *state, const tr_function *function) {
    while (function->overrides) function = function->overrides;
    return !state->filter.keep_function || state->filter.keep_function(function);
}

static void need(describer *state, const char *name) {
    const tr_declared *declared = tr_registry_find(state->registry, name);
    if (declared != tr_registry_find(tr_registry_core(), name)) tr_string_map_add(&state->needed, name, declared);
}

static void need_type(describer *state, const tr_type *type) {
    if (type->enumeration || type->structure || type->signature) need(state, type->name);
    if (type->target) need(state, type->target->name);
    if (type->key) need_type(state, type->key);
    if (type->element) need_type(state, type->element);
}

static void need_class_in(void *state, const void *value) {
    const tr_class *cls = *(const tr_class_ref *)value;
    if (cls) need(state, cls->name);
}

/* `value` is a default, which may name classes, or NULL. */
static void need_property(describer *state, const tr_property *property, const void *value) {
    need_type(state, property->type);
    if (value) tr_value_visit(property->type, value, &(tr_visitor){TR_KIND_CLASS_REF, need_class_in, state});
}

static void need_signature(describer *state, const tr_function *function) {
    for (uint32_t i = 0; i < function->param_count; i++) {
        need_property(state, function->params[i], function->params[i]->default_value);
    }
    if (function->result) need_type(state, function->result->type);
}

static void need_functions(describer *state, const tr_function *const *functions, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        if (keeps_function(state, functions[i])) need_signature(state, functions[i]);
    }
}

static void need_class_parts(describer *state, const tr_class *cls) {
    need(state, cls->parent->name);
    for (uint32_t i = 0; i < cls->interface_count; i++) need(state, cls->interfaces[i]->name);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (keeps_property(state, property)) need_property(state, property, tr_member_at(cls->defaults, property));
    }
    need_functions(state, cls->functions, cls->function_count);
}

static void need_parts(describer *state, const tr_declared *declared) {
    if (declared->cls) need_class_parts(state, declared->cls);
    if (declared->interface) need_functions(state, declared->interface->functions, declared->interface->function_count);
    if (declared->function) need_signature(state, declared->function);
    if (!declared->type) return;
    if (declared->type->signature) need_signature(state, declared->type->signature);
    const tr_struct *structure = declared->type->kind == TR_KIND_STRUCT ? declared->type->structure : NULL;
    for (uint32_t i = 0; structure && i < structure->property_count; i++) {
        need_property(state, structure->properties[i], tr_member_at(structure->defaults, structure->properties[i]));
    }
}

/* Begins an item of `count` fields with the two that all have. */
static void write_head(tr_string *out, uint32_t count, const char *name, const tr_meta *meta) {
    tr_pack_array(out, count);
    tr_pack_text(out, name);
    tr_pack_map(out, meta->count);
    for (uint32_t i = 0; i < meta->count; i++) {
        tr_pack_text(out, meta->entries[i].key);
        tr_pack_text(out, meta->entries[i].value);
    }
}

static void write_property(tr_string *out, const tr_property *property) {
    write_head(out, 3, property->name, &property->meta);
    tr_pack_text(out, property->type->name);
}

static void write_param(tr_string *out, const tr_property *param) {
    write_head(out, 5, param->name, &param->meta);
    tr_pack_text(out, param->type->name);
    tr_pack_uint(out, (param->flags & TR_PARAM_WRITTEN) / TR_PARAM_OUT);
    if (param->default_value) {
        tr_value_to_msgpack(param->type, param->default_value, NULL, out);
    } else {
        tr_pack_nil(out);
    }
}

static void write_function(tr_string *out, const tr_function *function, uint32_t position) {
    write_head(out, 7, function->name, &function->meta);
    tr_pack_text(out, function->flags & TR_FUNCTION_STATIC ? function->scope : "");
    tr_pack_array(out, function->param_count);
    for (uint32_t i = 0; i < function->param_count; i++) write_param(out, function->params[i]);
    if (function->result) {
        tr_pack_text(out, function->result->type->name);
    } else {
        tr_pack_nil(out);
    }
    tr_pack_bool(out, function->flags & TR_FUNCTION_CONST);
    tr_pack_uint(out, position);
}

static void write_enum(tr_string *out, const tr_enum *enumeration) {
    write_head(out, 4, enumeration->name, &enumeration->meta);
    tr_pack_uint(out, enumeration->type->size);
    tr_pack_array(out, enumeration->entry_count);
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        write_head(out, 3, enumeration->entries[i]->name, &enumeration->entries[i]->meta);
        tr_pack_int(out, enumeration->entries[i]->value);
    }
}

static void write_struct(tr_string *out, const tr_struct *structure) {
    write_head(out, 4, structure->name, &structure->meta);
    tr_pack_array(out, structure->property_count);
    for (uint32_t i = 0; i < structure->property_count; i++) write_property(out, structure->properties[i]);
    tr_value_to_msgpack(structure->type, structure->defaults, NULL, out);
}

/* An array whose count is known only at its end. */
typedef struct list {
    tr_string items;
    uint32_t count;
} list;

static tr_string *next_item(list *growing) {
    growing->count++;
    return &growing->items;
}

static void write_list(tr_string *out, list *finished) {
    tr_pack_array(out, finished->count);
    tr_string_append(out, finished->items.data, finished->items.length);
    tr_string_free(&finished->items);
}

static void write_interface(const describer *state, tr_string *out, const tr_interface *interface) {
    list functions = {0};
    for (uint32_t i = 0; i < interface->function_count; i++) {
        const tr_function *function = interface->functions[i];
        if (keeps_function(state, function)) write_function(next_item(&functions), function, 0);
    }
    write_head(out, 3, interface->name, &interface->meta);
    write_list(out, &functions);
}

static void write_class(const describer *state, tr_string *out, const tr_class *cls) {
    list properties = {0}, functions = {0}, defaults = {0};
    for (uint32_t i = 0; i < cls->member_count; i++) {
        tr_member member = cls->members[i];
        if (member.property && keeps_property(state, member.property)) {
            write_property(next_item(&properties), member.property);
        } else if (member.function && keeps_function(state, member.function)) {
            write_function(next_item(&functions), member.function, properties.count);
        }
    }
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!keeps_property(state, property)) continue;
        tr_value_to_msgpack(property->type, tr_member_at(cls->defaults, property), NULL, next_item(&defaults));
    }
    write_head(out, 6, cls->name, &cls->meta);
    tr_pack_text(out, cls->parent->name);
    write_list(out, &properties);
    write_list(out, &functions);
    write_list(out, &defaults);
}

enum { ENUMS, STRUCTS, DELEGATES, INTERFACES, CLASSES, FUNCTIONS, SECTION_COUNT };

static void write_declared(const describer *state, list *sections, const tr_declared *declared) {
    if (declared->cls) {
        write_class(state, next_item(&sections[CLASSES]), declared->cls);
    } else if (declared->interface) {
        write_interface(state, next_item(&sections[INTERFACES]), declared->interface);
    } else if (declared->function) {
        write_function(next_item(&sections[FUNCTIONS]), declared->function, 0);
    } else if (declared->type->signature) {
        write_function(next_item(&sections[DELEGATES]), declared->type->signature, 0);
    } else if (declared->type->enumeration) {
        write_enum(next_item(&sections[ENUMS]), declared->type->enumeration);
    } else {
        write_struct(next_item(&sections[STRUCTS]), declared->type->structure);
    }
}

static int by_key(const void *a, const void *b) {
    return strcmp(((const tr_string_map_entry *)a)->key, ((const tr_string_map_entry *)b)->key);
}

static void gather(describer *state, bool everything) {
    for (uint32_t i = 0; i < tr_registry_declared_count(state->registry); i++) {
        const tr_declared *declared = tr_registry_declared_at(state->registry, i);
        bool kept = declared->cls && (!state->filter.keep_class || state->filter.keep_class(declared->cls));
        if (everything || kept) need(state, declared->name);
    }
    for (uint32_t i = 0; i < state->needed.entries.count; i++) need_parts(state, state->needed.entries.items[i].value);
}

void tr_registry_describe(const tr_registry *registry, const tr_description_filter *filter, tr_string *out) {
    describer state = {.registry = registry, .filter = filter ? *filter : (tr_description_filter){0}};
    gather(&state, !filter);
    tr_string_map_entry *needed = state.needed.entries.items;
    if (needed) qsort(needed, state.needed.entries.count, sizeof *needed, by_key);

    list sections[SECTION_COUNT] = {0};
    for (uint32_t i = 0; i < state.needed.entries.count; i++) write_declared(&state, sections, needed[i].value);
    tr_pack_array(out, 2 + SECTION_COUNT);
    tr_pack_text(out, TR_DESCRIPTION_TAG);
    tr_pack_uint(out, TR_DESCRIPTION_VERSION);
    for (int i = 0; i < SECTION_COUNT; i++) write_list(out, &sections[i]);
    tr_string_map_free(&state.needed);
}
