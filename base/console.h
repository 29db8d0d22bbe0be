/* What the subcommands share as processes: exit statuses, safe output, signals, and where they are installed. */
#pragma once

#include <stdio.h>

#include "base/text.h"

enum { TR_EXIT_OK, TR_EXIT_FAILURE, TR_EXIT_USAGE };

struct json_t;

/* Each writes one inert line and flushes it. */
void tr_console_print(FILE *file, const char *format, ...) TR_PRINTF(2, 3);
void tr_console_print_json(FILE *file, const struct json_t *json);
/* Prints "troupe: ..." on standard error, and returns TR_EXIT_FAILURE. */
int tr_console_fail(const char *format, ...) TR_PRINTF(1, 2);

/* From now on SIGINT, SIGTERM, SIGHUP and SIGPIPE only interrupt a wait and set the flag. */
void tr_console_catch_signals(void);
bool tr_console_interrupted(void);

/* Sets `path` to `relative` from the folder above the running program's, so that an install works from any prefix. */
void tr_installed_path(const char *relative, tr_string *path);
