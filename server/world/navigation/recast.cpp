#include "server/world/navigation/recast.h"

#include <algorithm>
#include <cassert>
#include <cfloat>
#include <cstring>
#include <memory>
#include <recastnavigation/DetourCommon.h>
#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>
#include <recastnavigation/DetourNode.h>
#include <recastnavigation/Recast.h>
#include <vector>

namespace {

/* In cells. The error is above that of a straight wall's staircase of cells, so such a wall is one edge. */
constexpr float CONTOUR_ERROR = 1.3f, DETAIL_SPACING = 8;
constexpr int ISLAND_AREA_MIN = 8, REGION_AREA_MERGED = 400, OPEN_GROUND_CELLS = 8;

/* Of a polygon's 32-bit reference, Detour leaves this many bits for the tile and the polygon in it. */
constexpr int REFERENCE_BITS = 22, POLYGON_BITS_MAX = 15;
constexpr int NODES_MIN = 64, NODES_MAX = 65535, CORRIDOR_MAX = 2048, CORNERS_MAX = 256;

/* Recast has Y up. */
struct Point {
    float v[3];
    Point() = default;
    Point(tr_vec3 at) : v{at.x, at.z, at.y} {
    }
};

tr_vec3 vec3_of(const float *v) {
    return {v[0], v[2], v[1]};
}

/* Baking */

/* A column of a convex solid is solid from its lowest surface to its highest. Otherwise a floor would lie inside. */
void move_solid(rcContext *context, rcHeightfield &from, rcHeightfield &to) {
    for (int i = 0; i < from.width * from.height; i++) {
        const rcSpan *lowest = from.spans[i], *highest = lowest;
        if (!lowest) continue;
        while (highest->next) highest = highest->next;
        rcAddSpan(context, to, i % to.width, i / to.width, lowest->smin, highest->smax, highest->area, 1);
        from.spans[i] = nullptr;
    }
}

void add_ground(rcContext *context, const tr_voxel_grid &grid, rcHeightfield &field) {
    if (!(grid.ground_z >= grid.bottom_z)) return;
    float layers = std::max(roundf((grid.ground_z - grid.bottom_z) / grid.layer_m), 1.0f);
    for (int i = 0; i < field.width * field.height; i++)
        rcAddSpan(context, field, i % field.width, i / field.width, 0, (unsigned short)layers, RC_WALKABLE_AREA, 1);
}

bool rasterize(rcContext *context, const tr_voxel_grid &grid, int cells, const tr_bake_triangle *triangles,
               uint32_t count, rcHeightfield &field) {
    int width = cells + 2 * grid.border_cells;
    float tile_m = grid.cell_m * (float)cells, border_m = grid.cell_m * (float)grid.border_cells;
    Point low({(float)grid.tile_x * tile_m - border_m, (float)grid.tile_y * tile_m - border_m, grid.bottom_z});
    Point high({(float)(grid.tile_x + 1) * tile_m + border_m, (float)(grid.tile_y + 1) * tile_m + border_m,
                grid.bottom_z + grid.layer_m * TR_VOXEL_LAYERS});
    rcHeightfield solid;
    if (!rcCreateHeightfield(context, field, width, width, low.v, high.v, grid.cell_m, grid.layer_m) ||
        !rcCreateHeightfield(context, solid, width, width, low.v, high.v, grid.cell_m, grid.layer_m)) {
        return false;
    }
    add_ground(context, grid, field);
    for (const tr_bake_triangle *at = triangles, *end = at + count; at < end; at++) {
        rcRasterizeTriangle(context, Point(at->corners[0]).v, Point(at->corners[1]).v, Point(at->corners[2]).v,
                            at->is_floor ? RC_WALKABLE_AREA : RC_NULL_AREA, at->solid ? solid : field);
        if (at->solid && (at + 1 == end || at[1].solid != at->solid)) move_solid(context, solid, field);
    }
    return true;
}

bool write_tile(const tr_voxel_grid &grid, rcPolyMesh &mesh, const rcPolyMeshDetail &detail, tr_string *out) {
    std::fill_n(mesh.flags, mesh.npolys, 1);
    dtNavMeshCreateParams params = {};
    params.verts = mesh.verts;
    params.vertCount = mesh.nverts;
    params.polys = mesh.polys;
    params.polyFlags = mesh.flags;
    params.polyAreas = mesh.areas;
    params.polyCount = mesh.npolys;
    params.nvp = mesh.nvp;
    params.detailMeshes = detail.meshes;
    params.detailVerts = detail.verts;
    params.detailVertsCount = detail.nverts;
    params.detailTris = detail.tris;
    params.detailTriCount = detail.ntris;
    params.tileX = grid.tile_x;
    params.tileY = grid.tile_y;
    rcVcopy(params.bmin, mesh.bmin);
    rcVcopy(params.bmax, mesh.bmax);
    params.walkableClimb = grid.layer_m * (float)grid.climb_layers;
    params.cs = grid.cell_m;
    params.ch = grid.layer_m;
    params.buildBvTree = true;

    unsigned char *bytes;
    int size;
    if (!dtCreateNavMeshData(&params, &bytes, &size)) return false;
    tr_string_append(out, reinterpret_cast<const char *>(bytes), (size_t)size);
    dtFree(bytes);
    return true;
}

/* Recast's filters for ledges and low obstacles are left out. The first cuts ordinary stairs, and the second joins
 * floors across a short slope that is too steep. Erosion keeps the mesh back from a ledge as from a wall. */
bool bake(const tr_voxel_grid &grid, int cells, const tr_bake_triangle *triangles, uint32_t count, tr_string *out) {
    rcContext context(false);
    rcHeightfield field;
    if (!rasterize(&context, grid, cells, triangles, count, field)) return false;
    rcFilterWalkableLowHeightSpans(&context, grid.height_layers, field);
    if (rcGetHeightFieldSpanCount(&context, field) == 0) return true;

    rcCompactHeightfield open;
    rcContourSet contours;
    rcPolyMesh mesh;
    if (!rcBuildCompactHeightfield(&context, grid.height_layers, grid.climb_layers, field, open) ||
        !rcErodeWalkableArea(&context, grid.radius_cells, open) || !rcBuildDistanceField(&context, open) ||
        !rcBuildRegions(&context, open, grid.border_cells, ISLAND_AREA_MIN, REGION_AREA_MERGED) ||
        !rcBuildContours(&context, open, CONTOUR_ERROR, 0, contours, 0)) {
        return false;
    }
    if (contours.nconts == 0) return true;
    if (!rcBuildPolyMesh(&context, contours, TR_POLYGON_CORNERS_MAX, mesh)) return false;
    if (mesh.npolys == 0) return true;

    std::unique_ptr<rcPolyMeshDetail, void (*)(rcPolyMeshDetail *)> detail(rcAllocPolyMeshDetail(),
                                                                           rcFreePolyMeshDetail);
    float error_m = grid.layer_m * (float)grid.climb_layers / 2;
    return rcBuildPolyMeshDetail(&context, mesh, open, DETAIL_SPACING * grid.cell_m, error_m, *detail) &&
           write_tile(grid, mesh, *detail, out);
}

/* Queries */

struct Search {
    dtNavMeshQuery query;
    tr_nav_point from, to;
};

} // namespace

