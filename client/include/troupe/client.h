/* A connection to a Troupe server, driven from a game's own loop: create it with a token, and call tr_client_poll each
 * frame. It needs no game code, since the server describes its types; with a module from `troupe-gen --client` it also
 * keeps typed copies.
 *
 * A client belongs to one thread at a time, starts none and never blocks. Events run inside tr_client_poll; they may
 * call anything here but that and tr_client_destroy. The client owns its replicas and their descriptors. A replica
 * lasts until its on_remove returns, so keep ids between polls. Times are nanoseconds of tr_client_now_ns, which
 * is CLOCK_MONOTONIC, or on Windows the performance counter. */
#pragma once

#include <troupe/call.h>
#include <troupe/motion.h>
#include <troupe/replica.h>

TR_BEGIN_DECLS

typedef struct tr_client tr_client;

typedef enum tr_client_state {
    TR_CLIENT_CONNECTING, /* the handshake */
    TR_CLIENT_JOINING,    /* connected; waits for the schema, the login and the player's own objects */
    TR_CLIENT_READY,
    TR_CLIENT_REJOINING, /* lost its connection, and waits for a new token */
    TR_CLIENT_CLOSED,    /* final; its replicas stay readable, as they last were */
} tr_client_state;

/* Any may be NULL. `user` is the options'. */
typedef struct tr_client_events {
    uint32_t struct_size;
    void (*on_state)(void *user, tr_client *client, tr_client_state state);
    /* The server's types, before any replica. After a rejoin they may differ, and the old descriptors are gone. */
    void (*on_schema)(void *user, tr_client *client, const tr_registry *types);
    /* The player's objects are all here. Again whenever they change: a new pawn, or none, or another world. */
    void (*on_ready)(void *user, tr_client *client, const tr_player_ids *player);
    void (*on_spawn)(void *user, tr_client *client, tr_replica *replica);
    /* After the whole update is applied, with the old values, in declaration order. */
    void (*on_update)(void *user, tr_client *client, tr_replica *replica, const tr_change *changes, uint32_t count);
    /* The replica's role or ownership changed. */
    void (*on_role)(void *user, tr_client *client, tr_replica *replica);
    void (*on_remove)(void *user, tr_client *client, tr_replica *replica, tr_removal reason);
    /* If set, a torn-off replica is not removed: it stays, unchanging, until tr_client_discard or a rejoin. */
    void (*on_torn_off)(void *user, tr_client *client, tr_replica *replica);
    /* A Client or NetMulticast RPC. If it returns a value, write `call->result`; that, or the error, is the reply. */
    tr_status (*on_call)(void *user, tr_client *client, tr_replica *replica, tr_call *call);
    /* Just before each tick's input is sent: the last moment to set it. */
    void (*on_input)(void *user, tr_client *client);
} tr_client_events;

#define TR_CLIENT_EVENTS_INIT {sizeof(tr_client_events), NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL}

/* A bad network, on purpose. The same seed drops and delays the same packets of a sequence. */
typedef struct tr_link_conditions {
    float loss_percent; /* each way */
    float latency_ms;   /* the round trip */
    float jitter_ms;    /* up to this much more or less, each way; it reorders packets */
    uint32_t seed;
} tr_link_conditions;

/* Puts a new token in `token`. It must not block: after any error it is asked again shortly. */
typedef tr_status (*tr_token_source)(void *user, tr_string *token, tr_error *error);

typedef struct tr_client_options {
    uint32_t struct_size;
    uint32_t rejoin_ms; /* how long to keep trying, after a shutdown or a timeout */
    const void *token;  /* the 2,048 bytes, or their Base64; copied. If NULL, `token_source` gives the first too */
    size_t token_size;
    tr_token_source token_source;   /* without one, the client never rejoins */
    const tr_client_events *events; /* copied; may be NULL */
    void *user;
    const tr_module *module; /* from `troupe-gen --client`, or NULL */
    tr_link_conditions conditions;
} tr_client_options;

#define TR_CLIENT_OPTIONS_INIT {sizeof(tr_client_options), 30000, NULL, 0, NULL, NULL, NULL, NULL, {0, 0, 0, 0}}

/* Starts to connect. NULL if the options or the token are malformed, or there is no socket. Whether the server accepts
 * the token shows later, in the state. */
