/* A thread's stack, with functions, files and lines. All of it may be used in a signal handler: nothing calls malloc.
 */
#pragma once

#include <stdint.h>

enum { TR_STACK_FRAMES_MAX = 40 };

typedef struct tr_stack_trace {
    uint32_t count;
    uintptr_t addresses[TR_STACK_FRAMES_MAX]; /* innermost first */
} tr_stack_trace;

/* Once, before the others, when the game has been loaded. */
void tr_stack_trace_init(void);
/* In a signal handler, it starts from the code that was interrupted. */
void tr_stack_trace_capture(tr_stack_trace *trace);
/* One line for each frame. It reads debug information from the disk, which can take a second. */
void tr_stack_trace_print(const tr_stack_trace *trace, void (*print)(const char *line));
