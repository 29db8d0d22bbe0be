/* Height maps: greyscale PNG, and raw 16-bit samples. In both, the first row is the one of highest y. */
#include <png.h>

#include "base/try.h"
#include "server/tools/level/import.h"

enum { CELLS_MAX = 2048 }; /* along a side of one height field; a larger map becomes several */

typedef struct height_map {
    uint32_t columns, rows;
    uint16_t *samples;
} height_map;

static tr_status allocate(tr_import *import, height_map *map, uint64_t columns, uint64_t rows) {
    if (columns < 2 || rows < 2)
        return tr_fail(import->error, TR_ERR_RANGE, "a height map needs at least 2 by 2 samples");
    TR_TRY(tr_import_count_triangles(import, 2 * (columns - 1) * (rows - 1)));
    *map = (height_map){(uint32_t)columns, (uint32_t)rows, tr_alloc(columns * rows, sizeof(uint16_t))};
    return TR_OK;
}

/* Rows count from the lowest y here, as they do in a height field. */
static tr_status add_field(tr_import *import, const height_map *map, uint32_t column, uint32_t row, const char *path) {
    const tr_import_options *options = &import->options;
    uint32_t columns = TR_MIN(map->columns - column, CELLS_MAX + 1), rows = TR_MIN(map->rows - row, CELLS_MAX + 1);
    uint16_t *heights = tr_alloc((size_t)columns * rows, sizeof *heights), lowest = UINT16_MAX;
    for (size_t i = 0; i < rows; i++)
        memcpy(heights + i * columns, map->samples + (map->rows - 1 - row - i) * map->columns + column,
               columns * sizeof *heights);
    for (size_t i = 0; i < (size_t)columns * rows; i++) lowest = TR_MIN(lowest, heights[i]);

    float step_m = (float)(options->height_m / UINT16_MAX);
    tr_model *model = tr_import_add_model(import, "terrain");
    model->height_field =
        tr_mesh_create_height_field(heights, columns, rows, (float)options->spacing_m, step_m, import->error);
    model->triangles.low.z = model->triangles.high.z = (float)lowest * step_m;
    free(heights);
    if (!model->height_field) return TR_ERR_RANGE;
    double x = (column + (columns - (double)map->columns) / 2) * options->spacing_m;
    double y = (row + (rows - (double)map->rows) / 2) * options->spacing_m;
    tr_affine place = tr_affine_move(options->centre.x + x, options->centre.y + y, options->centre.z);
    return tr_import_add_piece(import, (tr_piece){model, place, TR_NONE, 0, tr_import_label(import, "%s", path)});
}

/* Neighbours share the samples along their edge. */
static tr_status add_fields(tr_import *import, const height_map *map, const char *path) {
    for (uint32_t row = 0; row + 1 < map->rows; row += CELLS_MAX) {
        for (uint32_t column = 0; column + 1 < map->columns; column += CELLS_MAX)
            TR_TRY(add_field(import, map, column, row, path));
    }
    return TR_OK;
}

tr_status tr_import_raw(tr_import *import, const char *path, tr_blob file) {
    uint64_t count = file.size / 2, columns = import->options.raw_columns;
    if (!columns) columns = (uint64_t)round(sqrt((double)count));
    if (file.size % 2 || !columns || count % columns || (!import->options.raw_columns && columns * columns != count)) {
        return tr_fail(import->error, TR_ERR_INVALID,
                       import->options.raw_columns
                           ? "%zu bytes are not whole rows of 16-bit samples, at that --columns"
                           : "%zu bytes are not a square of 16-bit samples; for another shape, give --columns",
                       file.size);
    }
    height_map map = {0};
    TR_TRY(allocate(import, &map, columns, count / columns));
    const uint8_t *bytes = (const uint8_t *)file.data;
    size_t high = import->options.raw_is_big_endian ? 0 : 1;
    uint64_t roughness[2] = {0};
    for (size_t i = 0; i < count; i++) {
        map.samples[i] = (uint16_t)(bytes[2 * i + high] << 8 | bytes[2 * i + 1 - high]);
        for (size_t half = 0; i > 0 && half < 2; half++)
            roughness[half] += (uint64_t)abs(bytes[2 * i + half] - bytes[2 * i - 2 + half]);
    }
    if (roughness[high] > 4 * roughness[1 - high] && roughness[1 - high] > 0)
        tr_import_note(import, "%s is very rough, as if its bytes were in the other order; see --big-endian", path);
    tr_status status = add_fields(import, &map, path);
    free(map.samples);
    return status;
}

