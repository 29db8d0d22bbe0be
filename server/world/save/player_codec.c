/* JSON is read with the types that wrote it, and then takes the way of a save's values: so there is one set of rules
 * for migration. */
#include "server/world/save/player_codec.h"

#include <assert.h>
#include <sodium.h>
#include <troupe/json.h>

#include "base/error_path.h"
#include "reflect/serialize/file_values.h"
#include "server/world/save/migration.h"
#include "server/world/save/save.h"

typedef struct known_schema {
    tr_description_hash hash;
    tr_migration migration;
} known_schema;

struct tr_player_codec {
    const tr_registry *registry;
    tr_string description;
    tr_description_hash hash;
    TR_VECTOR(known_schema) schemas;
};

tr_player_codec *tr_player_codec_create(const tr_game *game) {
    tr_player_codec *codec = tr_alloc(1, sizeof *codec);
    codec->registry = tr_game_registry(game);
    tr_save_describe_game(game, &codec->description);
    tr_bytes description = tr_player_codec_description(codec);
    uint8_t digest[sizeof(tr_description_hash) / 2];
    crypto_generichash(digest, sizeof digest, description.data, description.size, NULL, 0);
    sodium_bin2hex(codec->hash.text, sizeof codec->hash.text, digest, sizeof digest);
    tr_player_codec_learn(codec, codec->hash.text, description, NULL);
    assert(codec->schemas.count == 1);
    return codec;
}

void tr_player_codec_destroy(tr_player_codec *codec) {
    if (!codec) return;
    for (uint32_t i = 0; i < codec->schemas.count; i++) tr_migration_free(&codec->schemas.items[i].migration);
    tr_vector_free(&codec->schemas);
    tr_string_free(&codec->description);
    free(codec);
}

const char *tr_player_codec_hash(const tr_player_codec *codec) {
    return codec->hash.text;
}

tr_bytes tr_player_codec_description(const tr_player_codec *codec) {
    return (tr_bytes){(const uint8_t *)codec->description.data, codec->description.length};
}

static tr_migration *find_migration(const tr_player_codec *codec, const char *hash) {
    for (uint32_t i = 0; i < codec->schemas.count; i++) {
        if (strcmp(codec->schemas.items[i].hash.text, hash) == 0) return &codec->schemas.items[i].migration;
    }
    return NULL;
}

tr_status tr_player_codec_learn(tr_player_codec *codec, const char *hash, tr_bytes description, tr_error *error) {
    if (find_migration(codec, hash)) return TR_OK;
    known_schema schema;
    snprintf(schema.hash.text, sizeof schema.hash.text, "%s", hash);
    tr_status status = tr_migration_init(&schema.migration, codec->registry, description, error);
    if (status == TR_OK) {
        tr_vector_push(&codec->schemas, schema);
    } else {
        tr_migration_free(&schema.migration);
    }
    return status;
}

/* Writing */

static void remove_transient(const tr_type *type, json_t *json);

static void remove_transient_members(const tr_struct *structure, json_t *json) {
    for (uint32_t i = 0; i < structure->property_count; i++) {
        const tr_property *member = structure->properties[i];
        if (tr_property_is_transient(member)) {
            json_object_del(json, member->name);
        } else {
            remove_transient(member->type, json_object_get(json, member->name));
        }
    }
}

/* A map is an object, or else an array of pairs. */
static void remove_transient(const tr_type *type, json_t *json) {
    if (type->structure) remove_transient_members(type->structure, json);
    if (!type->element) return;
    const char *key;
    json_t *item;
    json_object_foreach(json, key, item) remove_transient(type->element, item);
    for (size_t i = 0; i < json_array_size(json); i++) {
        item = json_array_get(json, i);
        remove_transient(type->element, type->key ? json_array_get(item, 1) : item);
    }
}

