/* A world's shapes, and what the files of this folder ask of each other. */
#pragma once

#include <assert.h>
#include <troupe/server.h>

#include "base/pack.h"
#include "replication/physics/push.h"
#include "replication/prediction/messages.h"
#include "server/world/world.h"

/* Two shapes that overlap. It is in the list of each. */
typedef struct tr_overlap_pair {
    const tr_shape_component *shapes[2];
    uint32_t next[2], previous[2];
    uint8_t notified[2]; /* how many of its two Begin events each side has had: the shapes', then the actors' */
    uint64_t serial;     /* in order of beginning; 0 while it is free */
} tr_overlap_pair;

/* Two shapes whose overlap may have begun or ended. The events of earlier candidates can change that. */
typedef struct tr_overlap_candidate {
    const tr_shape_component *own, *theirs;
} tr_overlap_candidate;

typedef struct tr_overlaps {
    TR_VECTOR(tr_overlap_pair) pairs; /* 0 stands for none */
    uint32_t first_free;
    uint64_t last_serial;
    tr_u64_map by_shapes;
    tr_u64_map pairs_by_actors; /* for two actors, the pairs whose Begin the first has had */
    TR_VECTOR(tr_ref) dirty;
    TR_VECTOR(tr_overlap_candidate) candidates; /* a stack, since events may start a sweep of their own */
    uint32_t sensors; /* shapes that overlap some channel; without any, nothing need be looked for */
} tr_overlaps;

enum { TR_AIM_REPORTS_KEPT = 64 }; /* one for each frame whose inputs may be in the queue */

/* A player whose client interpolates, and perhaps predicts. */
typedef struct tr_subscriber {
    struct tr_collision *collision;
    tr_player *player;
    bool predicts;
    bool has_level;
    bool must_clear;
    TR_VECTOR(uint32_t) pending_shapes;
    TR_VECTOR(tr_mesh_request) mesh_requests; /* oldest first */
    uint32_t sent_bytes;                      /* of the oldest */
    tr_string setup;                          /* as last sent */
    uint8_t spawn_count;                      /* of the spawn messages that it has been sent, modulo 256 */
    uint64_t bumped_tick; /* when its pawn last met a shape that clients are not sent, such as another pawn; or 0 */
    uint32_t aim_count;   /* ever received */
    tr_aim_report aims[TR_AIM_REPORTS_KEPT];
} tr_subscriber;

typedef struct tr_collision {
    tr_world *world;
    tr_scene scene;
    uint32_t last_collider;
    tr_overlaps overlaps;
    tr_u64_map result_keys;

    TR_VECTOR(tr_ref) in_motion;  /* the shapes whose `motion` is not zero */
    bool riders_are_behind;       /* something that may bear one has moved since they were carried */
    const tr_actor *being_placed; /* by its own movement or body */

    tr_rewind rewind;
    TR_VECTOR(tr_ref) unrecorded; /* compensated shapes that have moved in this tick */
    TR_VECTOR(tr_ref) frames;     /* the actors that recorded things are attached to or stand on */
    bool ticking;

    TR_VECTOR(tr_subscriber *) subscribers;
    TR_VECTOR(uint32_t) unsent, moving; /* collider ids */
    TR_VECTOR(tr_ref) spawned;          /* in this tick, by or for a player */
    tr_string message;

    bool uses_sight;              /* some actor has had net_line_of_sight */
    TR_VECTOR(tr_ref) unmeasured; /* those that have changed in this tick */
} tr_collision;

/* The world calls these. */
tr_collision *tr_collision_create(tr_world *world);
/* After its actors and players. */
void tr_collision_destroy(tr_collision *collision);
void tr_collision_begin_tick(tr_collision *collision);
/* Raises the overlap events of the shapes that have moved. */
void tr_collision_update_overlaps(tr_collision *collision);
/* save.c: overlaps, and what walkers carry from one step to the next. After a restore that is not exact, every shape's
 * overlaps are looked at again. */
void tr_collision_save(const tr_collision *collision, const tr_links *links, tr_string *out);
void tr_collision_restore(tr_collision *collision, tr_unpacker *in, const tr_links *links, bool is_exact);
/* Tells the subscribers about the tick that has ended. */
void tr_collision_publish(tr_collision *collision);
void tr_collision_subscribe(tr_collision *collision, tr_player *player, tr_bytes message);
/* A replicated actor has been spawned. */
void tr_collision_note_spawn(const tr_actor *actor);
/* Whenever the player loses its connection. */
void tr_collision_unsubscribe(tr_player *player);

