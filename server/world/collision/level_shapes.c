/* The shapes that predicting clients walk against. One at rest is sent exactly. One that moves with a replicated actor
 * is sent once, as riding on that actor, and exactly again when it has stopped. A client is owed ids, not messages, so
 * it gets each shape as it is when its turn comes. */
#include "replication/prediction/messages.h"
#include "server/world/collision/collision.h"

#define POSE_TOLERANCE 2e-3f

enum { SHARING_NONE, SHARING_EXACT, SHARING_CARRIED };

enum {
    BATCH_BYTES = 1000,
    IN_FLIGHT_BYTES = 16 * 1024, /* a large level must not hold up the game's reliable calls */
    OWED_SPARE = 4096,           /* further behind than the scene is large, by this much, a client starts over */
};

/* What a pawn carries is left out, or it would stand in that pawn's own way. */
static bool is_shared(const tr_shape_component *shape, const tr_collider *collider) {
    if (!collider || !shape->sent_to_clients || !collider->filter.blocks) return false;
    return collider->filter.channel <= TR_CHANNEL_DYNAMIC && !TR_AS(tr_pawn, tr_shape_bearer(shape));
}

static bool differ(const void *a, const void *b, size_t size) {
    return memcmp(a, b, size) != 0;
}

static bool form_differs(const tr_collider *a, const tr_collider *b) {
    return a->filter.channel != b->filter.channel || a->filter.blocks != b->filter.blocks ||
           a->refuses_riders != b->refuses_riders || differ(&a->solid.shape, &b->solid.shape, sizeof(tr_shape));
}

static void mark_untold(tr_collision *collision, tr_shape_record *record) {
    if (record->untold) return;
    record->untold = true;
    tr_vector_push(&collision->untold, record->collider);
}

static tr_pose world_pose(const tr_shape_component *shape) {
    tr_transform transform = tr_scene_component_world_transform(shape);
    return tr_pose_of(&transform);
}

static bool is_near(tr_pose a, tr_pose b) {
    tr_quat turn = tr_quat_multiply(tr_quat_inverse(a.rotation), b.rotation);
    return tr_vec3_distance(a.location, b.location) < POSE_TOLERANCE &&
           tr_vec3_length((tr_vec3){turn.x, turn.y, turn.z}) < POSE_TOLERANCE;
}

static void note_move(tr_collision *collision, const tr_shape_component *shape) {
    tr_shape_record *record = tr_record_of(shape);
    record->moved_tick = tr_world_tick_number(collision->world);
    if (!tr_net_of(record->actor)) {
        mark_untold(collision, record);
        return;
    }
    tr_transform carrier = tr_actor_world_transform(record->actor);
    tr_pose relative = tr_pose_relative(tr_pose_of(&carrier), world_pose(shape));
    if (record->sharing == SHARING_CARRIED && is_near(relative, record->told_pose)) return;
    if (record->sharing != SHARING_CARRIED) tr_vector_push(&collision->carried, record->collider);
    record->sharing = SHARING_CARRIED;
    record->told_pose = relative;
    mark_untold(collision, record);
}

void tr_level_shapes_note_change(const tr_shape_component *shape, const tr_collider *before, const tr_collider *after) {
    tr_collision *collision = tr_collision_of(shape);
    tr_shape_record *record = tr_record_of(shape);
    bool was_shared = record->sharing != SHARING_NONE;
    if (was_shared != is_shared(shape, after)) {
        record->sharing = was_shared ? SHARING_NONE : SHARING_EXACT;
        record->untold = false;
        mark_untold(collision, record);
    } else if (was_shared) {
        if (form_differs(before, after)) mark_untold(collision, record);
        if (differ(&before->solid, &after->solid, offsetof(tr_solid, shape))) note_move(collision, shape);
    }
}

