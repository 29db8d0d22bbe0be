/* troupe join */
#include "client/cli/join.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "client/cli/commands.h"
#include "client/common/drivers.h"
#include "client/common/options.h"
#include "client/core/tooling.h"
#include "client/platform/data_folder.h"

/* With --seconds, joining gets that long too, but at least this. */
enum { JOINING_MIN_S = 5, SIGNAL_CHECK_MS = 200 };
enum { EARLY_EVENTS_MAX = 65536 };

typedef struct join_options {
    const char *data_dir, *token_path;
    tr_transport_kind transport;
    double seconds;
    bool text, rejoin;
    tr_network_flags network;
} join_options;

static void print_early_events(tr_join *join) {
    for (size_t i = 0; i < json_array_size(join->early); i++)
        tr_console_print_json(stdout, json_array_get(join->early, i));
    json_decref(join->early);
    join->early = NULL;
}

void tr_join_report(tr_join *join, json_t *event) {
    if (join->early) {
        json_array_append(join->early, event);
        if (json_array_size(join->early) >= EARLY_EVENTS_MAX) print_early_events(join);
    } else if (join->play) {
        tr_play_log(join->play, event);
    } else {
        tr_event_print(event, tr_client_get_stats(join->client)->tick, join->json);
    }
    json_decref(event);
}

static uint64_t tick_of(tr_client *client) {
    return tr_client_get_stats(client)->tick;
}

static void report_end(tr_join *join, const char *name, const char *reason) {
    const char *code = tr_close_code_name(tr_client_close_code(join->client));
    print_early_events(join);
    tr_join_report(join, json_pack("{ss so ss}", "event", name, "reason", tr_json_text(reason), "code", code));
}

static void on_state(void *user, tr_client *client, tr_client_state state) {
    if (state == TR_CLIENT_REJOINING) report_end(user, "rejoining", tr_client_close_reason(client));
}

static void on_ready(void *user, tr_client *client, const tr_player_ids *player) {
    tr_join *join = user;
    if (!join->ready_ns) join->ready_ns = tr_client_now_ns();
    json_t *event = tr_event_ready(tr_client_id(client), player);
    if (join->early) {
        json_array_insert_new(join->early, 0, event);
        print_early_events(join);
    } else {
        tr_join_report(join, event);
    }
}

static void on_spawn(void *user, tr_client *client, tr_replica *replica) {
    tr_links links = tr_client_links(client);
    tr_join_report(user, tr_event_spawn(tick_of(client), replica, &links));
}

static void on_update(void *user, tr_client *client, tr_replica *replica, const tr_change *changes, uint32_t count) {
    tr_join *join = user;
    tr_links links = tr_client_links(client);
    json_t *event = join->play ? NULL : tr_event_update(tick_of(client), replica, changes, count, &links);
    if (event) tr_join_report(join, event);
}

static void on_role(void *user, tr_client *client, tr_replica *replica) {
    tr_join_report(user, tr_event_role(tick_of(client), replica));
}

static void on_remove(void *user, tr_client *client, tr_replica *replica, tr_removal reason) {
    tr_join_report(user, tr_event_remove(tick_of(client), replica, reason));
}

/* A call that wants a value gets its type's default. */
static tr_status on_call(void *user, tr_client *client, tr_replica *replica, tr_call *call) {
    tr_links links = tr_client_links(client);
    tr_join_report(user, tr_event_rpc(tick_of(client), replica, call, &links));
    return TR_OK;
}

static tr_status mint_token(void *user, tr_string *token, tr_error *error) {
    tr_join *join = user;
    return tr_local_token_mint(&join->player, token, error);
}

