/* A world as bytes, and back. docs/operations/storage.md gives the format. Nothing here writes a file. */
#pragma once

#include "base/export.h"
#include "server/world/hosting.h"

enum { TR_SAVE_SIZE_MAX = INT32_MAX };

/* The description that saves and stored players carry: every class, and the types that those need. */
void tr_save_describe_game(const tr_game *game, tr_string *out);

/* What is worked out once for a game: its description, and how each class is saved. */
typedef struct tr_save_plan tr_save_plan;

TR_INTERNAL tr_save_plan *tr_save_plan_create(const tr_game *game);
TR_INTERNAL void tr_save_plan_destroy(tr_save_plan *plan);

/* Between ticks. It changes nothing and takes no lock but the allocator's, so a forked child may call it. */
TR_INTERNAL void tr_save_write(const tr_save_plan *plan, const tr_world *world, tr_string *out);

typedef struct tr_save_options {
    const tr_game *game;
    tr_level *level;
    bool level_was_given; /* or else a saved level that it does not lead to is read from its own file */
    float rejoin_s;       /* the least time that the save's players are waited for */
} tr_save_options;

/* Checks a save and matches it with a game. The bytes must outlive it. It fails with TR_ERR_INVALID for damage and
 * TR_ERR_VERSION for a later version. Safe from any thread. */
TR_INTERNAL tr_save *tr_save_read(const tr_save_options *options, tr_bytes bytes, tr_error *error);
TR_INTERNAL void tr_save_destroy(tr_save *save);

/* What has no place in this game and would be dropped, a line each. NULL past the last. */
TR_INTERNAL const char *tr_save_loss(const tr_save *save, uint32_t index);
/* No id that it holds is higher. The restored world must give out only higher ones. */
TR_INTERNAL tr_id tr_save_last_id(const tr_save *save);
/* For a world that stayed idle after it was saved: its tr_world_clock_ticks at the later moment. */
TR_INTERNAL void tr_save_set_clock_ticks(tr_save *save, uint64_t ticks);
/* Sets the level and the save, which must last until the world is made. */
TR_INTERNAL void tr_save_fill_options(tr_save *save, tr_world_options *options);
