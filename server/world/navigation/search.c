/* One search: A* over the mesh's polygons, the funnel algorithm for its corners, and then two passes that make those
 * corners good to walk. Work is counted in polygons visited. */
#include "server/world/collision/collision.h"
#include "server/world/navigation/navigation.h"

/* What the steps that visit no polygons cost, beside one that does. */
enum { WORK_PER_SEARCH = 16, WORK_PER_CORNER = 4 };

static const float COLUMN_HALF_HEIGHT_M = 1e5f, PLACE_MAX_M = 1e7f;
static const float CLEARANCE_RADII = 0.75f, OUTER_LANE_RADII = 4;

/* The ground */

static bool is_obstacle_at_rest(void *user, const tr_collider *collider) {
    (void)user;
    return ((const tr_shape_component *)collider->user)->record.is_obstacle && !tr_collider_is_moving(collider);
}

tr_probe tr_agent_probe(const tr_agent *agent, tr_vec3 feet, float height) {
    tr_vec3 centre = {feet.x, feet.y, feet.z + height / 2 + TR_SKIN_M};
    return (tr_probe){.posed = tr_posed_shape_upright(tr_shape_capsule(agent->radius, height / 2), centre),
                      .filter = {agent->channel, agent->blocks, 0},
                      .accepts = is_obstacle_at_rest};
}

bool tr_is_open_ground(const tr_world *world, const tr_agent *agent, tr_vec3 from, tr_vec3 to) {
    float ground_z = tr_ground_z(world);
    if (!isfinite(ground_z)) return false;
    float height = TR_MAX(TR_MAX(from.z, to.z), ground_z) - ground_z + agent->height;
    tr_probe probe = tr_agent_probe(agent, (tr_vec3){from.x, from.y, ground_z}, height);
    const tr_scene *scene = &world->collision->scene;
    return !tr_scene_sweep(scene, &probe, tr_vec3_level(tr_vec3_sub(to, from)), &(tr_contact){0}) &&
           !tr_scene_nearest(scene, &probe, 0, &(tr_separation){0});
}

tr_bounds tr_agent_mesh_bounds(const tr_agent_mesh *mesh) {
    float tile_m = tr_agent_tile_m(&mesh->agent);
    return (tr_bounds){{(float)mesh->range.low_x * tile_m, (float)mesh->range.low_y * tile_m, 0},
                       {(float)mesh->range.high_x * tile_m, (float)mesh->range.high_y * tile_m, 0}};
}

static tr_vec3 clamp(tr_vec3 point, tr_bounds bounds) {
    return (tr_vec3){TR_CLAMP(point.x, bounds.low.x, bounds.high.x), TR_CLAMP(point.y, bounds.low.y, bounds.high.y),
                     point.z};
}

tr_vec3 tr_agent_mesh_clamp(const tr_agent_mesh *mesh, tr_vec3 point) {
    if (!isfinite(mesh->ground_z)) return point;
    tr_vec3 inside = clamp(point, tr_bounds_grow(tr_agent_mesh_bounds(mesh), -mesh->agent.radius));
    return tr_vec3_equal(inside, point) ? point : (tr_vec3){inside.x, inside.y, mesh->ground_z};
}

/* Points on the mesh */

tr_nav_point tr_agent_mesh_nearest(const tr_agent_mesh *mesh, tr_nav_area area) {
    tr_bounds bounds = tr_agent_mesh_bounds(mesh);
    float outside_m = tr_level_distance(area.centre, clamp(area.centre, bounds));
    float across_m = tr_level_distance(bounds.low, bounds.high);
    if (!(outside_m <= TR_MIN(area.radius, across_m))) return (tr_nav_point){0};
    area.radius = TR_MIN(area.radius, across_m);
    area.half_height = TR_MIN(area.half_height, PLACE_MAX_M);
    return tr_navmesh_nearest(mesh->navmesh, area);
}

tr_nav_point tr_agent_mesh_locate(const tr_agent_mesh *mesh, tr_vec3 point) {
    return tr_agent_mesh_nearest(mesh, (tr_nav_area){point, 3 * mesh->agent.radius, mesh->agent.height});
}

