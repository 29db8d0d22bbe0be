/* Predicted spawns: a projectile that the client shows at once, and that becomes the server's.
 *
 *              spawn message              replica
 *     PENDING ---------------> MATCHED -------------> REPLICATED
 *        |                        |                       |
 *        | the server has passed  | it never comes        | it is removed
 *        v its input              v                       v
 *     (gone)                   (gone)                  (gone)
 *
 * In every state it is drawn on one ballistic path, at its own age, which is a round trip ahead of other actors. Each
 * update from the server moves the path, and the difference fades, so the picture never jumps. */
#include "client/core/smoothing.h"

#include "base/try.h"

#define MATCH_WINDOW_S 0.1 /* how far apart the predicted input and the server's may be */
#define ANSWER_MAX_S 3.0
#define FADE_S 0.1f
#define COURSE_S 0.09f /* a velocity is taken over at least this, or rounding would be magnified */
#define STOPPED_S 0.75 /* without an update; long enough for a lost removal to be sent again */

enum { PROJECTILE_CHANNEL = 4 };

static int32_t match_window(const tr_client *client) {
    return (int32_t)TR_MAX(MATCH_WINDOW_S * client->motion->clock.tick_hz, 2);
}

static tr_status check_launch(const tr_client *client, const tr_spawn_prediction *launch, const tr_class **cls,
                              tr_error *error) {
    if (!client->motion || client->state != TR_CLIENT_READY || !tr_clock_is_running(&client->motion->clock)) {
        return tr_fail(error, TR_ERR_STATE, "a spawn is predicted by a client that has smoothing, and is ready");
    }
    *cls = launch->class_name ? tr_registry_find_class(tr_client_types(client), launch->class_name) : NULL;
    if (!*cls)
        return tr_fail(error, TR_ERR_NOT_FOUND, "the server has no class %s",
                       launch->class_name ? launch->class_name : "NULL");
    tr_vec3 numbers = {launch->gravity, launch->radius,
                       tr_vec3_length(launch->location) + tr_vec3_length(launch->velocity)};
    tr_vec3 angles = {launch->rotation.pitch, launch->rotation.yaw, launch->rotation.roll};
    if (tr_vec3_is_finite(numbers) && tr_vec3_is_finite(angles) && launch->radius >= 0) return TR_OK;
    return tr_fail(error, TR_ERR_RANGE, "a predicted %s needs finite numbers, and a radius of 0 or more",
                   launch->class_name);
}

/* If all are taken, the oldest that has its replica falls back to being drawn as any other actor. */
static tr_predicted_actor *take_slot(tr_spawns *spawns) {
    if (spawns->count < TR_PREDICTED_SPAWNS_MAX) return &spawns->items[spawns->count++];
    tr_predicted_actor *oldest = NULL;
    for (uint32_t i = 0; i < spawns->count; i++) {
        tr_predicted_actor *each = &spawns->items[i];
        if (each->stage == TR_SPAWN_REPLICATED && (!oldest || each->age_s > oldest->age_s)) oldest = each;
    }
    return oldest;
}

tr_status tr_client_predict_spawn(tr_client *client, const tr_spawn_prediction *given, uint32_t *handle,
                                  tr_error *error) {
    tr_spawn_prediction launch = TR_SPAWN_PREDICTION_INIT;
    const tr_class *cls = NULL;
    TR_TRY(tr_sized_read(&launch, sizeof launch, given, "tr_spawn_prediction", error));
    TR_TRY(check_launch(client, &launch, &cls, error));
    tr_client_motion *motion = client->motion;
    tr_predicted_actor *actor = take_slot(&motion->spawns);
    if (!actor) return tr_fail(error, TR_ERR_FULL, "%d predicted spawns await the server", TR_PREDICTED_SPAWNS_MAX);

    motion->last_spawn_handle = motion->last_spawn_handle % UINT32_MAX + 1;
    *actor = (tr_predicted_actor){.handle = motion->last_spawn_handle,
                                  .cls = cls,
                                  .input = (uint16_t)(client->sender.number + 1),
                                  .rotation = launch.rotation,
                                  .gravity = launch.gravity,
                                  .radius = launch.radius,
                                  .path = {launch.location, launch.velocity, 0},
                                  .drawn = launch.location};
    motion->stats.predicted_spawns++;
    if (handle) *handle = actor->handle;
    return TR_OK;
}

