/* How large a share of a client's budget an object deserves, when not everything fits. */
#pragma once

#include "replication/authority/authority.h"

/* Before any hook. */
float tr_usual_priority(const tr_connection *connection, tr_net_index net);
/* Finite, and above 0. */
float tr_channel_priority(const tr_connection *connection, uint32_t channel_id);
