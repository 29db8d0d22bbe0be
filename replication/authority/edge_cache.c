/* A Verlet list. The cache holds every item that was within `slack_m` of the view's edge when it was built. No other
 * can have crossed, but by a teleport, until the items' travel plus the viewer's exceeds that.
 *
 * A copy is not refreshed each tick either. Its error is at most the grid's travel since it was made, so only a copy
 * within that distance of an edge is a candidate, to be looked up in the grid. */
#include "replication/authority/edge_cache.h"

#include <assert.h>

enum {
    SLACKS_PER_CELL = 16,
    TICKS_MIN = 3,       /* a cache that lasts fewer ticks costs more to build than it saves */
    TELEPORTED_MAX = 64, /* every viewer looks at each of them; for more, the cells are quicker */
    CANDIDATES_MAX = 64,
};

typedef enum zone { ZONE_INSIDE, ZONE_MARGIN, ZONE_OUTSIDE } zone;

typedef struct edge_query {
    tr_edge_cache *cache;
    const tr_grid *grid;
    tr_vec3 viewer;
    float step, travel_m; /* the viewer's this tick; the grid's since the build, this tick included */
    tr_grid_visitor visit;
    void *user;
} edge_query;

void tr_edge_cache_free(tr_edge_cache *cache) {
    tr_vector_free(&cache->blocks);
}

/* The margin is the hysteresis band: an item in it stays in view if it was, and out if it was not. */
static inline zone classify(tr_vec3 viewer, tr_vec3 location, float radius) {
    int edges_beyond = !tr_within(viewer, location, radius) + !tr_within(viewer, location, radius * TR_VIEW_MARGIN);
    return (zone)edges_beyond;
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
    zone now = classify(query->viewer, location, radius);
    to->zones[index] = now;
    return now;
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

/* An older copy of a teleported item may stay. It can at worst cause a visit too many. */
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

/* In two passes, so that the fetches overlap. If nothing has moved since the build, the copies are exact. */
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
    float closing_m = step + grid->step_max, travel_m = (float)(grid->travel_m + grid->step_max - cache->travel_m);
    float slack_left_m = cache->slack_m - travel_m - tr_vec3_distance(viewer, cache->built_at);
    edge_query query = {cache, grid, viewer, step, travel_m, visit, user};

    bool is_worthwhile = closing_m * TICKS_MIN < slack_m && grid->teleported.count <= TELEPORTED_MAX;
    bool is_valid = is_worthwhile && cache->slack_m > 0 && slack_left_m >= 0;
    if (is_valid) {
        assert(travel_m >= 0);
        test_copies(&query);
        add_teleported(&query);
    } else {
        tr_grid_find_crossings(grid, viewer, step, visit, user);
    }
    if (!is_worthwhile) {
        cache->slack_m = 0;
        cache->blocks.count = 0;
    } else if (!is_valid || slack_left_m < closing_m || cache->count > cache->count_max) {
        rebuild(&query, slack_m); /* a tick early, so that the cells are read once and not twice */
    }
}
