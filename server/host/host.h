/* A host runs one game's worlds for its sessions. This is all that a service, such as the admin API, knows of it.
 *
 * One libuv loop owns a host, and a whole tick runs inside one of that loop's callbacks. So any other callback on the
 * loop runs between ticks, and may call these functions, but must not block. */
#pragma once

#include <uv.h>

#include "base/clock.h"
#include "server/host/game_loader.h"
#include "server/host/stats.h"

#define TR_SHUTDOWN_REASON "the server is shutting down"

enum { TR_WORLDS_MAX = TR_ID_RANGES };

typedef struct tr_host tr_host;

typedef struct tr_hosted_world {
    tr_world *world;
    tr_session_list sessions; /* of its players, in order of arrival */
    bool is_closing;          /* once it has been saved */
    bool is_hidden;           /* while it opens or closes: it is not found by name, so no player enters */
    bool is_evicting;         /* an instance that sends its players home, and then closes */
} tr_hosted_world;

typedef TR_VECTOR(tr_hosted_world *) tr_hosted_world_list;

/* A part that lives beside the tick. The daemon's main.c lists them. Any hook may be NULL. */
typedef struct tr_service {
    /* For --check, in place of all the others. Only the settings and the game are loaded, and nothing may be written.
     */
    tr_status (*check)(tr_host *host, tr_error *error);
    /* The game is loaded and the socket bound, but no world is open yet. `*state` goes to the other hooks. */
    tr_status (*start)(tr_host *host, void **state, tr_error *error);
    /* It may change what the world is to be made from. An error keeps it from opening. */
    tr_status (*world_opening)(void *state, tr_world_options *options, tr_error *error);
    /* An error closes the world again. */
    tr_status (*world_opened)(void *state, tr_hosted_world *hosted, tr_error *error);
    /* The worlds of the settings are open, and the first tick is still to come. It may open more. The last service
     * hears first, so that those on which it depends find all of them open. */
    tr_status (*worlds_opened)(void *state, tr_error *error);
    void (*world_closing)(void *state, tr_hosted_world *hosted);
    /* After that, the last of its game code has run. Its jobs can still be taken, and then it is freed. */
    void (*world_ended)(void *state, tr_hosted_world *hosted);
    /* A client has passed the handshake. An error turns it away, and is what it is told. */
    tr_status (*admit)(void *state, const tr_session *session, tr_error *error);
    /* The same for a client that has changed its address. */
    tr_status (*admit_address)(void *state, const tr_session *session, tr_error *error);
    /* Each tick, for a client that is ready to log in. With TR_ERR_FULL it waits; another error turns it away. */
    tr_status (*prepare_login)(void *state, const tr_session *session, tr_error *error);
    void (*after_tick)(void *state);
    /* If `start` succeeded: ticks have ended and clients have gone, but the worlds are still there. It
     * closes the service's handles; the loop then runs until those and its work are done. */
    void (*stop)(void *state);
    /* For a service that others use while they stop: the loop has ended, and the worlds have gone. */
    void (*destroy)(void *state);
} tr_service;

/* What its `start` gave. The service must be running. */
void *tr_host_service_state(const tr_host *host, const tr_service *service);

uv_loop_t *tr_host_loop(const tr_host *host);
tr_log *tr_host_log(const tr_host *host);
/* SIGHUP may change these two, so read them when they are needed. */
const tr_settings *tr_host_settings(const tr_host *host);
const tr_secrets *tr_host_secrets(const tr_host *host);
const tr_loaded_game *tr_host_game(const tr_host *host);
/* The latest that began. All worlds share it, so a player can move between them. */
uint64_t tr_host_tick(const tr_host *host);
/* From a service's `start`: the first tick follows that one. */
void tr_host_resume_at(tr_host *host, uint64_t tick);

tr_counters *tr_host_counters(const tr_host *host);
/* Sums over workers, worlds and clients. */
tr_host_stats tr_host_gather_stats(const tr_host *host);

/* Worlds */

/* In order of opening. */
const tr_hosted_world_list *tr_host_worlds(const tr_host *host);
/* "" names the first that lasts. NULL if there is none. */
tr_hosted_world *tr_host_find_world(const tr_host *host, const char *name);
/* With a NULL level, the game's own. TR_ERR_INVALID for a bad name, TR_ERR_EXISTS, or TR_ERR_LIMIT. */
tr_status tr_host_open_world(tr_host *host, const char *name, tr_level *level, tr_hosted_world **opened,
                             tr_error *error);
