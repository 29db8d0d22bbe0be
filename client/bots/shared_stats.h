/* The memory that the conductor and its crews share: the phase goes one way, and tallies the other. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "client/bots/counters.h"

typedef enum tr_run_phase {
    TR_RUN_JOINING,
    TR_RUN_PLAYING,
    TR_RUN_HOLDING, /* no more churn or behaviour; the worlds are being paused */
    TR_RUN_VERIFYING,
    TR_RUN_LEAVING,
} tr_run_phase;

typedef struct tr_board_slot {
    pthread_mutex_t lock;
    tr_tally tally;
    atomic_bool verified;
} tr_board_slot;

typedef struct tr_board {
    _Atomic tr_run_phase phase;
    uint32_t slot_count;
    tr_board_slot slots[];
} tr_board;

/* Processes that are forked afterwards share it. */
tr_board *tr_board_create(uint32_t slot_count);
void tr_board_destroy(tr_board *board);
void tr_board_post(tr_board_slot *slot, const tr_tally *tally);
/* Adds the slot's tally to `sum`. */
void tr_board_collect(tr_board_slot *slot, tr_tally *sum);
