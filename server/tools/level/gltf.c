/* glTF 2.0: the container, and the scene's tree of nodes.
 *
 * glTF has Y up. Its (x, y, z) is our (x, -z, y), which undoes what Blender's exporter does, so a level has the numbers
 * that Blender shows. */
#include "server/tools/level/gltf.h"

#include <ctype.h>

#include "base/byte_cursor.h"
#include "base/json_text.h"
#include "base/string_map.h"
#include "base/try.h"
#include "server/world/level.h"

enum { GLB_VERSION = 2, CHUNK_JSON = 0x4e4f534a, CHUNK_BINARY = 0x004e4942 };
enum { DEPTH_MAX = 1000, NUMBER_DIGITS_MAX = 7 };

/* What a node gets from those above it. */
typedef struct ancestry {
    tr_affine place;
    uint32_t parent; /* its index plus 1 */
    uint32_t actor, shape_props, depth;
    bool blocks;
} ancestry;

typedef struct walk {
    tr_gltf *gltf;
    bool *is_visited; /* by node */
    tr_string path;
    bool is_from_godot;
    tr_u64_map names; /* then: the hashes of those that were met, and of those that each parent's children have */
} walk;

json_t *tr_gltf_extras(const json_t *owner) {
    json_t *extras = json_object_get(owner, "extras");
    json_t *parsed =
        json_is_string(extras) ? tr_json_parse(json_string_value(extras), json_string_length(extras), NULL) : NULL;
    json_t *copy = json_object();
    json_object_update(copy, parsed ? parsed : extras);
    json_decref(parsed);
    return copy;
}

static tr_affine with_z_up(tr_affine y_up) {
    const tr_affine to_ours = {{{1, 0, 0}, {0, 0, 1}, {0, -1, 0}, {0, 0, 0}}},
                    to_theirs = {{{1, 0, 0}, {0, 0, -1}, {0, 1, 0}, {0, 0, 0}}};
    return tr_affine_multiply(to_ours, tr_affine_multiply(y_up, to_theirs));
}

static tr_status compose(const double move[3], const double turn[4], const double scale[3], tr_affine *local,
                         tr_error *error) {
    if (!isnormal(turn[0] * turn[0] + turn[1] * turn[1] + turn[2] * turn[2] + turn[3] * turn[3]))
        return tr_fail(error, TR_ERR_RANGE, "rotation: expected a unit quaternion");
    tr_affine turned = tr_affine_multiply(tr_affine_turn(turn), tr_affine_scale(scale[0], scale[1], scale[2]));
    *local = with_z_up(tr_affine_multiply(tr_affine_move(move[0], move[1], move[2]), turned));
    return TR_OK;
}

static tr_status read_transform(tr_fields *node, tr_affine *local) {
    double move[3] = {0, 0, 0}, turn[4] = {0, 0, 0, 1}, scale[3] = {1, 1, 1}, matrix[16] = {0};
    tr_fields_numbers(node, "translation", move, 3);
    tr_fields_numbers(node, "rotation", turn, 4);
    tr_fields_numbers(node, "scale", scale, 3);
    tr_fields_numbers(node, "matrix", matrix, 16);
    TR_TRY(node->status);
    if (!json_is_array(json_object_get(node->json, "matrix"))) return compose(move, turn, scale, local, node->error);
    if (fabs(matrix[3]) + fabs(matrix[7]) + fabs(matrix[11]) + fabs(matrix[15] - 1) > 1e-4)
        return tr_fail(node->error, TR_ERR_RANGE,
                       "matrix: its last row is not 0, 0, 0, 1; glTF lists a matrix column by column");
    for (size_t column = 0; column < 4; column++)
        memcpy(local->columns[column], matrix + 4 * column, sizeof local->columns[column]);
    *local = with_z_up(*local);
    return TR_OK;
}

static const json_t *extension_of(const json_t *owner, const char *name) {
    return json_object_get(json_object_get(owner, "extensions"), name);
}

/* A scale of zero is how glTF hides something. */
static tr_status add_piece(tr_gltf *gltf, tr_piece piece) {
    bool is_hidden = true;
    for (size_t i = 0; i < 9; i++) is_hidden &= piece.place.columns[i / 3][i % 3] == 0;
    return is_hidden ? TR_OK : tr_import_add_piece(gltf->import, piece);
}

