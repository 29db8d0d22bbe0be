/* Cuts a world's obstacles into tiles, and gets each from the cache or from Recast. It touches no world. */
#include "server/world/navigation/bake.h"

#include <assert.h>
#include <sodium.h>

enum {
    RADIUS_CELLS_MIN = 2,
    RADIUS_CELLS_MAX = 12,
    BORDER_SPARE_CELLS = 3, /* what Recast asks for beyond the radius */
    STEP_LAYERS = 12,
    HEIGHT_LAYERS_MAX = 250, /* Recast counts headroom in a byte */
    COARSENING_MAX = 4,
    RANGE_SIDE_MAX = 128,
};

_Static_assert(RANGE_SIDE_MAX *RANGE_SIDE_MAX <= TR_NAVMESH_TILES_MAX, "the largest range fits a mesh");

static const float GAP_SPARE = 1.025f, TILE_NUMBER_MAX = 1 << 20;

/* The agent in voxels */

/* Without a step, a capsule still rides over an edge that meets it at a walkable slope. */
static float climb_m(const tr_agent *agent) {
    float ridden = agent->radius * (1 - tr_cos(agent->max_slope * TR_RADIANS_PER_DEGREE));
    return TR_MAX(TR_MAX(agent->step_height, ridden), 0.05f);
}

/* Erosion leaves a way only through 2 * radius_cells + 1 free cells, so the cell is sized to make that the agent's
 * width. No narrower gap is then on the mesh, and any that is a cell wider is. */
static float cell_m_at(const tr_agent *agent, int radius_cells) {
    return 2 * agent->radius * GAP_SPARE / (float)(2 * radius_cells + 1);
}

/* Cells are small enough for the steepest slope to rise by well under a step from one to the next. */
static int radius_cells(const tr_agent *agent) {
    float slope = agent->max_slope * TR_RADIANS_PER_DEGREE;
    int cells = RADIUS_CELLS_MIN;
    while (cells < RADIUS_CELLS_MAX && cell_m_at(agent, cells) * tr_sin(slope) > 0.75f * climb_m(agent) * tr_cos(slope))
        cells++;
    return cells;
}

/* What places a tile, worked out once for many. */
typedef struct tiling {
    float tile_m, border_m;
} tiling;

static tiling tiling_of(const tr_agent *agent) {
    int cells = radius_cells(agent);
    float cell_m = cell_m_at(agent, cells);
    return (tiling){cell_m * TR_TILE_CELLS, cell_m * (float)(cells + BORDER_SPARE_CELLS)};
}

float tr_agent_tile_m(const tr_agent *agent) {
    return tiling_of(agent).tile_m;
}

/* Heights are rounded up to a layer, so floors that differ by `climb_layers` really differ by less than one more. */
static tr_voxel_grid grid_for(const tr_bake *bake, const tr_bake_tile *tile, const tr_bake_triangles *triangles) {
    float low = isfinite(bake->ground_z) ? bake->ground_z : INFINITY, high = bake->ground_z;
    for (uint32_t i = 0; i < 3 * triangles->count; i++) {
        if (!triangles->items[i / 3].is_floor) continue;
        low = TR_MIN(low, TR_MAX(triangles->items[i / 3].corners[i % 3].z, bake->ground_z));
        high = TR_MAX(high, triangles->items[i / 3].corners[i % 3].z);
    }
    if (low > high) low = high = 0;

    const tr_agent *agent = &bake->agent;
    float finest_m = TR_MAX(climb_m(agent) / STEP_LAYERS, agent->height / HEIGHT_LAYERS_MAX);
    float room = TR_VOXEL_LAYERS - 2 * HEIGHT_LAYERS_MAX;
    float layer_m = finest_m * TR_CLAMP(ceilf((high - low) / finest_m / room), 1, COARSENING_MAX);
    int cells = radius_cells(agent);
    return (tr_voxel_grid){.cell_m = cell_m_at(agent, cells),
                           .layer_m = layer_m,
                           .bottom_z = TR_MAX(low, high - room * layer_m) - 2 * layer_m,
                           .ground_z = bake->ground_z,
                           .tile_x = tile->x,
                           .tile_y = tile->y,
                           .radius_cells = cells,
                           .border_cells = cells + BORDER_SPARE_CELLS,
                           .height_layers = (int)ceilf(agent->height / layer_m),
                           .climb_layers = TR_MAX((int)(climb_m(agent) / layer_m + 0.01f) - 1, 1)};
}

