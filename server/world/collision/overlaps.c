/* Which shapes overlap, and the events for that. An event may destroy, move or spawn anything, so after each one a pair
 * is looked up afresh by its key. */
#include "server/world/collision/collision.h"

enum { NOTIFIED_NOTHING, NOTIFIED_SHAPES, NOTIFIED_ACTORS };

void tr_overlaps_free(tr_overlaps *overlaps) {
    tr_vector_free(&overlaps->pairs);
    tr_vector_free(&overlaps->dirty);
    tr_vector_free(&overlaps->candidates);
    tr_u64_map_free(&overlaps->by_shapes);
    tr_u64_map_free(&overlaps->pairs_by_actors);
}

static uint64_t shapes_key(const tr_shape_component *a, const tr_shape_component *b) {
    uint32_t first = tr_ref_index(tr_ref_to(a)), second = tr_ref_index(tr_ref_to(b));
    return (uint64_t)TR_MIN(first, second) << 32 | TR_MAX(first, second);
}

static uint64_t actors_key(const tr_actor *actor, const tr_actor *other) {
    return (uint64_t)tr_ref_index(tr_ref_to(actor)) << 32 | tr_ref_index(tr_ref_to(other));
}

static tr_overlap_pair *find_pair(tr_overlaps *overlaps, const tr_shape_component *a, const tr_shape_component *b) {
    uint32_t index = tr_u64_map_get(&overlaps->by_shapes, shapes_key(a, b));
    return index == TR_NONE ? NULL : &overlaps->pairs.items[index];
}

static int side_of(const tr_overlap_pair *pair, const tr_shape_component *shape) {
    return pair->shapes[1] == shape;
}

static void link_pair(tr_overlaps *overlaps, const tr_shape_component *a, const tr_shape_component *b) {
    assert(a != b && !find_pair(overlaps, a, b));
    if (!overlaps->first_free) {
        if (overlaps->pairs.count == 0) tr_vector_push(&overlaps->pairs, (tr_overlap_pair){0});
        overlaps->first_free = overlaps->pairs.count;
        tr_vector_push(&overlaps->pairs, (tr_overlap_pair){0});
    }
    tr_overlap_pair *pairs = overlaps->pairs.items;
    uint32_t index = overlaps->first_free;
    overlaps->first_free = pairs[index].next[0];
    pairs[index] = (tr_overlap_pair){.shapes = {a, b}, .next = {a->record.first_pair, b->record.first_pair}};
    pairs[index].serial = ++overlaps->last_serial;
    for (int side = 0; side < 2; side++) {
        const tr_shape_component *shape = pairs[index].shapes[side];
        tr_overlap_pair *next = &pairs[shape->record.first_pair];
        next->previous[side_of(next, shape)] = index;
        tr_record_of(shape)->first_pair = index;
    }
    tr_u64_map_put(&overlaps->by_shapes, shapes_key(a, b), index);
}

static void unlink_pair(tr_overlaps *overlaps, tr_overlap_pair *pair) {
    tr_overlap_pair *pairs = overlaps->pairs.items;
    for (int side = 0; side < 2; side++) {
        const tr_shape_component *shape = pair->shapes[side];
        tr_overlap_pair *next = &pairs[pair->next[side]], *previous = &pairs[pair->previous[side]];
        next->previous[side_of(next, shape)] = pair->previous[side];
        if (pair->previous[side]) {
            previous->next[side_of(previous, shape)] = pair->next[side];
        } else {
            tr_record_of(shape)->first_pair = pair->next[side];
        }
    }
    tr_u64_map_remove(&overlaps->by_shapes, shapes_key(pair->shapes[0], pair->shapes[1]));
    pair->serial = 0;
    pair->next[0] = overlaps->first_free;
    overlaps->first_free = (uint32_t)(pair - pairs);
}

