#include "reflect/gen/specifiers.h"

#include <math.h>
#include <strings.h>

#include "reflect/gen/values.h"

gen_specifier *gen_find(const gen_specifiers *specifiers, const char *key) {
    list_each (specifier, specifiers) {
        if (strcasecmp(specifier->key, key) == 0) return specifier;
    }
    return NULL;
}

gen_span gen_take_span(gen_run *run, gen_specifiers *specifiers, const char *key) {
    gen_specifier *found = gen_find(specifiers, key);
    if (!found) return (gen_span){0};
    gen_span span = found->span;
    if (!span.first) gen_fail(run, found->at, "%s needs a value", key);
    memmove(found, found + 1, (size_t)(specifiers->items + --specifiers->count - found) * sizeof *found);
    const gen_specifier *repeat = gen_find(specifiers, key);
    if (repeat) gen_fail(run, repeat->at, "%s is given twice", key);
    return span;
}

static const char *read_choice(gen_run *run, const tr_specifier *rule, const gen_specifier *specifier) {
    const char *given = gen_plain_text(run, specifier->span);
    tr_near_miss miss = {.word = strncmp(given, "COND_", 5) == 0 ? given + 5 : given};
    char *choices = gen_format(run, "%s", rule->value);
    while (choices) {
        const char *choice = strsep(&choices, " ");
        if (strcasecmp(choice, miss.word) == 0) return choice;
        tr_near_miss_offer(&miss, choice);
    }
    if (!miss.best) gen_fail(run, specifier->span.first, "%s is no %s; the choices: %s", given, rule->key, rule->value);
    gen_fail(run, specifier->span.first, "%s is no %s%s", given, rule->key, tr_near_miss_hint(&miss).text);
}

static const char *read_names(gen_run *run, gen_span span, bool several) {
    gen_cursor outer = cursor_over(run, span);
    gen_cursor cursor = several && cursor_sees(&outer, "(") ? gen_tuple(run, span) : outer;
    gen_text text = {0};
    do {
        gen_put(run, &text, "%s%s", text.count ? ", " : "", cursor_word(&cursor, "a name")->text);
    } while (several && cursor_takes(&cursor, ","));
    if (!cursor_done(&cursor)) cursor_fail(&cursor, "','");
    return several ? gen_format(run, "(%s)", text.items) : text.items;
}

static const char *read_range(gen_run *run, gen_span span) {
    gen_cursor cursor = gen_tuple(run, span);
    double min = gen_number(run, cursor_until(&cursor, ","));
    cursor_expect(&cursor, ",");
    double max = gen_number(run, cursor_until(&cursor, ""));
    if (min > max) gen_fail(run, span.first, "the range is empty: its least value, %g, is above %g", min, max);
    return gen_format(run, "(%s, %s)", gen_number_text(run, min), gen_number_text(run, max));
}

static const char *read_number(gen_run *run, const tr_specifier *rule, gen_span span) {
    double number = gen_number(run, span);
    if (rule->form == FORM_POSITIVE && number <= 0) gen_fail(run, span.first, "%s must be above 0", rule->key);
    if (rule->form == FORM_BITS && (number < 4 || number > 24 || number != floor(number))) {
        gen_fail(run, span.first, "%s must be a whole number from 4 to 24", rule->key);
    }
    return gen_number_text(run, number);
}

static const char *read_value(gen_run *run, const tr_specifier *rule, const gen_specifier *specifier,
                              gen_marked marked) {
    gen_span span = specifier->span;
    if (!span.first) {
        bool may_be_bare = rule->form == FORM_FLAG || rule->form == FORM_OPTIONAL_TEXT || specifier->value[0];
        if (!may_be_bare) gen_fail(run, specifier->at, "%s needs a value: %s=%s", rule->key, rule->key, rule->value);
        return specifier->value;
    }
    switch (rule->form) {
    case FORM_FLAG: gen_fail(run, span.first, "%s takes no value", rule->key);
    case FORM_TEXT:
    case FORM_OPTIONAL_TEXT: return gen_plain_text(run, span);
    case FORM_NAME:
    case FORM_NAMES: return read_names(run, span, rule->form == FORM_NAMES);
    case FORM_CHOICE: return read_choice(run, rule, specifier);
    case FORM_RANGE: return read_range(run, span);
    case FORM_VALUE: return gen_value_text(run, marked.member, span);
    case FORM_DEFAULTS: return gen_defaults_text(run, marked.cls, span);
    default: return read_number(run, rule, span);
    }
}

