/* The character's step: collide and slide, with a second try from one step higher when a wall is met. It uses only
 * arithmetic and square roots, which every processor rounds alike, so a client that starts from the server's state
 * arrives at the server's bits.
 *
 * A character that has a base lives in that collider's frame: it is carried first, and its velocity is relative. It
 * keeps the base through a jump, and so comes down where it went up however the base moves meanwhile. */
#include "replication/physics/move.h"

#include <assert.h>

#include "replication/physics/open_ground.h"

#define NEGLIGIBLE 1e-4f
#define SETTLED_M 5e-4f
#define NEIGHBOUR_SPARE_M 0.1f /* most pushes are shorter */
#define STRIDE_M 0.045f
#define FALL_SPEED_MAX 60.0f
#define FRAME_MARGIN_M 1.5f /* how far beside its base a character in the air stays in that frame */
#define FRAME_DEPTH_M 10.0f /* how far down it then looks for another part of the same deck */
#define SAME_FRAME_SPEED 1.0f

enum { SLIDES_MAX = 4, STRIDES_MAX = 16 };

static const tr_vec3 ZERO = {0, 0, 0}, UP = {0, 0, 1};

/* One attempt at getting somewhere. A step may make two, and keep the better. */
typedef struct path {
    tr_vec3 location, velocity;
    tr_contact walls[SLIDES_MAX];
    uint32_t wall_count;
    bool landed;      /* on the last of the walls */
    bool is_at_stair; /* it met a wall that it gets further over than along */
    bool is_on_floor;
    uint32_t floor;
} path;

typedef enum slide_mode { SLIDE_WALKING, SLIDE_FALLING } slide_mode;

static tr_vec3 horizontal(tr_vec3 v) {
    return (tr_vec3){v.x, v.y, 0};
}

static tr_probe probe_at(const tr_move *move, tr_vec3 feet) {
    const tr_move_settings *settings = move->settings;
    float half_height = TR_MAX(settings->height / 2, settings->radius);
    tr_shape capsule = tr_shape_capsule(settings->radius, half_height);
    return (tr_probe){.posed = tr_posed_shape_upright(capsule, tr_vec3_along(feet, UP, half_height)),
                      .filter = settings->filter,
                      .skipped_root = move->owner};
}

bool tr_move_sweep(const tr_move *move, tr_vec3 from, tr_vec3 delta, tr_contact *contact) {
    bool met = false;
    if (move->scene) {
        tr_probe probe = probe_at(move, from);
        met = tr_scene_sweep(move->scene, &probe, delta, contact);
    }
    if (met)
        contact->share = TR_MAX(contact->share + TR_SKIN_M / TR_MIN(tr_vec3_dot(contact->normal, delta), -1e-9f), 0);

    float height = TR_MAX(from.z - move->settings->ground_z, 0);
    if (delta.z >= 0 || height > -delta.z || (met && contact->share < height / -delta.z)) return met;
    *contact = (tr_contact){.share = height / -delta.z, .normal = UP};
    contact->point = tr_vec3_along(from, delta, contact->share);
    contact->point.z = move->settings->ground_z;
    return true;
}

static tr_vec3 stopping_place(tr_vec3 from, tr_vec3 delta, const tr_contact *contact) {
    return contact->collider ? tr_vec3_along(from, delta, contact->share) : contact->point;
}

static bool is_on_top_face(const tr_posed_shape *box, tr_vec3 point, float floor_normal_z) {
    tr_vec3 local = tr_posed_shape_point_in(box, point), half = box->shape.half_extents;
    float offsets[3] = {local.x, local.y, local.z}, halves[3] = {half.x, half.y, half.z};
    for (int i = 0; i < 3; i++) {
        float rise = offsets[i] < 0 ? -box->axes[i].z : box->axes[i].z;
        if (rise >= floor_normal_z && fabsf(offsets[i]) >= halves[i] - TR_SKIN_M) return true;
    }
    return false;
}

/* A mesh's edge does not know its faces, so a line is dropped just behind it. */
static bool is_edge_of_floor(const tr_collider *mesh, const tr_contact *contact, float floor_normal_z) {
    tr_vec3 behind = tr_vec3_along(contact->point, tr_vec3_normalize(horizontal(contact->normal)), -2 * TR_SKIN_M);
    tr_posed_shape point = tr_posed_shape_upright(tr_shape_sphere(0), tr_vec3_along(behind, UP, 3 * TR_SKIN_M));
    tr_contact face = {0};
    return tr_collider_sweep(&point, (tr_vec3){0, 0, -6 * TR_SKIN_M}, mesh, &face) && face.normal.z >= floor_normal_z;
}

