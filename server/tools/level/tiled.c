/* Tiled's orthogonal maps, seen from above: layers, objects and their properties. The map's top left corner is the
 * origin, its right is +X and its top +Y. */
#include "server/tools/level/tiled.h"

#include "base/json_text.h"
#include "base/number.h"
#include "base/spelling.h"
#include "base/try.h"

typedef struct walk {
    tr_tiled map;
    tr_u64_map actors_by_id;
    json_t *links; /* each is the text to fill, the id of its object, and the index of the actor that has it */
} walk;

/* An object, with what its template and its tile give it. */
typedef struct object {
    json_t *json, *properties, *links;
    const tr_tileset *tileset; /* these are NULL unless it is a tile */
    const tr_tile *tile;
    uint32_t gid;
    tr_custom_properties custom;
} object;

tr_affine tr_tiled_to_world(const tr_tiled *map, const tr_tiled_layer *layer) {
    double metres = map->import->options.tile_m / map->cell.x;
    return tr_affine_multiply(tr_affine_move(layer->offset.x * metres, -layer->offset.y * metres, layer->elevation_m),
                              tr_affine_scale(metres, -metres, layer->wall_height_m));
}

/* Properties */

static json_t *plain_value(const json_t *property, json_t *links) {
    const char *type = tr_json_text_at(property, "type"), *text = tr_json_text_at(property, "value");
    json_t *value = json_object_get(property, "value");
    if (strcmp(type, "color") == 0) {
        bool has_alpha = strlen(text) == 9 && strspn(text, "#0123456789abcdefABCDEF") == 9;
        return has_alpha ? json_sprintf("#%s%.2s", text + 3, text + 1) : *text ? json_incref(value) : json_null();
    }
    if (strcmp(type, "object") == 0) {
        if (!links || json_number_value(value) == 0) return json_null();
        json_t *name = json_string("");
        json_array_append_new(links, json_pack("[OO]", name, value));
        return name;
    }
    if (strcmp(type, "list") != 0) return value ? json_incref(value) : json_null();
    json_t *items = json_array();
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(items, plain_value(json_array_get(value, i), links));
    return items;
}

tr_status tr_tiled_read_properties(const json_t *owner, json_t *out, json_t *links, tr_error *error) {
    json_t *properties = json_object_get(owner, "properties");
    json_object_update(out, properties); /* before Tiled 1.2, they were an object */
    for (size_t i = 0; i < json_array_size(properties); i++) {
        const json_t *property = json_array_get(properties, i);
        const char *name = tr_json_text_at(property, "name");
        if (!*name) return tr_fail(error, TR_ERR_TYPE, "properties[%zu] has no name", i);
        json_object_set_new(out, name, plain_value(property, links));
    }
    return TR_OK;
}

/* Takes it out of `properties`, since it is the import's and not the game's. */
static tr_status take_metres(json_t *properties, const char *key, double *metres, tr_error *error) {
    const char *name;
    json_t *value;
    json_object_foreach(properties, name, value) {
        if (!tr_spelling_same_name(name, key)) continue;
        tr_plain_number plain = {""};
        if (json_is_string(value) && tr_spelling_plain_number(json_string_value(value), '.', &plain, error) != TR_OK)
            return tr_fail_within(error, TR_ERR_TYPE, "%s", key);
        *metres = json_number_value(value);
        if ((!json_is_number(value) && !tr_number_parse(plain.text, metres)) ||
            !(fabs(*metres) <= TR_IMPORT_DISTANCE_MAX_M))
            return tr_fail(error, TR_ERR_TYPE, "%s: expected a number of metres", key);
        json_object_del(properties, name);
        break;
    }
    return TR_OK;
}

/* What a layer or an object says outranks what is above it. */
static tr_status inherit(tr_tiled *map, json_t *properties, tr_custom_properties *custom, tr_tiled_layer *layer) {
    TR_TRY(take_metres(properties, "elevation", &layer->elevation_m, map->error));
    TR_TRY(take_metres(properties, "wall_height", &layer->wall_height_m, map->error));
    if (layer->wall_height_m <= 0) return tr_fail(map->error, TR_ERR_RANGE, "wall_height: expected more than 0");
    TR_TRY(tr_import_read_custom(map->import, custom, properties, layer->label));
    if (custom->blocking != TR_BLOCKING_UNSAID) layer->blocking = custom->blocking;
    return tr_import_add_shape_props(map->import, layer->shape_props, custom->shape_props, &layer->shape_props);
}

static bool means_collision(const char *word) {
    return tr_spelling_same_name(word, "collision") || tr_spelling_same_name(word, "collisions");
}

