/* Reads the grid for one viewer. */
#include "replication/authority/grid.h"

/* Widens the shells, as a share of the radius, by far more than rounding can take away. */
#define ROUNDING 1e-4f

enum { SKINS_PER_CELL = 16, VECTOR_LANES = 4, BLOCKS_AHEAD = 16 };

typedef float floats __attribute__((vector_size(VECTOR_LANES * sizeof(float)), aligned(sizeof(float))));
typedef int32_t masks __attribute__((vector_size(VECTOR_LANES * sizeof(int32_t))));

typedef struct survey_query {
    const tr_grid *grid;
    tr_vec3 viewer;
    float step;
    tr_grid_visitor visit;
    void *user;
    tr_fringe *gathering; /* if set, what lies within `step` of the shells goes here, and is not visited */
    /* A ring of blocks that are being fetched, and are tested when their places are needed. */
    const tr_grid_block *waiting[BLOCKS_AHEAD];
    uint32_t found;
} survey_query;

bool tr_grid_is_jump(const tr_grid *grid, float step) {
    return grid->used_layers && !(step <= tr_grid_cell_size((unsigned)__builtin_ctz(grid->used_layers)));
}

static inline masks test_lanes(const survey_query *query, const tr_grid_block *block, unsigned first, masks *entered) {
    floats x = *(const floats *)&block->x[first] - query->viewer.x;
    floats y = *(const floats *)&block->y[first] - query->viewer.y;
    floats z = *(const floats *)&block->z[first] - query->viewer.z;
    floats squared = x * x + y * y + z * z;

    floats radius = *(const floats *)&block->radius[first], margin = radius * TR_VIEW_MARGIN;
    floats shell = *(const floats *)&block->step[first] + query->step + radius * ROUNDING;
    floats inner = radius - shell, outer = margin + shell;
    *entered = (squared <= radius * radius) & ((squared >= inner * inner) | (inner <= 0));
    return *entered | ((squared > margin * margin) & (squared <= outer * outer));
}

static void add_to_fringe(tr_fringe *fringe, const tr_grid_block *from, unsigned from_lane) {
    unsigned lane = fringe->count++ % TR_GRID_LANES;
    if (lane == 0) {
        tr_vector_push(&fringe->blocks, (tr_grid_block){0});
        for (unsigned i = 0; i < TR_GRID_LANES; i++) fringe->blocks.items[fringe->blocks.count - 1].x[i] = NAN;
    }
    tr_grid_block *to = &fringe->blocks.items[fringe->blocks.count - 1];
    to->x[lane] = from->x[from_lane];
    to->y[lane] = from->y[from_lane];
    to->z[lane] = from->z[from_lane];
    to->radius[lane] = from->radius[from_lane];
    to->item[lane] = from->item[from_lane];
}

static void gather_block(const survey_query *query, const tr_grid_block *block) {
    for (unsigned lane = 0; lane < TR_GRID_LANES; lane++) {
        float distance = tr_vec3_distance(query->viewer, (tr_vec3){block->x[lane], block->y[lane], block->z[lane]});
        float radius = block->radius[lane], shell = query->step + radius * ROUNDING;
        if (distance >= radius - shell && distance <= radius * TR_VIEW_MARGIN + shell)
            add_to_fringe(query->gathering, block, lane);
    }
}

static void test_block(const survey_query *query, const tr_grid_block *block) {
    if (query->gathering) {
        gather_block(query, block);
        return;
    }
    masks entered[2];
    masks crossed[2] = {test_lanes(query, block, 0, &entered[0]), test_lanes(query, block, VECTOR_LANES, &entered[1])};
    masks any = crossed[0] | crossed[1];
    uint64_t halves[2];
    memcpy(halves, &any, sizeof halves);
    if (__builtin_expect((halves[0] | halves[1]) == 0, 1)) return;
    for (unsigned lane = 0; lane < TR_GRID_LANES; lane++) {
        if (!crossed[lane / VECTOR_LANES][lane % VECTOR_LANES]) continue;
        query->visit(query->user, block->item[lane], entered[lane / VECTOR_LANES][lane % VECTOR_LANES]);
    }
}

