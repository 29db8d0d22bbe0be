/* The shapes that predicting clients walk against. One at rest is sent with its exact pose. One that moves with a
 * replicated actor is sent once, relative to that actor, and with its exact pose again when it has stopped. Each client
 * has a queue of pending ids, and a shape is encoded only when it is sent, so a slow client never gets a stale one.
 *
 * A shape tells where its actor is, so it has an audience. Level geometry, and the shapes of actors that do not
 * replicate, go to everyone unless the actor is a secret. Any other shape goes to the clients that see its actor. */
#include "replication/prediction/messages.h"
#include "server/world/collision/collision.h"

#define POSE_TOLERANCE 2e-3f

enum { SHARING_NONE, SHARING_EXACT, SHARING_MOVING };

/* Any other audience is the net index of the actor whose viewers get the shape. */
#define AUDIENCE_NOBODY 0
#define AUDIENCE_EVERYONE UINT32_MAX

enum {
    BATCH_BYTES = 1000,
    CHUNK_BYTES = 4096,
    IN_FLIGHT_BYTES = 16 * 1024, /* a large level must not hold up the game's reliable calls */
    PENDING_SPARE = 4096,        /* further behind than the scene is large, by this much, a client starts over */
};

static bool is_shared(const tr_shape_component *shape, const tr_collider *collider) {
    if (!collider || !shape->sent_to_clients || !collider->filter.blocks) return false;
    return collider->filter.channel <= TR_CHANNEL_DYNAMIC || shape->record.has_carried_pawn;
}

/* The actor that decides who gets the shape: NULL for nobody, and `*is_public` if it need not be asked. */
static const tr_actor *guard_of(const tr_shape_record *record, bool *is_public) {
    const tr_actor *guard = NULL;
    *is_public = true;
    for (const tr_actor *at = record->actor; at; at = tr_hierarchy_parent(at, TR_HIERARCHY_ATTACHMENT)) {
        /* Hiding level geometry makes an invisible wall, and no secret. */
        bool is_geometry = !record->has_moved && tr_actor_is_placed(at);
        bool is_secret = tr_actor_is_restricted(at) || (at->hidden && !is_geometry);
        if (!guard && tr_net_of(at)) guard = at;
        if (!is_secret && (is_geometry || !tr_net_of(at))) continue;
        *is_public = false;
        return guard;
    }
    return NULL;
}

static uint32_t choose_audience(const tr_shape_record *record) {
    bool is_public;
    const tr_actor *guard = guard_of(record, &is_public);
    if (!guard) return is_public ? AUDIENCE_EVERYONE : AUDIENCE_NOBODY;
    tr_actor_set_flag(guard, TR_FLAG_GUARDS_SHAPES, true);
    return tr_net_of(guard);
}

static bool is_among(const tr_subscriber *subscriber, uint32_t audience) {
    return audience == AUDIENCE_EVERYONE || tr_connection_sees(subscriber->player->connection, audience);
}

/* Those who had the shape, and those who are to have it. */
static void set_audience_and_queue(tr_collision *collision, tr_shape_record *record, uint32_t audience) {
    for (uint32_t i = 0; i < collision->subscribers.count; i++) {
        tr_subscriber *subscriber = collision->subscribers.items[i];
        if (subscriber->predicts && (is_among(subscriber, record->audience) || is_among(subscriber, audience))) {
            tr_vector_push(&subscriber->pending_shapes, record->collider);
        }
    }
    record->audience = audience;
}

static bool differ(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) != 0;
}

static bool form_differs(const tr_collider *a, const tr_collider *b) {
    return a->filter.channel != b->filter.channel || a->filter.blocks != b->filter.blocks ||
           a->refuses_riders != b->refuses_riders || a->attach_root != b->attach_root || a->mesh != b->mesh ||
           !tr_vec3_equal(a->mesh_scale, b->mesh_scale) || differ(&a->posed.shape, &b->posed.shape, sizeof(tr_shape));
}

static void mark_unsent(tr_collision *collision, tr_shape_record *record) {
    if (record->unsent) return;
    record->unsent = true;
    tr_vector_push(&collision->unsent, record->collider);
}

