/* From a touch to a published change: when a subject is due, and what differs. */
#include <assert.h>

#include "replication/authority/view.h"

/* A subject that keeps turning out unchanged starts to slow after the first, and is at its slowest by the second. */
enum { SLOWING_FROM_S = 2, SLOWEST_FROM_S = 7 };

enum { PREFETCH_STEP = 4, PREFETCH_MAX = 512 };

#define SUBTICKS_PER_TICK (UINT64_C(1) << TR_SUBTICK_BITS)

static void make_pending(tr_authority *authority, tr_net_index net, uint32_t flags) {
    tr_subject *subject = tr_subject_at(authority, net);
    if (!(subject->flags & TR_SUBJECT_PENDING)) tr_vector_push(&authority->pending, net);
    subject->flags |= TR_SUBJECT_PENDING | flags;
}

void tr_authority_touch(tr_authority *authority, tr_net_index net, bool routine, const tr_policy *policy) {
    tr_subject *subject = tr_subject_at(authority, net);
    if (!subject->object) return;
    subject->flags |= TR_SUBJECT_TOUCHED;
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are enough, and a NaN must equal itself.
    if (policy && memcmp(policy, &subject->policy, sizeof *policy) != 0) tr_subject_set_policy(authority, net, policy);
    if (!routine) {
        subject->active_tick = authority->tick + 1;
        make_pending(authority, net, TR_SUBJECT_FLUSHED);
    } else if (subject->policy.dormancy != TR_DORMANT_FOR_ALL) {
        make_pending(authority, net, 0);
    }
}

void tr_authority_prefetch(const tr_authority *authority, tr_net_index net) {
    tr_prefetch(&tr_subject_at(authority, net)->object, 2 * TR_CACHE_LINE);
}

void tr_authority_force(tr_authority *authority, tr_net_index net) {
    if (tr_subject_at(authority, net)->object) make_pending(authority, net, TR_SUBJECT_FORCED | TR_SUBJECT_FLUSHED);
}

uint32_t tr_subject_period(const tr_authority *authority, const tr_subject *subject, uint64_t tick) {
    uint64_t tick_hz = authority->options.tick_hz, slowing_tick = subject->active_tick + SLOWING_FROM_S * tick_hz;
    if (tick <= slowing_tick) return subject->period_subticks;
    uint64_t span = (SLOWEST_FROM_S - SLOWING_FROM_S) * tick_hz, into = TR_MIN(tick - slowing_tick, span);
    return subject->period_subticks +
           (uint32_t)((subject->slow_period_subticks - subject->period_subticks) * into / span);
}

/* A subject that is on time keeps the fraction by which it is late, so its rate is exact over any length of time. */
static bool take_turn(const tr_authority *authority, tr_subject *subject) {
    uint64_t now = authority->tick << TR_SUBTICK_BITS;
    uint64_t due = subject->compared_subtick + tr_subject_period(authority, subject, authority->tick);
    if (due > now && !(subject->flags & TR_SUBJECT_FORCED)) return false;
    subject->compared_subtick = due <= now && now - due < SUBTICKS_PER_TICK ? due : now;
    if (subject->flags & TR_SUBJECT_PUBLISHED) return true;

    /* Those made together would otherwise be due together for ever. */
    uint64_t period_ticks = subject->period_subticks >> TR_SUBTICK_BITS;
    subject->compared_subtick = now - TR_MIN(subject->id % period_ticks << TR_SUBTICK_BITS, now);
    return true;
}

const void *tr_subject_source(const tr_subject *subject, const tr_field *field) {
    const void *object =
        subject->policy.custom_off & field->custom_bit ? subject->layout->cls->defaults : subject->object;
    return (const char *)object + field->offset;
}

tr_wire_pose tr_subject_current_pose(const tr_subject *subject) {
    const tr_layout *layout = subject->layout;
    const char *object = (const char *)subject->object;
    return tr_pose_quantize(&layout->pose_format, (const tr_vec3 *)(object + layout->location->offset),
                            (const tr_rotation *)(object + layout->rotation->offset));
}

static void start_history(tr_authority *authority, tr_subject *subject) {
    tr_pose_history_start(&subject->history, &authority->histories, authority->tick);
    tr_pose_history_push(&subject->history, subject->pose_tick, &subject->pose);
}

static bool publish_pose(tr_authority *authority, tr_subject *subject, uint64_t tick) {
    if (!subject->layout->location) return false;
    tr_wire_pose pose = tr_subject_current_pose(subject);
    if (subject->flags & TR_SUBJECT_PUBLISHED) {
        if (tr_pose_equal(&pose, &subject->pose)) return false;
        if (!subject->history.samples) start_history(authority, subject);
        tr_pose_history_push(&subject->history, tick, &pose);
    }
    subject->pose = pose;
    subject->pose_tick = tick;
    return true;
}

static void report_oversized(tr_authority *authority, tr_subject *subject, const tr_field *field) {
    authority->stats.oversized_values++;
    if (subject->flags & TR_SUBJECT_OVERSIZED) return;
    subject->flags |= TR_SUBJECT_OVERSIZED;
    tr_authority_report(
        authority, NULL, "%s.%s of %s takes more than %d bytes on the wire; clients keep its last value",
        subject->layout->cls->name, field->property->name, tr_id_format(subject->id).text, TR_VALUE_MAX);
}

