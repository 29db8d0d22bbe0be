#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "tests/sim/oracle_state.h"

enum {
    INLINE_WEIGHT_MAX = 1024,
    NOTIFY_CHECK_TICKS = 16,
    /* A connection's budget; these worlds have a few dozen things, and values of up to 35 kB. */
    MEMORY_MAX = 512 * 1024,
};

void violation(const sim_oracle *oracle, const peer *client, const thing *it, const char *format, ...) {
    char cause[300], text[400];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    snprintf(text, sizeof text, "tick %" PRIu64 ", client %d, thing %s: %s", oracle->sim->tick,
             client ? (int)((const oracle_client *)client->user)->index : -1, it ? tr_id_format(it->id).text : "-",
             cause);
    oracle->on_violation(text);
    abort();
}

sim_oracle *oracle_create(simulator *sim, violation_handler on_violation, oracle_game game) {
    sim_oracle *oracle = tr_alloc(1, sizeof *oracle);
    *oracle = (sim_oracle){.sim = sim, .on_violation = on_violation, .game = game};
    return oracle;
}

/* It destroys the simulator first, since replies that fail then still come here. */
void oracle_destroy(sim_oracle *oracle) {
    oracle_client *viewers[ORACLE_PEERS_MAX];
    uint32_t viewer_count = oracle->sim->peers.count;
    for (uint32_t i = 0; i < viewer_count; i++) viewers[i] = oracle->sim->peers.items[i]->user;
    sim_destroy(oracle->sim);
    for (uint32_t i = 0; i < viewer_count; i++) {
        tr_vector_free(&viewers[i]->groups);
        free(viewers[i]);
    }
    for (uint32_t i = 0; i < oracle->histories.count; i++) {
        tr_vector_free(&oracle->histories.items[i]->states);
        tr_vector_free(&oracle->histories.items[i]->accesses);
        free(oracle->histories.items[i]);
    }
    while (oracle->questions.count) free(tr_vector_pop(&oracle->questions));
    tr_vector_free(&oracle->questions);
    tr_vector_free(&oracle->histories);
    tr_vector_free(&oracle->calls);
    free(oracle);
}

peer *oracle_connect(sim_oracle *oracle, peer_options options) {
    oracle_client *viewer = tr_alloc(1, sizeof *viewer);
    *viewer = (oracle_client){.oracle = oracle,
                              .index = oracle->sim->peers.count,
                              .observer = options.observer,
                              .first_tick = oracle->sim->tick};
    options.listener = oracle_client_listener();
    peer *client = sim_connect(oracle->sim, &options);
    client->user = viewer;
    return client;
}

static object_history *history_of(sim_oracle *oracle, thing *it) {
    if (it->user) return it->user;
    object_history *history = it->user = tr_alloc(1, sizeof *history);
    history->thing = it;
    history->cls = it->object->cls;
    history->owed_tick = oracle->sim->tick;
    for (uint32_t i = 0; i < history->cls->property_count; i++) {
        const tr_property *property = history->cls->properties[i];
        history->conditions[i] = tr_meta_find(&property->meta, "Condition");
        void *zero = tr_alloc(1, property->type->size);
        bool is_public = !history->conditions[i] || strncmp(history->conditions[i], "Initial", strlen("Initial")) == 0;
        history->defaults[i] =
            digest_of(property->type, is_public ? value_in(history->cls->defaults, property) : zero, NULL).hash;
        free(zero);
    }
    tr_vector_push(&oracle->histories, history);
    return history;
}

void oracle_note_write(sim_oracle *oracle, thing *it, bool own_tick) {
    object_history *history = history_of(oracle, it);
    history->written = true;
    bool is_held = own_tick && it->policy.dormancy == TR_DORMANT_FOR_ALL && it->policy.flags & TR_POLICY_HOLD_WRITES;
    if (!is_held) history->owed_tick = oracle->sim->tick;
}

static void record_state(sim_oracle *oracle, object_history *history) {
    const thing *it = history->thing;
    state now = {.tick = oracle->sim->tick, .policy = it->policy};
    if (it->policy.owner) now.owner = tr_connection_user(it->policy.owner);
    uint64_t custom_bit = 1;
    for (uint32_t i = 0; i < history->cls->property_count; i++) {
        const tr_property *property = history->cls->properties[i];
        digest value = digest_of(property->type, value_in(it->object, property), NULL);
        bool is_custom = history->conditions[i] && strcmp(history->conditions[i], "Custom") == 0;
        now.hashes[i] = is_custom && it->policy.custom_off & custom_bit ? history->defaults[i] : value.hash;
        history->large |= (uint32_t)(value.weight > INLINE_WEIGHT_MAX) << i;
        custom_bit <<= is_custom;
    }
    tr_vector_push(&history->states, now);
    history->written = false;
}

static bool is_attached(const peer *client) {
    return client->connection && tr_connection_get_state(client->connection) == TR_CONNECTION_ATTACHED;
}

