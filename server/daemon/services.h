/* Calls each service's hooks, in the order of the table in services.c; what undoes something goes in reverse. */
#pragma once

#include "server/daemon/daemon.h"

tr_status tr_services_start(tr_daemon *daemon, tr_error *error);
/* What its `start` gave. The service must be running. */
void *tr_services_state(const tr_daemon *daemon, const tr_service *hooks);
tr_status tr_services_world_opening(tr_daemon *daemon, tr_world_options *options, tr_error *error);
/* On an error, those that had been told are told that the world is closing. */
tr_status tr_services_world_opened(tr_daemon *daemon, tr_hosted_world *hosted, tr_error *error);
void tr_services_world_closing(tr_daemon *daemon, tr_hosted_world *hosted);
tr_status tr_services_admit(tr_daemon *daemon, const tr_peer *peer, tr_error *error);
void tr_services_after_tick(tr_daemon *daemon);
void tr_services_stop(tr_daemon *daemon);

extern const tr_service tr_status_line_service, tr_graphs_service;
