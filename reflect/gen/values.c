#include "reflect/gen/values.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <strings.h>

#include "reflect/gen/specifiers.h"

/* One value being read, for `member`, into `text`. */
typedef struct reader {
    gen_run *run;
    const gen_member *member;
    gen_text *text;
    uint32_t depth;
} reader;

const char *gen_camel_case(gen_run *run, const char *name) {
    gen_text text = {0};
    for (const char *at = name; *at; at++) {
        if (*at != '_') gen_put_char(run, &text, at == name || at[-1] == '_' ? (char)toupper((unsigned char)*at) : *at);
    }
    return gen_text_of(&text);
}

static bool is_string(gen_span span) {
    return span.first < span.end && span.first->kind == TOKEN_STRING;
}

const char *gen_plain_text(gen_run *run, gen_span span) {
    gen_span macro = span.end - span.first == 1 ? span.first->symbol->macro : (gen_span){0};
    if (macro.first && is_string(macro)) span = macro;
    gen_require_utf8(run, span.first, gen_span_text(run, span));
    if (!is_string(span)) return gen_span_text(run, span);
    gen_text text = {0};
    for (gen_cursor cursor = cursor_over(run, span); !cursor_done(&cursor); cursor.at++) {
        if (cursor.at->kind != TOKEN_STRING) cursor_fail(&cursor, "','");
        gen_put(run, &text, "%s", gen_unquote(run, cursor.at));
    }
    return gen_text_of(&text);
}

double gen_number(gen_run *run, gen_span span) {
    double number;
    if (gen_evaluate(span, &number)) return number;
    /* Unreal's metadata quotes its numbers. */
    char *rest;
    const char *text = gen_plain_text(run, span);
    number = strtod(text, &rest);
    if (is_string(span) && rest > text && !*rest && isfinite(number)) return number;
    gen_fail(run, span.first, "expected a number, or a constant that troupe-gen can work out, not '%.40s'", text);
}

const char *gen_number_text(gen_run *run, double number) {
    if (number == floor(number) && fabs(number) <= 0x1p64) return gen_format(run, "%.0f", number);
    const char *text = gen_format(run, "%.15g", number);
    return strtod(text, NULL) == number ? text : gen_format(run, "%.17g", number);
}

gen_cursor gen_tuple(gen_run *run, gen_span span) {
    gen_cursor outer = cursor_over(run, span);
    gen_span inside = cursor_group(&outer, "(", ")");
    if (!cursor_done(&outer)) cursor_fail(&outer, "','");
    return cursor_over(run, inside);
}

void gen_bounds(gen_run *run, const gen_member *member, double *min, double *max) {
    const gen_specifier *range = gen_find(&member->specifiers, "Range");
    const gen_specifier *least = gen_find(&member->specifiers, "ClampMin");
    const gen_specifier *most = gen_find(&member->specifiers, "ClampMax");
    *min = least && least->span.first ? gen_number(run, least->span) : -INFINITY;
    *max = most && most->span.first ? gen_number(run, most->span) : INFINITY;
    if (!range || !range->span.first) return;
    gen_cursor cursor = gen_tuple(run, range->span);
    *min = gen_number(run, cursor_until(&cursor, ","));
    cursor_expect(&cursor, ",");
    *max = gen_number(run, cursor_until(&cursor, ""));
}

static void require_within(reader read, gen_span span, double number, double min, double max) {
    if (number >= min && number <= max) return;
    gen_fail(read.run, span.first, "%s cannot be %g; it takes %g to %g", read.member->name, number, min, max);
}

/* A double cannot hold every 64-bit integer, so large ones keep their own digits. */
static const char *exact_integer(reader read, const gen_type *type, gen_span span) {
    const char *text = gen_span_text(read.run, span);
    char *suffix;
    errno = 0;
    const char *digits = type->kind == TR_KIND_UINT64 ? gen_format(read.run, "%llu", strtoull(text, &suffix, 0))
                                                      : gen_format(read.run, "%lld", strtoll(text, &suffix, 0));
    if (errno == 0 && !suffix[strspn(suffix, "uUlL")]) return digits;
    gen_fail(read.run, span.first, "write a number this large as a literal that fits %s", type->spelling);
}

