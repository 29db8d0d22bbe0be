/* A subject's life, and the indexes that follow from its policy. */
#include "replication/authority/view.h"

#define FREQUENCY_MIN_HZ 0.01f
#define RADIUS_MAX_M 1e9f

_Static_assert(sizeof(tr_policy) == 2 * sizeof(void *) + 40, "a policy is compared with memcmp, so it has no padding");

void tr_subject_reconsider(tr_authority *authority, tr_net_index net) {
    tr_subject *subject = tr_subject_at(authority, net);
    if (!(subject->flags & TR_SUBJECT_RECONSIDERED)) tr_vector_push(&authority->reconsidered, net);
    subject->flags |= TR_SUBJECT_RECONSIDERED;
}

static void unfollow(tr_authority *authority, tr_subject *subject) {
    if (!subject->policy.parent) return;
    tr_net_index next = subject->next_follower, previous = subject->previous_follower;
    if (next) tr_subject_at(authority, next)->previous_follower = previous;
    if (previous) {
        tr_subject_at(authority, previous)->next_follower = next;
    } else {
        tr_subject_at(authority, subject->policy.parent)->first_follower = next;
    }
    subject->policy.parent = 0;
}

static void follow(tr_authority *authority, tr_net_index net, tr_net_index leader_net) {
    tr_subject *subject = tr_subject_at(authority, net), *leader = tr_subject_at(authority, leader_net);
    subject->previous_follower = 0;
    subject->next_follower = leader->first_follower;
    if (leader->first_follower) tr_subject_at(authority, leader->first_follower)->previous_follower = net;
    leader->first_follower = net;
}

/* A ring of followers would keep itself relevant for ever. */
static bool may_follow(const tr_authority *authority, tr_net_index net, tr_net_index leader) {
    if (leader >= authority->subjects.count) return false;
    if (!tr_subject_at(authority, leader)->layout || tr_subject_at(authority, leader)->flags & TR_SUBJECT_GONE)
        return false;
    while (leader && leader != net) leader = tr_subject_at(authority, leader)->policy.parent;
    return !leader;
}

static tr_connection *if_claimable(const tr_authority *authority, tr_connection *connection) {
    if (!connection || connection->leaving) return NULL;
    const tr_authority *home = connection->authority ? connection->authority : connection->claimed_in;
    return !home || home == authority ? connection : NULL;
}

static tr_policy acceptable(const tr_authority *authority, tr_net_index net, tr_policy policy) {
    policy.owner = if_claimable(authority, policy.owner);
    policy.instigator = if_claimable(authority, policy.instigator);
    bool follows = policy.scope == TR_SCOPE_PARENT || policy.scope == TR_SCOPE_SUBOBJECT;
    if (!follows || !may_follow(authority, net, policy.parent)) policy.parent = 0;
    if (policy.scope == TR_SCOPE_DISTANCE && !tr_subject_at(authority, net)->layout->location)
        policy.scope = TR_SCOPE_ALWAYS;
    return policy;
}

static void set_membership(tr_u64_map *set, tr_net_index net, bool is_member) {
    if (is_member) {
        tr_u64_map_put(set, net, 0);
    } else {
        tr_u64_map_remove(set, net);
    }
}

static void claim(tr_authority *authority, tr_connection *connection, tr_net_index net, bool claims) {
    if (!connection) return;
    set_membership(&connection->claims, net, claims);
    connection->claimed_in = connection->claims.count ? authority : NULL;
}

static uint32_t period_of(const tr_authority *authority, float frequency_hz) {
    double ticks =
        (double)authority->options.tick_hz / (frequency_hz >= FREQUENCY_MIN_HZ ? frequency_hz : FREQUENCY_MIN_HZ);
    return (uint32_t)(TR_CLAMP(ticks, 1, UINT16_MAX) * (1 << TR_SUBTICK_BITS) + 0.5);
}

static bool has_hooks(const tr_policy *policy) {
    return policy->flags & (TR_POLICY_RELEVANCY_HOOK | TR_POLICY_PRIORITY_HOOK) ||
           policy->dormancy == TR_DORMANT_PER_CONNECTION;
}

static bool is_dormant(const tr_policy *policy) {
    return policy->dormancy != TR_DORMANT_NEVER;
}

static void index_policy(tr_authority *authority, tr_net_index net, const tr_policy *policy) {
    tr_subject *subject = tr_subject_at(authority, net);
    claim(authority, subject->policy.owner, net, false);
    claim(authority, subject->policy.instigator, net, false);
    claim(authority, policy->owner, net, true);
    claim(authority, policy->instigator, net, true);
    unfollow(authority, subject);
    if (policy->parent) follow(authority, net, policy->parent);
    set_membership(&authority->everywhere, net, policy->scope == TR_SCOPE_ALWAYS);
    set_membership(&authority->hooked, net, has_hooks(policy));
    if (policy->scope != TR_SCOPE_DISTANCE || policy->dormancy != subject->policy.dormancy) {
        tr_grid_remove(tr_subject_grid(authority, subject), net);
    }
    authority->stats.dormant += is_dormant(policy);
    authority->stats.dormant -= is_dormant(&subject->policy);
    subject->policy = *policy;
}

/* Who gets the object, or which of its fields, must go by the state that the same tick publishes. */
static bool changes_who_sees(const tr_policy *old, const tr_policy *new) {
    return old->owner != new->owner || old->instigator != new->instigator || old->groups != new->groups ||
           old->custom_off != new->custom_off || old->parent != new->parent || old->scope != new->scope ||
           old->dormancy != new->dormancy || old->flags != new->flags;
}