/* EXT_mesh_gpu_instancing */
static tr_status add_instances(tr_gltf *gltf, const json_t *json, tr_piece piece) {
    static const char *const KEYS[] = {"TRANSLATION", "ROTATION", "SCALE"};
    tr_fields attributes = tr_fields_of(json, gltf->error);
    tr_gltf_accessor accessors[3] = {0};
    uint32_t count = 0;
    for (size_t i = 0; i < 3; i++) {
        uint32_t index = tr_fields_whole(&attributes, KEYS[i], TR_NONE);
        TR_TRY(attributes.status);
        if (index == TR_NONE) continue;
        TR_TRY(tr_gltf_accessor_open(gltf, index, i == 1 ? 4 : 3, &accessors[i]));
        if (count && accessors[i].count != count)
            return tr_fail(gltf->error, TR_ERR_RANGE, "its instances' attributes differ in count");
        count = accessors[i].count;
    }
    TR_TRY(tr_source_files_spend(&gltf->import->files, (uint64_t)count * sizeof piece, gltf->error));
    const tr_affine node = piece.place;
    for (uint32_t instance = 0; instance < count; instance++) {
        double values[3][4] = {{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}};
        for (size_t i = 0; i < 3; i++) {
            if (accessors[i].count) tr_gltf_accessor_read(&accessors[i], instance, values[i]);
        }
        TR_TRY(compose(values[0], values[1], values[2], &piece.place, gltf->error));
        piece.place = tr_affine_multiply(node, piece.place);
        TR_TRY(add_piece(gltf, piece));
    }
    return TR_OK;
}

static tr_status add_mesh(tr_gltf *gltf, tr_fields *node, uint32_t mesh, tr_piece piece) {
    const json_t *weights = tr_fields_array(node, "weights");
    TR_TRY(node->status);
    if (json_object_get(node->json, "skin")) {
        tr_import_note(gltf->import, "%s is skinned, so it does not block", piece.label);
        return TR_OK;
    }
    TR_TRY(tr_gltf_model(gltf, mesh, weights, &piece.model));
    const json_t *instancing = extension_of(node->json, "EXT_mesh_gpu_instancing");
    return instancing ? add_instances(gltf, json_object_get(instancing, "attributes"), piece) : add_piece(gltf, piece);
}

/* OMI_physics_body, which is how Godot writes a CollisionShape3D. */
static tr_status add_collider(tr_gltf *gltf, const json_t *collider, tr_piece piece) {
    uint32_t index;
    if (!tr_json_to_whole(json_object_get(collider, "shape"), &index)) return TR_OK;
    const json_t *shape =
        json_array_get(json_object_get(extension_of(gltf->json, "OMI_physics_shape"), "shapes"), index);
    if (!shape)
        return tr_fail(gltf->error, TR_ERR_NOT_FOUND, "its collider names shape %u, which the file lacks", index);
    const char *type = tr_json_text_at(shape, "type");
    tr_fields details = {.json = json_object_get(shape, type), .error = gltf->error};
    uint32_t mesh = tr_fields_whole(&details, "mesh", TR_NONE);
    double size[3] = {1, 1, 1};
    tr_fields_numbers(&details, "size", size, 3);
    TR_TRY(details.status);
    if (mesh != TR_NONE) {
        TR_TRY(tr_gltf_model(gltf, mesh, NULL, &piece.model));
    } else if (strcmp(type, "box") == 0) {
        piece.model = tr_import_cube(gltf->import);
        piece.place = tr_affine_multiply(piece.place, tr_affine_multiply(tr_affine_scale(size[0], size[2], size[1]),
                                                                         tr_affine_move(-0.5, -0.5, -0.5)));
    } else {
        tr_import_note(gltf->import,
                       "%s has a %.20s as its collider, which is left out; only boxes and meshes are read", piece.label,
                       type);
        return TR_OK;
    }
    return add_piece(gltf, piece);
}

/* A mesh's extras are those of every node that uses it, unless the node has its own. */
static tr_status apply_extras(walk *self, const json_t *node, const json_t *mesh, const char *label, ancestry *state) {
    tr_import *import = self->gltf->import;
    json_t *extras = tr_gltf_extras(mesh);
    json_object_update_new(extras, tr_gltf_extras(node));
    tr_custom_properties custom;
    tr_status status = tr_import_read_custom(import, &custom, extras, label);
    if (status == TR_OK && custom.cls) {
        const char *name = tr_json_text_at(node, "name");
        state->actor = import->actors.count;
        status = tr_import_add_actor(import, &custom, (tr_actor_origin){name, *name ? self->path.data : "", label},
                                     &state->place);
    }
    if (status == TR_OK)
        status = tr_import_add_shape_props(import, state->shape_props, custom.shape_props, &state->shape_props);
    if (custom.blocking != TR_BLOCKING_UNSAID) state->blocks = custom.blocking == TR_BLOCKING_YES;
    tr_custom_properties_free(&custom);
    json_decref(extras);
    return status;
}

