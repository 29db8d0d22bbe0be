/* Incremental relevancy. One function, `evaluate`, decides for a connection and a net object. The rest of this file
 * finds the few pairs for which its answer may have changed: the grid's crossings, objects whose policy changed, sight
 * lines that opened or closed, and objects with a hook.
 *
 * When a level changes, every object enters every view at once. So a tick lets in only so many, and the rest wait in
 * their connections' entry queues. Nothing waits that is a client's own, or that a call or a client's
 * readiness needs.
 *
 * Invariant: after an update, every pair that does not wait has the answer that evaluating all of them would give. */
#include "replication/authority/relevancy.h"

#include "replication/authority/priority.h"
#include "replication/authority/publish.h"
#include "replication/authority/rpc.h"

enum { PREFETCH_STRIDE = 2 }; /* connections from one depth of prefetching to the next */

enum { PREFETCHED_MAX = 16 }; /* objects for one view */

enum { OBSERVER_ENTRIES_PER_TICK = 2048 }; /* about what a replay's checkpoint writes in one */

unsigned tr_audience_of(const tr_connection *connection, const tr_net_object *net_object) {
    const tr_policy *policy = &net_object->policy;
    unsigned audience = 0;
    if (connection->options.observer) audience |= TR_AUDIENCE_REPLAY | TR_AUDIENCE_GROUP;
    if (policy->owner == connection) audience |= TR_AUDIENCE_OWNER;
    if (policy->owner == connection && policy->flags & TR_POLICY_AUTONOMOUS) audience |= TR_AUDIENCE_AUTONOMOUS;
    if (policy->groups & connection->viewer.groups) audience |= TR_AUDIENCE_GROUP;
    if (policy->flags & TR_POLICY_PHYSICS) audience |= TR_AUDIENCE_PHYSICS;
    /* A change of audience costs a full update, so those flags count only where a condition reads them. */
    return audience & (net_object->layout->concerns | TR_AUDIENCE_OWNER | TR_AUDIENCE_AUTONOMOUS | TR_AUDIENCE_REPLAY);
}

bool tr_concerns_directly(const tr_connection *connection, tr_net_index net) {
    const tr_policy *policy = &tr_net_object_at(connection->authority, net)->policy;
    return policy->owner == connection || policy->instigator == connection || connection->viewer.target == net;
}

bool tr_needs_line_of_sight(const tr_connection *connection, tr_net_index net) {
    return tr_net_object_at(connection->authority, net)->policy.flags & TR_POLICY_LINE_OF_SIGHT &&
           !connection->options.observer && !tr_concerns_directly(connection, net);
}

static bool is_in_scope(const tr_connection *connection, tr_net_index net, bool was_in_scope, bool is_shown) {
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    const tr_policy *policy = &net_object->policy;
    if (connection->leaving || net_object->flags & TR_NET_GONE || !(net_object->flags & TR_NET_PUBLISHED)) return false;
    if (connection->options.observer) return !(policy->flags & TR_POLICY_NOT_RECORDED);
    if (policy->scope == TR_SCOPE_NOWHERE) return false;

    bool with_parent = policy->parent && tr_view_has(&connection->view, policy->parent, TR_RELEVANCY_WANTED);
    if (policy->scope == TR_SCOPE_SUBOBJECT && policy->parent) return with_parent;
    if (is_shown || with_parent || policy->scope == TR_SCOPE_ALWAYS || tr_concerns_directly(connection, net))
        return true;
    return policy->scope == TR_SCOPE_DISTANCE &&
           tr_within(connection->viewer.location, tr_net_object_location(net_object),
                     was_in_scope ? net_object->radius_m * TR_VIEW_MARGIN : net_object->radius_m);
}

tr_override tr_hook_override(const tr_connection *connection, tr_net_index net) {
    const tr_authority_host *host = &connection->authority->options.host;
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    if (!(net_object->policy.flags & TR_POLICY_OVERRIDE_HOOK) || !host->override) return TR_OVERRIDE_NONE;
    if (connection->options.observer || tr_concerns_directly(connection, net)) return TR_OVERRIDE_NONE;
    if (net_object->object) return host->override(host->user, net_object->object, (tr_connection *)connection);
    if (tr_u64_map_get(&connection->shown, net) != TR_NONE) return TR_OVERRIDE_SHOW;
    return tr_view_has(&connection->view, net, TR_RELEVANCY_ALLOWED) ? TR_OVERRIDE_NONE : TR_OVERRIDE_HIDE;
}

