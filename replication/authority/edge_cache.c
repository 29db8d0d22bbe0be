#include "replication/authority/edge_cache.h"

enum {
    SLACKS_PER_CELL = 16,
    TICKS_MIN = 3,       /* a fringe that serves for fewer does not repay its gathering */
    TELEPORTED_MAX = 64, /* every viewer looks at each of them; for more, the cells are quicker */
    CANDIDATES_MAX = 64,
};

typedef enum zone { ZONE_INSIDE, ZONE_MARGIN, ZONE_OUTSIDE } zone;

typedef struct edge_query {
    tr_edge_cache *cache;
    const tr_grid *grid;
    tr_vec3 viewer;
    float step, travel_m; /* since the gathering, and with this tick's */
    tr_grid_visitor visit;
    void *user;
} edge_query;

void tr_edge_cache_free(tr_edge_cache *cache) {
    tr_vector_free(&cache->blocks);
}

/* Gives its zone. */
static inline zone copy_item(const edge_query *query, uint32_t index, const tr_grid_block *from, unsigned lane) {
    tr_edge_block *to = &query->cache->blocks.items[index / TR_GRID_LANES];
    tr_vec3 location = tr_lane_location(from, lane);
    float radius = from->radius[lane];
    index %= TR_GRID_LANES;
    to->copy.x[index] = location.x;
    to->copy.y[index] = location.y;
    to->copy.z[index] = location.z;
    to->copy.radius[index] = radius;
    to->copy.step[index] = query->travel_m;
    to->copy.item[index] = from->item[lane];
    return to->zones[index] = !tr_within(query->viewer, location, radius) +
                              !tr_within(query->viewer, location, radius * TR_VIEW_MARGIN);
}

static void add_item(const edge_query *query, const tr_grid_block *from, unsigned lane) {
    tr_edge_cache *cache = query->cache;
    if (cache->count % TR_GRID_LANES == 0) {
        tr_vector_push(&cache->blocks, (tr_edge_block){0});
        for (unsigned i = 0; i < TR_GRID_LANES; i++) cache->blocks.items[cache->blocks.count - 1].copy.x[i] = NAN;
    }
    copy_item(query, cache->count++, from, lane);
}

static inline unsigned lanes_near_edge(const tr_edge_cache *cache, const tr_grid_block *block) {
    unsigned lanes = 0;
    for (unsigned first = 0; first < TR_GRID_LANES; first += TR_VECTOR_LANES) {
        tr_floats radius = tr_lanes(&block->radius[first]), shell = cache->slack_m + radius * TR_GRID_ROUNDING;
        tr_floats squared = tr_lanes_squared_distance(block, first, cache->built_at);
        lanes |= tr_lane_bits(tr_lanes_between(squared, radius - shell, radius * TR_VIEW_MARGIN + shell), first);
    }
    return lanes;
}

static void add_block(void *user, const tr_grid_block *block) {
    const edge_query *query = user;
    for (unsigned lanes = lanes_near_edge(query->cache, block); lanes; lanes &= lanes - 1)
        add_item(query, block, (unsigned)__builtin_ctz(lanes));
}

static void rebuild(edge_query *query, float slack_m) {
    tr_edge_cache *cache = query->cache;
    cache->blocks.count = cache->count = 0;
    cache->built_at = query->viewer;
    cache->slack_m = slack_m;
    cache->travel_m = query->grid->travel_m + query->grid->step_max;
    query->travel_m = 0;
    tr_grid_walk(query->grid, query->viewer, slack_m, add_block, query);
    cache->count_max = cache->count + TELEPORTED_MAX;
}

/* A jumper's older copy may stay. It can at worst cause a visit too many. */
static void add_teleported(const edge_query *query) {
    const tr_grid *grid = query->grid;
    for (uint32_t i = 0; i < grid->teleported.count; i++) {
        uint32_t item = grid->teleported.items[i], place = grid->places.items[item], lane = place % TR_GRID_LANES;
        if (place == TR_NONE) continue;
        const tr_grid_block *block = &grid->blocks.items[place / TR_GRID_LANES];
        tr_vec3 location = tr_lane_location(block, lane);
        if (!tr_within(query->viewer, location, 2 * (block->radius[lane] + query->cache->slack_m))) continue;
        if (tr_within(query->viewer, location, block->radius[lane])) query->visit(query->user, item, true);
        if (lanes_near_edge(query->cache, block) >> lane & 1) add_item(query, block, lane);
    }
}

