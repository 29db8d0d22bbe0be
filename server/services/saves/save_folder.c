#include "server/services/saves/save_folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "base/memory.h"

#define SAVE ".save"
#define DAMAGED ".save.damaged"
#define BEFORE_LOSS ".save.before-loss"

enum { LOSS_TEXT_MAX = 240 };

typedef struct listing {
    TR_VECTOR(uint64_t) saves; /* newest first */
    uint64_t highest;          /* of those set aside too, so that no number is used twice */
} listing;

static tr_file_name path_of(const char *folder, uint64_t number, const char *ending) {
    char name[64];
    snprintf(name, sizeof name, "%08" PRIu64 "%s", number, ending);
    return tr_file_in(folder, name);
}

static int newest_first(const void *a, const void *b) {
    return (*(const uint64_t *)a < *(const uint64_t *)b) - (*(const uint64_t *)a > *(const uint64_t *)b);
}

static void note_file(listing *list, const char *name) {
    char *ending;
    uint64_t number = strtoull(name, &ending, 10);
    if (!isdigit((uint8_t)*name) || number >= INT64_MAX) return;
    bool is_save = strcmp(ending, SAVE) == 0;
    if (is_save) tr_vector_push(&list->saves, number);
    if (is_save || strcmp(ending, DAMAGED) == 0 || strcmp(ending, BEFORE_LOSS) == 0) {
        list->highest = TR_MAX(list->highest, number);
    }
}

static tr_status list_saves(const char *folder, listing *list, tr_error *error) {
    *list = (listing){0};
    DIR *entries = opendir(folder);
    if (!entries) return errno == ENOENT ? TR_OK : tr_fail(error, TR_ERR_IO, "cannot read %s: %m", folder);
    for (const struct dirent *entry; (entry = readdir(entries));) note_file(list, entry->d_name);
    closedir(entries);
    if (list->saves.count) qsort(list->saves.items, list->saves.count, sizeof(uint64_t), newest_first);
    return TR_OK;
}

tr_status tr_shelf_store(const char *folder, const tr_string *bytes, uint32_t keep, tr_file_name *path,
                         tr_error *error) {
    if (bytes->length > TR_SAVE_SIZE_MAX) return tr_fail(error, TR_ERR_IO, "a save holds at most 2 GiB");
    listing list = {0};
    tr_status status = tr_folder_make(folder, error);
    if (status == TR_OK) status = list_saves(folder, &list, error);
    *path = path_of(folder, list.highest + 1, SAVE);
    if (status == TR_OK) status = tr_file_replace(path->text, bytes->data, bytes->length, 0600, error);
    for (uint32_t i = keep - 1; status == TR_OK && i < list.saves.count; i++) {
        unlink(path_of(folder, list.saves.items[i], SAVE).text);
    }
    tr_vector_free(&list.saves);
    return status;
}

void tr_shelved_save_free(tr_shelved_save *loaded) {
    tr_save_destroy(loaded->save);
    free(loaded->bytes);
    *loaded = (tr_shelved_save){0};
}

static tr_log_entry about(const tr_shelf_options *options, tr_log_level level) {
    return (tr_log_entry){.level = level, .world = options->world};
}

static tr_status read_save(const tr_shelf_options *options, uint64_t number, tr_shelved_save *loaded, tr_error *error) {
    tr_file_name path = path_of(options->folder, number, SAVE);
    size_t size;
    tr_status status = tr_file_read(path.text, TR_SAVE_SIZE_MAX, &loaded->bytes, &size, error);
    if (status != TR_OK) return status;
    loaded->save = tr_save_read(options->game, options->level, (tr_bytes){(uint8_t *)loaded->bytes, size}, error);
    if (loaded->save) return TR_OK;
    tr_shelved_save_free(loaded);
    return tr_fail_within(error, error->status, "cannot load %s", path.text);
}

