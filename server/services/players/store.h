/* The tables of a player store, and all that is done to them. docs/game/online.md describes them. All of this blocks.
 *
 * A daemon holds a player while the player is in its memory, and renews one lease for all that it holds. Fencing keeps
 * a daemon that was cut off from writing: whoever takes a player from it first raises its incarnation, and every commit
 * checks its own incarnation under the lock of the same row. That fences the whole daemon, as it must: the player may
 * have traded with anyone there since the last commit. */
#pragma once

#include "server/services/players/row_filter.h"
#include "server/services/players/sql.h"
#include "server/world/save/player_codec.h"

enum { TR_STORE_VERSION = 1, TR_STORE_BATCH_MAX = 256 };

/* 16 random bytes in hexadecimal. */
typedef struct tr_random_id {
    char text[33];
} tr_random_id;

tr_random_id tr_random_id_make(void);
bool tr_random_id_is_valid(const char *text);

typedef TR_VECTOR(uint64_t) tr_client_ids;

typedef struct tr_stored_schema {
    tr_description_hash hash;
    tr_string description;
} tr_stored_schema;

typedef struct tr_store {
    tr_sql sql;
    tr_random_id daemon;
    uint64_t incarnation;
    uint32_t lease_s;
    TR_VECTOR(tr_stored_schema) schemas; /* of every row that has been read */
} tr_store;

/* Its texts are owned. */
typedef struct tr_player_row {
    uint64_t client_id, saved_ms;
    char *name, *hash, *class_name;
    char *json; /* NULL if there is no such row */
} tr_player_row;

typedef TR_VECTOR(tr_player_row) tr_player_rows;

void tr_player_row_free(tr_player_row *row);
void tr_player_rows_free(tr_player_rows *rows);
void tr_store_free(tr_store *store);

/* store_tables.c */

/* Creates the tables if there are none, and gives the store's id. */
tr_status tr_store_open(tr_store *store, tr_random_id *id, tr_error *error);
/* The same without creating anything. TR_ERR_NOT_FOUND if there are no tables. */
tr_status tr_store_identify(tr_store *store, tr_random_id *id, tr_error *error);
/* Begins a new incarnation of `daemon`, which keeps what the last one held, and gives the number of its last commit.
 * `name` tells an operator where it runs. */
tr_status tr_store_register(tr_store *store, const char *name, const tr_player_codec *codec, uint64_t *commit,
                            tr_error *error);
/* Copies the players, and this daemon's commit number. A player that `to` has already stays as it is there. */
tr_status tr_store_copy(tr_store *from, tr_store *to, uint64_t *copied, uint64_t *passed_over, tr_error *error);

/* store_holds.c */

/* Inside a transaction, this locks the daemon's row until the end. It latches TR_ERR_DENIED if the daemon is fenced. */
void tr_store_renew_lease(tr_store *store);
/* Renews the lease, and lists the players whose logins wait at another daemon. TR_ERR_DENIED if it is fenced. */
tr_status tr_store_heartbeat(tr_store *store, tr_client_ids *wanted, tr_error *error);
/* Ends the lease, so that others may take the players at once. */
tr_status tr_store_sign_off(tr_store *store, tr_error *error);

typedef struct tr_claim {
    uint64_t client_id;
    bool asks_holder;   /* to log the player out */
    bool may_take_over; /* from a holder whose lease has run out */

    /* The result. */
    bool is_granted, has_lease_expired;
    char holder[160];
    tr_player_row row;
} tr_claim;

/* At most TR_STORE_BATCH_MAX. After an error some may be held all the same. */
tr_status tr_store_acquire(tr_store *store, tr_claim *claims, uint32_t count, tr_error *error);
tr_status tr_store_release(tr_store *store, const tr_client_ids *ids, tr_error *error);
tr_status tr_store_list_held(tr_store *store, tr_client_ids *ids, tr_error *error);

/* store_rows.c */

/* In the order of the table's key. */
tr_status tr_store_select(tr_store *store, const tr_row_filter *filter, tr_player_rows *rows, tr_error *error);
/* The columns of a row, for a SELECT from `troupe_players p`; and the row from them. */
#define TR_ROW_COLUMNS "p.client_id, p.saved_ms, p.name, p.schema_hash, p.class, p.data"
enum { TR_ROW_COLUMN_COUNT = 6 };
tr_player_row tr_store_take_row(const tr_store *store, uint32_t row);
/* Adds to `schemas` the one that wrote the row. */
void tr_store_fetch_schema(tr_store *store, const tr_player_row *row);
/* Adds "('1', '2')", or "(NULL)", which matches nothing. */
void tr_store_add_ids(tr_store *store, const uint64_t *ids, uint32_t count);

typedef struct tr_row_change {
    uint64_t client_id;
    bool erases;             /* all that is stored about the player, before any write */
    bool keeps_original;     /* for good: this write drops some of it */
    const char *name, *json; /* NULL to write nothing */
} tr_row_change;

typedef struct tr_store_commit {
    uint64_t number;
    const char *hash, *class_name;
    const tr_row_change *changes;
    uint32_t count;
    uint32_t undo_depth; /* how many commits can be undone */
} tr_store_commit;

/* Writes in a transaction, and leaves it open. TR_ERR_DENIED if the daemon is fenced. */
tr_status tr_store_prepare(tr_store *store, const tr_store_commit *commit, tr_error *error);
/* After an error it may have been committed all the same: ask tr_store_last_commit. */
tr_status tr_store_end(tr_store *store, bool commits, tr_error *error);
/* It waits for a transaction of this daemon's that the database is still finishing. */
tr_status tr_store_last_commit(tr_store *store, uint64_t *commit, tr_error *error);
/* Undoes this daemon's commits after that one, but for players that another daemon has had since. */
tr_status tr_store_undo(tr_store *store, uint64_t commit, tr_error *error);
