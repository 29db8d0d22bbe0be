/* Makes meshes and components of the pieces.
 *
 * A client is told of each shape at every join, and keeps meshes by their hash, so few shapes are best. The pieces of
 * one actor that share their properties are therefore merged into one mesh, in the actor's frame. A piece stays a
 * shape of its own if it is its actor's only one, or if copies of its model would cost more than shapes do. */
#include "base/json_text.h"
#include "base/try.h"
#include "server/tools/level/import.h"
#include "server/world/level.h"

enum {
    MERGED_TRIANGLES = 1 << 21, /* a mesh is closed once another piece would take it past this */
    SHAPES_MAX = 250000,
    HOLDER_SHAPES_MAX = 32,
    ACTOR_INSTANCES_MAX = 256, /* for one of the game's actors; the rest are merged */
    SHARED_TRIANGLES_MIN = 256,
    MASS_TRIANGLES_MIN = 32, /* a smaller model than that is shared only if its copies would come to MERGED_TRIANGLES */
};

typedef struct builder {
    tr_import *import;
    const char *mesh_folder;
    json_t *names_by_hash, *name_counts;
    uint32_t own_actor; /* that of the level's own geometry, or TR_NONE */
    uint32_t holder;    /* the one that takes its next shape */
    uint32_t shape_count;
    tr_triangles merged;
} builder;

static const char *new_mesh_name(builder *self, const char *wanted, const char *hash) {
    const json_t *meshes = self->import->meshes;
    char *stem = tr_strdup(*wanted ? wanted : "mesh");
    for (char *colon = strchr(stem, ':'); colon; colon = strchr(colon, ':')) *colon = '_';
    json_int_t number = json_integer_value(json_object_get(self->name_counts, stem));
    json_t *name = NULL;
    while (!name || json_object_get(meshes, json_string_value(name))) {
        json_decref(name);
        number++;
        name = number == 1 ? json_string(stem) : json_sprintf("%s %lld", stem, (long long)number);
    }
    json_object_set_new(self->name_counts, stem, json_integer(number));
    json_object_set_new(self->names_by_hash, hash, name);
    free(stem);
    return json_string_value(name);
}

/* Gives its name in the level. Equal meshes are listed once. */
static const char *list_mesh(builder *self, const char *wanted, const tr_mesh *mesh) {
    const char *hash = tr_mesh_hash(mesh), *name = json_string_value(json_object_get(self->names_by_hash, hash));
    if (name) return name;
    name = new_mesh_name(self, wanted, hash);
    json_t *path = json_sprintf("%s/%s.mesh", self->mesh_folder, hash);
    json_object_set_new(self->import->meshes, name, path);

    tr_mesh_file file = {.name = tr_strdup(json_string_value(path))};
    const void *bytes = tr_mesh_bytes(mesh, &file.bytes.size);
    file.bytes.data = memcpy(tr_alloc(file.bytes.size, 1), bytes, file.bytes.size);
    tr_vector_push(&self->import->mesh_files, file);
    self->import->triangles_written += tr_mesh_triangle_count(mesh);
    return name;
}

static const char *list_triangles(builder *self, const char *wanted, const tr_triangles *triangles) {
    tr_mesh *mesh = tr_mesh_create(triangles->vertices.items, triangles->vertices.count, triangles->indices.items,
                                   tr_triangles_count(triangles), self->import->error);
    const char *name = mesh ? list_mesh(self, wanted, mesh) : NULL;
    tr_mesh_release(mesh);
    return name;
}

static void add_holder(builder *self, const char *name, const char *source) {
    tr_imported_actor actor = {.json = json_pack("{sss{}}", "class", "tr_actor", "props"),
                               .name = tr_strdup(name),
                               .source = tr_strdup(source),
                               .label = "the level's geometry",
                               .pose = tr_transform_at((tr_vec3){0, 0, 0})};
    self->holder = self->import->actors.count;
    tr_vector_push(&self->import->actors, actor);
}

/* A change to a component has a world look through its actor's others, so a forest is spread over many actors. */
static tr_imported_actor *actor_for(builder *self, const tr_piece *piece) {
    if (piece->actor != self->own_actor) return &self->import->actors.items[piece->actor];
    if (json_array_size(json_object_get(self->import->actors.items[self->holder].json, "components")) ==
        HOLDER_SHAPES_MAX)
        add_holder(self, "", "");
    return &self->import->actors.items[self->holder];
}

