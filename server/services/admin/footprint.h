/* What this process takes from the machine. */
#pragma once

#include <uv.h>

typedef struct tr_footprint {
    double cpu_s; /* of all threads, in the kernel too */
    size_t resident_bytes;
} tr_footprint;

static inline tr_footprint tr_footprint_now(void) {
    struct timespec cpu = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    tr_footprint footprint = {.cpu_s = (double)cpu.tv_sec + (double)cpu.tv_nsec / 1e9};
    uv_resident_set_memory(&footprint.resident_bytes);
    return footprint;
}