/* Those whose copies are too old, or too near an edge, to show that they are still in the same zone. */
static inline unsigned candidate_lanes(const edge_query *query, const tr_grid_block *copy) {
    unsigned lanes = 0;
    for (unsigned first = 0; first < TR_GRID_LANES; first += TR_VECTOR_LANES) {
        tr_floats squared = tr_lanes_squared_distance(copy, first, query->viewer);
        tr_floats radius = tr_lanes(&copy->radius[first]), margin = radius * TR_VIEW_MARGIN;
        tr_floats error_m = query->travel_m + query->step - tr_lanes(&copy->step[first]) + radius * TR_GRID_ROUNDING;
        lanes |= tr_lane_bits(tr_lanes_between(squared, radius - error_m, radius + error_m) |
                                  tr_lanes_between(squared, margin - error_m, margin + error_m),
                              first);
    }
    return lanes;
}

static inline void refresh(const edge_query *query, uint32_t index, const tr_grid_block *from, unsigned lane) {
    zone before = query->cache->blocks.items[index / TR_GRID_LANES].zones[index % TR_GRID_LANES];
    zone now = copy_item(query, index, from, lane);
    if (now != before && now != ZONE_MARGIN) query->visit(query->user, from->item[lane], now == ZONE_INSIDE);
}

/* In stages, so that their fetches overlap. The copies themselves will do if nothing has walked since. */
static void look_up(const edge_query *query, const uint32_t *candidates, uint32_t count) {
    const tr_grid *grid = query->grid;
    tr_edge_block *blocks = query->cache->blocks.items;
    uint32_t places[CANDIDATES_MAX];
    bool exact = grid->travel_m + grid->step_max == query->cache->travel_m;
    for (uint32_t i = 0; !exact && i < count; i++) {
        places[i] = grid->places.items[blocks[candidates[i] / TR_GRID_LANES].copy.item[candidates[i] % TR_GRID_LANES]];
        if (places[i] != TR_NONE) tr_prefetch(&grid->blocks.items[places[i] / TR_GRID_LANES], sizeof(tr_grid_block));
    }
    for (uint32_t i = 0; i < count; i++) {
        tr_grid_block *copy = &blocks[candidates[i] / TR_GRID_LANES].copy;
        unsigned lane = candidates[i] % TR_GRID_LANES;
        if (exact) {
            refresh(query, candidates[i], copy, lane);
        } else if (places[i] != TR_NONE) {
            refresh(query, candidates[i], &grid->blocks.items[places[i] / TR_GRID_LANES], places[i] % TR_GRID_LANES);
        } else {
            copy->x[lane] = NAN;
        }
    }
}

static void test_copies(const edge_query *query) {
    uint32_t candidates[CANDIDATES_MAX], count = 0;
    for (uint32_t i = 0; i < query->cache->blocks.count; i++) {
        for (unsigned lanes = candidate_lanes(query, &query->cache->blocks.items[i].copy); lanes; lanes &= lanes - 1)
            candidates[count++] = i * TR_GRID_LANES + (uint32_t)__builtin_ctz(lanes);
        if (count <= CANDIDATES_MAX - TR_GRID_LANES) continue;
        look_up(query, candidates, count);
        count = 0;
    }
    look_up(query, candidates, count);
}

void tr_edge_cache_find_crossings(tr_edge_cache *cache, const tr_grid *grid, tr_vec3 viewer, float step,
                                  tr_grid_visitor visit, void *user) {
    if (step == 0 && grid->dirty_cells.count == 0) return;
    float slack_m =
        grid->used_layers ? tr_grid_cell_size((unsigned)__builtin_ctz(grid->used_layers)) / SLACKS_PER_CELL : 0;
    float pace = step + grid->step_max, travel_m = (float)(grid->travel_m + grid->step_max - cache->travel_m);
    float left = cache->slack_m - travel_m - tr_vec3_distance(viewer, cache->built_at);
    edge_query query = {cache, grid, viewer, step, travel_m, visit, user};

    bool is_calm = pace * TICKS_MIN < slack_m && grid->teleported.count <= TELEPORTED_MAX;
    bool serves = is_calm && cache->slack_m > 0 && left >= 0;
    if (serves) {
        test_copies(&query);
        add_teleported(&query);
    } else {
        tr_grid_find_crossings(grid, viewer, step, visit, user);
    }
    if (!is_calm) {
        cache->slack_m = 0;
        cache->blocks.count = 0;
    } else if (!serves || left < pace || cache->count > cache->count_max) {
        rebuild(&query, slack_m); /* a tick early, so that the cells are read once and not twice */
    }
}
