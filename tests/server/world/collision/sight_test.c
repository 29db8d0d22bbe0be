/* Line-of-sight relevancy: walls hide what they can, and nothing comes into view late. */
#include "proto/scalar.h"
#include "replication/authority/inspect.h"
#include "server/world/collision/collision.h"
#include "tests/server/world/collision/collision_fixture.h"

#define FAIR_WEATHER ((weather){0})

static const tr_attach_rules KEEP = {TR_ATTACH_KEEP_RELATIVE, TR_ATTACH_KEEP_RELATIVE, TR_ATTACH_KEEP_RELATIVE};

static bool holds(fixture *f, const void *actor) {
    return tr_client_find(&f->client, tr_id_of(actor)) != NULL;
}

static const void *shown_value(fixture *f, const void *actor, const char *property) {
    const tr_object *copy = tr_client_find(&f->client, tr_id_of(actor))->object;
    return (const char *)copy + tr_class_find_property(copy->cls, property)->offset;
}

/* After long enough for it to be hidden. */
static bool settles_held(fixture *f, const void *actor) {
    fixture_run(f, 20);
    return holds(f, actor);
}

/* Across the X axis at 10 m, 4 m high, from one Y to another. */
static Recorder *wall_between(fixture *f, float low_y, float high_y) {
    return spawn_wall(f, (tr_vec3){10, (low_y + high_y) / 2, 2}, (tr_vec3){0.1f, (high_y - low_y) / 2, 2});
}

static const Treasure *treasure_at(fixture *f, float x, float y) {
    return TR_SPAWN(Treasure, f->world, .location = {x, y, 0});
}

static tr_mesh *make_screen(float half_width, float height, int panels) {
    tr_vec3 vertices[64];
    uint32_t indices[3 * 62];
    uint32_t count = 2 * (uint32_t)panels + 2;
    for (uint32_t i = 0; i < count; i++)
        vertices[i] = (tr_vec3){0, half_width * ((float)(i - i % 2) / (float)panels - 1), i % 2 ? height : 0};
    for (uint32_t i = 0; i < 3 * (count - 2); i++) indices[i] = i / 3 + i % 3;
    return tr_mesh_create(vertices, count, indices, count - 2, NULL);
}

FIXTURE_TEST(a_wall_hides_an_actor_from_its_spawn_and_keeps_its_id_secret) {
    wall_between(f, -20, 20);
    fixture_join(f, NULL, FAIR_WEATHER, PREDICTING);
    const Treasure *behind = treasure_at(f, 10.5f, 3), *before = treasure_at(f, 9.5f, 3);
    tr_actor_set_owner(before, behind);
    for (int tick = 0; tick < FIXTURE_HZ; tick++) {
        fixture_run(f, 1);
        assert_false(holds(f, behind));
    }
    assert_true(holds(f, before));
    assert_true(tr_id_is_withheld(((const tr_ref *)shown_value(f, before, "owner"))->bits));
    assert_contains(tr_connection_explain(f->connection, tr_net_of(behind), NULL).detail, "wall");

    TR_EDIT(tr_actor, before)->location.x = 12;
    fixture_run(f, 6);
    assert_true(holds(f, before));
    assert_false(settles_held(f, before));
    tr_actor_set_owner(behind, controller_of(f));
    assert_true(settles_held(f, behind));
}

FIXTURE_TEST(boxes_that_meet_a_mesh_and_a_corner_hide_and_a_gap_does_not) {
    fixture_join(f, NULL, FAIR_WEATHER, PREDICTING);
    const Treasure *joined = treasure_at(f, 20, 0), *screened = treasure_at(f, -20, 0),
                   *cornered = treasure_at(f, 0, 30);
    wall_between(f, -5, 0.5f);
    const Recorder *other_half = wall_between(f, 0.5f, 5);
    tr_mesh *screen = make_screen(6, 4, 12);
    add_mesh(spawn_recorder(f, 'm', (tr_vec3){-10, 0, 0}), screen);
    tr_mesh_release(screen);
    const Recorder *block = spawn_wall(f, (tr_vec3){0, 15, 2}, (tr_vec3){4, 4, 2});
    TR_EDIT(tr_actor, block)->rotation.yaw = 45;
    assert_false(settles_held(f, joined) || holds(f, screened) || holds(f, cornered));

    tr_actor_destroy(other_half);
    wall_between(f, 0.7f, 5);
    assert_true(settles_held(f, joined));
}

static void assert_opens_at_once(fixture *f, const Treasure *treasure) {
    fixture_run(f, 1);
    assert_true(tr_connection_sees(f->connection, tr_net_of(treasure)));
}

