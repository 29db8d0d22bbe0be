/* A world as bytes, and back. docs/storage.md gives the format. Nothing here touches a file. */
#pragma once

#include "base/export.h"
#include "server/world/hosting.h"

enum { TR_SAVE_SIZE_MAX = INT32_MAX };

/* What is worked out once for a game: its description, and which properties each class saves. */
typedef struct tr_save_plan tr_save_plan;

TR_INTERNAL tr_save_plan *tr_save_plan_create(const tr_game *game);
TR_INTERNAL void tr_save_plan_destroy(tr_save_plan *plan);

/* Between ticks. It changes nothing and takes no lock but the allocator's, so a forked child may call it. */
TR_INTERNAL void tr_save_write(const tr_save_plan *plan, const tr_world *world, tr_string *out);

/* A save that has been checked and matched with a game. */
typedef struct tr_save tr_save;

/* The bytes must outlive it. It fails with TR_ERR_INVALID for damage and TR_ERR_VERSION for another version. If the
 * saved level is not one that `level` leads to, its file is loaded. Safe from any thread. */
TR_INTERNAL tr_save *tr_save_read(const tr_game *game, tr_level *level, tr_bytes bytes, tr_error *error);
TR_INTERNAL void tr_save_destroy(tr_save *save);

/* What has no place in this game and would be dropped, a line each. NULL past the last. */
TR_INTERNAL const char *tr_save_loss(const tr_save *save, uint32_t index);
/* No id that had been given out when it was written is higher. */
TR_INTERNAL tr_id tr_save_last_id(const tr_save *save);
/* Sets the level and the saved world, which last as long as the save. Its players get `rejoin_s` to come back. */
TR_INTERNAL void tr_save_fill_options(tr_save *save, float rejoin_s, tr_world_options *options);