static void remember_shown(tr_connection *connection, tr_net_index net, bool is_shown) {
    if (is_shown) {
        tr_u64_map_put(&connection->shown, net, 0);
    } else if (connection->shown.count) {
        tr_u64_map_remove(&connection->shown, net);
    }
}

/* A sight line lasts for as long as it decides. */
static bool is_out_of_sight(tr_connection *connection, tr_net_index net, bool decides) {
    if (decides && tr_needs_line_of_sight(connection, net)) return tr_sight_hides(connection, net);
    if (connection->sight.lines.count) tr_sight_drop(connection, net);
    return false;
}

bool tr_hook_allows(const tr_connection *connection, tr_net_index net) {
    const tr_authority_host *host = &connection->authority->options.host;
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    if (!(net_object->policy.flags & TR_POLICY_RELEVANCY_HOOK) || !host->is_relevant) return true;
    if (connection->options.observer || tr_concerns_directly(connection, net)) return true;
    if (!net_object->object) return tr_view_has(&connection->view, net, TR_RELEVANCY_ALLOWED);
    return host->is_relevant(host->user, net_object->object, (tr_connection *)connection);
}

/* This only keeps the answers. The next relevancy update applies them, with the scope. */
void tr_hook_ask_early(tr_authority *authority, tr_net_index net) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    if (!(net_object->policy.flags & (TR_POLICY_RELEVANCY_HOOK | TR_POLICY_OVERRIDE_HOOK))) return;
    bool reaches_anyone =
        net_object->flags & TR_NET_RELEVANCY_DIRTY || net_object->policy.flags & TR_POLICY_OVERRIDE_HOOK;
    /* Until a new policy or a new connection has been evaluated, the watchers are not all who may be in scope. */
    for (uint32_t i = 0; i < authority->connections.count; i++) {
        tr_connection *connection = authority->connections.items[i];
        if (reaches_anyone || !connection->queried || connection->entering.count) tr_view_open(connection, net);
    }
    TR_EACH_WATCHER (watcher, authority, net) {
        uint8_t *flags = &watcher.connection->view.channels.items[watcher.channel_id].relevancy_flags;
        *flags &= (uint8_t)~TR_RELEVANCY_ALLOWED;
        tr_override override = tr_hook_override(watcher.connection, net);
        remember_shown(watcher.connection, net, override == TR_OVERRIDE_SHOW);
        if (override != TR_OVERRIDE_HIDE && tr_hook_allows(watcher.connection, net)) *flags |= TR_RELEVANCY_ALLOWED;
    }
}

bool tr_hook_makes_dormant(const tr_connection *connection, tr_net_index net) {
    const tr_authority_host *host = &connection->authority->options.host;
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    if (net_object->policy.dormancy != TR_DORMANT_PER_CONNECTION || !net_object->object || connection->options.observer)
        return false;
    return host->is_dormant && host->is_dormant(host->user, net_object->object, (tr_connection *)connection);
}

static void ask_priority_hook(tr_connection *connection, tr_net_index net, uint32_t channel_id) {
    const tr_authority_host *host = &connection->authority->options.host;
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    if (!(net_object->policy.flags & TR_POLICY_PRIORITY_HOOK)) return;
    float priority = tr_usual_priority(connection, net);
    if (host->priority && net_object->object && !connection->options.observer) {
        priority = host->priority(host->user, net_object->object, connection, priority);
    }
    tr_view_edit_rare(&connection->view, channel_id)->hook_priority = priority;
}

static void on_entered_or_left(tr_connection *connection, uint32_t channel_id, bool entered) {
    const tr_authority_host *host = &connection->authority->options.host;
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    if (entered) {
        tr_disclosure_reveal(connection, channel_id);
    } else if (net_object->flags & TR_NET_GONE) {
        channel->relevancy_flags |= TR_RELEVANCY_SAW_END;
    } else if (channel->relevancy_flags & TR_RELEVANCY_SENT) {
        tr_disclosure_note_left(connection, net_object->id);
    }
    if (net_object->policy.flags & TR_POLICY_REPORT_RELEVANCY && net_object->object && host->on_relevancy) {
        host->on_relevancy(host->user, net_object->object, connection);
    }
}

