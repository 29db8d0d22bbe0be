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
    tr_id parent;
    const uint8_t *teleports; /* the actor's count of them, or NULL */
    uint8_t teleports_seen;
    tr_track track;
} tr_interp_track;

typedef struct tr_interpolation {
    TR_VECTOR(tr_interp_track) tracks; /* 0 stands for none */
    uint32_t first_free;
    tr_u64_map first_by_id;
} tr_interpolation;

typedef struct tr_prediction {
    tr_scene scene;
    TR_VECTOR(tr_shape_update) carried;
    bool has_level;
    tr_move_setup setup;
    tr_predictor predictor;
    bool has_report;
    uint64_t report_tick;
    uint8_t surplus;
    /* A moving platform is predicted ahead and drawn behind, and its rider is drawn with it. */
    uint32_t drawn_base;
    tr_vec3 ride_shift;
} tr_prediction;

typedef struct tr_client_motion {
    tr_smoothing_options options;
    TR_VECTOR(tr_custom_step) steps;
    tr_id subscribed_controller;
    tr_clock clock;
    tr_interpolation interpolation;
    tr_prediction prediction;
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

/* interpolation.c */
void tr_interpolation_free(tr_interpolation *interpolation);
void tr_interpolation_on_update(tr_client *client, const tr_replica *replica);
void tr_interpolation_forget(tr_client *client, tr_id id);
/* Where an actor will be at `tick`, if it keeps to its course. */
bool tr_interpolation_forecast(tr_client *client, const tr_replica *replica, double tick, tr_transform *transform);

/* prediction.c */
void tr_prediction_free(tr_prediction *prediction);
/* False if the message is malformed. */
bool tr_prediction_on_message(tr_client *client, uint8_t kind, tr_bytes message);
void tr_prediction_advance(tr_client *client, float seconds);
/* False unless `replica` is the pawn, and is being predicted. */
bool tr_prediction_place(const tr_client *client, const tr_replica *replica, tr_transform *transform);
