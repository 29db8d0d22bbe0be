/* The `troupe` subcommands that need server code. */
#pragma once

#include <troupe/status.h>

enum { TR_TOOL_SUCCESS, TR_TOOL_FAILURE, TR_TOOL_WRONG_USAGE };

/* argv[1] names the subcommand. Returns the exit status. */
TR_API int tr_tools_main(int argc, char **argv);

/* For these, argv[0] is the subcommand's name. */
int tr_tool_graph(int argc, char **argv);
int tr_tool_replay(int argc, char **argv);
int tr_tool_schema(int argc, char **argv);

/* Prints "troupe TOOL: cause" on standard error, and returns `exit_status`. */
int tr_tool_fail(const char *tool, int exit_status, const char *format, ...) TR_PRINTF(3, 4);
