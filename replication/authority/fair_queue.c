#include "replication/authority/fair_queue.h"

#include "replication/authority/lanes.h"
#include "replication/authority/priority.h"

enum {
    REVIEW_TICKS_MAX = 8, /* every waiting channel's priority is looked at this often */
    REVIEW_BLOCKS_MIN = 2,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    /* A float that is not negative sorts as its bits do. These are its exponent and 8 more, so 0.4% counts as a tie. */
    DEADLINE_KEY_BITS = 16,
};

static void radix_sort(tr_queued_list *list, tr_queued_list *scratch) {
    tr_vector_reserve(scratch, list->capacity);
    for (unsigned shift = 0; shift < DEADLINE_KEY_BITS && list->count > 1; shift += DIGIT_BITS) {
        uint32_t places[DIGITS] = {0};
        for (uint32_t i = 0; i < list->count; i++) places[(list->items[i].key >> shift) % DIGITS]++;
        for (uint32_t digit = 0, start = 0; digit < DIGITS; digit++) {
            uint32_t count = places[digit];
            places[digit] = start;
            start += count;
        }
        for (uint32_t i = 0; i < list->count; i++)
            scratch->items[places[(list->items[i].key >> shift) % DIGITS]++] = list->items[i];
        tr_queued_list sorted = {scratch->items, list->count, scratch->capacity};
        *scratch = *list;
        *list = sorted;
    }
}

static float *block_deadlines(const tr_view *view, uint32_t block) {
    return &view->deadlines.items[(size_t)block * TR_BLOCK_CHANNELS];
}

/* Within an eighth of 1, and the same until the channel is next sent. Without it, equal priorities would come to share
 * one deadline, and the clock would stand still for as many ticks as those take. */
static float dither(const tr_net_channel *channel) {
    uint32_t mixed = (channel->net * UINT32_C(0x9e3779b9) ^ channel->sent.since_origin) * UINT32_C(0x85ebca6b);
    return 0.875f + (float)(mixed >> 16) * 0x1p-18f;
}

/* What the client has never seen goes ahead of a second's worth of updates. */
static float stride_of(const tr_connection *connection, uint32_t channel_id) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    float haste = channel->relevancy_flags & TR_RELEVANCY_SENT ? 1 : (float)connection->options.tick_hz;
    return dither(channel) / (tr_channel_priority(connection, channel_id) * haste);
}

static void enqueue_if_owed(tr_connection *connection, uint32_t channel_id, uint64_t tick) {
    tr_view *view = &connection->view;
    const tr_net_channel *channel = &view->channels.items[channel_id];
    uint64_t changed_tick = connection->authority->changed_ticks.items[channel->net];
    float *deadline = &view->deadlines.items[channel_id];
    if (!tr_channel_is_owed(view, channel, changed_tick)) {
        *deadline = INFINITY;
        tr_view_deactivate_if_quiet(view, channel_id, tick - changed_tick);
        return;
    }
    float stride = stride_of(connection, channel_id);
    *deadline = TR_MIN(*deadline, stride);
    view->blocks.items[channel_id / TR_BLOCK_CHANNELS].waiting |= tr_channel_bit(channel_id);
}

uint32_t tr_fair_queue_fill(tr_connection *connection, uint64_t tick) {
    tr_view *view = &connection->view;
    uint32_t review_ticks = TR_CLAMP(view->blocks.count / REVIEW_BLOCKS_MIN, 1, REVIEW_TICKS_MAX), waiting = 0;
    for (uint32_t index = 0; index < view->blocks.count; index++) {
        tr_channel_block *block = &view->blocks.items[index];
        tr_view_unbatch(view, index, UINT64_MAX);
        if ((index + (uint32_t)tick) % review_ticks == 0) block->waiting = 0;
        for (uint64_t rest = view->active.items[index] & ~block->waiting; rest; rest &= rest - 1)
            enqueue_if_owed(connection, tr_first_channel(index, rest), tick);
        waiting += tr_bit_count(block->waiting);
    }
    return waiting;
}

static uint64_t find_within(const float *deadlines, float horizon) {
    uint64_t found = 0;
    for (unsigned first = 0; first < TR_BLOCK_CHANNELS; first += TR_VECTOR_LANES)
        found |= (uint64_t)tr_lane_bits(tr_lanes(&deadlines[first]) <= horizon, 0) << first;
    return found;
}

static uint32_t key_of(float deadline) {
    uint32_t bits;
    memcpy(&bits, &deadline, sizeof bits);
    return bits >> (31 - DEADLINE_KEY_BITS);
}

void tr_fair_queue_list(const tr_view *view, float horizon, tr_queued_list *list, tr_queued_list *scratch) {
    tr_vector_reserve(list, view->channels.count);
    uint32_t count = 0;
    for (uint32_t index = 0; index < view->blocks.count; index++) {
        uint64_t rest = view->blocks.items[index].waiting;
        if (rest) rest &= find_within(block_deadlines(view, index), horizon);
        for (; rest; rest &= rest - 1) {
            uint32_t channel_id = tr_first_channel(index, rest);
            list->items[count++] = (tr_queued){key_of(view->deadlines.items[channel_id]), channel_id};
            tr_prefetch_line(&view->channels.items[channel_id]);
        }
    }
    list->count = count;
    radix_sort(list, scratch);
}

float tr_fair_queue_take(tr_view *view, uint32_t channel_id) {
    float deadline = view->deadlines.items[channel_id];
    view->deadlines.items[channel_id] = INFINITY;
    view->blocks.items[channel_id / TR_BLOCK_CHANNELS].waiting &= ~tr_channel_bit(channel_id);
    return deadline;
}

void tr_fair_queue_advance(tr_view *view, float elapsed) {
    for (uint32_t index = 0; index < view->blocks.count; index++) {
        if (!view->blocks.items[index].waiting) continue;
        tr_floats *deadlines = (tr_floats *)block_deadlines(view, index);
        /* One that lost a tie may be just overdue. */
        for (unsigned i = 0; i < TR_BLOCK_CHANNELS / TR_VECTOR_LANES; i++)
            deadlines[i] = tr_lanes_max(deadlines[i] - elapsed, (tr_floats){0});
    }
}
