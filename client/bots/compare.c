#include "client/bots/compare.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <troupe/json.h>
#include <troupe/smoothing.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "base/u64_map.h"
#include "proto/codec.h"
#include "reflect/serialize/id_refs.h"
#include "replication/schema.h"

enum { QUOTE_MAX = 100, QUOTE_LEAD = 30 };

typedef struct checker {
    tr_comparison *comparison;
    const tr_client *client;
    uint64_t client_id;
    tr_links links;
    tr_string held, wanted;
} checker;

void tr_comparison_note(tr_comparison *comparison, uint64_t client_id, const char *format, ...) {
    char text[TR_ERROR_SAMPLE_SIZE];
    size_t used = (size_t)snprintf(text, sizeof text, "client %" PRIu64 ": ", client_id);
    va_list args;
    va_start(args, format);
    vsnprintf(text + used, sizeof text - used, format, args);
    va_end(args);
    tr_error_samples_add(&comparison->samples, text, 1);
    comparison->mismatches++;
}

/* A link is spelt as the id that it is, whether or not the client holds the target. */
static const char *spell(const checker *check, const tr_type *type, const void *value, tr_string *text) {
    tr_string_set(text, "");
    tr_value_to_json(type, value, &check->links, text);
    return tr_string_text(text);
}

/* Long values are quoted from just before their first difference. */
static size_t quote_from(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && a[same] == b[same]) same++;
    size_t from = same < QUOTE_MAX - QUOTE_LEAD ? 0 : same - QUOTE_LEAD;
    while (from > 0 && (a[from] & 0xc0) == 0x80) from--;
    return from;
}

/* How far a real number may be from the game's: half of its step, and on a circle if it is an angle. */
typedef struct tolerance {
    double step;
    bool wraps;
} tolerance;

static double class_number(const tr_class *cls, const char *key, double fallback) {
    const char *text = tr_class_meta(cls, key);
    return text ? strtod(text, NULL) : fallback;
}

static tolerance tolerance_of(const tr_class *cls, const tr_property *property) {
    const char *part = tr_meta_find(&property->meta, "NetMotion");
    if (!part) return (tolerance){property->precision, false};
    if (*part == 'L' || *part == 'l') return (tolerance){class_number(cls, "LocationPrecision", 0.01), false};
    return (tolerance){ldexp(360, -(int)class_number(cls, "RotationBits", 12)), true};
}

static bool reals_agree(double held, double live, tolerance within) {
    if (!isfinite(held) || !isfinite(live)) return held == live || (isnan(held) && isnan(live));
    double apart = within.wraps ? remainder(held - live, 360) : held - live;
    return fabs(apart) <= (within.step ? within.step / 2 + fabs(live) * 0x1p-22 : 0);
}

/* An id that the client cannot resolve is as good as null, whether it is withheld, or its target is gone. */
static tr_id resolved(const checker *check, const void *ref) {
    tr_id id = ((const tr_ref *)ref)->bits;
    return tr_client_find(check->client, id) ? id : 0;
}

static bool values_agree(const checker *check, const tr_type *type, const void *held, const void *live,
                         tolerance within);

/* The next item of a map or set whose key is not an unresolved reference. Those can merge at one end only. */
static uint32_t next_comparable(const checker *check, const tr_type *type, const void *value, uint32_t index) {
    const tr_type *key = type->kind == TR_KIND_SET ? type->element : type->key;
    for (; key && key->kind == TR_KIND_REF && index < tr_sequence_count(type, value); index++) {
        if (resolved(check, type->key ? tr_map_key_at(type, value, index) : tr_set_at(type, value, index))) break;
    }
    return index;
}

static bool items_agree(const checker *check, const tr_type *type, const void *held, const void *live,
                        tolerance within) {
    uint32_t i = next_comparable(check, type, held, 0), j = next_comparable(check, type, live, 0);
    while (i < tr_sequence_count(type, held) && j < tr_sequence_count(type, live)) {
        if (type->key &&
            !values_agree(check, type->key, tr_map_key_at(type, held, i), tr_map_key_at(type, live, j), within))
            return false;
        if (!values_agree(check, type->element, tr_sequence_at(type, held, i), tr_sequence_at(type, live, j), within))
            return false;
        i = next_comparable(check, type, held, i + 1);
        j = next_comparable(check, type, live, j + 1);
    }
    return i == tr_sequence_count(type, held) && j == tr_sequence_count(type, live);
}

static bool values_agree(const checker *check, const tr_type *type, const void *held, const void *live,
                         tolerance within) {
    if (type->kind == TR_KIND_FLOAT) return reals_agree(*(const float *)held, *(const float *)live, within);
    if (type->kind == TR_KIND_DOUBLE) return reals_agree(*(const double *)held, *(const double *)live, within);
    if (type->kind == TR_KIND_REF) return resolved(check, held) == resolved(check, live);
    if (tr_kind_is_sequence(type->kind)) return items_agree(check, type, held, live, within);
    if (!type->structure) return tr_value_equal(type, held, live);
    for (uint32_t i = 0; i < type->structure->property_count; i++) {
        const tr_property *member = type->structure->properties[i];
        tolerance own = member->precision > 0 ? (tolerance){member->precision, false} : within;
        if (!values_agree(check, member->type, (const char *)held + member->offset, (const char *)live + member->offset,
                          own))
            return false;
    }
    return true;
}

