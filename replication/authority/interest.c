/* Who should hold what. One function, `evaluate`, decides for a connection and a subject. The rest of this file finds
 * the few pairs for which its answer may have changed. */
#include "replication/authority/view.h"

enum { RESOLVE_STRIDE = 2 }; /* connections from one depth of fetching ahead to the next */

unsigned tr_audience_of(const tr_connection *connection, const tr_subject *subject) {
    const tr_policy *policy = &subject->policy;
    unsigned audience = 0;
    if (connection->options.observer) audience |= TR_AUDIENCE_REPLAY | TR_AUDIENCE_GROUP;
    if (policy->owner == connection) audience |= TR_AUDIENCE_OWNER;
    if (policy->owner == connection && policy->flags & TR_POLICY_AUTONOMOUS) audience |= TR_AUDIENCE_AUTONOMOUS;
    if (policy->groups & connection->viewer.groups) audience |= TR_AUDIENCE_GROUP;
    if (policy->flags & TR_POLICY_PHYSICS) audience |= TR_AUDIENCE_PHYSICS;
    /* A change of audience costs a full update, so those flags count only where a condition reads them. */
    return audience & (subject->layout->concerns | TR_AUDIENCE_OWNER | TR_AUDIENCE_AUTONOMOUS | TR_AUDIENCE_REPLAY);
}

bool tr_concerns_directly(const tr_connection *connection, tr_net_index net) {
    const tr_policy *policy = &tr_subject_at(connection->authority, net)->policy;
    return policy->owner == connection || policy->instigator == connection || connection->viewer.target == net;
}

static bool is_in_scope(const tr_connection *connection, tr_net_index net, bool was_in_scope) {
    const tr_subject *subject = tr_subject_at(connection->authority, net);
    const tr_policy *policy = &subject->policy;
    if (connection->leaving || subject->flags & TR_SUBJECT_GONE || !(subject->flags & TR_SUBJECT_PUBLISHED))
        return false;
    if (connection->options.observer) return !(policy->flags & TR_POLICY_NOT_RECORDED);
    if (policy->scope == TR_SCOPE_NOWHERE) return false;

    bool with_leader = policy->parent && tr_view_has(&connection->view, policy->parent, TR_STANDING_WANTED);
    if (policy->scope == TR_SCOPE_SUBOBJECT && policy->parent) return with_leader;
    if (with_leader || policy->scope == TR_SCOPE_ALWAYS || tr_concerns_directly(connection, net)) return true;
    return policy->scope == TR_SCOPE_DISTANCE &&
           tr_within(connection->viewer.location, tr_subject_location(subject),
                     was_in_scope ? subject->radius_m * TR_VIEW_MARGIN : subject->radius_m);
}

bool tr_hook_allows(const tr_connection *connection, tr_net_index net) {
    const tr_authority_host *host = &connection->authority->options.host;
    const tr_subject *subject = tr_subject_at(connection->authority, net);
    if (!(subject->policy.flags & TR_POLICY_RELEVANCY_HOOK) || !host->is_relevant) return true;
    if (connection->options.observer || tr_concerns_directly(connection, net)) return true;
    /* There is no object left to ask, so its last calls go to those who had it. */
    if (!subject->object) return tr_view_has(&connection->view, net, TR_STANDING_WANTED);
    return host->is_relevant(host->user, subject->object, (tr_connection *)connection);
}

/* This only keeps the answers. The next resolve applies the scope, as it does to any new subject. */
void tr_hook_ask_early(tr_authority *authority, tr_net_index net) {
    if (!(tr_subject_at(authority, net)->policy.flags & TR_POLICY_RELEVANCY_HOOK)) return;
    for (uint32_t i = 0; i < authority->connections.count; i++) {
        tr_connection *connection = authority->connections.items[i];
        uint32_t channel = tr_hook_allows(connection, net) ? tr_view_open(connection, net) : TR_NONE;
        if (channel != TR_NONE) connection->view.entries.items[channel].standing |= TR_STANDING_WANTED;
    }
}

bool tr_hook_puts_asleep(const tr_connection *connection, tr_net_index net) {
    const tr_authority_host *host = &connection->authority->options.host;
    const tr_subject *subject = tr_subject_at(connection->authority, net);
    if (subject->policy.dormancy != TR_DORMANT_PER_CONNECTION || !subject->object || connection->options.observer)
        return false;
    return host->is_dormant && host->is_dormant(host->user, subject->object, (tr_connection *)connection);
}

static void ask_priority_hook(tr_connection *connection, tr_net_index net, uint32_t channel) {
    const tr_authority_host *host = &connection->authority->options.host;
    const tr_subject *subject = tr_subject_at(connection->authority, net);
    if (!(subject->policy.flags & TR_POLICY_PRIORITY_HOOK)) return;
    float priority = tr_usual_priority(connection, net);
    if (host->priority && subject->object && !connection->options.observer) {
        priority = host->priority(host->user, subject->object, connection, priority);
    }
    connection->view.extras.items[channel].hook_priority = priority;
}