/* What has a parent comes with that. An observer waits only for what was there before it. */
static bool may_enter(tr_connection *connection, tr_net_index net) {
    tr_authority *authority = connection->authority;
    tr_net_index parent = tr_net_object_at(authority, net)->policy.parent;
    if (connection->options.observer) return !tr_entry_queue_has(&connection->entering, parent);
    if (authority->entries_left == 0) return parent || tr_concerns_directly(connection, net);
    authority->entries_left--;
    return true;
}

static void evaluate(tr_connection *connection, tr_net_index net) {
    tr_authority *authority = connection->authority;
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    uint32_t channel_id = tr_connection_find_channel(connection, net);
    unsigned before = channel_id == TR_NONE ? 0 : connection->view.channels.items[channel_id].relevancy_flags;
    tr_override override = tr_hook_override(connection, net);
    bool is_shown = override == TR_OVERRIDE_SHOW;
    bool in_scope = net_object->layout && is_in_scope(connection, net, before & TR_RELEVANCY_IN_SCOPE, is_shown);
    tr_entry_queue_remove(&connection->entering, net);
    if (channel_id == TR_NONE && in_scope && may_enter(connection, net)) channel_id = tr_view_open(connection, net);
    if (channel_id == TR_NONE && in_scope) tr_entry_queue_add(&connection->entering, net);
    if (!in_scope) remember_shown(connection, net, false);
    if (channel_id == TR_NONE) return;

    if (in_scope) remember_shown(connection, net, is_shown);
    bool is_occluded = is_out_of_sight(connection, net, in_scope && override == TR_OVERRIDE_NONE);
    bool wanted = in_scope && !is_occluded && override != TR_OVERRIDE_HIDE && tr_hook_allows(connection, net);
    unsigned flags = before & ~(unsigned)(TR_RELEVANCY_IN_SCOPE | TR_RELEVANCY_WANTED);
    if (net_object->object) flags &= ~(unsigned)TR_RELEVANCY_ALLOWED;
    flags |= (in_scope ? TR_RELEVANCY_IN_SCOPE : 0) | (wanted ? TR_RELEVANCY_WANTED | TR_RELEVANCY_ALLOWED : 0);
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    channel->relevancy_flags = (uint8_t)flags;
    bool crossed = (before ^ flags) & TR_RELEVANCY_WANTED;
    unsigned audience = wanted ? tr_audience_of(connection, net_object) : channel->audience;
    if (flags & TR_RELEVANCY_PINNED && (crossed || audience != channel->audience))
        tr_freezer_note_change(connection, channel_id);
    if (crossed) on_entered_or_left(connection, channel_id, wanted);
    if (net == connection->viewer.target) connection->holds_target = wanted;
    if (wanted) ask_priority_hook(connection, net, channel_id);

    tr_view_set_dormant(connection, channel_id, !wanted || tr_hook_makes_dormant(connection, net));
    tr_view_set_audience(connection, channel_id, audience);

    tr_net_index child = crossed ? net_object->first_child : 0;
    tr_view_update_state(connection, channel_id);
    for (; child; child = tr_net_object_at(authority, child)->next_sibling) evaluate(connection, child);
}

static void note_crossing(void *user, uint32_t net, bool inside) {
    tr_connection *connection = user;
    tr_view_prefetch_find(&connection->view, net);
    tr_vector_push(&connection->crossings, (tr_crossing){.net = net, .inside = inside});
}

