/* What is on a navigation mesh, the questions that a game asks of it, and the cache of its tiles. */
#include "base/file.h"
#include "tests/server/world/navigation/navigation_fixture.h"

static const char GOLDEN_FILE[] = "tests/server/world/navigation/version-1.navmesh";
static const tr_vec3 WEST = {-5, 0, 0}, EAST = {5, 0, 0};

static tr_nav_path path;

static tr_path_result find_path(const tr_pawn *pawn, tr_vec3 from, tr_vec3 to) {
    tr_path_result result = tr_world_find_path(fixture.world, pawn, from, to, &path);
    if (result != TR_PATH_PENDING) return result;
    fixture_run(1);
    return tr_world_find_path(fixture.world, pawn, from, to, &path);
}

/* A floor in the void, 4 m wide, from x = -7 to 7. */
static void build_bridge(void) {
    fixture_new_world(1);
    fixture_mode()->has_ground = false;
    add_box((tr_vec3){-7, -2, -1}, (tr_vec3){7, 2, 0});
}

static void build_gap(float y, float width) {
    build_bridge();
    add_box((tr_vec3){-1, -3, 0}, (tr_vec3){1, y, 3});
    add_box((tr_vec3){-1, y + width, 0}, (tr_vec3){1, 3, 3});
}

static void assert_is_walked(tr_vec3 to) {
    assert_int_equal(find_path(NULL, WEST, to), TR_PATH_FOUND);
    const Hunter *hunter = add_hunter(TR_CLASS(tr_default_pawn), WEST);
    tr_ai_controller_move_to(hunter, to, 0.3f);
    assert_int_equal(run_move(hunter, 4), TR_MOVE_ARRIVED);
}

TEST(a_gap_of_a_metre_is_walked_and_none_narrower_than_the_pawn_is_on_the_mesh) {
    for (int i = 0; i < 6; i++) {
        build_gap(0.03f * (float)i, 1);
        assert_is_walked(EAST);
        build_gap(0.03f * (float)i, 0.81f);
        assert_int_equal(find_path(NULL, WEST, EAST), TR_PATH_NO_PATH);
    }
}

TEST(steps_slopes_and_ceilings_count_up_to_the_pawns_own_limits) {
    for (int is_too_much = 0; is_too_much < 2; is_too_much++) {
        tr_vec3 tops[] = {{5, 0, is_too_much ? 0.36f : 0.31f}, {5, 0, is_too_much ? 2.1f : 2}, EAST};
        for (int kind = 0; kind < 3; kind++) {
            build_bridge();
            if (kind < 2) add_box((tr_vec3){1, -2, 0}, (tr_vec3){7, 2, tops[kind].z});
            if (kind == 1) add_block(BLOCK_RAMP, (tr_vec3){0, 0, tops[1].z / 2}, (tr_vec3){2, 4, tops[1].z}, 0);
            if (kind == 2) add_box((tr_vec3){-1, -2, is_too_much ? 1.79f : 1.9f}, (tr_vec3){1, 2, 3});
            if (is_too_much) assert_int_equal(find_path(NULL, WEST, tops[kind]), TR_PATH_NO_PATH);
            if (!is_too_much) assert_is_walked(tops[kind]);
        }
    }
}

TEST(each_size_of_pawn_has_a_mesh_and_their_number_is_bounded) {
    build_gap(0, 1.2f);
    const Hunter *hunter = add_hunter(TR_CLASS(tr_default_pawn), WEST);
    movement_of(hunter)->radius = 0.37f;
    assert_int_equal(find_path(NULL, WEST, EAST), TR_PATH_FOUND);
    assert_true(tr_world_prepare_paths(fixture.world, pawn_of(hunter)));
    for (int i = 1; i <= TR_AGENT_MESHES_MAX; i++) {
        movement_of(hunter)->radius = 0.6f + 0.05f * (float)i;
        assert_int_equal(find_path(pawn_of(hunter), WEST, EAST),
                         i < TR_AGENT_MESHES_MAX ? TR_PATH_NO_PATH : TR_PATH_LIMIT);
    }
    tr_ai_controller_move_to(hunter, EAST, 1);
    assert_int_equal(run_move(hunter, 0.1f), TR_MOVE_LIMIT);
    fixture_run(61 * FIXTURE_HZ);
    assert_int_equal(find_path(pawn_of(hunter), WEST, EAST), TR_PATH_NO_PATH);
}

