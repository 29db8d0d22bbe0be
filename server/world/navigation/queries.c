/* The questions that a game asks of a navigation mesh. */
#include "server/world/collision/collision.h"
#include "server/world/navigation/navigation.h"

enum { RANDOM_TRIES = 32 };

static const float RANGE_MAX_M = 1e5f, LEDGE_RADII = 4;

/* Gives the pawn's mesh, or NULL and the result. */
static tr_agent_mesh *open_query(const char *function, tr_world *world, const tr_pawn *pawn, const void *output,
                                 bool are_finite, tr_path_result *result) {
    *result = TR_PATH_REFUSED;
    if (tr_guard_world(function, TR_CHANGES, world) != TR_OK) return NULL;
    if (pawn && tr_guard_object(function, TR_READS, TR_CLASS(tr_pawn), pawn) != TR_OK) return NULL;
    if (tr_guard_given(function, output, "the output") != TR_OK) return NULL;
    if (!are_finite) {
        tr_guard_refuse(function, world, TR_ERR_RANGE,
                        "a place or a distance is not finite, or the distance is below 0");
        return NULL;
    }
    tr_agent agent = tr_agent_of(pawn);
    *result = TR_PATH_LIMIT;
    return tr_agent_mesh_use(world, &agent);
}

static bool is_distance(float metres) {
    return metres >= 0 && isfinite(metres);
}

static bool is_beyond(const tr_agent_mesh *mesh, tr_vec3 point) {
    bool is_bare = isfinite(mesh->ground_z) && tr_tile_range_count(mesh->range) == 0;
    return is_bare || !tr_vec3_equal(tr_agent_mesh_clamp(mesh, point), point);
}

static tr_vec3 on_ground(const tr_agent_mesh *mesh, tr_vec3 point) {
    return (tr_vec3){point.x, point.y, mesh->ground_z};
}

bool tr_world_prepare_paths(tr_world *world, const tr_pawn *pawn) {
    const tr_agent_mesh *mesh = open_query(__func__, world, pawn, world, true, &(tr_path_result){0});
    return mesh && tr_agent_mesh_is_current(mesh);
}

tr_path_result tr_world_find_path(tr_world *world, const tr_pawn *pawn, tr_vec3 from, tr_vec3 to, tr_nav_path *path) {
    tr_path_result result;
    tr_agent_mesh *mesh =
        open_query(__func__, world, pawn, path, tr_vec3_is_finite(from) && tr_vec3_is_finite(to), &result);
    if (!mesh) return result;
    tr_path_search search = {.world = world, .mesh = mesh, .slot = TR_SEARCH_IMMEDIATE, .from = from, .to = to};
    tr_path_search_begin(&search, path);
    if (search.is_running) tr_path_search_step(&search, UINT32_MAX, path);
    return search.result;
}

tr_path_result tr_world_find_walkable_point(tr_world *world, const tr_pawn *pawn, tr_vec3 point, float range,
                                            tr_vec3 *nearest) {
    tr_path_result result;
    const tr_agent_mesh *mesh =
        open_query(__func__, world, pawn, nearest, tr_vec3_is_finite(point) && is_distance(range), &result);
    if (!mesh) return result;
    if (!mesh->navmesh) return TR_PATH_PENDING;
    tr_nav_point found = tr_agent_mesh_nearest(mesh, (tr_nav_area){point, range, range});
    bool is_over_ground = is_beyond(mesh, point) && fabsf(point.z - mesh->ground_z) <= range;
    if (!found.polygon && !is_over_ground) return TR_PATH_OFF_MESH;
    *nearest = is_over_ground ? on_ground(mesh, point) : found.at;
    return TR_PATH_FOUND;
}

/* Where a line that starts beyond the mesh comes onto it, by the slab method. False if it never does. */
static bool find_entry(const tr_agent_mesh *mesh, tr_vec3 from, tr_vec3 to, tr_vec3 *entry) {
    tr_bounds bounds = tr_agent_mesh_bounds(mesh);
    tr_vec3 way = tr_vec3_sub(to, from), low = tr_vec3_sub(bounds.low, from), high = tr_vec3_sub(bounds.high, from);
    float first = fmaxf(fmaxf(fminf(low.x / way.x, high.x / way.x), fminf(low.y / way.y, high.y / way.y)), 0);
    float last = fminf(fminf(fmaxf(low.x / way.x, high.x / way.x), fmaxf(low.y / way.y, high.y / way.y)), 1);
    if (first >= last) return false;
    float inset = fminf(mesh->agent.radius / tr_level_distance(from, to), (last - first) / 2);
    *entry = on_ground(mesh, tr_vec3_lerp(from, to, first + inset));
    return true;
}

