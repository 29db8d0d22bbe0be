/* The character's step. It uses only arithmetic and square roots, which every processor rounds alike, so a client that
 * starts from the server's state arrives at the server's bits. */
#include "replication/physics/scene.h"

#define SKIN 0.005f /* metres kept from surfaces, so that the seams between them do not catch */
#define NEGLIGIBLE 1e-4f
#define FALL_SPEED_MAX 60.0f

enum { SLIDES_MAX = 4, PUSHES_MAX = 4 };

static const tr_vec3 ZERO = {0, 0, 0}, UP = {0, 0, 1};

/* One attempt at getting somewhere. A step may make two, and keep the better. */
typedef struct path {
    tr_vec3 location, velocity;
    tr_contact walls[SLIDES_MAX];
    uint32_t wall_count;
    bool landed; /* on the last of the walls */
} path;

typedef enum slide_mode { SLIDE_WALKING, SLIDE_FALLING, SLIDE_CARRIED } slide_mode;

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

static bool sweep_past(const tr_move *move, uint32_t skipped, tr_vec3 from, tr_vec3 delta, tr_contact *contact) {
    bool met = false;
    if (move->scene) {
        tr_probe probe = probe_at(move, from);
        probe.skipped_id = skipped;
        met = tr_scene_sweep(move->scene, &probe, delta, contact);
    }
    if (met) contact->share = TR_MAX(contact->share + SKIN / TR_MIN(tr_vec3_dot(contact->normal, delta), -1e-9f), 0);

    float height = TR_MAX(from.z - move->settings->ground_z, 0);
    if (delta.z >= 0 || height > -delta.z || (met && contact->share < height / -delta.z)) return met;
    *contact = (tr_contact){.share = height / -delta.z, .normal = UP};
    contact->point = tr_vec3_along(from, delta, contact->share);
    contact->point.z = move->settings->ground_z;
    return true;
}

bool tr_move_sweep(const tr_move *move, tr_vec3 from, tr_vec3 delta, tr_contact *contact) {
    return sweep_past(move, 0, from, delta, contact);
}

static tr_vec3 stopping_place(tr_vec3 from, tr_vec3 delta, const tr_contact *contact) {
    return contact->collider ? tr_vec3_along(from, delta, contact->share) : contact->point;
}

static bool is_on_top_face(const tr_posed_shape *box, tr_vec3 point, float floor_normal_z) {
    tr_vec3 local = tr_posed_shape_point_in(box, point), half = box->shape.half_extents;
    float offsets[3] = {local.x, local.y, local.z}, halves[3] = {half.x, half.y, half.z};
    for (int i = 0; i < 3; i++) {
        float rise = offsets[i] < 0 ? -box->axes[i].z : box->axes[i].z;
        if (rise >= floor_normal_z && fabsf(offsets[i]) >= halves[i] - SKIN) return true;
    }
    return false;
}

