#include "server/services/jobs/workers.h"

#include <errno.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/clock.h"
#include "server/services/jobs/http_client.h"

enum { NICENESS = 5, IDLE_WAIT_S = 3600 };

struct tr_workers {
    tr_job_channel requests, functions, ended;
    tr_http_client_options http_options;
    tr_http_client *http; /* NULL until its thread starts */
    TR_VECTOR(pthread_t) threads;
    uint32_t function_threads, function_threads_max;
};

tr_workers *tr_workers_create(const tr_settings *settings, int wakeup) {
    tr_workers *workers = tr_alloc(1, sizeof *workers);
    tr_job_channel_init(&workers->requests, -1);
    tr_job_channel_init(&workers->functions, -1);
    tr_job_channel_init(&workers->ended, wakeup);
    workers->http_options = (tr_http_client_options){&workers->requests, &workers->ended,
                                                     settings->jobs.http_connections, settings->jobs.ca_file};
    workers->function_threads_max = settings->jobs.threads;
    return workers;
}

/* Where processors are short, the tick goes first. On Linux each thread has a priority of its own. The HTTP
 * thread keeps the usual one: starved, it would time its requests out, and sit on locks that the loop needs. */
static void yield_to_ticks(void) {
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + NICENESS);
}

static void *run_http(void *user) {
    tr_http_client_run(user);
    return NULL;
}

static void *run_functions(void *user) {
    tr_workers *workers = user;
    yield_to_ticks();
    while (!tr_job_channel_is_closed(&workers->functions)) {
        tr_job *job = tr_job_channel_take(&workers->functions, IDLE_WAIT_S * TR_NS_PER_S);
        if (!job) continue;
        if (!job->is_abandoned) tr_job_run_function(job);
        tr_job_channel_put(&workers->ended, job);
    }
    return NULL;
}

static bool start_thread(tr_workers *workers, const char *name, void *(*run)(void *user), void *user) {
    pthread_t thread;
    errno = pthread_create(&thread, NULL, run, user);
    if (errno != 0) return false;
    pthread_setname_np(thread, name);
    tr_vector_push(&workers->threads, thread);
    return true;
}

static bool has_http_thread(tr_workers *workers) {
    if (workers->http) return true;
    tr_http_client *client = tr_http_client_create(&workers->http_options);
    if (client && start_thread(workers, "troupe-http", run_http, client)) workers->http = client;
    if (!workers->http) tr_http_client_destroy(client);
    return workers->http;
}

static bool has_function_thread(tr_workers *workers) {
    if (workers->function_threads < workers->function_threads_max)
        workers->function_threads += start_thread(workers, "troupe-job", run_functions, workers);
    return workers->function_threads > 0;
}

bool tr_workers_add(tr_workers *workers, tr_job *job) {
    bool is_request = job->kind == TR_JOB_HTTP;
    if (is_request ? !has_http_thread(workers) : !has_function_thread(workers)) return false;
    tr_job_channel_put(is_request ? &workers->requests : &workers->functions, job);
    return true;
}

void tr_workers_wake(tr_workers *workers) {
    if (workers->http) tr_http_client_wake(workers->http);
}

tr_job *tr_workers_take_back(tr_workers *workers, uint64_t wait_ns) {
    return tr_job_channel_take(&workers->ended, wait_ns);
}

static bool join_threads(const tr_workers *workers) {
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec++;
    bool have_ended = true;
    for (uint32_t i = 0; i < workers->threads.count; i++)
        have_ended &= pthread_timedjoin_np(workers->threads.items[i], NULL, &deadline) == 0;
    return have_ended;
}

bool tr_workers_destroy(tr_workers *workers) {
    tr_job_channel *channels[] = {&workers->requests, &workers->functions, &workers->ended};
    for (size_t i = 0; i < TR_COUNT(channels); i++) tr_job_channel_close(channels[i]);
    tr_workers_wake(workers);
    if (!join_threads(workers)) return false;
    for (size_t i = 0; i < TR_COUNT(channels); i++) tr_job_channel_free(channels[i]);
    tr_http_client_destroy(workers->http);
    tr_vector_free(&workers->threads);
    free(workers);
    return true;
}
