#include "server/tools/catalogue.h"

#include <inttypes.h>
#include <strings.h>
#include <troupe/serialize.h>

#include "base/suggest.h"
#include "server/services/admin/describe.h"

/* A class has its own members only. Zeroed past the last. */
static tr_member member_at(const tr_declared *declared, uint32_t index) {
    const tr_struct *structure = declared->type && !declared->type->signature ? declared->type->structure : NULL;
    const tr_interface *interface = declared->interface;
    if (declared->cls && index < declared->cls->member_count) return declared->cls->members[index];
    if (structure && index < structure->property_count) return (tr_member){.property = structure->properties[index]};
    if (interface && index < interface->function_count) return (tr_member){.function = interface->functions[index]};
    return (tr_member){0};
}

static const char *member_name(tr_member member) {
    return member.property ? member.property->name : member.function ? member.function->name : NULL;
}

static const tr_meta *meta_of(const tr_topic *topic) {
    if (topic->member.property) return &topic->member.property->meta;
    return topic->member.function ? &topic->member.function->meta : topic->declared->meta;
}

static const char *kind_of(const tr_topic *topic) {
    const tr_declared *declared = topic->declared;
    if (topic->member.property) return "property";
    if (topic->member.function || declared->function) return "function";
    if (!declared->type) return declared->cls ? "class" : "interface";
    return declared->type->signature ? "delegate" : declared->type->enumeration ? "enum" : "struct";
}

static void print_name(const tr_topic *topic, tr_string *out) {
    const char *member = member_name(topic->member);
    tr_string_appendf(out, "%s%s%s", topic->declared->name, member ? "." : "", member ? member : "");
}

static bool in_category(const char *category, const char *wanted) {
    size_t length = strlen(wanted);
    return category && strncasecmp(category, wanted, length) == 0 && (!category[length] || category[length] == '|');
}

static bool matches(const tr_topic *topic, const tr_topic_query *query) {
    static const char *const searched[] = {"DisplayName", "Keywords", "Category", "ToolTip"};
    const tr_meta *meta = meta_of(topic);
    tr_string text = {0};
    print_name(topic, &text);
    for (size_t i = 0; i < TR_COUNT(searched); i++) {
        const char *value = tr_meta_find(meta, searched[i]);
        if (value) tr_string_appendf(&text, "\n%s", value);
    }
    bool match = !query->category || in_category(tr_meta_find(meta, "Category"), query->category);
    for (int i = 0; match && i < query->word_count; i++) match = strcasestr(text.data, query->words[i]) != NULL;
    tr_string_free(&text);
    return match;
}

void tr_topics_search(const tr_registry *registry, const tr_topic_query *query, tr_topics *found) {
    bool with_members = query->category || query->word_count > 0;
    for (uint32_t i = query->first; i < tr_registry_declared_count(registry); i++) {
        tr_topic topic = {.declared = tr_registry_declared_at(registry, i)};
        uint32_t next = 0;
        do {
            if (matches(&topic, query)) tr_vector_push(found, topic);
            topic.member = member_at(topic.declared, next++);
        } while (with_members && member_name(topic.member));
    }
}

/* An inherited member is found in the class that declares it. */
static tr_status find_member(const tr_registry *registry, const char *name, tr_topic *topic, tr_error *error) {
    const char *holder = topic->declared->name;
    tr_near_miss miss = {.word = name};
    while (topic->declared) {
        for (uint32_t i = 0; member_name(topic->member = member_at(topic->declared, i)); i++) {
            if (strcmp(member_name(topic->member), name) == 0) return TR_OK;
            tr_near_miss_offer(&miss, member_name(topic->member));
        }
        const tr_class *cls = topic->declared->cls;
        topic->declared = cls && cls->parent ? tr_registry_find(registry, cls->parent->name) : NULL;
    }
    return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no member %s%s", holder, name, tr_near_miss_hint(&miss).text);
}

tr_status tr_topic_find(const tr_registry *registry, const char *name, tr_topic *topic, tr_error *error) {
    *topic = (tr_topic){.declared = tr_registry_find(registry, name)};
    if (topic->declared) return TR_OK;

    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < tr_registry_declared_count(registry); i++) {
        topic->declared = tr_registry_declared_at(registry, i);
        size_t length = strlen(topic->declared->name);
        if (strncmp(name, topic->declared->name, length) == 0 && name[length] == '.') {
            return find_member(registry, name + length + 1, topic, error);
        }
        tr_near_miss_offer(&miss, topic->declared->name);
    }
    return tr_fail(error, TR_ERR_NOT_FOUND, "nothing is named %s%s", name, tr_near_miss_hint(&miss).text);
}

