/* The client for other languages: numbers, bytes and handles in, a queue of events out. It has no callbacks and no
 * struct layouts, so a binding is the same few calls in JavaScript, C# or an engine's extension.
 *
 * A replica is known by a handle, from its SPAWN event until its REMOVE. Handles are never 0 and are not reused, and
 * a stale one is an error. Values are MessagePack: a struct is an array of its members, an enum is its number, a
 * class is its name, and a reference is a handle, or 0. A reference may name a handle whose SPAWN comes later in the
 * same batch of events. Types go by their names, and classes, properties and functions by their indices. Nil in place
 * of an argument or a struct's member is its default, but for a class, where it is none.
 *
 * A client belongs to one thread at a time. No misuse crashes: it returns a status, and tr_flat_error has the cause. */
#pragma once

#include <troupe/smoothing.h>

TR_BEGIN_DECLS

typedef struct tr_flat tr_flat;

/* An event is a MessagePack array: one of these numbers, then the fields that are listed. Skip an unknown kind, and
 * ignore further fields. */
typedef enum tr_flat_event {
    TR_FLAT_DATAGRAM,   /* bytes: send them. Only after tr_flat_start */
    TR_FLAT_NEED_TOKEN, /* (none): answer with tr_flat_give_token or tr_flat_refuse_token, at leisure */
    TR_FLAT_STATE,      /* the state's name, and the last close code's name and reason */
    TR_FLAT_SCHEMA,     /* tick_hz. Forget all classes and types; the new ones follow */
    TR_FLAT_TYPE,       /* name, tr_kind, element type, key type, length, members, [[entry, number, former]...] */
    /* index, name, parent's name, properties, [[function, is a Server RPC, result type, parameters, former]...],
     * former. Members, properties and parameters are each [[name, type, has a default, former]...]. `former` is the
     * text of its FormerName, or "". */
    TR_FLAT_CLASS,
    TR_FLAT_PLAYER, /* client id, and the handles of the controller, pawn, player state and game state */
    TR_FLAT_SPAWN,  /* handle, class, id as text, tr_replica_role, is owned, [value of each property...] */
    TR_FLAT_UPDATE, /* handle, [property, value, property, value...] */
    TR_FLAT_ROLE,   /* handle, tr_replica_role, is owned */
    TR_FLAT_REMOVE, /* handle, the reason's name */
    TR_FLAT_CALL,   /* handle, function, [argument...], and a number for tr_flat_reply, or 0 if none is wanted */
    TR_FLAT_REPLY,  /* the tag of the call, the status's name, the result or nil */
    /* A mesh's hash. If the host's files or cache have it, answer with tr_flat_add_mesh, at leisure. Meanwhile it is
     * fetched from the server, starting with the next poll or advance. */
    TR_FLAT_MESH_WANTED,
    TR_FLAT_MESH_FETCHED, /* a mesh's hash: a cache can now store its tr_flat_mesh_bytes */
} tr_flat_event;

/* A client whose events have not been taken closes once they pass this many bytes. */
enum { TR_FLAT_EVENTS_MAX = 64 * 1024 * 1024 };

/* A client that has yet to connect. With a `rejoin_ms` of 0 it never asks for a token. */
TR_API tr_flat *tr_flat_create(uint32_t rejoin_ms, bool predict);
/* Frees the client, as tr_client_destroy does. */
TR_API void tr_flat_destroy(tr_flat *flat);
/* The status of the last failure. */
TR_API tr_status tr_flat_error_status(const tr_flat *flat);
/* The cause of the last failure, for a person. */
TR_API const char *tr_flat_error(const tr_flat *flat);
/* As tr_client_add_step, before the client starts. A WebAssembly module adds those of TR_EXPORT_STEPS by itself. */
TR_API tr_status tr_flat_add_step(tr_flat *flat, const tr_custom_step *step);

/* Connects over UDP, with the library's own socket and clock. Then call tr_flat_poll in each frame. */
TR_API tr_status tr_flat_connect(tr_flat *flat, const void *token, uint32_t size);
/* After tr_flat_connect: receives, queues events, and sends what is due. */
TR_API tr_status tr_flat_poll(tr_flat *flat);

/* Connects through a socket and a clock that the host keeps, as a browser must. `now_ms` is on any monotonic clock, and
 * `unix_s` is the date. Then use tr_flat_receive and tr_flat_advance, and send each DATAGRAM event. */
TR_API tr_status tr_flat_start(tr_flat *flat, const void *token, uint32_t size, double now_ms, double unix_s);
/* Before each token: the largest datagram that its connection carries, and whether that is a stream, as WebSocket is.
 */
TR_API void tr_flat_set_transport(tr_flat *flat, uint32_t datagram_max, bool reliable);
/* Gives the client a datagram from the server. */
TR_API void tr_flat_receive(tr_flat *flat, double now_ms, const void *datagram, uint32_t size);
/* Tells the client that the host's connection has broken, and why. */
TR_API void tr_flat_transport_failed(tr_flat *flat, double now_ms, const char *reason);
/* Does what is due. Call it after receiving, and again within the milliseconds that it returns; that is -1 once the
 * client has closed. */
TR_API double tr_flat_advance(tr_flat *flat, double now_ms);

/* The bytes of the last function that made some, such as tr_flat_take_events. Each of those returns their size, and
 * replaces the bytes of the one before. */