/* The grid reports what may have crossed, and most of that has not. */
static void keep_true_crossings(tr_connection *connection) {
    const tr_net_channel *channels = connection->view.channels.items;
    tr_crossing *crossings = connection->crossings.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < connection->crossings.count; i++) {
        crossings[i].channel_id = tr_view_find(&connection->view, crossings[i].net);
        if (crossings[i].channel_id != TR_NONE) tr_prefetch_line(&channels[crossings[i].channel_id]);
    }
    for (uint32_t i = 0; i < connection->crossings.count; i++) {
        bool was_inside = crossings[i].channel_id != TR_NONE &&
                          channels[crossings[i].channel_id].relevancy_flags & TR_RELEVANCY_IN_SCOPE;
        if (was_inside != crossings[i].inside) crossings[kept++] = crossings[i];
    }
    connection->crossings.count = kept;
}

void tr_connection_query_interest(tr_connection *connection) {
    if (!connection->authority || connection->leaving || connection->options.observer) return;
    const tr_grid *grid = &connection->authority->grid, *dormant = &connection->authority->dormant_grid;
    float step = tr_vec3_distance(connection->viewer.location, connection->queried_from);
    if (!connection->queried || tr_grid_is_teleport(grid, step) || tr_grid_is_teleport(dormant, step)) {
        step = INFINITY;
        connection->review_all = true;
    }
    connection->queried_from = connection->viewer.location;
    tr_edge_cache_find_crossings(&connection->edge_cache, grid, connection->viewer.location, step, note_crossing,
                                 connection);
    tr_edge_cache_find_crossings(&connection->dormant_edge_cache, dormant, connection->viewer.location, step,
                                 note_crossing, connection);
    keep_true_crossings(connection);
    if (connection->sight.lines.count) tr_sight_update(connection);
}

static void evaluate_set(tr_connection *connection, const tr_u64_map *set) {
    uint32_t cursor = 0;
    for (tr_net_index net = tr_net_set_next(set, &cursor); net; net = tr_net_set_next(set, &cursor))
        evaluate(connection, net);
}

static void evaluate_on_attach(tr_connection *connection) {
    const tr_authority *authority = connection->authority;
    connection->view.origin_tick = authority->tick - 1;
    if (connection->options.observer) {
        for (tr_net_index net = 1; net < authority->net_objects.count; net++)
            tr_entry_queue_add(&connection->entering, net);
    } else {
        tr_view_reserve(&connection->view, authority->everywhere.count + connection->crossings.count);
        evaluate_set(connection, &connection->owned_objects);
        evaluate_set(connection, &authority->everywhere);
    }
}

static void update_view(tr_connection *connection) {
    tr_view *view = &connection->view;
    if (!connection->deferred)
        tr_move_cache_count_hits(&connection->authority->move_cache, connection->usual_baseline, connection->owed);
    if (connection->owed) tr_pose_tuner_note_age(&connection->authority->pose_tuner, connection->usual_baseline.age);
    tr_view_release_acked(connection);
    if (connection->relayed.backlog) tr_backpressure_note_drained(connection);
    if (!connection->queried) evaluate_on_attach(connection);
    for (uint32_t channel_id = 0; connection->review_all && channel_id < view->channels.count; channel_id++) {
        if (view->channels.items[channel_id].net) evaluate(connection, view->channels.items[channel_id].net);
    }
    if (connection->viewer.target != connection->queried_target) {
        connection->holds_target = false;
        evaluate(connection, connection->queried_target);
    }
    /* An object has no list of those who target it, so the viewer asks each tick until its target is in view. */
    if (connection->viewer.target && !connection->holds_target) evaluate(connection, connection->viewer.target);
    for (uint32_t i = 0; i < connection->crossings.count; i++) evaluate(connection, connection->crossings.items[i].net);

    /* The first query lists all that is in view, and later ones only a few. */
    if (!connection->queried) tr_vector_free(&connection->crossings);
    connection->crossings.count = 0;
    connection->queried_target = connection->viewer.target;
    connection->queried = true;
    connection->review_all = false;
}

static void evaluate_watchers(tr_authority *authority, tr_net_index net) {
    TR_EACH_WATCHER (watcher, authority, net) {
        evaluate(watcher.connection, net);
    }
}

static void evaluate_for(tr_connection *connection, const tr_authority *authority, tr_net_index net) {
    if (connection && connection->authority == authority) evaluate(connection, net);
}

static bool reaches_all(const tr_policy *policy) {
    return policy->scope == TR_SCOPE_ALWAYS || policy->flags & TR_POLICY_OVERRIDE_HOOK;
}

