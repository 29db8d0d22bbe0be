#include "client/bots/compare.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <troupe/json.h>

#include "base/json_text.h"
#include "base/memory.h"
#include "base/u64_map.h"
#include "reflect/serialize/id_refs.h"
#include "replication/schema.h"

enum { QUOTE_MAX = 100, QUOTE_LEAD = 30 };

typedef struct checker {
    tr_comparison *comparison;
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

/* As text, since that shows the order of a map and makes NaN equal to itself. */
static void compare_value(checker *check, const tr_replica *replica, const tr_property *property, const void *value,
                          const char *authority) {
    const void *own = (const char *)replica->object + property->offset;
    check->comparison->values++;
    if (property->type->flags & TR_TYPE_PLAIN && memcmp(own, value, property->type->size) == 0) return;

    const char *held = spell(check, property->type, own, &check->held);
    const char *wanted = spell(check, property->type, value, &check->wanted);
    if (strcmp(held, wanted) == 0) return;
    size_t from = quote_from(held, wanted);
    const char *cut = from ? "..." : "";
    tr_comparison_note(check->comparison, check->client_id, "%s %s: %s is %s%.*s; %s %s%.*s", replica->cls->name,
                       tr_id_format(replica->id).text, property->name, cut, QUOTE_MAX, held + from, authority, cut,
                       QUOTE_MAX, wanted + from);
}

static void compare_published(checker *check, const tr_replica *replica, const tr_property *property,
                              const json_t *json) {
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

/* What the server leaves out is denied, and must be at its default. An actor that is asleep to this client may be out
 * of date, and so may a value that is sent only once. */
static void compare_properties(checker *check, const tr_replica *replica, const json_t *actor) {
    const json_t *props = json_object_get(actor, "props");
    unsigned audience = (unsigned)json_integer_value(json_object_get(actor, "audience"));
    bool asleep = json_is_true(json_object_get(actor, "asleep"));
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        const tr_property *property = replica->cls->properties[i];
        const json_t *published = json_object_get(props, property->name);
        if (!published) {
            const void *fallback = (const char *)replica->cls->defaults + property->offset;
            compare_value(check, replica, property, fallback, "it is denied to this client, and should be");
        } else if (!asleep && !tr_property_is_initial_only(property, audience)) {
            compare_published(check, replica, property, published);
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

void tr_compare_holdings(const tr_client *client, const json_t *expected, tr_comparison *comparison) {
    checker check = {
        comparison, tr_client_id(client), {tr_client_types(client), tr_ref_as_id, tr_id_as_ref, NULL}, {0}, {0}};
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
