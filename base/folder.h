/* Folders, and files that are replaced whole. These block, so once the daemon ticks they belong on another thread. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/file.h"

typedef struct tr_file_name {
    char text[2 * PATH_MAX];
} tr_file_name;

tr_file_name tr_file_in(const char *folder, const char *name);
tr_file_name tr_folder_of(const char *path);
/* With its parents, for the owner alone. */
tr_status tr_folder_make(const char *path, tr_error *error);
/* These two leave the cause in errno. */
bool tr_folder_sync(const char *path);
bool tr_write_all(int file, const char *bytes, size_t size);

/* After a crash the file is either old or new, and once this returns it is new. */
tr_status tr_file_replace(const char *path, const void *bytes, size_t size, mode_t mode, tr_error *error);