static tr_status read_node(walk *self, tr_fields *node, const char *label, ancestry *state) {
    tr_gltf *gltf = self->gltf;
    uint32_t index = tr_fields_whole(node, "mesh", TR_NONE);
    tr_fields_array(node, "children");
    tr_affine local = TR_AFFINE_IDENTITY;
    TR_TRY(read_transform(node, &local));
    state->place = tr_affine_multiply(state->place, local);
    tr_fields mesh = {0};
    if (index != TR_NONE) TR_TRY(tr_gltf_item(gltf, "meshes", index, &mesh));
    TR_TRY(apply_extras(self, node->json, mesh.json, label, state));
    if (!state->blocks) return TR_OK;

    tr_piece piece = {.place = state->place, .actor = state->actor, .props = state->shape_props, .label = label};
    if (index != TR_NONE) TR_TRY(add_mesh(gltf, node, index, piece));
    return add_collider(gltf, json_object_get(extension_of(node->json, "OMI_physics_body"), "collider"), piece);
}

static const char *label_of(tr_gltf *gltf, uint32_t index) {
    const char *name = tr_json_text_at(json_array_get(json_object_get(gltf->json, "nodes"), index), "name");
    return *name ? tr_import_label(gltf->import, "node %u \"%.100s\"", index, name)
                 : tr_import_label(gltf->import, "node %u", index);
}

static uint64_t name_key(uint32_t parent, const char *name, size_t length) {
    return tr_hash_bytes(tr_hash_mix(tr_hash_seed(), (uint64_t)parent << 32 | length), name, length);
}

/* Godot makes names unique in the whole file by numbering them in order, so that a new Door turns the next into Door2.
 * A path must not change with that. So a number is left off a name that was met without it, unless a sibling has that
 * name, since then the number was the user's. */
static size_t length_before_export(walk *self, uint32_t parent, const char *name) {
    size_t whole = strlen(name), length = whole;
    if (!self->is_from_godot) return whole;
    for (size_t stem = whole;
         stem > 1 && whole - stem < NUMBER_DIGITS_MAX && isdigit((uint8_t)name[stem - 1]) && length == whole;) {
        stem--;
        bool is_a_number = name[stem] != '0' && strcmp(name + stem, "1") != 0;
        if (is_a_number && tr_u64_map_get(&self->names, name_key(TR_NONE, name, stem)) != TR_NONE &&
            tr_u64_map_get(&self->names, name_key(parent, name, stem)) == TR_NONE)
            length = stem;
    }
    tr_u64_map_put(&self->names, name_key(TR_NONE, name, whole), 0);
    tr_u64_map_put(&self->names, name_key(parent, name, length), 0);
    return length;
}

static tr_status visit(walk *self, const json_t *reference, const char *parent, ancestry state) {
    tr_gltf *gltf = self->gltf;
    uint32_t index;
    tr_fields node;
    if (!tr_json_to_whole(reference, &index))
        return tr_fail(gltf->error, TR_ERR_TYPE, "%s: expected the index of a node", parent);
    if (tr_gltf_item(gltf, "nodes", index, &node) != TR_OK)
        return tr_fail_within(gltf->error, TR_ERR_INVALID, "%s", parent);
    const char *label = label_of(gltf, index);
    if (self->is_visited[index])
        return tr_fail(gltf->error, TR_ERR_INVALID, "%s: it has two parents, or is in a cycle: %s names it again",
                       label, parent);
    self->is_visited[index] = true;
    state.depth++;
    if (state.depth > DEPTH_MAX)
        return tr_fail(gltf->error, TR_ERR_LIMIT, "%s: it is nested over %d deep", label, DEPTH_MAX);

    uint32_t parents_length = self->path.length;
    const char *name = tr_json_text_at(node.json, "name");
    tr_string_appendf(&self->path, "/%.*s", (int)length_before_export(self, state.parent, name), name);
    state.parent = index + 1;
    if (read_node(self, &node, label, &state) != TR_OK) return tr_fail_within(gltf->error, TR_ERR_INVALID, "%s", label);
    const json_t *children = json_object_get(node.json, "children");
    for (size_t i = 0; i < json_array_size(children); i++)
        TR_TRY(visit(self, json_array_get(children, i), label, state));
    self->path.length = parents_length;
    return TR_OK;
}

