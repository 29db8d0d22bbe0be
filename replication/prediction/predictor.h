/* Runs the owner's pawn ahead of the server, by the server's own step, and mends it when the server says otherwise. */
#pragma once

#include "replication/physics/custom_step.h"
#include "replication/physics/scene.h"

enum { TR_PREDICTED_MAX = 256 }; /* inputs that the server has yet to confirm; past this, the pawn waits */

#define TR_CORRECTION_NOTICED 0.02f /* metres */

typedef struct tr_predicted {
    tr_input input;
    tr_move_state state; /* after it */
} tr_predicted;

/* Set the first group and zero the rest. */
typedef struct tr_predictor {
    tr_custom_step step;
    tr_move_settings settings;
    float seconds;
    const tr_scene *scene;
    uint64_t owner; /* the attach_root of the colliders that the pawn carries */
    /* Or NULL. Puts the scene's moving colliders where they will be when the server applies that input, and those with
     * the attach_root `raised` higher by `raise_m`. */
    void (*prepare)(void *user, uint64_t number, uint64_t raised, float raise_m);
    /* Or NULL. False for a collider that is drawn where the scene has it. */
    bool (*find_drawn)(void *user, uint32_t collider, tr_posed_shape *drawn);
    void *user;
    bool ignores_input;

    bool started;
    uint32_t mistakes;          /* states that the server has had to mend, by however little */
    uint64_t confirmed, newest; /* input numbers */
    tr_predicted moves[TR_PREDICTED_MAX];
    unsigned char *game_states;
    tr_move_state previous; /* one step before the newest */
    /* What is drawn, less what would be: after a correction, and after getting on or off something that moves. */
    tr_vec3 error, frame_error;
    uint32_t drawn_base; /* in the last frame */
} tr_predictor;

void tr_predictor_free(tr_predictor *predictor);

/* Takes each input as it is sent, whether or not the server's state has come yet. Numbers rise by one. */
void tr_predictor_step(tr_predictor *predictor, uint64_t number, const tr_input *input);
/* Takes the server's state after the input whose number ends in `low_bits`, and replays the later ones if it differs.
 * `game_state` is in its wire form. Returns how far the pawn was moved, or 0 for a teleport, which is not smoothed. */
float tr_predictor_confirm(tr_predictor *predictor, uint16_t low_bits, const tr_move_state *state,
                           const void *game_state, bool was_teleported);

/* These need a started predictor. */
const tr_move_state *tr_predictor_state(const tr_predictor *predictor);
const void *tr_predictor_game_state(const tr_predictor *predictor);
/* Where to draw the pawn, `share` of a tick after its newest step. A base is predicted ahead and drawn behind, and its
 * rider is drawn with it. */
tr_vec3 tr_predictor_location(const tr_predictor *predictor, float share);
/* Once a frame, before it is drawn: lets the visible error fade. */
void tr_predictor_smooth(tr_predictor *predictor, float share, float seconds);
