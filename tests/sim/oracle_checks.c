/* Holds each event on a client against the recorded history. */
#include <inttypes.h>

#include "proto/codec.h"
#include "tests/sim/oracle_state.h"

/* One client's copy of one thing. */
typedef struct view {
    sim_oracle *oracle;
    const peer *client;
    const object_history *history;
    client_record *seen;
    const tr_replica *replica;
    uint64_t hashes[GENERATED_PROPERTIES_MAX];               /* by the server's property index */
    const tr_property *properties[GENERATED_PROPERTIES_MAX]; /* the client's; NULL for one that is never sent */
} view;

#define REQUIRE(copy, holds, ...) \
    ((holds) ? (void)0 : violation((copy)->oracle, (copy)->client, (copy)->history->thing, __VA_ARGS__))

static const char *name_at(const view *copy, uint32_t property) {
    return copy->history->cls->properties[property]->name;
}

static view view_of(const peer *client, const tr_replica *replica) {
    const oracle_client *viewer = client->user;
    const thing *it = sim_find(client->sim, replica->id);
    if (!it) violation(viewer->oracle, client, NULL, "it holds an id that was never given out");
    object_history *history = it->user;
    view copy = {viewer->oracle, client, history, &history->client_records[viewer->index], replica, {0}, {0}};
    for (uint32_t i = 0; i < history->cls->property_count; i++) {
        const tr_property *property = copy.properties[i] = tr_class_find_property(replica->cls, name_at(&copy, i));
        copy.hashes[i] = history->defaults[i];
        if (property) copy.hashes[i] = digest_of(property->type, value_in(replica->object, property), NULL).hash;
    }
    return copy;
}

static uint64_t resolved_hash(const view *copy, uint32_t index) {
    const tr_property *property = copy->properties[index];
    if (!property || !(property->type->flags & TR_TYPE_HAS_REFS)) return copy->hashes[index];
    return digest_of(property->type, value_in(copy->replica->object, property), copy->client->replicas).hash;
}

static uint32_t properties_with(const view *copy, access level, uint64_t tick) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < copy->history->cls->property_count; i++) {
        found |= (uint32_t)(access_at(copy->history, i, copy->client, tick) == level) << i;
    }
    return found;
}

/* The first of `properties` in which the copy differs from the state, or -1. */
static int first_difference(const view *copy, uint32_t properties, uint32_t index) {
    for (int i = 0; properties >> i; i++) {
        if (properties >> i & 1 && copy->hashes[i] != copy->history->states.items[index].hashes[i]) return i;
    }
    return -1;
}

/* The earliest state from `first` to `last` that the copy shows in all of `properties`, or one past `last`. */
static uint32_t find_state(const view *copy, uint32_t properties, uint32_t first, uint32_t last) {
    while (first <= last && first_difference(copy, properties, first) >= 0) first++;
    return first;
}

static int first_not_default(const view *copy, uint32_t properties) {
    for (int i = 0; properties >> i; i++) {
        if (properties >> i & 1 && copy->hashes[i] != copy->history->defaults[i]) return i;
    }
    return -1;
}

static uint32_t require_state(const view *copy, uint32_t properties, uint32_t first, uint32_t last,
                              const char *promise) {
    uint32_t found = find_state(copy, properties, first, last);
    if (found <= last) return found;
    int differing = first_difference(copy, properties, last);
    violation(copy->oracle, copy->client, copy->history->thing,
              "%s: its copy of tick %" PRIu64 " fits no state from tick %" PRIu64 " on; the last differs in %s",
              promise, copy->replica->tick, copy->history->states.items[first].tick,
              differing < 0 ? "tick" : name_at(copy, differing));
    return 0;
}

static void require_defaults(const view *copy, uint32_t denied) {
    for (uint32_t i = 0; denied >> i; i++) {
        if (!(denied >> i & 1)) continue;
        REQUIRE(copy, copy->hashes[i] == copy->history->defaults[i], "it sees %s, which is denied to it",
                name_at(copy, i));
        copy->oracle->counts.denied_fields++;
    }
}

static bool applies_in_parts(const view *copy, uint32_t property) {
    tr_kind kind = copy->history->cls->properties[property]->type->kind;
    return copy->history->large >> property & 1 && (kind == TR_KIND_STRUCT || kind == TR_KIND_FIXED_ARRAY);
}

