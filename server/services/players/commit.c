#include "server/services/players/commit.h"

#include <assert.h>
#include <sodium.h>
#include <troupe/json_tree.h>

#include "base/pack.h"
#include "base/try.h"
#include "server/services/players/internal.h"

/* Logouts ask for a checkpoint at most once a second, and for at most a tenth of the time. */
enum { LOGOUT_SPACING_MS = 1000, LOGOUT_DUTY = 10, RETRY_AFTER_MS = 250 };

tr_commit_mark tr_player_commit_last(const tr_player_store *self) {
    return (tr_commit_mark){self->commits.daemon, self->last_commit};
}

tr_status tr_player_commit_go_back(tr_player_store *self, uint64_t number, tr_error *error) {
    self->last_commit = number;
    return tr_store_undo(&self->commits, number, error);
}

bool tr_player_commit_is_due(const tr_player_store *self) {
    if (self->commit.waiting.count) return true;
    return self->has_leavers && self->stats.is_up && (self->is_wanted || uv_hrtime() >= self->commit.next_ns);
}

void tr_player_store_commit(tr_player_store *self, tr_waiter waiter) {
    tr_vector_push(&self->commit.waiting, waiter);
}

bool tr_player_commit_begin(tr_player_store *self, uint32_t undo_depth, bool is_last) {
    tr_player_commit *commit = &self->commit;
    commit->undo_depth = undo_depth;
    commit->timeout_s = tr_host_settings(self->host)->players.timeout;
    commit->is_last = is_last;
    commit->is_durable = false;
    commit->began_ns = uv_hrtime();
    commit->committing = commit->waiting;
    commit->waiting = (tr_waiters){0};
    self->has_leavers = self->is_wanted = false;
    bool has_any = false;
    for (uint32_t i = 0; i < self->holds.count; i++) {
        tr_hold *hold = self->holds.items[i];
        if (!hold->slot || !hold->slot->is_dirty) continue;
        has_any = hold->is_committing = true;
        hold->slot->is_dirty = hold->slot->actor != NULL;
        hold->is_erasing = hold->erases;
        hold->erases = false;
    }
    return has_any;
}

/* With its terminator, so that the reader can point into the bytes. */
static void pack_terminated(tr_string *out, const tr_string *text) {
    tr_pack_binary(out, tr_string_text(text), text->length + 1);
}

static tr_row_digest digest_of(const tr_string *name, const tr_string *json) {
    crypto_generichash_state state;
    tr_row_digest digest;
    crypto_generichash_init(&state, NULL, 0, sizeof digest.bytes);
    crypto_generichash_update(&state, (const uint8_t *)tr_string_text(name), name->length + 1);
    crypto_generichash_update(&state, (const uint8_t *)tr_string_text(json), json->length);
    crypto_generichash_final(&state, digest.bytes, sizeof digest.bytes);
    return digest;
}

static void encode_hold(const tr_hold *hold, tr_string *out) {
    const tr_player_slot *slot = hold->slot;
    tr_string json = {0};
    json_t *props = slot->is_new ? NULL : tr_player_data_to_json(tr_player_slot_data(slot));
    if (props) tr_json_print(props, 0, &json);
    json_decref(props);
    tr_row_digest digest = digest_of(&slot->name, &json);
    if (hold->is_erasing || (json.length && memcmp(&digest, &hold->stored, sizeof digest) != 0)) {
        tr_pack_uint(out, hold->client_id);
        tr_pack_bool(out, hold->is_erasing);
        tr_pack_bool(out, hold->keeps_original);
        tr_pack_binary(out, &digest, sizeof digest);
        pack_terminated(out, &slot->name);
        pack_terminated(out, &json);
    }
    tr_string_free(&json);
}

void tr_player_commit_encode(const tr_player_store *self, tr_string *out) {
    for (uint32_t i = 0; i < self->holds.count; i++) {
        if (self->holds.items[i]->is_committing) encode_hold(self->holds.items[i], out);
    }
}

static void decode_changes(tr_player_commit *commit, const tr_string *encoded) {
    tr_unpacker in = tr_unpacker_make(tr_string_text(encoded), encoded->length);
    while (!tr_unpack_finished(&in)) {
        tr_row_change change = {.client_id = tr_unpack_uint(&in)};
        change.erases = tr_unpack_bool(&in);
        change.keeps_original = tr_unpack_bool(&in);
        const tr_row_digest *digest = (const tr_row_digest *)tr_unpack_binary(&in).data;
        change.name = (const char *)tr_unpack_binary(&in).data;
        change.json = (const char *)tr_unpack_binary(&in).data;
        assert(!in.failed);
        if (!*change.json) change.json = NULL;
        tr_vector_push(&commit->changes, change);
        tr_vector_push(&commit->digests, *digest);
    }
}

