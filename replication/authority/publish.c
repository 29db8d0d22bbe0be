/* Shadow state, as in Unreal. A touched object waits in the pending list until its update frequency makes it due. It is
 * then quantized and compared with what it last published, and each field that differs is stamped with the tick. This
 * happens once, however many clients hold the object.
 *
 * Most objects have only moved, if that. Comparing and publishing those writes only what is each one's own, so threads
 * can share that pass. A second pass, on the world's thread, moves them in the grid and publishes all the others.
 *
 * Invariant: a living object is in the pending list exactly when it has the flag PENDING. */
#include "replication/authority/publish.h"

#include <assert.h>

#include "replication/authority/connection_state.h"

/* Adaptive frequency: an object that stays unchanged starts to slow after the first, and is slowest by the second. */
enum { SLOWING_FROM_S = 2, SLOWEST_FROM_S = 7 };

enum { SETTLED_BY_PUBLISHING = TR_NET_PENDING | TR_NET_FORCED | TR_NET_FLUSHED | TR_NET_HOLDS_WRITES };

enum { PREFETCH_STEP = 4, PREFETCH_MAX = 512 };

#define SUBTICKS_PER_TICK (UINT64_C(1) << TR_SUBTICK_BITS)

static void make_pending(tr_authority *authority, tr_net_index net, uint32_t flags) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    if (!(net_object->flags & TR_NET_PENDING)) tr_vector_push(&authority->pending, net);
    net_object->flags |= TR_NET_PENDING | flags;
}

void tr_authority_touch(tr_authority *authority, tr_net_index net, bool own_tick, const tr_policy *policy) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    if (!net_object->object) return;

    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): equal bits are enough, and a NaN must equal itself.
    if (policy && memcmp(policy, &net_object->policy, sizeof *policy) != 0)
        tr_net_object_set_policy(authority, net, policy);
    if (!own_tick) {
        net_object->active_tick = authority->tick + 1;
        make_pending(authority, net, TR_NET_FLUSHED);
    } else if (net_object->policy.dormancy == TR_DORMANT_FOR_ALL && net_object->policy.flags & TR_POLICY_HOLD_WRITES) {
        net_object->flags |= TR_NET_HOLDS_WRITES;
    } else {
        make_pending(authority, net, 0);
    }
}

void tr_authority_force(tr_authority *authority, tr_net_index net) {
    if (tr_net_object_at(authority, net)->object) make_pending(authority, net, TR_NET_FORCED | TR_NET_FLUSHED);
}

uint32_t tr_net_object_period(const tr_authority *authority, const tr_net_object *net_object, uint64_t tick) {
    uint64_t tick_hz = authority->options.tick_hz, slowing_tick = net_object->active_tick + SLOWING_FROM_S * tick_hz;
    if (tick <= slowing_tick) return net_object->period_subticks;
    uint64_t span = (SLOWEST_FROM_S - SLOWING_FROM_S) * tick_hz, into = TR_MIN(tick - slowing_tick, span);
    return net_object->period_subticks +
           (uint32_t)((net_object->slow_period_subticks - net_object->period_subticks) * into / span);
}

/* A dormant object that only its own tick touches is compared twice a second, until it is found to have changed. */
static bool waits_for_poll(const tr_authority *authority, const tr_net_object *net_object) {
    if (net_object->policy.dormancy != TR_DORMANT_FOR_ALL || net_object->flags & TR_NET_FLUSHED) return false;
    return authority->tick > net_object->active_tick + authority->options.tick_hz &&
           !tr_net_object_is_polled(authority, net_object);
}

bool tr_net_object_is_polled(const tr_authority *authority, const tr_net_object *net_object) {
    return (authority->tick + net_object->id) % TR_MAX(authority->options.tick_hz / 2, 1) == 0;
}

/* A net object that is on time keeps the fraction by which it is late, so its rate is exact over any length of time. */
static bool take_if_due(const tr_authority *authority, tr_net_object *net_object) {
    if (waits_for_poll(authority, net_object)) return false;
    uint64_t now = authority->tick << TR_SUBTICK_BITS;
    uint64_t due = net_object->compared_subtick + tr_net_object_period(authority, net_object, authority->tick);
    if (due > now && !(net_object->flags & TR_NET_FORCED)) return false;
    net_object->compared_subtick = due <= now && now - due < SUBTICKS_PER_TICK ? due : now;
    if (net_object->flags & TR_NET_PUBLISHED) return true;

    /* A phase from its id, or objects made in one tick would be due in the same ticks for ever. */
    uint64_t period_ticks = net_object->period_subticks >> TR_SUBTICK_BITS;
    net_object->compared_subtick = now - TR_MIN(net_object->id % period_ticks << TR_SUBTICK_BITS, now);
    return true;
}

