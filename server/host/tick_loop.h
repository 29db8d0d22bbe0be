/* Runs the ticks, on a timer with absolute deadlines. */
#pragma once

#include "server/daemon/daemon.h"

tr_ticker *tr_ticker_start(tr_daemon *daemon, tr_error *error);
/* It frees itself as the loop runs on. */
void tr_ticker_stop(tr_ticker *ticker);
