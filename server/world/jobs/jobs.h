/* A world's side of its jobs: those that the host has yet to take, who waits for each, and who subscribes to what. */
#pragma once

#include "base/string_map.h"
#include "server/world/jobs/job.h"
#include "server/world/player.h"

enum { TR_JOBS_MAX = 4096, TR_JOB_BYTES_MAX = 1 << 20, TR_QUEUE_BYTES_MAX = 16 << 20 };

/* More than a job's usual timeout, and less than an opening's. */
enum { TR_PLAYER_HOLD_MAX_S = 15 };

/* Who waits for a job. */
typedef struct tr_job_waiter {
    uint64_t number;
    tr_job_queue queue;
    tr_ref object;
    const tr_function *then; /* or NULL */
    tr_value context;        /* owned. It has no type if there is none */
    bool is_lost;            /* its job did not come back with the save */
    tr_name ticket;          /* if `then` resumes a graph */
    bool holds_player;       /* the one that owned `object` at the start, whose logout or move waits */
    uint64_t client_id;
} tr_job_waiter;

typedef struct tr_outbox {
    tr_job_list jobs;
    uint32_t bytes, refused;
    uint32_t awaited; /* taken or not */
} tr_outbox;

typedef struct tr_subscription {
    tr_ref object;
    const tr_function *function;
} tr_subscription;

typedef struct tr_message_topic {
    char *name;
    TR_VECTOR(tr_subscription) subscriptions; /* oldest first. Those that have ended stay until a sweep */
} tr_message_topic;

/* What a graph goes on with. */
typedef struct tr_graph_outcome {
    const tr_http_response *response;
    tr_value answer;
} tr_graph_outcome;

/* Zeroed is empty. */
typedef struct tr_jobs {
    tr_outbox outboxes[TR_QUEUE_COUNT];
    TR_VECTOR(tr_job_waiter) waiters;
    tr_u64_map by_number;                        /* into `waiters` */
    tr_u64_map count_by_object, count_by_player; /* of the waiters that have a `then` */
    const tr_job *arriving;                      /* a message of this world, while its recipient runs */
    uint64_t last_number;
    tr_graph_outcome resuming;

    tr_string_map topics; /* of tr_message_topic */
    uint32_t subscription_count, count_after_sweep;
    bool is_delivering;
} tr_jobs;

/* jobs.c */

tr_value tr_value_create(const tr_type *type, const void *copy_of);
void tr_value_free(tr_value *value);
/* Refuses one that has no type or data, or that cannot leave its world. `what` names it in the error. */
tr_status tr_value_check_portable(tr_value value, const char *what, tr_error *error);
/* Of its MessagePack, which stands for the memory that it takes. */
uint32_t tr_value_encoded_size(tr_value value);

tr_status tr_job_set_timeout(tr_job *job, float timeout_s, tr_error *error);

/* Checks that `then` is a function of `cls` that takes an `outcome`, perhaps an answer, and last a `context` unless
 * that is NULL. Gives the answer's parameter, or NULL. */
tr_status tr_then_check(const tr_class *cls, const tr_function *then, const tr_type *outcome, const tr_type *context,
                        const tr_property **answer, tr_error *error);
/* Checks `then`, which may be NULL, and has the job make room for the answer that it takes. That must be a `gives`,
 * unless this is NULL. */
tr_status tr_job_prepare_answer(tr_job *job, const void *self, const tr_function *then, tr_value context,
                                const tr_type *gives, tr_error *error);
/* Queues a job and takes it over, unless it fails. Of `waiter`, it reads `then`, `context` and `ticket`. `id` may be
 * NULL. */
tr_status tr_job_submit(const void *self, tr_job *job, tr_job_waiter waiter, tr_job_id *id, tr_error *error);
/* The end of each function that starts a job: after an error, it logs that and destroys the job. */
tr_status tr_job_report(const char *function, const void *self, tr_job *job, tr_status status, const tr_error *error);

void tr_jobs_add_waiter(tr_jobs *jobs, tr_job_waiter waiter);
void tr_jobs_enqueue(tr_jobs *jobs, tr_job *job);
/* For a world that was just restored: fails, oldest first, each job that was under way in its save. */
void tr_jobs_fail_lost(tr_world *world);
/* For an actor or a component that is ending: each `then` that it or a component of it waits with runs now, and none
 * of those can start another. It is called before the end events, and as `is_last` after them. */
void tr_jobs_end_for(const void *object, bool is_last);
/* Whether a logout or a move must wait for the player's jobs. Ask in every tick: it says yes for TR_PLAYER_HOLD_MAX_S
 * at most. */
bool tr_jobs_hold_player(const tr_world *world, tr_player *player);
/* Calls `then` with an outcome. `answer` may be empty. */
void tr_job_waiter_call(tr_world *world, const tr_job_waiter *waiter, tr_http_response *outcome, tr_value answer);
void tr_jobs_free(tr_jobs *jobs);

/* http_request.c */

/* `text_type` is the Content-Type of a `text`, unless the headers give one. */
tr_status tr_http_job_fill(tr_job *job, const tr_http_request *request, const tr_links *links, const char *text_type,
                           tr_error *error);

/* messages.c */

/* Calls a function that takes a message. */
tr_status tr_message_call(tr_object *object, const tr_function *function, const tr_value *message, tr_error *error);
/* For a player who moves on before its connection has arrived: the Client RPCs that carry messages go along. */
void tr_player_take_held_messages(tr_player *player, tr_held_calls *messages);
void tr_player_give_held_messages(tr_player *player, const tr_player_controller *controller, tr_held_calls *messages);
void tr_held_messages_free(tr_held_calls *messages);

/* topics.c */

tr_status tr_topic_check(const char *topic, tr_error *error);
void tr_topics_add(tr_world *world, const char *topic, tr_subscription subscription);
/* Calls the subscribers of that world, if it has any. */
void tr_topics_deliver(tr_world *world, const tr_message_job *message);
void tr_topics_free(tr_jobs *jobs);

/* Whether it takes just one input, of that type. With NULL, any struct that can be a message will do. */
bool tr_function_takes_message(const tr_function *function, const tr_type *type);
