/* Finds the near miss to suggest for an unknown word. */
#pragma once

/* Start it as {.word = typed}, offer each known word, then read `best`, which stays NULL if none is close. */
typedef struct tr_near_miss {
    const char *word;
    const char *best;
    unsigned distance;
} tr_near_miss;

void tr_near_miss_offer(tr_near_miss *miss, const char *known);

/* "; did you mean BEST?", or "". */
typedef struct tr_hint {
    char text[128];
} tr_hint;

tr_hint tr_near_miss_hint(const tr_near_miss *miss);
