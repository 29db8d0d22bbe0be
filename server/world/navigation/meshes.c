/* A world's navigation meshes. An obstacle is a shape that blocks the agent, is part of no pawn, and is at rest. When
 * one comes or goes, its tiles are baked again; a door's two states are each baked once, and then come from the cache.
 */
#include "server/world/collision/collision.h"
#include "server/world/navigation/navigation.h"

/* More tiles than this are not put in during a tick: the whole mesh is built beside it. */
enum { CHANGED_TILES_MAX = 32 };
enum { RESTS_PER_S = 5, UNUSED_AFTER_S = 60 };

tr_navigation *tr_navigation_of(tr_world *world) {
    if (world->navigation) return world->navigation;
    world->navigation = tr_alloc(1, sizeof *world->navigation);
    world->navigation->world = world;
    return world->navigation;
}

static void mesh_clear(tr_agent_mesh *mesh) {
    tr_navmesh_destroy(mesh->navmesh);
    tr_bake_destroy(mesh->waiting_bake);
}

void tr_navigation_destroy(tr_navigation *navigation) {
    if (!navigation) return;
    for (uint32_t i = 0; i < navigation->meshes.count; i++) {
        mesh_clear(navigation->meshes.items[i]);
        free(navigation->meshes.items[i]);
    }
    for (size_t i = 0; i < TR_COUNT(navigation->queues); i++) tr_vector_free(&navigation->queues[i].entries);
    tr_vector_free(&navigation->meshes);
    tr_vector_free(&navigation->moving);
    tr_u64_map_free(&navigation->moving_by_collider);
    free(navigation);
}

/* Agents */

/* Pawns of nearly one size share a mesh, so each measure is rounded to the safe side. */
static float round_up(float value, float unit, float low, float high) {
    return ceilf(fminf(fmaxf(value, low), high) / unit - 0.01f) * unit;
}

static float round_down(float value, float unit, float high) {
    return floorf(fminf(fmaxf(value, 0), high) / unit + 0.01f) * unit;
}

tr_agent tr_agent_of(const tr_pawn *pawn) {
    const tr_movement_component *movement = pawn ? TR_FIND_COMPONENT(tr_movement_component, pawn) : NULL;
    tr_filter filter =
        movement ? tr_movement_settings(movement).filter : (tr_filter){TR_CHANNEL_PAWN, TR_CHANNELS_ALL, 0};
    if (!movement) movement = TR_CLASS(tr_movement_component)->defaults;
    tr_agent agent = {.radius = round_up(movement->radius, 0.05f, 0.1f, 50),
                      .height = round_up(TR_MAX(movement->height, 2 * movement->radius), 0.1f, 0.2f, 200),
                      .max_slope = round_down(movement->max_slope, 1, 89),
                      .channel = filter.channel,
                      .blocks = filter.blocks & ~TR_CHANNEL_BIT(TR_CHANNEL_PROJECTILE)};
    agent.step_height = round_down(movement->step_height, 0.05f, agent.height);
    return agent;
}

static bool is_same_agent(const tr_agent *a, const tr_agent *b) {
    return a->radius == b->radius && a->height == b->height && a->step_height == b->step_height &&
           a->max_slope == b->max_slope && a->channel == b->channel && a->blocks == b->blocks;
}

tr_agent_mesh *tr_agent_mesh_find(const tr_world *world, const tr_agent *agent) {
    for (uint32_t i = 0; world->navigation && i < world->navigation->meshes.count; i++) {
        tr_agent_mesh *mesh = world->navigation->meshes.items[i];
        if (is_same_agent(&mesh->agent, agent)) return mesh;
    }
    return NULL;
}

static bool is_being_searched(const tr_navigation *navigation, const tr_agent_mesh *mesh) {
    return navigation->sliced.is_running && navigation->sliced.mesh == mesh;
}

/* A bake that is out for the old one will be dropped, by its serial. */
static void mesh_start_over(tr_navigation *navigation, tr_agent_mesh *mesh, tr_agent agent) {
    if (is_being_searched(navigation, mesh)) navigation->sliced.is_running = false;
    mesh_clear(mesh);
    *mesh = (tr_agent_mesh){.agent = agent,
                            .serial = ++navigation->last_serial,
                            .level = navigation->world->level.current,
                            .ground_z = tr_ground_z(navigation->world),
                            .change_count = 1,
                            .needs_whole_bake = true};
}

