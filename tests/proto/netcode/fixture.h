/* A netcode server and its clients, joined by a list of datagrams instead of sockets. */
#pragma once

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "proto/netcode/client.h"
#include "proto/netcode/server.h"

typedef struct fixture fixture;

typedef struct test_datagram {
    tr_address from, to;
    size_t size;
    uint8_t bytes[TR_DATAGRAM_MAX];
} test_datagram;

typedef struct test_client {
    fixture *net;
    tr_address address;
    tr_netcode_client *client;
    bool dead;              /* it neither sends nor receives */
    bool is_cut_off;        /* it runs, but all to and from it is lost */
    tr_address old_address; /* where its NAT still delivers to it, if anywhere */
    unsigned payloads;
    uint8_t last_payload; /* its first byte */
    test_datagram last_sent;
} test_client;

struct fixture {
    tr_netcode_server *server;
    tr_netcode_policy policy;
    uint64_t now_ns;
    double loss;
    bool lingers; /* the slots of those who leave do */
    tr_random random;
    TR_VECTOR(test_client *) clients; /* each starts with its place here as its port */
    TR_VECTOR(test_datagram) datagrams;
    /* Sees each datagram before it is lost or delivered, and may inject others. */
    void (*tap)(fixture *net, const test_datagram *datagram);
    void *user;
    unsigned payloads, moves, left[4]; /* as the server's handlers were told; it echoes each payload */
};

enum { FAREWELL_REPLACED = 200 };

fixture *fixture_open(uint32_t clients_max);
void fixture_close(fixture *net);
uint64_t fixture_unix_s(const fixture *net);
tr_token_options fixture_token_options(const fixture *net, uint64_t client_id);
tr_token fixture_mint(tr_token_options options, const tr_key *key);
test_client *fixture_add_client(fixture *net, tr_token token);
test_client *fixture_add_client_id(fixture *net, uint64_t client_id);
/* In steps of 50 ms, in each of which everything sent arrives or is lost. */
void fixture_run(fixture *net, unsigned duration_ms);
tr_drop fixture_inject(fixture *net, const test_datagram *datagram);
/* Closes that client's slot with a farewell of one byte. */
void fixture_close_slot(fixture *net, uint64_t client_id, uint8_t farewell, bool binding);
uint64_t fixture_drops(const fixture *net, tr_drop drop);
