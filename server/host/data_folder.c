#include "server/host/data_folder.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/try.h"

#define WHITE_SPACE " \t\r\n"

enum { SECRET_FILE_MAX = 4096, JSON_FILE_MAX = 64 << 20, FORMAT_VERSION = 1, EPOCH_MAX = (1 << 24) - 1 };

static tr_status make_secret(const char *path, tr_error *error) {
    tr_key random = tr_key_generate();
    char line[TR_KEY_TEXT_SIZE];
    tr_key_format(&random, line);
    line[sizeof line - 1] = '\n';
    return tr_file_replace(path, line, sizeof line, 0600, error);
}

static tr_status parse_key(const char *text, size_t size, void *key, tr_error *error) {
    return tr_key_parse(text, size, key, error);
}

static tr_status parse_admin_token(const char *text, size_t size, void *token, tr_error *error) {
    const char *start = text + strspn(text, WHITE_SPACE), *end = start;
    while (isgraph((uint8_t)*end)) end++;
    if (end - start < TR_ADMIN_TOKEN_MIN || end - start > TR_ADMIN_TOKEN_MAX ||
        end + strspn(end, WHITE_SPACE) != text + size) {
        return tr_fail(error, TR_ERR_INVALID, "an admin token is one word of %d to %d ASCII characters",
                       TR_ADMIN_TOKEN_MIN, TR_ADMIN_TOKEN_MAX);
    }
    memcpy(token, start, (size_t)(end - start));
    return TR_OK;
}

typedef tr_status secret_parser(const char *text, size_t size, void *secret, tr_error *error);

static tr_status load_secret(const char *path, tr_if_absent absent, secret_parser *parse, void *secret,
                             tr_error *error) {
    if (absent != TR_ABSENT_FAILS && access(path, F_OK) != 0 && errno == ENOENT) {
        if (absent == TR_ABSENT_IS_FINE) return TR_OK;
        if (make_secret(path, error) != TR_OK) return TR_ERR_IO;
    }
    char *text;
    size_t size;
    TR_TRY(tr_file_read(path, SECRET_FILE_MAX, &text, &size, error));
    tr_status status = parse(text, size, secret, error);
    explicit_bzero(text, size);
    free(text);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s", path);
}

static tr_file_name secret_path(const tr_settings *settings, const char *named, const char *usual) {
    tr_file_name path = tr_file_in(settings->server.data, usual);
    if (*named) snprintf(path.text, sizeof path.text, "%s", named);
    return path;
}

tr_status tr_secrets_load(const tr_settings *settings, tr_if_absent absent, tr_secrets *secrets, tr_error *error) {
    const char *named_key = settings->net.key_file, *named_token = settings->admin.token_file;
    *secrets = (tr_secrets){0};
    tr_file_name path = secret_path(settings, named_key, "key");
    tr_status status = load_secret(path.text, *named_key ? TR_ABSENT_FAILS : absent, parse_key, &secrets->key, error);
    if (status != TR_OK) return status;

    strncat(path.text, ".old", sizeof path.text - strlen(path.text) - 1);
    secrets->has_old_key = access(path.text, F_OK) == 0;
    if (secrets->has_old_key) TR_TRY(load_secret(path.text, TR_ABSENT_FAILS, parse_key, &secrets->old_key, error));

    path = secret_path(settings, named_token, "admin.token");
    return load_secret(path.text, *named_token ? TR_ABSENT_FAILS : absent, parse_admin_token, secrets->admin_token,
                       error);
}

