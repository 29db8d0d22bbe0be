#include "replication/authority/inspect.h"

#include "replication/authority/view.h"

const char *tr_reason_name(tr_reason reason) {
    static const char *const names[] = {"current", "out_of_range", "not_relevant", "condition",
                                        "dormant", "not_due",      "over_budget",  "in_flight"};
    return names[reason];
}

/* How the fields in question stand, for one entry. */
typedef struct field_summary {
    uint64_t changed_tick;
    bool visible, switched_off, frozen, unpublished, streaming;
} field_summary;

static bool is_part_of(const tr_property *asked, const tr_property *property) {
    return property && (!asked || asked->index == property->index);
}

static void add_pose(field_summary *summary, const tr_subject *subject, const tr_property *property) {
    bool has_location = is_part_of(property, subject->layout->location);
    bool has_rotation = is_part_of(property, subject->layout->rotation);
    if (!has_location && !has_rotation) return;
    tr_wire_pose now = tr_subject_current_pose(subject), then = subject->pose;
    summary->visible = true;
    summary->changed_tick = subject->pose_tick;
    summary->unpublished = (has_location && (now.x != then.x || now.y != then.y || now.z != then.z)) ||
                           (has_rotation && (now.pitch != then.pitch || now.yaw != then.yaw || now.roll != then.roll));
}

static tr_id id_if_alive(void *user, tr_ref id) {
    const tr_links *links = user;
    tr_ref found = {0};
    return links->ref_of(links->user, id.bits, NULL, &found, NULL) == TR_OK && found.bits ? id.bits : 0;
}

/* A destroyed target leaves its id in the cell until the holder is next published. Clients read that id as null. */
static bool differs_beyond_lapses(const tr_authority *authority, const tr_cell *cell, const tr_field *field,
                                  const void *live, tr_cell_scratch *scratch) {
    const tr_links *links = &authority->options.host.links;
    const tr_type *type = field->codec->type;
    if (tr_cell_compare(cell, field, live, links, scratch) == TR_CELL_SAME) return false;
    if (!(type->flags & TR_TYPE_HAS_REFS) || !links->ref_of) return true;

    void *held = tr_alloc(1, type->size);
    tr_value_init(type, held);
    tr_cell_decode(cell, field, tr_schema_registry(authority->options.schema), held);
    tr_links lapsing = {.registry = links->registry, .id_of = id_if_alive, .user = (void *)links};
    tr_cell seen;
    tr_cell_init(&seen, field);
    if (tr_cell_compare(&seen, field, held, &lapsing, scratch) == TR_CELL_DIFFERS) {
        tr_cell_publish(&seen, field, held, &lapsing, scratch, authority->tick);
    }
    bool differs = tr_cell_compare(&seen, field, live, links, scratch) != TR_CELL_SAME;
    tr_cell_free(&seen, field);
    tr_value_destroy(type, held);
    free(held);
    return differs;
}

static field_summary summarize(const tr_connection *connection, uint32_t channel, const tr_property *property) {
    const tr_entry *entry = &connection->view.entries.items[channel];
    const tr_subject *subject = tr_subject_at(connection->authority, entry->net);
    field_summary summary = {.visible = !property};
    tr_cell_scratch scratch = {0};
    add_pose(&summary, subject, property);
    for (uint32_t i = 0; i < subject->layout->fields.count; i++) {
        const tr_field *field = &subject->layout->fields.items[i];
        if (!is_part_of(property, field->property) || !tr_condition_shows(field->condition, entry->audience)) continue;
        if (subject->policy.custom_off & field->custom_bit) {
            summary.switched_off = true;
            continue;
        }
        bool differs = differs_beyond_lapses(connection->authority, &subject->cells[i], field,
                                             tr_subject_source(subject, field), &scratch);
        summary.visible = true;
        summary.streaming |= tr_streams_has(connection, channel, i);
        if (tr_condition_updates(field->condition, entry->audience)) {
            summary.changed_tick = TR_MAX(summary.changed_tick, subject->cells[i].changed_tick);
            summary.unpublished |= differs;
        } else if (property) {
            summary.frozen |=
                differs || subject->cells[i].changed_tick > connection->view.extras.items[channel].since_tick;
        }
    }
    tr_cell_scratch_free(&scratch);
    return summary;
}