/* A large value may be missing or behind, but is one that the server had. */
static void require_once_true(const view *copy, uint32_t properties) {
    for (uint32_t i = 0; properties >> i; i++) {
        if (!(properties >> i & 1) || copy->hashes[i] == copy->history->defaults[i] || applies_in_parts(copy, i))
            continue;
        require_state(copy, 1u << i, 0, copy->history->states.count - 1, "a value is real");
    }
}

static uint32_t client_bit(const view *copy) {
    return 1u << ((const oracle_client *)copy->client->user)->index;
}

/* Whether the copy is the thing as the client could see it in `tick`. If `must`, anything else is a violation. */
static bool shows_tick(const view *copy, bool is_spawn, uint64_t not_before_tick, uint64_t tick, bool must) {
    uint32_t large = copy->history->large, denied = properties_with(copy, ACCESS_DENIED, tick);
    uint32_t initial = properties_with(copy, ACCESS_INITIAL, tick), live = properties_with(copy, ACCESS_LIVE, tick);
    uint32_t together = (is_spawn ? live | initial : live) & ~large;
    uint32_t first = TR_MAX(copy->seen->state, state_at(copy->history, not_before_tick <= tick ? not_before_tick : 0));
    uint32_t last = TR_MAX(first, state_at(copy->history, tick));
    if (!must && (first_not_default(copy, denied) >= 0 || find_state(copy, together, first, last) > last)) return false;

    require_defaults(copy, denied);
    require_once_true(copy, (live | initial) & ~together);
    const char *promise =
        not_before_tick ? "a call follows its state" : "a state is real, was visible, and never goes back";
    copy->seen->state = require_state(copy, together, first, last, promise);
    copy->oracle->counts.states++;
    return true;
}

/* An owner who lost the thing in the tick that gave it to them gets the call, and no values. */
static bool is_blank(const view *copy) {
    uint32_t valued = 0;
    for (uint32_t i = 0; i < copy->history->cls->property_count; i++) {
        valued |= (uint32_t)!tr_property_is_initial_only(copy->history->cls->properties[i], 0) << i;
    }
    return copy->history->was_told && first_not_default(copy, valued & ~copy->history->large) < 0;
}

/* Once the thing has left view, the copy may be of any earlier tick that may have been the last in which it was seen.
 */
static void check_state(const view *copy, bool is_spawn, uint64_t not_before_tick) {
    const object_history *history = copy->history;
    uint64_t newest = history->end_tick ? TR_MIN(copy->replica->tick, history->end_tick) : copy->replica->tick;
    uint64_t oldest = TR_MAX(history->states.items[0].tick, ((const oracle_client *)copy->client->user)->first_tick);
    not_before_tick = TR_MIN(not_before_tick, newest);
    /* Only a Client call can be made while the client does not see the thing. */
    if (!history->was_told) oldest = TR_MAX(oldest, not_before_tick);
    uint64_t last_seen = 0;
    for (uint64_t tick = newest; tick >= oldest; tick--) {
        tick_access then = access_in(history, tick);
        if (!(then.may_see & client_bit(copy))) continue;
        if (!last_seen) last_seen = tick;
        if (shows_tick(copy, is_spawn, not_before_tick, tick, false)) {
            copy->oracle->counts.snapshots += tick < newest;
            return;
        }
        if (then.must_see & client_bit(copy)) break;
    }
    if (is_blank(copy) && !(access_in(history, newest).must_see & client_bit(copy))) return;
    REQUIRE(copy, last_seen, "it has state of tick %" PRIu64 ", and was not relevant", newest);
    shows_tick(copy, is_spawn, not_before_tick, last_seen, true);
}

static void check_ids(const view *copy, const tr_type *type, const void *value) {
    if (!(type->flags & TR_TYPE_HAS_REFS)) return;
    if (type->kind == TR_KIND_REF) {
        tr_id id = ((const tr_ref *)value)->bits;
        const thing *target = sim_find(copy->client->sim, id);
        uint32_t index = ((const oracle_client *)copy->client->user)->index;
        bool is_nameable = target && ((const object_history *)target->user)->client_records[index].was_nameable;
        REQUIRE(copy, !id || tr_id_is_withheld(id) || is_nameable, "it names %s, which is a secret",
                tr_id_format(id).text);
        copy->oracle->counts.withheld_ids += tr_id_is_withheld(id);
    }
    for (uint32_t i = 0; type->element && i < tr_sequence_count(type, value); i++)
        check_ids(copy, type->element, tr_sequence_at(type, value, i));
    for (uint32_t i = 0; type->kind == TR_KIND_STRUCT && i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        check_ids(copy, member->type, (const char *)value + member->offset);
    }
}

