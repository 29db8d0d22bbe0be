/* Shares each tick's budget among the controllers that want a path. It is a multilevel feedback queue:
 *
 *     request -> NEW: a short search, at once -> URGENT or REFRESH: the sliced search, over as many ticks as it takes
 *
 * Each queue is first in, first out, and holds a controller once, so nobody waits for ever. The short searches get half
 * of the budget, so a monster beside its prey never waits behind those that cross the level. The budget is counted in
 * polygons and not in time, so a world's state does not depend on the machine. */
#include "server/world/collision/collision.h"
#include "server/world/navigation/navigation.h"

enum { SHORT_SEARCH_POLYGONS = 24, SLICE_POLYGONS = 256, URGENT_PER_REFRESH = 3 };

/* How far a pawn that is not on the mesh walks straight before it asks again. */
static const float BLIND_LEG_M = 3;

/* Queues */

static void push(tr_ai_controller *controller, tr_queue_kind kind) {
    tr_controller_queue *queue = &tr_navigation_of(tr_world_of(controller))->queues[kind];
    if (queue->head > 0 && queue->head >= queue->entries.count / 2) {
        queue->entries.count -= queue->head;
        memmove(queue->entries.items, queue->entries.items + queue->head, queue->entries.count * sizeof(tr_ref));
        queue->head = 0;
    }
    controller->path_queue_entry.queue = (uint8_t)kind;
    tr_vector_push(&queue->entries, tr_ref_to(controller));
}

static tr_ai_controller *controller_in(const tr_navigation *navigation, tr_ref ref, tr_queue_kind kind) {
    const tr_ai_controller *controller = (const tr_ai_controller *)tr_heap_get(navigation->world->heap, ref, NULL);
    return controller && controller->path_queue_entry.queue == kind ? tr_object_edit(controller) : NULL;
}

static tr_ai_controller *pop(tr_navigation *navigation, tr_queue_kind kind) {
    tr_controller_queue *queue = &navigation->queues[kind];
    while (queue->head < queue->entries.count) {
        tr_ai_controller *controller = controller_in(navigation, queue->entries.items[queue->head++], kind);
        if (controller) return controller;
    }
    return NULL;
}

void tr_path_queue_request(tr_ai_controller *controller, tr_path_request request) {
    tr_path_following *following = &controller->path_following;
    if (request <= following->request) return;
    following->request = request;
    if (controller->path_queue_entry.queue == TR_QUEUE_NONE) push(controller, TR_QUEUE_NEW);
    if (controller->path_queue_entry.queue == TR_QUEUE_REFRESH) push(controller, TR_QUEUE_URGENT);
}

/* An entry among the new is kept for the next request, or a game that stops and starts could fill that queue. */
void tr_path_queue_cancel(tr_ai_controller *controller) {
    controller->path_following.request = TR_PATH_REQUEST_NONE;
    controller->path_queue_entry.awaited_changes = 0;
    if (controller->path_queue_entry.queue != TR_QUEUE_NEW) controller->path_queue_entry.queue = TR_QUEUE_NONE;
}

/* Searches */

/* In the air, or on something that moves. */
static bool is_between_floors(const tr_path_search *search, const tr_movement_component *movement) {
    const tr_shape_component *base = TR_GET(tr_shape_component, movement, movement->based_movement.base);
    const tr_collider *floor = base ? tr_shape_collider(base) : NULL;
    if (!movement->grounded) return search->result == TR_PATH_OFF_MESH || movement->velocity.z < 0;
    return floor && !tr_navigation_counts(search->world->navigation, &search->mesh->agent, floor);
}

/* Where the mesh has no path, a straight walk may still get there. */
static bool may_walk_straight(const tr_path_search *search, const tr_movement_component *movement) {
    if (search->result == TR_PATH_LIMIT || !tr_vec3_is_finite(search->from) || !tr_vec3_is_finite(search->to))
        return false;
    return is_between_floors(search, movement) ||
           tr_agent_mesh_leads_off_ledge(search->world, search->mesh, search->from, search->to);
}

