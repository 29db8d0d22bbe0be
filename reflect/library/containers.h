/* What the functions on arrays, maps and sets share. */
#pragma once

#include <troupe/thunk.h>

#include "reflect/value_internal.h"

tr_status tr_return_bool(tr_call *call, bool value);
tr_status tr_return_count(tr_call *call, int64_t value);
/* Whole thunks, for a container that is the only parameter. */
tr_status tr_thunk_length(tr_call *call, const char *name, const char *spelling);
tr_status tr_thunk_is_empty(tr_call *call, const char *name, const char *spelling);

/* A caller may pass the same memory twice, or an item that lies in the container. So an input is copied before the
 * container changes, and a result is built aside and then moved into place. */
void *tr_scratch_copy(tr_scratch *scratch, tr_value value);
void tr_scratch_move(tr_scratch *scratch, void *to);
void tr_value_assign(tr_value to, const void *from);
void tr_value_reset(tr_value value);
