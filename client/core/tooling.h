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
/* For a client that was closed while connecting: why the network could not reach that address, or NULL. */
const char *tr_client_unreachable_cause(const tr_client *client);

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

/* Inside on_call: returns the number under which to answer the call later, or 0 if it wants no reply. */
uint32_t tr_client_defer_reply(tr_client *client);
/* Answers with the frame's result, or with an error. TR_ERR_FULL for back-pressure. */
tr_status tr_client_reply(tr_client *client, uint32_t number, const tr_frame *frame, tr_status status, tr_error *error);

/* Ends the connection at the next advance, and tells the server why. */
void tr_client_abort(tr_client *client, tr_close_code code, const char *reason);
