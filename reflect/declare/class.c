#include <troupe/object.h>

#include "reflect/declare/builder.h"

/* A new list that begins with the `count` pointers of `inherited`, and has room for `more`. */
static void *extend(tr_builder *builder, const void *inherited, uint32_t count, size_t more) {
    void *list = tr_registry_alloc(builder->registry, count + more, sizeof(void *));
    return count ? memcpy(list, inherited, count * sizeof(void *)) : list;
}

static tr_status find_parent(tr_builder *builder, tr_class_record *record, uint32_t generations) {
    const char *name = record->decl->parent ? record->decl->parent : "tr_object";
    const tr_class *parent = record->cls.parent = tr_registry_find_class(builder->registry, name);
    if (!parent) {
        tr_status status = tr_registry_miss(builder->registry, "parent class", name, builder->error);
        return tr_build_at(builder, status, record->cls.name, NULL);
    }
    if (generations < TR_ANCESTRY_MAX) TR_TRY(tr_build_ancestry(builder, tr_class_record_of(parent), generations + 1));
    record->cls.depth = parent->depth + 1;
    if (generations < TR_ANCESTRY_MAX && record->cls.depth <= TR_ANCESTRY_MAX) return TR_OK;
    return tr_fail(builder->error, TR_ERR_LIMIT, "%s is in a line of more than %d classes", name, TR_ANCESTRY_MAX);
}

tr_status tr_build_ancestry(tr_builder *builder, tr_class_record *record, uint32_t generations) {
    tr_class *cls = &record->cls;
    if (record->ancestry == TR_DONE) return TR_OK;
    if (record->ancestry == TR_UNDER_WAY) {
        return tr_fail(builder->error, TR_ERR_INVALID, "%s is its own ancestor", cls->name);
    }
    record->ancestry = TR_UNDER_WAY;
    if (strcmp(cls->name, "tr_object") != 0) TR_TRY(find_parent(builder, record, generations));
    record->ancestry = TR_DONE;

    const tr_class **ancestors = extend(builder, cls->parent ? cls->parent->ancestors : NULL, cls->depth, 1);
    ancestors[cls->depth] = cls;
    cls->ancestors = ancestors;
    cls->index = tr_registry_class_count(builder->registry);
    tr_vector_push(&builder->registry->classes, cls);
    return TR_OK;
}

static tr_property_list select_properties(tr_builder *builder, const tr_class *cls, uint32_t flag, bool wanted) {
    tr_property_list list = {tr_registry_alloc(builder->registry, cls->property_count, sizeof *list.items), 0};
    for (uint32_t i = 0; i < cls->property_count; i++) {
        if (((cls->properties[i]->type->flags & flag) != 0) == wanted) list.items[list.count++] = cls->properties[i];
    }
    return list;
}

static tr_status build_properties(tr_builder *builder, tr_class_record *record, const tr_class *parent) {
    const tr_class_decl *decl = record->decl;
    tr_class *cls = &record->cls;
    uint64_t count = (uint64_t)parent->property_count + decl->property_count;
    TR_TRY(tr_build_at(builder, tr_build_check_count(builder, count, "properties"), cls->name, NULL));

    const tr_property **list = extend(builder, parent->properties, parent->property_count, decl->property_count);
    tr_placer layout = {decl->size, decl->align, parent->size, parent->align};
    TR_TRY(tr_build_members(builder, cls->name, decl->properties, decl->property_count, list, parent->property_count,
                            &layout));
    cls->properties = list;
    cls->property_count = (uint32_t)count;
    record->owning = select_properties(builder, cls, TR_TYPE_PLAIN, false);
    record->referring = select_properties(builder, cls, TR_TYPE_HAS_REFS, true);
    return tr_build_at(builder, tr_layout_finish(&layout, &cls->size, &cls->align, builder->error), cls->name, NULL);
}

static tr_status build_interfaces(tr_builder *builder, tr_class *cls, const tr_class *parent) {
    static const char separators[] = "(), ";
    const char *at = tr_meta_find(&cls->meta, "Implements");
    const tr_interface **list = extend(builder, parent->interfaces, parent->interface_count, at ? strlen(at) : 0);
    cls->interfaces = list;
    cls->interface_count = parent->interface_count;
    if (at) at += strspn(at, separators);
    while (at && *at) {
        size_t length = strcspn(at, separators);
        char name[TR_IDENTIFIER_MAX + 2] = {0};
        memcpy(name, at, TR_MIN(length, sizeof name - 1));
        at += length + strspn(at + length, separators);
        const tr_interface *interface = tr_registry_find_interface(builder->registry, name);
        if (!interface) return tr_registry_miss(builder->registry, "interface", name, builder->error);
        if (!tr_class_implements(cls, interface)) list[cls->interface_count++] = interface;
    }
    return TR_OK;
}

static tr_status check_signature(tr_builder *builder, const tr_function *function, const tr_function *base) {
    if (tr_function_same_signature(function, base)) return TR_OK;
    return tr_fail(builder->error, TR_ERR_TYPE, "%s.%s: its parameters or result differ from those of %s.%s",
                   function->scope, function->name, base->scope, base->name);
}

/* An override's own entries come first, so that they hide the inherited ones. */
static tr_meta merge_meta(tr_builder *builder, const tr_meta *own, const tr_meta *base) {
    tr_meta_entry *entries = tr_registry_alloc(builder->registry, (size_t)own->count + base->count, sizeof *entries);
    tr_meta merged = {entries, 0};
    for (uint32_t i = 0; i < own->count; i++) entries[merged.count++] = own->entries[i];
    for (uint32_t i = 0; i < base->count && !builder->described; i++) {
        if (!tr_meta_find(own, base->entries[i].key)) entries[merged.count++] = base->entries[i];
    }
    return merged;
}