/* Ranges of tiles */

static int32_t tile_at(tiling tiles, float place) {
    return (int32_t)fminf(fmaxf(floorf(place / tiles.tile_m), -TILE_NUMBER_MAX), TILE_NUMBER_MAX);
}

static tr_tile_range tiles_within(tiling tiles, tr_bounds bounds, float margin) {
    return (tr_tile_range){tile_at(tiles, bounds.low.x - margin), tile_at(tiles, bounds.low.y - margin),
                           tile_at(tiles, bounds.high.x + margin) + 1, tile_at(tiles, bounds.high.y + margin) + 1};
}

tr_tile_range tr_tiles_touching(const tr_agent *agent, tr_bounds bounds) {
    tiling tiles = tiling_of(agent);
    return tiles_within(tiles, bounds, tiles.border_m);
}

tr_tile_range tr_tiles_around(const tr_agent *agent, tr_bounds bounds) {
    tiling tiles = tiling_of(agent);
    return tiles_within(tiles, bounds, tiles.border_m + 4 * agent->radius);
}

tr_tile_range tr_tile_range_intersect(tr_tile_range a, tr_tile_range b) {
    return (tr_tile_range){TR_MAX(a.low_x, b.low_x), TR_MAX(a.low_y, b.low_y), TR_MIN(a.high_x, b.high_x),
                           TR_MIN(a.high_y, b.high_y)};
}

uint64_t tr_tile_range_count(tr_tile_range range) {
    return (uint64_t)TR_MAX(range.high_x - range.low_x, 0) * (uint64_t)TR_MAX(range.high_y - range.low_y, 0);
}

tr_bounds tr_tile_range_reach(const tr_agent *agent, tr_tile_range range) {
    tiling tiles = tiling_of(agent);
    tr_bounds bounds = {{(float)range.low_x * tiles.tile_m, (float)range.low_y * tiles.tile_m, -1e9f},
                        {(float)range.high_x * tiles.tile_m, (float)range.high_y * tiles.tile_m, 1e9f}};
    return tr_bounds_grow(bounds, 2 * tiles.border_m);
}

#define EACH_TILE(x, y, range)                                    \
    for (int32_t(y) = (range).low_y; (y) < (range).high_y; (y)++) \
        for (int32_t(x) = (range).low_x; (x) < (range).high_x; (x)++)

/* Obstacles */

/* A mesh's own box is centred on its origin, which may lie far from its triangles. */
tr_bounds tr_obstacle_bounds(const tr_collider *collider) {
    tr_posed_shape posed = collider->posed;
    if (collider->mesh) {
        tr_bounds own = tr_mesh_bounds(collider->mesh);
        tr_vec3 middle = tr_vec3_lerp(own.low, own.high, 0.5f), half = tr_vec3_sub(own.high, middle);
        tr_vec3 scale = collider->mesh_scale;
        posed.centre =
            tr_posed_shape_point_out(&posed, (tr_vec3){middle.x * scale.x, middle.y * scale.y, middle.z * scale.z});
        posed.shape =
            tr_shape_box((tr_vec3){half.x * fabsf(scale.x), half.y * fabsf(scale.y), half.z * fabsf(scale.z)});
    }
    return tr_posed_shape_bounds(&posed);
}

