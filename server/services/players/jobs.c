/* The loop's requests to the store. One job runs at a time, and takes all that has gathered since the last, so a rush
 * of logins costs few transactions. Within a job releases come before claims, so neither overtakes the other. */
#include <inttypes.h>

#include "base/json_text.h"
#include "base/try.h"
#include "server/services/players/internal.h"

enum { RENEW_EVERY_MS = 500, RETRY_AFTER_MS = 250 };
/* The loop decodes a job's rows in one go. */
enum { CLAIMS_MAX = 32 };

static tr_status run_requests(tr_store *store, tr_store_job *job, tr_error *error) {
    if (job->renews) TR_TRY(tr_store_heartbeat(store, &job->wanted, error));
    if (job->releases.count) TR_TRY(tr_store_release(store, &job->releases, error));
    job->releases.count = 0;
    if (job->claims.count) TR_TRY(tr_store_acquire(store, job->claims.items, job->claims.count, error));
    return job->query.done ? tr_store_select(store, &job->query.filter, &job->rows, error) : TR_OK;
}

static void run_on_worker(uv_work_t *work) {
    tr_player_store *self = work->data;
    self->job.error = (tr_error){0};
    run_requests(&self->requests, &self->job, &self->job.error);
}

/* A row that does not fit the game is still the player's, and must be there to export. */
static void describe_data(tr_player_store *self, const tr_player_row *row, json_t *json) {
    tr_player_data *data = tr_player_data_create(self->slots->cls, row->client_id);
    tr_error problem;
    bool fits = tr_player_store_decode(self, row, data, &problem) == TR_OK;
    json_t *props = fits ? tr_player_data_to_json(data) : tr_json_parse(row->json, strlen(row->json), NULL);
    json_object_set_new(json, "class", tr_json_text(fits ? self->slots->cls->name : row->class_name));
    json_object_set_new(json, "props", props ? props : tr_json_text(row->json));
    if (!fits) json_object_set_new(json, "problem", tr_json_text(problem.message));
    tr_player_data_destroy(data);
}

static void answer_query(tr_player_store *self, tr_store_job *job) {
    json_t *players = job->error.status == TR_OK ? json_array() : NULL;
    for (uint32_t i = 0; players && i < job->rows.count; i++) {
        const tr_player_row *row = &job->rows.items[i];
        json_t *json = json_pack("{s:o, s:o, s:I}", "client", json_sprintf("%" PRIu64, row->client_id), "name",
                                 tr_json_text(row->name), "saved_ms", (json_int_t)row->saved_ms);
        if (job->query.filter.wants_data) describe_data(self, row, json);
        json_array_append_new(players, json);
    }
    job->query.done(job->query.user, players, &job->error);
    job->query = (tr_player_query){0};
    tr_player_rows_free(&job->rows);
}

void tr_store_jobs_fail_queries(tr_player_store *self, const tr_error *error) {
    for (uint32_t i = 0; i < self->queries.count; i++)
        self->queries.items[i].done(self->queries.items[i].user, NULL, error);
    self->queries.count = 0;
}

void tr_player_store_stop_fenced(tr_player_store *self, const tr_error *error) {
    if (atomic_exchange(&self->is_fenced, true)) return;
    tr_log_say(tr_host_log(self->host), TR_LOG_ERROR, "%s. This one stops, and will start from its last checkpoint",
               error->message);
    tr_host_note_failure(self->host);
    tr_host_request_stop(self->host, TR_SHUTDOWN_REASON);
}

static void note_health(tr_player_store *self, const tr_error *error) {
    bool is_up = error->status == TR_OK;
    tr_log *log = tr_host_log(self->host);
    if (error->status == TR_ERR_DENIED) {
        tr_player_store_stop_fenced(self, error);
    } else if (is_up && !self->stats.is_up) {
        tr_log_say(log, TR_LOG_INFO, "the player store answers again");
    } else if (!is_up && self->stats.is_up) {
        tr_log_say(log, TR_LOG_ERROR, "the player store has failed, so logins wait: %s", error->message);
    }
    self->stats.is_up = is_up;
    if (is_up) return;
    self->next_job_ns = uv_hrtime() + RETRY_AFTER_MS * TR_NS_PER_MS;
    tr_store_jobs_fail_queries(self, error);
}

static void finish_claim(tr_player_store *self, tr_claim *claim, bool is_answered) {
    tr_hold *hold = tr_holds_find(self, claim->client_id);
    hold->is_claiming = false;
    if (is_answered) {
        tr_holds_apply_claim(self, hold, claim);
    } else {
        hold->take_over_ns = 0;
        tr_player_row_free(&claim->row);
    }
}

static void on_done(uv_work_t *work, int unused) {
    (void)unused;
    tr_player_store *self = work->data;
    tr_store_job *job = &self->job;
    while (job->releases.count) tr_vector_push(&self->releases, tr_vector_pop(&job->releases));
    for (uint32_t i = 0; i < job->claims.count; i++)
        finish_claim(self, &job->claims.items[i], job->error.status == TR_OK);
    if (job->query.done) answer_query(self, job);
    for (uint32_t i = 0; i < job->wanted.count && !self->is_stopping; i++) {
        tr_host_remove_player(self->host, job->wanted.items[i], TR_CLOSE_REPLACED,
                              "the same client id logged in to another server");
        self->is_wanted = true;
    }
    job->claims.count = job->wanted.count = 0;
    job->is_running = false;
    note_health(self, &job->error);
    if (!self->is_stopping && self->queries.count) tr_store_jobs_advance(self, uv_hrtime());
}

/* The oldest come first, give or take those that were swapped in by a removal. */
static void gather_claims(tr_player_store *self, uint64_t now_ns) {
    for (uint32_t i = 0; i < self->holds.count && self->job.claims.count < CLAIMS_MAX; i++) {
        tr_hold *hold = self->holds.items[i];
        if (hold->state != TR_HOLD_LOADING || now_ns < hold->next_claim_ns) continue;
        hold->is_claiming = true;
        hold->next_claim_ns = now_ns;
        tr_claim claim = {.client_id = hold->client_id,
                          .asks_holder =
                              hold->is_elsewhere && tr_sessions_find(tr_host_net(self->host), hold->client_id),
                          .may_take_over = hold->take_over_ns && now_ns >= hold->take_over_ns};
        tr_vector_push(&self->job.claims, claim);
    }
}

void tr_store_jobs_advance(tr_player_store *self, uint64_t now_ns) {
    tr_store_job *job = &self->job;
    if (job->is_running || now_ns < self->next_job_ns) return;
    job->renews = (self->stats.is_shared || !self->stats.is_up) && now_ns >= self->next_renewal_ns;
    if (job->renews) self->next_renewal_ns = now_ns + RENEW_EVERY_MS * TR_NS_PER_MS;
    while (self->releases.count) tr_vector_push(&job->releases, tr_vector_pop(&self->releases));
    if (self->stats.loading) gather_claims(self, now_ns);
    if (self->queries.count) {
        job->query = self->queries.items[0];
        memmove(self->queries.items, self->queries.items + 1, --self->queries.count * sizeof job->query);
    }
    job->is_running = job->renews || job->releases.count || job->claims.count || job->query.done;
    job->work.data = self;
    if (job->is_running) uv_queue_work(tr_host_loop(self->host), &job->work, run_on_worker, on_done);
}

void tr_player_store_query(tr_player_store *self, tr_player_query query) {
    tr_vector_push(&self->queries, query);
    tr_store_jobs_advance(self, uv_hrtime());
}
