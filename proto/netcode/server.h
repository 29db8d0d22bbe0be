/* The server of netcode 1.02. It is told the time, takes datagrams, and puts its own into a sink. A client is known
 * by its slot, a small number that is reused after it has left.
 *
 * One thread drives it, except that tr_netcode_server_send may run on several at once, for different slots. */
#pragma once

#include "proto/netcode/netcode.h"

typedef struct tr_netcode_server tr_netcode_server;

typedef enum tr_netcode_leave {
    TR_NETCODE_LEFT_GOODBYE,
    TR_NETCODE_LEFT_TIMED_OUT,
    TR_NETCODE_LEFT_REPLACED, /* a new connection has the same client id, or the same address and port */
    TR_NETCODE_LEFT_PATH_CLOSED,
} tr_netcode_leave;

typedef struct tr_netcode_handlers {
    void *context;
    /* Any of these may close the slot. */
    void (*joined)(void *context, uint32_t slot, uint64_t client_id, const uint8_t user_data[TR_USER_DATA_SIZE]);
    void (*payload)(void *context, uint32_t slot, const uint8_t *payload, size_t size);
    /* The client has proved that it now lives at another address. */
    void (*moved)(void *context, uint32_t slot, const tr_path *from);
    /* The slot can still be sent to. It is freed on return, unless it was closed or lingers. */
    void (*leaving)(void *context, uint32_t slot, tr_netcode_leave why);
} tr_netcode_handlers;

/* What may change while the server runs. */
typedef struct tr_netcode_policy {
    tr_key key, old_key;
    bool has_old_key;
    uint32_t clients_max;      /* lowering it removes nobody */
    uint32_t handshakes_per_s; /* datagrams, in all; one IP address gets half, and one port of it 30 */
    tr_address_list addresses; /* a token must name one of them */
} tr_netcode_policy;

typedef struct tr_netcode_server_options {
    uint64_t protocol_id;
    tr_netcode_policy policy;
    tr_netcode_handlers handlers;
    tr_datagram_sink sink;
} tr_netcode_server_options;

typedef struct tr_netcode_server_stats {
    uint32_t clients, pending, closing, tokens_remembered;
    uint64_t joins, migrations;
    uint64_t drops[TR_NETCODE_DROP_COUNT];
} tr_netcode_server_stats;

tr_netcode_server *tr_netcode_server_create(const tr_netcode_server_options *options);
void tr_netcode_server_destroy(tr_netcode_server *server);
void tr_netcode_server_set_policy(tr_netcode_server *server, const tr_netcode_policy *policy);
tr_netcode_server_stats tr_netcode_server_get_stats(const tr_netcode_server *server);

/* TR_NONE if no such client is connected. */
uint32_t tr_netcode_server_find(const tr_netcode_server *server, uint64_t client_id);
/* TR_NONE if no connected client has that path. */
uint32_t tr_netcode_server_slot_at(const tr_netcode_server *server, const tr_path *path);
const tr_path *tr_netcode_server_path(const tr_netcode_server *server, uint32_t slot);

/* Calls the handlers, and returns why the datagram was dropped, if it was. */
tr_drop tr_netcode_server_receive(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                                  const uint8_t *datagram, size_t size);
/* Sends keep-alives, and lets go of silent clients and expired tokens. Call it after each tick's sends. */
void tr_netcode_server_update(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s);
/* 1 to TR_NETCODE_PAYLOAD_MAX bytes, into the calling thread's own sink. */
void tr_netcode_server_send(tr_netcode_server *server, uint32_t slot, uint64_t now_ns, const uint8_t *payload,
                            size_t size, const tr_datagram_sink *sink);
/* For a transport that has connections: that one is gone. */
void tr_netcode_server_path_closed(tr_netcode_server *server, uint64_t now_ns, const tr_path *path);

/* For a `leaving` handler that will close the slot later. Until then it does not count towards `clients_max`, and
 * `leaving` is called again only if it is replaced. */
void tr_netcode_server_linger(tr_netcode_server *server, uint32_t slot);

/* The payload that tells a client why it is being let go. */
typedef struct tr_netcode_farewell {
    const uint8_t *payload;
    size_t size;
    bool binding; /* if it never arrives, the client's next connection gets it in place of being let in */
} tr_netcode_farewell;

/* Ends a connection without calling `leaving`. The handlers hear no more of the slot, which repeats the farewell until
 * the client answers. */
void tr_netcode_server_close(tr_netcode_server *server, uint32_t slot, uint64_t now_ns, tr_netcode_farewell farewell);
/* For a server that is about to stop, and cannot wait for answers: sends each farewell a few more times. */
void tr_netcode_server_finish_closing(tr_netcode_server *server, uint64_t now_ns);
