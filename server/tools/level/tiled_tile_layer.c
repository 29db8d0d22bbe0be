/* A tile layer's cells, as walls. */
#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/byte_cursor.h"
#include "base/try.h"
#include "server/tools/level/tiled.h"

enum { GID_SIZE = 4, CELLS_MAX = 1 << 28, ZLIB_OR_GZIP = MAX_WBITS + 32 };

/* A whole layer, or a chunk of an infinite one. */
typedef struct grid {
    tr_point corner; /* in cells */
    uint32_t columns, rows;
    uint8_t *gids; /* little-endian */
    bool *is_solid;
} grid;

static bool inflate_exactly(tr_blob packed, uint8_t *out, size_t size) {
    z_stream stream = {.next_in = (const uint8_t *)packed.data, .avail_in = (uInt)packed.size, .avail_out = (uInt)size};
    stream.next_out = out;
    if (inflateInit2(&stream, ZLIB_OR_GZIP) != Z_OK) return false;
    bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
    inflateEnd(&stream);
    return is_whole;
}

static tr_status unpack(tr_blob packed, const char *compression, uint8_t *out, size_t size, tr_error *error) {
    bool fits;
    if (!*compression) {
        fits = packed.size == size;
        if (fits) memcpy(out, packed.data, size);
    } else if (strcmp(compression, "zlib") == 0 || strcmp(compression, "gzip") == 0) {
        fits = inflate_exactly(packed, out, size);
    } else if (strcmp(compression, "zstd") == 0) {
        fits = ZSTD_decompress(out, size, packed.data, packed.size) == size;
    } else {
        return tr_fail(error, TR_ERR_TYPE, "compression: \"%.32s\" is not zlib, gzip or zstd", compression);
    }
    return fits ? TR_OK
                : tr_fail(error, TR_ERR_INVALID, "its data is damaged, or is not the %zu tiles of its width and height",
                          size / GID_SIZE);
}

static tr_status read_gids(const json_t *data, const char *compression, grid *cells, tr_error *error) {
    size_t count = (size_t)cells->columns * cells->rows;
    if (json_is_string(data)) {
        tr_blob packed;
        tr_status status = tr_base64_decode(json_string_value(data), &packed, error);
        if (status == TR_OK) status = unpack(packed, compression, cells->gids, count * GID_SIZE, error);
        free(packed.data);
        return status;
    }
    if (json_array_size(data) != count)
        return tr_fail(error, TR_ERR_RANGE, "its data has %zu tiles; its width and height make %zu",
                       json_array_size(data), count);
    for (size_t i = 0; i < count; i++) {
        uint32_t gid;
        if (!tr_json_to_whole(json_array_get(data, i), &gid))
            return tr_fail(error, TR_ERR_TYPE, "data[%zu]: expected a tile's number", i);
        tr_put_uint(cells->gids + GID_SIZE * i, gid, GID_SIZE);
    }
    return TR_OK;
}

static tr_status add_piece(tr_tiled *map, const tr_tiled_layer *layer, tr_model *model, tr_affine in_layer) {
    tr_affine place = tr_affine_multiply(tr_tiled_to_world(map, layer), in_layer);
    return tr_import_add_piece(map->import, (tr_piece){model, place, TR_NONE, layer->shape_props, layer->label});
}

/* A tile's image stands on the bottom left corner of its cell, whatever its size. */
static tr_affine image_in_cell(const tr_tiled *map, const tr_tileset *tileset, const tr_tile *tile, uint32_t gid) {
    bool is_swapped = gid & TR_TILE_SWAPS_AXES;
    tr_point box = tileset->fits_to_grid ? map->cell : tile->size;
    tr_point scale = {box.x / tile->size.x, box.y / tile->size.y};
    if (tileset->keeps_aspect) scale.x = scale.y = fmin(scale.x, scale.y);
    tr_point size = {tile->size.x * scale.x, tile->size.y * scale.y};
    if (is_swapped) {
        size = (tr_point){size.y, size.x};
        box = (tr_point){box.y, box.x};
    }
    double x = (box.x - size.x) / 2 + tileset->offset.x * scale.x;
    double y = map->cell.y - (box.y + size.y) / 2 + tileset->offset.y * scale.y;
    return tr_affine_multiply(tr_affine_move(x, y, 0), tr_affine_scale(size.x, size.y, 1));
}

static bool is_the_cell(const tr_tiled *map, const tr_affine *image) {
    return image->columns[0][0] == map->cell.x && image->columns[1][1] == map->cell.y && image->columns[3][0] == 0 &&
           image->columns[3][1] == 0;
}

