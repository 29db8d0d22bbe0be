#include "tests/server/world/collision/collision_fixture.h"

static Recorder *spawn_ball(fixture *f, char letter, float x, tr_response response) {
    Recorder *ball = spawn_recorder(f, letter, (tr_vec3){x, 0, 5});
    add_sphere(ball, 1, response);
    return ball;
}

static const char *after_a_tick(fixture *f) {
    fixture_run(f, 1);
    return take_events();
}

static void move_to(const Recorder *recorder, float x) {
    TR_EDIT(tr_actor, recorder)->location.x = x;
}

FIXTURE_TEST(overlaps_begin_and_end_once_on_both_sides) {
    const Recorder *a = spawn_ball(f, 'a', 0, TR_RESPONSE_OVERLAP), *b = spawn_ball(f, 'b', 5, TR_RESPONSE_BLOCK);
    assert_string_equal(after_a_tick(f), "");
    move_to(b, 1.9f);
    assert_string_equal(after_a_tick(f), "b+a a+b");
    assert_true(tr_actor_is_overlapping(a, &b->base));
    move_to(b, 1);
    assert_string_equal(after_a_tick(f), "");
    move_to(a, -1.1f);
    assert_string_equal(after_a_tick(f), "b-a a-b");
    assert_false(tr_actor_is_overlapping(a, &b->base));
}

FIXTURE_TEST(the_weaker_response_wins) {
    for (tr_response first = TR_RESPONSE_IGNORE; first <= TR_RESPONSE_BLOCK; first++) {
        for (tr_response second = TR_RESPONSE_IGNORE; second <= TR_RESPONSE_BLOCK; second++) {
            const Recorder *a = spawn_ball(f, 'a', 0, first), *b = spawn_ball(f, 'b', 5, TR_RESPONSE_BLOCK);
            tr_shape_component_set_response(TR_FIND_COMPONENT(tr_shape_component, b), TR_CHANNEL_BODY, second);
            tr_actor_sweep(a, (tr_vec3){10, 0, 0}, NULL);
            static const char *const expected[] = {"", "a+b b+a a-b b-a", "b!a a!b"};
            assert_string_equal(after_a_tick(f), expected[TR_MIN(first, second)]);
            tr_actor_destroy(a);
            tr_actor_destroy(b);
        }
    }
}

FIXTURE_TEST(overlap_events_need_both_shapes_to_ask) {
    const Recorder *a = spawn_ball(f, 'a', 0, TR_RESPONSE_OVERLAP);
    tr_shape_component *shape = add_sphere(spawn_recorder(f, 'b', a->base.location), 1, TR_RESPONSE_OVERLAP);
    shape->generate_overlap_events = false;
    assert_string_equal(after_a_tick(f), "");
    TR_EDIT(tr_shape_component, shape)->generate_overlap_events = true;
    assert_string_equal(after_a_tick(f), "b+a a+b");
    tr_actor_set_enable_collision(a, false);
    assert_string_equal(after_a_tick(f), "b-a a-b");
}

FIXTURE_TEST(actors_overlap_from_their_first_pair_of_shapes_to_their_last) {
    Recorder *a = spawn_ball(f, 'a', 0, TR_RESPONSE_OVERLAP);
    a->notes_shapes = true;
    const tr_shape_component *outer = add_sphere(a, 3, TR_RESPONSE_OVERLAP);
    const Recorder *b = spawn_ball(f, 'b', 9, TR_RESPONSE_BLOCK);
    fixture_run(f, 1);
    move_to(b, 3.5f);
    assert_string_equal(after_a_tick(f), "b+a a(b a+b");
    move_to(b, 1);
    assert_string_equal(after_a_tick(f), "a(b");

    const tr_actor *actors[2];
    assert_int_equal(tr_actor_overlapping_shapes(b, NULL, 0), 2);
    assert_int_equal(tr_actor_overlapping_actors(b, NULL, actors, 2), 1);
    assert_ptr_equal(actors[0], a);
    assert_int_equal(tr_actor_overlapping_actors(b, TR_CLASS(tr_pawn), actors, 2), 0);
    tr_component_destroy(outer);
    assert_string_equal(take_events(), "a)b");
    tr_actor_destroy(b);
    assert_string_equal(take_events(), "a)b a-b");
}

