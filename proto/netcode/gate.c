#include "proto/netcode/gate.h"

#include <sodium.h>

#include "base/clock.h"

/* One IPv6 subscriber has at least a /64. */
enum { HOST_BYTES = 8 };

void tr_gate_init(tr_gate *gate) {
    crypto_shorthash_keygen(gate->hash_key);
}

void tr_gate_free(tr_gate *gate) {
    if (gate->pending.count > 0) sodium_memzero(gate->pending.items, gate->pending.count * sizeof(tr_pending));
    tr_vector_free(&gate->claims);
    tr_vector_free(&gate->pending);
    tr_u64_map_free(&gate->claim_by_token);
    tr_u64_map_free(&gate->pending_by_sender);
}

uint64_t tr_gate_hash(const tr_gate *gate, const void *bytes, size_t size) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, bytes, size, gate->hash_key);
    return hash;
}

/* The narrowest limit comes first, so that one sender's excess uses up nothing of the wider ones. */
bool tr_gate_admit(tr_gate *gate, uint64_t now_ns, const tr_address *from, uint32_t total_per_s) {
    uint64_t *port = &gate->port_paid_ns[tr_gate_hash(gate, from, sizeof *from) % TR_GATE_BUCKETS];
    if (!tr_pace_allows(port, now_ns, TR_GATE_PORT_PER_S)) return false;
    uint64_t *host = &gate->host_paid_ns[tr_gate_hash(gate, from->ip, HOST_BYTES) % TR_GATE_BUCKETS];
    return tr_pace_allows(host, now_ns, total_per_s / 2) && tr_pace_allows(&gate->paid_ns, now_ns, total_per_s);
}

tr_drop tr_gate_claim(tr_gate *gate, const tr_token_ticket *ticket, const tr_address *from, uint64_t *token) {
    *token = tr_gate_hash(gate, ticket->sealed + sizeof ticket->sealed - TR_CIPHER_TAG_SIZE, TR_CIPHER_TAG_SIZE);
    uint32_t index = tr_u64_map_get(&gate->claim_by_token, *token);
    if (index != TR_NONE) {
        const tr_claim *claim = &gate->claims.items[index];
        return claim->spent || !tr_address_equal(&claim->address, from) ? TR_DROP_TOKEN_USED : TR_DROP_NONE;
    }
    if (gate->claims.count == TR_GATE_TOKENS_MAX) return TR_DROP_HANDSHAKES_FULL;
    tr_u64_map_put(&gate->claim_by_token, *token, gate->claims.count);
    tr_vector_push(&gate->claims, (tr_claim){.token = *token, .expires_s = ticket->expires_s, .address = *from});
    return TR_DROP_NONE;
}

tr_pending *tr_gate_begin(tr_gate *gate, const tr_address *from) {
    uint64_t sender = tr_gate_hash(gate, from, sizeof *from);
    uint32_t index = tr_u64_map_get(&gate->pending_by_sender, sender);
    if (index == TR_NONE) {
        if (gate->pending.count == TR_GATE_PENDING_MAX) return NULL;
        index = gate->pending.count;
        tr_u64_map_put(&gate->pending_by_sender, sender, index);
        tr_vector_push(&gate->pending, (tr_pending){.sender = sender});
    }
    gate->pending.items[index].address = *from;
    return &gate->pending.items[index];
}

tr_pending *tr_gate_find(const tr_gate *gate, const tr_address *from) {
    uint32_t index = tr_u64_map_get(&gate->pending_by_sender, tr_gate_hash(gate, from, sizeof *from));
    if (index == TR_NONE || !tr_address_equal(&gate->pending.items[index].address, from)) return NULL;
    return &gate->pending.items[index];
}

static void forget_pending(tr_gate *gate, uint32_t index) {
    tr_pending *last = &gate->pending.items[gate->pending.count - 1];
    tr_u64_map_put(&gate->pending_by_sender, last->sender, index);
    tr_u64_map_remove(&gate->pending_by_sender, gate->pending.items[index].sender);
    tr_vector_swap_remove(&gate->pending, index);
    sodium_memzero(last, sizeof *last);
}

static void forget_claim(tr_gate *gate, uint32_t index) {
    tr_u64_map_put(&gate->claim_by_token, gate->claims.items[gate->claims.count - 1].token, index);
    tr_u64_map_remove(&gate->claim_by_token, gate->claims.items[index].token);
    tr_vector_swap_remove(&gate->claims, index);
}

void tr_gate_finish(tr_gate *gate, tr_pending *pending) {
    uint32_t claim = tr_u64_map_get(&gate->claim_by_token, pending->token);
    if (claim != TR_NONE) gate->claims.items[claim].spent = true;
    forget_pending(gate, (uint32_t)(pending - gate->pending.items));
}

void tr_gate_expire(tr_gate *gate, uint64_t now_ns, uint64_t unix_s) {
    for (uint32_t i = gate->pending.count; i-- > 0;) {
        if (gate->pending.items[i].deadline_ns <= now_ns) forget_pending(gate, i);
    }
    for (uint32_t i = gate->claims.count; i-- > 0;) {
        if (gate->claims.items[i].expires_s <= unix_s) forget_claim(gate, i);
    }
}
