/* An input message, little-endian:
 *
 *   u16      the low bits of the newest input's number
 *   u8       the highest set bit's place is the count of older inputs; bit i below it says that older input i differs
 *            from the one after it
 *   changes  of the newest from neutral, then of each older one that differs
 *   u16, u8  the context of them all, unless it is zero
 *
 * Changes are a byte with a bit for each of the seven words that follows, and the jump in the top bit. */
#include <assert.h>

#include "base/memory.h"
#include "replication/prediction/input.h"

enum { WORDS = 7, JUMP_BIT = 1 << WORDS, BATCH_MAX = 8, HEADER_SIZE = 3, CONTEXT_SIZE = 3 };

/* These are in ticks at 30 Hz, and grow with the tick rate: what they allow for, such as a slow frame or a lost packet,
 * lasts as long at any rate. */
enum {
    WINDOW_TICKS = 60, /* how long a spare input must wait before the queue is shortened */
    SPARE_PACED = 1,   /* inputs kept in hand for a client that predicts */
    PACED_SURPLUS = 4, /* more than this, and it has not been slowing down */
    SILENCE_TICKS = 8, /* before the input goes neutral */
    RESENT_TICKS = 3,  /* inputs this recent are always repeated, so that reordering loses none */
};

enum { WAIT_COST = 10 }; /* a pawn may wait for one tick in this many, or a client could make it hover */

static uint32_t at_rate(uint32_t ticks, uint32_t tick_hz) {
    return TR_MAX(ticks * tick_hz / 30, ticks);
}

_Static_assert(HEADER_SIZE + BATCH_MAX * (1 + 2 * WORDS) + CONTEXT_SIZE <= TR_INPUT_MESSAGE_MAX, "a message must fit");

typedef struct packed {
    uint16_t words[WORDS];
    bool jump;
} packed;

static uint16_t pair(int8_t low, int8_t high) {
    return (uint16_t)((uint8_t)low | (uint8_t)high << 8);
}

static packed pack(const tr_input *input) {
    return (packed){{pair(input->move_x, input->move_y), (uint16_t)input->yaw, (uint16_t)input->pitch, input->actions,
                     pair(input->axes[0], input->axes[1]), pair(input->axes[2], input->axes[3]), input->view},
                    input->jump};
}

static tr_input unpack(const packed *from) {
    const uint16_t *words = from->words;
    return (tr_input){.move_x = (int8_t)words[0],
                      .move_y = (int8_t)(words[0] >> 8),
                      .yaw = (int16_t)words[1],
                      .pitch = (int16_t)words[2],
                      .actions = words[3],
                      .axes = {(int8_t)words[4], (int8_t)(words[4] >> 8), (int8_t)words[5], (int8_t)(words[5] >> 8)},
                      .view = words[6],
                      .jump = from->jump};
}

static uint8_t *write_word(uint8_t *at, uint16_t word) {
    at[0] = (uint8_t)word;
    at[1] = (uint8_t)(word >> 8);
    return at + 2;
}

static uint8_t *write_changes(uint8_t *at, const tr_input *input, const tr_input *known) {
    packed now = pack(input), before = pack(known);
    uint8_t *mask = at++;
    *mask = now.jump ? JUMP_BIT : 0;
    for (int i = 0; i < WORDS; i++) {
        if (now.words[i] == before.words[i]) continue;
        *mask |= 1 << i;
        at = write_word(at, now.words[i]);
    }
    return at;
}

static bool contexts_equal(tr_input_context a, tr_input_context b) {
    return a.names_hash == b.names_hash && a.look_serial == b.look_serial;
}

static const tr_input_entry *sent_entry(const tr_input_sender *sender, uint64_t number) {
    assert(number <= sender->number && sender->number - number < TR_INPUT_QUEUE_MAX);
    return &sender->recent[number % TR_INPUT_QUEUE_MAX];
}

void tr_input_sender_add(tr_input_sender *sender, tr_input_entry entry) {
    sender->number++;
    sender->recent[sender->number % TR_INPUT_QUEUE_MAX] = entry;
}

void tr_input_sender_begin_packet(tr_input_sender *sender, uint32_t tick_hz) {
    uint64_t *ends = sender->packet_ends;
    uint64_t count = TR_MAX(sender->number - ends[TR_INPUT_REDUNDANCY - 1], at_rate(RESENT_TICKS, tick_hz));
    sender->written = sender->number - TR_MIN(count, TR_MIN(sender->number, TR_INPUT_QUEUE_MAX));
    memmove(ends + 1, ends, (TR_INPUT_REDUNDANCY - 1) * sizeof *ends);
    ends[0] = sender->number;
}