FIXTURE_TEST(destroying_inside_an_overlap_leaves_no_end_without_its_begin) {
    spawn_ball(f, 'a', 0, TR_RESPONSE_OVERLAP)->dies_on_touch = true;
    spawn_ball(f, 'b', 1, TR_RESPONSE_OVERLAP);
    assert_string_equal(after_a_tick(f), "a+b");
    spawn_ball(f, 'c', 2, TR_RESPONSE_OVERLAP)->kills_on_touch = true;
    assert_string_equal(after_a_tick(f), "c+b c-b");
}

FIXTURE_TEST(a_sweep_stops_short_and_tells_both_actors_and_their_listeners) {
    const Recorder *a = spawn_ball(f, 'a', 0, TR_RESPONSE_BLOCK),
                   *wall = spawn_wall(f, (tr_vec3){6, 0, 5}, (tr_vec3){1, 9, 9});
    const Recorder *listener = spawn_ball(f, 'l', -20, TR_RESPONSE_IGNORE);
    tr_actor_signals *signals = tr_actor_get_signals(a);
    assert_int_equal(tr_multicast_add(TR_TYPE(tr_on_hit), &signals->on_hit, listener, "HearHit", NULL), TR_OK);
    tr_multicast_add(TR_TYPE(tr_on_overlap), &signals->on_begin_overlap, listener, "HearOverlap", NULL);
    spawn_ball(f, 'n', 2.5f, TR_RESPONSE_OVERLAP);
    spawn_ball(f, 'f', 9, TR_RESPONSE_OVERLAP);

    tr_hit hit;
    assert_true(tr_actor_sweep(a, (tr_vec3){100, 0, 0}, &hit));
    assert_string_equal(take_events(), "a+n l~n n+a w!a a!w l~w");
    assert_place(a->base.location, 4, 0, 5, 0.002);
    assert_place(hit.point, 5, 0, 5, 0.001);
    assert_place(hit.normal, -1, 0, 0, 1e-5);
    assert_place(wall->last_hit.normal, 1, 0, 0, 1e-5);
    assert_int_equal(hit.actor.bits, tr_ref_to(wall).bits);
    assert_false(tr_actor_sweep(a, (tr_vec3){0, 3, 0}, NULL));
    assert_true(tr_actor_sweep(a, (tr_vec3){0, 0, -9}, &hit));
    assert_true(hit.actor.bits == 0 && hit.point.z == 0);
}

FIXTURE_TEST(shapes_follow_their_actors_parents_and_scale) {
    const Recorder *parent = spawn_recorder(f, 'p', (tr_vec3){10, 0, 0});
    const Recorder *child = spawn_recorder(f, 'c', (tr_vec3){5, 0, 1});
    add_box(child, (tr_vec3){1, 0.5f, 1})->base.relative.scale.x = 2;
    tr_actor_attach(child, parent, NULL, tr_attach_rules_all(TR_ATTACH_KEEP_RELATIVE));
    TR_EDIT(tr_actor, parent)->rotation.yaw = 90;
    fixture_run(f, 1);

    tr_hit hit;
    assert_true(tr_world_line_trace(f->world, (tr_vec3){10, 0, 1}, (tr_vec3){10, 20, 1}, NULL, &hit));
    assert_near(hit.distance, 3, 1e-3);
    assert_false(tr_actor_line_trace(parent, (tr_vec3){10, 0, 1}, (tr_vec3){10, 20, 1}, TR_CHANNEL_WEAPON, NULL));
    assert_true(tr_actor_line_trace(child, (tr_vec3){10, 0, 1}, (tr_vec3){10, 20, 1}, TR_CHANNEL_WEAPON, NULL));
    tr_vec3 nearest;
    assert_near(tr_actor_distance_to_collision(child, (tr_vec3){0, 5, 1}, TR_CHANNEL_PAWN, &nearest), 9.5, 1e-3);
    assert_place(nearest, 9.5f, 5, 1, 1e-3);
    assert_near(tr_actor_distance_to_collision(child, (tr_vec3){10, 5, 1}, TR_CHANNEL_PAWN, NULL), 0, 0);
    assert_true(tr_actor_distance_to_collision(parent, nearest, TR_CHANNEL_PAWN, NULL) < 0);
}

