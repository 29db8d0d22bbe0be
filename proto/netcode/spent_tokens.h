/* The tokens that have won a slot and not yet expired. A token must never connect twice: both connections would seal
 * with one key from sequence 0, and the first one's packets could be replayed into the second. */
#pragma once

#include "base/memory.h"
#include "base/u64_map.h"

enum { TR_SPENT_TOKENS_MAX = 1 << 18, TR_SPENT_TOKENS_PER_CLIENT_MAX = 256 };

typedef struct tr_token_id {
    uint64_t client, token; /* keyed hashes of its client id and of its tag */
    uint64_t expires_s;
} tr_token_id;

/* Zeroed is empty. */
typedef struct tr_spent_tokens {
    TR_VECTOR(struct tr_client_tokens *) clients;
    tr_u64_map index_by_client;
    uint32_t count;
    uint64_t cutoff_s; /* every token that expires by then counts as spent */
} tr_spent_tokens;

bool tr_spent_tokens_has(const tr_spent_tokens *spent, tr_token_id id);
/* Always succeeds. */
void tr_spent_tokens_add(tr_spent_tokens *spent, tr_token_id id);
void tr_spent_tokens_expire(tr_spent_tokens *spent, uint64_t unix_s);
void tr_spent_tokens_free(tr_spent_tokens *spent);
