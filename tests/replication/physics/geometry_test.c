#include "tests/replication/physics/random_scene.h"
#include "tests/support/unit.h"

static tr_vec3 nearest_in_core(const tr_posed_shape *posed, tr_vec3 point) {
    tr_vec3 local = tr_posed_shape_point_in(posed, point), half = posed->shape.half_extents;
    return tr_posed_shape_point_out(posed,
                                    (tr_vec3){TR_CLAMP(local.x, -half.x, half.x), TR_CLAMP(local.y, -half.y, half.y),
                                              TR_CLAMP(local.z, -half.z, half.z)});
}

/* Another method altogether: bouncing a point between two convex sets brings it to where they are nearest. */
static float slow_distance(const tr_posed_shape *a, const tr_posed_shape *b) {
    tr_vec3 on_a = a->centre, on_b = b->centre;
    for (int i = 0; i < 20000; i++) {
        tr_vec3 before = on_a;
        on_b = nearest_in_core(b, on_a);
        on_a = nearest_in_core(a, on_b);
        if (tr_vec3_distance(before, on_a) < 1e-6f) break;
    }
    return tr_vec3_distance(on_a, on_b) - a->shape.radius - b->shape.radius;
}

static tr_posed_shape shifted(tr_posed_shape posed, tr_vec3 delta, float share) {
    posed.centre = tr_vec3_along(posed.centre, delta, share);
    return posed;
}

TEST(distances_agree_with_a_slow_method) {
    tr_random random = {1};
    int apart = 0;
    for (int i = 0; i < 3000; i++) {
        tr_posed_shape a = random_shape(&random, 2), b = random_shape(&random, 2);
        tr_separation gap = tr_posed_shape_separation(&a, &b);
        assert_near(fmaxf(gap.distance, 0), fmaxf(slow_distance(&a, &b), 0), 2e-3);
        assert_near(tr_vec3_length(gap.normal), 1, 1e-4);
        apart += gap.distance > 0;
    }
    assert_in_range(apart, 1000, 2700);
}

TEST(moving_out_by_the_depth_just_separates) {
    tr_random random = {2};
    for (int i = 0; i < 5000; i++) {
        tr_posed_shape a = random_shape(&random, 1), b = random_shape(&random, 1);
        tr_separation gap = tr_posed_shape_separation(&a, &b);
        tr_posed_shape moved = shifted(a, gap.normal, -gap.distance);
        assert_near(tr_posed_shape_separation(&moved, &b).distance, 0, 2e-3);
    }
}

TEST(a_sweep_stops_where_marching_first_touches) {
    tr_random random = {3};
    int hits = 0;
    for (int i = 0; i < 1500; i++) {
        tr_posed_shape mover = random_shape(&random, 5), target = random_shape(&random, 1);
        if (i % 3 == 0) mover.shape = (tr_shape){0};
        if (tr_posed_shape_separation(&mover, &target).distance < 0.01f) continue;
        tr_vec3 delta = tr_vec3_scale(tr_vec3_sub(random_point(&random, 2), mover.centre), 1.5f);
        tr_contact contact;
        bool hit = tr_posed_shape_sweep(&mover, delta, &target, &contact);
        for (int step = 0; step <= 50; step++) {
            tr_posed_shape on_the_way = shifted(mover, delta, (hit ? contact.share : 1) * step / 50);
            assert_true(tr_posed_shape_separation(&on_the_way, &target).distance > -1e-3f);
        }
        if (!hit) continue;
        hits++;
        tr_posed_shape stopped = shifted(mover, delta, contact.share),
                       spot = tr_posed_shape_upright((tr_shape){0}, contact.point);
        assert_near(slow_distance(&stopped, &target), 0, 3e-3);
        assert_near(tr_posed_shape_separation(&spot, &target).distance, 0, 1e-3);
        assert_true(tr_vec3_dot(contact.normal, delta) < 0);
    }
    assert_in_range(hits, 300, 1300);
}

TEST(a_long_trace_meets_a_thin_wall_squarely) {
    tr_posed_shape ray = tr_posed_shape_upright((tr_shape){0}, (tr_vec3){-2000, 300, 0});
    tr_posed_shape wall = tr_posed_shape_upright(tr_shape_box((tr_vec3){0.005f, 1, 1}), (tr_vec3){0, 0, 0});
    tr_contact contact;
    assert_true(tr_posed_shape_sweep(&ray, (tr_vec3){4000, -600, 0}, &wall, &contact));
    assert_near(contact.point.x, -0.005, 1e-3);
    assert_near(contact.normal.x, -1, 1e-5);
}

TEST(a_sweep_from_inside_may_leave_but_not_go_deeper) {
    tr_posed_shape ball = tr_posed_shape_upright(tr_shape_sphere(1), (tr_vec3){1.5f, 0, 0});
    tr_posed_shape other = tr_posed_shape_upright(tr_shape_sphere(1), (tr_vec3){0, 0, 0});
    tr_contact contact;
    assert_false(tr_posed_shape_sweep(&ball, (tr_vec3){1, 0, 0}, &other, &contact));
    assert_true(tr_posed_shape_sweep(&ball, (tr_vec3){-1, 0, 0}, &other, &contact));
    assert_near(contact.share, 0, 0);
    assert_near(contact.depth, 0.5, 1e-5);
}