TR_API const uint8_t *tr_flat_output(const tr_flat *flat);
/* The events since the last time, end to end. */
TR_API uint32_t tr_flat_take_events(tr_flat *flat);
/* A map: the fields of tr_client_stats and tr_smoothing_stats, with times in milliseconds. */
TR_API uint32_t tr_flat_stats(tr_flat *flat);
/* [location, velocity, is grounded, the game's state as bytes], or 0 bytes while the pawn is not predicted. */
TR_API uint32_t tr_flat_predicted(tr_flat *flat);
/* For each predicted spawn that has no replica yet: [its handle, its class's name, location, [yaw, pitch, roll]]. */
TR_API uint32_t tr_flat_predicted_spawns(tr_flat *flat);
/* As tr_local_token_mint: the token as plain Base64, or 0 bytes after an error. The client need not have started. */
TR_API uint32_t tr_flat_local_token(tr_flat *flat, const char *data_dir, uint64_t client_id, const char *name,
                                    const char *world);
/* [yaw, pitch] if the server has turned the player since the last call, and else 0 bytes. */
TR_API uint32_t tr_flat_take_server_look(tr_flat *flat);
/* Two texts: the InputActions and the InputAxes that the player's input now goes by, as the game's markup has them. */
TR_API uint32_t tr_flat_input_names(tr_flat *flat);
/* The value of a property marked Interpolate, as it should be drawn. 0 bytes after an error. */
TR_API uint32_t tr_flat_render_value(tr_flat *flat, uint32_t handle, uint32_t property);

/* The shapes that the pawn is predicted against, as they are to be drawn; so none unless the client predicts. For each:
 * [id, origin, [x axis, y axis, z axis], half extents, radius, the handle of the actor that it is on the move with or
 * 0, its mesh's hash or nil, the mesh's scale]. One without a mesh is a box grown by the radius. Read them all when the
 * revision changes, and in other frames `only_carried`, which are those with such an actor. */
TR_API uint32_t tr_flat_level_shapes(tr_flat *flat, bool only_carried);
/* As tr_client_level_revision. */
TR_API uint32_t tr_flat_level_revision(const tr_flat *flat);
/* Outputs a mesh as a file holds it, which is not MessagePack. 0 bytes after an error. */
TR_API uint32_t tr_flat_mesh_bytes(tr_flat *flat, const char *hash);
/* Outputs three 32-bit floats for each vertex of a mesh, not as MessagePack. 0 bytes after an error. */
TR_API uint32_t tr_flat_mesh_vertices(tr_flat *flat, const char *hash);
/* Outputs three 32-bit indices for each triangle of a mesh, not as MessagePack. 0 bytes after an error. */
TR_API uint32_t tr_flat_mesh_indices(tr_flat *flat, const char *hash);
/* As tr_client_add_mesh, from the bytes of a mesh file, once the client has started. */
TR_API tr_status tr_flat_add_mesh(tr_flat *flat, const void *bytes, uint32_t size);
/* As tr_client_use_mesh_folder, once the client has started. It takes the place of the two MESH events. */
TR_API tr_status tr_flat_use_mesh_folder(tr_flat *flat, const char *folder);

/* Where to draw it: x, y, z, then yaw, pitch and roll in degrees, then the scale. False if it has no place. */
TR_API bool tr_flat_render_transform(tr_flat *flat, uint32_t handle, double transform[9]);
/* As tr_client_server_tick. */
TR_API double tr_flat_server_tick(const tr_flat *flat);
/* As tr_client_render_tick. */
TR_API double tr_flat_render_tick(const tr_flat *flat);

/* Answers a NEED_TOKEN event with a token. */
TR_API tr_status tr_flat_give_token(tr_flat *flat, const void *token, uint32_t size);
/* Answers a NEED_TOKEN event without one. The client asks again shortly. If it gives up, its close reason quotes this
 * one. */
TR_API void tr_flat_refuse_token(tr_flat *flat, const char *reason);
/* Leaves for good, at the next poll or advance. */
TR_API void tr_flat_close(tr_flat *flat);

/* `args` is an array, which may leave out parameters with defaults at its end. If the function returns a value and
 * the call is not refused, exactly one REPLY event with this `tag` follows. */
TR_API tr_status tr_flat_call(tr_flat *flat, uint32_t handle, uint32_t function, const void *args, uint32_t size,
                              uint32_t tag);
/* Answers a CALL event. `result` is read only if `status` is TR_OK. */
TR_API tr_status tr_flat_reply(tr_flat *flat, uint32_t number, tr_status status, const void *result, uint32_t size);

/* Sets the direction to walk in, in the world's axes; a length of 1 is full speed. All input holds until it is
 * changed. */
TR_API tr_status tr_flat_set_move(tr_flat *flat, double x, double y);
/* Sets the aim, in degrees. */
TR_API tr_status tr_flat_set_look(tr_flat *flat, double yaw, double pitch);
/* Presses or releases jump. */
TR_API tr_status tr_flat_set_jump(tr_flat *flat, bool held);
/* As tr_client_set_action. */
TR_API tr_status tr_flat_set_action(tr_flat *flat, const char *name, bool held);
/* As tr_client_set_axis. */
TR_API tr_status tr_flat_set_axis(tr_flat *flat, const char *name, double value);

/* As tr_client_predict_spawn, flying the way that it faces. Gives the spawn's handle, or 0 after an error. */
TR_API uint32_t tr_flat_predict_spawn(tr_flat *flat, const char *class_name, double x, double y, double z, double yaw,
                                      double pitch, double speed, double gravity, double radius);
/* Of the predicted spawn that this replica took over from, or 0. */
TR_API uint32_t tr_flat_spawn_handle(tr_flat *flat, uint32_t handle);

/* Simulates a bad network, as tr_link_conditions describes. */
TR_API tr_status tr_flat_set_conditions(tr_flat *flat, double loss_percent, double latency_ms, double jitter_ms,
                                        uint32_t seed);

TR_END_DECLS