/* For every connection that the policy reaches by name. Those that it reaches by distance find it through the grid. */
static void evaluate_for_named(tr_authority *authority, tr_net_index net) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    evaluate_watchers(authority, net);
    evaluate_for(net_object->policy.owner, authority, net);
    evaluate_for(net_object->policy.instigator, authority, net);
    for (uint32_t i = 0; i < authority->observers.count; i++) evaluate(authority->observers.items[i], net);
    if (!net_object->policy.parent) return;
    TR_EACH_WATCHER (watcher, authority, net_object->policy.parent) evaluate(watcher.connection, net);
}

/* A view at a time, since going from one to the next is what waits for memory. */
static void evaluate_for_all(tr_authority *authority, const tr_net_index *nets, uint32_t count) {
    tr_connection *const *connections = authority->connections.items;
    for (uint32_t i = 0; count && i < authority->connections.count; i++) {
        if (i + 3 < authority->connections.count) {
            tr_connection_prefetch(connections[i + 3], TR_STEP_UPDATE_RELEVANCY, 0);
            tr_prefetch_line(connections[i + 2]->view.vacant.items);
            for (uint32_t at = 0; at < TR_MIN(count, PREFETCHED_MAX); at++)
                tr_view_prefetch_open(connections[i + 1], nets[at]);
        }
        for (uint32_t at = 0; at < count; at++) evaluate(connections[i], nets[at]);
    }
}

static void evaluate_dirty(tr_authority *authority) {
    tr_net_index *nets = authority->relevancy_dirty.items;
    uint32_t for_all = 0;
    for (uint32_t i = 0; i < authority->relevancy_dirty.count; i++) {
        tr_net_object *net_object = tr_net_object_at(authority, nets[i]);
        net_object->flags &= ~(uint32_t)TR_NET_RELEVANCY_DIRTY;
        if (reaches_all(&net_object->policy)) {
            nets[for_all++] = nets[i];
        } else {
            evaluate_for_named(authority, nets[i]);
        }
    }
    evaluate_for_all(authority, nets, for_all);
    authority->relevancy_dirty.count = 0;
}

static void evaluate_hooked(tr_authority *authority) {
    uint32_t cursor = 0;
    for (tr_net_index net = tr_net_set_next(&authority->hooked, &cursor); net;
         net = tr_net_set_next(&authority->hooked, &cursor)) {
        const tr_net_object *net_object = tr_net_object_at(authority, net);
        if (net_object->policy.flags & TR_POLICY_OVERRIDE_HOOK) {
            for (uint32_t i = 0; i < authority->connections.count; i++) evaluate(authority->connections.items[i], net);
        } else {
            evaluate_watchers(authority, net);
        }
        bool delays_writes = net_object->policy.dormancy == TR_DORMANT_PER_CONNECTION &&
                             !(net_object->policy.flags & TR_POLICY_HOLD_WRITES);
        if (delays_writes && tr_net_object_is_polled(authority, net_object)) tr_net_object_flush(authority, net);
    }
}

static void let_in(tr_connection *connection, tr_net_index net) {
    connection->authority->entries_left = 1;
    evaluate(connection, net);
    connection->authority->entries_left = 0;
}

/* With its parents, the furthest first. */
static void let_in_at_once(tr_connection *connection, tr_net_index net) {
    tr_net_index parent = tr_net_object_at(connection->authority, net)->policy.parent;
    if (parent) let_in_at_once(connection, parent);
    if (tr_entry_queue_has(&connection->entering, net)) let_in(connection, net);
}

/* What this tick's calls are on or name, and what is torn off, will have no later chance. */
static void let_in_needed(tr_connection *connection) {
    const tr_authority *authority = connection->authority;
    for (uint32_t i = 0; i < authority->outgoing.count; i++) {
        const tr_outgoing *call = &authority->outgoing.items[i];
        if (call->target && call->target != connection) continue;
        let_in_at_once(connection, call->net);
        for (uint32_t ref = call->first_ref; ref < call->first_ref + call->ref_count; ref++)
            let_in_at_once(connection, authority->outgoing_refs.items[ref].net);
    }
    for (uint32_t i = 0; i < authority->dying.count; i++) {
        tr_net_index net = authority->dying.items[i];
        if (tr_net_object_at(authority, net)->flags & TR_NET_TORN_OFF) let_in_at_once(connection, net);
    }
}

