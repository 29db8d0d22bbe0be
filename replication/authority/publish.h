/* From a touch to a published change. */
#pragma once

#include "replication/authority/authority_state.h"

/* Compares the object with its shadow state, and stamps what differs with `tick`. */
void tr_net_object_publish(tr_authority *authority, tr_net_index net, uint64_t tick);
/* The subticks between two comparisons, as of `tick`. */
uint32_t tr_net_object_period(const tr_authority *authority, const tr_net_object *net_object, uint64_t tick);
/* Where a field's value comes from: the object, or the layout's defaults while a custom condition is off. */
const void *tr_net_object_source(const tr_net_object *net_object, const tr_field *field);
tr_wire_pose tr_net_object_current_pose(const tr_net_object *net_object);

/* True twice a second, with a phase from the object's id. */
bool tr_net_object_is_polled(const tr_authority *authority, const tr_net_object *net_object);
/* Sends what it has published to the connections that it is dormant to as well. */
void tr_net_object_flush(tr_authority *authority, tr_net_index net);
