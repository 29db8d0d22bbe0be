/* The AI controller: it asks for paths, steers its pawn along them, and says how a move ended. All of its state is in
 * properties, so a save holds it. */
#include "server/world/navigation/navigation.h"

static const float RADIUS_MIN_M = 0.05f, TOUCH_GAP_M = 0.1f;
/* A goal that has moved needs a new path once that is this share of the way, so far pursuers search seldom. */
static const float DRIFT_SHARE = 0.25f, DRIFT_MIN_M = 0.5f;
/* A pawn that is this far beside its path has been pushed or carried off it. */
static const float STRAYED_M = 2;
/* It plans with a part of its acceleration, and keeps the rest for steering. */
static const float BRAKING_SHARE = 0.6f, CORNER_OVERSHOOT_M = 0.25f;
/* In each second without progress: it pushes on, steps aside, and then asks for a new path. */
static const float SIDESTEP_AT_S = 0.3f, SEARCH_AT_S = 0.6f, SIDESTEP_RADII = 2;

static const tr_pawn *pawn_of(const tr_ai_controller *controller) {
    return TR_GET(tr_pawn, controller, controller->base.pawn);
}

static const tr_movement_component *walking_movement(const tr_pawn *pawn) {
    const tr_movement_component *movement = pawn ? TR_FIND_COMPONENT(tr_movement_component, pawn) : NULL;
    return movement && movement->gravity_scale > 0 && pawn->base.enable_collision ? movement : NULL;
}

const tr_movement_component *tr_following_movement(const tr_ai_controller *controller) {
    return controller->is_moving && controller->move_along_paths ? walking_movement(pawn_of(controller)) : NULL;
}

float tr_following_radius(const tr_ai_controller *controller, const tr_movement_component *movement) {
    const tr_pawn *prey = TR_GET(tr_pawn, controller, controller->move_goal_actor);
    const tr_movement_component *theirs = prey && movement ? TR_FIND_COMPONENT(tr_movement_component, prey) : NULL;
    return fmaxf(controller->acceptance_radius,
                 theirs ? movement->radius + theirs->radius + TOUCH_GAP_M : RADIUS_MIN_M);
}

/* Beginning and ending */

static void forget_path(tr_ai_controller *controller) {
    tr_path_following *following = &controller->path_following;
    tr_path_queue_cancel(controller);
    following->corners.count = following->next = 0;
    following->failure = TR_MOVE_NONE;
    following->is_sidestepping = false;
    following->best_m = following->beyond_m = following->stalled_s = 0;
}

void tr_following_set_waiter(const tr_ai_controller *controller, const void *graph, tr_name ticket) {
    tr_path_following *following = &TR_EDIT(tr_ai_controller, controller)->path_following;
    following->waiter = tr_ref_to(graph);
    following->ticket = ticket;
}

/* A graph waits on a timer that is never due, so that saves and reloads treat it as any other wait. */
static const tr_timer *take_waiting_graph(tr_ai_controller *controller) {
    tr_path_following *following = &controller->path_following;
    const tr_object *waiter = tr_heap_get(controller->base.base.base.heap, following->waiter, NULL);
    tr_name ticket = following->ticket;
    following->waiter = (tr_ref){0};
    following->ticket = (tr_name){0};
    const tr_cold_data *cold = tr_id_of(waiter) && ticket.id ? tr_engine_state_of(waiter)->cold : NULL;
    const tr_timer *timer = cold ? cold->timers : NULL;
    while (timer && timer->ticket.id != ticket.id) timer = timer->next;
    return timer;
}

/* It goes on with the tick's timers, and not inside the call that has stopped its move. */
static void release_waiting_graph(tr_ai_controller *controller) {
    const tr_timer *timer = take_waiting_graph(controller);
    if (timer) tr_timer_start(timer->object, timer->function, timer->ticket, 0, false);
}

static void end_move(tr_ai_controller *controller, tr_move_result result) {
    controller->is_moving = false;
    controller->move_result = result;
    controller->move_goal_actor = (tr_ref){0};
    forget_path(controller);
}