static void note_scope(sim_oracle *oracle, object_history *history) {
    const thing *it = history->thing;
    tick_access now = {0};
    for (uint32_t i = 0; i < oracle->sim->peers.count; i++) {
        const peer *client = oracle->sim->peers.items[i];
        if (!client->connection) continue;
        presence seen = secrecy_of(oracle, it, client);
        /* It is judged now, and the authority decides at the end of the tick, when its parent may have changed. */
        if (history->end_tick && (seen == MUST_HOLD || it->policy.parent)) seen = MAY_HOLD;
        bool is_nameable = seen != MUST_LACK || is_public(it);
        now.may_see |= (uint32_t)(seen != MUST_LACK) << i;
        now.must_see |= (uint32_t)(seen == MUST_HOLD && is_attached(client)) << i;
        now.may_name |= (uint32_t)is_nameable << i;
        history->client_records[i].was_nameable |= is_nameable;
    }
    tr_vector_push(&history->accesses, now);
}

/* A multicast is owed at least to those whom distance does not decide. */
static void note_audiences(sim_oracle *oracle, const object_history *history) {

    for (uint32_t at = oracle->calls.count; at > 0 && oracle->calls.items[at - 1].tick == oracle->sim->tick; at--) {
        sent_call *sent = &oracle->calls.items[at - 1];
        uint8_t scope = history->thing->policy.scope;
        if (sent->on != history || strcmp(sent->function, "Spark") == 0) continue;
        if (scope != TR_SCOPE_ALWAYS && scope != TR_SCOPE_OWNER) continue;

        for (uint32_t i = 0; i < oracle->sim->peers.count; i++) {
            const peer *client = oracle->sim->peers.items[i];
            if (!is_attached(client) || (sent->only_for && sent->only_for != client)) continue;
            bool is_watched = tr_connection_get_viewer(client->connection)->target == history->thing->net;
            if (history->end_tick && is_watched) continue;
            sent->owed |= (uint32_t)(presence_of(oracle, history->thing, client) == MUST_HOLD) << i;
        }
    }
}

static void close_tick_of(sim_oracle *oracle, object_history *history) {
    if (history->written ||
        history->states.items[history->states.count - 1].policy.owner != history->thing->policy.owner) {
        record_state(oracle, history);
    }
    note_scope(oracle, history);
    note_audiences(oracle, history);
}

void oracle_note_end(sim_oracle *oracle, thing *it) {
    history_of(oracle, it)->end_tick = oracle->sim->tick;
    close_tick_of(oracle, history_of(oracle, it));
}

static void check_connection(sim_oracle *oracle, const peer *client) {
    const tr_close_reason *close_reason =
        client->close_reason.text[0] ? &client->close_reason : tr_replica_set_close_reason(client->replicas);
    if (close_reason) violation(oracle, client, NULL, "the connection was closed: %s", close_reason->text);
    if (!client->connection || oracle->sim->tick % NOTIFY_CHECK_TICKS) return;
    size_t memory = tr_connection_get_stats(client->connection).memory;
    if (memory > MEMORY_MAX) violation(oracle, client, NULL, "the connection takes %zu bytes", memory);
    for (uint32_t i = 0; i < oracle->histories.count; i++)
        oracle_client_check_notified(oracle->histories.items[i], client);
}

static void note_sight(const sim_oracle *oracle, object_history *history) {
    for (uint32_t i = 0; history->thing->object && i < oracle->sim->peers.count; i++) {
        const peer *client = oracle->sim->peers.items[i];
        if (client->connection && !oracle->game.is_behind_wall(history->thing, client))
            history->client_records[i].in_sight_tick = oracle->sim->tick;
    }
}

void oracle_end_tick(sim_oracle *oracle) {
    for (uint32_t i = 0; i < oracle->histories.count; i++) note_sight(oracle, oracle->histories.items[i]);
    for (uint32_t i = 0; i < oracle->histories.count; i++) {
        if (oracle->histories.items[i]->thing->object) close_tick_of(oracle, oracle->histories.items[i]);
    }
    for (uint32_t i = 0; i < oracle->sim->peers.count; i++) {
        const peer *client = oracle->sim->peers.items[i];
        oracle_client *viewer = client->user;
        if (client->connection) tr_vector_push(&viewer->groups, tr_connection_get_viewer(client->connection)->groups);
        check_connection(oracle, client);
    }
}

void oracle_call(sim_oracle *oracle, thing *it, const char *function, tr_id about) {
    int32_t number = (int32_t)oracle->calls.count + 1;
    tr_call call = {.function = tr_class_find_function(it->object->cls, function), .self = it->object};
    call.args = (void *[]){&number, &(tr_ref){about}};
    bool is_for_owner = call.function->flags & TR_FUNCTION_CLIENT;
    tr_status status = tr_authority_call(it->world, it->net, &call, (tr_reply){0});
    bool has_no_hearer = !it->policy.owner || it->policy.scope == TR_SCOPE_NOWHERE;
    if (status != (is_for_owner && has_no_hearer ? TR_ERR_DENIED : TR_OK)) {
        violation(oracle, NULL, it, "%s gives %s", function, tr_status_name(status));
    }
    if (status != TR_OK) return;
    const peer *only_for = is_for_owner ? tr_connection_user(it->policy.owner) : NULL;
    tr_vector_push(&oracle->calls,
                   (sent_call){history_of(oracle, it), function, oracle->sim->tick, about, only_for, 0, 0});
    history_of(oracle, it)->was_told |= is_for_owner;
    if (call.function->flags & TR_FUNCTION_RELIABLE) history_of(oracle, it)->owed_tick = oracle->sim->tick;
}

