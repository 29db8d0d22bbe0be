/* The players' part in a checkpoint, for the service of saves.
 *
 * Worlds are files and players are rows, so they commit in two phases, and the store decides:
 *
 *     drafts of worlds are synced -> rows are written -> the manifest names the commit -> COMMIT -> drafts are
 * published
 *
 * A start asks the store for the daemon's last commit, and discards a manifest that names a later one. */
#pragma once

#include "server/services/players/players.h"
#include "server/services/players/store.h"

/* What a manifest says of the players. Its `daemon` is empty if the game keeps none. */
typedef struct tr_commit_mark {
    tr_random_id daemon;
    uint64_t number;
} tr_commit_mark;

/* At the start. */
tr_commit_mark tr_player_commit_last(const tr_player_store *self);
tr_status tr_player_commit_go_back(tr_player_store *self, uint64_t number, tr_error *error);

/* Whether someone waits for a checkpoint, or a player who has left is still to be written. */
bool tr_player_commit_is_due(const tr_player_store *self);
/* Between ticks. Gives whether any player may have changed. `undo_depth` is how many checkpoints are kept. The last of
 * a daemon's life waits a while for a store that is down. */
bool tr_player_commit_begin(tr_player_store *self, uint32_t undo_depth, bool is_last);
/* At the same moment, perhaps in a forked child: appends the rows that have changed. */
void tr_player_commit_encode(const tr_player_store *self, tr_string *out);

/* These three block, on any thread. One of the other two follows a successful first. */
tr_status tr_player_commit_prepare(tr_player_store *self, const tr_string *encoded, tr_commit_mark *mark,
                                   tr_error *error);
void tr_player_commit_abort(tr_player_store *self);
/* If the connection fails, it asks until it knows the outcome. It gives up only when the daemon stops, with
 * TR_ERR_TIMEOUT; any other error means that nothing was committed. */
tr_status tr_player_commit_finish(tr_player_store *self, tr_error *error);

/* On the loop, whatever happened. */
void tr_player_commit_end(tr_player_store *self, const tr_write_result *result);
