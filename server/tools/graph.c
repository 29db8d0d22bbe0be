/* troupe graph: the catalogue of nodes, and graph files checked, expanded and drawn. */
#include <jansson.h>
#include <sys/stat.h>
#include <troupe/json.h>
#include <troupe/server.h>
#include <troupe/table.h>

#include "base/file.h"
#include "base/json_text.h"
#include "base/memory.h"
#include "reflect/markup/specifiers.h"
#include "server/graph/loader.h"
#include "server/host/game_loader.h"
#include "server/host/sanitized_game.h"
#include "server/tools/tools.h"

static const char synopsis[] =
    "graph nodes [WORD]... [--json]   the nodes that a graph can use, and that match every word\n"
    "       troupe graph check [PATH]               compiles graphs, as the daemon would\n"
    "       troupe graph table [NAME] [PATH]        prints tables as they were read; PATH may be a table's file\n"
    "       troupe graph expand [PATH]              prints their nodes after expansion, as JSON\n"
    "       troupe graph dot [PATH] [--expanded]    draws them: troupe graph dot door.graph.json | dot -Tsvg";
static const char about[] =
    "PATH is a folder of graphs, or one file of it; by default, the folder beside the game. Without\n"
    "a game, only the engine's types are known.";

typedef struct request {
    const char *verb, *game, *function, *table;
    const char *const *words; /* after the verb */
    int word_count;
    bool json, expanded;

    tr_file_name module, folder;
    const char *file; /* within the folder; NULL for all of them */
    uint32_t shown;
    json_t *expansion;
    tr_string drawing;
} request;

static bool is_verb(const request *asked, const char *verb) {
    return strcmp(asked->verb, verb) == 0;
}

static int read_request(int argc, char **argv, tr_words *words, request *asked) {
    const tr_flag flags[] = {
        {"game", "GAME", "The module whose types the graphs use (NAME.so, for NAME.graphs)", .text = &asked->game},
        {"function", "NAME", "Expand or draw only this function or event", .text = &asked->function},
        {"expanded", NULL, "Draw the nodes after expansion", .on = &asked->expanded},
        {"json", NULL, "Print the nodes or the tables as JSON", .on = &asked->json},
    };
    int exit_status = tr_flags_parse(&(tr_usage){synopsis, about, flags, TR_COUNT(flags), .words = words}, argc, argv);
    if (exit_status != TR_FLAGS_PARSED) return exit_status;
    asked->verb = words->items[0];
    asked->words = words->items + 1;
    asked->word_count = (int)words->count - 1;
    if (!asked->verb || !tr_word_among(asked->verb, "nodes check table expand dot")) {
        return tr_usage_fail("graph", "expected nodes, check, table, expand or dot");
    }
    if (is_verb(asked, "nodes")) return TR_FLAGS_PARSED;
    struct stat facts;
    if (is_verb(asked, "table") && asked->word_count > 0 &&
        (asked->word_count > 1 || stat(asked->words[0], &facts) != 0)) {
        asked->table = *asked->words++;
        asked->word_count--;
    }
    if (asked->word_count > 1) return tr_usage_fail("graph", "give one file or folder");
    return asked->word_count == 1 || asked->game ? TR_FLAGS_PARSED
                                                 : tr_usage_fail("graph", "give a file, a folder or --game");
}

static tr_status find_graphs(request *asked, const char *path, tr_error *error) {
    struct stat facts;
    if (stat(path, &facts) != 0) return tr_fail(error, TR_ERR_NOT_FOUND, "there is no file or folder %s", path);
    const char *slash = strrchr(path, '/');
    if (S_ISDIR(facts.st_mode)) {
        snprintf(asked->folder.text, sizeof asked->folder.text, "%s", path);
    } else {
        asked->folder = tr_folder_of(path);
        asked->file = slash ? slash + 1 : path;
        if (!is_verb(asked, "table") && !strcasestr(asked->file, ".graph.json")) {
            return tr_fail(error, TR_ERR_INVALID, "%s would not be loaded: a graph's name ends in .graph.json", path);
        }
    }
    char folder[PATH_MAX];
    char *dot = realpath(asked->folder.text, folder) ? strrchr(folder, '.') : NULL;
    if (asked->game || !dot || strcmp(dot, ".graphs") != 0) return TR_OK;
    snprintf(asked->module.text, sizeof asked->module.text, "%.*s.so", (int)(dot - folder), folder);
    if (stat(asked->module.text, &facts) != 0) asked->module.text[0] = '\0';
    return TR_OK;
}