static bool may_try_again(tr_status status, uint64_t deadline_ns) {
    if (status == TR_OK || status == TR_ERR_DENIED || uv_hrtime() >= deadline_ns) return false;
    uv_sleep(RETRY_AFTER_MS);
    return true;
}

/* Worlds that changed while no player did are one moment with the last commit, so they need no store. */
tr_status tr_player_commit_prepare(tr_player_store *self, const tr_string *encoded, tr_commit_mark *mark,
                                   tr_error *error) {
    tr_player_commit *commit = &self->commit;
    if (self->is_fenced) return tr_fail(error, TR_ERR_DENIED, "another daemon has taken over this one's players");
    if (self->is_in_doubt) return tr_fail(error, TR_ERR_CLOSED, "the outcome of the last commit is unknown");
    decode_changes(commit, encoded);
    *mark = tr_player_commit_last(self);
    if (!commit->changes.count) return TR_OK;

    mark->number++;
    tr_store_commit rows = {.number = mark->number,
                            .hash = tr_player_codec_hash(self->codec),
                            .class_name = self->slots->cls->name,
                            .changes = commit->changes.items,
                            .count = commit->changes.count,
                            .undo_depth = commit->undo_depth};
    uint64_t deadline_ns = commit->is_last ? uv_hrtime() + commit->timeout_s * TR_NS_PER_S : 0;
    tr_error cause;
    tr_status status;
    do {
        status = tr_store_prepare(&self->commits, &rows, &cause);
    } while (may_try_again(status, deadline_ns));
    return status == TR_OK ? TR_OK : tr_fail(error, status, "%s", cause.message);
}

void tr_player_commit_abort(tr_player_store *self) {
    if (self->commit.changes.count) tr_store_end(&self->commits, false, NULL);
}

static tr_status find_outcome(tr_player_store *self, const tr_error *cause, tr_error *error) {
    uint64_t number, deadline_ns = UINT64_MAX;
    tr_status status;
    do {
        status = tr_store_last_commit(&self->commits, &number, NULL);
        if (self->is_stopping) deadline_ns = TR_MIN(deadline_ns, uv_hrtime() + self->commit.timeout_s * TR_NS_PER_S);
    } while (may_try_again(status, deadline_ns));
    if (status == TR_OK) return number > self->last_commit ? TR_OK : tr_fail(error, TR_ERR_IO, "%s", cause->message);
    self->is_in_doubt = true;
    return tr_fail(error, TR_ERR_TIMEOUT, "%s; the next start will find out whether it was committed", cause->message);
}

tr_status tr_player_commit_finish(tr_player_store *self, tr_error *error) {
    tr_error cause;
    bool has_rows = self->commit.changes.count > 0;
    if (has_rows && tr_store_end(&self->commits, true, &cause) != TR_OK) TR_TRY(find_outcome(self, &cause, error));
    self->last_commit += has_rows;
    self->commit.is_durable = true;
    return TR_OK;
}

void tr_player_commit_end(tr_player_store *self, const tr_write_result *result) {
    tr_player_commit *commit = &self->commit;
    for (uint32_t i = 0; commit->is_durable && i < commit->changes.count; i++) {
        tr_hold *hold = tr_holds_find(self, commit->changes.items[i].client_id);
        hold->stored = commit->digests.items[i];
        hold->keeps_original = false;
        self->stats.rows_written++;
    }
    commit->changes.count = commit->digests.count = 0;
    for (uint32_t i = 0; i < self->holds.count; i++) {
        tr_hold *hold = self->holds.items[i];
        if (hold->is_committing && !commit->is_durable) {
            hold->slot->is_dirty = true;
            hold->erases |= hold->is_erasing;
        }
        hold->is_committing = hold->is_erasing = false;
    }
    uint64_t took_ns = uv_hrtime() - commit->began_ns;
    commit->next_ns = commit->began_ns + TR_MAX(LOGOUT_SPACING_MS * TR_NS_PER_MS, LOGOUT_DUTY * took_ns);
    if (!commit->is_durable) commit->next_ns = uv_hrtime() + LOGOUT_SPACING_MS * TR_NS_PER_MS;
    self->next_sweep_ns = 0;
    if (result->error.status == TR_ERR_DENIED) tr_player_store_stop_fenced(self, &result->error);
    tr_waiters_tell(&commit->committing, result);
}