static tr_filter random_filter(tr_random *random) {
    uint32_t channel = tr_random_below(random, 3), blocks = tr_random_below(random, 8);
    return (tr_filter){channel, blocks | tr_random_below(random, 8), 1};
}

static void churn(tr_scene *scene, tr_random *random) {
    uint32_t id = 1 + tr_random_below(random, 400);
    const tr_collider *old = tr_scene_find(scene, id);
    tr_collider collider = {.id = id, .posed = random_shape(random, 15)};
    collider.filter = random_filter(random);
    if (old && tr_random_chance(random, 0.7)) collider.posed = shifted(old->posed, random_point(random, 0.3f), 1);
    tr_scene_put(scene, &collider);
    if (tr_random_chance(random, 0.2)) tr_scene_remove(scene, id);
}

static bool sweep_matches_brute_force(const tr_scene *scene, const tr_probe *probe, tr_vec3 delta) {
    tr_contact expected = {.share = INFINITY}, found;
    for (uint32_t i = 0; i < scene->slots.count; i++) {
        tr_probe_sweep(probe, delta, &scene->slots.items[i].collider, &expected);
    }
    assert_int_equal(tr_scene_sweep(scene, probe, delta, &found), expected.collider != 0);
    assert_int_equal(found.collider, expected.collider);
    return found.collider;
}

static bool touches(const tr_probe *probe, const tr_collider *collider) {
    return tr_filters_meet(probe->filter, collider->filter) &&
           tr_posed_shape_separation(&probe->posed, &collider->posed).distance < 0;
}

static bool overlaps_match_brute_force(const tr_scene *scene, const tr_probe *probe) {
    uint64_t expected = 0, found = 0;
    for (uint32_t i = 0; i < scene->slots.count; i++) {
        const tr_collider *collider = &scene->slots.items[i].collider;
        if (touches(probe, collider)) expected += tr_random_next(&(tr_random){collider->id});
    }
    tr_scene_search search;
    tr_scene_search_begin(&search, scene, probe, 0, (tr_vec3){0, 0, 0});
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        if (touches(probe, collider)) found += tr_random_next(&(tr_random){collider->id});
    }
    assert_int_equal(found, expected);
    return found;
}

TEST(a_changing_scene_answers_as_brute_force_does) {
    tr_random random = {4};
    tr_scene scene = {0};
    int hits = 0, overlaps = 0;
    for (int round = 0; round < 400; round++) {
        for (int i = 0; i < 30; i++) churn(&scene, &random);
        tr_probe probe = {.posed = random_shape(&random, 15)};
        probe.filter = random_filter(&random);
        overlaps += overlaps_match_brute_force(&scene, &probe);
        if (round % 2) probe.posed.shape = (tr_shape){0};
        hits += sweep_matches_brute_force(&scene, &probe, random_point(&random, 20));
    }
    assert_in_range(hits, 80, 380);
    assert_in_range(overlaps, 40, 380);
    tr_scene_free(&scene);
}

TEST(shapes_added_in_a_row_or_a_heap_keep_the_tree_low) {
    tr_scene scene = {0};
    for (uint32_t id = 1; id <= 20000; id++) {
        put_shape(&scene, id, tr_posed_shape_upright(tr_shape_sphere(0.4f), (tr_vec3){id <= 10000 ? id : 0, 0, 0}));
    }
    assert_in_range(scene.layers[0].tree.nodes.items[scene.layers[0].tree.root].height, 15, 26);
    tr_scene_free(&scene);
}

TEST(moving_and_replacing_shapes_takes_no_more_memory) {
    tr_random random = {5};
    tr_scene scene = {0};
    for (uint32_t id = 1; id <= 100; id++) put_shape(&scene, id, random_shape(&random, 20));
    uint32_t nodes = scene.layers[0].tree.nodes.count;
    for (uint32_t id = 101; id < 5000; id++) {
        tr_scene_remove(&scene, id - 100);
        put_shape(&scene, id, random_shape(&random, 20));
        put_shape(&scene, id - 50, random_shape(&random, 20));
    }
    assert_int_equal(scene.layers[0].tree.nodes.count, nodes);
    assert_int_equal(scene.slots.count, 100);
    tr_scene_free(&scene);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_agree_with_a_slow_method),
        cmocka_unit_test(moving_out_by_the_depth_just_separates),
        cmocka_unit_test(a_sweep_stops_where_marching_first_touches),
        cmocka_unit_test(a_long_trace_meets_a_thin_wall_squarely),
        cmocka_unit_test(a_sweep_from_inside_may_leave_but_not_go_deeper),
        cmocka_unit_test(a_changing_scene_answers_as_brute_force_does),
        cmocka_unit_test(shapes_added_in_a_row_or_a_heap_keep_the_tree_low),
        cmocka_unit_test(moving_and_replacing_shapes_takes_no_more_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
