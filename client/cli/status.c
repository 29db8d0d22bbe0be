/* troupe status */
#include "base/memory.h"
#include "base/table_output.h"
#include "client/cli/commands.h"
#include "client/common/admin_client.h"
#include "client/common/options.h"
#include "client/platform/data_folder.h"

static double number(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : "?";
}

static void print_phases(const json_t *phases) {
    tr_string line = {0};
    const char *name;
    const json_t *ms;
    json_object_foreach((json_t *)phases, name, ms) {
        tr_string_appendf(&line, "%s%s %.2f", line.length ? ", " : "", name, json_number_value(ms));
    }
    tr_console_print(stdout, "phases   %s", tr_string_text(&line));
    tr_string_free(&line);
}

static void print_status(const json_t *status) {
    const json_t *ms = json_object_get(status, "tick_ms");
    long up_s = (long)number(status, "uptime_s");
    double lost = number(status, "packets_lost"), judged = lost + number(status, "packets_delivered");
    tr_console_print(stdout, "trouped %s, %s on %s, up %ld:%02ld:%02ld", text(status, "version"),
                     json_is_true(json_object_get(status, "ready")) ? "ready" : "not ready", text(status, "public"),
                     up_s / 3600, up_s / 60 % 60, up_s % 60);
    tr_console_print(stdout, "game     %s", text(status, "game"));
    tr_console_print(stdout, "clients  %.0f of %.0f, round trip %.1f ms, loss %.1f%%", number(status, "clients"),
                     number(status, "max_clients"), number(status, "rtt_ms"), judged > 0 ? 100 * lost / judged : 0);
    tr_console_print(stdout, "ticks    %.0f at %.0f Hz, %.0f overruns, %.0f skipped", number(status, "ticks_run"),
                     number(status, "tick_hz"), number(status, "overruns"), number(status, "skipped_ticks"));
    tr_console_print(stdout, "tick ms  median %.2f, p99 %.2f, longest %.2f, over the last %.0f ticks",
                     number(ms, "p50"), number(ms, "p99"), number(ms, "max"), number(status, "ticks_measured"));
    print_phases(json_object_get(status, "phase_ms"));
    tr_console_print(stdout, "traffic  %.1f MB sent, %.1f MB received, %.0f updates, %.0f deferred",
                     number(status, "bytes_sent") / 1e6, number(status, "bytes_received") / 1e6,
                     number(status, "updates"), number(status, "deferred_updates"));
    tr_console_print(stdout, "process  %.1f s of CPU, %.0f MB of memory", number(status, "cpu_s"),
                     number(status, "memory_bytes") / 1e6);
    putchar('\n');
    tr_print_table(json_object_get(status, "worlds"), (const char *[]){TR_WORLD_COLUMNS, NULL});
}

/* Only on request, since people paste a status into reports, and this holds the admin token. */
static int print_inspector_address(const char *data_dir) {
    tr_error error;
    tr_server_info info;
    tr_string file = {0}, token = {0};
    tr_status status = tr_data_folder_read_info(data_dir, &info, &error);
    if (status == TR_OK) status = tr_read_small_file(info.admin_token_path, &file, &error);
    if (status == TR_OK) {
        char *rest;
        const char *word = file.length ? strtok_r(file.data, " \t\r\n", &rest) : NULL;
        tr_append_url_part(&token, word ? word : "");
        tr_console_print(stdout, "http://%s/#token=%s", tr_address_format(&info.admin_address).text,
                         tr_string_text(&token));
    }
    tr_string_free(&file);
    tr_string_free(&token);
    return status == TR_OK ? TR_EXIT_OK : tr_console_fail("%s", error.message);
}

int tr_command_status(int argc, char **argv) {
    const char *data_dir = TR_DATA_DIR_DEFAULT;
    bool as_json = false, wants_inspector = false;
    const tr_flag flags[] = {
        TR_DATA_FLAG(&data_dir),
        TR_JSON_ANSWER_FLAG(&as_json),
        {"inspector", NULL, "Print only the inspector's address, which holds the admin token", .on = &wants_inspector},
    };
    const tr_usage usage = {"status [--data DIR] [--json | --inspector]",
                            "Shows how a running server is doing. It fails if the server cannot be reached.", flags,
                            TR_COUNT(flags), .words = NULL};
    int parsed = tr_flags_parse(&usage, argc, argv);
    if (parsed != TR_FLAGS_PARSED) return parsed;
    if (as_json && wants_inspector) return tr_usage_fail(argv[0], "give --json or --inspector, not both");

    tr_error error;
    json_t *status = tr_admin_get(data_dir, "/v1/status", &error);
    if (!status) return tr_console_fail("%s", error.message);
    int exit_status = TR_EXIT_OK;
    if (wants_inspector) {
        exit_status = print_inspector_address(data_dir);
    } else if (as_json) {
        tr_console_print_json(stdout, status);
    } else {
        print_status(status);
    }
    json_decref(status);
    return exit_status;
}
