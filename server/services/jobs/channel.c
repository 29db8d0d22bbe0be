#include "server/services/jobs/channel.h"

#include <sys/eventfd.h>

void tr_job_channel_init(tr_job_channel *channel, int wakeup) {
    *channel = (tr_job_channel){.wakeup = wakeup};
    if (uv_mutex_init(&channel->mutex) != 0 || uv_cond_init(&channel->changed) != 0) abort();
}

void tr_job_channel_free(tr_job_channel *channel) {
    while (channel->jobs.count > channel->first) tr_job_destroy(tr_vector_pop(&channel->jobs));
    tr_vector_free(&channel->jobs);
    uv_cond_destroy(&channel->changed);
    uv_mutex_destroy(&channel->mutex);
}

/* A thread that wakes another often loses its processor to it, and on a busy machine for long. So it holds no lock by
 * then, and uses no uv_async_t, whose loop spins until the sender has returned. */
void tr_job_channel_put(tr_job_channel *channel, tr_job *job) {
    uv_mutex_lock(&channel->mutex);
    tr_vector_push(&channel->jobs, job);
    uv_mutex_unlock(&channel->mutex);
    uv_cond_signal(&channel->changed);
    if (channel->wakeup >= 0) eventfd_write(channel->wakeup, 1);
}

/* The rest moves down once half has been taken, which costs constant time for each on average. */
static tr_job *take_first(tr_job_channel *channel) {
    tr_job_list *jobs = &channel->jobs;
    tr_job *job = jobs->items[channel->first++];
    if (2 * channel->first >= jobs->count) {
        jobs->count -= channel->first;
        memmove(jobs->items, jobs->items + channel->first, jobs->count * sizeof(tr_job *));
        channel->first = 0;
    }
    return job;
}

tr_job *tr_job_channel_take(tr_job_channel *channel, uint64_t wait_ns) {
    uv_mutex_lock(&channel->mutex);
    if (wait_ns && !channel->is_closed && !channel->jobs.count)
        uv_cond_timedwait(&channel->changed, &channel->mutex, wait_ns);
    tr_job *job = !channel->is_closed && channel->jobs.count ? take_first(channel) : NULL;
    uv_mutex_unlock(&channel->mutex);
    return job;
}

void tr_job_channel_close(tr_job_channel *channel) {
    uv_mutex_lock(&channel->mutex);
    channel->is_closed = true;
    uv_cond_broadcast(&channel->changed);
    uv_mutex_unlock(&channel->mutex);
}

bool tr_job_channel_is_closed(tr_job_channel *channel) {
    uv_mutex_lock(&channel->mutex);
    bool is_closed = channel->is_closed;
    uv_mutex_unlock(&channel->mutex);
    return is_closed;
}
