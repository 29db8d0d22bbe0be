/* docs/game/replication.md, restated as plainly as possible. */
#include "tests/sim/oracle_state.h"

/* The edge is blurred by quantization on the inside, and by the margin on the outside. */
#define EDGE_M 0.3f
#define MARGIN 1.1f

uint32_t state_at(const object_history *history, uint64_t tick) {
    uint32_t index = history->states.count - 1;
    while (index > 0 && history->states.items[index].tick > tick) index--;
    return index;
}

static access allowed_if(bool allowed) {
    return allowed ? ACCESS_LIVE : ACCESS_DENIED;
}

access access_at(const object_history *history, uint32_t property, const peer *client, uint64_t tick) {
    const char *condition = history->conditions[property];
    if (!condition || strcmp(condition, "Custom") == 0) return ACCESS_LIVE;
    if (history->end_tick) tick = TR_MIN(tick, history->end_tick);
    const oracle_client *viewer = client->user;
    const state *then = &history->states.items[state_at(history, tick)];
    uint64_t groups = viewer->groups.items[TR_MIN(tick - viewer->first_tick, viewer->groups.count - 1)];
    bool owner = then->owner == client, replay = viewer->observer;
    bool autonomous = owner && then->policy.flags & TR_POLICY_AUTONOMOUS;
    bool simulated_or_physics = !autonomous || then->policy.flags & TR_POLICY_PHYSICS;

    if (strcmp(condition, "InitialOnly") == 0) return ACCESS_INITIAL;
    if (strcmp(condition, "InitialOrOwner") == 0) return owner ? ACCESS_LIVE : ACCESS_INITIAL;
    if (strcmp(condition, "OwnerOnly") == 0) return allowed_if(owner);
    if (strcmp(condition, "SkipOwner") == 0) return allowed_if(!owner);
    if (strcmp(condition, "SimulatedOnly") == 0) return allowed_if(!autonomous);
    if (strcmp(condition, "AutonomousOnly") == 0) return allowed_if(autonomous);
    if (strcmp(condition, "SimulatedOrPhysics") == 0) return allowed_if(simulated_or_physics);
    if (strcmp(condition, "SimulatedOnlyNoReplay") == 0) return allowed_if(!autonomous && !replay);
    if (strcmp(condition, "SimulatedOrPhysicsNoReplay") == 0) return allowed_if(simulated_or_physics && !replay);
    if (strcmp(condition, "ReplayOrOwner") == 0) return allowed_if(replay || owner);
    if (strcmp(condition, "ReplayOnly") == 0) return allowed_if(replay);
    if (strcmp(condition, "SkipReplay") == 0) return allowed_if(!replay);
    if (strcmp(condition, "NetGroup") == 0) return allowed_if(replay || groups & then->policy.groups);
    return ACCESS_DENIED;
}

static const thing *parent_of(const thing *it) {
    for (uint32_t i = 0; it->policy.parent && i < it->sim->things.count; i++) {
        const thing *other = it->sim->things.items[i];
        if (other->object && other->world == it->world && other->net == it->policy.parent) return other;
    }
    return NULL;
}

static presence presence_by_distance(const thing *it, const tr_viewer *viewer) {
    const tr_vec3 *location = value_in(it->object, it->object->cls->properties[0]);
    float distance_m = tr_vec3_distance(*location, viewer->location), cull_m = it->policy.cull_distance_m;
    return distance_m < cull_m - EDGE_M ? MUST_HOLD : distance_m < cull_m * MARGIN + EDGE_M ? MAY_HOLD : MUST_LACK;
}

static presence presence_by_scope(const sim_oracle *oracle, const thing *it, const peer *client) {
    const tr_viewer *viewer = tr_connection_get_viewer(client->connection);
    const thing *parent = parent_of(it);
    if (it->policy.scope == TR_SCOPE_ALWAYS) return MUST_HOLD;
    if (it->policy.scope == TR_SCOPE_DISTANCE) return presence_by_distance(it, viewer);
    return it->policy.scope != TR_SCOPE_OWNER && parent ? presence_of(oracle, parent, client) : MUST_LACK;
}

static tr_override override_of(const sim_oracle *oracle, const thing *it, const peer *client) {
    return it->policy.flags & TR_POLICY_OVERRIDE_HOOK ? oracle->game.override(it, client) : TR_OVERRIDE_NONE;
}

