/* Folders, and files that are read or replaced whole. These block, so once the daemon ticks they belong on another
 * thread. */
#pragma once

#include <limits.h>
#include <sys/types.h>
#include <troupe/status.h>

/* The caller frees `*text`, which ends in a zero and has lost its byte order mark. TR_ERR_NOT_FOUND if there is no
 * such file. Errors name the path. */
tr_status tr_file_read(const char *path, size_t size_max, char **text, size_t *size, tr_error *error);
/* The same, but it refuses a pipe or a device, which might never answer. */
tr_status tr_file_read_regular(const char *path, size_t size_max, char **text, size_t *size, tr_error *error);

/* "cannot VERB PATH: cause", from errno. */
tr_status tr_file_fail(tr_error *error, const char *verb, const char *path);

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
