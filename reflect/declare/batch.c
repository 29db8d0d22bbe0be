#include <stdio.h>

#include "reflect/declare/builder.h"

static tr_status enter(tr_builder *builder, tr_declared declared) {
    /* A static function may hide a parent's, so that the library can grow without breaking a game. */
    const tr_registry *registry = builder->registry;
    bool taken = declared.function && *declared.function->scope
                     ? tr_string_map_get(&registry->declared, declared.name) != NULL
                     : tr_registry_find(registry, declared.name) || tr_registry_type(registry, declared.name, NULL);
    if (taken) {
        return tr_fail(builder->error, TR_ERR_EXISTS, "%s is declared twice", declared.name);
    }
    tr_declared *kept = tr_registry_alloc(builder->registry, 1, sizeof *kept);
    *kept = declared;
    tr_string_map_add(&builder->registry->declared, kept->name, kept);
    return TR_OK;
}

static tr_type_record *new_type(tr_builder *builder, tr_kind kind, const char *name) {
    tr_type_record *record = tr_registry_alloc(builder->registry, 1, sizeof *record);
    record->type = (tr_type){.kind = kind, .name = tr_registry_keep_text(builder->registry, name)};
    record->owner = builder->registry;
    record->layout = TR_DONE;
    return record;
}

static tr_status enter_enum(tr_builder *builder, const tr_enum_decl *decl) {
    TR_TRY(tr_build_check_name(builder, decl->name));
    tr_type *type = &new_type(builder, TR_KIND_ENUM, decl->name)->type;
    TR_TRY(tr_build_enum(builder, decl, type));
    return enter(builder, (tr_declared){type->name, &type->enumeration->meta, .type = type});
}

static tr_status enter_struct(tr_builder *builder, const tr_struct_decl *decl) {
    TR_TRY(tr_build_check_name(builder, decl->name));
    tr_type_record *record = new_type(builder, TR_KIND_STRUCT, decl->name);
    tr_struct *structure = tr_registry_alloc(builder->registry, 1, sizeof *structure);
    *structure = (tr_struct){record->type.name, &record->type, .meta = tr_build_meta(builder, &decl->meta)};
    record->type.structure = structure;
    record->layout = TR_WAITING;
    record->decl = decl;
    return enter(builder, (tr_declared){structure->name, &structure->meta, .type = &record->type});
}

/* The generic operations see a delegate as a struct of two members, and a multicast as an array of those. */
static tr_type *new_binding_type(tr_builder *builder, const char *name) {
    static const tr_property_decl members[] = {{.name = "object", .type = "ref<tr_object>"},
                                               {.name = "function", .type = "name"}};
    static const tr_struct_decl binding = {.properties = members, .property_count = TR_COUNT(members)};
    tr_type_record *record = new_type(builder, TR_KIND_DELEGATE, name);
    tr_struct *structure = tr_registry_alloc(builder->registry, 1, sizeof *structure);
    *structure = (tr_struct){.name = record->type.name, .type = &record->type};
    record->type.structure = structure;
    record->type.signature = tr_registry_alloc(builder->registry, 1, sizeof(tr_function));
    record->layout = TR_WAITING;
    record->defaults = TR_DONE;
    record->decl = &binding;
    return &record->type;
}

static tr_status enter_delegate(tr_builder *builder, const tr_function_decl *decl) {
    TR_TRY(tr_build_check_name(builder, decl->name));
    tr_type *type = new_binding_type(builder, decl->name);
    if (tr_meta_find(&decl->meta, "Multicast")) {
        const tr_type *binding = type;
        type = &new_type(builder, TR_KIND_MULTICAST, decl->name)->type;
        type->flags = TR_TYPE_HAS_REFS;
        type->size = sizeof(tr_multicast);
        type->align = _Alignof(tr_multicast);
        type->element = binding;
        type->signature = binding->signature;
    }
    return enter(builder, (tr_declared){type->name, &type->signature->meta, .type = type});
}

static tr_status enter_interface(tr_builder *builder, const tr_interface_decl *decl) {
    TR_TRY(tr_build_check_name(builder, decl->name));
    tr_interface *interface = tr_registry_alloc(builder->registry, 1, sizeof *interface);
    interface->name = tr_registry_keep_text(builder->registry, decl->name);
    interface->meta = tr_build_meta(builder, &decl->meta);
    return enter(builder, (tr_declared){interface->name, &interface->meta, .interface = interface});
}

static tr_status enter_class(tr_builder *builder, const tr_class_decl *decl) {
    TR_TRY(tr_build_check_name(builder, decl->name));
    tr_class_record *record = tr_registry_alloc(builder->registry, 1, sizeof *record);
    record->cls.name = tr_registry_keep_text(builder->registry, decl->name);
    record->cls.meta = tr_build_meta(builder, &decl->meta);
    record->owner = builder->registry;
    record->decl = decl;
    return enter(builder, (tr_declared){record->cls.name, &record->cls.meta, .cls = &record->cls});
}

static tr_status enter_names(tr_builder *builder, const tr_decls *decls) {
    for (uint32_t i = 0; i < decls->enum_count; i++) TR_TRY(enter_enum(builder, &decls->enums[i]));
    for (uint32_t i = 0; i < decls->struct_count; i++) TR_TRY(enter_struct(builder, &decls->structs[i]));
    for (uint32_t i = 0; i < decls->delegate_count; i++) TR_TRY(enter_delegate(builder, &decls->delegates[i]));
    for (uint32_t i = 0; i < decls->interface_count; i++) TR_TRY(enter_interface(builder, &decls->interfaces[i]));
    for (uint32_t i = 0; i < decls->class_count; i++) TR_TRY(enter_class(builder, &decls->classes[i]));
    for (uint32_t i = 0; i < decls->class_count; i++) {
        const tr_class *cls = tr_registry_find_class(builder->registry, decls->classes[i].name);
        TR_TRY(tr_build_ancestry(builder, tr_class_record_of(cls), 0));
    }
    return TR_OK;
}