/* Tiled 1.9 alone calls it "class". */
static json_t *class_of(const json_t *json) {
    return json_object_get(json, *tr_json_text_at(json, "class") ? "class" : "type");
}

/* Objects */

static tr_status open_object(tr_tiled *map, const json_t *json, object *self) {
    const char *source = tr_json_text_at(json, "template"), *path = NULL;
    const json_t *template = NULL;
    if (*source && tr_tiled_read_file(map, map->path, source, &template, &path) != TR_OK)
        return tr_fail_within(map->error, TR_ERR_INVALID, "template");
    json_t *base = json_object_get(template, "object");
    if (template && !json_is_object(base))
        return tr_fail(map->error, TR_ERR_TYPE, "template: %.100s has no \"object\"", source);
    json_object_update(self->json, base);
    json_object_update(self->json, (json_t *)json);

    tr_fields fields = tr_fields_of(self->json, map->error);
    self->gid = tr_fields_whole(&fields, "gid", 0);
    tr_tileset_use own = {.json = json_object_get(template, "tileset"), .path = path, .first_gid = 1};
    tr_json_to_whole(json_object_get(own.json, "firstgid"), &own.first_gid);
    TR_TRY(fields.status);
    if (self->gid)
        TR_TRY(tr_tiled_find_tile(map, own.json && !json_object_get(json, "gid") ? &own : NULL, self->gid,
                                  &self->tileset, &self->tile));

    const json_t *owners[] = {self->tile ? self->tile->json : NULL, base, json};
    for (size_t i = 0; i < TR_COUNT(owners); i++) {
        if (json_string_length(class_of(owners[i]))) json_object_set(self->properties, "class", class_of(owners[i]));
        TR_TRY(
            tr_tiled_read_properties(owners[i], self->properties, owners[i] == json ? self->links : NULL, map->error));
    }
    if (means_collision(tr_json_text_at(self->properties, "class"))) {
        json_object_del(self->properties, "class");
        if (!json_object_get(self->properties, "collision"))
            json_object_set(self->properties, "collision", json_true());
    }
    return TR_OK;
}

/* From the unit square to a tile object's image, in the object's frame. */
static tr_affine image_of(tr_fields *fields, const object *self) {
    tr_point natural = self->tile->size, box = {tr_fields_number(fields, "width", 0), 0};
    box.y = tr_fields_number(fields, "height", 0);
    if (box.x == 0 || box.y == 0) box = natural;
    tr_point scale = {box.x / natural.x, box.y / natural.y};
    if (self->tileset->keeps_aspect) scale.x = scale.y = fmin(scale.x, scale.y);
    tr_point size = {natural.x * scale.x, natural.y * scale.y};
    double x = (0.5 - self->tileset->anchor.x) * box.x - size.x / 2 + self->tileset->offset.x * scale.x;
    double y = (0.5 - self->tileset->anchor.y) * box.y - size.y / 2 + self->tileset->offset.y * scale.y;
    return tr_affine_multiply(tr_affine_move(x, y, 0), tr_affine_scale(size.x, size.y, 1));
}

/* Gives its model, or NULL if it does not block, with the model's place and the object's middle in its own frame. */
static tr_status read_shape(tr_tiled *map, tr_fields *fields, const object *self, tr_blocking blocking, tr_piece *piece,
                            tr_vec3 *middle) {
    if (self->tile) {
        piece->place = image_of(fields, self);
        *middle = tr_affine_point(&piece->place, (tr_vec3){0.5f, 0.5f, 0});
        bool blocks = self->custom.blocking == TR_BLOCKING_YES ||
                      (blocking != TR_BLOCKING_NO && tr_tile_blocks(self->tile, blocking));
        if (blocks) piece->model = self->tile->shapes ? self->tile->shapes : tr_import_cube(map->import);
        if (self->tile->shapes)
            piece->place = tr_affine_multiply(piece->place, tr_tile_to_square(self->tile, self->gid));
        return fields->status;
    }
    tr_model *model = tr_import_add_model(map->import, tr_json_text_at(self->json, "name"));
    TR_TRY(tr_tiled_add_outline(map, fields, &model->triangles));
    tr_triangles_finish(&model->triangles);
    if (model->triangles.indices.count) *middle = tr_vec3_lerp(model->triangles.low, model->triangles.high, 0.5f);
    if (blocking == TR_BLOCKING_YES) piece->model = model;
    return TR_OK;
}

