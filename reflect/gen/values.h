/* Values in specifiers: checked against their type, and rewritten in the text form that the registry reads. */
#pragma once

#include "reflect/gen/tokens.h"

/* A string's content, or other tokens as written. */
const char *gen_plain_text(gen_run *run, gen_span span);
double gen_number(gen_run *run, gen_span span);
const char *gen_number_text(gen_run *run, double number);
/* A cursor over what the span's parentheses hold. */
gen_cursor gen_tuple(gen_run *run, gen_span span);

const char *gen_value_text(gen_run *run, const gen_member *member, gen_span span);
const char *gen_defaults_text(gen_run *run, const gen_decl *cls, gen_span span);

/* The bounds that Range, ClampMin and ClampMax give; a missing one is infinite. */
void gen_bounds(gen_run *run, const gen_member *member, double *min, double *max);

/* NetPriority for net_priority. */
const char *gen_camel_case(gen_run *run, const char *name);
