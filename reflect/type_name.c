/* Types by their spelling. A container or reference lives in the youngest registry that owns one of its parts, so that
 * every registry which can spell it finds the same one. */
#include <ctype.h>
#include <inttypes.h>

#include "reflect/registry_internal.h"

#define PRIMITIVE(kind_, name_, c_type, flags_) \
    {.kind = (kind_), .flags = (flags_), .size = sizeof(c_type), .align = _Alignof(c_type), .name = (name_)}

static const tr_type primitives[] = {
    PRIMITIVE(TR_KIND_BOOL, "bool", bool, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_INT8, "int8", int8_t, TR_TYPE_PLAIN | TR_TYPE_SIGNED),
    PRIMITIVE(TR_KIND_INT16, "int16", int16_t, TR_TYPE_PLAIN | TR_TYPE_SIGNED),
    PRIMITIVE(TR_KIND_INT32, "int32", int32_t, TR_TYPE_PLAIN | TR_TYPE_SIGNED),
    PRIMITIVE(TR_KIND_INT64, "int64", int64_t, TR_TYPE_PLAIN | TR_TYPE_SIGNED),
    PRIMITIVE(TR_KIND_UINT8, "uint8", uint8_t, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_UINT16, "uint16", uint16_t, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_UINT32, "uint32", uint32_t, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_UINT64, "uint64", uint64_t, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_FLOAT, "float", float, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_DOUBLE, "double", double, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_STRING, "string", tr_string, 0),
    PRIMITIVE(TR_KIND_NAME, "name", tr_name, TR_TYPE_PLAIN),
    PRIMITIVE(TR_KIND_TEXT, "text", tr_text, 0),
    PRIMITIVE(TR_KIND_WILDCARD, "any", char, TR_TYPE_PLAIN | TR_TYPE_WILDCARD),
};

/* Those that take arguments in angle brackets. */
static const tr_type templates[] = {
    PRIMITIVE(TR_KIND_ARRAY, "array", tr_array, 0),
    PRIMITIVE(TR_KIND_MAP, "map", tr_map, 0),
    PRIMITIVE(TR_KIND_SET, "set", tr_set, 0),
    PRIMITIVE(TR_KIND_REF, "ref", tr_ref, TR_TYPE_PLAIN | TR_TYPE_HAS_REFS),
    PRIMITIVE(TR_KIND_CLASS_REF, "class", tr_class_ref, TR_TYPE_PLAIN),
};

enum { SPELLING_MAX = 1024 };

/* The registry's type of that name, made from `model` if there is none. */
static const tr_type *intern(tr_registry *owner, const tr_type_record *model) {
    tr_mutex_lock(&owner->lock);
    tr_type_record *record = tr_string_map_get(&owner->derived_types, model->type.name);
    if (!record) {
        record = memcpy(tr_registry_alloc(owner, 1, sizeof *record), model, sizeof *record);
        record->type.name = tr_registry_keep_text(owner, model->type.name);
        record->owner = owner;
        tr_string_map_add(&owner->derived_types, record->type.name, record);
    }
    tr_mutex_unlock(&owner->lock);
    return &record->type;
}

void tr_registry_add_primitives(tr_registry *core) {
    for (size_t i = 0; i < TR_COUNT(primitives); i++) {
        intern(core, &(tr_type_record){.type = primitives[i], .layout = TR_DONE});
    }
}

static const tr_type *intern_named(tr_registry *owner, tr_type_record *model, tr_string *name) {
    model->type.name = name->data;
    const tr_type *type = intern(owner, model);
    tr_string_free(name);
    return type;
}

const tr_type *tr_type_container(tr_kind kind, const tr_type *key, const tr_type *element) {
    tr_type_record model = {.type = templates[kind - TR_KIND_ARRAY], .layout = TR_DONE};
    model.type.key = key;
    model.type.element = element;
    model.type.flags = (element->flags | (key ? key->flags : 0)) & (TR_TYPE_HAS_REFS | TR_TYPE_WILDCARD);

    tr_registry *owner = tr_type_record_of(element)->owner;
    if (key && tr_type_record_of(key)->owner->depth > owner->depth) owner = tr_type_record_of(key)->owner;
    tr_string name = {0};
    tr_string_appendf(&name, "%s<%s%s%s>", model.type.name, key ? key->name : "", key ? "," : "", element->name);
    return intern_named(owner, &model, &name);
}

static const tr_type *reference_to(const tr_type *template, const tr_class *target) {
    tr_type_record model = {.type = *template, .layout = TR_DONE};
    model.type.target = target;
    tr_string name = {0};
    tr_string_appendf(&name, "%s<%s>", template->name, target->name);
    return intern_named(tr_class_record_of(target)->owner, &model, &name);
}

tr_status tr_fixed_array_lay_out(tr_type_record *array, tr_error *error) {
    const tr_type *element = array->type.element;
    if ((uint64_t)element->size * array->type.length > TR_SIZE_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "%" PRIu32 " of %s are over the limit of %d bytes", array->type.length,
                       element->name, TR_SIZE_MAX);
    }
    array->type.size = element->size * array->type.length;
    array->type.align = element->align;
    array->type.flags = element->flags & ~(uint32_t)TR_TYPE_SIGNED;
    array->nesting = tr_type_record_of(element)->nesting + 1;
    array->layout = TR_DONE;
    return TR_OK;
}