/* A pawn gets a little nearer to a wall than the mesh does. A goal with no floor near it picks one above or below. */
static void locate_goal(tr_path_search *search) {
    const tr_agent_mesh *mesh = search->mesh;
    tr_vec3 goal = tr_agent_mesh_clamp(mesh, search->to);
    float radius = TR_MIN(search->radius, tr_agent_tile_m(&mesh->agent)), reach = radius + mesh->agent.radius;
    search->goal_area = (tr_nav_area){goal, radius, mesh->agent.height};
    search->end = tr_agent_mesh_nearest(mesh, (tr_nav_area){goal, reach, mesh->agent.height});
    if (search->end.polygon) return;
    goal.z =
        TR_CLAMP(goal.z, search->start.at.z - COLUMN_HALF_HEIGHT_M / 2, search->start.at.z + COLUMN_HALF_HEIGHT_M / 2);
    search->end = tr_agent_mesh_nearest(mesh, (tr_nav_area){goal, reach, COLUMN_HALF_HEIGHT_M});
    search->goal_area.centre.z = search->end.at.z;
}

/* Corners */

static bool is_straight(tr_path_search *search, tr_nav_point from, tr_nav_point to) {
    tr_nav_point stop;
    return tr_navmesh_raycast(search->mesh->navmesh, from, to.at, &stop, &search->work) &&
           (stop.polygon == to.polygon || fabsf(stop.at.z - to.at.z) < search->mesh->agent.height / 2);
}

/* The funnel's corners are on the mesh's edge, where a capsule scrapes the wall. This moves one out along the bisector
 * of its turn, by at most half of the room that there is. Left turns are taken wide, to leave the inside to those who
 * come the other way. */
static tr_nav_point with_clearance(const tr_path_search *search, tr_vec3 before, tr_nav_point corner, tr_vec3 after) {
    tr_vec3 in = tr_vec3_normalize(tr_vec3_level(tr_vec3_sub(corner.at, before)));
    tr_vec3 out = tr_vec3_normalize(tr_vec3_level(tr_vec3_sub(after, corner.at)));
    tr_vec3 away = tr_vec3_normalize(tr_vec3_sub(in, out));
    const tr_navmesh *navmesh = search->mesh->navmesh;
    bool is_in_outer_lane = search->keeps_right && tr_vec3_cross(in, out).z > 0;
    float wanted_m = (is_in_outer_lane ? OUTER_LANE_RADII : CLEARANCE_RADII) * search->mesh->agent.radius;
    tr_nav_point furthest = tr_navmesh_slide(navmesh, corner, tr_vec3_along(corner.at, away, 2 * wanted_m));
    return tr_navmesh_slide(navmesh, corner, tr_vec3_lerp(corner.at, furthest.at, 0.5f));
}

static void add_corner(tr_nav_path *path, tr_vec3 corner) {
    assert(path->count < TR_PATH_CORNERS_MAX);
    path->corners[path->count++] = corner;
}

/* A* measures between the middles of edges, so it may choose polygons that bend a path in the open. A corner that can
 * be passed by is dropped. Where a moved corner is out of sight, the funnel's own are walked. */
static void add_smoothed(tr_path_search *search, const tr_nav_point *corners, uint32_t count, tr_nav_path *path) {
    tr_nav_point moved[TR_PATH_CORNERS_MAX];
    for (uint32_t i = 0; i < count; i++) {
        bool is_turn = i > 0 && i + 1 < count;
        moved[i] = is_turn ? with_clearance(search, corners[i - 1].at, corners[i], corners[i + 1].at) : corners[i];
    }
    search->work += WORK_PER_CORNER * count;

    add_corner(path, corners[0].at);
    for (uint32_t at = 0, next = 1; next < count; at = next++) {
        while (next + 1 < count && is_straight(search, moved[at], moved[next + 1])) next++;
        if (next == at + 1 && !is_straight(search, moved[at], moved[next])) {
            path->corners[path->count - 1] = corners[at].at;
            moved[next].at = tr_vec3_lerp(corners[next].at, moved[next].at, 0.1f);
        }
        add_corner(path, moved[next].at);
    }
}

static void drop_corner(tr_nav_path *path, uint32_t index) {
    path->count--;
    memmove(path->corners + index, path->corners + index + 1, (path->count - index) * sizeof *path->corners);
}

