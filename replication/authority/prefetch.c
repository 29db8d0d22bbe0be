/* What each step of a tick reads of a connection. */

#include "replication/authority/connection_state.h"

/* More than this would push out what was fetched first. */
enum { BLOCKS_MAX = 32, ITEMS_MAX = 32, CROSSINGS_MAX = 16, MEMBERS_MAX = 24 };

static void prefetch_lists(const tr_connection *connection) {
    const tr_sent_log *log = &connection->log;
    tr_prefetch(connection->view.active.items, connection->view.active.count * sizeof(uint64_t));
    tr_prefetch(log->packets.items, log->packets.count * sizeof *log->packets.items);
    tr_prefetch(log->items.items, TR_MIN(log->items.count, ITEMS_MAX) * sizeof *log->items.items);
}

static void prefetch_members(const tr_connection *connection, uint32_t index) {
    const tr_authority *authority = connection->authority;
    const tr_channel_block *block = &connection->view.blocks.items[index];
    const tr_net_index *nets = tr_view_block_nets(&connection->view, index);
    uint64_t rest = connection->view.active.items[index] & ~(block->batched | block->waiting);
    /* Where there are many, the processor sees the pattern by itself. */
    if (tr_bit_count(rest) > MEMBERS_MAX) return;
    for (; rest; rest &= rest - 1) {
        tr_prefetch(&connection->view.channels.items[tr_first_channel(index, rest)], sizeof(tr_net_channel));
        tr_prefetch_line(&authority->changed_ticks.items[nets[__builtin_ctzll(rest)]]);
    }
}

static void prefetch_part(const tr_connection *connection, size_t start, size_t end) {
    tr_prefetch((const char *)connection + start, end - start);
}

static void prefetch_for_link(const tr_connection *connection, tr_link_work work, size_t end, unsigned depth) {
    if (depth == 0) prefetch_part(connection, 0, end);
    if (depth == 1) tr_link_prefetch(connection->link, work);
    if (depth == 2) tr_link_prefetch_queues(connection->link, work);
}

static void prefetch_for_query(const tr_connection *connection, unsigned depth) {
    if (depth == 0) prefetch_part(connection, 0, offsetof(tr_connection, owned_objects));
    if (depth != 1) return;
    tr_prefetch_line(connection->crossings.items);
    tr_edge_cache_prefetch(&connection->edge_cache);
    tr_edge_cache_prefetch(&connection->dormant_edge_cache);
}

static void prefetch_for_write(const tr_connection *connection, unsigned depth) {
    prefetch_for_link(connection, TR_LINK_SENDING, offsetof(tr_connection, viewer), depth);
    if (depth == 1) prefetch_lists(connection);
    const tr_view *view = &connection->view;
    for (uint32_t i = 0; depth >= 2 && connection->authority && i < TR_MIN(view->blocks.count, BLOCKS_MAX); i++) {
        if (view->active.items[i] && depth == 2) {
            tr_prefetch(&view->blocks.items[i], sizeof(tr_channel_block));
            tr_prefetch(tr_view_block_nets(view, i), TR_BLOCK_CHANNELS * sizeof(tr_net_index));
        }
        if (view->active.items[i] && depth == 3) prefetch_members(connection, i);
    }
}

static void prefetch_crossing(const tr_connection *connection, tr_crossing crossing, unsigned depth) {
    const tr_view *view = &connection->view;
    const tr_net_object *net_object = tr_net_object_at(connection->authority, crossing.net);
    if (depth == 3) {
        if (crossing.channel_id == TR_NONE) tr_view_prefetch_open(connection, crossing.net);
        if (net_object->watchers) tr_prefetch_line(&connection->authority->watchers.groups.items[net_object->watchers]);
        return;
    }
    tr_prefetch(net_object, sizeof *net_object);
    if (crossing.channel_id == TR_NONE) return;
    tr_view_prefetch_find(view, crossing.net);
    tr_prefetch_line(&view->channels.items[crossing.channel_id]);
    tr_prefetch_line(&view->extras.items[crossing.channel_id]);
    tr_prefetch_line(&view->blocks.items[crossing.channel_id / TR_BLOCK_CHANNELS]);
}

static void prefetch_removed(const tr_connection *connection, uint32_t channel_id, unsigned depth) {
    const tr_view *view = &connection->view;
    const tr_net_channel *channel = &view->channels.items[channel_id];
    if (depth == 2) {
        tr_prefetch_line(channel);
        tr_prefetch_line(&view->extras.items[channel_id]);
        tr_prefetch_line(&view->blocks.items[channel_id / TR_BLOCK_CHANNELS]);
        return;
    }
    tr_prefetch_line(&view->nets.items[channel_id]);
    tr_prefetch(tr_net_object_at(connection->authority, channel->net), sizeof(tr_net_object));
    tr_view_prefetch_find(view, channel->net);
}

static void prefetch_for_relevancy(const tr_connection *connection, unsigned depth) {
    const tr_view *view = &connection->view;
    if (depth == 0) prefetch_part(connection, 0, offsetof(tr_connection, edge_cache));
    if (depth == 1 && connection->crossings.count) tr_prefetch_line(connection->crossings.items);
    if (depth == 1 && connection->crossings.count) tr_prefetch_line(view->vacant.items);
    if (depth == 1 && view->removed.count) tr_prefetch_line(view->removed.items);
    if (depth < 2) return;
    for (uint32_t i = 0; i < TR_MIN(connection->crossings.count, CROSSINGS_MAX); i++)
        prefetch_crossing(connection, connection->crossings.items[i], depth);
    for (uint32_t i = 0; i < TR_MIN(view->removed.count, CROSSINGS_MAX); i++)
        prefetch_removed(connection, view->removed.items[i], depth);
}

void tr_connection_prefetch(const tr_connection *connection, tr_tick_step step, unsigned depth) {
    switch (step) {
    case TR_STEP_RECEIVE:
        prefetch_for_link(connection, TR_LINK_RECEIVING, offsetof(tr_connection, replies), depth);
        break;
    case TR_STEP_DISPATCH:
        prefetch_for_link(connection, TR_LINK_CONSUMING, offsetof(tr_connection, view), depth);
        break;
    case TR_STEP_QUERY_INTEREST: prefetch_for_query(connection, depth); break;
    case TR_STEP_UPDATE_RELEVANCY: prefetch_for_relevancy(connection, depth); break;
    case TR_STEP_WRITE: prefetch_for_write(connection, depth); break;
    }
}
