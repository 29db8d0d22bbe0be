/* Usually every owed record fits the budget, and all are sent with no look at priorities. When they do not, the
 * connection's channels wait in its fair queue, until a tick empties that.
 *
 * The first half of this file finds what is owed, and batches the channels that it can (see channel.h). The second half
 * chooses. Batches serve only while everything fits. */
#include "replication/authority/schedule.h"

/* What a record's header usually takes. The link's budget carries any error over to the next tick. */
enum { HEADER_BITS = 4 };

enum { PLANNED_AHEAD = 16 };

#define HORIZON_MARGIN 1.25f
#define STEP_DECAY 0.75f

/* One block, while it is being planned. */
typedef struct block_plan {
    uint32_t index;
    tr_channel_block *block;
    const tr_net_index *nets; /* of its channels */
    const tr_move_cache *move_cache;
    int slot;           /* for its baseline */
    uint64_t unplanned; /* the batched channels that are in no run yet */
    uint32_t length;    /* of their records */
} block_plan;

/* Unbatches the channels whose objects have no cached move. The loop has no branch, so its fetches overlap. */
static inline void drop_unbatchable(tr_view *view, block_plan *plan) {
    uint64_t missing = plan->slot == TR_NO_SLOT ? UINT64_MAX : 0;
    const tr_cached_move *by_net = missing ? NULL : plan->move_cache->by_net[plan->slot].items;
    for (uint64_t rest = plan->block->batched & ~missing; rest; rest &= rest - 1) {
        tr_cached_move move = by_net[plan->nets[__builtin_ctzll(rest)]];
        missing |= move ? 0 : rest & -rest;
        plan->length += tr_move_length(move);
    }
    tr_view_unbatch(view, plan->index, missing);
    plan->unplanned = plan->block->batched;
}

/* A channel joins if it has the batch's baseline and a cached move. The first to join sets that baseline. */
static inline bool try_join_batch(const tr_connection *connection, block_plan *plan, uint32_t channel_id) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    tr_channel_block *block = plan->block;
    if (channel->state != TR_CHANNEL_OPEN || channel->send_flags || channel->relevancy_flags & TR_RELEVANCY_PINNED)
        return false;
    if (!block->batched) {
        const tr_authority *authority = connection->authority;
        plan->slot =
            tr_move_cache_slot(plan->move_cache, tr_channel_baseline(&connection->view, channel, authority->tick));
        block->older_gap = channel->older_gap;
        block->acked_tick = tr_view_tick(&connection->view, channel->acked);
        block->sent_tick = tr_view_tick(&connection->view, channel->sent);
    }
    if (tr_view_tick(&connection->view, channel->acked) != block->acked_tick ||
        channel->older_gap != block->older_gap || tr_view_tick(&connection->view, channel->sent) != block->sent_tick ||
        plan->slot == TR_NO_SLOT)
        return false;
    tr_cached_move move = plan->move_cache->by_net[plan->slot].items[channel->net];
    if (!move) return false;
    block->batched |= tr_channel_bit(channel_id);
    plan->unplanned |= tr_channel_bit(channel_id);
    plan->length += tr_move_length(move);
    return true;
}

static inline void plan_run(tr_writer *writer, block_plan *plan, uint64_t members) {
    uint64_t run = plan->unplanned & members;
    if (!run) return;
    tr_planned *planned = &writer->plan.items[writer->plan.count++];
    planned->channel_id = tr_first_channel(plan->index, run);
    planned->run = run;
    planned->slot = plan->slot;
    planned->baseline = tr_baseline_at(writer->tick, plan->block->acked_tick, plan->block->older_gap);
    planned->encoding =
        (tr_encoding){.length = (uint16_t)plan->length, .flags = TR_ENCODING_USES_BASELINE | TR_ENCODING_MOVE};
    plan->unplanned ^= run;
    plan->length = 0;
}

static inline void plan_channel(tr_writer *writer, tr_connection *connection, block_plan *plan, uint32_t channel_id) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    uint64_t changed_tick = connection->authority->changed_ticks.items[channel->net];
    if (!tr_channel_is_owed(&connection->view, channel, changed_tick)) {
        tr_view_deactivate_if_quiet(&connection->view, channel_id, writer->tick - changed_tick);
        return;
    }
    plan_run(writer, plan, tr_channel_bit(channel_id) - 1);
    tr_planned *planned = &writer->plan.items[writer->plan.count++];
    tr_writer_plan(writer, connection, channel_id, planned);
    tr_prefetch_line(planned->cached);
    if (planned->baseline.age) connection->usual_baseline = planned->baseline;
    connection->owed++;
}

