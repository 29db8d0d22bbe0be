/* What the server and a predicting client compute alike: shapes, queries, the built-in input and the move step.
 * Metres and seconds; Z is up. Everything here is a plain value, except a scene, which its world or client owns. */
#pragma once

#include <stddef.h>
#include <troupe/math.h>

TR_BEGIN_DECLS

/* Every shape is a box grown by a radius, centred on its pose. */
typedef struct tr_shape {
    tr_vec3 half_extents;
    float radius;
} tr_shape;

typedef struct tr_pose {
    tr_vec3 location;
    tr_quat rotation;
} tr_pose;

/* A sphere. */
static inline tr_shape tr_shape_sphere(float radius) {
    tr_shape shape = {{0, 0, 0}, radius};
    return shape;
}

/* A capsule along Z. `half_height` runs from the centre to a tip. */
static inline tr_shape tr_shape_capsule(float radius, float half_height) {
    tr_shape shape = {{0, 0, half_height > radius ? half_height - radius : 0}, radius};
    return shape;
}

/* A box. `half_extents` run from the centre to its faces. */
static inline tr_shape tr_shape_box(tr_vec3 half_extents) {
    tr_shape shape = {half_extents, 0};
    return shape;
}

/* A pose without rotation. */
static inline tr_pose tr_pose_at(tr_vec3 location) {
    tr_pose pose = {location, {0, 0, 0, 1}};
    return pose;
}

/* A shape belongs to one of 32 channels, and ignores, overlaps or blocks each. Between two, the weaker answer wins. */
#define TR_CHANNEL_BIT(channel) (UINT32_C(1) << (channel))
#define TR_CHANNELS_ALL UINT32_MAX

typedef struct tr_filter {
    uint32_t channel;
    uint32_t blocks, overlaps; /* channel bits; one in both is blocked */
} tr_filter;

/* Where a sweep stopped. */
typedef struct tr_contact {
    float share;       /* of the way, from 0 to 1 */
    tr_vec3 point;     /* on the surface that was met */
    tr_vec3 normal;    /* out of that surface */
    float depth;       /* above 0 if the sweep began that far inside */
    uint32_t collider; /* the same number on the server and its clients; 0 for the ground plane */
} tr_contact;

typedef struct tr_scene tr_scene;

enum { TR_INPUT_AXES = 4, TR_INPUT_ACTIONS = 16, TR_INPUT_FULL = 127, TR_VIEW_STEPS_PER_TICK = 32 };

/* What a player does during one tick, exactly as it travels. Zeroed is neutral. */
typedef struct tr_input {
    int8_t move_x, move_y; /* in world axes; TR_INPUT_FULL is full speed, and a longer vector is no faster */
    int16_t yaw, pitch;    /* 65,536 to a turn */
    uint16_t actions;      /* a bit for each named action that is held */
    int8_t axes[TR_INPUT_AXES];
    /* The server tick that the player was looking at, in TR_VIEW_STEPS_PER_TICK, less this input's number in the same
     * unit, modulo 65,536. The client library sets it, for lag compensation; 0 if it does not interpolate. */
    uint16_t view;
    bool jump;
} tr_input;

/* Sets the direction to walk in. It is shortened to length 1 if it is longer, and its z is not used. */
TR_API void tr_input_set_move(tr_input *input, tr_vec3 direction);
/* The direction to walk in, no longer than 1. */
TR_API tr_vec3 tr_input_get_move(const tr_input *input);
/* Sets the aim. Roll is not used. */
TR_API void tr_input_set_look(tr_input *input, tr_rotation look);
/* The aim, as it was rounded. */
TR_API tr_rotation tr_input_get_look(const tr_input *input);
/* Sets an axis, from -1 to 1. An index from TR_INPUT_AXES on is ignored. */
TR_API void tr_input_set_axis(tr_input *input, uint32_t index, float value);
/* An axis, from -1 to 1. An index from TR_INPUT_AXES on reads as 0. */
TR_API float tr_input_get_axis(const tr_input *input, uint32_t index);