/* Gives its properties. An actor's first shape is called "shape". */
static json_t *add_component(builder *self, const tr_piece *piece, const char *cls, const tr_transform *relative) {
    tr_imported_actor *actor = actor_for(self, piece);
    if (!json_object_get(actor->json, "components")) json_object_set_new(actor->json, "components", json_array());
    json_t *props = json_copy(json_array_get(self->import->shape_props, piece->props)), *place = json_object();
    json_array_append_new(
        json_object_get(actor->json, "components"),
        json_pack("{ssss*so}", "class", cls, "name", actor->has_shape ? NULL : "shape", "props", props));
    actor->has_shape = true;

    tr_pose_to_level_json(relative, place);
    if (!tr_vec3_equal(relative->scale, (tr_vec3){1, 1, 1}))
        json_object_set_new(place, "scale", tr_vec3_to_level_json(relative->scale));
    if (json_object_size(place)) json_object_set(props, "relative", place);
    json_decref(place);
    return props;
}

static void add_mesh_component(builder *self, const tr_piece *piece, const char *mesh, const tr_transform *relative) {
    json_object_set_new(add_component(self, piece, "tr_mesh_component", relative), "mesh", json_string(mesh));
}

/* Unlike a mesh, a box has an inside, which a door and a trigger need. */
static bool add_box(builder *self, const tr_piece *piece, tr_affine local) {
    const tr_triangles *triangles = &piece->model->triangles;
    tr_vec3 centre = tr_vec3_lerp(triangles->low, triangles->high, 0.5f), half = tr_vec3_sub(triangles->high, centre);
    local = tr_affine_multiply(local, tr_affine_move(centre.x, centre.y, centre.z));
    local = tr_affine_multiply(local, tr_affine_scale(half.x, half.y, half.z));
    tr_transform relative;
    if (!tr_triangles_are_a_box(triangles) || !tr_affine_split(&local, &relative)) return false;
    tr_vec3 half_extents = {relative.scale.x, fabsf(relative.scale.y), relative.scale.z};
    relative.scale = (tr_vec3){1, 1, 1};
    json_object_set_new(add_component(self, piece, "tr_box_component", &relative), "half_extents",
                        tr_vec3_to_level_json(half_extents));
    return true;
}

static tr_status add_instance(builder *self, const tr_piece *piece, const tr_transform *relative) {
    tr_model *model = piece->model;
    if (!model->mesh_name) {
        const char *name = model->height_field ? list_mesh(self, model->name, model->height_field)
                                               : list_triangles(self, model->name, &model->triangles);
        if (!name) return TR_ERR_LIMIT;
        model->mesh_name = tr_strdup(name);
    }
    add_mesh_component(self, piece, model->mesh_name, relative);
    /* Past this many, the level's text would be too large, and it should not first take many times that in memory. */
    self->shape_count++;
    if (self->shape_count <= SHAPES_MAX) return TR_OK;
    return tr_fail(self->import->error, TR_ERR_LIMIT, "the level has over %d instances of shared meshes", SHAPES_MAX);
}

static tr_status close_merged(builder *self, const tr_piece *last) {
    if (self->merged.indices.count == 0) return TR_OK;
    const char *name = list_triangles(self, self->import->actors.items[last->actor].name, &self->merged);
    tr_triangles_free(&self->merged);
    if (!name) return TR_ERR_LIMIT;
    tr_transform in_place = tr_transform_at((tr_vec3){0, 0, 0});
    add_mesh_component(self, last, name, &in_place);
    return TR_OK;
}

static bool is_worth_sharing(const tr_model *model) {
    uint64_t triangles = tr_triangles_count(&model->triangles);
    if (model->height_field) return true;
    if (triangles >= SHARED_TRIANGLES_MIN) return model->uses > 1;
    return triangles >= MASS_TRIANGLES_MIN && triangles * model->uses > MERGED_TRIANGLES;
}

