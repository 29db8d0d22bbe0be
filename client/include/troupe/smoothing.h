/* Smooth play over a slow network: the server's clock, other actors drawn between their updates, and the player's own
 * pawn moved at once. A client that does not ask for this pays nothing for it, and neither does its server.
 *
 * Every answer is as of the last tr_client_poll. Ticks are the server's, with a fraction. */
#pragma once

#include <troupe/client.h>
#include <troupe/mesh.h>

TR_BEGIN_DECLS

typedef struct tr_smoothing_options {
    uint32_t struct_size;
    bool predict;
    /* For a game that calls tr_movement_component_set_step: the same function, and the size of its state. */
    tr_move_function step;
    size_t game_state_size;
} tr_smoothing_options;

#define TR_SMOOTHING_OPTIONS_INIT {sizeof(tr_smoothing_options), true, NULL, 0}

/* Call it once, between tr_client_create and the first poll; later it is TR_ERR_STATE. It lasts across rejoins. */
TR_API tr_status tr_client_enable_smoothing(tr_client *client, const tr_smoothing_options *options, tr_error *error);

/* Lets the client predict the pawns that the server moves by a step of this name. A pawn whose step it lacks is
 * interpolated like any other actor. Call it before the first poll. What `step` points to must outlast the client. */
TR_API tr_status tr_client_add_step(tr_client *client, const tr_custom_step *step, tr_error *error);

/* The tick that the server is at now, or 0 until it is heard from. It never steps back, except after a rejoin. */
TR_API double tr_client_server_tick(const tr_client *client);
/* The earlier tick at which other actors are drawn, or 0 until the server is heard from. It never steps back, except
 * after a rejoin. */
TR_API double tr_client_render_tick(const tr_client *client);

/* Where to draw an actor or a component, through what it is attached to: predicted for the player's own pawn, and
 * otherwise at the render tick, or further back if it updates less often than every tick. The first call for a replica
 * starts its history. False if it has no place, or a parent is absent, or for a moment if it may turn out to be a
 * predicted spawn. Lag compensation judges a shot by what this last gave. Without smoothing it is tr_client_locate. */
TR_API bool tr_client_render_transform(tr_client *client, const tr_replica *replica, tr_transform *transform);

/* The same for a property marked Interpolate, whose type is spelt `type`: a number, a rotation, or a struct or fixed
 * array of up to six numbers and one rotation. TR_ERR_NOT_FOUND, TR_ERR_TYPE or TR_ERR_INVALID leave `value` alone. */
TR_API tr_status tr_client_render_value(tr_client *client, const tr_replica *replica, const char *property,
                                        const char *type, void *value, tr_error *error);

/* The pawn's state after the newest input; NULL while it is not predicted. Valid until the next poll. */
TR_API const tr_move_state *tr_client_predicted_state(const tr_client *client);
/* The same for the state of the game's own step. */
TR_API const void *tr_client_predicted_game_state(const tr_client *client);

/* A projectile that the player is about to fire. It flies from `location` at `velocity`, and stops at the level. */
typedef struct tr_spawn_prediction {
    uint32_t struct_size;
    float gravity;          /* metres a second squared, downwards */
    const char *class_name; /* of what the server will spawn, or of an ancestor */
    tr_vec3 location, velocity;
    tr_rotation rotation;
    float radius;
} tr_spawn_prediction;

#define TR_SPAWN_PREDICTION_INIT {sizeof(tr_spawn_prediction), 0, NULL, {0, 0, 0}, {0, 0, 0}, {0, 0, 0}, 0}

/* Shows it at once. Call it as you press the action, or make the call, that fires it. If the server spawns an actor of
 * that class within 0.1 s of that input, with this player's pawn as its instigator or owner, that actor takes over
 * without a jump. If not, it vanishes. `handle` may be NULL. TR_ERR_FULL if 64 await the server. */
TR_API tr_status tr_client_predict_spawn(tr_client *client, const tr_spawn_prediction *prediction, uint32_t *handle,
                                         tr_error *error);

