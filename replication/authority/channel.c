/* A channel's life. All of this runs on the world's thread; channel.h draws the states. */
#include "replication/authority/channel.h"

#include <assert.h>

#include "replication/authority/relevancy.h"
#include "replication/authority/unforked_memory.h"

enum { LARGE_VIEW = 4 * TR_BLOCK_CHANNELS };

/* The four arrays by channel lie one after another, in one allocation. */
enum {
    EXTRAS_OFFSET = sizeof(tr_net_channel),
    NETS_OFFSET = EXTRAS_OFFSET + sizeof(tr_channel_extra),
    DEADLINES_OFFSET = NETS_OFFSET + sizeof(tr_net_index),
};

static void grow_arrays(tr_view *view, size_t capacity) {
    size_t old = view->channels.capacity, used = view->channels.count;
    char *bytes = tr_unforked_grow(view->channels.items, old * TR_CHANNEL_SIZE, capacity * TR_CHANNEL_SIZE);
    /* The last first, since each moves onto the next one's old place. */
    view->deadlines.items =
        memmove(bytes + capacity * DEADLINES_OFFSET, bytes + old * DEADLINES_OFFSET, used * sizeof(float));
    view->nets.items = memmove(bytes + capacity * NETS_OFFSET, bytes + old * NETS_OFFSET, used * sizeof(tr_net_index));
    view->extras.items =
        memmove(bytes + capacity * EXTRAS_OFFSET, bytes + old * EXTRAS_OFFSET, used * sizeof(tr_channel_extra));
    view->channels.items = (tr_net_channel *)bytes;
    view->channels.capacity = view->nets.capacity = view->extras.capacity = view->deadlines.capacity =
        (uint32_t)capacity;
}

void tr_view_reserve(tr_view *view, uint32_t channels) {
    uint32_t count =
        (TR_MIN(channels, TR_CHANNELS_MAX) + TR_BLOCK_CHANNELS - 1) / TR_BLOCK_CHANNELS * TR_BLOCK_CHANNELS;
    if (count <= view->channels.capacity) return;
    grow_arrays(view, count);
    tr_channel_map_reserve(&view->channel_by_net, view->nets.items, count);
    tr_vector_reserve(&view->removed, TR_BLOCK_CHANNELS);
}

/* By a sixteenth. Doubling would leave up to half of a crowded server's memory unused. */
static void grow(tr_view *view) {
    uint32_t blocks = view->channels.capacity / TR_BLOCK_CHANNELS;
    tr_view_reserve(view, (blocks + TR_MAX(blocks / 16, 1)) * TR_BLOCK_CHANNELS);
}

static void add_block(tr_view *view) {
    if (view->channels.count == view->channels.capacity) grow(view);
    tr_vector_push(&view->blocks, (tr_channel_block){0});
    tr_vector_push(&view->active, 0);
    tr_vector_push(&view->vacant, UINT64_MAX);
    for (unsigned i = 0; i < TR_BLOCK_CHANNELS; i++) {
        tr_vector_push(&view->channels, (tr_net_channel){0});
        tr_vector_push(&view->nets, 0);
        tr_vector_push(&view->extras, (tr_channel_extra){0});
        tr_vector_push(&view->deadlines, INFINITY);
    }
}

static bool has_room(const tr_view *view, uint32_t block, tr_channel_kind kind) {
    uint64_t vacant = view->vacant.items[block];
    return vacant && (block == 0 || vacant == UINT64_MAX || view->blocks.items[block].kind == kind);
}

/* The lowest, because channels that are far apart cost bits on the wire. */
static uint32_t take_channel(tr_view *view, tr_channel_kind kind) {
    if (view->channel_by_net.count == TR_CHANNELS_MAX) return TR_NONE;
    uint32_t block = view->first_vacant_block[kind];
    while (block < view->blocks.count && !has_room(view, block, kind)) block++;
    view->first_vacant_block[kind] = block;
    if (block == TR_CHANNELS_MAX / TR_BLOCK_CHANNELS)
        return take_channel(view, kind == TR_KIND_STILL ? TR_KIND_MOVING : TR_KIND_STILL);
    if (block == view->blocks.count) add_block(view);

    view->blocks.items[block].kind = (uint8_t)kind;
    uint32_t channel_id = tr_first_channel(block, view->vacant.items[block]);
    view->vacant.items[block] &= ~tr_channel_bit(channel_id);
    return channel_id;
}

