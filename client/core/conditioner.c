#include "client/core/conditioner.h"

#include <assert.h>

#include "base/try.h"

enum { DELAY_MAX_MS = 10000 };

static tr_status check_between(const char *name, float value, float max, tr_error *error) {
    if (value >= 0 && value <= max) return TR_OK;
    return tr_fail(error, TR_ERR_RANGE, "%s is %g; expected 0 to %g", name, value, max);
}

tr_status tr_link_conditions_check(const tr_link_conditions *conditions, tr_error *error) {
    TR_TRY(check_between("loss_percent", conditions->loss_percent, 100, error));
    TR_TRY(check_between("latency_ms", conditions->latency_ms, DELAY_MAX_MS, error));
    return check_between("jitter_ms", conditions->jitter_ms, DELAY_MAX_MS, error);
}

void tr_conditioner_set(tr_conditioner *conditioner, const tr_link_conditions *conditions, unsigned direction) {
    conditioner->loss = conditions->loss_percent / 100.0;
    conditioner->delay_ns = conditions->latency_ms * 1e6 / 2;
    conditioner->jitter_ns = conditions->jitter_ms * 1e6;
    conditioner->random.state = (uint64_t)direction << 32 | conditions->seed;
}

void tr_conditioner_clear(tr_conditioner *conditioner) {
    while (conditioner->held.count) free(tr_vector_pop(&conditioner->held).bytes);
    while (conditioner->spare.count) free(tr_vector_pop(&conditioner->spare));
    tr_vector_free(&conditioner->held);
    tr_vector_free(&conditioner->spare);
}

/* Datagrams that are due together keep their order. */
static void hold(tr_conditioner *conditioner, uint64_t due_ns, const uint8_t *bytes, size_t size) {
    assert(size <= TR_DATAGRAM_MAX);
    uint8_t *copy = conditioner->spare.count ? tr_vector_pop(&conditioner->spare) : tr_alloc(1, TR_DATAGRAM_MAX);
    tr_held_datagram datagram = {due_ns, memcpy(copy, bytes, size), size};

    tr_vector_push(&conditioner->held, datagram);
    tr_held_datagram *held = conditioner->held.items;
    uint32_t at = conditioner->held.count - 1;
    for (; at > 0 && held[at - 1].due_ns <= due_ns; at--) held[at] = held[at - 1];
    held[at] = datagram;
}

bool tr_conditioner_admit(tr_conditioner *conditioner, uint64_t now_ns, const uint8_t *bytes, size_t size) {
    if (conditioner->loss > 0 && tr_random_chance(&conditioner->random, conditioner->loss)) return false;
    if (conditioner->delay_ns == 0 && conditioner->jitter_ns == 0) return true;

    double jitter_ns = tr_random_between(&conditioner->random, -conditioner->jitter_ns, conditioner->jitter_ns);
    uint64_t due_ns = now_ns + (uint64_t)TR_MAX(conditioner->delay_ns + jitter_ns, 0);
    if (conditioner->held.count < TR_CONDITIONER_HELD_MAX) hold(conditioner, due_ns, bytes, size);
    return false;
}

size_t tr_conditioner_release(tr_conditioner *conditioner, uint64_t now_ns, uint8_t bytes[TR_DATAGRAM_MAX]) {
    if (tr_conditioner_deadline_ns(conditioner) > now_ns) return 0;

    tr_held_datagram datagram = tr_vector_pop(&conditioner->held);
    memcpy(bytes, datagram.bytes, datagram.size);
    tr_vector_push(&conditioner->spare, datagram.bytes);
    return datagram.size;
}
