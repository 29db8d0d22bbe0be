/* A crew's loop. It never waits on a socket, nor has epoll watch one: on loopback the sender pays for telling whoever
 * does, and that would be charged to the server under test. It sleeps by the clock, then takes all that has arrived. */
#include "client/bots/worker.h"

#include <time.h>

#include "base/memory.h"
#include "client/bots/verify.h"

enum { PASS_US = 1000, POST_MS = 10, SAMPLES_PER_S = 5, STALL_MS = 100 };

/* How many of each chore have been done, so that each keeps its rate however the passes fall. */
typedef struct pace {
    uint64_t start_ns, playing_ns, posted_ns;
    uint64_t seated, churned, sampled;
    tr_random random;
} pace;

static double seconds_since(uint64_t then_ns, uint64_t now_ns) {
    return (double)(now_ns - then_ns) / 1e9;
}

static void seat_newcomers(tr_crew *crew, pace *paced, uint64_t now_ns) {
    if (paced->seated == crew->seat_count) return;

    double elapsed_s = seconds_since(paced->start_ns, now_ns);
    uint64_t stop_ns = now_ns + 5 * TR_NS_PER_MS;
    for (; paced->seated < crew->seat_count && tr_client_now_ns() < stop_ns; paced->seated++) {
        tr_seat *seat = &crew->seats[paced->seated];
        if (crew->options->ramp_s * seat->bot.number > elapsed_s * (double)crew->options->count) return;
        tr_seat_fill(seat, TR_BOT_JOINING);
    }
}

static void churn(tr_crew *crew, pace *paced, uint64_t now_ns) {
    if (!paced->playing_ns) paced->playing_ns = now_ns;
    double per_s = crew->options->churn_per_s * crew->seat_count / (double)crew->options->count;
    for (int tries = 0; tries < 16 && (double)paced->churned + 1 <= per_s * seconds_since(paced->playing_ns, now_ns);
         tries++) {
        tr_seat *seat = &crew->seats[tr_random_below(&paced->random, crew->seat_count)];
        if (seat->stage != TR_BOT_PLAYING) continue;
        tr_seat_vacate(seat, TR_BOT_CHURNING);
        tr_seat_fill(seat, TR_BOT_CHURNING);
        paced->churned++;
    }
}

/* At random, so that samples do not fall in step with the server's ticks. */
static void sample(tr_crew *crew, pace *paced, uint64_t now_ns) {
    double due = seconds_since(paced->start_ns, now_ns) * SAMPLES_PER_S * crew->seat_count;
    while ((double)paced->sampled < due) {
        tr_seat_sample(&crew->seats[tr_random_below(&paced->random, crew->seat_count)], now_ns);
        paced->sampled++;
    }
}

static void serve_readable(tr_crew *crew) {
    int ready = poll(crew->sockets, crew->seat_count, 0);
    for (uint32_t i = 0; ready > 0 && i < crew->seat_count; i++) {
        if (crew->sockets[i].revents) tr_seat_serve(&crew->seats[i], true, tr_client_now_ns());
    }
}

/* In a pass that has dragged on, sockets are read again first, or the stall would look like a silent server. */
static void serve_due(tr_crew *crew, uint64_t pass_ns) {
    for (uint32_t i = 0; i < crew->seat_count; i++) {
        if (crew->due_ns[i] > pass_ns) continue;
        uint64_t now_ns = tr_client_now_ns();
        bool stalled = now_ns - pass_ns > STALL_MS * TR_NS_PER_MS;
        tr_seat_serve(&crew->seats[i], stalled, now_ns);
    }
}

static uint32_t empty_seats(const tr_tally *tally) {
    return tally->stages[TR_BOT_WAITING] + tally->stages[TR_BOT_FINISHED] + tally->stages[TR_BOT_LOST];
}

