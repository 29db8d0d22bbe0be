/* The built-in input on its way from a client to its pawn. The client numbers one input for each tick, and each packet
 * repeats those of the last few packets. The server queues them, and takes exactly one for each of its own ticks. */
#pragma once

#include <troupe/motion.h>

#include "replication/protocol.h"

enum {
    TR_MESSAGE_INPUT = TR_MESSAGE_HOST, /* to the server, unreliable */
    TR_MESSAGE_LOOK,                    /* to the client, reliable */
    TR_INPUT_REDUNDANCY = 4,            /* packets that carry each input */
    TR_INPUT_MESSAGE_MAX = 128,
    TR_INPUT_QUEUE_MAX = 128, /* at the highest tick rate; a queue holds about half a second */
    TR_LOOK_MESSAGE_SIZE = 5,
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

/* The lists that give an input's action bits and axes their meaning. Either may be NULL. */
typedef struct tr_input_names {
    const char *actions, *axes;
} tr_input_names;

/* Never 0. */
uint16_t tr_input_names_hash(tr_input_names names);
/* Moves each action and axis to the place that its name has in `to`, and drops those that have none. */
uint16_t tr_input_translate_actions(uint16_t actions, const char *from, const char *to);
tr_input tr_input_translate(tr_input input, tr_input_names from, tr_input_names to);

/* What the client knew when it made an input. The server changes a player's pawn or look a round trip before the
 * client's inputs show it, and this tells the older inputs from the newer. 0 in either member means that the client
 * does not say. */
typedef struct tr_input_context {
    uint16_t names_hash;
    uint8_t look_serial; /* of the last look message that it had */
} tr_input_context;

typedef struct tr_input_entry {
    tr_input input;
    tr_input_context context;
} tr_input_entry;

/* The server turns the player to face this way. */
typedef struct tr_look_message {
    uint8_t serial; /* never 0 */
    int16_t yaw, pitch;
} tr_look_message;

void tr_look_message_write(tr_look_message look, uint8_t message[TR_LOOK_MESSAGE_SIZE]);
bool tr_look_message_read(tr_bytes message, tr_look_message *look);

/* The client's end. Zeroed is ready. */
typedef struct tr_input_sender {
    uint64_t number;                           /* of the newest; the first is 1 */
    uint64_t packet_ends[TR_INPUT_REDUNDANCY]; /* the newest input of each recent packet, newest first */
    uint64_t written;                          /* the newest that this packet holds so far */
    tr_input_entry recent[TR_INPUT_QUEUE_MAX]; /* by number, around a ring */
} tr_input_sender;

void tr_input_sender_add(tr_input_sender *sender, tr_input_entry entry);
/* After a frame's inputs are added: begin, then write messages until one is of size 0. */
void tr_input_sender_begin_packet(tr_input_sender *sender, uint32_t tick_hz);
size_t tr_input_sender_write(tr_input_sender *sender, uint8_t message[TR_INPUT_MESSAGE_MAX]);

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
    uint64_t guessed; /* ticks in which a predicted pawn could wait no longer, and stepped without an input */
} tr_input_stats;

/* The server's end, a jitter buffer. Start it as {.tick_hz = HZ}. It grows by a tick whenever an input is late, and
 * shrinks again when it has held a spare input for two seconds. */
typedef struct tr_input_queue {
    tr_input last;
    tr_input_context context;                 /* of `last` */
    uint64_t taken, newest;                   /* input numbers; only their low 16 bits are sure to be the client's */
    uint64_t present[2];                      /* a bit for each slot */
    uint16_t popped_actions, carried_actions; /* as the client last held them; and its presses that are yet to show */
    uint16_t tick_hz, window_ticks, silent_ticks, wait_debt;
    bool carried_jump;
    bool is_out_of_step; /* from a discard until the next input: `taken` says nothing of where the client is */
    bool paced;          /* set by the host: the client hears `surplus` and slows down by itself */
    uint8_t surplus;     /* inputs that have waited needlessly */
    uint8_t least_waiting;
    tr_input_stats stats;
    tr_input_entry slots[TR_INPUT_QUEUE_MAX]; /* the first tr_input_queue_capacity are used */
} tr_input_queue;

uint32_t tr_input_queue_capacity(const tr_input_queue *queue);
/* False, with nothing changed, if the message is malformed. */
bool tr_input_queue_receive(tr_input_queue *queue, const uint8_t *message, size_t size);
/* Call once a tick. */
tr_input_source tr_input_queue_take(tr_input_queue *queue, tr_input *input);
/* The one that is numbered `newest`. */
const tr_input *tr_input_queue_newest(const tr_input_queue *queue);
/* Forgets what is waiting, as a pause does. */
void tr_input_queue_discard(tr_input_queue *queue);
