#include "server/services/saves/manifest.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "base/try.h"
#include "server/services/saves/numbered_files.h"
#include "server/services/saves/open_worlds.h"
#include "server/services/saves/world_folder.h"

/* No world's name has a dot. */
#define FOLDER "checkpoints.d"
#define ENDING ".json"

typedef TR_VECTOR(tr_checkpoint) checkpoint_list;

static tr_file_name path_of(const char *saves, uint64_t number) {
    return tr_numbered_path(tr_file_in(saves, FOLDER).text, number, ENDING);
}

static tr_status list_manifests(const char *saves, tr_file_numbers *numbers, tr_error *error) {
    return tr_numbered_files_list(tr_file_in(saves, FOLDER).text, (const char *[]){ENDING}, numbers, 1, error);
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
    if (*checkpoint->mark.daemon.text) {
        json_object_set_new(json, "players",
                            json_pack("{s:s, s:I}", "daemon", checkpoint->mark.daemon.text, "commit",
                                      (json_int_t)checkpoint->mark.number));
    }
    tr_status status = tr_data_write_json(path_of(saves, checkpoint->number).text, json, error);
    json_decref(json);
    return status;
}

tr_status tr_manifest_remove(const char *saves, uint64_t number, tr_error *error) {
    tr_file_name path = path_of(saves, number);
    bool is_gone = (unlink(path.text) == 0 || errno == ENOENT) && tr_folder_sync(tr_folder_of(path.text).text);
    return is_gone ? TR_OK : tr_file_fail(error, "remove", path.text);
}

