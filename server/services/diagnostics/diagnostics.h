/* Reports of a game that crashes or hangs. docs/game/debugging.md shows them. Signals belong to the whole process, so
 * these keep their state in static variables, and serve one host. */
#pragma once

#include "server/host/host.h"

/* They start in this order. Both stay in force after the services stop, since closing a world runs game code. */
extern const tr_service tr_crash_service, tr_watchdog_service;

/* For tr_host_options.prepare_thread. */
void tr_diagnostics_prepare_thread(void);
/* Safe in a signal handler. From now on a hang ends the process, since the loop would never see the signal. */
void tr_watchdog_note_stop_signal(void);
/* Both before the log is closed, whether or not the services started. */
void tr_watchdog_end(void);
void tr_crash_handler_end(void);