typedef struct tr_predicted_spawn {
    const tr_class *cls;
    uint32_t handle; /* never 0 */
    tr_transform transform;
} tr_predicted_spawn;

/* Steps through those that have no replica yet, which the program draws itself. Start `cursor` at 0. */
TR_API bool tr_client_next_predicted_spawn(const tr_client *client, uint32_t *cursor, tr_predicted_spawn *spawn);
/* Of the predicted spawn that this replica took over from, or 0: for carrying on a trail or a sound. */
TR_API uint32_t tr_client_spawn_handle(const tr_client *client, const tr_replica *replica);

/* One of the shapes that the pawn is predicted against, where it should be drawn. */
typedef struct tr_level_shape {
    tr_shape shape;
    tr_vec3 centre, axes[3];
    tr_id carrier; /* the actor that it is on the move with, or 0 */
} tr_level_shape;

/* Steps through them, but for meshes. Start `cursor` at 0. */
TR_API bool tr_client_next_level_shape(tr_client *client, uint32_t *cursor, tr_level_shape *shape);

/* The same for a shape that is a mesh. A vertex is multiplied by `scale`, turned onto `axes`, and added to `origin`. */
typedef struct tr_placed_mesh {
    const tr_mesh *mesh; /* valid until the next poll */
    tr_vec3 origin, axes[3], scale;
    tr_id carrier;
} tr_placed_mesh;

/* Steps through those whose mesh is here. Start `cursor` at 0. */
TR_API bool tr_client_next_level_mesh(tr_client *client, uint32_t *cursor, tr_placed_mesh *placed);
/* It changes when a shape or a mesh comes, goes or is altered. In between, only those with a carrier move. */
TR_API uint32_t tr_client_level_revision(const tr_client *client);

/* Gives the client a mesh from the program's own files or cache, at any time, so that it need not fetch one with that
 * hash from the server. The client keeps a reference of its own. */
TR_API tr_status tr_client_add_mesh(tr_client *client, const tr_mesh *mesh, tr_error *error);
/* One that it was given or has fetched, or NULL. Valid until the next poll. */
TR_API const tr_mesh *tr_client_find_mesh(const tr_client *client, const char *hash);

/* Where a client looks for a mesh before it asks the server. Both run inside a poll, and either may be NULL. */
typedef struct tr_mesh_cache {
    uint32_t struct_size;
    /* The level has a mesh that the client lacks. Answer with tr_client_add_mesh, now or later, or not at all. The
     * server is asked from the next poll on. */
    void (*on_wanted)(void *user, tr_client *client, const char *hash);
    /* One has come from the server. Keep its tr_mesh_bytes under its tr_mesh_hash. */
    void (*on_fetched)(void *user, tr_client *client, const tr_mesh *mesh);
    void *user;
} tr_mesh_cache;

#define TR_MESH_CACHE_INIT {sizeof(tr_mesh_cache), NULL, NULL, NULL}

/* After smoothing is enabled. NULL is no cache. */
TR_API tr_status tr_client_set_mesh_cache(tr_client *client, const tr_mesh_cache *cache, tr_error *error);
/* A cache of files named HASH.mesh in a folder that exists. If it cannot be written, it is only read. */
TR_API tr_status tr_client_use_mesh_folder(tr_client *client, const char *folder, tr_error *error);

/* Counters run on across rejoins. Only the library allocates this, so it may grow. */
typedef struct tr_smoothing_stats {
    uint64_t predicted_ticks;
    uint64_t corrections; /* that moved the pawn by more than 2 cm */
    float delay_s;        /* from an update's usual arrival until it is drawn */
    float server_hz; /* the ticks that the server is making in a second; below its tick rate while it is overloaded */
    uint64_t predicted_spawns, refused_spawns;
    uint64_t mispredictions; /* reports that differed from the prediction at all */
    uint64_t fetched_meshes; /* from the server */
    uint64_t waiting_shapes; /* now, for their meshes */
} tr_smoothing_stats;

/* The figures of interpolation and prediction, which are valid until the next call. */
TR_API const tr_smoothing_stats *tr_client_get_smoothing_stats(tr_client *client);

TR_END_DECLS