/* A capsule meets the edge of a stair with a steep normal, so there the face behind the edge decides. */
static bool is_floor(const tr_move *move, const tr_contact *contact, float feet_z) {
    if (!contact->collider) return true;
    const tr_collider *collider = tr_scene_find(move->scene, contact->collider);
    if (collider->refuses_riders || contact->normal.z <= 0) return false;
    if (contact->normal.z >= move->settings->floor_normal_z) return true;
    return collider->posed.shape.radius == 0 && contact->point.z - feet_z <= move->settings->step_height &&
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
    uint32_t skipped = mode == SLIDE_CARRIED ? move->state->base : 0;
    for (int i = 0; i < SLIDES_MAX && tr_vec3_dot(delta, delta) > 0 && !way.landed; i++) {
        tr_contact contact;
        if (!sweep_past(move, skipped, way.location, delta, &contact)) {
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
        move->contacts[move->contact_count++] = way->walls[i];
    }
}

static void follow(tr_move *move, const path *way) {
    move->state->location = way->location;
    move->state->velocity = way->velocity;
    report(move, way);
}

/* Returns the base's velocity. */
static tr_vec3 ride(tr_move *move) {
    tr_move_state *state = move->state;
    const tr_collider *base = state->base && move->scene ? tr_scene_find(move->scene, state->base) : NULL;
    if (!base) return ZERO;
    tr_vec3 delta = tr_vec3_sub(tr_posed_shape_point_out(&base->posed, state->base_offset), state->location);
    if (tr_vec3_length(delta) < NEGLIGIBLE) return ZERO;
    path way = slide(move, SLIDE_CARRIED, state->location, delta);
    state->location = way.location;
    report(move, &way);
    return tr_vec3_scale(delta, 1 / move->delta_s);
}

/* Something may have moved into the character, or the character may have been put inside something. */
static void push_out(const tr_move *move) {
    tr_vec3 *location = &move->state->location;
    for (int i = 0; i < PUSHES_MAX && move->scene; i++) {
        tr_probe probe = probe_at(move, *location);
        tr_separation gap;
        if (!tr_scene_nearest(move->scene, &probe, 0, &gap)) break;
        *location = tr_vec3_along(*location, gap.normal, SKIN - gap.distance);
    }
    location->z = TR_MAX(location->z, move->settings->ground_z);
}

static void accelerate(const tr_move *move) {
    const tr_move_settings *settings = move->settings;
    tr_move_state *state = move->state;
    if (!state->grounded && !move->input.move_x && !move->input.move_y) return;

    tr_vec3 change =
        tr_vec3_sub(tr_vec3_scale(tr_input_get_move(&move->input), settings->speed), horizontal(state->velocity));
    float most = settings->acceleration * move->delta_s * (state->grounded ? 1 : settings->air_control);
    float wanted = tr_vec3_length(change);
    state->velocity = tr_vec3_along(state->velocity, change, wanted > most ? most / wanted : 1);
}

/* Lowers the path's end onto a floor, if there is one within `drop`. */
static bool snap_to_floor(const tr_move *move, path *way, float drop, float feet_z, uint32_t *floor) {
    tr_vec3 down = {0, 0, -drop};
    tr_contact contact;
    if (!tr_move_sweep(move, way->location, down, &contact)) return false;
    tr_vec3 place = stopping_place(way->location, down, &contact);
    if (!is_floor(move, &contact, TR_MIN(feet_z, place.z))) return false;
    way->location = place;
    *floor = contact.collider;
    return true;
}

/* Up, across and down. */
static bool climb(const tr_move *move, tr_vec3 delta, path *way, uint32_t *floor) {
    tr_vec3 from = move->state->location;
    float rise = move->settings->step_height;
    tr_contact ceiling;
    if (tr_move_sweep(move, from, tr_vec3_scale(UP, rise), &ceiling)) rise *= ceiling.share;
    *way = slide(move, SLIDE_WALKING, tr_vec3_along(from, UP, rise), delta);
    return snap_to_floor(move, way, rise + 2 * SKIN, from.z, floor);
}

static void walk(tr_move *move) {
    tr_move_state *state = move->state;
    tr_vec3 delta = tr_vec3_scale(horizontal(state->velocity), move->delta_s);
    path way = slide(move, SLIDE_WALKING, state->location, delta), higher;
    uint32_t floor = 0;
    bool climbed = way.wall_count > 0 && climb(move, delta, &higher, &floor) &&
                   tr_vec3_dot(tr_vec3_sub(higher.location, way.location), delta) > NEGLIGIBLE * tr_vec3_length(delta);
    if (!climbed) state->grounded = snap_to_floor(move, &way, move->settings->step_height + 2 * SKIN, INFINITY, &floor);
    follow(move, climbed ? &higher : &way);
    state->base = state->grounded ? floor : 0;
    state->velocity.z = 0;
}

/* Held between surfaces that are each too steep to stand on. Counting it as ground lets the character jump out. */
static bool is_wedged(const path *way, tr_vec3 from) {
    if (way->wall_count < 2 || fabsf(way->location.z - from.z) > NEGLIGIBLE) return false;
    const tr_contact *first = &way->walls[0];
    for (const tr_contact *other = first + 1; other < first + way->wall_count; other++) {
        if (other->collider != first->collider && (first->normal.z > 0 || other->normal.z > 0)) return true;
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

/* Whether the step could meet any collider. In the open, this is its only look at the scene. */
static bool is_near_colliders(const tr_move *move) {
    const tr_move_settings *settings = move->settings;
    if (!move->scene || !move->scene->tree.root) return false;
    if (move->state->base) return true;
    float gained = settings->jump_speed + (settings->acceleration + fabsf(settings->gravity)) * move->delta_s;
    float reach = (tr_vec3_length(move->state->velocity) + gained) * move->delta_s + settings->step_height + 2 * SKIN;
    tr_probe probe = probe_at(move, move->state->location);
    tr_scene_search search;
    tr_scene_search_begin(&search, move->scene, &probe, reach, ZERO);
    const tr_collider *any;
    return tr_scene_search_next(&search, &any);
}

static void advance(tr_move *move) {
    tr_move_state *state = move->state;
    tr_vec3 base_velocity = ride(move);
    push_out(move);
    bool was_grounded = state->grounded;
    if (state->velocity.z > 0) state->grounded = false;
    accelerate(move);

    if (state->grounded && move->input.jump) state->velocity.z = TR_MAX(state->velocity.z, move->settings->jump_speed);
    if (state->grounded && state->velocity.z <= 0) {
        walk(move);
    } else {
        fall(move);
    }
    if (was_grounded && !state->grounded) state->velocity = tr_vec3_add(state->velocity, base_velocity);

    const tr_collider *base = state->base ? tr_scene_find(move->scene, state->base) : NULL;
    state->base_offset = base ? tr_posed_shape_point_in(&base->posed, state->location) : ZERO;
}

void tr_move_step(tr_move *move) {
    if (!(move->delta_s > 0)) return;
    const tr_scene *scene = move->scene;
    if (!is_near_colliders(move)) move->scene = NULL;
    advance(move);
    move->scene = scene;
}
