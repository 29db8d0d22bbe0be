/* The runner of `troupe bots`, and how a behaviour plugs into it.
 *
 * The first process is the coordinator: it keeps time, talks to the admin API and writes the report. It forks one
 * worker for each of --processes, and a worker runs its share of the bots on one thread. A behaviour says what those
 * bots do. */
#pragma once

#include "base/random.h"
#include "client/bots/counters.h"
#include "client/common/drivers.h"
#include "client/common/options.h"

typedef struct tr_bots_options {
    const char *data_dir, *world, *script, *html_path, *steps_path;
    const tr_custom_step *const *steps; /* NULL, or a list that ends with NULL */
    uint64_t count, processes;
    uint64_t first_client_id; /* 0 gives each new player a fresh one */
    double seconds;           /* below 0: until interrupted, or until every behaviour has ended */
    double warmup_s, ramp_s, churn_per_s;
    tr_transport_kind transport;
    tr_network_flags network;
    bool verify, json, progress, rejoin, still, predict;
    tr_words requirements, presses, calls;
} tr_bots_options;

typedef struct tr_worker tr_worker;

/* One slot in the run. With churn, a series of clients fill it. */
typedef struct tr_bot {
    uint32_t number;   /* from 0, across all processes */
    tr_client *client; /* NULL while the slot is empty */
    tr_random random;  /* seeded by --seed and the number */
    void *user;        /* the behaviour's */
    tr_worker *worker;
} tr_bot;

/* Only `create` is required. All of them run in a worker's process. */
typedef struct tr_behaviour {
    void *user;
    /* Just after the fork. An error fails the run. */
    tr_status (*begin)(void *user, const tr_bots_options *options, tr_error *error);
    /* Adds events and a user to the options, and calls tr_bot_create_client. The worker polls that client. */
    tr_client *(*create)(void *user, tr_bot *bot, tr_client_options *options, tr_error *error);
    /* Once for each client, when it is first ready. */
    void (*start)(void *user, tr_bot *bot);
    /* Once for each client that was created, just before the worker destroys it. */
    void (*stop)(void *user, tr_bot *bot);
    /* After each pass over the bots, about once a millisecond, except during verification. It must not block. */
    void (*step)(void *user, uint64_t now_ns);
    void (*end)(void *user);
} tr_behaviour;

/* For behaviours. */

/* tr_client_create, over the transport that the run uses. */
tr_client *tr_bot_create_client(const tr_bot *bot, const tr_client_options *options, tr_error *error);
/* The bot has done its part, and leaves. With --verify it stays until the end, to be checked. */
void tr_bot_finish(tr_bot *bot);
/* Fails the run, and lists the text in the report. */
void tr_bot_fail(tr_bot *bot, const char *format, ...) TR_PRINTF(2, 3);
/* Counts a call. `latency_ns` is from the call to its reply, or 0 if it has none. */
void tr_bot_count_call(tr_bot *bot, tr_status status, uint64_t latency_ns);
/* After using the client outside its own events, so that a call leaves now and not with the next input. */
void tr_bot_wake(tr_bot *bot);

/* Wanders, presses and calls, as the options say. */
const tr_behaviour *tr_native_behaviour(void);

/* Returns TR_FLAGS_PARSED, or the status to exit with. `argv[0]` is "bots". */
int tr_bots_parse(tr_bots_options *options, int argc, char **argv);
/* The whole run and its report. Returns the exit status, in the first process only. */
int tr_bots_run(const tr_bots_options *options, const tr_behaviour *behaviour);
