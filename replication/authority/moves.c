#include "replication/authority/moves.h"

#include "replication/authority/encode.h"

enum {
    FADING = 8,  /* demand loses this part of itself each tick, and so sums about as many ticks */
    PAYBACK = 2, /* a record that finds no table costs about this many times what one move in a table does */
    COUNTER_MAX = (1 << 24) - 1,
};

void tr_moves_free(tr_moves *moves) {
    for (unsigned i = 0; i < TR_MOVE_TABLES; i++) tr_vector_free(&moves->tables[i].moves);
    tr_vector_free(&moves->moved);
}

void tr_moves_note_demand(tr_moves *moves, tr_baseline baseline, uint32_t count) {
    unsigned gap = baseline.older_age ? baseline.older_age - baseline.age : 0;
    if (baseline.age == 0 || baseline.age >= TR_MOVE_AGES || gap >= TR_MOVE_GAPS) return;
    moves->demand[baseline.age][gap] += count;
    moves->in_demand = true;
}

/* Gives the next table to the baseline most in demand that has none. False if that is below `least`. */
static bool assign_table(tr_moves *moves, uint64_t least, uint32_t net_count) {
    unsigned best_age = 0, best_gap = 0;
    for (unsigned age = 1; age < TR_MOVE_AGES; age++) {
        for (unsigned gap = 0; gap < TR_MOVE_GAPS; gap++) {
            if (moves->table_of[age][gap] || moves->demand[age][gap] <= moves->demand[best_age][best_gap]) continue;
            best_age = age;
            best_gap = gap;
        }
    }
    if (moves->demand[best_age][best_gap] <= least) return false;
    tr_move_table *table = &moves->tables[moves->table_count++];
    table->baseline = (tr_baseline){(uint8_t)best_age, best_gap ? (uint8_t)(best_age + best_gap) : 0};
    moves->table_of[best_age][best_gap] = (uint8_t)moves->table_count;
    moves->oldest_age = TR_MAX(moves->oldest_age, best_age + best_gap);
    while (table->moves.count < net_count) tr_vector_push(&table->moves, (tr_move_record){0});
    return true;
}

void tr_moves_begin_tick(tr_moves *moves, uint32_t net_count) {
    for (uint32_t table = 0; table < moves->table_count; table++) {
        for (uint32_t i = 0; i < moves->moved.count; i++)
            moves->tables[table].moves.items[moves->moved.items[i]] = (tr_move_record){0};
    }
    uint64_t least = (uint64_t)moves->moved.count * FADING / PAYBACK;
    moves->moved.count = moves->table_count = moves->oldest_age = 0;
    memset(moves->table_of, 0, sizeof moves->table_of);
    if (!moves->in_demand) return;
    moves->in_demand = false;

    /* All at once, so that a baseline coming into use later allocates nothing. */
    for (unsigned i = 0; i < TR_MOVE_TABLES; i++) tr_vector_reserve(&moves->tables[i].moves, net_count);
    while (moves->table_count < TR_MOVE_TABLES && assign_table(moves, least, net_count)) continue;
    for (unsigned age = 1; age < TR_MOVE_AGES; age++) {
        for (unsigned gap = 0; gap < TR_MOVE_GAPS; gap++)
            moves->demand[age][gap] -= (moves->demand[age][gap] + FADING - 1) / FADING;
    }
}

void tr_moves_add(tr_moves *moves, uint32_t net, const tr_subject *subject, uint64_t tick) {
    if (!subject->first_watcher || subject->layout->first_counter > COUNTER_MAX) return;
    tr_vector_push(&moves->moved, net);
    for (uint32_t i = 0; i < moves->table_count; i++) {
        tr_move_table *table = &moves->tables[i];
        if (tick <= table->baseline.age) continue;
        tr_code code =
            tr_subject_encode_move(subject, tick, tick - table->baseline.age, table->baseline, TR_MOVE_BITS_MAX);
        table->moves.items[net] = (tr_move_record){(uint32_t)code.bits, code.length, subject->layout->first_counter};
    }
}
