#include "base/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/memory.h"

#define DIGITS "0123456789"

bool tr_spelling_read_bool(const char *text, bool *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < TR_COUNT(words); i++) {
        if (strcasecmp(text, words[i]) != 0) continue;
        *value = i % 2 == 1;
        return true;
    }
    return false;
}

bool tr_spelling_same_name(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " _");
        b += strspn(b, " _");
        if (tolower((unsigned char)*a) != tolower((unsigned char)*b)) return false;
        if (!*a) return true;
    }
}

/* A number is a sign, digits in groups of three, perhaps a fraction, and a tail such as an exponent. */
typedef struct parts {
    const char *digits, *whole_end;
    char group_mark; /* its first byte, or 0 */
    unsigned groups; /* after the first */
} parts;

static size_t starts_with_one_of(const char *at, const char *const *marks) {
    for (; *marks; marks++) {
        if (strncmp(at, *marks, strlen(*marks)) == 0) return strlen(*marks);
    }
    return 0;
}

static const char *skip_sign(const char *text) {
    static const char *const signs[] = {"+", "-", "\u2212", NULL};
    return text + starts_with_one_of(text, signs);
}

static parts split(const char *number) {
    static const char *const group_marks[] = {",", ".", " ", "'", "\u2019", "\u00a0", "\u202f", NULL};
    parts found = {.digits = skip_sign(number + strspn(number, " \t"))};
    size_t leading = strspn(found.digits, DIGITS);
    found.whole_end = found.digits + leading;
    if (leading < 1 || leading > 3 || found.digits[0] == '0') return found;
    for (;;) {
        size_t mark = starts_with_one_of(found.whole_end, group_marks);
        if (!mark || strspn(found.whole_end + mark, DIGITS) != 3) return found;
        if (found.group_mark && found.group_mark != *found.whole_end) return found;
        found.group_mark = *found.whole_end;
        found.whole_end += mark + 3;
        found.groups++;
    }
}

static bool is_decimal_mark(char letter) {
    return letter == ',' || letter == '.';
}

/* Whether the one "group" may be a fraction. Before an exponent it is certain to be. */
static bool may_be_fraction(parts number) {
    return number.groups == 1 && is_decimal_mark(number.group_mark) && !is_decimal_mark(*number.whole_end);
}

bool tr_spelling_is_ambiguous(const char *number) {
    parts found = split(number);
    return may_be_fraction(found) && tolower((unsigned char)*found.whole_end) != 'e';
}

char tr_spelling_decimal_mark(const char *number) {
    parts found = split(number);
    if (may_be_fraction(found)) return tr_spelling_is_ambiguous(number) ? '\0' : found.group_mark;
    bool has_fraction = is_decimal_mark(*found.whole_end) && isdigit((unsigned char)found.whole_end[1]);
    return has_fraction ? *found.whole_end : '\0';
}

static void rewrite_percent(char *text) {
    char *tail = text + strspn(text, "-." DIGITS);
    static const char *const signs[] = {"%", " %", "\u00a0%", "\u202f%", NULL};
    size_t sign = starts_with_one_of(tail, signs);
    if (sign && !tail[sign]) memcpy(tail, "e-2", sizeof "e-2");
}

tr_status tr_spelling_plain_number(const char *text, char decimal_mark, tr_plain_number *plain, tr_error *error) {
    if (strlen(text) > TR_PLAIN_NUMBER_MAX)
        return tr_fail(error, TR_ERR_TYPE, "expected a number, not \"%.40s...\"", text);
    parts found = split(text);
    if (tr_spelling_is_ambiguous(text) && found.group_mark != decimal_mark) {
        return tr_fail(error, TR_ERR_INVALID,
                       "\"%.40s\" could be read in two ways; write thousands without a separator, and a fraction with "
                       "other than three digits",
                       text);
    }
    if (may_be_fraction(found)) found = (parts){found.digits, found.digits + strspn(found.digits, DIGITS), 0, 0};

    char *out = plain->text;
    const char *sign = text + strspn(text, " \t"), *rest = found.whole_end;
    if (sign < found.digits && *sign != '+') *out++ = '-';
    for (const char *at = found.digits; at < found.whole_end; at++) {
        if (isdigit((unsigned char)*at)) *out++ = *at;
    }
    if (found.group_mark && *rest == found.group_mark && is_decimal_mark(*rest)) {
        return tr_fail(error, TR_ERR_TYPE, "expected a number, not \"%.40s\"", text);
    }
    size_t length = strlen(rest);
    while (length > 0 && isspace((unsigned char)rest[length - 1])) length--;
    memcpy(out, rest, length);
    out[length] = '\0';
    if (*out == ',' && isdigit((unsigned char)out[1])) *out = '.';
    rewrite_percent(plain->text);
    return TR_OK;
}
