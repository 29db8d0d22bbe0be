/* A transport that the operating system backs, as tr_client_poll and tr_client_wait drive it. */
#pragma once

#include <stdio.h>

#include "client/core/transport.h"

typedef struct tr_driver tr_driver;

struct tr_driver {
    tr_transport transport;
    /* Gives what has arrived to tr_client_receive. It stops after a few hundred datagrams, so that a flood cannot hold
     * up a frame. */
    void (*receive)(tr_driver *driver, tr_client *client, uint64_t now_ns);
    int descriptor; /* readable when there is something to receive; -1 while there is no connection */
};

tr_driver *tr_udp_driver_create(void);
/* As fopen, for bytes. The path is UTF-8 on every system. */
FILE *tr_platform_open_file(const char *path, bool for_writing);

/* tr_client_create, over a driver that the client then owns. */
tr_client *tr_client_create_with_driver(tr_driver *driver, const tr_client_options *options, tr_error *error);
/* tr_client_poll, for a loop over many clients that has read the clock and knows which descriptors are readable. */
tr_client_state tr_client_poll_at(tr_client *client, uint64_t now_ns, bool readable);
