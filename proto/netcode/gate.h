/* What the server remembers about those who are not in yet: how fast they knock, which tokens have been shown, and the
 * handshakes under way. Everything here is bounded, and found by a keyed hash. */
#pragma once

#include "base/memory.h"
#include "base/u64_map.h"
#include "proto/netcode/packet.h"

enum {
    TR_GATE_PORT_PER_S = 30, /* three times what a client sends */
    TR_GATE_PENDING_MAX = 1 << 14,
    TR_GATE_TOKENS_MAX = 1 << 18,
    TR_GATE_BUCKETS = 1 << 12,
};

/* A token is claimed by the first address to show it, spent when it wins a slot, and remembered until it expires. */
typedef struct tr_claim {
    uint64_t token; /* a hash of its tag */
    uint64_t expires_s;
    tr_address address;
    bool spent;
} tr_claim;

typedef struct tr_pending {
    uint64_t sender; /* a hash of the address */
    uint64_t token, deadline_ns;
    tr_address address;
    int32_t timeout_s;
    tr_key client_key, server_key;
    tr_challenge identity;
} tr_pending;

typedef struct tr_gate {
    uint8_t hash_key[16];
    TR_VECTOR(tr_claim) claims;
    TR_VECTOR(tr_pending) pending;
    tr_u64_map claim_by_token, pending_by_sender;
    uint64_t paid_ns, host_paid_ns[TR_GATE_BUCKETS], port_paid_ns[TR_GATE_BUCKETS]; /* see tr_pace_allows */
} tr_gate;

/* `gate` must be zeroed. */
void tr_gate_init(tr_gate *gate);
void tr_gate_free(tr_gate *gate);
uint64_t tr_gate_hash(const tr_gate *gate, const void *bytes, size_t size);

/* Whether a handshake datagram from there is within the limits. Each allows a second's worth in a burst. */
bool tr_gate_admit(tr_gate *gate, uint64_t now_ns, const tr_address *from, uint32_t total_per_s);
/* Gives the token's hash. */
tr_drop tr_gate_claim(tr_gate *gate, const tr_token_ticket *ticket, const tr_address *from, uint64_t *token);

/* These pointers last until a handshake begins, finishes or expires. NULL if there is no room, or none. */
tr_pending *tr_gate_begin(tr_gate *gate, const tr_address *from);
tr_pending *tr_gate_find(const tr_gate *gate, const tr_address *from);
/* Forgets the handshake and marks its token spent. */
void tr_gate_finish(tr_gate *gate, tr_pending *pending);
void tr_gate_expire(tr_gate *gate, uint64_t now_ns, uint64_t unix_s);