/* A packet's messages go oldest first, so that the queue never sees a gap between them. */
size_t tr_input_sender_write(tr_input_sender *sender, uint8_t message[TR_INPUT_MESSAGE_MAX]) {
    if (sender->written == sender->number) return 0;
    uint64_t oldest = sender->written + 1, newest = oldest;
    tr_input_context context = sent_entry(sender, oldest)->context;
    while (newest < TR_MIN(sender->number, oldest + BATCH_MAX - 1) &&
           contexts_equal(sent_entry(sender, newest + 1)->context, context)) {
        newest++;
    }
    sender->written = newest;

    uint8_t *differing = write_word(message, (uint16_t)newest);
    *differing = (uint8_t)(1 << (newest - oldest));
    uint8_t *at = write_changes(differing + 1, &sent_entry(sender, newest)->input, &(tr_input){0});
    for (uint64_t number = newest; number > oldest; number--) {
        const tr_input *newer = &sent_entry(sender, number)->input, *older = &sent_entry(sender, number - 1)->input;
        if (tr_input_equal(older, newer)) continue;
        *differing |= (uint8_t)(1 << (newest - number));
        at = write_changes(at, older, newer);
    }
    if (!contexts_equal(context, (tr_input_context){0})) {
        at = write_word(at, context.names_hash);
        *at++ = context.look_serial;
    }
    return (size_t)(at - message);
}

/* NULL if the message ends too soon. */
static const uint8_t *read_changes(const uint8_t *at, const uint8_t *end, packed *input) {
    if (at == end) return NULL;
    uint8_t mask = *at++;
    input->jump = mask & JUMP_BIT;
    for (int i = 0; i < WORDS; i++) {
        if (!(mask & 1 << i)) continue;
        if (end - at < 2) return NULL;
        input->words[i] = (uint16_t)(at[0] | at[1] << 8);
        at += 2;
    }
    return at;
}

/* Newest first. Returns how many, or 0 if the message is malformed. */
static uint32_t read_batch(const uint8_t *message, size_t size, tr_input batch[BATCH_MAX], tr_input_context *context) {
    if (size < HEADER_SIZE || message[2] == 0) return 0;
    const uint8_t *at = message + HEADER_SIZE, *end = message + size;
    uint32_t count = 32 - (uint32_t)__builtin_clz(message[2]);
    packed input = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || message[2] & 1 << (i - 1)) at = read_changes(at, end, &input);
        if (!at) return 0;
        batch[i] = unpack(&input);
    }
    *context = (tr_input_context){0};
    if (end - at == CONTEXT_SIZE) *context = (tr_input_context){(uint16_t)(at[0] | at[1] << 8), at[2]};
    return at == end || end - at == CONTEXT_SIZE ? count : 0;
}

uint32_t tr_input_queue_capacity(const tr_input_queue *queue) {
    uint32_t capacity = 16;
    while (2 * capacity < queue->tick_hz && capacity < TR_INPUT_QUEUE_MAX) capacity *= 2;
    return capacity;
}

static uint32_t slot_of(const tr_input_queue *queue, uint64_t number) {
    return (uint32_t)number & (tr_input_queue_capacity(queue) - 1);
}

static bool is_present(const tr_input_queue *queue, uint32_t slot) {
    return queue->present[slot / 64] >> slot % 64 & 1;
}

static void flip_present(tr_input_queue *queue, uint32_t slot) {
    queue->present[slot / 64] ^= UINT64_C(1) << slot % 64;
}

static bool holds_any(const tr_input_queue *queue) {
    return queue->present[0] || queue->present[1];
}

static uint32_t waiting(const tr_input_queue *queue) {
    return (uint32_t)(queue->newest - queue->taken);
}

static uint32_t silence_ticks(const tr_input_queue *queue) {
    return at_rate(SILENCE_TICKS, queue->tick_hz);
}

/* NULL if the next input never came. */
static const tr_input *pop(tr_input_queue *queue) {
    assert(waiting(queue) > 0);
    queue->taken++;
    uint32_t slot = slot_of(queue, queue->taken);
    if (!is_present(queue, slot)) {
        queue->stats.lost++;
        return NULL;
    }
    flip_present(queue, slot);
    const tr_input_entry *entry = &queue->slots[slot];
    /* Bits under two lists of names cannot be compared. */
    if (entry->context.names_hash != queue->context.names_hash) {
        queue->carried_actions = queue->popped_actions = queue->last.actions = 0;
        memset(queue->last.axes, 0, sizeof queue->last.axes);
    }
    queue->context = entry->context;
    queue->last.yaw = entry->input.yaw;
    queue->last.pitch = entry->input.pitch;
    queue->carried_actions |= entry->input.actions & ~queue->popped_actions;
    queue->popped_actions = entry->input.actions;
    return &entry->input;
}

static void skip(tr_input_queue *queue) {
    const tr_input *input = pop(queue);
    if (!input) return;
    queue->carried_jump |= input->jump && !queue->last.jump;
    queue->stats.skipped++;
}

