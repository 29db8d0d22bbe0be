#include "client/bots/shared_stats.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>

static size_t size_of(uint32_t slot_count) {
    return sizeof(tr_board) + slot_count * sizeof(tr_board_slot);
}

tr_board *tr_board_create(uint32_t slot_count) {
    tr_board *board = mmap(NULL, size_of(slot_count), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (board == MAP_FAILED) abort();
    board->slot_count = slot_count;

    pthread_mutexattr_t shared;
    pthread_mutexattr_init(&shared);
    pthread_mutexattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&shared, PTHREAD_MUTEX_ROBUST);
    for (uint32_t i = 0; i < slot_count; i++) pthread_mutex_init(&board->slots[i].lock, &shared);
    pthread_mutexattr_destroy(&shared);
    return board;
}

void tr_board_destroy(tr_board *board) {
    munmap(board, size_of(board->slot_count));
}

/* A crew that is killed while it posts must not hang the conductor, which may have worlds to resume. */
static void lock(tr_board_slot *slot) {
    if (pthread_mutex_lock(&slot->lock) == EOWNERDEAD) pthread_mutex_consistent(&slot->lock);
}

void tr_board_post(tr_board_slot *slot, const tr_tally *tally) {
    lock(slot);
    slot->tally = *tally;
    pthread_mutex_unlock(&slot->lock);
}

void tr_board_collect(tr_board_slot *slot, tr_tally *sum) {
    lock(slot);
    tr_tally_add(sum, &slot->tally);
    pthread_mutex_unlock(&slot->lock);
}
