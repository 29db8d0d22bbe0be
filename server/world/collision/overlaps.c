/* Which shapes overlap, and the events for that. An event may destroy, move or spawn anything, so after each one a pair
 * is looked up afresh by its key. */
#include "server/world/collision/collision.h"

enum { TOLD_NOTHING, TOLD_SHAPES, TOLD_ACTORS };

void tr_overlaps_free(tr_overlaps *overlaps) {
    tr_vector_free(&overlaps->pairs);
    tr_vector_free(&overlaps->unsettled);
    tr_vector_free(&overlaps->met);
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

static tr_pair *find_pair(tr_overlaps *overlaps, const tr_shape_component *a, const tr_shape_component *b) {
    uint32_t index = tr_u64_map_get(&overlaps->by_shapes, shapes_key(a, b));
    return index == TR_NONE ? NULL : &overlaps->pairs.items[index];
}

static int side_of(const tr_pair *pair, const tr_shape_component *shape) {
    return pair->shapes[1] == shape;
}

static void link_pair(tr_overlaps *overlaps, const tr_shape_component *a, const tr_shape_component *b) {
    if (!overlaps->first_free) {
        if (overlaps->pairs.count == 0) tr_vector_push(&overlaps->pairs, (tr_pair){0});
        overlaps->first_free = overlaps->pairs.count;
        tr_vector_push(&overlaps->pairs, (tr_pair){0});
    }
    tr_pair *pairs = overlaps->pairs.items;
    uint32_t index = overlaps->first_free;
    overlaps->first_free = pairs[index].next[0];
    pairs[index] = (tr_pair){.shapes = {a, b}, .next = {a->record.first_pair, b->record.first_pair}};
    for (int side = 0; side < 2; side++) {
        const tr_shape_component *shape = pairs[index].shapes[side];
        tr_pair *next = &pairs[shape->record.first_pair];
        next->previous[side_of(next, shape)] = index;
        tr_record_of(shape)->first_pair = index;
    }
    tr_u64_map_put(&overlaps->by_shapes, shapes_key(a, b), index);
}

static void unlink_pair(tr_overlaps *overlaps, tr_pair *pair) {
    tr_pair *pairs = overlaps->pairs.items;
    for (int side = 0; side < 2; side++) {
        const tr_shape_component *shape = pair->shapes[side];
        tr_pair *next = &pairs[pair->next[side]], *previous = &pairs[pair->previous[side]];
        next->previous[side_of(next, shape)] = pair->previous[side];
        if (pair->previous[side]) {
            previous->next[side_of(previous, shape)] = pair->next[side];
        } else {
            tr_record_of(shape)->first_pair = pair->next[side];
        }
    }
    tr_u64_map_remove(&overlaps->by_shapes, shapes_key(pair->shapes[0], pair->shapes[1]));
    pair->next[0] = overlaps->first_free;
    overlaps->first_free = (uint32_t)(pair - pairs);
}

/* Returns the new count. */
static uint32_t count_pairs(tr_overlaps *overlaps, const tr_actor *actor, const tr_actor *other, int change) {
    uint64_t key = actors_key(actor, other);
    uint32_t count = tr_u64_map_get(&overlaps->pairs_by_actors, key);
    count = (count == TR_NONE ? 0 : count) + (uint32_t)change;
    if (count) {
        tr_u64_map_put(&overlaps->pairs_by_actors, key, count);
    } else {
        tr_u64_map_remove(&overlaps->pairs_by_actors, key);
    }
    return count;
}

static void tell_begin(tr_overlaps *overlaps, const tr_shape_component *own, const tr_shape_component *theirs) {
    const tr_actor *actor = own->record.actor, *other = theirs->record.actor;
    tr_pair *pair = find_pair(overlaps, own, theirs);
    if (!pair) return;
    pair->told[side_of(pair, own)] = TOLD_SHAPES;
    if (tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnShapeBeginOverlap))) {
        tr_actor_OnShapeBeginOverlap(tr_object_edit(actor), own, theirs);
    }

    if (!(pair = find_pair(overlaps, own, theirs))) return;
    pair->told[side_of(pair, own)] = TOLD_ACTORS;
    if (count_pairs(overlaps, actor, other, 1) > 1) return;
    if (tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnBeginOverlap)))
        tr_actor_OnBeginOverlap(tr_object_edit(actor), other);
    const tr_actor_signals *signals = tr_is_valid(actor) ? tr_signals_of(actor) : NULL;
    if (signals)
        tr_on_overlap_Broadcast(actor->base.heap, &signals->on_begin_overlap, tr_ref_to(actor), tr_ref_to(other));
}

