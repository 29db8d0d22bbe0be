/* Connected clients: each is a netcode slot, a replication connection, and a place in at most one world. */
#pragma once

#include "proto/netcode/server.h"
#include "server/host/worlds.h"

struct tr_peer {
    tr_connection *connection;
    uint32_t slot;
    tr_hosted_world *world; /* NULL while it is in none */
    uint64_t client_id, joined_ns;
    uint64_t waiting_since_ns; /* when it last set out for a world */
    uint64_t packets_paid_ns;  /* for net.packet_rate */
    uint64_t place;            /* what daemon->peers was last sorted by */
    bool welcomed;             /* it has been in a world before */
    char name[TR_NAME_MAX + 1];
    char destination[TR_NAME_MAX + 1]; /* the world that it joins once it is free */
    char *options;                     /* for that login */
};

tr_peer *tr_daemon_find_peer(const tr_daemon *daemon, uint64_t client_id);
const tr_address *tr_daemon_peer_address(const tr_daemon *daemon, const tr_peer *peer);

/* Tells the client why, and frees the peer, which leaves daemon->peers. */
void tr_daemon_disconnect(tr_daemon *daemon, tr_peer *peer, tr_close_code code, const char *reason);
/* The move takes a round trip. `options` is for the other world's login, and may be NULL. */
tr_status tr_daemon_move(tr_daemon *daemon, tr_peer *peer, const char *world, const char *options, tr_error *error);

/* For the daemon itself. */

tr_netcode_handlers tr_peers_handlers(tr_daemon *daemon);
/* Once a tick: logs in those who are free, starts the moves that games asked for, and lets go of those who closed. */
void tr_peers_advance(tr_daemon *daemon, uint64_t now_ns);
void tr_peers_sort_by_place(tr_peer_list *peers);
/* For a loop over peers: starts to fetch what the step will need of those after `index`. */
void tr_peers_prefetch(const tr_peer_list *peers, uint32_t index, tr_tick_step step);