const void *tr_net_object_source(const tr_net_object *net_object, const tr_field *field) {
    const void *object = net_object->policy.custom_off & field->custom_bit ? net_object->layout->defaults
                                                                           : (const void *)net_object->object;
    return (const char *)object + field->offset;
}

tr_wire_pose tr_net_object_current_pose(const tr_net_object *net_object) {
    const tr_layout *layout = net_object->layout;
    const char *object = (const char *)net_object->object;
    return tr_pose_quantize(&layout->pose_format, (const tr_vec3 *)(object + layout->location->offset),
                            (const tr_rotation *)(object + layout->rotation->offset));
}

static void start_history(tr_authority *authority, tr_net_object *net_object) {
    authority->has_moved[net_object->layout->index] = true;
    tr_pose_history_start(&net_object->history, &authority->histories, authority->tick);
    tr_pose_history_push(&net_object->history, net_object->pose_tick, &net_object->pose);
}

static bool publish_pose(tr_authority *authority, tr_net_object *net_object, uint64_t tick) {
    if (!net_object->layout->location) return false;
    tr_wire_pose pose = tr_net_object_current_pose(net_object);
    if (net_object->flags & TR_NET_PUBLISHED) {
        if (tr_pose_equal(&pose, &net_object->pose)) return false;
        if (!net_object->history.samples) start_history(authority, net_object);
        tr_pose_history_push(&net_object->history, tick, &pose);
    }
    net_object->pose = pose;
    net_object->pose_tick = tick;
    return true;
}

static void report_oversized(tr_authority *authority, tr_net_object *net_object, const tr_field *field) {
    authority->stats.oversized_values++;
    if (net_object->flags & TR_NET_OVERSIZED) return;
    net_object->flags |= TR_NET_OVERSIZED;
    tr_authority_report(
        authority, NULL,
        "%s.%s of %s takes more than %d bytes on the wire, or nests over %d deep; clients keep its last value",
        net_object->layout->cls->name, field->property->name, tr_id_format(net_object->id).text, TR_VALUE_MAX,
        TR_CONTAINER_DEPTH_MAX);
}

static void index_references(tr_authority *authority, tr_net_index net, const tr_property *property) {
    const void *value = (const char *)tr_net_object_at(authority, net)->object + property->offset;
    tr_reference_index_set(&authority->references, &authority->extras.items[net].first_edge, net, property, value,
                           &authority->options.host.links);
}

/* A container that has just been published adds edges for its new items, and keeps those of its old ones, which cost
 * only a needless look. False once those are so many that it is time to index it afresh. */
static bool index_new_items(tr_authority *authority, tr_net_index net, const tr_field *field,
                            tr_container_shadow *published) {
    const tr_edit_list *edits = &authority->scratch.change.edits;
    for (uint32_t i = 0; i < edits->count; i++) {
        tr_edit edit = edits->items[i];
        if (edit.kind == TR_EDIT_CHANGE || edit.kind == TR_EDIT_REMOVE) published->stale_references += edit.count;
    }
    if (edits->count == 0 || published->stale_references > published->list.items.count / 2) {
        published->stale_references = 0;
        return false;
    }
    tr_value sequence = {field->codec->type, (void *)tr_net_object_source(tr_net_object_at(authority, net), field)};
    for (uint32_t i = 0; i < edits->count; i++) {
        tr_edit edit = edits->items[i];
        for (uint32_t item = edit.index; tr_edit_brings_items(edit) && item < edit.index + edit.count; item++) {
            tr_reference_index_add_item(&authority->references, &authority->extras.items[net].first_edge, net,
                                        field->property, sequence, item, &authority->options.host.links);
        }
    }
    return true;
}

/* Not if there will be no later tick, or a client takes it only on arrival, or a new audience would meanwhile get what
 * was meant for the old. */
static bool may_wait(const tr_net_object *net_object, const tr_field *field) {
    uint32_t flags = net_object->flags;
    return !(flags & TR_NET_TORN_OFF) && !(flags & TR_NET_PUBLISHED && flags & TR_NET_RELEVANCY_DIRTY) &&
           field->condition.visible == field->condition.updated;
}

static bool may_encode_gradually(tr_authority *authority, tr_net_index net, uint32_t index, const void *value) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    const tr_field *field = &net_object->layout->fields.items[index];
    if (tr_gradual_encode_suits(field, value) && may_wait(net_object, field)) return true;
    tr_gradual_encode *outdated = authority->gradual.jobs.count ? tr_gradual_encode_find(authority, net, index) : NULL;
    if (outdated) tr_gradual_encode_end(authority, outdated);
    return false;
}

