/* Which entries are owed, and which of those fit this tick. When not all do, each gains its priority for every tick
 * that it waits, and the highest go first. So shares follow priorities, and the lowest still gets its turn. */
#include "replication/authority/writer.h"

/* What a record's header usually takes. The link's allowance carries any error over to the next tick. */
enum { HEADER_BITS = 4 };

/* Plans as long a run as starts here. False if this entry's own record is in no table. */
static inline bool plan_run(const tr_writer *writer, const tr_connection *connection, uint32_t channel,
                            tr_planned *planned) {
    const tr_entry *first = &connection->view.entries.items[channel], *entry = first;
    const tr_entry *end = first + TR_MIN(connection->view.entries.count - channel, TR_RUN_MAX);
    const uint64_t acked_tick = first->acked_tick;
    const tr_move_record *moves =
        first->duty ? NULL : tr_moves_for(&connection->authority->moves, writer->tick - acked_tick, first->older_gap);
    if (!moves || !moves[first->net].length) return false;

    uint32_t length = 0, counter = moves[first->net].counter;
    for (; entry < end && entry->acked_tick == acked_tick && entry->older_gap == first->older_gap && !entry->duty;
         entry++) {
        tr_move_record move = moves[entry->net];
        if (!move.length || move.counter != counter) break;
        length += move.length + 1u;
    }
    planned->channel = channel;
    planned->count = (uint32_t)(entry - first);
    planned->moves = moves;
    planned->encoded = true;
    planned->baseline = tr_entry_baseline(first, writer->tick);
    planned->encoding =
        (tr_encoding){.counter = counter, .length = (uint16_t)(length - 1), .flags = TR_ENCODING_USES_BASELINE};
    return true;
}

/* False if it is not owed. */
static inline bool plan_entry(const tr_writer *writer, tr_connection *connection, uint32_t channel,
                              tr_planned *planned) {
    const tr_entry *entry = &connection->view.entries.items[channel];
    uint64_t changed_tick = connection->authority->changed_ticks.items[entry->net];
    if (tr_entry_is_owed(entry, changed_tick)) {
        tr_writer_plan(writer, entry, channel, planned);
        tr_prefetch_line(planned->cached);
        tr_prefetch_line(tr_subject_at(connection->authority, entry->net));
        return true;
    }
    if (writer->tick - changed_tick >= TR_QUIET_TICKS)
        connection->view.active.items[channel / 64] &= ~(UINT64_C(1) << channel % 64);
    return false;
}

/* The first active channel from this one on, or TR_NONE. */
static inline uint32_t next_active(const tr_view *view, uint32_t channel) {
    uint64_t wanted = UINT64_MAX << channel % 64;
    for (uint32_t word = channel / 64; word < view->active.count; word++, wanted = UINT64_MAX) {
        uint64_t bits = view->active.items[word] & wanted;
        if (bits) return word * 64 + (uint32_t)__builtin_ctzll(bits);
    }
    return TR_NONE;
}

static void find_owed(tr_writer *writer, tr_connection *connection, bool in_runs) {
    tr_vector_reserve(&writer->plan, connection->view.entries.count);
    writer->plan.count = connection->owed = 0;
    for (uint32_t channel = 0, longest = 0; (channel = next_active(&connection->view, channel)) != TR_NONE;) {
        tr_planned *planned = &writer->plan.items[writer->plan.count];
        if (!(in_runs && plan_run(writer, connection, channel, planned)) &&
            !plan_entry(writer, connection, channel, planned)) {
            channel++;
            continue;
        }
        if (planned->count >= longest && planned->baseline.age) {
            longest = planned->count;
            connection->usual_baseline = planned->baseline;
        }
        writer->plan.count++;
        connection->owed += planned->count;
        channel += planned->count;
    }
}

void tr_writer_find_owed(tr_writer *writer, tr_connection *connection) {
    find_owed(writer, connection, !connection->deferred);
}

static tr_encoding removal_of(const tr_connection *connection, const tr_entry *entry) {
    const tr_subject *subject = tr_subject_at(connection->authority, entry->net);
    tr_removal reason = connection->leaving ? TR_REMOVAL_LEFT_WORLD : TR_REMOVAL_IRRELEVANT;
    if (subject->flags & TR_SUBJECT_GONE) reason = TR_REMOVAL_DESTROYED;
    if (subject->flags & TR_SUBJECT_TORN_OFF) {
        uint32_t channel = (uint32_t)(entry - connection->view.entries.items);
        reason = tr_view_sees_tear_off(connection, channel) ? TR_REMOVAL_TORN_OFF : TR_REMOVAL_IRRELEVANT;
    }
    return (tr_encoding){.bits = reason, .counter = subject->layout->first_counter, .length = TR_FORM_BITS};
}

