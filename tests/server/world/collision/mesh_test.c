/* Meshes in a world, and on their way to a predicting client. */
#include "tests/server/world/collision/collision_fixture.h"

static tr_shape_component *spawn_hills(fixture *f, const tr_mesh *hills) {
    TR_SPAWN(tr_player_start, f->world, .location = {0, 0, 9});
    return add_mesh(TR_SPAWN(tr_actor, f->world, .owner = NULL), hills);
}

static void walk_round_and_jump(fixture *f) {
    tr_input input = {.jump = f->tick % 100 == 0};
    tr_input_set_move(&input, tr_rotation_forward((tr_rotation){.yaw = (float)f->tick}));
    tr_client_set_input(&f->client, &input);
}

static void assert_walks_uncorrected(fixture *f, const tr_pawn *pawn) {
    tr_smoothing_stats before = *stats_of(f);
    f->on_frame = walk_round_and_jump;
    fixture_run(f, 30 * FIXTURE_HZ);
    f->on_frame = NULL;
    assert_true(stats_of(f)->predicted_ticks - before.predicted_ticks > 29 * FIXTURE_HZ);
    assert_int_equal(stats_of(f)->mispredictions, before.mispredictions);

    tr_client_set_input(&f->client, &(tr_input){0});
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_non_null(tr_movement_component_floor(TR_FIND_COMPONENT(tr_movement_component, pawn)));
    assert_memory_equal(&tr_client_predicted_state(&f->client)->location, &pawn->base.location, sizeof(tr_vec3));
}

FIXTURE_TEST(a_client_that_has_the_mesh_predicts_within_a_second_and_is_sent_none_of_it) {
    tr_mesh *hills = make_hills(301);
    spawn_hills(f, hills);
    f->mesh = hills;
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    assert_non_null(tr_client_predicted_state(&f->client));
    assert_int_equal(stats_of(f)->fetched_meshes, 0);
    tr_mesh_release(hills);
    assert_walks_uncorrected(f, pawn);
}

FIXTURE_TEST(one_that_lacks_it_plays_on_while_it_is_fetched_and_then_has_the_servers_bits) {
    tr_mesh *hills = make_hills(401), *other = make_hills(101);
    const tr_shape_component *land = spawn_hills(f, hills);
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    assert_null(tr_client_predicted_state(&f->client));
    assert_true(drawn_place(f, pawn).z < 9);
    fixture_run(f, 10 * FIXTURE_HZ);
    assert_non_null(tr_client_find_mesh(&f->client, tr_mesh_hash(hills)));
    assert_walks_uncorrected(f, pawn);

    tr_mesh_component_set_mesh(land, other);
    tr_actor_teleport(pawn, (tr_vec3){0, 0, 9});
    tr_mesh_release(hills);
    tr_mesh_release(other);
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_walks_uncorrected(f, pawn);
}

static void note_wanted(void *wanted, tr_client *client, const char *hash) {
    (void)client;
    tr_string_append(wanted, hash, strlen(hash));
}

FIXTURE_TEST(a_cache_that_answers_late_ends_the_fetch) {
    tr_mesh *hills = make_hills(501);
    fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    tr_string wanted = {0};
    tr_client_set_mesh_cache(&f->client, &(tr_mesh_cache){sizeof(tr_mesh_cache), note_wanted, NULL, &wanted}, NULL);
    spawn_hills(f, hills);
    spawn_hills(f, hills);
    fixture_run(f, FIXTURE_HZ / 2);
    assert_string_equal(tr_string_text(&wanted), tr_mesh_hash(hills));
    assert_int_equal(stats_of(f)->waiting_shapes, 2);

    uint64_t sent_before = tr_link_get_stats(tr_connection_link(f->connection))->bytes_sent;
    tr_client_add_mesh(&f->client, hills, NULL);
    fixture_run(f, 5 * FIXTURE_HZ);
    assert_int_equal(stats_of(f)->waiting_shapes + stats_of(f)->fetched_meshes, 0);
    assert_true(tr_link_get_stats(tr_connection_link(f->connection))->bytes_sent - sent_before < hills->size / 4);
    tr_string_free(&wanted);
    tr_mesh_release(hills);
}

static tr_mesh *make_tile(uint16_t height) {
    return tr_mesh_create_height_field((uint16_t[]){0, 0, 0, height}, 2, 2, 1, 0.01f, NULL);
}

FIXTURE_TEST(six_hundred_small_meshes_come_together_and_are_read_where_they_stand) {
    for (uint16_t i = 0; i < 600; i++) {
        tr_mesh *tile = make_tile(i);
        add_mesh(TR_SPAWN(tr_actor, f->world, .location = {i, 9, 0}), tile);
        tr_mesh_release(tile);
    }
    fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    fixture_run(f, 7 * FIXTURE_HZ);
    assert_non_null(tr_client_predicted_state(&f->client));
    uint32_t cursor = 0, count = 0;
    for (tr_placed_mesh placed; tr_client_next_level_mesh(&f->client, &cursor, &placed); count++)
        assert_near(tr_mesh_vertices(placed.mesh, NULL)[3].z, placed.origin.x / 100, 1e-4);
    assert_int_equal(count, 600);
}

