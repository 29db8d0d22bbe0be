/* From graph files to the declarations that a registry reads. */
#include "reflect/markup/specifiers.h"
#include "server/graph/set.h"

#define BODY_KEYS "locals nodes then comment"

typedef struct describer {
    tr_graph_sources *sources;
    tr_graph_set *set;
    tr_graph_source *source;
    tr_error *error;
} describer;

static tr_status within(const describer *in, tr_status status, const char *sort, const char *name) {
    return status == TR_OK ? TR_OK : tr_fail_within(in->error, status, "%s \"%.60s\"", sort, name);
}

/* "int32", or {"type": "int32", SPECIFIER: VALUE...}. */
static tr_status describe_member(const describer *in, json_t *json, uint32_t target, tr_property_decl *member) {
    member->type = json_string_value(json_is_string(json) ? json : json_object_get(json, "type"));
    if (!member->type) return tr_fail(in->error, TR_ERR_INVALID, "expected a type, or an object with \"type\"");
    const json_t *fallback = json_object_get(json, "Default");
    if (tr_word_among(member->type, "string name text") && (json_is_array(fallback) || json_is_object(fallback))) {
        return tr_fail(in->error, TR_ERR_TYPE, "the Default of a %s is a string", member->type);
    }
    tr_meta_request request = {json, target == ON_PARAM ? "type out" : "type", target, 0};
    TR_TRY(tr_sources_read_meta(in->sources, request, &member->meta, in->error));
    if (target == ON_PARAM && json_is_true(json_object_get(json, "out"))) member->flags = TR_PARAM_OUT;
    if (target == ON_PARAM && tr_meta_find(&member->meta, "Ref")) member->flags = TR_PARAM_REF;
    return TR_OK;
}

/* The list has room for one more. */
static tr_status describe_members(const describer *in, json_t *json, uint32_t target, const tr_property_decl **list,
                                  uint32_t *count) {
    if (json && !json_is_object(json)) return tr_fail(in->error, TR_ERR_INVALID, "expected {NAME: TYPE, ...}");
    tr_property_decl *members = tr_sources_alloc(in->sources, json_object_size(json) + 1, sizeof *members);
    *list = members;
    const char *name, *sort = target == ON_PROPERTY ? "variable" : tr_specifier_target_name(target);
    json_t *member;
    json_object_foreach(json, name, member) {
        members[*count].name = name;
        TR_TRY(within(in, describe_member(in, member, target, &members[(*count)++]), sort, name));
    }
    return TR_OK;
}

static tr_status describe_enum(const describer *in, const char *name, const json_t *names) {
    tr_enum_entry_decl *entries = tr_sources_alloc(in->sources, json_array_size(names), sizeof *entries);
    tr_enum_decl decl = {name, .entries = entries, .entry_count = (uint32_t)json_array_size(names)};
    bool is_list = decl.entry_count > 0;
    for (uint32_t i = 0; i < decl.entry_count; i++) {
        entries[i] = (tr_enum_entry_decl){json_string_value(json_array_get(names, i)), .value = i};
        is_list &= entries[i].name != NULL;
    }
    if (!is_list) return tr_fail(in->error, TR_ERR_INVALID, "expected an array of names");
    tr_vector_push(&in->sources->enums, decl);
    return TR_OK;
}

static tr_status describe_types(const describer *in) {
    const char *name;
    json_t *json;
    json_object_foreach(json_object_get(in->source->json, "enums"), name, json) {
        TR_TRY(within(in, describe_enum(in, name, json), "enum", name));
    }
    json_object_foreach(json_object_get(in->source->json, "structs"), name, json) {
        tr_struct_decl decl = {.name = name};
        tr_status status = describe_members(in, json, ON_STRUCT_MEMBER, &decl.properties, &decl.property_count);
        TR_TRY(within(in, status, "struct", name));
        tr_vector_push(&in->sources->structs, decl);
    }
    return TR_OK;
}

static tr_status describe_signature(const describer *in, json_t *json, tr_function_decl *decl) {
    if (!json_is_object(json)) return tr_fail(in->error, TR_ERR_INVALID, "expected an object");
    tr_meta_request request = {json, "params returns validate " BODY_KEYS, ON_FUNCTION, 1};
    TR_TRY(tr_sources_read_meta(in->sources, request, &decl->meta, in->error));
    TR_TRY(describe_members(in, json_object_get(json, "params"), ON_PARAM, &decl->params, &decl->param_count));
    const json_t *result = json_object_get(json, "returns");
    decl->result = json_string_value(result);
    if (result && !decl->result) return tr_fail(in->error, TR_ERR_INVALID, "\"returns\" takes a type");

    if (tr_meta_find(&decl->meta, "BlueprintPure")) decl->flags = TR_FUNCTION_CONST;
    bool is_server = tr_meta_find(&decl->meta, "Server");
    if (json_object_get(json, "validate")) {
        if (!is_server) return tr_fail(in->error, TR_ERR_INVALID, "\"validate\" needs Server");
        decl->validate = tr_graph_validate_thunk;
    }
    tr_meta_append(&decl->meta, decl->validate ? "WithValidation" : "BlueprintCallable", "");
    return TR_OK;
}

