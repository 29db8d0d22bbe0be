/* A game's function that runs on a worker thread. */
#include "base/sized.h"
#include "server/world/world.h"

static _Thread_local const tr_job *running;

/* What it gives, as its result or through its second parameter, or NULL. */
static const tr_property *answer_of(const tr_function *run) {
    return run->param_count == 2 ? run->params[1] : run->result;
}

static bool has_job_form(const tr_function *run) {
    if (!(run->flags & TR_FUNCTION_STATIC) || run->flags & TR_FUNCTION_WILDCARDS) return false;
    if (run->param_count == 0 || run->params[0]->flags & TR_PARAM_OUT) return false;
    return run->param_count == 1 || (run->param_count == 2 && run->params[1]->flags & TR_PARAM_OUT && !run->result);
}

static tr_status check_function(const tr_job_options *options, tr_error *error) {
    const tr_function *run = options->run;
    if (!run || !has_job_form(run)) {
        return tr_fail(error, TR_ERR_TYPE,
                       "`run` must be a function without self, of one input and at most one answer; %s is not",
                       run ? run->name : "NULL");
    }
    TR_TRY(tr_value_check_portable(options->input, "the input", error));
    if (run->params[0]->type == options->input.type) return TR_OK;
    return tr_fail(error, TR_ERR_TYPE, "the input is a %s, and %s takes a %s", options->input.type->name, run->name,
                   run->params[0]->type->name);
}

static tr_status start_function(const void *self, tr_job *job, const tr_job_options *given, tr_job_id *id,
                                tr_error *error) {
    tr_job_options options = {0};
    TR_TRY(tr_sized_read(&options, sizeof options, given, "the job's options", error));
    TR_TRY(check_function(&options, error));
    TR_TRY(tr_job_set_timeout(job, options.timeout_s, error));
    const tr_property *answer = answer_of(options.run);
    TR_TRY(tr_job_prepare_answer(job, self, options.then, options.context, answer ? answer->type : NULL, error));
    if (job->answer.type && !answer) {
        return tr_fail(error, TR_ERR_TYPE, "%s takes an answer, and %s gives none", options.then->name,
                       options.run->name);
    }
    job->size = tr_value_encoded_size(options.input);
    if (job->size > TR_JOB_BYTES_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "the input has %u bytes, and may have %d", job->size, TR_JOB_BYTES_MAX);
    }
    tr_frame_init(&job->frame, options.run, NULL, NULL);
    tr_value_copy(options.input.type, job->frame.args[0], options.input.data);
    return tr_job_submit(self, job, (tr_job_waiter){.then = options.then, .context = options.context}, id, error);
}

tr_status tr_job_start(const void *self, const tr_job_options *options, tr_job_id *id) {
    if (id) *id = (tr_job_id){0};
    TR_TRY(TR_GUARD_ANY(TR_ENDS, self));
    tr_job *job = tr_job_create(TR_JOB_FUNCTION);
    tr_error error;
    return tr_job_report(__func__, self, job, start_function(self, job, options, id, &error), &error);
}

void tr_job_run_function(tr_job *job) {
    tr_frame *frame = &job->frame;
    tr_error cause = {0};
    tr_call call = tr_frame_call(frame, NULL, NULL, &cause);
    running = job;
    tr_status status = tr_call_run(&call);
    running = NULL;
    if (status != TR_OK) {
        tr_job_fail(job, TR_FAILURE_REFUSED, "%s", *cause.message ? cause.message : tr_status_name(status));
    } else if (job->answer.type) {
        tr_value_copy(job->answer.type, job->answer.data, frame->result ? frame->result : frame->args[1]);
    }
}

bool tr_job_is_abandoned(void) {
    return running && running->is_abandoned;
}
