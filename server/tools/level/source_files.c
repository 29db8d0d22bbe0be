#include "server/tools/level/source_files.h"

#include <sodium.h>
#include <stdio.h>
#include <sys/stat.h>
#include <troupe/json_tree.h>

#include "base/memory.h"
#include "base/try.h"

/* About what jansson takes. */
enum { JSON_VALUE_BYTES = 48, JSON_CONTAINER_BYTES = 256 };

tr_status tr_source_files_set_root(tr_source_files *files, const char *root, tr_error *error) {
    return realpath(root, files->root) ? TR_OK : tr_file_fail(error, "read", root);
}

static bool is_within(const char *folder, const char *path) {
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    return strncmp(folder, path, length) == 0 && path[length] == '/';
}

tr_status tr_source_files_resolve(const tr_source_files *files, const char *from, const char *name, tr_file_name *path,
                                  tr_error *error) {
    tr_file_name joined = *name == '/' ? tr_file_in("", name + 1) : tr_file_in(tr_folder_of(from).text, name);
    for (char *at = strchr(joined.text, '\\'); at; at = strchr(at, '\\')) *at = '/';
    if (!realpath(joined.text, path->text)) return tr_file_fail(error, "read", name);
    if (is_within(files->root, path->text)) return TR_OK;
    return tr_fail(error, TR_ERR_DENIED,
                   "%.100s is outside %.200s; to allow that, give --root a folder that holds both", name, files->root);
}

tr_status tr_source_files_spend(tr_source_files *files, uint64_t bytes, tr_error *error) {
    if (bytes > files->bytes_left)
        return tr_fail(error, TR_ERR_LIMIT,
                       "too large: with the files that it names, it would take over 4 GiB to read");
    files->bytes_left -= bytes;
    return TR_OK;
}

tr_status tr_source_files_read(tr_source_files *files, const char *path, tr_blob *blob, tr_error *error) {
    *blob = (tr_blob){0};
    struct stat facts;
    if (stat(path, &facts) != 0) return tr_file_fail(error, "read", path);
    if (!S_ISREG(facts.st_mode)) return tr_fail(error, TR_ERR_IO, "%s is not a file", path);
    TR_TRY(tr_source_files_spend(files, (uint64_t)facts.st_size, error));
    FILE *file = fopen(path, "rbe");
    if (!file) return tr_file_fail(error, "read", path);

    blob->data = tr_alloc((size_t)facts.st_size + 1, 1);
    blob->size = fread(blob->data, 1, (size_t)facts.st_size, file);
    tr_status status = ferror(file) ? tr_file_fail(error, "read", path) : TR_OK;
    fclose(file);
    return status;
}

json_t *tr_source_files_parse(tr_source_files *files, const char *text, size_t size, tr_error *error) {
    uint64_t bytes = size;
    for (size_t i = 0; i < size; i++) {
        if (text[i] == ',' || text[i] == ':') bytes += JSON_VALUE_BYTES;
        if (text[i] == '{' || text[i] == '[') bytes += JSON_CONTAINER_BYTES;
    }
    return tr_source_files_spend(files, bytes, error) == TR_OK ? tr_json_parse(text, size, error) : NULL;
}

tr_status tr_base64_decode(const char *text, tr_blob *blob, tr_error *error) {
    size_t length = strlen(text);
    while (length > 0 && strchr("= \t\r\n", text[length - 1])) length--;
    size_t capacity = length / 4 * 3 + 3;
    *blob = (tr_blob){.data = tr_alloc(capacity, 1)};
    if (sodium_base642bin((uint8_t *)blob->data, capacity, text, length, " \t\r\n", &blob->size, NULL,
                          sodium_base64_VARIANT_ORIGINAL_NO_PADDING) == 0)
        return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "its data is not base64");
}
