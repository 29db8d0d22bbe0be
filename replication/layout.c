#include "replication/layout.h"

#include <strings.h>

enum { DEFAULT_ROTATION_BITS = 12, DEFAULT_TIMEOUT_S = 10, FIXED_ARRAY_FLATTENED_MAX = 8 };

#define DEFAULT_LOCATION_PRECISION_M 0.01

void tr_field_write_whole(const tr_field *field, const void *value, const tr_links *links, tr_bit_writer *out) {
    if (field->kind == TR_FIELD_TEXT) {
        size_t length;
        const char *text = tr_text_of(field->codec->type, value, &length);
        tr_bits_put_bytes(out, text, length);
    } else {
        tr_codec_write(field->codec, value, links, out);
    }
}

bool tr_field_read_whole(const tr_field *field, tr_bytes bytes, const tr_registry *registry, void *value) {
    tr_decoder decoder = {.in = tr_bits_reader(bytes.data, bytes.size), .registry = registry};
    if (field->kind == TR_FIELD_TEXT) {
        tr_codec_read_text(field->codec, value, &decoder);
    } else {
        tr_codec_read(field->codec, value, &decoder);
    }
    return !tr_bits_failed(&decoder.in);
}

static void add_field(tr_layout *layout, tr_field field) {
    const void *value = (const char *)layout->defaults + field.offset;
    if (field.codec->scalar.form != TR_SCALAR_NONE) {
        field.kind = TR_FIELD_SCALAR;
        field.plain_size = (uint8_t)field.codec->type->size;
        field.is_own_code = field.codec->scalar.form != TR_SCALAR_STEPPED && field.codec->scalar.form != TR_SCALAR_REF;
        field.default_code = tr_scalar_encode(&field.codec->scalar, value, NULL);
    } else {
        field.kind = field.codec->element ? TR_FIELD_SEQUENCE : TR_FIELD_TEXT;
        if (field.kind == TR_FIELD_SEQUENCE) field.sequence = layout->sequence_count++;
        tr_bit_writer whole = {0};
        tr_field_write_whole(&field, value, NULL, &whole);
        field.default_bytes = (tr_bytes){whole.data, tr_bits_size(&whole)};
    }
    field.has_refs = field.codec->type->flags & TR_TYPE_HAS_REFS;
    layout->has_initial_refs |= field.has_refs && field.condition.visible != field.condition.updated;
    tr_kind kind = field.codec->type->kind;
    if (kind == TR_KIND_NAME && field.default_bytes.size == 0) field.plain_size = sizeof(tr_name);
    if (kind == TR_KIND_STRING || kind == TR_KIND_TEXT) tr_vector_push(&layout->strings, layout->fields.count);
    tr_vector_push(&layout->fields, field);
}

/* `steps_left` bounds the work too, since a struct without replicated members adds no field. */
static bool flatten(tr_layout *layout, tr_field field, uint32_t *steps_left) {
    const tr_codec *codec = field.codec;
    uint32_t offset = field.offset;
    if ((*steps_left)-- == 0 || layout->fields.count == TR_FIELDS_MAX) return false;

    if (codec->type->kind == TR_KIND_FIXED_ARRAY && codec->type->length <= FIXED_ARRAY_FLATTENED_MAX) {
        for (uint32_t i = 0; i < codec->type->length; i++) {
            field.codec = codec->element;
            field.offset = offset + i * codec->type->element->size;
            if (!flatten(layout, field, steps_left)) return false;
        }
    } else if (codec->type->kind == TR_KIND_STRUCT || codec->type->kind == TR_KIND_DELEGATE) {
        for (uint32_t i = 0; i < codec->members.count; i++) {
            field.codec = codec->members.items[i].codec;
            field.offset = offset + codec->members.items[i].offset;
            if (!flatten(layout, field, steps_left)) return false;
        }
    } else {
        add_field(layout, field);
    }
    return true;
}

static bool is_custom(const tr_property *property) {
    return property->flags & TR_PROPERTY_REPLICATED && tr_property_has_condition(property, "Custom");
}

uint64_t tr_class_custom_bit(const tr_class *cls, const tr_property *property) {
    if (!is_custom(property) || property->index >= cls->property_count) return 0;
    uint64_t bit = 1;
    for (uint32_t i = 0; i < property->index; i++) bit <<= is_custom(cls->properties[i]);
    return bit;
}

static tr_status add_pose_part(tr_layout *layout, const tr_property *property, const char *part, tr_error *error) {
    bool is_location = strcasecmp(part, "Location") == 0;
    const char *type = is_location ? "tr_vec3" : "tr_rotation";
    const tr_property **place = is_location ? &layout->location : &layout->rotation;
    if (*place || property->type != tr_registry_type(tr_registry_core(), type, NULL)) {
        return tr_fail(error, TR_ERR_INVALID, "NetMotion=%s must be on one property, of type %s", part, type);
    }
    *place = property;
    return TR_OK;
}

static void widen_span(tr_layout *layout, const tr_property *property) {
    uint32_t end = TR_MAX(layout->span_start + layout->span_size, property->offset + property->type->size);
    if (layout->span_size == 0 || property->offset < layout->span_start) layout->span_start = property->offset;
    layout->span_size = end - layout->span_start;
}

