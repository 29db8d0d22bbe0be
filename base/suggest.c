#include "base/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>

#include "base/memory.h"

enum { WORD_MAX = 96 };

#define PREFIX "tr_"

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, removals, replacements and swaps of neighbours each count one; letter case is free. */
static unsigned edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned rows[3][WORD_MAX + 1];
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = (unsigned)j;
    for (size_t i = 1; i <= a_length; i++) {
        unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = (unsigned)i;
        for (size_t j = 1; j <= b_length; j++) {
            unsigned replace = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);
            row[j] = TR_MIN(replace, TR_MIN(above[j], row[j - 1]) + 1);
            bool swapped = i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]);
            if (swapped) row[j] = TR_MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

void tr_near_miss_offer(tr_near_miss *miss, const char *known) {
    size_t word_length = strlen(miss->word), known_length = strlen(known);
    if (word_length > WORD_MAX || known_length > WORD_MAX) return;
    unsigned distance = edit_distance(miss->word, word_length, known, known_length);
    /* People leave out the prefix of Troupe's own names, as in PlayerStart. That counts as one slip. */
    if (strncmp(known, PREFIX, strlen(PREFIX)) == 0) {
        unsigned without =
            edit_distance(miss->word, word_length, known + strlen(PREFIX), known_length - strlen(PREFIX));
        distance = TR_MIN(distance, 1 + without);
    }
    if (distance > 1 + word_length / 4 || (miss->best && distance >= miss->distance)) return;
    miss->best = known;
    miss->distance = distance;
}

tr_hint tr_near_miss_hint(const tr_near_miss *miss) {
    tr_hint hint = {""};
    if (miss->best) snprintf(hint.text, sizeof hint.text, "; did you mean %s?", miss->best);
    return hint;
}
