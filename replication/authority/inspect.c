#include "replication/authority/inspect.h"

#include "replication/authority/priority.h"
#include "replication/authority/publish.h"
#include "replication/authority/relevancy.h"

const char *tr_reason_name(tr_reason reason) {
    static const char *const names[] = {"current", "out_of_range", "not_relevant", "condition",
                                        "dormant", "not_due",      "over_budget",  "in_flight"};
    return names[reason];
}

/* How the fields in question stand, for one channel. */
typedef struct field_summary {
    uint64_t changed_tick;
    bool visible, switched_off, frozen, unpublished, in_transfer;
} field_summary;

static bool is_part_of(const tr_property *asked, const tr_property *property) {
    return property && (!asked || asked->index == property->index);
}

static void add_pose(field_summary *summary, const tr_net_object *net_object, const tr_property *property) {
    bool has_location = is_part_of(property, net_object->layout->location);
    bool has_rotation = is_part_of(property, net_object->layout->rotation);
    if (!has_location && !has_rotation) return;
    tr_wire_pose now = tr_net_object_current_pose(net_object), then = net_object->pose;
    summary->visible = true;
    summary->changed_tick = net_object->pose_tick;
    summary->unpublished = (has_location && (now.x != then.x || now.y != then.y || now.z != then.z)) ||
                           (has_rotation && (now.pitch != then.pitch || now.yaw != then.yaw || now.roll != then.roll));
}

static field_summary summarize(const tr_connection *connection, uint32_t channel_id, const tr_property *property) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    field_summary summary = {.visible = !property};
    tr_shadow_scratch scratch = {0};
    add_pose(&summary, net_object, property);
    for (uint32_t i = 0; i < net_object->layout->fields.count; i++) {
        const tr_field *field = &net_object->layout->fields.items[i];
        if (!is_part_of(property, field->property) || !tr_condition_shows(field->condition, channel->audience))
            continue;
        if (net_object->policy.custom_off & field->custom_bit) {
            summary.switched_off = true;
            continue;
        }
        bool differs = tr_field_has_changed(connection->authority, &net_object->shadows[i], field,
                                            tr_net_object_source(net_object, field), &scratch);
        summary.visible = true;
        summary.in_transfer |= tr_large_values_has(connection, channel_id, i);
        if (tr_condition_updates(field->condition, channel->audience)) {
            summary.changed_tick = TR_MAX(summary.changed_tick, net_object->shadows[i].changed_tick);
            summary.unpublished |= differs;
        } else if (property) {
            summary.frozen |=
                differs || net_object->shadows[i].changed_tick >
                               tr_view_tick(&connection->view, connection->view.extras.items[channel_id].since);
        }
    }
    tr_shadow_scratch_free(&scratch);
    return summary;
}

static tr_explanation because(tr_explanation explanation, tr_reason reason, const char *detail) {
    explanation.reason = reason;
    explanation.detail = detail;
    return explanation;
}

static tr_explanation explain_absence(const tr_connection *connection, tr_net_index net, tr_explanation it) {
    const tr_policy *policy = &tr_net_object_at(connection->authority, net)->policy;
    if (connection->leaving) return because(it, TR_REASON_NOT_RELEVANT, "the client is leaving this world");
    if (!(tr_net_object_at(connection->authority, net)->flags & TR_NET_PUBLISHED) || !connection->queried) {
        return because(it, TR_REASON_NOT_DUE, "the object or the client has just arrived, and the next tick decides");
    }
    if (tr_entry_queue_has(&connection->entering, net))
        return because(it, TR_REASON_NOT_DUE, "many objects have come into view at once, and it waits for its turn");
    if (tr_sight_is_hidden(connection, net))
        return because(it, TR_REASON_NOT_RELEVANT, "a wall hides it from this client");
    if (tr_view_has(&connection->view, net, TR_RELEVANCY_IN_SCOPE)) {
        return because(it, TR_REASON_NOT_RELEVANT, "the game's relevancy hook refuses this client");
    }
    if (policy->scope == TR_SCOPE_DISTANCE)
        return because(it, TR_REASON_OUT_OF_RANGE, "it is beyond its cull distance");
    if (policy->scope == TR_SCOPE_NOWHERE) return because(it, TR_REASON_NOT_RELEVANT, "it replicates only to replays");
    if (!policy->parent) return because(it, TR_REASON_NOT_RELEVANT, "it is hidden, or relevant only to its owner");

    tr_explanation parent = tr_connection_explain(connection, policy->parent, NULL);
    it.distance_m = parent.distance_m;
    it.cull_distance_m = parent.cull_distance_m;
    return because(it, parent.reason == TR_REASON_OUT_OF_RANGE ? parent.reason : TR_REASON_NOT_RELEVANT,
                   "it follows the relevancy of an actor that this client does not get");
}