/* A capsule meets the edge of a stair with a steep normal, so there the face behind the edge decides. */
static bool is_floor(const tr_move *move, const tr_contact *contact, float feet_z) {
    if (!contact->collider) return true;
    const tr_collider *collider = tr_scene_find(move->scene, contact->collider);
    if (collider->refuses_riders || contact->normal.z <= 0) return false;
    if (contact->normal.z >= move->settings->floor_normal_z) return true;
    if (contact->point.z - feet_z > move->settings->step_height) return false;
    if (collider->mesh) return is_edge_of_floor(collider, contact, move->settings->floor_normal_z);
    return collider->posed.shape.radius == 0 &&
           is_on_top_face(&collider->posed, contact->point, move->settings->floor_normal_z);
}

static tr_vec3 clip(tr_vec3 v, tr_vec3 normal) {
    float into = tr_vec3_dot(v, normal);
    return into < 0 ? tr_vec3_along(v, normal, -into) : v;
}

/* What is left of `v` after the path's last wall. Pushing against a slope never lifts the character up it. */
static tr_vec3 deflect(const path *way, slide_mode mode, tr_vec3 v) {
    tr_vec3 normal = way->walls[way->wall_count - 1].normal;
    if (mode == SLIDE_WALKING) v = horizontal(v);
    if (mode == SLIDE_WALKING || normal.z > 0) v = clip(v, tr_vec3_normalize(horizontal(normal)));
    if (mode != SLIDE_WALKING) v = clip(v, normal);

    for (uint32_t i = 0; i + 1 < way->wall_count; i++) {
        if (tr_vec3_dot(v, way->walls[i].normal) >= -NEGLIGIBLE) continue;
        tr_vec3 crease = mode == SLIDE_WALKING ? ZERO : tr_vec3_normalize(tr_vec3_cross(normal, way->walls[i].normal));
        return tr_vec3_scale(crease, tr_vec3_dot(v, crease));
    }
    return v;
}

static path slide(const tr_move *move, slide_mode mode, tr_vec3 from, tr_vec3 delta) {
    path way = {.location = from, .velocity = move->state->velocity};
    for (int i = 0; i < SLIDES_MAX && tr_vec3_dot(delta, delta) > 0 && !way.landed; i++) {
        tr_contact contact;
        if (!tr_move_sweep(move, way.location, delta, &contact)) {
            way.location = tr_vec3_add(way.location, delta);
            break;
        }
        way.location = stopping_place(way.location, delta, &contact);
        delta = tr_vec3_scale(delta, 1 - contact.share);
        if (mode == SLIDE_WALKING && contact.normal.z >= move->settings->floor_normal_z) {
            delta.z = -tr_vec3_dot(horizontal(delta), contact.normal) / contact.normal.z;
            continue;
        }
        way.walls[way.wall_count++] = contact;
        way.landed = mode == SLIDE_FALLING && delta.z <= 0 && is_floor(move, &contact, way.location.z);
        if (way.landed) delta.z = 0;
        delta = deflect(&way, mode, delta);
        if (!way.landed) way.velocity = deflect(&way, mode, way.velocity);
    }
    return way;
}

static void report(tr_move *move, const path *way) {
    for (uint32_t i = 0; i < way->wall_count && move->contact_count < TR_MOVE_CONTACTS_MAX; i++) {
        if (move->contact_count && move->contacts[move->contact_count - 1].collider == way->walls[i].collider) continue;
        move->contacts[move->contact_count++] = way->walls[i];
    }
}

static void follow(tr_move *move, const path *way) {
    move->state->location = way->location;
    move->state->velocity = way->velocity;
    report(move, way);
}

tr_pushed tr_move_capsule(const tr_move *move) {
    return (tr_pushed){move->scene, probe_at(move, move->state->location), move->settings->ground_z};
}

static const tr_collider *find_collider(const tr_move *move, uint32_t id) {
    return id && move->scene ? tr_scene_find(move->scene, id) : NULL;
}

static void anchor(const tr_move *move) {
    tr_move_state *state = move->state;
    const tr_collider *base = find_collider(move, state->base);
    if (base && tr_is_anchored_at(base, state->base_offset, state->location)) return;
    state->base_offset = base ? tr_posed_shape_point_in(&base->posed, state->location) : ZERO;
}

