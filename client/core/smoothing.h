/* The inside of <troupe/smoothing.h>. */
#pragma once

#include <troupe/smoothing.h>

#include "client/core/internal.h"
#include "replication/prediction/messages.h"
#include "replication/prediction/predictor.h"
#include "replication/prediction/track.h"

/* The history of one replica's place, or of one of its properties. */
typedef struct tr_interp_track {
    const tr_property *property; /* NULL for the place */
    uint32_t next;               /* of the same replica, or in the free list; 0 for none */
    tr_id id;
    const float *frequency_hz; /* the actor's net_update_frequency; NULL for a component */

    /* For a place. The first four point into the replica, and are NULL if it lacks them. */
    const uint8_t *teleports;
    const tr_ref *movement_base;
    const tr_vec3 *movement_base_offset;
    const uint16_t *last_move_tick;
    uint16_t last_move_tick_seen;
    uint8_t teleports_seen;
    bool is_component, is_pawn;
    uint64_t first_tick;

    /* What the program was last given for it. */
    double drawn_tick;
    tr_vec3 drawn_location;
    bool was_predicted, was_slow;

    tr_track track;
} tr_interp_track;

/* A base that is drawn ahead of other actors, as are the frames that it is in. */
typedef struct tr_boarding {
    tr_id base;   /* or 0 */
    float lead;   /* from 0, at its usual tick, to 1, at the pawn's */
    double ahead; /* from the render tick to the pawn's */
} tr_boarding;

typedef struct tr_interpolation {
    TR_VECTOR(tr_interp_track) tracks; /* 0 stands for none */
    uint32_t first_free;
    tr_u64_map first_by_id;
    double drawn_tick;          /* the render tick at which the program last drew anything */
    tr_boarding drawn_boarding; /* as it was then */
} tr_interpolation;

/* A replica's place in the world. */
typedef struct tr_located {
    tr_pose pose;
    tr_vec3 scale;
    tr_id root;   /* the top of its chain of attachments */
    bool is_slow; /* it, or a frame that it is in, updates less often than every tick */
} tr_located;

/* A level shape that moves with an actor whenever that moves. */
typedef struct tr_moving_shape {
    tr_shape_update update;
    tr_pose rest_pose; /* of the actor's replica, while the shape's exact pose holds */
    bool has_rest_pose;
} tr_moving_shape;

typedef struct tr_prediction {
    tr_scene scene;
    TR_VECTOR(tr_moving_shape) moving;
    tr_u64_map moving_by_id;
    bool has_level;
    tr_move_setup setup;
    tr_predictor predictor;
    tr_boarding boarding;
    bool has_report;
    uint64_t report_tick;
    uint8_t surplus;
    uint8_t teleports;
    bool is_placing; /* the pawn; its base may in turn stand on it */
} tr_prediction;

typedef struct tr_known_mesh {
    uint8_t hash[TR_MESH_HASH_SIZE];
    const tr_mesh *mesh; /* a reference, or NULL while it is lacking */
    uint64_t named_ns;
    bool was_named; /* by the server, before the program added it; so it may be dropped, and asked for again */
    bool is_requested;
    bool is_used; /* only during a sweep */
} tr_known_mesh;

typedef struct tr_meshes {
    tr_mesh_cache cache;
    char *folder;                   /* of a cache of files, or NULL */
    TR_VECTOR(tr_known_mesh) known; /* they outlast a connection */
    tr_u64_map known_by_hash;
    uint32_t kept_count;                /* by the last sweep */
    TR_VECTOR(tr_shape_update) waiting; /* for their meshes */
    tr_u64_map waiting_by_id;
    uint32_t request_count;
    uint8_t fetched_hash[TR_MESH_HASH_SIZE];
    tr_string fetched; /* so far */
} tr_meshes;

typedef struct tr_outgoing_aim {
    tr_aim_report report;
    uint8_t sends_left;
} tr_outgoing_aim;

/* The frame that the next input belongs to. */
typedef struct tr_aim {
    double tick;
    tr_aim_report report;
    bool is_latched; /* an action changed in that frame, and has yet to be sent */
    uint32_t outgoing_count;
    tr_outgoing_aim outgoing[TR_INPUT_REDUNDANCY];
} tr_aim;

enum { TR_PREDICTED_SPAWNS_MAX = 64 };

typedef enum tr_spawn_stage { TR_SPAWN_PENDING, TR_SPAWN_MATCHED, TR_SPAWN_REPLICATED } tr_spawn_stage;

/* A place and a velocity at some age. */
typedef struct tr_ballistic {
    tr_vec3 location, velocity;
    float age_s;
} tr_ballistic;

typedef struct tr_predicted_actor {
    tr_spawn_stage stage;
    uint32_t handle;
    const tr_class *cls;
    uint16_t input; /* the low bits of the number of the one that fires it */
    tr_id id;       /* once it is matched, like the next */
    uint64_t spawned_tick;

    float age_s, gravity, radius;
    tr_ballistic path;
    bool is_at_rest;
    tr_vec3 course_start; /* an earlier update, from which the velocity is measured */
    float course_age_s;
    tr_vec3 error, drawn;
    tr_rotation rotation;
} tr_predicted_actor;

typedef struct tr_spawns {
    tr_predicted_actor items[TR_PREDICTED_SPAWNS_MAX];
    uint32_t count;
    uint8_t heard_count;    /* spawn messages, modulo 256 */
    uint64_t answered_tick; /* all those up to this tick have come */
} tr_spawns;

