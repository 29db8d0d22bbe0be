/* Work off the tick: HTTP requests, functions on worker threads, and Server RPCs that answer later. docs/game/jobs.md
 * has examples.
 *
 * Whatever starts a job names `then`, a reflected function of `self`, which is an actor or a component:
 *
 *     void Shop_Paid(Shop *self, const tr_http_response *response, const Receipt *answer, const Order *context);
 *
 * It takes the outcome; then the answer, if it wants one; and last the context, if one was given. Unless the start was
 * refused or the job is cancelled, it runs exactly once, as a command of its world. A player's logout or move waits up
 * to 15 s for the jobs of what that player owns. If `self` ends first all the same, `then` runs at that moment, with
 * the failure Ended. A save holds who waits, and the context, but not the job: in a restored world, each job that was
 * under way fails with Restarted. */
#pragma once

#include <troupe/thunk.h>
#include <troupe/world.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/* What TR_VALUE calls. */
static inline tr_value tr_value_of(const tr_type *type, const void *data) {
    tr_value value = {type, (void *)data};
    return value;
}

/* A reflected struct as an argument, which is copied: TR_VALUE(Order, &order). The compiler checks the pointer. */
#define TR_VALUE(Struct, ...) tr_value_of(TR_TYPE(Struct), 1 ? (__VA_ARGS__) : (const Struct *)0)

/** Why a job failed. */
TENUM()
typedef enum tr_failure {
    TR_FAILURE_NONE TMETA(Name = "None"),
    /** It may or may not have taken effect. */
    TR_FAILURE_TIMED_OUT TMETA(Name = "TimedOut"),
    /** The daemon stopped or crashed meanwhile. It may or may not have taken effect. */
    TR_FAILURE_RESTARTED TMETA(Name = "Restarted"),
    /** The daemon was at a limit, and did not begin it. */
    TR_FAILURE_BUSY TMETA(Name = "Busy"),
    /** The server could not be reached or trusted, or the connection broke. */
    TR_FAILURE_NETWORK TMETA(Name = "Network"),
    /** A status other than 2xx, an error from the job's function, or a no from a game mode. */
    TR_FAILURE_REFUSED TMETA(Name = "Refused"),
    /** The answer was too large, or not of the type that was asked for. */
    TR_FAILURE_BAD_ANSWER TMETA(Name = "BadAnswer"),
    /** There is no such player, world or level. */
    TR_FAILURE_NOT_FOUND TMETA(Name = "NotFound"),
    /** The object that waits for it is ending. A message is withdrawn, and a party stays where it is. A request or a
     * function may or may not take effect. */
    TR_FAILURE_ENDED TMETA(Name = "Ended"),
} tr_failure;

/** How a job ended. Unless it is `ok`, its answer holds defaults. */
TSTRUCT()
typedef struct tr_outcome {
    /** Whether it succeeded. */
    TPROPERTY() bool ok;
    /** The cause, for the program. It is None if the job succeeded. */
    TPROPERTY() tr_failure failure;
    /** The cause, for a person. */
    TPROPERTY() tr_string error;
} tr_outcome;

/** Names a job within its world. Numbers start at 1, and are never used again. */
TSTRUCT()
typedef struct tr_job_id {
    TPROPERTY() uint64_t number;
} tr_job_id;

/* Its `then` will not run. A request is broken off, and a function that has not begun never does. TR_ERR_NOT_FOUND if
 * it has ended. `self` is any object of that world. */
TR_API tr_status tr_job_cancel(const void *self, tr_job_id job);

/* HTTP */

/** The outcome of a request. It is `ok` if the status is 2xx, and the body is the answer that `then` takes, if any. */
TSTRUCT()
typedef struct tr_http_response {
    /** Whether it succeeded. */
    TPROPERTY() bool ok;
    /** The cause, for the program. It is None if the request succeeded. */
    TPROPERTY() tr_failure failure;
    /** The cause, for a person. Of the request, it names only the method and the host. */
    TPROPERTY() tr_string error;
    /** The HTTP status, or 0 if there was no response. */
    TPROPERTY() int32_t status;
    /** The response's headers, by their names in lower case. The values of a repeated one are joined with ", ". */
    TPROPERTY() TMAP(tr_string, tr_string) headers;
    /** The response's body, as it came. */
    TPROPERTY() tr_string body;
} tr_http_response;

/* A header, or a parameter of a query. */
typedef struct tr_http_pair {
    const char *name, *value;
} tr_http_pair;