/* Returns the new count. */
static uint32_t count_pairs(tr_overlaps *overlaps, const tr_actor *actor, const tr_actor *other, int change) {
    uint64_t key = actors_key(actor, other);
    uint32_t count = tr_u64_map_get(&overlaps->pairs_by_actors, key);
    assert(change > 0 || count != TR_NONE); /* no End without its Begin */
    count = (count == TR_NONE ? 0 : count) + (uint32_t)change;
    if (count) {
        tr_u64_map_put(&overlaps->pairs_by_actors, key, count);
    } else {
        tr_u64_map_remove(&overlaps->pairs_by_actors, key);
    }
    return count;
}

static void notify_begin(tr_overlaps *overlaps, const tr_shape_component *own, const tr_shape_component *theirs) {
    const tr_actor *actor = own->record.actor, *other = theirs->record.actor;
    tr_overlap_pair *pair = find_pair(overlaps, own, theirs);
    if (!pair) return;
    pair->notified[side_of(pair, own)] = NOTIFIED_SHAPES;
    if (tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnShapeBeginOverlap))) {
        tr_actor_OnShapeBeginOverlap(tr_object_edit(actor), own, theirs);
    }

    pair = find_pair(overlaps, own, theirs);
    if (!pair) return;
    pair->notified[side_of(pair, own)] = NOTIFIED_ACTORS;
    if (count_pairs(overlaps, actor, other, 1) > 1) return;
    if (tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnBeginOverlap)))
        tr_actor_OnBeginOverlap(tr_object_edit(actor), other);
    const tr_actor_signals *signals = tr_is_valid(actor) ? tr_signals_of(actor) : NULL;
    if (signals)
        tr_on_overlap_Broadcast(actor->base.heap, &signals->on_begin_overlap, tr_ref_to(actor), tr_ref_to(other));
}

static void notify_end(tr_overlaps *overlaps, const tr_shape_component *own, const tr_shape_component *theirs,
                       int notified) {
    const tr_actor *actor = own->record.actor, *other = theirs->record.actor;
    if (notified >= NOTIFIED_SHAPES && tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnShapeEndOverlap))) {
        tr_actor_OnShapeEndOverlap(tr_object_edit(actor), own, theirs);
    }
    if (notified < NOTIFIED_ACTORS || count_pairs(overlaps, actor, other, -1) > 0) return;
    if (tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnEndOverlap)))
        tr_actor_OnEndOverlap(tr_object_edit(actor), other);
    const tr_actor_signals *signals = tr_is_valid(actor) ? tr_signals_of(actor) : NULL;
    if (signals)
        tr_on_overlap_Broadcast(actor->base.heap, &signals->on_end_overlap, tr_ref_to(actor), tr_ref_to(other));
}

static void end_pair(tr_overlaps *overlaps, tr_overlap_pair *pair) {
    tr_overlap_pair ended = *pair;
    unlink_pair(overlaps, pair);
    notify_end(overlaps, ended.shapes[0], ended.shapes[1], ended.notified[0]);
    notify_end(overlaps, ended.shapes[1], ended.shapes[0], ended.notified[1]);
}

void tr_overlaps_end_all(const tr_shape_component *shape) {
    tr_overlaps *overlaps = &tr_collision_of(shape)->overlaps;
    while (shape->record.first_pair) end_pair(overlaps, &overlaps->pairs.items[shape->record.first_pair]);
}

void tr_overlaps_forget_all(tr_overlaps *overlaps) {
    for (uint32_t i = 1; i < overlaps->pairs.count; i++) {
        if (overlaps->pairs.items[i].serial) unlink_pair(overlaps, &overlaps->pairs.items[i]);
    }
    tr_u64_map_clear(&overlaps->pairs_by_actors);
}

void tr_overlaps_resume(tr_overlaps *overlaps, const tr_shape_component *a, const tr_shape_component *b) {
    if (a == b || find_pair(overlaps, a, b)) return;
    link_pair(overlaps, a, b);
    tr_overlap_pair *pair = find_pair(overlaps, a, b);
    pair->notified[0] = pair->notified[1] = NOTIFIED_ACTORS;
    count_pairs(overlaps, a->record.actor, b->record.actor, 1);
    count_pairs(overlaps, b->record.actor, a->record.actor, 1);
}

