/* The jobs that worlds have queued, while they wait for the test or for their deadlines. */
#include "server/testing/internal.h"

static void describe_request(tr_test_job *pending) {
    tr_http_job *http = &pending->job->http;
    tr_vector_reserve(&http->headers, http->headers.count + 1);
    http->headers.items[http->headers.count] = NULL;
    pending->request = (tr_test_request){tr_string_text(&http->method), tr_string_text(&http->url),
                                         tr_string_text(&http->body), (const char *const *)http->headers.items};
}

void tr_test_take_jobs(tr_test *test, tr_world *world, tr_job_queue queue) {
    tr_job_list taken = {0};
    tr_world_take_jobs(world, queue, &taken);
    for (uint32_t i = 0; i < taken.count; i++) {
        tr_job *job = taken.items[i];
        tr_test_job *pending = tr_alloc(1, sizeof *pending);
        *pending = (tr_test_job){.job = job, .from = world, .deadline_ns = tr_test_now_ns(test) + job->timeout_ns};
        if (job->kind == TR_JOB_HTTP) describe_request(pending);
        tr_test_jobs *list = job->kind == TR_JOB_HTTP ? &test->requests : &test->functions;
        if (job->kind == TR_JOB_OPEN) list = &test->openings;
        tr_vector_push(list, pending);
    }
    tr_vector_free(&taken);
}

void tr_test_drop_job(tr_test_jobs *list, tr_test_job *pending) {
    tr_vector_remove_item(list, pending);
    tr_job_destroy(pending->job);
    free(pending);
}

static tr_status finish(tr_test_jobs *list, tr_test_job *pending) {
    if (pending->from) tr_world_finish_job(pending->from, pending->job);
    tr_test_drop_job(list, pending);
    return TR_OK;
}

static void drop_unwanted(const tr_test *test, tr_test_jobs *list) {
    for (uint32_t i = 0; i < list->count;) {
        tr_test_job *pending = list->items[i];
        bool is_late = tr_test_now_ns(test) >= pending->deadline_ns;
        if (is_late && pending->from) tr_world_time_out_job(pending->from, pending->job);
        if (is_late || (pending->from && !tr_world_awaits_job(pending->from, pending->job->number))) {
            tr_test_drop_job(list, pending);
        } else {
            i++;
        }
    }
}

void tr_test_advance_jobs(tr_test *test) {
    for (uint32_t i = 0; i < test->worlds.count; i++) tr_test_take_jobs(test, test->worlds.items[i], TR_QUEUE_WORK);
    drop_unwanted(test, &test->requests);
    drop_unwanted(test, &test->functions);
    while (!test->options.holds_jobs && test->functions.count) tr_test_run_job(test);
}

void tr_test_jobs_forget_world(tr_test *test, const tr_world *world) {
    const tr_test_jobs *lists[] = {&test->requests, &test->functions, &test->openings};
    for (size_t list = 0; list < TR_COUNT(lists); list++) {
        for (uint32_t i = 0; i < lists[list]->count; i++) {
            tr_test_job *pending = lists[list]->items[i];
            if (pending->from == world) pending->from = NULL;
            if (pending->to != world) continue;
            pending->to = NULL;
            pending->has_opened = false;
            tr_party_forget_admissions(&pending->job->open);
        }
    }
}

void tr_test_drop_jobs(tr_test *test) {
    tr_test_jobs *lists[] = {&test->requests, &test->functions, &test->openings};
    for (size_t i = 0; i < TR_COUNT(lists); i++) {
        while (lists[i]->count) tr_test_drop_job(lists[i], tr_vector_last(lists[i]));
        tr_vector_free(lists[i]);
    }
}

const tr_test_request *tr_test_request_at(const tr_test *test, uint32_t index) {
    return index < test->requests.count ? &test->requests.items[index]->request : NULL;
}

static tr_test_job *find_request(const tr_test *test, const tr_test_request *request) {
    for (uint32_t i = 0; i < test->requests.count; i++) {
        if (&test->requests.items[i]->request == request) return test->requests.items[i];
    }
    return NULL;
}

tr_status tr_test_respond(tr_test *test, const tr_test_request *request, int32_t status, const char *body,
                          const tr_http_pair *headers) {
    tr_test_job *pending = find_request(test, request);
    if (!pending) return TR_ERR_NOT_FOUND;
    tr_job *job = pending->job;
    job->http.response.status = status;
    for (; headers && headers->name; headers++) tr_http_job_add_header(job, headers->name, headers->value);
    if (!body || tr_http_job_add_body(job, body, strlen(body))) tr_http_job_conclude(job);
    return finish(&test->requests, pending);
}

tr_status tr_test_fail_request(tr_test *test, const tr_test_request *request, tr_failure failure) {
    tr_test_job *pending = find_request(test, request);
    if (!pending) return TR_ERR_NOT_FOUND;
    if (failure == TR_FAILURE_NONE) return TR_ERR_INVALID;
    tr_job_fail(pending->job, failure, "the test made it fail");
    return finish(&test->requests, pending);
}

tr_status tr_test_run_job(tr_test *test) {
    if (!test->functions.count) return TR_ERR_NOT_FOUND;
    tr_job_run_function(test->functions.items[0]->job);
    return finish(&test->functions, test->functions.items[0]);
}

tr_status tr_test_answer_job(tr_test *test, tr_value answer) {
    if (!test->functions.count) return TR_ERR_NOT_FOUND;
    tr_value wanted = test->functions.items[0]->job->answer;
    if (wanted.type && (wanted.type != answer.type || !answer.data)) return TR_ERR_TYPE;
    if (wanted.type) tr_value_copy(wanted.type, wanted.data, answer.data);
    return finish(&test->functions, test->functions.items[0]);
}