static void post(tr_crew *crew, pace *paced, tr_board_slot *slot, uint64_t now_ns) {
    struct timespec cpu;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &cpu);
    uint64_t *counters = crew->tally.counters, elapsed_us = (now_ns - paced->posted_ns) / 1000;
    counters[TR_TALLY_WALL_NS] = now_ns - paced->start_ns;
    counters[TR_TALLY_CPU_NS] = (uint64_t)cpu.tv_sec * TR_NS_PER_S + (uint64_t)cpu.tv_nsec;
    counters[TR_TALLY_CLIENT_US] += elapsed_us * (crew->seat_count - empty_seats(&crew->tally));
    counters[TR_TALLY_REPLICA_US] += elapsed_us * crew->replicas;
    paced->posted_ns = now_ns;
    tr_board_post(slot, &crew->tally);
}

static void sleep_until(uint64_t wake_ns) {
    struct timespec wake = {(time_t)(wake_ns / TR_NS_PER_S), (long)(wake_ns % TR_NS_PER_S)};
    clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wake, NULL);
}

static void play(tr_crew *crew, pace *paced, uint64_t now_ns) {
    seat_newcomers(crew, paced, now_ns);
    if (crew->phase == TR_RUN_PLAYING) churn(crew, paced, now_ns);
    if (crew->behaviour->step) crew->behaviour->step(crew->behaviour->user, now_ns);
}

static void run_passes(tr_crew *crew, tr_board *board, uint32_t index) {
    tr_board_slot *slot = &board->slots[index];
    pace paced = {.start_ns = tr_client_now_ns(), .random = {crew->options->network.seed + index}};
    paced.posted_ns = paced.start_ns;
    tr_verifier verifier = {0};

    while ((crew->phase = board->phase) != TR_RUN_LEAVING && !tr_console_interrupted()) {
        uint64_t pass_ns = tr_client_now_ns();
        serve_readable(crew);
        serve_due(crew, pass_ns);
        uint64_t now_ns = tr_client_now_ns();
        sample(crew, &paced, now_ns);
        if (crew->phase < TR_RUN_HOLDING) play(crew, &paced, now_ns);

        bool verified = crew->phase == TR_RUN_VERIFYING && tr_verifier_step(&verifier, crew);
        if (verified || now_ns - paced.posted_ns >= POST_MS * TR_NS_PER_MS) post(crew, &paced, slot, now_ns);
        if (verified) slot->verified = true;
        sleep_until(pass_ns + PASS_US * UINT64_C(1000));
    }
    post(crew, &paced, slot, tr_client_now_ns());
    tr_verifier_free(&verifier);
}

static void disband(tr_crew *crew) {
    for (uint32_t i = 0; i < crew->seat_count; i++) tr_seat_vacate(&crew->seats[i], TR_BOT_FINISHED);
    if (crew->behaviour->end) crew->behaviour->end(crew->behaviour->user);
    if (crew->schema) tr_schema_release(crew->schema);
    free(crew->sockets);
    free(crew->due_ns);
    free(crew->seats);
    free(crew);
}

int tr_crew_run(const tr_bots_options *options, const tr_behaviour *behaviour, tr_board *board, uint32_t index) {
    tr_error error;
    if (behaviour->begin && behaviour->begin(behaviour->user, options, &error))
        return tr_console_fail("%s", error.message);

    tr_crew *crew = tr_alloc(1, sizeof *crew);
    crew->options = options;
    crew->behaviour = behaviour;
    crew->seat_count = (uint32_t)((options->count - index + board->slot_count - 1) / board->slot_count);
    crew->seats = tr_alloc(crew->seat_count, sizeof *crew->seats);
    crew->sockets = tr_alloc(crew->seat_count, sizeof *crew->sockets);
    crew->due_ns = tr_alloc(crew->seat_count, sizeof *crew->due_ns);
    for (uint32_t i = 0; i < crew->seat_count; i++) tr_seat_init(&crew->seats[i], crew, index + i * board->slot_count);

    run_passes(crew, board, index);
    disband(crew);
    return TR_EXIT_OK;
}
