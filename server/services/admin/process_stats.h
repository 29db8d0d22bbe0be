/* What this process takes from the machine. */
#pragma once

#include <uv.h>

typedef struct tr_process_stats {
    double cpu_s; /* of all threads, in the kernel too */
    size_t resident_bytes;
} tr_process_stats;

static inline tr_process_stats tr_process_stats_now(void) {
    struct timespec cpu = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    tr_process_stats process = {.cpu_s = (double)cpu.tv_sec + (double)cpu.tv_nsec / 1e9};
    uv_resident_set_memory(&process.resident_bytes);
    return process;
}
