/* Compares what a client holds with what the server says that it should. */
#pragma once

#include <jansson.h>
#include <troupe/client.h>

#include "client/bots/counters.h"

typedef struct tr_comparison {
    uint64_t actors, values, mismatches;
    tr_error_samples samples;
} tr_comparison;

/* `answer` is that of GET /v1/clients/ID/expected. Adds to `comparison`. */
void tr_compare_holdings(tr_client *client, const json_t *answer, tr_comparison *comparison);
void tr_comparison_note(tr_comparison *comparison, uint64_t client_id, const char *format, ...) TR_PRINTF(3, 4);
