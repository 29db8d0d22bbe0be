/* What a world asks of its host, as the host sees it. A world only queues jobs, since worlds may tick side by side.
 * Between ticks the host takes them, has them done, and hands each outcome back as a command.
 *
 * A job that has been taken belongs to the host and points into no world, so it may go to any thread and outlive its
 * world. */
#pragma once

#include <stdatomic.h>
#include <troupe/jobs.h>

#include "base/export.h"
#include "base/memory.h"
#include "server/world/instance.h"

typedef enum tr_job_kind { TR_JOB_HTTP, TR_JOB_FUNCTION, TR_JOB_MESSAGE, TR_JOB_OPEN } tr_job_kind;

/* Each has its own bound, so that a backend which is down holds up no message. */
typedef enum tr_job_queue { TR_QUEUE_WORK, TR_QUEUE_MESSAGES, TR_QUEUE_WORLDS, TR_QUEUE_COUNT } tr_job_queue;

enum { TR_FAILURE_COUNT = TR_FAILURE_ENDED + 1, TR_PARTY_MAX = 1024, TR_OPEN_TIMEOUT_USUAL_S = 30 };

/* A message may be answered by another. So many turns of that happen between two ticks, and the rest waits. */
enum { TR_MESSAGE_ROUNDS_MAX = 4 };

typedef struct tr_http_job {
    tr_string method, url, body;
    tr_string label;           /* the method and the host: all of a request that may be logged */
    TR_VECTOR(char *) headers; /* "Name: value" */
    bool has_body;
    uint32_t response_bytes_max;
    tr_http_response response;
} tr_http_job;

typedef struct tr_message_job {
    tr_string topic; /* empty if it is for a player */
    uint64_t client_id;
    tr_name function;
    tr_value value; /* owned. It has no type if the player is only to be found */
} tr_message_job;

typedef struct tr_party_member {
    uint64_t client_id;
    bool is_admitted;
} tr_party_member;

/* To open a world, or to find it open, and to move a party there. */
typedef struct tr_open_job {
    bool must_be_open;
    tr_string name, level; /* empty for a new name, and for the daemon's level */
    tr_instance instance;
    TR_VECTOR(tr_party_member) party;
    tr_string options;
} tr_open_job;

typedef struct tr_job {
    tr_job_kind kind;
    uint64_t number; /* 0 if its world does not wait for it */
    uint64_t timeout_ns;
    uint32_t size; /* about what it holds, in bytes */
    atomic_bool is_abandoned;

    tr_error error; /* only its message counts */
    tr_failure failure;
    tr_value answer; /* owned. It has no type if nobody wants it */

    union {
        tr_http_job http;
        tr_frame frame; /* of the function to run */
        tr_message_job message;
        tr_open_job open;
    };
} tr_job;

typedef TR_VECTOR(tr_job *) tr_job_list;

/* Between ticks */

/* Appends those of a queue to `taken`, oldest first. Gives how many were refused for want of room since the last time.
 */
TR_INTERNAL uint32_t tr_world_take_jobs(tr_world *world, tr_job_queue queue, tr_job_list *taken);
/* False once it has ended or been cancelled. */
TR_INTERNAL bool tr_world_awaits_job(const tr_world *world, uint64_t number);
/* For a message or an opening: fails it if the object that asked for it has ended, and has been told so. */
TR_INTERNAL void tr_job_fail_if_withdrawn(tr_job *job, const tr_world *from);
/* Runs its `then` with the job's outcome, if the world still waits. */
TR_INTERNAL void tr_world_finish_job(tr_world *world, tr_job *job);
/* The same with a failure. It reads only what never changes in a job, so another thread may still be at work on it. */
TR_INTERNAL void tr_world_fail_job(tr_world *world, const tr_job *job, tr_failure failure, const char *cause);
TR_INTERNAL void tr_world_time_out_job(tr_world *world, const tr_job *job);

/* The one of `worlds` that holds the player, or NULL. */
TR_INTERNAL tr_world *tr_worlds_find_player(tr_world *const *worlds, uint32_t count, uint64_t client_id);
/* Delivers a message of `from` to those of `worlds` that it is for, and finishes it. */
TR_INTERNAL void tr_message_deliver(tr_job *job, tr_world *from, tr_world *const *worlds, uint32_t count);

/* Asks `to` about each of the party who is a player of one of the other `worlds`, unless it has said yes before. Gives
 * TR_ERR_FULL while some login is deferred, or a member waits for its jobs: ask again in a later tick. Another error
 * has failed the job. */
TR_INTERNAL tr_status tr_party_admit(tr_job *job, tr_world *to, tr_world *const *worlds, uint32_t count);
TR_INTERNAL void tr_open_job_set_answer(tr_job *job, const tr_world *world, bool was_open);
/* For a party whose world has closed meanwhile. */
TR_INTERNAL void tr_party_forget_admissions(tr_open_job *open);
/* Once is enough for each. */
TR_INTERNAL void tr_party_add(tr_open_job *open, uint64_t client_id);

/* Any thread */

TR_INTERNAL tr_job *tr_job_create(tr_job_kind kind);
TR_INTERNAL void tr_job_fail(tr_job *job, tr_failure failure, const char *format, ...) TR_PRINTF(3, 4);
TR_INTERNAL void tr_job_destroy(tr_job *job);
/* Runs a TR_JOB_FUNCTION on this thread. */
TR_INTERNAL void tr_job_run_function(tr_job *job);
/* Adds a header to a request's response. */
TR_INTERNAL void tr_http_job_add_header(tr_job *job, const char *name, const char *value);
/* Appends to its body. False, with the job failed, if that grows too large. */
TR_INTERNAL bool tr_http_job_add_body(tr_job *job, const char *bytes, size_t size);
/* Once the response's status and body are in place: decides the outcome, and reads the answer. */
TR_INTERNAL void tr_http_job_conclude(tr_job *job);