struct tr_navmesh {
    dtNavMesh tiles;
    dtQueryFilter filter;
    Search searches[TR_SEARCH_SLOTS];
    uint32_t polygon_count;

    const dtNavMeshQuery &query() const {
        return searches[TR_SEARCH_IMMEDIATE].query;
    }
};

namespace {

struct Nearest final : dtPolyQuery {
    const dtNavMeshQuery &query;
    tr_nav_area area;
    bool must_be_reached;
    tr_nav_point best = {};
    float best_score = FLT_MAX;

    Nearest(const dtNavMeshQuery &of, tr_nav_area within, bool reached)
        : query(of), area(within), must_be_reached(reached) {
    }

    void process(const dtMeshTile *, dtPoly **, dtPolyRef *polygons, int count) override {
        for (const dtPolyRef *polygon = polygons; polygon < polygons + count; polygon++) {
            if (must_be_reached && !query.isInClosedList(*polygon)) continue;
            Point closest;
            query.closestPointOnPoly(*polygon, Point(area.centre).v, closest.v, nullptr);
            tr_vec3 way = tr_vec3_sub(vec3_of(closest.v), area.centre);
            float across = way.x * way.x + way.y * way.y, score = across + way.z * way.z / 4;
            if (across > area.radius * area.radius || fabsf(way.z) > area.half_height || score >= best_score) continue;
            best = {vec3_of(closest.v), *polygon};
            best_score = score;
        }
    }