static tr_explanation explain_channel(const tr_connection *connection, const tr_net_channel *channel,
                                      field_summary fields, tr_explanation it) {
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    bool behind =
        channel->state == TR_CHANNEL_FULL || fields.changed_tick > tr_view_tick(&connection->view, channel->acked);
    bool unsent =
        channel->send_flags & TR_SEND_OWED || fields.changed_tick > tr_view_tick(&connection->view, channel->sent);
    bool pending = net_object->flags & TR_NET_PENDING;

    if (!fields.visible && fields.switched_off)
        return because(it, TR_REASON_CONDITION, "the game has switched its custom condition off");
    if (!fields.visible) return because(it, TR_REASON_CONDITION, "its condition excludes this client");
    if (fields.frozen)
        return because(it, TR_REASON_CONDITION, "its condition sends only the value that it had on arrival");
    if (behind && unsent &&
        tr_channel_is_owed(&connection->view, channel, connection->authority->changed_ticks.items[channel->net])) {
        if (!connection->deferred) return because(it, TR_REASON_IN_FLIGHT, "it waits for its actor to arrive");
        return because(it, TR_REASON_OVER_BUDGET, "it is owed, and updates of higher priority used the budget");
    }
    if (channel->send_flags & TR_SEND_DORMANT &&
        (fields.unpublished || fields.changed_tick > tr_view_tick(&connection->view, channel->sent))) {
        return because(it, TR_REASON_DORMANT, "the game's dormancy hook keeps it dormant for this client");
    }
    if (fields.unpublished && !pending && net_object->flags & TR_NET_HOLDS_WRITES) {
        return because(it, TR_REASON_DORMANT,
                       "it is dormant, and holds what its own tick wrote until a flush or a wake");
    }
    if (fields.unpublished && pending)
        return because(it, TR_REASON_NOT_DUE, "it has changed, and waits for its update frequency");
    if (fields.unpublished)
        return because(it, TR_REASON_NOT_DUE, "it was written since the last tick, or through a kept pointer");
    if (fields.in_transfer || (behind && channel->send_flags & TR_SEND_LARGE_UPDATE))
        return because(it, TR_REASON_IN_FLIGHT, "it is large, and is being sent in fragments");
    if (behind) return because(it, TR_REASON_IN_FLIGHT, "it has been sent, and is not yet acknowledged");
    return because(it, TR_REASON_CURRENT, "the client has acknowledged the current value");
}

static uint64_t ticks_unsent(const tr_connection *connection, uint32_t channel_id) {
    const tr_view *view = &connection->view;
    return connection->authority->tick - TR_MAX(tr_view_tick(view, tr_view_read(view, channel_id).sent),
                                                tr_view_tick(view, view->extras.items[channel_id].since));
}

