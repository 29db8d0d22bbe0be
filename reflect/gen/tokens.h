/* From text to tokens, and a cursor that reads them. */
#pragma once

#include "reflect/gen/run.h"

typedef LIST(gen_token) gen_tokens;

/* The last token is TOKEN_END. */
gen_tokens gen_lex(gen_run *run, gen_header *header, const char *bytes, size_t size);

/* Applies the directives: follows includes, notes macros and drops the branches that are known to be off. */
gen_tokens gen_preprocess(gen_run *run, gen_header *header, const gen_tokens *tokens);

typedef TR_VECTOR(gen_token) gen_expansion;
/* False if a macro is misused, or the result is empty or has no end. The caller frees `out` either way. */
bool gen_expand_macros(gen_span span, gen_expansion *out);

/* What sizeof gives for the type or the array that the tokens name; 0 if we cannot know. */
double gen_size_of(gen_span operand);
/* The plainest name of the integer type that words such as "unsigned short int" spell; NULL if they spell none. */
const char *gen_integer_name(gen_span words);
/* The size of an integer type, a float or a double by that name or a typedef of it, or 0. */
uint32_t gen_scalar_size(const gen_symbol *name);

/* The value of a constant expression, through macros and enumerators. False if it has none that we can know. */
bool gen_evaluate(gen_span span, double *value);

/* The tokens as written, and a string token's content. */
const char *gen_span_text(gen_run *run, gen_span span);
const char *gen_unquote(gen_run *run, const gen_token *token);
/* For text that becomes part of the game. A plain comment may be in any encoding. */
void gen_require_utf8(gen_run *run, const gen_token *at, const char *text);

bool gen_is_marker(const gen_token *token);

/* `end` is a real token, so `at` can always be read. */
typedef struct gen_cursor {
    gen_run *run;
    const gen_token *at, *end;
} gen_cursor;

static inline gen_cursor cursor_over(gen_run *run, gen_span span) {
    return (gen_cursor){run, span.first, span.end};
}

static inline bool cursor_done(const gen_cursor *cursor) {
    return cursor->at >= cursor->end;
}

bool cursor_sees(const gen_cursor *cursor, const char *text);
bool cursor_takes(gen_cursor *cursor, const char *text);
_Noreturn void cursor_fail(const gen_cursor *cursor, const char *expected);
void cursor_expect(gen_cursor *cursor, const char *text);
const gen_token *cursor_word(gen_cursor *cursor, const char *expected);
/* Moves to the first of the space-separated `stops` outside brackets, or to a closing bracket that it did not open. */
gen_span cursor_until(gen_cursor *cursor, const char *stops);
/* Takes `open`, what it holds and `close`, and gives what it holds. */
gen_span cursor_group(gen_cursor *cursor, const char *open, const char *close);