TEST(what_does_not_block_the_pawn_is_no_obstacle) {
    build_bridge();
    const Block *field = add_box((tr_vec3){-1, -3, 0}, (tr_vec3){1, 3, 3});
    add_hunter(TR_CLASS(tr_character), (tr_vec3){3, 0, 0});
    assert_int_equal(find_path(NULL, WEST, EAST), TR_PATH_NO_PATH);
    tr_shape_component_set_response(TR_GET(tr_shape_component, field, field->shape), TR_CHANNEL_PAWN,
                                    TR_RESPONSE_OVERLAP);
    assert_false(tr_world_prepare_paths(fixture.world, NULL));
    fixture_bake();
    assert_int_equal(find_path(NULL, WEST, EAST), TR_PATH_FOUND);
    assert_int_equal(path.count, 2);
    assert_near(path.length_m, 10, 0.01);
}

TEST(the_nearest_point_is_outside_a_solid_and_on_the_right_floor) {
    add_box((tr_vec3){-3, -3, 0}, (tr_vec3){3, 3, 10});
    add_box((tr_vec3){5, -3, 3}, (tr_vec3){9, 3, 3.2f});
    tr_vec3 point = {0};
    assert_int_equal(tr_world_find_walkable_point(fixture.world, NULL, WEST, 1, &point), TR_PATH_PENDING);
    fixture_bake();
    assert_int_equal(tr_world_find_walkable_point(fixture.world, NULL, (tr_vec3){-1, 0, 0}, 2, &point),
                     TR_PATH_OFF_MESH);
    assert_int_equal(tr_world_find_walkable_point(fixture.world, NULL, (tr_vec3){-1, 0, 0}, 3, &point), TR_PATH_FOUND);
    assert_near(point.x, -3.4, 0.2);
    for (int floor = 0; floor < 2; floor++) {
        tr_world_find_walkable_point(fixture.world, NULL, (tr_vec3){7, 0, 1 + (float)floor}, 3, &point);
        assert_near(point.z, 3.2 * floor, 0.1);
    }
    assert_int_equal(tr_world_find_walkable_point(fixture.world, NULL, (tr_vec3){900, 0, 1}, 3, &point), TR_PATH_FOUND);
    assert_true(tr_vec3_equal(point, (tr_vec3){900, 0, 0}));
}

TEST(a_walk_trace_stops_at_a_wall_or_a_ledge_and_crosses_a_step) {
    add_box((tr_vec3){0, -2, 0}, (tr_vec3){1, 2, 3});
    add_box((tr_vec3){-60, 4, 0}, (tr_vec3){-2, 6, 0.2f});
    add_box((tr_vec3){10, 10, 0}, (tr_vec3){14, 14, 2});
    fixture_bake();
    tr_vec3 stop;
    assert_int_equal(tr_world_walk_trace(fixture.world, NULL, (tr_vec3){-500, 0, 0}, EAST, &stop), TR_PATH_NO_PATH);
    assert_near(stop.x, -0.4, 0.2);
    assert_int_equal(tr_world_walk_trace(fixture.world, NULL, WEST, (tr_vec3){-5, 300, 0}, &stop), TR_PATH_FOUND);
    assert_near(stop.y, 300, 0.01);
    assert_int_equal(tr_world_walk_trace(fixture.world, NULL, (tr_vec3){12, 12, 2}, (tr_vec3){12, 20, 0}, &stop),
                     TR_PATH_NO_PATH);
    assert_near(stop.y, 13.7, 0.2);
    assert_int_equal(tr_world_walk_trace(fixture.world, NULL, (tr_vec3){12, 12, 0}, WEST, &stop), TR_PATH_OFF_MESH);
}

