/* What a save holds of collision and movement, beyond the components' properties. */
#include "base/checked_record.h"
#include "server/world/collision/collision.h"

enum { SECTIONS = 3 };

static void write_object(const tr_links *links, const void *object, tr_string *out) {
    tr_pack_uint(out, links->id_of(links->user, tr_ref_to(object)));
}

static void *read_object(const tr_collision *collision, tr_unpacker *in, const tr_links *links, const tr_class *cls) {
    tr_ref ref = {0};
    links->ref_of(links->user, tr_unpack_uint(in), cls, &ref, NULL);
    return (void *)tr_heap_get(collision->world->heap, ref, cls);
}

static void write_vec3(tr_vec3 vector, tr_string *out) {
    tr_pack_float(out, vector.x);
    tr_pack_float(out, vector.y);
    tr_pack_float(out, vector.z);
}

static tr_vec3 read_vec3(tr_unpacker *in) {
    tr_vec3 vector;
    vector.x = (float)tr_unpack_double(in);
    vector.y = (float)tr_unpack_double(in);
    vector.z = (float)tr_unpack_double(in);
    return tr_vec3_is_finite(vector) ? vector : (tr_vec3){0};
}

static int compare_serials(const void *a, const void *b) {
    uint64_t first = ((const tr_overlap_pair *)a)->serial, second = ((const tr_overlap_pair *)b)->serial;
    return (first > second) - (first < second);
}

static void write_pairs(const tr_overlaps *overlaps, const tr_links *links, tr_string *out) {
    TR_VECTOR(tr_overlap_pair) pairs = {0};
    for (uint32_t i = 1; i < overlaps->pairs.count; i++) {
        if (overlaps->pairs.items[i].serial) tr_vector_push(&pairs, overlaps->pairs.items[i]);
    }
    if (pairs.count) qsort(pairs.items, pairs.count, sizeof *pairs.items, compare_serials);
    tr_pack_array(out, pairs.count);
    for (uint32_t i = 0; i < pairs.count; i++) {
        tr_pack_array(out, 2);
        write_object(links, pairs.items[i].shapes[0], out);
        write_object(links, pairs.items[i].shapes[1], out);
    }
    tr_vector_free(&pairs);
}

static void read_pairs(tr_collision *collision, tr_unpacker *in, const tr_links *links) {
    tr_overlaps_forget_all(&collision->overlaps);
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) {
        tr_unpack_tuple(in, 2);
        const tr_shape_component *a = read_object(collision, in, links, TR_CLASS(tr_shape_component));
        const tr_shape_component *b = read_object(collision, in, links, TR_CLASS(tr_shape_component));
        if (a && b && a->record.collider && b->record.collider) tr_overlaps_resume(&collision->overlaps, a, b);
    }
}

/* The shapes that have moved since overlaps were last looked for keep their order, which is that of the events. */
static void read_dirty(tr_collision *collision, tr_unpacker *in, const tr_links *links, bool is_exact) {
    tr_overlaps *overlaps = &collision->overlaps;
    TR_EACH(tr_shape_component, shape, collision->world) tr_record_of(shape)->dirty = false;
    overlaps->dirty.count = 0;
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) {
        const tr_shape_component *shape = read_object(collision, in, links, TR_CLASS(tr_shape_component));
        if (!shape || !shape->record.collider || shape->record.dirty) continue;
        tr_record_of(shape)->dirty = true;
        tr_vector_push(&overlaps->dirty, tr_ref_to(shape));
    }
    TR_EACH(tr_shape_component, shape, collision->world) {
        if (shape->record.collider && (!is_exact || !tr_actor_was_restored(shape))) tr_overlaps_note_change(shape);
    }
}

static void write_pawns(tr_world *world, const tr_links *links, tr_string *out) {
    tr_pack_array(out, tr_world_count(world, TR_CLASS(tr_pawn)));
    TR_EACH(tr_pawn, pawn, world) {
        tr_pack_array(out, 5);
        write_object(links, pawn, out);
        write_vec3(pawn->added_movement, out);
        tr_pack_bool(out, pawn->jump_wanted);
    }
}

static void read_pawns(tr_collision *collision, tr_unpacker *in, const tr_links *links) {
    for (uint32_t left = tr_unpack_array(in); left > 0 && !in->failed; left--) {
        tr_unpack_tuple(in, 5);
        tr_pawn *pawn = read_object(collision, in, links, TR_CLASS(tr_pawn));
        tr_vec3 added = read_vec3(in);
        bool jump_wanted = tr_unpack_bool(in);
        if (!pawn) continue;
        pawn->added_movement = added;
        pawn->jump_wanted = jump_wanted;
    }
}

/* A shape's motion is a property, and is cleared through this list. */
static void list_shapes_in_motion(tr_collision *collision) {
    TR_EACH(tr_shape_component, shape, collision->world) {
        const tr_shape_motion *motion = &shape->motion;
        bool is_still = tr_vec3_equal(motion->linear, (tr_vec3){0}) && tr_vec3_equal(motion->angular, (tr_vec3){0});
        if ((is_still && !motion->is_fresh) || shape->record.is_in_motion) continue;
        tr_record_of(shape)->is_in_motion = true;
        tr_vector_push(&collision->in_motion, tr_ref_to(shape));
    }
}

void tr_collision_save(const tr_collision *collision, const tr_links *links, tr_string *out) {
    const tr_overlaps *overlaps = &collision->overlaps;
    tr_pack_array(out, SECTIONS);
    write_pairs(overlaps, links, out);
    tr_pack_array(out, overlaps->dirty.count);
    for (uint32_t i = 0; i < overlaps->dirty.count; i++)
        tr_pack_uint(out, links->id_of(links->user, overlaps->dirty.items[i]));
    write_pawns(collision->world, links, out);
}

void tr_collision_restore(tr_collision *collision, tr_unpacker *in, const tr_links *links, bool is_exact) {
    tr_unpack_tuple(in, SECTIONS);
    read_pairs(collision, in, links);
    read_dirty(collision, in, links, is_exact);
    read_pawns(collision, in, links);
    list_shapes_in_motion(collision);
}
