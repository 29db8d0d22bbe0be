/* A job's life in its world: it is queued, taken by the host, and ends with a call of whoever waits for it. */
#include <assert.h>
#include <stdio.h>

#include "base/clock.h"
#include "server/world/world.h"

static const float TIMEOUT_USUAL_S = 10, TIMEOUT_MAX_S = 3600;
static const char ENDED_CAUSE[] = "the object that waited for it ended first";

tr_value tr_value_create(const tr_type *type, const void *copy_of) {
    if (!type) return (tr_value){0};
    tr_value value = {type, tr_alloc_aligned(type->size, type->align)};
    if (copy_of) {
        tr_value_copy(type, value.data, copy_of);
    } else {
        tr_value_init(type, value.data);
    }
    return value;
}

void tr_value_free(tr_value *value) {
    if (value->type) tr_value_destroy(value->type, value->data);
    free(value->data);
    *value = (tr_value){0};
}

tr_status tr_value_check_portable(tr_value value, const char *what, tr_error *error) {
    if (!value.type || !value.data) return tr_fail(error, TR_ERR_INVALID, "%s is missing; give it with TR_VALUE", what);
    if (!(value.type->flags & TR_TYPE_HAS_REFS)) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "%s is a %s, whose references mean nothing outside their world", what,
                   value.type->name);
}

uint32_t tr_value_encoded_size(tr_value value) {
    tr_string bytes = {0};
    tr_value_to_msgpack(value.type, value.data, NULL, &bytes);
    uint32_t size = bytes.length;
    tr_string_free(&bytes);
    return size;
}

tr_job *tr_job_create(tr_job_kind kind) {
    tr_job *job = tr_alloc(1, sizeof *job);
    job->kind = kind;
    return job;
}

static void free_http(tr_http_job *http) {
    tr_string *texts[] = {&http->method, &http->url, &http->body, &http->label};
    for (size_t i = 0; i < TR_COUNT(texts); i++) tr_string_free(texts[i]);
    while (http->headers.count) free(tr_vector_pop(&http->headers));
    tr_vector_free(&http->headers);
    tr_value_destroy(TR_TYPE(tr_http_response), &http->response);
}

static void free_open(tr_open_job *open) {
    tr_string *texts[] = {&open->name, &open->level, &open->options};
    for (size_t i = 0; i < TR_COUNT(texts); i++) tr_string_free(texts[i]);
    tr_instance_free(&open->instance);
    tr_vector_free(&open->party);
}

void tr_job_destroy(tr_job *job) {
    switch (job->kind) {
    case TR_JOB_HTTP: free_http(&job->http); break;
    case TR_JOB_FUNCTION: tr_frame_destroy(&job->frame); break;
    case TR_JOB_MESSAGE:
        tr_string_free(&job->message.topic);
        tr_value_free(&job->message.value);
        break;
    case TR_JOB_OPEN: free_open(&job->open); break;
    }
    tr_value_free(&job->answer);
    free(job);
}

void tr_job_fail(tr_job *job, tr_failure failure, const char *format, ...) {
    job->failure = failure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(job->error.message, sizeof job->error.message, format, arguments);
    va_end(arguments);
}

tr_status tr_job_set_timeout(tr_job *job, float timeout_s, tr_error *error) {
    if (!(timeout_s >= 0 && timeout_s <= TIMEOUT_MAX_S)) {
        return tr_fail(error, TR_ERR_RANGE, "timeout_s is %g; expected 0 to %g", timeout_s, TIMEOUT_MAX_S);
    }
    job->timeout_ns = (uint64_t)((double)(timeout_s > 0 ? timeout_s : TIMEOUT_USUAL_S) * TR_NS_PER_S);
    return TR_OK;
}

/* Starting */

static bool takes_in_order(const tr_function *then, const tr_type *outcome, const tr_type *context) {
    uint32_t least = context ? 2 : 1, count = then->param_count;
    if (count < least || count > least + 1 || then->flags & TR_FUNCTION_WILDCARDS) return false;
    return then->params[0]->type == outcome && (!context || then->params[count - 1]->type == context);
}

