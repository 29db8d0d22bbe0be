/* Holds each event on a client against the ledger. */
#include <inttypes.h>

#include "tests/sim/ledger.h"

/* One client's copy of one thing. */
typedef struct view {
    oracle *judge;
    const peer *client;
    const life *story;
    sighting *seen;
    const tr_replica *replica;
    uint64_t hashes[INVENTED_PROPERTIES_MAX];               /* by the server's property index */
    const tr_property *properties[INVENTED_PROPERTIES_MAX]; /* the client's; NULL for one that is never sent */
} view;

#define REQUIRE(copy, holds, ...) \
    ((holds) ? (void)0 : violation((copy)->judge, (copy)->client, (copy)->story->thing, __VA_ARGS__))

static const char *name_at(const view *copy, uint32_t property) {
    return copy->story->cls->properties[property]->name;
}

static view view_of(const peer *client, const tr_replica *replica) {
    const witness *viewer = client->user;
    const thing *it = rig_find(client->rig, replica->id);
    if (!it) violation(viewer->judge, client, NULL, "it holds an id that was never given out");
    life *story = it->user;
    view copy = {viewer->judge, client, story, &story->sightings[viewer->index], replica, {0}, {0}};
    for (uint32_t i = 0; i < story->cls->property_count; i++) {
        const tr_property *property = copy.properties[i] = tr_class_find_property(replica->cls, name_at(&copy, i));
        copy.hashes[i] = story->defaults[i];
        if (property) copy.hashes[i] = digest_of(property->type, value_in(replica->object, property), NULL).hash;
    }
    return copy;
}

static uint64_t resolved_hash(const view *copy, uint32_t index) {
    const tr_property *property = copy->properties[index];
    if (!property || !(property->type->flags & TR_TYPE_HAS_REFS)) return copy->hashes[index];
    return digest_of(property->type, value_in(copy->replica->object, property), copy->client->mirror).hash;
}

static uint32_t properties_with(const view *copy, access level, uint64_t tick) {
    uint32_t found = 0;
    for (uint32_t i = 0; i < copy->story->cls->property_count; i++) {
        found |= (uint32_t)(access_at(copy->story, i, copy->client, tick) == level) << i;
    }
    return found;
}

/* The first of `properties` in which the copy differs from the state, or -1. */
static int first_difference(const view *copy, uint32_t properties, uint32_t index) {
    for (int i = 0; properties >> i; i++) {
        if (properties >> i & 1 && copy->hashes[i] != copy->story->states.items[index].hashes[i]) return i;
    }
    return -1;
}

/* The earliest state from `first` to `last` that the copy shows in all of `properties`. There must be one. */
static uint32_t require_state(const view *copy, uint32_t properties, uint32_t first, uint32_t last,
                              const char *promise) {
    for (uint32_t index = first; index <= last; index++) {
        if (first_difference(copy, properties, index) < 0) return index;
    }
    int differing = first_difference(copy, properties, last);
    violation(copy->judge, copy->client, copy->story->thing,
              "%s: its copy of tick %" PRIu64 " fits no state from tick %" PRIu64 " on; the last differs in %s",
              promise, copy->replica->tick, copy->story->states.items[first].tick,
              differing < 0 ? "tick" : name_at(copy, differing));
    return 0;
}

static void require_defaults(const view *copy, uint32_t denied) {
    for (uint32_t i = 0; denied >> i; i++) {
        if (!(denied >> i & 1)) continue;
        REQUIRE(copy, copy->hashes[i] == copy->story->defaults[i], "it sees %s, which is denied to it",
                name_at(copy, i));
        copy->judge->tally.denied_fields++;
    }
}

static bool applies_in_parts(const view *copy, uint32_t property) {
    tr_kind kind = copy->story->cls->properties[property]->type->kind;
    return copy->story->large >> property & 1 && (kind == TR_KIND_STRUCT || kind == TR_KIND_FIXED_ARRAY);
}

/* A large value may be missing or behind, but is one that the server had. */
static void require_once_true(const view *copy, uint32_t properties) {
    for (uint32_t i = 0; properties >> i; i++) {
        if (!(properties >> i & 1) || copy->hashes[i] == copy->story->defaults[i] || applies_in_parts(copy, i))
            continue;
        require_state(copy, 1u << i, 0, copy->story->states.count - 1, "a value is real");
    }
}

