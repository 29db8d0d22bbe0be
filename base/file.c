#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "base/utf8.h"

tr_status tr_file_fail(tr_error *error, const char *verb, const char *path) {
    return tr_fail(error, errno == ENOENT ? TR_ERR_NOT_FOUND : TR_ERR_IO, "cannot %s %s: %m", verb, path);
}

static tr_status read_stream(FILE *file, const char *path, size_t size_max, char **text, size_t *size,
                             tr_error *error) {
    size_t room = 0;
    for (*size = 0; *size == room && *size <= size_max; *size += fread(*text + *size, 1, room - *size, file)) {
        room = 2 * room + 4096;
        *text = tr_realloc(*text, room + 1, 1);
    }
    if (ferror(file)) return tr_file_fail(error, "read", path);
    if (*size > size_max) return tr_fail(error, TR_ERR_LIMIT, "%s is larger than %zu bytes", path, size_max);
    size_t mark = tr_utf8_mark_size(*text, *size);
    if (mark) memmove(*text, *text + mark, *size -= mark);
    (*text)[*size] = '\0';
    return TR_OK;
}

tr_status tr_file_read(const char *path, size_t size_max, char **text, size_t *size, tr_error *error) {
    *text = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file) return tr_file_fail(error, "read", path);
    tr_status status = read_stream(file, path, size_max, text, size, error);
    fclose(file);
    if (status == TR_OK) return TR_OK;
    free(*text);
    *text = NULL;
    return status;
}

tr_status tr_file_read_regular(const char *path, size_t size_max, char **text, size_t *size, tr_error *error) {
    struct stat facts;
    *text = NULL;
    if (stat(path, &facts) == 0 && !S_ISREG(facts.st_mode)) return tr_fail(error, TR_ERR_IO, "%s is not a file", path);
    return tr_file_read(path, size_max, text, size, error);
}
