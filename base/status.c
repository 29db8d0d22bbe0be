#include <troupe/status.h>

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

const char *tr_status_name(tr_status status) {
    static const char *const names[] = {"ok",    "invalid", "type",  "range",   "not_found", "exists",  "denied",
                                        "limit", "full",    "state", "timeout", "closed",    "version", "io"};
    return (size_t)status < TR_COUNT(names) ? names[status] : "unknown";
}

tr_status tr_fail(tr_error *error, tr_status status, const char *format, ...) {
    if (!error) return status;
    /* An argument may be the message that this one replaces. */
    tr_error fresh = {.status = status};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return status;
}

tr_status tr_fail_within(tr_error *error, tr_status status, const char *format, ...) {
    if (!error) return status;
    char context[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    return tr_fail(error, status, "%s: %s", context, error->message);
}
