#include "tests/support/random_types.h"

#include <stdarg.h>
#include <stdio.h>

#include "reflect/value_internal.h"

enum { ENUM_COUNT = 3, STRUCT_COUNT = 4, MEMBERS_MAX = 6, ITEMS_MAX = 4, DEPTH_MAX = 6 };

#define PICK(random, choices) ((choices)[tr_random_below(random, TR_COUNT(choices))])

typedef struct maker {
    tr_random *random;
    const random_types_options *options;
    uint32_t usable_structs;
    TR_VECTOR(void *) allocations;
} maker;

static void *allocate(maker *make, size_t count, size_t size) {
    void *memory = tr_alloc(count, size);
    tr_vector_push(&make->allocations, memory);
    return memory;
}

static TR_PRINTF(2, 3) const char *spell(maker *make, const char *format, ...) {
    enum { ROOM = 512 };
    char *text = allocate(make, ROOM, 1);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, ROOM, format, arguments);
    va_end(arguments);
    return text;
}

static const char *random_key(maker *make) {
    static const char *const keys[] = {"int32", "uint8", "int64", "string", "name", "Enum0"};
    return PICK(make->random, keys);
}

static const char *random_spelling(maker *make, int depth) {
    static const char *const leaves[] = {"bool",   "int8",   "int16",   "int32",       "int64",        "uint8",
                                         "uint16", "uint32", "uint64",  "float",       "double",       "string",
                                         "name",   "text",   "tr_vec3", "tr_rotation", "tr_transform", "tr_color"};
    tr_random *random = make->random;
    uint32_t some_class = tr_random_below(random, make->options->class_count);
    switch (tr_random_below(random, depth < 2 ? 16 : 11)) {
    case 0: return spell(make, "Enum%u", tr_random_below(random, ENUM_COUNT));
    case 1:
        return make->usable_structs ? spell(make, "Struct%u", tr_random_below(random, make->usable_structs)) : "bool";
    case 2: return spell(make, tr_random_chance(random, 0.7) ? "ref<Class%u>" : "class<Class%u>", some_class);
    case 11:
    case 12: return spell(make, "array<%s>", random_spelling(make, depth + 1));
    case 13: return spell(make, "set<%s>", random_key(make));
    case 14: {
        const char *key = random_key(make);
        return spell(make, "map<%s,%s>", key, random_spelling(make, depth + 1));
    }
    case 15: return spell(make, "%s[%u]", random_spelling(make, depth + 1), 1 + some_class % 3);
    default: return PICK(random, leaves);
    }
}

static tr_enum_decl random_enum(maker *make, uint32_t number) {
    uint32_t count = 1 + tr_random_below(make->random, MEMBERS_MAX);
    tr_enum_entry_decl *entries = allocate(make, count, sizeof *entries);
    int64_t value = 0;
    for (uint32_t i = 0; i < count; i++) {
        entries[i] = (tr_enum_entry_decl){.name = spell(make, "ENUM%u_%c", number, 'A' + i), .value = value};
        if (number == 1) entries[i].value = -value;
        value += 1 + tr_random_below(make->random, 20);
    }
    return (tr_enum_decl){spell(make, "Enum%u", number), 1u << tr_random_below(make->random, 4), entries, count, {0}};
}

static tr_property_decl *random_members(maker *make, const char *prefix, uint32_t *count) {
    *count = 1 + tr_random_below(make->random, MEMBERS_MAX);
    tr_property_decl *members = allocate(make, *count, sizeof *members);
    for (uint32_t i = 0; i < *count; i++) {
        members[i] = (tr_property_decl){.name = spell(make, "%s%u", prefix, i), .type = random_spelling(make, 0)};
    }
    return members;
}

static tr_class_decl random_class(maker *make, uint32_t number) {
    tr_class_decl decl = {.name = spell(make, "Class%u", number), .parent = make->options->parent};
    if (number > 0 && tr_random_chance(make->random, 0.5)) {
        decl.parent = spell(make, "Class%u", tr_random_below(make->random, number));
    }
    tr_property_decl *properties = random_members(make, spell(make, "p%u_", number), &decl.property_count);
    for (uint32_t i = 0; make->options->property_meta && i < decl.property_count; i++) {
        properties[i].meta = make->options->property_meta(make->random);
    }
    decl.properties = properties;
    return decl;
}

void random_types_add(tr_registry *registry, tr_random *random, const random_types_options *options) {
    maker make = {.random = random, .options = options};
    tr_enum_decl enums[ENUM_COUNT];
    tr_struct_decl structs[STRUCT_COUNT] = {0};
    tr_class_decl *classes = allocate(&make, options->class_count, sizeof *classes);
    for (uint32_t i = 0; i < ENUM_COUNT; i++) enums[i] = random_enum(&make, i);
    for (uint32_t i = 0; i < STRUCT_COUNT; i++, make.usable_structs++) {
        structs[i].name = spell(&make, "Struct%u", i);
        structs[i].properties = random_members(&make, "m", &structs[i].property_count);
    }
    for (uint32_t i = 0; i < options->class_count; i++) classes[i] = random_class(&make, i);

    tr_decls decls = {.enums = enums,
                      .structs = structs,
                      .classes = classes,
                      .enum_count = ENUM_COUNT,
                      .struct_count = STRUCT_COUNT,
                      .class_count = options->class_count};
    tr_error error;
    if (tr_registry_add(registry, &decls, &error) != TR_OK) {
        fprintf(stderr, "random types were refused: %s\n", error.message);
        abort();
    }
    for (uint32_t i = 0; i < make.allocations.count; i++) free(make.allocations.items[i]);
    tr_vector_free(&make.allocations);
}

