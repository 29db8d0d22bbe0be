#include "proto/netcode/token.h"

#include <sodium.h>

#include "base/utf8.h"
#include "proto/netcode/packet.h"

#define WHITE_SPACE " \t\r\n"

enum { PRIVATE_SIZE = TR_TOKEN_SEALED_SIZE - TR_NETCODE_TAG_SIZE };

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

static uint8_t *put_shared_data(uint8_t *at, const tr_token_shared_data *shared) {
    at = tr_put_uint(at, (uint32_t)shared->timeout_s, 4);
    at = tr_put_uint(at, shared->servers.count, 4);
    for (uint32_t i = 0; i < shared->servers.count; i++) at = put_address(at, &shared->servers.items[i]);
    at = tr_put_raw(at, shared->client_key.bytes, TR_KEY_SIZE);
    return tr_put_raw(at, shared->server_key.bytes, TR_KEY_SIZE);
}

static bool take_shared_data(tr_byte_cursor *cursor, tr_token_shared_data *shared) {
    shared->timeout_s = (int32_t)tr_take_uint(cursor, 4);
    shared->servers.count = (uint32_t)tr_take_uint(cursor, 4);
    if (shared->servers.count < 1 || shared->servers.count > TR_TOKEN_ADDRESSES_MAX) return false;
    for (uint32_t i = 0; i < shared->servers.count; i++) shared->servers.items[i] = take_address(cursor);
    tr_take_raw(cursor, shared->client_key.bytes, TR_KEY_SIZE);
    tr_take_raw(cursor, shared->server_key.bytes, TR_KEY_SIZE);
    return !cursor->failed;
}

typedef struct associated {
    uint8_t bytes[sizeof TR_NETCODE_VERSION + 8 + 8];
} associated;

static associated associated_with(const tr_sealed_token *sealed) {
    associated out = {TR_NETCODE_VERSION};
    tr_put_uint(tr_put_uint(out.bytes + sizeof TR_NETCODE_VERSION, sealed->protocol_id, 8), sealed->expires_s, 8);
    return out;
}

void tr_token_seal(const tr_private_token *private_token, const tr_key *key, tr_sealed_token *sealed) {
    memset(sealed->bytes, 0, sizeof sealed->bytes);
    uint8_t *at = put_shared_data(tr_put_uint(sealed->bytes, private_token->client_id, 8), &private_token->shared);
    tr_put_raw(at, private_token->user_data, TR_USER_DATA_SIZE);
    associated extra = associated_with(sealed);
    crypto_aead_xchacha20poly1305_ietf_encrypt(sealed->bytes, NULL, sealed->bytes, PRIVATE_SIZE, extra.bytes,
                                               sizeof extra.bytes, NULL, sealed->nonce, key->bytes);
}

tr_status tr_token_open(const tr_sealed_token *sealed, const tr_key *key, tr_private_token *private_token) {
    uint8_t plain[PRIVATE_SIZE];
    associated extra = associated_with(sealed);
    if (crypto_aead_xchacha20poly1305_ietf_decrypt(plain, NULL, NULL, sealed->bytes, sizeof sealed->bytes, extra.bytes,
                                                   sizeof extra.bytes, sealed->nonce, key->bytes) != 0) {
        return TR_ERR_DENIED;
    }
    tr_byte_cursor cursor = {.at = plain, .left = sizeof plain};
    private_token->client_id = tr_take_uint(&cursor, 8);
    bool valid = take_shared_data(&cursor, &private_token->shared);
    tr_take_raw(&cursor, private_token->user_data, TR_USER_DATA_SIZE);
    sodium_memzero(plain, sizeof plain);
    return valid ? TR_OK : TR_ERR_INVALID;
}

void tr_token_write(const tr_token *token, uint8_t bytes[TR_TOKEN_SIZE]) {
    memset(bytes, 0, TR_TOKEN_SIZE);
    uint8_t *at = tr_put_raw(bytes, TR_NETCODE_VERSION, sizeof TR_NETCODE_VERSION);
    at = tr_put_uint(at, token->sealed.protocol_id, 8);
    at = tr_put_uint(at, token->created_s, 8);
    at = tr_put_uint(at, token->sealed.expires_s, 8);
    at = tr_put_raw(at, token->sealed.nonce, sizeof token->sealed.nonce);
    at = tr_put_raw(at, token->sealed.bytes, sizeof token->sealed.bytes);
    put_shared_data(at, &token->shared);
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
    token->sealed.protocol_id = tr_take_uint(&cursor, 8);
    token->created_s = tr_take_uint(&cursor, 8);
    token->sealed.expires_s = tr_take_uint(&cursor, 8);
    tr_take_raw(&cursor, token->sealed.nonce, sizeof token->sealed.nonce);
    tr_take_raw(&cursor, token->sealed.bytes, sizeof token->sealed.bytes);
    if (token->created_s > token->sealed.expires_s) {
        return tr_fail(error, TR_ERR_INVALID, "the connect token is damaged: it expired before it was made");
    }
    if (take_shared_data(&cursor, &token->shared)) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "the connect token is damaged: it has no valid list of servers");
}

tr_status tr_token_mint(const tr_token_options *options, const tr_key *key, uint8_t bytes[TR_TOKEN_SIZE],
                        tr_error *error) {
    if (options->server_count < 1 || options->server_count > TR_TOKEN_ADDRESSES_MAX) {
        return tr_fail(error, TR_ERR_RANGE, "a token names 1 to %d servers", TR_TOKEN_ADDRESSES_MAX);
    }
    tr_token token = {
        .created_s = options->now_s,
        .sealed.protocol_id = options->protocol_id ? options->protocol_id : TR_PROTOCOL_ID_DEFAULT,
        .sealed.expires_s = options->now_s + (options->life_s ? options->life_s : TR_TOKEN_LIFE_DEFAULT_S),
        .shared.timeout_s = options->timeout_s ? options->timeout_s : TR_TOKEN_TIMEOUT_DEFAULT_S,
        .shared.servers.count = options->server_count,
        .shared.client_key = tr_key_generate(),
        .shared.server_key = tr_key_generate(),
    };
    memcpy(token.shared.servers.items, options->servers, options->server_count * sizeof(tr_address));
    randombytes_buf(token.sealed.nonce, sizeof token.sealed.nonce);

    tr_private_token private_token = {.client_id = options->client_id, .shared = token.shared};
    if (options->user_data) memcpy(private_token.user_data, options->user_data, TR_USER_DATA_SIZE);
    tr_token_seal(&private_token, key, &token.sealed);
    tr_token_write(&token, bytes);
    return TR_OK;
}

uint64_t tr_token_fresh_client_id(void) {
    tr_netcode_start();
    uint64_t bits;
    randombytes_buf(&bits, sizeof bits);
    return bits % ((UINT64_C(1) << 53) - 1) + 1;
}