static tr_agent_mesh *make_room(tr_navigation *navigation) {
    if (navigation->meshes.count < TR_AGENT_MESHES_MAX) {
        tr_vector_push(&navigation->meshes, tr_alloc(1, sizeof(tr_agent_mesh)));
        return tr_vector_last(&navigation->meshes);
    }
    uint64_t unused_ticks = (uint64_t)UNUSED_AFTER_S * tr_world_tick_hz(navigation->world);
    for (uint32_t i = 0; i < navigation->meshes.count; i++) {
        tr_agent_mesh *mesh = navigation->meshes.items[i];
        if (mesh->navmesh && navigation->world->tick - mesh->used_tick > unused_ticks) return mesh;
    }
    return NULL;
}

static void check_level(tr_navigation *navigation, tr_agent_mesh *mesh) {
    if (mesh->level != navigation->world->level.current || mesh->ground_z != tr_ground_z(navigation->world))
        mesh_start_over(navigation, mesh, mesh->agent);
}

tr_agent_mesh *tr_agent_mesh_use(tr_world *world, const tr_agent *agent) {
    if (!world->mode) return NULL;
    tr_navigation *navigation = tr_navigation_of(world);
    tr_agent_mesh *mesh = tr_agent_mesh_find(world, agent);
    if (!mesh) {
        mesh = make_room(navigation);
        if (!mesh) return NULL;
        mesh_start_over(navigation, mesh, *agent);
    }
    check_level(navigation, mesh);
    mesh->used_tick = world->tick;
    return mesh;
}

/* Obstacles */

static bool blocks(const tr_agent *agent, const tr_collider *collider) {
    return tr_filters_block((tr_filter){agent->channel, agent->blocks, 0}, collider->filter);
}

static bool is_listed_as_moving(const tr_navigation *navigation, const tr_collider *collider) {
    return tr_u64_map_get(&navigation->moving_by_collider, collider->id) != TR_NONE;
}

bool tr_navigation_counts(const tr_navigation *navigation, const tr_agent *agent, const tr_collider *collider) {
    return ((const tr_shape_component *)collider->user)->record.is_obstacle && blocks(agent, collider) &&
           !tr_collider_is_moving(collider) && !is_listed_as_moving(navigation, collider);
}

/* When the list is full, the place that grows least takes it in. */
static void add_change(tr_obstacle_changes *changes, tr_bounds bounds) {
    tr_bounds *best = NULL;
    float least_growth = INFINITY;
    for (tr_bounds *place = changes->places; place < changes->places + changes->count; place++) {
        tr_bounds both = tr_bounds_union(*place, bounds);
        float growth = tr_level_distance(both.low, both.high) - tr_level_distance(place->low, place->high);
        if (best && !(growth < least_growth)) continue;
        best = place;
        least_growth = growth;
    }
    if (best && (least_growth <= 0 || changes->count == TR_CHANGES_MAX)) {
        *best = tr_bounds_union(*best, bounds);
    } else {
        changes->places[changes->count++] = bounds;
    }
}

static void mark_changed(tr_navigation *navigation, const tr_collider *collider) {
    for (uint32_t i = 0; i < navigation->meshes.count; i++) {
        tr_agent_mesh *mesh = navigation->meshes.items[i];
        if (!blocks(&mesh->agent, collider)) continue;
        mesh->change_count++;
        if (!mesh->needs_whole_bake) add_change(&mesh->changes, tr_obstacle_bounds(collider));
    }
}

static void list_as_moving(tr_navigation *navigation, const tr_collider *collider) {
    uint32_t index = tr_u64_map_get(&navigation->moving_by_collider, collider->id);
    if (index == TR_NONE) {
        index = navigation->moving.count;
        tr_u64_map_put(&navigation->moving_by_collider, collider->id, index);
        tr_vector_push(&navigation->moving, (tr_moving_obstacle){.collider = collider->id});
    }
    navigation->moving.items[index].moved_ns = navigation->world->clock.now_ns;
}