/* Lists that end with NULL: TR_HTTP_PATH("players", name), TR_HTTP_PAIRS({"page", "2"}, {"name", name}). */
#define TR_HTTP_PATH(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TR_HTTP_PAIRS(...) ((const tr_http_pair[]){__VA_ARGS__, {NULL, NULL}})

/* Zero is each field's default. All of it is copied. Put anyone's text in `path`, `query` or `body`, never in `url`. */
typedef struct tr_http_request {
    uint32_t struct_size;
    float timeout_s;    /* of real time, from now; 10 by default, and at most 3,600 */
    const char *method; /* by default GET, or POST if there is a body */
    const char *url;    /* http or https. Redirects are not followed */
    /* Segments to follow the URL's path, and parameters to follow its query. Both are percent-encoded. A segment cannot
     * be "", "." or "..". */
    const char *const *path;
    const tr_http_pair *query;
    const tr_http_pair *headers; /* a value cannot hold a control character. They are never logged or saved */
    tr_value body;               /* sent as JSON */
    const char *text;            /* a body to send as it is, in place of that */
    /* Takes a tr_http_response. Its answer is a struct or container, read from the body's JSON: members that it lacks
     * are passed over. With NULL, a failure is logged. */
    const tr_function *then;
    tr_value context;            /* copied, and passed to `then` */
    uint64_t response_bytes_max; /* 1 MiB by default, and at most 16 MiB */
} tr_http_request;

#define TR_HTTP(...) (&(tr_http_request){.struct_size = sizeof(tr_http_request), __VA_ARGS__})

/* tr_http_send(self, TR_HTTP(.url = url, .then = TR_FUNCTION(Shop_Paid)), NULL);
 *
 * It may be called while `self` is being destroyed. `job` may be NULL. TR_ERR_INVALID for a malformed request,
 * TR_ERR_LIMIT for one over 1 MiB, and TR_ERR_FULL if the world has 4,096 jobs under way. */
TR_API tr_status tr_http_send(const void *self, const tr_http_request *request, tr_job_id *job);

/* Worker threads */

/* Make it with TR_JOB. Zero is each field's default. */
typedef struct tr_job_options {
    uint32_t struct_size;
    float timeout_s; /* of real time, from now; 10 by default, and at most 3,600 */
    /* A reflected function without `self`, in one of these forms. It must touch no world and no object.
     *
     *     Maze Maze_Dig(const Plan *input);
     *     tr_status Maze_Dig(const Plan *input, Maze *answer, tr_error *error); */
    const tr_function *run;
    tr_value input;          /* neither it nor the answer can hold a reference to an object */
    const tr_function *then; /* takes a tr_outcome. With NULL, a failure is logged */
    tr_value context;        /* copied, and passed to `then` */
} tr_job_options;

#define TR_JOB(...) (&(tr_job_options){.struct_size = sizeof(tr_job_options), __VA_ARGS__})

/* Runs a function on a worker thread. The errors are those of tr_http_send. `job` may be NULL. */
TR_API tr_status tr_job_start(const void *self, const tr_job_options *options, tr_job_id *job);

/* For a function on a worker: whether nobody waits for it any more, because it was cancelled, it timed out, or the
 * daemon is stopping. Nothing can interrupt it, so a long one should ask now and then, and return. */
TR_API bool tr_job_is_abandoned(void);

/* Server RPCs that answer later */

/** A reply that is owed to a client. Zeroed, it names none. */
TSTRUCT()
typedef struct tr_deferred_reply {
    TPROPERTY() uint64_t client_id;
    TPROPERTY() uint64_t number;
} tr_deferred_reply;

/* In the body of a Server RPC that has a result: what the body returns is ignored, and the client waits for
 * tr_rpc_answer or tr_rpc_fail, until the RPC's Timeout. It gets TR_ERR_CLOSED if its player leaves the world first.
 * Zeroed if no client awaits a reply; what the body returns then stands. */
TR_API tr_deferred_reply tr_rpc_defer(const void *self);

/* Sends the RPC's result. `self` is any object of that world. TR_ERR_NOT_FOUND if the client no longer waits,
 * TR_ERR_TYPE if `size` is not that of the result, and TR_ERR_FULL if the client has yet to take its earlier calls. */
TR_API tr_status tr_rpc_answer(const void *self, tr_deferred_reply reply, const void *result, size_t size);
#define TR_RPC_ANSWER(self, reply, pointer) tr_rpc_answer(self, reply, pointer, sizeof *(pointer))
/* The same with an error, which the client gets as the call's status. */
TR_API tr_status tr_rpc_fail(const void *self, tr_deferred_reply reply, tr_status status);

TR_END_DECLS
