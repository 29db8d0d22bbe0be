/* Every specifier, for marked headers and graph files alike. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "base/export.h"

/* What a specifier may mark. */
typedef enum tr_specifier_target {
    ON_ENUM = 1 << 0,
    ON_STRUCT = 1 << 1,
    ON_DELEGATE = 1 << 2,
    ON_INTERFACE = 1 << 3,
    ON_CLASS = 1 << 4,
    ON_PROPERTY = 1 << 5,
    ON_STRUCT_MEMBER = 1 << 6,
    ON_FUNCTION = 1 << 7,
    ON_PARAM = 1 << 8,
    ON_ENTRY = 1 << 9,
} tr_specifier_target;

typedef enum tr_specifier_form {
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
} tr_specifier_form;

/* Lists of words are separated by spaces. */
typedef struct tr_specifier {
    const char *key;
    uint32_t targets;
    tr_specifier_form form;
    const char *value; /* for the manual; the choices of a FORM_CHOICE */
    const char *help;
    const char *needs;    /* one of these must stand beside it */
    const char *excludes; /* none of these may */
} tr_specifier;

/* Ends with a NULL key. */
TR_INTERNAL extern const tr_specifier tr_specifiers[];

/* In any letter case; NULL for a miss. */
TR_INTERNAL const tr_specifier *tr_specifier_find(const char *key);
/* "class", "parameter"... for the lowest bit of `targets`. */
TR_INTERNAL const char *tr_specifier_target_name(uint32_t targets);
/* The table of docs/game/markup.md. */
void tr_specifiers_print(FILE *out);

TR_INTERNAL bool tr_word_among(const char *word, const char *words);
