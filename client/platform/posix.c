/* The clock, waiting, and opening a file. */
#include <poll.h>
#include <time.h>
#include <troupe/client.h>

#include "base/clock.h"
#include "base/memory.h"
#include "client/platform/driver.h"

uint64_t tr_client_now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * TR_NS_PER_S + (uint64_t)now.tv_nsec;
}

void tr_client_wait(const tr_client *client, uint32_t timeout_ms) {
    uint64_t now_ns = tr_client_now_ns(), deadline_ns = tr_client_deadline_ns(client);
    if (deadline_ns <= now_ns) return;

    uint64_t wait_ns = TR_MIN(deadline_ns - now_ns, timeout_ms * TR_NS_PER_MS);
    struct pollfd readable = {.fd = tr_client_fd(client), .events = POLLIN};
#ifdef __linux__
    ppoll(&readable, 1, &(struct timespec){(time_t)(wait_ns / TR_NS_PER_S), (long)(wait_ns % TR_NS_PER_S)}, NULL);
#else
    poll(&readable, 1, (int)TR_MIN((wait_ns + TR_NS_PER_MS - 1) / TR_NS_PER_MS, (uint64_t)INT32_MAX));
#endif
}

FILE *tr_platform_open_file(const char *path, bool for_writing) {
    return fopen(path, for_writing ? "wbe" : "rbe");
}
