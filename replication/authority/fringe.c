#include "replication/authority/fringe.h"

enum {
    SKINS_PER_CELL = 16,
    TICKS_MIN = 3,    /* a fringe that serves for fewer does not repay its gathering */
    JUMPERS_MAX = 64, /* every viewer looks at each of them; for more, the cells are quicker */
    SUSPECTS_MAX = 64,
};

typedef enum zone { ZONE_INSIDE, ZONE_MARGIN, ZONE_OUTSIDE } zone;

typedef struct fringe_survey {
    tr_fringe *fringe;
    const tr_grid *grid;
    tr_vec3 viewer;
    float step, drift; /* since the gathering, and with this tick's */
    tr_grid_visitor visit;
    void *user;
} fringe_survey;

void tr_fringe_free(tr_fringe *fringe) {
    tr_vector_free(&fringe->blocks);
}

/* Gives its zone. */
static inline zone copy_item(const fringe_survey *survey, uint32_t index, const tr_grid_block *from, unsigned lane) {
    tr_fringe_block *to = &survey->fringe->blocks.items[index / TR_GRID_LANES];
    tr_vec3 location = tr_lane_location(from, lane);
    float radius = from->radius[lane];
    index %= TR_GRID_LANES;
    to->copy.x[index] = location.x;
    to->copy.y[index] = location.y;
    to->copy.z[index] = location.z;
    to->copy.radius[index] = radius;
    to->copy.step[index] = survey->drift;
    to->copy.item[index] = from->item[lane];
    return to->zones[index] = !tr_within(survey->viewer, location, radius) +
                              !tr_within(survey->viewer, location, radius * TR_VIEW_MARGIN);
}

static void add_item(const fringe_survey *survey, const tr_grid_block *from, unsigned lane) {
    tr_fringe *fringe = survey->fringe;
    if (fringe->count % TR_GRID_LANES == 0) {
        tr_vector_push(&fringe->blocks, (tr_fringe_block){0});
        for (unsigned i = 0; i < TR_GRID_LANES; i++) fringe->blocks.items[fringe->blocks.count - 1].copy.x[i] = NAN;
    }
    copy_item(survey, fringe->count++, from, lane);
}

static inline unsigned lanes_in_fringe(const tr_fringe *fringe, const tr_grid_block *block) {
    unsigned lanes = 0;
    for (unsigned first = 0; first < TR_GRID_LANES; first += TR_VECTOR_LANES) {
        tr_floats radius = tr_lanes(&block->radius[first]), shell = fringe->skin + radius * TR_GRID_ROUNDING;
        tr_floats squared = tr_lanes_squared_distance(block, first, fringe->anchor);
        lanes |= tr_lane_bits(tr_lanes_between(squared, radius - shell, radius * TR_VIEW_MARGIN + shell), first);
    }
    return lanes;
}

static void gather_block(void *user, const tr_grid_block *block) {
    const fringe_survey *survey = user;
    for (unsigned lanes = lanes_in_fringe(survey->fringe, block); lanes; lanes &= lanes - 1)
        add_item(survey, block, (unsigned)__builtin_ctz(lanes));
}

static void gather(fringe_survey *survey, float skin) {
    tr_fringe *fringe = survey->fringe;
    fringe->blocks.count = fringe->count = 0;
    fringe->anchor = survey->viewer;
    fringe->skin = skin;
    fringe->drift = survey->grid->drift + survey->grid->step_max;
    survey->drift = 0;
    tr_grid_walk(survey->grid, survey->viewer, skin, gather_block, survey);
    fringe->count_max = fringe->count + JUMPERS_MAX;
}

/* A jumper's older copy may stay. It can at worst cause a visit too many. */
static void take_jumpers(const fringe_survey *survey) {
    const tr_grid *grid = survey->grid;
    for (uint32_t i = 0; i < grid->jumpers.count; i++) {
        uint32_t item = grid->jumpers.items[i], place = grid->places.items[item], lane = place % TR_GRID_LANES;
        if (place == TR_NONE) continue;
        const tr_grid_block *block = &grid->blocks.items[place / TR_GRID_LANES];
        tr_vec3 location = tr_lane_location(block, lane);
        if (!tr_within(survey->viewer, location, 2 * (block->radius[lane] + survey->fringe->skin))) continue;
        if (tr_within(survey->viewer, location, block->radius[lane])) survey->visit(survey->user, item, true);
        if (lanes_in_fringe(survey->fringe, block) >> lane & 1) add_item(survey, block, lane);
    }
}

