#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "tests/sim/ledger.h"

enum {
    INLINE_WEIGHT_MAX = 1024,
    NOTIFY_CHECK_TICKS = 16,
    /* A connection's budget; these worlds have a few dozen things, and values of up to 35 kB. */
    MEMORY_MAX = 512 * 1024,
};

void violation(const oracle *judge, const peer *client, const thing *it, const char *format, ...) {
    char cause[300], text[400];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    snprintf(text, sizeof text, "tick %" PRIu64 ", client %d, thing %s: %s", judge->rig->tick,
             client ? (int)((const witness *)client->user)->index : -1, it ? tr_id_format(it->id).text : "-", cause);
    judge->on_violation(text);
    abort();
}

oracle *oracle_create(rig *sim, verdict on_violation, bool (*hook_allows)(const thing *it, const peer *client)) {
    oracle *judge = tr_alloc(1, sizeof *judge);
    *judge = (oracle){.rig = sim, .on_violation = on_violation, .hook_allows = hook_allows};
    return judge;
}

/* It destroys the rig first, since replies that fail then still come here. */
void oracle_destroy(oracle *judge) {
    witness *viewers[ORACLE_PEERS_MAX];
    uint32_t viewer_count = judge->rig->peers.count;
    for (uint32_t i = 0; i < viewer_count; i++) viewers[i] = judge->rig->peers.items[i]->user;
    rig_destroy(judge->rig);
    for (uint32_t i = 0; i < viewer_count; i++) {
        tr_vector_free(&viewers[i]->groups);
        free(viewers[i]);
    }
    for (uint32_t i = 0; i < judge->lives.count; i++) {
        tr_vector_free(&judge->lives.items[i]->states);
        free(judge->lives.items[i]);
    }
    while (judge->questions.count) free(tr_vector_pop(&judge->questions));
    tr_vector_free(&judge->questions);
    tr_vector_free(&judge->lives);
    tr_vector_free(&judge->calls);
    free(judge);
}

peer *oracle_connect(oracle *judge, peer_options options) {
    witness *viewer = tr_alloc(1, sizeof *viewer);
    *viewer = (witness){
        .judge = judge, .index = judge->rig->peers.count, .observer = options.observer, .first_tick = judge->rig->tick};
    options.listener = witness_listener();
    peer *client = rig_connect(judge->rig, &options);
    client->user = viewer;
    return client;
}

static life *life_of(oracle *judge, thing *it) {
    if (it->user) return it->user;
    life *story = it->user = tr_alloc(1, sizeof *story);
    story->thing = it;
    story->cls = it->object->cls;
    story->owed_tick = judge->rig->tick;
    for (uint32_t i = 0; i < story->cls->property_count; i++) {
        const tr_property *property = story->cls->properties[i];
        story->conditions[i] = tr_meta_find(&property->meta, "Condition");
        story->defaults[i] = digest_of(property->type, value_in(story->cls->defaults, property), NULL).hash;
    }
    tr_vector_push(&judge->lives, story);
    return story;
}

void oracle_note_write(oracle *judge, thing *it, bool routine) {
    life *story = life_of(judge, it);
    story->written = true;
    if (!routine || it->policy.dormancy != TR_DORMANT_FOR_ALL) story->owed_tick = judge->rig->tick;
}

static void record_state(oracle *judge, life *story) {
    const thing *it = story->thing;
    state now = {.tick = judge->rig->tick, .policy = it->policy};
    if (it->policy.owner) now.owner = tr_connection_user(it->policy.owner);
    uint64_t custom_bit = 1;
    for (uint32_t i = 0; i < story->cls->property_count; i++) {
        const tr_property *property = story->cls->properties[i];
        digest value = digest_of(property->type, value_in(it->object, property), NULL);
        bool is_custom = story->conditions[i] && strcmp(story->conditions[i], "Custom") == 0;
        now.hashes[i] = is_custom && it->policy.custom_off & custom_bit ? story->defaults[i] : value.hash;
        story->large |= (uint32_t)(value.weight > INLINE_WEIGHT_MAX) << i;
        custom_bit <<= is_custom;
    }
    tr_vector_push(&story->states, now);
    story->written = false;
}