/* Makes `number` the newest, dropping whatever no longer fits. */
static void extend(tr_input_queue *queue, uint64_t number, uint32_t batch_count) {
    while (holds_any(queue) && number - queue->taken > tr_input_queue_capacity(queue)) skip(queue);
    /* After an outage there is nothing to wait for between the old inputs and these. */
    if (!holds_any(queue) && number - queue->taken > batch_count) {
        queue->stats.lost += number - batch_count - queue->taken;
        queue->taken = number - batch_count;
    }
    queue->newest = number;
}

bool tr_input_queue_receive(tr_input_queue *queue, const uint8_t *message, size_t size) {
    tr_input batch[BATCH_MAX];
    tr_input_context context;
    uint32_t count = read_batch(message, size, batch, &context);
    if (count == 0) return false;

    uint16_t low_bits = (uint16_t)(message[0] | message[1] << 8);
    int16_t ahead = (int16_t)(low_bits - queue->newest);
    bool resumes =
        queue->newest == 0 || (ahead < -8 * TR_INPUT_QUEUE_MAX && queue->silent_ticks > silence_ticks(queue));
    if (resumes) {
        /* The first message, or the first after so long that the low bits no longer tell the order. */
        queue->newest = (queue->newest | UINT16_MAX) + 1 + low_bits;
        queue->taken = queue->newest - count;
        ahead = 0;
    }
    uint64_t number = queue->newest + (uint64_t)(int64_t)ahead;
    if (ahead > 0) extend(queue, number, count);
    for (uint32_t i = 0; i < count && number - i > queue->taken; i++) {
        uint32_t slot = slot_of(queue, number - i);
        if (is_present(queue, slot)) continue;
        queue->slots[slot] = (tr_input_entry){batch[i], context};
        flip_present(queue, slot);
    }
    assert(waiting(queue) <= tr_input_queue_capacity(queue));
    return true;
}

const tr_input *tr_input_queue_newest(const tr_input_queue *queue) {
    return &queue->slots[slot_of(queue, queue->newest)].input;
}

/* If the queue held a spare input on every tick of a window, that input only adds latency, so the queue is shortened.
 */
static void shed_surplus(tr_input_queue *queue) {
    uint32_t spare = waiting(queue) > 0 ? waiting(queue) - 1 : 0;
    if (queue->window_ticks == 0 || spare < queue->least_waiting) queue->least_waiting = (uint8_t)spare;
    if (++queue->window_ticks < at_rate(WINDOW_TICKS, queue->tick_hz)) return;

    queue->window_ticks = 0;
    uint32_t kept = queue->paced ? at_rate(SPARE_PACED, queue->tick_hz) : 0;
    queue->surplus = (uint8_t)(queue->least_waiting > kept ? queue->least_waiting - kept : 0);
    if (queue->paced && queue->surplus <= at_rate(PACED_SURPLUS, queue->tick_hz)) return;
    for (uint8_t i = 0; i < queue->surplus; i++) skip(queue);
    queue->surplus = 0;
}

static tr_input_source take_nothing(tr_input_queue *queue, tr_input *input) {
    if (queue->silent_ticks <= silence_ticks(queue)) queue->silent_ticks++;
    if (queue->newest == 0 || queue->silent_ticks > silence_ticks(queue)) {
        *input = queue->last = (tr_input){.yaw = queue->last.yaw, .pitch = queue->last.pitch};
        return TR_INPUT_NONE;
    }
    *input = queue->last;
    queue->stats.late++;
    if (queue->wait_debt >= silence_ticks(queue) * WAIT_COST) return TR_INPUT_REPEATED;
    queue->wait_debt += WAIT_COST;
    return TR_INPUT_LATE;
}

tr_input_source tr_input_queue_take(tr_input_queue *queue, tr_input *input) {
    if (queue->wait_debt > 0) queue->wait_debt--;
    shed_surplus(queue);
    if (waiting(queue) == 0) {
        tr_input_source source = take_nothing(queue, input);
        queue->stats.guessed += queue->paced && source != TR_INPUT_LATE;
        return source;
    }

    queue->silent_ticks = 0;
    queue->is_out_of_step = false;
    const tr_input *next = pop(queue);
    *input = next ? *next : queue->last;
    if (!next) return TR_INPUT_REPEATED;
    input->actions = tr_input_spend_presses(next->actions, queue->last.actions, &queue->carried_actions);
    queue->last = *input;
    input->jump |= queue->carried_jump;
    queue->carried_jump = false;
    queue->stats.applied++;
    return TR_INPUT_FRESH;
}

void tr_input_queue_discard(tr_input_queue *queue) {
    queue->is_out_of_step = true;
    queue->taken = queue->newest;
    queue->present[0] = queue->present[1] = 0;
    queue->carried_actions = 0;
    queue->carried_jump = false;
    queue->silent_ticks = (uint16_t)(silence_ticks(queue) + 1);
}
