/* Where the server's own RPC calls go, and what validators say about clients' calls. */
#include <inttypes.h>
#include <stdio.h>

#include "server/world/world.h"

static tr_status run_and_reply(tr_call *call, tr_reply reply) {
    if (!reply.callback) return tr_call_run(call);
    tr_frame frame;
    tr_frame_init(&frame, call->function, NULL, NULL);
    tr_call answered = *call;
    answered.result = frame.result;
    tr_status status = tr_call_run(&answered);
    if (status == TR_OK) reply.callback(reply.user, TR_OK, frame.result);
    tr_frame_destroy(&frame);
    return status;
}

static tr_status send_to_clients(tr_world *world, const tr_call *call, tr_reply reply) {
    /* An owner written a moment ago must count. */
    for (tr_actor *at = tr_owning_actor(call->self); at; at = tr_hierarchy_parent(at, TR_HIERARCHY_OWNER))
        tr_actor_apply_writes(at);
    const tr_player_controller *owner = tr_actor_owning_player(call->self);
    tr_player *player = owner && call->function->flags & TR_FUNCTION_CLIENT ? owner->player : NULL;
    if (player && player->arriving) return tr_player_hold_call(player, call, reply);
    tr_net_index net = tr_net_of(call->self);
    return net ? tr_authority_call(world->authority, net, call, reply) : TR_ERR_STATE;
}

static const char *explain_refusal(tr_status status) {
    switch (status) {
    case TR_ERR_DENIED: return "no connected player owns it";
    case TR_ERR_STATE: return "it is not replicating";
    case TR_ERR_LIMIT: return "the arguments are too large";
    case TR_ERR_FULL: return "too many calls are waiting";
    default: return tr_status_name(status);
    }
}

tr_status tr_rpc_route(tr_call *call, tr_reply reply) {
    tr_world *world = tr_world_of(call->self);
    uint32_t flags = call->function->flags;
    TR_TRY(tr_guard_world(call->function->name, TR_CHANGES, world));
    if (!tr_is_actor_or_component(world, call->self) || flags & TR_FUNCTION_SERVER) return run_and_reply(call, reply);
    if (flags & TR_FUNCTION_MULTICAST && !tr_net_of(call->self)) return tr_call_run(call);

    /* Sent before it runs here, so that the calls which its body makes come after it. */
    tr_status status = send_to_clients(world, call, reply);
    if (status == TR_OK) return flags & TR_FUNCTION_MULTICAST ? tr_call_run(call) : TR_OK;

    tr_error error;
    tr_fail(&error, status, "%s of %s was not sent: %s", call->function->name, tr_label_of(call->self).text,
            explain_refusal(status));
    if (call->error) {
        *call->error = error;
    } else {
        tr_world_log_limited(world, "%s", error.message);
    }
    return status;
}

const tr_player_controller *tr_rpc_caller(const void *self) {
    if (TR_GUARD(TR_READS, tr_object, self) != TR_OK) return NULL;
    const tr_world *world = tr_world_of(self);
    if (world->players.giving_input) return world->players.giving_input->controller;
    return tr_controller_for(world, tr_authority_caller(world->authority));
}

void tr_world_set_reject_reason(tr_world *world, const char *format, va_list arguments) {
    char text[TR_CLOSE_TEXT_MAX + 1];
    vsnprintf(text, sizeof text, format, arguments);
    tr_string_set(&world->reject_reason, text);
}

bool tr_rpc_reject(const void *self, const char *format, ...) {
    if (TR_GUARD(TR_ENDS, tr_object, self) != TR_OK || TR_GUARD_GIVEN(format) != TR_OK) return false;
    va_list arguments;
    va_start(arguments, format);
    tr_world_set_reject_reason(tr_world_of(self), format, arguments);
    va_end(arguments);
    return false;
}

bool tr_rpc_kick(const void *self, const char *format, ...) {
    if (TR_GUARD(TR_ENDS, tr_object, self) != TR_OK || TR_GUARD_GIVEN(format) != TR_OK) return false;
    tr_world *world = tr_world_of(self);
    va_list arguments;
    va_start(arguments, format);
    tr_world_set_reject_reason(world, format, arguments);
    va_end(arguments);

    const tr_player_controller *caller = tr_rpc_caller(self);
    if (caller) tr_player_controller_kick(caller, tr_string_text(&world->reject_reason));
    return false;
}

void tr_rpc_report_problem(void *user, tr_connection *connection, const char *text) {
    tr_world *world = user;
    if (!connection) {
        tr_world_log_limited(world, "%s", text);
        return;
    }
    tr_world_log_limited(world, "client %" PRIu64 ": %s%s%s", tr_connection_client_id(connection), text,
                         world->reject_reason.length ? ": " : "", tr_string_text(&world->reject_reason));
    tr_string_set(&world->reject_reason, "");
}

typedef struct claim {
    tr_heap *heap;
    tr_ref ref;
} claim;

void *tr_ticket_for(const void *object) {
    if (TR_GUARD(TR_READS, tr_object, object) != TR_OK) return NULL;
    claim *made = tr_alloc(1, sizeof *made);
    *made = (claim){((const tr_object *)object)->heap, tr_ref_to(object)};
    return made;
}

void *tr_ticket_redeem(void *ticket) {
    if (TR_GUARD_GIVEN(ticket) != TR_OK) return NULL;
    claim redeemed = *(claim *)ticket;
    free(ticket);
    return tr_heap_edit(redeemed.heap, redeemed.ref, NULL);
}