static void resume_graph(tr_ai_controller *controller, tr_timer wait) {
    tr_timer_stop(wait.object, wait.function, wait.ticket);
    controller->path_queue_entry.is_resuming_graph = true;
    tr_call_back(&(tr_call){
        .function = wait.function, .self = wait.object, .args = (void *[]){&wait.ticket}, .heap = wait.object->heap});
    controller->path_queue_entry.is_resuming_graph = false;
}

static void finish(tr_ai_controller *controller, tr_move_result result) {
    end_move(controller, result);
    const tr_timer *wait = take_waiting_graph(controller);
    if (wait) resume_graph(controller, *wait);
    if (!tr_is_alive(controller)) return;
    if (result == TR_MOVE_ARRIVED) {
        tr_ai_controller_OnMoveCompleted(controller);
    } else {
        tr_ai_controller_OnMoveFailed(controller, result);
    }
}

/* A goal that is given again and again as it moves is one move, which keeps its path and its turn to search. */
static void begin_move(tr_ai_controller *controller, tr_vec3 goal, const tr_actor *target, float radius) {
    const tr_pawn *pawn = pawn_of(controller);
    float way_m = pawn ? tr_vec3_distance(tr_actor_world_location(pawn), goal) : 0;
    bool goes_on =
        controller->is_moving && tr_vec3_distance(goal, controller->move_goal) <= fmaxf(DRIFT_SHARE * way_m, STRAYED_M);
    if (!goes_on) forget_path(controller);
    release_waiting_graph(controller);
    controller->is_moving = true;
    controller->move_result = TR_MOVE_NONE;
    controller->move_goal = goal;
    controller->move_goal_actor = tr_ref_to(target);
    controller->acceptance_radius = radius;
    if (!goes_on && tr_following_movement(controller)) tr_path_queue_request(controller, TR_PATH_REQUEST_URGENT);
}

tr_status tr_ai_controller_move_to(const void *self, tr_vec3 goal, float radius) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_ai_controller, self));
    if (!tr_vec3_is_finite(goal))
        return tr_guard_refuse(__func__, tr_world_of(self), TR_ERR_RANGE, "the goal is not finite");
    begin_move(tr_object_edit(self), goal, NULL, radius);
    return TR_OK;
}

tr_status tr_ai_controller_move_to_actor(const void *self, const tr_actor *target, float radius) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_ai_controller, self));
    TR_TRY(TR_GUARD(TR_READS, tr_actor, target));
    if (tr_world_of(target) != tr_world_of(self))
        return tr_guard_refuse(__func__, tr_world_of(self), TR_ERR_INVALID, "the target is in another world");
    begin_move(tr_object_edit(self), tr_actor_world_location(target), target, radius);
    return TR_OK;
}

tr_status tr_ai_controller_stop(const void *self) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_ai_controller, self));
    tr_ai_controller *controller = tr_object_edit(self);
    if (controller->is_moving) end_move(controller, TR_MOVE_STOPPED);
    release_waiting_graph(controller);
    return TR_OK;
}

/* The path */

float tr_following_remaining_m(const tr_path_following *following, tr_vec3 location) {
    const tr_vec3 *corners = following->corners.items;
    if (following->corners.count == 0) return 0;
    if (following->next >= following->corners.count) return tr_level_distance(location, following->planned_goal);
    return tr_level_distance(location, corners[following->next]) + following->beyond_m;
}

/* A new path is no progress in itself, so the best moves with its length. But it does not rise for a path that is
 * longer only by a sidestep, or stepping back would count. */
void tr_following_take_path(tr_ai_controller *controller, tr_vec3 location, tr_vec3 goal, const tr_nav_path *path) {
    assert(path->count >= 2);
    tr_path_following *following = &controller->path_following;
    float before_m = tr_following_remaining_m(following, location);
    float drift_m = following->corners.count ? tr_vec3_distance(following->planned_goal, goal) : INFINITY;
    const tr_type *type = tr_struct_find_property(TR_TYPE(tr_path_following)->structure, "corners")->type;
    tr_array_resize(type, &following->corners, path->count);
    memcpy(following->corners.items, path->corners, path->count * sizeof *path->corners);
    following->next = 1;
    following->beyond_m = 0;
    for (uint32_t i = 2; i < path->count; i++)
        following->beyond_m += tr_level_distance(path->corners[i - 1], path->corners[i]);
    following->planned_goal = goal;
    following->is_partial = path->is_partial;
    float added_m = tr_following_remaining_m(following, location) - before_m;
    following->best_m +=
        added_m > tr_following_movement(controller)->speed * SEARCH_AT_S ? added_m : fminf(added_m, drift_m);
}