tr_status tr_then_check(const tr_class *cls, const tr_function *then, const tr_type *outcome, const tr_type *context,
                        const tr_property **answer, tr_error *error) {
    if (!then->owner || !tr_class_is(cls, then->owner) || !takes_in_order(then, outcome, context)) {
        return tr_fail(error, TR_ERR_TYPE,
                       "`then` must be a function of %s that takes a %s, perhaps an answer, and %s%s; %s is not",
                       cls->name, outcome->name, context ? "last the context, a " : "no context",
                       context ? context->name : "", then->name);
    }
    *answer = then->param_count > (context ? 2 : 1) ? then->params[1] : NULL;
    return TR_OK;
}

tr_status tr_job_prepare_answer(tr_job *job, const void *self, const tr_function *then, tr_value context,
                                const tr_type *gives, tr_error *error) {
    if (context.type && !context.data) return tr_fail(error, TR_ERR_INVALID, "the context is NULL");
    if (!then) return context.type ? tr_fail(error, TR_ERR_INVALID, "there is a context, but no `then`") : TR_OK;
    const tr_type *outcome = job->kind == TR_JOB_HTTP ? TR_TYPE(tr_http_response) : TR_TYPE(tr_outcome);
    const tr_property *wanted;
    TR_TRY(tr_then_check(tr_class_of(self), then, outcome, context.type, &wanted, error));
    if (!wanted) return TR_OK;
    if (gives && wanted->type != gives) {
        return tr_fail(error, TR_ERR_TYPE, "the answer is a %s, and %s takes a %s", gives->name, then->name,
                       wanted->type->name);
    }
    job->answer = tr_value_create(wanted->type, NULL);
    return tr_value_check_portable(job->answer, "the answer", error);
}

static tr_job_queue queue_of(const tr_job *job) {
    if (job->kind == TR_JOB_MESSAGE) return TR_QUEUE_MESSAGES;
    return job->kind == TR_JOB_OPEN ? TR_QUEUE_WORLDS : TR_QUEUE_WORK;
}

static void add_to_count(tr_u64_map *counts, uint64_t key, int change) {
    uint32_t known = tr_u64_map_get(counts, key), count = (known == TR_NONE ? 0 : known) + (uint32_t)change;
    if (count) {
        tr_u64_map_put(counts, key, count);
    } else {
        tr_u64_map_remove(counts, key);
    }
}

static void count_waiter(tr_jobs *jobs, const tr_job_waiter *waiter, int change) {
    if (waiter->then) add_to_count(&jobs->count_by_object, waiter->object.bits, change);
    if (waiter->holds_player) add_to_count(&jobs->count_by_player, waiter->client_id, change);
}

void tr_jobs_add_waiter(tr_jobs *jobs, tr_job_waiter waiter) {
    count_waiter(jobs, &waiter, 1);
    tr_u64_map_put(&jobs->by_number, waiter.number, jobs->waiters.count);
    tr_vector_push(&jobs->waiters, waiter);
    jobs->outboxes[waiter.queue].awaited++;
}

void tr_jobs_enqueue(tr_jobs *jobs, tr_job *job) {
    tr_outbox *outbox = &jobs->outboxes[queue_of(job)];
    tr_vector_push(&outbox->jobs, job);
    outbox->bytes += job->size;
}

static tr_status check_room(tr_outbox *outbox, const tr_job *job, tr_error *error) {
    bool has_too_many = TR_MAX(outbox->jobs.count, outbox->awaited) >= TR_JOBS_MAX;
    if (!has_too_many && outbox->bytes + job->size <= TR_QUEUE_BYTES_MAX) return TR_OK;
    outbox->refused++;
    if (has_too_many) return tr_fail(error, TR_ERR_FULL, "%d are under way in this world already", TR_JOBS_MAX);
    return tr_fail(error, TR_ERR_FULL, "one tick may queue only %d bytes", TR_QUEUE_BYTES_MAX);
}