    tr_nav_point find(const dtQueryFilter &filter) {
        Point extents({area.radius, area.radius, area.half_height});
        query.queryPolygons(Point(area.centre).v, extents.v, &filter, this);
        return best;
    }
};

tr_nav_point on_polygon(const tr_navmesh *navmesh, dtPolyRef polygon, tr_vec3 near) {
    Point closest(near);
    navmesh->query().closestPointOnPoly(polygon, Point(near).v, closest.v, nullptr);
    return {vec3_of(closest.v), polygon};
}

/* The pool of nodes follows the mesh's size, since a daemon may hold thousands of small meshes. */
Search &search_with_room(tr_navmesh *navmesh, tr_search_slot slot) {
    Search &search = navmesh->searches[slot];
    int wanted = std::min((int)dtNextPow2(std::max<uint32_t>(navmesh->polygon_count + 1, NODES_MIN)), NODES_MAX);
    if (search.query.getNodePool()->getMaxNodes() < wanted) search.query.init(&navmesh->tiles, wanted);
    return search;
}

int find_corridor(Search &search, dtPolyRef end, dtPolyRef corridor[CORRIDOR_MAX]) {
    int count = 1;
    corridor[0] = search.from.polygon;
    if (!end) {
        search.query.finalizeSlicedFindPath(corridor, &count, CORRIDOR_MAX);
    } else if (end != search.from.polygon) {
        search.query.getPathFromDijkstraSearch(end, corridor, &count, CORRIDOR_MAX);
    }
    assert(count > 0);
    return count;
}

} // namespace

/* Bare ground is one square at any resolution, and most of a sparse level is that. */
bool tr_recast_bake(const tr_voxel_grid *grid, const tr_bake_triangle *triangles, uint32_t count, tr_string *out) {
    if (count > 0) return bake(*grid, TR_TILE_CELLS, triangles, count, out);
    tr_voxel_grid coarse = *grid;
    coarse.cell_m *= (float)TR_TILE_CELLS / OPEN_GROUND_CELLS;
    return bake(coarse, OPEN_GROUND_CELLS, nullptr, 0, out);
}

tr_navmesh *tr_navmesh_create(float tile_m, uint32_t tile_count) {
    assert(tile_count <= TR_NAVMESH_TILES_MAX);
    dtNavMeshParams params = {};
    params.tileWidth = params.tileHeight = tile_m;
    params.maxTiles = (int)dtNextPow2(std::max(tile_count, 2u));
    params.maxPolys = 1 << std::min(REFERENCE_BITS - (int)dtIlog2(params.maxTiles), POLYGON_BITS_MAX);
    tr_navmesh *navmesh = new tr_navmesh();
    if (dtStatusFailed(navmesh->tiles.init(&params))) abort();
    for (Search &search : navmesh->searches) search.query.init(&navmesh->tiles, NODES_MIN);
    return navmesh;
}

void tr_navmesh_destroy(tr_navmesh *navmesh) {
    delete navmesh;
}

bool tr_navmesh_put_tile(tr_navmesh *navmesh, int32_t x, int32_t y, const void *bytes, size_t size) {
    const dtMeshTile *old = navmesh->tiles.getTileAt(x, y, 0);
    if (old) {
        navmesh->polygon_count -= old->header->polyCount;
        navmesh->tiles.removeTile(navmesh->tiles.getTileRef(old), nullptr, nullptr);
    }
    if (size < sizeof(dtMeshHeader)) return size == 0;

    auto *copy = static_cast<unsigned char *>(memcpy(dtAlloc(size, DT_ALLOC_PERM), bytes, size));
    int polygons = reinterpret_cast<const dtMeshHeader *>(copy)->polyCount;
    if (polygons > navmesh->tiles.getParams()->maxPolys ||
        dtStatusFailed(navmesh->tiles.addTile(copy, (int)size, DT_TILE_FREE_DATA, 0, nullptr))) {
        dtFree(copy);
        return false;
    }
    navmesh->polygon_count += polygons;
    return true;
}

uint32_t tr_navmesh_polygon_count(const tr_navmesh *navmesh) {
    return navmesh->polygon_count;
}

uint32_t tr_navmesh_next_polygon(const tr_navmesh *navmesh, uint32_t *cursor, tr_vec3 corners[TR_POLYGON_CORNERS_MAX]) {
    while ((int)(*cursor >> 16) < navmesh->tiles.getMaxTiles()) {
        const dtMeshTile *tile = navmesh->tiles.getTile((int)(*cursor >> 16));
        int index = (int)(*cursor & 0xffff);
        if (!tile->header || index >= tile->header->polyCount) {
            *cursor = (*cursor | 0xffff) + 1;
            continue;
        }
        const dtPoly &polygon = tile->polys[index];
        for (int i = 0; i < polygon.vertCount; i++) corners[i] = vec3_of(&tile->verts[3 * polygon.verts[i]]);
        ++*cursor;
        return polygon.vertCount;
    }
    return 0;
}