static tr_explanation because(tr_explanation explanation, tr_reason reason, const char *detail) {
    explanation.reason = reason;
    explanation.detail = detail;
    return explanation;
}

static tr_explanation explain_absence(const tr_connection *connection, tr_net_index net, tr_explanation it) {
    const tr_policy *policy = &tr_subject_at(connection->authority, net)->policy;
    if (connection->leaving) return because(it, TR_REASON_NOT_RELEVANT, "the client is leaving this world");
    if (!(tr_subject_at(connection->authority, net)->flags & TR_SUBJECT_PUBLISHED) || !connection->surveyed) {
        return because(it, TR_REASON_NOT_DUE, "the object or the client has just arrived, and the next tick decides");
    }
    if (tr_view_has(&connection->view, net, TR_STANDING_IN_SCOPE)) {
        return because(it, TR_REASON_NOT_RELEVANT, "the game's relevancy hook refuses this client");
    }
    if (policy->scope == TR_SCOPE_DISTANCE)
        return because(it, TR_REASON_OUT_OF_RANGE, "it is beyond its cull distance");
    if (policy->scope == TR_SCOPE_NOWHERE) return because(it, TR_REASON_NOT_RELEVANT, "it replicates only to replays");
    if (!policy->parent) return because(it, TR_REASON_NOT_RELEVANT, "it is hidden, or relevant only to its owner");

    tr_explanation leader = tr_connection_explain(connection, policy->parent, NULL);
    it.distance_m = leader.distance_m;
    it.cull_distance_m = leader.cull_distance_m;
    return because(it, leader.reason == TR_REASON_OUT_OF_RANGE ? leader.reason : TR_REASON_NOT_RELEVANT,
                   "it follows the relevancy of an actor that this client does not get");
}

static tr_explanation explain_entry(const tr_connection *connection, const tr_entry *entry, field_summary fields,
                                    tr_explanation it) {
    const tr_subject *subject = tr_subject_at(connection->authority, entry->net);
    bool behind = entry->duty & TR_DUTY_FULL || fields.changed_tick > entry->acked_tick;
    bool unsent = entry->duty & TR_DUTY_SEND || fields.changed_tick > entry->sent_tick;
    bool pending = subject->flags & TR_SUBJECT_PENDING;

    if (!fields.visible && fields.switched_off)
        return because(it, TR_REASON_CONDITION, "the game has switched its custom condition off");
    if (!fields.visible) return because(it, TR_REASON_CONDITION, "its condition excludes this client");
    if (fields.frozen)
        return because(it, TR_REASON_CONDITION, "its condition sends only the value that it had on arrival");
    if (behind && unsent && tr_entry_is_owed(entry, connection->authority->changed_ticks.items[entry->net])) {
        if (!connection->deferred) return because(it, TR_REASON_IN_FLIGHT, "it waits for its actor to arrive");
        return because(it, TR_REASON_OVER_BUDGET, "it is owed, and updates of higher priority used the budget");
    }
    if (entry->duty & TR_DUTY_ASLEEP && (fields.unpublished || fields.changed_tick > entry->sent_tick)) {
        return because(it, TR_REASON_DORMANT, "the game's dormancy hook keeps it asleep for this client");
    }
    if (fields.unpublished && !pending && subject->policy.dormancy == TR_DORMANT_FOR_ALL) {
        return because(it, TR_REASON_DORMANT,
                       "it is dormant, so what its own tick wrote is held until a flush or a wake");
    }
    if (fields.unpublished && pending)
        return because(it, TR_REASON_NOT_DUE, "it has changed, and waits for its update frequency");
    if (fields.unpublished)
        return because(it, TR_REASON_NOT_DUE, "it was written since the last tick, or through a kept pointer");
    if (fields.streaming || (behind && entry->duty & TR_DUTY_STREAMING))
        return because(it, TR_REASON_IN_FLIGHT, "it is large, and is being sent in pieces");
    if (behind) return because(it, TR_REASON_IN_FLIGHT, "it has been sent, and is not yet acknowledged");
    return because(it, TR_REASON_CURRENT, "the client has acknowledged the current value");
}

