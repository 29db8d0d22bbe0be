/* Files that are read whole. This blocks, so once a daemon ticks it belongs on another thread. */
#pragma once

#include <troupe/status.h>

/* The caller frees `*text`, which ends in a zero and has lost its byte order mark. TR_ERR_NOT_FOUND if there is no
 * such file. Errors name the path. */
tr_status tr_file_read(const char *path, size_t size_max, char **text, size_t *size, tr_error *error);
/* The same, but it refuses a pipe or a device, which might never answer. */
tr_status tr_file_read_regular(const char *path, size_t size_max, char **text, size_t *size, tr_error *error);

/* "cannot VERB PATH: cause", from errno. */
tr_status tr_file_fail(tr_error *error, const char *verb, const char *path);