tr_status tr_manifests_prune(const char *saves, uint32_t keep, tr_error *error) {
    tr_file_numbers numbers = {0};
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

static bool parse_mark(json_t *json, tr_commit_mark *mark) {
    const char *daemon;
    json_int_t number;
    if (json_unpack(json, "{s:s, s:I}", "daemon", &daemon, "commit", &number) != 0 || number < 0) return false;
    snprintf(mark->daemon.text, sizeof mark->daemon.text, "%s", daemon);
    mark->number = (uint64_t)number;
    return tr_random_id_is_valid(daemon);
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
    if (json_object_get(json, "players")) is_valid &= parse_mark(json_object_get(json, "players"), &checkpoint->mark);
    json_decref(json);
    return is_valid ? TR_OK : tr_fail(error, TR_ERR_INVALID, "%s is not the manifest of a checkpoint", path.text);
}

static tr_status read_manifests(const char *saves, checkpoint_list *checkpoints, tr_error *error) {
    tr_file_numbers numbers = {0};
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

/* A save that is not there was moved away on purpose, and one that cannot be read stops its world from opening. The
 * checkpoint keeps those that are whole, so that its worlds need not read them again. */
static bool has_damage(const char *saves, const tr_checkpoint *checkpoint, tr_error *cause) {
    for (uint32_t i = 0; i < checkpoint->worlds.count; i++) {
        tr_checkpoint_world *world = &checkpoint->worlds.items[i];
        tr_file_name folder = tr_file_in(saves, world->name);
        if (tr_save_verify(folder.text, world->save, &world->encoded, cause) != TR_ERR_INVALID) continue;
        while (i > 0) tr_string_free(&checkpoint->worlds.items[--i].encoded);
        return true;
    }
    return false;
}

/* A damaged save is left for its world to set aside. Until then it stands for a rollback that is unfinished. */
static tr_status roll_back(const char *saves, const tr_checkpoint *undone, tr_error *error) {
    for (uint32_t i = 0; i < undone->worlds.count; i++) {
        const tr_checkpoint_world *world = &undone->worlds.items[i];
        tr_file_name folder = tr_file_in(saves, world->name);
        if (world->is_written && tr_save_verify(folder.text, world->save, NULL, NULL) == TR_OK)
            TR_TRY(tr_save_roll_back(folder.text, world->save, error));
    }
    return tr_manifest_remove(saves, undone->number, error);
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

typedef struct recovery {
    const char *saves;
    tr_player_store *players;
    tr_log *log;
    const checkpoint_list *checkpoints;
    uint32_t chosen; /* the newest that still stands */
} recovery;

static tr_status go_back_to(recovery *self, uint32_t index, tr_error *error) {
    if (index < self->checkpoints->count)
        TR_TRY(mark_open_worlds(self->saves, &self->checkpoints->items[index], error));
    for (uint32_t i = index; i-- > self->chosen;) TR_TRY(roll_back(self->saves, &self->checkpoints->items[i], error));
    self->chosen = index;
    return TR_OK;
}

static bool is_of_this_store(const recovery *self, uint32_t index) {
    const char *daemon = self->checkpoints->items[index].mark.daemon.text;
    return self->players && strcmp(daemon, tr_player_commit_last(self->players).daemon.text) == 0;
}

/* After a crash the newest may name a commit that never came. After the store was restored from a backup, several do.
 */
static tr_status discard_uncommitted(recovery *self, tr_error *error) {
    const checkpoint_list *all = self->checkpoints;
    uint64_t last = self->players ? tr_player_commit_last(self->players).number : 0;
    uint32_t ahead = 0;
    while (ahead < all->count && is_of_this_store(self, ahead) && all->items[ahead].mark.number > last) ahead++;
    if (!ahead) return TR_OK;
    if (ahead == all->count && (ahead > 1 || all->items[0].mark.number > last + 1)) {
        return tr_fail(error, TR_ERR_STATE,
                       "the player store is older than every checkpoint in %s, as after restoring only one of them "
                       "from a backup. To go on with the two as they are, move %s away",
                       self->saves, tr_file_in(self->saves, FOLDER).text);
    }
    tr_log_say(self->log, TR_LOG_WARNING,
               "the player store lacks the checkpoint of tick %" PRIu64 ", so the worlds "
               "start from an earlier one",
               all->items[0].tick);
    return go_back_to(self, ahead, error);
}

/* The players go first: from then on the later manifests count as uncommitted, so a crash cannot leave it half done. */
static tr_status recover(recovery *self, tr_error *error) {
    const checkpoint_list *all = self->checkpoints;
    TR_TRY(discard_uncommitted(self, error));
    if (self->chosen == all->count) return TR_OK;
    TR_TRY(publish_drafts(self->saves, &all->items[self->chosen], error));
    tr_error damage;
    if (!has_damage(self->saves, &all->items[self->chosen], &damage)) return TR_OK;
    uint32_t whole = self->chosen + 1;
    while (whole < all->count && has_damage(self->saves, &all->items[whole], NULL)) whole++;
    if (whole == all->count) return TR_OK;

    tr_log_say(self->log, TR_LOG_ERROR, "%s, so all worlds go back to tick %" PRIu64, damage.message,
               all->items[whole].tick);
    if (is_of_this_store(self, self->chosen)) {
        uint64_t commit = is_of_this_store(self, whole) ? all->items[whole].mark.number : 0;
        TR_TRY(tr_player_commit_go_back(self->players, commit, error));
    }
    return go_back_to(self, whole, error);
}

tr_status tr_manifests_recover(const char *saves, tr_player_store *players, tr_log *log, tr_checkpoint *recovered,
                               tr_error *error) {
    checkpoint_list checkpoints = {0};
    recovery self = {saves, players, log, &checkpoints, 0};
    tr_status status = read_manifests(saves, &checkpoints, error);
    if (status == TR_OK) status = recover(&self, error);
    *recovered = (tr_checkpoint){0};
    for (uint32_t i = 0; i < checkpoints.count; i++) {
        if (i == self.chosen && status == TR_OK) {
            *recovered = checkpoints.items[i];
        } else {
            tr_checkpoint_free(&checkpoints.items[i]);
        }
    }
    tr_vector_free(&checkpoints);
    return status;
}