/* Views that hold the same objects would all fill up in one tick, so each grows at its own place in its last block. */
static bool grows_early(const tr_connection *connection, uint32_t channel_id) {
    uint32_t capacity = connection->view.channels.capacity;
    return capacity >= LARGE_VIEW && capacity - channel_id == 1 + connection->seat % TR_BLOCK_CHANNELS;
}

/* A guess, from what others of its class have done. */
static tr_channel_kind kind_of(const tr_authority *authority, tr_net_index net) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    bool moves = net_object->policy.dormancy != TR_DORMANT_FOR_ALL && authority->has_moved[net_object->layout->index];
    return moves ? TR_KIND_MOVING : TR_KIND_STILL;
}

tr_channel_rare *tr_view_edit_rare(tr_view *view, uint32_t channel_id) {
    tr_channel_block *block = &view->blocks.items[channel_id / TR_BLOCK_CHANNELS];
    if (!block->rare) block->rare = tr_alloc(TR_BLOCK_CHANNELS, sizeof *block->rare);
    return &block->rare[channel_id % TR_BLOCK_CHANNELS];
}

void tr_view_prefetch_open(const tr_connection *connection, tr_net_index net) {
    const tr_view *view = &connection->view;
    tr_view_prefetch_find(view, net);
    if (!tr_net_object_at(connection->authority, net)->layout) return;
    uint32_t block = view->first_vacant_block[kind_of(connection->authority, net)];
    if (block >= view->blocks.count || !view->vacant.items[block]) return;
    uint32_t channel_id = tr_first_channel(block, view->vacant.items[block]);
    tr_prefetch_line(&view->blocks.items[block]);
    tr_prefetch_line(&view->active.items[block]);
    tr_prefetch_line(&view->channels.items[channel_id]);
    tr_prefetch_line(&view->nets.items[channel_id]);
    tr_prefetch_line(&view->extras.items[channel_id]);
    tr_prefetch_line(&view->deadlines.items[channel_id]);
}

uint32_t tr_view_open(tr_connection *connection, tr_net_index net) {
    tr_view *view = &connection->view;
    uint32_t channel_id = tr_connection_find_channel(connection, net);
    if (channel_id != TR_NONE) return channel_id;
    channel_id = take_channel(view, kind_of(connection->authority, net));
    if (grows_early(connection, channel_id)) grow(view);
    if (channel_id == TR_NONE) {
        tr_connection_close(connection, TR_CLOSE_OVERLOADED, "more than %d objects are in view", TR_CHANNELS_MAX);
        return TR_NONE;
    }
    view->channels.items[channel_id] =
        (tr_net_channel){.net = net,
                         .state = TR_CHANNEL_IDLE,
                         .audience = (uint8_t)tr_audience_of(connection, tr_net_object_at(connection->authority, net))};
    view->nets.items[channel_id] = net;
    view->extras.items[channel_id] = (tr_channel_extra){0};
    view->deadlines.items[channel_id] = INFINITY;
    if (view->blocks.items[channel_id / TR_BLOCK_CHANNELS].rare)
        *tr_view_edit_rare(view, channel_id) = (tr_channel_rare){0};
    tr_channel_map_add(&view->channel_by_net, view->nets.items, channel_id);
    tr_watchers_add(&connection->authority->watchers, &tr_net_object_at(connection->authority, net)->watchers,
                    connection->seat);
    return channel_id;
}

static void unpin(tr_connection *connection, uint32_t channel_id) {
    tr_authority *authority = connection->authority;
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    channel->relevancy_flags &= (uint8_t)~TR_RELEVANCY_PINNED;
    tr_freeze_drop(connection, channel_id);
    tr_net_object_extra *extra = &authority->extras.items[channel->net];
    assert(extra->pins > 0);
    if (--extra->pins == 0) tr_net_object_at(authority, channel->net)->flags &= ~(uint32_t)TR_NET_PINNED;
}

