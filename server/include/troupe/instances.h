/* Worlds that a game opens for itself, such as a dungeon for one party. docs/game/instances.md has examples.
 *
 * An instance is transient unless it is asked to be saved. A transient world is in no checkpoint and leaves nothing on
 * the disk, so it ends with the daemon; its players then come back to a world that lasts. */
#pragma once

#include <troupe/jobs.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** The world that was opened, or found open. */
TSTRUCT()
typedef struct tr_opened_world {
    /** Its name, which the daemon made up if none was given. */
    TPROPERTY() tr_string name;
    /** It was open already. */
    TPROPERTY() bool was_open;
} tr_opened_world;

/* Make it with TR_OPEN. Zero is each field's default. All of it is copied. */
typedef struct tr_open_options {
    uint32_t struct_size;
    float timeout_s; /* of real time, for the level to load and for deferred logins; 30 by default */
    /* NULL makes up a new one. If a world of that name is open, that is the one, and only the party counts. */
    const char *name;
    /* A level file in the module's folder, with or without ".json". By default the daemon's own. A file is read once,
     * on a worker thread, and then kept. */
    const char *level;
    /* A struct whose members name properties of the level's game mode. They are in place before InitGame, and win over
     * the level's values and the daemon's settings. A world that comes back from its save keeps the values it had. */
    tr_value settings;

    /* The client ids of at most 1,024 players, in any of the daemon's worlds, who are to move there together. PreLogin
     * is asked about each, with `options`. If it refuses one, none moves. Those who have logged out are left out. */
    const uint64_t *party;
    const char *options;
    uint32_t party_count;

    bool is_saved;         /* it needs a name. It is then in every checkpoint, and opens from its save if it has one */
    bool stays_open;       /* when it is empty */
    float empty_timeout_s; /* how long it may be empty after its last player has left */
    float arrival_timeout_s; /* how long it waits for its first; 60 by default */

    /* May be NULL. It takes a tr_outcome, and as its answer a tr_opened_world (see jobs.h). If that is ok, the party
     * has been accepted, and moves as soon as `then` returns. */
    const tr_function *then;
    tr_value context; /* copied, and passed to `then` */
} tr_open_options;

#define TR_OPEN(...) (&(tr_open_options){.struct_size = sizeof(tr_open_options), __VA_ARGS__})

/* After this tick, opens a world and sends a party there:
 *
 *     tr_world_open(self, TR_OPEN(.level = "crypt", .party = ids, .party_count = 3));
 *
 * `self` is an actor or a component. TR_ERR_INVALID for a bad name or path, and TR_ERR_FULL if 4,096 of this world's
 * are under way. */
TR_API tr_status tr_world_open(const void *self, const tr_open_options *options);

/* The same move of a party, to a world that must be open. "" is the daemon's first. `options` and `then` may be NULL.
 */
TR_API tr_status tr_party_send_to_world(const void *self, const uint64_t *party, uint32_t party_count,
                                        const char *world, const char *options, const tr_function *then);

/** After this tick, sends an instance's players to its home, logs out those who are refused there, and closes it. It
 * fails for a world that is no instance. */
TFUNCTION(BlueprintCallable, Category="World")
TR_API tr_status tr_world_close(TPARAM(Context) tr_world *world);

/** Whether it is in no checkpoint. */
TFUNCTION(BlueprintPure, Category="World")
TR_API bool tr_world_is_transient(TPARAM(Context) tr_world *world);

/** The lasting world from which this instance was opened, directly or through transient ones. Else "", which stands
 * for the daemon's first. */
TFUNCTION(BlueprintPure, Category="World")
TR_API const char *tr_world_home(TPARAM(Context) tr_world *world);

TR_END_DECLS
