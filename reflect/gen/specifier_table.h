#pragma once

#include "reflect/gen/specifiers.h"

typedef enum gen_form {
    FORM_FLAG,
    FORM_TEXT,
    FORM_OPTIONAL_TEXT,
    FORM_NAME,
    FORM_NAMES,
    FORM_CHOICE,
    FORM_NUMBER,
    FORM_POSITIVE,
    FORM_BITS,
    FORM_RANGE,
    FORM_VALUE,
    FORM_DEFAULTS,
} gen_form;

typedef struct gen_rule {
    const char *key;
    uint32_t targets;
    gen_form form;
    const char *value; /* for the manual; the choices, separated by spaces, of a FORM_CHOICE */
    const char *help;
    const char *needs;    /* one of these must stand beside it */
    const char *excludes; /* none of these may */
} gen_rule;

/* Ends with a NULL key. */
extern const gen_rule gen_rules[];

/* "class", "parameter"... for the lowest bit of `targets`. */
const char *gen_target_name(uint32_t targets);