static bool is_same_obstacle(const tr_collider *a, const tr_collider *b) {
    const void *first = &a->posed, *second = &b->posed;
    return memcmp(first, second, sizeof a->posed) == 0 && a->mesh == b->mesh &&
           tr_vec3_equal(a->mesh_scale, b->mesh_scale) && a->refuses_riders == b->refuses_riders &&
           a->filter.channel == b->filter.channel && a->filter.blocks == b->filter.blocks;
}

static bool is_obstacle(const tr_shape_component *shape, const tr_collider *collider) {
    return collider && tr_collider_is_structure(collider) && shape->affects_navigation &&
           !TR_AS(tr_pawn, tr_shape_attach_root(shape));
}

void tr_navigation_note_change(const tr_shape_component *shape, const tr_collider *before, const tr_collider *after) {
    bool was = before && shape->record.is_obstacle, is = is_obstacle(shape, after);
    tr_record_of(shape)->is_obstacle = is;
    tr_navigation *navigation = was || is ? tr_world_of(shape)->navigation : NULL;
    if (!navigation || (was && is && is_same_obstacle(before, after))) return;

    if (was && !is_listed_as_moving(navigation, before)) mark_changed(navigation, before);
    if (is && tr_collider_is_moving(after)) list_as_moving(navigation, after);
    if (is && !is_listed_as_moving(navigation, after)) mark_changed(navigation, after);
}

/* Something that is moved at intervals stands still between them, and is not worth a bake each time. */
static void find_rested(tr_navigation *navigation) {
    const tr_world *world = navigation->world;
    for (uint32_t i = navigation->moving.count; i-- > 0;) {
        tr_moving_obstacle moving = navigation->moving.items[i];
        const tr_collider *collider = tr_scene_find(&world->collision->scene, moving.collider);
        if (world->clock.now_ns - moving.moved_ns <= TR_NS_PER_S / RESTS_PER_S) continue;
        if (collider && tr_collider_is_moving(collider)) continue;
        tr_u64_map_swap_remove(&navigation->moving_by_collider, moving.collider,
                               tr_vector_last(&navigation->moving).collider);
        tr_vector_swap_remove(&navigation->moving, i);
        if (collider && ((const tr_shape_component *)collider->user)->record.is_obstacle)
            mark_changed(navigation, collider);
    }
}

/* Bakes */

static bool outgrows_changed_tiles(const tr_agent_mesh *mesh) {
    uint64_t tiles = 0;
    for (uint32_t i = 0; i < mesh->changes.count; i++) {
        tr_tile_range needed = tr_tiles_around(&mesh->agent, mesh->changes.places[i]);
        uint64_t inside = tr_tile_range_count(tr_tile_range_intersect(needed, mesh->range));
        if (inside < tr_tile_range_count(needed) && !mesh->is_cropped) return true;
        tiles += tr_tile_range_count(
            tr_tile_range_intersect(tr_tiles_touching(&mesh->agent, mesh->changes.places[i]), mesh->range));
    }
    return tiles > CHANGED_TILES_MAX;
}

static void copy_obstacle(tr_navigation *navigation, tr_bake *bake, const tr_collider *collider) {
    const tr_shape_component *shape = collider->user;
    if (shape->record.is_obstacle && tr_collider_is_moving(collider) && !is_listed_as_moving(navigation, collider))
        list_as_moving(navigation, collider);
    if (tr_navigation_counts(navigation, &bake->agent, collider)) tr_bake_add_obstacle(bake, collider);
}

static void copy_obstacles(tr_navigation *navigation, tr_bake *bake) {
    const tr_scene *scene = &navigation->world->collision->scene;
    for (uint32_t i = 0; bake->is_whole && i < scene->slots.count; i++)
        copy_obstacle(navigation, bake, &scene->slots.items[i].collider);
    for (uint32_t i = 0; i < bake->changes.count; i++) {
        tr_bounds reach = tr_tile_range_reach(&bake->agent, tr_tiles_touching(&bake->agent, bake->changes.places[i]));
        tr_probe probe = {
            .posed = tr_posed_shape_upright(tr_shape_box(tr_vec3_scale(tr_vec3_sub(reach.high, reach.low), 0.5f)),
                                            tr_vec3_lerp(reach.low, reach.high, 0.5f)),
            .filter = {bake->agent.channel, bake->agent.blocks, 0}};
        tr_scene_search search;
        tr_scene_search_begin(&search, scene, &probe, 0, (tr_vec3){0, 0, 0});
        for (const tr_collider *collider; tr_scene_search_next(&search, &collider);)
            copy_obstacle(navigation, bake, collider);
    }
}

