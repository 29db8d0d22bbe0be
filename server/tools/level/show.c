#include "server/tools/level/show.h"

#include <stdio.h>

#include "base/json_text.h"
#include "base/table_output.h"
#include "server/tools/level/output.h"
#include "server/world/level.h"

static json_t *describe_actor(const json_t *actor, json_t *uses) {
    const json_t *components = tr_level_member(actor, "components");
    for (size_t i = 0; i < json_array_size(components); i++) {
        const char *mesh =
            json_string_value(tr_level_member(tr_level_member(json_array_get(components, i), "props"), "mesh"));
        if (mesh) json_object_set_new(uses, mesh, json_integer(json_integer_value(json_object_get(uses, mesh)) + 1));
    }
    json_t *props = tr_level_member(actor, "props");
    return json_pack("{sO?sO?sO?sIsO?}", "name", tr_level_member(actor, "name"), "class",
                     tr_level_member(actor, "class"), "location", tr_level_member(props, "location"), "components",
                     (json_int_t)json_array_size(components), "source", tr_level_member(actor, "source"));
}

static json_t *describe_mesh(const tr_level_mesh *entry, const json_t *files, const json_t *uses) {
    const char *name = tr_name_text(entry->name);
    size_t size;
    tr_mesh_bytes(entry->mesh, &size);
    return json_pack("{sssIsIsIsssO?}", "name", name, "triangles", (json_int_t)tr_mesh_triangle_count(entry->mesh),
                     "bytes", (json_int_t)size, "uses", json_integer_value(json_object_get(uses, name)), "hash",
                     tr_mesh_hash(entry->mesh), "file", json_object_get(files, name));
}

static json_t *describe(const json_t *level, const tr_level_meshes *meshes) {
    static const char *const KEYS[] = {"game_mode", "settings", "next", "exits"};
    json_t *description = json_object(), *actors = json_array(), *listed = json_array(), *uses = json_object();
    for (size_t i = 0; i < TR_COUNT(KEYS); i++) {
        if (tr_level_member(level, KEYS[i])) json_object_set(description, KEYS[i], tr_level_member(level, KEYS[i]));
    }
    const json_t *placed = tr_level_member(level, "actors");
    for (size_t i = 0; i < json_array_size(placed); i++)
        json_array_append_new(actors, describe_actor(json_array_get(placed, i), uses));
    json_int_t triangles = 0;
    for (uint32_t i = 0; i < meshes->all.count; i++) {
        json_t *mesh = describe_mesh(&meshes->all.items[i], tr_level_member(level, "meshes"), uses);
        triangles +=
            json_integer_value(json_object_get(mesh, "triangles")) * json_integer_value(json_object_get(mesh, "uses"));
        json_array_append_new(listed, mesh);
    }
    json_decref(uses);
    json_object_update_new(description,
                           json_pack("{sIsoso}", "triangles", triangles, "actors", actors, "meshes", listed));
    return description;
}

json_t *tr_level_describe(const char *path, tr_error *error) {
    json_t *level, *description = NULL;
    tr_level_meshes meshes = {0};
    if (tr_level_file_read(path, &level, error) == TR_OK) {
        if (tr_level_meshes_read(&meshes, tr_level_member(level, "meshes"), path, "", error) == TR_OK) {
            description = describe(level, &meshes);
        } else {
            tr_fail_within(error, TR_ERR_INVALID, "%s", path);
        }
    }
    tr_level_meshes_free(&meshes);
    json_decref(level);
    return description;
}

void tr_level_print_description(const json_t *description) {
    const json_t *actors = json_object_get(description, "actors"), *meshes = json_object_get(description, "meshes");
    json_t *summary = json_copy((json_t *)description);
    json_object_set_new(summary, "actors", json_integer((json_int_t)json_array_size(actors)));
    json_object_set_new(summary, "meshes", json_integer((json_int_t)json_array_size(meshes)));
    tr_print_members(summary);
    json_decref(summary);
    if (json_array_size(actors)) {
        putchar('\n');
        tr_print_table(actors, (const char *const[]){"name", "class", "location", "components", NULL});
    }
    if (json_array_size(meshes)) {
        putchar('\n');
        tr_print_table(meshes, (const char *const[]){"name", "triangles", "bytes", "uses", "file", NULL});
    }
}
