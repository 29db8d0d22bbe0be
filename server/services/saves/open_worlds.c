#include "server/services/saves/open_worlds.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#define NOTE "open.json"

tr_status tr_roster_add(const char *folder, const char *level_file, tr_error *error) {
    tr_file_name path = tr_file_in(folder, NOTE);
    json_t *old, *note = json_pack("{s:i, s:s?}", "version", 1, "level", *level_file ? level_file : NULL);
    tr_data_read_json(path.text, &old, NULL);
    tr_status status = tr_folder_make(folder, error);
    if (status == TR_OK && !json_equal(old, note)) status = tr_data_write_json(path.text, note, error);
    json_decref(old);
    json_decref(note);
    return status;
}

tr_status tr_roster_remove(const char *folder, tr_error *error) {
    tr_file_name path = tr_file_in(folder, NOTE);
    bool is_gone = unlink(path.text) == 0 ? tr_folder_sync(folder) : errno == ENOENT;
    return is_gone ? TR_OK : tr_file_fail(error, "remove", path.text);
}

static bool is_in_settings(const tr_host *host, const char *world) {
    for (tr_world_cursor named = {0}; tr_settings_next_world(tr_host_settings(host), &named);) {
        if (strcmp(named.name, world) == 0) return true;
    }
    return false;
}

static tr_status visit(tr_host *host, const char *saves, const char *world, tr_roster_visitor *visitor,
                       tr_error *error) {
    tr_file_name path = tr_file_in(tr_file_in(saves, world).text, NOTE);
    if (is_in_settings(host, world) || (access(path.text, F_OK) != 0 && errno == ENOTDIR)) return TR_OK;
    json_t *note;
    tr_status status = tr_data_read_json(path.text, &note, error);
    if (!note) return status;

    const char *level_file = json_string_value(json_object_get(note, "level"));
    tr_level *level = level_file ? tr_level_load(tr_host_game(host)->game, level_file, error) : NULL;
    status = level_file && !level ? TR_ERR_INVALID : visitor(host, world, level, error);
    tr_level_release(level);
    json_decref(note);
    if (status == TR_OK) return TR_OK;
    return tr_fail_within(error, status, "cannot reopen %s; to leave it closed, remove %s", world, path.text);
}

static int is_named_as_a_world(const struct dirent *entry) {
    return tr_world_name_check(entry->d_name, NULL) == TR_OK;
}

tr_status tr_roster_visit(tr_host *host, const char *saves, tr_roster_visitor *visitor, tr_error *error) {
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
