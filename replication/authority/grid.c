#include "replication/authority/grid.h"

#include "proto/bits.h"

#define SMALLEST_CELL_M 8.0f
/* Widens the shells, as a share of the radius, by far more than rounding can take away. */
#define ROUNDING 1e-4f

enum { COORDINATE_BITS = 28, COORDINATE_MAX = (1 << (COORDINATE_BITS - 1)) - 1, VECTOR_LANES = 4 };

static float cell_size(unsigned layer) {
    return SMALLEST_CELL_M * (float)(1u << layer);
}

/* A radius spans more than one cell and at most two. */
static unsigned layer_for(float radius) {
    uint64_t cells = (uint64_t)(radius * (0.9999f / (2 * SMALLEST_CELL_M)));
    return TR_MIN(tr_bit_length(cells), TR_GRID_LAYERS - 1);
}

static inline int32_t coordinate(double metres, double cells_per_m) {
    double cells = TR_CLAMP(metres * cells_per_m, -COORDINATE_MAX, COORDINATE_MAX);
    int32_t whole = (int32_t)cells;
    return whole - (cells < whole);
}

static uint64_t cell_key(unsigned layer, int32_t x, int32_t y) {
    return (uint64_t)layer << 2 * COORDINATE_BITS | tr_low_bits((uint32_t)x, COORDINATE_BITS) << COORDINATE_BITS |
           tr_low_bits((uint32_t)y, COORDINATE_BITS);
}

static unsigned layer_of(const tr_grid_cell *cell) {
    return (unsigned)(cell->key >> 2 * COORDINATE_BITS);
}

void tr_grid_free(tr_grid *grid) {
    tr_vector_free(&grid->blocks);
    tr_vector_free(&grid->cells);
    tr_vector_free(&grid->free_blocks);
    tr_vector_free(&grid->free_cells);
    tr_vector_free(&grid->stirred_cells);
    tr_vector_free(&grid->places);
    tr_table_free(&grid->cell_by_key);
}

static uint32_t find_or_add_cell(tr_grid *grid, uint64_t key) {
    uint32_t index = tr_table_get(&grid->cell_by_key, key);
    if (index != TR_NONE) return index;
    if (grid->free_cells.count == 0) {
        tr_vector_push(&grid->cells, (tr_grid_cell){0});
        tr_vector_reserve(&grid->free_cells, grid->cells.capacity);
        tr_vector_reserve(&grid->stirred_cells, grid->cells.capacity);
        tr_vector_push(&grid->free_cells, grid->cells.count - 1);
    }
    index = tr_vector_pop(&grid->free_cells);
    grid->cells.items[index].key = key;
    grid->cells.items[index].first_block = TR_NONE;
    tr_table_put(&grid->cell_by_key, key, index);
    return index;
}

/* An empty lane's x is NaN, which fails every test. */
static void add_block(tr_grid *grid, uint32_t cell_index) {
    if (grid->free_blocks.count == 0) {
        tr_vector_push(&grid->blocks, (tr_grid_block){0});
        tr_vector_reserve(&grid->free_blocks, grid->blocks.capacity);
        tr_vector_push(&grid->free_blocks, grid->blocks.count - 1);
    }
    tr_grid_cell *cell = &grid->cells.items[cell_index];
    uint32_t index = tr_vector_pop(&grid->free_blocks);
    tr_grid_block *block = &grid->blocks.items[index];
    for (unsigned lane = 0; lane < TR_GRID_LANES; lane++) block->x[lane] = NAN;
    block->next = cell->first_block;
    block->cell = cell_index;
    block->key = cell->key;
    cell->first_block = index;
}

static uint32_t add_place(tr_grid *grid, uint64_t key, float radius) {
    uint32_t cell_index = find_or_add_cell(grid, key);
    tr_grid_cell *cell = &grid->cells.items[cell_index];
    if (cell->count % TR_GRID_LANES == 0) add_block(grid, cell_index);

    tr_grid_layer *layer = &grid->layers[layer_of(cell)];
    layer->radius_max = layer->count++ ? TR_MAX(layer->radius_max, radius) : radius;
    grid->used_layers |= 1u << layer_of(cell);
    return cell->first_block * TR_GRID_LANES + cell->count++ % TR_GRID_LANES;
}