tr_explanation tr_connection_explain(const tr_connection *connection, tr_net_index net, const tr_property *property) {
    const tr_authority *authority = connection->authority;
    tr_explanation it = {.rate = tr_link_get_stats(connection->link)->rate, .deferred = connection->deferred};
    if (!authority) return because(it, TR_REASON_NOT_RELEVANT, "the client is in no world");
    const tr_subject *subject = tr_subject_at(authority, net);
    it.tick = authority->tick;
    if (!subject->object)
        return because(it, TR_REASON_NOT_RELEVANT, "its class does not replicate, or it was torn off");

    uint32_t period = tr_subject_period(authority, subject, authority->tick);
    it.distance_m = tr_vec3_distance(connection->viewer.location, tr_subject_location(subject));
    it.cull_distance_m = subject->radius_m;
    it.frequency_hz = (float)authority->options.tick_hz * (1 << TR_SUBTICK_BITS) / (float)period;
    it.due_tick = (subject->compared_subtick + period + (1 << TR_SUBTICK_BITS) - 1) >> TR_SUBTICK_BITS;
    it.audience = tr_audience_of(connection, subject);
    if (!tr_view_has(&connection->view, net, TR_STANDING_WANTED)) return explain_absence(connection, net, it);

    uint32_t channel = tr_view_find(&connection->view, net);
    tr_entry entry = tr_view_read(&connection->view, channel);
    field_summary fields = summarize(connection, channel, property);
    it.priority = tr_entry_priority(connection, channel);
    it.accumulated = connection->view.extras.items[channel].accumulated;
    it.changed_tick = fields.changed_tick;
    it.sent_tick = entry.sent_tick;
    it.acked_tick = entry.acked_tick;
    return explain_entry(connection, &entry, fields, it);
}

bool tr_connection_next_holding(const tr_connection *connection, uint32_t *cursor, tr_holding *holding) {
    const tr_authority *authority = connection->authority;
    while (authority && *cursor < connection->view.entries.count) {
        uint32_t channel = (*cursor)++;
        tr_entry entry = tr_view_read(&connection->view, channel);
        const tr_subject *subject = tr_subject_at(authority, entry.net);
        if (!(entry.standing & TR_STANDING_WANTED) || !subject->object) continue;
        bool owed = tr_entry_is_owed(&entry, authority->changed_ticks.items[entry.net]);
        uint64_t since_tick = TR_MAX(entry.sent_tick, connection->view.extras.items[channel].since_tick);
        *holding = (tr_holding){subject->object, entry.net, subject->id, owed, owed ? authority->tick - since_tick : 0};
        return true;
    }
    return false;
}

static size_t memory_of(const tr_connection *connection) {
    const tr_view *view = &connection->view;
    size_t lists = (size_t)view->pinned.capacity + view->removed.capacity + 3 * (size_t)connection->crossers.capacity;
    return sizeof *connection +
           ((size_t)connection->fringe.blocks.capacity + connection->resting_fringe.blocks.capacity) *
               sizeof(tr_fringe_block) +
           tr_link_memory(connection->link) + tr_streams_memory(connection->streams) +
           view->entries.capacity * (sizeof(tr_entry) + sizeof(tr_entry_extra)) +
           view->ranks.capacity * sizeof(tr_rank) + connection->log.items.capacity * sizeof(tr_sent_item) +
           view->channel_by_net.count * sizeof(tr_watcher) +
           ((size_t)view->channel_by_net.capacity + connection->claims.capacity) * sizeof(tr_u64_map_cell) +
           lists * sizeof(uint32_t) + connection->log.packets.capacity * sizeof(tr_sent_packet) +
           connection->message.capacity;
}

static bool entry_is_settled(const tr_authority *authority, const tr_entry *entry) {
    if (entry->duty & TR_DUTY_IDLE) return true;
    if (entry->duty & (TR_DUTY_UNSETTLED | TR_DUTY_STREAMING) || entry->standing & TR_STANDING_PINNED) return false;
    if (entry->duty & TR_DUTY_DETACHED && !(entry->duty & TR_DUTY_ASLEEP)) return false;
    return !tr_entry_is_owed(entry, authority->changed_ticks.items[entry->net]);
}