typedef struct png_reader {
    tr_import *import;
    tr_blob rest;
    height_map map;
    uint8_t *pixels;
} png_reader;

static void take_bytes(png_structp png, png_bytep out, size_t size) {
    png_reader *reader = png_get_io_ptr(png);
    if (size > reader->rest.size) png_error(png, "it is cut short");
    memcpy(out, reader->rest.data, size);
    reader->rest = (tr_blob){reader->rest.data + size, reader->rest.size - size};
}

static void fail_png(png_structp png, const char *cause) {
    tr_fail(((png_reader *)png_get_error_ptr(png))->import->error, TR_ERR_INVALID, "the PNG is damaged: %s", cause);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, const char *cause) {
    (void)png, (void)cause;
}

/* Pixels are big-endian, with one channel or three. */
static tr_status take_samples(png_reader *reader, size_t channels) {
    height_map *map = &reader->map;
    for (size_t i = 0; i < (size_t)map->columns * map->rows; i++) {
        const uint8_t *pixel = reader->pixels + 2 * channels * i;
        if (memcmp(pixel, pixel + 2, 2 * (channels - 1)) != 0) {
            return tr_fail(reader->import->error, TR_ERR_TYPE,
                           "pixel %zu, %zu is not grey; save a height map as 16-bit greyscale", i % map->columns,
                           i / map->columns);
        }
        map->samples[i] = (uint16_t)(pixel[0] << 8 | pixel[1]);
    }
    return TR_OK;
}

/* Samples are heights and not light, so gamma and colour profiles are passed over. */
static tr_status decode(png_reader *reader, png_structp png, png_infop info, const char *path) {
    png_set_read_fn(png, reader, take_bytes);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, info);
    TR_TRY(allocate(reader->import, &reader->map, png_get_image_width(png, info), png_get_image_height(png, info)));
    if (png_get_bit_depth(png, info) < 16)
        tr_import_note(reader->import, "%s has %d bits for a sample, so slopes will have steps; 16 are better", path,
                       png_get_bit_depth(png, info));
    png_set_expand_16(png);
    png_set_strip_alpha(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);

    size_t row_size = png_get_rowbytes(png, info);
    reader->pixels = tr_alloc(reader->map.rows, row_size);
    for (int pass = 0; pass < passes; pass++) {
        for (size_t row = 0; row < reader->map.rows; row++) png_read_row(png, reader->pixels + row * row_size, NULL);
    }
    png_read_end(png, NULL);
    return take_samples(reader, png_get_channels(png, info));
}

static tr_status try_to_decode(png_reader *reader, png_structp png, png_infop info, const char *path) {
    if (setjmp(png_jmpbuf(png))) return TR_ERR_INVALID;
    return decode(reader, png, info, path);
}

tr_status tr_import_png(tr_import *import, const char *path, tr_blob file) {
    png_reader reader = {.import = import, .rest = file};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &reader, fail_png, ignore_warning);
    png_infop info = png_create_info_struct(png);
    tr_status status =
        info ? try_to_decode(&reader, png, info, path) : tr_fail(import->error, TR_ERR_STATE, "libpng cannot start");
    png_destroy_read_struct(&png, &info, NULL);
    free(reader.pixels);
    if (status == TR_OK) status = add_fields(import, &reader.map, path);
    free(reader.map.samples);
    return status;
}
