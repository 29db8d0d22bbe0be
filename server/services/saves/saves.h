/* Checkpoints a daemon's worlds, and starts them from their saves. Call these on the host's loop. */
#pragma once

#include "server/host/host.h"
#include "server/host/write_result.h"

extern const tr_service tr_save_service;

/* All three need save.enabled, and a world that is not transient. */

/* Has a world that was just opened open again at each start. "" is the daemon's own level. It is hidden until that is
 * durable, and closed if that fails. */
void tr_saves_keep_open(tr_host *host, tr_hosted_world *hosted, const char *level_file, tr_waiter waiter);
/* Asks for a checkpoint, with a new save of this world. */
void tr_saves_request(tr_host *host, const tr_hosted_world *hosted, tr_waiter waiter);
/* Logs the world's players out, saves it and closes it. If it cannot be saved, it stays open. */
void tr_saves_close_world(tr_host *host, const tr_hosted_world *hosted, tr_waiter waiter);