FIXTURE_TEST(a_wall_that_moves_or_is_not_drawn_hides_nothing) {
    const Recorder *door = wall_between(f, -20, 20);
    const Treasure *treasure = treasure_at(f, 20, 0);
    fixture_join(f, NULL, FAIR_WEATHER, PREDICTING);
    assert_false(holds(f, treasure));
    TR_EDIT(tr_actor, door)->location.y += 0.01f;
    assert_opens_at_once(f, treasure);
    fixture_run(f, FIXTURE_HZ);
    assert_false(settles_held(f, treasure));

    TR_EDIT(tr_actor, door)->hidden = true;
    assert_opens_at_once(f, treasure);
    TR_EDIT(tr_actor, door)->hidden = false;
    assert_false(settles_held(f, treasure));
    tr_shape_component_set_response(tr_actor_component_at(door, 0), TR_CHANNEL_VISIBILITY, TR_RESPONSE_IGNORE);
    assert_opens_at_once(f, treasure);
}

FIXTURE_TEST(an_actor_is_seen_by_what_hangs_on_it_and_where_it_is_carried) {
    wall_between(f, -20, 20);
    const Recorder *cart = spawn_recorder(f, 'c', (tr_vec3){20, 0, 0});
    const Treasure *treasure = treasure_at(f, 0, 0);
    const tr_pawn *flag = TR_SPAWN(tr_pawn, f->world, .location = {0, 0, 1});
    tr_actor_attach(treasure, cart, NULL, KEEP);
    tr_actor_attach(flag, treasure, NULL, KEEP);
    fixture_join(f, NULL, FAIR_WEATHER, PREDICTING);
    assert_false(holds(f, treasure) || holds(f, flag));

    TR_EDIT(tr_actor, flag)->location.z = 12;
    assert_opens_at_once(f, treasure);
    TR_EDIT(tr_actor, flag)->location.z = 1;
    assert_false(settles_held(f, flag));
    TR_EDIT(Treasure, treasure)->coins = 7;
    TR_EDIT(tr_actor, cart)->location.x = 5;
    assert_opens_at_once(f, treasure);
    assert_true(settles_held(f, flag));
    assert_int_equal(*(const int32_t *)shown_value(f, treasure, "coins"), 7);
}

FIXTURE_TEST(the_relevancy_hook_widens_and_narrows_but_does_not_beat_hidden) {
    wall_between(f, -20, 20);
    fixture_join(f, NULL, FAIR_WEATHER, NULL);
    Scout *scouts[] = {
        TR_SPAWN(Scout, f->world, .location = {5, 0, 0}), TR_SPAWN(Scout, f->world, .location = {20, 0, 0}),
        TR_SPAWN(Scout, f->world, .location = {-900, 0, 0}), TR_SPAWN(Scout, f->world), TR_SPAWN(Scout, f->world)};
    scouts[3]->base.only_relevant_to_owner = scouts[4]->base.hidden = true;
    const char *const held[] = {
        [TR_RELEVANCY_USUAL] = "+----", [TR_RELEVANCY_ALWAYS] = "++++-", [TR_RELEVANCY_NEVER] = "-----"};
    for (int round = 0; round < 4; round++) {
        for (size_t i = 0; i < TR_COUNT(scouts); i++) TR_EDIT(Scout, scouts[i])->answer = round % 3;
        fixture_run(f, 3);
        for (size_t i = 0; i < TR_COUNT(scouts); i++) assert_int_equal(holds(f, scouts[i]), held[round % 3][i] == '+');
    }
}

/* The player's program looks at every frame, from where it draws its own pawn. */

typedef struct patrol {
    const tr_pawn *pawn;
    const Treasure *enemies[6];
    tr_random random;
    tr_input input;
    int visible, hidden, late;
} patrol;

static void look_around(fixture *f) {
    patrol *self = f->user;
    if (tr_random_chance(&self->random, 0.03)) {
        float home = -drawn_place(f, self->pawn).y / 20;
        tr_input_set_move(&self->input, (tr_vec3){0, tr_random_between(&self->random, -1, 1) + home < 0 ? -1 : 1, 0});
    }
    self->input.jump = tr_random_chance(&self->random, 0.01);
    tr_client_set_input(&f->client, &self->input);
    tr_vec3 eye = drawn_place(f, self->pawn);
    eye.z += self->pawn->eye_height;
    for (size_t i = 0; i < TR_COUNT(self->enemies); i++) {
        tr_vec3 body = self->enemies[i]->base.location;
        body.z += 0.3f;
        tr_query *walls = TR_QUERY(.only = TR_CHANNEL_BIT(TR_CHANNEL_STATIC));
        bool is_visible = !tr_world_line_trace(f->world, eye, body, walls, NULL);
        self->visible += is_visible;
        self->hidden += !holds(f, self->enemies[i]);
        self->late += is_visible && !holds(f, self->enemies[i]);
    }
}