tr_explanation tr_connection_explain(const tr_connection *connection, tr_net_index net, const tr_property *property) {
    const tr_authority *authority = connection->authority;
    tr_explanation it = {.rate = tr_link_get_stats(connection->link)->rate, .deferred = connection->deferred};
    if (!authority) return because(it, TR_REASON_NOT_RELEVANT, "the client is in no world");
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    it.tick = authority->tick;
    if (!net_object->object)
        return because(it, TR_REASON_NOT_RELEVANT, "its class does not replicate, or it was torn off");

    uint32_t period = tr_net_object_period(authority, net_object, authority->tick);
    it.distance_m = tr_vec3_distance(connection->viewer.location, tr_net_object_location(net_object));
    it.cull_distance_m = net_object->radius_m;
    it.frequency_hz = (float)authority->options.tick_hz * (1 << TR_SUBTICK_BITS) / (float)period;
    it.due_tick = (net_object->compared_subtick + period + (1 << TR_SUBTICK_BITS) - 1) >> TR_SUBTICK_BITS;
    it.audience = tr_audience_of(connection, net_object);
    if (!tr_view_has(&connection->view, net, TR_RELEVANCY_WANTED)) return explain_absence(connection, net, it);

    uint32_t channel_id = tr_view_find(&connection->view, net);
    tr_net_channel channel = tr_view_read(&connection->view, channel_id);
    field_summary fields = summarize(connection, channel_id, property);
    it.priority = tr_channel_priority(connection, channel_id);
    if (connection->view.blocks.items[channel_id / TR_BLOCK_CHANNELS].waiting & tr_channel_bit(channel_id))
        it.accumulated = it.priority * (float)TR_MAX(ticks_unsent(connection, channel_id), 1);
    it.changed_tick = fields.changed_tick;
    it.sent_tick = tr_view_tick(&connection->view, channel.sent);
    it.acked_tick = tr_view_tick(&connection->view, channel.acked);
    return explain_channel(connection, &channel, fields, it);
}

bool tr_connection_next_held(const tr_connection *connection, uint32_t *cursor, tr_held_object *held) {
    const tr_authority *authority = connection->authority;
    while (authority && *cursor < connection->view.channels.count) {
        uint32_t channel_id = (*cursor)++;
        tr_net_channel channel = tr_view_read(&connection->view, channel_id);
        const tr_net_object *net_object = tr_net_object_at(authority, channel.net);
        if (!(channel.relevancy_flags & TR_RELEVANCY_WANTED) || !net_object->object) continue;
        bool owed = tr_channel_is_owed(&connection->view, &channel, authority->changed_ticks.items[channel.net]);
        *held = (tr_held_object){net_object->object, channel.net, net_object->id, owed,
                                 owed ? ticks_unsent(connection, channel_id) : 0};
        return true;
    }
    return false;
}

static size_t memory_of(const tr_connection *connection) {
    const tr_view *view = &connection->view;
    size_t rare_blocks = 0;
    for (uint32_t i = 0; i < view->blocks.count; i++) rare_blocks += view->blocks.items[i].rare != NULL;
    size_t lists = (size_t)view->channel_by_net.capacity + view->pinned.capacity + view->removed.capacity +
                   3 * (size_t)connection->crossings.capacity;
    return sizeof *connection +
           ((size_t)connection->edge_cache.blocks.capacity + connection->dormant_edge_cache.blocks.capacity) *
               sizeof(tr_edge_block) +
           tr_link_memory(connection->link) + tr_large_values_memory(connection->large_values) +
           (size_t)view->channels.capacity * TR_CHANNEL_SIZE + view->blocks.capacity * sizeof(tr_channel_block) +
           connection->log.items.capacity * sizeof(tr_sent_item) +
           rare_blocks * TR_BLOCK_CHANNELS * sizeof(tr_channel_rare) +
           connection->owned_objects.capacity * sizeof(tr_u64_map_cell) + lists * sizeof(uint32_t) +
           connection->log.packets.capacity * sizeof(tr_sent_packet) + connection->message.capacity +
           connection->sight.lines.capacity * sizeof(tr_sight_line);
}

static bool channel_is_caught_up(const tr_connection *connection, const tr_net_channel *channel) {
    const tr_authority *authority = connection->authority;
    if (channel->state == TR_CHANNEL_IDLE) return true;
    if (channel->state != TR_CHANNEL_OPEN || channel->send_flags & TR_SEND_LARGE_UPDATE ||
        channel->relevancy_flags & TR_RELEVANCY_PINNED)
        return false;
    if (channel->send_flags & TR_SEND_OUT_OF_BAND && !(channel->send_flags & TR_SEND_DORMANT)) return false;
    uint64_t changed_tick = authority->changed_ticks.items[channel->net];
    bool awaits_poll = changed_tick > tr_view_tick(&connection->view, channel->sent) &&
                       !(tr_net_object_at(authority, channel->net)->policy.flags & TR_POLICY_HOLD_WRITES);
    return !awaits_poll && !tr_channel_is_owed(&connection->view, channel, changed_tick);
}