static void read_number(reader read, const gen_type *type, gen_span span) {
    double number = gen_number(read.run, span), min, max;
    bool is_integer = type->kind < TR_KIND_FLOAT, is_signed = type->kind <= TR_KIND_INT64;
    if (is_integer) {
        if (number != floor(number)) gen_fail(read.run, span.first, "%s takes a whole number", read.member->name);
        double count = ldexp(1, 8 << (type->kind - (is_signed ? TR_KIND_INT8 : TR_KIND_UINT8)));
        require_within(read, span, number, is_signed ? -count / 2 : 0, (is_signed ? count / 2 : count) - 1);
    } else if (type->kind == TR_KIND_FLOAT) {
        require_within(read, span, number, -FLT_MAX, FLT_MAX);
    }
    gen_bounds(read.run, read.member, &min, &max);
    require_within(read, span, number, min, max);
    bool is_large = is_integer && fabs(number) >= 0x1p53;
    gen_put(read.run, read.text, "%s", is_large ? exact_integer(read, type, span) : gen_number_text(read.run, number));
}

static void read_bool(reader read, gen_span span) {
    const char *text = gen_plain_text(read.run, span);
    double number = strcasecmp(text, "true") == 0;
    bool is_word = number == 1 || strcasecmp(text, "false") == 0;
    if (!is_word && (!gen_evaluate(span, &number) || (number != 0 && number != 1))) {
        gen_fail(read.run, span.first, "%s takes true or false, not '%.40s'", read.member->name, text);
    }
    gen_put(read.run, read.text, "%s", number == 1 ? "true" : "false");
}

static void read_string(reader read, gen_span span) {
    const char *text = gen_plain_text(read.run, span);
    if (read.depth == 0 && text[0] != '"') {
        gen_put(read.run, read.text, "%s", text);
        return;
    }
    gen_put_char(read.run, read.text, '"');
    for (; *text; text++) {
        if (*text == '"' || *text == '\\') gen_put_char(read.run, read.text, '\\');
        gen_put_char(read.run, read.text, *text);
    }
    gen_put_char(read.run, read.text, '"');
}

static void read_entry(reader read, const gen_decl *enumeration, gen_span span) {
    tr_near_miss miss = {.word = gen_plain_text(read.run, span)};
    const gen_member *found = NULL;
    list_each (entry, &enumeration->members) {
        const gen_specifier *display = gen_find(&entry->specifiers, "DisplayName");
        const char *shown = display && display->span.first ? gen_plain_text(read.run, display->span) : entry->name;
        bool is_exact = same(entry->name, miss.word) || same(entry->at->text, miss.word);
        if (is_exact || (!found && strcasecmp(shown, miss.word) == 0)) found = entry;
        tr_near_miss_offer(&miss, entry->name);
        tr_near_miss_offer(&miss, shown);
    }
    if (!found) {
        gen_fail(read.run, span.first, "%s has no entry %s%s", enumeration->name, miss.word,
                 tr_near_miss_hint(&miss).text);
    }
    gen_put(read.run, read.text, "%s", found->name);
}

static void read_class(reader read, const gen_type *type, gen_span span) {
    const char *name = gen_plain_text(read.run, span);
    const gen_decl *cls = gen_symbol_of(read.run, name)->decl, *ancestor = cls;
    while (ancestor && type->decl && ancestor != type->decl) ancestor = ancestor->parent;
    if (!tr_word_among(name, "null NULL None") && (!ancestor || cls->kind != DECL_CLASS)) {
        gen_fail(read.run, span.first, "%s takes a %s, and %s is none", read.member->name, type->spelling, name);
    }
    gen_put(read.run, read.text, "%s", cls ? name : "null");
}

static void read_value(reader read, const gen_type *type, gen_span span);

static const gen_member *find_property(gen_run *run, const gen_decl *holder, const gen_token *name) {
    tr_near_miss miss = {.word = name->text};
    for (const gen_decl *decl = holder; decl; decl = decl->parent) {
        list_each (property, &decl->members) {
            if (same(property->name, name->text)) return property;
            tr_near_miss_offer(&miss, property->name);
        }
    }
    gen_fail(run, name, "%s has no property %s%s", holder->name, name->text, tr_near_miss_hint(&miss).text);
}

