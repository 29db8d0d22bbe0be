/* What a host, or a test, does with worlds. Nothing here touches a socket or a clock, and only levels a file. A
 * world's state follows from its options and its commands alone.
 *
 * A tick, with the same rising number in every world:
 *
 *     tr_world_receive, tr_world_tick, tr_world_publish
 *     tr_connection_query_interest      each of its connections; any thread
 *     tr_world_update_relevancy
 *     tr_connection_write               each of its connections; any thread
 *
 * Different worlds may take those steps on different threads. Everything else happens between ticks. */
#pragma once

#include <troupe/controller.h>

#include "base/export.h"
#include "replication/authority/connection.h"
#include "replication/prediction/input.h"
#include "server/world/wait_codec.h"

/* A loaded module, and what all of its worlds share. */
typedef struct tr_game tr_game;

/* game.KEY=VALUE, without the "game.". The key is "mode", or a property of a game mode class. */
typedef struct tr_game_setting {
    const char *key, *value;
    const char *place; /* where it was given, for errors; may be NULL */
} tr_game_setting;

typedef struct tr_game_options {
    const tr_registry *registry; /* outlives the game */
    const char *folder;          /* the module's, where a game mode's default_level is; NULL means "." */
    uint32_t tick_hz;
    bool check_writes;
    uint64_t build;                    /* differs whenever the game's code does */
    const tr_wait_codec *waits;        /* NULL without graphs */
    const struct tr_graph_set *graphs; /* holds the data tables; may be NULL */
    const tr_game_setting *settings;   /* copied */
    uint32_t setting_count;
    /* From any world's thread. `by_client` marks what a client can cause at will, which should be rate-limited. */
    void (*log)(void *user, const char *world, tr_log_level level, bool by_client, const char *text);
    void *user;
} tr_game_options;

/* NULL if a class cannot replicate, or a setting is unknown or out of bounds. */
TR_INTERNAL tr_game *tr_game_create(const tr_game_options *options, tr_error *error);
/* After its worlds and levels. */
TR_INTERNAL void tr_game_destroy(tr_game *game);
TR_INTERNAL tr_schema *tr_game_schema(const tr_game *game);
TR_INTERNAL const tr_registry *tr_game_registry(const tr_game *game);

/* A checked level file, with all those that it leads to. It never changes, so worlds may share it. */
typedef struct tr_level tr_level;

/* With a NULL path, the game mode's default level, or an empty one. An error names the file, the place and the cause.
 * Safe from any thread. */
TR_INTERNAL tr_level *tr_level_load(const tr_game *game, const char *path, tr_error *error);
/* Whether that text would load as the file at `path`, apart from the levels that it leads to. */
TR_INTERNAL tr_status tr_level_check(const tr_game *game, const char *path, const char *text, size_t size,
                                     tr_error *error);
/* Each world holds a reference of its own. */
TR_INTERNAL tr_level *tr_level_retain(tr_level *level);
TR_INTERNAL void tr_level_release(tr_level *level);

/* Worlds that run side by side give out ids from different ranges of an epoch's serials, so that no id names two
 * objects and no world's ids depend on another's. A world that uses up its range goes on in the next epoch. */
enum { TR_ID_RANGES = 4096, TR_ID_RANGE_BITS = 28 };

static inline tr_id tr_id_range_start(uint32_t epoch, uint32_t range) {
    return (tr_id)epoch << TR_ID_SERIAL_BITS | (tr_id)range << TR_ID_RANGE_BITS;
}

static inline uint32_t tr_id_range_of(tr_id id) {
    return (uint32_t)(id >> TR_ID_RANGE_BITS) % TR_ID_RANGES;
}

/* save/save.h */
typedef struct tr_save tr_save;
/* instance.h */
typedef struct tr_instance tr_instance;

/* 1 to 63 letters, digits, '-' and '_', so that it is safe in a URL and as a file's name. */
TR_INTERNAL tr_status tr_world_name_check(const char *name, tr_error *error);

typedef struct tr_world_options {
    const char *name;
    tr_level *level;
    uint64_t seed;
    tr_id last_id;               /* its ids follow this one; 0 stands for the first range of epoch 1 */
    uint64_t tick;               /* the host's latest */
    tr_save *saved;              /* or NULL. It was matched with `level` */
    const tr_instance *instance; /* or NULL. It was checked against `level`, and is copied */
    bool restores_gradually;     /* from `saved`: see tr_world_continue_restore */
} tr_world_options;

