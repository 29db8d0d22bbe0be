/* Says where in a value an error lies, building "visits[2].who: cause" from the inside out. */
#pragma once

#include <troupe/status.h>

/* Each puts a step before the place that the error names. `placed` starts false, and says whether there is one yet. */
tr_status tr_fail_in_member(tr_error *error, tr_status status, bool *placed, const char *name);
tr_status tr_fail_in_item(tr_error *error, tr_status status, bool *placed, uint32_t index);
/* The outermost step, after a reader such as tr_value_from_json, which knows the value's type but not its name. */
tr_status tr_fail_in_value(tr_error *error, tr_status status, const char *name);