static void note_scope(oracle *judge, life *story) {
    for (uint32_t i = 0; i < judge->rig->peers.count; i++) {
        const peer *client = judge->rig->peers.items[i];
        sighting *seen = &story->sightings[i];
        if (seen->was_in_scope || !client->connection) continue;
        /* Relevancy by distance follows the published location, which may be an older one. */
        bool is_placed = story->thing->policy.scope != TR_SCOPE_OWNER && story->thing->policy.scope != TR_SCOPE_NOWHERE;
        seen->was_in_scope = story->thing->world == client->world &&
                             (is_placed || presence_of(judge, story->thing, client) != MUST_LACK);
    }
}

static bool is_attached(const peer *client) {
    return client->connection && tr_connection_get_state(client->connection) == TR_CONNECTION_ATTACHED;
}

/* A multicast is owed at least to those whom distance does not decide. */
static void note_audiences(oracle *judge, const life *story) {
    /* A hook is not asked again about a thing that is removed. */
    bool goes_by_old_answers =
        story->end_tick > story->states.items[0].tick && story->thing->policy.flags & TR_POLICY_RELEVANCY_HOOK;
    for (uint32_t at = judge->calls.count; at > 0 && judge->calls.items[at - 1].tick == judge->rig->tick; at--) {
        sent_call *sent = &judge->calls.items[at - 1];
        uint8_t scope = story->thing->policy.scope;
        if (sent->on != story || strcmp(sent->function, "Spark") == 0) continue;
        if (scope != TR_SCOPE_ALWAYS && scope != TR_SCOPE_OWNER) continue;
        if (goes_by_old_answers) continue;
        for (uint32_t i = 0; i < judge->rig->peers.count; i++) {
            const peer *client = judge->rig->peers.items[i];
            if (!is_attached(client) || (sent->only_for && sent->only_for != client)) continue;
            bool is_watched = tr_connection_get_viewer(client->connection)->target == story->thing->net;
            if (story->end_tick && is_watched) continue;
            sent->owed |= (uint32_t)(presence_of(judge, story->thing, client) == MUST_HOLD) << i;
        }
    }
}

static void close_tick_of(oracle *judge, life *story) {
    if (story->written || story->states.items[story->states.count - 1].policy.owner != story->thing->policy.owner) {
        record_state(judge, story);
    }
    note_scope(judge, story);
    note_audiences(judge, story);
}

void oracle_note_end(oracle *judge, thing *it) {
    life_of(judge, it)->end_tick = judge->rig->tick;
    close_tick_of(judge, life_of(judge, it));
}

static void check_connection(oracle *judge, const peer *client) {
    const tr_close_reason *closure =
        client->closure.text[0] ? &client->closure : tr_replica_set_close_reason(client->mirror);
    if (closure) violation(judge, client, NULL, "the connection was closed: %s", closure->text);
    if (!client->connection || judge->rig->tick % NOTIFY_CHECK_TICKS) return;
    size_t memory = tr_connection_get_stats(client->connection).memory;
    if (memory > MEMORY_MAX) violation(judge, client, NULL, "the connection takes %zu bytes", memory);
    for (uint32_t i = 0; i < judge->lives.count; i++) witness_check_notified(judge->lives.items[i], client);
}

void oracle_end_tick(oracle *judge) {
    for (uint32_t i = 0; i < judge->lives.count; i++) {
        if (judge->lives.items[i]->thing->object) close_tick_of(judge, judge->lives.items[i]);
    }
    for (uint32_t i = 0; i < judge->rig->peers.count; i++) {
        const peer *client = judge->rig->peers.items[i];
        witness *viewer = client->user;
        if (client->connection) tr_vector_push(&viewer->groups, tr_connection_get_viewer(client->connection)->groups);
        check_connection(judge, client);
    }
}

