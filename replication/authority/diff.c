/* A greedy diff. Equal items are paired from both ends and then from the front. At a mismatch, a search finds the
 * nearest place where the two versions agree again, and what it skips was removed or inserted. An item that finds no
 * such place was changed. Searches that fail have a budget, so the work is linear in the number of items. */
#include "replication/authority/diff.h"

enum {
    NEAR_ITEMS = 32,      /* a search this far is always made */
    FAR_RUN = 8,          /* beyond that, so many items must agree, since among many there are more chance matches */
    FAR_FAILURES_MAX = 4, /* searches to the very end that find nothing */
    MISSES_MAX = 4,       /* after this many failed searches in a row, search only now and then */
    BLOCK_ITEMS = 256,    /* raw items that are compared at once */
};

/* Walks the stretch in which two versions differ. */
typedef struct alignment {
    const tr_diff_items *old, *fresh;
    tr_edit_list *edits;
    uint32_t old_at, old_end, fresh_at, fresh_end;
    uint32_t far_failures;
} alignment;

/* In the wire form, `count` is 1. */
static bool are_equal(const alignment *a, uint32_t old_index, uint32_t index, uint32_t count) {
    if (a->old->wire) return tr_wire_container_items_equal(a->old->wire, old_index, a->fresh->wire, index);
    size_t stride = a->old->stride;
    return memcmp(a->old->raw + old_index * stride, a->fresh->raw + index * stride, count * stride) == 0;
}

/* How many items agree at the front of the stretch, or at its back. The step doubles until a block differs, and then
 * halves, so a short run costs as little as a long one does for each item. */
static uint32_t common_run(const alignment *a, bool at_back) {
    uint32_t most = TR_MIN(a->old_end - a->old_at, a->fresh_end - a->fresh_at), run = 0;
    uint32_t step = 1, step_max = a->old->wire ? 1 : BLOCK_ITEMS;
    while (run < most && step > 0) {
        step = TR_MIN(step, most - run);
        bool agree = at_back ? are_equal(a, a->old_end - run - step, a->fresh_end - run - step, step)
                             : are_equal(a, a->old_at + run, a->fresh_at + run, step);
        run += agree ? step : 0;
        step_max = agree ? step_max : step / 2;
        step = TR_MIN(2 * step, step_max);
    }
    return run;
}

static bool match_at(const alignment *a, uint32_t old_ahead, uint32_t fresh_ahead) {
    return a->old_at + old_ahead < a->old_end && a->fresh_at + fresh_ahead < a->fresh_end &&
           are_equal(a, a->old_at + old_ahead, a->fresh_at + fresh_ahead, 1);
}

/* One equal pair may be chance, so a whole run must match, unless a version ends first. */
static bool resumes_at(const alignment *a, uint32_t old_ahead, uint32_t fresh_ahead) {
    uint32_t run = TR_MAX(old_ahead, fresh_ahead) <= NEAR_ITEMS ? 2 : FAR_RUN;
    for (uint32_t i = 0; i < run; i++) {
        bool has_ended = a->old_at + old_ahead + i == a->old_end || a->fresh_at + fresh_ahead + i == a->fresh_end;
        if (has_ended) return i > 0 && (run == 2 || i > 2);
        if (!match_at(a, old_ahead + i, fresh_ahead + i)) return false;
    }
    return true;
}

/* Whether the versions agree again soon with no shift, so that the items before that were only changed. */
static bool resumes_in_place(const alignment *a) {
    for (uint32_t ahead = 2; ahead <= NEAR_ITEMS; ahead++) {
        if (resumes_at(a, ahead, ahead)) return true;
    }
    return false;
}

static void advance(alignment *a, tr_edit_kind kind, uint32_t count) {
    if (count == 0) return;
    if (a->edits->count == 0 || tr_vector_last(a->edits).kind != kind)
        tr_vector_push(a->edits, (tr_edit){kind, 0, a->old_at, a->fresh_at});
    tr_vector_last(a->edits).count += count;
    a->old_at += kind == TR_EDIT_INSERT ? 0 : count;
    a->fresh_at += kind == TR_EDIT_REMOVE ? 0 : count;
}

static bool skip_to_match(alignment *a) {
    uint32_t longest = TR_MAX(a->old_end - a->old_at, a->fresh_end - a->fresh_at);
    for (uint32_t ahead = 1; ahead < longest; ahead++) {
        if (ahead == NEAR_ITEMS + 1 && (a->far_failures == FAR_FAILURES_MAX || resumes_in_place(a))) return false;
        bool were_removed = resumes_at(a, ahead, 0);
        if (were_removed || resumes_at(a, 0, ahead)) {
            advance(a, were_removed ? TR_EDIT_REMOVE : TR_EDIT_INSERT, ahead);
            return true;
        }
    }
    a->far_failures += longest > NEAR_ITEMS + 1;
    return false;
}

void tr_diff(const tr_diff_items *old, const tr_diff_items *fresh, tr_edit_list *edits) {
    alignment a = {.old = old, .fresh = fresh, .edits = edits, .old_end = old->count, .fresh_end = fresh->count};
    edits->count = 0;
    advance(&a, TR_EDIT_KEEP, common_run(&a, false));
    uint32_t tail = common_run(&a, true), misses = 0;
    a.old_end -= tail;
    a.fresh_end -= tail;
    while (a.old_at < a.old_end && a.fresh_at < a.fresh_end) {
        uint32_t run = common_run(&a, false);
        misses = run ? 0 : misses + 1;
        bool searches = !run && (misses <= MISSES_MAX || misses % NEAR_ITEMS == 0) && !resumes_at(&a, 1, 1);
        if (!searches || !skip_to_match(&a)) advance(&a, run ? TR_EDIT_KEEP : TR_EDIT_CHANGE, TR_MAX(run, 1));
    }
    advance(&a, TR_EDIT_REMOVE, a.old_end - a.old_at);
    advance(&a, TR_EDIT_INSERT, a.fresh_end - a.fresh_at);
    advance(&a, TR_EDIT_KEEP, tail);
}
