/* The motion simulator. Each seed builds a scene of moving frames, puts two players in it over a bad network, and has
 * one shoot at what it draws while the server pauses, slows down, swaps pawns and drops them aboard. SEED=N plays one
 * scene, and SCENES=N that many from there. */
#include "tests/server/world/collision/collision_fixture.h"

#define DECK_TOP 0.25f
#define EYES 1.6f
#define TARGET_RADIUS 0.2f
#define BALL_RADIUS 0.15f
#define TILT_MAX 7 /* degrees, about each axis */

enum { SCENES = 8, PHASES = 8, PHASE_S = 5, CHAIN_MAX = 3 };

typedef struct scene {
    fixture *f;
    tr_random random;
    const tr_actor *deck, *other_rider, *target, *ball;
    const void *boarder; /* a pawn that is in the air, or may still be drawn so */
    const Gunner *gunners[2];
    bool is_firing, is_walking;
    uint64_t next_shot_ns;
    float worst_gap_m; /* between drawn feet and the drawn floor */
} scene;

static float between(scene *s, double low, double high) {
    return (float)tr_random_between(&s->random, low, high);
}

static bool chance(scene *s, double share) {
    return tr_random_chance(&s->random, share);
}

static void draw_update_rate(scene *s, const void *actor) {
    static const float rates[] = {5, 5, 10, 20, 30, 60};
    TR_EDIT(tr_actor, actor)->net_update_frequency = rates[tr_random_below(&s->random, TR_COUNT(rates))];
}

static const tr_actor *spawn_link(scene *s, const tr_actor *parent, tr_vec3 location) {
    const tr_actor *link = &spawn_recorder(s->f, 'l', location)->base;
    if (parent) tr_actor_attach(link, parent, NULL, tr_attach_rules_all(TR_ATTACH_KEEP_RELATIVE));
    draw_update_rate(s, link);
    return link;
}

/* It waits to be played. */
static void add_mover(scene *s, const tr_actor *actor, tr_keyframe end) {
    tr_mover_component *mover = TR_ADD_COMPONENT(tr_mover_component, actor, NULL);
    mover->mode = TR_MOVER_PING_PONG;
    mover->eased = chance(s, 0.5);
    mover->base.tick_enabled = false;
    if (chance(s, 0.2)) mover->base.tick_group = TR_TICK_POST_PHYSICS;
    tr_mover_component_keyframes_resize(mover, 1);
    *tr_mover_component_keyframes_edit(mover, 0) = end;
}

/* Each link sails, turns, lifts, or does several of those. A deck that is afloat may pitch and roll; any other is level
 * with the ground at the bottom of its way. */
static void build_deck(scene *s) {
    uint32_t links = 1 + tr_random_below(&s->random, CHAIN_MAX);
    bool is_afloat = chance(s, 0.7);
    for (uint32_t i = 0; i < links; i++) {
        s->deck =
            spawn_link(s, s->deck, i ? (tr_vec3){between(s, -5, 5), 0, 0} : (tr_vec3){0, 0, is_afloat ? 4 : -0.24f});
        tr_keyframe end = {.time_s = between(s, 4, 12)};
        if (chance(s, 0.7)) end.location.x = end.time_s * between(s, 0, 12) / (float)links;
        if (chance(s, 0.5)) end.location.z = end.time_s * between(s, 0, 3);
        if (chance(s, 0.5)) end.rotation.yaw = end.time_s * between(s, -30, 30) / (float)links;
        if (i == links - 1 && is_afloat && chance(s, 0.7)) {
            end.rotation.pitch = between(s, -TILT_MAX, TILT_MAX);
            end.rotation.roll = between(s, -TILT_MAX, TILT_MAX);
        }
        add_mover(s, s->deck, end);
    }
    if (chance(s, 0.7)) {
        add_box(s->deck, (tr_vec3){12, 12, DECK_TOP});
        return;
    }
    uint16_t heights[13 * 13];
    for (size_t i = 0; i < TR_COUNT(heights); i++) heights[i] = 1;
    tr_mesh *planks = tr_mesh_create_height_field(heights, 13, 13, 2, DECK_TOP, NULL);
    add_mesh(s->deck, planks);
    tr_mesh_release(planks);
}

