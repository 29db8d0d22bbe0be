/* Expands macros in a constant expression. It knows neither # nor ##, nor variadic macros. */
#include "reflect/gen/tokens.h"

enum { TOKENS_MAX = 4096, ARGUMENTS_MAX = 16 };

typedef struct expander {
    gen_expansion *out;
    uint32_t steps;
} expander;

static bool expand(expander *state, gen_span span, uint32_t depth);

static void append(gen_expansion *to, gen_span span) {
    for (const gen_token *token = span.first; token < span.end; token++) tr_vector_push(to, *token);
}

/* Reads "(a, b)". Returns how many there are, or -1. */
static int read_list(gen_cursor *cursor, gen_span items[ARGUMENTS_MAX]) {
    int count = 0;
    if (!cursor_takes(cursor, "(")) return -1;
    do {
        if (count == ARGUMENTS_MAX) return -1;
        items[count++] = cursor_until(cursor, ",");
    } while (cursor_takes(cursor, ","));
    return cursor_takes(cursor, ")") ? count : -1;
}

static bool expand_call(expander *state, const gen_symbol *macro, gen_cursor *call, uint32_t depth) {
    gen_span names[ARGUMENTS_MAX], arguments[ARGUMENTS_MAX];
    gen_cursor body = cursor_over(NULL, macro->function_macro);
    int count = read_list(&body, names);
    if (count < 0 || read_list(call, arguments) != count) return false;

    gen_expansion replaced = {0};
    for (; !cursor_done(&body) && replaced.count <= TOKENS_MAX; body.at++) {
        int index = 0;
        while (index < count &&
               (names[index].first == names[index].end || names[index].first->symbol != body.at->symbol))
            index++;
        append(&replaced, index < count ? arguments[index] : (gen_span){body.at, body.at + 1});
    }
    bool expanded =
        cursor_done(&body) &&
        (!replaced.items || expand(state, (gen_span){replaced.items, replaced.items + replaced.count}, depth + 1));
    tr_vector_free(&replaced);
    return expanded;
}

static bool expand(expander *state, gen_span span, uint32_t depth) {
    gen_cursor cursor = cursor_over(NULL, span);
    bool is_asked_about = false; /* the operand of `defined` stays as it is */
    while (!cursor_done(&cursor)) {
        if (depth == GEN_DEPTH_MAX || ++state->steps > TOKENS_MAX) return false;
        const gen_token *token = cursor.at++;
        const gen_symbol *word = token->symbol;
        bool is_macro = word->is_macro == TRUTH_YES && !is_asked_about;
        is_asked_about = same(token->text, "defined") || (is_asked_about && same(token->text, "("));
        if (is_macro && word->macro.first) {
            if (!expand(state, word->macro, depth + 1)) return false;
        } else if (is_macro && word->function_macro.first && cursor_sees(&cursor, "(")) {
            if (!expand_call(state, word, &cursor, depth)) return false;
        } else {
            tr_vector_push(state->out, *token);
        }
    }
    return true;
}

bool gen_expand_macros(gen_span span, gen_expansion *out) {
    return expand(&(expander){.out = out}, span, 0) && out->count > 0;
}
