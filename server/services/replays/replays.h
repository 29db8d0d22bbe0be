/* Records worlds. Call these on the host's loop. */
#pragma once

#include "server/host/host.h"
#include "server/host/write_result.h"

extern const tr_service tr_replay_service;

/* The waiter hears when the file exists. TR_ERR_EXISTS if the world is being recorded. */
tr_status tr_replay_start(tr_host *host, tr_world *world, tr_waiter waiter, tr_error *error);
/* The waiter hears when the file is whole. TR_ERR_STATE if the world is not being recorded. */
tr_status tr_replay_stop(tr_host *host, const tr_world *world, tr_waiter waiter, tr_error *error);
