/* What `troupe join --json` takes on standard input: one JSON object a line. docs/clients/client.md lists them. */
#include <troupe/json.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "client/cli/join.h"
#include "client/common/rpc_target.h"

enum { LINE_MAX_BYTES = 1024 * 1024 };

static json_t *answer_to(const json_t *command, const char *name) {
    return json_pack("{ss sO*}", "event", name, "tag", json_object_get(command, "tag"));
}

static void report_error(tr_join *join, const json_t *command, const tr_error *error) {
    json_t *event = answer_to(command, "error");
    json_object_set_new(event, "status", json_string(tr_status_name(error->status)));
    json_object_set_new(event, "message", tr_json_text(error->message));
    tr_join_report(join, event);
}

static tr_status malformed(const json_error_t *problem, tr_error *error) {
    return tr_fail(error, TR_ERR_INVALID, "%s", problem->text);
}

typedef struct awaited_reply {
    tr_join *join;
    json_t *event;
    const tr_type *type;
} awaited_reply;

static void report_reply(void *user, tr_status status, const void *result) {
    awaited_reply *awaited = user;
    tr_links links = tr_client_links(awaited->join->client);
    json_object_set_new(awaited->event, "status", json_string(tr_status_name(status)));
    if (result) json_object_set_new(awaited->event, "result", tr_value_to_jansson(awaited->type, result, &links));
    tr_join_report(awaited->join, awaited->event);
    free(awaited);
}

static awaited_reply *await_reply(tr_join *join, const json_t *command, const tr_function *function) {
    if (!function || !function->result) return NULL;

    awaited_reply *awaited = tr_alloc(1, sizeof *awaited);
    *awaited = (awaited_reply){join, answer_to(command, "reply"), function->result->type};
    json_object_set_new(awaited->event, "function", json_string(function->name));
    return awaited;
}

static tr_status obey_call(tr_join *join, json_t *command, tr_error *error) {
    const char *name, *target = NULL;
    json_t *args = NULL, *tag;
    json_error_t problem;
    if (json_unpack_ex(command, &problem, JSON_STRICT, "{ss s?s s?o s?o}", "call", &name, "id", &target, "args", &args,
                       "tag", &tag)) {
        return malformed(&problem, error);
    }
    const tr_replica *replica = tr_find_rpc_target(join->client, target, name, error);
    if (!replica) return TR_ERR_NOT_FOUND;

    tr_string text = {0};
    if (args) tr_json_print(args, 0, &text);
    awaited_reply *awaited = await_reply(join, command, tr_class_find_function(replica->cls, name));
    tr_reply reply = {awaited ? report_reply : NULL, awaited};
    tr_status status = tr_client_call_json(join->client, replica, name, text.data, reply, error);
    if (status && awaited) {
        json_decref(awaited->event);
        free(awaited);
    }
    tr_string_free(&text);
    return status;
}

static tr_status set_named_inputs(tr_client *client, json_t *actions, json_t *axes, tr_error *error) {
    const char *name;
    json_t *value;
    if ((actions && !json_is_object(actions)) || (axes && !json_is_object(axes))) {
        return tr_fail(error, TR_ERR_TYPE, "actions and axes are objects, by name");
    }
    json_object_foreach(actions, name, value) {
        if (!json_is_boolean(value)) return tr_fail(error, TR_ERR_TYPE, "the action %s must be true or false", name);
        if (tr_client_set_action(client, name, json_is_true(value), error)) return error->status;
    }
    json_object_foreach(axes, name, value) {
        if (!json_is_number(value)) return tr_fail(error, TR_ERR_TYPE, "the axis %s must be a number", name);
        if (tr_client_set_axis(client, name, (float)json_number_value(value), error)) return error->status;
    }
    return TR_OK;
}

static tr_status read_core_value(const char *type, void *value, const json_t *json, tr_error *error) {
    return json ? tr_value_from_jansson(tr_registry_type(tr_registry_core(), type, NULL), value, json, NULL, error)
                : TR_OK;
}