/* `is_deep` says that nothing in it can have crossed by steps alone. */
static void survey_cell(survey_query *query, uint64_t key, bool is_deep) {
    const tr_grid *grid = query->grid;
    uint32_t index = tr_table_get(&grid->cell_by_key, key);
    if (index == TR_NONE) return;
    const tr_grid_cell *cell = &grid->cells.items[index];
    if (is_deep ? !cell->jumped_into : query->step == 0 && !cell->stirred) return;

    for (uint32_t at = cell->first_block; at != TR_NONE; at = grid->links.items[at].next) {
        const tr_grid_block **place = &query->waiting[query->found++ % BLOCKS_AHEAD];
        if (query->found > BLOCKS_AHEAD) test_block(query, *place);
        *place = &grid->blocks.items[at];
        tr_prefetch(*place, sizeof **place);
    }
}

/* Half the chord of a circle at that distance from its centre; negative if there is none. */
static double half_chord(double radius_squared, double across) {
    return radius_squared > across * across ? sqrt(radius_squared - across * across) : -1;
}

/* Lengths here are in cells. */
static void survey_layer(survey_query *query, unsigned layer) {
    const tr_grid_layer *bounds = &query->grid->layers[layer];
    if (query->step == 0 && !bounds->stirred) return;
    double scale = 1 / tr_grid_cell_size(layer), viewer_x = query->viewer.x * scale, viewer_y = query->viewer.y * scale;
    double shell = bounds->step_max + query->step + bounds->radius_max * 2 * ROUNDING;
    double reach =
        (bounds->radius_max * TR_VIEW_MARGIN + (isinf(shell) ? bounds->radius_max * ROUNDING : shell)) * scale;
    double deep = TR_MAX(bounds->radius_min - shell, 0) * scale;
    double height = TR_MAX(bounds->z_max - query->viewer.z, query->viewer.z - bounds->z_min) * scale;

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
            survey_cell(query, tr_grid_key(layer, x, y), is_deep);
        }
    }
}

static void survey(survey_query *query) {
    for (uint32_t layers = query->grid->used_layers; layers; layers &= layers - 1) {
        survey_layer(query, (unsigned)__builtin_ctz(layers));
    }
    for (uint32_t i = query->found - TR_MIN(query->found, BLOCKS_AHEAD); i < query->found; i++) {
        test_block(query, query->waiting[i % BLOCKS_AHEAD]);
    }
}

void tr_grid_survey(const tr_grid *grid, tr_vec3 viewer, float step, tr_grid_visitor visit, void *user) {
    survey(&(survey_query){.grid = grid, .viewer = viewer, .step = step, .visit = visit, .user = user});
}

void tr_grid_survey_resting(const tr_grid *grid, tr_fringe *fringe, tr_vec3 viewer, float step, tr_grid_visitor visit,
                            void *user) {
    if (!grid->used_layers) {
        fringe->skin = 0;
        return;
    }
    float skin = tr_grid_cell_size((unsigned)__builtin_ctz(grid->used_layers)) / SKINS_PER_CELL;
    if (grid->stirred_cells.count || step > skin / 2) {
        fringe->skin = 0;
        tr_grid_survey(grid, viewer, step, visit, user);
        return;
    }
    if (step == 0) return;
    if (fringe->skin == 0 || tr_vec3_distance(viewer, fringe->anchor) > fringe->skin) {
        fringe->blocks.count = fringe->count = 0;
        fringe->anchor = viewer;
        fringe->skin = skin;
        survey(&(survey_query){.grid = grid, .viewer = viewer, .step = skin, .gathering = fringe});
    }
    survey_query query = {.viewer = viewer, .step = step, .visit = visit, .user = user};
    tr_prefetch(fringe->blocks.items, fringe->blocks.count * sizeof(tr_grid_block));
    for (uint32_t i = 0; i < fringe->blocks.count; i++) test_block(&query, &fringe->blocks.items[i]);
}
