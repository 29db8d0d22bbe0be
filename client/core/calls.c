/* Server RPCs, by descriptor or by name. */
#include <jansson.h>
#include <troupe/json.h>

#include "base/suggest.h"
#include "base/try.h"
#include "client/core/binding.h"
#include "client/core/internal.h"

static tr_status check_open(const tr_client *client, tr_error *error) {
    if (client->state == TR_CLIENT_CLOSED || client->state == TR_CLIENT_REJOINING || !client->replicas) {
        return tr_fail(error, TR_ERR_CLOSED, "the client is %s", tr_client_state_name(client->state));
    }
    return TR_OK;
}

static tr_status check_target(const tr_client *client, const tr_replica *replica, tr_error *error) {
    TR_TRY(check_open(client, error));
    return replica ? TR_OK : tr_fail(error, TR_ERR_NOT_FOUND, "the replica is not here");
}

tr_status tr_client_call(tr_client *client, const tr_replica *replica, const tr_function *function, void *const *args,
                         tr_reply reply, tr_error *error) {
    TR_TRY(check_target(client, replica, error));
    if (!function || !function->owner) return tr_fail(error, TR_ERR_NOT_FOUND, "that is not a function of a class");

    if (tr_class_is(replica->cls, function->owner)) {
        TR_TRY(tr_replica_set_call(client->replicas, replica, function, args, reply, error));
    } else if (tr_client_view(client, replica, function->owner)) {
        TR_TRY(tr_binding_call(client->binding, replica, function, args, reply, error));
    } else {
        return tr_fail(error, TR_ERR_TYPE, "%s is not a %s", replica->cls->name, function->owner->name);
    }
    tr_client_write_soon(client);
    return TR_OK;
}

static tr_status no_such_function(const tr_class *cls, const char *name, tr_error *error) {
    tr_near_miss miss = {.word = name};
    for (uint32_t i = 0; i < cls->function_count; i++) tr_near_miss_offer(&miss, cls->functions[i]->name);
    return tr_fail(error, TR_ERR_NOT_FOUND, "%s has no RPC %s%s", cls->name, name, tr_near_miss_hint(&miss).text);
}

static tr_status read_list(tr_frame *frame, const json_t *list, const tr_links *links, tr_error *error) {
    const tr_function *function = frame->function;
    size_t count = json_array_size(list);
    if (count > function->param_count) {
        return tr_fail(error, TR_ERR_INVALID, "%zu arguments given; it takes %u", count, function->param_count);
    }

    json_t *named = json_object();
    for (size_t i = 0; i < count; i++) json_object_set(named, function->params[i]->name, json_array_get(list, i));
    tr_status status = tr_frame_from_jansson(frame, named, links, error);
    json_decref(named);
    return status;
}

static tr_status read_args(tr_frame *frame, const char *text, const tr_links *links, tr_error *error) {
    if (!text) return tr_frame_from_jansson(frame, NULL, links, error);

    json_t *args = tr_json_parse(text, strlen(text), error);
    if (!args) return TR_ERR_INVALID;
    tr_status status =
        json_is_array(args) ? read_list(frame, args, links, error) : tr_frame_from_jansson(frame, args, links, error);
    json_decref(args);
    return status;
}

tr_status tr_client_call_json(tr_client *client, const tr_replica *replica, const char *function, const char *args_json,
                              tr_reply reply, tr_error *error) {
    TR_TRY(check_target(client, replica, error));
    const tr_function *callee = tr_class_find_function(replica->cls, function);
    if (!callee) return no_such_function(replica->cls, function, error);

    tr_links links = tr_client_links(client);
    tr_frame frame;
    tr_status status = tr_frame_init(&frame, callee, NULL, error);
    if (!status) status = read_args(&frame, args_json, &links, error);
    if (status) {
        tr_fail_within(error, status, "%s.%s", replica->cls->name, function);
    } else {
        status = tr_client_call(client, replica, callee, frame.args, reply, error);
    }
    tr_frame_destroy(&frame);
    return status;
}

uint32_t tr_client_defer_reply(tr_client *client) {
    return tr_replica_set_defer_reply(client->replicas);
}

tr_status tr_client_reply(tr_client *client, uint32_t number, const tr_frame *frame, tr_status status,
                          tr_error *error) {
    TR_TRY(check_open(client, error));
    tr_status sent = tr_replica_set_reply(client->replicas, number, frame, status);
    if (sent != TR_OK) return tr_fail(error, sent, "the reply to %s cannot be queued now", frame->function->name);
    tr_client_write_soon(client);
    return TR_OK;
}