static void tell_end(tr_overlaps *overlaps, const tr_shape_component *own, const tr_shape_component *theirs, int told) {
    const tr_actor *actor = own->record.actor, *other = theirs->record.actor;
    if (told >= TOLD_SHAPES && tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnShapeEndOverlap))) {
        tr_actor_OnShapeEndOverlap(tr_object_edit(actor), own, theirs);
    }
    if (told < TOLD_ACTORS || count_pairs(overlaps, actor, other, -1) > 0) return;
    if (tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnEndOverlap)))
        tr_actor_OnEndOverlap(tr_object_edit(actor), other);
    const tr_actor_signals *signals = tr_is_valid(actor) ? tr_signals_of(actor) : NULL;
    if (signals)
        tr_on_overlap_Broadcast(actor->base.heap, &signals->on_end_overlap, tr_ref_to(actor), tr_ref_to(other));
}

static void end_pair(tr_overlaps *overlaps, tr_pair *pair) {
    tr_pair ended = *pair;
    unlink_pair(overlaps, pair);
    tell_end(overlaps, ended.shapes[0], ended.shapes[1], ended.told[0]);
    tell_end(overlaps, ended.shapes[1], ended.shapes[0], ended.told[1]);
}

void tr_overlaps_end_all(const tr_shape_component *shape) {
    tr_overlaps *overlaps = &tr_collision_of(shape)->overlaps;
    while (shape->record.first_pair) end_pair(overlaps, &overlaps->pairs.items[shape->record.first_pair]);
}

static void unsettle(tr_overlaps *overlaps, const tr_shape_component *shape) {
    if (shape->record.unsettled) return;
    tr_record_of(shape)->unsettled = true;
    tr_vector_push(&overlaps->unsettled, tr_ref_to(shape));
}

void tr_overlaps_note_change(const tr_shape_component *shape) {
    tr_overlaps *overlaps = &tr_collision_of(shape)->overlaps;
    const tr_collider *collider = tr_shape_collider(shape);
    bool senses = collider && collider->filter.overlaps && shape->generate_overlap_events;
    overlaps->sensors += (uint32_t)senses - (uint32_t)shape->record.senses;
    tr_record_of(shape)->senses = senses;
    if (shape->record.first_pair || (overlaps->sensors && shape->generate_overlap_events)) unsettle(overlaps, shape);
}

static bool may_overlap(const tr_collider *a, const tr_collider *b) {
    if (!a || !b || !tr_filters_meet(a->filter, b->filter) || tr_filters_block(a->filter, b->filter)) return false;
    const tr_shape_component *first = a->user, *second = b->user;
    return first->generate_overlap_events && second->generate_overlap_events;
}

static bool do_overlap(const tr_collider *a, const tr_collider *b) {
    return may_overlap(a, b) && tr_solid_gap(&a->solid, &b->solid).distance <= 0;
}

static void stack_up(tr_overlaps *overlaps, const tr_shape_component *own, const tr_shape_component *theirs) {
    tr_vector_push(&overlaps->met, (tr_meeting){own, theirs});
}

void tr_overlaps_find_crossed(const tr_shape_component *shape, tr_vec3 delta) {
    tr_collision *collision = tr_collision_of(shape);
    const tr_collider *own = tr_shape_collider(shape);
    if (!own || !collision->overlaps.sensors || !shape->generate_overlap_events) return;

    tr_probe probe = tr_collider_probe(own);
    tr_scene_search search;
    tr_scene_search_begin(&search, &collision->scene, &probe, 0, delta);
    for (const tr_collider *other; (other = tr_scene_search_next(&search));) {
        if (!may_overlap(own, other) || find_pair(&collision->overlaps, shape, other->user)) continue;
        if (do_overlap(own, other) || tr_solid_sweep(&own->solid, delta, &other->solid, &(tr_contact){0})) {
            stack_up(&collision->overlaps, shape, other->user);
        }
    }
}

static bool is_in_play(const tr_shape_component *shape) {
    return tr_is_valid(shape) && tr_is_valid(shape->record.actor);
}

