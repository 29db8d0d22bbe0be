#include "base/random.h"
#include "base/sanitizer.h"
#include "reflect/heap.h"
#include "tests/reflect/common.h"

static Door *root_door(void) {
    Door *door = create(Door_class());
    tr_object_set_root(door, true);
    return door;
}

static bool lives(tr_ref ref) {
    return tr_heap_get(heap, ref, NULL) != NULL;
}

/* Each reading takes a nanosecond. */
static uint64_t count_readings(void *readings) {
    return ++*(uint64_t *)readings;
}

TEST(a_reference_never_names_a_later_object) {
    Door *first = create(Gate_class());
    tr_ref ref = first->base.ref;
    *Door_knocks_put(first, "ann") = 1;
    assert_ptr_equal(tr_heap_get(heap, ref, Door_class()), first);
    assert_null(tr_heap_get(heap, ref, Hello_class()));

    tr_object_kill(first);
    assert_true(tr_object_is_pending_kill(first));
    assert_false(lives(ref));
    tr_heap_reclaim(heap);
    const Door *second = create(Gate_class());
    assert_int_equal(tr_ref_index(second->base.ref), tr_ref_index(ref));
    assert_int_equal(Door_knocks_count(second), 0);
    assert_false(lives(ref));
    assert_false(lives((tr_ref){0}));
}

TEST(a_slot_whose_generation_would_wrap_is_retired) {
    tr_object_kill(create(Door_class()));
    heap->slots.items[0].generation = UINT32_MAX - 1;
    tr_heap_reclaim(heap);
    assert_int_equal(tr_ref_index(((tr_object *)create(Door_class()))->ref), 1);
}

TEST(touched_objects_are_listed_once_in_order_and_reads_are_not) {
    Door *a = create(Door_class()), *b = create(Door_class()), *c = create(Door_class());
    while (tr_heap_take_touched(heap, NULL)) continue;
    tr_heap_get(heap, a->base.ref, NULL);
    tr_heap_set_routine(heap, c);
    tr_object_edit(c);
    tr_heap_edit(heap, b->base.ref, NULL);
    tr_object_edit(c);

    bool routine;
    assert_ptr_equal(tr_heap_take_touched(heap, &routine), c);
    assert_true(routine);
    assert_ptr_equal(tr_heap_take_touched(heap, &routine), b);
    assert_false(routine);
    assert_null(tr_heap_take_touched(heap, &routine));
}

TEST(memory_is_flat_after_a_million_lives) {
    for (int round = 0; round < 10000; round++) {
        const void *objects[100];
        for (int i = 0; i < 100; i++) objects[i] = create(Hello_class());
        for (int i = 0; i < 100; i++) tr_object_kill(objects[i]);
        tr_heap_reclaim(heap);
    }
    assert_int_equal(heap->slots.count, 100);
    if (!tr_sanitizer_is_loaded()) assert_int_equal(heap->pools.items[0].block_count, 128);
    const void *last = create(Hello_class());
    assert_ptr_equal(tr_heap_take_touched(heap, NULL), last);
    assert_null(tr_heap_take_touched(heap, NULL));
}

TEST(names_are_found_within_their_outer) {
    tr_name front = tr_name_intern("front"), back = tr_name_intern("back");
    const tr_object *house = create(Hello_class());
    const tr_object *door = tr_object_create(heap, Door_class(), house->ref, front);
    const tr_object *flap = tr_object_create(heap, Door_class(), door->ref, front);
    assert_ptr_equal(tr_heap_find(heap, house->ref, front), door);
    assert_ptr_equal(tr_object_find_outer(flap, Hello_class()), house);

    assert_refused(tr_object_rename(flap, house->ref, front, &error), TR_ERR_EXISTS, "front is taken");
    assert_refused(tr_object_rename(house, flap->ref, back, &error), TR_ERR_INVALID, "within itself");
    assert_ok(tr_object_rename(flap, house->ref, back, &error));
    assert_null(tr_heap_find(heap, door->ref, front));
    assert_ptr_equal(tr_heap_find(heap, house->ref, back), flap);
    tr_object_kill(flap);
    assert_null(tr_heap_find(heap, house->ref, back));
}

