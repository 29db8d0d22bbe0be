/* Loading a set, and revising it. The first load is a revision like any other, of classes that were just declared. */
#include "server/graph/set.h"

#include "server/graph/compiler.h"
#include "server/graph/waits.h"

tr_graph_binding *tr_graph_binding_for(tr_graph_set *set, const char *cls, const char *function) {
    char *name = tr_graph_format("%s.%s", cls, function);
    tr_graph_binding *binding = tr_string_map_get(&set->bindings, name);
    if (binding) {
        free(name);
        return binding;
    }
    binding = tr_alloc(1, sizeof *binding);
    binding->name = name;
    tr_string_map_add(&set->bindings, name, binding);
    return binding;
}

tr_status tr_graph_thunk(tr_call *call) {
    const tr_function *function = call->function;
    const tr_graph_binding *binding = function->thunk_data;
    if (binding->body) return tr_code_run(binding->body, call);
    /* A revision has removed it. */
    return function->overrides ? tr_call_parent(function->owner, function->slot, call) : TR_OK;
}

tr_status tr_graph_validate_thunk(tr_call *call) {
    const tr_function *original = call->function;
    while (original->overrides && original->overrides->validate == tr_graph_validate_thunk)
        original = original->overrides;
    const tr_graph_binding *binding = original->thunk_data;
    bool valid = false;
    tr_call check = *call;
    check.result = &valid;
    if (tr_code_run(binding->validator, &check) == TR_OK && valid) return TR_OK;
    return tr_fail(call->error, TR_ERR_DENIED, "%s failed validation", binding->name);
}

const tr_continuation *tr_graph_find_wait(const tr_graph_revision *revision, const tr_class *cls, tr_name ticket) {
    uint32_t index = tr_u64_map_get(&revision->by_ticket, ticket.id);
    if (index == TR_NONE) index = tr_u64_map_get(&revision->by_ticket, tr_graph_ticket_of_node(ticket).id);
    if (index == TR_NONE) return NULL;
    const tr_continuation *continuation = revision->continuations.items[index];
    return tr_class_is(cls, continuation->code->cls) ? continuation : NULL;
}

tr_status tr_graph_resume_thunk(tr_call *call) {
    const tr_graph_set *set = call->function->thunk_data;
    const tr_object *self = call->self;
    const tr_continuation *continuation = tr_graph_find_wait(set->installed, self->cls, *(tr_name *)call->args[0]);
    return continuation ? tr_code_resume(continuation, call) : TR_OK;
}

/* The state class of a source: what it declares and its running class lacks. */
static tr_status declare_state(tr_graph_revision *revision, const tr_graph_source *source, tr_graph_scope *scope,
                               tr_error *error) {
    const tr_class_decl *wanted = &source->decl;
    tr_graph_sources *sources = &revision->sources;
    tr_property_decl *properties = tr_sources_alloc(sources, wanted->property_count + 1, sizeof *properties);
    tr_function_decl *functions = tr_sources_alloc(sources, wanted->function_count, sizeof *functions);
    static const tr_meta_entry internal = {TR_GRAPH_INTERNAL, ""};
    properties[0] = (tr_property_decl){TR_STATE_KEPT, "map<name,ref<tr_object>>", .meta = {&internal, 1}};
    const char *name = tr_sources_keep(sources, tr_graph_format("tr_graph_state_%u", scope->cls->index));
    tr_class_decl state = {name, .properties = properties, .property_count = 1, .functions = functions};

    for (uint32_t i = 0; i < wanted->property_count; i++) {
        const tr_property_decl *property = &wanted->properties[i];
        if (!tr_class_find_property(scope->cls, property->name)) properties[state.property_count++] = *property;
    }
    for (uint32_t i = 0; i < wanted->function_count; i++) {
        const tr_function_decl *function = &wanted->functions[i];
        if (!tr_class_find_function(scope->cls, function->name)) functions[state.function_count++] = *function;
    }
    TR_TRY(tr_registry_add(revision->registry, &(tr_decls){.classes = &state, .class_count = 1}, error));
    scope->state = tr_registry_find_class(revision->registry, name);
    return TR_OK;
}

/* One body to compile. */
typedef struct job {
    tr_graph_set *set;
    tr_graph_revision *revision;
    tr_graph_scope scope;
    const char *name;
    json_t *body;
    bool is_override, is_validator;
} job;

static tr_graph *begin_graph(const job *work) {
    const tr_function *function = tr_class_find_function(work->scope.cls, work->name);
    if (!function) function = tr_class_find_function(work->scope.state, work->name);
    tr_graph *graph = tr_graph_create(work->scope.registry);
    graph->scope = work->scope;
    graph->name = tr_graph_format("%s.%s%s", work->scope.cls->name, work->name, work->is_validator ? ".validate" : "");
    graph->function = function;
    graph->result = function->result ? function->result->type : NULL;
    if (work->is_validator) graph->result = tr_registry_type(NULL, "bool", NULL);
    graph->is_const = work->is_validator || function->flags & TR_FUNCTION_CONST;
    graph->is_override = work->is_override;

    const json_t *locals = json_object_get(work->body, "locals"), *nodes = json_object_get(work->body, "nodes");
    if ((locals && !json_is_object(locals)) || (nodes && !json_is_object(nodes))) {
        tr_graph_fail(graph, "\"locals\" and \"nodes\" must be objects, by name");
    }
    return graph;
}