static void inspect(void *user, const tr_graph *graph, bool expanded) {
    request *asked = user;
    const char *name = tr_graph_name(graph);
    bool is_other_function =
        asked->function && strcmp(name, asked->function) != 0 && strcmp(strchr(name, '.') + 1, asked->function) != 0;
    if (is_other_function || (asked->file && strcmp(tr_graph_file_name(graph), asked->file) != 0)) return;
    asked->shown += expanded;
    if (expanded) json_object_set_new(asked->expansion, name, tr_graph_to_jansson(graph));
    if (expanded == asked->expanded) tr_graph_to_dot(graph, &asked->drawing);
}

static tr_graph_set *load(request *asked, const char *path, tr_error *error) {
    if (asked->game && tr_find_game_module(asked->game, &asked->module, error) != TR_OK) return NULL;
    if (path && find_graphs(asked, path, error) != TR_OK) return NULL;
    const char *game = asked->module.text[0] ? asked->module.text : NULL;
    if (game && tr_preload_sanitizer_for(game, error) != TR_OK) return NULL;
    const tr_module *module = game ? tr_module_open(game, error) : tr_engine_module();
    if (!module) return NULL;
    tr_graph_options options = {tr_module_registry(module, NULL), .inspect = inspect, .user = asked};
    options.checks_row_names = is_verb(asked, "check");
    if (!path && !game) return tr_graph_set_load(&options, (tr_graph_files){0}, error);
    tr_graph_set *set = tr_graph_set_open(&options, game, path ? asked->folder.text : NULL, error);
    if (set || game || error->status != TR_ERR_NOT_FOUND) return set;
    tr_fail(error, error->status, "%s (without --game, only the engine's types are known)", error->message);
    return NULL;
}

static bool matches(const request *asked, const json_t *node) {
    static const char *const keys[] = {"title", "category", "tooltip", "keywords", "display_name"};
    for (int i = 0; i < asked->word_count; i++) {
        bool found = false;
        for (size_t k = 0; k < TR_COUNT(keys); k++)
            found |= strcasestr(tr_json_text_at(node, keys[k]), asked->words[i]) != NULL;
        if (!found) return false;
    }
    return true;
}

static void print_pins(const json_t *pins, const char *direction) {
    int count = 0;
    for (size_t i = 0; i < json_array_size(pins); i++) {
        const json_t *pin = json_array_get(pins, i);
        if (strcmp(tr_json_text_at(pin, "direction"), direction) != 0) continue;
        if (count++ == 0) printf("    %-3s  ", direction);
        printf("%s%s", count > 1 ? ", " : "", tr_json_text_at(pin, "name"));
        if (strcmp(tr_json_text_at(pin, "type"), "exec") != 0) printf(": %s", tr_json_text_at(pin, "type"));
        if (json_object_get(pin, "setting")) printf(" (setting)");
    }
    if (count > 0) putchar('\n');
}

static void print_node(const json_t *node) {
    printf("%s  [%s]\n", tr_json_text_at(node, "title"), tr_json_text_at(node, "category"));
    if (*tr_json_text_at(node, "tooltip")) printf("    %s\n", tr_json_text_at(node, "tooltip"));
    print_pins(json_object_get(node, "pins"), "in");
    print_pins(json_object_get(node, "pins"), "out");
}

static tr_status list_nodes(const request *asked, const tr_registry *registry, tr_error *error) {
    json_t *all = tr_graph_catalogue(registry), *found = json_array();
    for (size_t i = 0; i < json_array_size(all); i++) {
        if (matches(asked, json_array_get(all, i))) json_array_append(found, json_array_get(all, i));
    }
    size_t count = json_array_size(found);
    if (asked->json) tr_tool_print_json(found);
    for (size_t i = 0; i < count && !asked->json; i++) print_node(json_array_get(found, i));
    json_decref(found);
    json_decref(all);
    return count > 0 || asked->json ? TR_OK : tr_fail(error, TR_ERR_NOT_FOUND, "no node matches");
}

