/* What a server tells the clients that interpolate or predict, and that no other client is sent. Each message is a run
 * of MessagePack values; docs/prediction.md lists them. A reader refuses what it cannot use, such as a NaN, and
 * ignores values after the ones that it knows. */
#pragma once

#include "replication/physics/scene.h"
#include "replication/protocol.h"

enum {
    TR_MESSAGE_SUBSCRIBE = TR_MESSAGE_HOST + 8, /* to the server, reliable: a version, then whether it predicts */
    TR_MESSAGE_HEARTBEAT,                       /* unreliable, on each tick without a report; it feeds the clock */
    TR_MESSAGE_MOVE_REPORT,                     /* unreliable, each tick */
    TR_MESSAGE_MOVE_SETUP,                      /* reliable, when it changes */
    TR_MESSAGE_SHAPES,                          /* reliable */
};

enum { TR_MOTION_VERSION = 2, TR_SHAPES_MAX = 1 << 20 };

typedef struct tr_move_setup {
    tr_id pawn; /* 0 if there is none to predict */
    tr_move_settings settings;
    float seconds;
    uint32_t game_state_size; /* on the wire */
    char step_name[TR_STEP_NAME_MAX + 1];
    bool has_own_step;
    bool faces_aim;
} tr_move_setup;

typedef struct tr_move_report {
    uint32_t pawn;  /* the low bits of its id */
    uint16_t tick;  /* likewise */
    uint16_t input; /* likewise, of the last one applied */
    uint8_t surplus;
    bool ignores_input; /* the game is holding the pawn, or steering it */
    tr_move_state state;
    const void *game_state; /* borrowed */
    uint32_t game_state_size;
} tr_move_report;

typedef enum tr_shape_event { TR_SHAPE_PUT, TR_SHAPE_REMOVED, TR_SHAPES_CLEARED, TR_SHAPES_COMPLETE } tr_shape_event;

/* A shapes message is a run of these. */
typedef struct tr_shape_update {
    tr_shape_event event;
    uint32_t id;
    tr_shape shape;
    tr_pose pose;
    tr_filter filter;
    bool refuses_riders;
    tr_id base_actor; /* if not 0, it is on the move with this actor, and `pose` is relative to that */
} tr_shape_update;

/* Writers append to `out`. */
void tr_subscription_write(tr_string *out, bool predicts);
bool tr_subscription_read(tr_bytes message, bool *predicts);
void tr_move_setup_write(tr_string *out, const tr_move_setup *setup);
bool tr_move_setup_read(tr_bytes message, tr_move_setup *setup);
void tr_move_report_write(tr_string *out, const tr_move_report *report);
bool tr_move_report_read(tr_bytes message, tr_move_report *report);
void tr_shape_update_write(tr_string *out, const tr_shape_update *update);
/* Takes one from the front of `rest`. */
bool tr_shape_update_read(tr_bytes *rest, tr_shape_update *update);
