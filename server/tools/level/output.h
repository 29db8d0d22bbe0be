/* The level file that an import makes, and its folder of meshes. */
#pragma once

#include "server/tools/level/import.h"

/* Any level's JSON, with its version and keys checked. */
tr_status tr_level_file_read(const char *path, json_t **json, tr_error *error);

typedef struct tr_level_output {
    const char *path;
    json_t *earlier; /* what was there, or NULL */
    tr_string mesh_folder, text;
    size_t actors_kept; /* written by hand into the earlier level */
} tr_level_output;

/* After the import has read its files. It writes nothing. Free the output whatever this returns. */
tr_status tr_level_output_prepare(tr_level_output *output, tr_import *import, const char *path);
/* Adds the new meshes, asks `check` if there is one, replaces the level in one step, and only then removes the meshes
 * that it no longer names. A failure or a crash leaves the earlier level whole. */
tr_status tr_level_output_write(const tr_level_output *output, tr_import *import,
                                tr_status (*check)(void *user, const tr_level_output *output, tr_error *error),
                                void *user);
void tr_level_output_free(tr_level_output *output);
