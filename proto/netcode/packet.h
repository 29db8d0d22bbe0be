/* The packets of netcode 1.02 as bytes. */
#pragma once

#include "base/byte_cursor.h"
#include "proto/netcode/netcode.h"

#define TR_NETCODE_VERSION "NETCODE 1.02"

typedef enum tr_netcode_type {
    TR_NETCODE_REQUEST,
    TR_NETCODE_DENIAL,
    TR_NETCODE_CHALLENGE,
    TR_NETCODE_RESPONSE,
    TR_NETCODE_KEEP_ALIVE,
    TR_NETCODE_PAYLOAD,
    TR_NETCODE_DISCONNECT,
    /* These are Troupe's own. Other implementations drop them unread, and work without. */
    TR_NETCODE_PATH_PROBE,
    TR_NETCODE_PATH_CHALLENGE,
    TR_NETCODE_REFUSAL,
} tr_netcode_type;

enum {
    TR_NETCODE_TAG_SIZE = 16,
    TR_NETCODE_REQUEST_SIZE = 1078,
    TR_NETCODE_CHALLENGE_SIZE = 308,
    TR_NETCODE_KEEP_ALIVE_SIZE = 8,
    TR_NETCODE_DISCONNECT_COPIES = 10,
    TR_NETCODE_COOKIE_SIZE = 16,
    TR_NETCODE_RESEND_NS = 100000000,
    TR_NETCODE_PATH_SILENCE_NS = 3 * TR_NETCODE_RESEND_NS, /* after which either end suspects a change of address */
};

/* A refusal's one byte. */
enum { TR_REFUSAL_EXPIRED = 1, TR_REFUSAL_ADDRESS };

/* Makes libsodium ready, from any thread, any number of times. */
void tr_netcode_start(void);

void tr_netcode_write_request(uint8_t datagram[TR_NETCODE_REQUEST_SIZE], const tr_sealed_token *sealed);
tr_drop tr_netcode_read_request(const uint8_t *datagram, size_t size, tr_sealed_token *sealed);

/* Any packet but a request. */
typedef struct tr_netcode_packet {
    tr_netcode_type type;
    uint64_t sequence;
    const uint8_t *body;
    size_t size;    /* of the body, without the tag */
    uint8_t prefix; /* as it was read */
    uint32_t slot;  /* a path probe's, which follows its tag in the clear */
} tr_netcode_packet;

void tr_netcode_seal(const tr_netcode_packet *packet, uint64_t protocol_id, const tr_key *key, const tr_path *path,
                     const tr_datagram_sink *sink);
/* Checks the layout, and leaves the body sealed. */
bool tr_netcode_frame(const uint8_t *datagram, size_t size, tr_netcode_packet *packet);
/* `body` needs room for packet->size bytes. */
bool tr_netcode_open(const tr_netcode_packet *packet, uint64_t protocol_id, const tr_key *key, uint8_t *body);

/* What the server hides in a challenge, and gets back in the response. */
typedef struct tr_challenge {
    uint64_t client_id;
    uint8_t user_data[TR_USER_DATA_SIZE];
    uint64_t binding; /* to a path and a token; in the standard these bytes are padding */
} tr_challenge;

void tr_challenge_seal(const tr_challenge *challenge, uint64_t sequence, const tr_key *key,
                       uint8_t body[TR_NETCODE_CHALLENGE_SIZE]);
bool tr_challenge_open(const uint8_t body[TR_NETCODE_CHALLENGE_SIZE], const tr_key *key, tr_challenge *challenge);
