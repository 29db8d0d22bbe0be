/* An entry's life, on the world's thread. */
#include "replication/authority/view.h"

static uint32_t take_channel(tr_view *view) {
    while (view->first_vacant_word < view->vacant.count && !view->vacant.items[view->first_vacant_word]) {
        view->first_vacant_word++;
    }
    /* The lowest, because neighbouring channels cost one bit each on the wire. */
    if (view->first_vacant_word < view->vacant.count) {
        uint64_t *word = &view->vacant.items[view->first_vacant_word];
        uint32_t channel = tr_first_channel(view->first_vacant_word, *word);
        *word &= *word - 1;
        return channel;
    }
    if (view->entries.count == TR_CHANNELS_MAX) return TR_NONE;
    if (view->entries.count % TR_RANK_SIZE == 0) {
        tr_vector_push(&view->ranks, (tr_rank){0});
        tr_vector_push(&view->active, 0);
        tr_vector_push(&view->vacant, 0);
    }
    tr_vector_push(&view->entries, (tr_entry){0});
    tr_vector_push(&view->extras, (tr_entry_extra){0});
    tr_vector_reserve(&view->removed, view->entries.capacity);
    tr_u64_map_reserve(&view->channel_by_net, view->entries.count);
    return view->entries.count - 1;
}

static uint32_t start_watching(tr_connection *connection, tr_net_index net, uint32_t channel) {
    tr_authority *authority = connection->authority;
    if (!authority->free_watcher) {
        authority->free_watcher = authority->watchers.count;
        tr_vector_push(&authority->watchers, (tr_watcher){0});
    }
    tr_watcher *watchers = authority->watchers.items;
    tr_subject *subject = tr_subject_at(authority, net);
    uint32_t index = authority->free_watcher;
    authority->free_watcher = watchers[index].next;
    watchers[index] = (tr_watcher){connection, channel, subject->first_watcher, 0};
    if (subject->first_watcher) watchers[subject->first_watcher].previous = index;
    return subject->first_watcher = index;
}

static void stop_watching(tr_authority *authority, tr_net_index net, uint32_t index) {
    tr_watcher *watchers = authority->watchers.items, *watcher = &watchers[index];
    if (watcher->next) watchers[watcher->next].previous = watcher->previous;
    if (watcher->previous) {
        watchers[watcher->previous].next = watcher->next;
    } else {
        tr_subject_at(authority, net)->first_watcher = watcher->next;
    }
    watcher->next = authority->free_watcher;
    authority->free_watcher = index;
    tr_subject_release(authority, net);
}

uint32_t tr_view_open(tr_connection *connection, tr_net_index net) {
    tr_view *view = &connection->view;
    uint32_t channel = tr_view_find(view, net);
    if (channel != TR_NONE) return channel;
    channel = take_channel(view);
    if (channel == TR_NONE) {
        tr_connection_close(connection, TR_CLOSE_OVERLOADED, "more than %d objects are in view", TR_CHANNELS_MAX);
        return TR_NONE;
    }
    view->entries.items[channel] =
        (tr_entry){.net = net,
                   .duty = TR_DUTY_IDLE,
                   .audience = (uint8_t)tr_audience_of(connection, tr_subject_at(connection->authority, net))};
    view->ranks.items[channel / TR_RANK_SIZE].nets[channel % TR_RANK_SIZE] = net;
    view->extras.items[channel] = (tr_entry_extra){.watcher = start_watching(connection, net, channel)};
    tr_u64_map_put(&view->channel_by_net, net, channel);
    return channel;
}

static void close_channel(tr_connection *connection, uint32_t channel) {
    tr_view *view = &connection->view;
    tr_entry *entry = tr_view_edit(view, channel);
    tr_streams_cancel(connection, channel, false);
    tr_u64_map_remove(&view->channel_by_net, entry->net);
    stop_watching(connection->authority, entry->net, view->extras.items[channel].watcher);
    *entry = (tr_entry){.duty = TR_DUTY_IDLE};
    view->vacant.items[channel / TR_RANK_SIZE] |= tr_channel_bit(channel);
    view->first_vacant_word = TR_MIN(view->first_vacant_word, channel / TR_RANK_SIZE);
}

static void restart(tr_connection *connection, uint32_t channel, unsigned duty) {
    tr_entry *entry = tr_view_edit(&connection->view, channel);
    tr_streams_cancel(connection, channel, duty == TR_DUTY_FULL && entry->standing & TR_STANDING_HELD);
    entry->duty = (uint8_t)((entry->duty & ~TR_DUTY_UNSETTLED) | duty | TR_DUTY_SEND);
    entry->acked_tick = entry->older_gap = 0;
    if (duty != TR_DUTY_FULL) entry->standing &= (uint8_t)~TR_STANDING_HELD;
    connection->view.extras.items[channel].since_tick = connection->authority->tick;
    tr_view_activate(&connection->view, channel);
}

