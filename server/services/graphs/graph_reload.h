/* Replaces the running graphs when their files change. */
#pragma once

#include "server/host/host.h"

extern const tr_service tr_graphs_service;
