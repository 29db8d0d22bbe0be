/* Hunters walk and chase through random mazes, while doors open and close, bakes come late, and the world is saved and
 * restored. The maze's own graph of rooms says what can be reached: each such goal must be, and each other one must be
 * reported. SIM_SEEDS says how many mazes, SIM_SEED which is the first, and SIM_VERBOSE prints each step. */
#include <inttypes.h>

#include "base/string_map.h"
#include "tests/server/world/navigation/navigation_fixture.h"

enum { DEFAULT_SEEDS = 12, SIDE_MAX = 5, ROOMS_MAX = SIDE_MAX * SIDE_MAX, HUNTERS = 6 };
enum { STORM_TICKS = 900, CALM_MOVES = 2, MOVE_TICKS_MAX = 4000, SLIDE_TICKS = 8, DOOR_ODDS = 25, RESTORE_ODDS = 300 };
/* How long a door's closing may still be the cause of a failure: a slide, its rest, two late bakes and a search. */
enum { STALE_TICKS = 60 };

static const float STOREY_M = 0.9f, PASSAGE_M = 3, WALL_M = 6;

typedef enum passage_kind {
    PASSAGE_OPEN, /* level, or by stairs or a ramp */
    PASSAGE_DOOR,
    PASSAGE_WALLED,
    PASSAGE_TOO_NARROW,
    PASSAGE_TOO_LOW,
    PASSAGE_TOO_STEEP,
} passage_kind;

typedef enum door_kind { DOOR_STOPS_BLOCKING, DOOR_IS_DESTROYED, DOOR_TELEPORTS, DOOR_SLIDES, DOOR_KINDS } door_kind;

typedef struct passage {
    int rooms[2];
    bool is_along_y;
    passage_kind kind;
    float width;
    door_kind door;
    tr_id door_id;
    bool is_shut;
    int slide_ticks;
} passage;

typedef struct hunter_record {
    tr_id id;
    int goal_room, prey; /* one of the two is -1 */
    uint32_t endings, calm_moves;
    uint64_t began_tick, cut_off_tick;
    bool is_moving;
} hunter_record;

typedef struct simulation {
    uint64_t seed, digest;
    tr_random dice;
    bool is_verbose;
    int side, storeys[ROOMS_MAX], regions[ROOMS_MAX];
    float room_m, yaw;
    tr_vec3 origin;
    bool has_walls; /* or else its floors hang in the void */
    passage passages[2 * ROOMS_MAX];
    int passage_count;
    hunter_record hunters[HUNTERS];
} simulation;

static struct {
    uint64_t arrivals, catches, refusals, doors, restores;
} seen;

#define REQUIRE(sim, condition, format, ...) \
    if (!(condition))                        \
    fail_msg("SIM_SEED=%" PRIu64 ", tick %" PRIu64 ": " format, (sim)->seed, fixture.tick, __VA_ARGS__)

static int roll(simulation *sim, int sides) {
    return (int)tr_random_below(&sim->dice, (uint32_t)sides);
}

static float between(simulation *sim, float low, float high) {
    return (float)tr_random_between(&sim->dice, low, high);
}

/* The maze. It has a frame of its own, in which room 0 is at the origin. */

static tr_vec3 turned(tr_vec3 v, float yaw) {
    return tr_quat_rotate(tr_quat_from_rotation((tr_rotation){.yaw = yaw}), v);
}

static tr_vec3 in_world(const simulation *sim, tr_vec3 local) {
    return tr_vec3_add(sim->origin, turned(local, sim->yaw));
}

static tr_vec3 room_centre(const simulation *sim, int room) {
    int column = room % sim->side, row = room / sim->side;
    float pitch = sim->room_m + PASSAGE_M;
    return (tr_vec3){(float)column * pitch, (float)row * pitch, 0.1f + STOREY_M * (float)sim->storeys[room]};
}

static int room_at(const simulation *sim, tr_vec3 location) {
    tr_vec3 local = turned(tr_vec3_sub(location, sim->origin), -sim->yaw);
    float pitch = sim->room_m + PASSAGE_M;
    int column = (int)roundf(local.x / pitch), row = (int)roundf(local.y / pitch);
    REQUIRE(sim, column >= 0 && column < sim->side && row >= 0 && row < sim->side && local.z > -0.5f && local.z < 4,
            "a hunter has left the maze, and is at %g, %g, %g in it", local.x, local.y, local.z);
    return row * sim->side + column;
}

