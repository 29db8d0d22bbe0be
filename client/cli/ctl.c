/* troupe ctl: turns a command and its words into a request, and the answer into text. */
#include <troupe/json.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "base/table_output.h"
#include "client/cli/commands.h"
#include "client/cli/ctl_commands.h"
#include "client/common/admin_client.h"
#include "client/common/options.h"

typedef struct errand {
    const tr_ctl_command *command;
    const char *const *words; /* after the command */
    uint32_t word_count;
    const char *data_dir, *world;
    double seconds;
    bool as_json;
} errand;

typedef struct arity {
    uint32_t required, named; /* `named` leaves out a list of NAME=VALUE */
    bool has_pairs;
} arity;

static arity arity_of(const tr_ctl_command *command) {
    arity counts = {.has_pairs = strstr(command->words, "...") != NULL};
    for (const char *word = command->words; *word; word += strcspn(word, " "), word += *word == ' ') {
        counts.required += *word != '[';
        counts.named++;
    }
    counts.named -= counts.has_pairs;
    return counts;
}

/* What does not look like JSON is text, so that names, ids and enums need no quotes. */
static tr_status add_pair(json_t *pairs, const char *word, tr_error *error) {
    const char *text = strchr(word, '=');
    if (!text || text == word) return tr_fail(error, TR_ERR_INVALID, "expected NAME=VALUE, not %s", word);
    int name_size = (int)(text++ - word);
    json_t *value = tr_json_parse(text, strlen(text), error);
    if (!value && strspn(text, "{[\"") > 0) return tr_fail_within(error, TR_ERR_INVALID, "%.*s", name_size, word);
    if (json_object_setn_new(pairs, word, (size_t)name_size, value ? value : json_string(text)) == 0) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "%s is not UTF-8", word);
}

static tr_status fill_body(const errand *self, json_t *body, tr_error *error) {
    const tr_ctl_command *command = self->command;
    arity counts = arity_of(command);
    if (self->word_count < counts.required || (self->word_count > counts.named && !counts.has_pairs)) {
        return tr_fail(error, TR_ERR_INVALID, "%s takes %s", command->name,
                       *command->words ? command->words : "no arguments");
    }
    if (self->seconds > 0 && !command->takes_seconds) {
        return tr_fail(error, TR_ERR_INVALID, "%s does not take --seconds", command->name);
    }
    if (self->seconds > 0) json_object_set_new(body, "seconds", json_real(self->seconds));
    if (self->world && strcmp(command->name, "token") == 0)
        json_object_set_new(body, "world", json_string(self->world));
    if (counts.has_pairs) json_object_set_new(body, command->fields[counts.named], json_object());

    tr_status status = TR_OK;
    for (uint32_t i = 0; i < self->word_count && status == TR_OK; i++) {
        if (!*self->words[i] && i < counts.required) { /* as from a shell variable that was never set */
            status = tr_fail(error, TR_ERR_INVALID, "%s takes %s, and one is empty", command->name, command->words);
        } else if (i >= counts.named) {
            status = add_pair(json_object_get(body, command->fields[counts.named]), self->words[i], error);
        } else if (command->fields[i] &&
                   json_object_set_new(body, command->fields[i], json_string(self->words[i])) != 0) {
            status = tr_fail(error, TR_ERR_INVALID, "%s is not UTF-8", self->words[i]);
        }
    }
    return status;
}

/* Without --world, a command about one world means the only one. Guessing among several could pause the wrong game. */
static tr_status append_world(tr_admin_client *admin, const char *world, tr_string *path, tr_error *error) {
    bool in_query = strchr(path->data, '?') != NULL;
    if (world) tr_append_url_part(path, world);
    if (world || in_query) return TR_OK;

    json_t *answer;
    tr_status status = tr_admin_client_request(admin, "GET", "/v1/worlds", NULL, &answer, error);
    if (status != TR_OK) return status;
    const char *name;
    if (json_unpack(answer, "{s:[{s:s}!]}", "worlds", "name", &name) == 0) {
        tr_append_url_part(path, name);
    } else {
        status = tr_fail(error, TR_ERR_INVALID, "the server has several worlds; choose one with --world");
    }
    json_decref(answer);
    return status;
}

static tr_status build_path(tr_admin_client *admin, const errand *self, tr_string *path, tr_error *error) {
    tr_status status = TR_OK;
    for (const char *at = self->command->path; *at && status == TR_OK; at++) {
        if (*at != '$') {
            tr_string_append(path, at, 1);
        } else if (*++at == 'w') {
            status = append_world(admin, self->world, path, error);
        } else if ((uint32_t)(*at - '1') < self->word_count) {
            tr_append_url_part(path, self->words[*at - '1']);
        }
    }
    return status;
}

