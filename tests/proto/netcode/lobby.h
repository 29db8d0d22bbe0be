/* A netcode server and its clients, joined by a list of datagrams instead of sockets. */
#pragma once

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "proto/netcode/client.h"
#include "proto/netcode/server.h"

typedef struct lobby lobby;

typedef struct letter {
    tr_address from, to;
    size_t size;
    uint8_t bytes[TR_DATAGRAM_MAX];
} letter;

typedef struct guest {
    lobby *room;
    tr_address address;
    tr_netcode_client *client;
    bool dead; /* it neither sends nor receives */
    unsigned payloads;
    letter last_sent;
} guest;

struct lobby {
    tr_netcode_server *server;
    tr_netcode_policy policy;
    uint64_t now_ns;
    double loss;
    tr_random random;
    TR_VECTOR(guest *) guests; /* a guest's port is its place here, unless it took over an earlier one's */
    TR_VECTOR(letter) letters;
    unsigned payloads, left[3]; /* as the server's handlers were told; it echoes each payload */
};

lobby *lobby_open(uint32_t clients_max);
void lobby_close(lobby *room);
uint64_t lobby_unix_s(const lobby *room);
tr_token_options lobby_token_options(const lobby *room, uint64_t client_id);
tr_token lobby_mint(tr_token_options options, const tr_key *key);
guest *lobby_invite(lobby *room, tr_token token);
guest *lobby_invite_id(lobby *room, uint64_t client_id);
/* In steps of 50 ms, in each of which everything sent arrives or is lost. */
void lobby_run(lobby *room, unsigned duration_ms);
tr_drop lobby_post(lobby *room, const letter *datagram);
uint64_t lobby_drops(const lobby *room, tr_drop drop);