/* It flies over the deck or over the ground, above the riders' heads. */
static void build_target(scene *s) {
    bool is_aboard = chance(s, 0.7);
    s->target = spawn_link(s, is_aboard ? s->deck : NULL, (tr_vec3){-6, 6, is_aboard ? 6 : 130});
    add_mover(s, s->target, (tr_keyframe){.time_s = between(s, 2, 5), .location = {12, 0, 0}});
    /* A wall just behind the shooter: a shot that began in the wrong place would meet it. */
    if (is_aboard) add_box(s->deck, (tr_vec3){5, 0.1f, 2})->base.relative.location = (tr_vec3){0, -9, 2};
    add_sphere(s->target, TARGET_RADIUS, TR_RESPONSE_BLOCK)->lag_compensated = true;
}

static void board(scene *s, const void *pawn, float x, float y) {
    tr_transform deck = tr_actor_world_transform(s->deck);
    tr_actor_teleport(pawn, tr_transform_point(&deck, (tr_vec3){x, y, DECK_TOP + 0.01f}));
    TR_EDIT(tr_actor, pawn)->always_relevant = true;
    draw_update_rate(s, pawn);
}

static tr_vec3 drawn_on_deck(scene *s, fixture *viewer, const void *pawn) {
    tr_transform deck = drawn_transform(viewer, s->deck);
    return tr_transform_inverse_point(&deck, drawn_place(viewer, pawn));
}

static void look_at_feet(scene *s, fixture *viewer) {
    const void *riders[] = {s->gunners[0], s->gunners[1], s->other_rider};
    for (size_t i = 0; i < TR_COUNT(riders); i++) {
        if (riders[i] == s->boarder) continue;
        s->worst_gap_m = fmaxf(s->worst_gap_m, fabsf(drawn_on_deck(s, viewer, riders[i]).z - DECK_TOP));
    }
    s->worst_gap_m = fmaxf(s->worst_gap_m, fabsf(drawn_on_deck(s, viewer, s->ball).z - DECK_TOP - BALL_RADIUS));
}

static void onlooker_frame(fixture *f) {
    look_at_feet(f->user, f);
}

/* It paces to and fro in front of the wall, and aims from where it draws itself at the middle of what it draws. */
static void shooter_frame(fixture *f) {
    scene *s = f->user;
    look_at_feet(s, f);
    const void *pawn = tr_world_find(f->world, tr_client_player(&f->client).pawn);
    tr_vec3 feet = drawn_place(f, pawn), target = drawn_place(f, s->target);
    tr_input input = {.actions = s->is_firing && f->now_ns >= s->next_shot_ns};
    if (input.actions) s->next_shot_ns = f->now_ns + 210 * TR_NS_PER_MS;
    if (s->is_walking) {
        tr_transform deck = drawn_transform(f, s->deck);
        tr_vec3 goal = {f->tick / f->tick_hz % 2 ? 3 : -3, pawn == s->gunners[0] ? -8 : -6, 0};
        tr_input_set_move(&input, tr_vec3_sub(tr_transform_point(&deck, goal), feet));
    }
    tr_input_set_look(&input, tr_rotation_facing(tr_vec3_sub(target, tr_vec3_add(feet, (tr_vec3){0, 0, EYES}))));
    tr_client_set_input(&f->client, &input);
}

static void drop_ball(scene *s) {
    tr_transform deck = tr_actor_world_transform(s->deck);
    s->ball = spawn_link(s, NULL, tr_transform_point(&deck, (tr_vec3){-10, -11, DECK_TOP + BALL_RADIUS + 0.01f}));
    add_sphere(s->ball, BALL_RADIUS, TR_RESPONSE_BLOCK);
    TR_ADD_COMPONENT(tr_body_component, s->ball, NULL)->friction = 1;
}

static void open_scene(scene *s, uint64_t seed) {
    static const uint32_t tick_rates[] = {20, 30, 60, 128};
    *s = (scene){.random = {seed}};
    fixture *f = s->f = fixture_create(tick_rates[seed % TR_COUNT(tick_rates)], seed, NULL);
    f->frame_ns = (uint64_t)(TR_NS_PER_S / between(s, 20, 120));
    f->frame_jitter = between(s, 0, 0.8);
    s->gunners[0] = TR_AS(Gunner, fixture_join(f, TR_CLASS(Gunner), BAD_WEATHER, PREDICTING));
    s->other_rider = &fixture_join_onlooker(f, chance(s, 0.5) ? PREDICTING : WATCHING)->base;
    s->gunners[1] = TR_SPAWN(Gunner, f->world, .location = {0, 50, 0});
    build_deck(s);
    build_target(s);
    fixture_run(f, 1);
    drop_ball(s);
    board(s, s->gunners[0], 0, -8);
    board(s, s->gunners[1], 0, -6);
    board(s, s->other_rider, 10, -10);
    for (int i = 0; i < 2; i++) TR_EDIT(Gunner, s->gunners[i])->target = tr_ref_to(s->target);
    fixture_run(f, 2 * f->tick_hz);

    f->user = f->onlooker->user = s;
    f->on_frame = shooter_frame;
    f->onlooker->on_frame = onlooker_frame;
    TR_EACH(tr_mover_component, mover, f->world) tr_mover_component_play(mover, 1);
}

