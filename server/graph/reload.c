/* What running classes can take from changed files. `fresh` is those files loaded from nothing, so its types are its
 * own, and are compared by name. */
#include <troupe/compatible.h>

#include "reflect/markup/specifiers.h"
#include "server/graph/set.h"

#define DESCRIPTIVE "ToolTip Category DisplayName Keywords "

static tr_status refuse_for_clients(tr_error *error, const char *name, const char *what) {
    return tr_fail(error, TR_ERR_STATE, "%s changes what %s, which connected clients rely on; that needs a restart",
                   name, what);
}

static tr_status refuse_for_layout(tr_error *error, const char *name, const char *change) {
    return tr_fail(error, TR_ERR_STATE, "%s %s; that needs a restart", name, change);
}

static bool meta_within(const tr_meta *part, const tr_meta *whole, const char *ignored) {
    for (uint32_t i = 0; i < part->count; i++) {
        const tr_meta_entry *entry = &part->entries[i];
        const char *other = tr_meta_find(whole, entry->key);
        if (!tr_word_among(entry->key, ignored) && (!other || strcmp(other, entry->value) != 0)) return false;
    }
    return true;
}

static bool same_meta(const tr_meta *a, const tr_meta *b, const char *ignored) {
    return meta_within(a, b, ignored) && meta_within(b, a, ignored);
}

static bool same_property(const tr_property *a, const tr_property *b, const char *ignored) {
    if (!a || !b) return a == b;
    return strcmp(a->name, b->name) == 0 && strcmp(a->type->name, b->type->name) == 0 && a->flags == b->flags &&
           same_meta(&a->meta, &b->meta, ignored);
}

static bool same_default(const tr_class *a, const tr_property *in_a, const tr_class *b, const tr_property *in_b) {
    json_t *first = tr_value_to_jansson(in_a->type, tr_member_at(a->defaults, in_a), NULL);
    json_t *second = tr_value_to_jansson(in_b->type, tr_member_at(b->defaults, in_b), NULL);
    bool equal = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return equal;
}

static tr_status check_property(const tr_class *old_class, const tr_class *new_class, const char *name,
                                tr_error *error) {
    const tr_property *old = tr_class_find_property(old_class, name), *new = tr_class_find_property(new_class, name);
    uint32_t flags = (old ? old->flags : 0) | (new ? new->flags : 0);
    bool is_same = same_property(old, new, DESCRIPTIVE "Default");
    if (flags & TR_PROPERTY_REPLICATED && (!is_same || !same_default(old_class, old, new_class, new))) {
        return refuse_for_clients(error, name, "is replicated");
    }
    if (old && new && !is_same) return refuse_for_layout(error, name, "has another type or other specifiers");
    return !old && flags & TR_PROPERTY_SAVE_GAME ? refuse_for_layout(error, name, "is new in saves") : TR_OK;
}

static bool same_function(const tr_function *a, const tr_function *b) {
    if (!a || !b || a->flags != b->flags || a->param_count != b->param_count) return false;
    for (uint32_t i = 0; i < a->param_count; i++) {
        if (!same_property(a->params[i], b->params[i], DESCRIPTIVE)) return false;
    }
    return same_property(a->result, b->result, "") && same_meta(&a->meta, &b->meta, DESCRIPTIVE "Override");
}

static tr_status check_function(const tr_class *old_class, const tr_class *new_class, const char *name,
                                tr_error *error) {
    const tr_function *old = tr_class_find_function(old_class, name), *new = tr_class_find_function(new_class, name);
    if (same_function(old, new)) return TR_OK;
    uint32_t flags = (old ? old->flags : 0) | (new ? new->flags : 0);
    if (flags & TR_FUNCTION_RPC) return refuse_for_clients(error, name, "clients can call or be sent");
    return old && new ? refuse_for_layout(error, name, "has another signature or other specifiers") : TR_OK;
}

