/* Writes a world's saves to the disk, and reads them back. */
#include "server/services/saves/world_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/checked_record.h"
#include "base/memory.h"
#include "base/try.h"
#include "server/services/saves/numbered_files.h"

#define SAVE ".save"
#define DRAFT ".save.new"
#define ROLLED_BACK ".save.rolled-back"
#define DAMAGED ".save.damaged"
#define BEFORE_LOSS ".save.before-loss"

enum { LOSS_TEXT_MAX = 240 };

typedef struct listing {
    tr_file_numbers saves, drafts;
    uint64_t highest;    /* of those set aside too, so that no number is used twice */
    bool has_lost_saves; /* some were set aside as damaged, or as holding more than the game does */
} listing;

static void free_listing(listing *list) {
    tr_vector_free(&list->saves);
    tr_vector_free(&list->drafts);
}

static tr_status list_saves(const char *folder, listing *list, tr_error *error) {
    static const char *const ENDINGS[] = {DRAFT, SAVE, DAMAGED, BEFORE_LOSS, ROLLED_BACK};
    tr_file_numbers found[TR_COUNT(ENDINGS)] = {0};
    tr_status status = tr_numbered_files_list(folder, ENDINGS, found, TR_COUNT(ENDINGS), error);
    *list = (listing){.drafts = found[0], .saves = found[1], .has_lost_saves = found[2].count || found[3].count};
    for (size_t i = 1; i < TR_COUNT(ENDINGS); i++) {
        if (found[i].count) list->highest = TR_MAX(list->highest, found[i].items[0]);
        if (i > 1) tr_vector_free(&found[i]);
    }
    return status;
}

tr_file_name tr_save_path(const char *folder, uint64_t number) {
    return tr_numbered_path(folder, number, SAVE);
}

tr_status tr_draft_write(const char *folder, uint64_t number, const tr_string *bytes, tr_error *error) {
    if (bytes->length > TR_SAVE_SIZE_MAX) return tr_fail(error, TR_ERR_IO, "a save holds at most 2 GiB");
    TR_TRY(tr_folder_make(folder, error));
    tr_file_name path = tr_numbered_path(folder, number, DRAFT);
    unlink(path.text);
    int file = open(path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0) return tr_file_fail(error, "write", path.text);
    tr_status status = tr_write_all(file, bytes->data, bytes->length) ? TR_OK : tr_file_fail(error, "write", path.text);
    sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
    return close(file) == 0 || status != TR_OK ? status : tr_file_fail(error, "write", path.text);
}

tr_status tr_draft_sync(const char *folder, uint64_t number, tr_error *error) {
    tr_file_name path = tr_numbered_path(folder, number, DRAFT);
    int file = open(path.text, O_WRONLY | O_CLOEXEC);
    tr_status status =
        file >= 0 && fsync(file) == 0 && tr_folder_sync(folder) ? TR_OK : tr_file_fail(error, "write", path.text);
    if (file >= 0) close(file);
    return status;
}

void tr_draft_remove(const char *folder, uint64_t number) {
    unlink(tr_numbered_path(folder, number, DRAFT).text);
}

static tr_status rename_if_there(const tr_file_name *from, const tr_file_name *to, tr_error *error) {
    return rename(from->text, to->text) == 0 || errno == ENOENT ? TR_OK : tr_file_fail(error, "rename", from->text);
}

tr_status tr_draft_publish(const char *folder, uint64_t number, tr_error *error) {
    tr_file_name draft = tr_numbered_path(folder, number, DRAFT), path = tr_numbered_path(folder, number, SAVE);
    return rename_if_there(&draft, &path, error);
}

tr_status tr_world_folder_prune(const char *folder, uint32_t keep, tr_error *error) {
    if (!tr_folder_sync(folder)) return tr_file_fail(error, "write", folder);
    listing list;
    TR_TRY(list_saves(folder, &list, error));
    for (uint32_t i = keep; i < list.saves.count; i++) unlink(tr_numbered_path(folder, list.saves.items[i], SAVE).text);
    for (uint32_t i = 0; i < list.drafts.count; i++) tr_draft_remove(folder, list.drafts.items[i]);
    free_listing(&list);
    return TR_OK;
}

