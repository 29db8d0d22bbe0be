/* Reads the grid for one viewer. */
#include "replication/authority/grid.h"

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

/* Side by side, since along one chain each fetch would have to wait for the last. */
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

/* `is_deep` says that nothing in it can have crossed by steps alone. */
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

    for (int32_t y = tr_grid_coordinate(viewer_y - reach), last_y = tr_grid_coordinate(viewer_y + reach); y <= last_y;
         y++) {
        bool is_edge = abs(y) == TR_GRID_AXIS_MAX;
        double nearest = is_edge ? 0 : TR_MAX(TR_MAX(y - viewer_y, viewer_y - y - 1), 0);
        double half = TR_MAX(half_chord(reach * reach, nearest), 0);
        double deep_half =
            is_edge ? -1 : half_chord(deep * deep - height * height, TR_MAX(viewer_y - y, y + 1 - viewer_y));
        for (int32_t x = tr_grid_coordinate(viewer_x - half), last_x = tr_grid_coordinate(viewer_x + half); x <= last_x;
             x++) {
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