/* As in C, the outermost length is written first: float[4][3] is four of float[3]. */
static const tr_type *fixed_array_of(const tr_type *element, uint32_t length, tr_error *error) {
    tr_type_record model = {.type = {.kind = TR_KIND_FIXED_ARRAY, .element = element, .length = length}};
    model.type.flags = element->flags & TR_TYPE_WILDCARD;
    /* The element may be a struct that is still being added, which sizes this later. */
    bool sized = tr_type_record_of(element)->layout == TR_DONE;
    if (sized && tr_fixed_array_lay_out(&model, error) != TR_OK) return NULL;

    const tr_type *base = element;
    while (base->kind == TR_KIND_FIXED_ARRAY) base = base->element;
    tr_string name = {0};
    tr_string_appendf(&name, "%s[%" PRIu32 "]%s", base->name, length, element->name + strlen(base->name));
    return intern_named(tr_type_record_of(element)->owner, &model, &name);
}

typedef struct parser {
    const tr_registry *registry;
    const char *spelling, *at;
    tr_error *error;
} parser;

typedef struct word {
    char text[TR_IDENTIFIER_MAX + 1];
} word;

static const tr_type *malformed(const parser *in) {
    tr_fail(in->error, TR_ERR_INVALID, "\"%.128s\" is not the spelling of a type", in->spelling);
    return NULL;
}

static bool take(parser *in, char expected) {
    in->at += strspn(in->at, " ");
    if (*in->at != expected) return false;
    in->at++;
    return true;
}

static word take_word(parser *in) {
    word taken = {0};
    in->at += strspn(in->at, " ");
    for (size_t i = 0; i < TR_IDENTIFIER_MAX && (isalnum((unsigned char)*in->at) || *in->at == '_'); i++) {
        taken.text[i] = *in->at++;
    }
    return taken;
}

static const tr_type *named_type(const parser *in, const char *name) {
    const tr_declared *declared = tr_registry_find(in->registry, name);
    if (declared && declared->type) return declared->type;
    for (size_t i = 0; i < TR_COUNT(primitives); i++) {
        if (strcmp(primitives[i].name, name) != 0) continue;
        const tr_registry *core = in->registry;
        while (core->parent) core = core->parent;
        return intern((tr_registry *)core, &(tr_type_record){.type = primitives[i]});
    }
    if (declared && declared->cls) {
        tr_fail(in->error, TR_ERR_TYPE, "%s is a class, which is held by reference: ref<%s>", name, name);
    } else if (in->error) {
        tr_hint hint = tr_registry_hint(in->registry, name);
        tr_fail(in->error, TR_ERR_NOT_FOUND, "unknown type \"%.128s\"%s", name,
                *hint.text ? hint.text : "; types are spelt like bool, int32, float, string, tr_vec3 and array<name>");
    }
    return NULL;
}

static const tr_type *parse_type(parser *in, int depth);

static const tr_type *parse_arguments(parser *in, const tr_type *template, int depth) {
    if (template->flags & TR_TYPE_PLAIN) {
        word name = take_word(in);
        const tr_class *target = tr_registry_find_class(in->registry, name.text);
        if (!target) tr_registry_miss(in->registry, "class", name.text, in->error);
        return target ? reference_to(template, target) : NULL;
    }
    const tr_type *key = NULL;
    if (template->kind == TR_KIND_MAP) {
        key = parse_type(in, depth + 1);
        if (!key) return NULL;
        if (!take(in, ',')) return malformed(in);
    }
    const tr_type *element = parse_type(in, depth + 1);
    return element ? tr_type_container(template->kind, key, element) : NULL;
}

static const tr_type *parse_lengths(parser *in, const tr_type *base, int depth) {
    if (!base || !take(in, '[')) return base;
    word digits = take_word(in);
    char *end;
    unsigned long length = strtoul(digits.text, &end, 10);
    if (*end || length == 0 || length > UINT32_MAX || !take(in, ']') || depth >= TR_NESTING_MAX) return malformed(in);
    const tr_type *element = parse_lengths(in, base, depth + 1);
    return element ? fixed_array_of(element, (uint32_t)length, in->error) : NULL;
}

static const tr_type *parse_type(parser *in, int depth) {
    word name = take_word(in);
    if (!name.text[0] || depth >= TR_NESTING_MAX) return malformed(in);
    if (!take(in, '<')) return parse_lengths(in, named_type(in, name.text), depth);
    for (size_t i = 0; i < TR_COUNT(templates); i++) {
        if (strcmp(templates[i].name, name.text) != 0) continue;
        const tr_type *type = parse_arguments(in, &templates[i], depth);
        return type && !take(in, '>') ? malformed(in) : parse_lengths(in, type, depth);
    }
    return malformed(in);
}

const tr_type *tr_registry_type(const tr_registry *registry, const char *spelling, tr_error *error) {
    spelling = spelling ? spelling : "";
    parser in = {registry ? registry : tr_registry_core(), spelling, spelling, error};
    if (strlen(spelling) > SPELLING_MAX) return malformed(&in);
    const tr_type *type = parse_type(&in, 0);
    return type && !take(&in, '\0') ? malformed(&in) : type;
}
