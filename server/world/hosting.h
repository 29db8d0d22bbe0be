/* What a daemon, or a test, does with worlds. Nothing here touches a socket or a clock, and only tr_level_load a file.
 *
 * A tick, with the same rising number in every world:
 *
 *     tr_connection_dispatch(connection, tick, tr_world_is_suspended(world))   each of its connections
 *     tr_world_tick, tr_world_publish
 *     tr_connection_query_interest                                                     each; any thread
 *     tr_authority_update_relevancy(tr_world_authority(world))
 *     tr_connection_write                                                      each; any thread
 *
 * Different worlds may take those steps on different threads. Everything else happens between ticks. */
#pragma once

#include <troupe/world.h>

#include "replication/authority/connection.h"
#include "replication/prediction/input.h"

/* A loaded module, and what all of its worlds share. */
typedef struct tr_game tr_game;

/* game.KEY=VALUE, without the "game.". The key is "mode", or a property of a game mode class. */
typedef struct tr_game_setting {
    const char *key, *value;
} tr_game_setting;

typedef struct tr_game_options {
    const tr_registry *registry; /* outlives the game */
    const char *folder;          /* the module's, where a game mode's default_level is; NULL means "." */
    uint32_t epoch;              /* of ids; from 1 to 2^24 - 1 */
    uint32_t tick_hz;
    bool check_writes;
    tr_budget collection;            /* each tick's, for a game's objects that are not actors; zeroed is no limit */
    const tr_game_setting *settings; /* copied */
    uint32_t setting_count;
    /* From any world's thread. `by_client` marks what a client can cause at will, which should be rate-limited. */
    void (*log)(void *user, const char *world, tr_log_level level, bool by_client, const char *text);
    void *user;
} tr_game_options;

/* NULL if a class cannot replicate, or a setting is unknown or out of bounds. */
tr_game *tr_game_create(const tr_game_options *options, tr_error *error);
/* After its worlds and levels. */
void tr_game_destroy(tr_game *game);
tr_schema *tr_game_schema(const tr_game *game);
const tr_registry *tr_game_registry(const tr_game *game);
/* No id that it has given out is higher. */
tr_id tr_game_last_id(const tr_game *game);
/* Between ticks, and only upwards. */
void tr_game_set_epoch(tr_game *game, uint32_t epoch);

/* A checked level file, with all those that it leads to. It never changes, so worlds may share it. */
typedef struct tr_level tr_level;

/* With a NULL path, the game mode's default level, or an empty one. An error names the file, the place and the cause.
 * Safe from any thread. */
tr_level *tr_level_load(const tr_game *game, const char *path, tr_error *error);
/* Each world holds a reference of its own. */
void tr_level_release(tr_level *level);

/* restore.h */
typedef struct tr_saved_world tr_saved_world;

typedef struct tr_world_options {
    const char *name;
    tr_level *level;
    uint64_t seed;
    uint64_t tick;               /* the daemon's latest */
    const tr_saved_world *saved; /* or NULL. It was matched with `level` */
} tr_world_options;

/* Spawns the game mode and the level, and begins play. It cannot fail: the game and the level are checked. */
tr_world *tr_world_create(tr_game *game, const tr_world_options *options);
/* Its connections must have left, and be destroyed or FREE. Those who are away are logged out. */
void tr_world_destroy(tr_world *world);

void tr_world_tick(tr_world *world, uint64_t tick);
/* Tells the authority what was touched and where each player looks from, and publishes. */
void tr_world_publish(tr_world *world);

/* An operator's pause: no game code runs in a tick, and inputs are discarded. */
void tr_world_suspend(tr_world *world, bool suspended);
bool tr_world_is_suspended(const tr_world *world);

/* Logs a FREE connection in and attaches it; or closes it with the game's reason and gives false. A player with the
 * same client id is taken over, and its old connection, if it has one, is closed as replaced. The texts may be NULL. */
bool tr_world_join(tr_world *world, tr_connection *connection, const char *name, const char *options);
/* Call it for a connection that closed, before destroying it, or to move an open one, which it detaches. The player is
 * waited for if the closure is a timeout, a replacement or an overload. It ignores a connection that is not here. */
void tr_world_leave(tr_world *world, tr_connection *connection);
/* Whether a player of that client id is here, or is away and waited for. */
bool tr_world_has_player(const tr_world *world, uint64_t client_id);
/* Ahead of a player's input: starts to fetch what finds the player, and some time later, the player so `found`. */
void tr_world_prefetch_player(const tr_world *world, uint64_t client_id, bool found);

/* A game's wish to move a player. If the world exists: tr_world_leave, wait until the connection is FREE, and
 * tr_world_join. The texts last until the player leaves or the next tick. */
typedef struct tr_transfer {
    tr_connection *connection;
    const char *world, *options;
} tr_transfer;

bool tr_world_take_transfer(tr_world *world, tr_transfer *transfer);

tr_authority *tr_world_authority(const tr_world *world);
/* Ids for references, for JSON and saves. An unknown id is an error. */
const tr_links *tr_world_links(const tr_world *world);
/* An actor's or component's slot in the authority; 0 if it does not replicate. */
tr_net_index tr_net_of(const void *object);
/* Zeroed for a connection that is not here. */
tr_player_ids tr_world_player_ids(const tr_world *world, const tr_connection *connection);
tr_input_stats tr_world_input_stats(const tr_world *world, const tr_connection *connection);

/* Whether tr_world_spawn takes the class, and why not. */
tr_status tr_class_check_spawnable(const tr_class *cls, tr_error *error);
/* Whether the world would act on this value of an actor's property, and why not: it undoes a cycle of owners or
 * attachments. For checking an outside write before making it. */
tr_status tr_actor_check_write(const tr_actor *actor, const tr_property *property, const void *value, tr_error *error);
/* Whether the world needs it, as it does its game mode, so that tr_actor_destroy would refuse. */
bool tr_actor_is_essential(const tr_actor *actor);

typedef struct tr_world_stats {
    uint32_t actors, components, ticking, timers;
    uint32_t players, players_away;
    uint64_t spawned, destroyed;
} tr_world_stats;

tr_world_stats tr_world_get_stats(const tr_world *world);
