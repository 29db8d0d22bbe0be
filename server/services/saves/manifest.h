/* The files that say which saves make up each checkpoint, and the recovery from them. All of this blocks. */
#pragma once

#include "server/host/log.h"
#include "server/services/saves/checkpoint.h"

/* The checkpoint is committed once this returns, unless it names a commit of players that is still to come. */
tr_status tr_manifest_write(const char *saves, const tr_checkpoint *checkpoint, tr_error *error);
tr_status tr_manifest_remove(const char *saves, uint64_t number, tr_error *error);
tr_status tr_manifests_prune(const char *saves, uint32_t keep, tr_error *error);

/* Makes the newest save in every world's folder one of the same checkpoint, and gives that; its number is 0 if there is
 * none. It is the last that was committed, unless one of its saves is damaged and an earlier one is whole. Then the
 * players go back too. `players` may be NULL. */
tr_status tr_manifests_recover(const char *saves, tr_player_store *players, tr_log *log, tr_checkpoint *recovered,
                               tr_error *error);
