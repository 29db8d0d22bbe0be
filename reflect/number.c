#include "reflect/number.h"

#include <float.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static locale_t plain_locale;

static void make_plain_locale(void) {
    plain_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
}

/* Returns the locale to go back to. */
static locale_t use_plain_locale(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_plain_locale);
    return uselocale(plain_locale);
}

tr_number_text tr_number_format(double number) {
    if (isnan(number)) return (tr_number_text){"NaN"};
    if (isinf(number)) return number > 0 ? (tr_number_text){"Infinity"} : (tr_number_text){"-Infinity"};
    if (number == 0 && signbit(number)) return (tr_number_text){"-0.0"}; /* "-0" would read as an integer */

    tr_number_text out;
    locale_t before = use_plain_locale();
    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(out.text, sizeof out.text, "%.*g", digits, number);
        if (strtod(out.text, NULL) == number) break;
    }
    uselocale(before);
    return out;
}

double tr_number_widen(float number) {
    double wide = number;
    locale_t before = use_plain_locale();
    for (int digits = FLT_DIG; digits <= FLT_DECIMAL_DIG && isfinite(number); digits++) {
        char text[32];
        snprintf(text, sizeof text, "%.*g", digits, number);
        wide = strtod(text, NULL);
        if ((float)wide == number) break;
    }
    uselocale(before);
    return wide;
}

const char *tr_number_scan(const char *text, double *number) {
    char *end;
    locale_t before = use_plain_locale();
    *number = strtod(text, &end);
    uselocale(before);
    if (end == text) return NULL;
    if (*end == 'f' || *end == 'F') end++;
    return end + strspn(end, " \t\r\n");
}

bool tr_number_parse(const char *text, double *number) {
    const char *rest = tr_number_scan(text, number);
    return rest && !*rest;
}
