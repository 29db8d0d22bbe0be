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

/* An array that grows. As with a string, a capacity of 0 marks borrowed items. */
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

/* Items without repeats, in the order of insertion. The member is private. */
typedef struct tr_set {
    tr_map map;
} tr_set;

/* A function of an object, by name. */
typedef struct tr_delegate {
    tr_ref object;
    tr_name function;
} tr_delegate;

/* A list of listeners, which a broadcast calls in order. */
typedef struct tr_multicast {
    tr_array bindings; /* of tr_delegate */
} tr_multicast;

/* The name with this text, which is added if it is new. Safe from any thread. */
TR_API tr_name tr_name_intern(const char *text);
/* The empty name unless the text has been interned. */
TR_API tr_name tr_name_find(const char *text);
/* For text from outside: refuses a name that is too long, or a new one once such names have used their allowance. */
TR_API tr_status tr_name_intern_untrusted(const char *bytes, size_t length, tr_name *name, tr_error *error);
/* Its text, which lasts for the life of the process. */
TR_API const char *tr_name_text(tr_name name);

/* Gives fresh memory the type's defaults. */
TR_API void tr_value_init(const tr_type *type, void *value);
/* Frees what the value owns and leaves it zeroed. */
TR_API void tr_value_destroy(const tr_type *type, void *value);
/* Makes `to`, which must already be a valid value, a deep copy of `from`. */
TR_API void tr_value_copy(const tr_type *type, void *to, const void *from);
/* Whether two values are equal. NaN equals NaN, -0 equals 0, and the order of a map or set counts. */
TR_API bool tr_value_equal(const tr_type *type, const void *a, const void *b);
/* Below 0 if `a` sorts first, above 0 if `b` does, and 0 if they are equal. NaN sorts last. */
TR_API int tr_value_compare(const tr_type *type, const void *a, const void *b);
/* Equal values have the same hash, in every run. */
TR_API uint64_t tr_value_hash(const tr_type *type, const void *value);
/* Checks the property's range, and those of the members inside it, that floats are finite, and that enums hold one of
 * their entries. A container's range applies to its elements. */
TR_API tr_status tr_property_check(const tr_property *property, const void *value, tr_error *error);

/* Reads a bool, an integer or an enum, of any width. A uint64 keeps its bits. */
TR_API int64_t tr_value_get_int(const tr_type *type, const void *value);
/* Writes a bool, an integer or an enum, of any width. */
TR_API void tr_value_set_int(const tr_type *type, void *value, int64_t number);

/* The item at `index`, or NULL past the end. For all containers, `type` is the container's own, a new item holds its
 * default, and a pointer lasts until the next change. */
TR_API void *tr_array_at(const tr_type *type, const tr_array *array, uint32_t index);
/* Adds an item at the end, and gives it. */
TR_API void *tr_array_add(const tr_type *type, tr_array *array);
/* Adds an item before `index`, and gives it. NULL if `index` is above the count. */
TR_API void *tr_array_insert(const tr_type *type, tr_array *array, uint32_t index);
/* Removes an item, and keeps the order of the rest. False past the end. */
TR_API bool tr_array_remove(const tr_type *type, tr_array *array, uint32_t index);
/* Adds or removes items at the end, until it has `count`. */
TR_API void tr_array_resize(const tr_type *type, tr_array *array, uint32_t count);

/* The value under `key`, or NULL. */
TR_API void *tr_map_find(const tr_type *type, const tr_map *map, const void *key);
/* The value under `key`, added if absent. */
TR_API void *tr_map_put(const tr_type *type, tr_map *map, const void *key);
/* Removes an entry. False if the key is absent. */
TR_API bool tr_map_remove(const tr_type *type, tr_map *map, const void *key);
/* Removes all entries. */
TR_API void tr_map_clear(const tr_type *type, tr_map *map);
/* A key, in the order of insertion; NULL past the last. */
TR_API const void *tr_map_key_at(const tr_type *type, const tr_map *map, uint32_t index);
/* The value of that entry; NULL past the last. */
TR_API void *tr_map_value_at(const tr_type *type, const tr_map *map, uint32_t index);

/* Whether it holds an equal item. */
TR_API bool tr_set_has(const tr_type *type, const tr_set *set, const void *item);
/* Adds a copy of the item. False if it was there already. */
TR_API bool tr_set_add(const tr_type *type, tr_set *set, const void *item);
/* Removes an item. False if it was absent. */
TR_API bool tr_set_remove(const tr_type *type, tr_set *set, const void *item);
/* Removes all items. */
TR_API void tr_set_clear(const tr_type *type, tr_set *set);
/* An item, in the order of insertion; NULL past the last. */
TR_API const void *tr_set_at(const tr_type *type, const tr_set *set, uint32_t index);

/* What is looked up in a const container is const: a write through it would never replicate. The conditional takes its
 * type from both pointers, and evaluates only the call. */
#define tr_array_at(type, array, ...) (1 ? tr_array_at(type, array, __VA_ARGS__) : (array))
#define tr_map_find(type, map, ...) (1 ? tr_map_find(type, map, __VA_ARGS__) : (map))
#define tr_map_value_at(type, map, ...) (1 ? tr_map_value_at(type, map, __VA_ARGS__) : (map))

/* How many entries it has. */
static inline uint32_t tr_map_count(const tr_map *map) {
    return map->entries.count;
}

/* How many items it has. */
static inline uint32_t tr_set_count(const tr_set *set) {
    return set->map.entries.count;
}

/* Whether two references name the same object, living or not. */
static inline bool tr_ref_equal(tr_ref a, tr_ref b) {
    return a.bits == b.bits;
}

TR_END_DECLS