static void print_rows(const tr_table *table) {
    tr_console_print(stdout, "%s: %u rows of %s, from %s", table->name, tr_table_count(table),
                     table->type->element->name, table->file);
    for (uint32_t i = 0; i < tr_table_count(table); i++) {
        tr_string row = {0};
        tr_value_to_text(table->type->element, tr_table_row_at(table, i), NULL, &row);
        tr_console_print(stdout, "  %-16s %s", tr_table_row_name_at(table, i), row.data);
        tr_string_free(&row);
    }
}

static tr_status print_tables(const request *asked, const tr_graph_set *set, tr_error *error) {
    bool is_tables_file =
        asked->file && !strcasestr(asked->file, ".graph.json") && !strcasestr(asked->file, ".tables.json");
    json_t *tables = json_object();
    for (uint32_t i = 0; tr_graph_set_table_at(set, i); i++) {
        const tr_table *table = tr_graph_set_table_at(set, i);
        if ((asked->table && strcmp(table->name, asked->table) != 0) ||
            (is_tables_file && strcmp(table->file, asked->file) != 0))
            continue;
        json_object_set_new(tables, table->name, tr_value_to_jansson(table->type, &table->rows, NULL));
        if (!asked->json) print_rows(table);
    }
    size_t count = json_object_size(tables);
    if (asked->json && count > 0) tr_tool_print_json(tables);
    json_decref(tables);
    if (count > 0) return TR_OK;
    const char *wanted = asked->table ? asked->table : is_tables_file ? asked->file : NULL;
    return tr_fail(error, TR_ERR_NOT_FOUND, "no *.graph.json or *.tables.json file declares %s",
                   wanted ? wanted : "a table");
}

/* The daemon would also refuse a class that cannot replicate. */
static tr_status check(const request *asked, const tr_graph_set *set, tr_error *error) {
    tr_schema *schema = tr_schema_create(tr_graph_set_registry(set), error);
    if (!schema) return error->status;
    tr_schema_release(schema);
    uint32_t classes = tr_graph_set_count(set);
    printf("ok: %u class%s, %u function%s\n", classes, classes == 1 ? "" : "es", asked->shown,
           asked->shown == 1 ? "" : "s");
    return TR_OK;
}

static tr_status answer(const request *asked, const tr_graph_set *set, tr_error *error) {
    if (is_verb(asked, "nodes")) return list_nodes(asked, tr_graph_set_registry(set), error);
    if (is_verb(asked, "table")) return print_tables(asked, set, error);
    if (tr_graph_set_count(set) == 0 && !tr_graph_set_table_at(set, 0))
        return tr_fail(error, TR_ERR_NOT_FOUND, "found no *.graph.json file");
    if (is_verb(asked, "check")) return check(asked, set, error);
    if (asked->function && asked->shown == 0)
        return tr_fail(error, TR_ERR_NOT_FOUND, "no graph has %s", asked->function);
    if (is_verb(asked, "expand")) {
        tr_tool_print_json(asked->expansion);
    } else {
        printf("digraph {\n  rankdir=LR;\n  fontname=sans;\n  node [fontname=sans, fontsize=10];\n%s}\n",
               tr_string_text(&asked->drawing));
    }
    return TR_OK;
}

int tr_tool_graph(int argc, char **argv) {
    request asked = {0};
    tr_words words = {0};
    int exit_status = read_request(argc, argv, &words, &asked);
    if (exit_status != TR_FLAGS_PARSED) return exit_status;

    tr_error error;
    asked.expansion = json_object();
    tr_graph_set *set = load(&asked, is_verb(&asked, "nodes") ? NULL : asked.words[0], &error);
    bool succeeded = set && answer(&asked, set, &error) == TR_OK;
    tr_graph_set_destroy(set);
    json_decref(asked.expansion);
    tr_string_free(&asked.drawing);
    return succeeded ? TR_EXIT_OK : tr_console_fail("%s", error.message);
}
