#include "tests/sim/generate.h"

#include <math.h>

#include "base/memory.h"

enum { STRUCTS = 3, NESTED_ITEMS_MAX = 3, ITEMS_MAX = 12 };

#define PICK(random, choices) (choices)[tr_random_below(random, TR_COUNT(choices))]

static const char *const NUMBERS[] = {"int8",   "int16",  "int32", "int64", "uint8",
                                      "uint32", "uint64", "float", "double"};
static const char *const OTHERS[] = {"bool", "string", "string", "name", "text", "Mood", "ref<Body>", "class<C0>"};
static const char *const KEYS[] = {"int32", "string", "name", "uint8", "Mood"};
static const char *const CONDITIONS[] = {"Never",
                                         "Custom",
                                         "InitialOnly",
                                         "InitialOrOwner",
                                         "OwnerOnly",
                                         "OwnerOnly",
                                         "SkipOwner",
                                         "SimulatedOnly",
                                         "AutonomousOnly",
                                         "SimulatedOrPhysics",
                                         "SimulatedOnlyNoReplay",
                                         "ReplayOrOwner",
                                         "ReplayOnly",
                                         "SkipReplay",
                                         "NetGroup",
                                         "NetGroup",
                                         "SimulatedOrPhysicsNoReplay"};

static const char RPCS[] =
    "    rpc Boom void NetMulticast Reliable\n        param int32 n\n        param ref<Body> about\n"
    "    rpc Spark void NetMulticast Unreliable\n        param int32 n\n        param ref<Body> about\n"
    "    rpc Tell void Client Reliable\n        param int32 n\n        param ref<Body> about\n"
    "    rpc Ask int32 Server Reliable Timeout=9999\n        param int32 n\n        param ref<Body> about\n";

/* True if it is a number, or a container of them. */
static bool add_type(tr_random *random, uint32_t structs, int depth, tr_string *out) {
    uint32_t shape = tr_random_below(random, depth < 2 ? 14 : 9);
    if (shape < 7 || (shape < 9 && structs == 0)) {
        tr_string_appendf(out, "%s", shape < 4 ? PICK(random, NUMBERS) : PICK(random, OTHERS));
        return shape < 4;
    }
    if (shape < 9) {
        tr_string_appendf(out, "S%u", tr_random_below(random, structs));
    } else if (shape == 9) {
        tr_string_appendf(out, "set<%s>", PICK(random, KEYS));
    } else if (shape == 10) {
        add_type(random, structs, 2, out);
        tr_string_appendf(out, "[%d]", depth == 0 && tr_random_chance(random, 0.5) ? 9 : 2);
    } else {
        shape == 11 ? tr_string_appendf(out, "map<%s,", PICK(random, KEYS)) : tr_string_appendf(out, "array<");
        bool is_numeric = add_type(random, structs, depth + 1, out);
        tr_string_appendf(out, ">");
        return is_numeric;
    }
    return false;
}

static void add_property(tr_random *random, uint32_t structs, uint32_t number, tr_string *out) {
    tr_string_appendf(out, "    ");
    uint32_t start = out->length;
    bool is_numeric = add_type(random, structs, 0, out);
    bool is_real = strstr(out->data + start, "float") || strstr(out->data + start, "double");
    bool is_single = !strchr(out->data + start, '<');
    tr_string_appendf(out, " p%u", number);
    if (!is_numeric) return;
    if (tr_random_chance(random, 0.4)) tr_string_appendf(out, " Range=(0,%u)", 7 + tr_random_below(random, 120));
    if (is_real && tr_random_chance(random, 0.5)) tr_string_appendf(out, " Precision=0.25");
    if (is_single && tr_random_chance(random, 0.3)) tr_string_appendf(out, " Default=7");
}

static void add_class(tr_random *random, uint32_t index, tr_string *out) {
    static const char *const FORMATS[] = {"", "", " LocationPrecision=0.25 RotationBits=6", " RotationBits=16"};
    tr_string_appendf(out, "class C%u ", index);
    index ? tr_string_appendf(out, "C%u", tr_random_below(random, index)) : tr_string_appendf(out, "Body");
    tr_string_appendf(out, "%s\n", PICK(random, FORMATS));
    for (uint32_t count = 1 + tr_random_below(random, 6); count > 0; count--) {
        add_property(random, STRUCTS, 10 * index + count, out);
        tr_string_appendf(out, count % 2 ? " Replicated" : " Replicated ToolTip=private Ticket=private");
        if (tr_random_chance(random, 0.45)) tr_string_appendf(out, " Condition=%s", PICK(random, CONDITIONS));
        tr_string_appendf(out, "\n");
    }
    if (index == 0) tr_string_appendf(out, "%s", RPCS);
}

void generate_types(tr_random *random, tr_string *out) {
    tr_string_appendf(out, "enum Mood CALM CROSS WILD\n");
    for (uint32_t i = 0; i < STRUCTS; i++) {
        tr_string_appendf(out, "struct S%u\n", i);
        for (uint32_t count = 1 + tr_random_below(random, 3); count > 0; count--) {
            add_property(random, i, count, out);
            tr_string_appendf(out, tr_random_chance(random, 0.1) ? " NotReplicated\n" : "\n");
        }
    }
    for (uint32_t i = 0; i < GENERATED_CLASSES; i++) add_class(random, i, out);
}

