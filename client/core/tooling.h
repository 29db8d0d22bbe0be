/* What Troupe's own programs and bindings need of a client beyond the public headers. They include this, and never
 * internal.h. */
#pragma once

#include <troupe/client.h>

#include "proto/netcode/address.h"
#include "replication/schema.h"

/* The time that the last poll was given. */
uint64_t tr_client_polled_ns(const tr_client *client);
/* The address that the client last dialled. */
const tr_address *tr_client_server_address(const tr_client *client);

/* The newest schema that the client has been sent or offered, or NULL. */
tr_schema *tr_client_schema(const tr_client *client);
/* If the server turns out to have this schema, it is shared, and neither sent nor built again. */
void tr_client_offer_schema(tr_client *client, tr_schema *schema);

/* For a source whose `user` is not the options'. */
void tr_client_set_token_source(tr_client *client, tr_token_source source, void *user);
/* Changes the event while the client runs. Until it is first set, updates keep no old values, and so cost less. */
void tr_client_set_on_update(tr_client *client,
                             void (*listener)(void *, tr_client *, tr_replica *, const tr_change *, uint32_t));

/* The comma-separated list under "InputActions" or "InputAxes", or NULL. */
const char *tr_client_input_names(const tr_client *client, const char *key);
/* A paused world discards input, so bots spare the server those packets. */
void tr_client_withhold_input(tr_client *client, bool withholds);