static void mark_dirty(tr_overlaps *overlaps, const tr_shape_component *shape) {
    if (shape->record.dirty) return;
    tr_record_of(shape)->dirty = true;
    tr_vector_push(&overlaps->dirty, tr_ref_to(shape));
}

void tr_overlaps_note_change(const tr_shape_component *shape) {
    tr_overlaps *overlaps = &tr_collision_of(shape)->overlaps;
    const tr_collider *collider = tr_shape_collider(shape);
    bool senses = collider && collider->filter.overlaps && shape->generate_overlap_events;
    overlaps->sensors += (uint32_t)senses - (uint32_t)shape->record.senses;
    tr_record_of(shape)->senses = senses;
    if (shape->record.first_pair || (overlaps->sensors && shape->generate_overlap_events)) mark_dirty(overlaps, shape);
}

static bool may_overlap(const tr_collider *a, const tr_collider *b) {
    if (!a || !b || !tr_filters_meet(a->filter, b->filter) || tr_filters_block(a->filter, b->filter)) return false;
    const tr_shape_component *first = a->user, *second = b->user;
    return first->generate_overlap_events && second->generate_overlap_events;
}

static bool do_overlap(const tr_collider *a, const tr_collider *b) {
    if (!may_overlap(a, b) || (a->mesh && b->mesh)) return false;
    return (a->mesh ? tr_collider_separation(&b->posed, a, 0) : tr_collider_separation(&a->posed, b, 0)).distance <= 0;
}

static void push_candidate(tr_overlaps *overlaps, const tr_shape_component *own, const tr_shape_component *theirs) {
    tr_vector_push(&overlaps->candidates, (tr_overlap_candidate){own, theirs});
}

/* Shell's sort, which allocates nothing. */
void tr_overlaps_sort_candidates(tr_overlaps *overlaps, uint32_t mark) {
    uint32_t count = overlaps->candidates.count - mark;
    for (uint32_t gap = count; gap > 1;) {
        tr_overlap_candidate *items = overlaps->candidates.items + mark;
        gap = gap / 4 + 1;
        for (uint32_t i = gap; i < count; i++) {
            tr_overlap_candidate moving = items[i];
            uint32_t at = i;
            while (at >= gap && items[at - gap].theirs->record.collider > moving.theirs->record.collider) {
                items[at] = items[at - gap];
                at -= gap;
            }
            items[at] = moving;
        }
    }
}

void tr_overlaps_find_crossed(const tr_shape_component *shape, tr_vec3 delta) {
    tr_collision *collision = tr_collision_of(shape);
    const tr_collider *own = tr_shape_collider(shape);
    if (!own || !collision->overlaps.sensors || !shape->generate_overlap_events) return;

    uint32_t mark = collision->overlaps.candidates.count;
    tr_probe probe = tr_collider_probe(own);
    tr_scene_search search;
    tr_scene_search_begin(&search, &collision->scene, &probe, 0, delta);
    const tr_collider *other;
    while (tr_scene_search_next(&search, &other)) {
        if (!may_overlap(own, other) || find_pair(&collision->overlaps, shape, other->user)) continue;
        if (do_overlap(own, other) || (!own->mesh && tr_collider_sweep(&own->posed, delta, other, &(tr_contact){0}))) {
            push_candidate(&collision->overlaps, shape, other->user);
        }
    }
    tr_overlaps_sort_candidates(&collision->overlaps, mark);
}

static bool is_in_play(const tr_shape_component *shape) {
    return tr_is_valid(shape) && tr_is_valid(shape->record.actor);
}

void tr_overlaps_begin_crossed(tr_collision *collision, uint32_t mark) {
    tr_overlaps *overlaps = &collision->overlaps;
    for (uint32_t i = mark; i < overlaps->candidates.count; i++) {
        tr_overlap_candidate candidate = overlaps->candidates.items[i];
        if (!is_in_play(candidate.own) || !is_in_play(candidate.theirs) ||
            find_pair(overlaps, candidate.own, candidate.theirs))
            continue;
        if (!may_overlap(tr_shape_collider(candidate.own), tr_shape_collider(candidate.theirs))) continue;
        link_pair(overlaps, candidate.own, candidate.theirs);
        notify_begin(overlaps, candidate.own, candidate.theirs);
        notify_begin(overlaps, candidate.theirs, candidate.own);
    }
    overlaps->candidates.count = mark;
}

