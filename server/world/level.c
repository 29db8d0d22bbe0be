/* Reads a level file and every file that it leads to, so that a mistake shows at the start and travel reads nothing. */
#include "server/world/level.h"

#include <stdio.h>
#include <strings.h>
#include <sys/stat.h>
#include <troupe/json.h>

#include "base/file.h"

enum { LEVELS_MAX = 1024 };

static char *name_from(const char *path) {
    const char *slash = strrchr(path, '/');
    char *name = tr_strdup(slash ? slash + 1 : path);
    char *dot = strrchr(name, '.');
    if (dot && strcasecmp(dot, ".json") == 0) *dot = '\0';
    return name;
}

static tr_level *level_create(const char *path) {
    tr_level *level = tr_alloc(1, sizeof *level);
    level->path = tr_strdup(path);
    level->name = name_from(path);
    return level;
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    if (stat(a, &first) != 0 || stat(b, &second) != 0) return strcmp(a, b) == 0;
    return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* The reachable's level for a file, added unread if it is new. */
static const tr_level *add_reachable(tr_level *first, const char *path, tr_error *error) {
    char *name = name_from(path);
    const tr_level *known = NULL;
    for (uint32_t i = 0; !known && i < first->reachable.count; i++) {
        if (strcmp(first->reachable.items[i]->name, name) == 0) known = first->reachable.items[i];
    }
    free(name);
    if (known && is_same_file(known->path, path)) return known;
    if (known) {
        tr_fail(error, TR_ERR_EXISTS, "%s and %s would have the same name", path, known->path);
    } else if (first->reachable.count == LEVELS_MAX) {
        tr_fail(error, TR_ERR_LIMIT, "more than %d levels lead to each other", LEVELS_MAX);
    } else {
        tr_vector_push(&first->reachable, level_create(path));
        return first->reachable.items[first->reachable.count - 1];
    }
    return NULL;
}

static const tr_level *follow(tr_level *first, const tr_level *from, const json_t *link, tr_error *error) {
    const char *file = json_string_value(link);
    if (!file || !*file) {
        tr_fail(error, TR_ERR_TYPE, "expected the name of a level file");
        return NULL;
    }
    const char *slash = strrchr(from->path, '/');
    tr_string path = {0};
    tr_string_appendf(&path, "%.*s%s", slash && *file != '/' ? (int)(slash + 1 - from->path) : 0, from->path, file);
    const tr_level *level = add_reachable(first, tr_string_text(&path), error);
    tr_string_free(&path);
    return level;
}

static tr_status follow_links(tr_level *first, tr_level *level, tr_error *error) {
    const json_t *next = tr_level_member(level->json, "next"), *exits = tr_level_member(level->json, "exits");
    level->next = next ? follow(first, level, next, error) : NULL;
    if (next && !level->next) return tr_fail_within(error, TR_ERR_INVALID, "next");
    if (exits && !json_is_array(exits)) return tr_fail(error, TR_ERR_TYPE, "exits: expected an array of file names");
    for (size_t i = 0; i < json_array_size(exits); i++) {
        if (!follow(first, level, json_array_get(exits, i), error)) {
            return tr_fail_within(error, TR_ERR_INVALID, "exits[%zu]", i);
        }
    }
    return TR_OK;
}

static tr_status read_level(const tr_game *game, tr_level *first, tr_level *level, tr_error *error) {
    char *text;
    size_t size;
    if (tr_file_read_regular(level->path, TR_LEVEL_SIZE_MAX, &text, &size, error) != TR_OK) return TR_ERR_INVALID;
    level->json = tr_json_parse(text, size, error);
    free(text);
    level->fingerprint = tr_fingerprint_json(level->json);
    tr_status status = level->json ? tr_level_parse(game, level, error) : TR_ERR_INVALID;
    for (uint32_t i = 0; i < level->meshes.all.count; i++)
        level->fingerprint = tr_fingerprint_text(level->fingerprint, tr_mesh_hash(level->meshes.all.items[i].mesh));
    if (status == TR_OK) status = follow_links(first, level, error);
    return status == TR_OK ? TR_OK : tr_fail_within(error, status, "%s", level->path);
}

static tr_level *first_level_create(const char *path) {
    tr_level *first = level_create(path);
    atomic_init(&first->references, 1);
    tr_vector_push(&first->reachable, first);
    return first;
}

static tr_level *load_reachable(const tr_game *game, const char *path, tr_error *error) {
    tr_level *first = first_level_create(path);
    for (uint32_t i = 0; i < first->reachable.count; i++) {
        if (read_level(game, first, first->reachable.items[i], error) == TR_OK) continue;
        tr_level_release(first);
        return NULL;
    }
    return first;
}

static tr_level *load_default(const tr_game *game, tr_error *error) {
    const tr_class *mode = tr_game_choose_mode(game, NULL, error);
    if (!mode) return NULL;
    const char *file = tr_string_text(&((const tr_game_mode *)mode->defaults)->default_level);
    if (!*file) {
        tr_level *empty = first_level_create("");
        empty->mode = mode;
        return empty;
    }
    tr_string path = {0};
    tr_string_appendf(&path, "%s/%s", game->options.folder, file);
    tr_level *level = load_reachable(game, tr_string_text(&path), error);
    tr_string_free(&path);
    return level;
}

tr_level *tr_level_load(const tr_game *game, const char *path, tr_error *error) {
    return path ? load_reachable(game, path, error) : load_default(game, error);
}

tr_status tr_level_check(const tr_game *game, const char *path, const char *text, size_t size, tr_error *error) {
    tr_level *level = first_level_create(path);
    level->json = tr_json_parse(text, size, error);
    tr_status status = level->json ? tr_level_parse(game, level, error) : TR_ERR_INVALID;
    tr_level_release(level);
    return status;
}

static void level_free(tr_level *level) {
    json_decref(level->json);
    tr_level_meshes_free(&level->meshes);
    tr_vector_free(&level->placements);
    tr_vector_free(&level->reachable);
    free(level->path);
    free(level->name);
    free(level);
}

tr_level *tr_level_retain(tr_level *level) {
    atomic_fetch_add(&level->references, 1);
    return level;
}

void tr_level_release(tr_level *level) {
    if (!level || atomic_fetch_sub(&level->references, 1) > 1) return;
    for (uint32_t i = 1; i < level->reachable.count; i++) level_free(level->reachable.items[i]);
    level_free(level);
}