tr_connection_stats tr_connection_get_stats(const tr_connection *connection) {
    tr_connection_stats stats = {
        .deferred = connection->deferred, .updates = connection->updates, .memory = memory_of(connection)};
    stats.settled = connection->log.first_packet == connection->log.packets.count && !connection->player_owed &&
                    tr_link_reliable_consumed(connection->link) == tr_link_reliable_sent(connection->link) &&
                    tr_streams_are_idle(connection->streams) && (!connection->authority || connection->surveyed);
    for (uint32_t channel = 0; connection->authority && channel < connection->view.entries.count; channel++) {
        tr_entry entry = tr_view_read(&connection->view, channel);
        stats.held += !!(entry.standing & TR_STANDING_WANTED);
        stats.settled &= entry_is_settled(connection->authority, &entry);
    }
    return stats;
}

bool tr_authority_is_settled(const tr_authority *authority) {
    return !authority->pending.count && !authority->reconsidered.count && !authority->dying.count &&
           !authority->outgoing.count;
}

static tr_expectation expected_by_scope(const tr_connection *connection, tr_net_index net) {
    const tr_subject *subject = tr_subject_at(connection->authority, net);
    const tr_policy *policy = &subject->policy;
    if (policy->scope == TR_SCOPE_NOWHERE) return TR_EXPECT_ABSENT;
    if (policy->scope == TR_SCOPE_SUBOBJECT && policy->parent) return tr_connection_expects(connection, policy->parent);
    if (policy->scope == TR_SCOPE_ALWAYS || tr_concerns_directly(connection, net)) return TR_EXPECT_PRESENT;
    if (policy->parent) return tr_connection_expects(connection, policy->parent);
    if (policy->scope != TR_SCOPE_DISTANCE) return TR_EXPECT_ABSENT;

    tr_vec3 viewer = connection->viewer.location, location = tr_subject_location(subject);
    if (!tr_within(viewer, location, subject->radius_m * TR_VIEW_MARGIN)) return TR_EXPECT_ABSENT;
    return tr_within(viewer, location, subject->radius_m) ? TR_EXPECT_PRESENT : TR_EXPECT_EITHER;
}

tr_expectation tr_connection_expects(const tr_connection *connection, tr_net_index net) {
    if (!connection->authority || connection->leaving) return TR_EXPECT_ABSENT;
    const tr_subject *subject = tr_subject_at(connection->authority, net);
    if (!subject->object) return TR_EXPECT_ABSENT;
    if (connection->options.observer)
        return subject->policy.flags & TR_POLICY_NOT_RECORDED ? TR_EXPECT_ABSENT : TR_EXPECT_PRESENT;
    tr_expectation expectation = expected_by_scope(connection, net);
    return expectation != TR_EXPECT_ABSENT && tr_hook_allows(connection, net) ? expectation : TR_EXPECT_ABSENT;
}

unsigned tr_connection_audience(const tr_connection *connection, tr_net_index net) {
    return tr_audience_of(connection, tr_subject_at(connection->authority, net));
}

bool tr_connection_is_asleep_to(const tr_connection *connection, tr_net_index net) {
    return tr_hook_puts_asleep(connection, net);
}

void tr_authority_read_published(const tr_authority *authority, tr_net_index net, const tr_property *property,
                                 void *value) {
    const tr_subject *subject = tr_subject_at(authority, net);
    const tr_layout *layout = subject->layout;
    tr_value_copy(property->type, value, (const char *)layout->cls->defaults + property->offset);
    if (is_part_of(property, layout->location)) *(tr_vec3 *)value = tr_subject_location(subject);
    if (is_part_of(property, layout->rotation))
        *(tr_rotation *)value = tr_pose_rotation(&layout->pose_format, &subject->pose);
    for (uint32_t i = 0; i < layout->fields.count; i++) {
        const tr_field *field = &layout->fields.items[i];
        if (!is_part_of(property, field->property)) continue;
        tr_cell_decode(&subject->cells[i], field, tr_schema_registry(authority->options.schema),
                       (char *)value + (field->offset - property->offset));
    }
}
