/* Packetization layer path MTU discovery, after RFC 8899. It needs no ICMP, which tunnels and firewalls often drop.
 *
 * A link starts at the most that its transport allows. A black hole shows as large payloads that are lost again and
 * again while smaller ones, sent in between, arrive; an outage loses both. The size then falls straight to
 * TR_PAYLOAD_MIN, and padded probes of several sizes find what passes. So a false alarm costs one round trip of small
 * packets. While the size is below the maximum, the probes are repeated, less and less often. */
#include "proto/link/path_mtu.h"

#include <assert.h>

#include "base/memory.h"

#define PROBE_INTERVAL_MIN_NS (500 * TR_NS_PER_MS)
#define PROBE_INTERVAL_MAX_NS (30 * TR_NS_PER_S)

/* An episode is a loss of large payloads, followed by the arrival of a smaller one. */
enum { BLACK_HOLE_EPISODES = 3, BLACK_HOLE_LOSSES = 4 };

static void set_size(tr_path_mtu *mtu, uint16_t size, uint64_t now_ns) {
    assert(size >= TR_PAYLOAD_MIN && size <= mtu->max);
    mtu->current = size;
    mtu->changed_ns = now_ns;
    mtu->smallest_lost = 0;
}

void tr_path_mtu_reset(tr_path_mtu *mtu, uint16_t max, uint64_t now_ns) {
    *mtu = (tr_path_mtu){.max = max};
    set_size(mtu, max, now_ns);
}

static void on_lost(tr_path_mtu *mtu, uint16_t size) {
    if (mtu->smallest_lost == 0) mtu->losses = mtu->episodes = 0;
    if (mtu->smallest_lost == 0 || size < mtu->smallest_lost) mtu->smallest_lost = size;
    if (mtu->losses < BLACK_HOLE_LOSSES) mtu->losses++;
    mtu->lost_lately = true;
}

static void on_delivered(tr_path_mtu *mtu, uint64_t now_ns, uint16_t size) {
    if (size >= mtu->smallest_lost) mtu->smallest_lost = 0;
    if (mtu->smallest_lost == 0 || !mtu->lost_lately) return;
    mtu->lost_lately = false;
    mtu->episodes++;
    if (mtu->episodes < BLACK_HOLE_EPISODES || mtu->losses < BLACK_HOLE_LOSSES) return;

    set_size(mtu, TR_PAYLOAD_MIN, now_ns);
    mtu->probe_due_ns = now_ns;
    mtu->probe_interval_ns = PROBE_INTERVAL_MIN_NS;
}

void tr_path_mtu_on_delivery_status(tr_path_mtu *mtu, uint64_t now_ns, uint64_t sent_ns, uint16_t size,
                                    bool delivered) {
    if (sent_ns < mtu->changed_ns) return;
    if (delivered) {
        on_delivered(mtu, now_ns, size);
    } else if (size > TR_PAYLOAD_MIN) {
        on_lost(mtu, size);
    }
}

unsigned tr_path_mtu_take_probes(tr_path_mtu *mtu, uint64_t now_ns, uint16_t sizes[TR_PATH_MTU_PROBES_MAX]) {
    static const uint16_t steps[TR_PATH_MTU_PROBES_MAX - 1] = {720, 960, 1100};
    if (mtu->current == mtu->max || now_ns < mtu->probe_due_ns) return 0;
    mtu->probe_due_ns = now_ns + mtu->probe_interval_ns;
    mtu->probe_interval_ns = TR_MIN(2 * mtu->probe_interval_ns, PROBE_INTERVAL_MAX_NS);

    unsigned count = 0;
    for (size_t i = 0; i < TR_COUNT(steps); i++) {
        if (steps[i] > mtu->current && steps[i] < mtu->max) sizes[count++] = steps[i];
    }
    sizes[count] = mtu->max;
    return count + 1;
}

void tr_path_mtu_on_probe_acked(tr_path_mtu *mtu, uint64_t now_ns, uint16_t size) {
    if (size > mtu->current && size <= mtu->max) set_size(mtu, size, now_ns);
}
