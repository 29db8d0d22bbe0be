/* Describes the server's classes, and every type that they use, as TYPE and CLASS events. */
#include "client/core/flat/internal.h"

/* The types that have been named, in a work list: a chain of structs may be longer than the stack is deep. */
typedef struct type_list {
    TR_VECTOR(const tr_type *) types;
    tr_u64_map seen;
} type_list;

static void pack_type_name(type_list *list, tr_string *out, const tr_type *type) {
    if (!type) {
        tr_pack_nil(out);
        return;
    }
    tr_pack_text(out, type->name);
    if (tr_u64_map_get(&list->seen, (uintptr_t)type) != TR_NONE) return;
    tr_u64_map_put(&list->seen, (uintptr_t)type, 0);
    tr_vector_push(&list->types, type);
}

static const char *former_names(const tr_meta *meta) {
    const char *names = tr_meta_find(meta, "FormerName");
    return names ? names : "";
}

static const char *former_names_of_function(const tr_function *function) {
    while (function->overrides && !*former_names(&function->meta)) function = function->overrides;
    return former_names(&function->meta);
}

static void pack_members(type_list *list, tr_string *out, const tr_property *const *members, uint32_t count) {
    tr_pack_array(out, count);
    for (uint32_t i = 0; i < count; i++) {
        tr_pack_array(out, 4);
        tr_pack_text(out, members[i]->name);
        pack_type_name(list, out, members[i]->type);
        tr_pack_bool(out, members[i]->default_value != NULL);
        tr_pack_text(out, former_names(&members[i]->meta));
    }
}

static void describe_class(tr_flat *flat, type_list *list, const tr_class *cls) {
    tr_string *out = tr_flat_begin_event(flat, TR_FLAT_CLASS, 6);
    tr_pack_uint(out, cls->index);
    tr_pack_text(out, cls->name);
    tr_pack_text(out, cls->parent ? cls->parent->name : "");
    pack_members(list, out, cls->properties, cls->property_count);
    tr_pack_array(out, cls->function_count);
    for (uint32_t i = 0; i < cls->function_count; i++) {
        const tr_function *function = cls->functions[i];
        tr_pack_array(out, 5);
        tr_pack_text(out, function->name);
        tr_pack_bool(out, function->flags & TR_FUNCTION_SERVER);
        pack_type_name(list, out, function->result ? function->result->type : NULL);
        pack_members(list, out, function->params, function->param_count);
        tr_pack_text(out, former_names_of_function(function));
    }
    tr_pack_text(out, former_names(&cls->meta));
}

static void describe_type(tr_flat *flat, type_list *list, const tr_type *type) {
    tr_string *out = tr_flat_begin_event(flat, TR_FLAT_TYPE, 7);
    tr_pack_text(out, type->name);
    tr_pack_uint(out, type->kind);
    pack_type_name(list, out, type->element);
    pack_type_name(list, out, type->key);
    tr_pack_uint(out, type->length);
    const tr_struct *structure = type->structure;
    pack_members(list, out, structure ? structure->properties : NULL, structure ? structure->property_count : 0);

    uint32_t entry_count = type->enumeration ? type->enumeration->entry_count : 0;
    tr_pack_array(out, entry_count);
    for (uint32_t i = 0; i < entry_count; i++) {
        tr_pack_array(out, 3);
        tr_pack_text(out, type->enumeration->entries[i]->name);
        tr_pack_int(out, type->enumeration->entries[i]->value);
        tr_pack_text(out, former_names(&type->enumeration->entries[i]->meta));
    }
}

void tr_flat_describe(tr_flat *flat, const tr_registry *types) {
    type_list list = {0};
    for (uint32_t i = 0; i < tr_registry_class_count(types); i++) {
        describe_class(flat, &list, tr_registry_class_at(types, i));
    }
    for (uint32_t i = 0; i < list.types.count; i++) describe_type(flat, &list, list.types.items[i]);
    tr_vector_free(&list.types);
    tr_u64_map_free(&list.seen);
}
