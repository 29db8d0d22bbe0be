/* Time is a count of nanoseconds on a clock that the caller chooses. */
#pragma once

#include <stdint.h>

#define TR_NS_PER_MS UINT64_C(1000000)
#define TR_NS_PER_S UINT64_C(1000000000)

/* Zero if `then_ns` is the later: a datagram's arrival may be stamped before a send that was handled first. */
static inline uint64_t tr_elapsed(uint64_t then_ns, uint64_t now_ns) {
    return now_ns > then_ns ? now_ns - then_ns : 0;
}