typedef struct tr_client_motion {
    tr_smoothing_options options;
    TR_VECTOR(tr_custom_step) steps;
    tr_id subscribed_controller;
    tr_clock clock;
    tr_interpolation interpolation;
    tr_prediction prediction;
    tr_meshes meshes;
    uint32_t level_revision;
    tr_aim aim;
    tr_spawns spawns;
    uint32_t last_spawn_handle;
    tr_string message; /* scratch */
    tr_smoothing_stats stats;
} tr_client_motion;

/* The client calls these, if it has `motion`. */
void tr_smoothing_destroy(tr_client *client);
/* The connection has gone, and the next one's ticks and types may differ. */
void tr_smoothing_restart(tr_client *client);
/* The replica set's listener; `user` is the client. */
void tr_smoothing_on_tick(void *user, uint64_t tick, uint64_t now_ns);
/* False if the message is malformed. */
bool tr_smoothing_on_message(tr_client *client, uint8_t kind, tr_bytes message);
/* Stamps the input that is about to be sent as `number`, and moves the pawn by it. */
void tr_smoothing_on_input(tr_client *client, uint64_t number, tr_input *input);
/* The time until the next input: one of the server's ticks, or a little more while the server has more of them waiting
 * than it needs. */
uint64_t tr_smoothing_input_period_ns(const tr_client *client, uint64_t tick_ns);
/* After each poll's inputs, so that an input carries the render tick of the frame that the player last saw. */
void tr_smoothing_advance(tr_client *client);

/* NULL if the program has added none of that name. */
const tr_custom_step *tr_smoothing_find_step(const tr_client *client, const char *name);

/* Sends `motion->message`, and empties it. */
tr_status tr_smoothing_send(tr_client *client, uint8_t kind, bool reliable);
/* The tick with these low bits that is nearest the newest. */
uint64_t tr_smoothing_full_tick(const tr_client *client, uint16_t low_bits);

/* aim.c */
/* The program has set the input, which was `before`. */
void tr_aim_on_change(tr_client *client, const tr_input *before);
/* Sets the view of the input that is about to be sent as `number`. */
void tr_aim_on_input(tr_client *client, uint64_t number, tr_input *input);
/* With each packet of inputs. */
void tr_aim_send(tr_client *client);

/* boarding.c. `pawn_tick` is the server's tick at which the pawn will be where it is now drawn. */
void tr_boarding_advance(tr_client *client, double pawn_tick, float seconds);

/* meshes.c */
void tr_meshes_restart(tr_meshes *meshes);
void tr_meshes_free(tr_meshes *meshes);
/* Sets `update->mesh`. False if the client lacks it: the shape then waits, and is put when its mesh has come. */
bool tr_meshes_resolve(tr_client *client, tr_shape_update *update);
void tr_meshes_forget_shape(tr_meshes *meshes, uint32_t id);
/* Puts the shapes whose meshes have come, and asks for those of the others. */
void tr_meshes_advance(tr_client *client);
/* False if the message is malformed, or completes a mesh that is not what it was said to be. */
bool tr_meshes_on_chunk(tr_client *client, tr_bytes message);

/* spawns.c */
typedef enum tr_spawn_drawing { TR_SPAWN_OTHER, TR_SPAWN_UNDECIDED, TR_SPAWN_DRAWN } tr_spawn_drawing;

/* False if the message is malformed. */
bool tr_spawns_on_message(tr_client *client, tr_bytes message);
void tr_spawns_on_progress(tr_client *client, tr_progress progress);
void tr_spawns_advance(tr_client *client, float seconds);
void tr_spawns_forget(tr_client *client, tr_id id);
/* UNDECIDED for a replica that came in `first_tick`, ahead of the word on whether it is a predicted one. */
tr_spawn_drawing tr_spawns_draw(const tr_client *client, const tr_replica *replica, uint64_t first_tick,
                                tr_transform *transform);

/* interpolation.c */
void tr_interpolation_free(tr_interpolation *interpolation);
void tr_interpolation_on_update(tr_client *client, const tr_replica *replica);
void tr_interpolation_forget(tr_client *client, tr_id id);
/* Where an actor will be at `tick`, if it keeps to its course. */
bool tr_interpolation_forecast(tr_client *client, const tr_replica *replica, double tick, tr_located *located);
/* Where it is to be drawn. */
bool tr_interpolation_locate(tr_client *client, const tr_replica *replica, tr_located *located);
/* NULL if nobody has asked where it is. */
const tr_interp_track *tr_interpolation_find_place(const tr_interpolation *interpolation, tr_id id);

/* prediction.c */
void tr_prediction_free(tr_prediction *prediction);
/* False if the message is malformed. */
bool tr_prediction_on_message(tr_client *client, uint8_t kind, tr_bytes message);
void tr_prediction_put_shape(tr_prediction *prediction, const tr_shape_update *update);
/* Steps through the level's shapes, posed as they are to be drawn. With `only_carried`, through those that move. */
bool tr_prediction_next_shape(tr_client *client, bool only_carried, uint32_t *cursor, tr_collider *drawn,
                              tr_id *carrier);
/* The actor that a collider moves with, or 0. */
tr_id tr_prediction_carrier(const tr_prediction *prediction, uint32_t collider);
void tr_prediction_advance(tr_client *client, float seconds);
/* False unless `replica` is the pawn, and is being predicted. */
bool tr_prediction_place(tr_client *client, const tr_replica *replica, tr_pose *pose);