/* The most that the override and the walls allow. Hiding may take two intervals, and showing takes no time. */
static presence presence_by_sight(const sim_oracle *oracle, const thing *it, const peer *client) {
    tr_override override = override_of(oracle, it, client);
    if (override != TR_OVERRIDE_NONE) return override == TR_OVERRIDE_SHOW ? MUST_HOLD : MUST_LACK;
    if (!(it->policy.flags & TR_POLICY_LINE_OF_SIGHT) || !oracle->game.is_behind_wall(it, client)) return MUST_HOLD;
    const object_history *history = it->user;
    uint64_t seen = history ? history->client_records[((const oracle_client *)client->user)->index].in_sight_tick : 0;
    return seen && it->sim->tick - seen < 2 * (uint64_t)oracle->game.sight_interval_ticks ? MAY_HOLD : MUST_LACK;
}

static presence lesser(presence a, presence b) {
    return a < b ? a : b;
}

presence presence_of(const sim_oracle *oracle, const thing *it, const peer *client) {
    const tr_policy *policy = &it->policy;
    if (!it->object || it->world != client->world) return MUST_LACK;
    if (((const oracle_client *)client->user)->observer)
        return policy->flags & TR_POLICY_NOT_RECORDED ? MUST_LACK : MUST_HOLD;
    if (policy->scope == TR_SCOPE_NOWHERE) return MUST_LACK;
    bool is_its_own = policy->owner == client->connection || policy->instigator == client->connection ||
                      tr_connection_get_viewer(client->connection)->target == it->net;
    if (!is_its_own && policy->flags & TR_POLICY_RELEVANCY_HOOK && !oracle->game.hook_allows(it, client))
        return MUST_LACK;
    presence most = is_its_own ? MUST_HOLD : presence_by_sight(oracle, it, client);
    bool is_subobject = policy->scope == TR_SCOPE_SUBOBJECT && parent_of(it);
    if (!is_subobject && (is_its_own || override_of(oracle, it, client) == TR_OVERRIDE_SHOW)) return MUST_HOLD;
    return lesser(most, presence_by_scope(oracle, it, client));
}

tick_access access_in(const object_history *history, uint64_t tick) {
    uint64_t index = tick - history->states.items[0].tick;
    return index < history->accesses.count ? history->accesses.items[index] : (tick_access){0};
}

static bool has_parent_scope(const thing *it) {
    return it->policy.scope == TR_SCOPE_PARENT || it->policy.scope == TR_SCOPE_SUBOBJECT;
}

presence secrecy_of(const sim_oracle *oracle, const thing *it, const peer *client) {
    if (it->world != client->world) return MUST_LACK;
    /* A removed parent's children, like the parent, are relevant as before until the tick's calls are out. */
    if (it->orphaned_tick == it->sim->tick) return MAY_HOLD;
    presence exact = presence_of(oracle, it, client);
    if (((const oracle_client *)client->user)->observer || it->policy.scope == TR_SCOPE_NOWHERE) return exact;

    bool is_its_own = it->policy.owner == client->connection || it->policy.instigator == client->connection;
    bool is_target = tr_connection_get_viewer(client->connection)->target == it->net;
    const thing *parent = has_parent_scope(it) ? parent_of(it) : NULL;
    if (!(parent && it->policy.scope == TR_SCOPE_SUBOBJECT) && (is_its_own || is_target))
        return is_its_own ? MUST_HOLD : MAY_HOLD;
    bool asks_hook = it->policy.flags & TR_POLICY_RELEVANCY_HOOK && !is_its_own && !is_target;
    if (asks_hook && !oracle->game.hook_allows(it, client)) return MUST_LACK;
    presence most = is_its_own || is_target ? MUST_HOLD : presence_by_sight(oracle, it, client);
    bool is_subobject = parent && it->policy.scope == TR_SCOPE_SUBOBJECT;
    if (!is_subobject && override_of(oracle, it, client) == TR_OVERRIDE_SHOW) return MUST_HOLD;
    if (parent) return lesser(most, secrecy_of(oracle, parent, client));
    return lesser(most, it->policy.scope == TR_SCOPE_DISTANCE ? MAY_HOLD : exact);
}

bool is_public(const thing *it) {
    if (it->policy.flags & (TR_POLICY_RELEVANCY_HOOK | TR_POLICY_OVERRIDE_HOOK | TR_POLICY_LINE_OF_SIGHT)) return false;
    if (it->orphaned_tick == it->sim->tick) return true;
    if (has_parent_scope(it)) return parent_of(it) && is_public(parent_of(it));
    return it->policy.scope == TR_SCOPE_DISTANCE || it->policy.scope == TR_SCOPE_ALWAYS;
}