/* `place` is from the passage's middle: along it, across it, and from the ground. */
static tr_vec3 in_passage(const simulation *sim, const passage *way, tr_vec3 place) {
    tr_vec3 middle =
        tr_vec3_level(tr_vec3_lerp(room_centre(sim, way->rooms[0]), room_centre(sim, way->rooms[1]), 0.5f));
    return in_world(sim, tr_vec3_add(middle, turned(place, way->is_along_y ? 90 : 0)));
}

static const Block *add_part(const simulation *sim, const passage *way, tr_vec3 low, tr_vec3 high) {
    return add_block(BLOCK_BOX, in_passage(sim, way, tr_vec3_lerp(low, high, 0.5f)), tr_vec3_sub(high, low),
                     sim->yaw + (way->is_along_y ? 90 : 0));
}

static float floor_of(const simulation *sim, const passage *way, int end) {
    return room_centre(sim, way->rooms[end]).z;
}

/* A slope of that length in its middle, between the floors of its two rooms. */
static void add_ramp(const simulation *sim, const passage *way, float length) {
    float from = floor_of(sim, way, 0), to = floor_of(sim, way, 1), half = way->width / 2;
    add_part(sim, way, (tr_vec3){-PASSAGE_M / 2, -half, -1}, (tr_vec3){-length / 2, half, from});
    add_part(sim, way, (tr_vec3){length / 2, -half, -1}, (tr_vec3){PASSAGE_M / 2, half, to});
    add_block(BLOCK_RAMP, in_passage(sim, way, (tr_vec3){0, 0, (from + to) / 2}),
              (tr_vec3){length, way->width, to - from}, sim->yaw + (way->is_along_y ? 90 : 0));
}

static void add_stairs(const simulation *sim, const passage *way, int steps, float tread) {
    float from = floor_of(sim, way, 0), to = floor_of(sim, way, 1), half = way->width / 2;
    for (int i = 0; i <= steps; i++) {
        float start = i == 0 ? -PASSAGE_M / 2 : tread * ((float)i - (float)(steps + 1) / 2);
        float end = i == steps ? PASSAGE_M / 2 : tread * ((float)(i + 1) - (float)(steps + 1) / 2);
        add_part(sim, way, (tr_vec3){start, -half, -1},
                 (tr_vec3){end, half, from + (to - from) * (float)i / (float)steps});
    }
}

static void add_floor(simulation *sim, const passage *way) {
    float rise = fabsf(floor_of(sim, way, 0) - floor_of(sim, way, 1));
    bool is_ramp = rise > 0 && roll(sim, 2);
    if (way->kind == PASSAGE_TOO_STEEP && is_ramp) {
        add_ramp(sim, way, rise * between(sim, 0.4f, 0.85f));
    } else if (way->kind == PASSAGE_TOO_STEEP) {
        add_stairs(sim, way, (int)(rise / 0.4f), 0.6f);
    } else if (is_ramp) {
        add_ramp(sim, way, between(sim, rise * 1.05f, PASSAGE_M - 0.2f));
    } else {
        add_stairs(sim, way, 1 + (int)(rise / between(sim, 0.22f, 0.31f)), between(sim, 0.28f, 0.33f));
    }
}

static const Block *add_door(const simulation *sim, const passage *way) {
    return add_part(sim, way, (tr_vec3){-0.1f, -way->width / 2, -1}, (tr_vec3){0.1f, way->width / 2, WALL_M - 1});
}

static void build_passage(simulation *sim, passage *way) {
    float half = way->width / 2, end = PASSAGE_M / 2, outer = sim->room_m / 2 + end;
    if (way->kind == PASSAGE_WALLED) {
        if (sim->has_walls) add_part(sim, way, (tr_vec3){-end, -outer, 0}, (tr_vec3){end, outer, WALL_M});
        return;
    }
    add_floor(sim, way);
    if (sim->has_walls || way->kind == PASSAGE_TOO_NARROW) {
        outer = sim->has_walls ? outer : half + 0.2f;
        add_part(sim, way, (tr_vec3){-end, half, 0}, (tr_vec3){end, outer, WALL_M});
        add_part(sim, way, (tr_vec3){-end, -outer, 0}, (tr_vec3){end, -half, WALL_M});
    }
    float lower_z = fminf(floor_of(sim, way, 0), floor_of(sim, way, 1));
    if (way->kind == PASSAGE_TOO_LOW)
        add_part(sim, way, (tr_vec3){-0.2f, -half, lower_z + 1.75f}, (tr_vec3){0.2f, half, WALL_M});
    if (way->kind == PASSAGE_DOOR) way->door_id = tr_id_of(add_door(sim, way));
}

