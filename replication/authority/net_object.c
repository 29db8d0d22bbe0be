/* A net object's life, and the indexes that follow from its policy. */
#include "replication/authority/net_object.h"

#include <assert.h>

#include "replication/authority/publish.h"
#include "replication/authority/relevancy.h"

#define FREQUENCY_MIN_HZ 0.01f
#define RADIUS_MAX_M 1e9f

_Static_assert(sizeof(tr_policy) == 2 * sizeof(void *) + 40, "a policy is compared with memcmp, so it has no padding");

void tr_net_object_mark_relevancy_dirty(tr_authority *authority, tr_net_index net) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    if (!(net_object->flags & TR_NET_RELEVANCY_DIRTY)) tr_vector_push(&authority->relevancy_dirty, net);
    net_object->flags |= TR_NET_RELEVANCY_DIRTY;
}

static void unlink_from_parent(tr_authority *authority, tr_net_object *net_object) {
    if (!net_object->policy.parent) return;
    tr_net_index next = net_object->next_sibling, previous = net_object->previous_sibling;
    if (next) tr_net_object_at(authority, next)->previous_sibling = previous;
    if (previous) {
        tr_net_object_at(authority, previous)->next_sibling = next;
    } else {
        tr_net_object_at(authority, net_object->policy.parent)->first_child = next;
    }
    net_object->policy.parent = 0;
}

static void link_to_parent(tr_authority *authority, tr_net_index net, tr_net_index parent_net) {
    tr_net_object *net_object = tr_net_object_at(authority, net), *parent = tr_net_object_at(authority, parent_net);
    net_object->previous_sibling = 0;
    net_object->next_sibling = parent->first_child;
    if (parent->first_child) tr_net_object_at(authority, parent->first_child)->previous_sibling = net;
    parent->first_child = net;
}

/* Refuses a cycle, which would keep itself relevant for ever. */
static bool may_be_parent(const tr_authority *authority, tr_net_index net, tr_net_index parent) {
    if (parent >= authority->net_objects.count) return false;
    if (!tr_net_object_at(authority, parent)->layout || tr_net_object_at(authority, parent)->flags & TR_NET_GONE)
        return false;
    while (parent && parent != net) parent = tr_net_object_at(authority, parent)->policy.parent;
    return !parent;
}

static tr_connection *if_eligible(const tr_authority *authority, tr_connection *connection) {
    if (!connection || connection->leaving) return NULL;
    const tr_authority *home = connection->authority ? connection->authority : connection->owns_in;
    return !home || home == authority ? connection : NULL;
}

static tr_policy sanitize(const tr_authority *authority, tr_net_index net, tr_policy policy) {
    policy.owner = if_eligible(authority, policy.owner);
    policy.instigator = if_eligible(authority, policy.instigator);
    bool has_parent = policy.scope == TR_SCOPE_PARENT || policy.scope == TR_SCOPE_SUBOBJECT;
    if (!has_parent || !may_be_parent(authority, net, policy.parent)) policy.parent = 0;
    if (policy.scope == TR_SCOPE_DISTANCE && !tr_net_object_at(authority, net)->layout->location)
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

static void set_owned(tr_authority *authority, tr_connection *connection, tr_net_index net, bool owned_objects) {
    if (!connection) return;
    set_membership(&connection->owned_objects, net, owned_objects);
    connection->owns_in = connection->owned_objects.count ? authority : NULL;
}

static uint32_t period_of(const tr_authority *authority, float frequency_hz) {
    double ticks =
        (double)authority->options.tick_hz / (frequency_hz >= FREQUENCY_MIN_HZ ? frequency_hz : FREQUENCY_MIN_HZ);
    return (uint32_t)(TR_CLAMP(ticks, 1, UINT16_MAX) * (1 << TR_SUBTICK_BITS) + 0.5);
}

static bool has_hooks(const tr_policy *policy) {
    return policy->flags & (TR_POLICY_RELEVANCY_HOOK | TR_POLICY_OVERRIDE_HOOK | TR_POLICY_PRIORITY_HOOK) ||
           policy->dormancy == TR_DORMANT_PER_CONNECTION;
}

static bool is_dormant(const tr_policy *policy) {
    return policy->dormancy != TR_DORMANT_NEVER;
}

static void index_policy(tr_authority *authority, tr_net_index net, const tr_policy *policy) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    set_owned(authority, net_object->policy.owner, net, false);
    set_owned(authority, net_object->policy.instigator, net, false);
    set_owned(authority, policy->owner, net, true);
    set_owned(authority, policy->instigator, net, true);
    unlink_from_parent(authority, net_object);
    if (policy->parent) link_to_parent(authority, net, policy->parent);
    set_membership(&authority->everywhere, net, policy->scope == TR_SCOPE_ALWAYS);
    set_membership(&authority->hooked, net, has_hooks(policy));
    if (policy->scope != TR_SCOPE_DISTANCE || policy->dormancy != net_object->policy.dormancy) {
        tr_grid_remove(tr_net_object_grid(authority, net_object), net);
    }
    authority->stats.dormant += is_dormant(policy);
    authority->stats.dormant -= is_dormant(&net_object->policy);
    net_object->policy = *policy;
}

/* Such a change publishes the object at once, so that a new audience never gets state that was meant for the old. */
static bool changes_who_sees(const tr_policy *old, const tr_policy *new) {
    return old->owner != new->owner || old->instigator != new->instigator || old->groups != new->groups ||
           old->custom_off != new->custom_off || old->parent != new->parent || old->scope != new->scope ||
           old->dormancy != new->dormancy || old->flags != new->flags;
}

