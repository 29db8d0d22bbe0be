/* People edit the level that an import made, and the next import keeps what they wrote. It owns the actors that have a
 * "source", the meshes whose files are named by their hash, and the keys whose values "imported" still repeats. */
#include "server/tools/level/output.h"

#include <errno.h>
#include <fnmatch.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/json_text.h"
#include "base/try.h"
#include "server/world/level.h"

enum { HASH_DIGITS = 32, NOTED_NAMES_MAX = 5 };

tr_status tr_level_file_read(const char *path, json_t **json, tr_error *error) {
    char *text;
    size_t size;
    *json = NULL;
    TR_TRY(tr_file_read_regular(path, TR_LEVEL_SIZE_MAX, &text, &size, error));
    *json = tr_json_parse(text, size, error);
    free(text);
    tr_status status = *json ? tr_level_check_format(*json, error) : TR_ERR_INVALID;
    const json_t *actors = tr_level_member(*json, "actors");
    if (status == TR_OK && actors && !json_is_array(actors))
        status = tr_fail(error, TR_ERR_TYPE, "actors: expected an array");
    return status == TR_OK ? TR_OK : tr_fail_within(error, TR_ERR_INVALID, "%s", path);
}

static tr_status read_earlier(tr_level_output *output, tr_error *error) {
    struct stat facts;
    if (stat(output->path, &facts) != 0 || (S_ISREG(facts.st_mode) && facts.st_size == 0)) return TR_OK;
    if (tr_level_file_read(output->path, &output->earlier, error) == TR_OK) return TR_OK;
    return tr_fail_within(error, TR_ERR_EXISTS, "--out would replace what is not a level; mend it or remove it");
}

static bool is_imported_mesh(const json_t *path) {
    const char *text = json_string_value(path), *slash = text ? strchr(text, '/') : NULL;
    return slash && fnmatch("*.meshes/*.mesh", text, FNM_PATHNAME) == 0 &&
           strspn(slash + 1, "0123456789abcdef") == HASH_DIGITS && strcmp(slash + 1 + HASH_DIGITS, ".mesh") == 0;
}

/* A three-way merge. A value that is as the last import left it follows this one, and any other stays. */
static json_t *merge(tr_import *import, const json_t *written, const json_t *was_imported, const json_t *is_imported) {
    json_t *merged = json_object(), *value;
    const char *key;
    json_object_foreach((json_t *)written, key, value) {
        if (tr_fingerprint_json(value) != tr_fingerprint_json(tr_level_member(was_imported, key)))
            json_object_set(merged, key, value);
    }
    json_object_foreach((json_t *)is_imported, key, value) {
        const json_t *kept = tr_level_member(merged, key);
        if (!kept) {
            json_object_set(merged, key, value);
        } else if (tr_fingerprint_json(kept) != tr_fingerprint_json(value) &&
                   tr_fingerprint_json(value) != tr_fingerprint_json(tr_level_member(was_imported, key))) {
            tr_import_note(
                import, "\"%.64s\" stays as it was written into the level, though the import has another value", key);
        }
    }
    return merged;
}

/* Those that hold one value each, in lower case. */
static json_t *plain_keys_of(const json_t *level) {
    static const char *const KEYS[] = {"comment", "game_mode", "next", "exits"};
    json_t *keys = json_object();
    for (size_t i = 0; i < TR_COUNT(KEYS); i++) {
        if (tr_level_member(level, KEYS[i])) json_object_set(keys, KEYS[i], tr_level_member(level, KEYS[i]));
    }
    return keys;
}

static void add_level_keys(tr_import *import, const json_t *earlier, json_t *level) {
    const json_t *before = tr_level_member(earlier, "imported"), *now = import->level_keys;
    json_t *written = plain_keys_of(earlier), *imported = plain_keys_of(now);
    json_object_update_new(level, merge(import, written, before, imported));
    json_t *settings = merge(import, tr_level_member(earlier, "settings"), tr_level_member(before, "settings"),
                             tr_level_member(now, "settings"));
    if (json_object_size(settings)) json_object_set(level, "settings", settings);
    if (json_object_size(now)) json_object_set(level, "imported", import->level_keys);
    json_decref(settings);
    json_decref(imported);
    json_decref(written);
}