void tr_move_carry(tr_move *move) {
    tr_move_state *state = move->state;
    const tr_collider *base = find_collider(move, state->base);
    if (!base || tr_is_anchored_at(base, state->base_offset, state->location)) return;
    tr_pushed capsule = tr_move_capsule(move);
    tr_vec3 delta = tr_vec3_sub(tr_posed_shape_point_out(&base->posed, state->base_offset), state->location);
    tr_contact blocker;
    state->location = tr_vec3_add(state->location, tr_carry(&capsule, base, delta, &blocker));
    if (blocker.share <= 1 && move->contact_count < TR_MOVE_CONTACTS_MAX)
        move->contacts[move->contact_count++] = blocker;
    anchor(move);
}

/* Something may have moved into the character, or the character may have been put inside something. */
static void push_out(const tr_move *move, const tr_collider *base) {
    tr_vec3 *location = &move->state->location;
    location->z = TR_MAX(location->z, move->settings->ground_z);
    if (!move->scene) return;
    tr_pushed capsule = tr_move_capsule(move);
    *location = tr_vec3_add(*location, tr_push(&capsule, base, move->delta_s));
    location->z = TR_MAX(location->z, move->settings->ground_z);
}

static tr_vec3 accelerated(const tr_move *move) {
    const tr_move_settings *settings = move->settings;
    const tr_move_state *state = move->state;
    if (!state->grounded && !move->input.move_x && !move->input.move_y) return state->velocity;

    tr_vec3 change =
        tr_vec3_sub(tr_vec3_scale(tr_input_get_move(&move->input), settings->speed), horizontal(state->velocity));
    float most = settings->acceleration * move->delta_s * (state->grounded ? 1 : settings->air_control);
    float wanted = tr_vec3_length(change);
    return tr_vec3_along(state->velocity, change, wanted > most ? most / wanted : 1);
}

/* Lowers the path's end onto a floor, if there is one within `drop` that is no more than a step above `from_z`. */
static void snap_to_floor(const tr_move *move, path *way, float drop, float from_z) {
    tr_vec3 down = {0, 0, -drop};
    tr_contact contact;
    if (!tr_move_sweep(move, way->location, down, &contact)) return;
    if (contact.point.z - from_z > move->settings->step_height || !is_floor(move, &contact, contact.point.z)) return;
    way->location = stopping_place(way->location, down, &contact);
    way->floor = contact.collider;
    way->is_on_floor = true;
}

/* The height of what it stands on. On the edge of a stair, that is above the capsule's lowest point. */
static float floor_height(const tr_move *move) {
    tr_vec3 feet = move->state->location;
    tr_contact floor;
    return tr_move_sweep(move, feet, (tr_vec3){0, 0, -4 * TR_SKIN_M}, &floor) ? floor.point.z : feet.z;
}

/* Up, across and down. */
static path climb(const tr_move *move, tr_vec3 delta) {
    tr_vec3 from = move->state->location;
    float floor_z = floor_height(move), rise = move->settings->step_height + TR_MAX(floor_z - from.z, 0);
    tr_contact ceiling;
    if (tr_move_sweep(move, from, tr_vec3_scale(UP, rise), &ceiling)) rise *= ceiling.share;
    path way = slide(move, SLIDE_WALKING, tr_vec3_along(from, UP, rise), delta);
    snap_to_floor(move, &way, rise + 2 * TR_SKIN_M, floor_z);
    return way;
}

/* Nothing is gained by stepping up at another pawn, which in a crowd is every wall. */
static bool may_be_stair(const tr_move *move, const path *way) {
    for (uint32_t i = 0; i < way->wall_count; i++) {
        const tr_collider *wall = find_collider(move, way->walls[i].collider);
        if (!wall || !wall->refuses_riders) return true;
        if (wall->posed.centre.z - move->state->location.z <= move->settings->step_height) return true;
        if (wall->mesh || wall->posed.shape.radius == 0) return true;
    }
    return false;
}

static path stride(const tr_move *move, float seconds) {
    tr_vec3 delta = tr_vec3_scale(horizontal(move->state->velocity), seconds);
    path way = slide(move, SLIDE_WALKING, move->state->location, delta);
    if (may_be_stair(move, &way)) {
        path higher = climb(move, delta);
        float gained = tr_vec3_dot(tr_vec3_sub(higher.location, way.location), delta);
        way.is_at_stair = higher.is_at_stair = gained > NEGLIGIBLE * tr_vec3_length(delta);
        if (higher.is_on_floor && higher.is_at_stair) return higher;
    }
    snap_to_floor(move, &way, move->settings->step_height + 2 * TR_SKIN_M, INFINITY);
    return way;
}

/* A long stride could span two stairs, which a short one never does. So at a stair or a drop, a tick is walked in
 * strides of one length, and the tick rate does not decide what can be climbed. */
