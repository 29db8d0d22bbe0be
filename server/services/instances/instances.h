/* Opens the worlds that games ask for, moves parties, and closes instances. Call these on the host's loop. */
#pragma once

#include "server/host/host.h"
#include "server/host/write_result.h"

/* It must stop before the jobs and the saves do, since it then logs out the players of transient worlds. */
extern const tr_service tr_instances_service;

/* Takes over a TR_JOB_OPEN whose world has just been opened for it, and moves its party there. If that fails, a
 * transient world is closed again. The waiter's error is TR_ERR_STATE, with the cause. */
void tr_instances_send_party(tr_host *host, tr_job *job, tr_hosted_world *opened, tr_waiter waiter);
/* Sends a transient world's players home, and closes it. */
void tr_instances_close(tr_host *host, tr_hosted_world *hosted, tr_waiter waiter);
