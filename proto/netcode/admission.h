/* What the server remembers about clients that are not yet connected: their rate of requests, and the handshakes under
 * way. Both tables are bounded. Keys are SipHash values under a random key, so a sender cannot choose collisions. */
#pragma once

#include "proto/netcode/packet.h"
#include "proto/netcode/spent_tokens.h"

enum {
    TR_ADMISSION_PORT_PER_S = 30, /* three times what a client sends */
    TR_ADMISSION_PENDING_MAX = 1 << 14,
    TR_ADMISSION_BUCKETS = 1 << 12,
};

typedef struct tr_pending {
    uint64_t path_key, deadline_ns;
    tr_token_id token;
    int32_t timeout_s;
    tr_key client_key, server_key;
    tr_challenge identity;
} tr_pending;

typedef struct tr_admission {
    uint8_t hash_key[16];
    TR_VECTOR(tr_pending) pending;
    tr_u64_map pending_by_path;
    uint32_t next_evicted;
    uint64_t paid_ns, host_paid_ns[TR_ADMISSION_BUCKETS], port_paid_ns[TR_ADMISSION_BUCKETS]; /* see tr_pace_allows */
} tr_admission;

/* `admission` must be zeroed. */
void tr_admission_init(tr_admission *admission);
void tr_admission_free(tr_admission *admission);
uint64_t tr_admission_hash(const tr_admission *admission, const void *bytes, size_t size);
/* Tells senders apart: by address and port, transport, and connection within it. */
uint64_t tr_admission_path_key(const tr_admission *admission, const tr_path *path);

/* Whether a handshake datagram from there is within the limits. Each allows a second's worth in a burst. */
bool tr_admission_allows(tr_admission *admission, uint64_t now_ns, const tr_path *path, uint32_t total_per_s);

/* These pointers last until a handshake begins, is forgotten or expires. When the table is full, a new handshake takes
 * the place of another, whose client then repeats its request. */
tr_pending *tr_admission_begin(tr_admission *admission, uint64_t path_key);
/* NULL if there is none. */
tr_pending *tr_admission_find(const tr_admission *admission, uint64_t path_key);
void tr_admission_forget(tr_admission *admission, const tr_pending *pending);
void tr_admission_expire(tr_admission *admission, uint64_t now_ns);
