/* Time is a count of nanoseconds on a clock that the caller chooses. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TR_NS_PER_MS UINT64_C(1000000)
#define TR_NS_PER_S UINT64_C(1000000000)

/* Zero if `then_ns` is the later: a datagram's arrival may be stamped before a send that was handled first. */
static inline uint64_t tr_elapsed(uint64_t then_ns, uint64_t now_ns) {
    return now_ns > then_ns ? now_ns - then_ns : 0;
}

/* A limit of `per_s` events a second, and as many in a burst. `*paid_ns`, at first 0, is the time by which those that
 * it has allowed will have been paid for. */
static inline bool tr_pace_allows(uint64_t *paid_ns, uint64_t now_ns, uint32_t per_s) {
    uint64_t after_ns = (*paid_ns > now_ns ? *paid_ns : now_ns) + TR_NS_PER_S / (per_s ? per_s : 1);
    if (after_ns > now_ns + TR_NS_PER_S) return false;
    *paid_ns = after_ns;
    return true;
}
