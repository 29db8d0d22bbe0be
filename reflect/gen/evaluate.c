/* Constant expressions, for array lengths, specifier values and #if. NaN stands for a value that we cannot know. */
#include <fnmatch.h>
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

static number word_value(const gen_symbol *word) {
    if (word->is_constant) return (number){word->constant, false};
    if (tr_word_among(word->text, "true false")) return (number){word->text[0] == 't', false};
    return integer_limit(word->text);
}

static bool fits_bits(double value) {
    return fabs(value) < 0x1p53 && value == floor(value);
}

static number read_size(gen_cursor *cursor) {
    bool bracketed = cursor_takes(cursor, "(");
    gen_span operand = {cursor->at, cursor->at};
    if (bracketed) {
        operand = cursor_until(cursor, "");
    } else {
        cursor_takes(cursor, "*");
        cursor->at += !cursor_done(cursor);
        if (cursor_sees(cursor, "[")) cursor_until(cursor, "+ - * / , ?");
        operand.end = cursor->at;
    }
    double size = gen_size_of(operand);
    return (!bracketed || cursor_takes(cursor, ")")) && size > 0 ? (number){size, false} : unknown;
}

/* Takes "(uint32_t)" and gives what the parentheses hold, if a cast to a number comes next. */
static gen_span take_cast(gen_cursor *cursor) {
    gen_cursor ahead = *cursor;
    if (!cursor_takes(&ahead, "(")) return (gen_span){0};
    gen_span type = cursor_until(&ahead, "");
    bool is_type = gen_integer_name(type) || (type.end - type.first == 1 && gen_scalar_size(type.first->symbol));
    if (!is_type || !cursor_takes(&ahead, ")")) return (gen_span){0};
    *cursor = ahead;
    return type;
}

/* One that might wrap is left unknown. */
static number cast(gen_span type, number operand) {
    const gen_symbol *name = type.first->symbol;
    for (int hops = 0; hops < GEN_DEPTH_MAX && name->alias; hops++) name = name->alias->name;
    if (tr_word_among(name->text, "float double")) return (number){operand.value, true};
    bool is_unsigned = name->text[0] == 'u';
    double limit = ldexp(1, (int)gen_size_of(type) * 8 - !is_unsigned), whole = trunc(operand.value);
    return whole < limit && whole >= (is_unsigned ? 0 : -limit) ? (number){whole, false} : unknown;
}

static number read_operand(evaluator *eval) {
    gen_cursor *cursor = &eval->cursor;
    if (cursor_done(cursor)) return unknown;
    if (cursor_takes(cursor, "defined")) return read_defined(cursor);
    if (cursor_takes(cursor, "sizeof")) return read_size(cursor);
    gen_span type = take_cast(cursor);
    if (type.first) return cast(type, read_expression(eval, INT32_MAX));
    if (cursor_takes(cursor, "(")) {
        number inner = read_expression(eval, 0);
        return cursor_takes(cursor, ")") ? inner : unknown;
    }
    const gen_token *token = cursor->at++;
    if (token->kind == TOKEN_NUMBER) return literal(token->text);
    /* UINT32_C(1) and its like only choose a literal's type. */
    if (fnmatch("*INT[0-9]*_C", token->text, 0) == 0 && cursor_sees(cursor, "(")) return read_operand(eval);
    if (token->kind == TOKEN_WORD) return word_value(token->symbol);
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
    while (strength(&eval->cursor) >= weakest) {
        int level = strength(&eval->cursor);
        const char *sign = eval->cursor.at++->text;
        left = apply(sign, left, read_expression(eval, level + 1));
    }
    if (weakest == 0 && cursor_takes(&eval->cursor, "?")) {
        number if_true = read_expression(eval, 0);
        number if_false = cursor_takes(&eval->cursor, ":") ? read_expression(eval, 0) : unknown;
        left = isnan(left.value) ? unknown : left.value != 0 ? if_true : if_false;
    }
    eval->depth--;
    return left;
}

bool gen_evaluate(gen_span span, double *value) {
    gen_expansion tokens = {0};
    *value = NAN;
    if (gen_expand_macros(span, &tokens)) {
        evaluator eval = {.cursor = cursor_over(NULL, (gen_span){tokens.items, tokens.items + tokens.count})};
        number result = read_expression(&eval, 0);
        if (cursor_done(&eval.cursor)) *value = result.value;
    }
    tr_vector_free(&tokens);
    return isfinite(*value);
}