/* Spawns the game mode and the level, and begins play. It cannot fail: the game and the level are checked. */
TR_INTERNAL tr_world *tr_world_create(tr_game *game, const tr_world_options *options);
/* For a world that restores gradually: does a little more of that, as of the host's latest tick. Until it gives false,
 * the save must last, and nothing else may be done with the world. */
TR_INTERNAL bool tr_world_continue_restore(tr_world *world, uint64_t tick);
/* Its connections must have left, and be destroyed or FREE. Those who are away are logged out. */
TR_INTERNAL void tr_world_destroy(tr_world *world);
/* Its first half, which runs the last of the game's code. The jobs that this queues can then be taken. */
TR_INTERNAL void tr_world_end(tr_world *world);
/* As tr_world_destroy, for a world that will go on from its save: nobody is logged out. */
TR_INTERNAL void tr_world_destroy_saved(tr_world *world);

/* The latest that it has given out. */
TR_INTERNAL tr_id tr_world_last_id(const tr_world *world);

/* All that enters a world is a command. Commands run in the order of their list, and what one writes has taken effect
 * before the next begins. */
typedef enum tr_command_kind {
    /* Logs a FREE connection in and attaches it; or closes it with the game's reason, and fails. A player with the same
     * client id is taken over, and its old connection, if it has one, is closed as replaced. With TR_ERR_FULL the game
     * has deferred the login, and the connection is as it was: join again when the world is no longer deferring it. */
    TR_COMMAND_JOIN,
    /* For a connection that has closed, before it is destroyed. The player is waited for after a timeout, a
     * replacement, an overload or a shutdown. A connection that is not here is ignored. */
    TR_COMMAND_LEAVE,
    /* Runs what a client has sent: inputs, RPCs and replies, each as a command of its own. */
    TR_COMMAND_MESSAGES,
    /* Runs a function of the host's: an operator's write, or the result of work that was done elsewhere. */
    TR_COMMAND_RUN,
} tr_command_kind;

typedef struct tr_command {
    tr_command_kind kind;
    tr_connection *connection;
    const char *name, *options; /* for a login; either may be NULL */
    tr_status (*run)(tr_world *world, void *user);
    void *user;
} tr_command;

/* Between ticks: runs the command now, as one of the next tick's, and gives its result. */
TR_INTERNAL tr_status tr_world_execute(tr_world *world, tr_command command);

static inline bool tr_world_join(tr_world *world, tr_connection *connection, const char *name, const char *options) {
    tr_command join = {.kind = TR_COMMAND_JOIN, .connection = connection, .name = name, .options = options};
    return tr_world_execute(world, join) == TR_OK;
}

static inline void tr_world_leave(tr_world *world, tr_connection *connection) {
    tr_world_execute(world, (tr_command){.kind = TR_COMMAND_LEAVE, .connection = connection});
}

static inline tr_status tr_world_run(tr_world *world, tr_status (*run)(tr_world *world, void *user), void *user) {
    return tr_world_execute(world, (tr_command){.kind = TR_COMMAND_RUN, .run = run, .user = user});
}

/* Ends the tick's list with its players' messages, and runs them. The players' order is drawn afresh each tick, from
 * the world's seed, so that none of them always wins a tie. */
TR_INTERNAL void tr_world_receive(tr_world *world, uint64_t tick);
TR_INTERNAL void tr_world_tick(tr_world *world, uint64_t tick);
/* Tells the authority what was touched and where each player looks from, and publishes. */
TR_INTERNAL void tr_world_publish(tr_world *world);
/* The same, but with `shared_min` or more objects to compare, it stops before those. Any threads then compare each of
 * them once, which runs no game code, and one ends the publishing. If it did not stop, there are none, and ending does
 * nothing. */
TR_INTERNAL void tr_world_begin_publish(tr_world *world, uint32_t shared_min);
TR_INTERNAL uint32_t tr_world_shared_comparisons(const tr_world *world);
TR_INTERNAL void tr_world_compare(tr_world *world, uint32_t begin, uint32_t end);
TR_INTERNAL void tr_world_end_publish(tr_world *world);
/* Fewer are done before another thread has woken. */
enum { TR_SHARED_COMPARISONS_MIN = 1024, TR_COMPARISONS_PER_CHUNK = 256 };
TR_INTERNAL void tr_world_update_relevancy(tr_world *world);

/* An operator's pause: no game code runs in a tick, and inputs are discarded. */
TR_INTERNAL void tr_world_suspend(tr_world *world, bool suspended);
TR_INTERNAL bool tr_world_is_suspended(const tr_world *world);