void tr_view_settle(tr_connection *connection, uint32_t channel) {
    tr_entry *entry = &connection->view.entries.items[channel];
    if (entry->standing & (TR_STANDING_WANTED | TR_STANDING_PINNED)) {
        if (entry->duty & (TR_DUTY_IDLE | TR_DUTY_REMOVE)) restart(connection, channel, TR_DUTY_FULL);
    } else if (entry->standing & TR_STANDING_SENT) {
        if (!(entry->duty & TR_DUTY_REMOVE)) restart(connection, channel, TR_DUTY_REMOVE);
    } else if (entry->standing & TR_STANDING_IN_SCOPE) {
        if (!(entry->duty & TR_DUTY_IDLE)) restart(connection, channel, TR_DUTY_IDLE);
    } else {
        close_channel(connection, channel);
    }
}

void tr_view_set_audience(tr_connection *connection, uint32_t channel, unsigned audience) {
    tr_entry *entry = &connection->view.entries.items[channel];
    if (entry->audience == audience) return;
    entry->audience = (uint8_t)audience;
    if (!(entry->duty & (TR_DUTY_IDLE | TR_DUTY_REMOVE))) restart(connection, channel, TR_DUTY_FULL);
}

void tr_view_catch_up(tr_connection *connection, uint32_t channel) {
    tr_entry *entry = tr_view_edit(&connection->view, channel);
    if (entry->duty & TR_DUTY_REMOVE || connection->authority->changed_ticks.items[entry->net] <= entry->sent_tick)
        return;
    entry->duty |= TR_DUTY_SEND;
    tr_view_activate(&connection->view, channel);
}

void tr_view_set_asleep(tr_connection *connection, uint32_t channel, bool asleep) {
    if (asleep == !!(connection->view.entries.items[channel].duty & TR_DUTY_ASLEEP)) return;
    tr_entry *entry = tr_view_edit(&connection->view, channel);
    entry->duty ^= TR_DUTY_ASLEEP;
    /* Both ways: it falls asleep with its last changes, and wakes to those that it missed. */
    if (entry->standing & TR_STANDING_WANTED) tr_view_catch_up(connection, channel);
}

void tr_view_pin(tr_connection *connection, uint32_t channel) {
    tr_view *view = &connection->view;
    tr_entry *entry = tr_view_edit(view, channel);
    if (!(entry->standing & TR_STANDING_PINNED)) tr_vector_push(&view->pinned, channel);
    entry->standing |= TR_STANDING_PINNED;
    view->extras.items[channel].required_tick = connection->authority->tick;
    view->extras.items[channel].last_message = tr_link_reliable_sent(connection->link);
    tr_view_settle(connection, channel);
    entry->duty |= TR_DUTY_SEND;
    if (!(entry->standing & TR_STANDING_WANTED)) entry->duty |= TR_DUTY_ASLEEP;
    tr_view_activate(view, channel);
}

bool tr_view_sees_tear_off(const tr_connection *connection, uint32_t channel) {
    const tr_subject *subject = tr_subject_at(connection->authority, connection->view.entries.items[channel].net);
    return subject->flags & TR_SUBJECT_TORN_OFF && subject->flags & TR_SUBJECT_GONE &&
           connection->view.extras.items[channel].required_tick >= subject->active_tick;
}

static bool is_released(const tr_connection *connection, uint32_t channel) {
    const tr_entry *entry = &connection->view.entries.items[channel];
    const tr_entry_extra *extra = &connection->view.extras.items[channel];
    if (entry->acked_tick < extra->required_tick || tr_link_reliable_consumed(connection->link) < extra->last_message)
        return false;
    /* What a client keeps after a tear-off includes the large values. */
    return !(entry->duty & TR_DUTY_DETACHED && tr_view_sees_tear_off(connection, channel));
}

void tr_view_tidy(tr_connection *connection) {
    tr_view *view = &connection->view;
    while (view->removed.count) {
        uint32_t channel = tr_vector_pop(&view->removed);
        if (view->entries.items[channel].net) tr_view_settle(connection, channel);
    }
    for (uint32_t i = view->pinned.count; i-- > 0;) {
        uint32_t channel = view->pinned.items[i];
        if (!is_released(connection, channel)) continue;
        tr_vector_swap_remove(&view->pinned, i);
        view->entries.items[channel].standing &= (uint8_t)~TR_STANDING_PINNED;
        tr_view_settle(connection, channel);
    }
}

void tr_view_clear(tr_connection *connection) {
    tr_view *view = &connection->view;
    tr_streams_destroy(connection);
    for (uint32_t channel = 0; channel < view->entries.count; channel++) {
        if (view->entries.items[channel].net) close_channel(connection, channel);
    }
    view->pinned.count = view->removed.count = 0;
}

void tr_view_free(tr_view *view) {
    tr_vector_free(&view->entries);
    tr_vector_free(&view->extras);
    tr_vector_free(&view->ranks);
    tr_vector_free(&view->active);
    tr_vector_free(&view->vacant);
    tr_vector_free(&view->pinned);
    tr_vector_free(&view->removed);
    tr_u64_map_free(&view->channel_by_net);
}
