/* What the generic operations share. They see every value as a scalar, a struct or a sequence. */
#pragma once

#include <troupe/path.h>

#include "base/export.h"
#include "reflect/holes.h"
#include "reflect/registry_internal.h"

/* How deeply a value that is read from outside may nest. */
enum { TR_DEPTH_MAX = 1024 };

/* In the capacity of a map or set whose entries are borrowed, and are copied before any change. */
#define TR_MAP_BORROWED (UINT32_C(1) << 31)

static inline void *tr_member_at(const void *holder, const tr_property *property) {
    return (char *)holder + property->offset;
}

static inline bool tr_type_is_integer(const tr_type *type) {
    return type->kind >= TR_KIND_INT8 && type->kind <= TR_KIND_UINT64;
}

static inline bool tr_type_is_real(const tr_type *type) {
    return type->kind == TR_KIND_FLOAT || type->kind == TR_KIND_DOUBLE;
}

static inline bool tr_type_is_textual(const tr_type *type) {
    return type->kind == TR_KIND_STRING || type->kind == TR_KIND_NAME || type->kind == TR_KIND_TEXT;
}

/* Whether it is a float or a double, or holds one within a few levels. */
TR_INTERNAL bool tr_type_holds_reals(const tr_type *type);

TR_INTERNAL double tr_value_get_real(const tr_type *type, const void *value);
TR_INTERNAL void tr_value_set_real(const tr_type *type, void *value, double number);
/* A borrowed view of a string, name or text. */
tr_string tr_value_get_string(const tr_type *type, const void *value);
/* Whether an integer or enum can hold a number. `bits` is read as an int64 if `negative`, and else as a uint64. */
TR_INTERNAL bool tr_type_holds_int(const tr_type *type, uint64_t bits, bool negative);

/* The items of any type that has an element. A map's item is its key, with the value at `element_offset`. */
typedef struct tr_sequence_view {
    char *items;
    uint32_t count, stride, element_offset;
    const tr_holes *holes; /* NULL if the items lie side by side */
    uint32_t capacity;     /* for those */
} tr_sequence_view;

TR_INTERNAL tr_sequence_view tr_sequence_of(const tr_type *type, const void *value);

static inline void *tr_sequence_key(const tr_sequence_view *sequence, uint32_t index) {
    uint32_t slot = sequence->holes ? tr_holes_select(sequence->holes, sequence->capacity, index) : index;
    return sequence->items + (size_t)slot * sequence->stride;
}

static inline bool tr_items_are_plain(const tr_type *type) {
    return type->element->flags & TR_TYPE_PLAIN && (!type->key || type->key->flags & TR_TYPE_PLAIN);
}

/* Its items and holes. */
static inline uint32_t tr_sequence_slots(const tr_sequence_view *sequence) {
    return sequence->count + (sequence->holes ? sequence->holes->count : 0);
}

/* Copies the items' bytes to lie side by side. `to` may be where they begin. */
TR_INTERNAL void tr_sequence_gather(const tr_sequence_view *sequence, void *to);

static inline void *tr_sequence_element(const tr_sequence_view *sequence, uint32_t index) {
    return (char *)tr_sequence_key(sequence, index) + sequence->element_offset;
}

/* As tr_array_resize and tr_map_put, for a caller that overwrites what is new: it is zeroed, not given defaults.
 * tr_map_put_zeroed also serves sets. */
void tr_array_resize_zeroed(const tr_type *type, tr_array *array, uint32_t count);
void *tr_map_put_zeroed(const tr_type *type, tr_map *map, const void *key);
void tr_array_free(const tr_type *type, tr_array *array);
void tr_map_free(const tr_type *type, tr_map *map);
/* NULL if it has none. */
const tr_holes *tr_map_holes(const tr_map *map);

/* For tables whose keys a stranger may choose. With tr_hash_seed as the key, nothing observable may depend on it. */
uint64_t tr_value_hash_keyed(const tr_type *type, const void *value, uint64_t key);

/* For the names in what a client sent. The first adds to `cost` what a new name takes, and fails if the name is invalid
 * or the total is over the client's allowance. The second is for a name that has passed. */
tr_status tr_name_check_for_client(uint64_t client_id, const char *bytes, size_t length, size_t *cost, tr_error *error);
tr_name tr_name_intern_for_client(uint64_t client_id, const char *bytes, size_t length);

void tr_swap_bytes(void *a, void *b, size_t size);
tr_status tr_place_check_type(const tr_place *place, const tr_type *type, const char *path, tr_error *error);

/* Zeroed room for one value, on the stack if it is small. It must not be moved. */
typedef struct tr_scratch {
    _Alignas(TR_ALIGN_MAX) char small[128];
    const tr_type *type;
    void *value;
} tr_scratch;

void *tr_scratch_begin(tr_scratch *scratch, const tr_type *type);
/* Exchanges its value with another. */
void tr_scratch_swap(tr_scratch *scratch, void *value);
void tr_scratch_end(tr_scratch *scratch);

/* Calls `visit` with each value of one kind, at any depth. */
typedef struct tr_visitor {
    tr_kind kind;
    void (*visit)(void *user, const void *value);
    void *user;
} tr_visitor;

void tr_value_visit(const tr_type *type, const void *value, const tr_visitor *visitor);

/* References, as every format writes and reads them. `links` may be NULL. */
tr_id tr_links_id(const tr_links *links, tr_ref ref);
tr_status tr_links_ref(const tr_links *links, const tr_type *type, tr_id id, tr_ref *ref, tr_error *error);
tr_status tr_links_class(const tr_links *links, const tr_type *type, const char *name, size_t length, tr_class_ref *cls,
                         tr_error *error);

/* The text form is parsed into a tree whose leaves are all strings, and that is read much as JSON is. */
struct json_t *tr_text_parse(const char *text, tr_error *error);
tr_status tr_value_from_text_tree(const tr_type *type, void *value, const void *defaults, const struct json_t *tree,
                                  const tr_links *links, tr_error *error);
