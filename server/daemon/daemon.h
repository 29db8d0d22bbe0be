/* trouped. One libuv loop owns everything here, and a whole tick runs inside one of its callbacks. So any other
 * callback on that loop runs between ticks, and may read these fields and call these functions, but must not block. */
#pragma once

#include <time.h>
#include <uv.h>

#include "base/export.h"
#include "base/thread_pool.h"
#include "server/host/data_folder.h"
#include "server/host/log.h"
#include "server/host/sessions.h"
#include "server/host/stats.h"
#include "server/host/tick_clock.h"

/* A part that lives beside the tick, such as the admin API. Each has a row in services.c. Any hook may be NULL. */
typedef struct tr_service {
    /* The game is loaded and the socket bound, but no world is open yet. `*state` goes to the other hooks. */
    tr_status (*start)(tr_daemon *daemon, void **state, tr_error *error);
    /* It may change what the world is to be made from. An error keeps it from opening. */
    tr_status (*world_opening)(void *state, tr_world_options *options, tr_error *error);
    /* An error closes the world again. */
    tr_status (*world_opened)(void *state, tr_hosted_world *hosted, tr_error *error);
    void (*world_closing)(void *state, tr_hosted_world *hosted);
    /* A client has passed the handshake. An error turns it away, and is what it is told. */
    tr_status (*admit)(void *state, const tr_peer *peer, tr_error *error);
    void (*after_tick)(void *state);
    /* The last hook, if `start` succeeded: ticks have ended, and worlds and players are still there. It closes the
     * service's handles; the loop then runs until those and its work are done. */
    void (*stop)(void *state);
} tr_service;

typedef struct tr_running_service {
    const tr_service *hooks;
    void *state;
} tr_running_service;

/* What each thread of the pool has to itself. */
typedef struct tr_worker {
    tr_writer *writer;
    tr_outbox *outbox;
} tr_worker;

typedef struct tr_ticker tr_ticker;
typedef struct tr_intake tr_intake;

struct tr_daemon {
    uv_loop_t loop;
    tr_log *log;
    tr_settings settings; /* SIGHUP may change these two, so read them when they are needed */
    tr_secrets secrets;
    bool ready;
    bool has_failed; /* at something that the log has told of, so that even a clean exit has status 1 */
    bool draining;   /* it will stop once its players have left, or their time is up */

    tr_game *game;
    struct tr_graph_set *graphs;
    tr_string graph_folder;
    uint64_t graph_stamp; /* of that folder, when the graphs were first read */
    tr_level *level;      /* of worlds that are given no other */
    uint32_t epoch;
    uint64_t seed;
    TR_VECTOR(tr_hosted_world *) worlds; /* in order of opening */
    tr_peer_list peers;                  /* by place, as of the last sort */
    tr_peer_list peer_in_slot;

    tr_udp *udp;
    tr_netcode_server *netcode;
    uint64_t arrival_ns;              /* of the datagram that netcode is acting on */
    tr_address_list public_addresses; /* what tokens name */
    tr_address admin_address;         /* the admin service sets it when it starts, for server.json */

    tr_tick_clock cadence;
    tr_counters counters;
    tr_thread_pool *pool;
    TR_VECTOR(tr_worker) workers;
    tr_intake *intake;
    tr_ticker *ticker;
    char *huge_pages_end; /* NULL if they are off */

    TR_VECTOR(tr_running_service) services;
    tr_invocation invocation;
    int lock;
};

static inline bool tr_daemon_takes_players(const tr_daemon *daemon) {
    return daemon->ready && !daemon->draining;
}

static inline uint64_t tr_unix_s(void) {
    return (uint64_t)time(NULL);
}

/* Fills in this daemon's protocol id, addresses, key and date, and its settings for whatever `options` leaves at 0. */
tr_status tr_daemon_mint(const tr_daemon *daemon, tr_token_options options, uint8_t token[TR_TOKEN_SIZE],
                         tr_error *error);
#define TR_SHUTDOWN_REASON "the server is shutting down"

/* Begins a clean exit, once the running callback has returned. `reason` is what clients are told. */
void tr_daemon_request_stop(tr_daemon *daemon, const char *reason);

/* All of the program. Returns its exit status. */
TR_INTERNAL int tr_daemon_main(int argc, char **argv);
