/* Values and type descriptions as text, JSON and MessagePack. Writers append to a tr_string, which serves as a byte
 * buffer. Readers trust nothing: they check types and limits, and on an error they name the place and leave the
 * value as it was. */
#pragma once

#include <troupe/registry.h>
#include <troupe/value.h>

TR_BEGIN_DECLS

/* An object's lasting name: an epoch above a 40-bit serial, written "EPOCH-SERIAL". 0 names nothing. */
typedef uint64_t tr_id;
#define TR_ID_SERIAL_BITS 40

/* Room for an id as text, so that it can be returned by value. */
typedef struct tr_id_text {
    char text[24];
} tr_id_text;

/* The id as "EPOCH-SERIAL". */
TR_API tr_id_text tr_id_format(tr_id id);
/* Reads "EPOCH-SERIAL". False for any other text. */
TR_API bool tr_id_parse(const char *text, tr_id *id);

/* How references leave a value and come back. Without one, every reference is null. */
typedef struct tr_links {
    const tr_registry *registry;            /* finds the class that a class reference names */
    tr_id (*id_of)(void *user, tr_ref ref); /* 0 if the target is absent */
    /* Decides what an unknown id, or one of another class, means: an error, or a null reference. */
    tr_status (*ref_of)(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error);
    void *user;
} tr_links;

/* Appends the value as text, in the form of Default=: 5, "a", LOCK_CODE, (x=1, y=2), (1, 2, 3). */
TR_API void tr_value_to_text(const tr_type *type, const void *value, const tr_links *links, tr_string *out);
/* Replaces the value with what that form of text gives. */
TR_API tr_status tr_value_from_text(const tr_type *type, void *value, const char *text, const tr_links *links,
                                    tr_error *error);

/* Appends the value as JSON. */
TR_API void tr_value_to_json(const tr_type *type, const void *value, const tr_links *links, tr_string *out);
/* Replaces the value with what the JSON gives. */
TR_API tr_status tr_value_from_json(const tr_type *type, void *value, const char *json, size_t size,
                                    const tr_links *links, tr_error *error);

/* Appends the value as MessagePack. Structs are arrays in declaration order, enums numbers, and references ids. */
TR_API void tr_value_to_msgpack(const tr_type *type, const void *value, const tr_links *links, tr_string *out);
/* Replaces the value with what that form of MessagePack gives. */
TR_API tr_status tr_value_from_msgpack(const tr_type *type, void *value, const void *bytes, size_t size,
                                       const tr_links *links, tr_error *error);

/* Chooses what a description holds. A NULL member keeps everything of its sort. */
typedef struct tr_description_filter {
    bool (*keep_class)(const tr_class *cls);
    bool (*keep_property)(const tr_property *property); /* of classes; a struct keeps all its members */
    bool (*keep_function)(const tr_function *function);
} tr_description_filter;

/* Describes, in versioned MessagePack, the kept classes with their defaults and every type that they need, except
 * the core's. Types are sorted by name, so the order of headers makes no difference. Without a filter it describes
 * every type. */
TR_API void tr_registry_describe(const tr_registry *registry, const tr_description_filter *filter, tr_string *out);
/* Adds described types, laid out afresh and without thunks. */
TR_API tr_status tr_registry_add_described(tr_registry *registry, const void *bytes, size_t size, tr_error *error);

TR_END_DECLS
