#include "server/services/diagnostics/stack_trace.h"

#include <backtrace.h>
#include <dlfcn.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unwind.h>

static struct backtrace_state *symbols;
static struct timespec loaded_at;

/* Without debug information there is still a symbol, or at least an address. */
static void ignore_error(void *user, const char *message, int number) {
    (void)user, (void)message, (void)number;
}

void tr_stack_trace_init(void) {
    symbols = backtrace_create_state(NULL, true, ignore_error, NULL);
    clock_gettime(CLOCK_REALTIME, &loaded_at);
}

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *user) {
    tr_stack_trace *trace = user;
    int was_interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &was_interrupted);
    if (was_interrupted) trace->count = 0; /* the frames so far were the signal handler's */
    /* A return address may be on the line after the call. */
    if (address) trace->addresses[trace->count++] = was_interrupted ? address : address - 1;
    return trace->count < TR_STACK_FRAMES_MAX ? _URC_NO_REASON : _URC_END_OF_STACK;
}

void tr_stack_trace_capture(tr_stack_trace *trace) {
    trace->count = 0;
    _Unwind_Backtrace(add_frame, trace);
}

typedef struct frame {
    uint32_t number;
    const char *symbol;
    bool is_printed;
    void (*print)(const char *line);
} frame;

/* Called more than once for an address where functions were inlined. */
static int print_source(void *user, uintptr_t address, const char *file, int line, const char *function) {
    (void)address;
    frame *self = user;
    if (!file || !function) return 0;
    char text[512];
    snprintf(text, sizeof text, "  #%u %s at %s:%d", self->number, function, file, line);
    self->print(text);
    self->is_printed = true;
    return 0;
}

static void keep_symbol(void *user, uintptr_t address, const char *name, uintptr_t start, uintptr_t size) {
    (void)address, (void)start, (void)size;
    if (name) ((frame *)user)->symbol = name;
}

/* A new build has other lines at the same addresses. */
static bool was_replaced(const char *path) {
    struct stat facts;
    if (stat(path, &facts) != 0) return false;
    struct timespec changed = facts.st_ctim;
    return changed.tv_sec != loaded_at.tv_sec ? changed.tv_sec > loaded_at.tv_sec : changed.tv_nsec > loaded_at.tv_nsec;
}

static void print_frame(frame *self, uintptr_t address) {
    Dl_info module = {.dli_fname = "?"};
    dladdr((void *)address, &module); /* NOLINT(performance-no-int-to-ptr) */
    self->symbol = module.dli_sname ? module.dli_sname : "?";
    bool is_stale = was_replaced(module.dli_fname);
    if (!is_stale) backtrace_pcinfo(symbols, address, print_source, ignore_error, self);
    if (self->is_printed) return;
    if (!is_stale) backtrace_syminfo(symbols, address, keep_symbol, ignore_error, self);

    char text[512];
    snprintf(text, sizeof text, "  #%u %s in %s+0x%" PRIxPTR "%s", self->number, self->symbol, module.dli_fname,
             address - (uintptr_t)module.dli_fbase, is_stale ? ", which has since been replaced" : "");
    self->print(text);
}

void tr_stack_trace_print(const tr_stack_trace *trace, void (*print)(const char *line)) {
    for (uint32_t i = 0; i < trace->count; i++) print_frame(&(frame){.number = i, .print = print}, trace->addresses[i]);
}
