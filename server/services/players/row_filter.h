/* Which of the stored players to read. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct tr_row_filter {
    bool has_client_id, has_after;
    bool wants_data; /* without it, each row has only a name and a time */
    uint64_t client_id, after;
    const char *name; /* or NULL */
    uint32_t limit;
} tr_row_filter;