/* One tick of a walk. */
typedef struct walk {
    tr_ai_controller *controller;
    tr_path_following *following;
    const tr_movement_component *movement;
    const tr_vec3 *corners;
    tr_vec3 location;
    float delta_s;
} walk;

/* A corner is passed when it is within half a stride, or behind the pawn. The end must really be reached. */
static void pass_corners(const walk *on) {
    tr_path_following *following = on->following;
    float near_m = fminf(on->movement->speed * on->delta_s, on->movement->radius) / 2 + 0.01f;
    for (; following->next < following->corners.count; following->next++) {
        tr_vec3 corner = on->corners[following->next], way = tr_vec3_level(tr_vec3_sub(corner, on->location));
        tr_vec3 leg = tr_vec3_sub(corner, on->corners[following->next - 1]);
        bool is_last = following->next + 1 == following->corners.count;
        if (tr_vec3_length(way) > near_m && (is_last || tr_vec3_dot(way, leg) > 0)) return;
        if (!is_last) following->beyond_m -= tr_level_distance(corner, on->corners[following->next + 1]);
    }
}

/* The leg that the pawn is on, or the last one. */
typedef struct leg {
    tr_vec3 from, to;
    float length_m, walked_m, beside_m;
} leg;

static leg leg_of(const walk *on) {
    uint32_t next = TR_MIN(on->following->next, on->following->corners.count - 1);
    leg line = {.from = on->corners[next - 1], .to = on->corners[next]};
    tr_vec3 way = tr_vec3_level(tr_vec3_sub(line.to, line.from));
    line.length_m = TR_MAX(tr_vec3_length(way), 1e-3f);
    float along_m = tr_vec3_dot(tr_vec3_sub(on->location, line.from), way) / line.length_m;
    line.walked_m = TR_CLAMP(along_m, 0, line.length_m);
    line.beside_m = tr_level_distance(tr_vec3_along(line.from, way, line.walked_m / line.length_m), on->location);
    return line;
}

/* Far beside its leg, or near a corner but on another floor. */
static bool has_strayed(const walk *on) {
    leg line = leg_of(on);
    bool is_past_end = on->following->next == on->following->corners.count;
    if (!is_past_end && line.beside_m > STRAYED_M + on->movement->radius) return true;
    tr_vec3 end = is_past_end || line.walked_m > line.length_m / 2 ? line.to : line.from;
    float allowed_m = on->movement->height + 2 * tr_level_distance(on->location, end);
    return on->movement->grounded && fabsf(on->location.z - end.z) > allowed_m;
}

static void ask_again(const walk *on, float remaining_m, float drift_m) {
    float allowed_m = fminf(DRIFT_SHARE * remaining_m, tr_vec3_distance(on->location, on->controller->move_goal));
    if (on->following->is_partial && (on->following->next == on->following->corners.count || remaining_m < 1)) {
        tr_path_queue_request(on->controller, TR_PATH_REQUEST_URGENT);
    } else if (drift_m > fmaxf(allowed_m, DRIFT_MIN_M)) {
        tr_path_queue_request(on->controller, drift_m > remaining_m ? TR_PATH_REQUEST_URGENT : TR_PATH_REQUEST_REFRESH);
    }
}

/* Near enough, and not merely across a wall. */
static bool has_arrived(const walk *on, float remaining_m, float drift_m) {
    const tr_path_following *following = on->following;
    if (following->is_partial ||
        (following->next + 1 < following->corners.count && remaining_m > on->controller->acceptance_radius))
        return false;
    float radius = tr_following_radius(on->controller, on->movement);
    return tr_level_distance(on->location, on->controller->move_goal) <= radius &&
           drift_m <= fmaxf(DRIFT_SHARE * remaining_m, 2 * DRIFT_MIN_M);
}