static void check_references(const view *copy) {
    for (uint32_t i = 0; i < copy->replica->cls->property_count; i++) {
        const tr_property *property = copy->replica->cls->properties[i];
        check_ids(copy, property->type, value_in(copy->replica->object, property));
    }
}

static void on_spawn(void *user, tr_replica *replica) {
    view copy = view_of(user, replica);
    REQUIRE(&copy, !copy.seen->held, "it enters twice");
    check_references(&copy);
    copy.seen->held = true;
    check_state(&copy, true, 0);
    for (uint32_t i = 0; i < copy.history->cls->property_count; i++) {
        copy.seen->hashes[i] = copy.hashes[i];
        copy.seen->resolved[i] = resolved_hash(&copy, i);
    }
}

static bool names_item(const tr_change *change, bool is_old, uint32_t index) {
    for (uint32_t i = 0; i < change->item_count; i++) {
        if ((is_old ? change->items[i].old_index : change->items[i].index) == index) return true;
    }
    return false;
}

/* Of the items that no event names. Events do not tell of a new order in a map or a set. */
static uint64_t hash_of_unnamed(const tr_change *change, bool is_old, const tr_array *items) {
    const tr_type *type = change->property->type;
    uint64_t hash = 0;
    for (uint32_t i = 0; i < items->count; i++) {
        if (!names_item(change, is_old, i))
            hash = hash * (type->kind == TR_KIND_ARRAY ? 31 : 1) + digest_item(type, items, i);
    }
    return hash;
}

static void check_items(const view *copy, const tr_change *change) {
    tr_kind kind = change->property->type->kind;
    if (kind != TR_KIND_ARRAY && kind != TR_KIND_MAP && kind != TR_KIND_SET) return;
    const void *value = value_in(copy->replica->object, change->property);
    REQUIRE(copy, hash_of_unnamed(change, true, change->old_value) == hash_of_unnamed(change, false, value),
            "the item events of %s leave a change out", change->property->name);
}

static void check_change(const view *copy, uint32_t index, const tr_change *change) {
    const char *name = name_at(copy, index), *condition = copy->history->conditions[index];
    bool changed = copy->hashes[index] != copy->seen->hashes[index];
    bool is_frozen = condition && strcmp(condition, "InitialOnly") == 0 && !(copy->history->large >> index & 1);
    REQUIRE(copy, digest_of(change->property->type, change->old_value, NULL).hash == copy->seen->hashes[index],
            "the old value of %s is wrong", name);
    REQUIRE(copy, changed || change->property->type->flags & TR_TYPE_HAS_REFS, "%s notifies without a change", name);
    REQUIRE(copy, !changed || !is_frozen, "%s changes after the spawn", name);
    check_items(copy, change);
    copy->seen->hashes[index] = copy->hashes[index];
    copy->seen->resolved[index] = resolved_hash(copy, index);
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    view copy = view_of(user, replica);
    REQUIRE(&copy, copy.seen->held && count > 0, "an update is empty, or comes outside its life");
    check_state(&copy, false, 0);
    check_references(&copy);
    for (uint32_t i = 0; i < copy.history->cls->property_count; i++) {
        if (count > 0 && changes->property == copy.properties[i]) {
            check_change(&copy, i, changes++);
            count--;
        }
        REQUIRE(&copy, copy.hashes[i] == copy.seen->hashes[i], "%s changes without its notify", name_at(&copy, i));
    }
    REQUIRE(&copy, count == 0, "notifies are out of order");
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    view copy = view_of(user, replica);
    bool is_final = reason == TR_REMOVAL_DESTROYED || reason == TR_REMOVAL_TORN_OFF;
    REQUIRE(&copy, copy.seen->held, "it leaves twice");
    REQUIRE(&copy, !is_final || !copy.history->thing->object, "it is removed as %s, yet lives",
            tr_removal_name(reason));
    if (reason == TR_REMOVAL_TORN_OFF) check_state(&copy, false, UINT64_MAX);
    copy.seen->held = false;
    copy.oracle->counts.removals++;
}

