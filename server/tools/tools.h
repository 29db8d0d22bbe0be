/* The `troupe` subcommands that need server code. */
#pragma once

#include "base/export.h"
#include "base/options.h"

/* Each returns the exit status. argv[0] is the subcommand's name. */
int tr_tool_graph(int argc, char **argv);
int tr_tool_level(int argc, char **argv);
int tr_tool_replay(int argc, char **argv);
int tr_tool_schema(int argc, char **argv);

/* Indented, on standard output. */
void tr_tool_print_json(const struct json_t *json);
