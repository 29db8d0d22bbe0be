#include "replication/schema.h"

#include <sodium.h>
#include <stdatomic.h>
#include <strings.h>

#include "base/u64_map.h"
#include "reflect/serialize/description.h"
#include "replication/layout.h"

/* Over all classes; a subclass counts its parent's again. */
enum { SCHEMA_FIELDS_MAX = 1 << 20 };

/* It comes before the description. Version 1, which stored replays hold, has no number and clamps values to their
 * Range. */
enum { SCHEMA_VERSION = 2 };

/* The metadata that a client acts on. */
static const char *const SENT_META[] = {
    "Replicated",         "ReplicationBase", "ReplicatedUsing", "RepNotify", "Condition", "NetMotion",
    "FormerName",         "Implements",      "Range",           "ClampMin",  "ClampMax",  "Precision",
    "LocationPrecision",  "RotationBits",    "Multicast",       "Server",    "Client",    "NetMulticast",
    "Reliable",           "Unreliable",      "Override",        "RateLimit", "Timeout",   "Interpolate",
    "NetUpdateFrequency", "InputActions",    "InputAxes"};

struct tr_schema {
    atomic_uint references;
    const tr_registry *registry;
    tr_registry *owned_registry; /* if it was read */
    bool (*is_secret)(const tr_class *cls);
    tr_string description;
    uint8_t hash[TR_SCHEMA_HASH_SIZE];
    tr_codec_set codecs;
    TR_VECTOR(tr_layout) layouts;
    const tr_layout **layout_by_class;
    uint32_t class_count, rpc_count, counter_count;
};

static bool keeps_property(const tr_property *property) {
    return property->flags & TR_PROPERTY_REPLICATED && !tr_property_has_condition(property, "Never");
}

static bool keeps_function(const tr_function *function) {
    return function->flags & TR_FUNCTION_RPC;
}

static bool keeps_meta(const char *key) {
    for (size_t i = 0; i < TR_COUNT(SENT_META); i++) {
        if (strcasecmp(key, SENT_META[i]) == 0) return true;
    }
    return false;
}

/* What was read has lost its secrets already. */
static bool shows_default(void *user, const tr_class *cls, const tr_property *property) {
    const tr_schema *schema = user;
    return schema->owned_registry ||
           (tr_property_is_public(property) && !(schema->is_secret && schema->is_secret(cls)));
}

/* The values that a client's new replica starts with. It is a shallow copy, to be released with free. */
static void *wire_defaults(tr_schema *schema, const tr_class *cls) {
    char *defaults = memcpy(tr_alloc(1, cls->size), cls->defaults, cls->size);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!shows_default(schema, cls, property)) memset(defaults + property->offset, 0, property->type->size);
    }
    return defaults;
}

static bool declares_replicated_member(const tr_class *cls) {
    for (uint32_t i = 0; i < cls->member_count; i++) {
        tr_member member = cls->members[i];
        if (member.property ? keeps_property(member.property) : keeps_function(member.function)) return true;
    }
    return false;
}

bool tr_class_replicates(const tr_class *cls) {
    for (; cls; cls = cls->parent) {
        if (tr_meta_find(&cls->meta, "Replicated")) return true;
        if (!tr_meta_find(&cls->meta, "ReplicationBase") && declares_replicated_member(cls)) return true;
    }
    return false;
}

static int compare_classes(const void *a, const void *b) {
    return strcmp((*(const tr_class *const *)a)->name, (*(const tr_class *const *)b)->name);
}

/* Numbers each RPC where it was first declared, so that one rate limit covers every subclass. */
static void number_rpcs(tr_schema *schema, tr_layout *layout, tr_u64_map *numbers) {
    for (uint32_t i = 0; i < layout->rpcs.count; i++) {
        const tr_function *declared = layout->rpcs.items[i].function;
        while (declared->overrides) declared = declared->overrides;
        if (tr_u64_map_get(numbers, (uintptr_t)declared) == TR_NONE) {
            tr_u64_map_put(numbers, (uintptr_t)declared, schema->rpc_count++);
        }
        layout->rpcs.items[i].number = tr_u64_map_get(numbers, (uintptr_t)declared);
    }
}

static tr_status add_layouts(tr_schema *schema, const tr_class *const *classes, uint32_t count, tr_error *error) {
    tr_u64_map rpc_numbers = {0};
    tr_status status = TR_OK;
    uint32_t fields = 0;
    tr_vector_reserve(&schema->layouts, count);
    for (uint32_t i = 0; i < count && status == TR_OK; i++) {
        tr_layout *layout = &schema->layouts.items[schema->layouts.count++];
        status = tr_layout_build(layout, classes[i], wire_defaults(schema, classes[i]), &schema->codecs, error);
        layout->index = i;
        layout->first_counter = schema->counter_count;
        schema->counter_count += 1 + classes[i]->property_count;
        schema->layout_by_class[classes[i]->index] = layout;
        number_rpcs(schema, layout, &rpc_numbers);
        fields += layout->fields.count;
        if (fields > SCHEMA_FIELDS_MAX) {
            status = tr_fail(error, TR_ERR_LIMIT, "the classes replicate more than %d values", SCHEMA_FIELDS_MAX);
        }
    }
    tr_u64_map_free(&rpc_numbers);
    return status;
}