void tr_net_object_set_policy(tr_authority *authority, tr_net_index net, const tr_policy *given) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    tr_policy policy = sanitize(authority, net, *given);
    float radius_m = policy.cull_distance_m > 0 ? TR_MIN(policy.cull_distance_m, RADIUS_MAX_M) : 0;
    if (changes_who_sees(&net_object->policy, &policy) || radius_m != net_object->radius_m) {
        index_policy(authority, net, &policy);
        tr_net_object_mark_relevancy_dirty(authority, net);
        tr_authority_force(authority, net);
    }
    net_object->policy = policy;
    net_object->radius_m = radius_m;
    net_object->period_subticks = period_of(authority, policy.frequency_hz);
    net_object->slow_period_subticks = net_object->period_subticks;
    if (policy.min_frequency_hz > 0)
        net_object->slow_period_subticks =
            TR_MAX(period_of(authority, policy.min_frequency_hz), net_object->period_subticks);
}

/* The policy of a net object that is in no index. */
static const tr_policy UNINDEXED = {.scope = TR_SCOPE_NOWHERE};

static tr_shadow_field *create_shadows(tr_authority *authority, const tr_layout *layout) {
    size_t size = TR_MAX(layout->fields.count, 1) * sizeof(tr_shadow_field);
    tr_shadow_field *shadows = tr_block_take(&authority->free_shadows[layout->index], size);
    for (uint32_t i = 0; i < layout->fields.count; i++) tr_shadow_init(&shadows[i], &layout->fields.items[i]);
    return shadows;
}

tr_net_index tr_authority_add_slot(tr_authority *authority) {
    uint32_t count = authority->net_objects.count++;
    tr_vector_reserve_lines(&authority->net_objects, count + 1);
    authority->net_objects.items[count] = (tr_net_object){0};
    tr_vector_push(&authority->changed_ticks, 0);
    tr_vector_push(&authority->extras, (tr_net_object_extra){0});
    return count;
}

tr_net_index tr_authority_add(tr_authority *authority, const tr_object *object, tr_id id, const tr_policy *policy) {
    const tr_layout *layout = tr_schema_layout_of(authority->options.schema, object->cls);
    if (!layout) return 0;
    tr_net_index net =
        authority->free_nets.count ? tr_vector_pop(&authority->free_nets) : tr_authority_add_slot(authority);
    *tr_net_object_at(authority, net) = (tr_net_object){.object = object,
                                                        .layout = layout,
                                                        .shadows = create_shadows(authority, layout),
                                                        .id = id,
                                                        .policy = UNINDEXED};
    authority->changed_ticks.items[net] = 0;
    /* Until now, its id has been a secret. */
    authority->extras.items[net].was_withheld = tr_reference_index_first(&authority->references, id) != 0;
    tr_u64_map_put(&authority->net_by_id, id, net);
    authority->stats.objects++;

    tr_net_object_set_policy(authority, net, policy);
    tr_net_object_mark_relevancy_dirty(authority, net);
    tr_authority_force(authority, net);
    return net;
}

void tr_authority_remove(tr_authority *authority, tr_net_index net) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    if (!net_object->object) return;
    if (net_object->flags & (TR_NET_CALLED | TR_NET_TORN_OFF)) {
        tr_hook_ask_early(authority, net);
        tr_net_object_publish(authority, net, authority->tick + 1);
    }
    net_object->object = NULL;
    net_object->flags |= TR_NET_DYING;
    tr_vector_push(&authority->dying, net);
    tr_u64_map_remove(&authority->net_by_id, net_object->id);
    authority->stats.objects--;
}

void tr_authority_tear_off(tr_authority *authority, tr_net_index net) {
    if (tr_net_object_at(authority, net)->object) tr_net_object_at(authority, net)->flags |= TR_NET_TORN_OFF;
    tr_authority_remove(authority, net);
}

void tr_net_object_finalize_removal(tr_authority *authority, tr_net_index net) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    assert(!net_object->object && net_object->flags & TR_NET_DYING);
    net_object->flags |= TR_NET_GONE;
    net_object->active_tick = authority->tick;
    index_policy(authority, net, &UNINDEXED);
    while (net_object->first_child) {
        tr_net_object_mark_relevancy_dirty(authority, net_object->first_child);
        unlink_from_parent(authority, tr_net_object_at(authority, net_object->first_child));
    }
}

void tr_net_object_release(tr_authority *authority, tr_net_index net) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    if (!(net_object->flags & TR_NET_GONE) || net_object->watchers) return;
    const tr_layout *layout = net_object->layout;
    for (uint32_t i = 0; i < layout->fields.count; i++)
        tr_shadow_free(&net_object->shadows[i], &layout->fields.items[i]);
    tr_block_give(&authority->free_shadows[layout->index], net_object->shadows);
    assert(authority->extras.items[net].pins == 0);
    tr_reference_index_drop(&authority->references, &authority->extras.items[net].first_edge);
    tr_pose_history_end(&net_object->history, &authority->histories);
    authority->extras.items[net].is_queued_for_check = false;
    *net_object = (tr_net_object){0};
    tr_vector_push(&authority->free_nets, net);
}

void tr_authority_forget(tr_authority *authority, tr_connection *connection) {
    uint32_t cursor = 0;
    for (tr_net_index net; (net = tr_net_set_next(&connection->owned_objects, &cursor));) {
        tr_policy *policy = &tr_net_object_at(authority, net)->policy;
        if (policy->owner == connection) policy->owner = NULL;
        if (policy->instigator == connection) policy->instigator = NULL;
    }
    tr_u64_map_clear(&connection->owned_objects);
    connection->owns_in = NULL;
}
