/* Tilesets, and the shapes that objects and tiles have. */
#include "base/json_text.h"
#include "base/try.h"
#include "server/tools/level/tiled.h"
#include "server/tools/level/tiled_xml.h"

enum { QUARTER_SEGMENTS = 8, POINTS_MAX = 4096 };

tr_status tr_tiled_read_file(tr_tiled *map, const char *from, const char *name, const json_t **json,
                             const char **path) {
    tr_file_name real;
    TR_TRY(tr_source_files_resolve(&map->import->files, from, name, &real, map->error));
    if (!json_object_get(map->files, real.text)) {
        tr_blob file;
        tr_status status = tr_source_files_read(&map->import->files, real.text, &file, map->error);
        json_t *parsed = status == TR_OK ? tr_tiled_parse(&map->import->files, file, map->error) : NULL;
        free(file.data);
        if (!parsed) return tr_fail_within(map->error, TR_ERR_INVALID, "%.100s", name);
        json_object_set_new_nocheck(map->files, real.text, parsed);
    }
    void *entry = json_object_iter_at(map->files, real.text);
    *json = json_object_iter_value(entry);
    *path = json_object_iter_key(entry);
    return TR_OK;
}

/* An ellipse is a rectangle whose corners are as round as they can be, and a capsule's are circular. */
static void add_rounded(tr_triangles *triangles, tr_point size, tr_point radius) {
    tr_point points[4 * (QUARTER_SEGMENTS + 1)];
    uint32_t count = 0, segments = radius.x != 0 ? QUARTER_SEGMENTS : 0;
    for (int corner = 0; corner < 4; corner++) {
        tr_point centre = {corner == 0 || corner == 3 ? size.x - radius.x : radius.x,
                           corner < 2 ? size.y - radius.y : radius.y};
        for (uint32_t i = 0; i <= segments; i++) {
            double angle = (corner + (double)i / QUARTER_SEGMENTS) * M_PI / 2;
            tr_point at = {round((centre.x + radius.x * cos(angle)) * 1e4) / 1e4,
                           round((centre.y + radius.y * sin(angle)) * 1e4) / 1e4};
            points[count++] = at;
        }
    }
    tr_triangles_extrude(triangles, points, count, true);
}

static tr_status add_polygon(tr_tiled *map, const json_t *list, bool is_closed, tr_triangles *triangles) {
    size_t count = json_array_size(list);
    if (count > POINTS_MAX) return tr_fail(map->error, TR_ERR_LIMIT, "it has over %d points", POINTS_MAX);
    TR_TRY(tr_import_count_triangles(map->import, 4 * count));
    tr_point *points = tr_alloc(count + 1, sizeof *points);
    tr_status status = TR_OK;
    for (size_t i = 0; status == TR_OK && i < count; i++) {
        tr_fields point = tr_fields_of(json_array_get(list, i), map->error);
        points[i].x = tr_fields_number(&point, "x", 0);
        points[i].y = tr_fields_number(&point, "y", 0);
        status = point.status == TR_OK ? TR_OK : tr_fail_within(map->error, point.status, "point %zu", i);
    }
    if (status == TR_OK) tr_triangles_extrude(triangles, points, (uint32_t)count, is_closed);
    free(points);
    return status;
}

