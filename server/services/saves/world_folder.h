/* One world's folder of numbered saves. All of this blocks.
 *
 * A save is first a draft, which no world is restored from. It is published once its checkpoint is committed. */
#pragma once

#include "base/file.h"
#include "server/host/log.h"
#include "server/world/save/save.h"

tr_file_name tr_save_path(const char *folder, uint64_t number);

/* The draft is durable only after tr_draft_sync, so that the disk can work on many at once. */
tr_status tr_draft_write(const char *folder, uint64_t number, const tr_string *bytes, tr_error *error);
tr_status tr_draft_sync(const char *folder, uint64_t number, tr_error *error);
void tr_draft_remove(const char *folder, uint64_t number);
/* It is no error that there is no such draft. Durable after tr_world_folder_prune. */
tr_status tr_draft_publish(const char *folder, uint64_t number, tr_error *error);
/* Removes the drafts, and all but the newest `keep` saves. */
tr_status tr_world_folder_prune(const char *folder, uint32_t keep, tr_error *error);

/* TR_ERR_INVALID if it is damaged, TR_ERR_NOT_FOUND if it is not there. A whole one goes to `kept`, which is empty or
 * NULL. */
tr_status tr_save_verify(const char *folder, uint64_t number, tr_string *kept, tr_error *error);
/* Keeps a save for good, under a name that no world is restored from. */
tr_status tr_save_roll_back(const char *folder, uint64_t number, tr_error *error);

typedef struct tr_load_options {
    const char *folder, *world;
    tr_save_options save;
    bool accepts_loss;
    bool only_checks; /* it changes no file, even if it succeeds */
    tr_log *log;
    tr_string
        *read; /* NULL, or what tr_save_verify kept of the save `read_number`. It is taken if that one is loaded */
    uint64_t read_number;
} tr_load_options;

typedef struct tr_loaded_save {
    tr_save *save; /* NULL if the world has never been saved */
    char *bytes;
    uint64_t number;
    uint64_t last_number; /* no file has a higher one */
} tr_loaded_save;

/* Gives the newest save that is whole, and sets aside the damaged ones after it. A failure changes no file. */
tr_status tr_world_folder_load(const tr_load_options *options, tr_loaded_save *loaded, tr_error *error);
void tr_loaded_save_free(tr_loaded_save *loaded);