tr_status tr_save_verify(const char *folder, uint64_t number, tr_string *kept, tr_error *error) {
    tr_file_name path = tr_numbered_path(folder, number, SAVE);
    char *bytes;
    size_t size;
    TR_TRY(tr_file_read(path.text, TR_SAVE_SIZE_MAX, &bytes, &size, error));
    tr_unpacker in = tr_unpacker_make((uint8_t *)bytes, size), item;
    bool is_whole = tr_checked_record_take(&in, &item) == TR_CHECKED_RECORD_WHOLE;
    if (is_whole && kept) {
        *kept = (tr_string){bytes, (uint32_t)size, (uint32_t)size + 1};
    } else {
        free(bytes);
    }
    return is_whole ? TR_OK : tr_fail(error, TR_ERR_INVALID, "%s is damaged", path.text);
}

tr_status tr_save_roll_back(const char *folder, uint64_t number, tr_error *error) {
    tr_file_name path = tr_numbered_path(folder, number, SAVE), aside = tr_numbered_path(folder, number, ROLLED_BACK);
    TR_TRY(rename_if_there(&path, &aside, error));
    return tr_folder_sync(folder) || errno == ENOENT ? TR_OK : tr_file_fail(error, "write", folder);
}

void tr_loaded_save_free(tr_loaded_save *loaded) {
    tr_save_destroy(loaded->save);
    free(loaded->bytes);
    *loaded = (tr_loaded_save){0};
}

static tr_log_entry about(const tr_load_options *options, tr_log_level level) {
    return (tr_log_entry){.level = level, .world = options->world};
}

static tr_status read_save(const tr_load_options *options, uint64_t number, tr_loaded_save *loaded, tr_error *error) {
    tr_file_name path = tr_numbered_path(options->folder, number, SAVE);
    size_t size;
    if (options->read && options->read->length && options->read_number == number) {
        loaded->bytes = options->read->data;
        size = options->read->length;
        *options->read = (tr_string){0};
    } else {
        TR_TRY(tr_file_read(path.text, TR_SAVE_SIZE_MAX, &loaded->bytes, &size, error));
    }
    loaded->save = tr_save_read(&options->save, (tr_bytes){(uint8_t *)loaded->bytes, size}, error);
    loaded->number = number;
    if (loaded->save) return TR_OK;
    tr_loaded_save_free(loaded);
    return tr_fail_within(error, error->status, "cannot load %s", path.text);
}

static tr_status refuse_losses(const tr_load_options *options, const tr_save *save, const char *path, tr_error *error) {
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
static tr_status check_losses(const tr_load_options *options, const tr_save *save, uint64_t number, tr_error *error) {
    if (!tr_save_loss(save, 0)) return TR_OK;
    tr_file_name path = tr_numbered_path(options->folder, number, SAVE),
                 kept = tr_numbered_path(options->folder, number, BEFORE_LOSS);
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

static tr_status set_aside(const tr_load_options *options, uint64_t number, tr_error *error) {
    tr_file_name path = tr_numbered_path(options->folder, number, SAVE),
                 aside = tr_numbered_path(options->folder, number, DAMAGED);
    for (int copy = 2; access(aside.text, F_OK) == 0; copy++) {
        snprintf(aside.text, sizeof aside.text, "%.4000s%s.%d", path.text, ".damaged", copy);
    }
    if (rename(path.text, aside.text) != 0) return tr_fail(error, TR_ERR_IO, "cannot set %s aside: %m", path.text);
    tr_log_write(options->log, about(options, TR_LOG_ERROR),
                 "A SAVE IS DAMAGED, and is set aside as %s. The world goes back to an older one.", aside.text);
    return TR_OK;
}

/* Only damage leads on to an older save. A file that cannot be opened, or is of a newer version, may be whole. */
static tr_status load_newest(const tr_load_options *options, const listing *list, tr_loaded_save *loaded,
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
    if (status == TR_OK) status = check_losses(options, loaded->save, list->saves.items[at], error);
    if (options->only_checks) return status;
    for (uint32_t i = 0; status == TR_OK && i < at; i++) status = set_aside(options, list->saves.items[i], error);
    if (status != TR_OK) return status;
    tr_log_write(options->log, about(options, TR_LOG_INFO), "restoring %s",
                 tr_numbered_path(options->folder, list->saves.items[at], SAVE).text);
    return TR_OK;
}

tr_status tr_world_folder_load(const tr_load_options *options, tr_loaded_save *loaded, tr_error *error) {
    listing list;
    *loaded = (tr_loaded_save){0};
    tr_status status = list_saves(options->folder, &list, error);
    if (status == TR_OK && (list.saves.count || list.has_lost_saves))
        status = load_newest(options, &list, loaded, error);
    if (status != TR_OK) tr_loaded_save_free(loaded);
    loaded->last_number = list.highest;
    free_listing(&list);
    return status;
}
