/* Which entries are owed, and which of those fit this tick. When not all do, each gains its priority for every tick
 * that it waits, and the highest go first. So shares follow priorities, and the lowest still gets its turn. */
#include "replication/authority/writer.h"

/* What a record's header usually takes. The link's allowance carries any error over to the next tick. */
enum { HEADER_BITS = 4 };

/* One rank, while it is being planned. */
typedef struct rank_plan {
    uint32_t index;
    tr_rank *rank;
    const tr_move_row *rows;
    int column;         /* for its baseline */
    uint64_t unplanned; /* of those in step */
    uint32_t length;    /* of their records */
} rank_plan;

/* Those that have no record in the table fall out of step. The loop has no branch, so its fetches overlap. */
static inline void muster(tr_view *view, rank_plan *plan) {
    uint64_t lacking = plan->column == TR_NO_COLUMN ? UINT64_MAX : 0;
    for (uint64_t rest = plan->rank->in_step & ~lacking; rest; rest &= rest - 1) {
        uint32_t record = plan->rows[plan->rank->nets[__builtin_ctzll(rest)]].records[plan->column];
        lacking |= (uint64_t)!record << __builtin_ctzll(rest);
        plan->length += tr_move_length(record);
    }
    tr_view_break_step(view, plan->index, lacking);
    plan->unplanned = plan->rank->in_step;
}

/* The first to fall in sets the rank's baseline. */
static inline bool fall_in(const tr_connection *connection, rank_plan *plan, uint32_t channel) {
    const tr_entry *entry = &connection->view.entries.items[channel];
    tr_rank *rank = plan->rank;
    if (entry->duty || entry->standing & TR_STANDING_PINNED) return false;
    if (!rank->in_step) {
        const tr_authority *authority = connection->authority;
        plan->column = tr_moves_column(&authority->moves, authority->tick - entry->acked_tick, entry->older_gap);
        rank->older_gap = entry->older_gap;
        rank->acked_tick = entry->acked_tick;
        rank->sent_tick = entry->sent_tick;
    }
    if (entry->acked_tick != rank->acked_tick || entry->older_gap != rank->older_gap ||
        entry->sent_tick != rank->sent_tick || plan->column == TR_NO_COLUMN ||
        !plan->rows[entry->net].records[plan->column])
        return false;
    rank->in_step |= tr_channel_bit(channel);
    plan->unplanned |= tr_channel_bit(channel);
    plan->length += tr_move_length(plan->rows[entry->net].records[plan->column]);
    return true;
}

static inline void plan_run(tr_writer *writer, rank_plan *plan, uint64_t channels) {
    uint64_t run = plan->unplanned & channels;
    if (!run) return;
    tr_planned *planned = &writer->plan.items[writer->plan.count++];
    planned->channel = tr_first_channel(plan->index, run);
    planned->run = run;
    planned->column = plan->column;
    planned->baseline = tr_baseline_at(writer->tick, plan->rank->acked_tick, plan->rank->older_gap);
    planned->encoding = (tr_encoding){.length = (uint16_t)plan->length, .flags = TR_ENCODING_USES_BASELINE};
    plan->unplanned ^= run;
    plan->length = 0;
}

static inline void plan_entry(tr_writer *writer, tr_connection *connection, rank_plan *plan, uint32_t channel) {
    const tr_entry *entry = &connection->view.entries.items[channel];
    uint64_t changed_tick = connection->authority->changed_ticks.items[entry->net];
    if (!tr_entry_is_owed(entry, changed_tick)) {
        if (writer->tick - changed_tick >= TR_QUIET_TICKS)
            connection->view.active.items[plan->index] &= ~tr_channel_bit(channel);
        return;
    }
    plan_run(writer, plan, tr_channel_bit(channel) - 1);
    tr_planned *planned = &writer->plan.items[writer->plan.count++];
    tr_writer_plan(writer, entry, channel, planned);
    tr_prefetch_line(planned->cached);
    tr_prefetch(tr_subject_at(connection->authority, entry->net), 2 * TR_CACHE_LINE);
    if (planned->baseline.age) connection->usual_baseline = planned->baseline;
    connection->owed++;
}

/* Gives how many are in step. */
static uint32_t plan_rank(tr_writer *writer, tr_connection *connection, uint32_t index, bool in_runs) {
    tr_view *view = &connection->view;
    tr_rank *rank = &view->ranks.items[index];
    const tr_moves *moves = &connection->authority->moves;
    rank_plan plan = {.index = index, .rank = rank, .rows = moves->rows.items, .column = TR_NO_COLUMN};
    if (in_runs) plan.column = tr_moves_column(moves, writer->tick - rank->acked_tick, rank->older_gap);
    muster(view, &plan);
    for (uint64_t rest = view->active.items[index] & ~rank->in_step; rest; rest &= rest - 1) {
        uint32_t channel = tr_first_channel(index, rest);
        if (!in_runs || !fall_in(connection, &plan, channel)) plan_entry(writer, connection, &plan, channel);
    }
    plan_run(writer, &plan, UINT64_MAX);
    return tr_bit_count(rank->in_step);
}

static void find_owed(tr_writer *writer, tr_connection *connection, bool in_runs) {
    const tr_view *view = &connection->view;
    tr_vector_reserve(&writer->plan, view->entries.count);
    writer->plan.count = connection->owed = 0;
    const tr_rank *fullest = NULL;
    for (uint32_t index = 0, most = 0; index < view->active.count; index++) {
        uint32_t in_step = view->active.items[index] ? plan_rank(writer, connection, index, in_runs) : 0;
        connection->owed += in_step;
        if (in_step <= most) continue;
        most = in_step;
        fullest = &view->ranks.items[index];
    }
    if (fullest) connection->usual_baseline = tr_baseline_at(writer->tick, fullest->acked_tick, fullest->older_gap);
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
        if (plan[i].run) {
            plan[i].chosen = true;
            bits += plan[i].encoding.length + tr_bit_count(plan[i].run) + HEADER_BITS;
        } else if (tr_writer_recall(&plan[i], &entries[plan[i].channel])) {
            bits += choose(writer, connection, &plan[i]);
        } else {
            misses[miss_count++] = i;
        }
    }
    for (uint32_t i = 0; i < miss_count; i++) {
        const tr_planned *planned = &plan[misses[i]];
        const tr_subject *subject = &subjects[entries[planned->channel].net];
        tr_prefetch(subject->cells, 2 * TR_CACHE_LINE);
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
