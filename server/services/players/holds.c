/* The players that this daemon holds: from the first request for one until it is released. */
#include <assert.h>
#include <inttypes.h>

#include "server/services/players/internal.h"

/* When a database comes back, every lease has run out. So a holder gets this long to renew before it is fenced. */
enum { TAKE_OVER_GRACE_S = 2 };
enum { CLAIM_AGAIN_MS = 200, PINNED_S = 2 };

tr_hold *tr_holds_find(const tr_player_store *self, uint64_t client_id) {
    uint32_t index = tr_u64_map_get(&self->hold_by_client_id, client_id);
    return index == TR_NONE ? NULL : self->holds.items[index];
}

tr_hold *tr_holds_get(tr_player_store *self, uint64_t client_id) {
    tr_hold *hold = tr_holds_find(self, client_id);
    if (hold) return hold;
    hold = tr_alloc(1, sizeof *hold);
    *hold = (tr_hold){.client_id = client_id, .state = TR_HOLD_LOADING, .since_ns = uv_hrtime()};
    tr_u64_map_put(&self->hold_by_client_id, client_id, self->holds.count);
    tr_vector_push(&self->holds, hold);
    self->stats.loading++;
    return hold;
}

void tr_holds_remove(tr_player_store *self, tr_hold *hold) {
    assert(!hold->operators.count);
    uint64_t last_id = tr_vector_last(&self->holds)->client_id;
    uint32_t index = tr_u64_map_swap_remove(&self->hold_by_client_id, hold->client_id, last_id);
    tr_vector_swap_remove(&self->holds, index);
    self->stats.loading -= hold->state == TR_HOLD_LOADING;
    if (hold->slot) tr_player_slots_remove(self->slots, hold->slot);
    free(hold->problem);
    free(hold);
}

/* Loading */

tr_status tr_player_store_decode(tr_player_store *self, const tr_player_row *row, tr_player_data *data,
                                 tr_error *error) {
    for (uint32_t i = 0; i < self->requests.schemas.count; i++) {
        const tr_stored_schema *schema = &self->requests.schemas.items[i];
        if (strcmp(schema->hash.text, row->hash) != 0) continue;
        tr_bytes description = {(const uint8_t *)schema->description.data, schema->description.length};
        if (tr_player_codec_learn(self->codec, row->hash, description, error) != TR_OK) return TR_ERR_INVALID;
    }
    return tr_player_codec_read(self->codec, (tr_stored_player){row->hash, row->class_name, row->json}, data, error);
}

static void log_about(const tr_player_store *self, const tr_hold *hold, tr_log_level level, const char *what,
                      const char *cause) {
    tr_log_entry entry = {.level = level, .topic = TR_TOPIC_CLIENTS, .has_client = true, .client_id = hold->client_id};
    tr_log_write(tr_host_log(self->host), entry, "%s: %s", what, cause);
}

static void load(tr_player_store *self, tr_hold *hold, const tr_player_row *row) {
    self->stats.loading--;
    hold->state = TR_HOLD_READY;
    hold->slot = tr_player_slots_add(self->slots, hold->client_id);
    if (!row->json) return;
    hold->slot->is_new = false;
    tr_string_set(&hold->slot->name, row->name);
    tr_error problem;
    tr_status status = tr_player_store_decode(self, row, hold->slot->values, &problem);
    hold->keeps_original = status == TR_ERR_VERSION && tr_host_settings(self->host)->save.accept_data_loss;
    if (hold->keeps_original) log_about(self, hold, TR_LOG_WARNING, "is loaded with a loss", problem.message);
    if (status == TR_OK || hold->keeps_original) return;

    log_about(self, hold, TR_LOG_ERROR, "cannot be loaded", problem.message);
    tr_player_slots_remove(self->slots, hold->slot);
    hold->slot = NULL;
    hold->state = TR_HOLD_UNREADABLE;
    hold->problem = tr_alloc(1, sizeof problem);
    *hold->problem = problem;
}

void tr_holds_fail_operators(tr_hold *hold, const tr_error *error) {
    tr_waiters_tell(&hold->operators, &(tr_write_result){.error = *error});
}

