#include "proto/netcode/admission.h"

#include <sodium.h>

#include "base/clock.h"

/* One IPv6 subscriber has at least a /64. */
enum { HOST_BYTES = 8 };

void tr_admission_init(tr_admission *admission) {
    crypto_shorthash_keygen(admission->hash_key);
}

void tr_admission_free(tr_admission *admission) {
    if (admission->pending.count > 0)
        sodium_memzero(admission->pending.items, admission->pending.count * sizeof(tr_pending));
    tr_vector_free(&admission->token_uses);
    tr_vector_free(&admission->pending);
    tr_u64_map_free(&admission->use_by_token);
    tr_u64_map_free(&admission->pending_by_sender);
}

uint64_t tr_admission_hash(const tr_admission *admission, const void *bytes, size_t size) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, bytes, size, admission->hash_key);
    return hash;
}

/* The narrowest limit comes first, so that one sender's excess uses up nothing of the wider ones. */
bool tr_admission_allows(tr_admission *admission, uint64_t now_ns, const tr_address *from, uint32_t total_per_s) {
    uint64_t *port = &admission->port_paid_ns[tr_admission_hash(admission, from, sizeof *from) % TR_ADMISSION_BUCKETS];
    if (!tr_pace_allows(port, now_ns, TR_ADMISSION_PORT_PER_S)) return false;
    uint64_t *host =
        &admission->host_paid_ns[tr_admission_hash(admission, from->ip, HOST_BYTES) % TR_ADMISSION_BUCKETS];
    return tr_pace_allows(host, now_ns, total_per_s / 2) && tr_pace_allows(&admission->paid_ns, now_ns, total_per_s);
}

tr_drop tr_admission_use_token(tr_admission *admission, const tr_sealed_token *sealed, const tr_address *from,
                               uint64_t *token) {
    *token =
        tr_admission_hash(admission, sealed->bytes + sizeof sealed->bytes - TR_NETCODE_TAG_SIZE, TR_NETCODE_TAG_SIZE);
    uint32_t index = tr_u64_map_get(&admission->use_by_token, *token);
    if (index != TR_NONE) {
        const tr_token_use *use = &admission->token_uses.items[index];
        return use->spent || !tr_address_equal(&use->address, from) ? TR_DROP_TOKEN_USED : TR_DROP_NONE;
    }
    if (admission->token_uses.count == TR_ADMISSION_TOKENS_MAX) return TR_DROP_HANDSHAKES_FULL;
    tr_u64_map_put(&admission->use_by_token, *token, admission->token_uses.count);
    tr_vector_push(&admission->token_uses,
                   (tr_token_use){.token = *token, .expires_s = sealed->expires_s, .address = *from});
    return TR_DROP_NONE;
}

tr_pending *tr_admission_begin(tr_admission *admission, const tr_address *from) {
    uint64_t sender = tr_admission_hash(admission, from, sizeof *from);
    uint32_t index = tr_u64_map_get(&admission->pending_by_sender, sender);
    if (index == TR_NONE) {
        if (admission->pending.count == TR_ADMISSION_PENDING_MAX) return NULL;
        index = admission->pending.count;
        tr_u64_map_put(&admission->pending_by_sender, sender, index);
        tr_vector_push(&admission->pending, (tr_pending){.sender = sender});
    }
    admission->pending.items[index].address = *from;
    return &admission->pending.items[index];
}

tr_pending *tr_admission_find(const tr_admission *admission, const tr_address *from) {
    uint32_t index = tr_u64_map_get(&admission->pending_by_sender, tr_admission_hash(admission, from, sizeof *from));
    if (index == TR_NONE || !tr_address_equal(&admission->pending.items[index].address, from)) return NULL;
    return &admission->pending.items[index];
}

static void forget_pending(tr_admission *admission, uint32_t index) {
    tr_pending *last = &admission->pending.items[admission->pending.count - 1];
    tr_u64_map_put(&admission->pending_by_sender, last->sender, index);
    tr_u64_map_remove(&admission->pending_by_sender, admission->pending.items[index].sender);
    tr_vector_swap_remove(&admission->pending, index);
    sodium_memzero(last, sizeof *last);
}

static void forget_token_use(tr_admission *admission, uint32_t index) {
    tr_u64_map_put(&admission->use_by_token, admission->token_uses.items[admission->token_uses.count - 1].token, index);
    tr_u64_map_remove(&admission->use_by_token, admission->token_uses.items[index].token);
    tr_vector_swap_remove(&admission->token_uses, index);
}

void tr_admission_finish(tr_admission *admission, tr_pending *pending) {
    uint32_t use = tr_u64_map_get(&admission->use_by_token, pending->token);
    if (use != TR_NONE) admission->token_uses.items[use].spent = true;
    forget_pending(admission, (uint32_t)(pending - admission->pending.items));
}

void tr_admission_expire(tr_admission *admission, uint64_t now_ns, uint64_t unix_s) {
    for (uint32_t i = admission->pending.count; i-- > 0;) {
        if (admission->pending.items[i].deadline_ns <= now_ns) forget_pending(admission, i);
    }
    for (uint32_t i = admission->token_uses.count; i-- > 0;) {
        if (admission->token_uses.items[i].expires_s <= unix_s) forget_token_use(admission, i);
    }
}