static tr_pose world_pose(const tr_shape_component *shape) {
    tr_transform transform = tr_scene_component_world_transform(shape);
    return tr_pose_of(&transform);
}

static tr_pose pose_on(const tr_actor *actor, const tr_shape_component *shape) {
    tr_transform transform = tr_actor_world_transform(actor);
    return tr_pose_relative(tr_pose_of(&transform), world_pose(shape));
}

static bool is_near(tr_pose a, tr_pose b) {
    tr_quat turn = tr_quat_multiply(tr_quat_inverse(a.rotation), b.rotation);
    return tr_vec3_distance(a.location, b.location) < POSE_TOLERANCE &&
           tr_vec3_length((tr_vec3){turn.x, turn.y, turn.z}) < POSE_TOLERANCE;
}

static void note_move(tr_collision *collision, const tr_shape_component *shape) {
    tr_shape_record *record = tr_record_of(shape);
    record->moved_tick = tr_world_tick_number(collision->world);
    const tr_actor *base_actor = tr_shape_replicated_actor(shape);
    if (!tr_actor_has_begun_play(record->actor) || !base_actor) {
        mark_unsent(collision, record);
        return;
    }
    tr_pose relative = pose_on(base_actor, shape);
    if (record->sharing == SHARING_MOVING && is_near(relative, record->sent_pose)) return;
    if (record->sharing != SHARING_MOVING) tr_vector_push(&collision->moving, record->collider);
    record->sharing = SHARING_MOVING;
    record->sent_pose = relative;
    mark_unsent(collision, record);
}

/* A shape that has left the place where play found it is no longer level geometry, even if it was off meanwhile. */
static void track_home(tr_collision *collision, const tr_shape_component *shape) {
    tr_shape_record *record = tr_record_of(shape);
    if (record->has_moved) return;
    tr_vec3 location = world_pose(shape).location;
    if (!record->has_home || !tr_actor_has_begun_play(record->actor)) record->home = location;
    record->has_home = true;
    record->has_moved = !tr_vec3_equal(location, record->home);
    if (record->has_moved && record->sharing != SHARING_NONE) mark_unsent(collision, record);
}

void tr_level_shapes_note_change(const tr_shape_component *shape, const tr_collider *before, const tr_collider *after) {
    tr_collision *collision = tr_collision_of(shape);
    tr_shape_record *record = tr_record_of(shape);
    track_home(collision, shape);
    bool was_shared = record->sharing != SHARING_NONE;
    if (was_shared != is_shared(shape, after)) {
        record->sharing = was_shared ? SHARING_NONE : SHARING_EXACT;
        record->unsent = false;
        if (was_shared) {
            set_audience_and_queue(collision, record, AUDIENCE_NOBODY);
        } else {
            mark_unsent(collision, record);
        }
    } else if (was_shared) {
        if (form_differs(before, after)) mark_unsent(collision, record);
        if (differ(&before->posed, &after->posed, offsetof(tr_posed_shape, shape))) note_move(collision, shape);
    }
}

void tr_level_shapes_note_rider(const tr_shape_component *shape) {
    const tr_collider *collider = tr_shape_collider(shape);
    tr_record_of(shape)->has_carried_pawn = true;
    tr_level_shapes_note_change(shape, collider, collider);
}

/* A platform pauses at each end of its way, so only a whole second counts as rest. */
static void find_stopped(tr_collision *collision) {
    uint64_t tick = tr_world_tick_number(collision->world);
    for (uint32_t i = collision->moving.count; i-- > 0;) {
        const tr_shape_component *shape = tr_shape_with_id(collision, collision->moving.items[i]);
        if (shape && shape->record.sharing == SHARING_MOVING) {
            if (tick - shape->record.moved_tick < tr_world_tick_hz(collision->world)) continue;
            tr_record_of(shape)->sharing = SHARING_EXACT;
            mark_unsent(collision, tr_record_of(shape));
        }
        tr_vector_swap_remove(&collision->moving, i);
    }
}