/* A character is an upright capsule, and its location is the capsule's lowest point. */
typedef struct tr_move_settings {
    float radius, height;
    float speed, acceleration;
    float air_control; /* the share of its acceleration that it has while falling */
    float jump_speed, gravity;
    float step_height;
    float floor_normal_z; /* the cosine of the steepest slope that it can stand on */
    float ground_z;       /* an endless floor; -INFINITY for none */
    tr_filter filter;
} tr_move_settings;

#define TR_MOVE_SETTINGS_INIT {0.4f, 1.8f, 5, 40, 0.3f, 5, 9.81f, 0.35f, 0.7f, 0, {0, TR_CHANNELS_ALL, 0}}

typedef struct tr_move_state {
    tr_vec3 location;
    tr_vec3 velocity;    /* relative to its base */
    uint32_t base;       /* the collider that it moves with, or 0: what it stands on, or has jumped from and is over */
    tr_vec3 base_offset; /* its location in that collider's frame */
    bool grounded;
} tr_move_state;

enum { TR_MOVE_CONTACTS_MAX = 4, TR_GAME_STATE_MAX = 256, TR_STEP_NAME_MAX = 63 };

/* One tick of one character. */
typedef struct tr_move {
    tr_move_state *state;
    void *game_state; /* a game's own plain data, up to TR_GAME_STATE_MAX bytes, corrected along with `state` */
    const tr_move_settings *settings;
    tr_input input;
    float delta_s;
    const tr_scene *scene;
    uint64_t owner; /* whose colliders to pass through: the character's, and what it carries */
    bool replaying; /* on a client after a correction: play no sound again */
    tr_contact contacts[TR_MOVE_CONTACTS_MAX]; /* out: what it ran into or landed on */
    uint32_t contact_count;
} tr_move;

/* A game's own step runs on both ends, so it must depend on nothing but its argument. It may call the two below. */
typedef void (*tr_move_function)(tr_move *move);

/* Walks, slides along walls, climbs steps, jumps, falls and rides what it stands on. */
TR_API void tr_move_step(tr_move *move);
/* Sweeps the character's capsule from `from` by `delta`, without moving it. False if the way is free. */
TR_API bool tr_move_sweep(const tr_move *move, tr_vec3 from, tr_vec3 delta, tr_contact *contact);

/* `long` and `size_t` are words: their width differs between platforms. */
typedef enum tr_state_form { TR_STATE_BYTES, TR_STATE_SIGNED_WORD, TR_STATE_UNSIGNED_WORD } tr_state_form;

/* One member of a custom step's state. Make it with TR_STATE_MEMBER. */
typedef struct tr_state_member {
    uint32_t offset, size;
    tr_state_form form;
} tr_state_member;

/* A game's own step, under the name by which the server tells a client which to run. Its state travels member by
 * member, so the two ends need not lay it out alike. Define it once, in a C file that both compile:
 *
 *     static const tr_state_member members[] = {TR_STATE_MEMBER(Dash, cooldown_ticks), TR_STATE_MEMBER(Dash, count)};
 *     const tr_custom_step dash_step = TR_CUSTOM_STEP("dash", run_dash, Dash, members);
 *
 * One without state needs only a name and a function. */
typedef struct tr_custom_step {
    const char *name;
    tr_move_function function;
    uint32_t state_size, member_count;
    const tr_state_member *members; /* all of them, in order */
} tr_custom_step;

// clang-format off
/* A number, a bool or an enum; or an array or a struct of ones with a fixed width and no padding, such as a tr_vec3. */
#define TR_STATE_MEMBER(Type, member)                    \
    {offsetof(Type, member), sizeof(((Type *)0)->member), \
     _Generic(((Type *)0)->member, long: TR_STATE_SIGNED_WORD, \
              unsigned long: TR_STATE_UNSIGNED_WORD, default: TR_STATE_BYTES)}
#define TR_CUSTOM_STEP(name, function, Type, members) \
    {name, function, sizeof(Type), sizeof(members) / sizeof((members)[0]), members}
// clang-format on

/* Lists the steps of a shared library, for `troupe bots --steps`: TR_EXPORT_STEPS(&dash_step, &cart_step); */
#define TR_EXPORT_STEPS(...) TR_API const tr_custom_step *const troupe_steps[] = {__VA_ARGS__, NULL}

TR_END_DECLS