/* Gives how many channels are batched. */
static uint32_t plan_block(tr_writer *writer, tr_connection *connection, uint32_t index) {
    tr_view *view = &connection->view;
    tr_channel_block *block = &view->blocks.items[index];
    const tr_move_cache *move_cache = &connection->authority->move_cache;
    block_plan plan = {
        .index = index, .block = block, .nets = tr_view_block_nets(view, index), .move_cache = move_cache};
    plan.slot = tr_move_cache_slot(move_cache, tr_baseline_at(writer->tick, block->acked_tick, block->older_gap));
    drop_unbatchable(view, &plan);
    for (uint64_t rest = view->active.items[index] & ~block->batched; rest; rest &= rest - 1) {
        uint32_t channel_id = tr_first_channel(index, rest);
        if (!try_join_batch(connection, &plan, channel_id)) plan_channel(writer, connection, &plan, channel_id);
    }
    plan_run(writer, &plan, UINT64_MAX);
    return tr_bit_count(block->batched);
}

static void plan_all(tr_writer *writer, tr_connection *connection) {
    const tr_view *view = &connection->view;
    const tr_channel_block *fullest = NULL;
    for (uint32_t index = 0, most = 0; index < view->active.count; index++) {
        uint32_t batched = view->active.items[index] ? plan_block(writer, connection, index) : 0;
        connection->owed += batched;
        if (batched <= most) continue;
        most = batched;
        fullest = &view->blocks.items[index];
    }
    if (fullest) connection->usual_baseline = tr_baseline_at(writer->tick, fullest->acked_tick, fullest->older_gap);
}

void tr_writer_find_owed(tr_writer *writer, tr_connection *connection) {
    tr_vector_reserve(&writer->plan, connection->view.channels.count);
    writer->plan.count = connection->owed = 0;
    if (connection->deferred) {
        connection->owed = tr_fair_queue_fill(connection, writer->tick);
    } else {
        plan_all(writer, connection);
    }
}

static tr_encoding removal_of(const tr_connection *connection, const tr_net_channel *channel) {
    const tr_net_object *net_object = tr_net_object_at(connection->authority, channel->net);
    tr_removal reason = connection->leaving ? TR_REMOVAL_LEFT_WORLD : TR_REMOVAL_IRRELEVANT;
    /* A client that had lost sight of the object is not told of its end. */
    if (channel->relevancy_flags & TR_RELEVANCY_SAW_END)
        reason = net_object->flags & TR_NET_TORN_OFF ? TR_REMOVAL_TORN_OFF : TR_REMOVAL_DESTROYED;
    return (tr_encoding){.bits = reason, .counter = net_object->layout->first_counter, .length = TR_FORM_BITS};
}

/* For a record that is empty or oversized. False if it must go even so, because a reliable call waits for its tick. */
static bool skip_record(tr_connection *connection, const tr_planned *planned, uint64_t tick) {
    tr_net_channel *channel = &connection->view.channels.items[planned->channel_id];
    if (planned->encoding.flags & TR_ENCODING_OVERSIZED) {
        tr_large_values_add(connection, planned->channel_id, TR_WHOLE_UPDATE);
        return true;
    }
    if (tr_view_tick(&connection->view, channel->acked) <
        tr_view_rare(&connection->view, planned->channel_id).required_tick)
        return false;
    channel->sent = tr_view_shorten(&connection->view, tick);
    channel->send_flags &= (uint8_t)~TR_SEND_OWED;
    return true;
}

static void encode(tr_writer *writer, tr_connection *connection, tr_planned *planned) {
    const tr_net_channel *channel = &connection->view.channels.items[planned->channel_id];
    if (channel->state == TR_CHANNEL_REMOVE) {
        planned->encoding = removal_of(connection, channel);
    } else {
        tr_writer_encode(writer, connection, planned);
    }
}

/* Takes an encoded channel. Gives its size in bits, or 0 if it needs no record after all. */
static inline uint32_t choose(const tr_writer *writer, tr_connection *connection, tr_planned *planned) {
    bool may_skip = planned->encoding.flags & (TR_ENCODING_EMPTY | TR_ENCODING_OVERSIZED);
    planned->chosen = !may_skip || !skip_record(connection, planned, writer->tick);
    return planned->chosen ? planned->encoding.length + HEADER_BITS : 0;
}

static inline void prefetch_to_encode(const tr_connection *connection, const tr_planned *planned) {
    const tr_net_object *net_object =
        tr_net_object_at(connection->authority, connection->view.channels.items[planned->channel_id].net);
    tr_prefetch(net_object->shadows, 2 * TR_CACHE_LINE);
    tr_pose_history_prefetch(&net_object->history, planned->baseline.age);
    tr_pose_history_prefetch(&net_object->history, planned->baseline.older_age);
}

