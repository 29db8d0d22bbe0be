/* The state of the players service, for the files of this folder alone. */
#pragma once

#include <stdatomic.h>

#include "server/services/players/commit.h"

typedef struct tr_row_digest {
    uint8_t bytes[16];
} tr_row_digest;

/* A player that this daemon holds, or wants to.
 *
 *     a login, or an operator          granted
 *     -----------------------> LOADING -------> READY or UNREADABLE
 *                                 '----------------'------> released, once nobody needs it and all of it is committed
 */
typedef struct tr_hold {
    uint64_t client_id;
    tr_hold_state state;
    tr_player_slot *slot; /* when READY */
    tr_error *problem;    /* when UNREADABLE */

    uint64_t since_ns;
    bool is_claiming;       /* a job has it */
    bool is_elsewhere;      /* as of the last answer */
    uint64_t next_claim_ns; /* 0 until the store has been asked */
    uint64_t take_over_ns;  /* when its holder may be fenced; 0 while that one's lease runs */
    tr_waiters operators;
    uint64_t pinned_until_ns;

    tr_row_digest stored;
    bool erases, keeps_original; /* with the next commit */
    bool is_committing, is_erasing;
} tr_hold;

/* What a worker does for the loop in one go. */
typedef struct tr_store_job {
    uv_work_t work;
    bool is_running, renews;
    tr_client_ids releases, wanted;
    TR_VECTOR(tr_claim) claims;
    tr_player_query query; /* if it has `done` */
    tr_player_rows rows;
    tr_error error;
} tr_store_job;

/* The commit that is under way. */
typedef struct tr_player_commit {
    TR_VECTOR(tr_row_change) changes; /* their texts are the checkpoint's */
    TR_VECTOR(tr_row_digest) digests;
    uint32_t undo_depth, timeout_s;
    bool is_last, is_durable;
    uint64_t began_ns, next_ns; /* the earliest at which a logout asks for another */
    tr_waiters waiting, committing;
} tr_player_commit;

struct tr_player_store {
    tr_host *host;
    tr_player_slots *slots;
    tr_player_codec *codec;
    /* Two connections, so that a commit and a login do not wait for each other's round trips. */
    tr_store requests, commits;
    uint64_t last_commit;
    tr_player_store_stats stats;
    tr_error start_error;
    bool has_started;
    bool has_leavers, is_wanted; /* a player who has left is still to be committed; another daemon waits for one */
    bool is_in_doubt;            /* about a commit, so there can be no other before the next start */
    atomic_bool is_stopping, is_fenced;

    TR_VECTOR(tr_hold *) holds;
    tr_u64_map hold_by_client_id;
    tr_client_ids releases;
    TR_VECTOR(tr_player_query) queries;
    uint64_t next_renewal_ns, next_job_ns, next_sweep_ns;
    tr_store_job job;
    tr_player_commit commit;
};

/* open.c. These block. */

/* Connects to the store that the settings name, if that is the one that the data folder belongs with. */
tr_status tr_player_store_open(tr_player_store *self, tr_error *error);
/* For --check: whether every stored player fits the game. */
tr_status tr_player_store_check(tr_player_store *self, tr_error *error);

/* holds.c */

tr_hold *tr_holds_find(const tr_player_store *self, uint64_t client_id);
/* Finds or adds. */
tr_hold *tr_holds_get(tr_player_store *self, uint64_t client_id);
void tr_holds_remove(tr_player_store *self, tr_hold *hold);
/* Acts on the store's answer, and frees its row. */
void tr_holds_apply_claim(tr_player_store *self, tr_hold *hold, tr_claim *claim);
/* Gives up on what has waited too long, and releases what nobody needs. */
void tr_holds_sweep(tr_player_store *self, uint64_t now_ns);
tr_status tr_holds_prepare_login(void *state, const tr_session *session, tr_error *error);
void tr_holds_fail_operators(tr_hold *hold, const tr_error *error);
/* Into data that has its defaults. The row was read through `requests`. */
tr_status tr_player_store_decode(tr_player_store *self, const tr_player_row *row, tr_player_data *data,
                                 tr_error *error);

/* jobs.c */

/* Starts a job, if there is work and none is running. */
void tr_store_jobs_advance(tr_player_store *self, uint64_t now_ns);
void tr_store_jobs_fail_queries(tr_player_store *self, const tr_error *error);
/* For TR_ERR_DENIED from the store: the daemon stops, and saves nothing more. */
void tr_player_store_stop_fenced(tr_player_store *self, const tr_error *error);
