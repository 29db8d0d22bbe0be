/* What the daemon does for whatever runs it: systemd, Kubernetes or Agones. docs/operations/deploying.md has the
 * rules. */
#pragma once

#include "server/host/host.h"

extern const tr_service tr_drain_service, tr_systemd_service, tr_agones_service;