static const gen_member *find_camel_property(gen_run *run, const gen_decl *cls, const char *key) {
    for (; cls; cls = cls->parent) {
        list_each (property, &cls->members) {
            if (strcasecmp(gen_camel_case(run, property->name), key) == 0) return property;
        }
    }
    return NULL;
}

static void set_property(gen_run *run, gen_specifier *specifier, const gen_member *property) {
    specifier->key = gen_camel_case(run, property->name);
    if (specifier->span.first) {
        specifier->value = gen_value_text(run, property, specifier->span);
    } else if (property->type->kind != TR_KIND_BOOL) {
        gen_fail(run, specifier->at, "%s needs a value, of type %s", specifier->key, property->type->spelling);
    }
}

static tr_near_miss nearest_key(gen_run *run, const char *key, gen_marked marked) {
    tr_near_miss miss = {.word = key};
    for (const tr_specifier *rule = tr_specifiers; rule->key; rule++) {
        if (rule->targets & marked.target) tr_near_miss_offer(&miss, rule->key);
    }
    for (const gen_decl *cls = marked.cls; cls; cls = cls->parent) {
        list_each (property, &cls->members) tr_near_miss_offer(&miss, gen_camel_case(run, property->name));
    }
    return miss;
}

static void check_unknown(gen_run *run, gen_specifier *specifier, gen_marked marked) {
    tr_near_miss miss = nearest_key(run, specifier->key, marked);
    if (!specifier->in_meta) {
        gen_fail(run, specifier->at, "unknown %s specifier %s%s%s", tr_specifier_target_name(marked.target),
                 specifier->key, tr_near_miss_hint(&miss).text, miss.best ? "" : "; keys of your own go in meta=(...)");
    }
    if (miss.best) {
        gen_warn(run, specifier->at, "%s is kept as a key of your own%s", miss.word, tr_near_miss_hint(&miss).text);
    }
    if (specifier->span.first) specifier->value = gen_plain_text(run, specifier->span);
}

static void check_one(gen_run *run, gen_specifier *specifier, gen_marked marked) {
    const tr_specifier *rule = tr_specifier_find(specifier->key);
    bool fits = rule && rule->targets & marked.target;
    const gen_member *property = fits ? NULL : find_camel_property(run, marked.cls, specifier->key);
    if (fits) {
        specifier->key = rule->key;
        specifier->value = read_value(run, rule, specifier, marked);
    } else if (property) {
        set_property(run, specifier, property);
    } else if (rule && marked.target == ON_STRUCT_MEMBER && rule->targets & ON_PROPERTY) {
        gen_fail(run, specifier->at, "a struct replicates whole, so %s goes on the class's property that holds it",
                 rule->key);
    } else if (rule) {
        gen_fail(run, specifier->at, "%s is a %s specifier, and does not fit this %s", rule->key,
                 tr_specifier_target_name(rule->targets), tr_specifier_target_name(marked.target));
    } else {
        check_unknown(run, specifier, marked);
    }
}

static void check_combination(gen_run *run, const gen_specifiers *specifiers, const gen_specifier *specifier) {
    const tr_specifier *rule = tr_specifier_find(specifier->key);
    if (!rule) return;
    bool satisfied = !rule->needs;
    list_each (other, specifiers) {
        if (other == specifier) continue;
        satisfied = satisfied || tr_word_among(other->key, rule->needs);
        if (!rule->excludes || !tr_word_among(other->key, rule->excludes)) continue;
        gen_fail(run, TR_MAX(other, specifier)->at, "%s and %s contradict each other", rule->key, other->key);
    }
    if (satisfied) return;
    gen_fail(run, specifier->at, "%s needs %s%s", rule->key, strchr(rule->needs, ' ') ? "one of: " : "", rule->needs);
}

void gen_check_specifiers(gen_run *run, gen_specifiers *specifiers, gen_marked marked) {
    list_each (specifier, specifiers) {
        if (gen_find(specifiers, specifier->key) != specifier) {
            gen_fail(run, specifier->at, "%s is given twice", specifier->key);
        }
        check_one(run, specifier, marked);
    }
    list_each (specifier, specifiers) check_combination(run, specifiers, specifier);
}