static void add_passage(simulation *sim, int from, int to) {
    static const passage_kind KINDS[] = {PASSAGE_OPEN,       PASSAGE_OPEN,    PASSAGE_OPEN,     PASSAGE_OPEN,
                                         PASSAGE_DOOR,       PASSAGE_DOOR,    PASSAGE_DOOR,     PASSAGE_WALLED,
                                         PASSAGE_TOO_NARROW, PASSAGE_TOO_LOW, PASSAGE_TOO_STEEP};
    passage *way = &sim->passages[sim->passage_count++];
    *way = (passage){{from, to}, to != from + 1, .kind = KINDS[roll(sim, TR_COUNT(KINDS))]};
    if (way->kind == PASSAGE_TOO_STEEP && sim->storeys[from] == sim->storeys[to]) way->kind = PASSAGE_OPEN;
    way->width = way->kind == PASSAGE_TOO_NARROW ? between(sim, 0.5f, 0.79f) : between(sim, 1.3f, 2.6f);
    way->door = roll(sim, DOOR_KINDS);
    way->is_shut = way->kind != PASSAGE_OPEN;
    build_passage(sim, way);
    if (sim->is_verbose)
        printf("rooms %d and %d, of %.2f m: kind %d, %.2f m wide, door %d\n", from, to, sim->room_m, way->kind,
               way->width, way->door);
}

static void add_outer_walls(const simulation *sim) {
    float length = (float)sim->side * (sim->room_m + PASSAGE_M) - PASSAGE_M, middle = (length - sim->room_m) / 2;
    for (int i = 0; i < 4; i++) {
        tr_vec3 centre = tr_vec3_add((tr_vec3){middle, middle, WALL_M / 2},
                                     turned((tr_vec3){length / 2 + 0.1f, 0, 0}, 90 * (float)i));
        add_block(BLOCK_BOX, in_world(sim, centre), (tr_vec3){0.2f, length + 0.4f, WALL_M}, sim->yaw + 90 * (float)i);
    }
}

static void find_regions(simulation *sim) {
    for (int room = 0; room < ROOMS_MAX; room++) sim->regions[room] = room;
    for (int round = 0; round < ROOMS_MAX; round++) {
        for (const passage *way = sim->passages; way < sim->passages + sim->passage_count; way++) {
            int *a = &sim->regions[way->rooms[0]], *b = &sim->regions[way->rooms[1]];
            if (!way->is_shut) *a = *b = TR_MIN(*a, *b);
        }
    }
}

static void build_maze(simulation *sim) {
    sim->side = 3 + roll(sim, SIDE_MAX - 2);
    sim->room_m = between(sim, 3, 6);
    sim->yaw = roll(sim, 2) ? between(sim, 0, 360) : 0;
    sim->origin.x = between(sim, -500, 500);
    sim->origin.y = between(sim, -500, 500);
    sim->has_walls = roll(sim, 3);
    fixture_mode()->has_ground = sim->has_walls;
    fixture_mode()->path_search_budget = roll(sim, 2) ? 2048 : 64;
    for (int room = 0; room < sim->side * sim->side; room++) {
        sim->storeys[room] = roll(sim, 3);
        tr_vec3 top = room_centre(sim, room);
        add_block(BLOCK_BOX, in_world(sim, (tr_vec3){top.x, top.y, (top.z - 1) / 2}),
                  (tr_vec3){sim->room_m, sim->room_m, top.z + 1}, sim->yaw);
        if (room % sim->side > 0) add_passage(sim, room - 1, room);
        if (room >= sim->side) add_passage(sim, room - sim->side, room);
    }
    if (sim->has_walls) add_outer_walls(sim);
    find_regions(sim);
}

/* Playing */

static const Hunter *hunter_at(const simulation *sim, int index) {
    return (const Hunter *)tr_world_find(fixture.world, sim->hunters[index].id);
}

static tr_vec3 location_of(const simulation *sim, int index) {
    return pawn_of(hunter_at(sim, index))->base.location;
}

static tr_vec3 somewhere_in(simulation *sim, int room) {
    float half = sim->room_m / 2 - 0.45f, x = between(sim, -half, half), y = between(sim, -half, half);
    return in_world(sim, tr_vec3_add(room_centre(sim, room), (tr_vec3){x, y, 0.02f}));
}

