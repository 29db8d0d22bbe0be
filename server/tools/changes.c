#include "server/tools/changes.h"

#include <string.h>
#include <troupe/compatible.h>

#include "reflect/match.h"
#include "server/services/admin/fields.h"

enum { HARMLESS, BREAKS };

/* `member` may be NULL. */
static void report(json_t *changes, int effect, const char *holder, const char *member, const char *change) {
    json_t *name = json_sprintf("%s%s%s", holder, member ? "." : "", member ? member : "");
    json_array_append_new(changes, json_pack("{s:o, s:b, s:o}", "name", name, "breaks", effect == BREAKS, "change",
                                             tr_json_text(change)));
}

static void compare_property(json_t *changes, const char *holder, const tr_property *older, const tr_property *newer) {
    tr_error cause;
    if (!newer) {
        report(changes, BREAKS, holder, older->name, "removed, or no longer replicated; clients keep its default");
    } else if (tr_type_check_compatible(older->type, newer->type, &cause) != TR_OK) {
        tr_fail(&cause, cause.status, "%s; clients are refused", cause.message);
        report(changes, BREAKS, holder, older->name, cause.message);
    } else if (strcmp(older->type->name, newer->type->name) != 0) {
        tr_fail(&cause, TR_OK, "was %s, is now %s", older->type->name, newer->type->name);
        report(changes, HARMLESS, holder, older->name, cause.message);
    }
}

static void compare_rpc(json_t *changes, const char *holder, const tr_function *older, const tr_function *newer) {
    if (!newer) {
        report(changes, BREAKS, holder, older->name, "removed, or no longer an RPC");
        return;
    }
    tr_error cause;
    bool client_calls = older->flags & TR_FUNCTION_SERVER;
    if (tr_function_check_compatible(client_calls ? newer : older, client_calls ? older : newer, &cause) != TR_OK) {
        report(changes, BREAKS, holder, older->name, cause.message);
    } else if ((older->flags ^ newer->flags) & TR_FUNCTION_RELIABLE) {
        bool reliable = newer->flags & TR_FUNCTION_RELIABLE;
        report(changes, HARMLESS, holder, older->name, reliable ? "is now reliable" : "is now unreliable");
    }
}

/* Whether `cls` has the match of a member of `holder`. */
static bool has_member(const tr_class *cls, const tr_class *holder, tr_member member) {
    if (!cls) return false;
    return member.property ? tr_class_match_property(cls, holder, member.property->name) != NULL
                           : tr_class_match_function(cls, holder, member.function->name) != NULL;
}

/* While the parent stays the same, what is inherited is reported under the parent alone. */
static void compare_classes(json_t *changes, const tr_class *older, const tr_class *newer) {
    bool same_parent = strcmp(older->parent->name, newer->parent->name) == 0;
    const tr_class *reported = same_parent ? older->parent : NULL;
    if (!same_parent) report(changes, HARMLESS, older->name, NULL, "has another parent");
    for (uint32_t i = 0; i < older->property_count; i++) {
        const tr_property *property = older->properties[i];
        if (has_member(reported, older, (tr_member){.property = property})) continue;
        compare_property(changes, older->name, property, tr_class_match_property(newer, older, property->name));
    }
    for (uint32_t i = 0; i < older->function_count; i++) {
        const tr_function *function = older->functions[i];
        if (has_member(reported, older, (tr_member){.function = function})) continue;
        compare_rpc(changes, older->name, function, tr_class_match_function(newer, older, function->name));
    }
    for (uint32_t i = 0; i < newer->member_count; i++) {
        tr_member member = newer->members[i];
        if (has_member(older, newer, member) || (member.function && member.function->overrides)) continue;
        report(changes, HARMLESS, newer->name, member.property ? member.property->name : member.function->name,
               "added");
    }
}

/* A member whose type changed is reported with the properties and RPCs that hold it. */
static void compare_structs(json_t *changes, const tr_struct *older, const tr_struct *newer) {
    for (uint32_t i = 0; i < older->property_count; i++) {
        const tr_property *member = older->properties[i], *kept = tr_struct_match_property(newer, older, member->name);
        if (member->flags & TR_PROPERTY_NOT_REPLICATED) continue;
        if (!kept || kept->flags & TR_PROPERTY_NOT_REPLICATED) compare_property(changes, older->name, member, NULL);
    }
    for (uint32_t i = 0; i < newer->property_count; i++) {
        const char *name = newer->properties[i]->name;
        if (!tr_struct_match_property(older, newer, name)) report(changes, HARMLESS, newer->name, name, "added");
    }
}

static void compare_enums(json_t *changes, const tr_enum *older, const tr_enum *newer) {
    for (uint32_t i = 0; i < older->entry_count; i++) {
        const char *name = older->entries[i]->name;
        if (tr_enum_match_entry(newer, older, name)) continue;
        report(changes, BREAKS, older->name, name, "removed; clients can neither get nor send it");
    }
    for (uint32_t i = 0; i < newer->entry_count; i++) {
        const char *name = newer->entries[i]->name;
        if (!tr_enum_match_entry(older, newer, name)) report(changes, HARMLESS, newer->name, name, "added");
    }
}

static void compare_declared(json_t *changes, const tr_declared *older, const tr_declared *newer) {
    if (older->cls && !(newer && newer->cls)) {
        report(changes, BREAKS, older->name, NULL, "removed, or no longer replicated");
    } else if (older->cls) {
        compare_classes(changes, older->cls, newer->cls);
    } else if (older->type && newer && newer->type && older->type->kind == newer->type->kind) {
        if (older->type->structure) compare_structs(changes, older->type->structure, newer->type->structure);
        if (older->type->enumeration) compare_enums(changes, older->type->enumeration, newer->type->enumeration);
    }
}

json_t *tr_schema_changes(const tr_registry *older, const tr_registry *newer) {
    json_t *changes = json_array();
    uint32_t first = tr_registry_declared_count(tr_registry_core());
    for (uint32_t i = first; i < tr_registry_declared_count(older); i++) {
        const tr_declared *declared = tr_registry_declared_at(older, i);
        const tr_class *cls = declared->cls ? tr_registry_match_class(newer, older, declared->name) : NULL;
        compare_declared(changes, declared, tr_registry_find(newer, cls ? cls->name : declared->name));
    }
    for (uint32_t i = first; i < tr_registry_declared_count(newer); i++) {
        const tr_declared *declared = tr_registry_declared_at(newer, i);
        if (!declared->cls || tr_registry_match_class(older, newer, declared->name)) continue;
        report(changes, HARMLESS, declared->name, NULL, "added");
    }
    return changes;
}
