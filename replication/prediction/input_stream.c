/* An input message, little-endian:
 *
 *   u16      the low bits of the newest input's number
 *   u8       the highest set bit's place is the count of older inputs; bit i below it says that older input i differs
 *            from the one after it
 *   changes  of the newest from neutral, then of each older one that differs
 *
 * Changes are a byte with a bit for each of the seven words that follows, and the jump in the top bit. */
#include <assert.h>

#include "base/memory.h"
#include "replication/prediction/input.h"

enum { WORDS = 7, JUMP_BIT = 1 << WORDS, BATCH_MAX = 8, HEADER_SIZE = 3 };

enum {
    WINDOW_TICKS = 60,  /* how long a spare input must wait before the queue is shortened */
    SPARE_PACED = 1,    /* inputs kept in hand for a client that predicts */
    PACED_SURPLUS = 4,  /* more than this, and it has not been slowing down */
    PATIENCE_TICKS = 8, /* of silence, before the input goes neutral */
    WAIT_COST = 10,     /* a pawn may wait for one tick in this many, or a client could make it hover */
};

_Static_assert(HEADER_SIZE + TR_INPUT_REDUNDANCY * (1 + 2 * WORDS) <= TR_INPUT_MESSAGE_MAX, "a message must fit");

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

size_t tr_input_send(tr_input_sender *sender, const tr_input *input, uint8_t message[TR_INPUT_MESSAGE_MAX]) {
    tr_input *recent = sender->recent;
    memmove(recent + 1, recent, (TR_INPUT_REDUNDANCY - 1) * sizeof *recent);
    recent[0] = *input;
    sender->number++;

    uint32_t older = (uint32_t)TR_MIN(sender->number, TR_INPUT_REDUNDANCY) - 1;
    uint8_t *differing = write_word(message, (uint16_t)sender->number);
    *differing = (uint8_t)(1 << older);
    uint8_t *at = write_changes(differing + 1, input, &(tr_input){0});
    for (uint32_t i = 0; i < older; i++) {
        if (tr_input_equal(&recent[i + 1], &recent[i])) continue;
        *differing |= 1 << i;
        at = write_changes(at, &recent[i + 1], &recent[i]);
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
static uint32_t read_batch(const uint8_t *message, size_t size, tr_input batch[BATCH_MAX]) {
    if (size < HEADER_SIZE || message[2] == 0) return 0;
    const uint8_t *at = message + HEADER_SIZE, *end = message + size;
    uint32_t count = 32 - (uint32_t)__builtin_clz(message[2]);
    packed input = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (i == 0 || message[2] & 1 << (i - 1)) at = read_changes(at, end, &input);
        if (!at) return 0;
        batch[i] = unpack(&input);
    }
    return at == end ? count : 0;
}

static uint32_t slot_bit(uint64_t number) {
    return UINT32_C(1) << number % TR_INPUT_QUEUE_MAX;
}

static uint32_t waiting(const tr_input_queue *queue) {
    return (uint32_t)(queue->newest - queue->taken);
}

/* NULL if the next input never came. */
static const tr_input *pop(tr_input_queue *queue) {
    assert(waiting(queue) > 0);
    queue->taken++;
    if (!(queue->present & slot_bit(queue->taken))) {
        queue->stats.lost++;
        return NULL;
    }
    queue->present &= ~slot_bit(queue->taken);
    const tr_input *input = &queue->slots[queue->taken % TR_INPUT_QUEUE_MAX];
    queue->carried_actions |= input->actions & ~queue->popped_actions;
    queue->popped_actions = input->actions;
    return input;
}

static void skip(tr_input_queue *queue) {
    const tr_input *input = pop(queue);
    if (!input) return;
    queue->carried_jump |= input->jump && !queue->last.jump;
    queue->stats.skipped++;
}

/* Makes `number` the newest, dropping whatever no longer fits. */
static void extend(tr_input_queue *queue, uint64_t number, uint32_t batch_count) {
    while (queue->present && number - queue->taken > TR_INPUT_QUEUE_MAX) skip(queue);
    /* After an outage there is nothing to wait for between the old inputs and these. */
    if (!queue->present && number - queue->taken > batch_count) {
        queue->stats.lost += number - batch_count - queue->taken;
        queue->taken = number - batch_count;
    }
    queue->newest = number;
}

bool tr_input_queue_receive(tr_input_queue *queue, const uint8_t *message, size_t size) {
    tr_input batch[BATCH_MAX];
    uint32_t count = read_batch(message, size, batch);
    if (count == 0) return false;

    uint16_t low_bits = (uint16_t)(message[0] | message[1] << 8);
    int16_t ahead = (int16_t)(low_bits - queue->newest);
    bool resumes = queue->newest == 0 || (ahead < -TR_INPUT_QUEUE_MAX * 64 && queue->silent_ticks > PATIENCE_TICKS);
    if (resumes) {
        /* The first message, or the first after so long that the low bits no longer tell the order. */
        queue->newest = (queue->newest | UINT16_MAX) + 1 + low_bits;
        queue->taken = queue->newest - count;
        ahead = 0;
    }
    uint64_t number = queue->newest + (uint64_t)(int64_t)ahead;
    if (ahead > 0) extend(queue, number, count);
    for (uint32_t i = 0; i < count && number - i > queue->taken; i++) {
        if (queue->present & slot_bit(number - i)) continue;
        queue->slots[(number - i) % TR_INPUT_QUEUE_MAX] = batch[i];
        queue->present |= slot_bit(number - i);
    }
    assert(waiting(queue) <= TR_INPUT_QUEUE_MAX);
    return true;
}

/* If the queue held a spare input on every tick of a window, that input only adds latency, so the queue is shortened.
 */
static void shed_surplus(tr_input_queue *queue) {
    uint32_t spare = waiting(queue) > 0 ? waiting(queue) - 1 : 0;
    if (queue->window_ticks == 0 || spare < queue->least_waiting) queue->least_waiting = (uint8_t)spare;
    if (++queue->window_ticks < WINDOW_TICKS) return;

    queue->window_ticks = 0;
    uint8_t kept = queue->paced ? SPARE_PACED : 0;
    queue->surplus = queue->least_waiting > kept ? queue->least_waiting - kept : 0;
    if (queue->paced && queue->surplus <= PACED_SURPLUS) return;
    for (uint8_t i = 0; i < queue->surplus; i++) skip(queue);
    queue->surplus = 0;
}

static tr_input_source take_nothing(tr_input_queue *queue, tr_input *input) {
    if (queue->silent_ticks <= PATIENCE_TICKS) queue->silent_ticks++;
    if (queue->newest == 0 || queue->silent_ticks > PATIENCE_TICKS) {
        *input = queue->last = (tr_input){.yaw = queue->last.yaw, .pitch = queue->last.pitch};
        return TR_INPUT_NONE;
    }
    *input = queue->last;
    queue->stats.late++;
    if (queue->wait_debt >= PATIENCE_TICKS * WAIT_COST) return TR_INPUT_REPEATED;
    queue->wait_debt += WAIT_COST;
    return TR_INPUT_LATE;
}

tr_input_source tr_input_queue_take(tr_input_queue *queue, tr_input *input) {
    if (queue->wait_debt > 0) queue->wait_debt--;
    shed_surplus(queue);
    if (waiting(queue) == 0) return take_nothing(queue, input);

    queue->silent_ticks = 0;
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
    queue->taken = queue->newest;
    queue->present = 0;
    queue->carried_actions = 0;
    queue->carried_jump = false;
    queue->silent_ticks = PATIENCE_TICKS + 1;
}