tr_status tr_job_submit(const void *self, tr_job *job, tr_job_waiter waiter, tr_job_id *id, tr_error *error) {
    tr_world *world = tr_world_of(self);
    if (world->restoring) { /* set-up events are being repeated, and what they started the first time is history */
        tr_job_destroy(job);
        return TR_OK;
    }
    if (waiter.then && tr_has_flag(self, TR_FLAG_AWAITS_NO_MORE)) {
        if (!waiter.ticket.id)
            return tr_fail(error, TR_ERR_STATE, "%s has ended, so no `then` of it can run", tr_label_of(self).text);
        waiter = (tr_job_waiter){0}; /* a refusal would run the graph's Failed, which may ask again without end */
    }
    waiter.queue = queue_of(job);
    TR_TRY(check_room(&world->jobs.outboxes[waiter.queue], job, error));
    if (waiter.then || job->kind != TR_JOB_MESSAGE) {
        waiter.number = job->number = ++world->jobs.last_number;
        waiter.object = tr_ref_to(self);
        waiter.context = tr_value_create(waiter.context.type, waiter.context.data);
        /* An opening holds nobody, since it may be what moves the player. */
        const tr_player_controller *owner =
            waiter.then && job->kind != TR_JOB_OPEN ? tr_actor_owning_player(self) : NULL;
        waiter.holds_player = owner && owner->player;
        waiter.client_id = owner ? owner->client_id : 0;
        tr_jobs_add_waiter(&world->jobs, waiter);
    }
    if (id) id->number = job->number;
    tr_jobs_enqueue(&world->jobs, job);
    world->change_count++;
    return TR_OK;
}

tr_status tr_job_report(const char *function, const void *self, tr_job *job, tr_status status, const tr_error *error) {
    if (status == TR_OK) return TR_OK;
    tr_job_destroy(job);
    return tr_guard_refuse(function, tr_world_of(self), status, "%s", error->message);
}

uint32_t tr_world_take_jobs(tr_world *world, tr_job_queue queue, tr_job_list *taken) {
    tr_outbox *outbox = &world->jobs.outboxes[queue];
    uint32_t refused = outbox->refused;
    if (!outbox->jobs.count && !refused) return 0; /* an idle world's memory is not written */
    for (uint32_t i = 0; i < outbox->jobs.count; i++) tr_vector_push(taken, outbox->jobs.items[i]);
    outbox->jobs.count = outbox->bytes = outbox->refused = 0;
    world->change_count++;
    return refused;
}

/* Ending */

bool tr_world_awaits_job(const tr_world *world, uint64_t number) {
    return tr_u64_map_get(&world->jobs.by_number, number) != TR_NONE;
}

static tr_job_waiter remove_waiter(tr_jobs *jobs, uint64_t number) {
    uint32_t index = tr_u64_map_swap_remove(&jobs->by_number, number, tr_vector_last(&jobs->waiters).number);
    tr_job_waiter waiter = jobs->waiters.items[index];
    tr_vector_swap_remove(&jobs->waiters, index);
    jobs->outboxes[waiter.queue].awaited--;
    count_waiter(jobs, &waiter, -1);
    return waiter;
}

tr_status tr_job_cancel(const void *self, tr_job_id job) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    tr_world *world = tr_world_of(self);
    if (!tr_world_awaits_job(world, job.number)) return TR_ERR_NOT_FOUND;
    tr_job_waiter waiter = remove_waiter(&world->jobs, job.number);
    tr_value_free(&waiter.context);
    world->change_count++;
    return TR_OK;
}

static void resume_graph(tr_world *world, tr_call call, tr_name ticket, tr_graph_outcome outcome) {
    tr_graph_outcome outer = world->jobs.resuming;
    world->jobs.resuming = outcome;
    call.args = (void *[]){&ticket};
    tr_call_back(&call);
    world->jobs.resuming = outer;
}

/* Every outcome is carried as a response, of which a tr_outcome is the first three members. */
void tr_job_waiter_call(tr_world *world, const tr_job_waiter *waiter, tr_http_response *outcome, tr_value answer) {
    const tr_function *then = waiter->then;
    tr_object *object = (tr_object *)tr_heap_get(world->heap, waiter->object, NULL);
    if (!then && !outcome->ok) tr_world_log_limited(world, "a job failed: %s", tr_string_text(&outcome->error));
    if (!then || !object) return;
    tr_call call = {.function = then, .self = object, .heap = world->heap};
    if (waiter->ticket.id) {
        resume_graph(world, call, waiter->ticket, (tr_graph_outcome){outcome, answer});
        return;
    }
    tr_outcome plain = {outcome->ok, outcome->failure, outcome->error};
    bool takes_answer = then->param_count > (waiter->context.type ? 2 : 1);
    tr_value defaults = tr_value_create(takes_answer && !answer.data ? then->params[1]->type : NULL, NULL);
    void *args[3] = {then->params[0]->type == TR_TYPE(tr_outcome) ? (void *)&plain : outcome,
                     answer.data ? answer.data : defaults.data};
    if (waiter->context.type) args[then->param_count - 1] = waiter->context.data;
    call.args = args;
    tr_call_back(&call);
    tr_value_free(&defaults);
}

