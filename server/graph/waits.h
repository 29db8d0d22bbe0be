/* What a save needs of the events that wait at a Delay or for a timer. Each such place has a ticket. `resume` is the
 * TR_GRAPH_RESUME of any class of the set. */
#pragma once

#include <troupe/json.h>

#include "base/export.h"

/* The running graphs' tickets; the empty name past the last. */
TR_INTERNAL tr_name tr_graph_ticket_at(const tr_function *resume, uint32_t index);
/* Appends what the event keeps for later, as a JSON object by the names of locals and of "node.Pin". */
TR_INTERNAL void tr_graph_wait_write(const tr_function *resume, const void *self, tr_name ticket, const tr_links *links,
                                     tr_string *out);
/* Has `self` keep that again. A value that is missing, or no longer fits its type, is zero. False if the running
 * graphs have no such wait for it. */
TR_INTERNAL bool tr_graph_wait_read(const tr_function *resume, void *self, tr_name ticket, const tr_links *links,
                                    const char *json);
