#include "client/bots/counters.h"

#include <stdio.h>
#include <string.h>

#include "base/utf8.h"

void tr_error_samples_add(tr_error_samples *samples, const char *text, uint64_t times) {
    char kept[TR_ERROR_SAMPLE_SIZE];
    snprintf(kept, sizeof kept, "%.*s", (int)tr_utf8_valid_length(text, strnlen(text, sizeof kept - 1)), text);

    uint32_t at = 0;
    while (at < samples->count && strcmp(samples->items[at].text, kept) != 0) at++;
    if (at == TR_ERROR_SAMPLES_MAX) {
        samples->others += times;
        return;
    }
    if (at == samples->count) memcpy(samples->items[samples->count++].text, kept, sizeof kept);
    samples->items[at].times += times;
}

void tr_error_samples_merge(tr_error_samples *samples, const tr_error_samples *other) {
    for (uint32_t i = 0; i < other->count; i++)
        tr_error_samples_add(samples, other->items[i].text, other->items[i].times);
    samples->others += other->others;
}

static void merge_measures(tr_bot_counters *counters, const tr_bot_counters *other, int sign) {
    for (int i = 0; i < TR_COUNTERS; i++) counters->counts[i] += other->counts[i] * (uint64_t)sign;
    for (int i = 0; i < TR_TIMINGS; i++) tr_histogram_merge(&counters->timings[i], &other->timings[i], sign);
}

void tr_bot_counters_add(tr_bot_counters *counters, const tr_bot_counters *other) {
    merge_measures(counters, other, 1);
    for (int i = 0; i < TR_BOT_STAGES; i++) counters->stages[i] += other->stages[i];
    tr_error_samples_merge(&counters->disconnects, &other->disconnects);
    tr_error_samples_merge(&counters->failures, &other->failures);
    tr_error_samples_merge(&counters->mismatches, &other->mismatches);
}

void tr_bot_counters_since(tr_bot_counters *counters, const tr_bot_counters *earlier) {
    merge_measures(counters, earlier, -1);
}