void tr_authority_slow_entries(tr_authority *authority, uint32_t factor) {
    authority->entry_slowing = factor;
}

static uint32_t half_of_entries(const tr_authority *authority) {
    return authority->options.entries_per_tick / 2 / TR_MAX(authority->entry_slowing, 1);
}

/* The first half of a tick's entries went to whoever came first. The second is shared evenly. */
static void let_in_waiting(tr_authority *authority) {
    uint32_t waiting = 0, unused = authority->entries_left;
    for (uint32_t i = 0; i < authority->connections.count; i++)
        waiting += authority->connections.items[i]->entering.count > 0;
    for (uint32_t i = 0; waiting && i < authority->connections.count; i++) {
        tr_connection *connection = authority->connections.items[i];
        uint32_t share = 1 + (half_of_entries(authority) + unused) / waiting;
        /* A client is not ready without it. */
        if (connection->entering.count)
            let_in_at_once(connection, tr_authority_find(authority, connection->player.game_state));
        if (connection->options.observer) share = TR_MIN(share, OBSERVER_ENTRIES_PER_TICK);
        for (; share > 0 && connection->entering.count; share--)
            let_in(connection, tr_entry_queue_next(&connection->entering));
        if (connection->entering.count) let_in_needed(connection);
    }
}

static void pin_for_tear_off(tr_authority *authority, tr_net_index net) {
    TR_EACH_WATCHER (watcher, authority, net) {
        unsigned relevancy_flags = watcher.connection->view.channels.items[watcher.channel_id].relevancy_flags;
        if (relevancy_flags & TR_RELEVANCY_WANTED) tr_view_pin(watcher.connection, watcher.channel_id, authority->tick);
    }
}

static void finalize_removals(tr_authority *authority) {
    for (uint32_t i = 0; i < authority->dying.count; i++) {
        tr_net_index net = authority->dying.items[i];
        if (tr_net_object_at(authority, net)->flags & TR_NET_TORN_OFF) pin_for_tear_off(authority, net);
    }
    for (uint32_t i = 0; i < authority->dying.count; i++)
        tr_net_object_finalize_removal(authority, authority->dying.items[i]);
    tr_watchers_visit_all(authority, authority->dying.items, authority->dying.count, evaluate);
    while (authority->dying.count) tr_net_object_release(authority, tr_vector_pop(&authority->dying));
    evaluate_dirty(authority);
}

void tr_authority_update_relevancy(tr_authority *authority) {
    authority->entries_left = half_of_entries(authority);
    for (uint32_t i = 0; i < authority->connections.count; i++) {
        for (unsigned depth = 0; depth < TR_PREFETCH_DEPTHS; depth++) {
            uint32_t later = i + PREFETCH_STRIDE * (TR_PREFETCH_DEPTHS - depth);
            if (later < authority->connections.count)
                tr_connection_prefetch(authority->connections.items[later], TR_STEP_UPDATE_RELEVANCY, depth);
        }
        update_view(authority->connections.items[i]);
    }
    evaluate_dirty(authority);
    evaluate_hooked(authority);
    let_in_waiting(authority);

    tr_freezer_apply(authority);
    tr_authority_send_calls(authority);
    finalize_removals(authority);
    tr_freezer_apply(authority);
    if (authority->options.host.on_relevancy_final)
        authority->options.host.on_relevancy_final(authority->options.host.user);
    authority->sight.openings.count = 0;
    tr_grid_end_tick(&authority->grid);
    tr_grid_end_tick(&authority->dormant_grid);
    authority->backpressure.backlog = 0;
    /* Backwards, since one that has finished leaving drops out of the list. */
    for (uint32_t i = authority->connections.count; i-- > 0;) {
        if (authority->connections.items[i]->relayed.backlog)
            tr_backpressure_note_backlog(authority->connections.items[i]);
        tr_large_values_advance(authority->connections.items[i]);
        tr_connection_finish_tick(authority->connections.items[i]);
    }
}