static bool publish_gradually(tr_authority *authority, tr_net_index net, uint32_t index, const void *value,
                              uint64_t tick) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    tr_gradual_encode *job = tr_gradual_encode_find(authority, net, index);
    if (job && (job->count == 0 || job->done < job->count)) return false;
    if (job && tr_bits_size(&job->encoded) > TR_VALUE_MAX) {
        report_oversized(authority, net_object, &net_object->layout->fields.items[index]);
        bool has_changed = !tr_gradual_encode_is_of(authority, job, value);
        tr_gradual_encode_end(authority, job);
        if (has_changed) tr_gradual_encode_begin(authority, net, index, value);
        return false;
    }
    if (job && net_object->flags & TR_NET_PINNED) tr_freezer_save_field(authority, net, index);
    bool changed = job && tr_gradual_encode_publish(job, &net_object->shadows[index], tick);
    if (job) tr_gradual_encode_end(authority, job);
    tr_gradual_encode_begin(authority, net, index, value);
    return changed;
}

static bool publish_fields(tr_authority *authority, tr_net_index net, uint64_t tick) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    const tr_property *indexed = NULL;
    const tr_links *links = &authority->options.host.links;
    bool changed = false;
    for (uint32_t i = 0; i < net_object->layout->fields.count; i++) {
        const tr_field *field = &net_object->layout->fields.items[i];
        const void *value = tr_net_object_source(net_object, field);
        if (tr_shadow_is_plainly_same(&net_object->shadows[i], field, value)) continue;
        if (field->kind == TR_FIELD_SEQUENCE && may_encode_gradually(authority, net, i, value)) {
            changed |= publish_gradually(authority, net, i, value, tick);
            continue;
        }
        tr_shadow_comparison comparison =
            tr_shadow_compare(&net_object->shadows[i], field, value, links, &authority->scratch);
        if (comparison == TR_SHADOW_TOO_LARGE) report_oversized(authority, net_object, field);
        if (comparison != TR_SHADOW_DIFFERS) continue;
        if (field->kind == TR_FIELD_TEXT && may_wait(net_object, field) &&
            !tr_gradual_encode_make_room(authority, net, i, value))
            continue;
        if (net_object->flags & TR_NET_PINNED) tr_freezer_save_field(authority, net, i);
        tr_shadow_publish(&net_object->shadows[i], field, value, links, &authority->scratch, tick);
        changed = true;
        if (!field->has_refs || field->property == indexed) continue;
        if (field->kind == TR_FIELD_SEQUENCE && index_new_items(authority, net, field, net_object->shadows[i].sequence))
            continue;
        index_references(authority, net, field->property);
        indexed = field->property;
    }
    if (changed) net_object->fields_tick = tick;
    return changed;
}

static bool is_quiet(const tr_authority *authority, tr_net_index net, uint64_t tick) {
    return tick - authority->changed_ticks.items[net] >= TR_QUIET_TICKS;
}

static void note_change(tr_authority *authority, tr_net_index net, uint64_t tick) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    bool was_quiet = is_quiet(authority, net, tick);
    authority->changed_ticks.items[net] = net_object->active_tick = tick;
    authority->stats.published++;
    if (was_quiet && net_object->watchers) tr_vector_push(&authority->woken, net);
}

static void activate(tr_connection *connection, tr_net_index net) {
    tr_view_activate(&connection->view, tr_view_find(&connection->view, net));
}

void tr_net_object_flush(tr_authority *authority, tr_net_index net) {
    TR_EACH_WATCHER (watcher, authority, net) {
        if (watcher.connection->view.channels.items[watcher.channel_id].relevancy_flags & TR_RELEVANCY_WANTED) {
            tr_view_catch_up(watcher.connection, watcher.channel_id);
        }
    }
}

void tr_net_object_publish(tr_authority *authority, tr_net_index net, uint64_t tick) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    if (net_object->flags & TR_NET_PINNED) tr_freezer_save_pose(authority, net);
    bool moved = publish_pose(authority, net_object, tick);
    bool changed = publish_fields(authority, net, tick);
    authority->stats.compared++;
    if (moved || changed || !(net_object->flags & TR_NET_PUBLISHED)) note_change(authority, net, tick);

    if (net_object->policy.scope == TR_SCOPE_DISTANCE && (moved || net_object->flags & TR_NET_RELEVANCY_DIRTY)) {
        bool teleported = tr_grid_put(tr_net_object_grid(authority, net_object), net,
                                      tr_net_object_location(net_object), net_object->radius_m);
        if (teleported) tr_net_object_mark_relevancy_dirty(authority, net);
    }
    if (net_object->policy.dormancy == TR_DORMANT_PER_CONNECTION && net_object->flags & TR_NET_FLUSHED)
        tr_net_object_flush(authority, net);
    net_object->flags &= ~(uint32_t)SETTLED_BY_PUBLISHING;
    net_object->flags |= TR_NET_PUBLISHED;
}

