#include "server/services/saves/open_worlds.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define MARKER "open.json"

tr_status tr_open_worlds_add(const char *folder, const char *level_file, tr_error *error) {
    tr_file_name path = tr_file_in(folder, MARKER);
    json_t *old, *marker = json_pack("{s:i, s:s?}", "version", 1, "level", *level_file ? level_file : NULL);
    tr_data_read_json(path.text, &old, NULL);
    tr_status status = tr_folder_make(folder, error);
    if (status == TR_OK && !json_equal(old, marker)) status = tr_data_write_json(path.text, marker, error);
    json_decref(old);
    json_decref(marker);
    return status;
}

tr_status tr_open_worlds_remove(const char *folder, tr_error *error) {
    tr_file_name path = tr_file_in(folder, MARKER);
    bool is_gone = unlink(path.text) == 0 ? tr_folder_sync(folder) : errno == ENOENT;
    return is_gone ? TR_OK : tr_file_fail(error, "remove", path.text);
}

bool tr_world_is_in_settings(const tr_host *host, const char *world) {
    for (tr_world_cursor named = {0}; tr_settings_next_world(tr_host_settings(host), &named);) {
        if (strcmp(named.name, world) == 0) return true;
    }
    return false;
}

static tr_status visit(tr_host *host, const char *saves, const char *world, tr_open_world_visitor *visitor,
                       tr_error *error) {
    tr_file_name path = tr_file_in(tr_file_in(saves, world).text, MARKER);
    if (tr_world_is_in_settings(host, world) || (access(path.text, F_OK) != 0 && errno == ENOTDIR)) return TR_OK;
    json_t *marker;
    tr_status status = tr_data_read_json(path.text, &marker, error);
    if (!marker) return status;

    const char *level_file = json_string_value(json_object_get(marker, "level"));
    tr_level *level = level_file ? tr_level_load(tr_host_game(host)->game, level_file, error) : NULL;
    status = level_file && !level ? TR_ERR_INVALID : visitor(host, world, level_file, level, error);
    tr_level_release(level);
    json_decref(marker);
    if (status == TR_OK) return TR_OK;
    return tr_fail_within(error, status, "cannot reopen %s; to leave it closed, remove %s", world, path.text);
}

static int is_named_as_a_world(const struct dirent *entry) {
    return tr_world_name_check(entry->d_name, NULL) == TR_OK;
}

tr_status tr_open_worlds_visit(tr_host *host, const char *saves, tr_open_world_visitor *visitor, tr_error *error) {
    struct dirent **entries;
    int count = scandir(saves, &entries, is_named_as_a_world, alphasort);
    if (count < 0) return errno == ENOENT ? TR_OK : tr_file_fail(error, "read", saves);
    tr_status status = TR_OK;
    for (int i = 0; i < count; i++) {
        if (status == TR_OK) status = visit(host, saves, entries[i]->d_name, visitor, error);
        free(entries[i]);
    }
    free(entries);
    return status;
}