/* It stops at the level, where the server's will end or bounce. */
static tr_vec3 place_on_path(const tr_client *client, const tr_predicted_actor *actor) {
    const tr_prediction *prediction = &client->motion->prediction;
    float seconds = TR_MAX(actor->age_s - actor->path.age_s, 0);
    tr_vec3 from = actor->path.location, delta = tr_vec3_scale(actor->path.velocity, seconds);
    if (!actor->is_at_rest) delta.z -= actor->gravity * seconds * seconds / 2;

    tr_probe probe = {.posed = tr_posed_shape_upright(tr_shape_sphere(actor->radius), from),
                      .filter = {PROJECTILE_CHANNEL, TR_CHANNELS_ALL, 0},
                      .skipped_root = tr_client_player(client).pawn};
    tr_contact contact;
    float share = tr_scene_sweep(&prediction->scene, &probe, delta, &contact) ? contact.share : 1;
    float height = prediction->setup.pawn ? from.z - actor->radius - prediction->setup.settings.ground_z : INFINITY;
    if (delta.z < 0) share = TR_MIN(share, TR_MAX(height, 0) / -delta.z);
    return tr_vec3_along(from, delta, share);
}

/* The server's flew for a tick in the tick that spawned it. */
static void follow_replica(tr_client *client, tr_predicted_actor *actor, const tr_replica *replica) {
    const tr_clock *clock = &client->motion->clock;
    tr_transform newest;
    if (!tr_client_locate(client, replica, &newest)) return;
    float age_s = (float)(int64_t)(replica->tick + 1 - actor->spawned_tick) / (float)clock->tick_hz;
    bool is_at_rest = (double)clock->heard_tick - (double)replica->tick > STOPPED_S * clock->tick_hz;
    bool is_first = actor->stage != TR_SPAWN_REPLICATED;
    if (!is_first && age_s == actor->path.age_s && is_at_rest == actor->is_at_rest) return;

    tr_vec3 before = place_on_path(client, actor), velocity = actor->path.velocity;
    velocity.z -= actor->gravity * (age_s - actor->path.age_s);
    float course_s = age_s - actor->course_age_s;
    if (!is_first && course_s >= COURSE_S) {
        velocity = tr_vec3_scale(tr_vec3_sub(newest.location, actor->course_start), 1 / course_s);
        velocity.z -= actor->gravity * course_s / 2;
    }
    if (is_first || course_s >= COURSE_S) {
        actor->course_start = newest.location;
        actor->course_age_s = age_s;
    }
    actor->stage = TR_SPAWN_REPLICATED;
    actor->is_at_rest = is_at_rest;
    actor->rotation = newest.rotation;
    actor->path = (tr_ballistic){newest.location, is_at_rest ? (tr_vec3){0, 0, 0} : velocity, age_s};
    actor->error = tr_vec3_add(actor->error, tr_vec3_sub(before, place_on_path(client, actor)));
}

static void remove_at(tr_spawns *spawns, uint32_t index) {
    spawns->items[index] = spawns->items[--spawns->count];
}

void tr_spawns_advance(tr_client *client, float seconds) {
    tr_spawns *spawns = &client->motion->spawns;
    const tr_clock *clock = &client->motion->clock;
    for (uint32_t i = spawns->count; i-- > 0;) {
        tr_predicted_actor *actor = &spawns->items[i];
        actor->age_s += seconds * (float)(clock->rate / clock->tick_hz);
        actor->error = tr_vec3_scale(actor->error, expf(-seconds / FADE_S));
        const tr_replica *replica = tr_client_find(client, actor->id);
        if (replica) follow_replica(client, actor, replica);
        actor->drawn = tr_vec3_add(place_on_path(client, actor), actor->error);
        if (!replica && actor->age_s > ANSWER_MAX_S) remove_at(spawns, i);
    }
}

void tr_spawns_forget(tr_client *client, tr_id id) {
    tr_spawns *spawns = &client->motion->spawns;
    for (uint32_t i = spawns->count; i-- > 0;) {
        if (spawns->items[i].id == id) remove_at(spawns, i);
    }
}

static const tr_class *class_named(const tr_client *client, tr_bytes name) {
    char text[256];
    if (name.size >= sizeof text || !tr_client_types(client)) return NULL;
    memcpy(text, name.data, name.size);
    text[name.size] = '\0';
    return tr_registry_find_class(tr_client_types(client), text);
}