tr_nav_point tr_navmesh_nearest(const tr_navmesh *navmesh, tr_nav_area area) {
    return Nearest(navmesh->query(), area, false).find(navmesh->filter);
}

tr_nav_point tr_navmesh_nearest_reached(const tr_navmesh *navmesh, tr_search_slot slot, tr_nav_area area) {
    return Nearest(navmesh->searches[slot].query, area, true).find(navmesh->filter);
}

bool tr_navmesh_raycast(const tr_navmesh *navmesh, tr_nav_point from, tr_vec3 to, tr_nav_point *stop, uint32_t *work) {
    dtPolyRef crossed[CORRIDOR_MAX];
    float share = 0;
    int count = 0;
    dtStatus status = navmesh->query().raycast(from.polygon, Point(from.at).v, Point(to).v, &navmesh->filter, &share,
                                               nullptr, crossed, &count, CORRIDOR_MAX);
    *work += count;
    *stop = count ? on_polygon(navmesh, crossed[count - 1], tr_vec3_lerp(from.at, to, std::min(share, 1.0f))) : from;
    return share >= 1 && !dtStatusDetail(status, DT_BUFFER_TOO_SMALL);
}

tr_nav_point tr_navmesh_slide(const tr_navmesh *navmesh, tr_nav_point from, tr_vec3 to) {
    dtPolyRef crossed[64];
    Point stop(from.at);
    int count = 0;
    navmesh->query().moveAlongSurface(from.polygon, Point(from.at).v, Point(to).v, &navmesh->filter, stop.v, crossed,
                                      &count, (int)std::size(crossed));
    return count ? tr_nav_point{vec3_of(stop.v), crossed[count - 1]} : from;
}

void tr_navmesh_flood(tr_navmesh *navmesh, tr_nav_point from, float radius) {
    int count;
    search_with_room(navmesh, TR_SEARCH_IMMEDIATE)
        .query.findPolysAroundCircle(from.polygon, Point(from.at).v, radius, &navmesh->filter, nullptr, nullptr,
                                     nullptr, &count, 0);
}

void tr_navmesh_search_begin(tr_navmesh *navmesh, tr_search_slot slot, tr_nav_point from, tr_nav_point to) {
    Search &search = search_with_room(navmesh, slot);
    search.from = from;
    search.to = to;
    search.query.initSlicedFindPath(from.polygon, to.polygon, Point(from.at).v, Point(to.at).v, &navmesh->filter);
}

tr_search_state tr_navmesh_search_step(tr_navmesh *navmesh, tr_search_slot slot, uint32_t limit, uint32_t *work) {
    Search &search = navmesh->searches[slot];
    if (search.from.polygon == search.to.polygon) return TR_SEARCH_FOUND;
    int visited = 0;
    dtStatus status = search.query.updateSlicedFindPath((int)std::min<uint32_t>(limit, INT32_MAX), &visited);
    assert(!dtStatusFailed(status));
    *work += visited;
    if (dtStatusInProgress(status)) return TR_SEARCH_RUNNING;
    if (search.query.isInClosedList(search.to.polygon)) return TR_SEARCH_FOUND;
    const dtNodePool *nodes = search.query.getNodePool();
    return nodes->getNodeCount() == nodes->getMaxNodes() ? TR_SEARCH_OUT_OF_NODES : TR_SEARCH_EXHAUSTED;
}

uint32_t tr_navmesh_search_corners(tr_navmesh *navmesh, tr_search_slot slot, tr_nav_point end, tr_nav_point *corners,
                                   uint32_t capacity) {
    Search &search = navmesh->searches[slot];
    dtPolyRef corridor[CORRIDOR_MAX], entered[CORNERS_MAX];
    int length = find_corridor(search, end.polygon, corridor), count = 0;
    float points[3 * CORNERS_MAX];
    search.query.findStraightPath(Point(search.from.at).v, Point(end.polygon ? end.at : search.to.at).v, corridor,
                                  length, points, nullptr, entered, &count, std::min((int)capacity, CORNERS_MAX));
    for (int i = 0; i < count; i++)
        corners[i] = {vec3_of(&points[3 * i]), entered[i] ? entered[i] : corridor[length - 1]};
    if (count > 0) corners[count - 1] = on_polygon(navmesh, corners[count - 1].polygon, corners[count - 1].at);
    return (uint32_t)count;
}