static tr_bake *make_bake(tr_navigation *navigation, tr_agent_mesh *mesh) {
    tr_bake *bake = tr_alloc(1, sizeof *bake);
    *bake = (tr_bake){.agent = mesh->agent,
                      .ground_z = mesh->ground_z,
                      .level_hash = tr_fingerprint_text(0, mesh->level->name),
                      .mesh_serial = mesh->serial,
                      .change_count = mesh->change_count,
                      .is_whole = mesh->needs_whole_bake || outgrows_changed_tiles(mesh),
                      .range = mesh->range};
    if (!bake->is_whole) bake->changes = mesh->changes;
    copy_obstacles(navigation, bake);
    mesh->has_bake_out = true;
    mesh->needs_whole_bake = false;
    mesh->changes.count = 0;
    return bake;
}

tr_bake *tr_world_take_bake(tr_world *world) {
    tr_navigation *navigation = world->navigation;
    if (!navigation) return NULL;
    find_rested(navigation);
    for (uint32_t i = 0; i < navigation->meshes.count; i++) {
        tr_agent_mesh *mesh = navigation->meshes.items[i];
        check_level(navigation, mesh);
        if (!mesh->has_bake_out && !tr_agent_mesh_is_current(mesh)) return make_bake(navigation, mesh);
    }
    return NULL;
}

bool tr_world_awaits_bake(tr_world *world) {
    tr_navigation *navigation = world->navigation;
    if (navigation) find_rested(navigation);
    for (uint32_t i = 0; navigation && i < navigation->meshes.count; i++) {
        const tr_agent_mesh *mesh = navigation->meshes.items[i];
        if (!tr_agent_mesh_is_current(mesh) && !mesh->waiting_bake) return true;
    }
    return false;
}

static void install_whole(tr_navigation *navigation, tr_agent_mesh *mesh, tr_bake *bake) {
    if (bake->is_cropped && !mesh->is_cropped) {
        tr_bounds reach = tr_tile_range_reach(&mesh->agent, bake->range);
        tr_world_log(
            navigation->world, TR_LOG_WARNING,
            "the level is larger than a navigation mesh can be, so paths keep between (%.0f, %.0f) and (%.0f, %.0f)",
            reach.low.x, reach.low.y, reach.high.x, reach.high.y);
    }
    tr_navmesh_destroy(mesh->navmesh);
    mesh->navmesh = bake->navmesh;
    bake->navmesh = NULL;
    mesh->range = bake->range;
    mesh->is_cropped = bake->is_cropped;
}

void tr_agent_mesh_install_waiting(tr_navigation *navigation, tr_agent_mesh *mesh) {
    tr_bake *bake = mesh->waiting_bake;
    if (!bake) return;
    assert(!is_being_searched(navigation, mesh));
    if (bake->is_whole) {
        install_whole(navigation, mesh, bake);
    } else {
        tr_bake_put_tiles(bake, mesh->navmesh);
    }
    if (bake->lost_count) {
        tr_world_log_limited(navigation->world,
                             "%u tiles of the navigation mesh are too intricate, and no path crosses them",
                             bake->lost_count);
    }
    mesh->waiting_bake = NULL;
    mesh->has_bake_out = false;
    mesh->baked_change_count = bake->change_count;
    tr_path_queue_review(navigation, mesh, bake->is_whole ? NULL : &bake->changes);
    tr_bake_destroy(bake);
}

/* New tiles would end the sliced search, and doors that never rest would then end every one. So the tiles wait. */
static tr_status receive_bake(tr_world *world, void *user) {
    tr_navigation *navigation = world->navigation;
    tr_bake *bake = user;
    tr_agent_mesh *mesh = tr_agent_mesh_find(world, &bake->agent);
    if (!mesh || mesh->serial != bake->mesh_serial) {
        tr_bake_destroy(bake);
        return TR_OK;
    }
    mesh->waiting_bake = bake;
    if (!is_being_searched(navigation, mesh)) tr_agent_mesh_install_waiting(navigation, mesh);
    return TR_OK;
}

void tr_world_give_bake(tr_world *world, tr_bake *bake) {
    tr_world_run(world, receive_bake, bake);
}
