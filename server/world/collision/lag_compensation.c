/* Records what shots may be judged against, and sweeps through it as a player drew it.
 *
 * Recorded are the shapes that are lag_compensated, the pawns of players who interpolate, and every frame that one of
 * those is in: what it is attached to or stands on, and so on up. A shape that is not compensated itself is rewound
 * along with such a frame, since a rider's shot must meet the ship's mast where the rider saw it. */
#include "replication/prediction/track.h"
#include "server/world/collision/collision.h"

#define MUZZLE_REACH_M 3.0f /* a trace that starts this near a pawn's eyes is that pawn's shot */
#define CORRECTION_FADE_S 0.3

enum { CHAIN_MAX = 64 };

static const tr_shape POINT = {{0, 0, 0}, 0};

static uint64_t key_of(const void *object) {
    return tr_ref_to(object).bits;
}

static tr_pose world_pose(const tr_actor *actor) {
    tr_transform transform = tr_actor_world_transform(actor);
    return tr_pose_of(&transform);
}

static uint32_t lag_of(const tr_actor *actor) {
    return tr_update_interval(tr_world_tick_hz(tr_world_of(actor)), actor->net_update_frequency) - 1;
}

static const tr_actor *frame_of(const tr_actor *actor) {
    const tr_actor *parent = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
    return parent ? parent : TR_GET(tr_actor, actor, actor->movement_base);
}

/* Gives its pose in the world. */
static tr_pose record_actor(tr_collision *collision, const tr_actor *actor, bool as_frame, int depth) {
    tr_rewind_history *history = tr_rewind_find(&collision->rewind, key_of(actor));
    if (!history || history->newest != collision->rewind.tick || history->teleports != actor->teleports) {
        if (history && history->teleports != actor->teleports) tr_rewind_forget(&collision->rewind, key_of(actor));
        const tr_actor *frame = depth < CHAIN_MAX ? frame_of(actor) : NULL;
        tr_pose world = world_pose(actor);
        tr_rewind_sample sample = {.pose = world, .frame = key_of(frame), .rides = frame && !actor->attach_parent.bits};
        sample.keeps_aim = sample.rides && TR_AS(tr_pawn, actor);
        if (frame) sample.pose = tr_pose_relative(record_actor(collision, frame, true, depth + 1), world);
        if (sample.keeps_aim) sample.pose.rotation = world.rotation;
        history = tr_rewind_record(&collision->rewind, key_of(actor), sample, world, POINT, lag_of(actor));
        history->teleports = actor->teleports;
        tr_cold_data_of(actor)->is_rewound_slowly = history->lag > 0;
    }
    if (as_frame && !history->is_frame) tr_vector_push(&collision->frames, actor->base.ref);
    history->is_frame |= as_frame;
    return history->world;
}

void tr_lag_compensation_note_move(const tr_shape_component *shape) {
    tr_collision *collision = tr_collision_of(shape);
    if (!shape->lag_compensated || !tr_shape_collider(shape)) {
        tr_rewind_forget(&collision->rewind, key_of(shape));
    } else if (!shape->record.is_unrecorded) {
        tr_record_of(shape)->is_unrecorded = true;
        tr_vector_push(&collision->unrecorded, tr_ref_to(shape));
    }
}

static void record_shape(tr_collision *collision, const tr_shape_component *shape) {
    tr_record_of(shape)->is_unrecorded = false;
    const tr_collider *collider = tr_shape_collider(shape);
    if (!collider || !shape->lag_compensated) return;
    const tr_actor *actor = shape->record.actor;
    tr_transform transform = tr_scene_component_world_transform(shape);
    tr_pose world = tr_pose_of(&transform);
    tr_rewind_sample sample = {.pose = tr_pose_relative(record_actor(collision, actor, false, 0), world),
                               .frame = key_of(actor)};
    tr_rewind_record(&collision->rewind, key_of(shape), sample, world, collider->posed.shape, lag_of(actor));
}

/* A frame may have no shape to say that it has moved, so each is recorded on every tick. One that was teleported has a
 * new history, and is listed again by whatever is still in it. */
static void record_frames(tr_collision *collision) {
    for (uint32_t i = collision->frames.count; i-- > 0;) {
        tr_ref ref = collision->frames.items[i];
        const tr_actor *frame = tr_heap_get(collision->world->heap, ref, NULL);
        if (frame) record_actor(collision, frame, false, 0);
        const tr_rewind_history *history = tr_rewind_find(&collision->rewind, ref.bits);
        if (!frame || !history->is_frame) tr_vector_swap_remove(&collision->frames, i);
    }
}

