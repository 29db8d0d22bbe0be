/* Whether a client may make a call: it must own the object, and keep within the RPC's rate. */
#include "replication/authority/rpc.h"

tr_status tr_rpc_check_owner(tr_incoming_call *call) {
    const tr_authority *authority = call->connection->authority;
    uint32_t net = call->connection->leaving ? TR_NONE : tr_u64_map_get(&authority->net_by_id, call->head.id);
    if (net == TR_NONE) return tr_rpc_refuse(call, TR_DROP_UNKNOWN_OBJECT, TR_ERR_NOT_FOUND);

    const tr_net_object *net_object = tr_net_object_at(authority, net);
    /* The answer about a secret object is the same as about none. */
    bool may_know = net_object->policy.owner == call->connection ||
                    tr_disclosure_of(call->connection, net, 0) != TR_DISCLOSURE_SECRET;
    tr_status denial = may_know ? TR_ERR_DENIED : TR_ERR_NOT_FOUND;
    if (call->head.rpc < net_object->layout->rpcs.count) call->rpc = &net_object->layout->rpcs.items[call->head.rpc];
    if (!call->rpc || !(call->rpc->function->flags & TR_FUNCTION_SERVER)) {
        return tr_rpc_refuse(call, TR_DROP_NOT_SERVER_RPC, tr_fail(&call->error, denial, "it is not a Server RPC"));
    }
    if (net_object->policy.owner != call->connection || call->connection->options.observer) {
        return tr_rpc_refuse(call, TR_DROP_NOT_OWNER,
                             tr_fail(&call->error, denial, "the client does not own the object"));
    }
    call->net = net;
    return TR_OK;
}

/* GCRA, the leaky bucket as a clock. It allows a second's worth at once, and the steady rate after that. */
bool tr_rpc_take_rate_token(tr_connection *connection, const tr_rpc *rpc, uint64_t tick) {
    if (!connection->call_clocks) {
        connection->call_clocks =
            tr_alloc(tr_schema_rpc_count(connection->options.schema), sizeof *connection->call_clocks);
    }
    double tick_hz = connection->options.tick_hz;
    double spacing = tick_hz / (rpc->rate_limit_hz > 0 ? rpc->rate_limit_hz : (double)connection->options.calls_per_s);
    double now = (double)tick, *clock = &connection->call_clocks[rpc->number];
    if (*clock - now > TR_MAX(tick_hz - spacing, 0) + 1e-3) return false;
    *clock = TR_MAX(*clock, now) + spacing;
    return true;
}

/* What the client names may have gone since, so an id that does not resolve is null and no fault. So is one that it has
 * only guessed, and the two look alike. */
static tr_status lenient_ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    tr_connection *connection = user;
    (void)error;
    const tr_links *links = &connection->authority->options.host.links;
    bool resolves = links->ref_of && tr_connection_may_name(connection, id) &&
                    links->ref_of(links->user, id, target, ref, NULL) == TR_OK;
    if (!resolves) *ref = (tr_ref){0};
    return TR_OK;
}

tr_links tr_rpc_argument_links(tr_connection *connection) {
    return (tr_links){
        .registry = tr_schema_registry(connection->options.schema), .ref_of = lenient_ref_of, .user = connection};
}