static json_t *actor_json(const tr_imported_actor *actor) {
    const json_t *json = actor->json, *props = json_object_get(json, "props");
    return json_pack("{sOsO*sssO*sO*sO*}", "class", json_object_get(json, "class"), "name",
                     json_object_get(json, "name"), "source", actor->source, "comment",
                     json_object_get(json, "comment"), "props", json_object_size(props) ? props : NULL, "components",
                     json_object_get(json, "components"));
}

static json_t *list_actors(const tr_import *import, const json_t *earlier) {
    json_t *actors = json_array();
    for (uint32_t i = 0; i < import->actors.count; i++)
        json_array_append_new(actors, actor_json(&import->actors.items[i]));
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        if (!tr_level_member(json_array_get(earlier, i), "source"))
            json_array_append(actors, json_array_get(earlier, i));
    }
    return actors;
}

static void note_lost_names(tr_import *import, const json_t *earlier, const json_t *actors) {
    json_t *kept = json_object();
    for (size_t i = 0; i < json_array_size(actors); i++) {
        const char *name = json_string_value(tr_level_member(json_array_get(actors, i), "name"));
        if (name) json_object_set(kept, name, json_true());
    }
    tr_string names = {0};
    uint32_t lost = 0;
    for (size_t i = 0; i < json_array_size(earlier); i++) {
        const char *name = json_string_value(tr_level_member(json_array_get(earlier, i), "name"));
        if (!name || json_object_get(kept, name)) continue;
        lost++;
        if (lost <= NOTED_NAMES_MAX) tr_string_appendf(&names, "%s\"%.40s\"", lost > 1 ? ", " : "", name);
    }
    if (lost > NOTED_NAMES_MAX) tr_string_appendf(&names, " and %u more", lost - NOTED_NAMES_MAX);
    if (lost)
        tr_import_note(import, "no longer in the level: %s. A save in which play changed one will not fit", names.data);
    tr_string_free(&names);
    json_decref(kept);
}

static void print_key(const char *key, const char *indent, bool is_first, tr_string *out) {
    tr_string_appendf(out, "%s\n%s", is_first ? "" : ",", indent);
    if (!key) return;
    tr_string_append_quoted(out, key, strlen(key));
    tr_string_append(out, ": ", 2);
}

static void print_list(const json_t *list, tr_string *out) {
    bool is_object = json_is_object(list);
    void *member = json_object_iter((json_t *)list);
    tr_string_append(out, is_object ? "{" : "[", 1);
    for (size_t i = 0; i < json_object_size(list) + json_array_size(list) && out->length <= TR_LEVEL_SIZE_MAX; i++) {
        print_key(json_object_iter_key(member), "    ", i == 0, out);
        tr_json_print(is_object ? json_object_iter_value(member) : json_array_get(list, i), 0, out);
        member = json_object_iter_next((json_t *)list, member);
    }
    tr_string_appendf(out, "\n  %c", is_object ? '}' : ']');
}

/* A line for each actor and mesh, so that version control shows what changed. */
static tr_status print_level(const json_t *level, tr_string *out, tr_error *error) {
    const char *key;
    const json_t *value;
    tr_string_append(out, "{", 1);
    json_object_foreach((json_t *)level, key, value) {
        print_key(key, "  ", out->length == 1, out);
        if (strcmp(key, "actors") == 0 || strcmp(key, "meshes") == 0) {
            print_list(value, out);
        } else {
            tr_json_print(value, 0, out);
        }
    }
    tr_string_append(out, "\n}\n", 3);
    if (out->length <= TR_LEVEL_SIZE_MAX) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT, "the level's text would be larger than %d MiB", TR_LEVEL_SIZE_MAX >> 20);
}

static void name_mesh_folder(tr_level_output *output) {
    const char *slash = strrchr(output->path, '/'), *name = slash ? slash + 1 : output->path, *dot = strrchr(name, '.');
    tr_string_append_repaired(&output->mesh_folder, name,
                              dot && strcasecmp(dot, ".json") == 0 ? (size_t)(dot - name) : strlen(name));
    tr_string_appendf(&output->mesh_folder, ".meshes");
}