typedef struct ending {
    uint64_t number;
    tr_http_response outcome; /* borrowed */
    tr_value answer;
} ending;

static tr_status end_job(tr_world *world, void *user) {
    ending *end = user;
    tr_job_waiter waiter = remove_waiter(&world->jobs, end->number);
    tr_job_waiter_call(world, &waiter, &end->outcome, end->answer);
    tr_value_free(&waiter.context);
    return TR_OK;
}

/* The cause says what it was that failed. */
static void run_ending(tr_world *world, const tr_job *job, ending end, const char *cause) {
    if (!tr_world_awaits_job(world, job->number)) return;
    tr_string error = {0};
    end.outcome.ok = end.outcome.failure == TR_FAILURE_NONE;
    if (!end.outcome.ok) {
        if (job->kind == TR_JOB_HTTP) tr_string_appendf(&error, "%s: ", tr_string_text(&job->http.label));
        if (job->kind == TR_JOB_FUNCTION) tr_string_appendf(&error, "%s: ", job->frame.function->name);
        tr_string_appendf(&error, "%s", cause);
        end.answer = (tr_value){0};
    }
    end.outcome.error = error;
    tr_world_run(world, end_job, &end);
    tr_string_free(&error);
}

void tr_world_finish_job(tr_world *world, tr_job *job) {
    ending end = {.number = job->number, .answer = job->answer};
    if (job->kind == TR_JOB_HTTP) end.outcome = job->http.response;
    end.outcome.failure = job->failure;
    run_ending(world, job, end, job->error.message);
}

void tr_world_fail_job(tr_world *world, const tr_job *job, tr_failure failure, const char *cause) {
    assert(failure != TR_FAILURE_NONE);
    run_ending(world, job, (ending){.number = job->number, .outcome.failure = failure}, cause);
}

void tr_world_time_out_job(tr_world *world, const tr_job *job) {
    char cause[64];
    snprintf(cause, sizeof cause, "it did not end within %g s", (double)job->timeout_ns / TR_NS_PER_S);
    tr_world_fail_job(world, job, TR_FAILURE_TIMED_OUT, cause);
}

/* Ending early */

typedef TR_VECTOR(uint64_t) number_list;