/* A platform pauses at each end of its way, so only a whole second counts as rest. */
static void find_rested(tr_collision *collision) {
    uint64_t tick = tr_world_tick_number(collision->world);
    for (uint32_t i = collision->carried.count; i-- > 0;) {
        const tr_shape_component *shape = tr_shape_with_id(collision, collision->carried.items[i]);
        if (shape && shape->record.sharing == SHARING_CARRIED) {
            if (tick - shape->record.moved_tick < tr_world_tick_hz(collision->world)) continue;
            tr_record_of(shape)->sharing = SHARING_EXACT;
            mark_untold(collision, tr_record_of(shape));
        }
        tr_vector_swap_remove(&collision->carried, i);
    }
}

void tr_level_shapes_gather(tr_collision *collision) {
    find_rested(collision);
    while (collision->untold.count) {
        uint32_t id = tr_vector_pop(&collision->untold);
        const tr_shape_component *shape = tr_shape_with_id(collision, id);
        if (shape) tr_record_of(shape)->untold = false;
        for (uint32_t i = 0; i < collision->subscribers.count; i++) {
            tr_subscriber *subscriber = collision->subscribers.items[i];
            if (subscriber->predicts) tr_vector_push(&subscriber->owed_shapes, id);
        }
    }
}

void tr_level_shapes_restart(tr_collision *collision, tr_subscriber *subscriber) {
    subscriber->must_clear = true;
    subscriber->has_level = false;
    subscriber->owed_shapes.count = 0;
    for (uint32_t i = 0; i < collision->scene.slots.count; i++) {
        const tr_collider *collider = &collision->scene.slots.items[i].collider;
        if (is_shared(collider->user, collider)) tr_vector_push(&subscriber->owed_shapes, collider->id);
    }
}

static tr_shape_news news_of(const tr_collision *collision, uint32_t id) {
    const tr_collider *collider = tr_scene_find(&collision->scene, id);
    const tr_shape_component *shape = collider ? collider->user : NULL;
    if (!shape || shape->record.sharing == SHARING_NONE) return (tr_shape_news){.event = TR_SHAPE_REMOVED, .id = id};
    bool is_carried = shape->record.sharing == SHARING_CARRIED;
    return (tr_shape_news){.event = TR_SHAPE_PUT,
                           .id = id,
                           .shape = collider->solid.shape,
                           .pose = is_carried ? shape->record.told_pose : world_pose(shape),
                           .filter = collider->filter,
                           .refuses_riders = collider->refuses_riders,
                           .carrier = is_carried ? tr_id_of(shape->record.actor) : 0};
}

static bool send_batch(tr_collision *collision, tr_subscriber *subscriber) {
    tr_string *message = &collision->message;
    uint32_t left = subscriber->owed_shapes.count;
    if (subscriber->must_clear) tr_shape_news_write(message, &(tr_shape_news){.event = TR_SHAPES_CLEARED});
    while (left > 0 && message->length < BATCH_BYTES) {
        tr_shape_news news = news_of(collision, subscriber->owed_shapes.items[--left]);
        tr_shape_news_write(message, &news);
    }
    if (left == 0 && !subscriber->has_level)
        tr_shape_news_write(message, &(tr_shape_news){.event = TR_SHAPES_COMPLETE});
    if (tr_subscriber_send(subscriber, TR_MESSAGE_SHAPES, true) != TR_OK) return false;

    subscriber->must_clear = false;
    subscriber->has_level |= left == 0;
    subscriber->owed_shapes.count = left;
    return true;
}

void tr_level_shapes_send(tr_collision *collision, tr_subscriber *subscriber) {
    if (subscriber->owed_shapes.count > collision->scene.slots.count + OWED_SPARE) {
        tr_level_shapes_restart(collision, subscriber);
    }
    const tr_link *link = tr_connection_link(subscriber->player->connection);
    while (subscriber->owed_shapes.count || !subscriber->has_level) {
        if (tr_link_get_stats(link)->queued_bytes > IN_FLIGHT_BYTES || !send_batch(collision, subscriber)) return;
    }
}
