/* troupe explain */
#include "base/memory.h"
#include "base/table_output.h"
#include "client/cli/commands.h"
#include "client/common/admin_client.h"
#include "client/common/options.h"

enum { CLIENT, ACTOR, PROPERTY, SUBJECTS };

static void print_explanation(json_t *why) {
    tr_console_print(stdout, "%s: %s", json_string_value(json_object_get(why, "reason")),
                     json_string_value(json_object_get(why, "detail")));
    json_object_del(why, "reason");
    json_object_del(why, "detail");
    putchar('\n');
    tr_print_members(why);
}

static int explain(const char *data_dir, const char *const subjects[SUBJECTS], bool as_json) {
    static const char *const keys[SUBJECTS] = {"/v1/explain?client=", "&actor=", "&property="};
    tr_string path = {0};
    for (int i = 0; i < SUBJECTS && subjects[i]; i++) {
        tr_string_appendf(&path, "%s", keys[i]);
        tr_append_url_part(&path, subjects[i]);
    }
    tr_error error;
    json_t *why = tr_admin_get(data_dir, path.data, &error);
    tr_string_free(&path);
    if (!why) return tr_console_fail("%s", error.message);
    if (as_json) {
        tr_console_print_json(stdout, why);
    } else {
        print_explanation(why);
    }
    json_decref(why);
    return TR_EXIT_OK;
}

int tr_command_explain(int argc, char **argv) {
    const char *data_dir = TR_DATA_DIR_DEFAULT, *subjects[SUBJECTS] = {0};
    bool as_json = false;
    tr_words words = {0};
    const tr_flag flags[] = {
        TR_DATA_FLAG(&data_dir),
        {"client", "ID", "The client, as `troupe ctl clients` lists it", .text = &subjects[CLIENT]},
        {"actor", "ID", "The actor or component, by id or by its name in the level", .text = &subjects[ACTOR]},
        {"property", "NAME", "One property (the actor as a whole)", .text = &subjects[PROPERTY]},
        TR_JSON_ANSWER_FLAG(&as_json),
    };
    const tr_usage usage = {"explain [--data DIR] [--json] CLIENT ACTOR [PROPERTY]",
                            "Says whether a client has an actor's latest state and, if not, why: current,\n"
                            "out_of_range, not_relevant, condition, dormant, not_due, over_budget or in_flight.\n"
                            "The three may be given in order, or by these options.",
                            flags, TR_COUNT(flags), .words = &words};
    int parsed = tr_flags_parse(&usage, argc, argv);
    if (parsed != TR_FLAGS_PARSED) return parsed;

    uint32_t used = 0;
    for (int i = 0; i < SUBJECTS && used < words.count; i++) {
        if (!subjects[i]) subjects[i] = words.items[used++];
    }
    if (used < words.count) return tr_usage_fail(argv[0], "unexpected argument %s", words.items[used]);
    if (!subjects[CLIENT] || !subjects[ACTOR]) return tr_usage_fail(argv[0], "it needs a client and an actor");
    return explain(data_dir, subjects, as_json);
}