static tr_status add_piece(builder *self, const tr_piece *piece, bool is_alone) {
    tr_affine local = tr_affine_multiply(tr_affine_into(&self->import->actors.items[piece->actor].pose), piece->place);
    tr_transform relative;
    if (is_alone && add_box(self, piece, local)) return TR_OK;
    bool has_room = piece->actor == self->own_actor ||
                    json_array_size(json_object_get(actor_for(self, piece)->json, "components")) < ACTOR_INSTANCES_MAX;
    if ((is_alone || (has_room && is_worth_sharing(piece->model))) && tr_affine_split(&local, &relative))
        return add_instance(self, piece, &relative);

    uint32_t count = tr_triangles_count(&piece->model->triangles);
    if (piece->model->is_merged) TR_TRY(tr_import_count_triangles(self->import, count));
    piece->model->is_merged = true;
    if (tr_triangles_count(&self->merged) + count > MERGED_TRIANGLES) TR_TRY(close_merged(self, piece));
    tr_triangles_append(&self->merged, &piece->model->triangles, &local);
    return TR_OK;
}

static bool are_together(const tr_piece *a, const tr_piece *b) {
    return a->actor == b->actor && a->props == b->props;
}

static int compare_pieces(const void *first, const void *second) {
    const tr_piece *a = *(const tr_piece *const *)first, *b = *(const tr_piece *const *)second;
    if (a->actor != b->actor) return a->actor < b->actor ? -1 : 1;
    if (a->props != b->props) return a->props < b->props ? -1 : 1;
    return (a > b) - (a < b);
}

static tr_status add_pieces(builder *self, const tr_piece *const *sorted, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        const tr_piece *piece = sorted[i];
        bool is_first = i == 0 || !are_together(sorted[i - 1], piece);
        bool is_last = i + 1 == count || !are_together(piece, sorted[i + 1]);
        tr_status status = add_piece(self, piece, is_first && is_last && piece->actor != self->own_actor);
        if (status == TR_OK && is_last) status = close_merged(self, piece);
        if (status != TR_OK) return tr_fail_within(self->import->error, status, "%s", piece->label);
    }
    return TR_OK;
}

static float lowest_z_of(const tr_piece *piece) {
    const tr_triangles *triangles = &piece->model->triangles;
    float lowest = INFINITY;
    for (unsigned corner = 0; corner < 8; corner++) {
        tr_vec3 at = {(corner & 1 ? triangles->high : triangles->low).x,
                      (corner & 2 ? triangles->high : triangles->low).y,
                      (corner & 4 ? triangles->high : triangles->low).z};
        lowest = fminf(lowest, tr_affine_point(&piece->place, at).z);
    }
    return lowest;
}

/* The game mode's endless floor at 0 would cut off every valley and cellar. */
static void lower_the_ground(tr_import *import) {
    float lowest = 0;
    for (uint32_t i = 0; i < import->pieces.count; i++) lowest = fminf(lowest, lowest_z_of(&import->pieces.items[i]));
    json_t *settings = json_object_get(import->level_keys, "settings");
    if (lowest > -1e-3f || tr_level_member(settings, "ground_z") || tr_level_member(settings, "has_ground")) return;
    tr_import_note(import,
                   "the geometry reaches down to %.3f m, so the setting ground_z lowers the endless floor to there",
                   lowest);
    if (!settings) json_object_set_new(import->level_keys, "settings", json_object());
    json_object_set_new(json_object_get(import->level_keys, "settings"), "ground_z",
                        json_real(floor(lowest * 1e3 + 0.5) / 1e3));
}

static void adopt_loose_pieces(builder *self) {
    tr_import *import = self->import;
    for (uint32_t i = 0; i < import->pieces.count; i++) {
        if (import->pieces.items[i].actor != TR_NONE) continue;
        self->own_actor = import->actors.count;
        import->pieces.items[i].actor = self->own_actor;
    }
    if (self->own_actor != TR_NONE) add_holder(self, "level geometry", "/");
}

tr_status tr_import_build_geometry(tr_import *import, const char *mesh_folder) {
    builder self = {.import = import, .mesh_folder = mesh_folder, .own_actor = TR_NONE};
    adopt_loose_pieces(&self);
    lower_the_ground(import);

    const tr_piece **sorted = tr_alloc(import->pieces.count + 1, sizeof(const tr_piece *));
    for (uint32_t i = 0; i < import->pieces.count; i++) sorted[i] = &import->pieces.items[i];
    qsort(sorted, import->pieces.count, sizeof(const tr_piece *), compare_pieces);
    self.names_by_hash = json_object();
    self.name_counts = json_object();
    tr_status status = add_pieces(&self, sorted, import->pieces.count);
    json_decref(self.names_by_hash);
    json_decref(self.name_counts);
    tr_triangles_free(&self.merged);
    free(sorted);
    return status;
}
