#include "replication/authority/grid.h"

#include <assert.h>

/* A radius spans more than one and a half cells, and at most three. */
static inline unsigned layer_for(float radius) {
    uint64_t cells = (uint64_t)(int64_t)(radius * (1.0f / (3 * TR_GRID_SMALLEST_CELL_M)));
    return TR_MIN(tr_bit_length(cells), TR_GRID_LAYERS - 1);
}

static unsigned layer_of(const tr_grid_cell *cell) {
    return (unsigned)(cell->key >> 2 * TR_GRID_AXIS_BITS);
}

void tr_grid_free(tr_grid *grid) {
    tr_vector_free(&grid->blocks);
    tr_vector_free(&grid->chains);
    tr_vector_free(&grid->cells);
    tr_vector_free(&grid->free_blocks);
    tr_vector_free(&grid->free_cells);
    tr_vector_free(&grid->dirty_cells);
    tr_vector_free(&grid->teleported);
    tr_vector_free(&grid->places);
    tr_u64_map_free(&grid->cell_by_key);
}

static uint32_t find_or_add_cell(tr_grid *grid, uint64_t key) {
    uint32_t index = tr_u64_map_get(&grid->cell_by_key, key);
    if (index != TR_NONE) return index;
    if (grid->free_cells.count == 0) {
        tr_vector_push(&grid->cells, (tr_grid_cell){0});
        tr_vector_reserve(&grid->free_cells, grid->cells.capacity);
        tr_vector_reserve(&grid->dirty_cells, grid->cells.capacity);
        tr_vector_push(&grid->free_cells, grid->cells.count - 1);
    }
    index = tr_vector_pop(&grid->free_cells);
    grid->cells.items[index].key = key;
    grid->cells.items[index].first_block = TR_NONE;
    tr_u64_map_put(&grid->cell_by_key, key, index);
    return index;
}

/* An empty lane's x is NaN, which fails every test. */
static void add_block(tr_grid *grid, uint32_t cell_index) {
    if (grid->free_blocks.count == 0) {
        tr_vector_reserve_lines(&grid->blocks, grid->blocks.count + 1);
        grid->blocks.items[grid->blocks.count++] = (tr_grid_block){0};
        tr_vector_push(&grid->chains, (tr_grid_chain){0});
        tr_vector_reserve(&grid->free_blocks, grid->blocks.capacity);
        tr_vector_push(&grid->free_blocks, grid->blocks.count - 1);
    }
    tr_grid_cell *cell = &grid->cells.items[cell_index];
    uint32_t index = tr_vector_pop(&grid->free_blocks);
    tr_grid_block *block = &grid->blocks.items[index];
    for (unsigned lane = 0; lane < TR_GRID_LANES; lane++) block->x[lane] = NAN;
    grid->chains.items[index] = (tr_grid_chain){cell->first_block, cell_index};
    cell->first_block = index;
}

