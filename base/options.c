#include "base/options.h"

#include <ctype.h>
#include <errno.h>
#include <stdarg.h>

#include "base/memory.h"
#include "base/suggest.h"
#include "base/try.h"

enum { FORM_WIDTH = 22 };

int tr_usage_fail(const char *command, const char *format, ...) {
    char cause[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    tr_console_fail("%s (see troupe %s --help)", cause, command);
    return TR_EXIT_USAGE;
}

static const char *dashes_of(const tr_flag *flag) {
    return flag->name[1] ? "--" : "-";
}

static int print_help(const tr_usage *usage) {
    printf("Usage: %s %s\n\n%s\n\n", usage->program ? usage->program : "troupe", usage->synopsis, usage->about);
    for (size_t i = 0; i < usage->flag_count; i++) {
        const tr_flag *flag = &usage->flags[i];
        char form[64];
        snprintf(form, sizeof form, "%s%s %s", dashes_of(flag), flag->name, flag->value_name ? flag->value_name : "");
        bool is_long = strlen(form) > FORM_WIDTH;
        if (is_long) printf("  %s\n", form);
        printf("  %-*s %s\n", FORM_WIDTH, is_long ? "" : form, flag->help);
    }
    return TR_EXIT_OK;
}

static tr_status add_word(tr_words *words, const char *word, tr_error *error) {
    if (!words) return tr_fail(error, TR_ERR_INVALID, "unexpected argument %s", word);
    if (words->count == TR_WORDS_MAX) return tr_fail(error, TR_ERR_LIMIT, "more than %d arguments", TR_WORDS_MAX);
    words->items[words->count++] = word;
    return TR_OK;
}

static tr_status read_number(const tr_flag *flag, const char *text, tr_error *error) {
    char *end;
    errno = 0;
    if (flag->whole) *flag->whole = strtoull(text, &end, 10);
    double number = flag->whole ? (double)*flag->whole : strtod(text, &end);
    bool sound = end != text && !*end && !errno && (flag->number || isdigit((unsigned char)*text));
    if (!sound || !(number >= flag->min && number <= flag->max)) {
        char max[32] = "2^64 - 1"; /* which no double holds */
        if (flag->max < (double)UINT64_MAX) snprintf(max, sizeof max, "%.15g", flag->max);
        return tr_fail(error, TR_ERR_RANGE, "--%s is \"%s\"; expected a %snumber from %.15g to %s", flag->name, text,
                       flag->whole ? "whole " : "", flag->min, max);
    }
    if (flag->number) *flag->number = number;
    return TR_OK;
}

static tr_status store(const tr_usage *usage, const tr_flag *flag, const char *value, tr_error *error) {
    if (flag->on) {
        *flag->on = true;
        return value ? tr_fail(error, TR_ERR_INVALID, "--%s takes no value", flag->name) : TR_OK;
    }
    if (!value && flag->value_name) {
        return tr_fail(error, TR_ERR_INVALID, "%s%s needs a value, %s", dashes_of(flag), flag->name, flag->value_name);
    }
    if (flag->take) return flag->take(usage->user, flag, value, error);
    if (flag->texts) return add_word(flag->texts, value, error);
    if (!flag->text) return read_number(flag, value, error);
    *flag->text = value;
    return TR_OK;
}

static const tr_flag *find_flag(const tr_usage *usage, const char *word, tr_error *error) {
    char name[64];
    const char *start = word + strspn(word, "-");
    snprintf(name, sizeof name, "%.*s", (int)strcspn(start, "="), start);

    tr_near_miss miss = {.word = name};
    for (size_t i = 0; i < usage->flag_count; i++) {
        const tr_flag *flag = &usage->flags[i];
        if (flag->name[1] ? strcmp(name, flag->name) == 0 : word[1] == flag->name[0]) return flag;
        if (flag->name[1]) tr_near_miss_offer(&miss, flag->name);
    }
    tr_fail(error, TR_ERR_NOT_FOUND, "unknown option %s%s%s%s", word, miss.best ? "; did you mean --" : "",
            miss.best ? miss.best : "", miss.best ? "?" : "");
    return NULL;
}

/* Moves `at` onto the value, if that is a separate argument. */
static tr_status read_flag(const tr_usage *usage, int argc, char **argv, int *at, tr_error *error) {
    const tr_flag *flag = find_flag(usage, argv[*at], error);
    if (!flag) return TR_ERR_NOT_FOUND;

    const char *word = argv[*at], *equals = strchr(word, '=');
    if (!flag->name[1] && word[2]) return store(usage, flag, word + 2, error);
    if (equals) return store(usage, flag, equals + 1, error);
    bool takes_next = flag->value_name && *at + 1 < argc && strncmp(argv[*at + 1], "--", 2) != 0;
    *at += takes_next;
    return store(usage, flag, takes_next ? argv[*at] : NULL, error);
}

tr_status tr_flags_read(const tr_usage *usage, int argc, char **argv, bool *wants_help, tr_error *error) {
    bool flags_ended = false;
    *wants_help = false;
    for (int at = 1; at < argc && !*wants_help; at++) {
        const char *word = argv[at];
        bool is_flag = !flags_ended && word[0] == '-' && word[1] && !isdigit((unsigned char)word[1]);
        if (!is_flag && usage->take_word) {
            usage->take_word(usage->user, word);
        } else if (!is_flag) {
            TR_TRY(add_word(usage->words, word, error));
        } else if (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0) {
            *wants_help = true;
        } else if (strcmp(word, "--") == 0) {
            flags_ended = true;
        } else {
            TR_TRY(read_flag(usage, argc, argv, &at, error));
        }
    }
    return TR_OK;
}

int tr_flags_parse(const tr_usage *usage, int argc, char **argv) {
    bool wants_help;
    tr_error error;
    if (tr_flags_read(usage, argc, argv, &wants_help, &error) == TR_OK) {
        return wants_help ? print_help(usage) : TR_FLAGS_PARSED;
    }
    if (!usage->program) return tr_usage_fail(argv[0], "%s", error.message);
    tr_console_print(stderr, "%s: %s (see %s --help)", usage->program, error.message, usage->program);
    return TR_EXIT_USAGE;
}
