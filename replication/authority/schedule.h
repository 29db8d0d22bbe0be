/* Which records a connection is sent this tick. */
#pragma once

#include "replication/authority/writer.h"

/* Sets the connection's count of the channels that are owed a record. */
void tr_writer_find_owed(tr_writer *writer, tr_connection *connection);
/* Leaves a plan in the order of channel ids, in which about `budget` bytes are encoded and marked as chosen. */
void tr_writer_choose(tr_writer *writer, tr_connection *connection, int64_t budget);
