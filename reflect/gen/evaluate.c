/* Constant expressions, for array lengths, specifier values and #if. NaN stands for a value that we cannot know. */
#include <math.h>

#include "reflect/gen/tokens.h"

enum { STEPS_MAX = 4096 };

typedef struct number {
    double value;
    bool is_real; /* decides what division does */
} number;

typedef struct evaluator {
    gen_cursor cursor;
    uint32_t depth, steps;
} evaluator;

static const number unknown = {NAN, false};

static number read_expression(evaluator *eval, int weakest);

static number literal(const char *text) {
    if (text[0] == '\'') return strlen(text) == 3 ? (number){text[1], false} : unknown;
    bool is_hex = text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
    bool is_real = strpbrk(text, is_hex ? ".pP" : ".eE") != NULL;
    char *suffix;
    double value = is_real ? strtod(text, &suffix) : (double)strtoull(text, &suffix, 0);
    return suffix[strspn(suffix, is_real ? "fFlL" : "uUlL")] ? unknown : (number){value, is_real};
}

static number read_whole(evaluator *eval, gen_span span) {
    gen_cursor outer = eval->cursor;
    eval->cursor = cursor_over(NULL, span);
    number result = read_expression(eval, 0);
    if (!cursor_done(&eval->cursor)) result = unknown;
    eval->cursor = outer;
    return result;
}

static number read_defined(gen_cursor *cursor) {
    bool bracketed = cursor_takes(cursor, "(");
    if (cursor_done(cursor)) return unknown;
    gen_truth truth = cursor->at++->symbol->is_macro;
    if (bracketed && !cursor_takes(cursor, ")")) return unknown;
    return truth == TRUTH_UNKNOWN ? unknown : (number){truth == TRUTH_YES, false};
}

/* Those of <stdint.h> that a double holds exactly. troupe-gen does not read the system's headers. */
static number integer_limit(const char *name) {
    static const struct {
        const char *name;
        double value;
    } limits[] = {
        {"INT8_MIN", INT8_MIN},   {"INT8_MAX", INT8_MAX},   {"UINT8_MAX", UINT8_MAX},
        {"INT16_MIN", INT16_MIN}, {"INT16_MAX", INT16_MAX}, {"UINT16_MAX", UINT16_MAX},
        {"INT32_MIN", INT32_MIN}, {"INT32_MAX", INT32_MAX}, {"UINT32_MAX", UINT32_MAX},
    };
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        if (strcmp(limits[i].name, name) == 0) return (number){limits[i].value, false};
    }
    return unknown;
}

static number word_value(evaluator *eval, const gen_symbol *word) {
    if (word->is_macro == TRUTH_YES && word->macro.first) return read_whole(eval, word->macro);
    if (word->is_constant) return (number){word->constant, false};
    if (tr_word_among(word->text, "true false")) return (number){word->text[0] == 't', false};
    return integer_limit(word->text);
}

static bool fits_bits(double value) {
    return fabs(value) < 0x1p53 && value == floor(value);
}

static number read_operand(evaluator *eval) {
    gen_cursor *cursor = &eval->cursor;
    if (cursor_done(cursor)) return unknown;
    if (cursor_takes(cursor, "defined")) return read_defined(cursor);
    if (cursor_takes(cursor, "(")) {
        number inner = read_expression(eval, 0);
        return cursor_takes(cursor, ")") ? inner : unknown;
    }
    const gen_token *token = cursor->at++;
    if (token->kind == TOKEN_NUMBER) return literal(token->text);
    if (token->kind == TOKEN_WORD) return word_value(eval, token->symbol);
    if (!tr_word_among(token->text, "+ - ! ~")) return unknown;

    number operand = read_expression(eval, INT32_MAX);
    if (isnan(operand.value) || same(token->text, "+")) return operand;
    if (same(token->text, "-")) return (number){0 - operand.value, operand.is_real};
    if (same(token->text, "!")) return (number){operand.value == 0, false};
    return fits_bits(operand.value) ? (number){-operand.value - 1, false} : unknown;
}

static double apply_to_bits(const char *sign, double a, double b) {
    if (!fits_bits(a) || !fits_bits(b)) return NAN;
    if (same(sign, "<<")) return b >= 0 && b < 64 ? ldexp(a, (int)b) : NAN;
    if (same(sign, ">>")) return b >= 0 && b < 64 ? floor(ldexp(a, -(int)b)) : NAN;
    int64_t left = (int64_t)a, right = (int64_t)b;
    return (double)(sign[0] == '&' ? left & right : sign[0] == '|' ? left | right : left ^ right);
}

static bool compare(const char *sign, double a, double b) {
    if (a == b) return sign[1] == '=' && sign[0] != '!';
    return sign[0] == '!' || sign[0] == (a < b ? '<' : '>');
}

static number apply(const char *sign, number left, number right) {
    double a = left.value, b = right.value;
    bool is_real = left.is_real || right.is_real;
    /* One known side can settle these two. */
    if (same(sign, "&&") && (a == 0 || b == 0)) return (number){0, false};
    if (same(sign, "||") && (fabs(a) > 0 || fabs(b) > 0)) return (number){1, false};
    if (isnan(a) || isnan(b)) return unknown;
    if (tr_word_among(sign, "&& ||")) return (number){sign[0] == '&', false};
    if (tr_word_among(sign, "== != < <= > >=")) return (number){compare(sign, a, b), false};
    switch (sign[0]) {
    case '+': return (number){a + b, is_real};
    case '-': return (number){a - b, is_real};
    case '*': return (number){a * b, is_real};
    case '/': return b == 0 ? unknown : (number){is_real ? a / b : trunc(a / b), is_real};
    case '%': return (number){fmod(a, b), is_real};
    default: return (number){apply_to_bits(sign, a, b), false};
    }
}

/* How tightly the next token binds, or -1 if it is no operator. */
static int strength(const gen_cursor *cursor) {
    static const char *const levels[] = {"||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};
    for (size_t i = 0; i < TR_COUNT(levels) && !cursor_done(cursor); i++) {
        if (tr_word_among(cursor->at->text, levels[i])) return (int)i;
    }
    return -1;
}

static number read_expression(evaluator *eval, int weakest) {
    if (eval->depth == GEN_DEPTH_MAX || ++eval->steps > STEPS_MAX) return unknown;
    eval->depth++;
    number left = read_operand(eval);
    for (int level; (level = strength(&eval->cursor)) >= weakest;) {
        const char *sign = eval->cursor.at++->text;
        left = apply(sign, left, read_expression(eval, level + 1));
    }
    eval->depth--;
    return left;
}

bool gen_evaluate(gen_span span, double *value) {
    *value = read_whole(&(evaluator){0}, span).value;
    return isfinite(*value);
}
