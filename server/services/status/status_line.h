/* A line in the log, now and then, on how the daemon is doing; and a warning when it is not keeping up. */
#pragma once

#include "server/host/host.h"

extern const tr_service tr_status_line_service;