static uint32_t next_pair(const tr_overlaps *overlaps, uint32_t index, const tr_shape_component *shape) {
    const tr_overlap_pair *pair = &overlaps->pairs.items[index];
    return pair->next[side_of(pair, shape)];
}

static const tr_shape_component *partner_in(const tr_overlaps *overlaps, uint32_t index,
                                            const tr_shape_component *shape) {
    const tr_overlap_pair *pair = &overlaps->pairs.items[index];
    assert(pair->shapes[side_of(pair, shape)] == shape);
    return pair->shapes[!side_of(pair, shape)];
}

static void end_separated(tr_overlaps *overlaps, const tr_shape_component *shape) {
    uint32_t mark = overlaps->candidates.count;
    for (uint32_t at = shape->record.first_pair; at; at = next_pair(overlaps, at, shape)) {
        const tr_shape_component *other = partner_in(overlaps, at, shape);
        if (!do_overlap(tr_shape_collider(shape), tr_shape_collider(other))) push_candidate(overlaps, shape, other);
    }
    for (uint32_t i = mark; i < overlaps->candidates.count; i++) {
        tr_overlap_pair *pair = find_pair(overlaps, shape, overlaps->candidates.items[i].theirs);
        if (pair) end_pair(overlaps, pair);
    }
    overlaps->candidates.count = mark;
}

/* A shape that an event moves after its turn waits for the next tick, so two teleporters cannot trap the tick. */
void tr_collision_update_overlaps(tr_collision *collision) {
    tr_overlaps *overlaps = &collision->overlaps;
    uint32_t count = overlaps->dirty.count;
    for (uint32_t i = 0; i < count; i++) {
        const tr_shape_component *shape = tr_heap_get(tr_world_heap(collision->world), overlaps->dirty.items[i], NULL);
        if (!shape) continue;
        tr_record_of(shape)->dirty = false;
        end_separated(overlaps, shape);
        uint32_t mark = overlaps->candidates.count;
        tr_overlaps_find_crossed(shape, (tr_vec3){0, 0, 0});
        tr_overlaps_begin_crossed(collision, mark);
    }
    if (count == 0) return;
    overlaps->dirty.count -= count;
    memmove(overlaps->dirty.items, overlaps->dirty.items + count, overlaps->dirty.count * sizeof(tr_ref));
}

bool tr_actor_is_overlapping(const void *self, const tr_actor *other) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK || TR_GUARD(TR_READS, tr_actor, other) != TR_OK) return false;
    return tr_u64_map_get(&tr_collision_of(self)->overlaps.pairs_by_actors, actors_key(self, other)) != TR_NONE;
}

static void collect_partners(const tr_actor *actor, tr_result_set *results) {
    const tr_overlaps *overlaps = &tr_collision_of(actor)->overlaps;
    TR_EACH_SHAPE(own, actor) {
        for (uint32_t at = own->record.first_pair; at; at = next_pair(overlaps, at, own)) {
            tr_result_set_add(results, partner_in(overlaps, at, own));
        }
    }
}

uint32_t tr_actor_overlapping_shapes(const void *self, const tr_shape_component **shapes, uint32_t capacity) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return 0;
    tr_result_set results = tr_result_set_begin(tr_collision_of(self));
    results.shapes = shapes;
    results.capacity = capacity;
    collect_partners(self, &results);
    return results.count;
}

uint32_t tr_actor_overlapping_actors(const void *self, const tr_class *cls, const tr_actor **actors,
                                     uint32_t capacity) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK) return 0;
    tr_result_set results = tr_result_set_begin(tr_collision_of(self));
    results.actors = actors;
    results.capacity = capacity;
    results.actor_class = cls ? cls : TR_CLASS(tr_actor);
    collect_partners(self, &results);
    return results.count;
}
