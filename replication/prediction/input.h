/* The built-in input on its way from a client to its pawn. The client numbers one input for each tick, and each message
 * repeats the last few. The server queues them, and takes exactly one for each of its own ticks. */
#pragma once

#include <troupe/motion.h>

#include "replication/protocol.h"

enum {
    TR_MESSAGE_INPUT = TR_MESSAGE_HOST, /* unreliable */
    TR_INPUT_REDUNDANCY = 4,            /* inputs in one message */
    TR_INPUT_MESSAGE_MAX = 64,
    TR_INPUT_QUEUE_MAX = 16,
};

bool tr_input_equal(const tr_input *a, const tr_input *b);

/* The same, without its movement and jump. */
static inline tr_input tr_input_standing(tr_input input) {
    input.move_x = input.move_y = 0;
    input.jump = false;
    return input;
}

/* One tick's actions: those `held` or `*pressed`. A press of what was down `before` must show as a release first, so it
 * stays in `*pressed` for the next tick. */
static inline uint16_t tr_input_spend_presses(uint16_t held, uint16_t before, uint16_t *pressed) {
    uint16_t down = held | *pressed;
    *pressed &= before;
    return down & ~*pressed;
}

/* The place of `name` in a list such as "Fire;Use", or -1. The list may be NULL. */
int tr_input_name_index(const char *list, const char *name);

/* The client's end. Zeroed is ready. */
typedef struct tr_input_sender {
    tr_input recent[TR_INPUT_REDUNDANCY];
    uint64_t number; /* of the newest; the first is 1 */
} tr_input_sender;

/* Numbers `input` and writes the message that carries it. Returns the message's size. */
size_t tr_input_send(tr_input_sender *sender, const tr_input *input, uint8_t message[TR_INPUT_MESSAGE_MAX]);

typedef enum tr_input_source {
    TR_INPUT_NONE,     /* the client is silent: neutral, but for its last look */
    TR_INPUT_FRESH,    /* the next in order */
    TR_INPUT_LATE,     /* the last one again; a predicted pawn waits instead, so that its client stays right */
    TR_INPUT_REPEATED, /* the last one again, because the next was lost, or the pawn has waited all that it may */
} tr_input_source;

typedef struct tr_input_stats {
    uint64_t applied;
    uint64_t late;    /* ticks that found the queue empty while the client was sending */
    uint64_t lost;    /* never arrived */
    uint64_t skipped; /* arrived faster than ticks; their presses passed to the next */
} tr_input_stats;

/* The server's end, a jitter buffer. Zeroed is ready. It deepens by a tick whenever an input is late, and sheds the
 * depth that it has not needed for a while. */
typedef struct tr_input_queue {
    tr_input slots[TR_INPUT_QUEUE_MAX];
    tr_input last;
    uint64_t taken, newest;                   /* input numbers; only their low 16 bits are sure to be the client's */
    uint32_t present;                         /* a bit for each slot */
    uint16_t popped_actions, carried_actions; /* as the client last held them; and its presses that are yet to show */
    bool carried_jump;
    bool paced;      /* set by the host: the client hears `surplus` and slows down by itself */
    uint8_t surplus; /* inputs that have waited needlessly */
    uint8_t least_waiting, window_ticks, silent_ticks, wait_debt;
    tr_input_stats stats;
} tr_input_queue;

/* False, with nothing changed, if the message is malformed. */
bool tr_input_queue_receive(tr_input_queue *queue, const uint8_t *message, size_t size);
/* Call once a tick. */
tr_input_source tr_input_queue_take(tr_input_queue *queue, tr_input *input);
/* Forgets what is waiting, as a pause does. */
void tr_input_queue_discard(tr_input_queue *queue);
