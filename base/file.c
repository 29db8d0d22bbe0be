#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/utf8.h"

tr_status tr_file_fail(tr_error *error, const char *verb, const char *path) {
    return tr_fail(error, errno == ENOENT ? TR_ERR_NOT_FOUND : TR_ERR_IO, "cannot %s %s: %s", verb, path,
                   strerror(errno));
}

static tr_status read_stream(FILE *file, const char *path, size_t size_max, char **text, size_t *size,
                             tr_error *error) {
    size_t capacity = 0;
    *size = 0;
    while (*size == capacity && *size <= size_max) {
        capacity = 2 * capacity + 4096;
        *text = tr_realloc(*text, capacity + 1, 1);
        *size += fread(*text + *size, 1, capacity - *size, file);
    }
    if (ferror(file)) return tr_file_fail(error, "read", path);
    if (*size > size_max) return tr_fail(error, TR_ERR_LIMIT, "%s is larger than %zu bytes", path, size_max);
    size_t mark = tr_utf8_mark_size(*text, *size);
    *size -= mark;
    memmove(*text, *text + mark, *size);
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

tr_file_name tr_file_in(const char *folder, const char *name) {
    tr_file_name path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

tr_file_name tr_folder_of(const char *path) {
    tr_file_name folder = {"."};
    const char *slash = strrchr(path, '/');
    if (slash) snprintf(folder.text, sizeof folder.text, "%.*s", (int)TR_MAX(slash - path, 1), path);
    return folder;
}

bool tr_folder_sync(const char *path) {
    int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return false;
    bool synced = fsync(folder) == 0 || errno == EINVAL; /* some file systems cannot sync a folder */
    return close(folder) == 0 && synced;
}

tr_status tr_folder_make(const char *path, tr_error *error) {
    tr_file_name partial = tr_file_in(path, "");
    for (char *slash = strchr(partial.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        bool is_new = mkdir(partial.text, 0700) == 0;
        if (is_new) tr_folder_sync(tr_folder_of(partial.text).text);
        if (!is_new && errno != EEXIST) return tr_file_fail(error, "make the folder", path);
        *slash = '/';
    }
    return TR_OK;
}

bool tr_write_all(int file, const char *bytes, size_t size) {
    while (size > 0) {
        ssize_t written = write(file, bytes, size);
        if (written < 0 && errno == EINTR) continue;
        if (written < 0) return false;
        bytes += written;
        size -= (size_t)written;
    }
    return true;
}

tr_status tr_file_replace(const char *path, const void *bytes, size_t size, mode_t mode, tr_error *error) {
    tr_file_name draft;
    snprintf(draft.text, sizeof draft.text, "%s.new", path);
    unlink(draft.text);
    int file = open(draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file < 0) return tr_file_fail(error, "write", path);

    bool written = tr_write_all(file, bytes, size) && fsync(file) == 0;
    if (close(file) == 0 && written && rename(draft.text, path) == 0 && tr_folder_sync(tr_folder_of(path).text))
        return TR_OK;
    tr_status status = tr_file_fail(error, "write", path);
    unlink(draft.text);
    return status;
}
