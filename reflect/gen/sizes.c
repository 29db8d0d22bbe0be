/* sizeof, for the types whose size follows from what we read. Generated code asserts that the compiler agrees. */
#include <math.h>

#include "reflect/gen/tokens.h"

typedef struct extent {
    double size, align; /* 0 if unknown */
} extent;

static const extent pointer = {sizeof(void *), _Alignof(void *)};

const char *gen_integer_name(gen_span words) {
    unsigned longs = 0;
    bool is_unsigned = false, is_signed = false, is_short = false, is_char = false;
    for (const gen_token *word = words.first; word < words.end; word++) {
        if (!tr_word_among(word->text, "signed unsigned char short int long")) return NULL;
        longs += same(word->text, "long");
        is_unsigned |= same(word->text, "unsigned");
        is_signed |= same(word->text, "signed");
        is_short |= same(word->text, "short");
        is_char |= same(word->text, "char");
    }
    if (words.first == words.end) return NULL;
    if (is_char) return is_unsigned ? "unsigned char" : is_signed ? "signed char" : "char";
    if (is_short) return is_unsigned ? "unsigned short" : "short";
    if (longs > 1) return is_unsigned ? "unsigned long long" : "long long";
    if (longs == 1) return is_unsigned ? "unsigned long" : "long";
    return is_unsigned ? "unsigned int" : "int";
}

static uint32_t size_by_name(const char *name) {
    static const struct {
        const char *name;
        uint32_t size;
    } sizes[] = {
        {"bool", 1},         {"_Bool", 1},         {"char", 1},
        {"signed char", 1},  {"unsigned char", 1}, {"int8_t", 1},
        {"uint8_t", 1},      {"short", 2},         {"unsigned short", 2},
        {"int16_t", 2},      {"uint16_t", 2},      {"int", 4},
        {"unsigned int", 4}, {"int32_t", 4},       {"uint32_t", 4},
        {"float", 4},        {"long long", 8},     {"unsigned long long", 8},
        {"int64_t", 8},      {"uint64_t", 8},      {"double", 8},
    };
    for (size_t i = 0; i < TR_COUNT(sizes); i++) {
        if (same(sizes[i].name, name)) return sizes[i].size;
    }
    return 0;
}

static const gen_symbol *through_typedefs(const gen_symbol *name) {
    for (int hops = 0; hops < GEN_DEPTH_MAX && name->alias && !name->decl; hops++) name = name->alias->name;
    return name;
}

uint32_t gen_scalar_size(const gen_symbol *name) {
    return size_by_name(through_typedefs(name)->text);
}

static extent extent_of_name(const gen_symbol *name, uint32_t depth);

/* A length may hold a sizeof, which may need another length. That one is left unknown, so no cycle can form. */
static double length_of(gen_span span) {
    static _Thread_local bool is_inside;
    double length = 0;
    if (is_inside) return 0;
    is_inside = true;
    bool known = gen_evaluate(span, &length);
    is_inside = false;
    return known && length > 0 ? length : 0;
}

static extent extent_of_struct(const gen_decl *decl, uint32_t depth) {
    extent whole = {0, 1};
    list_each (member, &decl->members) {
        extent part = extent_of_name(member->syntax.name, depth + 1);
        list_each (dimension, &member->dimensions) part.size *= length_of(*dimension);
        if (part.size == 0) return (extent){0, 0};
        whole.size = ceil(whole.size / part.align) * part.align + part.size;
        whole.align = fmax(whole.align, part.align);
    }
    whole.size = ceil(whole.size / whole.align) * whole.align;
    return whole;
}

static extent extent_of_name(const gen_symbol *name, uint32_t depth) {
    enum { NESTING_MAX = 4 };
    const gen_decl *decl = through_typedefs(name)->decl;
    if (decl && decl->kind == DECL_STRUCT && !decl->has_unmarked_members && depth < NESTING_MAX)
        return extent_of_struct(decl, depth);
    double size = decl && decl->kind == DECL_ENUM ? sizeof(int) : gen_scalar_size(name);
    return (extent){size, size};
}

static extent extent_of_type(gen_span type) {
    while (type.first < type.end && tr_word_among(type.first->text, "static const struct enum")) type.first++;
    while (type.first < type.end && same(type.end[-1].text, "const")) type.end--;
    if (type.first == type.end) return (extent){0, 0};
    if (same(type.end[-1].text, "*")) return pointer;
    const char *integer = gen_integer_name(type);
    if (integer) return (extent){size_by_name(integer), size_by_name(integer)};
    return type.end - type.first == 1 ? extent_of_name(type.first->symbol, 0) : (extent){0, 0};
}

/* 0 if some have designators. */
static double count_items(gen_span items) {
    gen_cursor cursor = cursor_over(NULL, items);
    double count = 0;
    while (!cursor_done(&cursor)) {
        if (cursor_sees(&cursor, "[")) return 0;
        cursor_until(&cursor, ",");
        count++;
        if (!cursor_takes(&cursor, ",")) break;
    }
    return count;
}

/* Of the array, or with `indexes` of what that many subscripts select. */
static double size_of_array(const gen_typedef *array, uint32_t indexes) {
    double size = array->pointers ? pointer.size : extent_of_type(array->type).size;
    gen_cursor cursor = cursor_over(NULL, array->dimensions);
    for (uint32_t i = 0; cursor_takes(&cursor, "["); i++) {
        gen_span length = cursor_until(&cursor, "");
        cursor_takes(&cursor, "]");
        if (i >= indexes) size *= length.first == length.end ? count_items(array->items) : length_of(length);
    }
    return size;
}

double gen_size_of(gen_span operand) {
    const gen_typedef *array = NULL;
    uint32_t indexes = 0;
    for (const gen_token *token = operand.first; token < operand.end; token++) {
        if (token->kind == TOKEN_STRING) return strchr(token->text, '\\') ? 0 : (double)strlen(token->text) - 1;
        if (!array) array = token->symbol->array ? token->symbol->array : token->symbol->compound;
        indexes += same(token->text, "[") || (!array && same(token->text, "*"));
        if (tr_word_among(token->text, ". -")) return 0;
    }
    return array ? size_of_array(array, indexes) : extent_of_type(operand).size;
}
