/* The service's life. Its state is NULL for a game that keeps no player data. */
#include "base/try.h"
#include "server/services/players/internal.h"

enum { SWEEP_EVERY_MS = 100 };

tr_player_store *tr_host_player_store(const tr_host *host) {
    return tr_host_service_state(host, &tr_player_service);
}

tr_player_store_stats tr_player_store_get_stats(const tr_player_store *self) {
    tr_player_store_stats stats = self->stats;
    stats.held = self->holds.count - stats.loading;
    return stats;
}

static tr_player_store *create(tr_host *host) {
    const tr_game *game = tr_host_game(host)->game;
    if (!tr_game_player_slots(game)) return NULL;
    tr_player_store *self = tr_alloc(1, sizeof *self);
    self->host = host;
    self->slots = tr_game_player_slots(game);
    self->codec = tr_player_codec_create(game);
    self->stats = (tr_player_store_stats){.is_shared = *tr_host_settings(host)->players.database, .is_up = true};
    return self;
}

/* The worlds have gone, and the loop has ended. */
static void destroy(void *state) {
    tr_player_store *self = state;
    if (!self) return;
    if (self->has_started && self->stats.is_up) tr_store_sign_off(&self->requests, NULL);
    while (self->holds.count) tr_holds_remove(self, tr_vector_last(&self->holds));
    tr_vector_free(&self->holds);
    tr_u64_map_free(&self->hold_by_client_id);
    tr_vector_free(&self->releases);
    tr_vector_free(&self->queries);
    tr_vector_free(&self->job.releases);
    tr_vector_free(&self->job.wanted);
    tr_vector_free(&self->job.claims);
    tr_vector_free(&self->commit.changes);
    tr_vector_free(&self->commit.digests);
    tr_store_free(&self->requests);
    tr_store_free(&self->commits);
    tr_player_codec_destroy(self->codec);
    self->slots->fetch = NULL;
    free(self);
}

static tr_status check(tr_host *host, tr_error *error) {
    tr_player_store *self = create(host);
    tr_status status = self ? tr_player_store_check(self, error) : TR_OK;
    destroy(self);
    return status;
}

/* Only the start may block. A world that opens later was emptied when it closed, unless saves were mixed by hand. */
static tr_player_slot *fetch(void *user, uint64_t client_id) {
    tr_player_store *self = user;
    if (self->has_started || self->start_error.status != TR_OK) return NULL;
    tr_hold *hold = tr_holds_get(self, client_id);
    tr_claim claim = {.client_id = client_id};
    if (hold->state == TR_HOLD_LOADING && tr_store_acquire(&self->requests, &claim, 1, &self->start_error) == TR_OK)
        tr_holds_apply_claim(self, hold, &claim);
    tr_player_row_free(&claim.row);
    return hold->slot;
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    tr_player_store *self = create(host);
    if (!self) return TR_OK;
    tr_status status = tr_player_store_open(self, error);
    if (status != TR_OK) {
        destroy(self);
        return status;
    }
    self->slots->fetch = fetch;
    self->slots->user = self;
    *state = self;
    return TR_OK;
}

/* What the last run held, and no restored world has, is let go. */
static tr_status release_leftovers(tr_player_store *self, tr_error *error) {
    tr_client_ids held = {0};
    tr_status status = tr_store_list_held(&self->requests, &held, error);
    for (uint32_t i = 0; i < held.count; i++) {
        if (!tr_holds_find(self, held.items[i])) tr_vector_push(&self->releases, held.items[i]);
    }
    tr_vector_free(&held);
    return status;
}

static tr_status worlds_opened(void *state, tr_error *error) {
    tr_player_store *self = state;
    if (!self) return TR_OK;
    if (self->start_error.status != TR_OK)
        return tr_fail(error, self->start_error.status, "%s", self->start_error.message);
    self->has_started = true;
    return release_leftovers(self, error);
}

static void after_tick(void *state) {
    tr_player_store *self = state;
    if (!self) return;
    uint64_t now_ns = uv_hrtime();
    if (now_ns >= self->next_sweep_ns) {
        self->next_sweep_ns = now_ns + SWEEP_EVERY_MS * TR_NS_PER_MS;
        tr_holds_sweep(self, now_ns);
    }
    tr_store_jobs_advance(self, now_ns);
}

static void stop(void *state) {
    tr_player_store *self = state;
    if (!self) return;
    self->is_stopping = true;
    tr_error closed;
    tr_fail(&closed, TR_ERR_CLOSED, "the server is stopping");
    for (uint32_t i = 0; i < self->holds.count; i++) tr_holds_fail_operators(self->holds.items[i], &closed);
    tr_store_jobs_fail_queries(self, &closed);
}

const tr_service tr_player_service = {
    .check = check,
    .start = start,
    .worlds_opened = worlds_opened,
    .prepare_login = tr_holds_prepare_login,
    .after_tick = after_tick,
    .stop = stop,
    .destroy = destroy,
};