/* Of several that fit, as a shotgun's pellets do, the first that was predicted takes the first that was spawned. */
bool tr_spawns_on_message(tr_client *client, tr_bytes message) {
    tr_spawns *spawns = &client->motion->spawns;
    tr_spawn_message spawn;
    if (!tr_spawn_message_read(message, &spawn)) return false;
    spawns->heard_count = spawn.progress.spawn_count;

    const tr_class *cls = spawns->count ? class_named(client, spawn.class_name) : NULL;
    tr_predicted_actor *best = NULL;
    int32_t best_gap = match_window(client) + 1;
    for (uint32_t i = 0; cls && i < spawns->count; i++) {
        tr_predicted_actor *actor = &spawns->items[i];
        int32_t gap = abs((int16_t)(spawn.progress.input - actor->input));
        if (actor->stage != TR_SPAWN_PENDING || !tr_class_is(cls, actor->cls)) continue;
        if (gap > best_gap || (gap == best_gap && (!best || actor->handle > best->handle))) continue;
        best = actor;
        best_gap = gap;
    }
    if (!best) return true;
    best->stage = TR_SPAWN_MATCHED;
    best->id = spawn.actor;
    best->spawned_tick = tr_smoothing_full_tick(client, spawn.progress.tick);
    return true;
}

/* Once every spawn message up to some input has come, what is still pending from well before that input was refused.
 * And a matched one whose replica is this late was destroyed before it could be sent. */
void tr_spawns_on_progress(tr_client *client, tr_progress progress) {
    tr_spawns *spawns = &client->motion->spawns;
    /* A count of 0 is also that of a new world, which has sent none. */
    if (progress.spawn_count != spawns->heard_count && progress.spawn_count != 0) return;
    spawns->answered_tick = TR_MAX(spawns->answered_tick, tr_smoothing_full_tick(client, progress.tick));
    for (uint32_t i = spawns->count; i-- > 0;) {
        const tr_predicted_actor *actor = &spawns->items[i];
        bool is_refused =
            actor->stage == TR_SPAWN_PENDING && (int16_t)(progress.input - actor->input) >= match_window(client);
        bool is_lost = actor->stage == TR_SPAWN_MATCHED && !tr_client_find(client, actor->id) &&
                       spawns->answered_tick > actor->spawned_tick + client->motion->clock.tick_hz / 2;
        client->motion->stats.refused_spawns += is_refused;
        if (is_refused || is_lost) remove_at(spawns, i);
    }
}

static const tr_predicted_actor *find_by_id(const tr_spawns *spawns, tr_id id) {
    for (uint32_t i = 0; i < spawns->count; i++) {
        if (spawns->items[i].id == id) return &spawns->items[i];
    }
    return NULL;
}

static tr_transform drawn_transform(const tr_predicted_actor *actor) {
    return (tr_transform){actor->drawn, actor->rotation, {1, 1, 1}};
}

tr_spawn_drawing tr_spawns_draw(const tr_client *client, const tr_replica *replica, uint64_t first_tick,
                                tr_transform *transform) {
    const tr_spawns *spawns = &client->motion->spawns;
    const tr_predicted_actor *matched = find_by_id(spawns, replica->id);
    if (matched) {
        *transform = drawn_transform(matched);
        return TR_SPAWN_DRAWN;
    }
    for (uint32_t i = 0; first_tick > spawns->answered_tick && i < spawns->count; i++) {
        const tr_predicted_actor *actor = &spawns->items[i];
        if (actor->stage == TR_SPAWN_PENDING && tr_class_is(replica->cls, actor->cls)) return TR_SPAWN_UNDECIDED;
    }
    return TR_SPAWN_OTHER;
}

bool tr_client_next_predicted_spawn(const tr_client *client, uint32_t *cursor, tr_predicted_spawn *spawn) {
    while (client->motion && *cursor < client->motion->spawns.count) {
        const tr_predicted_actor *actor = &client->motion->spawns.items[(*cursor)++];
        if (tr_client_find(client, actor->id)) continue;
        *spawn = (tr_predicted_spawn){actor->cls, actor->handle, drawn_transform(actor)};
        return true;
    }
    return false;
}

uint32_t tr_client_spawn_handle(const tr_client *client, const tr_replica *replica) {
    const tr_predicted_actor *actor =
        client->motion && replica ? find_by_id(&client->motion->spawns, replica->id) : NULL;
    return actor ? actor->handle : 0;
}
