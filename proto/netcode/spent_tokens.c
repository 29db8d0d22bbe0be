/* A bounded set that errs only towards "spent", and cannot be filled. When it is at a limit, the tokens that expire
 * first are replaced by a cutoff: any token that expires no later is refused. A newly minted token expires later than
 * those, so it still gets in. Each client id has a limit and a cutoff of its own, which it reaches long before the
 * shared ones, so that one player's tokens cost the others nothing. */
#include "proto/netcode/spent_tokens.h"

#include <assert.h>

typedef struct spent_token {
    uint64_t token, expires_s;
} spent_token;

typedef struct tr_client_tokens {
    uint64_t client, cutoff_s;
    TR_VECTOR(spent_token) tokens;
} client_tokens;

static client_tokens *find_client(const tr_spent_tokens *spent, uint64_t client) {
    uint32_t index = tr_u64_map_get(&spent->index_by_client, client);
    return index == TR_NONE ? NULL : spent->clients.items[index];
}

bool tr_spent_tokens_has(const tr_spent_tokens *spent, tr_token_id id) {
    const client_tokens *own = find_client(spent, id.client);
    if (id.expires_s <= spent->cutoff_s || (own && id.expires_s <= own->cutoff_s)) return true;
    for (uint32_t i = 0; own && i < own->tokens.count; i++) {
        if (own->tokens.items[i].token == id.token) return true;
    }
    return false;
}

/* A client's cutoff takes the place of a token until it passes, and so counts as one. */
static uint32_t entry_count(const client_tokens *own) {
    return own->tokens.count + (own->cutoff_s > 0);
}

static uint64_t earliest_expiry(const client_tokens *own) {
    uint64_t earliest_s = UINT64_MAX;
    for (uint32_t i = 0; i < own->tokens.count; i++) earliest_s = TR_MIN(earliest_s, own->tokens.items[i].expires_s);
    return earliest_s;
}

static void drop_tokens(client_tokens *own, uint64_t until_s) {
    for (uint32_t i = own->tokens.count; i-- > 0;) {
        if (own->tokens.items[i].expires_s <= until_s) tr_vector_swap_remove(&own->tokens, i);
    }
}

static void remove_client(tr_spent_tokens *spent, client_tokens *own) {
    const client_tokens *last = spent->clients.items[spent->clients.count - 1];
    uint32_t index = tr_u64_map_swap_remove(&spent->index_by_client, own->client, last->client);
    tr_vector_swap_remove(&spent->clients, index);
    tr_vector_free(&own->tokens);
    free(own);
}

void tr_spent_tokens_expire(tr_spent_tokens *spent, uint64_t unix_s) {
    spent->count = 0;
    for (uint32_t i = spent->clients.count; i-- > 0;) {
        client_tokens *own = spent->clients.items[i];
        drop_tokens(own, unix_s);
        if (own->cutoff_s <= unix_s) own->cutoff_s = 0;
        spent->count += entry_count(own);
        if (entry_count(own) == 0) remove_client(spent, own);
    }
}

static void raise_shared_cutoff(tr_spent_tokens *spent) {
    uint64_t earliest_s = UINT64_MAX;
    for (uint32_t i = 0; i < spent->clients.count; i++) {
        const client_tokens *own = spent->clients.items[i];
        uint64_t own_s = own->cutoff_s ? own->cutoff_s : earliest_expiry(own);
        earliest_s = TR_MIN(earliest_s, own_s);
    }
    spent->cutoff_s = earliest_s;
    tr_spent_tokens_expire(spent, earliest_s);
}

void tr_spent_tokens_add(tr_spent_tokens *spent, tr_token_id id) {
    assert(!tr_spent_tokens_has(spent, id));
    client_tokens *own = find_client(spent, id.client);
    if (!own) {
        own = tr_alloc(1, sizeof *own);
        own->client = id.client;
        tr_u64_map_put(&spent->index_by_client, id.client, spent->clients.count);
        tr_vector_push(&spent->clients, own);
    }
    spent->count -= entry_count(own);
    tr_vector_push(&own->tokens, (spent_token){id.token, id.expires_s});
    if (own->tokens.count > TR_SPENT_TOKENS_PER_CLIENT_MAX) {
        own->cutoff_s = earliest_expiry(own);
        drop_tokens(own, own->cutoff_s);
    }
    spent->count += entry_count(own);
    if (spent->count > TR_SPENT_TOKENS_MAX) raise_shared_cutoff(spent);
    assert(spent->count <= TR_SPENT_TOKENS_MAX && tr_spent_tokens_has(spent, id));
}

void tr_spent_tokens_free(tr_spent_tokens *spent) {
    tr_spent_tokens_expire(spent, UINT64_MAX);
    tr_vector_free(&spent->clients);
    tr_u64_map_free(&spent->index_by_client);
}
