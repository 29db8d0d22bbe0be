/* What the nodes that need a world share. */
#pragma once

#include <troupe/node.h>

/* tr_pin_move and tr_pin_link, for pins by their names. */
void tr_node_move(tr_node *from, const char *own, tr_node *to, const char *theirs);
void tr_node_join(tr_node *from, const char *output, tr_node *to, const char *input);

/* A call of a function that begins with `object`, `slot` and `ticket`, for self. */
tr_node *tr_node_spawn_waiting(tr_node *node, const char *function, const char *ticket);
/* For such a function: the object's TR_GRAPH_RESUME, or NULL. It is reflected, so anything may call it with anything.
 */
const tr_function *tr_graph_resume_function(const void *object, uint32_t slot);
