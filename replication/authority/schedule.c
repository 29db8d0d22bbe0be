/* A priority accumulator. Usually every owed record fits the budget, and all are sent with no look at priorities. When
 * they do not, each channel gains its priority for every tick that it waits, and the highest go first. So shares of the
 * budget follow priorities, and the lowest still gets its turn.
 *
 * The first half of this file finds what is owed, and batches the channels that it can (see channel.h). The second half
 * chooses. Batches serve only while everything fits. */
#include "replication/authority/schedule.h"

#include <assert.h>

/* What a record's header usually takes. The link's budget carries any error over to the next tick. */
enum { HEADER_BITS = 4 };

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
        plan->slot = tr_move_cache_slot(&authority->move_cache,
                                        authority->tick - tr_view_tick(&connection->view, channel->acked),
                                        tr_gap_span(channel->older_gap));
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
        if (writer->tick - changed_tick >= TR_QUIET_TICKS)
            connection->view.active.items[plan->index] &= ~tr_channel_bit(channel_id);
        return;
    }
    plan_run(writer, plan, tr_channel_bit(channel_id) - 1);
    tr_planned *planned = &writer->plan.items[writer->plan.count++];
    tr_writer_plan(writer, &connection->view, channel_id, planned);
    tr_prefetch_line(planned->cached);
    tr_prefetch(tr_net_object_at(connection->authority, channel->net), 2 * TR_CACHE_LINE);
    if (planned->baseline.age) connection->usual_baseline = planned->baseline;
    connection->owed++;
}

/* Gives how many channels are batched. */
static uint32_t plan_block(tr_writer *writer, tr_connection *connection, uint32_t index, bool in_runs) {
    tr_view *view = &connection->view;
    tr_channel_block *block = &view->blocks.items[index];
    const tr_move_cache *move_cache = &connection->authority->move_cache;
    block_plan plan = {.index = index,
                       .block = block,
                       .nets = tr_view_block_nets(view, index),
                       .move_cache = move_cache,
                       .slot = TR_NO_SLOT};
    if (in_runs)
        plan.slot = tr_move_cache_slot(move_cache, writer->tick - block->acked_tick, tr_gap_span(block->older_gap));
    drop_unbatchable(view, &plan);
    for (uint64_t rest = view->active.items[index] & ~block->batched; rest; rest &= rest - 1) {
        uint32_t channel_id = tr_first_channel(index, rest);
        if (!in_runs || !try_join_batch(connection, &plan, channel_id))
            plan_channel(writer, connection, &plan, channel_id);
    }
    plan_run(writer, &plan, UINT64_MAX);
    return tr_bit_count(block->batched);
}

static void find_owed(tr_writer *writer, tr_connection *connection, bool in_runs) {
    const tr_view *view = &connection->view;
    tr_vector_reserve(&writer->plan, view->channels.count);
    writer->plan.count = connection->owed = 0;
    const tr_channel_block *fullest = NULL;
    for (uint32_t index = 0, most = 0; index < view->active.count; index++) {
        uint32_t batched = view->active.items[index] ? plan_block(writer, connection, index, in_runs) : 0;
        connection->owed += batched;
        if (batched <= most) continue;
        most = batched;
        fullest = &view->blocks.items[index];
    }
    if (fullest) connection->usual_baseline = tr_baseline_at(writer->tick, fullest->acked_tick, fullest->older_gap);
}

void tr_writer_find_owed(tr_writer *writer, tr_connection *connection) {
    find_owed(writer, connection, !connection->deferred);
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
        planned->encoded = true;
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
        } else if (tr_writer_find_cached(&plan[i], &connection->view)) {
            bits += choose(writer, connection, &plan[i]);
        } else {
            misses[miss_count++] = i;
        }
    }
    for (uint32_t i = 0; i < miss_count; i++) {
        const tr_planned *planned = &plan[misses[i]];
        const tr_net_object *net_object = &net_objects[channels[planned->channel_id].net];
        tr_prefetch(net_object->shadows, 2 * TR_CACHE_LINE);
        tr_pose_history_prefetch(&net_object->history, planned->baseline.age);
        tr_pose_history_prefetch(&net_object->history, planned->baseline.older_age);
    }
    for (uint32_t i = 0; i < miss_count; i++) {
        encode(writer, connection, &plan[misses[i]]);
        bits += choose(writer, connection, &plan[misses[i]]);
    }
    return bits;
}

/* Only the ratios of priorities matter. The distances are Unreal's. */
#define PRIORITY_MIN 0.001f
#define PRIORITY_MAX 1e6f
/* A multiplier for records that hold others up: a call needs its object's state, and a removal frees a channel. */
#define URGENCY 8.0f

