/* Messages between worlds. One waits in its sender's world until the tick has ended, and is then delivered at once. A
 * move between worlds happens in one step too, so a message always finds its player in exactly one of them, and a
 * checkpoint sees a message either waiting or delivered. */
#include <inttypes.h>

#include "base/sized.h"
#include "server/world/world.h"

enum { MESSAGE_BYTES_MAX = 64 << 10 };

static tr_status copy_message(tr_job *job, tr_value message, tr_error *error) {
    TR_TRY(tr_value_check_portable(message, "the message", error));
    job->size = tr_value_encoded_size(message);
    if (job->size > MESSAGE_BYTES_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "the message has %u bytes, and may have %d", job->size, MESSAGE_BYTES_MAX);
    }
    job->message.value = tr_value_create(message.type, message.data);
    return TR_OK;
}

static tr_status publish(const void *self, tr_job *job, const char *topic, tr_value message, tr_error *error) {
    TR_TRY(tr_topic_check(topic, error));
    TR_TRY(copy_message(job, message, error));
    tr_string_set(&job->message.topic, topic);
    return tr_job_submit(self, job, (tr_job_waiter){0}, NULL, error);
}

tr_status tr_topic_publish(const void *self, const char *topic, tr_value message) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    tr_job *job = tr_job_create(TR_JOB_MESSAGE);
    tr_error error;
    return tr_job_report(__func__, self, job, publish(self, job, topic, message, &error), &error);
}

static tr_status address_to_controller(tr_job *job, const tr_player_message *sent, tr_error *error) {
    TR_TRY(copy_message(job, sent->message, error));
    const tr_function *function = sent->function;
    if (!tr_function_takes_message(function, sent->message.type) || !function->owner ||
        !tr_class_is(function->owner, TR_CLASS(tr_player_controller))) {
        return tr_fail(error, TR_ERR_TYPE, "`function` must be a player controller's, and take one %s; %s is not",
                       sent->message.type->name, function ? function->name : "NULL");
    }
    job->message.function = tr_name_intern(function->name);
    return TR_OK;
}

static tr_status send_to_player(const void *self, tr_job *job, const tr_player_message *given, tr_error *error) {
    tr_player_message sent = {0};
    TR_TRY(tr_sized_read(&sent, sizeof sent, given, "the message", error));
    if (sent.function || sent.message.type) {
        TR_TRY(address_to_controller(job, &sent, error));
    } else if (!sent.then) {
        return tr_fail(error, TR_ERR_INVALID, "there is neither a message nor a `then`");
    }
    TR_TRY(tr_job_prepare_answer(job, self, sent.then, sent.context, TR_TYPE(tr_player_location), error));
    job->message.client_id = sent.client_id;
    return tr_job_submit(self, job, (tr_job_waiter){.then = sent.then, .context = sent.context}, NULL, error);
}

tr_status tr_player_send(const void *self, const tr_player_message *message) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    tr_job *job = tr_job_create(TR_JOB_MESSAGE);
    tr_error error;
    return tr_job_report(__func__, self, job, send_to_player(self, job, message, &error), &error);
}

tr_status tr_player_locate(const void *self, uint64_t client_id, const tr_function *then) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    return tr_player_send(self, TR_PLAYER_MESSAGE(.client_id = client_id, .then = then));
}

const tr_player_controller *tr_world_find_player(tr_world *world, uint64_t client_id) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return NULL;
    const tr_player *player = tr_player_find(&world->players, client_id);
    return player ? player->controller : NULL;
}

tr_status tr_message_call(tr_object *object, const tr_function *function, const tr_value *message, tr_error *error) {
    tr_call call = {.function = function, .self = object, .args = &message->data, .heap = object->heap, .error = error};
    if (!(function->flags & TR_FUNCTION_RPC)) return tr_call_run(&call);
    TR_TRY(tr_call_send(&call, (tr_reply){0}));
    const tr_player_controller *controller = TR_AS(tr_player_controller, object);
    if (function->flags & TR_FUNCTION_CLIENT && controller && controller->player && controller->player->arriving)
        tr_vector_last(&controller->player->held_calls).is_message = true;
    return TR_OK;
}

