/* The claims that are too costly to assert where they are made. */
#include <assert.h>

#include "replication/authority/connection_state.h"
#include "replication/authority/inspect.h"
#include "replication/authority/relevancy.h"

enum { CANDIDATE_CHECK_TICKS = 16 };

static void check_channel_state(const tr_net_channel *channel) {
    unsigned flags = channel->relevancy_flags;
    bool is_needed = flags & (TR_RELEVANCY_WANTED | TR_RELEVANCY_PINNED);
    assert(is_needed == (channel->state == TR_CHANNEL_FULL || channel->state == TR_CHANNEL_OPEN));
    assert(!(flags & TR_RELEVANCY_WANTED) || flags & TR_RELEVANCY_IN_SCOPE);
    assert(!(flags & TR_RELEVANCY_HELD) || flags & TR_RELEVANCY_SENT);
    assert((channel->state == TR_CHANNEL_OPEN) == (channel->acked.since_origin != 0));
    assert(channel->state != TR_CHANNEL_OPEN || flags & TR_RELEVANCY_HELD);
    assert(channel->state != TR_CHANNEL_IDLE || !(flags & TR_RELEVANCY_SENT));
    assert(channel->state != TR_CHANNEL_REMOVE || flags & TR_RELEVANCY_SENT);
    assert(channel->acked.since_origin <= channel->sent.since_origin);
    assert(!(channel->send_flags & TR_SEND_FROZEN) == (!is_needed || tr_channel_sees_state(channel)));
}

static void check_channel(const tr_connection *connection, uint32_t channel_id) {
    const tr_authority *authority = connection->authority;
    const tr_view *view = &connection->view;
    const tr_channel_block *block = &view->blocks.items[channel_id / TR_BLOCK_CHANNELS];
    tr_net_channel channel = tr_view_read(view, channel_id);
    bool is_vacant = view->vacant.items[channel_id / TR_BLOCK_CHANNELS] & tr_channel_bit(channel_id);
    bool is_active = view->active.items[channel_id / TR_BLOCK_CHANNELS] & tr_channel_bit(channel_id);
    bool is_batched = block->batched & tr_channel_bit(channel_id);
    assert(is_vacant == !channel.net);
    assert(!is_batched || (is_active && channel.state == TR_CHANNEL_OPEN && !channel.send_flags));
    assert(!is_batched || !(channel.relevancy_flags & TR_RELEVANCY_PINNED));
    assert(!(block->waiting & tr_channel_bit(channel_id)) ||
           (connection->deferred && is_active && !is_batched && !is_vacant));
    if (is_vacant) return;

    check_channel_state(&channel);
    assert(authority->watchers.seated.items[connection->seat] == connection);
    assert(tr_watchers_contain(&authority->watchers, tr_net_object_at(authority, channel.net)->watchers,
                               connection->seat));
    assert(tr_view_find(view, channel.net) == channel_id && view->nets.items[channel_id] == channel.net);
    assert(is_active || !tr_channel_is_owed(view, &channel, authority->changed_ticks.items[channel.net]));
    assert(!(channel.send_flags & TR_SEND_OUT_OF_BAND) == !tr_view_rare(view, channel_id).out_of_band_fields);
}

/* The incremental search has the answer that a search of every pair gives. */
static void check_relevancy(const tr_connection *connection, tr_net_index net) {
    /* A target whose parent has just gone is found a tick later. */
    if (net == connection->viewer.target && !connection->holds_target) return;
    for (tr_net_index at = net; at; at = tr_net_object_at(connection->authority, at)->policy.parent) {
        if (tr_entry_queue_has(&connection->entering, at)) return;
    }
    tr_expectation expected = tr_connection_expects(connection, net);
    bool is_wanted = tr_view_has(&connection->view, net, TR_RELEVANCY_WANTED);
    bool has_sight_line = tr_u64_map_get(&connection->sight.line_by_net, net) != TR_NONE;
    bool is_shown = tr_u64_map_get(&connection->shown, net) != TR_NONE;
    assert(!(has_sight_line || is_shown) || tr_view_has(&connection->view, net, TR_RELEVANCY_IN_SCOPE));
    assert(expected != (is_wanted ? TR_EXPECT_ABSENT : TR_EXPECT_PRESENT));
    if (!is_wanted) return;
    const tr_net_channel *channel = &connection->view.channels.items[tr_view_find(&connection->view, net)];
    assert(channel->audience == tr_connection_audience(connection, net));
}

static void check_net_object(const tr_authority *authority, tr_net_index net) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    assert(!net_object->object == !!(net_object->flags & TR_NET_GONE));
    assert(net_object->object || net_object->watchers);
    assert(authority->changed_ticks.items[net] >= TR_MAX(net_object->pose_tick, net_object->fields_tick));
    for (uint32_t i = 0; i < net_object->layout->fields.count; i++) {
        assert(net_object->shadows[i].changed_tick <= net_object->fields_tick);
    }
    for (tr_net_index child = net_object->first_child; child;
         child = tr_net_object_at(authority, child)->next_sibling) {
        assert(tr_net_object_at(authority, child)->policy.parent == net);
    }
}

static void check_candidates(const tr_connection *connection) {
    const tr_authority *authority = connection->authority;
    tr_id_list ids = {0};
    tr_connection_list_candidates(connection, &ids);
    int64_t unlisted = 0;
    for (tr_net_index net = 1; net < authority->net_objects.count; net++)
        unlisted += tr_connection_expects(connection, net) == TR_EXPECT_PRESENT;
    for (uint32_t i = 0; i < ids.count; i++)
        unlisted -= tr_connection_expects(connection, tr_authority_find(authority, ids.items[i])) == TR_EXPECT_PRESENT;
    assert(unlisted == 0);
    tr_vector_free(&ids);
}

void tr_authority_assert_invariants(const tr_authority *authority) {
    uint32_t pending = 0;
    for (tr_net_index net = 1; net < authority->net_objects.count; net++) {
        const tr_net_object *net_object = tr_net_object_at(authority, net);
        if (net_object->layout) check_net_object(authority, net);
        pending += net_object->object && net_object->flags & TR_NET_PENDING;
    }
    assert(pending == authority->pending.count);

    for (uint32_t i = 0; i < authority->connections.count; i++) {
        const tr_connection *connection = authority->connections.items[i];
        assert(connection->reserved_bytes == 0);
        for (uint32_t id = 0; id < connection->view.channels.count; id++) check_channel(connection, id);
        for (tr_net_index net = 1; net < authority->net_objects.count; net++) check_relevancy(connection, net);
        if (authority->tick % CANDIDATE_CHECK_TICKS == 0) check_candidates(connection);
    }
}