/* A destroyed actor's history stays for as long as a rewind can reach it, because others may have been in its frame. */
static void forget_the_destroyed(tr_collision *collision) {
    tr_rewind *rewind = &collision->rewind;
    for (uint32_t i = rewind->histories.count; i-- > 0;) {
        const tr_rewind_history *history = rewind->histories.items[i];
        if (rewind->tick - history->newest < rewind->length) continue;
        if (!tr_heap_get(collision->world->heap, (tr_ref){history->key}, NULL)) tr_rewind_forget(rewind, history->key);
    }
}

static const tr_pawn *pawn_of(const tr_player *player) {
    return player->controller ? TR_GET(tr_pawn, player->controller, player->controller->base.pawn) : NULL;
}

void tr_lag_compensation_record(tr_collision *collision) {
    record_frames(collision);
    while (collision->unrecorded.count) {
        const tr_shape_component *shape =
            tr_heap_get(collision->world->heap, tr_vector_pop(&collision->unrecorded), NULL);
        if (shape) record_shape(collision, shape);
    }
    for (uint32_t i = 0; i < collision->subscribers.count; i++) {
        const tr_pawn *pawn = pawn_of(collision->subscribers.items[i]->player);
        if (pawn) record_actor(collision, &pawn->base, false, 0);
    }
    if (collision->frames.count) tr_rewind_note_travel(&collision->rewind, collision->scene.motion_max_m);
    if (collision->rewind.tick % collision->rewind.length == 0) forget_the_destroyed(collision);
}

static const tr_aim_report *find_report(const tr_subscriber *subscriber, uint16_t stamp) {
    for (uint32_t age = 0; age < TR_MIN(subscriber->aim_count, TR_AIM_REPORTS_KEPT); age++) {
        const tr_aim_report *report = &subscriber->aims[(subscriber->aim_count - 1 - age) % TR_AIM_REPORTS_KEPT];
        if (report->stamp == stamp) return report;
    }
    return NULL;
}

void tr_lag_compensation_receive(tr_subscriber *subscriber, tr_bytes message) {
    tr_aim_report report;
    if (!tr_aim_report_read(message, &report)) return;
    tr_aim_report *known = (tr_aim_report *)find_report(subscriber, report.stamp);
    if (!known) known = &subscriber->aims[subscriber->aim_count++ % TR_AIM_REPORTS_KEPT];
    *known = report;
}

void tr_lag_compensation_note_bump(const tr_pawn *pawn, const tr_shape_component *shape) {
    if (!shape || shape->record.audience) return;
    const tr_player_controller *controller = TR_GET(tr_player_controller, pawn, pawn->controller);
    tr_subscriber *subscriber = controller && controller->player ? controller->player->subscriber : NULL;
    if (subscriber) subscriber->bumped_tick = subscriber->collision->rewind.tick;
}

/* A client walks its pawn on through another pawn until the server's word comes, and then draws it gliding back. */
static float unforeseen_m(const tr_collision *collision, const tr_player *player, double ticks_back) {
    const tr_pawn *pawn = player->subscriber && player->subscriber->bumped_tick ? pawn_of(player) : NULL;
    const tr_movement_component *movement = pawn ? TR_FIND_COMPONENT(tr_movement_component, pawn) : NULL;
    if (!movement) return 0;
    double tick_hz = tr_world_tick_hz(collision->world), unaware_s = ticks_back / tick_hz + CORRECTION_FADE_S;
    bool is_recent = (double)(collision->rewind.tick - player->subscriber->bumped_tick) <= unaware_s * tick_hz;
    return is_recent ? movement->speed * (float)(ticks_back / tick_hz) : 0;
}

/* An input binding runs when its input leaves the queue. An RPC runs on arrival, just after the newest input. False if
 * the input does not say what its player saw. */
