/* Values of any reflected type. Zeroed memory is a valid, empty value of every type, and a value may be moved with
 * memcpy. Strings and containers own their memory, and keep it when cleared, so that refilling them allocates nothing.
 */
#pragma once

#include <troupe/string.h>
#include <troupe/type.h>

TR_BEGIN_DECLS

/* Words for a player to read. */
typedef struct tr_text {
    tr_string string;
} tr_text;

/* Interned for the life of the process, so equal names have equal ids. 0 is the empty name. An id is a hash of the
 * text, and is the same in every run unless two texts collide. */
typedef struct tr_name {
    uint32_t id;
} tr_name;

/* Names an object; 0 names none. Whoever holds the objects gives the bits their meaning: a heap, or a client. */
typedef struct tr_ref {
    uint64_t bits;
} tr_ref;

typedef const tr_class *tr_class_ref;

/* As with a string, a capacity of 0 marks borrowed items. */
typedef struct tr_array {
    void *items;
    uint32_t count, capacity;
} tr_array;

/* Maps and sets keep their entries in the order of insertion. The members are private: entries may have gaps between
 * them. */
typedef struct tr_map {
    tr_array entries;
    uint32_t *buckets;
} tr_map;

typedef struct tr_set {
    tr_map map;
} tr_set;

/* A function of an object, by name. */
typedef struct tr_delegate {
    tr_ref object;
    tr_name function;
} tr_delegate;

typedef struct tr_multicast {
    tr_array bindings; /* of tr_delegate */
} tr_multicast;

/* Safe from any thread. */
TR_API tr_name tr_name_intern(const char *text);
/* The empty name unless the text has been interned. */
TR_API tr_name tr_name_find(const char *text);
/* For text from outside: refuses a name that is too long, or a new one once such names have used their allowance. */
TR_API tr_status tr_name_intern_untrusted(const char *bytes, size_t length, tr_name *name, tr_error *error);
TR_API const char *tr_name_text(tr_name name);

/* Gives fresh memory the type's defaults. */
TR_API void tr_value_init(const tr_type *type, void *value);
/* Frees what the value owns and leaves it zeroed. */
TR_API void tr_value_destroy(const tr_type *type, void *value);
/* `to` must already be a valid value. */
TR_API void tr_value_copy(const tr_type *type, void *to, const void *from);
/* The three agree. NaN equals NaN and sorts last, -0 equals 0, and the order of a map or set counts. A hash is the
 * same in every run. */
TR_API bool tr_value_equal(const tr_type *type, const void *a, const void *b);
TR_API int tr_value_compare(const tr_type *type, const void *a, const void *b);
TR_API uint64_t tr_value_hash(const tr_type *type, const void *value);
/* Checks the property's range, and those of the members inside it, that floats are finite, and that enums hold one of
 * their entries. A container's range applies to its elements. */
TR_API tr_status tr_property_check(const tr_property *property, const void *value, tr_error *error);

/* Bools, integers and enums, of any width. A uint64 keeps its bits. */
TR_API int64_t tr_value_get_int(const tr_type *type, const void *value);
TR_API void tr_value_set_int(const tr_type *type, void *value, int64_t number);

/* `type` is always the container's. New elements hold their defaults. A pointer lasts until the next change. */
TR_API void *tr_array_at(const tr_type *type, const tr_array *array, uint32_t index); /* NULL past the end */
TR_API void *tr_array_add(const tr_type *type, tr_array *array);
TR_API void *tr_array_insert(const tr_type *type, tr_array *array, uint32_t index);
TR_API bool tr_array_remove(const tr_type *type, tr_array *array, uint32_t index);
TR_API void tr_array_resize(const tr_type *type, tr_array *array, uint32_t count);

TR_API void *tr_map_find(const tr_type *type, const tr_map *map, const void *key);
/* The value under `key`, added if absent. */
TR_API void *tr_map_put(const tr_type *type, tr_map *map, const void *key);
TR_API bool tr_map_remove(const tr_type *type, tr_map *map, const void *key);
TR_API void tr_map_clear(const tr_type *type, tr_map *map);
TR_API const void *tr_map_key_at(const tr_type *type, const tr_map *map, uint32_t index);
TR_API void *tr_map_value_at(const tr_type *type, const tr_map *map, uint32_t index);

TR_API bool tr_set_has(const tr_type *type, const tr_set *set, const void *item);
/* False if it was there already. */
TR_API bool tr_set_add(const tr_type *type, tr_set *set, const void *item);
TR_API bool tr_set_remove(const tr_type *type, tr_set *set, const void *item);
TR_API void tr_set_clear(const tr_type *type, tr_set *set);
TR_API const void *tr_set_at(const tr_type *type, const tr_set *set, uint32_t index);

/* What is looked up in a const container is const: a write through it would never replicate. The conditional takes its
 * type from both pointers, and evaluates only the call. */
#define tr_array_at(type, array, ...) (1 ? tr_array_at(type, array, __VA_ARGS__) : (array))
#define tr_map_find(type, map, ...) (1 ? tr_map_find(type, map, __VA_ARGS__) : (map))
#define tr_map_value_at(type, map, ...) (1 ? tr_map_value_at(type, map, __VA_ARGS__) : (map))

static inline uint32_t tr_map_count(const tr_map *map) {
    return map->entries.count;
}

static inline uint32_t tr_set_count(const tr_set *set) {
    return set->map.entries.count;
}

static inline bool tr_ref_equal(tr_ref a, tr_ref b) {
    return a.bits == b.bits;
}

TR_END_DECLS
