#include "replication/authority/grid.h"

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

static uint32_t add_place(tr_grid *grid, uint64_t key, float z, float radius) {
    uint32_t cell_index = find_or_add_cell(grid, key);
    tr_grid_cell *cell = &grid->cells.items[cell_index];
    if (cell->count % TR_GRID_LANES == 0) add_block(grid, cell_index);

    tr_grid_layer *layer = &grid->layers[layer_of(cell)];
    if (layer->count++ == 0) *layer = (tr_grid_layer){1, radius, radius, z, z, 0, false};
    layer->radius_min = TR_MIN(layer->radius_min, radius);
    layer->radius_max = TR_MAX(layer->radius_max, radius);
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

void tr_grid_remove(tr_grid *grid, uint32_t item) {
    if (item >= grid->places.count || grid->places.items[item] == TR_NONE) return;
    uint32_t place = grid->places.items[item];
    uint32_t cell_index = grid->chains.items[place / TR_GRID_LANES].cell;
    tr_grid_cell *cell = &grid->cells.items[cell_index];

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
    uint64_t key = tr_grid_key(layer, tr_grid_coordinate(location.x * scale), tr_grid_coordinate(location.y * scale));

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
    if (place == TR_NONE) place = add_place(grid, key, location.z, radius);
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