static void take_blind_leg(tr_ai_controller *controller, const tr_path_search *search, tr_nav_path *path) {
    float distance_m = tr_level_distance(search->from, search->to);
    path->count = 2;
    path->is_partial = distance_m > BLIND_LEG_M;
    path->corners[0] = search->from;
    path->corners[1] = path->is_partial ? tr_vec3_lerp(search->from, search->to, BLIND_LEG_M / distance_m) : search->to;
    path->corners[1].z = search->from.z;
    tr_following_take_path(controller, search->from, search->to, path);
}

/* A failure counts only on a mesh that shows all that had changed when it was first met. */
static bool must_wait_for_bake(tr_ai_controller *controller, const tr_path_search *search) {
    tr_path_queue_entry *entry = &controller->path_queue_entry;
    if (!entry->awaited_changes) entry->awaited_changes = search->mesh->change_count;
    return search->result == TR_PATH_PENDING ||
           search->mesh->baked_change_count < TR_MIN(entry->awaited_changes, search->mesh->change_count);
}

static void conclude(tr_ai_controller *controller, const tr_path_search *search, tr_nav_path *path) {
    static const tr_move_result FAILURES[] = {
        [TR_PATH_NO_PATH] = TR_MOVE_NO_PATH, [TR_PATH_OFF_MESH] = TR_MOVE_OFF_MESH, [TR_PATH_LIMIT] = TR_MOVE_LIMIT};
    const tr_movement_component *movement = tr_following_movement(controller);
    search->world->navigation->search_count++;
    controller->path_queue_entry.queue = TR_QUEUE_NONE;
    if (movement && search->result != TR_PATH_FOUND && must_wait_for_bake(controller, search)) {
        controller->path_following.request = TR_PATH_REQUEST_BAKING;
        return;
    }
    tr_path_queue_cancel(controller);
    if (!movement) return;
    if (search->result == TR_PATH_FOUND) {
        tr_following_take_path(controller, tr_actor_world_location(tr_component_actor(movement)), search->to, path);
    } else if (may_walk_straight(search, movement)) {
        take_blind_leg(controller, search, path);
    } else {
        controller->path_following.failure = FAILURES[search->result];
    }
}

static tr_agent_mesh *use_mesh(tr_ai_controller *controller, const tr_movement_component *movement) {
    tr_agent agent = tr_agent_of((const tr_pawn *)tr_component_actor(movement));
    tr_agent_mesh *mesh = tr_agent_mesh_use(tr_world_of(controller), &agent);
    controller->path_queue_entry.mesh_serial = mesh ? mesh->serial : 0;
    return mesh;
}

/* From where the pawn and the goal are now, however long it has waited. False if that needs no search. */
static bool begin(tr_ai_controller *controller, tr_path_search *search, tr_search_slot slot, tr_nav_path *path) {
    const tr_movement_component *movement =
        controller->path_following.request ? tr_following_movement(controller) : NULL;
    tr_agent_mesh *mesh = movement ? use_mesh(controller, movement) : NULL;
    if (!mesh) {
        controller->path_queue_entry.queue = TR_QUEUE_NONE;
        tr_path_queue_cancel(controller);
        if (movement) controller->path_following.failure = TR_MOVE_LIMIT;
        return false;
    }
    *search = (tr_path_search){.world = tr_world_of(controller),
                               .mesh = mesh,
                               .slot = slot,
                               .from = tr_actor_world_location(tr_component_actor(movement)),
                               .to = controller->move_goal,
                               .radius = tr_following_radius(controller, movement),
                               .keeps_right =
                                   movement->capsule.bits && mesh->agent.blocks & TR_CHANNEL_BIT(mesh->agent.channel)};
    tr_path_search_begin(search, path);
    return true;
}