static uint32_t add_place(tr_grid *grid, unsigned layer_index, int32_t x, int32_t y, float z, float radius) {
    uint32_t cell_index = find_or_add_cell(grid, tr_grid_key(layer_index, x, y));
    tr_grid_cell *cell = &grid->cells.items[cell_index];
    if (cell->count % TR_GRID_LANES == 0) add_block(grid, cell_index);

    tr_grid_layer *layer = &grid->layers[layer_index];
    if (layer->count++ == 0) *layer = (tr_grid_layer){1, radius, radius, z, z, x, x, y, y, 0, false};
    layer->x_min = TR_MIN(layer->x_min, x);
    layer->x_max = TR_MAX(layer->x_max, x);
    layer->y_min = TR_MIN(layer->y_min, y);
    layer->y_max = TR_MAX(layer->y_max, y);
    layer->radius_min = TR_MIN(layer->radius_min, radius);
    layer->radius_max = TR_MAX(layer->radius_max, radius);
    grid->used_layers |= 1u << layer_index;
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

void tr_grid_remove(tr_grid *grid, uint32_t item) {
    if (item >= grid->places.count || grid->places.items[item] == TR_NONE) return;
    uint32_t place = grid->places.items[item];
    uint32_t cell_index = grid->chains.items[place / TR_GRID_LANES].cell;
    tr_grid_cell *cell = &grid->cells.items[cell_index];

    assert(cell->count > 0 && grid->blocks.items[place / TR_GRID_LANES].item[place % TR_GRID_LANES] == item);
    tr_grid_block *first = &grid->blocks.items[cell->first_block];
    unsigned last = --cell->count % TR_GRID_LANES;
    fill_place(grid, place, first->item[last], tr_lane_location(first, last), first->radius[last], first->step[last]);
    first->x[last] = NAN;
    grid->places.items[item] = TR_NONE;

    if (--grid->layers[layer_of(cell)].count == 0) grid->used_layers &= ~(1u << layer_of(cell));
    if (last > 0) return;
    tr_vector_push(&grid->free_blocks, cell->first_block);
    cell->first_block = grid->chains.items[cell->first_block].next;
    if (cell->count > 0) return;
    tr_u64_map_remove(&grid->cell_by_key, cell->key);
    tr_vector_push(&grid->free_cells, cell_index);
}

static inline void mark_dirty(tr_grid *grid, tr_grid_layer *layer, uint32_t cell_index, float step) {
    tr_grid_cell *cell = &grid->cells.items[cell_index];
    layer->dirty = true;
    if (step > layer->step_max && !isinf(step)) {
        layer->step_max = step;
        grid->step_max = TR_MAX(grid->step_max, step);
    }
    if (!cell->dirty) tr_vector_push(&grid->dirty_cells, cell_index);
    cell->dirty = true;
    cell->teleported_into |= isinf(step) != 0;
}

bool tr_grid_put(tr_grid *grid, uint32_t item, tr_vec3 location, float radius) {
    while (grid->places.count <= item) tr_vector_push(&grid->places, TR_NONE);
    unsigned layer = layer_for(radius);
    float size = tr_grid_cell_size(layer), step = INFINITY;
    double scale = tr_grid_cells_per_m(layer);
    int32_t x = tr_grid_coordinate(location.x * scale), y = tr_grid_coordinate(location.y * scale);
    uint64_t key = tr_grid_key(layer, x, y);

    uint32_t place = grid->places.items[item];
    if (place != TR_NONE) {
        const tr_grid_block *block = &grid->blocks.items[place / TR_GRID_LANES];
        unsigned lane = place % TR_GRID_LANES;
        step = block->step[lane] + tr_vec3_distance(location, tr_lane_location(block, lane));
        if (step > size || block->radius[lane] != radius) step = INFINITY;
        if (isinf(step) || grid->cells.items[grid->chains.items[place / TR_GRID_LANES].cell].key != key) {
            tr_grid_remove(grid, item);
            place = TR_NONE;
        }
    }
    if (place == TR_NONE) place = add_place(grid, layer, x, y, location.z, radius);
    grid->layers[layer].z_min = TR_MIN(grid->layers[layer].z_min, location.z);
    grid->layers[layer].z_max = TR_MAX(grid->layers[layer].z_max, location.z);
    fill_place(grid, place, item, location, radius, step);
    mark_dirty(grid, &grid->layers[layer], grid->chains.items[place / TR_GRID_LANES].cell, step);
    if (isinf(step)) tr_vector_push(&grid->teleported, item);
    return isinf(step);
}

void tr_grid_end_tick(tr_grid *grid) {
    while (grid->dirty_cells.count) {
        tr_grid_cell *cell = &grid->cells.items[tr_vector_pop(&grid->dirty_cells)];
        cell->dirty = cell->teleported_into = false;
        for (uint32_t at = cell->first_block; at != TR_NONE; at = grid->chains.items[at].next) {
            memset(grid->blocks.items[at].step, 0, sizeof grid->blocks.items[at].step);
        }
    }
    for (unsigned layer = 0; layer < TR_GRID_LAYERS; layer++) {
        grid->layers[layer].dirty = false;
        grid->layers[layer].step_max = 0;
    }
    grid->travel_m += grid->step_max;
    grid->step_max = 0;
    grid->teleported.count = 0;
}

/* Queries. */

enum { PENDING_MAX = 48 };

typedef struct grid_walk {
    const tr_grid *grid;
    tr_vec3 viewer;
    float step;
    tr_block_visitor visit;
    void *user;
    uint32_t pending[PENDING_MAX], pending_count; /* the next block of each cell that has been found, being fetched */
} grid_walk;

bool tr_grid_is_teleport(const tr_grid *grid, float step) {
    return grid->used_layers && !(step <= tr_grid_cell_size((unsigned)__builtin_ctz(grid->used_layers)));
}

static inline void queue_block(grid_walk *walk, uint32_t block) {
    walk->pending[walk->pending_count++] = block;
    tr_prefetch(&walk->grid->blocks.items[block], sizeof(tr_grid_block));
    tr_prefetch_line(&walk->grid->chains.items[block]);
}

/* Follows many chains at once, because along a single one each fetch would have to wait for the last. */
static void follow_chains(grid_walk *walk) {
    while (walk->pending_count) {
        uint32_t count = walk->pending_count;
        walk->pending_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            uint32_t block = walk->pending[i], next = walk->grid->chains.items[block].next;
            if (next != TR_NONE) queue_block(walk, next);
            walk->visit(walk->user, &walk->grid->blocks.items[block]);
        }
    }
}

