#include "server/services/saves/manifest.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/try.h"
#include "server/services/saves/open_worlds.h"
#include "server/services/saves/world_folder.h"

/* No world's name has a dot. */
#define FOLDER "checkpoints.d"

typedef TR_VECTOR(uint64_t) number_list;
typedef TR_VECTOR(tr_checkpoint) checkpoint_list;

static tr_file_name path_of(const char *saves, uint64_t number) {
    char name[64];
    snprintf(name, sizeof name, FOLDER "/%08" PRIu64 ".json", number);
    return tr_file_in(saves, name);
}

static int newest_first(const void *a, const void *b) {
    return (*(const uint64_t *)a < *(const uint64_t *)b) - (*(const uint64_t *)a > *(const uint64_t *)b);
}

static tr_status list_manifests(const char *saves, number_list *numbers, tr_error *error) {
    tr_file_name folder = tr_file_in(saves, FOLDER);
    DIR *entries = opendir(folder.text);
    if (!entries) return errno == ENOENT ? TR_OK : tr_file_fail(error, "read", folder.text);
    for (const struct dirent *entry = readdir(entries); entry; entry = readdir(entries)) {
        char *ending;
        uint64_t number = strtoull(entry->d_name, &ending, 10);
        if (isdigit((uint8_t)*entry->d_name) && strcmp(ending, ".json") == 0) tr_vector_push(numbers, number);
    }
    closedir(entries);
    if (numbers->count) qsort(numbers->items, numbers->count, sizeof(uint64_t), newest_first);
    return TR_OK;
}

tr_status tr_manifest_write(const char *saves, const tr_checkpoint *checkpoint, tr_error *error) {
    TR_TRY(tr_folder_make(tr_file_in(saves, FOLDER).text, error));
    json_t *worlds = json_array();
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        const tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        json_array_append_new(worlds, json_pack("{s:s, s:I, s:b, s:I, s:s*}", "name", world->name, "save",
                                                (json_int_t)world->save, "written", world->is_written, "clock_ticks",
                                                (json_int_t)world->clock_ticks, "level", world->level_file));
    }
    json_t *json = json_pack("{s:i, s:I, s:o}", "version", 1, "tick", (json_int_t)checkpoint->tick, "worlds", worlds);
    tr_status status = tr_data_write_json(path_of(saves, checkpoint->number).text, json, error);
    json_decref(json);
    return status;
}

tr_status tr_manifests_prune(const char *saves, uint32_t keep, tr_error *error) {
    number_list numbers = {0};
    TR_TRY(list_manifests(saves, &numbers, error));
    for (uint32_t i = keep; i < numbers.count; i++) unlink(path_of(saves, numbers.items[i]).text);
    tr_vector_free(&numbers);
    return TR_OK;
}

static bool parse_world(json_t *json, tr_checkpoint *checkpoint) {
    const char *name, *level = NULL;
    json_int_t save, clock_ticks;
    int is_written;
    if (json_unpack(json, "{s:s, s:I, s:b, s:I, s?s}", "name", &name, "save", &save, "written", &is_written,
                    "clock_ticks", &clock_ticks, "level", &level) != 0 ||
        tr_world_name_check(name, NULL) != TR_OK || save < 1 || clock_ticks < 0) {
        return false;
    }
    tr_checkpoint_world world = {.save = (uint64_t)save,
                                 .clock_ticks = (uint64_t)clock_ticks,
                                 .is_written = is_written,
                                 .level_file = level ? tr_strdup(level) : NULL};
    snprintf(world.name, sizeof world.name, "%s", name);
    tr_vector_push(&checkpoint->worlds, world);
    return true;
}

static tr_status read_manifest(const char *saves, uint64_t number, tr_checkpoint *checkpoint, tr_error *error) {
    tr_file_name path = path_of(saves, number);
    json_t *json, *worlds = NULL;
    TR_TRY(tr_data_read_json(path.text, &json, error));
    json_int_t tick = 0;
    bool is_valid =
        json_unpack(json, "{s:I, s:o}", "tick", &tick, "worlds", &worlds) == 0 && tick >= 0 && json_is_array(worlds);
    *checkpoint = (tr_checkpoint){.number = number, .tick = (uint64_t)tick};
    for (size_t i = 0; is_valid && i < json_array_size(worlds); i++)
        is_valid = parse_world(json_array_get(worlds, i), checkpoint);
    json_decref(json);
    return is_valid ? TR_OK : tr_fail(error, TR_ERR_INVALID, "%s is not the manifest of a checkpoint", path.text);
}