/* Those whose copies are too old, or too near an edge, to show that they are still in the same zone. */
static inline unsigned suspect_lanes(const fringe_survey *survey, const tr_grid_block *copy) {
    unsigned lanes = 0;
    for (unsigned first = 0; first < TR_GRID_LANES; first += TR_VECTOR_LANES) {
        tr_floats squared = tr_lanes_squared_distance(copy, first, survey->viewer);
        tr_floats radius = tr_lanes(&copy->radius[first]), margin = radius * TR_VIEW_MARGIN;
        tr_floats doubt = survey->drift + survey->step - tr_lanes(&copy->step[first]) + radius * TR_GRID_ROUNDING;
        lanes |= tr_lane_bits(tr_lanes_between(squared, radius - doubt, radius + doubt) |
                                  tr_lanes_between(squared, margin - doubt, margin + doubt),
                              first);
    }
    return lanes;
}

static inline void refresh(const fringe_survey *survey, uint32_t index, const tr_grid_block *from, unsigned lane) {
    zone before = survey->fringe->blocks.items[index / TR_GRID_LANES].zones[index % TR_GRID_LANES];
    zone now = copy_item(survey, index, from, lane);
    if (now != before && now != ZONE_MARGIN) survey->visit(survey->user, from->item[lane], now == ZONE_INSIDE);
}

/* In stages, so that their fetches overlap. The copies themselves will do if nothing has walked since. */
static void look_up(const fringe_survey *survey, const uint32_t *suspects, uint32_t count) {
    const tr_grid *grid = survey->grid;
    tr_fringe_block *blocks = survey->fringe->blocks.items;
    uint32_t places[SUSPECTS_MAX];
    bool exact = grid->drift + grid->step_max == survey->fringe->drift;
    for (uint32_t i = 0; !exact && i < count; i++) {
        places[i] = grid->places.items[blocks[suspects[i] / TR_GRID_LANES].copy.item[suspects[i] % TR_GRID_LANES]];
        if (places[i] != TR_NONE) tr_prefetch(&grid->blocks.items[places[i] / TR_GRID_LANES], sizeof(tr_grid_block));
    }
    for (uint32_t i = 0; i < count; i++) {
        tr_grid_block *copy = &blocks[suspects[i] / TR_GRID_LANES].copy;
        unsigned lane = suspects[i] % TR_GRID_LANES;
        if (exact) {
            refresh(survey, suspects[i], copy, lane);
        } else if (places[i] != TR_NONE) {
            refresh(survey, suspects[i], &grid->blocks.items[places[i] / TR_GRID_LANES], places[i] % TR_GRID_LANES);
        } else {
            copy->x[lane] = NAN;
        }
    }
}

static void test_copies(const fringe_survey *survey) {
    uint32_t suspects[SUSPECTS_MAX], count = 0;
    for (uint32_t i = 0; i < survey->fringe->blocks.count; i++) {
        for (unsigned lanes = suspect_lanes(survey, &survey->fringe->blocks.items[i].copy); lanes; lanes &= lanes - 1)
            suspects[count++] = i * TR_GRID_LANES + (uint32_t)__builtin_ctz(lanes);
        if (count <= SUSPECTS_MAX - TR_GRID_LANES) continue;
        look_up(survey, suspects, count);
        count = 0;
    }
    look_up(survey, suspects, count);
}

void tr_fringe_survey(tr_fringe *fringe, const tr_grid *grid, tr_vec3 viewer, float step, tr_grid_visitor visit,
                      void *user) {
    if (step == 0 && grid->stirred_cells.count == 0) return;
    float skin = grid->used_layers ? tr_grid_cell_size((unsigned)__builtin_ctz(grid->used_layers)) / SKINS_PER_CELL : 0;
    float pace = step + grid->step_max, drift = (float)(grid->drift + grid->step_max - fringe->drift);
    float left = fringe->skin - drift - tr_vec3_distance(viewer, fringe->anchor);
    fringe_survey survey = {fringe, grid, viewer, step, drift, visit, user};

    bool is_calm = pace * TICKS_MIN < skin && grid->jumpers.count <= JUMPERS_MAX;
    bool serves = is_calm && fringe->skin > 0 && left >= 0;
    if (serves) {
        test_copies(&survey);
        take_jumpers(&survey);
    } else {
        tr_grid_survey(grid, viewer, step, visit, user);
    }
    if (!is_calm) {
        fringe->skin = 0;
        fringe->blocks.count = 0;
    } else if (!serves || left < pace || fringe->count > fringe->count_max) {
        gather(&survey, skin); /* a tick early, so that the cells are read once and not twice */
    }
}