static void change(const generator *from, const tr_property *bounds, const tr_type *type, void *value, int depth);

/* Small numbers come often, so that values return to what they were and items repeat. */
static int64_t generate_integer(tr_random *random, const tr_property *bounds) {
    if (!bounds || tr_random_chance(random, 0.4)) return tr_random_below(random, bounds ? 3 : 20);
    if (bounds->has_range && tr_random_chance(random, 0.9)) return tr_random_below(random, (uint32_t)bounds->max + 1);
    return (int64_t)tr_random_next(random) >> tr_random_below(random, 64);
}

static double generate_real(tr_random *random, const tr_property *bounds) {
    if (tr_random_chance(random, 0.03)) return tr_random_chance(random, 0.5) ? NAN : -INFINITY;
    if (bounds->has_range && tr_random_chance(random, 0.9))
        return tr_random_below(random, 4 * (uint32_t)bounds->max + 1) / 4.0;
    return bounds->precision ? tr_random_below(random, 8000) / 4.0 - 1000 : tr_random_between(random, -1e9, 1e9);
}

/* Now and then long enough to overflow a packet, alone or with its neighbours. */
static void generate_string(tr_random *random, tr_string *string, int depth) {
    static const uint32_t LONG[] = {500, 700, 800, 800, 1020, 1030, 3000, 35000};
    uint32_t length = depth == 0 && tr_random_chance(random, 0.15) ? PICK(random, LONG) : tr_random_below(random, 4);
    char *text = memset(tr_alloc(length + 1, 1), 'x', length);
    for (uint32_t i = 0; i < length; i += 200) text[i] = (char)('a' + tr_random_below(random, 6));
    tr_string_set(string, text);
    free(text);
}

static void change_array(const generator *from, const tr_property *bounds, const tr_type *type, tr_array *array,
                         int depth) {
    uint32_t action = tr_random_below(from->random, 40), at = tr_random_below(from->random, array->count);
    if (action == 0) {
        tr_array_resize(type, array, 0);
    } else if (action == 1 && depth == 0 && type->element->size <= 16) {
        while (array->count < 400) change(from, bounds, type->element, tr_array_add(type, array), 3);
    } else if (action < 20 && array->count < (depth ? NESTED_ITEMS_MAX : ITEMS_MAX)) {
        change(from, bounds, type->element, tr_array_insert(type, array, action % 2 ? at : array->count), depth + 1);
    } else if (action < 30) {
        tr_array_remove(type, array, at);
    } else if (array->count) {
        change(from, bounds, type->element, tr_array_at(type, array, at), depth + 1);
    }
}

static void change_keyed(const generator *from, const tr_property *bounds, const tr_type *type, void *value,
                         int depth) {
    const tr_type *key_type = type->key ? type->key : type->element;
    tr_string key = {0}; /* the largest sort of key */
    change(from, NULL, key_type, &key, depth + 1);
    bool removes = tr_random_chance(from->random, 0.4) || tr_map_count(value) >= (depth ? NESTED_ITEMS_MAX : ITEMS_MAX);
    if (type->kind == TR_KIND_SET) {
        (removes ? tr_set_remove : tr_set_add)(type, value, &key);
    } else if (removes) {
        tr_map_remove(type, value, &key);
    } else {
        change(from, bounds, type->element, tr_map_put(type, value, &key), depth + 1);
    }
    tr_value_destroy(key_type, &key);
}

/* `bounds` is NULL for a key. */
static void change(const generator *from, const tr_property *bounds, const tr_type *type, void *value, int depth) {
    static const char *const WORDS[] = {"", "C0", "C1", "C2"};
    tr_random *random = from->random;
    switch (type->kind) {
    case TR_KIND_BOOL: *(bool *)value ^= 1; break;
    case TR_KIND_ENUM: tr_value_set_int(type, value, tr_random_below(random, 3)); break;
    case TR_KIND_FLOAT: *(float *)value = (float)generate_real(random, bounds); break;
    case TR_KIND_DOUBLE: *(double *)value = generate_real(random, bounds); break;
    case TR_KIND_STRING:
    case TR_KIND_TEXT: generate_string(random, value, depth); break;
    case TR_KIND_NAME: *(tr_name *)value = tr_name_intern(PICK(random, WORDS)); break;
    case TR_KIND_CLASS_REF: *(tr_class_ref *)value = tr_registry_find_class(from->registry, PICK(random, WORDS)); break;
    case TR_KIND_REF:
        ((tr_ref *)value)->bits =
            tr_random_chance(random, 0.2) ? 0 : from->first_id + tr_random_below(random, from->id_count);
        break;
    case TR_KIND_STRUCT: {
        const tr_property *member =
            type->structure->properties[tr_random_below(random, type->structure->property_count)];
        change(from, member, member->type, (char *)value + member->offset, depth);
        break;
    }
    case TR_KIND_FIXED_ARRAY:
        value = (char *)value + tr_random_below(random, type->length) * type->element->size;
        change(from, bounds, type->element, value, depth + 1);
        break;
    case TR_KIND_ARRAY: change_array(from, bounds, type, value, depth); break;
    case TR_KIND_MAP:
    case TR_KIND_SET: change_keyed(from, bounds, type, value, depth); break;
    default: tr_value_set_int(type, value, generate_integer(random, bounds));
    }
}

void generate_change(const generator *from, const tr_property *property, void *value) {
    change(from, property, property->type, value, 0);
}
