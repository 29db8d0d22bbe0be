#include "proto/netcode/packet.h"

#include <sodium.h>
#include <stdlib.h>

enum { CHALLENGE_PLAIN_SIZE = TR_NETCODE_CHALLENGE_SIZE - 8 - TR_CIPHER_TAG_SIZE };

void tr_netcode_start(void) {
    if (sodium_init() < 0) abort();
}

const char *tr_drop_name(tr_drop drop) {
    static const char *const names[TR_NETCODE_DROP_COUNT] = {
        [TR_DROP_NONE] = "none",
        [TR_DROP_MALFORMED] = "malformed",
        [TR_DROP_UNKNOWN_SENDER] = "unknown_sender",
        [TR_DROP_REPLAYED] = "replayed",
        [TR_DROP_FORGED] = "forged",
        [TR_DROP_LATE] = "late",
        [TR_DROP_VERSION] = "version",
        [TR_DROP_PROTOCOL_ID] = "protocol_id",
        [TR_DROP_TOKEN_EXPIRED] = "token_expired",
        [TR_DROP_TOKEN_KEY] = "token_key",
        [TR_DROP_TOKEN_ADDRESS] = "token_address",
        [TR_DROP_TOKEN_USED] = "token_used",
        [TR_DROP_CHALLENGE] = "challenge",
        [TR_DROP_SERVER_FULL] = "server_full",
        [TR_DROP_HANDSHAKE_RATE] = "handshake_rate",
        [TR_DROP_HANDSHAKES_FULL] = "handshakes_full",
    };
    return names[drop];
}

void tr_netcode_write_request(uint8_t datagram[TR_NETCODE_REQUEST_SIZE], const tr_token_ticket *ticket) {
    uint8_t *at = tr_put_uint(datagram, TR_NETCODE_REQUEST, 1);
    at = tr_put_raw(at, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION);
    at = tr_put_uint(at, ticket->protocol_id, 8);
    at = tr_put_uint(at, ticket->expires_s, 8);
    at = tr_put_raw(at, ticket->nonce, sizeof ticket->nonce);
    tr_put_raw(at, ticket->sealed, sizeof ticket->sealed);
}

tr_drop tr_netcode_read_request(const uint8_t *datagram, size_t size, tr_token_ticket *ticket) {
    if (size != TR_NETCODE_REQUEST_SIZE) return TR_DROP_MALFORMED;
    if (memcmp(datagram + 1, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION) != 0) return TR_DROP_VERSION;
    tr_byte_cursor cursor = {.at = datagram, .left = size};
    tr_take_span(&cursor, 1 + sizeof TR_NETCODE_VERSION);
    ticket->protocol_id = tr_take_uint(&cursor, 8);
    ticket->expires_s = tr_take_uint(&cursor, 8);
    tr_take_raw(&cursor, ticket->nonce, sizeof ticket->nonce);
    tr_take_raw(&cursor, ticket->sealed, sizeof ticket->sealed);
    return TR_DROP_NONE;
}

static tr_cipher cipher_for(uint64_t protocol_id, uint8_t prefix, uint64_t sequence, const tr_key *key) {
    tr_cipher cipher = {key, sequence, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION + 8 + 1};
    *tr_put_uint(cipher.extra + sizeof TR_NETCODE_VERSION, protocol_id, 8) = prefix;
    return cipher;
}

void tr_netcode_seal(const tr_netcode_packet *packet, uint64_t protocol_id, const tr_key *key, const tr_path *path,
                     const tr_datagram_sink *sink) {
    unsigned sequence_size = (unsigned)(71 - __builtin_clzll(packet->sequence | 1)) / 8;
    uint8_t *datagram = sink->reserve(sink->context, path, 1 + sequence_size + packet->size + TR_CIPHER_TAG_SIZE);
    datagram[0] = (uint8_t)(sequence_size << 4 | packet->type);
    uint8_t *sealed = tr_put_uint(datagram + 1, packet->sequence, sequence_size);
    tr_cipher cipher = cipher_for(protocol_id, datagram[0], packet->sequence, key);
    tr_cipher_seal(&cipher, packet->body, packet->size, sealed);
}

static bool body_size_fits(tr_netcode_type type, size_t size) {
    switch (type) {
    case TR_NETCODE_DENIAL:
    case TR_NETCODE_DISCONNECT: return size == 0;
    case TR_NETCODE_CHALLENGE:
    case TR_NETCODE_RESPONSE: return size == TR_NETCODE_CHALLENGE_SIZE;
    case TR_NETCODE_KEEP_ALIVE: return size == TR_NETCODE_KEEP_ALIVE_SIZE;
    case TR_NETCODE_PAYLOAD: return size >= 1 && size <= TR_NETCODE_PAYLOAD_MAX;
    default: return false;
    }
}

bool tr_netcode_frame(const uint8_t *datagram, size_t size, tr_netcode_packet *packet) {
    tr_byte_cursor cursor = {.at = datagram, .left = size};
    packet->prefix = (uint8_t)tr_take_uint(&cursor, 1);
    packet->type = packet->prefix & 15;
    unsigned sequence_size = packet->prefix >> 4;
    if (sequence_size < 1 || sequence_size > 8 || cursor.left < sequence_size + TR_CIPHER_TAG_SIZE) return false;
    packet->sequence = tr_take_uint(&cursor, sequence_size);
    packet->body = cursor.at;
    packet->size = cursor.left - TR_CIPHER_TAG_SIZE;
    return body_size_fits(packet->type, packet->size);
}

bool tr_netcode_open(const tr_netcode_packet *packet, uint64_t protocol_id, const tr_key *key, uint8_t *body) {
    tr_cipher cipher = cipher_for(protocol_id, packet->prefix, packet->sequence, key);
    return tr_cipher_open(&cipher, packet->body, packet->size, body);
}

void tr_challenge_seal(const tr_challenge *challenge, uint64_t sequence, const tr_key *key,
                       uint8_t body[TR_NETCODE_CHALLENGE_SIZE]) {
    uint8_t plain[CHALLENGE_PLAIN_SIZE] = {0};
    tr_put_raw(tr_put_uint(plain, challenge->client_id, 8), challenge->user_data, TR_USER_DATA_SIZE);
    tr_cipher_seal(&(tr_cipher){.key = key, .sequence = sequence}, plain, sizeof plain, tr_put_uint(body, sequence, 8));
}

bool tr_challenge_open(const uint8_t body[TR_NETCODE_CHALLENGE_SIZE], const tr_key *key, tr_challenge *challenge) {
    tr_byte_cursor cursor = {.at = body, .left = TR_NETCODE_CHALLENGE_SIZE};
    tr_cipher cipher = {.key = key, .sequence = tr_take_uint(&cursor, 8)};
    uint8_t plain[CHALLENGE_PLAIN_SIZE];
    if (!tr_cipher_open(&cipher, cursor.at, sizeof plain, plain)) return false;
    cursor = (tr_byte_cursor){.at = plain, .left = sizeof plain};
    challenge->client_id = tr_take_uint(&cursor, 8);
    tr_take_raw(&cursor, challenge->user_data, TR_USER_DATA_SIZE);
    return true;
}
