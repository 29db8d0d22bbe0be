/* Finds headers and reads each once. */
#pragma once

#include "reflect/gen/run.h"

/* These two add a header to those that get generated code. One given as text has no folder to include from. */
void gen_list_file(gen_run *run, const char *path);
void gen_list_text(gen_run *run, const char *name, const char *text, size_t size);

/* Applies directives that hold for every header. */
void gen_read_macros(gen_run *run, const char *directives);

/* Follows the #include whose name starts at `at`. One that cannot be found is the compiler's to find, or to miss. */
void gen_include(gen_run *run, gen_header *from, const gen_token *at, const char *name);

/* Adds the marked declarations among the tokens to the header and the run. */
void gen_parse(gen_run *run, gen_header *header, gen_span tokens);