static tr_status add_actor(walk *self, tr_fields *fields, const object *found, tr_vec3 at, const char *label) {
    tr_import *import = self->map.import;
    const char *name = tr_fields_text(fields, "name");
    uint32_t id = tr_fields_whole(fields, "id", 0);
    tr_affine place =
        tr_affine_multiply(tr_affine_move(at.x, at.y, at.z), tr_affine_yaw(-tr_fields_number(fields, "rotation", 0)));
    TR_TRY(fields->status);
    tr_string source = {0};
    if (id || *name) tr_string_appendf(&source, "%s#%u", name, id);
    if (id) tr_u64_map_put(&self->actors_by_id, id, import->actors.count);
    tr_status status =
        tr_import_add_actor(import, &found->custom, (tr_actor_origin){name, tr_string_text(&source), label}, &place);
    tr_string_free(&source);
    for (size_t i = 0; i < json_array_size(found->links); i++) {
        json_t *link = json_array_get(found->links, i);
        json_array_append_new(link, json_integer(import->actors.count - 1));
        json_array_append(self->links, link);
    }
    return status;
}

static tr_status place_object(walk *self, object *found, tr_tiled_layer layer) {
    tr_tiled *map = &self->map;
    TR_TRY(inherit(map, found->properties, &found->custom, &layer));
    tr_fields fields = tr_fields_of(found->json, map->error);
    tr_affine frame = tr_affine_multiply(tr_tiled_to_world(map, &layer), tr_tiled_object_place(&fields));
    tr_piece piece = {.place = TR_AFFINE_IDENTITY, .actor = TR_NONE, .props = layer.shape_props, .label = layer.label};
    tr_vec3 middle = {0, 0, 0};
    TR_TRY(read_shape(map, &fields, found, layer.blocking, &piece, &middle));
    if (found->custom.cls) {
        piece.actor = map->import->actors.count;
        TR_TRY(add_actor(self, &fields, found, tr_affine_point(&frame, (tr_vec3){middle.x, middle.y, 0}), layer.label));
    } else if (!piece.model && !found->tile && layer.blocking == TR_BLOCKING_UNSAID &&
               *tr_json_text_at(found->json, "name")) {
        tr_import_note(map->import, "%s is left out, since it has no class and is not for collision", layer.label);
    }
    piece.place = tr_affine_multiply(frame, piece.place);
    return piece.model ? tr_import_add_piece(map->import, piece) : TR_OK;
}

static tr_status add_object(walk *self, const json_t *json, tr_tiled_layer layer) {
    tr_tiled *map = &self->map;
    const char *name = tr_json_text_at(json, "name");
    double id = json_number_value(json_object_get(json, "id"));
    layer.label = *name ? tr_import_label(map->import, "object %.0f \"%.100s\"", id, name)
                        : tr_import_label(map->import, "object %.0f", id);
    object found = {.json = json_object(), .properties = json_object(), .links = json_array()};
    tr_status status = tr_fields_of(json, map->error).status;
    if (status == TR_OK) status = open_object(map, json, &found);
    if (status == TR_OK) status = place_object(self, &found, layer);
    tr_custom_properties_free(&found.custom);
    json_decref(found.json);
    json_decref(found.properties);
    json_decref(found.links);
    return status == TR_OK ? TR_OK : tr_fail_within(map->error, status, "%s", layer.label);
}

static tr_status resolve_links(walk *self) {
    tr_import *import = self->map.import;
    for (size_t i = 0; i < json_array_size(self->links); i++) {
        const json_t *link = json_array_get(self->links, i);
        uint32_t id = 0;
        tr_json_to_whole(json_array_get(link, 1), &id);
        uint32_t actor = tr_u64_map_get(&self->actors_by_id, id);
        if (actor == TR_NONE) {
            return tr_fail(import->error, TR_ERR_NOT_FOUND,
                           "%s: a property refers to object %u, which is gone or has no class",
                           import->actors.items[json_integer_value(json_array_get(link, 2))].label, id);
        }
        tr_vector_push(&import->links, ((tr_actor_link){json_incref(json_array_get(link, 0)), actor}));
    }
    return TR_OK;
}

/* Layers. One that is hidden counts, since collision layers usually are. */

static tr_status read_layer(tr_tiled *map, tr_fields *fields, tr_tiled_layer *layer) {
    layer->offset.x += tr_fields_number(fields, "offsetx", 0);
    layer->offset.y += tr_fields_number(fields, "offsety", 0);
    if (means_collision(tr_fields_text(fields, "name")) || means_collision(tr_fields_text(fields, "class")))
        layer->blocking = TR_BLOCKING_YES;
    TR_TRY(fields->status);
    json_t *properties = json_object();
    tr_custom_properties custom = {0};
    tr_status status = tr_tiled_read_properties(fields->json, properties, NULL, map->error);
    if (status == TR_OK) status = inherit(map, properties, &custom, layer);
    tr_custom_properties_free(&custom);
    json_decref(properties);
    return status;
}

