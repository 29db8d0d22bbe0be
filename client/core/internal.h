/* The inside of a client, for the core's own files. */
#pragma once

#include <troupe/client.h>

#include "base/sized.h"
#include "client/core/attachments.h"
#include "client/core/datagrams.h"
#include "client/core/tooling.h"
#include "proto/netcode/client.h"
#include "replication/prediction/input.h"
#include "replication/replica/replica_set.h"

typedef struct tr_binding tr_binding;

typedef struct tr_rejoin {
    tr_token_source source;
    void *user;
    uint64_t limit_ns;
    uint64_t give_up_ns; /* 0 unless a rejoin is under way */
    uint64_t retry_ns;   /* when to ask for a token, abandoning any handshake */
    tr_random random;
    tr_error last_failure;
} tr_rejoin;

/* The lists of names that the bits and axes of the client's input stand for. They outlast a pawn and a connection, so
 * that what the player holds keeps its meaning. */
typedef struct tr_input_meaning {
    char *actions, *axes;   /* owned; NULL for none */
    const tr_class *source; /* the class that they were last taken from, or NULL */
} tr_input_meaning;

struct tr_client {
    tr_client_state state;
    bool leaving;
    bool write_now; /* something should not wait for the tick's packet */
    uint64_t now_ns, deadline_ns;
    tr_netcode_client *netcode; /* NULL between attempts, and once closed */
    tr_replica_set *replicas;   /* NULL until the handshake is done */
    tr_client_events events;
    void *user;

    tr_input input;
    uint16_t pressed_actions; /* and not yet sent */
    bool pressed_jump;
    bool withholds_input;
    uint16_t sent_actions;
    tr_input_meaning meaning;
    tr_input_context context;
    bool was_turned; /* by the server, since the program last asked */
    tr_input_sender sender;
    uint64_t next_input_ns;
    struct tr_client_motion *motion; /* NULL unless asked for */

    const tr_registry *module; /* the program's own types, or NULL */
    tr_binding *binding;
    tr_schema *known_schema;
    uint64_t earlier_updates; /* on connections before this one */
    tr_client_stats stats;

    tr_attachments attachments;
    tr_datagrams datagrams;
    uint64_t created_ns, created_unix_s;
    tr_close_reason close_reason;
    const char *unreachable; /* why the last attempt could not reach its server, if the network said */
    tr_rejoin rejoin;
};

/* connection.c */
tr_status tr_client_dial(tr_client *client, const void *token, size_t size, tr_error *error);
tr_status tr_client_dial_from_source(tr_client *client, tr_error *error);
void tr_client_disconnect(tr_client *client);
void tr_client_drop_replicas(tr_client *client);
void tr_client_set_state(tr_client *client, tr_client_state state);
void tr_client_write_soon(tr_client *client);

/* events.c */
tr_replica_set *tr_client_create_replica_set(tr_client *client);
void tr_client_report_all_removed(tr_client *client);

/* input.c: queues the inputs that are due. False if it is not yet time for a packet. */
bool tr_client_step_input(tr_client *client);
/* Whenever the player's pawn or controller may have changed or arrived. */
void tr_client_update_input_names(tr_client *client);
/* False if the message is malformed. */
bool tr_client_take_look_message(tr_client *client, tr_bytes message);
/* When a connection ends, and when the client does. */
void tr_client_restart_input(tr_client *client);
void tr_client_free_input(tr_client *client);
