/* The files that an import reads. One that another names must lie in one tree of folders, links followed. */
#pragma once

#include <jansson.h>
#include <troupe/string.h>

#include "base/file.h"

typedef struct tr_source_files {
    char root[PATH_MAX];
    uint64_t bytes_left; /* for all that is read or unpacked */
} tr_source_files;

typedef struct tr_blob {
    char *data; /* free it */
    size_t size;
} tr_blob;

tr_status tr_source_files_set_root(tr_source_files *files, const char *root, tr_error *error);
/* The real path of a file that `from` names. */
tr_status tr_source_files_resolve(const tr_source_files *files, const char *from, const char *name, tr_file_name *path,
                                  tr_error *error);
/* Every byte, a byte order mark too, and a zero after them. */
tr_status tr_source_files_read(tr_source_files *files, const char *path, tr_blob *blob, tr_error *error);
tr_status tr_source_files_spend(tr_source_files *files, uint64_t bytes, tr_error *error);
/* As tr_json_parse, and counts the tree's memory as read, since a few bytes of text can make hundreds. */
json_t *tr_source_files_parse(tr_source_files *files, const char *text, size_t size, tr_error *error);
/* Padding is optional, and white space is passed over. */
tr_status tr_base64_decode(const char *text, tr_blob *blob, tr_error *error);