/* Small numbers and both ends of every width come up often. */
static int64_t random_integer(tr_random *random) {
    uint64_t bits = tr_random_chance(random, 0.2) ? UINT64_MAX : tr_random_next(random);
    bits >>= tr_random_below(random, 64);
    return (int64_t)(tr_random_chance(random, 0.5) ? bits : ~bits);
}

static void fill_real(const random_values *source, const tr_type *type, void *value) {
    if (source->extreme_reals && tr_random_chance(source->random, 0.7)) {
        int64_t bits = random_integer(source->random);
        memcpy(value, &bits, type->size);
    } else {
        tr_value_set_real(type, value, tr_random_below(source->random, 8001) / 4.0 - 1000);
    }
}

static void fill_words(tr_random *random, const tr_type *type, void *value) {
    static const char *const pieces[] = {"a", "Door", " ", "\"", "\\", "\n", "é", "日本", "😀", "(x=1, ", "null", "7"};
    tr_string words = {0};
    for (uint32_t left = tr_random_below(random, 4); left > 0; left--)
        tr_string_appendf(&words, "%s", PICK(random, pieces));
    if (type->kind == TR_KIND_NAME) {
        *(tr_name *)value = tr_name_intern(tr_string_text(&words));
    } else {
        tr_value_copy(type, value, &words);
    }
    tr_string_free(&words);
}

static const tr_class *random_subclass(const random_values *source, const tr_class *target) {
    if (!source->registry) return NULL;
    uint32_t index = tr_random_below(source->random, tr_registry_class_count(source->registry));
    const tr_class *cls = tr_registry_class_at(source->registry, index);
    return tr_class_is(cls, target) ? cls : index % 2 ? target : NULL;
}

static void fill_scalar(const random_values *source, const tr_type *type, void *value) {
    tr_random *random = source->random;
    if (tr_type_is_real(type)) {
        fill_real(source, type, value);
    } else if (tr_type_is_textual(type)) {
        fill_words(random, type, value);
    } else if (type->enumeration) {
        tr_value_set_int(type, value,
                         type->enumeration->entries[tr_random_below(random, type->enumeration->entry_count)]->value);
    } else if (type->kind == TR_KIND_REF) {
        *(tr_ref *)value = source->pick_ref ? source->pick_ref(source->user, type->target) : (tr_ref){0};
    } else if (type->kind == TR_KIND_CLASS_REF) {
        *(tr_class_ref *)value = random_subclass(source, type->target);
    } else {
        tr_value_set_int(type, value, type->kind == TR_KIND_BOOL ? tr_random_below(random, 2) : random_integer(random));
    }
}

static bool is_keyed(const tr_type *type) {
    return type->kind == TR_KIND_MAP || type->kind == TR_KIND_SET;
}

static void add_item(const random_values *source, const tr_type *type, void *container) {
    if (!is_keyed(type)) {
        uint32_t index = tr_random_below(source->random, ((tr_array *)container)->count + 1);
        random_value_fill(source, type->element, tr_array_insert(type, container, index));
        return;
    }
    tr_scratch key;
    const tr_type *key_type = type->key ? type->key : type->element;
    random_value_fill(source, key_type, tr_scratch_begin(&key, key_type));
    void *value = tr_map_put_zeroed(type, container, key.value);
    if (type->key) random_value_fill(source, type->element, value);
    tr_scratch_end(&key);
}

void random_value_fill(const random_values *source, const tr_type *type, void *value) {
    if (type->structure) {
        for (uint32_t i = 0; i < type->structure->property_count; i++) {
            const tr_property *member = type->structure->properties[i];
            random_value_fill(source, member->type, tr_member_at(value, member));
        }
    } else if (type->kind == TR_KIND_FIXED_ARRAY) {
        tr_sequence_view items = tr_sequence_of(type, value);
        for (uint32_t i = 0; i < items.count; i++)
            random_value_fill(source, type->element, tr_sequence_element(&items, i));
    } else if (type->element) {
        tr_value_destroy(type, value);
        random_values inner = *source;
        uint32_t count = ++inner.depth <= DEPTH_MAX ? tr_random_below(source->random, ITEMS_MAX) : 0;
        for (uint32_t i = 0; i < count; i++) add_item(&inner, type, value);
    } else {
        fill_scalar(source, type, value);
    }
}

static void mutate_items(const random_values *source, const tr_type *type, void *value) {
    tr_sequence_view items = tr_sequence_of(type, value);
    uint32_t index = tr_random_below(source->random, items.count);
    bool change = type->kind != TR_KIND_SET && items.count > 0 && tr_random_chance(source->random, 0.3);
    if (change || type->kind == TR_KIND_FIXED_ARRAY) {
        random_value_mutate(source, type->element, tr_sequence_element(&items, index));
    } else if (tr_random_below(source->random, 4 * ITEMS_MAX) >= items.count) {
        add_item(source, type, value);
    } else if (is_keyed(type)) {
        tr_map_remove(type, value, tr_sequence_key(&items, index));
    } else {
        tr_array_remove(type, value, index);
    }
}

void random_value_mutate(const random_values *source, const tr_type *type, void *value) {
    if (type->structure && type->structure->property_count > 0) {
        const tr_property *member =
            type->structure->properties[tr_random_below(source->random, type->structure->property_count)];
        random_value_mutate(source, member->type, tr_member_at(value, member));
    } else if (type->element) {
        mutate_items(source, type, value);
    } else {
        random_value_fill(source, type, value);
    }
}
