/* As much of the preprocessor as finding marked declarations needs. Macros are noted, and expanded only
 * in constant expressions. */
#include "reflect/gen/headers.h"
#include "reflect/gen/tokens.h"

typedef struct conditional {
    const gen_token *at;
    gen_truth taken; /* whether an earlier branch was */
    bool off;
    const gen_token *doubt;
} conditional;

typedef struct preprocessor {
    gen_run *run;
    gen_header *header;
    conditional stack[GEN_DEPTH_MAX + 1]; /* the first stands for the file itself */
    uint32_t depth;
} preprocessor;

static gen_truth negate(gen_truth truth) {
    return truth == TRUTH_UNKNOWN ? truth : truth == TRUTH_YES ? TRUTH_NO : TRUTH_YES;
}

/* An include guard, or a constant's fallback: the next line defines the macro that this one asks about. */
static bool is_guard(const gen_token *name, gen_span rest) {
    const gen_token *next = rest.end;
    if (!same(next[0].text, "#") || !same(next[1].text, "define") || next[2].kind != TOKEN_WORD) return false;
    const char *macro = next[2].text;
    if (same(name->text, "ifndef")) return same(rest.first->text, macro);
    ptrdiff_t length = rest.end - rest.first;
    return (length == 3 || length == 5) && same(rest.first[0].text, "!") && same(rest.first[1].text, "defined") &&
           same(rest.first[length == 3 ? 2 : 3].text, macro);
}

static gen_truth branch_truth(const gen_token *name, gen_span rest) {
    gen_truth truth = TRUTH_UNKNOWN;
    double value;
    if (same(name->text, "else")) return TRUTH_YES;
    if (same(name->text, "ifdef")) return rest.first->symbol->is_macro;
    if (same(name->text, "ifndef")) {
        truth = negate(rest.first->symbol->is_macro);
    } else if (gen_evaluate(rest, &value)) {
        truth = value != 0 ? TRUTH_YES : TRUTH_NO;
    }
    return truth == TRUTH_UNKNOWN && is_guard(name, rest) ? TRUTH_YES : truth;
}

static void enter_branch(preprocessor *pre, const gen_token *name, gen_span rest) {
    conditional *top = &pre->stack[pre->depth], *outer = top - 1;
    gen_truth truth = top->taken == TRUTH_YES ? TRUTH_NO : branch_truth(name, rest);
    top->off = outer->off || truth == TRUTH_NO;
    top->doubt = truth == TRUTH_UNKNOWN || top->taken == TRUTH_UNKNOWN ? top->at : outer->doubt;
    if (truth != TRUTH_NO) top->taken = truth;
}

static void define(preprocessor *pre, gen_span rest) {
    if (rest.first == rest.end) return;
    gen_span body = {rest.first + 1, rest.end};
    for (const gen_token *token = body.first; token < body.end; token++) {
        if (!gen_is_marker(token)) continue;
        gen_fail(pre->run, token, "troupe-gen expands no macros, so it would miss this %s; write it out", token->text);
    }
    bool has_parameters = same(body.first->text, "(") && !body.first->spaced;
    rest.first->symbol->is_macro = pre->stack[pre->depth].doubt ? TRUTH_UNKNOWN : TRUTH_YES;
    rest.first->symbol->macro = has_parameters ? (gen_span){0} : body;
    rest.first->symbol->function_macro = has_parameters ? body : (gen_span){0};
}

static void include(preprocessor *pre, gen_span rest) {
    const gen_token *first = rest.first;
    if (first < rest.end && first->kind == TOKEN_STRING) {
        gen_include(pre->run, pre->header, first, gen_copy(pre->run, first->text + 1, strlen(first->text) - 2));
    } else if (rest.end - first > 2 && same(first->text, "<")) {
        gen_include(pre->run, pre->header, first, gen_span_text(pre->run, (gen_span){first + 1, rest.end - 1}));
    }
}

static void apply_directive(preprocessor *pre, const gen_token *name, gen_span rest) {
    if (tr_word_among(name->text, "if ifdef ifndef")) {
        if (pre->depth == GEN_DEPTH_MAX) gen_fail(pre->run, name, "conditionals nest more than %d deep", GEN_DEPTH_MAX);
        pre->stack[++pre->depth] = (conditional){.at = name, .taken = TRUTH_NO};
        enter_branch(pre, name, rest);
    } else if (tr_word_among(name->text, "elif else endif")) {
        if (pre->depth == 0) gen_fail(pre->run, name, "#%s without #if", name->text);
        if (same(name->text, "endif")) {
            pre->depth--;
        } else {
            enter_branch(pre, name, rest);
        }
    } else if (pre->stack[pre->depth].off) {
        return;
    } else if (same(name->text, "define")) {
        define(pre, rest);
    } else if (same(name->text, "undef") && rest.first < rest.end) {
        rest.first->symbol->is_macro = pre->stack[pre->depth].doubt ? TRUTH_UNKNOWN : TRUTH_NO;
    } else if (same(name->text, "include")) {
        include(pre, rest);
    }
}

gen_tokens gen_preprocess(gen_run *run, gen_header *header, const gen_tokens *tokens) {
    preprocessor pre = {.run = run, .header = header};
    gen_tokens kept = {.items = gen_alloc(run, tokens->count * sizeof(gen_token)), .capacity = tokens->count};
    const gen_token *at = tokens->items;
    while (at->kind != TOKEN_END) {
        if (at->starts_line && same(at->text, "#")) {
            const gen_token *name = ++at;
            while (!at->starts_line && at->kind != TOKEN_END) at++;
            if (name < at) apply_directive(&pre, name, (gen_span){name + 1, at});
            continue;
        }
        gen_token token = *at++;
        token.doubt = pre.stack[pre.depth].doubt;
        if (!pre.stack[pre.depth].off) list_push(run, &kept, token);
    }
    if (pre.depth > 0) gen_fail(run, pre.stack[pre.depth].at, "this conditional has no #endif");
    list_push(run, &kept, *at);
    return kept;
}
