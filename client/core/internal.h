/* The inside of a client, for the library's own files and the programs that link them. */
#pragma once

#include <troupe/client.h>

#include "base/sized.h"
#include "client/platform/socket.h"
#include "proto/netcode/client.h"
#include "replication/prediction/input.h"
#include "replication/replica/replica_set.h"

enum { TR_ATTACHMENT_DEPTH_MAX = 64 }; /* parents arrive one by one, so for a moment they may even form a cycle */

typedef struct tr_binding tr_binding;

typedef struct tr_rejoin {
    tr_token_source source;
    void *user;
    uint64_t patience_ns;
    uint64_t give_up_ns; /* 0 unless a rejoin is under way */
    uint64_t retry_ns;   /* when to ask for a token, abandoning any handshake */
    tr_random random;
    tr_error obstacle; /* why the last attempt failed */
} tr_rejoin;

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
    bool withholds_input; /* a paused world discards it, so bots spare the server the packets */
    tr_input_sender sender;
    uint64_t next_input_ns;
    struct tr_client_motion *motion; /* NULL unless asked for */

    const tr_registry *module; /* the program's own types, or NULL */
    tr_binding *binding;
    tr_schema *known_schema;
    uint64_t earlier_updates; /* on connections before this one */
    tr_client_stats stats;

    tr_socket udp;
    tr_close_reason closure;
    tr_rejoin rejoin;
};

/* The halves of a poll, for a loop over many clients that knows which sockets are readable. An advance must follow
 * each receive. */
void tr_client_receive(tr_client *client, uint64_t now_ns);
tr_client_state tr_client_advance(tr_client *client, uint64_t now_ns);

/* If the server turns out to have this schema, it is shared, and neither sent nor built again. */
void tr_client_offer_schema(tr_client *client, tr_schema *schema);

/* For a source with a user of its own. */
void tr_client_set_token_source(tr_client *client, tr_token_source source, void *user);

/* connection.c */
tr_status tr_client_dial(tr_client *client, const void *token, size_t size, tr_error *error);
tr_status tr_client_dial_from_source(tr_client *client, tr_error *error);
void tr_client_say_goodbye(tr_client *client);
void tr_client_drop_replicas(tr_client *client);
void tr_client_set_state(tr_client *client, tr_client_state state);
void tr_client_write_soon(tr_client *client);

/* events.c */
tr_replica_set *tr_client_create_replica_set(tr_client *client);
/* Changes the event while the client runs. Until it is first set, updates keep no old values, and so cost less. */
void tr_client_set_on_update(tr_client *client,
                             void (*listener)(void *, tr_client *, tr_replica *, const tr_change *, uint32_t));
void tr_client_report_all_removed(tr_client *client);

/* input.c: queues the inputs that are due. False if it is not yet time for a packet. */
bool tr_client_step_input(tr_client *client);
/* The list under "InputActions" or "InputAxes", or NULL. */
const char *tr_client_input_names(const tr_client *client, const char *key);

/* replicas.c: one link of an attachment chain. `parent` is 0 if `relative` is from the world's origin. */
bool tr_client_read_place(const tr_client *client, const tr_replica *replica, tr_transform *relative, tr_id *parent);