static void stop_watching(tr_connection *connection, tr_net_index net) {
    tr_authority *authority = connection->authority;
    tr_watchers_remove(&authority->watchers, &tr_net_object_at(authority, net)->watchers, connection->seat);
    tr_net_object_release(authority, net);
}

static void close_channel(tr_connection *connection, uint32_t channel_id) {
    tr_view *view = &connection->view;
    tr_net_channel *channel = tr_view_edit(view, channel_id);
    assert(channel->net);
    if (channel->relevancy_flags & TR_RELEVANCY_PINNED) unpin(connection, channel_id);
    tr_large_values_cancel(connection, channel_id, false);
    tr_channel_map_remove(&view->channel_by_net, view->nets.items, channel_id);
    stop_watching(connection, channel->net);
    *channel = (tr_net_channel){.state = TR_CHANNEL_IDLE};
    view->vacant.items[channel_id / TR_BLOCK_CHANNELS] |= tr_channel_bit(channel_id);
    for (tr_channel_kind kind = 0; kind < TR_KIND_COUNT; kind++)
        view->first_vacant_block[kind] = TR_MIN(view->first_vacant_block[kind], channel_id / TR_BLOCK_CHANNELS);
}

/* Large values that the client may still see go on if it keeps the object. */
void tr_view_restart(tr_connection *connection, uint32_t channel_id, tr_channel_state state) {
    assert(state != TR_CHANNEL_OPEN);
    tr_net_channel *channel = tr_view_edit(&connection->view, channel_id);
    if (state != TR_CHANNEL_FULL) channel->relevancy_flags &= (uint8_t)~TR_RELEVANCY_HELD;
    tr_large_values_cancel(connection, channel_id, channel->relevancy_flags & TR_RELEVANCY_HELD);
    if (channel->relevancy_flags & TR_RELEVANCY_SENT) tr_disclosure_note_restart(connection, channel_id);
    channel->state = state;
    channel->send_flags |= TR_SEND_OWED;
    channel->acked = (tr_short_tick){0};
    channel->older_gap = 0;
    connection->view.extras.items[channel_id].since = tr_view_shorten(&connection->view, connection->authority->tick);
    tr_view_activate(&connection->view, channel_id);
}

void tr_view_update_state(tr_connection *connection, uint32_t channel_id) {
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    if (channel->relevancy_flags & (TR_RELEVANCY_WANTED | TR_RELEVANCY_PINNED)) {
        if (!tr_channel_carries_state(channel)) tr_view_restart(connection, channel_id, TR_CHANNEL_FULL);
    } else if (channel->relevancy_flags & TR_RELEVANCY_SENT) {
        if (channel->state != TR_CHANNEL_REMOVE) tr_view_restart(connection, channel_id, TR_CHANNEL_REMOVE);
    } else if (channel->relevancy_flags & TR_RELEVANCY_IN_SCOPE) {
        if (channel->state != TR_CHANNEL_IDLE) tr_view_restart(connection, channel_id, TR_CHANNEL_IDLE);
    } else {
        close_channel(connection, channel_id);
    }
}

void tr_view_set_audience(tr_connection *connection, uint32_t channel_id, unsigned audience) {
    tr_net_channel *channel = &connection->view.channels.items[channel_id];
    if (channel->audience == audience) return;
    channel->audience = (uint8_t)audience;
    if (tr_channel_carries_state(channel)) tr_view_restart(connection, channel_id, TR_CHANNEL_FULL);
}

void tr_view_catch_up(tr_connection *connection, uint32_t channel_id) {
    tr_net_channel *channel = tr_view_edit(&connection->view, channel_id);
    if (channel->state == TR_CHANNEL_REMOVE ||
        connection->authority->changed_ticks.items[channel->net] <= tr_view_tick(&connection->view, channel->sent))
        return;
    channel->send_flags |= TR_SEND_OWED;
    tr_view_activate(&connection->view, channel_id);
}

