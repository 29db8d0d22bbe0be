/* Checkpoints a daemon's worlds, and starts them from their saves. Call these on the host's loop. */
#pragma once

#include "server/host/host.h"
#include "server/host/write_result.h"

extern const tr_service tr_save_service;

/* All three need save.enabled, and a world that is not transient. */

/* As tr_host_open_instance, but over as many ticks as its save takes, and it then opens again at each start. "" is the
 * daemon's own level file. Unless this fails at once, the waiter is told when the world can be found by its name, or
 * why it never will. The result's `path` is that name. Once the host is stopping, every error is TR_ERR_CLOSED. */
tr_status tr_saves_open_world(tr_host *host, const char *name, tr_level *level, const char *level_file,
                              const tr_instance *instance, tr_waiter waiter, tr_error *error);
/* Asks for a checkpoint, with a new save of this world. */
void tr_saves_request(tr_host *host, const tr_hosted_world *hosted, tr_waiter waiter);
/* Logs the world's players out, saves it and closes it. If it cannot be saved, it stays open. */
void tr_saves_close_world(tr_host *host, const tr_hosted_world *hosted, tr_waiter waiter);
