/* The few parts of Godot's extension interface that the add-on uses, so that it builds without Godot. The layouts and
 * numbers are those of Godot 4.5, which later versions keep. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each is Godot's to read. */
typedef struct gd_variant {
    uint64_t opaque[3];
} gd_variant;

typedef struct gd_string {
    void *opaque;
} gd_string;

typedef struct gd_name {
    void *opaque;
} gd_name;

/* As in Godot's usual builds, with single precision. */
typedef struct gd_transform {
    float rows[3][3], origin[3];
} gd_transform;

typedef enum gd_type {
    GD_NIL = 0,
    GD_BOOL = 1,
    GD_INT = 2,
    GD_FLOAT = 3,
    GD_STRING = 4,
    GD_TRANSFORM = 18,
    GD_NAME = 21,
    GD_DICTIONARY = 27,
    GD_ARRAY = 28,
    GD_BYTES = 29,
} gd_type;

typedef enum gd_call_status {
    GD_CALL_OK = 0,
    GD_CALL_WRONG_ARGUMENT = 2,
    GD_CALL_TOO_MANY_ARGUMENTS = 3,
    GD_CALL_TOO_FEW_ARGUMENTS = 4,
} gd_call_status;

typedef struct gd_call_error {
    gd_call_status status;
    int32_t argument, expected;
} gd_call_error;

enum { GD_LEVEL_SCENE = 2, GD_METHOD_NORMAL = 1, GD_METHOD_VARARG = 16, GD_USAGE_ANY_VARIANT = 1 << 17 };

typedef struct gd_extension {
    int32_t minimum_level;
    void *user;
    void (*initialize)(void *user, int32_t level);
    void (*deinitialize)(void *user, int32_t level);
} gd_extension;

typedef struct gd_class_info {
    bool is_virtual, is_abstract, is_exposed, is_runtime;
    const gd_string *icon_path;
    void *property_and_reference_hooks[11];
    void *(*create)(void *user, bool notifies);
    void (*destroy)(void *user, void *instance);
    void *reload_and_virtual_hooks[4];
    void *user;
} gd_class_info;

typedef struct gd_property_info {
    gd_type type;
    gd_name *name, *class_name;
    uint32_t hint;
    gd_string *hint_text;
    uint32_t usage;
} gd_property_info;

typedef struct gd_method_info {
    gd_name *name;
    const void *user;
    void (*call)(const void *user, void *instance, const gd_variant *const *args, int64_t count, gd_variant *result,
                 gd_call_error *error);
    void *typed_call;
    uint32_t flags;
    bool has_result;
    gd_property_info *result;
    int32_t result_metadata;
    uint32_t argument_count;
    void *arguments, *argument_metadata;
    uint32_t default_count;
    void *defaults;
} gd_method_info;

typedef void (*gd_function)(void);
typedef gd_function (*gd_lookup)(const char *name);
typedef void (*gd_wrapper)(gd_variant *out, const void *value);
typedef void *(*gd_unwrapper)(const gd_variant *variant);
typedef void (*gd_destructor)(void *value);

/* X(result, the name that Godot has for it, parameters) */
#define GD_FUNCTIONS(X)                                                                                           \
    X(gd_type, variant_get_type, (const gd_variant *))                                                            \
    X(void, variant_new_nil, (gd_variant *))                                                                      \
    X(void, variant_construct, (gd_type, gd_variant *, const gd_variant *const *, int32_t, gd_call_error *))      \
    X(void, variant_destroy, (gd_variant *))                                                                      \
    X(void, variant_call,                                                                                         \
      (const gd_variant *, const gd_name *, const gd_variant *const *, int64_t, gd_variant *, gd_call_error *))   \
    X(void, variant_set_keyed, (gd_variant *, const gd_variant *, const gd_variant *, bool *))                    \
    X(gd_wrapper, get_variant_from_type_constructor, (gd_type))                                                   \
    X(gd_unwrapper, variant_get_ptr_internal_getter, (gd_type))                                                   \
    X(gd_destructor, variant_get_ptr_destructor, (gd_type))                                                       \
    X(int64_t, string_new_with_utf8_chars_and_len2, (gd_string *, const char *, int64_t))                         \
    X(int64_t, string_to_utf8_chars, (const gd_string *, char *, int64_t))                                        \
    X(void, string_name_new_with_latin1_chars, (gd_name *, const char *, bool))                                   \
    X(gd_variant *, array_operator_index, (void *, int64_t))                                                      \
    X(uint8_t *, packed_byte_array_operator_index, (void *, int64_t))                                             \
    X(const uint8_t *, packed_byte_array_operator_index_const, (const void *, int64_t))                           \
    X(void *, classdb_construct_object2, (const gd_name *))                                                       \
    X(void, object_set_instance, (void *, const gd_name *, void *))                                               \
    X(void, classdb_register_extension_class5, (void *, const gd_name *, const gd_name *, const gd_class_info *)) \
    X(void, classdb_register_extension_class_method, (void *, const gd_name *, const gd_method_info *))           \
    X(void, classdb_unregister_extension_class, (void *, const gd_name *))

typedef struct gd_functions {
#define GD_MEMBER(result, name, parameters) result(*name) parameters; /* NOLINT(bugprone-macro-parentheses) */
    GD_FUNCTIONS(GD_MEMBER)
#undef GD_MEMBER
} gd_functions;

/* A process has one engine. This is filled when it loads the library. */
extern gd_functions gd;
