/* The subcommands of `troupe`. Each gets the arguments from its own name on, and returns the exit status. */
#pragma once

int tr_command_new(int argc, char **argv);
int tr_command_join(int argc, char **argv);
int tr_command_web(int argc, char **argv);
int tr_command_bots(int argc, char **argv);
int tr_command_token(int argc, char **argv);
int tr_command_status(int argc, char **argv);
int tr_command_ctl(int argc, char **argv);
int tr_command_explain(int argc, char **argv);
/* Those that need server code run in troupe-tools. */
int tr_command_in_tools(int argc, char **argv);
/* Those of the Python package run in $PYTHON, or else the python3 on the path. */
int tr_command_in_python(int argc, char **argv);