void tr_view_set_dormant(tr_connection *connection, uint32_t channel_id, bool dormant) {
    if (dormant == !!(connection->view.channels.items[channel_id].send_flags & TR_SEND_DORMANT)) return;
    tr_net_channel *channel = tr_view_edit(&connection->view, channel_id);
    channel->send_flags ^= TR_SEND_DORMANT;
    /* It goes dormant with its last changes, and wakes to those that it missed. */
    if (channel->relevancy_flags & TR_RELEVANCY_WANTED) tr_view_catch_up(connection, channel_id);
}

void tr_view_pin(tr_connection *connection, uint32_t channel_id, uint64_t tick) {
    tr_view *view = &connection->view;
    tr_net_channel *channel = tr_view_edit(view, channel_id);
    if (!(channel->relevancy_flags & TR_RELEVANCY_PINNED)) {
        tr_vector_push(&view->pinned, channel_id);
        connection->authority->extras.items[channel->net].pins++;
        tr_net_object_at(connection->authority, channel->net)->flags |= TR_NET_PINNED;
    }
    channel->relevancy_flags |= TR_RELEVANCY_PINNED;
    tr_channel_rare *rare = tr_view_edit_rare(view, channel_id);
    rare->required_tick = tick;
    rare->last_message = tr_link_reliable_sent(connection->link);
    if (!(channel->relevancy_flags & TR_RELEVANCY_WANTED)) tr_freeze_for_new_call(connection, channel_id);
    channel->send_flags |= TR_SEND_OWED;
    tr_view_activate(view, channel_id);
}

static bool is_released(const tr_connection *connection, uint32_t channel_id) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    tr_channel_rare rare = tr_view_rare(&connection->view, channel_id);
    if (tr_view_tick(&connection->view, channel->acked) < rare.required_tick ||
        tr_link_reliable_consumed(connection->link) < rare.last_message)
        return false;
    /* What a client keeps after a tear-off includes the large values. */
    bool keeps_object = channel->relevancy_flags & TR_RELEVANCY_SAW_END &&
                        tr_net_object_at(connection->authority, channel->net)->flags & TR_NET_TORN_OFF;
    return !(keeps_object && channel->send_flags & TR_SEND_OUT_OF_BAND);
}

void tr_view_release_acked(tr_connection *connection) {
    tr_view *view = &connection->view;
    while (view->removed.count) {
        uint32_t channel_id = tr_vector_pop(&view->removed);
        if (view->channels.items[channel_id].net) tr_view_update_state(connection, channel_id);
    }
    for (uint32_t i = view->pinned.count; i-- > 0;) {
        uint32_t channel_id = view->pinned.items[i];
        if (!is_released(connection, channel_id)) continue;
        tr_vector_swap_remove(&view->pinned, i);
        unpin(connection, channel_id);
        tr_view_update_state(connection, channel_id);
    }
}

/* A crowd may leave together, so this does for each channel only what concerns more than the view. */
void tr_view_clear(tr_connection *connection) {
    tr_view *view = &connection->view;
    tr_large_values_destroy(connection);
    for (uint32_t channel_id = 0; channel_id < view->channels.count; channel_id++) {
        tr_net_channel *channel = tr_view_edit(view, channel_id);
        if (channel->relevancy_flags & TR_RELEVANCY_PINNED) unpin(connection, channel_id);
        if (channel->net) stop_watching(connection, channel->net);
        *channel = (tr_net_channel){.state = TR_CHANNEL_IDLE};
    }
    for (uint32_t block = 0; block < view->blocks.count; block++) view->vacant.items[block] = UINT64_MAX;
    memset(view->first_vacant_block, 0, sizeof view->first_vacant_block);
    tr_channel_map_clear(&view->channel_by_net);
    view->pinned.count = view->removed.count = 0;
}

void tr_view_free(tr_view *view) {
    for (uint32_t i = 0; i < view->blocks.count; i++) free(view->blocks.items[i].rare);
    tr_unforked_free(view->channels.items, (size_t)view->channels.capacity * TR_CHANNEL_SIZE);
    tr_vector_free(&view->blocks);
    tr_vector_free(&view->active);
    tr_vector_free(&view->vacant);
    tr_vector_free(&view->pinned);
    tr_vector_free(&view->removed);
    free(view->channel_by_net.cells);
}