void tr_holds_apply_claim(tr_player_store *self, tr_hold *hold, tr_claim *claim) {
    uint64_t now_ns = uv_hrtime();
    if (claim->is_granted) {
        load(self, hold, &claim->row);
        if (hold->operators.count) hold->pinned_until_ns = now_ns + PINNED_S * TR_NS_PER_S;
        tr_waiters_tell(&hold->operators, &(tr_write_result){0});
    } else if (claim->has_lease_expired) {
        if (!hold->take_over_ns) hold->take_over_ns = now_ns + TAKE_OVER_GRACE_S * TR_NS_PER_S;
    } else if (*claim->holder) {
        hold->take_over_ns = 0;
        tr_error busy;
        tr_fail(&busy, TR_ERR_STATE, "player %" PRIu64 " is held by the daemon at %s", hold->client_id, claim->holder);
        tr_holds_fail_operators(hold, &busy);
    }
    hold->is_elsewhere = !claim->is_granted;
    hold->next_claim_ns = now_ns + CLAIM_AGAIN_MS * TR_NS_PER_MS;
    tr_player_row_free(&claim->row);
}

/* Waiting */

static bool has_waited_too_long(const tr_player_store *self, uint64_t since_ns, uint64_t now_ns) {
    return tr_elapsed(since_ns, now_ns) > tr_host_settings(self->host)->players.timeout * TR_NS_PER_S;
}

/* The player is told no more than it can act on. The log has the cause. */
tr_status tr_holds_prepare_login(void *state, const tr_session *session, tr_error *error) {
    tr_player_store *self = state;
    if (!self) return TR_OK;
    const tr_hold *hold = tr_holds_get(self, session->client_id);
    if (hold->state == TR_HOLD_READY) return TR_OK;
    bool is_late = has_waited_too_long(self, TR_MAX(hold->since_ns, session->joined_ns), uv_hrtime());
    if (hold->state == TR_HOLD_LOADING && !is_late) return TR_ERR_FULL;

    self->stats.logins_refused++;
    if (hold->state == TR_HOLD_UNREADABLE)
        return tr_fail(error, TR_ERR_VERSION, "your saved data does not fit this server's version of the game");
    if (hold->is_elsewhere && self->stats.is_up)
        return tr_fail(error, TR_ERR_STATE, "another server still has your saved data; try again soon");
    return tr_fail(error, TR_ERR_TIMEOUT, "your saved data cannot be loaded now; try again soon");
}

tr_hold_state tr_player_store_hold(tr_player_store *self, uint64_t client_id, tr_waiter waiter, tr_error *error) {
    tr_hold *hold = tr_holds_get(self, client_id);
    if (hold->state == TR_HOLD_LOADING) tr_vector_push(&hold->operators, waiter);
    if (hold->problem) *error = *hold->problem;
    return hold->state;
}

void tr_player_store_erase(tr_player_store *self, uint64_t client_id) {
    tr_hold *hold = tr_holds_find(self, client_id);
    assert(hold && hold->state != TR_HOLD_LOADING);
    tr_host_remove_player(self->host, client_id, TR_CLOSE_KICKED, "your saved data was erased");
    if (hold->slot) tr_player_slots_remove(self->slots, hold->slot);
    free(hold->problem);
    hold->problem = NULL;
    hold->state = TR_HOLD_READY;
    hold->slot = tr_player_slots_add(self->slots, client_id);
    hold->slot->is_dirty = hold->erases = true;
    hold->keeps_original = false;
}

/* Releasing */

static bool is_needed(const tr_player_store *self, const tr_hold *hold, uint64_t now_ns) {
    return (hold->slot && hold->slot->actor) || hold->operators.count || hold->is_claiming ||
           now_ns < hold->pinned_until_ns || tr_sessions_find(tr_host_net(self->host), hold->client_id);
}

/* A claim that failed may have been granted, so even a hold that never loaded is released. */
void tr_holds_sweep(tr_player_store *self, uint64_t now_ns) {
    self->has_leavers = false;
    for (uint32_t i = self->holds.count; i-- > 0;) {
        tr_hold *hold = self->holds.items[i];
        if (hold->operators.count && has_waited_too_long(self, hold->since_ns, now_ns)) {
            tr_error late;
            tr_fail(&late, TR_ERR_CLOSED, "the player store does not answer");
            tr_holds_fail_operators(hold, &late);
        }
        if (is_needed(self, hold, now_ns) || hold->is_committing) continue;
        if (hold->slot && hold->slot->is_dirty) {
            self->has_leavers = true;
            continue;
        }
        if (hold->next_claim_ns) tr_vector_push(&self->releases, hold->client_id);
        tr_holds_remove(self, hold);
    }
}