static void evaluate(tr_connection *connection, tr_net_index net) {
    tr_authority *authority = connection->authority;
    const tr_subject *subject = tr_subject_at(authority, net);
    uint32_t channel = tr_view_find(&connection->view, net);
    unsigned before = channel == TR_NONE ? 0 : connection->view.entries.items[channel].standing;
    bool in_scope = subject->layout && is_in_scope(connection, net, before & TR_STANDING_IN_SCOPE);
    if (channel == TR_NONE && in_scope) channel = tr_view_open(connection, net);
    if (channel == TR_NONE) return;

    bool wanted = in_scope && tr_hook_allows(connection, net);
    unsigned standing = before & ~(unsigned)(TR_STANDING_IN_SCOPE | TR_STANDING_WANTED);
    standing |= (in_scope ? TR_STANDING_IN_SCOPE : 0) | (wanted ? TR_STANDING_WANTED : 0);
    connection->view.entries.items[channel].standing = (uint8_t)standing;
    if (net == connection->viewer.target) connection->holds_target = wanted;
    if (wanted) ask_priority_hook(connection, net, channel);
    /* One that only its calls keep is frozen. */
    tr_view_set_asleep(connection, channel, !wanted || tr_hook_puts_asleep(connection, net));
    if (!(subject->flags & TR_SUBJECT_GONE))
        tr_view_set_audience(connection, channel, tr_audience_of(connection, subject));

    tr_net_index follower = (before ^ standing) & TR_STANDING_WANTED ? subject->first_follower : 0;
    tr_view_settle(connection, channel);
    for (; follower; follower = tr_subject_at(authority, follower)->next_follower) evaluate(connection, follower);
}

static void note_crossing(void *user, uint32_t net, bool inside) {
    tr_connection *connection = user;
    const tr_u64_map *channels = &connection->view.channel_by_net;
    if (channels->count) tr_prefetch_line(&channels->cells[tr_u64_map_home(channels, net)]);
    tr_vector_push(&connection->crossers, (tr_crossing){.net = net, .inside = inside});
}

/* Most of what the grid finds was on the same side before. */
static void keep_true_crossings(tr_connection *connection) {
    const tr_entry *entries = connection->view.entries.items;
    tr_crossing *crossers = connection->crossers.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < connection->crossers.count; i++) {
        crossers[i].channel = tr_view_find(&connection->view, crossers[i].net);
        if (crossers[i].channel != TR_NONE) tr_prefetch_line(&entries[crossers[i].channel]);
    }
    for (uint32_t i = 0; i < connection->crossers.count; i++) {
        bool was_inside =
            crossers[i].channel != TR_NONE && entries[crossers[i].channel].standing & TR_STANDING_IN_SCOPE;
        if (was_inside != crossers[i].inside) crossers[kept++] = crossers[i];
    }
    connection->crossers.count = kept;
}

void tr_connection_query_interest(tr_connection *connection) {
    if (!connection->authority || connection->leaving || connection->options.observer) return;
    const tr_grid *grid = &connection->authority->grid, *resting = &connection->authority->resting_grid;
    float step = tr_vec3_distance(connection->viewer.location, connection->surveyed_from);
    if (!connection->surveyed || tr_grid_is_jump(grid, step) || tr_grid_is_jump(resting, step)) {
        step = INFINITY;
        connection->review_all = true;
    }
    connection->surveyed_from = connection->viewer.location;
    tr_fringe_survey(&connection->fringe, grid, connection->viewer.location, step, note_crossing, connection);
    tr_fringe_survey(&connection->resting_fringe, resting, connection->viewer.location, step, note_crossing,
                     connection);
    keep_true_crossings(connection);
}

static void evaluate_set(tr_connection *connection, const tr_u64_map *set) {
    uint32_t cursor = 0;
    for (tr_net_index net; (net = tr_net_set_next(set, &cursor));) evaluate(connection, net);
}

static void welcome(tr_connection *connection) {
    const tr_authority *authority = connection->authority;
    evaluate_set(connection, &connection->claims);
    evaluate_set(connection, &authority->everywhere);
    for (tr_net_index net = 1; connection->options.observer && net < authority->subjects.count; net++)
        evaluate(connection, net);
}

