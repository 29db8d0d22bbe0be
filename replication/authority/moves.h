/* Most records say only that something moved over the ground, and most connections have one of a few baselines. For
 * those, each move is encoded as it is published, while its history is at hand, into a table small enough to stay in
 * the processor's cache. Writing such a record is then one look-up. The bits are the same as any other way gives. */
#pragma once

#include "proto/pose.h"
#include "reflect/support/memory.h"

enum {
    TR_MOVE_TABLES = 8,
    TR_MOVE_AGES = 16, /* a table's baseline has an age below this */
    TR_MOVE_GAPS = 4,  /* and its older one is less than this before it */
    TR_MOVE_BITS_MAX = 31,
};

/* Zeroed if the subject has no such record this tick. */
typedef struct tr_move_record {
    uint32_t bits;
    uint32_t length : 8;
    uint32_t counter : 24; /* its class's */
} tr_move_record;

typedef struct tr_move_table {
    tr_baseline baseline;
    TR_VECTOR(tr_move_record) moves; /* by net */
} tr_move_table;

/* Zeroed has no tables. */
typedef struct tr_moves {
    tr_move_table tables[TR_MOVE_TABLES];
    uint32_t table_count, oldest_age;
    uint8_t table_of[TR_MOVE_AGES][TR_MOVE_GAPS]; /* its index plus 1, or 0 */
    uint32_t demand[TR_MOVE_AGES][TR_MOVE_GAPS];  /* records lately, fading */
    TR_VECTOR(uint32_t) moved;                    /* the nets that the tables hold */
    bool in_demand;
} tr_moves;

struct tr_subject;

void tr_moves_free(tr_moves *moves);
/* A connection was owed about that many records with that baseline. */
void tr_moves_note_demand(tr_moves *moves, tr_baseline baseline, uint32_t count);
/* Empties the tables, and gives them to the baselines that will repay the work. */
void tr_moves_begin_tick(tr_moves *moves, uint32_t net_count);
void tr_moves_add(tr_moves *moves, uint32_t net, const struct tr_subject *subject, uint64_t tick);

/* NULL if that baseline has no table. */
static inline const tr_move_record *tr_moves_for(const tr_moves *moves, uint64_t age, unsigned older_gap) {
    unsigned table = age < TR_MOVE_AGES && older_gap < TR_MOVE_GAPS ? moves->table_of[age][older_gap] : 0;
    return table ? moves->tables[table - 1].moves.items : NULL;
}
