/* Which entries are owed, and which of those fit this tick. When not all do, each gains its priority for every tick
 * that it waits, and the highest go first. So shares follow priorities, and the lowest still gets its turn. */
#include "replication/authority/writer.h"

/* What a record's header usually takes. The link's allowance carries any error over to the next tick. */
enum { HEADER_BITS = 4 };

void tr_writer_find_owed(tr_writer *writer, tr_connection *connection) {
    tr_view *view = &connection->view;
    const tr_entry *entries = view->entries.items;
    const uint64_t *changed_ticks = connection->authority->changed_ticks.items, tick = writer->tick;
    tr_vector_reserve(&writer->plan, view->entries.count);
    tr_planned *plan = writer->plan.items;
    uint32_t count = 0;

    for (uint32_t word = 0; word < view->active.count; word++) {
        for (uint64_t bits = view->active.items[word]; bits; bits &= bits - 1) {
            uint32_t channel = word * 64 + (uint32_t)__builtin_ctzll(bits);
            uint64_t changed_tick = changed_ticks[entries[channel].net];
            if (tr_entry_is_owed(&entries[channel], changed_tick)) {
                tr_writer_plan(writer, &entries[channel], channel, &plan[count]);
                tr_prefetch_line(plan[count++].cached);
            } else if (tick - changed_tick >= TR_QUIET_TICKS) {
                view->active.items[word] &= ~(bits & -bits);
            }
        }
    }
    writer->plan.count = count;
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

/* In three passes, so that what the misses need is fetched for all of them at once. Gives the size in bits. */
static int64_t choose_all(tr_writer *writer, tr_connection *connection) {
    const tr_entry *entries = connection->view.entries.items;
    const tr_subject *subjects = connection->authority->subjects.items;
    tr_planned *plan = writer->plan.items;
    tr_vector_reserve(&writer->misses, writer->plan.count);
    uint32_t *misses = writer->misses.items, miss_count = 0;
    int64_t bits = 0;

    for (uint32_t i = 0, count = writer->plan.count; i < count; i++) {
        if (tr_writer_recall(&plan[i], &entries[plan[i].channel])) {
            bits += choose(writer, connection, &plan[i]);
        } else {
            tr_prefetch_line(&subjects[entries[plan[i].channel].net]);
            misses[miss_count++] = i;
        }
    }
    for (uint32_t i = 0; i < miss_count; i++) {
        const tr_planned *planned = &plan[misses[i]];
        const tr_subject *subject = &subjects[entries[planned->channel].net];
        tr_pose_history_prefetch(&subject->history, 0, TR_MAX(planned->baseline.age, planned->baseline.older_age));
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
        if (planned->encoded && !planned->chosen) continue;
        planned->chosen = false;
        tr_entry *entry = &connection->view.entries.items[planned->channel];
        /* What the client has never seen starts with a second's worth. */
        bool is_new = entry->accumulated == 0 && !(entry->standing & TR_STANDING_SENT);
        entry->accumulated +=
            tr_entry_priority(connection, planned->channel) * (is_new ? (float)connection->options.tick_hz : 1);
        tr_vector_push(&writer->candidates, (tr_candidate){entry->accumulated, i});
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
    bool may_fit = !connection->deferred && writer->plan.count <= budget;
    if (!may_fit || choose_all(writer, connection) > budget * 8) choose_by_priority(writer, connection, budget * 8);
}
