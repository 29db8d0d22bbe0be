#include "proto/netcode/admission.h"

#include <sodium.h>

#include "base/clock.h"

/* One IPv6 subscriber has at least a /64. */
enum { HOST_BYTES = 8 };

void tr_admission_init(tr_admission *admission) {
    crypto_shorthash_keygen(admission->hash_key);
}

void tr_admission_free(tr_admission *admission) {
    tr_admission_expire(admission, UINT64_MAX);
    tr_vector_free(&admission->pending);
    tr_u64_map_free(&admission->pending_by_path);
}

uint64_t tr_admission_hash(const tr_admission *admission, const void *bytes, size_t size) {
    uint64_t hash;
    crypto_shorthash((uint8_t *)&hash, bytes, size, admission->hash_key);
    return hash;
}

uint64_t tr_admission_path_key(const tr_admission *admission, const tr_path *path) {
    uint8_t bytes[sizeof path->remote + 4 + 4];
    uint8_t *at = tr_put_raw(bytes, &path->remote, sizeof path->remote);
    tr_put_uint(tr_put_uint(at, path->transport, 4), path->connection, 4);
    return tr_admission_hash(admission, bytes, sizeof bytes);
}

/* A datagram is charged to all three limits or to none. Otherwise a sender that is over one of them could still use up
 * the others, which it shares. */
bool tr_admission_allows(tr_admission *admission, uint64_t now_ns, const tr_path *path, uint32_t total_per_s) {
    uint64_t *port = &admission->port_paid_ns[tr_admission_path_key(admission, path) % TR_ADMISSION_BUCKETS];
    uint64_t *host =
        &admission->host_paid_ns[tr_admission_hash(admission, path->remote.ip, HOST_BYTES) % TR_ADMISSION_BUCKETS];
    uint64_t port_ns = *port, host_ns = *host;
    if (!tr_pace_allows(&port_ns, now_ns, TR_ADMISSION_PORT_PER_S) ||
        !tr_pace_allows(&host_ns, now_ns, total_per_s / 2) ||
        !tr_pace_allows(&admission->paid_ns, now_ns, total_per_s)) {
        return false;
    }
    *port = port_ns;
    *host = host_ns;
    return true;
}

tr_pending *tr_admission_find(const tr_admission *admission, uint64_t path_key) {
    uint32_t index = tr_u64_map_get(&admission->pending_by_path, path_key);
    return index == TR_NONE ? NULL : &admission->pending.items[index];
}

void tr_admission_forget(tr_admission *admission, const tr_pending *pending) {
    tr_pending *last = &admission->pending.items[admission->pending.count - 1];
    uint32_t index = tr_u64_map_swap_remove(&admission->pending_by_path, pending->path_key, last->path_key);
    tr_vector_swap_remove(&admission->pending, index);
    sodium_memzero(last, sizeof *last);
}

tr_pending *tr_admission_begin(tr_admission *admission, uint64_t path_key) {
    tr_pending *known = tr_admission_find(admission, path_key);
    if (known) return known;

    /* Places are evicted in turn, so under a flood a handshake usually lasts until the whole table has turned over. */
    if (admission->pending.count == TR_ADMISSION_PENDING_MAX) {
        tr_admission_forget(admission, &admission->pending.items[admission->next_evicted]);
        admission->next_evicted = (admission->next_evicted + 1) % (TR_ADMISSION_PENDING_MAX - 1);
    }
    tr_u64_map_put(&admission->pending_by_path, path_key, admission->pending.count);
    tr_vector_push(&admission->pending, (tr_pending){.path_key = path_key});
    return &admission->pending.items[admission->pending.count - 1];
}

void tr_admission_expire(tr_admission *admission, uint64_t now_ns) {
    for (uint32_t i = admission->pending.count; i-- > 0;) {
        if (admission->pending.items[i].deadline_ns <= now_ns)
            tr_admission_forget(admission, &admission->pending.items[i]);
    }
}
