#include "proto/netcode/token.h"

#include <sodium.h>

#include "base/utf8.h"
#include "proto/netcode/packet.h"

#define WHITE_SPACE " \t\r\n"

enum { SECRET_SIZE = TR_TOKEN_SEALED_SIZE - TR_CIPHER_TAG_SIZE };

static void skip_byte_order_mark(const char **text, size_t *size) {
    size_t mark = tr_utf8_mark_size(*text, *size);
    *text += mark;
    *size -= mark;
}

tr_key tr_key_generate(void) {
    tr_netcode_start();
    tr_key key;
    randombytes_buf(key.bytes, sizeof key.bytes);
    return key;
}

tr_status tr_key_parse(const char *text, size_t size, tr_key *key, tr_error *error) {
    skip_byte_order_mark(&text, &size);
    size_t found = 0;
    if (sodium_hex2bin(key->bytes, TR_KEY_SIZE, text, size, WHITE_SPACE, &found, NULL) != 0 || found != TR_KEY_SIZE) {
        return tr_fail(error, TR_ERR_INVALID, "a key is %d hexadecimal digits", 2 * TR_KEY_SIZE);
    }
    return TR_OK;
}

void tr_key_format(const tr_key *key, char text[TR_KEY_TEXT_SIZE]) {
    sodium_bin2hex(text, TR_KEY_TEXT_SIZE, key->bytes, TR_KEY_SIZE);
}

/* netcode writes each 16-bit group of an IPv6 address with its low byte first. */
static uint8_t *put_address(uint8_t *at, const tr_address *address) {
    bool six = address->family == TR_ADDRESS_IPV6;
    *at++ = (uint8_t)address->family;
    for (unsigned i = 0; i < (six ? 16u : 4u); i++) *at++ = address->ip[i ^ six];
    return tr_put_uint(at, address->port, 2);
}

static tr_address take_address(tr_byte_cursor *cursor) {
    tr_address address = {.family = (uint16_t)tr_take_uint(cursor, 1)};
    bool six = address.family == TR_ADDRESS_IPV6;
    if (!six && address.family != TR_ADDRESS_IPV4) cursor->failed = true;
    for (unsigned i = 0; i < (six ? 16u : 4u); i++) address.ip[i ^ six] = (uint8_t)tr_take_uint(cursor, 1);
    address.port = (uint16_t)tr_take_uint(cursor, 2);
    return address;
}

static uint8_t *put_terms(uint8_t *at, const tr_token_terms *terms) {
    at = tr_put_uint(at, (uint32_t)terms->timeout_s, 4);
    at = tr_put_uint(at, terms->servers.count, 4);
    for (uint32_t i = 0; i < terms->servers.count; i++) at = put_address(at, &terms->servers.items[i]);
    at = tr_put_raw(at, terms->client_key.bytes, TR_KEY_SIZE);
    return tr_put_raw(at, terms->server_key.bytes, TR_KEY_SIZE);
}

static bool take_terms(tr_byte_cursor *cursor, tr_token_terms *terms) {
    terms->timeout_s = (int32_t)tr_take_uint(cursor, 4);
    terms->servers.count = (uint32_t)tr_take_uint(cursor, 4);
    if (terms->servers.count < 1 || terms->servers.count > TR_TOKEN_ADDRESSES_MAX) return false;
    for (uint32_t i = 0; i < terms->servers.count; i++) terms->servers.items[i] = take_address(cursor);
    tr_take_raw(cursor, terms->client_key.bytes, TR_KEY_SIZE);
    tr_take_raw(cursor, terms->server_key.bytes, TR_KEY_SIZE);
    return !cursor->failed;
}

typedef struct associated {
    uint8_t bytes[sizeof TR_NETCODE_VERSION + 8 + 8];
} associated;

static associated associated_with(const tr_token_ticket *ticket) {
    associated out = {TR_NETCODE_VERSION};
    tr_put_uint(tr_put_uint(out.bytes + sizeof TR_NETCODE_VERSION, ticket->protocol_id, 8), ticket->expires_s, 8);
    return out;
}

void tr_token_seal(const tr_token_secret *secret, const tr_key *key, tr_token_ticket *ticket) {
    memset(ticket->sealed, 0, sizeof ticket->sealed);
    uint8_t *at = put_terms(tr_put_uint(ticket->sealed, secret->client_id, 8), &secret->terms);
    tr_put_raw(at, secret->user_data, TR_USER_DATA_SIZE);
    associated extra = associated_with(ticket);
    crypto_aead_xchacha20poly1305_ietf_encrypt(ticket->sealed, NULL, ticket->sealed, SECRET_SIZE, extra.bytes,
                                               sizeof extra.bytes, NULL, ticket->nonce, key->bytes);
}

tr_status tr_token_open(const tr_token_ticket *ticket, const tr_key *key, tr_token_secret *secret) {
    uint8_t plain[SECRET_SIZE];
    associated extra = associated_with(ticket);
    if (crypto_aead_xchacha20poly1305_ietf_decrypt(plain, NULL, NULL, ticket->sealed, sizeof ticket->sealed,
                                                   extra.bytes, sizeof extra.bytes, ticket->nonce, key->bytes) != 0) {
        return TR_ERR_DENIED;
    }
    tr_byte_cursor cursor = {.at = plain, .left = sizeof plain};
    secret->client_id = tr_take_uint(&cursor, 8);
    bool valid = take_terms(&cursor, &secret->terms);
    tr_take_raw(&cursor, secret->user_data, TR_USER_DATA_SIZE);
    sodium_memzero(plain, sizeof plain);
    return valid ? TR_OK : TR_ERR_INVALID;
}

