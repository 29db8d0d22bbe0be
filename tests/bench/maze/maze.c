#include "maze.generated.h"

static const float ROOM_M = 4, WALL_M = 0.4f, RUNNER_SPEED = 3.5f;

/* Of the walls that a perfect maze would have, one in each so many is left out, and one is a door. */
enum { WALL_ODDS = 10 };

static Maze *maze_of(const void *object) {
    return TR_EDIT(Maze, tr_world_game_mode(tr_world_of(object)));
}

static tr_vec3 random_place(const Maze *maze) {
    tr_world *world = tr_world_of(maze);
    float x = ROOM_M * (float)tr_world_random_below(world, maze->side) + tr_world_random(world, -1.2f, 1.2f);
    float y = ROOM_M * (float)tr_world_random_below(world, maze->side) + tr_world_random(world, -1.2f, 1.2f);
    return (tr_vec3){x, y, 0};
}

static void run(const Prey *self) {
    tr_ai_controller_move_to(self, random_place(maze_of(self)), 1);
}

static void chase(const Pursuer *self) {
    const Maze *maze = maze_of(self);
    tr_ref prey = *Maze_prey_at(maze, tr_world_random_below(tr_world_of(self), maze->runners));
    tr_ai_controller_move_to_actor(self, TR_GET(tr_actor, self, prey), 1.5f);
}

void Prey_OnMoveCompleted_Implementation(Prey *self) {
    run(self);
}

void Prey_OnMoveFailed_Implementation(Prey *self, tr_move_result cause) {
    (void)cause;
    run(self);
}

void Pursuer_OnMoveCompleted_Implementation(Pursuer *self) {
    maze_of(self)->catches++;
    chase(self);
}

void Pursuer_OnMoveFailed_Implementation(Pursuer *self, tr_move_result cause) {
    (void)cause;
    maze_of(self)->failures++;
    chase(self);
}

/* East or north of the room at x, y. */
static const tr_actor *add_wall(Maze *self, float x, float y, bool is_east) {
    tr_vec3 centre = {ROOM_M * (x + (is_east ? 0.5f : 0)), ROOM_M * (y + (is_east ? 0 : 0.5f)), 1.5f};
    tr_actor *wall =
        TR_SPAWN(tr_actor, tr_world_of(self), .location = centre, .rotation.yaw = is_east ? 90 : 0, .deferred = true);
    TR_ADD_COMPONENT(tr_box_component, wall, NULL)->half_extents = (tr_vec3){(ROOM_M + WALL_M) / 2, WALL_M / 2, 1.5f};
    tr_actor_finish_spawning(wall);
    return wall;
}

static void add_inner_wall(Maze *self, uint32_t x, uint32_t y, bool is_east) {
    uint32_t roll = tr_world_random_below(tr_world_of(self), WALL_ODDS);
    const tr_actor *wall = roll == 0 ? NULL : add_wall(self, (float)x, (float)y, is_east);
    if (roll == 1) *Maze_doors_add(self) = tr_ref_to(wall);
}

/* The sidewinder algorithm: each run of rooms in a row has one way north. */
static void build(Maze *self) {
    tr_world *world = tr_world_of(self);
    uint32_t last = self->side - 1;
    for (uint32_t y = 0; y < last; y++) {
        for (uint32_t start = 0, x = 0; x <= last; x++) {
            if (x < last && tr_world_random_below(world, 2)) continue;
            uint32_t way_north = start + tr_world_random_below(world, x - start + 1);
            for (; start <= x; start++) {
                if (start != way_north) add_inner_wall(self, start, y, false);
            }
            if (x < last) add_inner_wall(self, x, y, true);
        }
    }
    for (uint32_t i = 0; i <= last; i++) {
        add_wall(self, -1, (float)i, true);
        add_wall(self, (float)last, (float)i, true);
        add_wall(self, (float)i, -1, false);
        add_wall(self, (float)i, (float)last, false);
    }
}

static tr_character *add_character(Maze *self, const void *controller) {
    tr_character *character = TR_SPAWN(tr_character, tr_world_of(self), .location = random_place(self));
    if (!self->monsters_block_each_other)
        tr_shape_component_set_response(tr_character_capsule_get(character), TR_CHANNEL_PAWN, TR_RESPONSE_IGNORE);
    tr_controller_possess(controller, character);
    return character;
}

void Maze_BeginPlay_Implementation(Maze *self) {
    tr_world *world = tr_world_of(self);
    build(self);
    for (uint32_t i = 0; i < self->runners; i++) {
        const Prey *prey = TR_SPAWN(Prey, world);
        tr_character *runner = add_character(self, prey);
        tr_character_movement_edit(runner)->speed = RUNNER_SPEED;
        *Maze_prey_add(self) = tr_ref_to(runner);
        run(prey);
    }
    for (uint32_t i = 0; i < self->monsters; i++) {
        const Pursuer *pursuer = TR_SPAWN(Pursuer, world);
        add_character(self, pursuer);
        chase(pursuer);
    }
    tr_timer_repeat(self, TR_FUNCTION(Maze_Stir), 1);
}

void Maze_Stir(Maze *self) {
    tr_world *world = tr_world_of(self);
    const tr_ref *chosen = Maze_doors_at(self, tr_world_random_below(world, self->doors.count));
    const tr_actor *door = chosen ? TR_GET(tr_actor, self, *chosen) : NULL;
    if (door) tr_actor_set_enable_collision(door, !door->enable_collision);

    uint32_t running = 0;
    TR_EACH(Pursuer, pursuer, world) {
        const tr_movement_component *movement =
            tr_character_movement_get(TR_GET(tr_character, self, pursuer->base.base.pawn));
        running += tr_vec3_length(movement->velocity) >= movement->speed / 2;
    }
    self->share_running = self->monsters ? (float)running / (float)self->monsters : 0;
}