#define CLOSE_M 5.0f
#define NEAR_M 20.0f
#define MIDDLE_M 31.62f
#define SIGHT_M 80.0f
#define COS_45_DEGREES 0.70710678f

static float factor_by_sight(const tr_viewer *viewer, tr_vec3 location) {
    tr_vec3 towards = tr_vec3_sub(location, viewer->location);
    float distance = tr_vec3_length(towards), ahead = tr_vec3_dot(towards, viewer->forward);
    if (ahead < 0) return distance > NEAR_M ? 0.2f : distance > CLOSE_M ? 0.4f : 1;
    if (distance < SIGHT_M && ahead > distance * COS_45_DEGREES) return 2;
    return distance > MIDDLE_M ? 0.4f : 1;
}

float tr_usual_priority(const tr_connection *connection, tr_net_index net) {
    const tr_authority *authority = connection->authority;
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    float priority = net_object->policy.priority;
    while (net != connection->viewer.target && net_object->policy.parent) {
        net = net_object->policy.parent;
        net_object = tr_net_object_at(authority, net);
    }
    if (net == connection->viewer.target || net_object->policy.instigator == connection) return priority * 4;
    if (net_object->policy.scope != TR_SCOPE_DISTANCE) return priority;
    return priority * factor_by_sight(&connection->viewer, tr_net_object_location(net_object));
}

float tr_channel_priority(const tr_connection *connection, uint32_t channel_id) {
    const tr_net_channel *channel = &connection->view.channels.items[channel_id];
    bool has_hook = tr_net_object_at(connection->authority, channel->net)->policy.flags & TR_POLICY_PRIORITY_HOOK;
    float priority = has_hook ? tr_view_rare(&connection->view, channel_id).hook_priority
                              : tr_usual_priority(connection, channel->net);
    priority = priority >= PRIORITY_MIN ? TR_MIN(priority, PRIORITY_MAX) : PRIORITY_MIN;

    bool urgent =
        channel->state == TR_CHANNEL_REMOVE ||
        (channel->relevancy_flags & TR_RELEVANCY_PINNED &&
         tr_view_tick(&connection->view, channel->acked) < tr_view_rare(&connection->view, channel_id).required_tick);
    return urgent ? TR_MAX(priority, 1) * URGENCY : priority;
}

static void sift_down(tr_candidate *heap, uint32_t count, uint32_t at) {
    tr_candidate moving = heap[at];
    while (2 * at + 1 < count) {
        uint32_t child = 2 * at + 1;
        if (child + 1 < count && heap[child + 1].priority > heap[child].priority) child++;
        if (heap[child].priority <= moving.priority) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moving;
}

static void gather_candidates(tr_writer *writer, tr_connection *connection) {
    writer->candidates.count = 0;
    for (uint32_t i = 0; i < writer->plan.count; i++) {
        tr_planned *planned = &writer->plan.items[i];
        assert(!planned->run);
        tr_net_channel *channel = &connection->view.channels.items[planned->channel_id];
        tr_channel_extra *extra = &connection->view.extras.items[planned->channel_id];
        channel->send_flags |= TR_SEND_DEFERRED;
        /* What the client has never seen starts with a second's worth of priority. */
        bool is_new = extra->accumulated == 0 && !(channel->relevancy_flags & TR_RELEVANCY_SENT);
        extra->accumulated +=
            tr_channel_priority(connection, planned->channel_id) * (is_new ? (float)connection->options.tick_hz : 1);
        tr_vector_push(&writer->candidates, (tr_candidate){extra->accumulated, i});
    }
}

/* The last one chosen may overdraw the budget, or a large update could wait for ever. */
static void choose_by_priority(tr_writer *writer, tr_connection *connection, int64_t budget_bits) {
    gather_candidates(writer, connection);
    tr_candidate *heap = writer->candidates.items;
    uint32_t count = writer->candidates.count;
    for (uint32_t at = count / 2; budget_bits > 0 && at-- > 0;) sift_down(heap, count, at);
    while (count > 0 && budget_bits > 0) {
        tr_planned *planned = &writer->plan.items[heap[0].index];
        if (!planned->encoded && !tr_writer_find_cached(planned, &connection->view)) {
            encode(writer, connection, planned);
        }
        budget_bits -= choose(writer, connection, planned);
        heap[0] = heap[--count];
        sift_down(heap, count, 0);
    }
    connection->deferred = count;
    writer->stats.deferred += count;
}

void tr_writer_choose(tr_writer *writer, tr_connection *connection, int64_t budget) {
    /* Usually everything fits, and priorities need not be worked out at all. */
    bool may_fit = !connection->deferred && connection->owed <= budget;
    if (may_fit && choose_all(writer, connection) <= budget * 8) return;
    if (!connection->deferred) find_owed(writer, connection, false);
    choose_by_priority(writer, connection, budget * 8);
}
