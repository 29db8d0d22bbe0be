/* The pieces that declarations share: specifier lists, types and parameter lists. */
#pragma once

#include "reflect/gen/tokens.h"

/* Takes a marker and its list. A doc comment on either side of it becomes ToolTip. */
gen_specifiers gen_read_marker(gen_cursor *cursor);
void gen_add_tooltip(gen_run *run, gen_specifiers *specifiers, const gen_token *at, const char *doc);
/* Skips storage classes, attributes, and the macros that stand for them. */
void gen_skip_decoration(gen_cursor *cursor);
/* One symbol for all the ways to spell an integer type. */
gen_symbol *gen_type_symbol(gen_run *run, gen_span words);
gen_syntax gen_read_type(gen_cursor *cursor);
/* Reads all of the cursor's tokens as parameters. */
void gen_read_params(gen_cursor *cursor, gen_function *function);

/* Fails if the token is under a conditional whose outcome is unknown. */
void gen_require_certain(gen_run *run, const gen_token *token);
/* Fails at a marker among tokens that are not reflected. */
void gen_forbid_markers(gen_run *run, gen_span span);
