#include "server/tools/level/import.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

#include "base/json_text.h"
#include "base/number.h"
#include "base/try.h"
#include "base/utf8.h"
#include "server/tools/level/tiled_xml.h"
#include "server/world/level.h"

enum { NOTES_MAX = 20, PIECES_MAX = 1 << 22, ACTORS_MAX = 200000, NAME_SIZE_MAX = 160, LINE_SIZE_MAX = 400 };

void tr_import_init(tr_import *import, const tr_import_options *options, tr_error *error) {
    *import = (tr_import){.options = *options,
                          .files.bytes_left = options->bytes_max,
                          .error = error,
                          .notes = json_array(),
                          .shape_props = json_pack("[{}]"),
                          .shape_props_by_text = json_pack("{si}", "{}", 0),
                          .level_keys = json_object(),
                          .meshes = json_object()};
}

static void model_free(tr_model *model) {
    tr_triangles_free(&model->triangles);
    tr_mesh_release(model->height_field);
    free(model->mesh_name);
    free(model->name);
    free(model);
}

void tr_import_free(tr_import *import) {
    for (uint32_t i = 0; i < import->actors.count; i++) {
        json_decref(import->actors.items[i].json);
        free(import->actors.items[i].name);
        free(import->actors.items[i].source);
    }
    for (uint32_t i = 0; i < import->mesh_files.count; i++) {
        free(import->mesh_files.items[i].name);
        free(import->mesh_files.items[i].bytes.data);
    }
    for (uint32_t i = 0; i < import->links.count; i++) json_decref(import->links.items[i].text);
    for (uint32_t i = 0; i < import->models.count; i++) model_free(import->models.items[i]);
    for (uint32_t i = 0; i < import->labels.count; i++) free(import->labels.items[i]);
    tr_vector_free(&import->actors);
    tr_vector_free(&import->mesh_files);
    tr_vector_free(&import->links);
    tr_vector_free(&import->models);
    tr_vector_free(&import->labels);
    tr_vector_free(&import->pieces);
    json_t *trees[] = {import->notes, import->shape_props, import->shape_props_by_text, import->level_keys,
                       import->meshes};
    for (size_t i = 0; i < TR_COUNT(trees); i++) json_decref(trees[i]);
}

static bool starts_with(tr_blob file, const char *magic) {
    return file.size >= strlen(magic) && memcmp(file.data, magic, strlen(magic)) == 0;
}

static tr_status read_text(tr_import *import, const char *path, tr_blob file) {
    json_t *json = tr_tiled_parse(&import->files, file, import->error);
    if (!json) return TR_ERR_INVALID;
    tr_status status;
    if (json_object_get(json, "asset")) {
        status = tr_import_gltf(import, path, json);
    } else if (json_object_get(json, "layers") && json_object_get(json, "tilewidth")) {
        status = tr_import_tiled(import, path, json);
    } else {
        status = tr_fail(
            import->error, TR_ERR_TYPE,
            "this is neither glTF, which has \"asset\", nor a map from Tiled, which has \"layers\" and \"tilewidth\"");
    }
    json_decref(json);
    return status;
}

static tr_status read_by_format(tr_import *import, const char *path, tr_blob file) {
    const char *dot = strrchr(path, '.'), *ending = dot ? dot + 1 : "";
    if (file.size == 0) return tr_fail(import->error, TR_ERR_INVALID, "the file is empty");
    if (starts_with(file, "version https://git-lfs"))
        return tr_fail(import->error, TR_ERR_INVALID, "this is only a pointer of Git LFS; run git lfs pull");
    if (starts_with(file, "\x89PNG")) return tr_import_png(import, path, file);
    if (strcasecmp(ending, "r16") == 0 || strcasecmp(ending, "raw") == 0) return tr_import_raw(import, path, file);
    if (starts_with(file, "glTF")) return tr_import_glb(import, path, file);

    const char *text = file.data + tr_utf8_mark_size(file.data, file.size);
    char first = text[strspn(text, " \t\r\n")];
    bool is_named_as_text =
        strcasecmp(ending, "gltf") == 0 || strcasecmp(ending, "json") == 0 || strcasecmp(ending, "tmj") == 0;
    if (first == '{' || first == '<' || is_named_as_text) return read_text(import, path, file);
    return tr_fail(
        import->error, TR_ERR_TYPE,
        "expected glTF 2.0 (.gltf, .glb), a map from Tiled (.tmj, .json, .tmx) or a height map (.png, .r16, .raw)");
}

