/* The threads that do jobs: one for HTTP, and some for functions. They are not libuv's, whose pool the saves need. Each
 * starts when it is first wanted. Call these on the loop. */
#pragma once

#include "server/host/settings/settings.h"
#include "server/services/jobs/channel.h"

typedef struct tr_workers tr_workers;

/* The eventfd `wakeup` is written whenever a job comes back. It must stay open until the threads have ended. */
tr_workers *tr_workers_create(const tr_settings *settings, int wakeup);
/* Destroys the jobs that have not been taken back, which must all be abandoned. Nothing can interrupt a function, so
 * a thread that has not ended within a second is left to the process's exit, and this gives false. */
bool tr_workers_destroy(tr_workers *workers);

/* False, with errno, if no thread could be started for it. */
bool tr_workers_add(tr_workers *workers, tr_job *job);
/* After jobs have been added or abandoned. */
void tr_workers_wake(tr_workers *workers);
/* A job that has ended, or was found abandoned. NULL if none comes within that time. */
tr_job *tr_workers_take_back(tr_workers *workers, uint64_t wait_ns);