/* A tile with shapes of its own blocks with those. Any other fills its cell, if it or its layer is for collision. */
static tr_status add_cell(tr_tiled *map, const tr_tiled_layer *layer, grid *cells, size_t index) {
    tr_byte_cursor in = {.at = cells->gids + GID_SIZE * index, .left = GID_SIZE};
    uint32_t gid = (uint32_t)tr_take_uint(&in, GID_SIZE);
    if (!(gid & TR_TILE_ID_MASK)) return TR_OK;
    const tr_tileset *tileset;
    const tr_tile *tile;
    TR_TRY(tr_tiled_find_tile(map, NULL, gid, &tileset, &tile));
    if (!tr_tile_blocks(tile, layer->blocking)) return TR_OK;

    tr_affine image = image_in_cell(map, tileset, tile, gid);
    cells->is_solid[index] = !tile->shapes || (tile->fills_its_image && is_the_cell(map, &image));
    if (cells->is_solid[index]) return TR_OK;
    size_t column = index % cells->columns, row = index / cells->columns;
    tr_affine cell = tr_affine_move((cells->corner.x + (double)column) * map->cell.x,
                                    (cells->corner.y + (double)row) * map->cell.y, 0);
    return add_piece(map, layer, tile->shapes,
                     tr_affine_multiply(cell, tr_affine_multiply(image, tr_tile_to_square(tile, gid))));
}

/* Greedy meshing: from the first solid cell as far right as it goes, and then down while whole rows are solid. */
static tr_point take_rectangle(grid *cells, uint32_t column, uint32_t row) {
    bool *first = cells->is_solid + (size_t)row * cells->columns + column;
    uint32_t width = 1, height = 0;
    while (column + width < cells->columns && first[width]) width++;
    for (bool *line = first; row + height < cells->rows && !memchr(line, false, width); line += cells->columns) {
        memset(line, false, width);
        height++;
    }
    return (tr_point){width, height};
}

static tr_status add_cells(tr_tiled *map, const tr_tiled_layer *layer, grid *cells) {
    size_t count = (size_t)cells->columns * cells->rows;
    for (size_t i = 0; i < count; i++) TR_TRY(add_cell(map, layer, cells, i));
    for (size_t i = 0; i < count; i++) {
        if (!cells->is_solid[i]) continue;
        uint32_t column = (uint32_t)(i % cells->columns), row = (uint32_t)(i / cells->columns);
        tr_point size = take_rectangle(cells, column, row);
        tr_affine corner =
            tr_affine_move((cells->corner.x + column) * map->cell.x, (cells->corner.y + row) * map->cell.y, 0);
        TR_TRY(add_piece(map, layer, tr_import_cube(map->import),
                         tr_affine_multiply(corner, tr_affine_scale(size.x * map->cell.x, size.y * map->cell.y, 1))));
    }
    return TR_OK;
}

static tr_status add_grid(tr_tiled *map, const tr_tiled_layer *layer, const json_t *json, const char *compression) {
    tr_fields fields = tr_fields_of(json, map->error);
    tr_fields_require(&fields, "data");
    grid cells = {.columns = tr_fields_whole(&fields, "width", map->columns)};
    cells.rows = tr_fields_whole(&fields, "height", map->rows);
    cells.corner.x = tr_fields_number(&fields, "x", 0);
    cells.corner.y = tr_fields_number(&fields, "y", 0);
    TR_TRY(fields.status);
    uint64_t count = (uint64_t)cells.columns * cells.rows;
    if (count > CELLS_MAX) return tr_fail(map->error, TR_ERR_LIMIT, "it has over %d cells", CELLS_MAX);
    TR_TRY(tr_source_files_spend(&map->import->files, count * (GID_SIZE + 1), map->error));

    cells.gids = tr_alloc(count + 1, GID_SIZE);
    cells.is_solid = tr_alloc(count + 1, sizeof *cells.is_solid);
    tr_status status = read_gids(json_object_get(json, "data"), compression, &cells, map->error);
    if (status == TR_OK) status = add_cells(map, layer, &cells);
    free(cells.gids);
    free(cells.is_solid);
    return status;
}

tr_status tr_tiled_add_tile_layer(tr_tiled *map, const json_t *json, const tr_tiled_layer *layer) {
    if (layer->blocking == TR_BLOCKING_NO) return TR_OK;
    tr_fields fields = tr_fields_of(json, map->error);
    const char *compression = tr_fields_text(&fields, "compression");
    const json_t *chunks = tr_fields_array(&fields, "chunks");
    TR_TRY(fields.status);
    if (!chunks) return add_grid(map, layer, json, compression);
    for (size_t i = 0; i < json_array_size(chunks); i++) {
        tr_status status = add_grid(map, layer, json_array_get(chunks, i), compression);
        if (status != TR_OK) return tr_fail_within(map->error, status, "chunks[%zu]", i);
    }
    return TR_OK;
}
