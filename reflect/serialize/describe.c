#include <strings.h>

#include "base/pack.h"
#include "reflect/serialize/description.h"
#include "reflect/value_internal.h"

typedef struct describer {
    const tr_registry *registry;
    tr_description_filter filter;
    tr_description_secrets secrets;
    tr_u64_map shown_structs; /* by address: those whose defaults are no secret */
    tr_string_map needed;     /* of tr_declared */
} describer;

static bool keeps_property(const describer *state, const tr_property *property) {
    return !state->filter.keep_property || state->filter.keep_property(property);
}

static bool keeps_member(const describer *state, const tr_property *member) {
    return !(member->flags & state->secrets.omitted_flags);
}

static bool shows_default(const describer *state, const tr_class *cls, const tr_property *property) {
    return !state->secrets.shows_default || state->secrets.shows_default(state->secrets.user, cls, property);
}

static bool shows_struct(const describer *state, const tr_struct *structure) {
    return !state->secrets.shows_default || tr_u64_map_get(&state->shown_structs, (uintptr_t)structure) != TR_NONE;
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

static void need_classes_in(describer *state, const tr_type *type, const void *value) {
    if (type->kind == TR_KIND_CLASS_REF && *(const tr_class_ref *)value)
        need(state, (*(const tr_class_ref *)value)->name);
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        if (keeps_member(state, member)) need_classes_in(state, member->type, tr_member_at(value, member));
    }
    tr_sequence_view items = type->element && !type->structure ? tr_sequence_of(type, value) : (tr_sequence_view){0};
    for (uint32_t i = 0; i < items.count; i++) {
        if (type->key) need_classes_in(state, type->key, tr_sequence_key(&items, i));
        need_classes_in(state, type->element, tr_sequence_element(&items, i));
    }
}

/* A value of this type is no secret, so nor are the defaults of the structs in it. */
static void show_type(describer *state, const tr_type *type) {
    if (type->key) show_type(state, type->key);
    if (type->element) show_type(state, type->element);
    const tr_struct *structure = type->kind == TR_KIND_STRUCT ? type->structure : NULL;
    if (!structure || tr_u64_map_get(&state->shown_structs, (uintptr_t)structure) != TR_NONE) return;
    tr_u64_map_put(&state->shown_structs, (uintptr_t)structure, 0);
    need_classes_in(state, type, structure->defaults);
    for (uint32_t i = 0; i < structure->property_count; i++) {
        if (keeps_member(state, structure->properties[i])) show_type(state, structure->properties[i]->type);
    }
}

/* `value` is its default, which may name classes, or NULL. */
static void need_shown_property(describer *state, const tr_property *property, const void *value) {
    need_type(state, property->type);
    show_type(state, property->type);
    if (value) need_classes_in(state, property->type, value);
}

static void need_signature(describer *state, const tr_function *function) {
    for (uint32_t i = 0; i < function->param_count; i++) {
        need_shown_property(state, function->params[i], function->params[i]->default_value);
    }
    if (function->result) need_shown_property(state, function->result, NULL);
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
        if (!keeps_property(state, property)) continue;
        need_type(state, property->type);
        if (shows_default(state, cls, property))
            need_shown_property(state, property, tr_member_at(cls->defaults, property));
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
        if (keeps_member(state, structure->properties[i])) need_type(state, structure->properties[i]->type);
    }
    if (structure && shows_struct(state, structure)) show_type(state, declared->type);
}

static bool keeps_meta(const describer *state, const char *key, bool with_default) {
    if (strcasecmp(key, "Default") == 0) return with_default;
    return !state->secrets.keep_meta || state->secrets.keep_meta(key);
}

/* Begins an item of `count` fields with the two that all have. */
static void write_head_as(const describer *state, tr_string *out, uint32_t count, const char *name, const tr_meta *meta,
                          bool with_default) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < meta->count; i++) kept += keeps_meta(state, meta->entries[i].key, with_default);
    tr_pack_array(out, count);
    tr_pack_text(out, name);
    tr_pack_map(out, kept);
    for (uint32_t i = 0; i < meta->count; i++) {
        if (!keeps_meta(state, meta->entries[i].key, with_default)) continue;
        tr_pack_text(out, meta->entries[i].key);
        tr_pack_text(out, meta->entries[i].value);
    }
}

static void write_head(const describer *state, tr_string *out, uint32_t count, const char *name, const tr_meta *meta) {
    write_head_as(state, out, count, name, meta, !state->secrets.keep_meta);
}

/* NULL stands for zero. */
static void write_default(const describer *state, tr_string *out, const tr_type *type, const void *value) {
    void *zero = value ? NULL : tr_alloc(1, type->size);
    tr_msgpack_write(type, value ? value : zero, &(tr_msgpack_options){.omitted_flags = state->secrets.omitted_flags},
                     out);
    free(zero);
}