/* The file holds a token, or a ticket, which is JSON. */
static tr_client *connect_with_file(const tr_string *file, tr_transport_kind transport, tr_client_options *settings,
                                    tr_error *error) {
    const char *text = tr_string_text(file);
    bool is_ticket = text[strspn(text, " \t\r\n")] == '{';
    if (!is_ticket && transport != TR_TRANSPORT_UDP) {
        tr_fail(error, TR_ERR_INVALID,
                "that transport needs a ticket, as from troupe token --web, and this is only a token");
        return NULL;
    }
    json_t *ticket = is_ticket ? tr_json_parse(text, file->length, error) : NULL;
    if (is_ticket && !ticket) return NULL;
    const json_t *token = json_object_get(ticket, "token");
    settings->token = json_is_string(token) ? json_string_value(token) : text;
    settings->token_size = json_is_string(token) ? json_string_length(token) : file->length;

    tr_driver *driver = tr_driver_create(transport, ticket, NULL, error);
    tr_client *client = driver ? tr_client_create_with_driver(driver, settings, error) : NULL;
    json_decref(ticket);
    return client;
}

static tr_client *connect_client(tr_join *join, const join_options *options, tr_error *error) {
    static const tr_client_events events = {.struct_size = sizeof events,
                                            .on_state = on_state,
                                            .on_ready = on_ready,
                                            .on_spawn = on_spawn,
                                            .on_update = on_update,
                                            .on_role = on_role,
                                            .on_remove = on_remove,
                                            .on_call = on_call};
    tr_client_options settings = TR_CLIENT_OPTIONS_INIT;
    settings.events = &events;
    settings.user = join;
    settings.conditions = tr_network_flags_conditions(&options->network);
    if (!options->rejoin) settings.rejoin_ms = 0;
    if (!options->token_path) {
        settings.token_source = mint_token;
        tr_driver *driver = tr_driver_create(options->transport, NULL, join->player.data_dir, error);
        return driver ? tr_client_create_with_driver(driver, &settings, error) : NULL;
    }

    tr_string token = {0};
    tr_client *client = NULL;
    if (tr_read_small_file(options->token_path, &token, error) == TR_OK) {
        client = connect_with_file(&token, options->transport, &settings, error);
        if (!client) tr_fail_within(error, error->status, "%s", options->token_path);
    }
    tr_string_free(&token);
    return client;
}

/* False once there is no more. */
static bool read_input(tr_join *join) {
    char bytes[4096];
    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    if (size < 0 && (errno == EINTR || errno == EAGAIN)) return true;

    if (!join->play) {
        tr_join_take_bytes(join, size > 0 ? bytes : "\n", size > 0 ? (size_t)size : 1);
    } else if (size > 0) {
        tr_play_take_keys(join->play, bytes, (size_t)size);
    } else {
        tr_client_close(join->client);
    }
    return size > 0;
}

/* Commands wait until the client has joined. Returns whether standard input is readable. */
static bool wait_until(const tr_join *join, uint64_t wake_ns, bool wants_input) {
    wants_input = wants_input && (join->play || join->ready_ns);
    struct pollfd sources[] = {{.fd = wants_input ? STDIN_FILENO : -1, .events = POLLIN},
                               {.fd = tr_client_fd(join->client), .events = POLLIN}};
    uint64_t now_ns = tr_client_now_ns();
    wake_ns = TR_MIN(wake_ns, tr_client_deadline_ns(join->client));
    uint64_t wait_ns = wake_ns > now_ns ? TR_MIN(wake_ns - now_ns, SIGNAL_CHECK_MS * TR_NS_PER_MS) : 0;
    ppoll(sources, TR_COUNT(sources), &(struct timespec){.tv_nsec = (long)wait_ns}, NULL);
    return sources[0].revents != 0;
}

static uint64_t leave_time_ns(const tr_join *join, const join_options *options, uint64_t start_ns) {
    if (options->seconds < 0) return UINT64_MAX;
    if (join->ready_ns) return join->ready_ns + (uint64_t)(options->seconds * 1e9);
    return start_ns + (uint64_t)(TR_MAX(options->seconds, JOINING_MIN_S) * 1e9);
}

static void run(tr_join *join, const join_options *options) {
    uint64_t start_ns = tr_client_now_ns();
    bool wants_input = join->play || join->json;
    while (tr_client_poll(join->client) != TR_CLIENT_CLOSED) {
        uint64_t now_ns = tr_client_now_ns(), wake_ns = leave_time_ns(join, options, start_ns);
        if (now_ns >= wake_ns || tr_console_interrupted()) tr_client_close(join->client);
        uint64_t frame_ns = join->play ? tr_play_step(join->play, now_ns) : UINT64_MAX;
        if (wait_until(join, TR_MIN(wake_ns, frame_ns), wants_input)) wants_input = read_input(join);
    }
}

