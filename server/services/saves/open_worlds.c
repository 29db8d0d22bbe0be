#include "server/services/saves/open_worlds.h"

#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/json_text.h"

#define MARKER "open.json"

json_t *tr_open_worlds_describe(const tr_instance *instance) {
    if (!instance) return NULL;
    return json_pack("{s:b, s:f, s:f, s:s, s:o*}", "close_when_empty", instance->closes_when_empty, "empty_timeout_s",
                     (double)instance->empty_timeout_s, "arrival_timeout_s", (double)instance->arrival_timeout_s,
                     "home", tr_string_text(&instance->home), "settings", json_deep_copy(instance->settings));
}

/* It borrows from the description. */
static tr_instance instance_from(const json_t *described) {
    return (tr_instance){.closes_when_empty = json_is_true(json_object_get(described, "close_when_empty")),
                         .empty_timeout_s = (float)json_number_value(json_object_get(described, "empty_timeout_s")),
                         .arrival_timeout_s = (float)json_number_value(json_object_get(described, "arrival_timeout_s")),
                         .home = tr_string_borrow(tr_json_text_at(described, "home")),
                         .settings = json_object_get(described, "settings")};
}

tr_status tr_open_worlds_replace(const char *folder, const char *level_file, json_t *instance, tr_error *error) {
    tr_file_name path = tr_file_in(folder, MARKER);
    json_t *old, *marker = json_pack("{s:i, s:s?, s:O*}", "version", 1, "level", *level_file ? level_file : NULL,
                                     "instance", instance);
    tr_data_read_json(path.text, &old, NULL);
    tr_status status = tr_folder_make(folder, error);
    if (status == TR_OK && !json_equal(old, marker)) status = tr_data_write_json(path.text, marker, error);
    json_decref(old);
    json_decref(marker);
    return status;
}

tr_status tr_open_worlds_add(const char *folder, const char *level_file, tr_error *error) {
    json_t *old;
    tr_data_read_json(tr_file_in(folder, MARKER).text, &old, NULL);
    tr_status status = tr_open_worlds_replace(folder, level_file, json_object_get(old, "instance"), error);
    json_decref(old);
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
    const json_t *described = json_object_get(marker, "instance");
    tr_instance instance = instance_from(described);
    /* A setting that a new build lacks must not keep the world shut. If its value matters, the save will say so. */
    tr_instance_drop_unfit_settings(&instance, tr_host_game(host)->game, level ? level : tr_host_game(host)->level);
    status = level_file && !level ? TR_ERR_INVALID
                                  : visitor(host, world, level_file, level, described ? &instance : NULL, error);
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
