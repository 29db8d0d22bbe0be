/* Which connections should hold which net objects, and as what audience. */
#pragma once

#include "replication/authority/connection_state.h"

/* The TR_AUDIENCE_ flags that say what the connection is to the object. */
unsigned tr_audience_of(const tr_connection *connection, const tr_net_object *net_object);
/* Whether it is the connection's own: owned, instigated or watched by it. */
bool tr_concerns_directly(const tr_connection *connection, tr_net_index net);
/* Whether walls can keep it from this connection, unless the override hook shows it. */
bool tr_needs_line_of_sight(const tr_connection *connection, tr_net_index net);
/* These three ask the game's hooks. */
tr_override tr_hook_override(const tr_connection *connection, tr_net_index net);
bool tr_hook_allows(const tr_connection *connection, tr_net_index net);
bool tr_hook_makes_dormant(const tr_connection *connection, tr_net_index net);
/* Asks the hooks about an object that is being removed, while it still exists. */
void tr_hook_ask_early(tr_authority *authority, tr_net_index net);