void tr_overlaps_begin_crossed(tr_collision *collision, uint32_t mark) {
    tr_overlaps *overlaps = &collision->overlaps;
    for (uint32_t i = mark; i < overlaps->met.count; i++) {
        tr_meeting met = overlaps->met.items[i];
        if (!is_in_play(met.own) || !is_in_play(met.theirs) || find_pair(overlaps, met.own, met.theirs)) continue;
        if (!may_overlap(tr_shape_collider(met.own), tr_shape_collider(met.theirs))) continue;
        link_pair(overlaps, met.own, met.theirs);
        tell_begin(overlaps, met.own, met.theirs);
        tell_begin(overlaps, met.theirs, met.own);
    }
    overlaps->met.count = mark;
}

/* The other shape of the pair at `*cursor`, which it advances; NULL at the end. */
static const tr_shape_component *next_partner(const tr_shape_component *shape, uint32_t *cursor) {
    if (!*cursor) return NULL;
    const tr_pair *pair = &tr_collision_of(shape)->overlaps.pairs.items[*cursor];
    *cursor = pair->next[side_of(pair, shape)];
    return pair->shapes[!side_of(pair, shape)];
}

static void end_parted(tr_overlaps *overlaps, const tr_shape_component *shape) {
    uint32_t mark = overlaps->met.count, cursor = shape->record.first_pair;
    for (const tr_shape_component *other; (other = next_partner(shape, &cursor));) {
        if (!do_overlap(tr_shape_collider(shape), tr_shape_collider(other))) stack_up(overlaps, shape, other);
    }
    for (uint32_t i = mark; i < overlaps->met.count; i++) {
        tr_pair *pair = find_pair(overlaps, shape, overlaps->met.items[i].theirs);
        if (pair) end_pair(overlaps, pair);
    }
    overlaps->met.count = mark;
}

/* A shape that an event moves after its turn waits for the next tick, so two teleporters cannot trap the tick. */
void tr_collision_settle(tr_collision *collision) {
    tr_overlaps *overlaps = &collision->overlaps;
    uint32_t count = overlaps->unsettled.count;
    for (uint32_t i = 0; i < count; i++) {
        const tr_shape_component *shape =
            tr_heap_get(tr_world_heap(collision->world), overlaps->unsettled.items[i], NULL);
        if (!shape) continue;
        tr_record_of(shape)->unsettled = false;
        end_parted(overlaps, shape);
        uint32_t mark = overlaps->met.count;
        tr_overlaps_find_crossed(shape, (tr_vec3){0, 0, 0});
        tr_overlaps_begin_crossed(collision, mark);
    }
    if (count == 0) return;
    overlaps->unsettled.count -= count;
    memmove(overlaps->unsettled.items, overlaps->unsettled.items + count, overlaps->unsettled.count * sizeof(tr_ref));
}

bool tr_actor_is_overlapping(const void *self, const tr_actor *other) {
    if (!self || !other) return false;
    return tr_u64_map_get(&tr_collision_of(self)->overlaps.pairs_by_actors, actors_key(self, other)) != TR_NONE;
}

static void tally_partners(const tr_actor *actor, tr_collision_tally *tally) {
    uint32_t shape_cursor = 0;
    for (const tr_shape_component *own; (own = tr_actor_next_shape(actor, &shape_cursor));) {
        uint32_t cursor = own->record.first_pair;
        for (const tr_shape_component *other; (other = next_partner(own, &cursor));) tr_tally_add(tally, other);
    }
}

uint32_t tr_actor_overlapping_shapes(const void *self, const tr_shape_component **shapes, uint32_t capacity) {
    tr_collision_tally tally = tr_tally_begin(tr_collision_of(self));
    tally.shapes = shapes;
    tally.capacity = capacity;
    tally_partners(self, &tally);
    return tally.count;
}

uint32_t tr_actor_overlapping_actors(const void *self, const tr_class *cls, const tr_actor **actors,
                                     uint32_t capacity) {
    tr_collision_tally tally = tr_tally_begin(tr_collision_of(self));
    tally.actors = actors;
    tally.capacity = capacity;
    tally.actor_class = cls ? cls : TR_CLASS(tr_actor);
    tally_partners(self, &tally);
    return tally.count;
}
