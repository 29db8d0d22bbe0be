/* The library's entry point. It registers the class TroupeNative, and checks the arguments of each call to it. */
#include "base/memory.h"
#include "client/godot/native/methods.h"

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#else
#define EXPORTED __attribute__((visibility("default")))
#endif

EXPORTED bool troupe_godot_open(gd_lookup lookup, void *library, gd_extension *extension);

gd_functions gd;
static gd_name class_name, parent_name;

static void *create_instance(void *user, bool notifies) {
    (void)user, (void)notifies;
    tr_godot_client *self = tr_alloc(1, sizeof *self);
    self->flat = tr_flat_create(0, false);
    void *object = gd.classdb_construct_object2(&parent_name);
    gd.object_set_instance(object, &class_name, self);
    return object;
}

static void destroy_instance(void *user, void *instance) {
    (void)user;
    tr_godot_client *self = instance;
    tr_flat_destroy(self->flat);
    free(self);
}

static gd_type type_of_letter(char letter) {
    switch (letter) {
    case 'f': return GD_BOOL;
    case 'r': return GD_FLOAT;
    case 't': return GD_STRING;
    case 'b': return GD_BYTES;
    default: return GD_INT;
    }
}

static bool check_arguments(const char *signature, const gd_variant *const *args, int64_t count, gd_call_error *error) {
    int32_t expected = (int32_t)strlen(signature);
    if (count != expected) {
        *error =
            (gd_call_error){count < expected ? GD_CALL_TOO_FEW_ARGUMENTS : GD_CALL_TOO_MANY_ARGUMENTS, 0, expected};
        return false;
    }
    for (int32_t i = 0; i < expected; i++) {
        gd_type type = type_of_letter(signature[i]);
        if (gd.variant_get_type(args[i]) == type) continue;
        *error = (gd_call_error){GD_CALL_WRONG_ARGUMENT, i, type};
        return false;
    }
    error->status = GD_CALL_OK;
    return true;
}

/* Text is kept in `storage`. */
static tr_godot_argument read_argument(char letter, const gd_variant *variant, tr_string *storage) {
    switch (letter) {
    case 'f': return (tr_godot_argument){.flag = tr_variant_bool(variant)};
    case 'w': return (tr_godot_argument){.whole = tr_variant_int(variant)};
    case 'r': return (tr_godot_argument){.real = tr_variant_float(variant)};
    case 'b': return (tr_godot_argument){.bytes = tr_variant_bytes(variant)};
    case 't': tr_variant_text(variant, storage); return (tr_godot_argument){.text = tr_string_text(storage)};
    default: return (tr_godot_argument){.index = (uint32_t)TR_CLAMP(tr_variant_int(variant), 0, (int64_t)UINT32_MAX)};
    }
}

static void call_method(const void *user, void *instance, const gd_variant *const *args, int64_t count,
                        gd_variant *result, gd_call_error *error) {
    const tr_godot_method *method = user;
    if (!check_arguments(method->signature, args, count, error)) return;

    tr_godot_argument values[TR_GODOT_ARGUMENTS_MAX] = {0};
    tr_string texts[TR_GODOT_ARGUMENTS_MAX] = {0};
    for (int64_t i = 0; i < count; i++) values[i] = read_argument(method->signature[i], args[i], &texts[i]);
    method->run(instance, values, result);
    for (int64_t i = 0; i < count; i++) tr_string_free(&texts[i]);
}

/* Godot calls a method of any number of arguments with Variants only, so one entry serves them all. */
static void register_method(void *library, const tr_godot_method *method) {
    gd_name name = tr_godot_name(method->name), no_name = tr_godot_name("");
    gd_string no_hint;
    gd.string_new_with_utf8_chars_and_len2(&no_hint, "", 0);
    gd_property_info result = {GD_NIL, &no_name, &no_name, 0, &no_hint, GD_USAGE_ANY_VARIANT};
    gd_method_info info = {.name = &name,
                           .user = method,
                           .call = call_method,
                           .flags = GD_METHOD_NORMAL | GD_METHOD_VARARG,
                           .has_result = true,
                           .result = &result};
    gd.classdb_register_extension_class_method(library, &class_name, &info);
    gd.variant_get_ptr_destructor(GD_STRING)(&no_hint);
    tr_godot_name_free(&no_name);
    tr_godot_name_free(&name);
}

static void initialize(void *library, int32_t level) {
    if (level != GD_LEVEL_SCENE) return;
    tr_variants_open();
    class_name = tr_godot_name("TroupeNative");
    parent_name = tr_godot_name("RefCounted");
    gd_class_info info = {.is_exposed = true, .create = create_instance, .destroy = destroy_instance};
    gd.classdb_register_extension_class5(library, &class_name, &parent_name, &info);
    for (const tr_godot_method *method = tr_godot_methods; method->name; method++) register_method(library, method);
}

static void deinitialize(void *library, int32_t level) {
    if (level != GD_LEVEL_SCENE) return;
    gd.classdb_unregister_extension_class(library, &class_name);
    tr_godot_name_free(&class_name);
    tr_godot_name_free(&parent_name);
    tr_variants_close();
}

bool troupe_godot_open(gd_lookup lookup, void *library, gd_extension *extension) {
#define LOOK_UP(result, name, parameters)                                                   \
    gd.name = (result(*) parameters)lookup(#name); /* NOLINT(bugprone-macro-parentheses) */ \
    if (!gd.name) return false;
    GD_FUNCTIONS(LOOK_UP)
#undef LOOK_UP
    *extension = (gd_extension){GD_LEVEL_SCENE, library, initialize, deinitialize};
    return true;
}