/* Whether a player of that client id is here, or is away and waited for. */
TR_INTERNAL bool tr_world_has_player(const tr_world *world, uint64_t client_id);

TR_INTERNAL bool tr_world_is_deferring_login(const tr_world *world, uint64_t client_id);
/* Its last visit waits for its jobs to end. Until then, a join gives TR_ERR_FULL. */
TR_INTERNAL bool tr_world_is_logging_out(const tr_world *world, uint64_t client_id);

/* Whether its last tick had nothing to do. */
TR_INTERNAL bool tr_world_is_idle(const tr_world *world);
/* Rises whenever anything that a save holds may have changed, but for the clock. */
TR_INTERNAL uint64_t tr_world_change_count(const tr_world *world);
/* How many ticks of game time have passed since the time dilation last changed. */
TR_INTERNAL uint64_t tr_world_clock_ticks(const tr_world *world);

/* Whether game code has asked for a checkpoint since the last began. */
TR_INTERNAL bool tr_world_wants_checkpoint(const tr_world *world);
TR_INTERNAL void tr_world_begin_checkpoint(tr_world *world);
/* Tells those who had asked before it began. */
TR_INTERNAL void tr_world_end_checkpoint(tr_world *world, bool is_durable);

typedef struct tr_transfer {
    uint64_t client_id;
    const char *world, *options; /* `options` may be NULL */
    bool is_admitted;            /* tr_world_admit_player has asked PreLogin already */
} tr_transfer;

/* The moves that the game has asked for, oldest first. The texts last until the next is taken. */
TR_INTERNAL uint32_t tr_world_count_transfers(const tr_world *world);
TR_INTERNAL bool tr_world_take_transfer(tr_world *world, tr_transfer *wanted);
/* Between ticks. If `to` accepts the player, it is logged out of `from` and into `to` at once. Its connection, if it
 * has one, is then LEAVING: join it to `to` when it is FREE, and make it leave `to` if it closes. If `to` refuses, or
 * is NULL, the player stays and the game of `from` hears why. If `to` defers the login, or the player waits for
 * its jobs, this gives TR_ERR_FULL and the move is asked for again. */
TR_INTERNAL tr_status tr_world_transfer_player(tr_world *from, tr_world *to, const tr_transfer *wanted,
                                               tr_error *error);
/* The first half of that alone, for one of a party: whether PreLogin of `to` accepts the player. */
TR_INTERNAL tr_status tr_world_admit_player(tr_world *from, tr_world *to, const tr_transfer *wanted, tr_error *error);
/* Logs a player out, connected or away. */
TR_INTERNAL void tr_world_remove_player(tr_world *world, uint64_t client_id, tr_logout_reason reason);
/* Of those who are here or away. False past the last. */
TR_INTERNAL bool tr_world_player_at(const tr_world *world, uint32_t index, uint64_t *client_id);

TR_INTERNAL tr_authority *tr_world_authority(const tr_world *world);
/* Ids for references, for JSON and saves. An unknown id is an error. */
TR_INTERNAL const tr_links *tr_world_links(const tr_world *world);
/* An actor's or component's slot in the authority; 0 if it does not replicate. */
TR_INTERNAL tr_net_index tr_net_of(const void *object);
/* Zeroed for a connection that is not here. */
TR_INTERNAL tr_player_ids tr_world_player_ids(const tr_world *world, const tr_connection *connection);
TR_INTERNAL tr_input_stats tr_world_input_stats(const tr_world *world, const tr_connection *connection);

/* Whether tr_world_spawn takes the class, and why not. */
TR_INTERNAL tr_status tr_class_check_spawnable(const tr_class *cls, tr_error *error);
/* Whether the world would act on this value of an actor's property, and why not: it undoes a cycle of owners or
 * attachments. For checking an outside write before making it. */
TR_INTERNAL tr_status tr_actor_check_write(const tr_actor *actor, const tr_property *property, const void *value,
                                           tr_error *error);
/* Whether the world needs it, as it does its game mode, so that tr_actor_destroy would refuse. */
TR_INTERNAL bool tr_actor_is_essential(const tr_actor *actor);

typedef struct tr_world_stats {
    uint32_t actors, components, ticking, timers;
    uint32_t players, players_away;
    uint64_t spawned, destroyed;
} tr_world_stats;

TR_INTERNAL tr_world_stats tr_world_get_stats(const tr_world *world);