static inline tr_collision *tr_collision_of(const void *object) {
    return tr_world_of(object)->collision;
}

/* The record is not reflected, so writing it need not mark the component dirty. */
static inline tr_shape_record *tr_record_of(const tr_shape_component *shape) {
    return (tr_shape_record *)&shape->record;
}

/* shapes.c */
tr_filter tr_shape_filter(const tr_shape_component *shape);
/* NULL while it does not collide. */
const tr_collider *tr_shape_collider(const tr_shape_component *shape);
const tr_shape_component *tr_shape_with_id(const tr_collision *collision, uint32_t id);
/* Steps through an actor's shapes. Start `cursor` at 0. */
const tr_shape_component *tr_actor_next_shape(const tr_actor *actor, uint32_t *cursor);
#define TR_EACH_SHAPE(shape, actor)                                                                    \
    for (uint32_t shape##_cursor = 0, shape##_once = 1; shape##_once; shape##_once = 0)                \
        for (const tr_shape_component *(shape) = tr_actor_next_shape(actor, &shape##_cursor); (shape); \
             (shape) = tr_actor_next_shape(actor, &shape##_cursor))
/* The actor at the top of its chain of attachments. */
const tr_actor *tr_shape_attach_root(const tr_shape_component *shape);
/* The shape itself, as something that moves through the scene. */
tr_probe tr_collider_probe(const tr_collider *collider);

/* overlaps.c */
void tr_overlaps_free(tr_overlaps *overlaps);
void tr_overlaps_note_change(const tr_shape_component *shape);
void tr_overlaps_end_all(const tr_shape_component *shape);
/* For a restore. Neither raises an event. */
void tr_overlaps_forget_all(tr_overlaps *overlaps);
void tr_overlaps_resume(tr_overlaps *overlaps, const tr_shape_component *a, const tr_shape_component *b);
/* By collider id, from `mark` up. The scene gives them in an order that depends on its history, which no save holds. */
void tr_overlaps_sort_candidates(tr_overlaps *overlaps, uint32_t mark);
/* Pushes a candidate for all that a shape would pass through on its way. Once it has moved, tr_overlaps_begin_crossed
 * raises the events of all that was pushed above `mark`, an earlier `candidates.count`. */
void tr_overlaps_find_crossed(const tr_shape_component *shape, tr_vec3 delta);
void tr_overlaps_begin_crossed(tr_collision *collision, uint32_t mark);

/* queries.c */
/* -INFINITY if there is no ground. */
float tr_ground_z(const tr_world *world);
/* Replaces `*contact` if the ground is met sooner. */
void tr_ground_sweep(const tr_world *world, const tr_probe *probe, tr_vec3 delta, tr_contact *contact);
tr_hit tr_hit_make(const tr_collision *collision, const tr_contact *contact, tr_vec3 from, tr_vec3 delta);

/* Counts shapes, or with `actor_class` their actors of that class, once each, and stores those that fit. */
typedef struct tr_result_set {
    tr_u64_map *seen;
    const tr_class *actor_class;
    const tr_shape_component **shapes;
    const tr_actor **actors;
    uint32_t capacity, count;
} tr_result_set;

tr_result_set tr_result_set_begin(tr_collision *collision);
void tr_result_set_add(tr_result_set *results, const tr_shape_component *shape);

/* sweep.c */
/* tr_actor_sweep without OnHit. `own` gets the shape that was blocked. */
bool tr_actor_advance(const tr_actor *actor, tr_vec3 delta, tr_hit *hit, tr_ref *own);
void tr_actor_raise_hit(const tr_actor *actor, tr_ref own, tr_vec3 impulse, const tr_hit *hit);

/* Raising an event marks the actor dirty, which would wake a dormant wall at every bump. */
static inline bool tr_actor_listens(const tr_actor *actor, const tr_function *event) {
    return tr_is_valid(actor) && tr_overrides(actor, event);
}

/* riders.c */
/* Sets `after->motion`. `before` may be NULL. */
void tr_riders_note_move(const tr_shape_component *shape, const tr_collider *before, tr_collider *after);
/* A rider's location has changed. Unless its own movement did that, it has left its base. */
void tr_riders_note_displacement(tr_actor *actor);
void tr_riders_begin_tick(tr_collision *collision);
void tr_riders_carry(tr_collision *collision);
/* NULL if it has none, or has been put elsewhere. */
const tr_collider *tr_based_movement_base(const tr_based_movement *based, const tr_actor *actor);
/* Moves the actor, and notes its base for the next tick and for clients. `base_id` may be 0. */
void tr_based_movement_place(tr_based_movement *based, const tr_actor *actor, tr_vec3 location, uint32_t base_id,
                             tr_vec3 offset);
/* Raises OnCrushed, if it is. */
void tr_actor_check_crush(const tr_actor *actor, const tr_pushed *pushed);
/* The nearest actor, from the shape's own up its attachments, that clients can place; or NULL. */
const tr_actor *tr_shape_replicated_actor(const tr_shape_component *shape);
/* Whether it is on a pawn, or has a mover under it. */
bool tr_shape_is_expected_to_move(const tr_shape_component *shape);
void tr_shape_extend_relevancy(const tr_shape_component *shape);

/* lag_compensation.c */
void tr_lag_compensation_note_move(const tr_shape_component *shape);
/* At the end of each tick. */
void tr_lag_compensation_record(tr_collision *collision);
/* A pawn has been stopped or turned aside by this shape. */
void tr_lag_compensation_note_bump(const tr_pawn *pawn, const tr_shape_component *shape);
void tr_lag_compensation_receive(tr_subscriber *subscriber, tr_bytes message);
/* As tr_scene_sweep, through what the player drew. It moves the probe to where that sweep began. */
void tr_lag_compensation_sweep(const tr_collision *collision, const tr_player *player, tr_probe *probe, tr_vec3 delta,
                               tr_contact *contact);

/* body.c */
void tr_body_carry(const tr_body_component *body, const tr_actor *actor, const tr_collider *base);

/* movement.c */
void tr_movement_carry(const tr_movement_component *movement, const tr_actor *actor);
tr_move_settings tr_movement_settings(const tr_movement_component *movement);
tr_move_state tr_movement_state(const tr_movement_component *movement, const tr_actor *actor);

/* sight.c */
/* The actor may take other room than it did. That is measured when the tick is published, or by tr_sight_measure. */
void tr_sight_note_change(const tr_actor *actor);
void tr_sight_measure(const tr_actor *actor);
/* Either collider may be NULL. */
void tr_sight_note_shape(const tr_shape_component *shape, const tr_collider *before, const tr_collider *after);
/* The shapes of the actor, and of what is attached to it, may have ceased to be walls. */
void tr_sight_review(const tr_actor *actor);
void tr_sight_update_viewer(const tr_collision *collision, tr_player *player, tr_vec3 last_location);
void tr_sight_publish(tr_collision *collision);
/* The authority's hook. */
bool tr_sight_find_occluder(void *world, const tr_sight_volume *viewer, const tr_sight_volume *target,
                            tr_occluder *found);

/* subscribers.c: sends `collision->message`, and empties it. */
tr_status tr_subscriber_send(const tr_subscriber *subscriber, uint8_t kind, bool reliable);

/* level_shapes.c */
void tr_level_shapes_note_change(const tr_shape_component *shape, const tr_collider *before, const tr_collider *after);
/* A pawn stands on it, so its client needs it whatever its channel. */
void tr_level_shapes_note_rider(const tr_shape_component *shape);
void tr_level_shapes_request_mesh(tr_subscriber *subscriber, tr_bytes message);
void tr_level_shapes_gather(tr_collision *collision);
void tr_level_shapes_restart(tr_collision *collision, tr_subscriber *subscriber);
/* Who may see the actor, or what is attached to it, may have changed. */
void tr_level_shapes_review(const tr_actor *actor);
/* An actor with TR_FLAG_GUARDS_SHAPES has entered or left the subscriber's view. */
void tr_level_shapes_note_relevancy(tr_subscriber *subscriber, const tr_actor *actor);
/* To every subscriber, once it is known who sees what in this tick. */
void tr_level_shapes_send(tr_collision *collision);