TR_API tr_client *tr_client_create(const tr_client_options *options, tr_error *error);
/* Says goodbye and fails the replies still awaited. It reports no events. */
TR_API void tr_client_destroy(tr_client *client);
/* The `user` of its options. */
TR_API void *tr_client_user(const tr_client *client);

/* Receives, runs events and sends what is due. Call it at least once a server tick. */
TR_API tr_client_state tr_client_poll(tr_client *client);
/* Sleeps until there is something to poll for, or `timeout_ms` at most. For programs that have no loop of their own. */
TR_API void tr_client_wait(const tr_client *client, uint32_t timeout_ms);
/* For an event loop: poll when this descriptor is readable. Any poll may change it, and it is -1 once the client is
 * closed. On Windows it is a SOCKET. */
TR_API int tr_client_fd(const tr_client *client);
/* For an event loop: poll by this time at the latest. A poll may change it, and a call or a close brings it forward. It
 * is UINT64_MAX once the client is closed. */
TR_API uint64_t tr_client_deadline_ns(const tr_client *client);
/* The clock that deadlines go by. */
TR_API uint64_t tr_client_now_ns(void);

/* The state, without polling. */
TR_API tr_client_state tr_client_get_state(const tr_client *client);
/* A short constant word, such as "joining". */
TR_API const char *tr_client_state_name(tr_client_state state);
/* Leaves for good, at the next poll. */
TR_API void tr_client_close(tr_client *client);
/* Why the last connection ended: one line for the player, or "" if none has. It may quote the server. */
TR_API const char *tr_client_close_reason(const tr_client *client);
/* Why the last connection ended, for the program. */
TR_API tr_close_code tr_client_close_code(const tr_client *client);

/* Replicas. A component is a replica of its own, with a reference to its actor. A tr_ref's bits are an id. */

/* The player's client id, or 0 until the server has sent it. */
TR_API uint64_t tr_client_id(const tr_client *client);
/* The server's types, or NULL until it has sent them. */
TR_API const tr_registry *tr_client_types(const tr_client *client);
/* The ids of the player's own objects, or zeros until the server has sent them. */
TR_API tr_player_ids tr_client_player(const tr_client *client);
/* The replica with that id. NULL if it is not here, which is a normal state for the target of a reference. */
TR_API tr_replica *tr_client_find(const tr_client *client, tr_id id);
/* The replica of the player's pawn, or NULL. */
TR_API tr_replica *tr_client_pawn(const tr_client *client);
/* Steps through the replicas. Start `cursor` at 0. */
TR_API tr_replica *tr_client_next(const tr_client *client, uint32_t *cursor);
/* Lets go of a torn-off replica. Its view goes at once, and the replica within a tick. */
TR_API void tr_client_discard(tr_client *client, tr_replica *torn_off);
/* For tr_value_to_json and its like. A reference whose target is absent is null. */
TR_API tr_links tr_client_links(const tr_client *client);

typedef enum tr_replica_role {
    TR_REPLICA_SIMULATED,  /* the server or another player moves it */
    TR_REPLICA_AUTONOMOUS, /* this player's input moves it */
    TR_REPLICA_AUTHORITY,  /* torn off: the server has let go */
} tr_replica_role;

/* Who moves it. */
TR_API tr_replica_role tr_replica_get_role(const tr_replica *replica);
/* Whether this client may call its Server RPCs and see its owner-only properties. */
TR_API bool tr_replica_is_owned(const tr_replica *replica);
/* Whether its class, or a parent, has this name. */
TR_API bool tr_replica_is(const tr_replica *replica, const char *class_name);
/* The value, or NULL if there is no such property or its type is not spelt `type` ("int32", "array<Visit>"). */
TR_API const void *tr_replica_get(const tr_replica *replica, const char *property, const char *type);
/* Where an actor or a component is in the world, through what it is attached to. False if it has no place, or a
 * parent is absent. */
TR_API bool tr_client_locate(const tr_client *client, const tr_replica *replica, tr_transform *transform);

/* Server RPCs. They leave at the next poll. TR_ERR_DENIED if the function is not one or the replica is not
 * ours, TR_ERR_RANGE or TR_ERR_LIMIT for the arguments, TR_ERR_FULL for back-pressure. After a refusal the reply's
 * callback is not called; else exactly once, if the function returns a value. */