void tr_subject_set_policy(tr_authority *authority, tr_net_index net, const tr_policy *given) {
    tr_subject *subject = tr_subject_at(authority, net);
    tr_policy policy = acceptable(authority, net, *given);
    float radius_m = policy.cull_distance_m > 0 ? TR_MIN(policy.cull_distance_m, RADIUS_MAX_M) : 0;
    if (changes_who_sees(&subject->policy, &policy) || radius_m != subject->radius_m) {
        index_policy(authority, net, &policy);
        tr_subject_reconsider(authority, net);
        tr_authority_force(authority, net);
    }
    subject->policy = policy;
    subject->radius_m = radius_m;
    subject->period_subticks = period_of(authority, policy.frequency_hz);
    subject->slow_period_subticks = TR_MAX(period_of(authority, policy.min_frequency_hz), subject->period_subticks);
}

/* The policy of a subject that is in no index. */
static const tr_policy UNINDEXED = {.scope = TR_SCOPE_NOWHERE};

static tr_cell *create_cells(tr_authority *authority, const tr_layout *layout) {
    tr_cell_pool *pool = &authority->free_cells[layout->index];
    tr_cell *cells = pool->count ? tr_vector_pop(pool) : tr_alloc(layout->fields.count, sizeof *cells);
    for (uint32_t i = 0; i < layout->fields.count; i++) tr_cell_init(&cells[i], &layout->fields.items[i]);
    return cells;
}

tr_net_index tr_authority_add_slot(tr_authority *authority) {
    uint32_t count = authority->subjects.count++;
    tr_vector_reserve_lines(&authority->subjects, count + 1);
    authority->subjects.items[count] = (tr_subject){0};
    tr_vector_push(&authority->changed_ticks, 0);
    return count;
}

tr_net_index tr_authority_add(tr_authority *authority, const tr_object *object, tr_id id, const tr_policy *policy) {
    const tr_layout *layout = tr_schema_layout_of(authority->options.schema, object->cls);
    if (!layout) return 0;
    tr_net_index net =
        authority->free_nets.count ? tr_vector_pop(&authority->free_nets) : tr_authority_add_slot(authority);
    *tr_subject_at(authority, net) = (tr_subject){.object = object,
                                                  .layout = layout,
                                                  .cells = create_cells(authority, layout),
                                                  .id = id,
                                                  .flags = TR_SUBJECT_TOUCHED,
                                                  .policy = UNINDEXED};
    authority->changed_ticks.items[net] = 0;
    tr_u64_map_put(&authority->net_by_id, id, net);
    authority->stats.objects++;

    tr_subject_set_policy(authority, net, policy);
    tr_subject_reconsider(authority, net);
    tr_authority_force(authority, net);
    return net;
}

void tr_authority_remove(tr_authority *authority, tr_net_index net) {
    tr_subject *subject = tr_subject_at(authority, net);
    if (!subject->object) return;
    if (subject->flags & (TR_SUBJECT_CALLED | TR_SUBJECT_TORN_OFF)) {
        if (!(subject->flags & TR_SUBJECT_PUBLISHED)) tr_hook_ask_early(authority, net);
        tr_subject_publish(authority, net, authority->tick + 1);
    }
    subject->object = NULL;
    subject->flags |= TR_SUBJECT_DYING;
    tr_vector_push(&authority->dying, net);
    tr_u64_map_remove(&authority->net_by_id, subject->id);
    authority->stats.objects--;
}

void tr_authority_tear_off(tr_authority *authority, tr_net_index net) {
    if (tr_subject_at(authority, net)->object) tr_subject_at(authority, net)->flags |= TR_SUBJECT_TORN_OFF;
    tr_authority_remove(authority, net);
}

void tr_subject_bury(tr_authority *authority, tr_net_index net) {
    tr_subject *subject = tr_subject_at(authority, net);
    subject->flags |= TR_SUBJECT_GONE;
    subject->active_tick = authority->tick;
    index_policy(authority, net, &UNINDEXED);
    while (subject->first_follower) {
        tr_subject_reconsider(authority, subject->first_follower);
        unfollow(authority, tr_subject_at(authority, subject->first_follower));
    }
}

void tr_subject_release(tr_authority *authority, tr_net_index net) {
    tr_subject *subject = tr_subject_at(authority, net);
    if (!(subject->flags & TR_SUBJECT_GONE) || subject->first_watcher) return;
    const tr_layout *layout = subject->layout;
    for (uint32_t i = 0; i < layout->fields.count; i++) tr_cell_free(&subject->cells[i], &layout->fields.items[i]);
    tr_vector_push(&authority->free_cells[layout->index], subject->cells);
    tr_pose_history_end(&subject->history, &authority->histories);
    tr_subject_free_shadow(authority, net);
    *subject = (tr_subject){0};
    tr_vector_push(&authority->free_nets, net);
}

void tr_authority_forget(tr_authority *authority, tr_connection *connection) {
    uint32_t cursor = 0;
    for (tr_net_index net; (net = tr_net_set_next(&connection->claims, &cursor));) {
        tr_policy *policy = &tr_subject_at(authority, net)->policy;
        if (policy->owner == connection) policy->owner = NULL;
        if (policy->instigator == connection) policy->instigator = NULL;
    }
    tr_u64_map_clear(&connection->claims);
    connection->claimed_in = NULL;
}
