/* What a server tells the clients that interpolate or predict, and that no other client is sent. Each message is a run
 * of MessagePack values; docs/internals/protocol.md lists them. A reader refuses what it cannot use, such as a NaN, and
 * ignores values after the ones that it knows. */
#pragma once

#include "replication/physics/scene.h"
#include "replication/prediction/rewind.h"
#include "replication/protocol.h"

enum {
    TR_MESSAGE_SUBSCRIBE = TR_MESSAGE_HOST + 8, /* to the server, reliable: a version, then whether it predicts */
    TR_MESSAGE_HEARTBEAT,                       /* unreliable, on each tick without a report; it feeds the clock */
    TR_MESSAGE_MOVE_REPORT,                     /* unreliable, each tick */
    TR_MESSAGE_MOVE_SETUP,                      /* reliable, when it changes */
    TR_MESSAGE_SHAPES,                          /* reliable */
    TR_MESSAGE_AIM,          /* to the server, unreliable, beside the inputs that hold or change an action */
    TR_MESSAGE_SPAWN,        /* reliable, for each actor that the player caused */
    TR_MESSAGE_MESH_REQUEST, /* to the server, reliable */
    TR_MESSAGE_MESH_CHUNK,   /* reliable */
};

enum { TR_MOTION_VERSION = 2, TR_SHAPES_MAX = 1 << 20, TR_MESH_REQUESTS_MAX = 64 };

typedef struct tr_move_setup {
    tr_id pawn; /* 0 if there is none to predict */
    tr_move_settings settings;
    float seconds;
    uint32_t game_state_size; /* on the wire */
    char step_name[TR_STEP_NAME_MAX + 1];
    bool has_own_step;
    bool faces_aim;
} tr_move_setup;

/* How far the server has got with one client. All three are the low bits. */
typedef struct tr_progress {
    uint16_t tick;
    uint16_t input;      /* the last one applied */
    uint8_t spawn_count; /* the spawn messages that have been sent */
} tr_progress;

typedef struct tr_move_report {
    uint32_t pawn; /* the low bits of its id */
    tr_progress progress;
    uint8_t teleports; /* the pawn's count of them */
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
    tr_id base_actor; /* or 0: the actor that it moves with, whenever that moves */
    tr_pose relative; /* to that actor */
    bool is_moving;   /* so `pose` is already out of date */
    bool has_mesh;    /* and `shape` is a box round it */
    uint8_t mesh_hash[TR_MESH_HASH_SIZE];
    tr_vec3 mesh_scale;
    const tr_mesh *mesh; /* not sent: the client's own, once it has it */
} tr_shape_update;

/* For the mesh of a shape that the client has been sent. Requests are answered in order; one that finds
 * TR_MESH_REQUESTS_MAX waiting is refused at once. Shape 0 withdraws the request for that hash. */
typedef struct tr_mesh_request {
    uint32_t shape;
    uint8_t hash[TR_MESH_HASH_SIZE];
} tr_mesh_request;

typedef struct tr_mesh_chunk {
    uint8_t hash[TR_MESH_HASH_SIZE];
    uint32_t size; /* of the whole; 0 refuses the request */
    uint32_t offset;
    tr_bytes bytes; /* borrowed */
} tr_mesh_chunk;

/* Where a client drew its own pawn, and the slowly updated actors nearest its aim, in the frame that it aimed in. */
typedef struct tr_aim_report {
    uint16_t stamp;    /* tr_view_stamp of the inputs that it belongs to */
    bool is_predicted; /* the pawn */
    tr_id led;         /* as in tr_rewind_view, with the next */
    float lead;
    uint32_t drawn_count;
    struct {
        tr_id actor;
        tr_vec3 location;
    } drawn[TR_DRAWN_MAX];
} tr_aim_report;

typedef struct tr_spawn_message {
    tr_id actor;
    tr_progress progress; /* in the tick that spawned it, counting this message */
    tr_bytes class_name;  /* borrowed */
} tr_spawn_message;

/* Writers append to `out`. */
void tr_subscription_write(tr_string *out, bool predicts);
bool tr_subscription_read(tr_bytes message, bool *predicts);
void tr_move_setup_write(tr_string *out, const tr_move_setup *setup);
bool tr_move_setup_read(tr_bytes message, tr_move_setup *setup);
void tr_heartbeat_write(tr_string *out, tr_progress progress);
bool tr_heartbeat_read(tr_bytes message, tr_progress *progress);
void tr_aim_report_write(tr_string *out, const tr_aim_report *report);
bool tr_aim_report_read(tr_bytes message, tr_aim_report *report);
void tr_spawn_message_write(tr_string *out, const tr_spawn_message *spawn);
bool tr_spawn_message_read(tr_bytes message, tr_spawn_message *spawn);
void tr_mesh_request_write(tr_string *out, const tr_mesh_request *request);
bool tr_mesh_request_read(tr_bytes message, tr_mesh_request *request);
void tr_mesh_chunk_write(tr_string *out, const tr_mesh_chunk *chunk);
bool tr_mesh_chunk_read(tr_bytes message, tr_mesh_chunk *chunk);
void tr_move_report_write(tr_string *out, const tr_move_report *report);
bool tr_move_report_read(tr_bytes message, tr_move_report *report);
void tr_shape_update_write(tr_string *out, const tr_shape_update *update);
/* Takes one from the front of `rest`. */
bool tr_shape_update_read(tr_bytes *rest, tr_shape_update *update);
