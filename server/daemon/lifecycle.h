/* A daemon's start, reload and stop. */
#pragma once

#include "server/daemon/daemon.h"

/* Needs the settings, the log and the loop. Whether or not it succeeds, stop the daemon, run the loop dry, and free it.
 */
tr_status tr_daemon_start(tr_daemon *daemon, tr_error *error);
/* Reads the settings and secrets again, and applies all of them or none. */
tr_status tr_daemon_reload(tr_daemon *daemon, tr_error *error);
/* Replaces what tokens name, and rewrites server.json. For an address that is learnt after the start. */
void tr_daemon_set_public_address(tr_daemon *daemon, const tr_address *address);
/* Ends ticks and services, and tells clients `reason`. */
void tr_daemon_stop(tr_daemon *daemon, const char *reason);
void tr_daemon_free(tr_daemon *daemon);
