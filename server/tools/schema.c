#include <stdio.h>
#include <troupe/json.h>

#include "replication/schema.h"
#include "server/graph/loader.h"
#include "server/host/game_loader.h"
#include "server/services/admin/describe.h"
#include "server/tools/catalogue.h"
#include "server/tools/changes.h"
#include "server/tools/tools.h"

static const char synopsis[] =
    "schema GAME.so [list]           the game's types and functions\n"
    "       troupe schema GAME.so search WORD...   what has every word in its name, keywords or help\n"
    "       troupe schema GAME.so [describe] NAME  one of them in full: Door, Door.code, Array.Add\n"
    "       troupe schema diff OLD.so NEW.so       what clients built against OLD meet on a server with NEW";

typedef struct request {
    bool all, json;
    const char *category;
    const char *const *words; /* those that are left */
    int word_count;
} request;

static bool take_word(request *asked, const char *word) {
    if (asked->word_count == 0 || (word && strcmp(asked->words[0], word) != 0)) return false;
    asked->words++;
    asked->word_count--;
    return true;
}

static void print_text(tr_string *text) {
    fputs(tr_string_text(text), stdout);
    tr_string_free(text);
}

static void print_json(json_t *json) {
    tr_tool_print_json(json);
    json_decref(json);
}

static void print_topics(const request *asked, const tr_topics *topics) {
    json_t *list = asked->json ? json_array() : NULL;
    tr_string text = {0};
    for (uint32_t i = 0; i < topics->count; i++) {
        if (list) json_array_append_new(list, tr_topic_to_json(&topics->items[i]));
        if (!list) tr_topic_print_line(&topics->items[i], &text);
    }
    if (list) print_json(list);
    print_text(&text);
}

/* A module, and the graphs beside it. */
typedef struct game {
    const tr_module *module;
    tr_graph_set *graphs;
    const tr_registry *registry;
} game;

static bool open_game(const char *name, game *opened, tr_error *error) {
    tr_file_name path;
    bool found = tr_find_game_module(name, &path, error) == TR_OK;
    *opened = (game){.module = found ? tr_module_open(path.text, error) : NULL};
    if (!opened->module) return false;
    tr_graph_options options = {.registry = tr_module_registry(opened->module, NULL)};
    opened->graphs = tr_graph_set_open(&options, path.text, NULL, error);
    if (opened->graphs) opened->registry = tr_graph_set_registry(opened->graphs);
    return opened->graphs != NULL;
}

static int search(const request *asked, const game *opened) {
    const tr_module *module = opened->module;
    const tr_registry *registry = opened->registry;
    bool filtered = asked->category || asked->word_count > 0;
    if (asked->json && !filtered) {
        print_json(tr_describe_registry(registry));
        return TR_EXIT_OK;
    }
    tr_topic_query query = {.category = asked->category, .words = asked->words, .word_count = asked->word_count};
    if (!asked->all && !filtered) {
        query.first = tr_registry_declared_count(module->parent ? tr_module_registry(module->parent(), NULL) : NULL);
    }
    tr_topics found = {0};
    tr_topics_search(registry, &query, &found);
    print_topics(asked, &found);
    if (found.count == 0 && !asked->json) fputs("Nothing matches.\n", stderr);
    tr_vector_free(&found);
    return TR_EXIT_OK;
}

static int describe(const request *asked, const game *opened) {
    tr_topic topic;
    tr_error error;
    if (tr_topic_find(opened->registry, asked->words[0], &topic, &error) != TR_OK) {
        return tr_console_fail("%s", error.message);
    }
    tr_string text = {0};
    if (asked->json) print_json(tr_topic_to_json(&topic));
    if (!asked->json) tr_topic_print_whole(&topic, &text);
    print_text(&text);
    return TR_EXIT_OK;
}

static int browse(request *asked) {
    const char *path = asked->words[0];
    if (!take_word(asked, NULL)) return tr_usage_fail("schema", "name a game");
    int (*action)(const request *, const game *) = search;
    if (take_word(asked, "search")) {
        if (asked->word_count == 0 && !asked->category) return tr_usage_fail("schema", "search needs a word");
    } else if (take_word(asked, "list") || asked->word_count == 0) {
        if (asked->word_count > 0) return tr_usage_fail("schema", "list takes no words; search does");
    } else {
        take_word(asked, "describe");
        if (asked->word_count != 1) return tr_usage_fail("schema", "describe takes one name");
        action = describe;
    }
    tr_error error;
    game opened;
    int exit_status = open_game(path, &opened, &error) ? action(asked, &opened) : tr_console_fail("%s", error.message);
    tr_graph_set_destroy(opened.graphs);
    return exit_status;
}

/* The schema as a client of that game receives it. */
static tr_schema *open_schema(const char *path, tr_error *error) {
    game opened;
    if (!open_game(path, &opened, error)) return NULL;
    tr_schema *sent = tr_schema_create(opened.registry, error);
    tr_schema *received = sent ? tr_schema_read(tr_schema_description(sent), error) : NULL;
    if (!received) tr_fail_within(error, error->status, "%s", path);
    if (sent) tr_schema_release(sent);
    tr_graph_set_destroy(opened.graphs);
    return received;
}

/* Takes the reference to `changes`. */
static int print_changes(const request *asked, json_t *changes) {
    size_t breaking = 0;
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const char *name, *change;
        int breaks;
        json_unpack(json_array_get(changes, i), "{s:s, s:b, s:s}", "name", &name, "breaks", &breaks, "change", &change);
        breaking += breaks != 0;
        if (!asked->json) printf("%-7s %s: %s\n", breaks ? "BREAKS" : "ok", name, change);
    }
    if (asked->json) {
        print_json(json_pack("{s:b, s:O}", "compatible", breaking == 0, "changes", changes));
    } else if (breaking) {
        printf("%zu of %zu changes would break clients.\n", breaking, json_array_size(changes));
    } else {
        puts("Nothing would break.");
    }
    json_decref(changes);
    return breaking ? TR_EXIT_FAILURE : TR_EXIT_OK;
}

static int diff(const request *asked) {
    if (asked->word_count != 2) return tr_usage_fail("schema", "diff takes two games, the old and the new");
    tr_error error;
    tr_schema *older = open_schema(asked->words[0], &error);
    tr_schema *newer = older ? open_schema(asked->words[1], &error) : NULL;
    json_t *changes = newer ? tr_schema_changes(tr_schema_registry(older), tr_schema_registry(newer)) : NULL;
    if (older) tr_schema_release(older);
    if (newer) tr_schema_release(newer);
    return changes ? print_changes(asked, changes) : tr_console_fail("%s", error.message);
}

int tr_tool_schema(int argc, char **argv) {
    tr_words words = {0};
    request asked = {.words = words.items};
    const tr_flag flags[] = {
        {"category", "NAME", "Only that category, and those under it: Math, \"Math|Vector\"", .text = &asked.category},
        {"all", NULL, "List Troupe's own types and functions too, as searches do", .on = &asked.all},
        {"json", NULL, "Print JSON", .on = &asked.json},
    };
    const tr_usage usage = {synopsis, "diff exits with 1 if something would break. Loading a game runs its code.",
                            flags, TR_COUNT(flags), .words = &words};
    int exit_status = tr_flags_parse(&usage, argc, argv);
    if (exit_status != TR_FLAGS_PARSED) return exit_status;
    asked.word_count = (int)words.count;
    return take_word(&asked, "diff") ? diff(&asked) : browse(&asked);
}