static void add_code(const job *work, const tr_graph *graph, tr_graph_code *code) {
    tr_graph_revision *revision = work->revision;
    const tr_class *cls = work->scope.cls;
    char *state = tr_graph_format(TR_STATE_PREFIX "%s", cls->name);
    code->state_offset = tr_class_find_property(cls, state)->offset;
    free(state);
    code->options = &work->set->options;
    code->cls = cls;
    code->state = work->scope.state;
    code->place = tr_graph_format("%s: %s", work->scope.file, graph->name);
    tr_graph_binding *binding = tr_graph_binding_for(work->set, cls->name, work->name);
    tr_vector_push(&revision->functions, (tr_compiled){binding, code, work->is_validator});

    /* Nodes that share a ticket share what follows it: the first one's. */
    for (uint32_t i = 0; i < code->continuations.count; i++) {
        const tr_continuation *continuation = code->continuations.items[i];
        if (tr_u64_map_get(&revision->by_ticket, continuation->ticket.id) != TR_NONE) continue;
        tr_u64_map_put(&revision->by_ticket, continuation->ticket.id, revision->continuations.count);
        tr_vector_push(&revision->continuations, continuation);
    }
}

static void inspect(const job *work, const tr_graph *graph, bool expanded) {
    const tr_graph_options *options = &work->set->options;
    if (options->inspect && tr_graph_is_sound(graph)) options->inspect(options->user, graph, expanded);
}

static tr_status compile_body(const job *work, tr_error *error) {
    tr_graph *graph = begin_graph(work);
    tr_graph_read_body(graph, work->body);
    tr_graph_infer(graph);
    inspect(work, graph, false);
    tr_graph_expand(graph);
    inspect(work, graph, true);
    tr_graph_code *code = tr_compile(graph, work->revision->registry);
    if (code) add_code(work, graph, code);
    tr_status status = tr_graph_take_error(graph, error);
    if (status != TR_OK) tr_fail_within(error, status, "%s", graph->name);
    tr_graph_destroy(graph);
    return status;
}

static tr_status compile_section(job work, json_t *section, tr_error *error) {
    json_object_foreach(section, work.name, work.body) {
        TR_TRY(compile_body(&work, error));
        job check = work;
        check.body = json_object_get(work.body, "validate");
        check.is_validator = true;
        if (!check.body) continue;
        tr_status status = tr_json_check_keys(check.body, "locals nodes then comment", error);
        TR_TRY(status == TR_OK ? compile_body(&check, error) : tr_fail_within(error, status, "%s.validate", work.name));
    }
    return TR_OK;
}

/* The same two rules as troupe-gen has for C. */
static tr_status check_variables(const tr_graph_set *set, const tr_class *cls, tr_error *error) {
    const tr_class *root = cls->depth > 1 ? cls->ancestors[1] : cls;
    bool is_plain_object = tr_registry_find_class(set->registry, "tr_actor") && strncmp(root->name, "tr_", 3) != 0;
    for (uint32_t i = cls->parent->property_count; i < cls->property_count; i++) {
        const tr_property *variable = cls->properties[i];
        if (variable->flags & TR_PROPERTY_REPLICATED && is_plain_object) {
            return tr_fail(
                error, TR_ERR_INVALID,
                "%s is Replicated, but no client gets a plain object; make the parent tr_actor or tr_component",
                variable->name);
        }
        const tr_type *held = variable->type;
        while (held->element) held = held->element;
        if (variable->flags & (TR_PROPERTY_REPLICATED | TR_PROPERTY_SAVE_GAME) && held->structure &&
            held->structure->property_count == 0) {
            return tr_fail(error, TR_ERR_INVALID, "%s would carry nothing of %s, which has no reflected member",
                           variable->name, held->name);
        }
    }
    return TR_OK;
}

static tr_status compile_source(tr_graph_set *set, tr_graph_revision *revision, const tr_graph_source *source,
                                tr_error *error) {
    job work = {set, revision, .scope = {source->file, set->registry, .tables = &revision->tables}};
    work.scope.checks_row_names = set->options.checks_row_names;
    work.scope.cls = tr_registry_find_class(set->registry, source->name);
    TR_TRY(check_variables(set, work.scope.cls, error));
    TR_TRY(declare_state(revision, source, &work.scope, error));
    TR_TRY(compile_section(work, json_object_get(source->json, "functions"), error));
    work.is_override = true;
    return compile_section(work, json_object_get(source->json, "events"), error);
}