static bool is_marked(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

tr_status tr_tiled_add_outline(tr_tiled *map, tr_fields *object, tr_triangles *triangles) {
    const json_t *polygon = tr_fields_array(object, "polygon"), *polyline = tr_fields_array(object, "polyline");
    tr_point size = {tr_fields_number(object, "width", 0), 0}, radius = {0, 0};
    size.y = tr_fields_number(object, "height", 0);
    TR_TRY(object->status);
    if (polygon || polyline) return add_polygon(map, polygon ? polygon : polyline, polygon != NULL, triangles);
    if (is_marked(object->json, "point") || json_object_get(object->json, "text") || (size.x == 0 && size.y == 0))
        return TR_OK;
    if (is_marked(object->json, "ellipse")) radius = (tr_point){size.x / 2, size.y / 2};
    if (is_marked(object->json, "capsule")) radius.x = radius.y = fmin(size.x, size.y) / 2;
    TR_TRY(tr_import_count_triangles(map->import, radius.x != 0 ? 16 * QUARTER_SEGMENTS : 12));
    add_rounded(triangles, size, radius);
    return TR_OK;
}

tr_affine tr_tiled_object_place(tr_fields *object) {
    double x = tr_fields_number(object, "x", 0), y = tr_fields_number(object, "y", 0);
    return tr_affine_multiply(tr_affine_move(x, y, 0), tr_affine_yaw(tr_fields_number(object, "rotation", 0)));
}

static tr_status add_tile_shape(tr_tiled *map, const json_t *json, tr_tile *tile) {
    tr_fields object = tr_fields_of(json, map->error);
    tr_affine place = tr_tiled_object_place(&object);
    tr_triangles outline = {0};
    tr_status status = tr_tiled_add_outline(map, &object, &outline);
    if (outline.indices.count && !tile->shapes) tile->shapes = tr_import_add_model(map->import, "tile");
    if (outline.indices.count) tr_triangles_append(&tile->shapes->triangles, &outline, &place);
    tr_triangles_free(&outline);
    return status;
}

static tr_status read_blocking(tr_tiled *map, const json_t *owner, tr_blocking *blocking) {
    json_t *properties = json_object();
    tr_status status = tr_tiled_read_properties(owner, properties, NULL, map->error);
    if (status == TR_OK) status = tr_custom_properties_read_blocking(properties, blocking, map->error);
    json_decref(properties);
    return status;
}

static tr_status read_tile(tr_tiled *map, tr_fields *fields, tr_tile *tile) {
    tile->json = fields->json;
    tile->size.x = tr_fields_number(fields, "width", tr_fields_number(fields, "imagewidth", tile->size.x));
    tile->size.y = tr_fields_number(fields, "height", tr_fields_number(fields, "imageheight", tile->size.y));
    TR_TRY(fields->status);
    if (tile->size.x < 1 || tile->size.y < 1) return tr_fail(map->error, TR_ERR_RANGE, "it has no size");
    TR_TRY(read_blocking(map, fields->json, &tile->blocking));
    const json_t *objects = json_object_get(json_object_get(fields->json, "objectgroup"), "objects");
    for (size_t i = 0; i < json_array_size(objects); i++) TR_TRY(add_tile_shape(map, json_array_get(objects, i), tile));
    if (!tile->shapes) return TR_OK;

    tr_triangles *triangles = &tile->shapes->triangles;
    tr_triangles_finish(triangles);
    tile->fills_its_image = tr_triangles_are_a_box(triangles) && tr_vec3_equal(triangles->low, (tr_vec3){0, 0, 0}) &&
                            triangles->high.x == tile->size.x && triangles->high.y == tile->size.y;
    return TR_OK;
}

static tr_point anchor_of(const char *alignment) {
    if (!*alignment || strcmp(alignment, "unspecified") == 0) return (tr_point){0, 1};
    double x = strstr(alignment, "left") ? 0 : strstr(alignment, "right") ? 1 : 0.5;
    return (tr_point){x, strstr(alignment, "top") ? 0 : strstr(alignment, "bottom") ? 1 : 0.5};
}

static tr_status read_tileset(tr_tiled *map, const json_t *json, tr_tileset *tileset) {
    tr_fields fields = tr_fields_of(json, map->error),
              offset = {.json = json_object_get(json, "tileoffset"), .error = map->error};
    tr_fields_require(&fields, "tilewidth");
    tr_fields_require(&fields, "tileheight");
    tileset->plain.size.x = fmax(tr_fields_number(&fields, "tilewidth", 1), 1);
    tileset->plain.size.y = fmax(tr_fields_number(&fields, "tileheight", 1), 1);
    tileset->anchor = anchor_of(tr_fields_text(&fields, "objectalignment"));
    tileset->fits_to_grid = strcmp(tr_fields_text(&fields, "tilerendersize"), "grid") == 0;
    tileset->keeps_aspect = strcmp(tr_fields_text(&fields, "fillmode"), "preserve-aspect-fit") == 0;
    const json_t *tiles = tr_fields_array(&fields, "tiles");
    TR_TRY(fields.status);
    tileset->offset.x = tr_fields_number(&offset, "x", 0);
    tileset->offset.y = tr_fields_number(&offset, "y", 0);
    TR_TRY(offset.status);
    for (size_t i = 0; i < json_array_size(tiles); i++) {
        tr_fields entry = tr_fields_of(json_array_get(tiles, i), map->error);
        tr_fields_require(&entry, "id");
        uint32_t id = tr_fields_whole(&entry, "id", 0);
        tr_tile tile = tileset->plain;
        if (read_tile(map, &entry, &tile) != TR_OK) return tr_fail_within(map->error, TR_ERR_INVALID, "tile %u", id);
        tr_u64_map_put(&tileset->tiles_by_id, id, tileset->tiles.count);
        tr_vector_push(&tileset->tiles, tile);
    }
    return TR_OK;
}

static tr_status open_tileset(tr_tiled *map, tr_tileset_use *use) {
    const char *source = tr_json_text_at(use->json, "source"), *path = NULL;
    const json_t *json = use->json;
    if (*source && tr_tiled_read_file(map, use->path, source, &json, &path) != TR_OK)
        return tr_fail_within(map->error, TR_ERR_INVALID, "tileset");
    use->tileset = path ? tr_string_map_get(&map->tilesets_by_path, path) : NULL;
    if (use->tileset) return TR_OK;

    use->tileset = tr_alloc(1, sizeof *use->tileset);
    tr_vector_push(&map->tilesets, use->tileset);
    if (path) tr_string_map_add(&map->tilesets_by_path, path, use->tileset);
    if (read_tileset(map, json, use->tileset) == TR_OK) return TR_OK;
    return tr_fail_within(map->error, TR_ERR_INVALID, "tileset \"%.100s\"",
                          *source ? source : tr_json_text_at(json, "name"));
}

static int compare_uses(const void *a, const void *b) {
    uint32_t first = ((const tr_tileset_use *)a)->first_gid, second = ((const tr_tileset_use *)b)->first_gid;
    return (first > second) - (first < second);
}

tr_status tr_tiled_open_tilesets(tr_tiled *map, const json_t *list) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        tr_fields entry = tr_fields_of(json_array_get(list, i), map->error);
        tr_vector_push(&map->uses,
                       ((tr_tileset_use){tr_fields_whole(&entry, "firstgid", 1), entry.json, map->path, NULL}));
        if (entry.status != TR_OK) return tr_fail_within(map->error, entry.status, "tilesets[%zu]", i);
    }
    if (map->uses.count) qsort(map->uses.items, map->uses.count, sizeof *map->uses.items, compare_uses);
    return TR_OK;
}

