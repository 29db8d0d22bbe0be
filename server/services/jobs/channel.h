/* Hands jobs from one thread to others, oldest first. Whoever puts them in bounds their number. */
#pragma once

#include <uv.h>

#include "server/world/jobs/job.h"

typedef struct tr_job_channel {
    uv_mutex_t mutex; /* guards all below */
    uv_cond_t changed;
    tr_job_list jobs;
    uint32_t first; /* those before it have been taken */
    bool is_closed;
    int wakeup; /* an eventfd, for a reader that is a loop; or -1 */
} tr_job_channel;

void tr_job_channel_init(tr_job_channel *channel, int wakeup);
/* With the jobs that are left in it. */
void tr_job_channel_free(tr_job_channel *channel);
void tr_job_channel_put(tr_job_channel *channel, tr_job *job);
/* NULL if none comes within that time, or if the channel is closed. */
tr_job *tr_job_channel_take(tr_job_channel *channel, uint64_t wait_ns);
/* From now on it gives nothing. */
void tr_job_channel_close(tr_job_channel *channel);
bool tr_job_channel_is_closed(tr_job_channel *channel);
