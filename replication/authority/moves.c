#include "replication/authority/moves.h"

#include "replication/authority/encode.h"

enum {
    FADING = 8,  /* demand loses this part of itself each tick, and so sums about as many ticks */
    PAYBACK = 6, /* a record that finds no column costs about this many times what one in a column does */
};

void tr_moves_free(tr_moves *moves) {
    tr_vector_free(&moves->rows);
    tr_vector_free(&moves->moved);
}

void tr_moves_note_demand(tr_moves *moves, tr_baseline baseline, uint32_t count) {
    unsigned gap = baseline.older_age ? baseline.older_age - baseline.age : 0;
    if (baseline.age == 0 || baseline.age >= TR_MOVE_AGES || gap >= TR_MOVE_GAPS) return;
    moves->demand[baseline.age][gap] += count;
    moves->in_demand = true;
}

/* Gives the next column to the baseline most in demand that has none. False if that is below `least`. */
static bool assign_column(tr_moves *moves, uint64_t least) {
    unsigned best_age = 0, best_gap = 0;
    for (unsigned age = 1; age < TR_MOVE_AGES; age++) {
        for (unsigned gap = 0; gap < TR_MOVE_GAPS; gap++) {
            if (moves->column_of[age][gap] || moves->demand[age][gap] <= moves->demand[best_age][best_gap]) continue;
            best_age = age;
            best_gap = gap;
        }
    }
    if (moves->demand[best_age][best_gap] <= least) return false;
    moves->baselines[moves->column_count++] =
        (tr_baseline){(uint8_t)best_age, best_gap ? (uint8_t)(best_age + best_gap) : 0};
    moves->column_of[best_age][best_gap] = (uint8_t)moves->column_count;
    moves->oldest_age = TR_MAX(moves->oldest_age, best_age + best_gap);
    return true;
}

void tr_moves_begin_tick(tr_moves *moves, uint32_t net_count) {
    for (uint32_t i = 0; moves->column_count && i < moves->moved.count; i++)
        moves->rows.items[moves->moved.items[i]] = (tr_move_row){0};
    uint64_t least = (uint64_t)moves->moved.count * FADING / PAYBACK;
    moves->moved.count = moves->column_count = moves->oldest_age = 0;
    memset(moves->column_of, 0, sizeof moves->column_of);
    if (!moves->in_demand) return;
    moves->in_demand = false;

    tr_vector_reserve_lines(&moves->rows, net_count);
    while (moves->rows.count < net_count) moves->rows.items[moves->rows.count++] = (tr_move_row){0};
    while (moves->column_count < TR_MOVE_COLUMNS && assign_column(moves, least)) continue;
    for (unsigned age = 1; age < TR_MOVE_AGES; age++) {
        for (unsigned gap = 0; gap < TR_MOVE_GAPS; gap++)
            moves->demand[age][gap] -= (moves->demand[age][gap] + FADING - 1) / FADING;
    }
}

void tr_moves_add(tr_moves *moves, uint32_t net, const tr_subject *subject, uint64_t tick) {
    if (!subject->first_watcher) return;
    tr_vector_push(&moves->moved, net);
    for (uint32_t column = 0; column < moves->column_count; column++) {
        tr_baseline baseline = moves->baselines[column];
        if (tick <= baseline.age) continue;
        tr_code code = tr_subject_encode_move(subject, tick, tick - baseline.age, baseline, TR_MOVE_BITS_MAX);
        tr_move_row *row = &moves->rows.items[net];
        row->records[column] = code.length ? (uint32_t)code.bits | UINT32_C(1) << code.length : 0;
        row->counter = subject->layout->first_counter;
    }
}