void oracle_call(oracle *judge, thing *it, const char *function) {
    int32_t number = (int32_t)judge->calls.count + 1;
    tr_call call = {.function = tr_class_find_function(it->object->cls, function), .self = it->object};
    call.args = (void *[]){&number};
    bool is_for_owner = call.function->flags & TR_FUNCTION_CLIENT;
    tr_status status = tr_authority_call(it->world, it->net, &call, (tr_reply){0});
    bool has_no_hearer = !it->policy.owner || it->policy.scope == TR_SCOPE_NOWHERE;
    if (status != (is_for_owner && has_no_hearer ? TR_ERR_DENIED : TR_OK)) {
        violation(judge, NULL, it, "%s gives %s", function, tr_status_name(status));
    }
    if (status != TR_OK) return;
    const peer *only_for = is_for_owner ? tr_connection_user(it->policy.owner) : NULL;
    tr_vector_push(&judge->calls, (sent_call){life_of(judge, it), function, judge->rig->tick, only_for, 0, 0});
    if (call.function->flags & TR_FUNCTION_RELIABLE) life_of(judge, it)->owed_tick = judge->rig->tick;
}

static void on_answer(void *user, tr_status status, const void *result) {
    question *asked = user;
    if (status == TR_ERR_CLOSED) return;
    oracle *judge = ((const witness *)asked->from->user)->judge;
    bool is_refusal = status == TR_ERR_DENIED || status == TR_ERR_NOT_FOUND;
    bool is_right = asked->ran ? status == TR_OK && *(const int32_t *)result == -asked->number : is_refusal;
    if (asked->answered || !is_right) {
        violation(judge, asked->from, NULL, "question %d is answered wrongly: %s", asked->number,
                  tr_status_name(status));
    }
    asked->answered = true;
    judge->tally.replies += asked->ran;
}

void oracle_ask(peer *client, const tr_replica *replica) {
    oracle *judge = ((const witness *)client->user)->judge;
    question *asked = tr_alloc(1, sizeof *asked);
    *asked = (question){.from = client, .number = (int32_t)judge->questions.count + 1};
    tr_vector_push(&judge->questions, asked);
    const tr_function *function = tr_class_find_function(replica->cls, "Ask");
    tr_reply reply = {on_answer, asked};
    asked->answered =
        tr_replica_set_call(client->mirror, replica, function, (void *[]){&asked->number}, reply, NULL) != TR_OK;
}

tr_status oracle_on_ask(oracle *judge, tr_call *call) {
    const thing *it = rig_thing_of(judge->rig, call->self);
    question *asked = judge->questions.items[*(const int32_t *)call->args[0] - 1];
    witness *viewer = asked->from->user;
    if (it->policy.owner != asked->from->connection)
        violation(judge, asked->from, it, "it calls on what is not its own");
    if (asked->number <= viewer->last_ask) violation(judge, asked->from, it, "a question runs twice or out of order");
    viewer->last_ask = asked->number;
    asked->ran = true;
    *(int32_t *)call->result = -asked->number;
    return TR_OK;
}

static void check_nothing_is_owed(oracle *judge, const peer *client, uint32_t index) {
    for (uint32_t i = 0; i < judge->calls.count; i++) {
        const sent_call *sent = &judge->calls.items[i];
        if ((sent->owed & ~sent->heard) >> index & 1) {
            violation(judge, client, sent->on->thing, "%s %u of tick %" PRIu64 " never ran", sent->function, i + 1,
                      sent->tick);
        }
    }
    for (uint32_t i = 0; i < judge->questions.count; i++) {
        const question *asked = judge->questions.items[i];
        if (asked->from == client && !asked->answered)
            violation(judge, client, NULL, "question %u is unanswered", i + 1);
    }
}

void oracle_check_converged(oracle *judge) {
    for (uint32_t index = 0; index < judge->rig->peers.count; index++) {
        const peer *client = judge->rig->peers.items[index];
        if (!client->connection) continue;
        check_nothing_is_owed(judge, client, index);
        for (uint32_t i = 0; i < judge->lives.count; i++) {
            witness_check_notified(judge->lives.items[i], client);
            witness_check_converged(judge->lives.items[i], client);
        }
    }
}

void oracle_add_tally(const oracle *judge, oracle_tally *sum) {
    sum->states += judge->tally.states;
    sum->denied_fields += judge->tally.denied_fields;
    sum->calls += judge->tally.calls;
    sum->replies += judge->tally.replies;
    sum->removals += judge->tally.removals;
    sum->converged_copies += judge->tally.converged_copies;
}