/* Reads (x=1, y=2), or for a struct also (1, 2). */
static void read_properties(reader read, const gen_decl *holder, gen_span span) {
    gen_cursor cursor = gen_tuple(read.run, span);
    gen_put_char(read.run, read.text, '(');
    for (uint32_t i = 0; !cursor_done(&cursor); i++) {
        if (holder->kind == DECL_CLASS || same(cursor.at[1].text, "=")) {
            read.member = find_property(read.run, holder, cursor_word(&cursor, "a property's name"));
            cursor_expect(&cursor, "=");
        } else if (i < holder->members.count) {
            read.member = &holder->members.items[i];
        } else {
            gen_fail(read.run, cursor.at, "%s has only %u members", holder->name, holder->members.count);
        }
        gen_put(read.run, read.text, "%s%s=", i ? ", " : "", read.member->name);
        read_value(read, read.member->type, cursor_until(&cursor, ","));
        if (!cursor_done(&cursor)) cursor_expect(&cursor, ",");
    }
    gen_put_char(read.run, read.text, ')');
}

/* A map's entries are pairs: (("a", 1), ("b", 2)). */
static void read_pair(reader read, const gen_type *map, gen_span span) {
    gen_cursor cursor = gen_tuple(read.run, span);
    gen_put_char(read.run, read.text, '(');
    read_value(read, map->key, cursor_until(&cursor, ","));
    cursor_expect(&cursor, ",");
    gen_put(read.run, read.text, ", ");
    read_value(read, map->element, cursor_until(&cursor, ""));
    gen_put_char(read.run, read.text, ')');
}

static void read_elements(reader read, const gen_type *type, gen_span span) {
    gen_cursor cursor = gen_tuple(read.run, span);
    gen_put_char(read.run, read.text, '(');
    for (uint32_t i = 0; !cursor_done(&cursor); i++) {
        if (type->kind == TR_KIND_FIXED_ARRAY && i == type->length) {
            gen_fail(read.run, cursor.at, "%s holds only %u elements", read.member->name, type->length);
        }
        if (i > 0) gen_put(read.run, read.text, ", ");
        if (type->kind == TR_KIND_MAP) {
            read_pair(read, type, cursor_until(&cursor, ","));
        } else {
            read_value(read, type->element, cursor_until(&cursor, ","));
        }
        if (!cursor_done(&cursor)) cursor_expect(&cursor, ",");
    }
    gen_put_char(read.run, read.text, ')');
}

static void read_value(reader read, const gen_type *type, gen_span span) {
    if (span.first == span.end) gen_fail(read.run, span.first, "expected a value for %s", read.member->name);
    if (read.depth == GEN_DEPTH_MAX) gen_fail(read.run, span.first, "values nest more than %d deep", GEN_DEPTH_MAX);
    reader inner = read;
    inner.depth++;
    switch (type ? type->kind : TR_KIND_WILDCARD) {
    case TR_KIND_BOOL: read_bool(read, span); break;
    case TR_KIND_STRING:
    case TR_KIND_NAME:
    case TR_KIND_TEXT: read_string(read, span); break;
    case TR_KIND_ENUM: read_entry(read, type->decl, span); break;
    case TR_KIND_STRUCT: read_properties(inner, type->decl, span); break;
    case TR_KIND_FIXED_ARRAY:
    case TR_KIND_ARRAY:
    case TR_KIND_MAP:
    case TR_KIND_SET: read_elements(inner, type, span); break;
    case TR_KIND_CLASS_REF: read_class(read, type, span); break;
    case TR_KIND_REF:
    case TR_KIND_DELEGATE:
    case TR_KIND_MULTICAST:
    case TR_KIND_WILDCARD:
        if (!tr_word_among(gen_span_text(read.run, span), "null NULL None")) {
            gen_fail(read.run, span.first, "%s cannot have a default other than null", read.member->name);
        }
        gen_put(read.run, read.text, "null");
        break;
    default: read_number(read, type, span);
    }
}

const char *gen_value_text(gen_run *run, const gen_member *member, gen_span span) {
    gen_text text = {0};
    read_value((reader){run, member, &text, 0}, member->type, span);
    return gen_text_of(&text);
}

const char *gen_defaults_text(gen_run *run, const gen_decl *cls, gen_span span) {
    gen_text text = {0};
    read_properties((reader){run, NULL, &text, 1}, cls, span);
    return gen_text_of(&text);
}