static void print_type_and_value(const tr_property *property, const void *value, tr_string *out) {
    tr_string_appendf(out, ": %s", property->type->name);
    if (!value) return;
    tr_string_appendf(out, " = ");
    tr_value_to_text(property->type, value, NULL, out);
}

static void print_signature(const tr_function *function, tr_string *out) {
    tr_string_appendf(out, "(");
    for (uint32_t i = 0; i < function->param_count; i++) {
        const tr_property *param = function->params[i];
        const char *direction = param->flags & TR_PARAM_REF ? "ref " : param->flags & TR_PARAM_OUT ? "out " : "";
        tr_string_appendf(out, "%s%s%s", i ? ", " : "", direction, param->name);
        print_type_and_value(param, param->default_value, out);
    }
    tr_string_appendf(out, ")%s%s", function->result ? " -> " : "",
                      function->result ? function->result->type->name : "");
}

static void print_member_type(tr_member member, tr_string *out) {
    if (member.property) print_type_and_value(member.property, member.property->default_value, out);
    if (member.function) print_signature(member.function, out);
}

static void print_heading(const tr_topic *topic, int kind_width, tr_string *out) {
    const tr_declared *declared = topic->declared;
    tr_string_appendf(out, "%-*s ", kind_width, kind_of(topic));
    print_name(topic, out);
    print_member_type(topic->member, out);
    if (member_name(topic->member)) return;
    if (declared->cls && declared->cls->parent) tr_string_appendf(out, " : %s", declared->cls->parent->name);
    if (declared->function) print_signature(declared->function, out);
    if (declared->type && declared->type->signature) print_signature(declared->type->signature, out);
}

void tr_topic_print_line(const tr_topic *topic, tr_string *out) {
    print_heading(topic, (int)strlen("interface"), out);
    const char *category = tr_meta_find(meta_of(topic), "Category");
    tr_string_appendf(out, category ? "  [%s]\n" : "\n", category);
}

/* Ends the line with the specifiers, and puts the tooltip under it. */
static void print_meta(const tr_meta *meta, int indent, tr_string *out) {
    bool listed = false;
    for (uint32_t i = 0; i < meta->count; i++) {
        const tr_meta_entry *entry = &meta->entries[i];
        if (strcasecmp(entry->key, "ToolTip") == 0 || strcasecmp(entry->key, "Default") == 0) continue;
        tr_string_appendf(out, "%s%s%s%s", listed ? ", " : "  [", entry->key, *entry->value ? "=" : "", entry->value);
        listed = true;
    }
    tr_string_appendf(out, listed ? "]\n" : "\n");
    for (const char *line = tr_meta_find(meta, "ToolTip"); line && *line;) {
        int length = (int)strcspn(line, "\n");
        tr_string_appendf(out, "%*s%.*s\n", indent, "", length, line);
        line += length + (line[length] != '\0');
    }
}

void tr_topic_print_whole(const tr_topic *topic, tr_string *out) {
    print_heading(topic, 0, out);
    print_meta(meta_of(topic), 4, out);
    if (member_name(topic->member)) return;

    tr_topic inner = {.declared = topic->declared};
    for (uint32_t i = 0; member_name(inner.member = member_at(inner.declared, i)); i++) {
        tr_string_appendf(out, "  %s", member_name(inner.member));
        print_member_type(inner.member, out);
        print_meta(meta_of(&inner), 6, out);
    }
    const tr_enum *enumeration = topic->declared->type ? topic->declared->type->enumeration : NULL;
    for (uint32_t i = 0; enumeration && i < enumeration->entry_count; i++) {
        tr_string_appendf(out, "  %s = %" PRId64, enumeration->entries[i]->name, enumeration->entries[i]->value);
        print_meta(&enumeration->entries[i]->meta, 6, out);
    }
}

json_t *tr_topic_to_json(const tr_topic *topic) {
    json_t *json = topic->member.property   ? tr_describe_property(topic->member.property)
                   : topic->member.function ? tr_describe_function(topic->member.function)
                                            : tr_describe_declared(topic->declared);
    json_object_set_new(json, "kind", json_string(kind_of(topic)));
    if (member_name(topic->member)) json_object_set_new(json, "scope", json_string(topic->declared->name));
    return json;
}