static void charge(tr_navigation *navigation, tr_path_search *search) {
    navigation->credit -= search->work;
    navigation->work += search->work;
    search->work = 0;
}

/* False if nobody waits. */
static bool serve_short(tr_navigation *navigation, tr_nav_path *path) {
    tr_ai_controller *controller = pop(navigation, TR_QUEUE_NEW);
    if (!controller) return false;
    tr_path_search search;
    if (!begin(controller, &search, TR_SEARCH_IMMEDIATE, path)) return true;
    if (search.is_running) tr_path_search_step(&search, SHORT_SEARCH_POLYGONS, path);
    charge(navigation, &search);
    if (search.is_running) {
        push(controller,
             controller->path_following.request == TR_PATH_REQUEST_REFRESH ? TR_QUEUE_REFRESH : TR_QUEUE_URGENT);
    } else {
        conclude(controller, &search, path);
    }
    return true;
}

/* False if nobody waits. */
static bool begin_sliced(tr_navigation *navigation, tr_nav_path *path) {
    bool is_refresh_first = navigation->sliced_count % (URGENT_PER_REFRESH + 1) == URGENT_PER_REFRESH;
    tr_ai_controller *controller = pop(navigation, is_refresh_first ? TR_QUEUE_REFRESH : TR_QUEUE_URGENT);
    if (!controller) controller = pop(navigation, is_refresh_first ? TR_QUEUE_URGENT : TR_QUEUE_REFRESH);
    if (!controller) return false;
    navigation->sliced_count++;
    if (!begin(controller, &navigation->sliced, TR_SEARCH_SLICED, path)) return true;
    charge(navigation, &navigation->sliced);
    if (navigation->sliced.is_running) {
        navigation->sliced_for = tr_ref_to(controller);
        controller->path_queue_entry.queue = TR_QUEUE_SEARCHING;
    } else {
        conclude(controller, &navigation->sliced, path);
    }
    return true;
}

/* Its controller may have stopped meanwhile, or its mesh started over. */
static void step_sliced(tr_navigation *navigation, tr_nav_path *path) {
    tr_path_search *search = &navigation->sliced;
    tr_ai_controller *controller = controller_in(navigation, navigation->sliced_for, TR_QUEUE_SEARCHING);
    if (controller && search->is_running) {
        tr_path_search_step(search, (uint32_t)TR_MIN(navigation->credit, SLICE_POLYGONS), path);
        charge(navigation, search);
        if (search->is_running) return;
        conclude(controller, search, path);
    } else if (controller) {
        push(controller, TR_QUEUE_NEW);
    }
    search->is_running = false;
    navigation->sliced_for = (tr_ref){0};
    tr_agent_mesh_install_waiting(navigation, search->mesh);
}

/* False if nobody waits. */
static bool serve_sliced(tr_navigation *navigation, tr_nav_path *path) {
    if (!navigation->sliced_for.bits) return begin_sliced(navigation, path);
    step_sliced(navigation, path);
    return true;
}

/* The level that has had less goes next. A search's last steps cannot be cut, so the next tick pays what they
 * overspend. */
void tr_path_queue_serve(tr_navigation *navigation) {
    navigation->credit = TR_MIN(navigation->credit, 0) + TR_MAX(navigation->world->mode->path_search_budget, 1);
    tr_nav_path path;
    while (navigation->credit > 0) {
        int64_t credit = navigation->credit;
        bool is_short_next = navigation->short_lead <= 0;
        if (is_short_next ? serve_short(navigation, &path) : serve_sliced(navigation, &path)) {
            navigation->short_lead += (is_short_next ? 1 : -1) * (credit - navigation->credit);
            continue;
        }
        navigation->short_lead = 0;
        if (!(is_short_next ? serve_sliced(navigation, &path) : serve_short(navigation, &path))) return;
    }
}

/* Changes to the mesh */