static const ancestry ROOT = {
    .place = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}}, .actor = TR_NONE, .blocks = true};

/* A file without scenes is taken whole. Whatever its roots do not reach is in a cycle, which a visit then finds. */
static tr_status visit_all_nodes(walk *self) {
    const json_t *nodes = json_object_get(self->gltf->json, "nodes");
    uint32_t count = (uint32_t)json_array_size(nodes), child;
    bool *has_parent = tr_alloc(count + 1, sizeof *has_parent);
    for (uint32_t i = 0; i < count; i++) {
        const json_t *children = json_object_get(json_array_get(nodes, i), "children");
        for (size_t k = 0; k < json_array_size(children); k++) {
            if (tr_json_to_whole(json_array_get(children, k), &child) && child < count) has_parent[child] = true;
        }
    }
    tr_status status = TR_OK;
    for (uint32_t turn = 0; status == TR_OK && turn < 2 * count; turn++) {
        uint32_t i = turn % count;
        if (self->is_visited[i] || (turn < count && has_parent[i])) continue;
        json_t *reference = json_integer(i);
        status = visit(self, reference, "the file", ROOT);
        json_decref(reference);
    }
    free(has_parent);
    return status;
}

/* In Godot a scene is its root node. */
static json_t *scene_extras(const tr_gltf *gltf, const json_t *scene, const json_t *roots) {
    uint32_t root = TR_NONE;
    if (json_array_size(roots) == 1) tr_json_to_whole(json_array_get(roots, 0), &root);
    json_t *extras = tr_gltf_extras(json_array_get(json_object_get(gltf->json, "nodes"), root));
    if (tr_level_member(extras, "class")) json_object_clear(extras);
    json_object_update_new(extras, tr_gltf_extras(scene));
    return extras;
}

static tr_status visit_scene(walk *self, uint32_t index) {
    tr_gltf *gltf = self->gltf;
    tr_fields scene;
    TR_TRY(tr_gltf_item(gltf, "scenes", index, &scene));
    if (json_array_size(json_object_get(gltf->json, "scenes")) > 1)
        tr_import_note(gltf->import, "%s has several scenes; only number %u, \"%.64s\", is read", gltf->path, index,
                       tr_json_text_at(scene.json, "name"));
    const json_t *roots = tr_fields_array(&scene, "nodes");
    json_t *extras = scene_extras(gltf, scene.json, roots);
    tr_status status = scene.status == TR_OK
                           ? tr_custom_properties_read_level(gltf->import->level_keys, extras, gltf->error)
                           : scene.status;
    json_decref(extras);
    if (status != TR_OK) return tr_fail_within(gltf->error, status, "the scene");
    for (size_t i = 0; i < json_array_size(roots); i++)
        TR_TRY(visit(self, json_array_get(roots, i), "the scene", ROOT));
    return TR_OK;
}

/* Those that are read, and those that change only how things look, sound or are animated. */
static bool can_do_without(const char *extension) {
    static const char *const PARTS[] = {"KHR_mesh_quantization",
                                        "EXT_mesh_gpu_instancing",
                                        "OMI_physics",
                                        "GODOT_single_root",
                                        "material",
                                        "texture",
                                        "light",
                                        "image",
                                        "audio",
                                        "animation",
                                        "KHR_node_visibility",
                                        "KHR_xmp"};
    for (size_t i = 0; i < TR_COUNT(PARTS); i++) {
        if (strstr(extension, PARTS[i])) return true;
    }
    return false;
}

static const char *first_mesh_label(tr_gltf *gltf) {
    const json_t *nodes = json_object_get(gltf->json, "nodes");
    for (uint32_t i = 0; i < json_array_size(nodes); i++) {
        if (json_object_get(json_array_get(nodes, i), "mesh")) return label_of(gltf, i);
    }
    return "the scene";
}

