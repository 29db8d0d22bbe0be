/* Numbers as text, the same in every locale. */
#pragma once

#include <stdbool.h>

typedef struct tr_number_text {
    char text[32];
} tr_number_text;

/* The shortest text that reads back as the same number; or NaN, Infinity or -Infinity. */
tr_number_text tr_number_format(double number);
/* The double that prints as the float's shortest form: 0.1, not 0.10000000149011612. */
double tr_number_widen(float number);
/* Reads a number, with C's `f` suffix if it has one, and the spaces around it. Gives what follows, or NULL. */
const char *tr_number_scan(const char *text, double *number);
/* The same, for a text that holds nothing else. */
bool tr_number_parse(const char *text, double *number);