/* The last that starts at or before it, by bisection; or NULL. */
static tr_tileset_use *use_of(const tr_tiled *map, uint32_t id) {
    uint32_t low = 0;
    for (uint32_t high = map->uses.count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (map->uses.items[middle].first_gid <= id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low ? &map->uses.items[low - 1] : NULL;
}

tr_status tr_tiled_find_tile(tr_tiled *map, tr_tileset_use *use, uint32_t gid, const tr_tileset **tileset,
                             const tr_tile **tile) {
    uint32_t id = gid & TR_TILE_ID_MASK;
    if (!use) use = use_of(map, id);
    *tileset = &map->no_tileset;
    if (use && !use->tileset) TR_TRY(open_tileset(map, use));
    if (use) *tileset = use->tileset;
    uint32_t index = use ? tr_u64_map_get(&use->tileset->tiles_by_id, id - use->first_gid) : TR_NONE;
    *tile = index == TR_NONE ? &(*tileset)->plain : &(*tileset)->tiles.items[index];
    return TR_OK;
}

/* The axes are swapped first. */
tr_affine tr_tile_to_square(const tr_tile *tile, uint32_t gid) {
    tr_affine map = tr_affine_scale(1 / tile->size.x, 1 / tile->size.y, 1);
    if (gid & TR_TILE_SWAPS_AXES)
        map = tr_affine_multiply((tr_affine){{{0, 1, 0}, {1, 0, 0}, {0, 0, 1}, {0, 0, 0}}}, map);
    bool flips_x = gid & TR_TILE_FLIPS_X, flips_y = gid & TR_TILE_FLIPS_Y;
    map = tr_affine_multiply(tr_affine_scale(flips_x ? -1 : 1, flips_y ? -1 : 1, 1), map);
    return tr_affine_multiply(tr_affine_move(flips_x, flips_y, 0), map);
}

void tr_tiled_free_tilesets(tr_tiled *map) {
    for (uint32_t i = 0; i < map->tilesets.count; i++) {
        tr_vector_free(&map->tilesets.items[i]->tiles);
        tr_u64_map_free(&map->tilesets.items[i]->tiles_by_id);
        free(map->tilesets.items[i]);
    }
    tr_vector_free(&map->tilesets);
    tr_vector_free(&map->uses);
    tr_string_map_free(&map->tilesets_by_path);
    json_decref(map->files);
}