/* Adds every later page to the answer's list. */
static tr_status follow_pages(tr_admin_client *admin, const char *list, const char *first_path, json_t *answer,
                              tr_error *error) {
    tr_status status = TR_OK;
    const char *next;
    while (status == TR_OK && (next = json_string_value(json_object_get(answer, "next")))) {
        tr_string path = {0};
        tr_string_appendf(&path, "%s&after=", first_path);
        tr_append_url_part(&path, next);
        json_t *page;
        status = tr_admin_client_request(admin, "GET", path.data, NULL, &page, error);
        json_array_extend(json_object_get(answer, list), json_object_get(page, list));
        json_object_set(answer, "next", json_object_get(page, "next"));
        json_decref(page);
        tr_string_free(&path);
    }
    return status;
}

static void print_answer(const errand *self, const json_t *answer) {
    const tr_ctl_command *command = self->command;
    if (self->as_json) {
        tr_console_print_json(stdout, answer);
    } else if (command->list) {
        tr_print_table(json_object_get(answer, command->list), command->columns);
    } else if (command->print) {
        command->print(answer);
    }
}

static tr_status run(const errand *self, const json_t *body, tr_error *error) {
    tr_admin_client *admin = tr_admin_client_open(self->data_dir, TR_ADMIN_PATIENCE_MS, error);
    if (!admin) return error->status;

    tr_string path = {0};
    json_t *answer = NULL;
    tr_status status = build_path(admin, self, &path, error);
    if (status == TR_OK)
        status = tr_admin_client_request(admin, self->command->method, path.data, body, &answer, error);
    if (status == TR_OK && self->command->list)
        status = follow_pages(admin, self->command->list, path.data, answer, error);
    if (status == TR_OK) print_answer(self, answer);
    json_decref(answer);
    tr_string_free(&path);
    tr_admin_client_close(admin);
    return status;
}

static tr_status find_verb(const tr_words *words, errand *self, tr_error *error) {
    if (words->count == 0) return tr_fail(error, TR_ERR_INVALID, "it needs a command");
    self->words = words->items + 1;
    self->word_count = words->count - 1;
    tr_near_miss miss = {.word = words->items[0]};
    for (self->command = tr_ctl_commands; self->command->name; self->command++) {
        if (strcmp(self->command->name, miss.word) == 0) return TR_OK;
        tr_near_miss_offer(&miss, self->command->name);
    }
    return tr_fail(error, TR_ERR_INVALID, "unknown command %s%s", miss.word, tr_near_miss_hint(&miss).text);
}

static int parse(int argc, char **argv, errand *self, tr_words *words) {
    const tr_flag flags[] = {
        TR_DATA_FLAG(&self->data_dir),
        {"world", "NAME", "Which world, if the server has several", .text = &self->world},
        {"seconds", "N", "How long a pause, a ban or a token lasts", .number = &self->seconds, .min = 1, .max = 1e9},
        TR_JSON_ANSWER_FLAG(&self->as_json),
    };
    tr_string about = {0};
    tr_string_set(&about, "Reads and changes a running server. An ACTOR is an id, a name from the level, or a class\n"
                          "that has one actor, such as the game mode's. A VALUE is JSON, or else text:\n"
                          "open=true lock=LOCK_CODE 'location={\"x\":5}' 'label=\"42\"'. For set and spawn, a NAME\n"
                          "may lead into a property: location.x=5 'visits[0].who=Ann'.\n");
    for (const tr_ctl_command *command = tr_ctl_commands; command->name; command++) {
        tr_string_appendf(&about, "\n  %s %-*s %s", command->name, 35 - (int)strlen(command->name), command->words,
                          command->help);
    }
    const tr_usage usage = {"ctl [OPTION]... VERB [WORD]...", about.data, flags, TR_COUNT(flags), .words = words};
    int parsed = tr_flags_parse(&usage, argc, argv);
    tr_string_free(&about);
    return parsed;
}

int tr_command_ctl(int argc, char **argv) {
    errand self = {.data_dir = TR_DATA_DIR_DEFAULT};
    tr_words words = {0};
    int outcome = parse(argc, argv, &self, &words);
    if (outcome != TR_FLAGS_PARSED) return outcome;

    tr_error error;
    json_t *body = json_object();
    if (find_verb(&words, &self, &error) != TR_OK || fill_body(&self, body, &error) != TR_OK) {
        outcome = tr_usage_fail(argv[0], "%s", error.message);
    } else {
        outcome = run(&self, body, &error) == TR_OK ? TR_EXIT_OK : tr_console_fail("%s", error.message);
    }
    json_decref(body);
    return outcome;
}