static void walk(tr_move *move) {
    tr_move_state *state = move->state;
    path way = stride(move, move->delta_s);
    float wanted = ceilf(tr_vec3_length(horizontal(state->velocity)) * move->delta_s / STRIDE_M);
    int strides = (way.is_at_stair || !way.is_on_floor) && wanted > 1 ? (int)TR_MIN(wanted, STRIDES_MAX) : 1;
    for (int i = 0; i < strides; i++) {
        if (strides > 1) way = stride(move, move->delta_s / (float)strides);
        follow(move, &way);
    }
    state->grounded = way.is_on_floor;
    state->base = way.floor;
    state->velocity.z = 0;
}

/* Held between surfaces that are each too steep to stand on. Counting it as ground lets the character jump out. */
static bool is_wedged(const path *way, tr_vec3 from) {
    if (way->wall_count < 2 || fabsf(way->location.z - from.z) > NEGLIGIBLE) return false;
    const tr_contact *first = &way->walls[0];
    for (const tr_contact *other = first + 1; other < first + way->wall_count; other++) {
        bool is_another = other->collider != first->collider || tr_vec3_dot(other->normal, first->normal) < 0.9f;
        if (is_another && (first->normal.z > 0 || other->normal.z > 0)) return true;
    }
    return false;
}

static void fall(tr_move *move) {
    tr_move_state *state = move->state;
    float speed_before = state->velocity.z;
    state->velocity.z = TR_MAX(speed_before - move->settings->gravity * move->delta_s, -FALL_SPEED_MAX);
    tr_vec3 mean = {state->velocity.x, state->velocity.y, (speed_before + state->velocity.z) / 2};
    path way = slide(move, SLIDE_FALLING, state->location, tr_vec3_scale(mean, move->delta_s));
    state->grounded = way.landed || is_wedged(&way, state->location);
    state->base = way.landed ? way.walls[way.wall_count - 1].collider : 0;
    follow(move, &way);
    if (state->grounded) state->velocity.z = 0;
}

/* How far a step that meets nothing can go, or look. */
static tr_vec3 reach_of_step(const tr_move *move) {
    const tr_move_settings *settings = move->settings;
    float speed = tr_vec3_length(move->state->velocity) + settings->acceleration * move->delta_s;
    float across = speed * move->delta_s + NEIGHBOUR_SPARE_M + 2 * move->scene->motion_max_m;
    float jumped = (settings->jump_speed + fabsf(settings->gravity) * move->delta_s) * move->delta_s;
    return (tr_vec3){across, across, across + jumped + settings->step_height};
}

static tr_vec3 velocity_of(const tr_move *move, const tr_collider *collider) {
    return collider ? tr_vec3_scale(tr_collider_motion_at(collider, move->state->location), 1 / move->delta_s) : ZERO;
}

/* The collider whose frame a character in the air is in, if it was in that of `base`; or NULL. */
static const tr_collider *frame_in_air(const tr_move *move, const tr_collider *base) {
    tr_vec3 feet = move->state->location;
    tr_posed_shape knee =
        tr_posed_shape_upright(tr_shape_sphere(0), tr_vec3_along(feet, UP, move->settings->step_height));
    tr_separation from_base = tr_posed_shape_separation(&knee, &base->posed);
    float beside = tr_vec3_length(horizontal(tr_vec3_sub(from_base.point, feet)));
    if (!base->mesh && from_base.normal.z > 0 && beside <= move->settings->radius + FRAME_MARGIN_M) return base;

    /* Over a mesh, it is looking down that finds the base again. */
    tr_contact below;
    if (!tr_collider_is_moving(base) || !tr_move_sweep(move, feet, (tr_vec3){0, 0, -FRAME_DEPTH_M}, &below))
        return NULL;
    const tr_collider *other = find_collider(move, below.collider);
    bool moves_alike = tr_vec3_distance(velocity_of(move, other), velocity_of(move, base)) < SAME_FRAME_SPEED;
    return other && tr_collider_is_moving(other) && moves_alike ? other : NULL;
}

/* After a step that began in the frame of `old`, which may be NULL. */
static void change_frame(const tr_move *move, const tr_collider *old, bool was_grounded) {
    tr_move_state *state = move->state;
    if (!state->grounded && old) {
        const tr_collider *frame = frame_in_air(move, old);
        state->base = frame ? frame->id : 0;
        if (!frame) state->velocity = tr_vec3_add(state->velocity, velocity_of(move, old));
    } else if (state->grounded && !was_grounded) {
        /* Landing keeps its momentum. But one who drops onto a fast deck is taken along, and not swept off the back. */
        const tr_collider *floor = find_collider(move, state->base);
        tr_vec3 gained = horizontal(tr_vec3_sub(velocity_of(move, old), velocity_of(move, floor)));
        tr_vec3 relative = tr_vec3_add(state->velocity, gained);
        if (!floor || tr_vec3_length(relative) < tr_vec3_length(state->velocity)) state->velocity = relative;
    }
}