static tr_status obey_input(tr_join *join, json_t *command, tr_error *error) {
    tr_input input = tr_client_get_input(join->client);
    json_t *move = NULL, *look = NULL, *actions = NULL, *axes = NULL;
    int jump = input.jump;
    json_error_t problem;
    if (json_unpack_ex(json_object_get(command, "input"), &problem, JSON_STRICT, "{s?o s?o s?b s?o s?o}", "move", &move,
                       "look", &look, "jump", &jump, "actions", &actions, "axes", &axes)) {
        return malformed(&problem, error);
    }
    tr_vec3 direction = {0};
    tr_rotation rotation = {0};
    if (read_core_value("tr_vec3", &direction, move, error)) return error->status;
    if (read_core_value("tr_rotation", &rotation, look, error)) return error->status;

    if (move) tr_input_set_move(&input, direction);
    if (look) tr_input_set_look(&input, rotation);
    input.jump = jump;
    tr_client_set_input(join->client, &input);
    return set_named_inputs(join->client, actions, axes, error);
}

static tr_status obey_network(tr_join *join, json_t *command, tr_error *error) {
    double loss = 0, latency = 0, jitter = 0;
    int seed = 0;
    json_error_t problem;
    if (json_unpack_ex(json_object_get(command, "network"), &problem, JSON_STRICT, "{s?F s?F s?F s?i}", "loss", &loss,
                       "latency", &latency, "jitter", &jitter, "seed", &seed)) {
        return malformed(&problem, error);
    }
    tr_link_conditions conditions = {(float)loss, (float)latency, (float)jitter, (uint32_t)seed};
    return tr_client_set_conditions(join->client, &conditions, error);
}

static tr_status obey_stats(tr_join *join, json_t *command, tr_error *error) {
    (void)error;
    const tr_client_stats *stats = tr_client_get_stats(join->client);
    json_t *event = answer_to(command, "stats");
    json_object_update_new(event, json_pack("{sI sI sI sI sI sf sf}", "tick", (json_int_t)stats->tick, "replicas",
                                            (json_int_t)stats->replicas, "updates", (json_int_t)stats->updates,
                                            "bytes_received", (json_int_t)stats->bytes_received, "bytes_sent",
                                            (json_int_t)stats->bytes_sent, "rtt_ms", (double)stats->rtt_ns / 1e6,
                                            "loss", (double)stats->loss));
    tr_join_report(join, event);
    return TR_OK;
}

static tr_status obey_leave(tr_join *join, json_t *command, tr_error *error) {
    (void)error;
    if (json_is_true(json_object_get(command, "leave"))) tr_client_close(join->client);
    return TR_OK;
}

void tr_join_run_command(tr_join *join, json_t *command) {
    static const struct {
        const char *key;
        tr_status (*obey)(tr_join *join, json_t *command, tr_error *error);
    } kinds[] = {{"call", obey_call},
                 {"input", obey_input},
                 {"network", obey_network},
                 {"stats", obey_stats},
                 {"leave", obey_leave}};

    tr_error error;
    bool understood = false;
    for (size_t i = 0; i < TR_COUNT(kinds); i++) {
        if (!json_object_get(command, kinds[i].key)) continue;
        understood = true;
        if (kinds[i].obey(join, command, &error)) report_error(join, command, &error);
    }
    if (understood) return;
    tr_fail(&error, TR_ERR_INVALID, "a command is an object with call, input, network, stats or leave");
    report_error(join, command, &error);
}

static void take_line(tr_join *join) {
    const char *line = tr_string_text(&join->pending);
    if (!join->skips_line && strspn(line, " \t\r") == join->pending.length) return;

    tr_error error;
    tr_fail(&error, TR_ERR_LIMIT, "the line is longer than %d bytes", LINE_MAX_BYTES);
    json_t *command = join->skips_line ? NULL : tr_json_parse(line, join->pending.length, &error);
    if (command) {
        tr_join_run_command(join, command);
    } else {
        report_error(join, NULL, &error);
    }
    json_decref(command);
}

void tr_join_take_bytes(tr_join *join, const char *bytes, size_t size) {
    for (const char *end = bytes + size; bytes < end;) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        size_t length = (size_t)((newline ? newline : end) - bytes);
        if (join->pending.length + length > LINE_MAX_BYTES) join->skips_line = true;
        if (!join->skips_line) tr_string_append(&join->pending, bytes, length);
        if (!newline) return;

        take_line(join);
        tr_string_set(&join->pending, "");
        join->skips_line = false;
        bytes = newline + 1;
    }
}
