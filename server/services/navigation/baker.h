#pragma once

#include "server/host/host.h"

/* Bakes the navigation meshes that worlds ask for, and keeps them in the data folder. */
extern const tr_service tr_baker_service;