static void update_view(tr_connection *connection) {
    tr_view *view = &connection->view;
    tr_moves_note_demand(&connection->authority->moves, connection->usual_baseline, connection->owed);
    tr_view_tidy(connection);
    if (!connection->surveyed) welcome(connection);
    for (uint32_t channel = 0; connection->review_all && channel < view->entries.count; channel++) {
        if (view->entries.items[channel].net) evaluate(connection, view->entries.items[channel].net);
    }
    if (connection->viewer.target != connection->surveyed_target) {
        connection->holds_target = false;
        evaluate(connection, connection->surveyed_target);
    }
    /* A subject does not know who would watch it, so the target is tried until it is in view. */
    if (connection->viewer.target && !connection->holds_target) evaluate(connection, connection->viewer.target);
    for (uint32_t i = 0; i < connection->crossers.count; i++) evaluate(connection, connection->crossers.items[i].net);

    connection->crossers.count = 0;
    connection->surveyed_target = connection->viewer.target;
    connection->surveyed = true;
    connection->review_all = false;
}

static void evaluate_watchers(tr_authority *authority, tr_net_index net) {
    for (uint32_t at = tr_subject_at(authority, net)->first_watcher; at;) {
        tr_watcher watcher = authority->watchers.items[at];
        evaluate(watcher.connection, net);
        at = watcher.next;
    }
}

static void evaluate_for(tr_connection *connection, const tr_authority *authority, tr_net_index net) {
    if (connection && connection->authority == authority) evaluate(connection, net);
}

/* Those who come to have it in range find it through the grid. */
static void reconsider(tr_authority *authority, tr_net_index net) {
    const tr_subject *subject = tr_subject_at(authority, net);
    evaluate_watchers(authority, net);
    evaluate_for(subject->policy.owner, authority, net);
    evaluate_for(subject->policy.instigator, authority, net);
    for (uint32_t i = 0; i < authority->observers.count; i++) evaluate(authority->observers.items[i], net);
    for (uint32_t i = 0; subject->policy.scope == TR_SCOPE_ALWAYS && i < authority->connections.count; i++) {
        evaluate(authority->connections.items[i], net);
    }
    uint32_t at = subject->policy.parent ? tr_subject_at(authority, subject->policy.parent)->first_watcher : 0;
    for (; at; at = authority->watchers.items[at].next) evaluate(authority->watchers.items[at].connection, net);
}

static void reconsider_all(tr_authority *authority) {
    for (uint32_t i = 0; i < authority->reconsidered.count; i++) {
        tr_net_index net = authority->reconsidered.items[i];
        tr_subject_at(authority, net)->flags &= ~(uint32_t)TR_SUBJECT_RECONSIDERED;
        reconsider(authority, net);
    }
    authority->reconsidered.count = 0;
}

static void pin_for_tear_off(tr_authority *authority, tr_net_index net) {
    for (uint32_t at = tr_subject_at(authority, net)->first_watcher; at; at = authority->watchers.items[at].next) {
        tr_watcher watcher = authority->watchers.items[at];
        unsigned standing = watcher.connection->view.entries.items[watcher.channel].standing;
        if (standing & TR_STANDING_WANTED) tr_view_pin(watcher.connection, watcher.channel);
    }
}

static void bury_the_dying(tr_authority *authority) {
    for (uint32_t i = 0; i < authority->dying.count; i++) {
        tr_net_index net = authority->dying.items[i];
        if (tr_subject_at(authority, net)->flags & TR_SUBJECT_TORN_OFF) pin_for_tear_off(authority, net);
    }
    for (uint32_t i = 0; i < authority->dying.count; i++) tr_subject_bury(authority, authority->dying.items[i]);
    while (authority->dying.count) {
        tr_net_index net = tr_vector_pop(&authority->dying);
        evaluate_watchers(authority, net);
        tr_subject_release(authority, net);
    }
    reconsider_all(authority);
}

void tr_authority_update_relevancy(tr_authority *authority) {
    for (uint32_t i = 0; i < authority->connections.count; i++) {
        for (unsigned depth = 0; depth < TR_PREFETCH_DEPTHS; depth++) {
            uint32_t later = i + RESOLVE_STRIDE * (TR_PREFETCH_DEPTHS - depth);
            if (later < authority->connections.count)
                tr_connection_prefetch(authority->connections.items[later], TR_STEP_UPDATE_RELEVANCY, depth);
        }
        update_view(authority->connections.items[i]);
    }
    reconsider_all(authority);
    uint32_t cursor = 0;
    for (tr_net_index net; (net = tr_net_set_next(&authority->hooked, &cursor));) evaluate_watchers(authority, net);

    tr_authority_send_calls(authority);
    bury_the_dying(authority);
    tr_grid_settle(&authority->grid);
    tr_grid_settle(&authority->resting_grid);
    /* Backwards, since one that has finished leaving drops out of the list. */
    for (uint32_t i = authority->connections.count; i-- > 0;) {
        tr_streams_advance(authority->connections.items[i]);
        tr_connection_finish_tick(authority->connections.items[i]);
    }
}