static bool gains_refs(const tr_type *type) {
    if (type->flags & TR_TYPE_HAS_REFS) return false;
    uint32_t inner = (type->element ? type->element->flags : 0) | (type->key ? type->key->flags : 0);
    for (uint32_t i = 0; type->structure && i < type->structure->property_count; i++) {
        inner |= type->structure->properties[i]->type->flags;
    }
    if (inner & TR_TYPE_HAS_REFS) tr_type_record_of(type)->type.flags |= TR_TYPE_HAS_REFS;
    return inner & TR_TYPE_HAS_REFS;
}

/* The batch's types by number, declared ones first; NULL for a declaration that is no type. Laying one out may spell
 * more, so the count grows. */
static uint32_t new_type_count(const tr_registry *registry, tr_registry_mark mark) {
    return registry->declared.entries.count - mark.declared + registry->derived_types.entries.count -
           mark.derived_types;
}

static const tr_type *new_type_at(const tr_registry *registry, tr_registry_mark mark, uint32_t index) {
    uint32_t declared = registry->declared.entries.count - mark.declared;
    if (index >= declared) return registry->derived_types.entries.items[mark.derived_types + index - declared].value;
    return ((const tr_declared *)registry->declared.entries.items[mark.declared + index].value)->type;
}

static tr_status build_value_types(tr_builder *builder, tr_registry_mark mark) {
    const tr_registry *registry = builder->registry;
    for (uint32_t i = 0; i < new_type_count(registry, mark); i++) {
        const tr_type *type = new_type_at(registry, mark, i);
        if (type) TR_TRY(tr_build_layout(builder, type->kind == TR_KIND_MULTICAST ? type->element : type));
    }
    /* Structs may hold each other through containers, so this spreads until nothing changes. */
    bool changed = true;
    while (changed) {
        changed = false;
        for (uint32_t i = 0; i < new_type_count(registry, mark); i++) {
            const tr_type *type = new_type_at(registry, mark, i);
            changed |= type && gains_refs(type);
        }
    }
    for (uint32_t i = 0; i < new_type_count(registry, mark); i++) {
        const tr_type *type = new_type_at(registry, mark, i);
        if (type && type->kind == TR_KIND_STRUCT) TR_TRY(tr_build_struct_defaults(builder, type));
    }
    return TR_OK;
}

static tr_status build_signature(tr_builder *builder, const tr_function_decl *decl) {
    const tr_type *type = tr_registry_find(builder->registry, decl->name)->type;
    if (type->kind == TR_KIND_MULTICAST && decl->result) {
        return tr_fail(builder->error, TR_ERR_INVALID, "%s: a multicast delegate cannot return a value", decl->name);
    }
    return tr_build_function(builder, decl, "", 0, (tr_function *)type->signature);
}

static tr_status build_static_function(tr_builder *builder, const tr_function_decl *decl) {
    const char *scope = tr_registry_keep_text(builder->registry, decl->scope);
    if (*scope) TR_TRY(tr_build_check_name(builder, scope));
    tr_function *function = tr_registry_alloc(builder->registry, 1, sizeof *function);
    TR_TRY(tr_build_function(builder, decl, scope, TR_FUNCTION_STATIC, function));

    char full_name[2 * TR_IDENTIFIER_MAX + 2];
    snprintf(full_name, sizeof full_name, "%s%s%s", scope, *scope ? "." : "", function->name);
    const char *name = tr_registry_keep_text(builder->registry, full_name);
    return enter(builder, (tr_declared){name, &function->meta, .function = function});
}

static tr_status build_all(tr_builder *builder, const tr_decls *decls, tr_registry_mark mark) {
    tr_registry *registry = builder->registry;
    TR_TRY(enter_names(builder, decls));
    TR_TRY(build_value_types(builder, mark));
    for (uint32_t i = 0; i < decls->delegate_count; i++) TR_TRY(build_signature(builder, &decls->delegates[i]));
    for (uint32_t i = 0; i < decls->interface_count; i++) {
        const tr_interface *interface = tr_registry_find_interface(registry, decls->interfaces[i].name);
        TR_TRY(tr_build_interface(builder, &decls->interfaces[i], (tr_interface *)interface));
    }
    for (uint32_t i = mark.classes; i < registry->classes.count; i++) {
        TR_TRY(tr_build_class(builder, tr_class_record_of(registry->classes.items[i])));
    }
    for (uint32_t i = 0; i < decls->function_count; i++) TR_TRY(build_static_function(builder, &decls->functions[i]));
    return TR_OK;
}

tr_status tr_registry_add_batch(tr_registry *registry, const tr_decls *decls, const tr_packed_defaults *described,
                                tr_error *error) {
    if (registry->children) return tr_fail(error, TR_ERR_STATE, "a registry cannot grow while it has children");
    tr_error cause;
    tr_builder builder = {.registry = registry, .described = described, .links.registry = registry, .error = &cause};
    tr_registry_mark mark = tr_registry_mark_now(registry);
    tr_status status = build_all(&builder, decls, mark);
    if (status == TR_OK) return TR_OK;
    tr_registry_roll_back(registry, mark);
    return tr_fail(error, status, "%s", cause.message);
}

tr_status tr_registry_add(tr_registry *registry, const tr_decls *decls, tr_error *error) {
    return tr_registry_add_batch(registry, decls, NULL, error);
}
