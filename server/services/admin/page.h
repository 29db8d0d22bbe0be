/* Picks one page of a list in the order of its ids, from items that are met in any order. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

/* Start it as {.limit = N}, with the two `after` members for any page but the first. */
typedef struct tr_page {
    uint32_t limit;
    bool has_after;
    uint64_t after;
    TR_VECTOR(uint64_t) ids;
    bool has_more;  /* then `ids` holds at least `limit`, of which the first `limit` are in order */
    uint32_t taken; /* for the caller, as it works through the finished page */
} tr_page;

void tr_page_offer(tr_page *page, uint64_t id);
/* Leaves the page's ids in order. */
void tr_page_finish(tr_page *page);
void tr_page_clear(void *page);