/* `is_deep` says that the cell lies so far inside the view that only a teleport can have caused a crossing. */
static void walk_cell(grid_walk *walk, uint64_t key, bool is_deep) {
    const tr_grid *grid = walk->grid;
    uint32_t index = tr_u64_map_get(&grid->cell_by_key, key);
    if (index == TR_NONE) return;
    const tr_grid_cell *cell = &grid->cells.items[index];
    if (is_deep ? !cell->teleported_into : walk->step == 0 && !cell->dirty) return;
    queue_block(walk, cell->first_block);
    if (walk->pending_count == PENDING_MAX) follow_chains(walk);
}

/* Half the chord of a circle at that distance from its centre; negative if there is none. */
static double half_chord(double radius_squared, double across) {
    return radius_squared > across * across ? sqrt(radius_squared - across * across) : -1;
}

/* Lengths here are in cells. */
static void walk_layer(grid_walk *walk, unsigned layer) {
    const tr_grid_layer *bounds = &walk->grid->layers[layer];
    if (walk->step == 0 && !bounds->dirty) return;
    double scale = tr_grid_cells_per_m(layer), viewer_x = walk->viewer.x * scale, viewer_y = walk->viewer.y * scale;
    double shell = bounds->step_max + walk->step + bounds->radius_max * 2 * TR_GRID_ROUNDING;
    double reach =
        (bounds->radius_max * TR_VIEW_MARGIN + (isinf(shell) ? bounds->radius_max * TR_GRID_ROUNDING : shell)) * scale;
    double deep = TR_MAX(bounds->radius_min - shell, 0) * scale;
    double height = TR_MAX(bounds->z_max - walk->viewer.z, walk->viewer.z - bounds->z_min) * scale;

    int32_t last_y = TR_MIN(tr_grid_coordinate(viewer_y + reach), bounds->y_max);
    for (int32_t y = TR_MAX(tr_grid_coordinate(viewer_y - reach), bounds->y_min); y <= last_y; y++) {
        bool is_edge = abs(y) == TR_GRID_AXIS_MAX;
        double nearest = is_edge ? 0 : TR_MAX(TR_MAX(y - viewer_y, viewer_y - y - 1), 0);
        double half = TR_MAX(half_chord(reach * reach, nearest), 0);
        double deep_half =
            is_edge ? -1 : half_chord(deep * deep - height * height, TR_MAX(viewer_y - y, y + 1 - viewer_y));
        int32_t last_x = TR_MIN(tr_grid_coordinate(viewer_x + half), bounds->x_max);
        for (int32_t x = TR_MAX(tr_grid_coordinate(viewer_x - half), bounds->x_min); x <= last_x; x++) {
            bool is_deep = x >= viewer_x - deep_half && x + 1 <= viewer_x + deep_half && abs(x) < TR_GRID_AXIS_MAX;
            walk_cell(walk, tr_grid_key(layer, x, y), is_deep);
        }
    }
}

void tr_grid_walk(const tr_grid *grid, tr_vec3 viewer, float step, tr_block_visitor visit, void *user) {
    grid_walk walk = {.grid = grid, .viewer = viewer, .step = step, .visit = visit, .user = user};
    for (uint32_t layers = grid->used_layers; layers; layers &= layers - 1)
        walk_layer(&walk, (unsigned)__builtin_ctz(layers));
    follow_chains(&walk);
}

typedef struct crossing_test {
    tr_vec3 viewer;
    float step;
    tr_grid_visitor visit;
    void *user;
} crossing_test;

static void test_block(void *user, const tr_grid_block *block) {
    const crossing_test *test = user;
    for (unsigned first = 0; first < TR_GRID_LANES; first += TR_VECTOR_LANES) {
        tr_floats squared = tr_lanes_squared_distance(block, first, test->viewer);
        tr_floats radius = tr_lanes(&block->radius[first]), margin = radius * TR_VIEW_MARGIN;
        tr_floats shell = tr_lanes(&block->step[first]) + test->step + radius * TR_GRID_ROUNDING;
        tr_masks entered = tr_lanes_between(squared, radius - shell, radius);
        tr_masks left = (squared > margin * margin) & tr_lanes_between(squared, margin, margin + shell);
        for (unsigned lanes = tr_lane_bits(entered | left, first); lanes; lanes &= lanes - 1) {
            unsigned lane = (unsigned)__builtin_ctz(lanes);
            test->visit(test->user, block->item[lane], entered[lane - first]);
        }
    }
}

void tr_grid_find_crossings(const tr_grid *grid, tr_vec3 viewer, float step, tr_grid_visitor visit, void *user) {
    tr_grid_walk(grid, viewer, step, test_block, &(crossing_test){viewer, step, visit, user});
}
