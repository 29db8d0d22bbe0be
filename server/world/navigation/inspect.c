#include "server/world/navigation/inspect.h"

#include "server/world/navigation/navigation.h"

static const tr_agent_mesh *mesh_for(const tr_world *world, const tr_pawn *pawn) {
    if (!world->navigation || world->navigation->meshes.count == 0) return NULL;
    if (!pawn) return world->navigation->meshes.items[0];
    tr_agent agent = tr_agent_of(pawn);
    return tr_agent_mesh_find(world, &agent);
}

tr_navigation_view tr_world_view_navigation(const tr_world *world, const tr_pawn *pawn) {
    const tr_navigation *navigation = world->navigation;
    if (!navigation) return (tr_navigation_view){0};
    tr_navigation_view view = {navigation->search_count, navigation->work, .waiting = navigation->sliced_for.bits != 0};
    for (size_t i = 0; i < TR_COUNT(navigation->queues); i++)
        view.waiting += navigation->queues[i].entries.count - navigation->queues[i].head;

    const tr_agent_mesh *mesh = mesh_for(world, pawn);
    if (!mesh) return view;
    view.has_mesh = true;
    view.is_baked = mesh->navmesh != NULL;
    view.is_current = tr_agent_mesh_is_current(mesh);
    view.revision = mesh->serial << 32 ^ mesh->baked_change_count;
    view.radius = mesh->agent.radius;
    view.height = mesh->agent.height;
    view.step_height = mesh->agent.step_height;
    view.max_slope = mesh->agent.max_slope;
    view.polygon_count = mesh->navmesh ? tr_navmesh_polygon_count(mesh->navmesh) : 0;
    return view;
}

uint32_t tr_world_next_polygon(const tr_world *world, const tr_pawn *pawn, uint32_t *cursor,
                               tr_vec3 corners[TR_POLYGON_CORNERS_MAX]) {
    const tr_agent_mesh *mesh = mesh_for(world, pawn);
    return mesh && mesh->navmesh ? tr_navmesh_next_polygon(mesh->navmesh, cursor, corners) : 0;
}
