/* Shapes for prediction follow their actor's secrecy. SEED=N plays other worlds. */
#include <stdio.h>
#include <unistd.h>

#include "tests/server/world/collision/collision_fixture.h"

enum { WORLDS = 6, ROUNDS = 25, CRATES = 10 };

#define PREDICTING (&(tr_smoothing_options)TR_SMOOTHING_OPTIONS_INIT)
#define CULL_M 60

static void load_level(fixture *f, const char *json) {
    char path[] = "/tmp/troupe-level-XXXXXX.json";
    FILE *file = fdopen(mkstemps(path, sizeof ".json" - 1), "w");
    assert_true(file && fputs(json, file) >= 0 && fclose(file) == 0);
    tr_error error;
    tr_level *level = tr_level_load(f->game, path, &error);
    unlink(path);
    if (!level) fail_msg("%s", error.message);
    tr_world_destroy(f->world);
    f->world = tr_world_create(f->game, &(tr_world_options){.name = "fixture", .level = level});
    tr_level_release(level);
}

/* A shape is known by its height, which each test makes different. */
static bool client_has(fixture *f, float half_height, tr_level_shape *found) {
    uint32_t cursor = 0;
    while (tr_client_next_level_shape(&f->client, &cursor, found)) {
        if (found->shape.half_extents.z == half_height) return true;
    }
    return false;
}

#define HAS(half_height) client_has(f, half_height, &(tr_level_shape){0})
#define WALL(name, cls, x, height, props)                                                             \
    "{\"class\": \"" cls "\", \"name\": \"" name "\", \"props\": {" props "\"location\": {\"x\": " #x \
    "}}, \"components\": "                                                                            \
    "[{\"class\": \"tr_box_component\", \"props\": {\"half_extents\": {\"x\": 1, \"y\": 1, \"z\": " #height "}}}]}"
#define HIDDEN "\"hidden\": true, "

FIXTURE_TEST(an_invisible_wall_is_predicted_until_it_moves) {
    load_level(f, "{\"actors\": [" WALL("plain", "tr_actor", 900, 1, HIDDEN) ", " WALL(
                      "guard", "Recorder", 20, 2, HIDDEN) ", " WALL("base", "Recorder", 30, 3,
                                                                    "\"only_relevant_to_owner\": true, ") "]}");
    fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
    assert_true(HAS(1) && HAS(2) && !HAS(3));

    const tr_actor *guard = tr_world_find_named(f->world, "guard");
    tr_actor_set_enable_collision(guard, false);
    TR_EDIT(tr_actor, guard)->location.x = 25;
    fixture_run(f, 2);
    tr_actor_set_enable_collision(guard, true);
    TR_EDIT(tr_actor, tr_world_find_named(f->world, "plain"))->only_relevant_to_owner = true;
    fixture_run(f, 3 * FIXTURE_HZ);
    assert_true(!HAS(1) && !HAS(2) && !HAS(3));
}

/* Each crate's y is set anew whenever it changes, so a y on the client tells when the shape was sent. */
typedef struct crate {
    const tr_actor *actor;
    float last_seen_y;
} crate;

static bool may_see(const tr_actor *actor, const tr_pawn *pawn) {
    const tr_actor *parent = TR_GET(tr_actor, actor, actor->attach_parent);
    bool replicates = tr_actor_remote_role(actor) != TR_REMOTE_NONE;
    if (replicates && actor->owner.bits) return true;
    if (actor->hidden || actor->only_relevant_to_owner) return false;
    if (parent) return may_see(parent, pawn);
    return !replicates || fabsf(actor->location.x - pawn->base.location.x) < CULL_M;
}

static void change(crate *crates, uint32_t index, const tr_pawn *pawn, tr_random *random) {
    tr_actor *actor = TR_EDIT(tr_actor, crates[index].actor);
    switch (tr_random_below(random, 5)) {
    case 0: actor->hidden = !actor->hidden; break;
    case 1: actor->only_relevant_to_owner = tr_random_chance(random, 0.3); break;
    case 2: actor->owner = tr_ref_to(tr_random_chance(random, 0.4) ? pawn : NULL); break;
    case 3: actor->location.x = tr_random_chance(random, 0.5) ? 20 : 300; break;
    default:
        /* Only to a replicated crate that is itself loose. */
        if (index >= 2)
            actor->attach_parent = tr_ref_to(tr_random_chance(random, 0.6) ? crates[index % 2].actor : NULL);
    }
}

static void play_round(fixture *f, crate *crates, const tr_pawn *pawn, tr_random *random, float y) {
    for (uint32_t i = 0; i < CRATES; i++) {
        if (tr_random_chance(random, 0.4)) change(crates, i, pawn, random);
        TR_EDIT(tr_actor, crates[i].actor)->location.y = y;
    }
    for (uint32_t i = 0; i < CRATES; i++) {
        if (may_see(crates[i].actor, pawn)) crates[i].last_seen_y = INFINITY;
    }
    for (int tick = 0; tick < 2 * FIXTURE_HZ; tick++) {
        fixture_run(f, 1);
        tr_level_shape shape;
        for (uint32_t i = 0; i < CRATES; i++) {
            if (client_has(f, 1.0f + i, &shape) && !shape.carrier) assert_true(shape.centre.y <= crates[i].last_seen_y);
        }
    }
    for (uint32_t i = 0; i < CRATES; i++) {
        bool is_visible = may_see(crates[i].actor, pawn);
        if (HAS(1.0f + i) != is_visible) fail_msg("crate %u is %s", i, is_visible ? "missing" : "leaked");
        crates[i].last_seen_y = is_visible ? tr_actor_world_transform(crates[i].actor).location.y + 0.01f : -INFINITY;
    }
}

TEST(the_client_has_the_shapes_of_exactly_the_actors_that_it_may_see) {
    uint64_t first = getenv("SEED") ? strtoull(getenv("SEED"), NULL, 10) : 0;
    for (uint64_t seed = first; seed < first + WORLDS; seed++) {
        void *opened;
        fixture_open(&opened);
        fixture *f = opened;
        const tr_pawn *pawn = fixture_join(f, NULL, BAD_WEATHER, PREDICTING);
        crate crates[CRATES];
        for (uint32_t i = 0; i < CRATES; i++) {
            tr_actor *actor = i < CRATES - 3 ? &spawn_recorder(f, 'c', (tr_vec3){20, 0, 0})->base
                                             : TR_SPAWN(tr_actor, f->world, .location = {20, 0, 0});
            actor->always_relevant = false;
            actor->net_cull_distance = CULL_M;
            add_box(actor, (tr_vec3){1, 1, 1.0f + i});
            crates[i] = (crate){actor, -INFINITY};
        }
        tr_random random = {seed};
        for (int round = 1; round <= ROUNDS; round++) play_round(f, crates, pawn, &random, 0.5f * round);
        fixture_close(&opened);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        fixture_test(an_invisible_wall_is_predicted_until_it_moves),
        cmocka_unit_test(the_client_has_the_shapes_of_exactly_the_actors_that_it_may_see),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