static tr_path_result walk_trace(tr_world *world, const tr_agent_mesh *mesh, tr_vec3 from, tr_vec3 to, tr_vec3 *stop) {
    if (tr_is_open_ground(world, &mesh->agent, from, to)) {
        *stop = on_ground(mesh, to);
        return TR_PATH_FOUND;
    }
    if (!mesh->navmesh) return TR_PATH_PENDING;
    tr_vec3 entry = from;
    if (is_beyond(mesh, from) && !find_entry(mesh, from, to, &entry)) {
        *stop = on_ground(mesh, to);
        return TR_PATH_FOUND;
    }
    tr_nav_point start = tr_agent_mesh_locate(mesh, entry), end;
    if (!start.polygon) return TR_PATH_OFF_MESH;
    bool is_clear = tr_navmesh_raycast(mesh->navmesh, start, to, &end, &(uint32_t){0});
    bool has_left_mesh = !is_clear && is_beyond(mesh, end.at) && is_beyond(mesh, to);
    *stop = has_left_mesh ? on_ground(mesh, to) : end.at;
    return (is_clear || has_left_mesh) && fabsf(stop->z - to.z) <= mesh->agent.height ? TR_PATH_FOUND : TR_PATH_NO_PATH;
}

bool tr_agent_mesh_leads_off_ledge(tr_world *world, const tr_agent_mesh *mesh, tr_vec3 from, tr_vec3 to) {
    const tr_agent *agent = &mesh->agent;
    tr_vec3 edge;
    if (!isfinite(mesh->ground_z) || !(from.z > to.z) || !isfinite(tr_vec3_length(to))) return false;
    if (walk_trace(world, mesh, from, to, &edge) != TR_PATH_NO_PATH) return false;

    const tr_scene *scene = &world->collision->scene;
    tr_vec3 way = tr_vec3_level(tr_vec3_sub(to, edge));
    tr_vec3 over = tr_vec3_scale(tr_vec3_normalize(way), fminf(LEDGE_RADII * agent->radius, tr_vec3_length(way)));
    tr_probe probe = tr_agent_probe(agent, edge, agent->height);
    tr_contact contact;
    if (tr_scene_sweep(scene, &probe, over, &contact)) return false;

    tr_vec3 beyond = tr_vec3_add(edge, over), down = {0, 0, mesh->ground_z - edge.z};
    probe = tr_agent_probe(agent, beyond, agent->height);
    tr_vec3 landing = tr_vec3_along(beyond, down, tr_scene_sweep(scene, &probe, down, &contact) ? contact.share : 1);
    return landing.z < edge.z - agent->step_height && walk_trace(world, mesh, landing, to, &landing) == TR_PATH_FOUND;
}

tr_path_result tr_world_walk_trace(tr_world *world, const tr_pawn *pawn, tr_vec3 from, tr_vec3 to, tr_vec3 *stop) {
    tr_path_result result;
    const tr_agent_mesh *mesh = open_query(__func__, world, pawn, stop,
                                           isfinite(tr_vec3_length(from)) && isfinite(tr_vec3_length(to)), &result);
    return mesh ? walk_trace(world, mesh, from, to, stop) : result;
}

static tr_vec3 random_in_disc(tr_world *world, tr_vec3 centre, float radius) {
    float angle = tr_world_random(world, 0, 360 * TR_RADIANS_PER_DEGREE);
    float distance = radius * sqrtf(tr_world_random(world, 0, 1));
    return tr_vec3_along(centre, (tr_vec3){tr_cos(angle), tr_sin(angle), 0}, distance);
}

/* Rejection sampling, so that every square metre is as likely. Where little of the disc can be reached, it takes the
 * end of a straight walk towards the last sample. */
tr_path_result tr_world_find_random_point(tr_world *world, const tr_pawn *pawn, tr_vec3 origin, float radius,
                                          tr_vec3 *point) {
    tr_path_result result;
    const tr_agent_mesh *mesh =
        open_query(__func__, world, pawn, point, isfinite(tr_vec3_length(origin)) && is_distance(radius), &result);
    if (!mesh) return result;
    if (!mesh->navmesh) return TR_PATH_PENDING;
    radius = TR_MIN(radius, RANGE_MAX_M);
    tr_nav_point start = tr_agent_mesh_locate(mesh, origin);
    if (!start.polygon && !is_beyond(mesh, origin)) return TR_PATH_OFF_MESH;
    if (start.polygon) tr_navmesh_flood(mesh->navmesh, start, radius);

    tr_vec3 fallback = start.polygon ? start.at : on_ground(mesh, origin);
    for (int i = 0; i < RANDOM_TRIES; i++) {
        tr_vec3 sample = random_in_disc(world, origin, radius), stop = fallback;
        tr_nav_area column = {sample, 0.01f, 2 * radius + mesh->agent.height};
        tr_nav_point reached =
            start.polygon ? tr_navmesh_nearest_reached(mesh->navmesh, TR_SEARCH_IMMEDIATE, column) : start;
        bool is_straight = !reached.polygon && walk_trace(world, mesh, origin, sample, &stop) == TR_PATH_FOUND;
        fallback = reached.polygon ? reached.at : stop;
        if (reached.polygon || is_straight) break;
    }
    *point = fallback;
    return TR_PATH_FOUND;
}