static tr_status add_property(tr_layout *layout, const tr_property *property, tr_codec_set *codecs, tr_error *error) {
    tr_field field = {.offset = property->offset, .property = property};
    if (!tr_condition_of(property, &field.condition)) {
        return tr_fail(error, TR_ERR_INVALID, "unknown Condition %s", tr_meta_find(&property->meta, "Condition"));
    }
    if (!field.condition.visible) return TR_OK;
    widen_span(layout, property);
    const char *pose_part = tr_meta_find(&property->meta, "NetMotion");
    if (pose_part) return add_pose_part(layout, property, pose_part, error);

    field.custom_bit = tr_class_custom_bit(layout->cls, property);
    if (is_custom(property) && !field.custom_bit) {
        return tr_fail(error, TR_ERR_LIMIT, "a class may have 64 properties with Condition=Custom");
    }
    field.codec = tr_codec_for(codecs, property);
    if (!field.codec) return tr_fail(error, TR_ERR_LIMIT, "the replicated types are too many, or nest too deeply");
    layout->concerns |= tr_condition_concerns(field.condition);
    uint32_t steps_left = 4 * TR_FIELDS_MAX;
    if (flatten(layout, field, &steps_left)) return TR_OK;
    return tr_fail(error, TR_ERR_LIMIT, "a class may replicate %d values, counting struct members", TR_FIELDS_MAX);
}

static double class_number(const tr_class *cls, const char *key, double fallback) {
    while (cls && !tr_meta_find(&cls->meta, key)) cls = cls->parent;
    return cls ? tr_meta_number(&cls->meta, key, NAN) : fallback;
}

static tr_status choose_pose_format(tr_layout *layout, tr_error *error) {
    if (!layout->location != !layout->rotation) {
        return tr_fail(error, TR_ERR_INVALID, "NetMotion=Location and NetMotion=Rotation go together");
    }
    double precision_m = class_number(layout->cls, "LocationPrecision", DEFAULT_LOCATION_PRECISION_M);
    double bits = class_number(layout->cls, "RotationBits", DEFAULT_ROTATION_BITS);
    if (!(precision_m >= 1e-6 && precision_m <= 1e6)) {
        return tr_fail(error, TR_ERR_RANGE, "LocationPrecision is %g; expected 0.000001 to 1000000", precision_m);
    }
    if (!(bits >= TR_ROTATION_BITS_MIN && bits <= TR_ROTATION_BITS_MAX)) {
        return tr_fail(error, TR_ERR_RANGE, "RotationBits is %g; expected %d to %d", bits, TR_ROTATION_BITS_MIN,
                       TR_ROTATION_BITS_MAX);
    }
    layout->pose_format = (tr_pose_format){1 / precision_m, precision_m, (unsigned)bits};
    return TR_OK;
}

static int compare_rpcs(const void *a, const void *b) {
    return strcmp(((const tr_rpc *)a)->function->name, ((const tr_rpc *)b)->function->name);
}

static float positive_or(double number, float fallback) {
    return number > 0 ? (float)TR_MIN(number, 1e6) : fallback;
}

static void add_rpcs(tr_layout *layout) {
    for (uint32_t slot = 0; slot < layout->cls->function_count; slot++) {
        const tr_function *function = layout->cls->functions[slot], *declared = function;
        if (!(function->flags & TR_FUNCTION_RPC)) continue;
        while (declared->overrides) declared = declared->overrides;
        tr_rpc rpc = {.function = function,
                      .rate_limit_hz = positive_or(tr_meta_number(&declared->meta, "RateLimit", 0), 0),
                      .timeout_s = positive_or(tr_meta_number(&declared->meta, "Timeout", 0), DEFAULT_TIMEOUT_S)};
        tr_vector_push(&layout->rpcs, rpc);
    }
    if (layout->rpcs.count) qsort(layout->rpcs.items, layout->rpcs.count, sizeof(tr_rpc), compare_rpcs);
}

tr_status tr_layout_build(tr_layout *layout, const tr_class *cls, void *defaults, tr_codec_set *codecs,
                          tr_error *error) {
    *layout = (tr_layout){.cls = cls, .defaults = defaults};
    for (uint32_t i = 0; i < cls->property_count; i++) {
        tr_status status = add_property(layout, cls->properties[i], codecs, error);
        if (status != TR_OK) return tr_fail_within(error, status, "%s.%s", cls->name, cls->properties[i]->name);
    }
    tr_status status = choose_pose_format(layout, error);
    if (status != TR_OK) return tr_fail_within(error, status, "%s", cls->name);
    add_rpcs(layout);
    return TR_OK;
}

void tr_layout_free(tr_layout *layout) {
    for (uint32_t i = 0; i < layout->fields.count; i++) free((void *)layout->fields.items[i].default_bytes.data);
    tr_vector_free(&layout->fields);
    tr_vector_free(&layout->rpcs);
    tr_vector_free(&layout->strings);
    free(layout->defaults);
}

const tr_rpc *tr_layout_find_rpc(const tr_layout *layout, const tr_function *function) {
    if (!function->owner || !tr_class_is(layout->cls, function->owner)) return NULL;
    for (uint32_t i = 0; i < layout->rpcs.count; i++) {
        if (layout->rpcs.items[i].function->slot == function->slot) return &layout->rpcs.items[i];
    }
    return NULL;
}
