#include "fixture.h"

#include <jansson.h>
#include <troupe/json.h>

fixture the;

int32_t Machine_Run_Implementation(Machine *self, int32_t n) {
    tr_string_appendf(&self->journal, "parent");
    return 2 * n;
}

tr_status Machine_Say_Thunk(tr_call *call) {
    tr_value value = tr_arg_in(call, "value", "any");
    tr_status status = tr_args_finish(call);
    if (status != TR_OK) return status;
    tr_string *journal = &((Machine *)call->self)->journal;
    if (journal->length > 0) tr_string_appendf(journal, " ");
    if (value.type->kind == TR_KIND_STRING) {
        tr_string_appendf(journal, "%s", tr_string_text(value.data));
    } else {
        tr_value_to_text(value.type, value.data, NULL, journal);
    }
    return TR_OK;
}

void Machine_Secret(Machine *self) {
    self->serial++;
}

static void keep_log(void *user, const void *self, const char *text) {
    (void)user, (void)self;
    tr_string_appendf(&the.log, "%s\n", text);
}

static void keep_expansion(void *user, const tr_graph *graph, bool expanded) {
    (void)user;
    if (!expanded) return;
    json_t *json = tr_graph_to_jansson(graph);
    tr_json_print(json, 0, &the.expansion);
    json_decref(json);
}

static char *requote(const char *text) {
    char *json = strdup(text);
    for (char *quote = json; (quote = strchr(quote, '\'')) != NULL;) *quote = '"';
    return json;
}

static bool with_files(const char *text, bool (*use)(tr_graph_files files)) {
    const char *table = the.table ? the.table : "";
    char *first = requote(text), *second = requote(the.second_file ? the.second_file : "");
    tr_graph_file files[] = {{"test.graph.json", first, strlen(first)},
                             {"rows.csv", table, strlen(table)},
                             {"rows.json", table, strlen(table)},
                             {"more.graph.json", second, strlen(second)}};
    bool succeeded = use((tr_graph_files){files, the.second_file ? 4 : 3});
    free(first);
    free(second);
    return succeeded;
}

static void unload(void) {
    if (the.heap) tr_heap_destroy(the.heap);
    tr_graph_set_destroy(the.set);
    tr_string_free(&the.log);
    tr_string_free(&the.expansion);
    the = (fixture){.table = the.table, .second_file = the.second_file};
}

static bool load(tr_graph_files files) {
    unload();
    tr_graph_options options = {tr_module_registry(tests_server_graph_module(), NULL), keep_log,
                                .inspect = keep_expansion};
    the.set = tr_graph_set_load(&options, files, &the.error);
    if (!the.set) return false;
    the.heap = tr_heap_create(NULL);
    the.object = fixture_make("Test");
    return true;
}

static bool revise(tr_graph_files files) {
    tr_graph_revision *revision = tr_graph_set_revise(the.set, files, &the.error);
    if (revision) tr_graph_set_install(the.set, revision);
    return revision != NULL;
}

bool fixture_try(const char *text) {
    return with_files(text, load);
}

void fixture_load(const char *text) {
    if (!fixture_try(text)) fail_msg("%s", the.error.message);
}

void fixture_refuses(const char *text, const char *cause) {
    if (fixture_try(text)) fail_msg("accepted, where it should say: %s", cause);
    char *wanted = requote(cause);
    assert_contains(the.error.message, wanted);
    free(wanted);
}

bool fixture_revise(const char *text) {
    return with_files(text, revise);
}

Machine *fixture_make(const char *cls) {
    const tr_class *found = tr_registry_find_class(tr_graph_set_registry(the.set), cls);
    Machine *object = tr_object_create(the.heap, found, (tr_ref){0}, (tr_name){0});
    tr_object_set_root(object, true);
    return object;
}

const char *fixture_run(int32_t n) {
    tr_string_set(&the.object->journal, "");
    Machine_Run(the.object, n);
    return tr_string_text(&the.object->journal);
}

void fixture_resume(const char *ticket) {
    tr_name name = tr_name_intern(ticket);
    tr_named_arg argument = {"ticket", tr_registry_type(NULL, "name", NULL), &name};
    assert_int_equal(tr_object_call(the.object, TR_GRAPH_RESUME, &argument, 1, NULL), TR_OK);
}

int fixture_clear(void **state) {
    (void)state;
    unload();
    the = (fixture){0};
    return 0;
}