static void check_state(const view *copy, bool is_spawn, uint64_t not_before_tick) {
    uint64_t tick = copy->replica->tick;
    uint32_t large = copy->story->large, denied = properties_with(copy, ACCESS_DENIED, tick);
    uint32_t initial = properties_with(copy, ACCESS_INITIAL, tick), live = properties_with(copy, ACCESS_LIVE, tick);
    uint32_t together = (is_spawn ? live | initial : live) & ~large;
    uint32_t first = TR_MAX(copy->seen->state, state_at(copy->story, not_before_tick));

    require_defaults(copy, denied);
    require_once_true(copy, (live | initial) & ~together);
    const char *promise = not_before_tick ? "a call follows its state" : "a state is real and never goes back";
    copy->seen->state = require_state(copy, together, first, TR_MAX(first, state_at(copy->story, tick)), promise);
    copy->judge->tally.states++;
}

static void on_spawn(void *user, tr_replica *replica) {
    view copy = view_of(user, replica);
    REQUIRE(&copy, !copy.seen->held, "it enters twice");
    REQUIRE(&copy, copy.seen->was_in_scope, "it enters, and was never relevant");
    copy.seen->held = true;
    check_state(&copy, true, 0);
    for (uint32_t i = 0; i < copy.story->cls->property_count; i++) {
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
    const char *name = name_at(copy, index), *condition = copy->story->conditions[index];
    bool changed = copy->hashes[index] != copy->seen->hashes[index];
    bool is_frozen = condition && strcmp(condition, "InitialOnly") == 0 && !(copy->story->large >> index & 1);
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
    for (uint32_t i = 0; i < copy.story->cls->property_count; i++) {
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
    REQUIRE(&copy, !is_final || !copy.story->thing->object, "it is removed as %s, yet lives", tr_removal_name(reason));
    if (reason == TR_REMOVAL_TORN_OFF) check_state(&copy, false, UINT64_MAX);
    copy.seen->held = false;
    copy.judge->tally.removals++;
}

static tr_status on_call(void *user, tr_replica *replica, tr_call *call) {
    view copy = view_of(user, replica);
    witness *viewer = copy.client->user;
    int32_t number = *(const int32_t *)call->args[0];
    REQUIRE(&copy, number > 0 && (uint32_t)number <= copy.judge->calls.count, "call %d was never made", number);
    sent_call *sent = &copy.judge->calls.items[number - 1];
    bool is_right = sent->on == copy.story && strcmp(sent->function, call->function->name) == 0;
    REQUIRE(&copy, is_right && copy.seen->held, "call %d runs on the wrong object or function", number);
    REQUIRE(&copy, !sent->only_for || sent->only_for == copy.client, "call %d was for another", number);
    REQUIRE(&copy, !(sent->heard >> viewer->index & 1), "call %d runs twice", number);
    sent->heard |= 1u << viewer->index;
    copy.judge->tally.calls++;
    if (!(call->function->flags & TR_FUNCTION_RELIABLE)) return TR_OK;

    REQUIRE(&copy, number > viewer->last_call, "call %d runs after call %d", number, viewer->last_call);
    viewer->last_call = number;
    check_state(&copy, false, sent->tick);
    return TR_OK;
}

tr_replica_set_listener witness_listener(void) {
    return (tr_replica_set_listener){
        .on_spawn = on_spawn, .on_update = on_update, .on_remove = on_remove, .on_call = on_call};
}

void witness_check_notified(const life *story, const peer *client) {
    const tr_replica *replica = tr_replica_set_find(client->mirror, story->thing->id);
    const witness *viewer = client->user;
    if (!replica != !story->sightings[viewer->index].held) {
        violation(viewer->judge, client, story->thing, "it came or went without an event");
    }
    if (!replica) return;
    view copy = view_of(client, replica);
    for (uint32_t i = 0; i < story->cls->property_count; i++) {
        bool is_told = copy.hashes[i] == copy.seen->hashes[i] && resolved_hash(&copy, i) == copy.seen->resolved[i];
        REQUIRE(&copy, is_told, "%s changed, resolved or lapsed without a notify", name_at(&copy, i));
    }
}

void witness_check_converged(const life *story, const peer *client) {
    const tr_replica *replica = tr_replica_set_find(client->mirror, story->thing->id);
    const oracle *judge = ((const witness *)client->user)->judge;
    if (presence_of(judge, story->thing, client) == (replica ? MUST_LACK : MUST_HOLD)) {
        violation(judge, client, story->thing, "in the end it is %s", replica ? "held in vain" : "missing");
    }
    if (!replica) return;
    view copy = view_of(client, replica);
    uint64_t now = client->rig->tick;
    require_defaults(&copy, properties_with(&copy, ACCESS_DENIED, now));
    require_state(&copy, properties_with(&copy, ACCESS_LIVE, now), state_at(story, story->owed_tick),
                  story->states.count - 1, "the client converges");
    copy.judge->tally.converged_copies++;
}
