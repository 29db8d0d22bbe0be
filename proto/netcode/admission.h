/* What the server remembers about clients that are not yet connected: their rate of requests, the tokens that have
 * been shown, and the handshakes under way. Every table is bounded. Keys are SipHash values under a random key, so a
 * sender cannot choose collisions. */
#pragma once

#include "base/memory.h"
#include "base/u64_map.h"
#include "proto/netcode/packet.h"

enum {
    TR_ADMISSION_PORT_PER_S = 30, /* three times what a client sends */
    TR_ADMISSION_PENDING_MAX = 1 << 14,
    TR_ADMISSION_TOKENS_MAX = 1 << 18,
    TR_ADMISSION_BUCKETS = 1 << 12,
};

/* A token belongs to the first address to show it, spent when it wins a slot, and remembered until it expires. */
typedef struct tr_token_use {
    uint64_t token; /* a hash of its tag */
    uint64_t expires_s;
    tr_address address;
    bool spent;
} tr_token_use;

typedef struct tr_pending {
    uint64_t sender; /* a hash of the address */
    uint64_t token, deadline_ns;
    tr_address address;
    int32_t timeout_s;
    tr_key client_key, server_key;
    tr_challenge identity;
} tr_pending;

typedef struct tr_admission {
    uint8_t hash_key[16];
    TR_VECTOR(tr_token_use) token_uses;
    TR_VECTOR(tr_pending) pending;
    tr_u64_map use_by_token, pending_by_sender;
    uint64_t paid_ns, host_paid_ns[TR_ADMISSION_BUCKETS], port_paid_ns[TR_ADMISSION_BUCKETS]; /* see tr_pace_allows */
} tr_admission;

/* `admission` must be zeroed. */
void tr_admission_init(tr_admission *admission);
void tr_admission_free(tr_admission *admission);
uint64_t tr_admission_hash(const tr_admission *admission, const void *bytes, size_t size);

/* Whether a handshake datagram from there is within the limits. Each allows a second's worth in a burst. */
bool tr_admission_allows(tr_admission *admission, uint64_t now_ns, const tr_address *from, uint32_t total_per_s);
/* Gives the token's hash. */
tr_drop tr_admission_use_token(tr_admission *admission, const tr_sealed_token *sealed, const tr_address *from,
                               uint64_t *token);

/* These pointers last until a handshake begins, finishes or expires. NULL if there is no room, or none. */
tr_pending *tr_admission_begin(tr_admission *admission, const tr_address *from);
tr_pending *tr_admission_find(const tr_admission *admission, const tr_address *from);
/* Forgets the handshake and marks its token spent. */
void tr_admission_finish(tr_admission *admission, tr_pending *pending);
void tr_admission_expire(tr_admission *admission, uint64_t now_ns, uint64_t unix_s);
