/* Saves worlds, and starts them from their saves. Call these on the host's loop. */
#pragma once

#include "server/host/host.h"
#include "server/host/write_result.h"

extern const tr_service tr_save_service;

/* Has a new world open again at each start, until it is closed. "" is the daemon's own level. */
void tr_saves_enrol(tr_host *host, const tr_world *world, const char *level_file);
/* Saves the world as it is now, or later. TR_ERR_STATE if saving is switched off. */
tr_status tr_saves_request(tr_host *host, const tr_world *world, tr_waiter waiter, tr_error *error);
/* Takes the waiter, and returns true, if a closed world of that name is still being saved. It cannot open until then.
 */
bool tr_saves_await_closed(tr_host *host, const char *name, tr_waiter waiter);
