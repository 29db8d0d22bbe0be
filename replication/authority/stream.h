/* What is too large for a datagram goes as a snapshot, in pieces that are acknowledged and resent one by one, and the
 * client applies it whole. A transfer is either one field, which then stays out of its object's updates until the
 * client is level again, or one whole update. A snapshot is finished even if the value changes meanwhile; the next
 * starts from there. Transfers take turns in a fixed number of lanes. */
#pragma once

#include "replication/authority/connection.h"
#include "replication/record.h"

typedef struct tr_streams tr_streams;

/* In place of a field's index. */
#define TR_WHOLE_UPDATE UINT32_MAX

/* While writing. */

void tr_streams_add(tr_connection *connection, uint32_t channel, uint32_t field);
bool tr_streams_has(const tr_connection *connection, uint32_t channel, uint32_t field);
bool tr_streams_have_pieces(const tr_streams *streams);
/* Whether the streams may send a piece beyond what updates left over, having saved up this `share` of bytes. */
bool tr_streams_spend(tr_streams *streams, int64_t share);

/* The most bytes that a piece's record takes. */
enum { TR_PIECE_RECORD_MAX = TR_PIECE_SIZE + 24 };

typedef struct tr_piece {
    uint32_t item; /* for the sent log */
    tr_bytes bytes;
    const tr_class *cls;
    const tr_property *property; /* or NULL */
} tr_piece;

/* These two are for when there are pieces. The first only looks. */
tr_piece tr_streams_next_piece(tr_streams *streams);
void tr_streams_write_piece(tr_streams *streams, const tr_piece *piece, tr_bit_writer *out);
void tr_streams_take_notice(tr_streams *streams, uint32_t item, uint64_t tick, bool delivered);

/* On the world's thread. */

/* Ends the transfers that have arrived, and starts those that wait. */
void tr_streams_advance(tr_connection *connection);
/* Ends a channel's transfers. With `keep_visible`, those of fields that its audience may still see go on. */
void tr_streams_cancel(tr_connection *connection, uint32_t channel, bool keep_visible);
void tr_streams_destroy(tr_connection *connection);

bool tr_streams_are_idle(const tr_streams *streams);
size_t tr_streams_memory(const tr_streams *streams);
