/* The client of netcode 1.02. It is told the time, takes datagrams, and puts its own into a sink. */
#pragma once

#include "proto/netcode/netcode.h"

/* The numbers are the standard's. Zero and below are final. */
typedef enum tr_netcode_state {
    TR_NETCODE_TOKEN_EXPIRED = -6,
    TR_NETCODE_CONNECTION_TIMED_OUT = -4,
    TR_NETCODE_RESPONSE_TIMED_OUT = -3,
    TR_NETCODE_REQUEST_TIMED_OUT = -2,
    TR_NETCODE_DENIED = -1,
    TR_NETCODE_DISCONNECTED = 0,
    TR_NETCODE_REQUESTING = 1,
    TR_NETCODE_RESPONDING = 2,
    TR_NETCODE_CONNECTED = 3,
} tr_netcode_state;

typedef struct tr_netcode_client tr_netcode_client;

/* Sends nothing until the first update. A token that has expired by `unix_s` is still tried for a second, since the
 * player's clock may be wrong; pass 0 if the date is unknown. */
tr_netcode_client *tr_netcode_client_create(const tr_token *token, tr_datagram_sink sink, uint64_t now_ns,
                                            uint64_t unix_s);
void tr_netcode_client_destroy(tr_netcode_client *client);

tr_netcode_state tr_netcode_client_state(const tr_netcode_client *client);
/* In a final state: one line on what happened and its likely causes. TR_OK in any other. */
tr_status tr_netcode_client_failure(const tr_netcode_client *client, tr_error *error);

/* Repeats the handshake, keeps the connection alive and notices silence. Call it after receiving. Returns when it next
 * has something to do. */
uint64_t tr_netcode_client_update(tr_netcode_client *client, uint64_t now_ns);
/* Returns the size of the payload that the datagram held, or 0. It may answer into the sink. */
size_t tr_netcode_client_receive(tr_netcode_client *client, uint64_t now_ns, const tr_address *from,
                                 const uint8_t *datagram, size_t size, uint8_t payload[TR_NETCODE_PAYLOAD_MAX]);
/* The network says that the address being dialled cannot be reached; `cause` is a constant that says why. The token's
 * next address is tried at once, and this one again later, since a route or a server may yet come up. It has no effect
 * once the server has answered, because such reports are easily forged. */
void tr_netcode_client_unreachable(tr_netcode_client *client, uint64_t now_ns, const char *cause);
/* The cause that is still being reported for the address being dialled, or NULL. */
const char *tr_netcode_client_unreachable_cause(const tr_netcode_client *client);
/* 1 to TR_NETCODE_PAYLOAD_MAX bytes. Does nothing unless connected. */
void tr_netcode_client_send(tr_netcode_client *client, uint64_t now_ns, const uint8_t *payload, size_t size);
/* Says goodbye, several times over. */
void tr_netcode_client_disconnect(tr_netcode_client *client);