static tr_status read_manifests(const char *saves, checkpoint_list *checkpoints, tr_error *error) {
    number_list numbers = {0};
    tr_status status = list_manifests(saves, &numbers, error);
    for (uint32_t i = 0; status == TR_OK && i < numbers.count; i++) {
        tr_vector_push(checkpoints, (tr_checkpoint){0});
        status = read_manifest(saves, numbers.items[i], &checkpoints->items[i], error);
    }
    tr_vector_free(&numbers);
    if (status != TR_ERR_INVALID) return status;
    return tr_fail_within(error, status, "to start each world from its newest save, move %s away",
                          tr_file_in(saves, FOLDER).text);
}

static tr_status publish_drafts(const char *saves, const tr_checkpoint *checkpoint, tr_error *error) {
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        const tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        if (world->is_written) TR_TRY(tr_draft_publish(tr_file_in(saves, world->name).text, world->save, error));
    }
    return TR_OK;
}

/* A save that is not there was moved away on purpose, and one that cannot be read stops its world from opening. */
static bool has_damage(const char *saves, const tr_checkpoint *checkpoint, tr_error *cause) {
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        const tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        if (tr_save_verify(tr_file_in(saves, world->name).text, world->save, cause) == TR_ERR_INVALID) return true;
    }
    return false;
}

/* A damaged save is left for its world to set aside. Until then it stands for a rollback that is unfinished. */
static tr_status roll_back(const char *saves, const tr_checkpoint *undone, tr_error *error) {
    for (uint32_t i = 0; i < undone->worlds.count; i++) {
        const tr_checkpoint_world *world = &undone->worlds.items[i];
        tr_file_name folder = tr_file_in(saves, world->name);
        if (world->is_written && tr_save_verify(folder.text, world->save, NULL) == TR_OK)
            TR_TRY(tr_save_roll_back(folder.text, world->save, error));
    }
    tr_file_name path = path_of(saves, undone->number);
    return unlink(path.text) == 0 && tr_folder_sync(tr_folder_of(path.text).text)
               ? TR_OK
               : tr_file_fail(error, "remove", path.text);
}

/* A world that was closed since holds its players again. */
static tr_status mark_open_worlds(const char *saves, const tr_checkpoint *checkpoint, tr_error *error) {
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        const tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        if (world->level_file)
            TR_TRY(tr_open_worlds_add(tr_file_in(saves, world->name).text, world->level_file, error));
    }
    return TR_OK;
}

static tr_status recover(const char *saves, tr_log *log, const checkpoint_list *checkpoints, uint32_t *chosen,
                         tr_error *error) {
    TR_TRY(publish_drafts(saves, &checkpoints->items[0], error));
    tr_error damage;
    if (!has_damage(saves, &checkpoints->items[0], &damage)) return TR_OK;
    uint32_t whole = 1;
    while (whole < checkpoints->count && has_damage(saves, &checkpoints->items[whole], NULL)) whole++;
    if (whole == checkpoints->count) return TR_OK;

    *chosen = whole;
    tr_log_say(log, TR_LOG_ERROR, "%s, so all worlds go back to tick %" PRIu64, damage.message,
               checkpoints->items[whole].tick);
    TR_TRY(mark_open_worlds(saves, &checkpoints->items[whole], error));
    for (uint32_t i = whole; i-- > 0;) TR_TRY(roll_back(saves, &checkpoints->items[i], error));
    return TR_OK;
}

tr_status tr_manifests_recover(const char *saves, tr_log *log, tr_checkpoint *recovered, tr_error *error) {
    checkpoint_list checkpoints = {0};
    uint32_t chosen = 0;
    tr_status status = read_manifests(saves, &checkpoints, error);
    if (status == TR_OK && checkpoints.count) status = recover(saves, log, &checkpoints, &chosen, error);
    *recovered = (tr_checkpoint){0};
    for (uint32_t i = 0; i < checkpoints.count; i++) {
        if (i == chosen && status == TR_OK) {
            *recovered = checkpoints.items[i];
        } else {
            tr_checkpoint_free(&checkpoints.items[i]);
        }
    }
    tr_vector_free(&checkpoints);
    return status;
}
