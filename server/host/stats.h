/* What an operator can read about a daemon. Counters only rise, whoever comes and goes. */
#pragma once

#include "server/host/sessions.h"
#include "server/host/web/web.h"
#include "server/world/jobs/job.h"

typedef enum tr_phase {
    TR_PHASE_RECEIVE, /* read, open and parse datagrams, also between ticks */
    TR_PHASE_LOGIN,
    TR_PHASE_CALLS, /* RPCs and inputs */
    TR_PHASE_SIMULATE,
    TR_PHASE_PUBLISH,
    TR_PHASE_INTEREST,
    TR_PHASE_WRITE, /* schedule, encode and seal */
    TR_PHASE_SEND,
    TR_PHASE_SERVICES,
    TR_PHASE_COUNT,
} tr_phase;

const char *tr_phase_name(tr_phase phase);

enum { TR_TICK_BUCKETS = 11, TR_CLOSE_CODES = 32 };

/* The upper bound of each bucket but the last, which has none. */
extern const uint64_t tr_tick_bucket_ns[TR_TICK_BUCKETS - 1];

/* Wall time. */
typedef struct tr_tick_stats {
    uint64_t count, overruns, skipped; /* an overrun is a tick that took longer than its period */
    uint64_t shed;                     /* those in which only some clients were written to, so as to keep up */
    uint64_t total_ns, last_ns, longest_ns;
    uint64_t last_late_ns; /* how long after its time the last began */
    uint64_t phase_ns[TR_PHASE_COUNT], last_phase_ns[TR_PHASE_COUNT];
    uint64_t buckets[TR_TICK_BUCKETS]; /* each tick counts in one */
} tr_tick_stats;

typedef struct tr_link_totals {
    uint64_t packets_delivered, packets_lost, fragments_resent, unreliable_dropped, duplicates, malformed;
} tr_link_totals;

/* Of HTTP requests, or of functions on workers. */
typedef struct tr_job_counters {
    uint64_t ended[TR_FAILURE_COUNT]; /* by tr_failure */
    uint64_t cancelled;
    uint64_t total_ns;  /* that those which ended took */
    uint32_t under_way; /* not a counter */
} tr_job_counters;

const char *tr_job_result_name(tr_failure failure);

/* The CPU time that the calling thread has used. */
uint64_t tr_thread_cpu_ns(void);

/* What the daemon counts as it goes. */
typedef struct tr_counters {
    tr_tick_stats ticks;
    uint64_t logins, moves, reloads, reloads_refused;
    uint64_t saves, saves_failed, replays_failed;
    tr_job_counters http, functions;
    uint64_t jobs_refused, messages, messages_refused, messages_undelivered;
    uint64_t instances_opened, instances_closed, opens_failed;
    uint64_t closes[TR_CLOSE_CODES]; /* by tr_close_code */
    tr_link_totals links;            /* these two hold only what has gone, until they are gathered */
    tr_authority_stats authorities;
} tr_counters;

typedef struct tr_host_stats {
    tr_counters counters;
    tr_sessions_stats net;
    tr_web_stats web;
    tr_udp_backlog backlog;
    uint64_t actors, log_lines_dropped;
    uint64_t rtt_mean_ns, rtt_max_ns;
} tr_host_stats;

void tr_link_totals_add(tr_link_totals *totals, const tr_link_stats *stats);
/* Adds the counters, and leaves `objects` and `dormant` alone. */
void tr_authority_totals_add(tr_authority_stats *totals, const tr_authority_stats *stats);
/* `phase_ns` is what each phase took. */
void tr_tick_stats_add(tr_tick_stats *stats, const uint64_t phase_ns[TR_PHASE_COUNT], uint64_t period_ns);