void tr_level_shapes_gather(tr_collision *collision) {
    find_stopped(collision);
    while (collision->unsent.count) {
        uint32_t id = tr_vector_pop(&collision->unsent);
        const tr_shape_component *shape = tr_shape_with_id(collision, id);
        if (!shape || shape->record.sharing == SHARING_NONE) continue;
        tr_record_of(shape)->unsent = false;
        if (shape->record.sharing == SHARING_MOVING && !shape->record.actor->attach_parent.bits)
            tr_shape_extend_relevancy(shape);
        set_audience_and_queue(collision, tr_record_of(shape), choose_audience(&shape->record));
    }
}

void tr_level_shapes_review(const tr_actor *actor) {
    for (const tr_actor *at = actor; at; at = tr_hierarchy_next_descendant(actor, at, TR_HIERARCHY_ATTACHMENT)) {
        TR_EACH_SHAPE(shape, at) {
            if (shape->record.sharing != SHARING_NONE) mark_unsent(tr_collision_of(at), tr_record_of(shape));
        }
    }
}

void tr_level_shapes_note_relevancy(tr_subscriber *subscriber, const tr_actor *actor) {
    if (!subscriber->predicts) return;
    for (const tr_actor *at = actor; at; at = tr_hierarchy_next_descendant(actor, at, TR_HIERARCHY_ATTACHMENT)) {
        TR_EACH_SHAPE(shape, at) {
            if (shape->record.audience == tr_net_of(actor))
                tr_vector_push(&subscriber->pending_shapes, shape->record.collider);
        }
    }
}

void tr_level_shapes_restart(tr_collision *collision, tr_subscriber *subscriber) {
    subscriber->must_clear = true;
    subscriber->has_level = false;
    subscriber->pending_shapes.count = 0;
    for (uint32_t i = 0; i < collision->scene.slots.count; i++) {
        const tr_collider *collider = &collision->scene.slots.items[i].collider;
        const tr_shape_component *shape = collider->user;
        if (shape && is_among(subscriber, shape->record.audience))
            tr_vector_push(&subscriber->pending_shapes, collider->id);
    }
}

static tr_shape_update update_of(const tr_collision *collision, const tr_subscriber *subscriber, uint32_t id) {
    const tr_collider *collider = tr_scene_find(&collision->scene, id);
    const tr_shape_component *shape = collider ? collider->user : NULL;
    if (!shape || !is_among(subscriber, shape->record.audience))
        return (tr_shape_update){.event = TR_SHAPE_REMOVED, .id = id};
    /* One that may set off names its actor already, since that actor's updates may well overtake the next message. */
    bool is_moving = shape->record.sharing == SHARING_MOVING;
    bool may_move = is_moving || shape->record.has_moved || tr_shape_is_expected_to_move(shape);
    const tr_actor *base_actor = may_move ? tr_shape_replicated_actor(shape) : NULL;
    tr_shape_update update = {.event = TR_SHAPE_PUT,
                              .id = id,
                              .shape = collider->posed.shape,
                              .pose = world_pose(shape),
                              .filter = collider->filter,
                              .refuses_riders = collider->refuses_riders,
                              .base_actor = tr_id_of(base_actor),
                              .relative = base_actor ? pose_on(base_actor, shape) : world_pose(shape),
                              .is_moving = is_moving && base_actor,
                              .has_mesh = collider->mesh != NULL,
                              .mesh_scale = collider->mesh_scale};
    if (collider->mesh) memcpy(update.mesh_hash, collider->mesh->hash, TR_MESH_HASH_SIZE);
    return update;
}

static bool send_batch(tr_collision *collision, tr_subscriber *subscriber) {
    tr_string *message = &collision->message;
    uint32_t left = subscriber->pending_shapes.count;
    if (subscriber->must_clear) tr_shape_update_write(message, &(tr_shape_update){.event = TR_SHAPES_CLEARED});
    while (left > 0 && message->length < BATCH_BYTES) {
        tr_shape_update update = update_of(collision, subscriber, subscriber->pending_shapes.items[--left]);
        tr_shape_update_write(message, &update);
    }
    if (left == 0 && !subscriber->has_level)
        tr_shape_update_write(message, &(tr_shape_update){.event = TR_SHAPES_COMPLETE});
    if (tr_subscriber_send(subscriber, TR_MESSAGE_SHAPES, true) != TR_OK) return false;

    subscriber->must_clear = false;
    subscriber->has_level |= left == 0;
    subscriber->pending_shapes.count = left;
    return true;
}