/* Whether nothing but its base pushes the character, or is in its way. */
static bool is_way_clear(const tr_move *move, const tr_collider *base, tr_vec3 delta) {
    tr_pushed capsule = tr_move_capsule(move);
    capsule.probe.skipped_id = base->id;
    tr_scene_search search;
    tr_scene_search_begin(&search, move->scene, &capsule.probe, 2 * move->scene->motion_max_m, delta);
    const tr_collider *any;
    if (!tr_scene_search_next(&search, &any)) return true;
    return tr_vec3_equal(tr_push(&capsule, base, move->delta_s), ZERO) &&
           !tr_scene_sweep(move->scene, &capsule.probe, delta, &(tr_contact){0});
}

/* The whole step of a character that walks on open ground and touches nothing else; false, with nothing changed, for
 * any other. Only what is touched decides that, so both ends agree on it though a client lacks the pawns nearby. */
static bool walk_on_open_ground(const tr_move *move, const tr_collider *base) {
    tr_move_state next = *move->state;
    if (!base || !base->mesh || base->refuses_riders || !next.grounded || next.velocity.z > 0 || move->input.jump)
        return false;
    if (!tr_filters_block(move->settings->filter, base->filter)) return false;
    next.velocity = horizontal(accelerated(move));
    tr_vec3 delta = tr_vec3_scale(next.velocity, move->delta_s);
    tr_posed_mesh ground = {base->mesh, &base->posed, base->mesh_scale};
    float rise;
    if (!tr_open_ground_rise(ground, move->settings, next.location, delta, &rise)) return false;
    /* Rounding must not make one that stands tremble. */
    if (fabsf(rise) > SETTLED_M || !tr_vec3_equal(delta, ZERO)) delta.z = rise;
    next.location = tr_vec3_add(next.location, delta);
    if (next.location.z < move->settings->ground_z || !is_way_clear(move, base, delta)) return false;
    *move->state = next;
    return true;
}

/* A step makes from three to dozens of searches, all near the character. So it runs on a view of the scene that lists
 * what is near. */
typedef struct local_scene {
    const tr_scene *whole;
    tr_vec3 centre;
    tr_neighbourhood near;
    tr_scene view;
} local_scene;

/* In the open, the step gets no scene at all. */
static void look_around(tr_move *move, local_scene *local) {
    const tr_move_state *state = move->state;
    tr_probe probe = probe_at(move, state->location);
    local->centre = state->location;
    move->scene = local->whole;
    if (!local->whole || !tr_scene_find_neighbours(local->whole, &probe, reach_of_step(move), &local->near)) return;
    if (local->near.count == 0 && !state->base && state->location.z >= move->settings->ground_z) {
        move->scene = NULL;
        return;
    }
    local->view = *local->whole;
    local->view.neighbourhood = &local->near;
    move->scene = &local->view;
}

static void advance(tr_move *move, local_scene *local) {
    tr_move_state *state = move->state;
    const tr_collider *base = find_collider(move, state->base);
    tr_move_carry(move);
    if (walk_on_open_ground(move, base)) {
        anchor(move);
        return;
    }
    push_out(move, base);
    if (tr_vec3_distance(state->location, local->centre) > NEIGHBOUR_SPARE_M) look_around(move, local);
    bool was_grounded = state->grounded;
    if (state->velocity.z > 0) state->grounded = false;
    state->velocity = accelerated(move);

    if (state->grounded && move->input.jump) state->velocity.z = TR_MAX(state->velocity.z, move->settings->jump_speed);
    if (state->grounded && state->velocity.z <= 0) {
        walk(move);
    } else {
        fall(move);
    }
    change_frame(move, base, was_grounded);
    anchor(move);
    assert(!state->base || find_collider(move, state->base));
}

void tr_move_step(tr_move *move) {
    if (!(move->delta_s > 0)) return;
    local_scene local;
    local.whole = move->scene;
    look_around(move, &local);
    advance(move, &local);
    move->scene = local.whole;
}

void tr_move_run(tr_move_function step, tr_move *move) {
    if (step == tr_move_step) {
        tr_move_step(move);
        return;
    }
    tr_move_carry(move);
    step(move);
    anchor(move);
}
