/* The loop's side: it takes jobs from worlds, keeps their deadlines, and gives each outcome to its world. */
#include "server/services/jobs/jobs.h"

#include <sys/eventfd.h>
#include <unistd.h>

#include "base/u64_map.h"
#include "server/services/jobs/workers.h"

enum { BYTES_MAX = 256 << 20 };

/* Outcomes run game code. Those that do not fit into this time wait until the loop has had its turn. */
static const uint64_t DELIVERY_SLICE_NS = 2 * TR_NS_PER_MS;

/* A job stays here until the workers have handed it back, even if its world has been told of a timeout. So the bounds
 * hold for functions that never return, too. */
typedef struct pending_job {
    tr_job *job;
    tr_hosted_world *hosted; /* NULL once it has closed */
    uint64_t began_ns;
    bool is_back; /* and waits for a world that is hidden */
} pending_job;

typedef struct job_service {
    tr_host *host;
    tr_workers *workers;
    int wakeup; /* an eventfd */
    uv_poll_t poll;
    TR_VECTOR(pending_job) pending;
    tr_u64_map by_job; /* into `pending`, by address */
    uint64_t bytes;
    tr_job_list taken; /* scratch */
} job_service;

static tr_job_counters *counters_of(const job_service *self, const tr_job *job) {
    tr_counters *counters = tr_host_counters(self->host);
    return job->kind == TR_JOB_HTTP ? &counters->http : &counters->functions;
}

static void start_job(job_service *self, tr_hosted_world *hosted, tr_job *job) {
    tr_job_counters *counters = counters_of(self, job);
    bool has_room =
        counters->under_way < tr_host_settings(self->host)->jobs.queue && self->bytes + job->size <= BYTES_MAX;
    if (!tr_world_awaits_job(hosted->world, job->number)) {
        counters->cancelled++;
        tr_job_destroy(job);
    } else if (has_room && tr_workers_add(self->workers, job)) {
        tr_u64_map_put(&self->by_job, (uintptr_t)job, self->pending.count);
        tr_vector_push(&self->pending, (pending_job){job, hosted, uv_hrtime(), false});
        self->bytes += job->size;
        counters->under_way++;
    } else {
        counters->ended[TR_FAILURE_BUSY]++;
        tr_world_fail_job(hosted->world, job, TR_FAILURE_BUSY,
                          has_room ? "no thread can be started" : "too many are under way; see jobs.queue");
        tr_job_destroy(job);
    }
}

static void start_jobs_of(job_service *self, tr_hosted_world *hosted) {
    tr_host_counters(self->host)->jobs_refused += tr_world_take_jobs(hosted->world, TR_QUEUE_WORK, &self->taken);
    for (uint32_t i = 0; i < self->taken.count; i++) start_job(self, hosted, self->taken.items[i]);
    if (self->taken.count) tr_workers_wake(self->workers);
    self->taken.count = 0;
}

static void start_jobs(job_service *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) start_jobs_of(self, worlds->items[i]);
}

static void count_end(const job_service *self, const pending_job *pending, tr_failure failure) {
    tr_job_counters *counters = counters_of(self, pending->job);
    counters->ended[failure]++;
    counters->total_ns += uv_hrtime() - pending->began_ns;
}

/* One that is hidden may have had its last save, so its code must not run unless it opens again. */
static bool is_held_back(const pending_job *pending) {
    return pending->hosted && pending->hosted->is_hidden;
}

static void finish(job_service *self, tr_job *job) {
    uint32_t index =
        tr_u64_map_swap_remove(&self->by_job, (uintptr_t)job, (uintptr_t)tr_vector_last(&self->pending).job);
    pending_job pending = self->pending.items[index];
    tr_vector_swap_remove(&self->pending, index);
    self->bytes -= job->size;
    counters_of(self, job)->under_way--;
    if (!job->is_abandoned) {
        count_end(self, &pending, job->failure);
        if (pending.hosted) tr_world_finish_job(pending.hosted->world, job);
    }
    tr_job_destroy(job);
}

static bool take_back(job_service *self, uint64_t wait_ns) {
    tr_job *job = tr_workers_take_back(self->workers, wait_ns);
    if (!job) return false;
    pending_job *pending = &self->pending.items[tr_u64_map_get(&self->by_job, (uintptr_t)job)];
    pending->is_back = true;
    if (!is_held_back(pending)) finish(self, job);
    return true;
}

static void deliver_outcomes(job_service *self) {
    eventfd_read(self->wakeup, &(eventfd_t){0});
    uint64_t end_ns = uv_hrtime() + DELIVERY_SLICE_NS;
    while (uv_hrtime() < end_ns) {
        if (!take_back(self, 0)) return;
    }
    eventfd_write(self->wakeup, 1);
}