static inline void fill_place(tr_grid *grid, uint32_t place, uint32_t item, tr_vec3 location, float radius,
                              float step) {
    tr_grid_block *block = &grid->blocks.items[place / TR_GRID_LANES];
    unsigned lane = place % TR_GRID_LANES;
    block->x[lane] = location.x;
    block->y[lane] = location.y;
    block->z[lane] = location.z;
    block->radius[lane] = radius;
    block->step[lane] = step;
    block->item[lane] = item;
    grid->places.items[item] = place;
}

static tr_vec3 location_in(const tr_grid_block *block, unsigned lane) {
    return (tr_vec3){block->x[lane], block->y[lane], block->z[lane]};
}

void tr_grid_remove(tr_grid *grid, uint32_t item) {
    if (item >= grid->places.count || grid->places.items[item] == TR_NONE) return;
    uint32_t place = grid->places.items[item];
    uint32_t cell_index = grid->blocks.items[place / TR_GRID_LANES].cell;
    tr_grid_cell *cell = &grid->cells.items[cell_index];

    tr_grid_block *first = &grid->blocks.items[cell->first_block];
    unsigned last = --cell->count % TR_GRID_LANES;
    fill_place(grid, place, first->item[last], location_in(first, last), first->radius[last], first->step[last]);
    first->x[last] = NAN;
    grid->places.items[item] = TR_NONE;

    if (--grid->layers[layer_of(cell)].count == 0) grid->used_layers &= ~(1u << layer_of(cell));
    if (last > 0) return;
    tr_vector_push(&grid->free_blocks, cell->first_block);
    cell->first_block = first->next;
    if (cell->count > 0) return;
    tr_table_remove(&grid->cell_by_key, cell->key);
    tr_vector_push(&grid->free_cells, cell_index);
}

static void stir(tr_grid *grid, tr_grid_layer *layer, uint32_t cell_index, float step) {
    tr_grid_cell *cell = &grid->cells.items[cell_index];
    layer->stirred = true;
    if (step > layer->step_max && !isinf(step)) layer->step_max = step;
    if (!cell->stirred) tr_vector_push(&grid->stirred_cells, cell_index);
    cell->stirred = true;
}

bool tr_grid_put(tr_grid *grid, uint32_t item, tr_vec3 location, float radius) {
    while (grid->places.count <= item) tr_vector_push(&grid->places, TR_NONE);
    unsigned layer = layer_for(radius);
    float size = cell_size(layer), step = INFINITY;
    double cells_per_m = 1 / size;
    uint64_t key = cell_key(layer, coordinate(location.x, cells_per_m), coordinate(location.y, cells_per_m));

    uint32_t place = grid->places.items[item];
    if (place != TR_NONE) {
        const tr_grid_block *block = &grid->blocks.items[place / TR_GRID_LANES];
        unsigned lane = place % TR_GRID_LANES;
        step = block->step[lane] + tr_vec3_distance(location, location_in(block, lane));
        if (step > size || block->radius[lane] != radius) step = INFINITY;
        if (isinf(step) || block->key != key) {
            tr_grid_remove(grid, item);
            place = TR_NONE;
        }
    }
    if (place == TR_NONE) place = add_place(grid, key, radius);
    fill_place(grid, place, item, location, radius, step);
    stir(grid, &grid->layers[layer], grid->blocks.items[place / TR_GRID_LANES].cell, step);
    return isinf(step);
}

void tr_grid_settle(tr_grid *grid) {
    while (grid->stirred_cells.count) {
        tr_grid_cell *cell = &grid->cells.items[tr_vector_pop(&grid->stirred_cells)];
        cell->stirred = false;
        for (uint32_t at = cell->first_block; at != TR_NONE; at = grid->blocks.items[at].next) {
            memset(grid->blocks.items[at].step, 0, sizeof grid->blocks.items[at].step);
        }
    }
    for (unsigned layer = 0; layer < TR_GRID_LAYERS; layer++) {
        grid->layers[layer].stirred = false;
        grid->layers[layer].step_max = 0;
    }
}

