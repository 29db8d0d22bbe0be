/* What the crash handler and the watchdog share. All of it may be used in a signal handler. */
#pragma once

#include "server/services/diagnostics/diagnostics.h"
#include "server/services/diagnostics/stack_trace.h"
#include "server/world/activity.h"

typedef struct tr_headline {
    char text[512];
} tr_headline;

/* "WHAT in world main at tick 12, in Door.Open" */
tr_headline tr_headline_make(const char *what, tr_activity activity);

/* A report's lines go to the log. Those of a fatal one also go to the data folder, for the next start to find. */
void tr_report_begin_fatal(const char *headline);
void tr_report_line(const char *line);
void tr_report_flush(void);

/* The threads that have called tr_diagnostics_prepare_thread. The loop's is the first. */
uint32_t tr_diagnostics_thread_count(void);
pid_t tr_diagnostics_thread_id(uint32_t index);
