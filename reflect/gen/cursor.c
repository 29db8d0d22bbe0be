#include "base/utf8.h"
#include "reflect/gen/tokens.h"

bool cursor_sees(const gen_cursor *cursor, const char *text) {
    return !cursor_done(cursor) && same(cursor->at->text, text);
}

bool cursor_takes(gen_cursor *cursor, const char *text) {
    bool seen = cursor_sees(cursor, text);
    cursor->at += seen;
    return seen;
}

void cursor_fail(const gen_cursor *cursor, const char *expected) {
    if (cursor->at->kind == TOKEN_END) gen_fail(cursor->run, cursor->at, "expected %s, but the file ends", expected);
    gen_fail(cursor->run, cursor->at, "expected %s, not '%.40s'", expected, cursor->at->text);
}

void cursor_expect(gen_cursor *cursor, const char *text) {
    if (!cursor_takes(cursor, text)) cursor_fail(cursor, gen_format(cursor->run, "'%s'", text));
}

const gen_token *cursor_word(gen_cursor *cursor, const char *expected) {
    if (cursor_done(cursor) || cursor->at->kind != TOKEN_WORD) cursor_fail(cursor, expected);
    return cursor->at++;
}

gen_span cursor_until(gen_cursor *cursor, const char *stops) {
    const gen_token *first = cursor->at;
    uint32_t depth = 0;
    for (; !cursor_done(cursor); cursor->at++) {
        const gen_token *token = cursor->at;
        if (depth == 0 && tr_word_among(token->text, stops)) break;
        if (token->kind != TOKEN_SIGN) continue;
        if (strchr("([{", token->text[0])) depth++;
        if (!strchr(")]}", token->text[0])) continue;
        if (depth == 0) break;
        depth--;
    }
    return (gen_span){first, cursor->at};
}

gen_span cursor_group(gen_cursor *cursor, const char *open, const char *close) {
    const gen_token *opening = cursor->at;
    cursor_expect(cursor, open);
    gen_span inside = cursor_until(cursor, "");
    if (!cursor_takes(cursor, close)) gen_fail(cursor->run, opening, "this '%s' has no '%s'", open, close);
    return inside;
}

bool gen_is_marker(const gen_token *token) {
    return token->text[0] == 'T' &&
           tr_word_among(token->text,
                         "TMODULE TENUM TSTRUCT TCLASS TINTERFACE TDELEGATE TFUNCTION TPROPERTY TPARAM TMETA");
}

const char *gen_span_text(gen_run *run, gen_span span) {
    gen_text text = {0};
    for (const gen_token *token = span.first; token < span.end; token++) {
        gen_put(run, &text, "%s%s", token->spaced && token > span.first ? " " : "", token->text);
    }
    return gen_text_of(&text);
}

void gen_require_utf8(gen_run *run, const gen_token *at, const char *text) {
    if (!tr_utf8_valid(text, strlen(text)))
        gen_fail(run, at, "this text is not UTF-8; save the header with the encoding UTF-8");
}

const char *gen_unquote(gen_run *run, const gen_token *token) {
    static const char escapes[] = "ntr\\\"'?", meanings[] = "\n\t\r\\\"'?";
    gen_text text = {0};
    for (const char *at = token->text + 1; at[1]; at++) {
        if (*at != '\\') {
            gen_put_char(run, &text, *at);
            continue;
        }
        const char *escape = strchr(escapes, *++at);
        if (!escape) gen_fail(run, token, "the escape \\%c is not supported; write the character itself", *at);
        gen_put_char(run, &text, meanings[escape - escapes]);
    }
    return gen_text_of(&text);
}
