/* The daemon's two services that keep things on the disk: saves and replays. Call these on its loop. */
#pragma once

#include "server/daemon/daemon.h"

extern const tr_service tr_save_service, tr_replay_service;

/* What became of a file. Without an error it is durable. */
typedef struct tr_stored {
    tr_error error;
    const char *path;
    uint64_t tick, bytes;
} tr_stored;

/* Called exactly once, and never before the function that took it has returned. */
typedef struct tr_waiter {
    void (*done)(void *user, const tr_stored *stored);
    void *user;
} tr_waiter;

typedef TR_VECTOR(tr_waiter) tr_waiters;

/* Tells them all, and frees the list. */
static inline void tr_waiters_tell(tr_waiters *waiters, const tr_stored *stored) {
    for (uint32_t i = 0; i < waiters->count; i++) waiters->items[i].done(waiters->items[i].user, stored);
    tr_vector_free(waiters);
}

/* saves.c */

/* Whether the worlds that a start would open could load their saves. It needs only the game and its level. */
tr_status tr_saves_check(tr_daemon *daemon, tr_error *error);
/* Has a new world open again at each start, until it is closed. "" is the daemon's own level. */
void tr_saves_enrol(tr_daemon *daemon, const tr_world *world, const char *level_file);
/* Opens those worlds. */
tr_status tr_saves_reopen(tr_daemon *daemon, tr_error *error);
/* Saves the world as it is now, or later. TR_ERR_STATE if saving is switched off. */
tr_status tr_saves_request(tr_daemon *daemon, const tr_world *world, tr_waiter waiter, tr_error *error);
/* Takes the waiter, and returns true, if a closed world of that name is still being saved. It cannot open until then.
 */
bool tr_saves_await_closed(tr_daemon *daemon, const char *name, tr_waiter waiter);

/* recorder.c */

/* The waiter hears when the file exists. TR_ERR_EXISTS if the world is being recorded. */
tr_status tr_replay_start(tr_daemon *daemon, tr_world *world, tr_waiter waiter, tr_error *error);
/* The waiter hears when the file is whole. TR_ERR_STATE if the world is not being recorded. */
tr_status tr_replay_stop(tr_daemon *daemon, const tr_world *world, tr_waiter waiter, tr_error *error);
