/* Makes HTTP requests with libcurl's multi interface. It has a thread to itself, because some of its steps are long: a
 * TLS handshake takes milliseconds of processor time, and loading the system's certificates takes more than a tick. */
#pragma once

#include "server/services/jobs/channel.h"

typedef struct tr_http_client tr_http_client;

typedef struct tr_http_client_options {
    tr_job_channel *requests, *ended; /* each job of the first goes to the second, also one that is abandoned */
    uint32_t connections;
    const char *ca_file; /* copied; "" for the system's */
} tr_http_client_options;

/* NULL, with errno, if the system has no descriptor left. */
tr_http_client *tr_http_client_create(const tr_http_client_options *options);
void tr_http_client_destroy(tr_http_client *client);
/* A thread's whole work, until `requests` is closed. */
void tr_http_client_run(tr_http_client *client);
/* From any thread: there are new requests or abandoned ones, or `requests` is closed. */
void tr_http_client_wake(tr_http_client *client);