/* Sends a Server RPC. `function` is of the replica's class, or of the options' module; `args` holds the address of each
 * argument. */
TR_API tr_status tr_client_call(tr_client *client, const tr_replica *replica, const tr_function *function,
                                void *const *args, tr_reply reply, tr_error *error);
/* Sends a Server RPC by name. `args_json` is an object by parameter name, an array in order, or NULL for none. */
TR_API tr_status tr_client_call_json(tr_client *client, const tr_replica *replica, const char *function,
                                     const char *args_json, tr_reply reply, tr_error *error);

/* Input. It holds until changed, and is sent once a server tick. A press shorter than a tick still arrives. */

/* The input as it stands, to change a part of it. */
TR_API tr_input tr_client_get_input(const tr_client *client);
/* Replaces all of the input. */
TR_API void tr_client_set_input(tr_client *client, const tr_input *input);
/* Whether the server has set the input's look since the last call, as it does when the player gets a pawn. A program
 * that keeps its own yaw and pitch should then read them back from tr_client_get_input. */
TR_API bool tr_client_was_turned(tr_client *client);
/* Presses or releases an action, by its name in the InputActions of the pawn's class, or else of the controller's. */
TR_API tr_status tr_client_set_action(tr_client *client, const char *name, bool held, tr_error *error);
/* Sets an axis, from -1 to 1, by its name in the InputAxes of the pawn's class, or else of the controller's. */
TR_API tr_status tr_client_set_axis(tr_client *client, const char *name, float value, tr_error *error);

/* Counters run on across rejoins. Bytes are whole UDP payloads. Only the library allocates this, so it may grow. */
typedef struct tr_client_stats {
    uint64_t bytes_received, bytes_sent, packets_received, packets_sent;
    uint64_t updates; /* spawns included */
    uint64_t tick;    /* the server's newest */
    uint64_t rtt_ns, jitter_ns;
    float loss; /* the recent share of our packets that the server did not get */
    uint32_t tick_hz, replicas, rejoins;
} tr_client_stats;

/* The connection's figures, which are valid until the next call. */
TR_API const tr_client_stats *tr_client_get_stats(tr_client *client);
/* Changes the simulated loss, latency and jitter. */
TR_API tr_status tr_client_set_conditions(tr_client *client, const tr_link_conditions *conditions, tr_error *error);

/* Typed views, for the code that `troupe-gen --client` writes. The module's classes, members, enum entries and
 * parameters bind to the server's by name. What only the module has keeps its default; what only the server has is
 * left out. A property of an incompatible type closes the client before any state, with TR_CLOSE_VERSION; an
 * incompatible RPC fails when it is called, with TR_ERR_VERSION.
 *
 * A view is an object of the module's class nearest to the replica's, and lasts as long as the replica. After an
 * update, the module's function that a changed property names in ReplicatedUsing runs, with the old value if it has a
 * parameter. An RPC runs the module's function of that name. Both get the view as `self`, before the events above. */

/* The typed view of a replica. NULL if `replica` is NULL, or is not a `cls` of the module. */
TR_API const void *tr_client_view(const tr_client *client, const tr_replica *replica, const tr_class *cls);
/* The client that holds a view. */
TR_API tr_client *tr_view_client(const void *object);
/* The replica that a view shows. */
TR_API tr_replica *tr_view_replica(const void *object);

/* Tokens for a server on this machine, minted with the key in its data folder. Players get theirs from a backend. */
typedef struct tr_local_token_options {
    uint32_t struct_size;
    uint32_t life_s; /* 0 for a minute */
    const char *data_dir;
    uint64_t client_id; /* 0 for a fresh one */
    const char *name;   /* the player's, or NULL */
    const char *world;  /* NULL for the server's first */
} tr_local_token_options;

#define TR_LOCAL_TOKEN_OPTIONS_INIT {sizeof(tr_local_token_options), 0, "troupe-data", 0, NULL, NULL}

/* Reads `key` and `server.json` each time, so it follows a restarted server. Sets `token` to Base64. */
TR_API tr_status tr_local_token_mint(const tr_local_token_options *options, tr_string *token, tr_error *error);

TR_END_DECLS