tr_connection_stats tr_connection_get_stats(const tr_connection *connection) {
    tr_connection_stats stats = {
        .deferred = connection->deferred, .updates = connection->updates, .memory = memory_of(connection)};
    stats.caught_up = connection->log.first_packet == connection->log.packets.count && !connection->player_owed &&
                      tr_link_reliable_consumed(connection->link) == tr_link_reliable_sent(connection->link) &&
                      tr_large_values_are_idle(connection->large_values) &&
                      (!connection->authority || connection->queried) && !tr_connection_awaits_entries(connection);
    for (uint32_t channel_id = 0; connection->authority && channel_id < connection->view.channels.count; channel_id++) {
        tr_net_channel channel = tr_view_read(&connection->view, channel_id);
        stats.held += !!(channel.relevancy_flags & TR_RELEVANCY_WANTED);
        stats.caught_up &= channel_is_caught_up(connection, &channel);
    }
    return stats;
}

bool tr_connection_awaits_entries(const tr_connection *connection) {
    return connection->entering.count > 0;
}

bool tr_authority_is_idle(const tr_authority *authority) {
    return !authority->pending.count && !authority->relevancy_dirty.count && !authority->dying.count &&
           !authority->outgoing.count && !authority->gradual.jobs.count;
}

static tr_expectation expected_by_scope(const tr_connection *connection, tr_net_index net, bool is_shown) {
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    const tr_policy *policy = &net_object->policy;
    if (policy->scope == TR_SCOPE_NOWHERE) return TR_EXPECT_ABSENT;
    if (policy->scope == TR_SCOPE_SUBOBJECT && policy->parent) return tr_connection_expects(connection, policy->parent);
    if (is_shown || policy->scope == TR_SCOPE_ALWAYS || tr_concerns_directly(connection, net)) return TR_EXPECT_PRESENT;
    if (policy->parent) return tr_connection_expects(connection, policy->parent);
    if (policy->scope != TR_SCOPE_DISTANCE) return TR_EXPECT_ABSENT;

    tr_vec3 viewer = connection->viewer.location, location = tr_net_object_location(net_object);
    if (!tr_within(viewer, location, net_object->radius_m * TR_VIEW_MARGIN)) return TR_EXPECT_ABSENT;
    return tr_within(viewer, location, net_object->radius_m) ? TR_EXPECT_PRESENT : TR_EXPECT_EITHER;
}

tr_expectation tr_connection_expects(const tr_connection *connection, tr_net_index net) {
    if (!connection->authority || connection->leaving) return TR_EXPECT_ABSENT;
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    if (!net_object->object) return TR_EXPECT_ABSENT;
    if (connection->options.observer)
        return net_object->policy.flags & TR_POLICY_NOT_RECORDED ? TR_EXPECT_ABSENT : TR_EXPECT_PRESENT;
    tr_override override = tr_hook_override(connection, net);
    tr_expectation expectation = expected_by_scope(connection, net, override == TR_OVERRIDE_SHOW);
    if (expectation == TR_EXPECT_ABSENT || override == TR_OVERRIDE_HIDE || !tr_hook_allows(connection, net))
        return TR_EXPECT_ABSENT;
    if (override == TR_OVERRIDE_SHOW || !tr_needs_line_of_sight(connection, net)) return expectation;
    if (tr_sight_is_hidden(connection, net)) return TR_EXPECT_ABSENT;
    return tr_sight_is_occluded(connection, net) ? TR_EXPECT_EITHER : expectation;
}

static void add_candidate(void *set, uint32_t net, bool is_inside) {
    if (net && is_inside) tr_u64_map_put(set, net, 0);
}