static bool publish_fields(tr_authority *authority, tr_subject *subject, uint64_t tick) {
    const tr_links *links = &authority->options.host.links;
    bool changed = false;
    for (uint32_t i = 0; i < subject->layout->fields.count; i++) {
        const tr_field *field = &subject->layout->fields.items[i];
        const void *value = tr_subject_source(subject, field);
        if (tr_cell_is_plainly_same(&subject->cells[i], field, value)) continue;
        tr_cell_verdict comparison = tr_cell_compare(&subject->cells[i], field, value, links, &authority->scratch);
        if (comparison == TR_CELL_TOO_LARGE) report_oversized(authority, subject, field);
        if (comparison != TR_CELL_DIFFERS) continue;
        tr_cell_publish(&subject->cells[i], field, value, links, &authority->scratch, tick);
        changed = true;
    }
    if (changed) subject->fields_tick = tick;
    return changed;
}

static void note_change(tr_authority *authority, tr_net_index net, uint64_t tick) {
    tr_subject *subject = tr_subject_at(authority, net);
    bool was_quiet = tick - authority->changed_ticks.items[net] >= TR_QUIET_TICKS;
    authority->changed_ticks.items[net] = subject->active_tick = tick;
    authority->stats.published++;
    if (!was_quiet) return;
    for (uint32_t at = subject->first_watcher; at; at = authority->watchers.items[at].next) {
        tr_view_activate(&authority->watchers.items[at].connection->view, authority->watchers.items[at].channel);
    }
}

static void flush_to_sleepers(tr_authority *authority, tr_net_index net) {
    for (uint32_t at = tr_subject_at(authority, net)->first_watcher; at; at = authority->watchers.items[at].next) {
        tr_watcher watcher = authority->watchers.items[at];
        if (watcher.connection->view.entries.items[watcher.channel].standing & TR_STANDING_WANTED) {
            tr_view_catch_up(watcher.connection, watcher.channel);
        }
    }
}

void tr_subject_publish(tr_authority *authority, tr_net_index net, uint64_t tick) {
    tr_subject *subject = tr_subject_at(authority, net);
    bool moved = publish_pose(authority, subject, tick);
    bool changed = publish_fields(authority, subject, tick);
    authority->stats.compared++;
    if (moved || changed || !(subject->flags & TR_SUBJECT_PUBLISHED)) note_change(authority, net, tick);

    if (subject->policy.scope == TR_SCOPE_DISTANCE && (moved || subject->flags & TR_SUBJECT_RECONSIDERED)) {
        bool jumped =
            tr_grid_put(tr_subject_grid(authority, subject), net, tr_subject_location(subject), subject->radius_m);
        if (jumped) tr_subject_reconsider(authority, net);
    }
    if (subject->policy.dormancy == TR_DORMANT_PER_CONNECTION && subject->flags & TR_SUBJECT_FLUSHED)
        flush_to_sleepers(authority, net);
    subject->flags &= ~(uint32_t)(TR_SUBJECT_PENDING | TR_SUBJECT_FORCED | TR_SUBJECT_FLUSHED);
    subject->flags |= TR_SUBJECT_PUBLISHED;
}

/* Each step needs what the one before it fetched: the subject, then what it points to, then what that points to. */
static void prefetch_pending(const tr_authority *authority, uint32_t index) {
    const tr_net_index *nets = authority->pending.items + index;
    if (index + 3 * PREFETCH_STEP >= authority->pending.count) return;
    tr_prefetch(tr_subject_at(authority, nets[3 * PREFETCH_STEP]), sizeof(tr_subject));
    tr_grid_prefetch(&authority->grid, nets[3 * PREFETCH_STEP], 0);
    tr_prefetch_line(&authority->changed_ticks.items[nets[3 * PREFETCH_STEP]]);
    if (authority->moves.column_count) tr_prefetch_line(&authority->moves.rows.items[nets[3 * PREFETCH_STEP]]);

    const tr_subject *later = tr_subject_at(authority, nets[2 * PREFETCH_STEP]);
    if (later->object) {
        tr_prefetch((const char *)later->object + later->layout->span_start,
                    TR_MIN(later->layout->span_size, PREFETCH_MAX));
        tr_prefetch(later->cells, TR_MIN(later->layout->fields.count * sizeof(tr_cell), PREFETCH_MAX));
        for (int age = -1; age < (int)authority->moves.oldest_age; age++)
            tr_pose_history_prefetch(&later->history, age);
        tr_grid_prefetch(&authority->grid, nets[2 * PREFETCH_STEP], 1);
    }
    tr_grid_prefetch(&authority->grid, nets[PREFETCH_STEP], 2);
    const tr_subject *sooner = tr_subject_at(authority, nets[PREFETCH_STEP]);
    for (uint32_t i = 0; sooner->object && i < sooner->layout->strings.count; i++) {
        uint32_t field = sooner->layout->strings.items[i];
        tr_prefetch_line(sooner->cells[field].text);
        tr_prefetch_line(
            ((const tr_string *)((const char *)sooner->object + sooner->layout->fields.items[field].offset))->data);
    }
}

void tr_authority_publish(tr_authority *authority, uint64_t tick) {
    assert(tick > authority->tick);
    if (authority->options.check_writes) tr_authority_check_writes(authority);
    authority->tick = tick;
    tr_moves_begin_tick(&authority->moves, authority->subjects.count);

    uint32_t waiting = 0;
    for (uint32_t i = 0; i < authority->pending.count; i++) {
        prefetch_pending(authority, i);
        tr_net_index net = authority->pending.items[i];
        tr_subject *subject = tr_subject_at(authority, net);
        if (!subject->object) continue;
        if (take_turn(authority, subject)) {
            tr_subject_publish(authority, net, tick);
            if (subject->pose_tick == tick) tr_moves_add(&authority->moves, net, subject, tick);
        } else {
            authority->pending.items[waiting++] = net;
        }
    }
    authority->pending.count = waiting;
}