/* False if it does not know. Comparing a sequence needs the authority's scratch memory. */
static bool has_same_fields(const tr_authority *authority, const tr_net_object *net_object) {
    for (uint32_t i = 0; i < net_object->layout->fields.count; i++) {
        const tr_field *field = &net_object->layout->fields.items[i];
        const void *value = tr_net_object_source(net_object, field);
        if (tr_shadow_is_plainly_same(&net_object->shadows[i], field, value)) continue;
        if (field->kind == TR_FIELD_SEQUENCE ||
            tr_shadow_compare(&net_object->shadows[i], field, value, &authority->options.host.links, NULL) !=
                TR_SHADOW_SAME)
            return false;
    }
    return true;
}

/* Whether publishing it concerns more than itself, whatever has changed. */
static bool is_entangled(const tr_net_object *net_object) {
    return (net_object->flags & (TR_NET_PUBLISHED | TR_NET_PINNED | TR_NET_RELEVANCY_DIRTY)) != TR_NET_PUBLISHED ||
           net_object->policy.dormancy != TR_DORMANT_NEVER;
}

static tr_comparison_outcome compare(tr_authority *authority, tr_net_index net, tr_comparison *left) {
    tr_net_object *net_object = tr_net_object_at(authority, net);
    uint64_t tick = authority->tick;
    if (!net_object->object) return TR_COMPARED_GONE;
    if (!take_if_due(authority, net_object)) return TR_COMPARED_NOT_DUE;
    if (is_entangled(net_object) || !has_same_fields(authority, net_object)) return TR_COMPARED_IN_PART;
    tr_wire_pose pose = net_object->layout->location ? tr_net_object_current_pose(net_object) : net_object->pose;
    bool moved = !tr_pose_equal(&pose, &net_object->pose);
    if (moved && (!net_object->history.samples || is_quiet(authority, net, tick))) return TR_COMPARED_IN_PART;
    net_object->flags &= ~(uint32_t)SETTLED_BY_PUBLISHING;
    if (!moved) return TR_COMPARED_SAME;

    tr_pose_history_push(&net_object->history, tick, &pose);
    net_object->pose = pose;
    authority->changed_ticks.items[net] = net_object->active_tick = net_object->pose_tick = tick;
    left->location = tr_net_object_location(net_object);
    left->radius_m = net_object->radius_m;
    left->is_in_grid = net_object->policy.scope == TR_SCOPE_DISTANCE;
    left->is_watched = net_object->watchers;
    if (net_object->watchers) tr_move_cache_encode(&authority->move_cache, net, net_object, tick);
    return TR_COMPARED_MOVED;
}

/* Each step needs what the one before it fetched: the net object, then what it points to, then what that points to. */
static void prefetch_to_compare(const tr_authority *authority, const tr_net_index *nets) {
    tr_prefetch(tr_net_object_at(authority, nets[3 * PREFETCH_STEP]), sizeof(tr_net_object));
    const tr_net_object *later = tr_net_object_at(authority, nets[2 * PREFETCH_STEP]);
    if (later->object) {
        tr_prefetch((const char *)later->object + later->layout->span_start,
                    TR_MIN(later->layout->span_size, PREFETCH_MAX));
        tr_prefetch(later->shadows, TR_MIN(later->layout->fields.count * sizeof(tr_shadow_field), PREFETCH_MAX));
        for (uint32_t ages = authority->move_cache.ages_read; ages; ages &= ages - 1)
            tr_pose_history_prefetch(&later->history, __builtin_ctz(ages) - 1);
        tr_pose_history_prefetch(&later->history, -1);
    }
    const tr_net_object *sooner = tr_net_object_at(authority, nets[PREFETCH_STEP]);
    for (uint32_t i = 0; sooner->object && i < sooner->layout->strings.count; i++) {
        uint32_t field = sooner->layout->strings.items[i];
        tr_prefetch_line(sooner->shadows[field].text);
        tr_prefetch_line(
            ((const tr_string *)((const char *)sooner->object + sooner->layout->fields.items[field].offset))->data);
    }
}

