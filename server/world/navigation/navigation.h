/* A world's navigation, and what the files of this folder ask of each other.
 *
 *     meshes.c       keeps a mesh for each size of pawn in step with the obstacles, through bakes (baking.h)
 *     search.c       finds one path on a mesh
 *     queue.c        shares each tick's budget among the controllers that want one
 *     following.c    walks a pawn along it
 *     queries.c      the game's own questions
 */
#pragma once

#include <assert.h>

#include "server/world/navigation/bake.h"
#include "server/world/world.h"

enum { TR_AGENT_MESHES_MAX = 16 };

typedef struct tr_agent_mesh {
    tr_agent agent;
    uint64_t serial; /* from 1, and never used again in this world */
    uint64_t used_tick;
    const tr_level *level;
    float ground_z;

    tr_navmesh *navmesh; /* NULL until it is first baked */
    tr_tile_range range; /* beyond it there is only the ground */
    bool is_cropped;

    uint64_t change_count, baked_change_count;
    bool needs_whole_bake;
    tr_obstacle_changes changes; /* since the last bake was taken */
    bool has_bake_out;
    tr_bake *waiting_bake; /* it has come back, and waits for the sliced search to end */
} tr_agent_mesh;

typedef struct tr_path_search {
    tr_world *world;
    tr_agent_mesh *mesh;
    tr_search_slot slot;
    tr_vec3 from, to;
    float radius; /* anywhere this near to `to` will do */
    bool keeps_right;
    uint32_t work;

    tr_nav_point start, end;
    tr_nav_area goal_area;
    bool is_running;
    tr_path_result result; /* once it is not */
} tr_path_search;

/* First in, first out. A controller that has since gone to another queue leaves an entry that is passed over. */
typedef struct tr_controller_queue {
    TR_VECTOR(tr_ref) entries;
    uint32_t head;
} tr_controller_queue;

typedef enum tr_queue_kind {
    TR_QUEUE_NONE,
    TR_QUEUE_NEW,
    TR_QUEUE_URGENT,
    TR_QUEUE_REFRESH,
    TR_QUEUE_SEARCHING, /* in no queue: the sliced search is its own */
} tr_queue_kind;

typedef struct tr_moving_obstacle {
    uint32_t collider;
    uint64_t moved_ns; /* in game time */
} tr_moving_obstacle;

typedef struct tr_navigation {
    tr_world *world;
    TR_VECTOR(tr_agent_mesh *) meshes;
    uint64_t last_serial;
    TR_VECTOR(tr_moving_obstacle) moving;
    tr_u64_map moving_by_collider;

    tr_controller_queue queues[TR_QUEUE_SEARCHING];
    tr_path_search sliced;
    tr_ref sliced_for;
    uint32_t sliced_count;
    int64_t credit;              /* below 0 by what the last tick overspent */
    int64_t short_lead;          /* how much more work the short searches have had than the sliced, while both waited */
    uint64_t search_count, work; /* ever */
} tr_navigation;

static inline tr_vec3 tr_vec3_level(tr_vec3 v) {
    return (tr_vec3){v.x, v.y, 0};
}

/* Seen from above. */
static inline float tr_level_distance(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_length(tr_vec3_level(tr_vec3_sub(a, b)));
}

/* meshes.c */

tr_navigation *tr_navigation_of(tr_world *world);
void tr_navigation_destroy(tr_navigation *navigation);
/* Before the scene changes. Either collider may be NULL. */
void tr_navigation_note_change(const tr_shape_component *shape, const tr_collider *before, const tr_collider *after);
/* Whether it is in the agent's mesh, or soon will be. */
bool tr_navigation_counts(const tr_navigation *navigation, const tr_agent *agent, const tr_collider *collider);

/* For NULL, or a pawn that does not walk, that of a tr_default_pawn. */
tr_agent tr_agent_of(const tr_pawn *pawn);
/* NULL if nothing has asked for it. */
tr_agent_mesh *tr_agent_mesh_find(const tr_world *world, const tr_agent *agent);
/* Asks for it. NULL if there are too many. */
tr_agent_mesh *tr_agent_mesh_use(tr_world *world, const tr_agent *agent);
/* Does nothing without one. */
void tr_agent_mesh_install_waiting(tr_navigation *navigation, tr_agent_mesh *mesh);

static inline bool tr_agent_mesh_is_current(const tr_agent_mesh *mesh) {
    return mesh->navmesh && mesh->baked_change_count == mesh->change_count;
}

/* search.c */

/* An upright capsule that meets the obstacles at rest. */
tr_probe tr_agent_probe(const tr_agent *agent, tr_vec3 feet, float height);
/* Whether there is nothing but the ground between two places, up to the agent's height above either. */
bool tr_is_open_ground(const tr_world *world, const tr_agent *agent, tr_vec3 from, tr_vec3 to);
/* Of its tiles, seen from above. */
tr_bounds tr_agent_mesh_bounds(const tr_agent_mesh *mesh);
/* The point itself or, if it is beyond the mesh and there is ground, where the mesh is nearest to it. */
tr_vec3 tr_agent_mesh_clamp(const tr_agent_mesh *mesh, tr_vec3 point);
/* Keeps the area from reaching far beyond the mesh, since each tile in it is looked for. */
tr_nav_point tr_agent_mesh_nearest(const tr_agent_mesh *mesh, tr_nav_area area);
/* Where a pawn at that place is on the mesh. */
tr_nav_point tr_agent_mesh_locate(const tr_agent_mesh *mesh, tr_vec3 point);
/* Fill in all up to `radius` first. Either may end the search, and fills `path` if it was found. */
void tr_path_search_begin(tr_path_search *search, tr_nav_path *path);
void tr_path_search_step(tr_path_search *search, uint32_t limit, tr_nav_path *path);

/* queries.c */

/* Whether walking straight gets there by stepping off one ledge. Never without ground, where a fall may have no end. */
bool tr_agent_mesh_leads_off_ledge(tr_world *world, const tr_agent_mesh *mesh, tr_vec3 from, tr_vec3 to);

/* queue.c */

/* A request never lowers the one that is waiting, nor loses its place. */
void tr_path_queue_request(tr_ai_controller *controller, tr_path_request request);
void tr_path_queue_cancel(tr_ai_controller *controller);
void tr_path_queue_serve(tr_navigation *navigation);
/* Tiles have changed. `changes` is NULL for all of them. */
void tr_path_queue_review(tr_navigation *navigation, const tr_agent_mesh *mesh, const tr_obstacle_changes *changes);
/* After a restore. */
void tr_path_queue_resume(tr_world *world);

/* following.c */

/* NULL unless the controller is on its way, along paths. */
const tr_movement_component *tr_following_movement(const tr_ai_controller *controller);
/* The graph waits on a timer with that ticket, and goes on when the move ends. */
void tr_following_set_waiter(const tr_ai_controller *controller, const void *graph, tr_name ticket);
/* How near to the goal it has to get. */
float tr_following_radius(const tr_ai_controller *controller, const tr_movement_component *movement);
float tr_following_remaining_m(const tr_path_following *following, tr_vec3 location);
void tr_following_take_path(tr_ai_controller *controller, tr_vec3 location, tr_vec3 goal, const tr_nav_path *path);
