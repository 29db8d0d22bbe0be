/* Keeps players' data in a store: loads it before a login, commits it with each checkpoint, and lets go of it after the
 * logout. The service starts before that of saves. Call these on the host's loop. */
#pragma once

#include "server/host/host.h"
#include "server/host/write_result.h"
#include "server/services/players/row_filter.h"
#include "server/world/player_slots.h"

extern const tr_service tr_player_service;

typedef struct tr_player_store tr_player_store;

/* NULL if the game has no PlayerDataClass. */
tr_player_store *tr_host_player_store(const tr_host *host);

typedef struct tr_player_store_stats {
    bool is_shared, is_up;
    uint32_t held, loading;
    uint64_t rows_written, logins_refused;
} tr_player_store_stats;

tr_player_store_stats tr_player_store_get_stats(const tr_player_store *self);

/* For operators */

typedef enum tr_hold_state {
    TR_HOLD_LOADING,
    TR_HOLD_READY,
    TR_HOLD_UNREADABLE, /* it is held, but its row does not fit the game */
} tr_hold_state;

/* Has this daemon hold a player, online or not, for the next few ticks at least. If that is TR_HOLD_LOADING, the waiter
 * hears when to ask again, or that another daemon has the player, or that the store does not answer. If it is
 * TR_HOLD_UNREADABLE, `error` says why. */
tr_hold_state tr_player_store_hold(tr_player_store *self, uint64_t client_id, tr_waiter waiter, tr_error *error);
/* For a player that is held: logs it out, and gives it a newcomer's data. The next checkpoint deletes its rows. */
void tr_player_store_erase(tr_player_store *self, uint64_t client_id);
/* Asks for a checkpoint. */
void tr_player_store_commit(tr_player_store *self, tr_waiter waiter);

typedef struct tr_player_query {
    tr_row_filter filter; /* its name lasts until `done` */
    /* Called once, later. It takes the reference to `players`, an array, which is NULL after an error. */
    void (*done)(void *user, json_t *players, const tr_error *error);
    void *user;
} tr_player_query;

/* Reads what is stored, without holding anyone. */
void tr_player_store_query(tr_player_store *self, tr_player_query query);