uint32_t tr_authority_begin_publish(tr_authority *authority, uint64_t tick) {
    assert(tick > authority->tick);
    tr_authority_check_writes(authority);
    authority->tick = tick;
    tr_warm_memory_advance(&authority->warm_memory);
    tr_gradual_encodes_advance(authority);
    tr_pose_tuner_begin_tick(&authority->pose_tuner);
    tr_move_cache_begin_tick(&authority->move_cache, authority->net_objects.count, &authority->pose_tuner);
    tr_vector_reserve(&authority->comparisons, authority->pending.capacity);
    authority->comparisons.count = authority->pending.count;
    return authority->comparisons.count;
}

void tr_authority_compare(tr_authority *authority, uint32_t begin, uint32_t end) {
    for (uint32_t i = begin; i < end; i++) {
        /* Beyond its range, another thread may be writing. */
        if (i + 3 * PREFETCH_STEP < end) prefetch_to_compare(authority, &authority->pending.items[i]);
        tr_comparison *left = &authority->comparisons.items[i];
        left->outcome = (uint8_t)compare(authority, authority->pending.items[i], left);
    }
}

static void prefetch_to_finish(const tr_authority *authority, uint32_t index) {
    if (index + 3 * PREFETCH_STEP >= authority->comparisons.count) return;
    const tr_net_index *nets = authority->pending.items + index;
    tr_grid_prefetch(&authority->grid, nets[3 * PREFETCH_STEP], 0);
    tr_grid_prefetch(&authority->grid, nets[2 * PREFETCH_STEP], 1);
    tr_grid_prefetch(&authority->grid, nets[PREFETCH_STEP], 2);
    if (authority->comparisons.items[index + 2 * PREFETCH_STEP].outcome == TR_COMPARED_IN_PART)
        prefetch_to_compare(authority, nets);
}

static void finish_move(tr_authority *authority, tr_net_index net, const tr_comparison *left) {
    authority->stats.compared++;
    authority->stats.published++;
    if (left->is_in_grid && tr_grid_put(&authority->grid, net, left->location, left->radius_m))
        tr_net_object_mark_relevancy_dirty(authority, net);
    if (left->is_watched) tr_move_cache_list(&authority->move_cache, net);
    tr_pose_tuner_note_change(&authority->pose_tuner, tr_net_object_at(authority, net), authority->tick);
}

static void publish_whole(tr_authority *authority, tr_net_index net) {
    const tr_net_object *net_object = tr_net_object_at(authority, net);
    uint64_t tick = authority->tick;
    tr_net_object_publish(authority, net, tick);
    if (net_object->pose_tick == tick && net_object->watchers) {
        tr_move_cache_encode(&authority->move_cache, net, net_object, tick);
        tr_move_cache_list(&authority->move_cache, net);
    }
    if (net_object->pose_tick == tick || net_object->fields_tick == tick)
        tr_pose_tuner_note_change(&authority->pose_tuner, net_object, tick);
}

void tr_authority_end_publish(tr_authority *authority) {
    uint32_t waiting = 0;
    for (uint32_t i = 0; i < authority->comparisons.count; i++) {
        prefetch_to_finish(authority, i);
        tr_net_index net = authority->pending.items[i];
        const tr_comparison *left = &authority->comparisons.items[i];
        switch ((tr_comparison_outcome)left->outcome) {
        case TR_COMPARED_GONE: break;
        case TR_COMPARED_NOT_DUE: authority->pending.items[waiting++] = net; break;
        case TR_COMPARED_SAME: authority->stats.compared++; break;
        case TR_COMPARED_MOVED: finish_move(authority, net, left); break;
        case TR_COMPARED_IN_PART: publish_whole(authority, net); break;
        }
    }
    assert(authority->pending.count == authority->comparisons.count);
    authority->pending.count = waiting;
    tr_watchers_visit_all(authority, authority->woken.items, authority->woken.count, activate);
    authority->woken.count = 0;
}

void tr_authority_publish(tr_authority *authority, uint64_t tick) {
    tr_authority_compare(authority, 0, tr_authority_begin_publish(authority, tick));
    tr_authority_end_publish(authority);
}

bool tr_authority_publish_early(tr_authority *authority, uint64_t tick, uint32_t count) {
    assert(tick >= authority->tick && authority->connections.count == 0);
    authority->tick = tick;
    for (; count > 0 && authority->pending.count; count--) {
        tr_net_index net = tr_vector_pop(&authority->pending);
        tr_net_object *net_object = tr_net_object_at(authority, net);
        if (!net_object->object) continue;
        take_if_due(authority, net_object);
        tr_net_object_publish(authority, net, tick);
    }
    return authority->pending.count > 0;
}
