/* An observer whose payloads are kept. A bare link stands in for its client, and acknowledges everything at once, so
 * nothing is decoded here and nothing is sent twice. */
#pragma once

#include "base/memory.h"
#include "replication/authority/connection.h"

typedef struct tr_segment {
    tr_connection *connection; /* NULL in a segment that is not running */
    tr_link *client;
    uint32_t tick_hz;
    bool is_behind;     /* the budget did not hold all that it was owed */
    tr_string payloads; /* not yet moved out, as MessagePack */
    uint32_t payload_count;
} tr_segment;

/* After a tick. It sees the world from the next one on. */
void tr_segment_start(tr_segment *segment, tr_authority *authority, tr_schema *schema, uint32_t tick_hz,
                      tr_writer *writer, uint64_t tick);
void tr_segment_stop(tr_segment *segment);
/* After each later tick: writes what the observer is owed, up to about `budget` bytes. */
void tr_segment_record(tr_segment *segment, tr_writer *writer, uint64_t tick, uint64_t budget);
/* Appends the payloads as an array, and forgets them. */
void tr_segment_move_payloads(tr_segment *segment, tr_string *out);