void tr_bake_add_obstacle(tr_bake *bake, const tr_collider *collider) {
    tr_vector_push(&bake->obstacles, (tr_obstacle){.posed = collider->posed,
                                                   .mesh = tr_mesh_retain(collider->mesh),
                                                   .mesh_scale = collider->mesh_scale,
                                                   .refuses_riders = collider->refuses_riders,
                                                   .bounds = tr_obstacle_bounds(collider)});
}

/* Chains a hash: BLAKE2b of the last one and some more bytes. */
static uint64_t hash_more(uint64_t hash, const void *bytes, size_t size) {
    crypto_generichash_state state;
    uint8_t digest[crypto_generichash_BYTES_MIN];
    crypto_generichash_init(&state, NULL, 0, sizeof digest);
    crypto_generichash_update(&state, (const uint8_t *)&hash, sizeof hash);
    crypto_generichash_update(&state, bytes, size);
    crypto_generichash_final(&state, digest, sizeof digest);
    memcpy(&hash, digest, sizeof hash);
    return hash;
}

static uint64_t hash_obstacle(const tr_obstacle *obstacle) {
    uint64_t hash = hash_more(obstacle->refuses_riders, &obstacle->posed, sizeof obstacle->posed);
    if (!obstacle->mesh) return hash;
    hash = hash_more(hash, &obstacle->mesh_scale, sizeof obstacle->mesh_scale);
    return hash_more(hash, tr_mesh_hash(obstacle->mesh), strlen(tr_mesh_hash(obstacle->mesh)));
}

static int compare_obstacles(const void *a, const void *b) {
    uint64_t first = ((const tr_obstacle *)a)->hash, second = ((const tr_obstacle *)b)->hash;
    return (first > second) - (first < second);
}

/* By content, and each once: a tile then depends on what stands in it, and not on ids or on the order of spawning. */
static void sort_obstacles(tr_bake *bake) {
    tr_obstacle *obstacles = bake->obstacles.items;
    for (uint32_t i = 0; i < bake->obstacles.count; i++) obstacles[i].hash = hash_obstacle(&obstacles[i]);
    if (bake->obstacles.count) qsort(obstacles, bake->obstacles.count, sizeof *obstacles, compare_obstacles);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < bake->obstacles.count; i++) {
        if (kept && obstacles[i].hash == obstacles[kept - 1].hash) {
            tr_mesh_release(obstacles[i].mesh);
        } else {
            obstacles[kept++] = obstacles[i];
        }
    }
    bake->obstacles.count = kept;
}

/* Choosing tiles */

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

/* Narrows one side of the range to where the median obstacle is, so that a stray one does not drag it away. */
static void crop(tr_bake *bake, tr_vec3 axis, int32_t *low, int32_t *high) {
    if (*high - *low <= RANGE_SIDE_MAX) return;
    float *places = tr_alloc(bake->obstacles.count, sizeof *places);
    for (uint32_t i = 0; i < bake->obstacles.count; i++) {
        tr_bounds bounds = bake->obstacles.items[i].bounds;
        places[i] = tr_vec3_dot(bounds.low, axis) / 2 + tr_vec3_dot(bounds.high, axis) / 2;
    }
    qsort(places, bake->obstacles.count, sizeof *places, compare_floats);
    int32_t middle = tile_at(tiling_of(&bake->agent), places[bake->obstacles.count / 2]);
    free(places);
    *low = TR_CLAMP(middle - RANGE_SIDE_MAX / 2, *low, *high - RANGE_SIDE_MAX);
    *high = *low + RANGE_SIDE_MAX;
    bake->is_cropped = true;
}

static void find_range(tr_bake *bake) {
    bake->range = (tr_tile_range){0};
    if (!bake->obstacles.count) return;
    tr_bounds all = bake->obstacles.items[0].bounds;
    for (uint32_t i = 1; i < bake->obstacles.count; i++) all = tr_bounds_union(all, bake->obstacles.items[i].bounds);
    bake->range = tr_tiles_around(&bake->agent, all);
    if (tr_tile_range_count(bake->range) <= TR_NAVMESH_TILES_MAX) return;
    crop(bake, (tr_vec3){1, 0, 0}, &bake->range.low_x, &bake->range.high_x);
    crop(bake, (tr_vec3){0, 1, 0}, &bake->range.low_y, &bake->range.high_y);
}