static void on_answer(void *user, tr_status status, const void *result) {
    question *asked = user;
    if (status == TR_ERR_CLOSED) return;
    sim_oracle *oracle = ((const oracle_client *)asked->from->user)->oracle;
    bool is_refusal = status == TR_ERR_DENIED || status == TR_ERR_NOT_FOUND;
    bool is_right = asked->ran ? status == TR_OK && *(const int32_t *)result == -asked->number : is_refusal;
    if (asked->answered || !is_right) {
        violation(oracle, asked->from, NULL, "question %d is answered wrongly: %s", asked->number,
                  tr_status_name(status));
    }
    asked->answered = true;
    oracle->counts.replies += asked->ran;
}

void oracle_ask(peer *client, const tr_replica *replica, tr_id about) {
    sim_oracle *oracle = ((const oracle_client *)client->user)->oracle;
    question *asked = tr_alloc(1, sizeof *asked);
    *asked = (question){.from = client, .number = (int32_t)oracle->questions.count + 1};
    tr_vector_push(&oracle->questions, asked);
    const tr_function *function = tr_class_find_function(replica->cls, "Ask");
    tr_reply reply = {on_answer, asked};
    asked->answered = tr_replica_set_call(client->replicas, replica, function,
                                          (void *[]){&asked->number, &(tr_ref){about}}, reply, NULL) != TR_OK;
}

static void check_argument(sim_oracle *oracle, const peer *client, tr_id id) {
    const thing *target = sim_find(oracle->sim, id);
    if (!target) return;
    uint32_t seen_by = 0;
    for (uint64_t ago = 1; ago <= 2 * oracle->sim->options.tick_hz + 2; ago++)
        seen_by |= access_in(target->user, oracle->sim->tick - ago).may_see;
    if (!(seen_by >> ((const oracle_client *)client->user)->index & 1))
        violation(oracle, client, target, "it is resolved for a client that has not seen it lately");
    oracle->counts.resolved_arguments++;
}

tr_status oracle_on_ask(sim_oracle *oracle, tr_call *call) {
    const thing *it = sim_object_of(oracle->sim, call->self);
    question *asked = oracle->questions.items[*(const int32_t *)call->args[0] - 1];
    oracle_client *viewer = asked->from->user;
    if (it->policy.owner != asked->from->connection)
        violation(oracle, asked->from, it, "it calls on what is not its own");
    if (asked->number <= viewer->last_ask) violation(oracle, asked->from, it, "a question runs twice or out of order");
    check_argument(oracle, asked->from, ((const tr_ref *)call->args[1])->bits);
    viewer->last_ask = asked->number;
    asked->ran = true;
    *(int32_t *)call->result = -asked->number;
    return TR_OK;
}

static void check_nothing_is_owed(sim_oracle *oracle, const peer *client, uint32_t index) {
    for (uint32_t i = 0; i < oracle->calls.count; i++) {
        const sent_call *sent = &oracle->calls.items[i];
        if ((sent->owed & ~sent->heard) >> index & 1) {
            violation(oracle, client, sent->on->thing, "%s %u of tick %" PRIu64 " never ran", sent->function, i + 1,
                      sent->tick);
        }
    }
    for (uint32_t i = 0; i < oracle->questions.count; i++) {
        const question *asked = oracle->questions.items[i];
        if (asked->from == client && !asked->answered)
            violation(oracle, client, NULL, "question %u is unanswered", i + 1);
    }
}

void oracle_check_converged(sim_oracle *oracle) {
    for (uint32_t index = 0; index < oracle->sim->peers.count; index++) {
        const peer *client = oracle->sim->peers.items[index];
        if (!client->connection) continue;
        check_nothing_is_owed(oracle, client, index);
        oracle_client_check_schema(client);
        for (uint32_t i = 0; i < oracle->histories.count; i++) {
            oracle_client_check_notified(oracle->histories.items[i], client);
            oracle_client_check_converged(oracle->histories.items[i], client);
        }
    }
}

void oracle_add_counts(const sim_oracle *oracle, oracle_counts *sum) {
    sum->states += oracle->counts.states;
    sum->denied_fields += oracle->counts.denied_fields;
    sum->withheld_ids += oracle->counts.withheld_ids;
    sum->resolved_arguments += oracle->counts.resolved_arguments;
    sum->snapshots += oracle->counts.snapshots;
    sum->calls += oracle->counts.calls;
    sum->replies += oracle->counts.replies;
    sum->removals += oracle->counts.removals;
    sum->converged_copies += oracle->counts.converged_copies;
}