static tr_status override(tr_builder *builder, tr_function *function, const tr_function *base) {
    TR_TRY(check_signature(builder, function, base));
    if (base->flags & TR_FUNCTION_CONST && !(function->flags & TR_FUNCTION_CONST) && function->thunk) {
        return tr_fail(builder->error, TR_ERR_TYPE, "%s.%s: self must be const, as it is in %s.%s", function->scope,
                       function->name, base->scope, base->name);
    }
    function->overrides = base;
    function->flags = base->flags;
    function->params = base->params;
    function->result = base->result;
    function->meta = merge_meta(builder, &function->meta, &base->meta);
    if (!function->validate) function->validate = base->validate;
    return TR_OK;
}

static const tr_function *find_in_interfaces(const tr_class *cls, const char *name) {
    const tr_function *found = NULL;
    for (uint32_t i = 0; i < cls->interface_count && !found; i++) {
        found = tr_functions_find(cls->interfaces[i]->functions, cls->interfaces[i]->function_count, name);
    }
    return found;
}

static void take_slot(tr_class *cls, tr_function *function, const tr_function *inherited) {
    function->owner = cls;
    function->slot = inherited ? inherited->slot : cls->function_count++;
    ((const tr_function **)cls->functions)[function->slot] = function;
}

static tr_status build_own_function(tr_builder *builder, tr_class *cls, const tr_function_decl *decl) {
    tr_function *function = tr_registry_alloc(builder->registry, 1, sizeof *function);
    const tr_function *inherited = decl->name ? tr_class_find_function(cls, decl->name) : NULL;
    const tr_function *base = inherited || !decl->name ? inherited : find_in_interfaces(cls, decl->name);
    uint32_t inherited_flags = base ? base->flags & ~(uint32_t)TR_FUNCTION_CONST : 0;
    TR_TRY(tr_build_function(builder, decl, cls->name, inherited_flags, function));
    if (inherited && inherited->owner == cls) {
        return tr_fail(builder->error, TR_ERR_EXISTS, "%s.%s is declared twice", cls->name, function->name);
    }
    if (!base && !builder->described && tr_meta_find(&function->meta, "Override")) {
        return tr_fail(builder->error, TR_ERR_NOT_FOUND, "%s.%s overrides nothing", cls->name, function->name);
    }
    if (base) TR_TRY(override(builder, function, base));
    take_slot(cls, function, inherited);
    return TR_OK;
}

/* Gives the class a slot for a function of an interface, unless it has one that fits. */
static tr_status adopt(tr_builder *builder, tr_class *cls, const tr_function *promised) {
    const tr_function *present = tr_class_find_function(cls, promised->name);
    if (present) return check_signature(builder, present, promised);
    if (!promised->thunk && !(promised->flags & TR_FUNCTION_EVENT) && !builder->described) {
        return tr_fail(builder->error, TR_ERR_NOT_FOUND, "%s implements %s, but lacks %s", cls->name, promised->scope,
                       promised->name);
    }
    tr_function *function =
        memcpy(tr_registry_alloc(builder->registry, 1, sizeof *function), promised, sizeof *function);
    function->overrides = promised;
    take_slot(cls, function, NULL);
    return TR_OK;
}

static tr_status build_functions(tr_builder *builder, tr_class *cls, const tr_class_decl *decl,
                                 const tr_class *parent) {
    uint64_t more = decl->function_count;
    for (uint32_t i = parent->interface_count; i < cls->interface_count; i++)
        more += cls->interfaces[i]->function_count;
    TR_TRY(tr_build_at(builder, tr_build_check_count(builder, parent->function_count + more, "functions"), cls->name,
                       NULL));
    cls->functions = extend(builder, parent->functions, parent->function_count, more);
    cls->function_count = parent->function_count;
    for (uint32_t i = 0; i < decl->function_count; i++) TR_TRY(build_own_function(builder, cls, &decl->functions[i]));
    for (uint32_t i = parent->interface_count; i < cls->interface_count; i++) {
        const tr_interface *interface = cls->interfaces[i];
        for (uint32_t k = 0; k < interface->function_count; k++) TR_TRY(adopt(builder, cls, interface->functions[k]));
    }
    return TR_OK;
}

static void list_members(tr_builder *builder, tr_class *cls, const tr_class_decl *decl) {
    tr_member *members =
        tr_registry_alloc(builder->registry, decl->property_count + decl->function_count, sizeof *members);
    const tr_property *const *own = cls->properties + (cls->property_count - decl->property_count);
    uint32_t property = 0, function = 0;
    while (property < decl->property_count || function < decl->function_count) {
        bool function_next = function < decl->function_count &&
                             (decl->functions[function].position <= property || property == decl->property_count);
        tr_member *member = &members[cls->member_count++];
        if (function_next) {
            member->function = tr_class_find_function(cls, decl->functions[function++].name);
        } else {
            member->property = own[property++];
        }
    }
    cls->members = members;
}

tr_status tr_build_class(tr_builder *builder, tr_class_record *record) {
    static const tr_class before_root = {.size = sizeof(tr_object), .align = _Alignof(tr_object)};
    tr_class *cls = &record->cls;
    const tr_class *parent = cls->parent ? cls->parent : &before_root;
    TR_TRY(build_properties(builder, record, parent));
    TR_TRY(tr_build_at(builder, build_interfaces(builder, cls, parent), cls->name, NULL));
    TR_TRY(build_functions(builder, cls, record->decl, parent));
    list_members(builder, cls, record->decl);
    return tr_build_class_defaults(builder, record);
}
