/* A packet that is larger than its path carries goes as two or three fragments, and is lost if one of them is. Writers
 * fill packets only to the path's size, so this is for a single record or message that exceeds it. */
#pragma once

#include "proto/link/link.h"

enum { TR_FRAGMENT_HEADER_SIZE = 8 };

/* The largest payload that a packet of that size is sent as. */
size_t tr_fragment_size_max(size_t packet_size, size_t payload_max);
/* `serial` counts the packets that this end has fragmented. Returns the number of fragments. */
unsigned tr_fragments_send(tr_bytes packet, uint32_t serial, size_t payload_max, tr_packet_sink sink);

typedef struct tr_reassembler tr_reassembler;

/* Creates `*reassembler` if it is NULL; release it with free. Gives the whole packet, which lasts until the next call,
 * or no bytes if fragments are still missing. False if the fragment is malformed. */
bool tr_reassembler_add(tr_reassembler **reassembler, tr_bytes fragment, tr_bytes *packet);
size_t tr_reassembler_memory(const tr_reassembler *reassembler);
