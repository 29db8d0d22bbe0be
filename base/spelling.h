/* Values as people type them, in tables, settings, levels and flags. */
#pragma once

#include <troupe/status.h>

/* true, yes, on and 1, or false, no, off and 0, in any letter case. */
bool tr_spelling_read_bool(const char *text, bool *value);
/* Without regard to letter case, spaces and underscores. */
bool tr_spelling_same_name(const char *a, const char *b);

/* Whether the number's one comma or point could be a decimal mark or could group thousands, as in 1,250. */
bool tr_spelling_is_ambiguous(const char *number);
/* ',' or '.' if the number shows which of them its writer uses for decimals; else 0. */
char tr_spelling_decimal_mark(const char *number);

enum { TR_PLAIN_NUMBER_MAX = 400 };

typedef struct tr_plain_number {
    char text[TR_PLAIN_NUMBER_MAX + 8];
} tr_plain_number;

/* Rewrites a number as C would read it: 1,5 and 1 250.5 and 15% become 1.5, 1250.5 and 15e-2. What is no number stays
 * as it is. An ambiguous one is refused unless its mark is `decimal_mark`, which may be 0. */
tr_status tr_spelling_plain_number(const char *text, char decimal_mark, tr_plain_number *plain, tr_error *error);