TEST(a_collection_keeps_what_roots_reach_and_kills_cycles) {
    Door *root = root_door(), *house = create(Door_class()), *a = create(Door_class()), *b = create(Door_class());
    Door *deep = tr_object_create(heap, Door_class(), house->base.ref, (tr_name){0});
    const tr_type *routes = Door_routes_type();
    *(tr_ref *)tr_array_add(routes->element, tr_map_put(routes, &root->routes, &(tr_name){0})) = deep->base.ref;
    tr_ref cycle = a->twin = b->base.ref;
    b->twin = a->base.ref;

    tr_heap_request_collection(heap);
    assert_true(tr_heap_collect(heap, NULL));
    assert_int_equal(tr_heap_count(heap), 3);
    assert_false(lives(cycle));
}

TEST(idle_roots_cost_nothing_and_garbage_is_collected_within_the_budget) {
    uint64_t readings = 0;
    const tr_budget budget = {count_readings, &readings, .duration_ns = 10};
    for (int i = 0; i < 50000; i++) tr_object_set_root(create(Hello_class()), true);
    tr_heap_request_collection(heap);
    assert_true(tr_heap_collect(heap, &budget));
    assert_int_equal(readings, 0);

    for (int i = 0; i < 1000; i++) create(Hello_class());
    int steps = 1;
    for (; !tr_heap_collect(heap, &budget); steps++) assert_int_equal(readings, steps * 11);
    assert_true(steps > 100);
    assert_int_equal(tr_heap_count(heap), 50000);
}

TEST(a_budget_of_work_needs_no_clock) {
    for (int i = 0; i < 1000; i++) create(Hello_class());
    const tr_budget budget = {.work = 640};
    assert_false(tr_heap_collect(heap, &budget));
    assert_int_equal(tr_heap_count(heap), 1000);
    assert_false(tr_heap_collect(heap, &budget));
    assert_int_equal(tr_heap_count(heap), 1000 - (2 * 640 - 1000));
    assert_false(tr_heap_collect(heap, &budget));
    assert_true(tr_heap_collect(heap, &budget));
    assert_int_equal(tr_heap_count(heap), 0);
}

enum { CHAIN_COUNT = 300 };

/* Moves the rest of one root's chain behind another root, in exchange for that one's. Nothing becomes unreachable. */
static void exchange_chains(tr_random *random, Door **roots) {
    Door *a = tr_object_edit(roots[tr_random_below(random, CHAIN_COUNT)]);
    Door *b = tr_object_edit(roots[tr_random_below(random, CHAIN_COUNT)]);
    tr_swap_bytes(&a->twin, &b->twin, sizeof(tr_ref));
}

static void lengthen_chain(Door *root) {
    Door *link = create(Door_class());
    link->twin = root->twin;
    ((Door *)tr_object_edit(root))->twin = link->base.ref;
}

TEST(changes_between_steps_never_lose_a_reachable_object) {
    tr_random random = {3};
    uint64_t readings = 0;
    Door *roots[CHAIN_COUNT];
    for (int i = 0; i < CHAIN_COUNT; i++) lengthen_chain(roots[i] = root_door());
    uint32_t reachable = tr_heap_count(heap), finished = 0;
    for (int step = 0; step < 1000; step++, reachable++) {
        for (int i = 0; i < 50; i++) exchange_chains(&random, roots);
        lengthen_chain(roots[tr_random_below(&random, CHAIN_COUNT)]);
        create(Door_class());
        tr_heap_request_collection(heap);
        finished += tr_heap_collect(heap, &(tr_budget){count_readings, &readings, .duration_ns = 0});
    }
    assert_true(finished > 10);
    for (int i = 0; i < 2; i++) {
        tr_heap_request_collection(heap);
        tr_heap_collect(heap, NULL);
    }
    assert_int_equal(tr_heap_count(heap), reachable);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        TEST_WITH_HEAP(a_reference_never_names_a_later_object),
        TEST_WITH_HEAP(a_slot_whose_generation_would_wrap_is_retired),
        TEST_WITH_HEAP(touched_objects_are_listed_once_in_order_and_reads_are_not),
        TEST_WITH_HEAP(memory_is_flat_after_a_million_lives),
        TEST_WITH_HEAP(names_are_found_within_their_outer),
        TEST_WITH_HEAP(a_collection_keeps_what_roots_reach_and_kills_cycles),
        TEST_WITH_HEAP(a_budget_of_work_needs_no_clock),
        TEST_WITH_HEAP(idle_roots_cost_nothing_and_garbage_is_collected_within_the_budget),
        TEST_WITH_HEAP(changes_between_steps_never_lose_a_reachable_object),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