tr_status tr_level_output_prepare(tr_level_output *output, tr_import *import, const char *path) {
    *output = (tr_level_output){.path = path};
    TR_TRY(read_earlier(output, import->error));
    name_mesh_folder(output);
    const char *name;
    json_t *file;
    json_object_foreach(tr_level_member(output->earlier, "meshes"), name, file) {
        if (!is_imported_mesh(file)) json_object_set(import->meshes, name, file);
    }
    TR_TRY(tr_import_build_geometry(import, output->mesh_folder.data));
    TR_TRY(tr_import_name_actors(import, output->earlier));

    json_t *level = json_pack("{si}", "version", TR_LEVEL_VERSION),
           *before = tr_level_member(output->earlier, "actors");
    add_level_keys(import, output->earlier, level);
    if (json_object_size(import->meshes)) json_object_set(level, "meshes", import->meshes);
    json_object_set_new(level, "actors", list_actors(import, before));
    output->actors_kept = json_array_size(json_object_get(level, "actors")) - import->actors.count;
    note_lost_names(import, before, json_object_get(level, "actors"));
    tr_status status = print_level(level, &output->text, import->error);
    json_decref(level);
    return status;
}

static tr_file_name beside(const tr_level_output *output, const char *name) {
    return tr_file_in(tr_folder_of(output->path).text, name);
}

static bool file_holds(const char *path, tr_blob bytes) {
    char *found;
    size_t size;
    if (tr_file_read_regular(path, bytes.size, &found, &size, NULL) != TR_OK) return false;
    bool is_same = size == bytes.size && memcmp(found, bytes.data, size) == 0;
    free(found);
    return is_same;
}

/* For everyone, unlike a data folder: the daemon seldom runs as whoever imports. */
static tr_status make_folders(const char *path, tr_error *error) {
    if (mkdir(path, 0777) == 0 || errno == EEXIST) return TR_OK;
    if (errno != ENOENT || !strchr(path, '/')) return tr_file_fail(error, "make the folder", path);
    TR_TRY(make_folders(tr_folder_of(path).text, error));
    return mkdir(path, 0777) == 0 || errno == EEXIST ? TR_OK : tr_file_fail(error, "make the folder", path);
}

static tr_status write_meshes(const tr_level_output *output, tr_import *import) {
    TR_TRY(make_folders(beside(output, import->mesh_files.count ? output->mesh_folder.data : ".").text, import->error));
    for (uint32_t i = 0; i < import->mesh_files.count; i++) {
        tr_mesh_file *file = &import->mesh_files.items[i];
        tr_file_name path = beside(output, file->name);
        file->is_new = access(path.text, F_OK) != 0;
        if (!file_holds(path.text, file->bytes))
            TR_TRY(tr_file_replace(path.text, file->bytes.data, file->bytes.size, 0666, import->error));
    }
    return TR_OK;
}

static void remove_stale_meshes(const tr_level_output *output, const tr_import *import) {
    json_t *in_use = json_object(), *file;
    for (uint32_t i = 0; i < import->mesh_files.count; i++)
        json_object_set(in_use, import->mesh_files.items[i].name, json_true());
    const char *name;
    json_object_foreach(tr_level_member(output->earlier, "meshes"), name, file) {
        const char *path = json_string_value(file);
        bool is_own = is_imported_mesh(file) && strcspn(path, "/") == output->mesh_folder.length &&
                      strncmp(path, output->mesh_folder.data, output->mesh_folder.length) == 0;
        if (is_own && !json_object_get(in_use, path)) unlink(beside(output, path).text);
    }
    json_decref(in_use);
}

tr_status tr_level_output_write(const tr_level_output *output, tr_import *import,
                                tr_status (*check)(void *user, const tr_level_output *output, tr_error *error),
                                void *user) {
    tr_status status = write_meshes(output, import);
    if (status == TR_OK && check) status = check(user, output, import->error);
    if (status == TR_OK)
        status = tr_file_replace(output->path, output->text.data, output->text.length, 0666, import->error);
    if (status == TR_OK) remove_stale_meshes(output, import);
    /* A replacement can also fail after its rename, when the folder is synced. */
    bool is_in_place = status == TR_OK || file_holds(output->path, (tr_blob){output->text.data, output->text.length});
    for (uint32_t i = 0; !is_in_place && i < import->mesh_files.count; i++) {
        if (import->mesh_files.items[i].is_new) unlink(beside(output, import->mesh_files.items[i].name).text);
    }
    rmdir(beside(output, output->mesh_folder.data).text); /* if it is empty */
    return status;
}

void tr_level_output_free(tr_level_output *output) {
    json_decref(output->earlier);
    tr_string_free(&output->mesh_folder);
    tr_string_free(&output->text);
}