json_t *tr_player_data_to_json(const tr_player_data *data) {
    const tr_class *cls = tr_class_of(data);
    json_t *props = json_object();
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!tr_player_data_keeps(property)) continue;
        json_t *value = tr_value_to_jansson(property->type, (const char *)data + property->offset, NULL);
        remove_transient(property->type, value);
        json_object_set_new_nocheck(props, property->name, value);
    }
    return props;
}

/* Reading */

/* Every property is stored, so one that the game has dropped is a loss only where play had changed it. */
static tr_status read_property(tr_migration *migration, const tr_class *former, const tr_property *property,
                               const json_t *json, tr_player_data *data, tr_error *error) {
    const tr_type *type = property->type;
    const void *usual = (const char *)former->defaults + property->offset;
    const tr_property *target = tr_migration_properties(migration, former, tr_class_of(data))[property->index];
    tr_links links = {.registry = migration->saved};
    void *value = tr_alloc_aligned(type->size, type->align);
    tr_status status = tr_value_from_own_json(type, value, usual, json, &links, error);
    if (status == TR_OK && ((target && tr_player_data_keeps(target)) || !tr_value_equal(type, value, usual))) {
        tr_string packed = {0};
        tr_pack_map(&packed, 1);
        tr_pack_uint(&packed, property->index);
        tr_value_to_msgpack(type, value, &links, &packed);
        tr_unpacker in = tr_unpacker_make(packed.data, packed.length);
        tr_migrate_values(migration, &in, former, tr_class_of(data), data, &links);
        if (!tr_unpack_finished(&in)) status = tr_fail(error, TR_ERR_INVALID, "it is nested too deeply");
        tr_string_free(&packed);
    }
    tr_value_destroy(type, value);
    free(value);
    return status == TR_OK ? TR_OK : tr_fail_in_value(error, TR_ERR_INVALID, property->name);
}

static tr_status read_properties(tr_migration *migration, const tr_class *former, json_t *props, tr_player_data *data,
                                 tr_error *error) {
    if (!json_is_object(props)) return tr_fail(error, TR_ERR_INVALID, "it is not a JSON object");
    const tr_class *base = tr_registry_find_class(migration->saved, TR_CLASS(tr_player_data)->name);
    const char *name;
    json_t *json;
    json_object_foreach(props, name, json) {
        const tr_property *property = tr_class_find_property(former, name);
        if (!property || !base || property->index < base->property_count || property->type->flags & TR_TYPE_HAS_REFS)
            return tr_fail(error, TR_ERR_INVALID, "%s keeps no property \"%.64s\"", former->name, name);
        TR_TRY(read_property(migration, former, property, json, data, error));
    }
    return TR_OK;
}

static tr_status take_losses(tr_migration *migration, tr_error *error) {
    if (!migration->losses.count) return TR_OK;
    tr_string list = {0};
    for (uint32_t i = 0; i < migration->losses.count; i++) {
        tr_string_appendf(&list, "%s%s", i ? "; " : "", migration->losses.items[i]);
        free(migration->losses.items[i]);
    }
    migration->losses.count = 0;
    tr_fail(error, TR_ERR_VERSION, "this game would drop stored data (%s)", list.data);
    tr_string_free(&list);
    return TR_ERR_VERSION;
}

tr_status tr_player_codec_read(tr_player_codec *codec, tr_stored_player stored, tr_player_data *data, tr_error *error) {
    tr_migration *migration = find_migration(codec, stored.hash);
    const tr_class *former = migration ? tr_registry_find_class(migration->saved, stored.class_name) : NULL;
    if (!former)
        return tr_fail(error, TR_ERR_INVALID, "the store does not describe its class %.64s", stored.class_name);
    json_t *props = tr_json_parse(stored.json, strlen(stored.json), error);
    tr_status status = props ? read_properties(migration, former, props, data, error) : TR_ERR_INVALID;
    json_decref(props);
    tr_status losses = take_losses(migration, status == TR_OK ? error : NULL);
    return status == TR_OK ? losses : status;
}
