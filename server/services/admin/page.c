#include "server/services/admin/page.h"

#include <assert.h>

static int compare_ids(const void *a, const void *b) {
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

void tr_page_finish(tr_page *page) {
    if (page->ids.count > 1) qsort(page->ids.items, page->ids.count, sizeof *page->ids.items, compare_ids);
    if (page->ids.count <= page->limit) return;
    page->ids.count = page->limit;
    page->has_more = true;
}

/* Cutting back whenever there are two pages' worth bounds the memory, and the time of each sort. */
void tr_page_offer(tr_page *page, uint64_t id) {
    assert(page->ids.count < 2 * page->limit);
    if (page->has_after && id <= page->after) return;
    if (page->has_more && id > page->ids.items[page->limit - 1]) return;
    tr_vector_push(&page->ids, id);
    if (page->ids.count == 2 * page->limit) tr_page_finish(page);
}

void tr_page_clear(void *page) {
    tr_vector_free(&((tr_page *)page)->ids);
}
