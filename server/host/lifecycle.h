/* A host's life, for the program that owns it: create, start, run the loop, stop, run the loop dry, destroy. */
#pragma once

#include "server/host/host.h"

typedef struct tr_host_options {
    uv_loop_t *loop;
    tr_log *log;
    const tr_settings *settings; /* copied */
    const tr_service *const
        *services; /* in the order in which their hooks run; what undoes something goes in reverse */
    uint32_t service_count;
    void (*prepare_thread)(void); /* or NULL. Called, again and again, by each thread that is about to run worlds */
} tr_host_options;

tr_host *tr_host_create(const tr_host_options *options);
void tr_host_destroy(tr_host *host);

/* In place of a start. It writes nothing and binds nothing, so it is safe beside a running daemon. */
tr_status tr_host_check(tr_host *host, tr_error *error);
/* Stop it whether or not this succeeds. */
tr_status tr_host_start(tr_host *host, tr_error *error);
bool tr_host_is_ready(const tr_host *host);
/* Reads the secrets again, and applies them and all of these settings, or nothing. */
tr_status tr_host_reload(tr_host *host, const tr_settings *wanted, tr_error *error);
/* Ends ticks, sessions and services. */
void tr_host_stop(tr_host *host);
bool tr_host_has_failed(const tr_host *host);
