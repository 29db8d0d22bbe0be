/* What each packet in flight carried, and what its acknowledgement or loss does to the channels. The link detects the
 * loss (proto/link/loss_detection.c), and reports each packet's fate once, in the order of sending. */
#pragma once

#include "base/memory.h"
#include "replication/authority/connection.h"

/* A packet in flight, and how many of the log's items it carried. */
typedef struct tr_sent_packet {
    uint64_t tick;
    uint32_t item_count;
} tr_sent_packet;

/* Records for some channels of one block or, if `members` is 0, one fragment of a large value. */
typedef struct tr_sent_item {
    uint64_t members;
    uint32_t block, fragment;
} tr_sent_item;

/* What the packets in flight carried, oldest first. */
typedef struct tr_sent_log {
    TR_VECTOR(tr_sent_packet) packets;
    TR_VECTOR(tr_sent_item) items;
    uint32_t first_packet, first_item;
} tr_sent_log;

/* The client has the channel's record of that tick. */
void tr_channel_acknowledge(tr_connection *connection, uint32_t channel_id, uint64_t tick);
void tr_connection_process_acks(tr_connection *connection, uint64_t now_ns);
