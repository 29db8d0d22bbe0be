/* The state of the saves service, for the files of this folder alone. */
#pragma once

#include "base/u64_map.h"
#include "server/services/saves/checkpoint.h"
#include "server/services/saves/saves.h"
#include "server/services/saves/world_folder.h"

typedef enum tr_save_stage {
    TR_STAGE_OPENING, /* its open.json is being written, and it is in no checkpoint yet */
    TR_STAGE_OPEN,
    TR_STAGE_PROBING, /* it is to close, but its players stay until a checkpoint has shown that the disk works */
    TR_STAGE_EMPTIED, /* it closes with its next save */
} tr_save_stage;

typedef struct tr_kept_world {
    tr_hosted_world *hosted;
    tr_save_stage stage;
    char *level_file;   /* as in its open.json; NULL if it has none */
    bool was_suspended; /* before it was emptied */

    uint64_t last_number; /* no file in its folder has a higher one */
    uint64_t save;        /* the one that it has not changed since, or 0 */
    uint64_t written_in;  /* that save's checkpoint */
    uint64_t change_count;

    tr_string prepared;      /* its save, made ahead of the next checkpoint; or empty */
    uint64_t prepared_count; /* its change count then */

    uint32_t entry;                       /* in the checkpoint that is being stored, or TR_NONE */
    tr_waiters waiting, storing, closing; /* for the next checkpoint, for that one, and for the world's end */
} tr_kept_world;

typedef struct tr_opening_world tr_opening_world;

typedef struct tr_saves {
    tr_host *host;
    tr_file_name folder;
    tr_save_plan *plan;       /* NULL if saving is off */
    tr_player_store *players; /* NULL if the game keeps no player data */
    TR_VECTOR(tr_kept_world *) worlds;

    tr_checkpoint recovered; /* until its worlds are open */
    tr_loaded_save opening;  /* from world_opening to world_opened */
    TR_VECTOR(tr_opening_world *) restoring;

    tr_checkpoint checkpoint; /* the one that a worker is storing, if `is_storing` */
    uv_work_t work;
    tr_error error;
    uint32_t keep;
    uint64_t last_number, began_ns, held_ns;
    uint32_t worlds_opening;
    bool is_storing, is_last, has_ticked, stopped;
} tr_saves;

/* open_close.c */

tr_status tr_saves_check(tr_host *host, tr_error *error);
tr_status tr_saves_world_opening(void *state, tr_world_options *options, tr_error *error);
tr_status tr_saves_world_opened(void *state, tr_hosted_world *hosted, tr_error *error);
tr_status tr_saves_worlds_opened(void *state, tr_error *error);
void tr_saves_world_closing(void *state, tr_hosted_world *hosted);
/* They point to `folder`, which this fills in, and to `world`. */
tr_load_options tr_saves_load_options(const tr_host *host, const char *world, tr_level *level, tr_file_name *folder);
/* Has a world that was just opened open again at each start. It is hidden until that is durable, and closed if that
 * fails. */
void tr_saves_keep_open(tr_saves *self, tr_hosted_world *hosted, const char *level_file, tr_waiter waiter);
tr_kept_world *tr_saves_find(const tr_saves *self, const tr_hosted_world *hosted);
/* After a checkpoint that held a world which is to close. `kept` may be gone on return. */
void tr_saves_advance_closing(tr_saves *self, tr_kept_world *kept, const tr_write_result *result);

/* opening.c */

/* After each tick. */
void tr_saves_continue_restores(tr_saves *self);
void tr_saves_abandon_restores(tr_saves *self);

/* unsaved.c */

bool tr_saves_unsaved_wants_checkpoint(const tr_saves *self);
void tr_saves_unsaved_begin_checkpoint(const tr_saves *self);
void tr_saves_unsaved_end_checkpoint(const tr_saves *self);

/* saves.c */

/* Once the service has stopped: takes the last checkpoint when no work is left, and after that frees `self`. */
void tr_saves_advance_stop(tr_saves *self);