static uint64_t place_key(int32_t x, int32_t y) {
    return (uint64_t)(uint32_t)x << 32 | (uint32_t)y;
}

static tr_bake_tile *find_tile(const tr_bake *bake, int32_t x, int32_t y) {
    uint32_t index = tr_u64_map_get(&bake->tile_by_place, place_key(x, y));
    return index == TR_NONE ? NULL : &bake->tiles.items[index];
}

static void add_tiles(tr_bake *bake, tr_tile_range range) {
    uint64_t common = hash_more(TR_NAVMESH_VERSION, &bake->agent, offsetof(tr_agent, channel));
    common = hash_more(common, &bake->ground_z, sizeof bake->ground_z);
    range = tr_tile_range_intersect(range, bake->range);
    EACH_TILE(x, y, range) {
        if (find_tile(bake, x, y)) continue;
        tr_u64_map_put(&bake->tile_by_place, place_key(x, y), bake->tiles.count);
        tr_vector_push(&bake->tiles,
                       (tr_bake_tile){x, y, .key = hash_more(common, (int32_t[]){x, y}, sizeof(int32_t[2]))});
    }
}

static void begin(tr_bake *bake) {
    bake->has_begun = true;
    sort_obstacles(bake);
    if (bake->is_whole) {
        find_range(bake);
        add_tiles(bake, bake->range);
        bake->navmesh = tr_navmesh_create(tr_agent_tile_m(&bake->agent), bake->tiles.count);
    }
    for (uint32_t i = 0; i < bake->changes.count; i++)
        add_tiles(bake, tr_tiles_touching(&bake->agent, bake->changes.places[i]));
    for (const tr_obstacle *at = bake->obstacles.items;
         bake->obstacles.count && at <= &tr_vector_last(&bake->obstacles); at++) {
        tr_tile_range range = tr_tile_range_intersect(tr_tiles_touching(&bake->agent, at->bounds), bake->range);
        EACH_TILE(x, y, range) {
            tr_bake_tile *tile = find_tile(bake, x, y);
            if (tile) tile->key = hash_more(tile->key, &at->hash, sizeof at->hash);
        }
    }
}

/* Baking */

static void bin_part(tr_bake *bake, tiling tiles, tr_tile_part part, tr_bounds bounds, tr_tile_range limit) {
    tr_tile_range range = tr_tile_range_intersect(tiles_within(tiles, bounds, tiles.border_m), limit);
    EACH_TILE(x, y, range) {
        tr_bake_tile *tile = find_tile(bake, x, y);
        if (tile) tr_vector_push(&tile->parts, part);
    }
}

static tr_bounds bounds_of(tr_triangle triangle) {
    const tr_vec3 *c = triangle.corners;
    return tr_bounds_union(tr_bounds_union((tr_bounds){c[0], c[0]}, (tr_bounds){c[1], c[1]}), (tr_bounds){c[2], c[2]});
}

/* One pass over all triangles, which a bake that finds every tile in the cache never makes. */
static void bin_triangles(tr_bake *bake) {
    bake->has_binned_triangles = true;
    tiling tiles = tiling_of(&bake->agent);
    for (uint32_t i = 0; i < bake->obstacles.count; i++) {
        const tr_obstacle *obstacle = &bake->obstacles.items[i];
        tr_tile_range keyed = tr_tile_range_intersect(tr_tiles_touching(&bake->agent, obstacle->bounds), bake->range);
        if (!obstacle->mesh) bin_part(bake, tiles, (tr_tile_part){i, 0}, obstacle->bounds, keyed);
        uint32_t count = obstacle->mesh ? tr_mesh_triangle_count(obstacle->mesh) : 0;
        for (uint32_t k = 0; k < count; k++)
            bin_part(bake, tiles, (tr_tile_part){i, k}, bounds_of(tr_obstacle_triangle(obstacle, k)), keyed);
    }
}

