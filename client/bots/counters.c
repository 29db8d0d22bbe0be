#include "client/bots/counters.h"

#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

void tr_notes_add(tr_notes *notes, const char *text, uint64_t times) {
    char kept[TR_NOTE_SIZE];
    snprintf(kept, sizeof kept, "%.*s", (int)tr_utf8_valid_length(text, strnlen(text, sizeof kept - 1)), text);

    uint32_t at = 0;
    while (at < notes->count && strcmp(notes->items[at].text, kept) != 0) at++;
    if (at == TR_NOTES_MAX) {
        notes->others += times;
        return;
    }
    if (at == notes->count) memcpy(notes->items[notes->count++].text, kept, sizeof kept);
    notes->items[at].times += times;
}

void tr_notes_merge(tr_notes *notes, const tr_notes *other) {
    for (uint32_t i = 0; i < other->count; i++) tr_notes_add(notes, other->items[i].text, other->items[i].times);
    notes->others += other->others;
}

static void merge_measures(tr_tally *tally, const tr_tally *other, int sign) {
    for (int i = 0; i < TR_TALLY_COUNTERS; i++) tally->counters[i] += other->counters[i] * (uint64_t)sign;
    for (int i = 0; i < TR_TIMINGS; i++) tr_histogram_merge(&tally->timings[i], &other->timings[i], sign);
}

void tr_tally_add(tr_tally *tally, const tr_tally *other) {
    merge_measures(tally, other, 1);
    for (int i = 0; i < TR_BOT_STAGES; i++) tally->stages[i] += other->stages[i];
    tr_notes_merge(&tally->disconnects, &other->disconnects);
    tr_notes_merge(&tally->failures, &other->failures);
    tr_notes_merge(&tally->mismatches, &other->mismatches);
}

void tr_tally_since(tr_tally *tally, const tr_tally *earlier) {
    merge_measures(tally, earlier, -1);
}