tr_status tr_data_lock(const char *folder, int *lock, tr_error *error) {
    TR_TRY(tr_folder_make(folder, error));
    *lock = open(tr_file_in(folder, "lock").text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    /* Unlike flock's, this lock is not shared with a saving child, which may outlive a crash by a moment. */
    if (*lock >= 0 && fcntl(*lock, F_SETLK, &(struct flock){.l_type = F_WRLCK}) == 0) return TR_OK;

    tr_status status =
        errno == EWOULDBLOCK
            ? tr_fail(error, TR_ERR_STATE, "the data folder %s is in use by another trouped; see --data", folder)
            : tr_fail(error, TR_ERR_IO, "cannot use %s as the data folder: %m", folder);
    if (*lock >= 0) close(*lock);
    *lock = -1;
    return status;
}

/* A link at the top, such as saves/ on another disk, is followed. Those further down are not. */
static tr_status make_tree_private(char *root, tr_error *error) {
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk) return tr_file_fail(error, "read", root);
    tr_status status = TR_OK;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (entry->fts_info != FTS_F && entry->fts_info != FTS_D) continue;
        mode_t mode = entry->fts_statp->st_mode;
        if (mode & (S_IRWXG | S_IRWXO) && chmod(entry->fts_path, mode & S_IRWXU) != 0) {
            status = tr_file_fail(error, "keep other users out of", entry->fts_path);
        }
    }
    fts_close(walk);
    return status;
}

tr_status tr_data_make_private(const char *folder, tr_error *error) {
    static const char *const NAMES[] = {
        "bans.json",           "saves", "replays", "players.sqlite", "players.sqlite-wal", "players.sqlite-shm",
        "players.sqlite.moved"};
    tr_status status = TR_OK;
    for (size_t i = 0; i < TR_COUNT(NAMES); i++) {
        tr_file_name path = tr_file_in(folder, NAMES[i]);
        if (make_tree_private(path.text, error) != TR_OK) status = TR_ERR_IO;
    }
    return status;
}

tr_status tr_data_read_json(const char *path, json_t **json, tr_error *error) {
    char *text;
    size_t size;
    *json = NULL;
    tr_status status = tr_file_read(path, JSON_FILE_MAX, &text, &size, error);
    if (status != TR_OK) return status == TR_ERR_NOT_FOUND ? TR_OK : status;

    json_error_t cause;
    *json = json_loadb(text, size, JSON_REJECT_DUPLICATES, &cause);
    free(text);
    if (!*json) return tr_fail(error, TR_ERR_INVALID, "%s:%d:%d: %s", path, cause.line, cause.column, cause.text);
    if (json_integer_value(json_object_get(*json, "version")) == FORMAT_VERSION) return TR_OK;
    json_decref(*json);
    *json = NULL;
    return tr_fail(error, TR_ERR_VERSION, "%s: this trouped reads only \"version\": %d", path, FORMAT_VERSION);
}

static tr_status write_json(const char *path, const json_t *json, mode_t mode, tr_error *error) {
    size_t size = json_dumpb(json, NULL, 0, 0);
    if (size == 0) return tr_fail(error, TR_ERR_INVALID, "cannot write %s: it would not be valid JSON", path);
    char *text = tr_alloc(size + 1, 1);
    json_dumpb(json, text, size, 0);
    text[size] = '\n';
    tr_status status = tr_file_replace(path, text, size + 1, mode, error);
    free(text);
    return status;
}

tr_status tr_data_write_json(const char *path, const json_t *json, tr_error *error) {
    return write_json(path, json, 0600, error);
}

tr_status tr_data_next_epoch(const char *folder, uint32_t used, uint32_t *epoch, tr_error *error) {
    tr_file_name path = tr_file_in(folder, "epoch.json");
    json_t *json;
    TR_TRY(tr_data_read_json(path.text, &json, error));
    json_int_t last = json_integer_value(json_object_get(json, "epoch"));
    bool valid = used < EPOCH_MAX && (!json || (last >= 1 && last < EPOCH_MAX));
    json_decref(json);
    if (!valid) return tr_fail(error, TR_ERR_RANGE, "%s: \"epoch\" must be 1 to %d", path.text, EPOCH_MAX - 1);

    *epoch = TR_MAX((uint32_t)last, used) + 1;
    json = json_pack("{s:i, s:i}", "version", FORMAT_VERSION, "epoch", (int)*epoch);
    tr_status status = tr_data_write_json(path.text, json, error);
    json_decref(json);
    return status;
}

tr_status tr_server_info_write(const char *folder, const json_t *description, tr_error *error) {
    return write_json(tr_file_in(folder, "server.json").text, description, 0644, error);
}

void tr_server_info_remove(const char *folder) {
    unlink(tr_file_in(folder, "server.json").text);
}
