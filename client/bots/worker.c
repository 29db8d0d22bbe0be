/* A worker's loop. It never waits on a socket, nor has epoll watch one: on loopback the sender pays for telling whoever
 * does, and that would be charged to the server under test. It sleeps by the clock, then takes all that has arrived. */
#include "client/bots/worker.h"

#include <time.h>

#include "base/memory.h"
#include "client/bots/shared_meshes.h"
#include "client/bots/verify.h"

enum { PASS_US = 1000, POST_MS = 10, SAMPLES_PER_S = 5, STALL_MS = 100 };

/* Counts of joins, replacements and samples so far, so that each keeps its rate however long a pass takes. */
typedef struct pace {
    uint64_t start_ns, playing_ns, posted_ns;
    uint64_t started, churned, sampled;
    tr_random random;
} pace;

static double seconds_since(uint64_t then_ns, uint64_t now_ns) {
    return (double)(now_ns - then_ns) / 1e9;
}

static void start_new_bots(tr_worker *worker, pace *paced, uint64_t now_ns) {
    if (paced->started == worker->slot_count) return;

    double elapsed_s = seconds_since(paced->start_ns, now_ns);
    uint64_t stop_ns = now_ns + 5 * TR_NS_PER_MS;
    for (; paced->started < worker->slot_count && tr_client_now_ns() < stop_ns; paced->started++) {
        tr_bot_slot *slot = &worker->slots[paced->started];
        if (worker->options->ramp_s * slot->bot.number > elapsed_s * (double)worker->options->count) return;
        tr_bot_slot_fill(slot, TR_BOT_JOINING);
    }
}

static void churn(tr_worker *worker, pace *paced, uint64_t now_ns) {
    if (!paced->playing_ns) paced->playing_ns = now_ns;
    double per_s = worker->options->churn_per_s * worker->slot_count / (double)worker->options->count;
    for (int tries = 0; tries < 16 && (double)paced->churned + 1 <= per_s * seconds_since(paced->playing_ns, now_ns);
         tries++) {
        tr_bot_slot *slot = &worker->slots[tr_random_below(&paced->random, worker->slot_count)];
        if (slot->stage != TR_BOT_PLAYING) continue;
        tr_bot_slot_clear(slot, TR_BOT_CHURNING);
        tr_bot_slot_fill(slot, TR_BOT_CHURNING);
        paced->churned++;
    }
}

/* At random, so that samples do not fall in step with the server's ticks. */
static void sample(tr_worker *worker, pace *paced, uint64_t now_ns) {
    double due = seconds_since(paced->start_ns, now_ns) * SAMPLES_PER_S * worker->slot_count;
    while ((double)paced->sampled < due) {
        tr_bot_slot_sample(&worker->slots[tr_random_below(&paced->random, worker->slot_count)], now_ns);
        paced->sampled++;
    }
}

static void serve_readable(tr_worker *worker) {
    int ready = poll(worker->sockets, worker->slot_count, 0);
    for (uint32_t i = 0; ready > 0 && i < worker->slot_count; i++) {
        if (worker->sockets[i].revents) tr_bot_slot_poll(&worker->slots[i], true, tr_client_now_ns());
    }
}

/* In a pass that has dragged on, sockets are read again first, or the stall would look like a silent server. */
static void serve_due(tr_worker *worker, uint64_t pass_ns) {
    for (uint32_t i = 0; i < worker->slot_count; i++) {
        if (worker->due_ns[i] > pass_ns) continue;
        uint64_t now_ns = tr_client_now_ns();
        bool stalled = now_ns - pass_ns > STALL_MS * TR_NS_PER_MS;
        tr_bot_slot_poll(&worker->slots[i], stalled, now_ns);
    }
}

static uint32_t empty_slots(const tr_bot_counters *counters) {
    return counters->stages[TR_BOT_WAITING] + counters->stages[TR_BOT_FINISHED] + counters->stages[TR_BOT_LOST];
}