static int conclude(tr_join *join) {
    tr_close_code code = tr_client_close_code(join->client);
    tr_error reason;
    tr_fail(&reason, TR_ERR_CLOSED, "%s", tr_client_close_reason(join->client));
    if (code == TR_CLOSE_LEFT && !join->ready_ns && !tr_console_interrupted()) {
        const char *cause = tr_client_unreachable_cause(join->client);
        tr_fail(&reason, TR_ERR_TIMEOUT, "could not join %s in time: %s",
                tr_address_format(tr_client_server_address(join->client)).text,
                cause ? cause : "is the server running, and is the token its own, unused and unexpired?");
    }
    bool as_it_should = join->ready_ns && (code == TR_CLOSE_LEFT || code == TR_CLOSE_SHUTDOWN);
    if (join->json || as_it_should) report_end(join, "closed", reason.message);
    return as_it_should ? TR_EXIT_OK : tr_console_fail("%s", reason.message);
}

static int parse_options(tr_join *join, join_options *options, int argc, char **argv) {
    const char *transport = NULL;
    const tr_flag flags[] = {
        TR_DATA_FLAG(&options->data_dir),
        {"token", "FILE", "Use this token, as bytes or Base64, or this ticket", .text = &options->token_path},
        {"seconds", "N", "Leave this long after joining", .number = &options->seconds, .max = 1e9},
        {"json", NULL, "Print events, and take commands, as JSON lines", .on = &join->json},
        {"text", NULL, "Print events as text, even on a terminal", .on = &options->text},
        {"rejoin", NULL, "Come back after a shutdown or a timeout", .on = &options->rejoin},
        TR_PLAYER_FLAGS(&join->player),
        TR_TRANSPORT_FLAG(&transport),
        TR_NETWORK_FLAGS(&options->network),
    };
    const tr_usage usage = {"join [--data DIR | --token FILE] [--seconds N] [--json] [OPTION]...",
                            "Joins a server as one player. On a terminal it shows the world from above, with keys to\n"
                            "play and a prompt for RPCs; otherwise it prints what it receives. With --json it takes\n"
                            "lines such as these on standard input, and keeps running when that ends:\n\n"
                            "  {\"call\": \"Say\", \"args\": {\"text\": \"hello\"}}\n"
                            "  {\"input\": {\"move\": {\"x\": 1, \"y\": 0}, \"actions\": {\"Fire\": true}}}\n"
                            "  {\"leave\": true}",
                            flags, TR_COUNT(flags), .words = NULL};
    int status = tr_flags_parse(&usage, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;

    tr_error error;
    if (tr_transport_kind_parse(transport, &options->transport, &error))
        return tr_usage_fail(argv[0], "%s", error.message);
    bool mints =
        options->data_dir || options->rejoin || join->player.client_id || join->player.name || join->player.world;
    if (options->token_path && mints) {
        return tr_usage_fail(argv[0], "--token cannot go with --data, --rejoin, --client-id, --name or --world");
    }
    if (options->data_dir) join->player.data_dir = options->data_dir;
    if (!join->player.client_id) join->player.client_id = tr_token_fresh_client_id();
    return TR_FLAGS_PARSED;
}

int tr_command_join(int argc, char **argv) {
    tr_join join = {.player = TR_LOCAL_TOKEN_OPTIONS_INIT};
    join_options options = {.seconds = -1};
    int status = parse_options(&join, &options, argc, argv);
    if (status != TR_FLAGS_PARSED) return status;

    tr_error error;
    if (!(join.client = connect_client(&join, &options, &error))) return tr_console_fail("%s", error.message);
    tr_console_catch_signals();
    signal(SIGTTIN, SIG_IGN); /* as a background job, it finds its input ended, and is not stopped */
    if (join.json) join.early = json_array();
    if (!join.json && !options.text) join.play = tr_play_begin(&join);
    run(&join, &options);
    tr_play_end(join.play);
    join.play = NULL;

    status = conclude(&join);
    tr_client_destroy(join.client);
    tr_string_free(&join.pending);
    return status;
}