static tr_status add_layers(walk *self, const json_t *layers, const tr_tiled_layer *parent);

static tr_status add_layer(walk *self, const json_t *json, tr_tiled_layer layer) {
    tr_tiled *map = &self->map;
    tr_fields fields = tr_fields_of(json, map->error);
    const char *type = tr_fields_text(&fields, "type");
    const json_t *objects = tr_fields_array(&fields, "objects"), *layers = tr_fields_array(&fields, "layers");
    layer.label = tr_import_label(map->import, "layer \"%.100s\"", tr_json_text_at(json, "name"));
    tr_status status = read_layer(map, &fields, &layer);
    if (status == TR_OK && strcmp(type, "group") == 0) return add_layers(self, layers, &layer);
    if (status == TR_OK && strcmp(type, "tilelayer") == 0) {
        status = tr_tiled_add_tile_layer(map, json, &layer);
    } else if (status == TR_OK && strcmp(type, "objectgroup") == 0) {
        for (size_t i = 0; status == TR_OK && i < json_array_size(objects); i++)
            status = add_object(self, json_array_get(objects, i), layer);
    } else if (status == TR_OK && strcmp(type, "imagelayer") != 0) {
        status = tr_fail(map->error, TR_ERR_TYPE, "type: \"%.32s\" is not tilelayer, objectgroup, imagelayer or group",
                         type);
    }
    return status == TR_OK ? TR_OK : tr_fail_within(map->error, status, "%s", layer.label);
}

static tr_status add_layers(walk *self, const json_t *layers, const tr_tiled_layer *parent) {
    for (size_t i = 0; i < json_array_size(layers); i++) TR_TRY(add_layer(self, json_array_get(layers, i), *parent));
    return TR_OK;
}

static tr_status read_map_properties(tr_tiled *map, const json_t *json, tr_tiled_layer *layer) {
    json_t *properties = json_object();
    tr_status status = tr_tiled_read_properties(json, properties, NULL, map->error);
    if (status == TR_OK) status = take_metres(properties, "wall_height", &layer->wall_height_m, map->error);
    if (status == TR_OK) status = tr_custom_properties_read_level(map->import->level_keys, properties, map->error);
    json_decref(properties);
    return status;
}

static tr_status read_map(walk *self, const json_t *json) {
    tr_tiled *map = &self->map;
    tr_fields fields = tr_fields_of(json, map->error);
    const char *orientation = tr_fields_text(&fields, "orientation");
    const json_t *layers = tr_fields_array(&fields, "layers"), *tilesets = tr_fields_array(&fields, "tilesets");
    map->cell.x = tr_fields_whole(&fields, "tilewidth", 0);
    map->cell.y = tr_fields_whole(&fields, "tileheight", 0);
    map->columns = tr_fields_whole(&fields, "width", 0);
    map->rows = tr_fields_whole(&fields, "height", 0);
    TR_TRY(fields.status);
    if (*orientation && strcmp(orientation, "orthogonal") != 0)
        return tr_fail(map->error, TR_ERR_TYPE, "its orientation is %.32s; only orthogonal maps are read", orientation);
    if (map->cell.x == 0 || map->cell.y == 0)
        return tr_fail(map->error, TR_ERR_RANGE, "expected a tilewidth and a tileheight above 0");
    map->no_tileset = (tr_tileset){.anchor = {0, 1}, .plain.size = map->cell};

    tr_tiled_layer top = {.wall_height_m = map->import->options.wall_height_m};
    uint32_t pieces_before = map->import->pieces.count;
    TR_TRY(read_map_properties(map, json, &top));
    TR_TRY(tr_tiled_open_tilesets(map, tilesets));
    TR_TRY(add_layers(self, layers, &top));
    if (map->import->pieces.count == pieces_before)
        tr_import_note(map->import,
                       "nothing in %s blocks; name a layer \"collision\", or give it the custom property collision",
                       map->path);
    return resolve_links(self);
}

tr_status tr_import_tiled(tr_import *import, const char *path, const json_t *json) {
    walk self = {.map = {.import = import, .error = import->error, .path = path, .files = json_object()},
                 .links = json_array()};
    tr_status status = read_map(&self, json);
    tr_tiled_free_tilesets(&self.map);
    tr_u64_map_free(&self.actors_by_id);
    json_decref(self.links);
    return status;
}