/* The player's pawn is put above the middle of the deck, out of its frame, and fires from when it knows of that. */
static void drop_aboard(scene *s) {
    fixture *f = s->f;
    const tr_actor *pawn = s->boarder = TR_GET(tr_actor, s->deck, controller_of(f)->pawn);
    float before_z = tr_actor_world_location(s->deck).z;
    fixture_run(f, 1);
    tr_vec3 middle = tr_actor_world_location(s->deck);
    tr_actor_teleport(pawn, tr_vec3_add(middle, (tr_vec3){0, 0, 1.8f}));
    const tr_movement_component *movement = TR_FIND_COMPONENT(tr_movement_component, pawn);
    TR_EDIT(tr_movement_component, movement)->velocity = (tr_vec3){0, 0, (middle.z - before_z) * (float)f->tick_hz};
    fixture_run(f, f->tick_hz / 2);
    s->is_firing = true;
    fixture_run(f, 2 * f->tick_hz);
    s->is_firing = false;
    fixture_run(f, f->tick_hz / 2);
    board(s, pawn, 0, pawn == (const void *)s->gunners[0] ? -8 : -6);
    fixture_run(f, 2 * f->tick_hz);
    s->boarder = NULL;
}

/* The shooter holds its fire meanwhile, since the server turns a player who takes another pawn. */
static void disturb(scene *s) {
    fixture *f = s->f;
    s->is_firing = false;
    fixture_run(f, f->tick_hz / 2);
    switch (tr_random_below(&s->random, 6)) {
    case 0: f->tick_stretch = f->tick_stretch == 1 ? between(s, 1.1, 1.6) : 1; return;
    case 1: tr_world_set_paused(f->world, true); break;
    case 2: tr_world_suspend(f->world, true); break;
    case 3:
        tr_controller_possess(controller_of(f),
                              s->gunners[TR_GET(Gunner, s->deck, controller_of(f)->pawn) == s->gunners[0]]);
        break;
    case 4: drop_aboard(s); return;
    default: return;
    }
    fixture_run(f, f->tick_hz);
    tr_world_set_paused(f->world, false);
    tr_world_suspend(f->world, false);
    fixture_run(f, f->tick_hz / 2);
}

static bool play_scene(uint64_t seed) {
    scene s;
    open_scene(&s, seed);
    fixture *f = s.f;
    uint64_t steady_ticks = 0, steady_corrections = 0;
    for (int phase = 0; phase < PHASES; phase++) {
        s.is_walking = phase % 2;
        disturb(&s);
        s.is_firing = true;
        tr_smoothing_stats before = *stats_of(f);
        fixture_run(f, PHASE_S * f->tick_hz);
        if (s.is_walking) continue;
        steady_ticks += stats_of(f)->predicted_ticks - before.predicted_ticks;
        steady_corrections += stats_of(f)->corrections - before.corrections;
    }
    int shots = s.gunners[0]->shots + s.gunners[1]->shots,
        hits = s.gunners[0]->hits_as_seen + s.gunners[1]->hits_as_seen;
    print_message("seed %d at %u Hz: %d of %d shots hit; %d corrections in %d steady ticks; feet within %.1f mm\n",
                  (int)seed, f->tick_hz, hits, shots, (int)steady_corrections, (int)steady_ticks, s.worst_gap_m * 1000);
    fixture_destroy(f);
    return shots > 100 && hits * 100 >= shots * 99 && steady_corrections * 100 < steady_ticks && s.worst_gap_m <= 0.02f;
}

TEST(shots_hit_riders_are_not_corrected_and_feet_stay_on_the_floor) {
    const char *seed = getenv("SEED"), *scenes = getenv("SCENES");
    uint64_t first = seed ? strtoull(seed, NULL, 10) : 1, count = scenes ? strtoull(scenes, NULL, 10)
                                                                  : seed ? 1
                                                                         : SCENES;
    uint64_t failed = 0;
    for (uint64_t i = 0; i < count; i++) failed += !play_scene(first + i);
    assert_int_equal(failed, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shots_hit_riders_are_not_corrected_and_feet_stay_on_the_floor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
