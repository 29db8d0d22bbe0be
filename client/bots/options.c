/* The command line of `troupe bots`. */
#include "base/memory.h"
#include "client/bots/report.h"
#include "client/bots/steps.h"
#include "client/bots/workers.h"

enum { JOINS_PER_S = 400, CHECK_SECONDS = 10, BOTS_MAX = 1000000 };

static const char about[] =
    "Runs N real clients, each with its own socket, each decoding all that it receives and steering\n"
    "its pawn. When all have joined and the warm-up is over it measures for --seconds, and reports.\n"
    "The run fails if a bot cannot join or is dropped, or a check or a requirement fails.\n\n"
    "--verify pauses the server's worlds briefly at the end, for every player in them, and checks\n"
    "that each bot holds exactly the actors and values that it should, and none that it is denied.";

static int check_options(tr_bots_options *options, const char *command) {
    tr_error error;
    if (options->count == 0) return tr_usage_fail(command, "--count is required");
    for (uint32_t i = 0; i < options->requirements.count; i++) {
        if (tr_requirement_check(options->requirements.items[i], &error))
            return tr_usage_fail(command, "%s", error.message);
    }
    if (options->script && (options->still || options->presses.count || options->calls.count)) {
        return tr_usage_fail(command, "--still, --press and --call are for bots without a --script");
    }
    if (options->steps_path && tr_bots_load_steps(options->steps_path, &options->steps, &error)) {
        return tr_usage_fail(command, "--steps: %s", error.message);
    }
    options->predict |= options->steps != NULL;
    bool needs_an_end = options->verify || (options->requirements.count && !options->script);
    if (options->seconds < 0 && needs_an_end) options->seconds = CHECK_SECONDS;
    if (options->ramp_s < 0) options->ramp_s = (double)options->count / JOINS_PER_S;
    options->processes = TR_MIN(options->processes, options->count);
    return TR_FLAGS_PARSED;
}

int tr_bots_parse(tr_bots_options *options, int argc, char **argv) {
    *options = (tr_bots_options){.data_dir = "troupe-data", .processes = 1, .seconds = -1, .ramp_s = -1};
    const char *transport = NULL;
    const tr_flag flags[] = {
        TR_DATA_FLAG(&options->data_dir),
        {"count", "N", "How many bots", .whole = &options->count, .min = 1, .max = BOTS_MAX},
        {"seconds", "N", "How long to measure (until Ctrl-C; 10 with a check)", .number = &options->seconds,
         .max = 1e9},
        {"warmup", "SECONDS", "Play this long before measuring", .number = &options->warmup_s, .max = 1e9},
        {"ramp", "SECONDS", "Spread the joins over this long (400 a second)", .number = &options->ramp_s, .max = 1e9},
        {"churn", "N", "Replace this many bots a second with new players", .number = &options->churn_per_s, .max = 1e5},
        {"processes", "N", "Share the bots among this many (1)", .whole = &options->processes, .min = 1,
         .max = TR_WORKERS_MAX},
        {"world", "NAME", "The world to join (the server's first)", .text = &options->world},
        {"client-id", "N", "Bots are the players N, N+1 and on, in every run (fresh ids)",
         .whole = &options->first_client_id, .min = 1, .max = 0x1p63},
        {"rejoin", NULL, "Come back after a shutdown or a timeout", .on = &options->rejoin},
        {"script", "FILE.py", "What each bot does, in Python", .text = &options->script},
        {"still", NULL, "Stand still, and do not wander", .on = &options->still},
        {"press", "ACTION", "Press this once a second; may be repeated", .texts = &options->presses},
        {"call", "RPC[=JSON]", "Call this once a second; may be repeated", .texts = &options->calls},
        TR_TRANSPORT_FLAG(&transport),
        TR_NETWORK_FLAGS(&options->network),
        {"predict", NULL, "Predict each pawn, and count its corrections", .on = &options->predict},
        {"steps", "FILE.so", "Predict, with the custom move steps of this library", .text = &options->steps_path},
        {"verify", NULL, "Pause the worlds briefly, and check every bot", .on = &options->verify},
        {"require", "TEST", "Fail unless, say, 'rtt_ms.p99<50'; may be repeated", .texts = &options->requirements},
        {"json", NULL, "End on one line of JSON", .on = &options->json},
        {"progress", NULL, "Print a line of JSON each second, and at the window's ends", .on = &options->progress},
        {"html", "FILE", "Also write the report as a page with charts", .text = &options->html_path},
    };
    const tr_usage usage = {"bots [--data DIR] --count N [--seconds N] [OPTION]...", about, flags, TR_COUNT(flags),
                            .words = NULL};
    int status = tr_flags_parse(&usage, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;
    tr_error error;
    if (tr_transport_kind_parse(transport, &options->transport, &error))
        return tr_usage_fail(argv[0], "%s", error.message);
    return check_options(options, argv[0]);
}