static tr_status compile_revision(tr_graph_set *set, tr_graph_revision *revision, tr_graph_files files,
                                  tr_error *error) {
    revision->registry = tr_registry_create(set->registry);
    TR_TRY(tr_tables_load(revision, files, error));
    for (uint32_t i = 0; i < revision->sources.list.count; i++) {
        const tr_graph_source *source = &revision->sources.list.items[i];
        tr_status status = compile_source(set, revision, source, error);
        if (status != TR_OK) return tr_fail_within(error, status, "%s", source->file);
    }
    return TR_OK;
}

static tr_status read_sources(tr_graph_set *set, tr_graph_revision *revision, tr_graph_files files, tr_error *error) {
    TR_TRY(tr_sources_parse(&revision->sources, files, error));
    return tr_sources_describe(&revision->sources, set, error);
}

void tr_graph_revision_discard(tr_graph_revision *revision) {
    if (!revision) return;
    for (uint32_t i = 0; i < revision->functions.count; i++) tr_code_destroy(revision->functions.items[i].code);
    tr_vector_free(&revision->functions);
    tr_vector_free(&revision->continuations);
    tr_u64_map_free(&revision->by_ticket);
    tr_tables_free(&revision->tables);
    tr_registry_destroy(revision->registry);
    tr_sources_free(&revision->sources);
    tr_graph_set_destroy(revision->fresh);
    free(revision);
}

void tr_graph_set_install(tr_graph_set *set, tr_graph_revision *revision) {
    for (uint32_t i = 0; i < set->bindings.entries.count; i++) {
        tr_graph_binding *binding = set->bindings.entries.items[i].value;
        binding->body = binding->validator = NULL;
    }
    for (uint32_t i = 0; i < revision->functions.count; i++) {
        tr_compiled compiled = revision->functions.items[i];
        *(compiled.is_validator ? &compiled.binding->validator : &compiled.binding->body) = compiled.code;
    }
    if (set->installed) {
        tr_graph_update_classes(set, revision->fresh);
        tr_vector_push(&set->retired, set->installed->registry);
        set->installed->registry = NULL;
        tr_graph_revision_discard(set->installed);
    }
    tr_graph_set_destroy(revision->fresh);
    revision->fresh = NULL;
    set->installed = revision;
}

static tr_status load(tr_graph_set *set, tr_graph_revision *first, tr_graph_files files, tr_error *error) {
    TR_TRY(read_sources(set, first, files, error));
    TR_TRY(tr_sources_declare(&first->sources, set->registry, error));
    return compile_revision(set, first, files, error);
}

tr_graph_set *tr_graph_set_load(const tr_graph_options *options, tr_graph_files files, tr_error *error) {
    tr_graph_set *set = tr_alloc(1, sizeof *set);
    set->options = *options;
    set->registry = tr_registry_create(set->options.registry);
    tr_graph_revision *first = tr_alloc(1, sizeof *first);
    tr_error cause;
    if (load(set, first, files, &cause) == TR_OK) {
        tr_graph_set_install(set, first);
        return set;
    }
    tr_graph_revision_discard(first);
    tr_graph_set_destroy(set);
    if (error) *error = cause;
    return NULL;
}

/* Loading from nothing first means that whatever is accepted now would also start. */
static tr_status revise(tr_graph_set *set, tr_graph_revision *revision, tr_graph_files files, tr_error *error) {
    tr_graph_options plain = {.registry = set->options.registry};
    revision->fresh = tr_graph_set_load(&plain, files, error);
    if (!revision->fresh) return error->status;
    TR_TRY(tr_graph_check_revision(set, revision->fresh, error));
    TR_TRY(read_sources(set, revision, files, error));
    tr_status status = compile_revision(set, revision, files, error);
    if (status == TR_OK) return TR_OK;
    return tr_fail_within(error, status, "until a restart, a new variable or function serves only its own file");
}

tr_graph_revision *tr_graph_set_revise(tr_graph_set *set, tr_graph_files files, tr_error *error) {
    tr_graph_revision *revision = tr_alloc(1, sizeof *revision);
    tr_error cause;
    if (revise(set, revision, files, &cause) == TR_OK) return revision;
    tr_graph_revision_discard(revision);
    if (error) *error = cause;
    return NULL;
}

const tr_registry *tr_graph_set_registry(const tr_graph_set *set) {
    return set->registry;
}

uint32_t tr_graph_set_count(const tr_graph_set *set) {
    return set->installed->sources.list.count;
}

void tr_graph_set_destroy(tr_graph_set *set) {
    if (!set) return;
    tr_graph_revision_discard(set->installed);
    for (uint32_t i = 0; i < set->retired.count; i++) tr_registry_destroy(set->retired.items[i]);
    tr_registry_destroy(set->registry);
    for (uint32_t i = 0; i < set->added_overrides.count; i++) free(set->added_overrides.items[i]);
    for (uint32_t i = 0; i < set->bindings.entries.count; i++) {
        tr_graph_binding *binding = set->bindings.entries.items[i].value;
        free(binding->name);
        free(binding);
    }
    tr_string_map_free(&set->bindings);
    tr_vector_free(&set->retired);
    tr_vector_free(&set->added_overrides);
    free(set);
}
