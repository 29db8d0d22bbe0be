#include "reflect/gen/syntax.h"

#include <strings.h>

#include "reflect/gen/specifiers.h"

void gen_require_certain(gen_run *run, const gen_token *token) {
    if (!token->doubt) return;
    gen_fail(run, token, "%s depends on the conditional of line %u; move it out, or settle that with -D or -U",
             token->text, token->doubt->line);
}

void gen_forbid_markers(gen_run *run, gen_span span) {
    for (const gen_token *token = span.first; token < span.end; token++) {
        if (!gen_is_marker(token)) continue;
        gen_fail(run, token,
                 "%s must come first in a member of a TSTRUCT or TCLASS; is a ';' missing, or is it nested?",
                 token->text);
    }
}

static void read_specifiers(gen_cursor cursor, gen_specifiers *specifiers, bool in_meta) {
    while (!cursor_done(&cursor)) {
        const gen_token *key = cursor_word(&cursor, "a specifier");
        if (!in_meta && strcasecmp(key->text, "meta") == 0) {
            cursor_expect(&cursor, "=");
            read_specifiers(cursor_over(cursor.run, cursor_group(&cursor, "(", ")")), specifiers, true);
        } else {
            gen_specifier specifier = {.at = key, .key = key->text, .value = "", .in_meta = in_meta};
            if (cursor_takes(&cursor, "=")) {
                specifier.span = cursor_until(&cursor, ",");
                if (specifier.span.first == specifier.span.end) cursor_fail(&cursor, "a value");
            }
            if (specifiers->count == GEN_SPECIFIERS_MAX) {
                gen_fail(cursor.run, key, "more than %d specifiers", GEN_SPECIFIERS_MAX);
            }
            list_push(cursor.run, specifiers, specifier);
        }
        if (!cursor_done(&cursor)) cursor_expect(&cursor, ",");
    }
}

void gen_add_tooltip(gen_run *run, gen_specifiers *specifiers, const gen_token *at, const char *doc) {
    if (!doc || gen_find(specifiers, "ToolTip")) return;
    gen_require_utf8(run, at, doc);
    list_push(run, specifiers, (gen_specifier){.at = at, .key = "ToolTip", .value = doc});
}

gen_specifiers gen_read_marker(gen_cursor *cursor) {
    const gen_token *marker = cursor->at++;
    gen_require_certain(cursor->run, marker);
    gen_specifiers specifiers = {0};
    read_specifiers(cursor_over(cursor->run, cursor_group(cursor, "(", ")")), &specifiers, false);
    gen_add_tooltip(cursor->run, &specifiers, marker, marker->doc);
    if (!same(marker->text, "TMETA")) gen_add_tooltip(cursor->run, &specifiers, marker, cursor->at->doc);
    return specifiers;
}

static bool is_decoration(const gen_token *token) {
    static const char words[] = "extern static inline __inline __inline__ restrict __restrict _Noreturn __extension__ "
                                "TR_API __attribute__ __declspec _Alignas alignas";
    if (token->kind != TOKEN_WORD) return false;
    gen_span macro = token->symbol->macro;
    return tr_word_among(token->text, words) ||
           (macro.first && (macro.first == macro.end || tr_word_among(macro.first->text, words)));
}

void gen_skip_decoration(gen_cursor *cursor) {
    while (!cursor_done(cursor) && is_decoration(cursor->at)) {
        cursor->at++;
        if (cursor_sees(cursor, "(")) cursor_group(cursor, "(", ")");
    }
}

static bool takes_const(gen_cursor *cursor) {
    gen_skip_decoration(cursor);
    bool is_const = cursor_takes(cursor, "const");
    gen_skip_decoration(cursor);
    return is_const;
}

gen_symbol *gen_type_symbol(gen_run *run, gen_span words) {
    const char *integer = gen_integer_name(words);
    return gen_symbol_of(run, integer ? integer : gen_span_text(run, words));
}

static gen_symbol *read_type_name(gen_cursor *cursor) {
    static const char integer_words[] = "signed unsigned char short int long double";
    const gen_token *first = cursor_word(cursor, "a type");
    if (!tr_word_among(first->text, integer_words)) return first->symbol;
    while (!cursor_done(cursor) && tr_word_among(cursor->at->text, integer_words)) cursor->at++;
    return gen_type_symbol(cursor->run, (gen_span){first, cursor->at});
}

static gen_syntax read_nested_type(gen_cursor *cursor, uint32_t depth);