static tr_status check_class(const tr_class *old, const tr_class *new, tr_error *error) {
    if (strcmp(old->parent->name, new->parent->name) != 0)
        return refuse_for_layout(error, old->name, "has another parent");
    if (!same_meta(&old->meta, &new->meta, DESCRIPTIVE "Defaults")) {
        return refuse_for_layout(error, old->name, "has other class specifiers");
    }
    const tr_class *const both[] = {old, new};
    for (size_t side = 0; side < TR_COUNT(both); side++) {
        const tr_class *cls = both[side];
        for (uint32_t i = 0; i < cls->property_count; i++)
            TR_TRY(check_property(old, new, cls->properties[i]->name, error));
        for (uint32_t i = 0; i < cls->function_count; i++)
            TR_TRY(check_function(old, new, cls->functions[i]->name, error));
    }
    return TR_OK;
}

static bool same_section(const tr_graph_source *a, const tr_graph_source *b, const char *section) {
    const json_t *first = json_object_get(a->json, section), *second = json_object_get(b->json, section);
    return json_object_size(first) + json_object_size(second) == 0 || json_equal(first, second);
}

static tr_status check_source(const tr_graph_set *running, const tr_graph_set *fresh, const char *name,
                              tr_error *error) {
    const tr_graph_source *old = tr_sources_find(&running->installed->sources, name);
    const tr_graph_source *new = tr_sources_find(&fresh->installed->sources, name);
    if (!old || !new) return refuse_for_layout(error, name, old ? "is gone" : "is a new class");
    if (!same_section(old, new, "enums") || !same_section(old, new, "structs")) {
        return refuse_for_layout(error, name, "has other enums or structs");
    }
    return check_class(tr_registry_find_class(running->registry, name), tr_registry_find_class(fresh->registry, name),
                       error);
}

tr_status tr_graph_check_revision(const tr_graph_set *running, const tr_graph_set *fresh, tr_error *error) {
    const tr_graph_sources *const both[] = {&fresh->installed->sources, &running->installed->sources};
    for (size_t side = 0; side < TR_COUNT(both); side++) {
        for (uint32_t i = 0; i < both[side]->list.count; i++) {
            const tr_graph_source *source = &both[side]->list.items[i];
            tr_status status = check_source(running, fresh, source->name, error);
            if (status != TR_OK) return tr_fail_within(error, status, "%s", source->file);
        }
    }
    return TR_OK;
}

static void update_defaults(const tr_graph_set *running, const tr_class *cls, const tr_class *fresh) {
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *own = cls->properties[i], *theirs = tr_class_find_property(fresh, own->name);
        if (!theirs || same_default(cls, own, fresh, theirs)) continue;
        tr_value_convert(own->type, tr_member_at(cls->defaults, own), theirs->type,
                         tr_member_at(fresh->defaults, theirs), running->registry);
    }
}

/* The subclasses that inherited the old function inherit the new one. */
static void add_override(tr_graph_set *set, const tr_class *cls, const tr_function *old, tr_graph_binding *binding) {
    tr_function *added = tr_alloc(1, sizeof *added);
    *added = *old;
    added->scope = cls->name;
    added->owner = cls;
    added->overrides = old;
    added->thunk = tr_graph_thunk;
    added->thunk_data = binding;
    tr_vector_push(&set->added_overrides, added);
    for (uint32_t i = cls->index; i < tr_registry_class_count(set->registry); i++) {
        const tr_class *subclass = tr_registry_class_at(set->registry, i);
        if (!tr_class_is(subclass, cls) || subclass->functions[old->slot] != old) continue;
        ((const tr_function **)subclass->functions)[old->slot] = added;
    }
}

void tr_graph_update_classes(tr_graph_set *running, const tr_graph_set *fresh) {
    const tr_graph_sources *sources = &fresh->installed->sources;
    for (uint32_t i = 0; i < sources->list.count; i++) {
        const tr_graph_source *source = &sources->list.items[i];
        const tr_class *cls = tr_registry_find_class(running->registry, source->name);
        update_defaults(running, cls, tr_registry_find_class(fresh->registry, source->name));
        const char *name;
        json_t *body;
        json_object_foreach(json_object_get(source->json, "events"), name, body) {
            const tr_function *present = tr_class_find_function(cls, name);
            tr_graph_binding *binding = tr_graph_binding_for(running, cls->name, name);
            if (present && present->thunk_data != binding) add_override(running, cls, present, binding);
        }
    }
}