tr_status tr_import_read(tr_import *import, const char *path) {
    tr_blob file;
    tr_status status = tr_source_files_read(&import->files, path, &file, import->error);
    if (status == TR_OK) {
        tr_file_name folder = tr_folder_of(path);
        status = tr_source_files_set_root(&import->files, import->options.root ? import->options.root : folder.text,
                                          import->error);
        if (status == TR_OK) status = read_by_format(import, path, file);
        if (status != TR_OK) tr_fail_within(import->error, status, "%s", path);
    }
    free(file.data);
    return status;
}

void tr_import_note(tr_import *import, const char *format, ...) {
    size_t count = json_array_size(import->notes);
    if (count > NOTES_MAX) return;
    char line[LINE_SIZE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    json_array_append_new(import->notes, tr_json_text(count == NOTES_MAX ? "and more" : line));
}

const char *tr_import_label(tr_import *import, const char *format, ...) {
    char line[LINE_SIZE_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    tr_vector_push(&import->labels, tr_strdup(line));
    return tr_vector_last(&import->labels);
}

tr_status tr_import_count_triangles(tr_import *import, uint64_t count) {
    import->triangles_read += count;
    if (import->triangles_read <= import->options.triangles_max) return TR_OK;
    return tr_fail(import->error, TR_ERR_LIMIT, "the level has over %" PRIu64 " triangles",
                   import->options.triangles_max);
}

tr_model *tr_import_add_model(tr_import *import, const char *name) {
    tr_model *model = tr_alloc(1, sizeof *model);
    model->name = tr_import_short_name(name);
    tr_vector_push(&import->models, model);
    return model;
}

tr_model *tr_import_cube(tr_import *import) {
    if (import->cube) return import->cube;
    import->cube = tr_import_add_model(import, "cube");
    tr_triangles_extrude(&import->cube->triangles, (const tr_point[]){{0, 0}, {1, 0}, {1, 1}, {0, 1}}, 4, true);
    tr_triangles_finish(&import->cube->triangles);
    return import->cube;
}

static tr_status check_distance(tr_import *import, tr_vec3 point) {
    if (tr_vec3_length(point) <= TR_IMPORT_DISTANCE_MAX_M) return TR_OK;
    return tr_fail(import->error, TR_ERR_RANGE, "it reaches over 100 km from the origin");
}

tr_status tr_import_add_piece(tr_import *import, tr_piece piece) {
    const tr_triangles *triangles = &piece.model->triangles;
    if (!piece.model->height_field && tr_triangles_count(triangles) == 0) return TR_OK;
    if (import->pieces.count >= TR_MIN(PIECES_MAX, import->options.triangles_max))
        return tr_fail(import->error, TR_ERR_LIMIT, "the level places over %u meshes and shapes", import->pieces.count);
    TR_TRY(check_distance(import, tr_affine_point(&piece.place, triangles->low)));
    TR_TRY(check_distance(import, tr_affine_point(&piece.place, triangles->high)));
    piece.model->uses++;
    tr_vector_push(&import->pieces, piece);
    return TR_OK;
}

/* One prefab or template can be placed any number of times, so the input's size does not bound this. */
static tr_status count_level_text(tr_import *import, const json_t *json) {
    import->actor_bytes += json_dumpb(json, NULL, 0, JSON_COMPACT);
    if (import->actor_bytes <= TR_LEVEL_SIZE_MAX && import->actors.count <= ACTORS_MAX) return TR_OK;
    return tr_fail(import->error, TR_ERR_LIMIT, "a level holds at most %d actors, and %d MiB of their properties",
                   ACTORS_MAX, TR_LEVEL_SIZE_MAX >> 20);
}

tr_status tr_import_add_shape_props(tr_import *import, uint32_t inherited, const json_t *own, uint32_t *index) {
    *index = inherited;
    if (json_object_size(own) == 0) return TR_OK;
    json_t *props = json_copy(json_array_get(import->shape_props, inherited));
    json_object_update(props, (json_t *)own);
    char *text = json_dumps(props, JSON_COMPACT | JSON_SORT_KEYS);
    tr_status status = TR_OK;
    if (!json_object_get(import->shape_props_by_text, text)) {
        json_object_set_new(import->shape_props_by_text, text,
                            json_integer((json_int_t)json_array_size(import->shape_props)));
        json_array_append(import->shape_props, props);
        status = count_level_text(import, props);
    }
    *index = (uint32_t)json_integer_value(json_object_get(import->shape_props_by_text, text));
    free(text);
    json_decref(props);
    return status;
}

tr_status tr_import_read_custom(tr_import *import, tr_custom_properties *custom, const json_t *source,
                                const char *label) {
    TR_TRY(tr_custom_properties_read(custom, source, import->error));
    if (custom->ignored)
        tr_import_note(import, "%s has \"props\", so \"%.64s\" beside it is passed over", label, custom->ignored);
    if (custom->misspelt)
        tr_import_note(import, "%s: \"%.64s\" is passed over; did you mean class or collision?", label,
                       custom->misspelt);
    return TR_OK;
}

tr_status tr_import_add_actor(tr_import *import, const tr_custom_properties *custom, tr_actor_origin origin,
                              const tr_affine *place) {
    tr_imported_actor actor = {.json = json_pack("{sOsO}", "class", custom->cls, "props", custom->props),
                               .name =
                                   tr_import_short_name(custom->name ? json_string_value(custom->name) : origin.name),
                               .source = tr_import_short_name(origin.source),
                               .label = origin.label,
                               .pose = tr_affine_pose(place),
                               .is_name_given = custom->name != NULL};
    if (custom->components) json_object_set(actor.json, "components", custom->components);
    if (custom->comment) json_object_set(actor.json, "comment", custom->comment);
    tr_vector_push(&import->actors, actor);
    TR_TRY(check_distance(import, actor.pose.location));
    return count_level_text(import, actor.json);
}

char *tr_import_short_name(const char *name) {
    tr_string text = {0};
    size_t size = strlen(name);
    tr_string_append_repaired(&text, name, size <= NAME_SIZE_MAX ? size : tr_utf8_valid_length(name, NAME_SIZE_MAX));
    if (size > NAME_SIZE_MAX) tr_string_appendf(&text, "~%08" PRIx32, (uint32_t)tr_fingerprint_text(0, name));
    char *shortened = tr_strdup(tr_string_text(&text));
    tr_string_free(&text);
    return shortened;
}

static json_t *triple_to_json(const char *const keys[3], const float values[3], bool keeps_zeros) {
    json_t *json = json_object();
    for (size_t i = 0; i < 3; i++) {
        if (keeps_zeros || values[i] != 0) json_object_set_new(json, keys[i], json_real(tr_number_widen(values[i])));
    }
    return json;
}

static const char *const AXES[] = {"x", "y", "z"};

json_t *tr_vec3_to_level_json(tr_vec3 vector) {
    return triple_to_json(AXES, (const float[]){vector.x, vector.y, vector.z}, true);
}

/* Takes `value`. */
static void add_missing(json_t *props, const char *key, json_t *value) {
    json_t *given = tr_level_member(props, key), *member;
    if (!given && json_object_size(value)) json_object_set(props, key, value);
    const char *name;
    json_object_foreach(value, name, member) {
        if (json_is_object(given) && !tr_level_member(given, name)) json_object_set(given, name, member);
    }
    json_decref(value);
}

void tr_pose_to_level_json(const tr_transform *pose, json_t *props) {
    static const char *const ANGLES[] = {"pitch", "yaw", "roll"};
    tr_rotation turn = pose->rotation;
    if (!tr_vec3_equal(pose->location, (tr_vec3){0, 0, 0}))
        add_missing(props, "location", tr_vec3_to_level_json(pose->location));
    add_missing(props, "rotation", triple_to_json(ANGLES, (const float[]){turn.pitch, turn.yaw, turn.roll}, false));
}
