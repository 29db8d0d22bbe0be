/* One direction of a bad network: it loses datagrams, and holds the others until their time. Zeroed passes all. */
#pragma once

#include <troupe/client.h>

#include "base/memory.h"
#include "base/random.h"
#include "proto/netcode/netcode.h"

/* Like a router's queue, it drops what does not fit. */
enum { TR_CONDITIONER_HELD_MAX = 4096 };

typedef struct tr_held_datagram {
    uint64_t due_ns;
    uint8_t *bytes;
    size_t size;
} tr_held_datagram;

typedef struct tr_conditioner {
    double loss, delay_ns, jitter_ns;
    tr_random random;
    TR_VECTOR(tr_held_datagram) held; /* latest first */
    TR_VECTOR(uint8_t *) spare;
} tr_conditioner;

tr_status tr_link_conditions_check(const tr_link_conditions *conditions, tr_error *error);

/* `direction` keeps the two halves of a link from losing the same packets. What is held keeps its time. */
void tr_conditioner_set(tr_conditioner *conditioner, const tr_link_conditions *conditions, unsigned direction);
/* Drops what is held, and its memory. */
void tr_conditioner_clear(tr_conditioner *conditioner);

/* True if the datagram passes at once. Otherwise it is lost, or held. */
bool tr_conditioner_admit(tr_conditioner *conditioner, uint64_t now_ns, const uint8_t *bytes, size_t size);
/* Moves the next datagram that is due into `bytes`, and returns its size, or 0. */
size_t tr_conditioner_release(tr_conditioner *conditioner, uint64_t now_ns, uint8_t bytes[TR_DATAGRAM_MAX]);

static inline uint64_t tr_conditioner_deadline_ns(const tr_conditioner *conditioner) {
    return conditioner->held.count ? conditioner->held.items[conditioner->held.count - 1].due_ns : UINT64_MAX;
}