void tr_player_take_held_messages(tr_player *player, tr_held_calls *messages) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < player->held_calls.count; i++) {
        tr_held_call held = player->held_calls.items[i];
        if (held.is_message) tr_vector_push(messages, held);
        if (!held.is_message) player->held_calls.items[kept++] = held;
    }
    player->held_calls.count = kept;
}

/* Those that the new controller's class cannot take are left. */
void tr_player_give_held_messages(tr_player *player, const tr_player_controller *controller, tr_held_calls *messages) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < messages->count; i++) {
        tr_held_call held = messages->items[i];
        const tr_function *function = tr_class_find_function(tr_class_of(controller), held.frame->function->name);
        if (tr_function_takes_message(function, held.frame->types[0]) && function->flags & TR_FUNCTION_CLIENT &&
            function->result == held.frame->function->result) {
            held.object = tr_ref_to(controller);
            held.frame->function = function;
            tr_vector_push(&player->held_calls, held);
        } else {
            messages->items[kept++] = held;
        }
    }
    messages->count = kept;
}

void tr_held_messages_free(tr_held_calls *messages) {
    for (uint32_t i = 0; i < messages->count; i++) {
        tr_frame_destroy(messages->items[i].frame);
        free(messages->items[i].frame);
    }
    tr_vector_free(messages);
}

static tr_status call_controller(tr_world *world, void *user) {
    tr_job *job = user;
    const tr_message_job *message = &job->message;
    tr_player_controller *controller = tr_player_find(&world->players, message->client_id)->controller;
    const char *name = tr_name_text(message->function);
    const tr_function *function = tr_class_find_function(tr_class_of(controller), name);
    if (!tr_function_takes_message(function, message->value.type)) {
        tr_job_fail(job, TR_FAILURE_REFUSED, "%s has no function %s that takes a %s", tr_class_of(controller)->name,
                    name, message->value.type->name);
        if (!job->number) tr_world_log_limited(world, "a message was dropped: %s", job->error.message);
        return TR_OK;
    }
    tr_error cause = {0};
    tr_status status = tr_message_call((tr_object *)controller, function, &message->value, &cause);
    if (status != TR_OK)
        tr_job_fail(job, TR_FAILURE_REFUSED, "%s", *cause.message ? cause.message : tr_status_name(status));
    return TR_OK;
}

static void deliver_to_player(tr_job *job, tr_world *world) {
    const tr_player *player = tr_player_find(&world->players, job->message.client_id);
    tr_player_location *location = job->answer.data;
    if (location) {
        location->client_id = player->login.client_id;
        location->is_away = !player->connection && !player->arriving;
        tr_string_set(&location->name, tr_string_text(&player->login.name));
        tr_string_set(&location->world, world->name);
    }
    if (job->message.value.type) tr_world_run(world, call_controller, job);
}

void tr_message_deliver(tr_job *job, tr_world *from, tr_world *const *worlds, uint32_t count) {
    const tr_message_job *message = &job->message;
    if (message->topic.length) {
        for (uint32_t i = 0; i < count; i++) tr_topics_deliver(worlds[i], message);
        return;
    }
    tr_job_fail_if_withdrawn(job, from);
    if (job->failure != TR_FAILURE_NONE) return;
    tr_world *world = tr_worlds_find_player(worlds, count, message->client_id);
    if (world) {
        from->jobs.arriving = job;
        deliver_to_player(job, world);
        from->jobs.arriving = NULL;
    } else {
        tr_job_fail(job, TR_FAILURE_NOT_FOUND, "client %" PRIu64 " is a player of no world", message->client_id);
    }
    tr_world_finish_job(from, job);
}