static tr_status refuse_losses(const tr_shelf_options *options, const tr_save *save, const char *path,
                               tr_error *error) {
    tr_string text = {0};
    uint32_t count = 0, listed = 0;
    for (const char *loss; (loss = tr_save_loss(save, count)); count++) {
        if (listed == count && text.length + strlen(loss) < LOSS_TEXT_MAX) {
            tr_string_appendf(&text, "%s%s", listed++ ? "; " : "", loss);
        }
    }
    for (uint32_t i = 0; listed < count && i < count; i++) {
        tr_log_write(options->log, about(options, TR_LOG_ERROR), "would drop %s", tr_save_loss(save, i));
    }
    if (listed < count) tr_string_appendf(&text, "%s%u more in the log", listed ? "; and " : "", count - listed);
    tr_fail(error, TR_ERR_STATE,
            "this game would drop saved data (%s). Use FormerName, or accept that with --accept-data-loss: %s",
            tr_string_text(&text), path);
    tr_string_free(&text);
    return TR_ERR_STATE;
}

/* A second name keeps the file from being rotated away with the only copy of what is dropped. */
static tr_status settle_losses(const tr_shelf_options *options, const tr_save *save, uint64_t number, tr_error *error) {
    if (!tr_save_loss(save, 0)) return TR_OK;
    tr_file_name path = path_of(options->folder, number, SAVE), kept = path_of(options->folder, number, BEFORE_LOSS);
    if (!options->accepts_loss) return refuse_losses(options, save, path.text, error);
    if (options->only_checks) return TR_OK;
    if (link(path.text, kept.text) != 0 && errno != EEXIST) {
        return tr_fail(error, TR_ERR_IO, "cannot keep %s as %s: %m", path.text, kept.text);
    }
    for (uint32_t i = 0; tr_save_loss(save, i); i++) {
        tr_log_write(options->log, about(options, TR_LOG_WARNING), "dropped %s", tr_save_loss(save, i));
    }
    tr_log_write(options->log, about(options, TR_LOG_WARNING), "what was dropped is still in %s", kept.text);
    return TR_OK;
}

static tr_status set_aside(const tr_shelf_options *options, uint64_t number, tr_error *error) {
    tr_file_name path = path_of(options->folder, number, SAVE), aside = path_of(options->folder, number, DAMAGED);
    for (int copy = 2; access(aside.text, F_OK) == 0; copy++) {
        snprintf(aside.text, sizeof aside.text, "%.4000s%s.%d", path.text, ".damaged", copy);
    }
    if (rename(path.text, aside.text) != 0) return tr_fail(error, TR_ERR_IO, "cannot set %s aside: %m", path.text);
    tr_log_write(options->log, about(options, TR_LOG_ERROR),
                 "A SAVE IS DAMAGED, and is set aside as %s. The world goes back to an older one.", aside.text);
    return TR_OK;
}

/* Only damage leads on to an older save. A file that cannot be opened, or is of a newer version, may be whole. */
static tr_status load_newest(const tr_shelf_options *options, const listing *list, tr_shelved_save *loaded,
                             tr_error *error) {
    uint32_t at = 0;
    tr_status status = tr_fail(error, TR_ERR_INVALID, "only files that were set aside are left");
    while (at < list->saves.count &&
           (status = read_save(options, list->saves.items[at], loaded, error)) == TR_ERR_INVALID) {
        if (++at < list->saves.count) tr_log_write(options->log, about(options, TR_LOG_ERROR), "%s", error->message);
    }
    if (status == TR_ERR_INVALID) {
        return tr_fail_within(error, TR_ERR_IO, "no save of the world %s can be read; to start it afresh, move %s away",
                              options->world, options->folder);
    }
    if (status == TR_OK) status = settle_losses(options, loaded->save, list->saves.items[at], error);
    if (options->only_checks) return status;
    for (uint32_t i = 0; status == TR_OK && i < at; i++) status = set_aside(options, list->saves.items[i], error);
    if (status != TR_OK) return status;
    tr_log_write(options->log, about(options, TR_LOG_INFO), "restoring %s",
                 path_of(options->folder, list->saves.items[at], SAVE).text);
    return TR_OK;
}

tr_status tr_shelf_load(const tr_shelf_options *options, tr_shelved_save *loaded, tr_error *error) {
    listing list;
    *loaded = (tr_shelved_save){0};
    tr_status status = list_saves(options->folder, &list, error);
    if (status == TR_OK && (list.saves.count || list.highest)) status = load_newest(options, &list, loaded, error);
    if (status != TR_OK) tr_shelved_save_free(loaded);
    tr_vector_free(&list.saves);
    return status;
}