TEST(random_points_are_reachable_spread_out_and_follow_the_seed) {
    tr_vec3 last[2];
    for (int round = 0; round < 2; round++) {
        build_gap(0, 0.5f);
        fixture_bake();
        int south = 0;
        for (int i = 0; i < 200; i++) {
            assert_int_equal(tr_world_find_random_point(fixture.world, NULL, (tr_vec3){-3, 0, 0}, 6, &last[round]),
                             TR_PATH_FOUND);
            assert_true(last[round].x > -7 && last[round].x < -1.2f && fabsf(last[round].y) < 2);
            south += last[round].y < 0;
        }
        assert_in_range(south, 75, 125);
    }
    assert_true(tr_vec3_equal(last[0], last[1]));
}

TEST(places_that_are_not_finite_are_refused_and_far_ones_are_answered) {
    build_gap(0, 2);
    fixture_bake();
    tr_vec3 point, nowhere = {NAN, 0, 0}, far = {1e18f, -1e18f, 1e18f};
    assert_int_equal(find_path(NULL, WEST, nowhere), TR_PATH_REFUSED);
    assert_contains(tr_string_text(&fixture.log), "tr_world_find_path: a place or a distance is not finite");
    assert_int_equal(tr_world_find_random_point(fixture.world, NULL, WEST, -1, &point), TR_PATH_REFUSED);
    assert_int_equal(tr_ai_controller_move_to(add_hunter(TR_CLASS(tr_default_pawn), WEST), nowhere, 1), TR_ERR_RANGE);
    assert_int_equal(find_path(NULL, WEST, far), TR_PATH_NO_PATH);
    assert_int_equal(find_path(NULL, far, WEST), TR_PATH_OFF_MESH);
    assert_int_equal(tr_world_walk_trace(fixture.world, NULL, WEST, far, &point), TR_PATH_NO_PATH);
    assert_int_equal(tr_world_find_walkable_point(fixture.world, NULL, far, 1e30f, &point), TR_PATH_OFF_MESH);
    assert_int_equal(tr_world_find_walkable_point(fixture.world, NULL, WEST, 1e30f, &point), TR_PATH_FOUND);
    assert_int_equal(tr_world_find_random_point(fixture.world, NULL, WEST, 1e30f, &point), TR_PATH_FOUND);
}

TEST(the_mesh_grows_for_an_obstacle_beyond_it_and_follows_the_ground) {
    add_box((tr_vec3){0, -2, 0}, (tr_vec3){1, 2, 3});
    fixture_bake();
    add_box((tr_vec3){100, -2, 0}, (tr_vec3){101, 2, 3});
    fixture_bake();
    assert_int_equal(find_path(NULL, (tr_vec3){95, 0, 0}, (tr_vec3){105, 0, 0}), TR_PATH_FOUND);
    assert_true(path.length_m > 11);
    fixture_mode()->has_ground = false;
    assert_int_equal(find_path(NULL, WEST, EAST), TR_PATH_OFF_MESH);
}

TEST(a_stray_obstacle_far_away_does_not_cost_the_level_its_mesh) {
    build_gap(0, 2);
    add_box((tr_vec3){90000, 90000, 0}, (tr_vec3){90001, 90001, 1});
    assert_int_equal(find_path(NULL, WEST, EAST), TR_PATH_FOUND);
    assert_contains(tr_string_text(&fixture.log), "larger than a navigation mesh can be");
}

