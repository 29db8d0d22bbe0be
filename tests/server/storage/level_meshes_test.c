/* Meshes that a level file names. level-2 holds golden files of that version: do not edit them. */
#include <troupe/server.h>

#include "server/world/level.h"
#include "tests/server/storage/vault_fixture.h"

#define YARD "tests/server/storage/level-2/yard.json"

static void open_yard(void) {
    tr_world_destroy(fixture.world);
    tr_level_release(fixture.level);
    tr_error error;
    fixture.level = tr_level_load(fixture.game, YARD, &error);
    if (!fixture.level) fail_msg("%s", error.message);
    fixture.world = tr_world_create(fixture.game, &(tr_world_options){.name = "main", .level = fixture.level});
}

static void restart_from_a_save(void) {
    tr_string bytes = write_world(fixture.world);
    tr_world_destroy(fixture.world);
    fixture.world = restore(read_bytes(&bytes, bytes.length, NULL));
    tr_string_free(&bytes);
}

static float height_at(float x) {
    tr_hit hit;
    assert_true(tr_world_line_trace(fixture.world, (tr_vec3){x, 0, 50}, (tr_vec3){x, 0, -50}, NULL, &hit));
    return hit.point.z;
}

static tr_mesh_component *mesh_of(const char *actor) {
    return TR_EDIT(tr_mesh_component, TR_FIND_COMPONENT(tr_mesh_component, tr_world_find_named(fixture.world, actor)));
}

TEST(a_version_2_level_has_its_meshes_in_their_places) {
    open_yard();
    assert_near(height_at(5), 1.5, 1e-3);
    assert_near(height_at(100), 5, 1e-3);
    assert_near(height_at(50), -1, 1e-3);
}

TEST(equal_bytes_are_one_mesh_until_the_last_level_lets_go) {
    tr_level *first = tr_level_load(fixture.game, YARD, NULL), *second = tr_level_load(fixture.game, YARD, NULL);
    const tr_mesh *ramp = first->meshes.all.items[0].mesh;
    assert_ptr_equal(second->meshes.all.items[0].mesh, ramp);
    assert_ptr_equal(second->next->meshes.all.items[0].mesh, ramp);
    assert_ptr_not_equal(second->meshes.all.items[1].mesh, ramp);
    tr_level_release(first);
    assert_int_equal(tr_mesh_triangle_count(ramp), 2);
    tr_level_release(second);
}

TEST(a_save_keeps_the_mesh_that_play_chose_and_a_new_match_gives_back_the_levels) {
    open_yard();
    mesh_of("slope")->mesh = tr_name_intern("lid");
    const tr_actor *spawned = TR_SPAWN(tr_actor, fixture.world, .location = {200, 0, 0});
    TR_ADD_COMPONENT(tr_mesh_component, spawned, NULL)->mesh = tr_name_intern("land");
    tr_actor_destroy(tr_world_find_named(fixture.world, "ferry"));
    fixture_tick();
    restart_from_a_save();
    assert_near(height_at(5), -1, 1e-3);
    assert_near(height_at(0), 1, 1e-3);
    assert_near(height_at(100), -1, 1e-3);
    assert_near(height_at(205), 1.5, 1e-3);

    tr_game_mode_restart_match(tr_world_game_mode(fixture.world));
    fixture_tick();
    assert_near(height_at(5), 1.5, 1e-3);
    assert_near(height_at(100), 5, 1e-3);
}

TEST(an_actor_that_survives_travel_keeps_its_own_levels_mesh) {
    open_yard();
    tr_world_travel(fixture.world, "cellar");
    fixture_tick();
    fixture_tick();
    assert_near(height_at(5), 1.5, 1e-3);
    assert_near(height_at(100), 5, 1e-3);
    restart_from_a_save();
    assert_near(height_at(100), 5, 1e-3);
    assert_true(height_at(105) <= 0);
}

TEST(a_mesh_from_code_takes_the_place_of_a_named_one_and_an_unknown_name_is_no_shape) {
    open_yard();
    tr_mesh *flat = tr_mesh_create_height_field((uint16_t[]){7, 7, 7, 7}, 2, 2, 20, 1, NULL);
    tr_mesh_component_set_mesh(mesh_of("slope"), flat);
    tr_mesh_release(flat);
    fixture_tick();
    assert_near(height_at(5), 7, 1e-3);
    mesh_of("slope")->mesh = tr_name_intern("lnad");
    fixture_tick();
    assert_near(height_at(5), -1, 1e-3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_version_2_level_has_its_meshes_in_their_places),
        FIXTURE_TEST(equal_bytes_are_one_mesh_until_the_last_level_lets_go),
        FIXTURE_TEST(a_save_keeps_the_mesh_that_play_chose_and_a_new_match_gives_back_the_levels),
        FIXTURE_TEST(an_actor_that_survives_travel_keeps_its_own_levels_mesh),
        FIXTURE_TEST(a_mesh_from_code_takes_the_place_of_a_named_one_and_an_unknown_name_is_no_shape),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
