#include "proto/history.h"

void tr_pose_history_start(tr_pose_history *history, tr_history_pool *pool, uint64_t phase) {
    if (pool->spare.count == 0) {
        tr_timed_pose *group = tr_alloc_lines(TR_HISTORY_GROUP * TR_POSE_HISTORY, sizeof *group);
        tr_vector_push(&pool->groups, group);
        tr_vector_reserve(&pool->spare, pool->groups.count * TR_HISTORY_GROUP);
        for (unsigned i = TR_HISTORY_GROUP; i-- > 0;) tr_vector_push(&pool->spare, group + i);
    }
    *history = (tr_pose_history){.samples = tr_vector_pop(&pool->spare), .next = (uint32_t)phase};
}

void tr_pose_history_end(tr_pose_history *history, tr_history_pool *pool) {
    if (history->samples) tr_vector_push(&pool->spare, history->samples);
    *history = (tr_pose_history){0};
}

void tr_history_pool_free(tr_history_pool *pool) {
    while (pool->groups.count) free(tr_vector_pop(&pool->groups));
    tr_vector_free(&pool->groups);
    tr_vector_free(&pool->spare);
}
