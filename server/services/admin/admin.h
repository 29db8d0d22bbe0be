/* The admin API, the metrics and the inspector: one service of the daemon. docs/operations/admin.md describes the
 * routes. */
#pragma once

#include "server/host/host.h"

extern const tr_service tr_admin_service;
