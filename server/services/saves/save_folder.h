/* One world's folder of numbered saves. All of this blocks. */
#pragma once

#include "base/file.h"
#include "server/host/log.h"
#include "server/world/save/save.h"

/* Writes the next save, durably, and then removes all but the newest `keep`. Gives the file's name. */
tr_status tr_shelf_store(const char *folder, const tr_string *bytes, uint32_t keep, tr_file_name *path,
                         tr_error *error);

typedef struct tr_shelf_options {
    const char *folder, *world;
    const tr_game *game;
    tr_level *level;
    bool accepts_loss;
    bool only_checks; /* it changes no file, even if it succeeds */
    tr_log *log;
} tr_shelf_options;

typedef struct tr_shelved_save {
    tr_save *save; /* NULL if the world has never been saved */
    char *bytes;
} tr_shelved_save;

/* Gives the newest save that is whole, and sets aside the damaged ones after it. A failure changes no file. */
tr_status tr_shelf_load(const tr_shelf_options *options, tr_shelved_save *loaded, tr_error *error);
void tr_shelved_save_free(tr_shelved_save *loaded);