static void copy_signature(const describer *in, const tr_function *original, tr_function_decl *decl) {
    tr_property_decl *params = tr_sources_alloc(in->sources, original->param_count, sizeof *params);
    for (uint32_t i = 0; i < original->param_count; i++) {
        const tr_property *param = original->params[i];
        params[i] = (tr_property_decl){param->name, param->type->name, .flags = param->flags & TR_PARAM_WRITTEN};
    }
    decl->params = params;
    decl->param_count = original->param_count;
    decl->result = original->result ? original->result->type->name : NULL;
    decl->flags = original->flags & TR_FUNCTION_CONST;
}

static const tr_function *find_in_interfaces(const describer *in, const json_t *names, const char *name) {
    const tr_function *found = NULL;
    for (size_t i = 0; i < json_array_size(names) && !found; i++) {
        const char *text = json_string_value(json_array_get(names, i));
        const tr_interface *interface = text ? tr_registry_find_interface(in->set->options.registry, text) : NULL;
        if (interface) found = tr_functions_find(interface->functions, interface->function_count, name);
    }
    return found;
}

/* What a class inherits under a name: a function of an ancestor's file, or a compiled one. */
typedef struct inheritance {
    json_t *written;
    const tr_function *compiled;
    const tr_class *base; /* the nearest compiled ancestor */
} inheritance;

static inheritance find_inherited(const describer *in, const char *name) {
    inheritance found = {0};
    const tr_graph_source *source = in->source;
    for (uint32_t i = 0; i < in->sources->list.count && !found.written && !found.compiled; i++) {
        found.compiled = find_in_interfaces(in, json_object_get(source->json, "Implements"), name);
        const tr_graph_source *parent = tr_sources_find(in->sources, source->parent);
        if (!parent) {
            found.base = tr_registry_find_class(in->set->options.registry, source->parent);
            if (found.base && !found.compiled) found.compiled = tr_class_find_function(found.base, name);
            break;
        }
        found.written = json_object_get(json_object_get(parent->json, "functions"), name);
        source = parent;
    }
    return found;
}

static tr_status fail_no_event(const describer *in, const tr_class *base, const char *name) {
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; base && i < base->function_count; i++) tr_near_miss_offer(&miss, base->functions[i]->name);
    return tr_fail(in->error, TR_ERR_NOT_FOUND, "%s has no such event%s%s", in->source->parent,
                   tr_near_miss_hint(&miss).text, miss.best ? "" : "; a new one goes under \"functions\"");
}

static tr_status describe_event(const describer *in, json_t *json, tr_function_decl *decl) {
    TR_TRY(tr_json_check_keys(json, BODY_KEYS, in->error));
    inheritance inherited = find_inherited(in, decl->name);
    const tr_function *compiled = inherited.compiled;
    if (inherited.written) {
        TR_TRY(describe_signature(in, inherited.written, decl));
    } else if (!compiled) {
        return fail_no_event(in, inherited.base, decl->name);
    } else if (compiled->owner && !compiled->overrides && !(compiled->flags & (TR_FUNCTION_EVENT | TR_FUNCTION_RPC))) {
        return tr_fail(in->error, TR_ERR_INVALID, "%s.%s is neither an event nor an RPC", compiled->scope, decl->name);
    } else {
        copy_signature(in, compiled, decl);
    }
    static const tr_meta_entry override = {"Override", ""};
    decl->meta = (tr_meta){&override, 1};
    decl->validate = NULL;
    return TR_OK;
}

static tr_status describe_function(const describer *in, json_t *json, tr_function_decl *decl) {
    inheritance inherited = find_inherited(in, decl->name);
    if (inherited.written || inherited.compiled) {
        return tr_fail(in->error, TR_ERR_EXISTS,
                       "the class inherits that name; to override it, put it under \"events\"");
    }
    return describe_signature(in, json, decl);
}