static void on_jobs_ended(uv_poll_t *poll, int status, int events) {
    (void)status, (void)events;
    deliver_outcomes(poll->data);
}

/* Gives whether it has just been abandoned. */
static bool abandon_if_unwanted(const job_service *self, const pending_job *pending, uint64_t now_ns) {
    tr_job *job = pending->job;
    if (job->is_abandoned) return false;
    if (pending->hosted && !tr_world_awaits_job(pending->hosted->world, job->number)) {
        counters_of(self, job)->cancelled++;
    } else if (tr_elapsed(pending->began_ns, now_ns) >= job->timeout_ns) {
        count_end(self, pending, TR_FAILURE_TIMED_OUT);
        if (pending->hosted) tr_world_time_out_job(pending->hosted->world, job);
    } else {
        return false;
    }
    job->is_abandoned = true;
    return true;
}

static void review_pending(job_service *self) {
    uint64_t now_ns = uv_hrtime();
    bool has_abandoned = false;
    for (uint32_t i = self->pending.count; i-- > 0;) {
        const pending_job *pending = &self->pending.items[i];
        if (is_held_back(pending)) continue;
        if (pending->is_back) {
            finish(self, pending->job);
        } else {
            has_abandoned |= abandon_if_unwanted(self, pending, now_ns);
        }
    }
    if (has_abandoned) tr_workers_wake(self->workers);
}

static void after_tick(void *state) {
    job_service *self = state;
    start_jobs(self);
    if (self->pending.count) review_pending(self);
}

/* Its jobs go on, since one may be the report of a match that has just ended. */
static void world_ended(void *state, tr_hosted_world *hosted) {
    job_service *self = state;
    start_jobs_of(self, hosted);
    for (uint32_t i = 0; i < self->pending.count; i++) {
        if (self->pending.items[i].hosted == hosted) self->pending.items[i].hosted = NULL;
    }
}

static tr_status check(tr_host *host, tr_error *error) {
    const char *ca_file = tr_host_settings(host)->jobs.ca_file;
    if (!*ca_file || access(ca_file, R_OK) == 0) return TR_OK;
    return tr_fail(error, TR_ERR_IO, "jobs.ca_file: cannot read %s: %m", ca_file);
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    if (check(host, error) != TR_OK) return TR_ERR_IO;
    int wakeup = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
    if (wakeup < 0) return tr_fail(error, TR_ERR_IO, "cannot make an eventfd for jobs: %m");
    job_service *self = tr_alloc(1, sizeof *self);
    *self = (job_service){.host = host, .wakeup = wakeup, .poll.data = self};
    uv_poll_init(tr_host_loop(host), &self->poll, wakeup);
    uv_poll_start(&self->poll, UV_READABLE, on_jobs_ended);
    self->workers = tr_workers_create(tr_host_settings(host), wakeup);
    *state = self;
    return TR_OK;
}

static uint32_t count_awaited(const job_service *self) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < self->pending.count; i++)
        count += !self->pending.items[i].is_back && !self->pending.items[i].job->is_abandoned;
    return count;
}

/* Ticks have ended, so this may block. A start that failed sends nothing. */
static void let_jobs_end(job_service *self) {
    if (!tr_host_counters(self->host)->ticks.count) return;
    uint64_t end_ns = uv_hrtime() + tr_host_settings(self->host)->jobs.stop_wait * TR_NS_PER_S;
    while (uv_hrtime() < end_ns) {
        after_tick(self);
        if (!count_awaited(self)) return;
        take_back(self, DELIVERY_SLICE_NS);
        deliver_outcomes(self);
    }
}

static void on_closed(uv_handle_t *poll) {
    job_service *self = poll->data;
    tr_vector_free(&self->pending);
    tr_vector_free(&self->taken);
    tr_u64_map_free(&self->by_job);
    free(self);
}

static void stop(void *state) {
    job_service *self = state;
    tr_log *log = tr_host_log(self->host);
    let_jobs_end(self);
    if (count_awaited(self)) tr_log_say(log, TR_LOG_WARNING, "gave up on %u requests and jobs", count_awaited(self));
    for (uint32_t i = 0; i < self->pending.count; i++) {
        self->pending.items[i].job->is_abandoned = true;
        if (self->pending.items[i].is_back) tr_job_destroy(self->pending.items[i].job);
    }
    uv_close((uv_handle_t *)&self->poll, on_closed);
    if (tr_workers_destroy(self->workers)) {
        close(self->wakeup);
    } else {
        tr_log_say(log, TR_LOG_WARNING, "a job is still running; a long one should ask tr_job_is_abandoned");
    }
}

const tr_service tr_jobs_service = {
    .check = check,
    .start = start,
    .world_ended = world_ended,
    .after_tick = after_tick,
    .stop = stop,
};