FIXTURE_TEST(a_query_can_ignore_an_actor_or_a_channel) {
    const Recorder *a = spawn_ball(f, 'a', 3, TR_RESPONSE_BLOCK), *b = spawn_ball(f, 'b', 9, TR_RESPONSE_BLOCK);
    tr_vec3 from = {0, 0, 5}, to = {20, 0, 5};
    tr_hit hit;
    assert_true(tr_world_line_trace(f->world, from, to, TR_QUERY(.ignore = a), &hit));
    assert_near(hit.distance, 8, 1e-3);
    assert_false(tr_world_line_trace(f->world, from, to, TR_QUERY(.only = TR_CHANNEL_BIT(TR_CHANNEL_PAWN)), NULL));
    assert_true(tr_actor_can_see(a, &b->base));
    spawn_wall(f, (tr_vec3){6, 0, 5}, (tr_vec3){0.1f, 1, 1});
    assert_false(tr_actor_can_see(a, &b->base));
}

FIXTURE_TEST(a_shape_with_no_finite_place_is_absent_and_spoils_nothing) {
    const Recorder *a = spawn_ball(f, 'a', 3, TR_RESPONSE_BLOCK);
    spawn_ball(f, 'b', 9, TR_RESPONSE_BLOCK);
    move_to(a, NAN);
    fixture_run(f, 1);
    tr_hit hit;
    assert_true(tr_world_line_trace(f->world, (tr_vec3){0, 0, 5}, (tr_vec3){20, 0, 5}, NULL, &hit));
    assert_near(hit.distance, 8, 1e-3);
    assert_false(tr_world_line_trace(f->world, (tr_vec3){0, 0, 5}, (tr_vec3){INFINITY, 0, 5}, NULL, &hit));
}

enum { CROWD = 60 };

static tr_vec3 somewhere_aloft(tr_random *random) {
    double x = tr_random_between(random, -5, 5), y = tr_random_between(random, -5, 5);
    return (tr_vec3){(float)x, (float)y, (float)tr_random_between(random, 15, 25)};
}

static void check_crowd(fixture *f, const Recorder *const crowd[CROWD], tr_random *random) {
    tr_vec3 spot = somewhere_aloft(random);
    uint32_t near_spot = 0;
    for (int i = 0; i < CROWD; i++) {
        near_spot += tr_vec3_distance(crowd[i]->base.location, spot) <= 1 + 3;
        for (int j = 0; j < CROWD; j++) {
            bool touch = i != j && tr_vec3_distance(crowd[i]->base.location, crowd[j]->base.location) <= 2;
            assert_int_equal(tr_actor_is_overlapping(crowd[i], &crowd[j]->base), touch);
        }
    }
    assert_int_equal(tr_world_overlap_actors(f->world, tr_shape_sphere(3), tr_pose_at(spot), NULL, NULL, 0), near_spot);
    assert_int_equal(tr_world_overlap_shapes(f->world, tr_shape_sphere(3), tr_pose_at(spot), NULL, NULL, 0), near_spot);
}

