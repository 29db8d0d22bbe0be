/* Which records a connection is sent this tick. */
#pragma once

#include "replication/authority/writer.h"

/* Fills the writer's plan with the channels that are owed a record, in the order of their ids. */
void tr_writer_find_owed(tr_writer *writer, tr_connection *connection);
/* Encodes and marks as chosen about `budget` bytes of the plan. */
void tr_writer_choose(tr_writer *writer, tr_connection *connection, int64_t budget);

/* What the net object gains for this connection in a tick of waiting, before any hook. */
float tr_usual_priority(const tr_connection *connection, tr_net_index net);
float tr_channel_priority(const tr_connection *connection, uint32_t channel_id);