static bool send_chunk(tr_subscriber *subscriber, const tr_mesh_request *request, tr_mesh_chunk chunk) {
    memcpy(chunk.hash, request->hash, TR_MESH_HASH_SIZE);
    tr_mesh_chunk_write(&subscriber->collision->message, &chunk);
    return tr_subscriber_send(subscriber, TR_MESSAGE_MESH_CHUNK, true) == TR_OK;
}

static void drop_request(tr_subscriber *subscriber, uint32_t index) {
    tr_mesh_request *dropped = &subscriber->mesh_requests.items[index];
    subscriber->mesh_requests.count--;
    memmove(dropped, dropped + 1, (subscriber->mesh_requests.count - index) * sizeof *dropped);
    if (index == 0) subscriber->sent_bytes = 0;
}

void tr_level_shapes_request_mesh(tr_subscriber *subscriber, tr_bytes message) {
    tr_mesh_request request;
    if (!tr_mesh_request_read(message, &request)) return;
    for (uint32_t i = subscriber->mesh_requests.count; i-- > 0;) {
        if (!differ(subscriber->mesh_requests.items[i].hash, request.hash, TR_MESH_HASH_SIZE))
            drop_request(subscriber, i);
    }
    if (request.shape == 0) return;
    if (subscriber->mesh_requests.count < TR_MESH_REQUESTS_MAX) {
        tr_vector_push(&subscriber->mesh_requests, request);
    } else {
        send_chunk(subscriber, &request, (tr_mesh_chunk){.bytes = TR_BYTES_EMPTY});
    }
}

/* A client gets only the mesh of a shape that it may have. */
static const tr_mesh *permitted_mesh(const tr_subscriber *subscriber, const tr_mesh_request *request) {
    const tr_collider *collider = tr_scene_find(&subscriber->collision->scene, request->shape);
    if (!collider || !collider->mesh || differ(collider->mesh->hash, request->hash, TR_MESH_HASH_SIZE)) return NULL;
    return is_among(subscriber, ((const tr_shape_component *)collider->user)->record.audience) ? collider->mesh : NULL;
}

/* With its next chunk, or a refusal. */
static bool answer_oldest_request(tr_subscriber *subscriber) {
    const tr_mesh_request *request = &subscriber->mesh_requests.items[0];
    const tr_mesh *mesh = permitted_mesh(subscriber, request);
    tr_mesh_chunk chunk = {.bytes = TR_BYTES_EMPTY};
    if (mesh) {
        chunk = (tr_mesh_chunk){.size = (uint32_t)mesh->size, .offset = subscriber->sent_bytes};
        chunk.bytes = (tr_bytes){mesh->bytes + chunk.offset, TR_MIN(chunk.size - chunk.offset, CHUNK_BYTES)};
    }
    if (!send_chunk(subscriber, request, chunk)) return false;
    subscriber->sent_bytes += (uint32_t)chunk.bytes.size;
    if (subscriber->sent_bytes >= chunk.size) drop_request(subscriber, 0);
    return true;
}

static void send_pending(tr_collision *collision, tr_subscriber *subscriber) {
    if (subscriber->pending_shapes.count > collision->scene.slots.count + PENDING_SPARE) {
        tr_level_shapes_restart(collision, subscriber);
    }
    const tr_link *link = tr_connection_link(subscriber->player->connection);
    while (subscriber->pending_shapes.count || !subscriber->has_level) {
        if (tr_link_get_stats(link)->queued_bytes > IN_FLIGHT_BYTES || !send_batch(collision, subscriber)) return;
    }
    while (subscriber->mesh_requests.count) {
        if (tr_link_get_stats(link)->queued_bytes > IN_FLIGHT_BYTES || !answer_oldest_request(subscriber)) return;
    }
}

void tr_level_shapes_send(tr_collision *collision) {
    for (uint32_t i = 0; i < collision->subscribers.count; i++) {
        tr_subscriber *subscriber = collision->subscribers.items[i];
        if (subscriber->predicts && subscriber->player->controller) send_pending(collision, subscriber);
    }
}