/* A door does not close on a hunter, who might be put on either side of it. */
static void swing_door(simulation *sim, passage *way) {
    if (way->kind != PASSAGE_DOOR || way->slide_ticks) return;
    float clear_m = way->width / 2 + (way->door == DOOR_SLIDES ? 2.5f : 0.6f);
    for (int i = 0; !way->is_shut && i < HUNTERS; i++) {
        if (tr_level_distance(location_of(sim, i), in_passage(sim, way, (tr_vec3){0})) < clear_m) return;
    }
    way->is_shut = !way->is_shut;
    const tr_actor *door = (const tr_actor *)tr_world_find(fixture.world, way->door_id);
    if (way->door == DOOR_STOPS_BLOCKING) TR_EDIT(tr_actor, door)->enable_collision = way->is_shut;
    if (way->door == DOOR_IS_DESTROYED && way->is_shut) way->door_id = tr_id_of(add_door(sim, way));
    if (way->door == DOOR_IS_DESTROYED && !way->is_shut) tr_actor_destroy(door);
    if (way->door == DOOR_TELEPORTS)
        tr_actor_teleport(door, tr_vec3_add(door->location, (tr_vec3){0, 0, way->is_shut ? -20 : 20}));
    if (way->door == DOOR_SLIDES) way->slide_ticks = SLIDE_TICKS;
    find_regions(sim);
    seen.doors++;
}

static void slide_doors(simulation *sim) {
    for (passage *way = sim->passages; way < sim->passages + sim->passage_count; way++) {
        if (!way->slide_ticks) continue;
        way->slide_ticks--;
        TR_EDIT(tr_actor, tr_world_find(fixture.world, way->door_id))->location.z +=
            (way->is_shut ? -WALL_M : WALL_M) / SLIDE_TICKS;
    }
}

/* The first hunter is slow and chases nobody, so it can be caught. */
static void begin_move(simulation *sim, int index) {
    hunter_record *record = &sim->hunters[index];
    record->prey = index > 0 && roll(sim, 3) == 0 ? 0 : -1;
    record->goal_room = record->prey < 0 ? roll(sim, sim->side * sim->side) : -1;
    record->began_tick = fixture.tick;
    record->is_moving = true;
    float radius = between(sim, 0, 0.6f);
    if (record->prey < 0) tr_ai_controller_move_to(hunter_at(sim, index), somewhere_in(sim, record->goal_room), radius);
    if (record->prey >= 0)
        tr_ai_controller_move_to_actor(hunter_at(sim, index), &pawn_of(hunter_at(sim, 0))->base, radius);
}

/* `before` is where each hunter was when its controller last ticked. */
static void judge(simulation *sim, int index, const tr_vec3 *before) {
    hunter_record *record = &sim->hunters[index];
    const Hunter *hunter = hunter_at(sim, index);
    int room = room_at(sim, before[index]), goal = record->prey < 0 ? record->goal_room : room_at(sim, before[0]);
    if (sim->regions[room] != sim->regions[goal]) record->cut_off_tick = fixture.tick;
    REQUIRE(sim, fixture.tick - record->began_tick < MOVE_TICKS_MAX, "hunter %d is still on its way", index);
    if (hunter->base.is_moving) return;

    record->is_moving = false;
    REQUIRE(sim, hunter->endings == ++record->endings, "hunter %d has heard of %u endings", index, hunter->endings);
    if (hunter->heard == TR_MOVE_ARRIVED) {
        tr_vec3 left = tr_vec3_sub(record->prey < 0 ? hunter->base.move_goal : before[0], before[index]);
        float radius = fmaxf(hunter->base.acceptance_radius, record->prey < 0 ? 0.05f : 0.9f);
        REQUIRE(sim, tr_vec3_length(tr_vec3_level(left)) <= radius + 1e-3f && fabsf(left.z) < 1.2f,
                "hunter %d is %g m short", index, tr_vec3_length(left));
        ++*(record->prey < 0 ? &seen.arrivals : &seen.catches);
        return;
    }
    bool was_cut_off = record->cut_off_tick && fixture.tick - record->cut_off_tick <= STALE_TICKS;
    REQUIRE(sim, hunter->heard == TR_MOVE_NO_PATH && was_cut_off,
            "hunter %d fails with %d in room %d, at %g, %g, %g, bound for room %d", index, hunter->heard, room,
            before[index].x, before[index].y, before[index].z, goal);
    seen.refusals++;
}