static bool find_view(const tr_collision *collision, const tr_player *player, tr_rewind_view *view) {
    const tr_input_queue *queue = &player->inputs;
    uint16_t seen = collision->ticking ? queue->last.view : tr_input_queue_newest(queue)->view;
    uint64_t number = collision->ticking ? queue->taken : queue->newest, now = collision->rewind.tick;
    if (!seen) return false;
    double window = collision->world->mode->max_rewind_s * (double)tr_world_tick_hz(collision->world);
    *view = (tr_rewind_view){.tick = TR_MAX(tr_view_read(seen, number, now), (double)now - window)};

    const tr_aim_report *report =
        player->subscriber ? find_report(player->subscriber, tr_view_stamp(seen, number)) : NULL;
    if (report ? report->is_predicted : queue->paced) view->predicted = key_of(pawn_of(player));
    view->unforeseen_m = unforeseen_m(collision, player, (double)now - view->tick);
    if (report && report->led) {
        view->led = key_of(tr_world_find(collision->world, report->led));
        view->lead = report->lead;
    }
    for (uint32_t i = 0; report && i < report->drawn_count; i++) {
        view->drawn[i].key = key_of(tr_world_find(collision->world, report->drawn[i].actor));
        view->drawn[i].location = report->drawn[i].location;
        view->drawn_count++;
    }
    return true;
}

static bool has_drawn(const tr_rewind_view *view, uint64_t key) {
    for (uint32_t i = 0; i < view->drawn_count; i++) {
        if (view->drawn[i].key == key) return true;
    }
    return false;
}

/* From where the pawn is to where its player saw it, if the trace is that pawn's shot. A client that did not draw its
 * pawn aimed from the pawn's present place on its base. */
static tr_vec3 shooter_shift(const tr_collision *collision, const tr_pawn *pawn, tr_rewind_view view, tr_vec3 from) {
    const tr_vec3 none = {0, 0, 0};
    if (!pawn) return none;
    if (!has_drawn(&view, key_of(pawn))) view.predicted = key_of(pawn);
    tr_pose seen;
    if (!tr_rewind_pose(&collision->rewind, &view, key_of(pawn), &seen)) return none;

    tr_vec3 feet = tr_actor_world_location(pawn), shift = tr_vec3_sub(seen.location, feet);
    tr_vec3 eyes = {feet.x, feet.y, feet.z + pawn->eye_height};
    float distance = tr_vec3_distance(from, eyes);
    /* An RPC may carry a start that the client took from its own picture. */
    bool is_shifted_already = !collision->ticking && tr_vec3_distance(from, tr_vec3_add(eyes, shift)) < distance;
    return distance <= MUZZLE_REACH_M && !is_shifted_already ? shift : none;
}

static tr_posed_shape rewound_shape(const tr_collision *collision, const tr_rewind_view *view,
                                    const tr_collider *collider) {
    const tr_shape_component *shape = collider->user;
    tr_pose seen;
    if (shape->lag_compensated && tr_rewind_pose(&collision->rewind, view, key_of(shape), &seen)) {
        return tr_posed_shape_make(collider->posed.shape, seen);
    }
    const tr_actor *frame = collision->frames.count ? shape->record.actor : NULL;
    for (int depth = 0; frame && depth < CHAIN_MAX; depth++) {
        const tr_rewind_history *history = tr_rewind_find(&collision->rewind, key_of(frame));
        if (history && history->is_frame && tr_rewind_pose(&collision->rewind, view, key_of(frame), &seen)) {
            tr_transform transform = tr_scene_component_world_transform(shape);
            tr_pose in_frame = tr_pose_relative(world_pose(frame), tr_pose_of(&transform));
            return tr_posed_shape_make(collider->posed.shape, tr_pose_compose(seen, in_frame));
        }
        frame = frame_of(frame);
    }
    return collider->posed;
}

void tr_lag_compensation_sweep(const tr_collision *collision, const tr_player *player, tr_probe *probe, tr_vec3 delta,
                               tr_contact *contact) {
    tr_rewind_view view;
    if (!find_view(collision, player, &view)) {
        tr_scene_sweep(&collision->scene, probe, delta, contact);
        return;
    }
    probe->posed.centre =
        tr_vec3_add(probe->posed.centre, shooter_shift(collision, pawn_of(player), view, probe->posed.centre));

    tr_scene_search search;
    tr_scene_search_begin(&search, &collision->scene, probe, tr_rewind_margin_m(&collision->rewind, &view), delta);
    *contact = (tr_contact){.share = INFINITY};
    const tr_collider *collider;
    while (tr_scene_search_next(&search, &collider)) {
        tr_collider then = *collider;
        then.posed = rewound_shape(collision, &view, collider);
        tr_probe_sweep(probe, delta, &then, contact);
        search.query.share = TR_MIN(contact->share, 1);
    }
}
