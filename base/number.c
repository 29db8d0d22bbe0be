#include "base/number.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define SPACES " \t\r\n"

enum { NUMBER_LENGTH_MAX = 400 };

/* The C library prints and reads the decimal point of the program's locale, which may be a comma. */
static tr_number_text locale_point(void) {
    tr_number_text half, point = {""};
    int length = snprintf(half.text, sizeof half.text, "%.1f", 0.5);
    memcpy(point.text, half.text + 1, (size_t)length - 2);
    return point;
}

tr_number_text tr_number_format(double number) {
    if (isnan(number)) return (tr_number_text){"NaN"};
    if (isinf(number)) return number > 0 ? (tr_number_text){"Infinity"} : (tr_number_text){"-Infinity"};
    if (number == 0 && signbit(number)) return (tr_number_text){"-0.0"}; /* "-0" would read as an integer */

    tr_number_text out;
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, number);
        if (strtod(out.text, NULL) == number) break;
    }
    char *point = out.text + strspn(out.text, "-0123456789");
    if (*point && *point != 'e') {
        const char *fraction = point + strcspn(point, "0123456789");
        *point = '.';
        memmove(point + 1, fraction, strlen(fraction) + 1);
    }
    return out;
}

double tr_number_widen(float number) {
    double wide = number;
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG && isfinite(number); digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, number);
        wide = strtod(text, NULL);
        if ((float)wide == number) break;
    }
    return wide;
}

/* As strtod in the C locale. Returns how many bytes it read. */
static size_t read_double(const char *text, double *number) {
    size_t length = strspn(text, "+-.0123456789abcdefinptxyABCDEFINPTXY");
    if (length > NUMBER_LENGTH_MAX) return 0;
    size_t whole = strcspn(text, ".");
    char local[NUMBER_LENGTH_MAX + sizeof(tr_number_text)], *end;
    if (whole >= length) {
        snprintf(local, sizeof local, "%.*s", (int)length, text);
        *number = strtod(local, &end);
        return (size_t)(end - local);
    }
    tr_number_text point = locale_point();
    snprintf(local, sizeof local, "%.*s%s%.*s", (int)whole, text, point.text, (int)(length - whole - 1),
             text + whole + 1);
    *number = strtod(local, &end);
    size_t used = (size_t)(end - local);
    return used > whole ? used - (strlen(point.text) - 1) : used;
}

const char *tr_number_scan(const char *text, double *number) {
    text += strspn(text, SPACES);
    const char *end = text + read_double(text, number);
    if (end == text) return NULL;
    if (*end == 'f' || *end == 'F') end++;
    return end + strspn(end, SPACES);
}

bool tr_number_parse(const char *text, double *number) {
    const char *rest = tr_number_scan(text, number);
    return rest && !*rest;
}