static void build_golden_level(void) {
    build_gap(0, 1.5f);
    add_block(BLOCK_SPHERE, (tr_vec3){4, 2, 0}, (tr_vec3){1, 1, 1}, 0);
    add_block(BLOCK_RAMP, (tr_vec3){-8, 0, 0.5f}, (tr_vec3){2, 2, 1}, 180);
}

/* Gives how many tiles had to be baked. */
static uint32_t bake_with_file(tr_bytes file, tr_status expected) {
    fixture_clear_cache();
    assert_int_equal(tr_tile_cache_read(fixture.cache, file, NULL), expected);
    build_golden_level();
    assert_int_equal(find_path(NULL, WEST, EAST), TR_PATH_FOUND);
    return fixture.tiles_baked;
}

/* UPDATE_GOLDEN=1 writes it anew, which a new TR_NAVMESH_VERSION needs. */
TEST(the_file_of_version_1_spares_every_bake_and_damage_costs_only_bakes) {
    assert_int_equal(bake_with_file(TR_BYTES_EMPTY, TR_ERR_INVALID), 4);
    if (getenv("UPDATE_GOLDEN")) tr_file_replace(GOLDEN_FILE, fixture.file.data, fixture.file.length, 0644, NULL);
    char *bytes;
    size_t size;
    assert_int_equal(tr_file_read(GOLDEN_FILE, 1 << 20, &bytes, &size, NULL), TR_OK);
    tr_bytes file = {(const uint8_t *)bytes, size};
    assert_int_equal(bake_with_file(file, TR_OK), 0);
    assert_int_equal(fixture.file.length, size);
    assert_memory_equal(fixture.file.data, bytes, size);

    assert_int_equal(bake_with_file((tr_bytes){file.data, size - 1}, TR_ERR_INVALID), 1);
    bytes[size / 2] ^= 1;
    assert_in_range(bake_with_file(file, TR_ERR_INVALID), 2, 3);
    free(bytes);
}

TEST(the_cache_keeps_what_is_used_and_stays_within_its_bound) {
    static const uint8_t TILE[1000] = {7};
    tr_tile_cache *cache = tr_tile_cache_create(20 * sizeof TILE);
    tr_string found = {0};
    for (uint64_t key = 0; key < 100; key++) {
        tr_tile_cache_put(cache, key, (tr_bytes){TILE, sizeof TILE});
        assert_true(tr_tile_cache_get(cache, 0, &found));
    }
    assert_int_equal(found.data[99 * sizeof TILE], 7);
    assert_false(tr_tile_cache_get(cache, 79, &found));
    assert_true(tr_tile_cache_get(cache, 95, &found));
    tr_string_free(&found);
    tr_tile_cache_destroy(cache);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_gap_of_a_metre_is_walked_and_none_narrower_than_the_pawn_is_on_the_mesh),
        FIXTURE_TEST(steps_slopes_and_ceilings_count_up_to_the_pawns_own_limits),
        FIXTURE_TEST(each_size_of_pawn_has_a_mesh_and_their_number_is_bounded),
        FIXTURE_TEST(what_does_not_block_the_pawn_is_no_obstacle),
        FIXTURE_TEST(the_nearest_point_is_outside_a_solid_and_on_the_right_floor),
        FIXTURE_TEST(a_walk_trace_stops_at_a_wall_or_a_ledge_and_crosses_a_step),
        FIXTURE_TEST(random_points_are_reachable_spread_out_and_follow_the_seed),
        FIXTURE_TEST(places_that_are_not_finite_are_refused_and_far_ones_are_answered),
        FIXTURE_TEST(the_mesh_grows_for_an_obstacle_beyond_it_and_follows_the_ground),
        FIXTURE_TEST(a_stray_obstacle_far_away_does_not_cost_the_level_its_mesh),
        FIXTURE_TEST(the_file_of_version_1_spares_every_bake_and_damage_costs_only_bakes),
        FIXTURE_TEST(the_cache_keeps_what_is_used_and_stays_within_its_bound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