static tr_status check_version(tr_gltf *gltf, const json_t *required) {
    const json_t *asset = json_object_get(gltf->json, "asset");
    const char *version = tr_json_text_at(asset, "version"), *least = tr_json_text_at(asset, "minVersion");
    if (strncmp(version, "2.", 2) != 0 || (*least && strcmp(least, "2.0") != 0))
        return tr_fail(gltf->error, TR_ERR_VERSION, "its glTF version is \"%.16s\"; export as glTF 2.0",
                       *least ? least : version);
    for (size_t i = 0; i < json_array_size(required); i++) {
        const char *name = json_string_value(json_array_get(required, i));
        if (name && !can_do_without(name)) {
            return tr_fail(gltf->error, TR_ERR_VERSION,
                           "%s: the file needs the extension %.64s, which cannot be read; export without it%s",
                           first_mesh_label(gltf), name,
                           strstr(name, "compression") ? ", by turning compression off" : "");
        }
    }
    return TR_OK;
}

static tr_status read_asset(tr_gltf *gltf) {
    tr_fields root = tr_fields_of(gltf->json, gltf->error);
    TR_TRY(root.status);
    TR_TRY(check_version(gltf, tr_fields_array(&root, "extensionsRequired")));
    size_t buffer_count = json_array_size(tr_fields_array(&root, "buffers"));
    size_t mesh_count = json_array_size(tr_fields_array(&root, "meshes"));
    size_t node_count = json_array_size(tr_fields_array(&root, "nodes"));
    uint32_t scene = tr_fields_whole(&root, "scene", json_array_size(tr_fields_array(&root, "scenes")) ? 0 : TR_NONE);
    TR_TRY(root.status);

    gltf->buffers = tr_alloc(buffer_count + 1, sizeof *gltf->buffers);
    gltf->models = tr_alloc(mesh_count + 1, sizeof(tr_model *));
    walk self = {.gltf = gltf, .is_visited = tr_alloc(node_count + 1, sizeof(bool))};
    self.is_from_godot = strstr(tr_json_text_at(json_object_get(gltf->json, "asset"), "generator"), "Godot");
    tr_status status = scene == TR_NONE ? visit_all_nodes(&self) : visit_scene(&self, scene);
    for (size_t i = 0; i < buffer_count; i++) free(gltf->buffers[i].data);
    free(gltf->buffers);
    free(gltf->models);
    free(self.is_visited);
    tr_u64_map_free(&self.names);
    tr_string_free(&self.path);
    return status;
}

tr_status tr_import_gltf(tr_import *import, const char *path, const json_t *json) {
    return read_asset(&(tr_gltf){.import = import, .error = import->error, .path = path, .json = json});
}

/* Empty unless the next chunk has that type. */
static tr_blob take_chunk(tr_byte_cursor *in, uint32_t type) {
    size_t size = tr_take_uint(in, 4);
    bool is_wanted = tr_take_uint(in, 4) == type;
    const uint8_t *data = tr_take_span(in, size);
    return is_wanted && data ? (tr_blob){(char *)data, size} : (tr_blob){0};
}

tr_status tr_import_glb(tr_import *import, const char *path, tr_blob file) {
    tr_byte_cursor in = {.at = (const uint8_t *)file.data, .left = file.size};
    tr_take_span(&in, 4);
    unsigned version = (unsigned)tr_take_uint(&in, 4);
    size_t length = tr_take_uint(&in, 4);
    if (!in.failed && version != GLB_VERSION)
        return tr_fail(import->error, TR_ERR_VERSION, "its GLB version is %u; export as glTF 2.0", version);
    if (length > file.size)
        return tr_fail(import->error, TR_ERR_INVALID, "it is cut short: it has %zu of its %zu bytes", file.size,
                       length);
    in.left -= TR_MIN(in.left, file.size - length);
    tr_blob text = take_chunk(&in, CHUNK_JSON), binary = in.left ? take_chunk(&in, CHUNK_BINARY) : (tr_blob){0};
    if (in.failed) return tr_fail(import->error, TR_ERR_INVALID, "it is cut short: a chunk runs past its end");
    if (!text.data) return tr_fail(import->error, TR_ERR_INVALID, "its first chunk is not JSON");

    while (text.size > 0 && text.data[text.size - 1] == '\0') text.size--; /* some pad with zeros */
    json_t *json = tr_source_files_parse(&import->files, text.data, text.size, import->error);
    if (!json) return tr_fail_within(import->error, TR_ERR_INVALID, "its JSON");
    tr_status status = read_asset(
        &(tr_gltf){.import = import, .error = import->error, .path = path, .json = json, .binary_chunk = binary});
    json_decref(json);
    return status;
}