bool tr_grid_is_jump(const tr_grid *grid, float step) {
    return grid->used_layers && !(step <= cell_size((unsigned)__builtin_ctz(grid->used_layers)));
}

typedef float floats __attribute__((vector_size(VECTOR_LANES * sizeof(float)), aligned(sizeof(float))));
typedef int32_t masks __attribute__((vector_size(VECTOR_LANES * sizeof(int32_t))));

typedef struct survey_query {
    tr_vec3 viewer;
    float step;
    tr_grid_visitor visit;
    void *user;
} survey_query;

static inline void survey_lanes(const survey_query *survey, const tr_grid_block *block, unsigned first) {
    floats x = *(const floats *)&block->x[first] - survey->viewer.x;
    floats y = *(const floats *)&block->y[first] - survey->viewer.y;
    floats z = *(const floats *)&block->z[first] - survey->viewer.z;
    floats squared = x * x + y * y + z * z;

    floats radius = *(const floats *)&block->radius[first], margin = radius * TR_VIEW_MARGIN;
    floats shell = *(const floats *)&block->step[first] + survey->step + radius * ROUNDING;
    floats inner = radius - shell, outer = margin + shell;
    masks entered = (squared <= radius * radius) & ((squared >= inner * inner) | (inner <= 0));
    masks crossed = entered | ((squared > margin * margin) & (squared <= outer * outer));

    uint64_t halves[2];
    memcpy(halves, &crossed, sizeof halves);
    if (__builtin_expect((halves[0] | halves[1]) == 0, 1)) return;
    for (unsigned lane = 0; lane < VECTOR_LANES; lane++) {
        if (crossed[lane]) survey->visit(survey->user, block->item[first + lane], entered[lane]);
    }
}

static void survey_cell(const tr_grid *grid, const survey_query *survey, uint64_t key) {
    uint32_t index = tr_table_get(&grid->cell_by_key, key);
    if (index == TR_NONE || (survey->step == 0 && !grid->cells.items[index].stirred)) return;
    for (uint32_t at = grid->cells.items[index].first_block; at != TR_NONE; at = grid->blocks.items[at].next) {
        for (unsigned first = 0; first < TR_GRID_LANES; first += VECTOR_LANES) {
            survey_lanes(survey, &grid->blocks.items[at], first);
        }
    }
}

static void survey_layer(const tr_grid *grid, const survey_query *survey, unsigned layer) {
    const tr_grid_layer *info = &grid->layers[layer];
    if (survey->step == 0 && !info->stirred) return;
    float size = cell_size(layer);
    double reach =
        info->radius_max * (TR_VIEW_MARGIN + ROUNDING) + info->step_max + (isinf(survey->step) ? 0 : survey->step);
    double cells_per_m = 1 / size;
    double viewer_x = survey->viewer.x, viewer_y = survey->viewer.y;

    int32_t last_y = coordinate(viewer_y + reach, cells_per_m);
    for (int32_t y = coordinate(viewer_y - reach, cells_per_m); y <= last_y; y++) {
        /* The outermost rows hold everything beyond them too. */
        double across = TR_MAX(y * (double)size - viewer_y, viewer_y - (y + 1.0) * size);
        if (across < 0 || abs(y) == COORDINATE_MAX) across = 0;
        double half_chord = sqrt(TR_MAX(reach * reach - across * across, 0));
        int32_t last_x = coordinate(viewer_x + half_chord, cells_per_m);
        for (int32_t x = coordinate(viewer_x - half_chord, cells_per_m); x <= last_x; x++) {
            survey_cell(grid, survey, cell_key(layer, x, y));
        }
    }
}

void tr_grid_survey(const tr_grid *grid, tr_vec3 viewer, float step, tr_grid_visitor visit, void *user) {
    survey_query survey = {viewer, step, visit, user};
    for (uint32_t layers = grid->used_layers; layers; layers &= layers - 1) {
        survey_layer(grid, &survey, (unsigned)__builtin_ctz(layers));
    }
}
