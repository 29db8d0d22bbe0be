#include "client/cli/map.h"

#include <ctype.h>

#include "base/memory.h"

enum { LAYER_GROUND, LAYER_SHAPE, LAYER_ACTOR, LAYER_PAWN, LAYER_SELF };
enum { RED = 31, GREY = 90, BRIGHT_WHITE = 97, HUES = 6, GRID_M = 5 };

static tr_vec3 point_of(const tr_world_map *map, int column, int row) {
    int right = column - map->columns / 2, up = map->rows / 2 - row;
    return tr_vec3_add(map->centre, tr_vec3_make(right * map->column_m, up * map->column_m * 2, 0));
}

static float column_of(const tr_world_map *map, float x) {
    return roundf((x - map->centre.x) / map->column_m) + floorf(map->columns / 2.0f);
}

static float row_of(const tr_world_map *map, float y) {
    return floorf(map->rows / 2.0f) - roundf((y - map->centre.y) / (map->column_m * 2));
}

static void put(tr_world_map *map, tr_vec3 point, tr_map_cell cell) {
    float column = column_of(map, point.x), row = row_of(map, point.y);
    if (!(column >= 0 && column < map->columns && row >= 0 && row < map->rows)) return;
    tr_map_cell *there = &map->cells[(int)row][(int)column];
    if (cell.layer >= there->layer) *there = cell;
}

/* Dots that are fixed in the world make the player's own movement visible. */
static void paint_ground(tr_world_map *map) {
    float spacing = GRID_M * TR_MAX(1, map->column_m * 2);
    for (int row = 0; row < map->rows; row++) {
        for (int column = 0; column < map->columns; column++) {
            tr_vec3 point = point_of(map, column, row);
            bool dot = column_of(map, roundf(point.x / spacing) * spacing) == column &&
                       row_of(map, roundf(point.y / spacing) * spacing) == row;
            map->cells[row][column] = (tr_map_cell){dot ? '.' : ' ', GREY, LAYER_GROUND};
        }
    }
}

static int index_within(float index, int count) {
    return index > 0 ? (int)TR_MIN(index, count - 1) : 0;
}

/* The box is grown by half a cell, so that a thin wall has no gaps. */
static void paint_box(tr_world_map *map, const tr_transform *place, tr_vec3 half, tr_map_cell cell) {
    float half_x = fabsf(half.x), half_y = fabsf(half.y);
    float reach = hypotf(half_x, half_y) + map->column_m;
    float cosine = cosf(place->rotation.yaw * TR_RADIANS_PER_DEGREE);
    float sine = sinf(place->rotation.yaw * TR_RADIANS_PER_DEGREE);
    half_x += map->column_m * (fabsf(cosine) / 2 + fabsf(sine));
    half_y += map->column_m * (fabsf(sine) / 2 + fabsf(cosine));

    int last_row = index_within(row_of(map, place->location.y - reach), map->rows);
    int first_column = index_within(column_of(map, place->location.x - reach), map->columns);
    int last_column = index_within(column_of(map, place->location.x + reach), map->columns);
    for (int row = index_within(row_of(map, place->location.y + reach), map->rows); row <= last_row; row++) {
        for (int column = first_column; column <= last_column; column++) {
            tr_vec3 point = point_of(map, column, row), from = tr_vec3_sub(point, place->location);
            bool inside =
                fabsf(from.x * cosine + from.y * sine) < half_x && fabsf(from.y * cosine - from.x * sine) < half_y;
            if (inside) put(map, point, cell);
        }
    }
}

static bool is_set(const tr_replica *replica, const char *property) {
    const bool *flag = tr_replica_get(replica, property, "bool");
    return flag && *flag;
}

/* Shapes do not replicate, so the map goes by a convention: an actor with a `size` is a box, unless it is `open`. */
static const tr_vec3 *box_size(const tr_replica *replica) {
    return is_set(replica, "open") ? NULL : tr_replica_get(replica, "size", "tr_vec3");
}

char tr_world_map_glyph(const tr_replica *replica) {
    bool has_no_body = !tr_replica_is(replica, "tr_actor") || tr_replica_is(replica, "tr_controller") ||
                       tr_replica_is(replica, "tr_player_state") || tr_replica_is(replica, "tr_game_state");
    if (has_no_body || is_set(replica, "hidden")) return 0;
    if (tr_replica_is(replica, "tr_pawn")) return '@';
    if (box_size(replica)) return '#';

    const char *name = replica->cls->name;
    unsigned char first = (unsigned char)name[strncmp(name, "tr_", 3) == 0 ? 3 : 0];
    return isalpha(first) ? (char)first : '?';
}

/* By team, in a game that has a property of that name, and otherwise by class. */
static uint8_t colour_of(const tr_replica *replica) {
    const tr_property *team = tr_class_find_property(replica->cls, "team");
    uint64_t hue = replica->cls->index;
    if (team && (team->type->kind == TR_KIND_ENUM || team->type->kind <= TR_KIND_UINT64)) {
        hue = (uint64_t)tr_value_get_int(team->type, (const char *)replica->object + team->offset) * 3;
    }
    return (uint8_t)(RED + (hue + hue / HUES) % HUES);
}

static void paint_replica(tr_world_map *map, const tr_client *client, const tr_replica *replica) {
    tr_transform place;
    tr_map_cell cell = {tr_world_map_glyph(replica), colour_of(replica), LAYER_SHAPE};
    if (!cell.glyph || !tr_client_locate(client, replica, &place)) return;

    if (cell.glyph == '#') {
        paint_box(map, &place, tr_vec3_scale(*box_size(replica), 0.5f), cell);
    } else {
        cell.layer = cell.glyph == '@' ? LAYER_PAWN : LAYER_ACTOR;
        put(map, place.location, cell);
    }
}

void tr_world_map_paint(tr_world_map *map, const tr_client *client) {
    tr_transform pawn;
    bool has_pawn = tr_client_locate(client, tr_client_pawn(client), &pawn);
    if (has_pawn) map->centre = pawn.location;

    paint_ground(map);
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_client_next(client, &cursor));) paint_replica(map, client, replica);
    if (has_pawn) put(map, pawn.location, (tr_map_cell){'@', BRIGHT_WHITE, LAYER_SELF});
}

void tr_world_map_append_row(const tr_world_map *map, int row, tr_string *out) {
    uint8_t colour = 0;
    for (int column = 0; column < map->columns; column++) {
        const tr_map_cell *cell = &map->cells[row][column];
        if (cell->glyph != ' ' && cell->colour != colour) tr_string_appendf(out, "\033[%um", colour = cell->colour);
        tr_string_append(out, &cell->glyph, 1);
    }
    tr_string_appendf(out, "\033[m");
}