/* Being stuck */

/* How far it can step that way without leaving the mesh, which may end at a ledge. */
static bool find_room(const walk *on, tr_vec3 direction, tr_vec3 *place) {
    float radius = on->movement->radius;
    *place = on->location;
    tr_world_walk_trace(tr_world_of(on->controller), (const tr_pawn *)tr_component_actor(on->movement), on->location,
                        tr_vec3_along(on->location, direction, SIDESTEP_RADII * radius), place);
    return tr_vec3_dot(tr_vec3_sub(*place, on->location), direction) > radius / 2;
}

/* To the right first, so that two who meet head on get past each other. */
static void begin_sidestep(const walk *on, tr_vec3 heading) {
    tr_path_following *following = on->following;
    tr_vec3 side = tr_vec3_scale((tr_vec3){heading.y, -heading.x, 0}, fmodf(following->stalled_s, 2) < 1 ? 1 : -1);
    bool is_blocked = tr_vec3_dot(on->movement->velocity, heading) < on->movement->speed / 4;
    following->is_sidestepping =
        is_blocked && on->movement->grounded &&
        (find_room(on, side, &following->sidestep) || find_room(on, tr_vec3_scale(side, -1), &following->sidestep));
}

/* Progress is a new least distance left. */
static void watch_progress(const walk *on, float remaining_m, tr_vec3 heading) {
    tr_path_following *following = on->following;
    float speed = on->movement->speed;
    following->best_m = fmaxf(following->best_m, remaining_m - speed); /* a second makes up for any knock back */
    if (remaining_m < following->best_m - fminf(0.1f, speed / 20) || speed == 0 || on->movement->ignore_input) {
        following->best_m = remaining_m;
        following->stalled_s = 0;
    }
    float before_s = fmodf(following->stalled_s, 1), now_s = before_s + on->delta_s;
    following->is_sidestepping &=
        now_s >= SIDESTEP_AT_S && now_s < SEARCH_AT_S && following->request < TR_PATH_REQUEST_URGENT;
    if (following->request >= TR_PATH_REQUEST_URGENT) return;

    following->stalled_s += on->delta_s;
    if (before_s < SEARCH_AT_S && now_s >= SEARCH_AT_S) {
        tr_path_queue_request(on->controller, TR_PATH_REQUEST_REFRESH);
    } else if (before_s < SIDESTEP_AT_S && now_s >= SIDESTEP_AT_S) {
        begin_sidestep(on, heading);
    }
}

/* Steering */

/* The share of full speed from which it can still make its next turn, or stop at the goal. */
static float throttle(const walk *on, tr_vec3 heading, float distance_m) {
    const tr_movement_component *movement = on->movement;
    const tr_path_following *following = on->following;
    float braking = 2 * BRAKING_SHARE * movement->acceleration, most = distance_m / on->delta_s;
    if (braking * distance_m >= movement->speed * movement->speed && most >= movement->speed) return 1;
    if (following->next + 1 >= following->corners.count || following->is_sidestepping)
        return fminf(fminf(sqrtf(braking * distance_m), most) / movement->speed, 1);

    tr_vec3 after =
        tr_vec3_normalize(tr_vec3_level(tr_vec3_sub(on->corners[following->next + 1], on->corners[following->next])));
    float turn = fmaxf(1 - tr_vec3_dot(heading, after), 1e-3f);
    return fminf(sqrtf(braking * (distance_m + CORNER_OVERSHOOT_M / (2 * turn))) / movement->speed, 1);
}

static void push_pawn(tr_ai_controller *controller, const tr_pawn *pawn, tr_vec3 direction, float scale) {
    tr_pawn_add_movement_input(pawn, direction, scale);
    if (scale > 0) controller->base.control_rotation = tr_rotation_facing(direction);
}

/* Pure pursuit: only the leg itself is known to be walkable, so a pawn that is beside it makes for a point on it a
 * little ahead, and not for the far corner. */