static void post(tr_worker *worker, pace *paced, tr_worker_stats *slot, uint64_t now_ns) {
    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    uint64_t *counts = worker->counters.counts, elapsed_us = (now_ns - paced->posted_ns) / 1000;
    counts[TR_COUNTER_WALL_NS] = now_ns - paced->start_ns;
    counts[TR_COUNTER_CPU_NS] = (uint64_t)cpu.tv_sec * TR_NS_PER_S + (uint64_t)cpu.tv_nsec;
    counts[TR_COUNTER_CLIENT_US] += elapsed_us * (worker->slot_count - empty_slots(&worker->counters));
    counts[TR_COUNTER_REPLICA_US] += elapsed_us * worker->replicas;
    paced->posted_ns = now_ns;
    tr_shared_stats_post(slot, &worker->counters);
}

static void sleep_until(uint64_t wake_ns) {
    struct timespec wake = {(time_t)(wake_ns / TR_NS_PER_S), (long)(wake_ns % TR_NS_PER_S)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
}

static void play(tr_worker *worker, pace *paced, uint64_t now_ns) {
    start_new_bots(worker, paced, now_ns);
    if (worker->phase == TR_RUN_PLAYING) churn(worker, paced, now_ns);
    if (worker->behaviour->step) worker->behaviour->step(worker->behaviour->user, now_ns);
}

static void run_passes(tr_worker *worker, tr_shared_stats *shared, uint32_t index) {
    tr_worker_stats *slot = &shared->workers[index];
    pace paced = {.start_ns = tr_client_now_ns(), .random = {worker->options->network.seed + index}};
    paced.posted_ns = paced.start_ns;
    tr_verifier verifier = {0};

    while ((worker->phase = shared->phase) != TR_RUN_LEAVING && !tr_console_interrupted()) {
        uint64_t pass_ns = tr_client_now_ns();
        serve_readable(worker);
        serve_due(worker, pass_ns);
        uint64_t now_ns = tr_client_now_ns();
        sample(worker, &paced, now_ns);
        if (worker->phase < TR_RUN_HOLDING) play(worker, &paced, now_ns);

        bool verified = worker->phase == TR_RUN_VERIFYING && tr_verifier_step(&verifier, worker);
        if (verified || now_ns - paced.posted_ns >= POST_MS * TR_NS_PER_MS) post(worker, &paced, slot, now_ns);
        if (verified) slot->verified = true;
        sleep_until(pass_ns + PASS_US * UINT64_C(1000));
    }
    post(worker, &paced, slot, tr_client_now_ns());
    tr_verifier_free(&verifier);
}

static void worker_destroy(tr_worker *worker) {
    for (uint32_t i = 0; i < worker->slot_count; i++) tr_bot_slot_clear(&worker->slots[i], TR_BOT_FINISHED);
    if (worker->behaviour->end) worker->behaviour->end(worker->behaviour->user);
    if (worker->schema) tr_schema_release(worker->schema);
    tr_bots_release_meshes(worker);
    free(worker->sockets);
    free(worker->due_ns);
    free(worker->slots);
    free(worker);
}

int tr_worker_run(const tr_bots_options *options, const tr_behaviour *behaviour, tr_shared_stats *shared,
                  uint32_t index) {
    tr_error error;
    if (behaviour->begin && behaviour->begin(behaviour->user, options, &error))
        return tr_console_fail("%s", error.message);

    tr_worker *worker = tr_alloc(1, sizeof *worker);
    worker->options = options;
    worker->behaviour = behaviour;
    worker->slot_count = (uint32_t)((options->count - index + shared->worker_count - 1) / shared->worker_count);
    worker->slots = tr_alloc(worker->slot_count, sizeof *worker->slots);
    worker->sockets = tr_alloc(worker->slot_count, sizeof *worker->sockets);
    worker->due_ns = tr_alloc(worker->slot_count, sizeof *worker->due_ns);
    for (uint32_t i = 0; i < worker->slot_count; i++)
        tr_bot_slot_init(&worker->slots[i], worker, index + i * shared->worker_count);

    run_passes(worker, shared, index);
    worker_destroy(worker);
    return TR_EXIT_OK;
}