static void add_candidates(tr_u64_map *set, const tr_u64_map *more) {
    uint32_t cursor = 0;
    for (tr_net_index net = tr_net_set_next(more, &cursor); net; net = tr_net_set_next(more, &cursor))
        add_candidate(set, net, true);
}

static void find_roots(const tr_connection *connection, tr_u64_map *set) {
    const tr_authority *authority = connection->authority;
    bool takes_all = connection->options.observer || connection == authority->connections.items[0];
    for (tr_net_index net = 1; takes_all && net < authority->net_objects.count; net++) add_candidate(set, net, true);
    /* For those in the margin. */
    for (uint32_t i = 0; i < connection->view.channels.count; i++)
        add_candidate(set, connection->view.channels.items[i].net, true);
    add_candidates(set, &connection->owned_objects);
    add_candidates(set, &authority->everywhere);
    add_candidates(set, &authority->hooked);
    add_candidate(set, connection->viewer.target, true);
    tr_grid_find_crossings(&authority->grid, connection->viewer.location, INFINITY, add_candidate, set);
    tr_grid_find_crossings(&authority->dormant_grid, connection->viewer.location, INFINITY, add_candidate, set);
}

static int by_id(const void *a, const void *b) {
    return (*(const tr_id *)a > *(const tr_id *)b) - (*(const tr_id *)a < *(const tr_id *)b);
}

void tr_connection_list_candidates(const tr_connection *connection, tr_id_list *ids) {
    const tr_authority *authority = connection->authority;
    tr_u64_map found = {0};
    tr_net_list waiting = {0};
    if (authority) find_roots(connection, &found);
    uint32_t cursor = 0;
    for (tr_net_index net = tr_net_set_next(&found, &cursor); net; net = tr_net_set_next(&found, &cursor))
        tr_vector_push(&waiting, net);

    ids->count = 0;
    while (waiting.count) {
        const tr_net_object *net_object = tr_net_object_at(authority, tr_vector_pop(&waiting));
        if (net_object->object) tr_vector_push(ids, net_object->id);
        for (tr_net_index child = net_object->first_child; child;
             child = tr_net_object_at(authority, child)->next_sibling) {
            if (tr_u64_map_get(&found, child) == TR_NONE) tr_vector_push(&waiting, child);
        }
    }
    if (ids->count) qsort(ids->items, ids->count, sizeof *ids->items, by_id);
    tr_vector_free(&waiting);
    tr_u64_map_free(&found);
}

unsigned tr_connection_audience(const tr_connection *connection, tr_net_index net) {
    return tr_audience_of(connection, tr_net_object_at(connection->authority, net));
}

bool tr_connection_may_lack_writes(const tr_connection *connection, tr_net_index net) {
    const tr_net_object *net_object = tr_net_object_at(connection->authority, net);
    return net_object->policy.flags & TR_POLICY_HOLD_WRITES &&
           (net_object->flags & TR_NET_HOLDS_WRITES || tr_hook_makes_dormant(connection, net));
}

bool tr_authority_is_switched_off(const tr_authority *authority, tr_net_index net, const tr_property *property) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    return net_object->policy.custom_off & tr_class_custom_bit(net_object->layout->cls, property);
}

void tr_authority_read_published(const tr_authority *authority, tr_net_index net, const tr_property *property,
                                 void *value) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    const tr_layout *layout = net_object->layout;
    tr_value_copy(property->type, value, (const char *)layout->defaults + property->offset);
    tr_vec3 location = {0};
    tr_rotation rotation = {0};
    if (layout->location) tr_pose_decode(&layout->pose_format, &net_object->pose, &location, &rotation);
    if (is_part_of(property, layout->location)) *(tr_vec3 *)value = location;
    if (is_part_of(property, layout->rotation)) *(tr_rotation *)value = rotation;
    for (uint32_t i = 0; i < layout->fields.count; i++) {
        const tr_field *field = &layout->fields.items[i];
        if (!is_part_of(property, field->property)) continue;
        tr_shadow_decode(&net_object->shadows[i], field, tr_schema_registry(authority->options.schema),
                         (char *)value + (field->offset - property->offset));
    }
}