FIXTURE_TEST(meshes_that_no_shape_uses_any_more_are_dropped) {
    fixture_join(f, NULL, (weather){0}, PREDICTING);
    const tr_shape_component *shape = add_mesh(TR_SPAWN(tr_actor, f->world, .location = {0, 9, 0}), NULL);
    for (uint16_t i = 0; i < 600; i++) {
        tr_mesh *tile = make_tile(i);
        uint32_t revision = tr_client_level_revision(&f->client);
        tr_mesh_component_set_mesh(shape, tile);
        fixture_run(f, 6);
        assert_non_null(tr_client_find_mesh(&f->client, tr_mesh_hash(tile)));
        assert_int_not_equal(tr_client_level_revision(&f->client), revision);
        tr_mesh_release(tile);
    }
    assert_true(f->client.motion->meshes.known.count < 300);
}

FIXTURE_TEST(the_mesh_of_a_shape_that_is_not_sent_cannot_be_asked_for) {
    tr_mesh *hills = make_hills(11);
    tr_shape_component *secret = spawn_hills(f, hills);
    secret->sent_to_clients = false;
    fixture_join(f, NULL, (weather){0}, PREDICTING);
    tr_shape_update forged = {.id = secret->record.collider, .has_mesh = true};
    memcpy(forged.mesh_hash, hills->hash, sizeof forged.mesh_hash);
    assert_false(tr_meshes_resolve(&f->client, &forged));
    fixture_run(f, FIXTURE_HZ);
    assert_null(tr_client_find_mesh(&f->client, tr_mesh_hash(hills)));
    tr_mesh_release(hills);
}

FIXTURE_TEST(traces_overlaps_and_bodies_meet_the_surface_and_not_its_bounds) {
    tr_mesh *ramp = tr_mesh_create_height_field((uint16_t[]){0, 2, 0, 2}, 2, 2, 20, 1, NULL);
    const Recorder *land = spawn_recorder(f, 'm', (tr_vec3){0, 0, 5});
    tr_shape_component *shape = add_mesh(land, ramp);
    tr_mesh_release(ramp);
    tr_hit hit;
    assert_true(tr_world_line_trace(f->world, (tr_vec3){5, 1, 50}, (tr_vec3){5, 1, 0}, NULL, &hit));
    assert_place(hit.point, 5, 1, 6.5f, 1e-3);
    assert_int_equal(
        tr_world_overlap_shapes(f->world, tr_shape_sphere(0.4f), tr_pose_at((tr_vec3){0, 0, 6.5f}), NULL, NULL, 0), 0);
    assert_int_equal(
        tr_world_overlap_shapes(f->world, tr_shape_sphere(0.6f), tr_pose_at((tr_vec3){0, 0, 6.5f}), NULL, NULL, 0), 1);

    const Recorder *ball = spawn_recorder(f, 'b', (tr_vec3){0, 0, 7});
    add_sphere(ball, 0.2f, TR_RESPONSE_BLOCK);
    TR_ADD_COMPONENT(tr_body_component, ball, NULL);
    fixture_run(f, 4 * FIXTURE_HZ);
    assert_near(ball->base.location.z, 6.2 + ball->base.location.x / 10, 0.01);

    take_events();
    TR_EDIT(tr_shape_component, shape)->response = TR_RESPONSE_OVERLAP;
    fixture_run(f, FIXTURE_HZ / 2);
    assert_contains(take_events(), "m+b");
}

FIXTURE_TEST(a_mesh_can_sail_with_a_rider_who_jumps) {
    tr_mesh *hull = make_hills(41);
    const Recorder *ship = spawn_platform(f, (tr_vec3){0, 0, 1}, (tr_vec3){400, 0, 0}, 50);
    add_mesh(ship, hull);
    tr_mesh_release(hull);
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    tr_actor_teleport(pawn, tr_vec3_add(ship->base.location, (tr_vec3){8, 0, 9}));
    fixture_run(f, 4 * FIXTURE_HZ);
    tr_vec3 aboard = tr_vec3_sub(pawn->base.location, ship->base.location);
    uint64_t corrections = stats_of(f)->corrections;
    tr_client_set_input(&f->client, &(tr_input){.jump = true});
    tr_client_set_input(&f->client, &(tr_input){0});
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_place(tr_vec3_sub(drawn_place(f, pawn), drawn_place(f, ship)), aboard.x, aboard.y, aboard.z, 0.02);
    assert_int_equal(stats_of(f)->corrections, corrections);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_client_that_has_the_mesh_predicts_within_a_second_and_is_sent_none_of_it),
        fixture_test(one_that_lacks_it_plays_on_while_it_is_fetched_and_then_has_the_servers_bits),
        fixture_test(a_cache_that_answers_late_ends_the_fetch),
        fixture_test(six_hundred_small_meshes_come_together_and_are_read_where_they_stand),
        fixture_test(meshes_that_no_shape_uses_any_more_are_dropped),
        fixture_test(the_mesh_of_a_shape_that_is_not_sent_cannot_be_asked_for),
        fixture_test(traces_overlaps_and_bodies_meet_the_surface_and_not_its_bounds),
        fixture_test(a_mesh_can_sail_with_a_rider_who_jumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