/* In the maze's frame. */
static void print_hunter(const simulation *sim, int index) {
    const Hunter *hunter = hunter_at(sim, index);
    const tr_path_following *following = &hunter->base.path_following;
    tr_vec3 at = turned(tr_vec3_sub(location_of(sim, index), sim->origin), -sim->yaw);
    printf("%" PRIu64 " hunter %d at %.2f %.2f %.2f, request %d, stalled %.2f, corner %u of", fixture.tick, index, at.x,
           at.y, at.z, following->request, following->stalled_s, following->next);
    for (uint32_t i = 0; i < following->corners.count; i++) {
        at = turned(tr_vec3_sub(((const tr_vec3 *)following->corners.items)[i], sim->origin), -sim->yaw);
        printf(" (%.2f %.2f %.2f)", at.x, at.y, at.z);
    }
    printf("\n");
}

/* False once every hunter has made its moves after the storm. */
static bool play_tick(simulation *sim) {
    bool is_storm = fixture.tick<STORM_TICKS, has_settled = fixture.tick> STORM_TICKS + STALE_TICKS,
         goes_on = !has_settled;
    if (is_storm && roll(sim, DOOR_ODDS) == 0) swing_door(sim, &sim->passages[roll(sim, sim->passage_count)]);
    if (is_storm && roll(sim, DOOR_ODDS) == 0) swing_door(sim, &sim->passages[roll(sim, sim->passage_count)]);
    slide_doors(sim);
    tr_vec3 before[HUNTERS];
    for (int i = 0; i < HUNTERS; i++) {
        hunter_record *record = &sim->hunters[i];
        bool wants_move =
            record->is_moving ? is_storm && roll(sim, 400) == 0 : record->calm_moves < CALM_MOVES && roll(sim, 10) == 0;
        if (wants_move) begin_move(sim, i);
        record->calm_moves += wants_move && has_settled;
        goes_on |= record->is_moving || record->calm_moves < CALM_MOVES;
        before[i] = location_of(sim, i);
        if (sim->is_verbose) print_hunter(sim, i);
        sim->digest = tr_hash_bytes(sim->digest, (const char *)&before[i], sizeof before[i]);
    }
    fixture.bake_ticks = (uint32_t)roll(sim, 6);
    fixture_run(1);
    for (int i = 0; i < HUNTERS; i++) {
        if (sim->hunters[i].is_moving) judge(sim, i, before);
    }
    if (roll(sim, RESTORE_ODDS) == 0) {
        fixture_save_and_restore();
        seen.restores++;
    }
    return goes_on;
}

/* Gives a hash of every place that a hunter has been. */
static uint64_t play(uint64_t seed) {
    simulation sim = {.seed = seed, .dice = {seed}, .is_verbose = getenv("SIM_VERBOSE") != NULL};
    fixture_new_world(seed);
    build_maze(&sim);
    for (int i = 0; i < HUNTERS; i++) {
        const Hunter *hunter =
            add_hunter(TR_CLASS(tr_default_pawn), somewhere_in(&sim, roll(&sim, sim.side * sim.side)));
        movement_of(hunter)->speed = i == 0 ? 2.5f : between(&sim, 3.5f, 8);
        movement_of(hunter)->acceleration = between(&sim, 15, 60);
        sim.hunters[i].id = tr_id_of(hunter);
    }
    while (play_tick(&sim)) continue;
    REQUIRE(&sim, fixture.log.length == 0, "%s", tr_string_text(&fixture.log));
    return sim.digest;
}

static uint64_t number_from(const char *variable, uint64_t otherwise) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

TEST(every_reachable_goal_is_reached_and_every_other_is_reported) {
    uint64_t first = number_from("SIM_SEED", 0), count = number_from("SIM_SEEDS", DEFAULT_SEEDS);
    for (uint64_t seed = first; seed < first + count; seed++) play(seed);
    print_message("%" PRIu64 " arrivals, %" PRIu64 " catches, %" PRIu64 " without a path, %" PRIu64 " doors, %" PRIu64
                  " restores\n",
                  seen.arrivals, seen.catches, seen.refusals, seen.doors, seen.restores);
    if (count > 2) assert_true(seen.arrivals && seen.catches && seen.refusals && seen.doors && seen.restores);
}

TEST(a_seed_plays_alike_whether_or_not_its_tiles_are_cached) {
    uint64_t cold = play(1);
    assert_true(fixture.tiles_baked > 0);
    assert_int_equal(play(1), cold);
    assert_int_equal(fixture.tiles_baked, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(every_reachable_goal_is_reached_and_every_other_is_reported),
        FIXTURE_TEST(a_seed_plays_alike_whether_or_not_its_tiles_are_cached),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