/* The text of a struct's Default may name members that are left out. */
static void write_property(const describer *state, tr_string *out, const tr_property *property, bool is_shown) {
    bool is_simple = !property->type->structure && !property->type->element;
    write_head_as(state, out, 3, property->name, &property->meta,
                  is_shown && (is_simple || !state->secrets.omitted_flags));
    tr_pack_text(out, property->type->name);
}

static void write_param(const describer *state, tr_string *out, const tr_property *param) {
    write_head_as(state, out, 5, param->name, &param->meta, true);
    tr_pack_text(out, param->type->name);
    tr_pack_uint(out, (param->flags & TR_PARAM_WRITTEN) / TR_PARAM_OUT);
    if (param->default_value) {
        write_default(state, out, param->type, param->default_value);
    } else {
        tr_pack_nil(out);
    }
}

static void write_function(const describer *state, tr_string *out, const tr_function *function, uint32_t position) {
    write_head(state, out, 7, function->name, &function->meta);
    tr_pack_text(out, function->flags & TR_FUNCTION_STATIC ? function->scope : "");
    tr_pack_array(out, function->param_count);
    for (uint32_t i = 0; i < function->param_count; i++) write_param(state, out, function->params[i]);
    if (function->result) {
        tr_pack_text(out, function->result->type->name);
    } else {
        tr_pack_nil(out);
    }
    tr_pack_bool(out, function->flags & TR_FUNCTION_CONST);
    tr_pack_uint(out, position);
}

static void write_enum(const describer *state, tr_string *out, const tr_enum *enumeration) {
    write_head(state, out, 4, enumeration->name, &enumeration->meta);
    tr_pack_uint(out, enumeration->type->size);
    tr_pack_array(out, enumeration->entry_count);
    for (uint32_t i = 0; i < enumeration->entry_count; i++) {
        write_head(state, out, 3, enumeration->entries[i]->name, &enumeration->entries[i]->meta);
        tr_pack_int(out, enumeration->entries[i]->value);
    }
}

static void write_struct(const describer *state, tr_string *out, const tr_struct *structure) {
    write_head(state, out, 4, structure->name, &structure->meta);
    bool is_shown = shows_struct(state, structure);
    uint32_t count = 0;
    for (uint32_t i = 0; i < structure->property_count; i++) count += keeps_member(state, structure->properties[i]);
    tr_pack_array(out, count);
    for (uint32_t i = 0; i < structure->property_count; i++) {
        if (keeps_member(state, structure->properties[i]))
            write_property(state, out, structure->properties[i], is_shown);
    }
    write_default(state, out, structure->type, is_shown ? structure->defaults : NULL);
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
        if (keeps_function(state, function)) write_function(state, next_item(&functions), function, 0);
    }
    write_head(state, out, 3, interface->name, &interface->meta);
    write_list(out, &functions);
}

static void write_class(const describer *state, tr_string *out, const tr_class *cls) {
    list properties = {0}, functions = {0}, defaults = {0};
    for (uint32_t i = 0; i < cls->member_count; i++) {
        tr_member member = cls->members[i];
        if (member.property && keeps_property(state, member.property)) {
            write_property(state, next_item(&properties), member.property, shows_default(state, cls, member.property));
        } else if (member.function && keeps_function(state, member.function)) {
            write_function(state, next_item(&functions), member.function, properties.count);
        }
    }
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!keeps_property(state, property)) continue;
        write_default(state, next_item(&defaults), property->type,
                      shows_default(state, cls, property) ? tr_member_at(cls->defaults, property) : NULL);
    }
    write_head(state, out, 6, cls->name, &cls->meta);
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
        write_function(state, next_item(&sections[FUNCTIONS]), declared->function, 0);
    } else if (declared->type->signature) {
        write_function(state, next_item(&sections[DELEGATES]), declared->type->signature, 0);
    } else if (declared->type->enumeration) {
        write_enum(state, next_item(&sections[ENUMS]), declared->type->enumeration);
    } else {
        write_struct(state, next_item(&sections[STRUCTS]), declared->type->structure);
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

void tr_registry_describe_without(const tr_registry *registry, const tr_description_filter *filter,
                                  const tr_description_secrets *secrets, tr_string *out) {
    describer state = {
        .registry = registry, .filter = filter ? *filter : (tr_description_filter){0}, .secrets = *secrets};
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
    tr_u64_map_free(&state.shown_structs);
}

void tr_registry_describe(const tr_registry *registry, const tr_description_filter *filter, tr_string *out) {
    tr_registry_describe_without(registry, filter, &(tr_description_secrets){0}, out);
}
