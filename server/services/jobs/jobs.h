/* Does the HTTP requests and the functions that worlds queue, on threads of its own. */
#pragma once

#include "server/host/host.h"

/* It must stop before the saves do, so that the last checkpoint holds what ends while it waits. */
extern const tr_service tr_jobs_service;
