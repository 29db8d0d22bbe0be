/* A server's clients, from the handshake to the close, over any transport. The daemon and the replay server both stand
 * on this, and decide what a session's connection is attached to.
 *
 * A tick is tr_sessions_receive, the owner's own steps, tr_sessions_write and tr_sessions_finish_tick. Only
 * tr_sessions_write may leave the loop's thread. */
#pragma once

#include "base/memory.h"
#include "proto/netcode/server.h"
#include "replication/authority/connection.h"
#include "server/host/data_folder.h"
#include "server/host/log.h"
#include "server/host/udp.h"

typedef struct tr_session {
    tr_connection *connection;
    uint32_t slot; /* netcode's */
    uint64_t client_id, joined_ns;
    uint64_t packets_paid_ns; /* for net.packet_rate */

    /* These are the owner's. */
    struct tr_hosted_world *world; /* NULL while it is in none */
    uint64_t waiting_since_ns;     /* for the schema handshake, or to leave a world: since it last made progress */
    uint64_t progress;             /* its link's content_delivered, as of then */
    uint64_t sort_key;

    /* From its token. */
    char name[TR_NAME_MAX + 1], world_name[TR_NAME_MAX + 1];
    char options[TR_GAME_DATA_SIZE + 1];
} tr_session;

typedef TR_VECTOR(tr_session *) tr_session_list;
typedef struct tr_sessions tr_sessions;

/* Any may be NULL. */
typedef struct tr_session_handlers {
    void *user;
    /* An error turns the client away, and is what it is told. `closed` follows in either case. */
    tr_status (*opened)(void *user, tr_session *session, tr_error *error);
    /* Its client has proved that it now has another address. An error kicks it. */
    tr_status (*moved)(void *user, tr_session *session, const tr_address *from, tr_error *error);
    /* Its connection is closed, and is destroyed on return. */
    void (*closed)(void *user, tr_session *session);
} tr_session_handlers;

typedef struct tr_sessions_options {
    const tr_settings *settings; /* these three outlive the sessions */
    const tr_secrets *secrets;
    tr_log *log;
    tr_udp *udp; /* taken over */
    tr_schema *schema;
    bool observers; /* every client is one; see tr_connection_options */
    tr_session_handlers handlers;
} tr_sessions_options;

tr_sessions *tr_sessions_create(const tr_sessions_options *options);
/* No session may be left. */
void tr_sessions_destroy(tr_sessions *self);
/* Takes it over. UDP is there from the start. */
void tr_sessions_add_transport(tr_sessions *self, tr_transport *transport);
/* After the settings or the secrets have changed. */
void tr_sessions_apply_settings(tr_sessions *self);

const tr_udp *tr_sessions_udp(const tr_sessions *self);
/* What tokens name. */
const tr_address_list *tr_sessions_public_addresses(const tr_sessions *self);
void tr_sessions_set_public_address(tr_sessions *self, const tr_address *address);
/* The contents of server.json, but for the admin API's address. A new reference. */
json_t *tr_sessions_describe(const tr_sessions *self);

/* In the order in which they are written to, which the owner may change. */
tr_session_list *tr_sessions_all(tr_sessions *self);
tr_session *tr_sessions_find(const tr_sessions *self, uint64_t client_id);
const tr_address *tr_sessions_address(const tr_sessions *self, const tr_session *session);
const tr_transport *tr_sessions_transport(const tr_sessions *self, const tr_session *session);

/* Frees the session. Its client is told why, until it answers. */
void tr_sessions_disconnect(tr_sessions *self, tr_session *session, tr_close_code code, const char *reason);
/* For a server that is stopping, and so waits for no answers. */
void tr_sessions_disconnect_all(tr_sessions *self, tr_close_code code, const char *reason);
/* Disconnects those whose connections have closed. From one call to the next, at most server.logins_per_tick leave
 * worlds; the others stay in the list, closed. */
void tr_sessions_remove_closed(tr_sessions *self);

/* Reads what every transport has waiting, and answers handshakes. */
void tr_sessions_receive(tr_sessions *self);
/* When that is next due, if no tick comes first. */
uint64_t tr_sessions_receive_due_ns(const tr_sessions *self);
/* Writes, seals and sends the tick for tr_sessions_all from `begin` up to `end`. There are server.threads workers. */
void tr_sessions_write(tr_sessions *self, uint32_t number, uint32_t begin, uint32_t end, uint64_t tick);
/* From now on, each client is written to in one tick of every `interval`. */
void tr_sessions_take_turns(tr_sessions *self, uint32_t interval);
/* Sends keep-alives, and times out those who had been silent too long at `received_ns`. */
void tr_sessions_finish_tick(tr_sessions *self, uint64_t received_ns);

/* For a loop over sessions: starts to fetch what the step will need of those after `index`, short of `end`. */
void tr_sessions_prefetch(const tr_session_list *list, uint32_t index, uint32_t end, tr_tick_step step);

typedef struct tr_sessions_stats {
    tr_netcode_server_stats netcode;
    tr_send_stats sent;
    tr_writer_stats written;
    uint64_t datagrams_received, bytes_received;
    uint64_t flood_drops; /* payloads over net.packet_rate */
} tr_sessions_stats;

/* Sums over transports and workers. */
tr_sessions_stats tr_sessions_get_stats(const tr_sessions *self);
/* How long the loop's own thread has spent in sending. */
uint64_t tr_sessions_sending_ns(const tr_sessions *self);
/* tr_writer_bits, summed over workers. */
uint64_t tr_sessions_bits(const tr_sessions *self, const tr_class *cls, const tr_property *property);
