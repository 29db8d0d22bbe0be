#include "room.generated.h"

#define SIDE_M 60.0f
#define HEIGHT_M 4.0f

enum { CELLS = 5, STARTS_PER_CELL = 8 };

static const tr_property *line_of_sight(void) {
    return tr_class_find_property(TR_CLASS(tr_actor), "net_line_of_sight");
}

bool Tracer_IsNetRelevantFor_Implementation(const Tracer *self, const tr_player_controller *viewer) {
    const tr_pawn *other = TR_GET(tr_pawn, viewer, viewer->base.pawn);
    if (!other) return false;
    tr_vec3 from = other->base.location, to = self->base.base.base.location;
    from.z += other->eye_height;
    to.z += self->base.base.eye_height;
    return !tr_world_line_trace(tr_world_of(self), from, to, TR_QUERY(.only = TR_CHANNEL_BIT(TR_CHANNEL_STATIC)), NULL);
}

void Lurker_OnConstruction_Implementation(Lurker *self) {
    tr_character_OnConstruction_Implementation(&self->base);
    *((bool *)self + line_of_sight()->offset) = true;
}

static void add_wall(tr_world *world, float x, float y, float length, bool along_x) {
    const Wall *wall = TR_SPAWN(Wall, world, .location = {x, y, HEIGHT_M / 2});
    tr_box_component *box = tr_actor_add_component_deferred(wall, TR_CLASS(tr_box_component), NULL);
    box->half_extents = (tr_vec3){along_x ? length / 2 : 0.25f, along_x ? 0.25f : length / 2, HEIGHT_M / 2};
    tr_component_register(box);
}

/* Each cell of a grid has one wall across it, and they take turns in direction. */
void Room_BeginPlay_Implementation(Room *self) {
    tr_world *world = tr_world_of(self);
    if (!line_of_sight()) self->base.default_pawn_class = TR_CLASS(Tracer);
    for (int side = -1; side <= 1; side += 2) {
        add_wall(world, 0, (float)side * SIDE_M / 2, SIDE_M, true);
        add_wall(world, (float)side * SIDE_M / 2, 0, SIDE_M, false);
    }
    const float cell_m = SIDE_M / CELLS;
    for (int cell = 0; cell < CELLS * CELLS; cell++) {
        int column = cell % CELLS, row = cell / CELLS;
        float x = ((float)column + 0.5f) * cell_m - SIDE_M / 2, y = ((float)row + 0.5f) * cell_m - SIDE_M / 2;
        add_wall(world, x, y, cell_m, cell % 2);
        for (int start = 0; start < STARTS_PER_CELL; start++) {
            float angle = 2 * TR_PI * ((float)start + 0.5f) / STARTS_PER_CELL;
            TR_SPAWN(tr_player_start, world, .location = {x + 4 * cosf(angle), y + 4 * sinf(angle), 0});
        }
    }
}