static int compare_numbers(const void *a, const void *b) {
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

void tr_jobs_fail_lost(tr_world *world) {
    number_list lost = {0};
    for (uint32_t i = 0; i < world->jobs.waiters.count; i++) {
        const tr_job_waiter *waiter = &world->jobs.waiters.items[i];
        if (waiter->is_lost) tr_vector_push(&lost, waiter->number);
    }
    if (lost.count) qsort(lost.items, lost.count, sizeof *lost.items, compare_numbers);
    tr_string cause = tr_string_borrow("the daemon was restarted before it ended");
    for (uint32_t i = 0; i < lost.count; i++) {
        if (!tr_world_awaits_job(world, lost.items[i])) continue;
        end_job(world, &(ending){lost.items[i], {.failure = TR_FAILURE_RESTARTED, .error = cause}, {0}});
        tr_world_apply_writes(world);
    }
    tr_vector_free(&lost);
}

/* No save may hold it. One that the host has taken already is stopped by tr_job_fail_if_withdrawn. */
static void withdraw(tr_outbox *outbox, uint64_t number) {
    for (uint32_t i = 0; i < outbox->jobs.count; i++) {
        tr_job *job = outbox->jobs.items[i];
        if (job->number != number) continue;
        outbox->bytes -= job->size;
        outbox->jobs.count--;
        memmove(outbox->jobs.items + i, outbox->jobs.items + i + 1, (outbox->jobs.count - i) * sizeof(tr_job *));
        tr_job_destroy(job);
        return;
    }
}

void tr_job_fail_if_withdrawn(tr_job *job, const tr_world *from) {
    if (job->number && !tr_world_awaits_job(from, job->number)) tr_job_fail(job, TR_FAILURE_ENDED, "%s", ENDED_CAUSE);
}

static void end_early(tr_world *world, uint64_t number) {
    tr_jobs *jobs = &world->jobs;
    tr_job_waiter waiter = remove_waiter(jobs, number);
    if (waiter.queue != TR_QUEUE_WORK) {
        withdraw(&jobs->outboxes[waiter.queue], number);
    } else if (!waiter.is_lost) { /* it goes on, since it may be a last report */
        tr_jobs_add_waiter(jobs, (tr_job_waiter){.number = number, .queue = TR_QUEUE_WORK});
    }
    if (jobs->arriving && jobs->arriving->number == number) { /* its own recipient is ending the sender */
        tr_job_waiter_call(world, &waiter, &(tr_http_response){.ok = true}, jobs->arriving->answer);
    } else {
        tr_http_response outcome = {.failure = TR_FAILURE_ENDED, .error = tr_string_borrow(ENDED_CAUSE)};
        tr_job_waiter_call(world, &waiter, &outcome, (tr_value){0});
    }
    tr_value_free(&waiter.context);
}

static void end_all_of(tr_world *world, tr_ref object) {
    const tr_jobs *jobs = &world->jobs;
    if (tr_u64_map_get(&jobs->count_by_object, object.bits) == TR_NONE) return;
    number_list own = {0};
    for (uint32_t i = 0; i < jobs->waiters.count; i++) {
        const tr_job_waiter *waiter = &jobs->waiters.items[i];
        if (waiter->then && tr_ref_equal(waiter->object, object)) tr_vector_push(&own, waiter->number);
    }
    assert(own.items);
    qsort(own.items, own.count, sizeof *own.items, compare_numbers);
    for (uint32_t i = 0; i < own.count;
         i++) { /* a `then` may cancel the others, or end them by destroying its object */
        uint32_t index = tr_u64_map_get(&jobs->by_number, own.items[i]);
        if (index != TR_NONE && jobs->waiters.items[index].then) end_early(world, own.items[i]);
    }
    tr_vector_free(&own);
}

void tr_jobs_end_for(const void *object, bool is_last) {
    tr_world *world = tr_world_of(object);
    if (world->restoring) return;
    tr_engine_state *state = tr_engine_state_of(object);
    bool stays_marked = is_last || state->flags & TR_FLAG_AWAITS_NO_MORE;
    state->flags |= TR_FLAG_AWAITS_NO_MORE;
    end_all_of(world, ((const tr_object *)object)->ref);
    if (state->flags & TR_FLAG_ACTOR) {
        TR_EACH_COMPONENT(component, (const tr_actor *)object) tr_jobs_end_for(component, is_last);
    }
    if (!stays_marked && tr_is_alive(object)) state->flags &= (uint16_t)~TR_FLAG_AWAITS_NO_MORE;
}

bool tr_jobs_hold_player(const tr_world *world, tr_player *player) {
    if (tr_u64_map_get(&world->jobs.count_by_player, player->login.client_id) == TR_NONE) return false;
    if (world->tick > player->last_held_tick + 1) player->first_held_tick = world->tick;
    player->last_held_tick = world->tick;
    return world->tick - player->first_held_tick < (uint64_t)TR_PLAYER_HOLD_MAX_S * tr_world_tick_hz(world);
}

void tr_jobs_free(tr_jobs *jobs) {
    for (tr_job_queue queue = 0; queue < TR_QUEUE_COUNT; queue++) {
        tr_job_list *list = &jobs->outboxes[queue].jobs;
        while (list->count) tr_job_destroy(tr_vector_pop(list));
        tr_vector_free(list);
    }
    for (uint32_t i = 0; i < jobs->waiters.count; i++) tr_value_free(&jobs->waiters.items[i].context);
    tr_vector_free(&jobs->waiters);
    tr_u64_map_free(&jobs->by_number);
    tr_u64_map_free(&jobs->count_by_object);
    tr_u64_map_free(&jobs->count_by_player);
    tr_topics_free(jobs);
}