static tr_status lay_out(tr_schema *schema, tr_error *error) {
    schema->class_count = tr_registry_class_count(schema->registry);
    schema->layout_by_class = tr_alloc(schema->class_count, sizeof *schema->layout_by_class);
    const tr_class **classes = tr_alloc(schema->class_count, sizeof *classes);
    uint32_t count = 0;
    for (uint32_t i = 0; i < schema->class_count; i++) {
        const tr_class *cls = tr_registry_class_at(schema->registry, i);
        if (tr_class_replicates(cls)) classes[count++] = cls;
    }
    qsort(classes, count, sizeof *classes, compare_classes);
    tr_status status = add_layouts(schema, classes, count, error);
    free(classes);
    return status;
}

static tr_schema *finish(tr_schema *schema, tr_status status, tr_error *error) {
    atomic_init(&schema->references, 1);
    if (status == TR_OK && schema->description.length > TR_SCHEMA_MAX) {
        status = tr_fail(error, TR_ERR_LIMIT, "the schema takes %u bytes; the limit is %d", schema->description.length,
                         TR_SCHEMA_MAX);
    }
    if (status != TR_OK || lay_out(schema, error) != TR_OK) {
        tr_schema_release(schema);
        return NULL;
    }
    tr_bytes description = tr_schema_description(schema);
    crypto_generichash(schema->hash, sizeof schema->hash, description.data, description.size, NULL, 0);
    return schema;
}

tr_schema *tr_schema_create_with(const tr_registry *registry, bool (*is_secret)(const tr_class *cls), tr_error *error) {
    static const tr_description_filter replicated = {tr_class_replicates, keeps_property, keeps_function};
    tr_schema *schema = tr_alloc(1, sizeof *schema);
    schema->registry = registry;
    schema->is_secret = is_secret;
    tr_pack_uint(&schema->description, SCHEMA_VERSION);
    tr_description_secrets secrets = {TR_PROPERTY_NOT_REPLICATED, keeps_meta, shows_default, schema};
    tr_registry_describe_without(registry, &replicated, &secrets, &schema->description);
    return finish(schema, TR_OK, error);
}

tr_schema *tr_schema_create(const tr_registry *registry, tr_error *error) {
    return tr_schema_create_with(registry, NULL, error);
}

tr_schema *tr_schema_read(tr_bytes description, tr_error *error) {
    tr_schema *schema = tr_alloc(1, sizeof *schema);
    schema->owned_registry = tr_registry_create(NULL);
    schema->registry = schema->owned_registry;
    tr_string_set_bytes(&schema->description, (const char *)description.data, description.size);
    bool has_version = description.size > 0 && description.data[0] == SCHEMA_VERSION;
    schema->codecs.clamps = !has_version;
    tr_status status = tr_registry_add_described(schema->owned_registry, description.data + has_version,
                                                 description.size - has_version, error);
    return finish(schema, status, error);
}

bool tr_schema_is_version_1(const tr_schema *schema) {
    return schema->codecs.clamps;
}

uint32_t tr_schema_omitted_flags(const tr_schema *schema) {
    return schema->owned_registry ? 0 : TR_PROPERTY_NOT_REPLICATED;
}

tr_schema *tr_schema_retain(tr_schema *schema) {
    atomic_fetch_add(&schema->references, 1);
    return schema;
}

void tr_schema_release(tr_schema *schema) {
    if (!schema || atomic_fetch_sub(&schema->references, 1) > 1) return;
    for (uint32_t i = 0; i < schema->layouts.count; i++) tr_layout_free(&schema->layouts.items[i]);
    tr_vector_free(&schema->layouts);
    free(schema->layout_by_class);
    tr_codec_set_free(&schema->codecs);
    tr_string_free(&schema->description);
    if (schema->owned_registry) tr_registry_destroy(schema->owned_registry);
    free(schema);
}

const tr_registry *tr_schema_registry(const tr_schema *schema) {
    return schema->registry;
}

tr_bytes tr_schema_description(const tr_schema *schema) {
    return (tr_bytes){(const uint8_t *)tr_string_text(&schema->description), schema->description.length};
}

const uint8_t *tr_schema_hash(const tr_schema *schema) {
    return schema->hash;
}

const tr_layout *tr_schema_layout_of(const tr_schema *schema, const tr_class *cls) {
    const tr_layout *layout = cls->index < schema->class_count ? schema->layout_by_class[cls->index] : NULL;
    return layout && layout->cls == cls ? layout : NULL;
}

const tr_layout *tr_schema_layout_at(const tr_schema *schema, uint32_t index) {
    return index < schema->layouts.count ? &schema->layouts.items[index] : NULL;
}

uint32_t tr_schema_layout_count(const tr_schema *schema) {
    return schema->layouts.count;
}

uint32_t tr_schema_rpc_count(const tr_schema *schema) {
    return schema->rpc_count;
}

uint32_t tr_schema_counter_count(const tr_schema *schema) {
    return schema->counter_count;
}