static tr_vec3 pursued_point(const walk *on) {
    leg line = leg_of(on);
    float ahead_m = line.walked_m + fmaxf(3 * on->movement->radius, 2 * on->movement->speed * on->delta_s);
    return tr_vec3_lerp(line.from, line.to, fminf(ahead_m / line.length_m, 1));
}

static void steer(const walk *on, float remaining_m) {
    const tr_path_following *following = on->following;
    bool is_on_path = following->next < following->corners.count;
    tr_vec3 stop = is_on_path ? on->corners[following->next] : on->controller->move_goal;
    tr_vec3 heading =
        tr_vec3_normalize(tr_vec3_level(tr_vec3_sub(is_on_path ? pursued_point(on) : stop, on->location)));
    watch_progress(on, remaining_m, heading);
    if (following->is_sidestepping) {
        stop = following->sidestep;
        heading = tr_vec3_normalize(tr_vec3_level(tr_vec3_sub(stop, on->location)));
    }
    const tr_pawn *pawn = (const tr_pawn *)tr_component_actor(on->movement);
    push_pawn(on->controller, pawn, heading, throttle(on, heading, tr_level_distance(stop, on->location)));
}

static void follow_path(const walk *on) {
    tr_ai_controller *controller = on->controller;
    tr_path_following *following = on->following;
    if (following->failure) {
        finish(controller, following->failure);
        return;
    }
    if (following->corners.count < 2 || following->next < 1 || following->next > following->corners.count ||
        has_strayed(on)) {
        following->corners.count = 0;
        following->best_m = 0;
        tr_path_queue_request(controller, TR_PATH_REQUEST_URGENT);
        return;
    }
    pass_corners(on);
    float remaining_m = tr_following_remaining_m(following, on->location);
    float drift_m = tr_vec3_distance(following->planned_goal, controller->move_goal);
    if (has_arrived(on, remaining_m, drift_m)) {
        finish(controller, TR_MOVE_ARRIVED);
    } else if (controller->move_stuck_s > 0 && following->stalled_s >= controller->move_stuck_s) {
        finish(controller, TR_MOVE_STUCK);
    } else {
        ask_again(on, remaining_m, drift_m);
        bool has_run_out =
            following->next == following->corners.count && (following->is_partial || drift_m > 2 * DRIFT_MIN_M);
        if (!has_run_out) steer(on, remaining_m);
    }
}

static void go_straight(tr_ai_controller *controller, const tr_pawn *pawn, tr_vec3 location) {
    tr_vec3 way = tr_vec3_level(tr_vec3_sub(controller->move_goal, location));
    forget_path(controller);
    if (tr_vec3_length(way) <= tr_following_radius(controller, TR_FIND_COMPONENT(tr_movement_component, pawn))) {
        finish(controller, TR_MOVE_ARRIVED);
    } else {
        push_pawn(controller, pawn, tr_vec3_normalize(way), 1);
    }
}

static void move(tr_ai_controller *controller, const tr_pawn *pawn, tr_vec3 location, float delta_s) {
    const tr_actor *target = TR_GET(tr_actor, controller, controller->move_goal_actor);
    if (controller->move_goal_actor.bits && !tr_is_valid(target)) {
        finish(controller, TR_MOVE_TARGET_LOST);
        return;
    }
    if (target) controller->move_goal = tr_actor_world_location(target);
    const tr_movement_component *movement = controller->move_along_paths ? walking_movement(pawn) : NULL;
    if (movement) {
        tr_path_following *following = &controller->path_following;
        follow_path(&(walk){controller, following, movement, following->corners.items, location, delta_s});
    } else {
        go_straight(controller, pawn, location);
    }
}

void tr_ai_controller_Tick_Implementation(tr_ai_controller *self, float delta_s) {
    const tr_pawn *pawn = pawn_of(self);
    if (!pawn && self->is_moving) forget_path(self);
    if (!pawn) return;
    tr_vec3 location = tr_actor_world_location(pawn);
    if (self->is_moving) move(self, pawn, location, delta_s);
    const tr_actor *focus = TR_GET(tr_actor, self, self->focus);
    if (focus) self->base.control_rotation = tr_rotation_facing(tr_vec3_sub(tr_actor_world_location(focus), location));
}