/* An entry with nothing to say, or with too much, leaves the plan here. */
static bool take_exception(tr_connection *connection, const tr_planned *planned, uint64_t tick) {
    tr_entry *entry = &connection->view.entries.items[planned->channel];
    if (planned->encoding.flags & TR_ENCODING_OVERSIZED) {
        tr_streams_add(connection, planned->channel, TR_WHOLE_UPDATE);
        return true;
    }
    if (entry->acked_tick < connection->view.extras.items[planned->channel].required_tick) return false;
    entry->sent_tick = tick;
    entry->duty &= (uint8_t)~TR_DUTY_SEND;
    return true;
}

static void encode(tr_writer *writer, tr_connection *connection, tr_planned *planned) {
    const tr_entry *entry = &connection->view.entries.items[planned->channel];
    if (entry->duty & TR_DUTY_REMOVE) {
        planned->encoding = removal_of(connection, entry);
        planned->encoded = true;
    } else {
        tr_writer_encode(writer, connection, planned);
    }
}

/* Takes an encoded entry. Gives its size in bits, or 0 if it needs no record after all. */
static inline uint32_t choose(const tr_writer *writer, tr_connection *connection, tr_planned *planned) {
    bool is_exception = planned->encoding.flags & (TR_ENCODING_EMPTY | TR_ENCODING_OVERSIZED);
    planned->chosen = !is_exception || !take_exception(connection, planned, writer->tick);
    return planned->chosen ? planned->encoding.length + HEADER_BITS : 0;
}

/* What the misses need is fetched for all of them before the first is encoded. Gives the size in bits. */
static int64_t choose_all(tr_writer *writer, tr_connection *connection) {
    const tr_entry *entries = connection->view.entries.items;
    const tr_subject *subjects = connection->authority->subjects.items;
    tr_planned *plan = writer->plan.items;
    tr_vector_reserve(&writer->misses, writer->plan.count);
    uint32_t *misses = writer->misses.items, miss_count = 0;
    int64_t bits = 0;

    for (uint32_t i = 0, count = writer->plan.count; i < count; i++) {
        if (plan[i].moves || tr_writer_recall(&plan[i], &entries[plan[i].channel])) {
            bits += choose(writer, connection, &plan[i]);
        } else {
            misses[miss_count++] = i;
        }
    }
    for (uint32_t i = 0; i < miss_count; i++) {
        const tr_planned *planned = &plan[misses[i]];
        const tr_subject *subject = &subjects[entries[planned->channel].net];
        tr_pose_history_prefetch(&subject->history, planned->baseline.age);
        tr_pose_history_prefetch(&subject->history, planned->baseline.older_age);
    }
    for (uint32_t i = 0; i < miss_count; i++) {
        encode(writer, connection, &plan[misses[i]]);
        bits += choose(writer, connection, &plan[misses[i]]);
    }
    return bits;
}

static void sift_down(tr_candidate *heap, uint32_t count, uint32_t at) {
    tr_candidate moving = heap[at];
    for (uint32_t child; (child = 2 * at + 1) < count; at = child) {
        if (child + 1 < count && heap[child + 1].priority > heap[child].priority) child++;
        if (heap[child].priority <= moving.priority) break;
        heap[at] = heap[child];
    }
    heap[at] = moving;
}

static void gather_candidates(tr_writer *writer, tr_connection *connection) {
    writer->candidates.count = 0;
    for (uint32_t i = 0; i < writer->plan.count; i++) {
        tr_planned *planned = &writer->plan.items[i];
        tr_entry *entry = &connection->view.entries.items[planned->channel];
        tr_entry_extra *extra = &connection->view.extras.items[planned->channel];
        entry->duty |= TR_DUTY_WAITED;
        /* What the client has never seen starts with a second's worth. */
        bool is_new = extra->accumulated == 0 && !(entry->standing & TR_STANDING_SENT);
        extra->accumulated +=
            tr_entry_priority(connection, planned->channel) * (is_new ? (float)connection->options.tick_hz : 1);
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
        if (!planned->encoded && !tr_writer_recall(planned, &connection->view.entries.items[planned->channel])) {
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