/* The same for an instance, unless that is NULL. With a NULL name it makes one up. Settings that do not suit the level
 * are TR_ERR_INVALID. */
tr_status tr_host_open_instance(tr_host *host, const char *name, tr_level *level, const tr_instance *instance,
                                tr_hosted_world **opened, tr_error *error);
/* The same in steps, for a world that takes many ticks to make. No world_opening hook is called for it.
 *
 * The first checks the options' name, level and instance, and fills in the rest. The name is taken, and its text must
 * last, until the second is given that same pointer. */
tr_status tr_host_reserve_world(tr_host *host, tr_world_options *options, tr_error *error);
void tr_host_end_reservation(tr_host *host, const char *name);
tr_world *tr_host_create_world(tr_host *host, tr_world_options options);
/* After an error the world is gone. */
tr_status tr_host_add_world(tr_host *host, tr_world *world, tr_hosted_world **opened, tr_error *error);
/* Whether that name is reserved, or with NULL any. */
bool tr_host_is_opening(const tr_host *host, const char *name);

/* Whether some other world lasts, and is not closing. */
bool tr_host_has_other_lasting_world(const tr_host *host, const tr_hosted_world *hosted);
/* Whether the connection of a player who has moved on has yet to let go of it. Closing it would break that. */
bool tr_host_is_being_left(const tr_host *host, const tr_hosted_world *hosted);
/* Logs its players out, and tells them that the world was closed. */
void tr_host_empty_world(tr_host *host, tr_hosted_world *hosted);
/* Empties it first. */
void tr_host_close_world(tr_host *host, tr_hosted_world *hosted);

uint32_t tr_host_epoch(const tr_host *host);
/* For ids that come from a save: worlds that open from now on give out only higher ones. It may write a file. */
tr_status tr_host_pass_ids(tr_host *host, tr_id last_id, tr_error *error);

/* Clients */

tr_sessions *tr_host_net(const tr_host *host);
/* NULL if web.listen is off. */
const tr_web *tr_host_web(const tr_host *host);
const tr_session_list *tr_host_sessions(const tr_host *host);
/* Closes its session, if it has one, and logs it out, if it is a player. */
void tr_host_remove_player(tr_host *host, uint64_t client_id, tr_close_code code, const char *reason);
/* Moves a player, connected or away, now. After an error it is where it was; with TR_ERR_FULL it will move once the
 * game has answered. `options` may be NULL. */
tr_status tr_host_transfer(tr_host *host, uint64_t client_id, const char *world, const char *options, tr_error *error);
/* Moves those of a party whom tr_party_admit has admitted to that world. */
void tr_host_move_party(tr_host *host, const tr_open_job *open, const tr_hosted_world *to);
/* Logs out of a world that was just restored those who are players of another. */
void tr_host_remove_duplicate_players(tr_host *host, tr_hosted_world *hosted);
/* Makes the moves that games have asked for, and then delivers their messages. Each tick ends with this. */
void tr_host_run_transfers(tr_host *host);
/* Fills in this host's protocol id, addresses, key and date, and its settings for whatever `options` leaves at 0. */
tr_status tr_host_mint(const tr_host *host, tr_token_options options, uint8_t token[TR_TOKEN_SIZE], tr_error *error);

/* Addresses that are learnt after the start. Each goes into server.json. */
void tr_host_set_public_address(tr_host *host, const tr_address *address);
/* The web listener is at the public address too, on this port. */
void tr_host_set_public_web_port(tr_host *host, uint16_t port);
/* From a service's `start`: the public one is still to come, so its absence is no cause for a warning. */
void tr_host_expect_public_address(tr_host *host);
void tr_host_set_admin_address(tr_host *host, const tr_address *address);

/* Stopping */

bool tr_host_takes_players(const tr_host *host);
/* It will stop once its players have left, or their time is up. */
bool tr_host_is_draining(const tr_host *host);
void tr_host_begin_draining(tr_host *host);
/* Begins a clean exit, once the running callback has returned. `reason` is what clients are told. */
void tr_host_request_stop(tr_host *host, const char *reason);
/* Something failed that the log has told of, so that even a clean exit has status 1. */
void tr_host_note_failure(tr_host *host);
