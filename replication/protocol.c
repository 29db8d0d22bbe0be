#include "replication/protocol.h"

#include <stdio.h>

#include "base/memory.h"

const char *tr_close_code_name(tr_close_code code) {
    static const char *const names[] = {"left",     "timeout",  "shutdown", "refused",   "kicked",
                                        "replaced", "protocol", "version",  "overloaded"};
    return (size_t)code < TR_COUNT(names) ? names[code] : "unknown";
}

const char *tr_removal_name(tr_removal reason) {
    static const char *const names[] = {"destroyed", "irrelevant", "torn_off", "left_world", "disconnected"};
    return (size_t)reason < TR_COUNT(names) ? names[reason] : "unknown";
}

tr_close_reason *tr_close_reason_create(tr_close_code code, const char *format, va_list arguments) {
    tr_close_reason *close_reason = tr_alloc(1, sizeof *close_reason);
    close_reason->code = code;
    vsnprintf(close_reason->text, sizeof close_reason->text, format, arguments);
    return close_reason;
}