void tr_token_write(const tr_token *token, uint8_t bytes[TR_TOKEN_SIZE]) {
    memset(bytes, 0, TR_TOKEN_SIZE);
    uint8_t *at = tr_put_raw(bytes, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION);
    at = tr_put_uint(at, token->ticket.protocol_id, 8);
    at = tr_put_uint(at, token->created_s, 8);
    at = tr_put_uint(at, token->ticket.expires_s, 8);
    at = tr_put_raw(at, token->ticket.nonce, sizeof token->ticket.nonce);
    at = tr_put_raw(at, token->ticket.sealed, sizeof token->ticket.sealed);
    put_terms(at, &token->terms);
}

void tr_token_to_base64(const uint8_t bytes[TR_TOKEN_SIZE], char text[TR_TOKEN_TEXT_SIZE]) {
    sodium_bin2base64(text, TR_TOKEN_TEXT_SIZE, bytes, TR_TOKEN_SIZE, sodium_base64_VARIANT_ORIGINAL);
}

static bool from_base64(const char *text, size_t size, uint8_t bytes[TR_TOKEN_SIZE]) {
    static const int alphabets[] = {sodium_base64_VARIANT_ORIGINAL_NO_PADDING,
                                    sodium_base64_VARIANT_URLSAFE_NO_PADDING};
    skip_byte_order_mark(&text, &size);
    for (unsigned i = 0; i < 2; i++) {
        size_t found = 0;
        int result = sodium_base642bin(bytes, TR_TOKEN_SIZE, text, size, WHITE_SPACE "=", &found, NULL, alphabets[i]);
        if (result == 0 && found == TR_TOKEN_SIZE) return true;
    }
    return false;
}

tr_status tr_token_read(const void *data, size_t size, tr_token *token, tr_error *error) {
    uint8_t decoded[TR_TOKEN_SIZE];
    if (size != TR_TOKEN_SIZE && (size == 0 || !from_base64(data, size, decoded))) {
        return tr_fail(error, TR_ERR_INVALID, "not a connect token: expected %d bytes or their Base64, found %zu bytes",
                       TR_TOKEN_SIZE, size);
    }
    tr_byte_cursor cursor = {.at = size == TR_TOKEN_SIZE ? data : decoded, .left = TR_TOKEN_SIZE};
    if (memcmp(cursor.at, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION) != 0) {
        return tr_fail(error, TR_ERR_VERSION, "not a connect token: it does not start with " TR_NETCODE_VERSION);
    }
    tr_take_span(&cursor, sizeof TR_NETCODE_VERSION);
    token->ticket.protocol_id = tr_take_uint(&cursor, 8);
    token->created_s = tr_take_uint(&cursor, 8);
    token->ticket.expires_s = tr_take_uint(&cursor, 8);
    tr_take_raw(&cursor, token->ticket.nonce, sizeof token->ticket.nonce);
    tr_take_raw(&cursor, token->ticket.sealed, sizeof token->ticket.sealed);
    if (token->created_s > token->ticket.expires_s) {
        return tr_fail(error, TR_ERR_INVALID, "the connect token is damaged: it expired before it was made");
    }
    if (take_terms(&cursor, &token->terms)) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "the connect token is damaged: it has no valid list of servers");
}

tr_status tr_token_mint(const tr_token_options *options, const tr_key *key, uint8_t bytes[TR_TOKEN_SIZE],
                        tr_error *error) {
    if (options->server_count < 1 || options->server_count > TR_TOKEN_ADDRESSES_MAX) {
        return tr_fail(error, TR_ERR_RANGE, "a token names 1 to %d servers", TR_TOKEN_ADDRESSES_MAX);
    }
    tr_token token = {
        .created_s = options->now_s,
        .ticket.protocol_id = options->protocol_id ? options->protocol_id : TR_PROTOCOL_ID_DEFAULT,
        .ticket.expires_s = options->now_s + (options->life_s ? options->life_s : TR_TOKEN_LIFE_DEFAULT_S),
        .terms.timeout_s = options->timeout_s ? options->timeout_s : TR_TOKEN_TIMEOUT_DEFAULT_S,
        .terms.servers.count = options->server_count,
        .terms.client_key = tr_key_generate(),
        .terms.server_key = tr_key_generate(),
    };
    memcpy(token.terms.servers.items, options->servers, options->server_count * sizeof(tr_address));
    randombytes_buf(token.ticket.nonce, sizeof token.ticket.nonce);

    tr_token_secret secret = {.client_id = options->client_id, .terms = token.terms};
    if (options->user_data) memcpy(secret.user_data, options->user_data, TR_USER_DATA_SIZE);
    tr_token_seal(&secret, key, &token.ticket);
    tr_token_write(&token, bytes);
    return TR_OK;
}

uint64_t tr_token_fresh_client_id(void) {
    tr_netcode_start();
    uint64_t bits;
    randombytes_buf(&bits, sizeof bits);
    return bits % ((UINT64_C(1) << 53) - 1) + 1;
}