FIXTURE_TEST(overlaps_in_a_changing_crowd_agree_with_brute_force) {
    tr_random random = {7};
    const Recorder *crowd[CROWD] = {0};
    for (int round = 0; round < 100; round++) {
        for (int i = 0; i < CROWD; i++) {
            if (tr_random_chance(&random, 0.05)) tr_actor_destroy(crowd[i]);
            bool is_new = !tr_is_valid(crowd[i]);
            if (is_new) crowd[i] = spawn_ball(f, 'c', 0, TR_RESPONSE_OVERLAP);
            if (!is_new && tr_random_chance(&random, 0.7)) continue;
            TR_EDIT(tr_actor, crowd[i])->location = somewhere_aloft(&random);
        }
        assert_string_not_equal(after_a_tick(f), "");
        check_crowd(f, crowd, &random);
    }
}

FIXTURE_TEST(a_body_falls_bounces_lower_each_time_and_comes_to_rest) {
    Recorder *ball = spawn_ball(f, 'b', 0, TR_RESPONSE_BLOCK);
    tr_body_component *body = TR_ADD_COMPONENT(tr_body_component, ball, NULL);
    body->mass = 2;
    tr_body_component_add_impulse(body, (tr_vec3){2, 0, 0});
    fixture_run(f, 15);
    assert_place(ball->base.location, 0.5f, 0, 5 - 9.81f / 8, 1e-3);

    fixture_run(f, 13);
    assert_string_equal(take_events(), "b!_");
    assert_near(ball->last_impulse.z, 2 * 1.5 * sqrt(2 * 9.81 * 4), 1);
    fixture_run(f, 13);
    assert_near(ball->base.location.z, 1 + 4 * 0.25, 0.15);
    fixture_run(f, 200);
    tr_vec3 rested = ball->base.location;
    take_events();
    assert_string_equal(after_a_tick(f), "");
    assert_place(ball->base.location, rested.x, 0, rested.z, 0);
    assert_near(rested.z, 1, 0.002);
}

FIXTURE_TEST(a_bullet_cannot_pass_through_a_thin_wall_and_may_end_in_its_hit) {
    spawn_wall(f, (tr_vec3){50, 0, 5}, (tr_vec3){0.01f, 5, 5});
    Recorder *bullet = spawn_ball(f, 'b', 0, TR_RESPONSE_BLOCK);
    bullet->dies_on_touch = true;
    TR_ADD_COMPONENT(tr_body_component, bullet, NULL)->velocity.x = 900;
    fixture_run(f, 3);
    assert_string_equal(take_events(), "w!b b!w");
    assert_int_equal(tr_world_count(f->world, TR_CLASS(tr_body_component)), 0);
}

FIXTURE_TEST(a_body_can_be_silenced_and_stopped) {
    const Recorder *ball = spawn_ball(f, 'b', 0, TR_RESPONSE_BLOCK);
    TR_ADD_COMPONENT(tr_body_component, ball, NULL)->generate_hit_events = false;
    fixture_run(f, 35);
    assert_string_equal(take_events(), "");
    tr_actor_disable_physics(ball);
    float height = ball->base.location.z;
    fixture_run(f, 5);
    assert_true(height > 1.1f && ball->base.location.z == height);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(overlaps_begin_and_end_once_on_both_sides),
        fixture_test(the_weaker_response_wins),
        fixture_test(overlap_events_need_both_shapes_to_ask),
        fixture_test(actors_overlap_from_their_first_pair_of_shapes_to_their_last),
        fixture_test(destroying_inside_an_overlap_leaves_no_end_without_its_begin),
        fixture_test(a_sweep_stops_short_and_tells_both_actors_and_their_listeners),
        fixture_test(shapes_follow_their_actors_parents_and_scale),
        fixture_test(a_query_can_ignore_an_actor_or_a_channel),
        fixture_test(a_shape_with_no_finite_place_is_absent_and_spoils_nothing),
        fixture_test(overlaps_in_a_changing_crowd_agree_with_brute_force),
        fixture_test(a_body_falls_bounces_lower_each_time_and_comes_to_rest),
        fixture_test(a_bullet_cannot_pass_through_a_thin_wall_and_may_end_in_its_hit),
        fixture_test(a_body_can_be_silenced_and_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