static tr_status describe_section(const describer *in, const char *section, bool is_event) {
    tr_class_decl *cls = &in->source->decl;
    const char *name;
    json_t *json;
    json_object_foreach(json_object_get(in->source->json, section), name, json) {
        tr_function_decl *decl = (tr_function_decl *)&cls->functions[cls->function_count++];
        *decl = (tr_function_decl){.name = name, .position = cls->property_count, .thunk = tr_graph_thunk};
        decl->thunk_data = tr_graph_binding_for(in->set, cls->name, name);
        tr_status status = is_event ? describe_event(in, json, decl) : describe_function(in, json, decl);
        TR_TRY(within(in, status, is_event ? "event" : "function", name));
    }
    return TR_OK;
}

static void add_internals(const describer *in) {
    static const tr_meta_entry internal[] = {{TR_GRAPH_INTERNAL, ""}, {"VisibleAnywhere", ""}};
    static const tr_property_decl ticket = {"ticket", .type = "name"};
    tr_class_decl *cls = &in->source->decl;
    const char *state = tr_sources_keep(in->sources, tr_graph_format(TR_STATE_PREFIX "%s", cls->name));
    ((tr_property_decl *)cls->properties)[cls->property_count++] =
        (tr_property_decl){state, "ref<tr_object>", .meta = {internal, 2}};
    if (tr_sources_find(in->sources, cls->parent)) return;
    ((tr_function_decl *)cls->functions)[cls->function_count++] = (tr_function_decl){TR_GRAPH_RESUME,
                                                                                     .params = &ticket,
                                                                                     .param_count = 1,
                                                                                     .position = cls->property_count,
                                                                                     .thunk = tr_graph_resume_thunk,
                                                                                     .thunk_data = in->set,
                                                                                     .meta = {internal, 1}};
}

static tr_status describe_class(const describer *in) {
    static const char own[] = "version class parent enums structs tables variables functions events";
    json_t *json = in->source->json;
    tr_class_decl *cls = &in->source->decl;
    *cls = (tr_class_decl){in->source->name, .parent = in->source->parent};
    if (!tr_sources_find(in->sources, cls->parent) && !tr_registry_find_class(in->set->options.registry, cls->parent)) {
        return tr_registry_miss(in->set->options.registry, "parent class", cls->parent, in->error);
    }
    TR_TRY(tr_sources_read_meta(in->sources, (tr_meta_request){json, own, ON_CLASS, 0}, &cls->meta, in->error));
    TR_TRY(describe_types(in));
    TR_TRY(
        describe_members(in, json_object_get(json, "variables"), ON_PROPERTY, &cls->properties, &cls->property_count));

    size_t count =
        json_object_size(json_object_get(json, "functions")) + json_object_size(json_object_get(json, "events"));
    cls->functions = tr_sources_alloc(in->sources, count + 1, sizeof *cls->functions);
    TR_TRY(describe_section(in, "functions", false));
    TR_TRY(describe_section(in, "events", true));
    add_internals(in);
    return TR_OK;
}

tr_status tr_sources_describe(tr_graph_sources *sources, tr_graph_set *set, tr_error *error) {
    for (uint32_t i = 0; i < sources->list.count; i++) {
        describer in = {sources, set, &sources->list.items[i], error};
        tr_status status = describe_class(&in);
        if (status != TR_OK) return tr_fail_within(error, status, "%s", in.source->file);
    }
    return TR_OK;
}

/* A registry's error opens with the name of the type at fault. */
static const char *file_at_fault(const tr_graph_sources *sources, const char *message) {
    char *name = tr_graph_format("%.*s", (int)strcspn(message, ".: "), message);
    const char *file = sources->list.count == 1 ? sources->list.items[0].file : "graphs";
    for (uint32_t i = 0; i < sources->list.count; i++) {
        const tr_graph_source *source = &sources->list.items[i];
        bool is_its = strcmp(source->name, name) == 0 ||
                      json_object_get(json_object_get(source->json, "enums"), name) ||
                      json_object_get(json_object_get(source->json, "structs"), name);
        if (is_its) file = source->file;
    }
    free(name);
    return file;
}

tr_status tr_sources_declare(const tr_graph_sources *sources, tr_registry *registry, tr_error *error) {
    tr_class_decl *classes = tr_alloc(sources->list.count + 1, sizeof *classes);
    for (uint32_t i = 0; i < sources->list.count; i++) classes[i] = sources->list.items[i].decl;
    tr_decls decls = {.enums = sources->enums.items,
                      .enum_count = sources->enums.count,
                      .structs = sources->structs.items,
                      .struct_count = sources->structs.count,
                      .classes = classes,
                      .class_count = sources->list.count};
    tr_status status = tr_registry_add(registry, &decls, error);
    free(classes);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s", file_at_fault(sources, error->message));
}