static void patrol_past_doorways(fixture *f, bool rides) {
    for (float y = -42; y < 40; y += 14) spawn_wall(f, (tr_vec3){2, y, 3}, (tr_vec3){0.1f, 6.5f, 3});
    if (rides) {
        const Recorder *deck = spawn_platform(f, (tr_vec3){-2, -20, 0.2f}, (tr_vec3){0, 40, 0}, 3);
        TR_EDIT(tr_box_component, tr_actor_find_component(deck, TR_CLASS(tr_box_component)))->half_extents.y = 60;
        TR_SPAWN(tr_player_start, f->world, .location = {0, 0, 0.5f});
    }
    patrol self = {.random = {5}};
    for (size_t i = 0; i < TR_COUNT(self.enemies); i++)
        self.enemies[i] = treasure_at(f, 4 + 3 * (float)i, 7 * (float)i - 18);
    self.pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    fixture_run(f, FIXTURE_HZ);
    f->user = &self;
    f->on_frame = look_around;
    fixture_run(f, 90 * FIXTURE_HZ);
    print_message("%d sightings, %d late; %d times hidden\n", self.visible, self.late, self.hidden);
    assert_int_equal(self.pawn->base.movement_base.bits != 0, rides);
    assert_true(self.visible > 500 && self.hidden > (rides ? 1000 : 5000));
    /* Only a run of lost packets can be late. */
    assert_in_range(self.late, 0, self.visible / 200);
}

FIXTURE_TEST(nothing_is_late_for_a_player_who_runs_past_doorways_on_a_bad_network) {
    patrol_past_doorways(f, false);
}

FIXTURE_TEST(nor_for_one_who_is_carried_past_them_faster_than_anyone_runs) {
    patrol_past_doorways(f, true);
}

/* Occluders against traces. Everything is on a grid of half a metre, so that no gap is too narrow to count. */

static float on_grid(tr_random *random, float low, float high) {
    return roundf(2 * (float)tr_random_between(random, low, high)) / 2;
}

static void build_maze(fixture *f, tr_random *random, const tr_transform *frame) {
    tr_mesh *screen = make_screen(3, 4, 4);
    for (int i = 0; i < 30; i++) {
        tr_vec3 at = {3 * roundf((float)tr_random_between(random, -3, 3)), on_grid(random, -12, 12), 0};
        tr_vec3 half = {on_grid(random, 0.5f, 1), on_grid(random, 0.5f, 3), on_grid(random, 2, 5)};
        const Recorder *wall = spawn_recorder(f, 'w', tr_transform_point(frame, at));
        TR_EDIT(tr_actor, wall)->rotation = frame->rotation;
        i % 4 ? add_box(wall, half) : add_mesh(wall, screen);
    }
    tr_mesh_release(screen);
    fixture_run(f, 1);
}

static tr_vec3 within(tr_random *random, const tr_sight_volume *volume) {
    tr_vec3 way = tr_rotation_forward((tr_rotation){.yaw = (float)tr_random_between(random, 0, 360)});
    tr_vec3 point = tr_vec3_along(volume->centre, way,
                                  (volume->radius + volume->reach) * sqrtf((float)tr_random_between(random, 0, 1)));
    point.z +=
        (float)tr_random_between(random, -volume->half_height - volume->drop, volume->half_height + volume->rise);
    return point;
}

static void no_line_passes_an_occluder(void **state) {
    (void)state;
    int found = 0;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        fixture *f = fixture_create(FIXTURE_HZ, seed, NULL);
        tr_random random = {seed};
        build_maze(f, &random, &(tr_transform){.rotation.yaw = 13 * (float)seed, .scale = {1, 1, 1}});
        for (int pair = 0; pair < 300; pair++) {
            tr_sight_volume eye = {{on_grid(&random, -20, 20), on_grid(&random, -20, 20), 1.6f}, 0, 0, 1, 0.5f, 0.8f};
            tr_sight_volume body = {
                {on_grid(&random, -20, 20), on_grid(&random, -20, 20), 1}, 0.4f, 0.9f, 0.5f, 0.3f, 0};
            tr_occluder wall;
            if (!tr_sight_find_occluder(f->world, &eye, &body, &wall)) continue;
            found++;
            assert_true(tr_occluder_hides(&wall, &eye, &body));
            for (int line = 0; line < 30; line++) {
                tr_vec3 from = within(&random, &eye), to = within(&random, &body);
                if (tr_vec3_dot(from, wall.normal) < wall.offset + 0.3f ||
                    tr_vec3_dot(to, wall.normal) > wall.offset - 0.3f)
                    continue;
                if (!tr_world_line_trace(f->world, from, to, NULL, NULL) &&
                    !tr_world_line_trace(f->world, to, from, NULL, NULL))
                    fail_msg("seed %d, pair %d: a line gets through", (int)seed, pair);
            }
        }
        fixture_destroy(f);
    }
    assert_true(found > 800);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_wall_hides_an_actor_from_its_spawn_and_keeps_its_id_secret),
        fixture_test(boxes_that_meet_a_mesh_and_a_corner_hide_and_a_gap_does_not),
        fixture_test(a_wall_that_moves_or_is_not_drawn_hides_nothing),
        fixture_test(an_actor_is_seen_by_what_hangs_on_it_and_where_it_is_carried),
        fixture_test(the_relevancy_hook_widens_and_narrows_but_does_not_beat_hidden),
        fixture_test(nothing_is_late_for_a_player_who_runs_past_doorways_on_a_bad_network),
        fixture_test(nor_for_one_who_is_carried_past_them_faster_than_anyone_runs),
        cmocka_unit_test(no_line_passes_an_occluder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
