#include <ctype.h>

#include "base/utf8.h"
#include "reflect/gen/tokens.h"

typedef struct lexer {
    gen_run *run;
    const char *at;
    gen_token next; /* its place, and what the gap before it held */
    gen_text doc, doc_behind;
} lexer;

static bool starts(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static void advance_to(lexer *lex, const char *end) {
    for (; lex->at < end; lex->at++) {
        bool continues_character = ((unsigned char)*lex->at & 0xc0) == 0x80;
        lex->next.line += *lex->at == '\n';
        lex->next.column = *lex->at == '\n' ? 1 : lex->next.column + !continues_character;
    }
}

/* Joins the words of a comment with single spaces, without the stars in its margin. */
static void append_doc(lexer *lex, gen_text *doc, const char *at, const char *end) {
    bool in_margin = true, gap = true;
    for (; at < end; at++) {
        if (isspace((unsigned char)*at) || (in_margin && *at == '*')) {
            in_margin |= *at == '\n';
            gap = true;
            continue;
        }
        if (gap && doc->count > 0) gen_put_char(lex->run, doc, ' ');
        gen_put_char(lex->run, doc, *at);
        in_margin = gap = false;
    }
}

static void read_comment(lexer *lex) {
    bool is_block = lex->at[1] == '*';
    const char *body = lex->at + 2, *end = is_block ? strstr(body, "*/") : strchrnul(body, '\n');
    if (!end) gen_fail(lex->run, &lex->next, "this comment never ends");
    while (!is_block && *end && end[-1] == '\\') end = strchrnul(end + 1, '\n');

    bool is_doc = body < end && body[0] == lex->at[1] && body[1] != body[0];
    if (is_doc && body[1] == '<') {
        append_doc(lex, &lex->doc_behind, body + 2, end);
    } else if (is_doc) {
        if (is_block) lex->doc = (gen_text){0};
        append_doc(lex, &lex->doc, body + 1, end);
    }
    advance_to(lex, is_block ? end + 2 : end);
}

static void skip_gap(lexer *lex) {
    for (;;) {
        if (starts(lex->at, "/*") || starts(lex->at, "//")) {
            read_comment(lex);
        } else if (starts(lex->at, "\\\n")) {
            advance_to(lex, lex->at + 2);
        } else if (isspace((unsigned char)*lex->at)) {
            lex->next.starts_line |= *lex->at == '\n';
            advance_to(lex, lex->at + 1);
        } else {
            return;
        }
        lex->next.spaced = true;
    }
}

static bool is_word_letter(char letter) {
    return isalnum((unsigned char)letter) || letter == '_' || (unsigned char)letter >= 0x80;
}

static const char *number_end(const char *at) {
    do {
        at++;
    } while (is_word_letter(*at) || *at == '.' || ((*at == '+' || *at == '-') && strchr("eEpP", at[-1])));
    return at;
}

/* NULL for a quote that its line does not close, as in `#error can't`. */
static const char *quote_end(const char *at) {
    for (char quote = *at++; *at && *at != '\n'; at++) {
        if (*at == quote) return at + 1;
        if (*at == '\\' && at[1]) at++;
    }
    return NULL;
}

static gen_token_kind measure(const char *at, const char **end) {
    if (isdigit((unsigned char)at[0]) || (at[0] == '.' && isdigit((unsigned char)at[1]))) {
        *end = number_end(at);
        return TOKEN_NUMBER;
    }
    if (is_word_letter(*at)) {
        *end = at;
        while (is_word_letter(**end)) ++*end;
        return TOKEN_WORD;
    }
    *end = *at == '"' || *at == '\'' ? quote_end(at) : NULL;
    if (*end) return *at == '"' ? TOKEN_STRING : TOKEN_NUMBER;
    *end = at + (*at != '\0');
    if (*at && tr_word_among((char[]){at[0], at[1], '\0'}, "<< >> <= >= == != && ||")) ++*end;
    return *at ? TOKEN_SIGN : TOKEN_END;
}

static gen_token read_token(lexer *lex) {
    skip_gap(lex);
    const char *end;
    gen_token token = lex->next;
    token.kind = measure(lex->at, &end);
    token.symbol = gen_intern(lex->run, lex->at, (size_t)(end - lex->at));
    token.text = token.symbol->text;
    token.doc = lex->doc.items;
    token.doc_behind = lex->doc_behind.items;
    advance_to(lex, end);
    lex->next.starts_line = lex->next.spaced = false;
    lex->doc = lex->doc_behind = (gen_text){0};
    return token;
}

/* Terminated, without a byte order mark, and with every line ending in \n. */
static const char *clean_text(lexer *lex, const char *bytes, size_t size) {
    if (memchr(bytes, '\0', size)) {
        gen_fail(lex->run, &lex->next, "the file holds NUL bytes, so it is binary or UTF-16; save it as UTF-8");
    }
    char *text = gen_alloc(lex->run, size + 1), *out = text;
    for (size_t i = tr_utf8_mark_size(bytes, size); i < size; i++) {
        if (bytes[i] == '\r' && i + 1 < size && bytes[i + 1] == '\n') continue;
        *out++ = bytes[i] == '\r' ? '\n' : bytes[i];
    }
    return text;
}

gen_tokens gen_lex(gen_run *run, gen_header *header, const char *bytes, size_t size) {
    lexer lex = {.run = run, .next = {.header = header, .line = 1, .column = 1, .starts_line = true}};
    lex.at = clean_text(&lex, bytes, size);
    gen_tokens tokens = {0};
    do {
        list_push(run, &tokens, read_token(&lex));
    } while (tokens.items[tokens.count - 1].kind != TOKEN_END);
    return tokens;
}