static bool bake_tile(tr_bake *bake, const tr_bake_tile *tile) {
    if (!bake->has_binned_triangles) bin_triangles(bake);
    float floor_normal_z = tr_cos(bake->agent.max_slope * TR_RADIANS_PER_DEGREE) - 5e-4f;
    tr_bake_triangles triangles = {0};
    for (uint32_t i = 0; i < tile->parts.count; i++) {
        tr_tile_part part = tile->parts.items[i];
        tr_obstacle_triangulate(&bake->obstacles.items[part.obstacle], part, floor_normal_z, &triangles);
    }
    tr_voxel_grid grid = grid_for(bake, tile, &triangles);
    bool is_baked = tr_recast_bake(&grid, triangles.items, triangles.count, &bake->bytes);
    tr_vector_free(&triangles);
    return is_baked;
}

static tr_bytes bytes_of(const tr_bake *bake, const tr_bake_tile *tile) {
    return (tr_bytes){(const uint8_t *)tr_string_text(&bake->bytes) + tile->offset, tile->size};
}

static void put_tile(tr_bake *bake, const tr_bake_tile *tile, tr_navmesh *navmesh) {
    bake->lost_count += !tr_navmesh_put_tile(navmesh, tile->x, tile->y, bytes_of(bake, tile).data, tile->size);
}

bool tr_bake_step(tr_bake *bake, tr_tile_cache *cache, uint32_t limit) {
    if (!bake->has_begun) begin(bake);
    for (; bake->done_count < bake->tiles.count; bake->done_count++) {
        tr_bake_tile *tile = &bake->tiles.items[bake->done_count];
        tile->offset = bake->bytes.length;
        bool is_missing = !tr_tile_cache_get(cache, tile->key, &bake->bytes);
        if (is_missing && limit == 0) return false;
        if (is_missing) {
            limit--;
            bake->miss_count++;
            bake->lost_count += !bake_tile(bake, tile);
        }
        tile->size = bake->bytes.length - tile->offset;
        if (is_missing) tr_tile_cache_put(cache, tile->key, bytes_of(bake, tile));
        if (bake->is_whole) put_tile(bake, tile, bake->navmesh);
        tr_vector_free(&tile->parts);
    }
    return true;
}

void tr_bake_put_tiles(tr_bake *bake, tr_navmesh *navmesh) {
    assert(bake->has_begun && bake->done_count == bake->tiles.count && !bake->is_whole);
    for (uint32_t i = 0; i < bake->tiles.count; i++) put_tile(bake, &bake->tiles.items[i], navmesh);
}

uint32_t tr_bake_miss_count(const tr_bake *bake) {
    return bake->miss_count;
}

uint64_t tr_bake_file_key(const tr_bake *bake) {
    return bake->is_whole ? hash_more(bake->level_hash, &bake->agent, sizeof bake->agent) | 1 : 0;
}

void tr_bake_write_file(const tr_bake *bake, tr_string *out) {
    tr_tile_file_begin(out);
    for (uint32_t i = 0; i < bake->tiles.count; i++)
        tr_tile_file_add(out, bake->tiles.items[i].key, bytes_of(bake, &bake->tiles.items[i]));
}

void tr_bake_destroy(tr_bake *bake) {
    if (!bake) return;
    for (uint32_t i = 0; i < bake->obstacles.count; i++) tr_mesh_release(bake->obstacles.items[i].mesh);
    for (uint32_t i = 0; i < bake->tiles.count; i++) tr_vector_free(&bake->tiles.items[i].parts);
    tr_vector_free(&bake->obstacles);
    tr_vector_free(&bake->tiles);
    tr_u64_map_free(&bake->tile_by_place);
    tr_string_free(&bake->bytes);
    tr_navmesh_destroy(bake->navmesh);
    free(bake);
}