/* An end that is beyond the mesh is joined to it over the ground. */
static void make_path(tr_path_search *search, const tr_nav_point *corners, uint32_t count, tr_nav_path *path) {
    const tr_agent_mesh *mesh = search->mesh;
    tr_vec3 from = {search->from.x, search->from.y, mesh->ground_z}, to = {search->to.x, search->to.y, mesh->ground_z};
    bool starts_outside = !tr_vec3_equal(tr_agent_mesh_clamp(mesh, search->from), search->from);
    bool ends_outside = !path->is_partial && !tr_vec3_equal(tr_agent_mesh_clamp(mesh, search->to), search->to);
    if (starts_outside) add_corner(path, from);
    add_smoothed(search, corners, count, path);
    if (ends_outside) add_corner(path, to);
    if (starts_outside && path->count > 2 && tr_is_open_ground(search->world, &mesh->agent, from, path->corners[2]))
        drop_corner(path, 1);
    if (ends_outside && path->count > 2 &&
        tr_is_open_ground(search->world, &mesh->agent, path->corners[path->count - 3], to))
        drop_corner(path, path->count - 2);
    if (path->count == 1) add_corner(path, path->corners[0]);
}

static void found(tr_path_search *search, tr_nav_path *path) {
    search->result = TR_PATH_FOUND;
    path->length_m = 0;
    for (uint32_t i = 1; i < path->count; i++)
        path->length_m += tr_vec3_distance(path->corners[i - 1], path->corners[i]);
}

/* With no `end`, the search ran out of nodes. Its best effort is worth walking only if that gets nearer. */
static void finish_at(tr_path_search *search, tr_nav_point end, tr_nav_path *path) {
    tr_nav_point corners[TR_PATH_CORNERS_MAX - 2];
    uint32_t count = tr_navmesh_search_corners(search->mesh->navmesh, search->slot, end, corners, TR_COUNT(corners));
    search->result = TR_PATH_LIMIT;
    if (count == 0) return;
    tr_nav_point last = corners[count - 1];
    float gained_m = tr_vec3_distance(search->start.at, search->end.at) - tr_vec3_distance(last.at, search->end.at);
    if (!end.polygon && gained_m < tr_agent_tile_m(&search->mesh->agent)) return;
    path->count = 0;
    path->is_partial =
        !end.polygon || (last.polygon != end.polygon && tr_vec3_distance(last.at, end.at) > search->mesh->agent.radius);
    make_path(search, corners, count, path);
    found(search, path);
}

static void go_straight(tr_path_search *search, tr_vec3 from, tr_vec3 to, tr_nav_path *path) {
    path->count = 0;
    path->is_partial = false;
    add_corner(path, from);
    add_corner(path, to);
    found(search, path);
}

/* The search */

void tr_path_search_begin(tr_path_search *search, tr_nav_path *path) {
    const tr_agent_mesh *mesh = search->mesh;
    search->work = WORK_PER_SEARCH;
    search->is_running = false;
    tr_vec3 from = search->from, to = search->to;
    if (!(tr_vec3_length(from) < PLACE_MAX_M)) {
        search->result = TR_PATH_OFF_MESH;
    } else if (!(tr_vec3_length(to) < PLACE_MAX_M)) {
        search->result = TR_PATH_NO_PATH;
    } else if (tr_is_open_ground(search->world, &mesh->agent, from, to)) {
        go_straight(search, (tr_vec3){from.x, from.y, mesh->ground_z}, (tr_vec3){to.x, to.y, mesh->ground_z}, path);
    } else if (!mesh->navmesh) {
        search->result = TR_PATH_PENDING;
    } else {
        search->start = tr_agent_mesh_locate(mesh, tr_agent_mesh_clamp(mesh, from));
        if (search->start.polygon) locate_goal(search);
        search->result = search->start.polygon ? TR_PATH_NO_PATH : TR_PATH_OFF_MESH;
        search->is_running = search->start.polygon && search->end.polygon;
    }
    if (search->is_running) tr_navmesh_search_begin(mesh->navmesh, search->slot, search->start, search->end);
}

void tr_path_search_step(tr_path_search *search, uint32_t limit, tr_nav_path *path) {
    assert(search->is_running);
    tr_navmesh *navmesh = search->mesh->navmesh;
    tr_search_state state = tr_navmesh_search_step(navmesh, search->slot, limit, &search->work);
    if (state == TR_SEARCH_RUNNING) return;
    search->is_running = false;

    /* The floor that is nearest to the goal may be the top of a crate, while the floor beside that is near enough. */
    tr_nav_point end =
        state == TR_SEARCH_FOUND ? search->end : tr_navmesh_nearest_reached(navmesh, search->slot, search->goal_area);
    if (end.polygon || state == TR_SEARCH_OUT_OF_NODES) finish_at(search, end, path);
}