static void compare_value(checker *check, const tr_replica *replica, const tr_property *property, const void *value,
                          const char *authority) {
    const void *own = (const char *)replica->object + property->offset;
    check->comparison->values++;
    if (values_agree(check, property->type, own, value, tolerance_of(replica->cls, property))) return;

    const char *held = spell(check, property->type, own, &check->held);
    const char *wanted = spell(check, property->type, value, &check->wanted);

    size_t from = quote_from(held, wanted);
    const char *cut = from ? "..." : "";
    tr_comparison_note(check->comparison, check->client_id, "%s %s: %s is %s%.*s; %s %s%.*s", replica->cls->name,
                       tr_id_format(replica->id).text, property->name, cut, QUOTE_MAX, held + from, authority, cut,
                       QUOTE_MAX, wanted + from);
}

static void compare_live(checker *check, const tr_replica *replica, const tr_property *property, const json_t *json) {
    tr_error error;
    void *value = tr_alloc(1, property->type->size);
    if (tr_value_from_jansson(property->type, value, json, &check->links, &error)) {
        tr_comparison_note(check->comparison, check->client_id, "%s %s: cannot read the server's %s: %s",
                           replica->cls->name, tr_id_format(replica->id).text, property->name, error.message);
    } else {
        compare_value(check, replica, property, value, "the server has");
    }
    tr_value_destroy(property->type, value);
    free(value);
}

/* What the server leaves out is denied, and must be at its default. An actor that holds back its writes may be out
 * of date, and so may a value that is sent only once. */
static void compare_properties(checker *check, const tr_replica *replica, const json_t *actor) {
    const json_t *props = json_object_get(actor, "props");
    unsigned audience = (unsigned)json_integer_value(json_object_get(actor, "audience"));
    bool holds_writes = json_is_true(json_object_get(actor, "asleep"));
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        const tr_property *property = replica->cls->properties[i];
        const json_t *live = json_object_get(props, property->name);
        if (!live) {
            const void *fallback = (const char *)replica->cls->defaults + property->offset;
            compare_value(check, replica, property, fallback, "it is denied to this client, and should be");
        } else if (!holds_writes && !tr_property_is_initial_only(property, audience)) {
            compare_live(check, replica, property, live);
        }
    }
}

static void compare_actor(checker *check, const tr_replica *replica, const json_t *actor) {
    const char *cls = tr_json_text_at(actor, "class"), *id = tr_json_text_at(actor, "id");
    if (!replica && strcmp(tr_json_text_at(actor, "expect"), "either") == 0) return;

    check->comparison->actors++;
    if (!replica) {
        tr_comparison_note(check->comparison, check->client_id, "%s %s is missing", cls, id);
    } else if (strcmp(replica->cls->name, cls) != 0) {
        tr_comparison_note(check->comparison, check->client_id, "%s %s is held as a %s", cls, id, replica->cls->name);
    } else {
        compare_properties(check, replica, actor);
    }
}

static void note_strays(checker *check, const tr_client *client, const tr_u64_map *allowed) {
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_client_next(client, &cursor));) {
        if (replica->torn_off || tr_u64_map_get(allowed, replica->id) != TR_NONE) continue;
        tr_comparison_note(check->comparison, check->client_id, "%s %s is held, and should not be", replica->cls->name,
                           tr_id_format(replica->id).text);
    }
}

static void check_schema(checker *check) {
    tr_error error;
    if (tr_schema_audit(tr_client_types(check->client), &error) == TR_OK) return;
    tr_comparison_note(check->comparison, check->client_id, "the schema leaks: %s", error.message);
}

/* `range` is the least and the most that there should be, if the client predicts. */
static void check_shapes(checker *check, tr_client *client, const json_t *range) {
    json_int_t least, most, count = 0;
    if (!range || json_unpack((json_t *)range, "[II]", &least, &most) != 0) return;
    uint32_t cursor = 0;
    while (tr_client_next_level_shape(client, &cursor, &(tr_level_shape){0})) count++;
    cursor = 0;
    while (tr_client_next_level_mesh(client, &cursor, &(tr_placed_mesh){0})) count++;
    count += (uint32_t)tr_client_get_smoothing_stats(client)->waiting_shapes;
    if (count >= least && count <= most) return;
    tr_comparison_note(check->comparison, check->client_id, "it has %d shapes, and should have %d", (int)count,
                       (int)(count < least ? least : most));
}

void tr_compare_holdings(tr_client *client, const json_t *answer, tr_comparison *comparison) {
    checker check = {.comparison = comparison,
                     .client = client,
                     .client_id = tr_client_id(client),
                     .links = {tr_client_types(client), tr_ref_as_id, tr_id_as_ref, NULL}};
    const json_t *expected = json_object_get(answer, "actors");
    check_schema(&check);
    check_shapes(&check, client, json_object_get(answer, "shapes"));
    tr_u64_map allowed = {0};
    for (size_t i = 0; i < json_array_size(expected); i++) {
        const json_t *actor = json_array_get(expected, i);
        tr_id id = 0;
        if (tr_id_parse(tr_json_text_at(actor, "id"), &id)) tr_u64_map_put(&allowed, id, 0);
        compare_actor(&check, tr_client_find(client, id), actor);
    }
    note_strays(&check, client, &allowed);
    tr_u64_map_free(&allowed);
    tr_string_free(&check.held);
    tr_string_free(&check.wanted);
}
