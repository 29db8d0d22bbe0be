/* The inside of the reader of Tiled's maps. Everything is in pixels, with y down and walls from z = 0 to 1, until a
 * piece is placed. */
#pragma once

#include "base/string_map.h"
#include "server/tools/level/fields.h"
#include "server/tools/level/import.h"

/* The high bits of a tile's global id. The fourth turns hexagons. */
#define TR_TILE_FLIPS_X 0x80000000u
#define TR_TILE_FLIPS_Y 0x40000000u
#define TR_TILE_SWAPS_AXES 0x20000000u
#define TR_TILE_ID_MASK 0x0fffffffu

typedef struct tr_tile {
    const json_t *json;   /* NULL for one that its tileset says nothing of */
    tr_point size;        /* of its image */
    tr_model *shapes;     /* from the top left of that; or NULL */
    bool fills_its_image; /* its only shape is that rectangle */
    tr_blocking blocking;
} tr_tile;

typedef struct tr_tileset {
    tr_point offset, anchor; /* the latter is an object's place within its tile, from 0 to 1 */
    bool fits_to_grid, keeps_aspect;
    tr_tile plain;
    TR_VECTOR(tr_tile) tiles;
    tr_u64_map tiles_by_id;
} tr_tileset;

/* An entry of a map's "tilesets", or a template's "tileset". */
typedef struct tr_tileset_use {
    uint32_t first_gid;
    const json_t *json;
    const char *path;    /* of the file that it is in */
    tr_tileset *tileset; /* read when a tile first needs it */
} tr_tileset_use;

typedef struct tr_tiled {
    tr_import *import;
    tr_error *error;
    const char *path;
    tr_point cell;
    uint32_t columns, rows;
    tr_tileset no_tileset;          /* for a tile that belongs to none */
    TR_VECTOR(tr_tileset_use) uses; /* by rising first_gid */
    TR_VECTOR(tr_tileset *) tilesets;
    tr_string_map tilesets_by_path;
    json_t *files; /* by real path */
} tr_tiled;

/* What a layer gives to all that is in it. */
typedef struct tr_tiled_layer {
    tr_point offset;
    double elevation_m, wall_height_m;
    tr_blocking blocking;
    uint32_t shape_props;
    const char *label;
} tr_tiled_layer;

/* On a layer that has not been told not to block. */
static inline bool tr_tile_blocks(const tr_tile *tile, tr_blocking layer) {
    if (layer == TR_BLOCKING_YES || tile->blocking == TR_BLOCKING_YES) return true;
    return tile->shapes && tile->blocking == TR_BLOCKING_UNSAID;
}

/* tiled.c */
/* From a layer's pixels to the world. */
tr_affine tr_tiled_to_world(const tr_tiled *map, const tr_tiled_layer *layer);
/* Adds the "properties" of `owner` to `out`, as plain values. A link to an object is listed in `links`, which may be
 * NULL, as an array of its text and the object's id. */
tr_status tr_tiled_read_properties(const json_t *owner, json_t *out, json_t *links, tr_error *error);

/* tiled_tileset.c */
/* A file that `from` names. Its JSON and `*path` last as long as the map. */
tr_status tr_tiled_read_file(tr_tiled *map, const char *from, const char *name, const json_t **json, const char **path);
tr_status tr_tiled_open_tilesets(tr_tiled *map, const json_t *list);
/* `use` is a template's, or NULL to look among the map's. */
tr_status tr_tiled_find_tile(tr_tiled *map, tr_tileset_use *use, uint32_t gid, const tr_tileset **tileset,
                             const tr_tile **tile);
/* From the tile's image to the unit square, with the flips of `gid`. */
tr_affine tr_tile_to_square(const tr_tile *tile, uint32_t gid);
/* The walls of an object's own shape, from its x and y, before its rotation. None for a point or a text. */
tr_status tr_tiled_add_outline(tr_tiled *map, tr_fields *object, tr_triangles *triangles);
/* Its x, y and rotation. */
tr_affine tr_tiled_object_place(tr_fields *object);
void tr_tiled_free_tilesets(tr_tiled *map);

/* tiled_tile_layer.c */
tr_status tr_tiled_add_tile_layer(tr_tiled *map, const json_t *json, const tr_tiled_layer *layer);