/* Gives the size in bits. What the cache misses need is prefetched for all of them before the first is encoded. */
static int64_t choose_all(tr_writer *writer, tr_connection *connection) {
    const tr_net_channel *channels = connection->view.channels.items;
    const tr_net_object *net_objects = connection->authority->net_objects.items;
    tr_planned *plan = writer->plan.items;
    tr_vector_reserve(&writer->misses, writer->plan.count);
    uint32_t *misses = writer->misses.items, miss_count = 0;
    int64_t bits = 0;

    for (uint32_t i = 0, count = writer->plan.count; i < count; i++) {
        if (plan[i].run) {
            plan[i].chosen = true;
            bits += plan[i].encoding.length + 2 * tr_bit_count(plan[i].run) + HEADER_BITS;
        } else if (tr_writer_find_cached(writer, connection, &plan[i])) {
            bits += choose(writer, connection, &plan[i]);
        } else {
            misses[miss_count++] = i;
            tr_prefetch(&net_objects[channels[plan[i].channel_id].net], 2 * TR_CACHE_LINE);
        }
    }
    for (uint32_t i = 0; i < miss_count; i++) prefetch_to_encode(connection, &plan[misses[i]]);
    for (uint32_t i = 0; i < miss_count; i++) {
        encode(writer, connection, &plan[misses[i]]);
        bits += choose(writer, connection, &plan[misses[i]]);
    }
    return bits;
}

/* Chooses from the front of a list of waiting channels, a few at a time so that their fetches overlap. Gives how many
 * it took from the queue, and sets `*deadline` to the last one's. */
static uint32_t choose_listed(tr_writer *writer, tr_connection *connection, int64_t *budget_bits, float *deadline) {
    tr_view *view = &connection->view;
    const tr_authority *authority = connection->authority;
    uint32_t taken = 0;
    while (taken < writer->queued.count && *budget_bits > 0) {
        tr_planned *ahead = &writer->unsorted.items[writer->unsorted.count];
        uint32_t count = TR_MIN(writer->queued.count - taken, PLANNED_AHEAD);
        for (uint32_t i = 0; i < count; i++) {
            tr_writer_plan(writer, connection, writer->queued.items[taken + i].channel_id, &ahead[i]);
            tr_prefetch_line(ahead[i].cached);
            prefetch_to_encode(connection, &ahead[i]);
        }
        for (tr_planned *planned = ahead; planned < ahead + count && *budget_bits > 0; planned++) {
            const tr_net_channel *channel = &view->channels.items[planned->channel_id];
            *deadline = tr_fair_queue_take(view, planned->channel_id);
            writer->unsorted.count++;
            taken++;
            if (!tr_channel_is_owed(view, channel, authority->changed_ticks.items[channel->net])) continue;
            if (!tr_writer_find_cached(writer, connection, planned)) encode(writer, connection, planned);
            if (planned->baseline.age) connection->usual_baseline = planned->baseline;
            *budget_bits -= choose(writer, connection, planned);
        }
    }
    return taken;
}

/* Records must be written by rising channel. A channel's place is the count of those before it, from a bit set. */
static void sort_plan(tr_writer *writer, const tr_view *view) {
    tr_vector_reserve(&writer->ranks, view->blocks.count);
    tr_block_rank *ranks = memset(writer->ranks.items, 0, view->blocks.count * sizeof *ranks);
    const tr_planned *first = writer->unsorted.items, *end = first + writer->unsorted.count;
    for (const tr_planned *it = first; it < end; it++)
        ranks[it->channel_id / TR_BLOCK_CHANNELS].members |= tr_channel_bit(it->channel_id);
    for (uint32_t i = 1; i < view->blocks.count; i++)
        ranks[i].before = ranks[i - 1].before + tr_bit_count(ranks[i - 1].members);
    for (const tr_planned *it = first; it < end; it++) {
        tr_block_rank rank = ranks[it->channel_id / TR_BLOCK_CHANNELS];
        writer->plan.items[rank.before + tr_bit_count(rank.members & (tr_channel_bit(it->channel_id) - 1))] = *it;
    }
    writer->plan.count = writer->unsorted.count;
}

/* The clock usually moves about as far as it last did, so at first only deadlines within that reach are sorted. The
 * last one chosen may overdraw the budget, or a large update could wait for ever. */
static void choose_from_queue(tr_writer *writer, tr_connection *connection, int64_t budget_bits) {
    tr_view *view = &connection->view;
    tr_vector_reserve(&writer->unsorted, view->channels.count);
    writer->unsorted.count = 0;
    uint32_t waiting = connection->owed;
    float elapsed = 0;
    const float horizons[] = {HORIZON_MARGIN * connection->queue_step, INFINITY};
    for (size_t i = 0; i < TR_COUNT(horizons) && waiting && budget_bits > 0; i++) {
        tr_fair_queue_list(view, horizons[i], &writer->queued, &writer->queued_scratch);
        waiting -= choose_listed(writer, connection, &budget_bits, &elapsed);
    }
    sort_plan(writer, view);
    if (waiting < connection->owed) {
        tr_fair_queue_advance(view, elapsed);
        connection->queue_step = TR_MAX(elapsed, STEP_DECAY * connection->queue_step);
    }
    connection->deferred = waiting;
    writer->stats.deferred += waiting;
}

void tr_writer_choose(tr_writer *writer, tr_connection *connection, int64_t budget) {
    if (!connection->deferred) {
        if (connection->owed <= budget && choose_all(writer, connection) <= budget * 8) return;
        connection->owed = tr_fair_queue_fill(connection, writer->tick);
    }
    choose_from_queue(writer, connection, budget * 8);
}
