/* Pawns and bodies on moving decks, as a client on a bad network draws them. SEED=N draws another network. */
#include "tests/server/world/collision/collision_fixture.h"

FIXTURE_TEST(a_rider_is_drawn_on_its_platform_and_lands_where_it_jumped) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    const Recorder *platform = spawn_platform(f, (tr_vec3){0, 10, 1}, (tr_vec3){100, 0, 0}, 50);
    tr_actor_teleport(pawn, (tr_vec3){0, 10, 1.11f});
    fixture_run(f, 2 * FIXTURE_HZ);
    follower tracked;
    start_following(f, &tracked, pawn);
    float offset = pawn->base.location.x - platform->base.location.x;
    uint64_t corrections = stats_of(f)->corrections;
    for (int tick = 0; tick < 10 * FIXTURE_HZ; tick++) {
        fixture_run(f, 1);
        assert_near(drawn_place(f, pawn).x - drawn_place(f, platform).x, offset, 0.03);
    }
    assert_int_equal(stats_of(f)->corrections, corrections);

    tr_client_set_input(&f->client, &(tr_input){.jump = true});
    tr_client_set_input(&f->client, &(tr_input){0});
    for (int tick = 0; tick < 2 * FIXTURE_HZ; tick++) {
        fixture_run(f, 1);
        assert_near(drawn_place(f, pawn).x - drawn_place(f, platform).x, offset, 0.35);
    }
    assert_true(tracked.longest_step < 0.2f);
}

FIXTURE_TEST(a_long_deck_stays_relevant_to_a_rider_far_from_its_origin) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    const tr_pawn *barge = &TR_SPAWN(tr_default_pawn, f->world, .location = {0, 9, 0})->base;
    tr_shape_component *deck = add_box(barge, (tr_vec3){200, 3, 0.1f});
    deck->channel = TR_CHANNEL_PAWN;
    deck->base.relative.location.z = 2;
    fixture_run(f, 1);
    tr_actor_teleport(pawn, (tr_vec3){190, 9, 2.11f});
    uint64_t corrections = 0;
    for (int tick = 0; tick < 6 * FIXTURE_HZ; tick++) {
        tr_pawn_add_movement_input(barge, (tr_vec3){0, 1, 0}, 1);
        fixture_run(f, 1);
        if (tick == 2 * FIXTURE_HZ) corrections = stats_of(f)->corrections;
    }
    assert_int_equal(stats_of(f)->corrections, corrections);
    float across = pawn->base.location.y - barge->base.location.y;
    assert_place(tr_vec3_sub(drawn_place(f, pawn), drawn_place(f, barge)), 190, across, 2.105f, 0.005);
}

typedef struct voyage {
    const void *deck, *rider;
    tr_vec3 place; /* where the rider was last drawn on the deck */
    float slid_m;  /* in all, while it should have been still */
    float worst_yaw;
    bool is_still;
} voyage;

static void note_slide(fixture *f, voyage *v, bool is_still) {
    tr_transform deck = drawn_transform(f, v->deck);
    tr_vec3 place = tr_transform_inverse_point(&deck, drawn_place(f, v->rider));
    if (is_still && v->is_still) v->slid_m += tr_vec3_distance(place, v->place);
    v->place = place;
    v->is_still = is_still;
}

static void watch_body(fixture *f) {
    voyage *v = f->user;
    note_slide(f, v, true);
    const tr_actor *deck = v->deck, *body = v->rider;
    float drawn = drawn_transform(f, body).rotation.yaw - drawn_transform(f, deck).rotation.yaw;
    v->worst_yaw = fmaxf(v->worst_yaw, fabsf(remainderf(drawn - (body->rotation.yaw - deck->rotation.yaw), 360)));
}

TEST(a_body_at_rest_is_drawn_still_on_its_deck_whichever_updates_slowly) {
    for (int is_deck_slow = 0; is_deck_slow < 2; is_deck_slow++) {
        fixture *f = fixture_create(FIXTURE_HZ, 0, NULL);
        fixture_join(f, NULL, BAD_WEATHER, WATCHING);
        Recorder *deck = spawn_platform(f, (tr_vec3){9, 0, 1}, (tr_vec3){12, 0, 3}, 2);
        tr_mover_component *mover = TR_EDIT(tr_mover_component, TR_FIND_COMPONENT(tr_mover_component, deck));
        tr_mover_component_keyframes_edit(mover, 1)->rotation.yaw = is_deck_slow ? 0 : 60;
        Recorder *ball = spawn_recorder(f, 'b', (tr_vec3){10, 0, 1.26f});
        add_sphere(ball, 0.15f, TR_RESPONSE_BLOCK);
        TR_ADD_COMPONENT(tr_body_component, ball, NULL)->friction = 9;
        (is_deck_slow ? deck : ball)->base.net_update_frequency = 5;
        voyage v = {.deck = deck, .rider = ball};
        fixture_run(f, 3 * FIXTURE_HZ);
        f->user = &v;
        f->on_frame = watch_body;
        fixture_run(f, FIXTURE_HZ);
        v.worst_yaw = 0;
        fixture_run(f, 10 * FIXTURE_HZ);
        print_message("it slid %.1f mm and turned %.1f degrees\n", v.slid_m * 1000, v.worst_yaw);
        assert_true(v.slid_m < 0.01f && v.worst_yaw < 1.5f);
        fixture_destroy(f);
    }
}

/* It runs off a pier, and lets go in the air. */
static void leap_aboard(fixture *f) {
    const tr_move_state *state = tr_client_predicted_state(&f->client);
    tr_client_set_input(&f->client, &(tr_input){.move_y = state->grounded && state->location.z > 2 ? 127 : 0});
    const tr_move_state *previous = &f->client.motion->prediction.predictor.previous;
    note_slide(f, f->user, previous->grounded && previous->location.z < 2 && tr_vec3_length(previous->velocity) == 0);
}

FIXTURE_TEST(a_pawn_that_boards_a_passing_deck_is_drawn_where_it_lands_and_does_not_slide) {
    const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    spawn_wall(f, (tr_vec3){0, -6, 2.5f}, (tr_vec3){1, 3, 0.1f});
    tr_actor_teleport(pawn, (tr_vec3){0, -6, 2.61f});
    Recorder *deck = spawn_platform(f, (tr_vec3){-30, 0, 1}, (tr_vec3){1000, 0, 0}, 100);
    TR_EDIT(tr_box_component, TR_FIND_COMPONENT(tr_box_component, deck))->half_extents.x = 9;
    fixture_run(f, 2 * FIXTURE_HZ);
    voyage v = {.deck = deck, .rider = pawn};
    f->user = &v;
    f->on_frame = leap_aboard;
    fixture_run(f, 4 * FIXTURE_HZ);
    print_message("it slid %.1f mm\n", v.slid_m * 1000);
    assert_true(v.is_still && v.slid_m < 0.05f);
    assert_true(f->client.motion->prediction.boarding.lead == 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(a_rider_is_drawn_on_its_platform_and_lands_where_it_jumped),
        fixture_test(a_long_deck_stays_relevant_to_a_rider_far_from_its_origin),
        cmocka_unit_test(a_body_at_rest_is_drawn_still_on_its_deck_whichever_updates_slowly),
        fixture_test(a_pawn_that_boards_a_passing_deck_is_drawn_where_it_lands_and_does_not_slide),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
