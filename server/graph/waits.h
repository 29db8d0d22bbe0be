/* What a save needs of the events that wait at a Delay or for a timer. Each wait has a ticket: that of its
 * node, with a number after it if several calls wait there. `resume` is the
 * TR_GRAPH_RESUME of any class of the set. */
#pragma once

#include <troupe/json.h>

#include "server/graph/loader.h"
#include "server/world/wait_codec.h"

/* For tr_game_options. It is made of the functions below. */
TR_INTERNAL extern const tr_wait_codec tr_graph_wait_codec;

/* The tickets of the running graphs' nodes; the empty name past the last. */
tr_name tr_graph_ticket_at(const tr_function *resume, uint32_t index);
/* The ticket of the node that a wait is at. */
tr_name tr_graph_ticket_of_node(tr_name ticket);
/* Appends what the event keeps for later, as a JSON object by the names of locals and of "node.Pin". */
void tr_graph_wait_write(const tr_function *resume, const void *self, tr_name ticket, const tr_links *links,
                         tr_string *out);
/* Has `self`, which is a `cls`, keep that again. If `self` is NULL it only checks, and changes nothing; `links` may
 * then be NULL too. TR_ERR_NOT_FOUND if the running graphs have no such wait. TR_ERR_TYPE if a value that the rest of
 * the event reads is missing or does not fit: `self` then keeps the others, and zero for that one. The error names the
 * wait. */
tr_status tr_graph_wait_read(const tr_function *resume, const tr_class *cls, void *self, tr_name ticket,
                             const tr_links *links, const char *json, tr_error *error);
/* The same check for a wait that is under way, against a revision that is not yet installed. */
tr_status tr_graph_wait_check_revision(const tr_function *resume, const void *self, tr_name ticket,
                                       const tr_graph_revision *revision, tr_error *error);