static float distance_to(tr_bounds bounds, tr_vec3 point) {
    return tr_level_distance(point, (tr_vec3){TR_CLAMP(point.x, bounds.low.x, bounds.high.x),
                                              TR_CLAMP(point.y, bounds.low.y, bounds.high.y), 0});
}

/* Seen from above, by the separating axes of a box and a segment. */
static bool crosses(tr_bounds bounds, tr_vec3 from, tr_vec3 to) {
    if (TR_MAX(from.x, to.x) < bounds.low.x || TR_MIN(from.x, to.x) > bounds.high.x) return false;
    if (TR_MAX(from.y, to.y) < bounds.low.y || TR_MIN(from.y, to.y) > bounds.high.y) return false;
    tr_vec3 middle = tr_vec3_lerp(bounds.low, bounds.high, 0.5f), half = tr_vec3_sub(bounds.high, middle);
    tr_vec3 across = {from.y - to.y, to.x - from.x, 0};
    return fabsf(tr_vec3_dot(across, tr_vec3_sub(middle, from))) <= half.x * fabsf(across.x) + half.y * fabsf(across.y);
}

/* A change blocks a path only if the path crosses it, and shortens one only if a way by it could be shorter. */
static tr_path_request request_after(const tr_path_following *following, tr_vec3 location, tr_bounds changed) {
    const tr_vec3 *corners = following->corners.items;
    if (following->next >= following->corners.count) return TR_PATH_REQUEST_NONE;
    for (uint32_t i = following->next; i < following->corners.count; i++) {
        if (crosses(changed, i == following->next ? location : corners[i - 1], corners[i]))
            return TR_PATH_REQUEST_URGENT;
    }
    float least_m = distance_to(changed, location) + distance_to(changed, corners[following->corners.count - 1]);
    return least_m < tr_following_remaining_m(following, location) ? TR_PATH_REQUEST_REFRESH : TR_PATH_REQUEST_NONE;
}

static void review(tr_ai_controller *controller, tr_vec3 location, const tr_agent_mesh *mesh,
                   const tr_obstacle_changes *changes) {
    tr_path_following *following = &controller->path_following;
    if (!changes) tr_path_queue_request(controller, TR_PATH_REQUEST_REFRESH);
    for (uint32_t i = 0; changes && i < changes->count; i++) {
        tr_bounds changed = tr_bounds_grow(changes->places[i], mesh->agent.radius);
        tr_path_queue_request(controller, request_after(following, location, changed));
    }
}

/* One that waits for a bake is asked again after any, since its own mesh may have started over. */
void tr_path_queue_review(tr_navigation *navigation, const tr_agent_mesh *mesh, const tr_obstacle_changes *changes) {
    TR_EACH(tr_ai_controller, each, navigation->world) {
        if (each->path_following.request == TR_PATH_REQUEST_BAKING) {
            tr_ai_controller *controller = tr_object_edit(each);
            controller->path_following.request = TR_PATH_REQUEST_NONE;
            tr_path_queue_request(controller, TR_PATH_REQUEST_URGENT);
        }
        const tr_movement_component *movement = tr_following_movement(each);
        if (!movement || (changes && each->path_queue_entry.mesh_serial != mesh->serial)) continue;
        review(tr_object_edit(each), tr_actor_world_location(tr_component_actor(movement)), mesh, changes);
    }
}

/* The saved paths are walked on at once. Each is found again when its mesh is there, since the level may be another. */
void tr_path_queue_resume(tr_world *world) {
    TR_EACH(tr_ai_controller, saved, world) {
        tr_ai_controller *controller = (tr_ai_controller *)saved;
        const tr_movement_component *movement = tr_following_movement(controller);
        if (movement) use_mesh(controller, movement);
        tr_path_request request = controller->path_following.request;
        bool is_waiting = request == TR_PATH_REQUEST_REFRESH || request == TR_PATH_REQUEST_URGENT;
        if (is_waiting && controller->path_queue_entry.queue == TR_QUEUE_NONE) push(controller, TR_QUEUE_NEW);
    }
}