static void check_argument(const view *copy, const sent_call *sent, tr_id id) {
    if (tr_id_is_withheld(id) || id == 0) {
        REQUIRE(copy, !id == !sent->about, "an argument is null at one end only");
        copy->oracle->counts.withheld_ids += id != 0;
        return;
    }
    REQUIRE(copy, id == sent->about, "an argument names another thing");
    const object_history *target = sim_find(copy->client->sim, id)->user;
    uint32_t named_to = access_in(target, sent->tick).may_name | access_in(target, sent->tick - 1).may_name;
    REQUIRE(copy, named_to & client_bit(copy), "a call names %s, which is a secret", tr_id_format(id).text);
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *call) {
    view copy = view_of(user, replica);
    oracle_client *viewer = copy.client->user;
    int32_t number = *(const int32_t *)call->args[0];
    REQUIRE(&copy, number > 0 && (uint32_t)number <= copy.oracle->calls.count, "call %d was never made", number);
    sent_call *sent = &copy.oracle->calls.items[number - 1];
    bool is_right = sent->on == copy.history && strcmp(sent->function, call->function->name) == 0;
    REQUIRE(&copy, is_right && copy.seen->held, "call %d runs on the wrong object or function", number);
    REQUIRE(&copy, !sent->only_for || sent->only_for == copy.client, "call %d was for another", number);
    REQUIRE(&copy, !(sent->heard >> viewer->index & 1), "call %d runs twice", number);
    check_argument(&copy, sent, ((const tr_ref *)call->args[1])->bits);
    sent->heard |= 1u << viewer->index;
    copy.oracle->counts.calls++;
    if (!(call->function->flags & TR_FUNCTION_RELIABLE)) return TR_OK;

    REQUIRE(&copy, number > viewer->last_call, "call %d runs after call %d", number, viewer->last_call);
    viewer->last_call = number;
    check_state(&copy, false, sent->tick);
    return TR_OK;
}

tr_replica_set_listener oracle_client_listener(void) {
    return (tr_replica_set_listener){
        .on_spawn = on_spawn, .on_update = on_update, .on_remove = on_remove, .on_call = on_call};
}

void oracle_client_check_notified(const object_history *history, const peer *client) {
    const tr_replica *replica = tr_replica_set_find(client->replicas, history->thing->id);
    const oracle_client *viewer = client->user;
    if (!replica != !history->client_records[viewer->index].held) {
        violation(viewer->oracle, client, history->thing, "it came or went without an event");
    }
    if (!replica) return;
    view copy = view_of(client, replica);
    for (uint32_t i = 0; i < history->cls->property_count; i++) {
        bool is_told = copy.hashes[i] == copy.seen->hashes[i] && resolved_hash(&copy, i) == copy.seen->resolved[i];
        REQUIRE(&copy, is_told, "%s changed, resolved or lapsed without a notify", name_at(&copy, i));
    }
}

/* Every id whose target the client holds has been revealed. */
static void require_resolved(const view *copy, uint32_t live) {
    const object_history *history = copy->history;
    if (state_at(history, history->owed_tick) + 1 != history->states.count) return;
    for (uint32_t i = 0; live >> i; i++) {
        const tr_property *property = history->cls->properties[i];
        if (!(live >> i & 1) || history->thing->policy.custom_off & tr_policy_custom_bit(history->cls, property))
            continue;
        if (!(property->type->flags & TR_TYPE_HAS_REFS)) continue;
        digest wanted = digest_of(property->type, value_in(history->thing->object, property), copy->client->replicas);
        REQUIRE(copy, resolved_hash(copy, i) == wanted.hash, "a reference in %s does not resolve", property->name);
    }
}

void oracle_client_check_schema(const peer *client) {
    const tr_schema *schema = tr_replica_set_get_info(client->replicas)->schema;
    tr_error error;
    tr_schema *received = schema ? tr_schema_read(tr_schema_description(schema), &error) : NULL;
    if (received && tr_schema_audit(tr_schema_registry(received), &error) != TR_OK) {
        violation(((const oracle_client *)client->user)->oracle, client, NULL, "its schema leaks: %s", error.message);
    }
    tr_schema_release(received);
}

void oracle_client_check_converged(const object_history *history, const peer *client) {
    const tr_replica *replica = tr_replica_set_find(client->replicas, history->thing->id);
    const sim_oracle *oracle = ((const oracle_client *)client->user)->oracle;
    if (presence_of(oracle, history->thing, client) == (replica ? MUST_LACK : MUST_HOLD)) {
        violation(oracle, client, history->thing, "in the end it is %s", replica ? "held in vain" : "missing");
    }
    if (!replica) return;
    view copy = view_of(client, replica);
    uint64_t now = client->sim->tick;
    require_defaults(&copy, properties_with(&copy, ACCESS_DENIED, now));
    require_state(&copy, properties_with(&copy, ACCESS_LIVE, now), state_at(history, history->owed_tick),
                  history->states.count - 1, "the client converges");
    require_resolved(&copy, properties_with(&copy, ACCESS_LIVE, now));
    copy.oracle->counts.converged_copies++;
}
