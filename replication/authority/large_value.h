/* What is too large for a packet goes as a transfer: it is encoded once, cut into fragments that are acknowledged and
 * resent one by one (selective repeat), and applied whole by the client. A transfer carries either one field, which
 * then stays out of band until the client has caught up with it, or one whole update.
 *
 * A transfer is finished even if the value changes meanwhile, and the next one is a delta from there. Transfers take
 * turns in a fixed number of slots, which bounds the memory that a client needs for reassembly. */
#pragma once

#include "replication/authority/connection.h"
#include "replication/record.h"

typedef struct tr_large_values tr_large_values;

/* In place of a field's index. */
#define TR_WHOLE_UPDATE UINT32_MAX

/* While writing. */

void tr_large_values_add(tr_connection *connection, uint32_t channel_id, uint32_t field);
bool tr_large_values_has(const tr_connection *connection, uint32_t channel_id, uint32_t field);
bool tr_large_values_have_fragments(const tr_large_values *large_values);
/* Adds `share` bytes of credit. True, with the credit spent, if that pays for a fragment. */
bool tr_large_values_spend(tr_large_values *large_values, int64_t share);

/* The most bytes that a fragment's record takes. */
enum { TR_FRAGMENT_RECORD_MAX = TR_FRAGMENT_SIZE + 24 };

typedef struct tr_fragment {
    uint32_t item; /* for the sent log */
    tr_bytes bytes;
    const tr_class *cls;
    const tr_property *property; /* or NULL */
} tr_fragment;

/* These two are for when there are fragments. The first only looks. */
tr_fragment tr_large_values_next_fragment(tr_large_values *large_values);
void tr_large_values_write_fragment(tr_large_values *large_values, const tr_fragment *fragment, tr_bit_writer *out);
void tr_large_values_on_delivery(tr_large_values *large_values, uint32_t item, uint64_t tick, bool delivered);

/* On the world's thread. */

/* Ends the transfers that have arrived, and starts those that wait. */
void tr_large_values_advance(tr_connection *connection);
/* Ends a channel's transfers. With `keep_visible`, those of fields that its audience may still see go on. */
void tr_large_values_cancel(tr_connection *connection, uint32_t channel_id, bool keep_visible);
void tr_large_values_destroy(tr_connection *connection);

bool tr_large_values_are_idle(const tr_large_values *large_values);
size_t tr_large_values_memory(const tr_large_values *large_values);