/* A use of such a typedef is read as if its definition stood there. */
static gen_syntax read_compound(gen_run *run, gen_syntax use, uint32_t depth) {
    const gen_typedef *compound = use.name->compound;
    gen_cursor type = cursor_over(run, compound->type), dimensions = cursor_over(run, compound->dimensions);
    gen_syntax inner = read_nested_type(&type, depth + 1), syntax = inner;
    syntax.at = use.at;
    syntax.pointers += compound->pointers;
    if (syntax.pointers == 0) syntax.is_const |= use.is_const;
    memset(&syntax.dimensions, 0, sizeof syntax.dimensions);
    while (!cursor_done(&dimensions)) list_push(run, &syntax.dimensions, cursor_group(&dimensions, "[", "]"));
    list_each (dimension, &inner.dimensions) list_push(run, &syntax.dimensions, *dimension);
    return syntax;
}

static gen_syntax read_nested_type(gen_cursor *cursor, uint32_t depth) {
    if (depth == GEN_DEPTH_MAX) gen_fail(cursor->run, cursor->at, "types nest more than %d deep", GEN_DEPTH_MAX);
    gen_syntax syntax = {.is_const = takes_const(cursor)};
    if (cursor_takes(cursor, "struct") || cursor_takes(cursor, "enum") || cursor_takes(cursor, "union")) {
        syntax.tag = cursor->at[-1].text;
    }
    syntax.at = cursor->at;
    syntax.name = read_type_name(cursor);
    if (tr_word_among(syntax.name->text, "TARRAY TMAP TSET TREF TSUBCLASS")) {
        for (int i = 0; i < (same(syntax.name->text, "TMAP") ? 2 : 1); i++) {
            cursor_expect(cursor, i == 0 ? "(" : ",");
            gen_syntax *argument = gen_alloc(cursor->run, sizeof *argument);
            *argument = read_nested_type(cursor, depth + 1);
            if (argument->dimensions.count > 0) {
                gen_fail(cursor->run, argument->at,
                         "%s is a C array, which a container cannot hold; put it in a TSTRUCT", argument->at->text);
            }
            syntax.arguments[i] = argument;
        }
        cursor_expect(cursor, ")");
    }
    syntax.is_const |= takes_const(cursor);
    if (syntax.name->compound && !syntax.tag) syntax = read_compound(cursor->run, syntax, depth);
    while (cursor_takes(cursor, "*")) {
        syntax.pointers++;
        takes_const(cursor);
    }
    return syntax;
}

gen_syntax gen_read_type(gen_cursor *cursor) {
    return read_nested_type(cursor, 0);
}

static gen_member read_param(gen_cursor *cursor) {
    gen_run *run = cursor->run;
    gen_member param = {0};
    if (cursor_sees(cursor, "TPARAM")) param.specifiers = gen_read_marker(cursor);
    if (cursor_sees(cursor, ".")) gen_fail(run, cursor->at, "a variadic function cannot be reflected; take a TARRAY");
    param.syntax = gen_read_type(cursor);
    if (cursor_sees(cursor, "(")) gen_fail(run, cursor->at, "a function pointer cannot be reflected; use a TDELEGATE");
    param.at = cursor_word(cursor, "the parameter's name");
    param.name = param.at->text;
    gen_require_certain(run, param.at);
    if (cursor_sees(cursor, "[") || param.syntax.dimensions.count > 0) {
        gen_fail(run, param.at, "%s is a C array, which C passes as a bare pointer; use a TARRAY or a struct",
                 param.name);
    }
    gen_skip_decoration(cursor);
    return param;
}

void gen_read_params(gen_cursor *cursor, gen_function *function) {
    if (cursor->end - cursor->at == 1 && cursor_takes(cursor, "void")) return;
    for (bool first = true; !cursor_done(cursor); first = false) {
        if (!first) cursor_expect(cursor, ",");
        gen_member param = read_param(cursor);
        if (first && same(param.name, "self")) {
            function->self = memcpy(gen_alloc(cursor->run, sizeof param), &param, sizeof param);
            continue;
        }
        if (same(param.name, "self")) gen_fail(cursor->run, param.at, "self must be the first parameter");
        if (function->params.count == TR_PARAMS_MAX) {
            gen_fail(cursor->run, param.at, "more than %d parameters; gather some in a struct", TR_PARAMS_MAX);
        }
        list_push(cursor->run, &function->params, param);
    }
}
