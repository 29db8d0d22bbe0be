/* Connect tokens of netcode 1.02: an issuer mints one with the key that it shares with the servers, and a client
 * spends it on one connection. Times here are Unix seconds. */
#pragma once

#include "proto/netcode/address.h"

/* "Troupe", a zero and 1, as bytes on the wire. Tokens and servers use it unless the operator chooses another. */
#define TR_PROTOCOL_ID_DEFAULT UINT64_C(0x01006570756f7254)

enum {
    TR_KEY_SIZE = 32,
    TR_KEY_TEXT_SIZE = 2 * TR_KEY_SIZE + 1,
    TR_TOKEN_SIZE = 2048,
    TR_TOKEN_TEXT_SIZE = (TR_TOKEN_SIZE + 2) / 3 * 4 + 1,
    TR_TOKEN_NONCE_SIZE = 24,
    TR_TOKEN_SEALED_SIZE = 1024,
    TR_TOKEN_ADDRESSES_MAX = 32,
    TR_USER_DATA_SIZE = 256,
    TR_TOKEN_LIFE_DEFAULT_S = 60,
    TR_TOKEN_TIMEOUT_DEFAULT_S = 10,
    TR_NAME_MAX = 63,
    TR_GAME_DATA_SIZE = 127,
};

typedef struct tr_key {
    uint8_t bytes[TR_KEY_SIZE];
} tr_key;

tr_key tr_key_generate(void);
/* A key file holds 64 hexadecimal digits. White space and a byte order mark are ignored. */
tr_status tr_key_parse(const char *text, size_t size, tr_key *key, tr_error *error);
void tr_key_format(const tr_key *key, char text[TR_KEY_TEXT_SIZE]);

/* What Troupe keeps in a token's user data. All zeros is valid: no name, and the server's first world. */
typedef struct tr_user_data {
    char name[TR_NAME_MAX + 1];      /* the player's, UTF-8 */
    char world[TR_NAME_MAX + 1];     /* the one to join */
    uint8_t game[TR_GAME_DATA_SIZE]; /* the game's own, from its backend */
} tr_user_data;

/* Either name may be NULL. Fails if something is too long, or a name is not UTF-8 or has a control character. */
tr_status tr_user_data_write(uint8_t bytes[TR_USER_DATA_SIZE], const char *name, const char *world, const void *game,
                             size_t game_size, tr_error *error);
/* Bytes with another version read as all zeros, so that any issuer's tokens work. Those with ours fail if a name breaks
 * the rules above, and `data` is then zeroed. */
tr_status tr_user_data_read(const uint8_t bytes[TR_USER_DATA_SIZE], tr_user_data *data, tr_error *error);

typedef struct tr_address_list {
    uint32_t count;
    tr_address items[TR_TOKEN_ADDRESSES_MAX];
} tr_address_list;

/* The part that the client and the server each get a copy of. */
typedef struct tr_token_shared_data {
    int32_t timeout_s; /* of silence; negative for none */
    tr_address_list servers;
    tr_key client_key, server_key; /* named by who seals with it */
} tr_token_shared_data;

/* What only the server can read. */
typedef struct tr_private_token {
    uint64_t client_id;
    tr_token_shared_data shared;
    uint8_t user_data[TR_USER_DATA_SIZE];
} tr_private_token;

/* The private token as the client holds it and shows it to the server: encrypted with the key that the server shares
 * with the issuer. */
typedef struct tr_sealed_token {
    uint64_t protocol_id, expires_s;
    uint8_t nonce[TR_TOKEN_NONCE_SIZE];
    uint8_t bytes[TR_TOKEN_SEALED_SIZE];
} tr_sealed_token;

typedef struct tr_token {
    uint64_t created_s;
    tr_sealed_token sealed;
    tr_token_shared_data shared;
} tr_token;

typedef struct tr_token_options {
    uint64_t protocol_id; /* 0 for the default */
    uint64_t client_id;
    uint64_t now_s;
    uint32_t life_s;   /* 0 for the default */
    int32_t timeout_s; /* 0 for the default */
    const tr_address *servers;
    uint32_t server_count;
    const uint8_t *user_data; /* TR_USER_DATA_SIZE bytes, or NULL for zeros */
} tr_token_options;

tr_status tr_token_mint(const tr_token_options *options, const tr_key *key, uint8_t bytes[TR_TOKEN_SIZE],
                        tr_error *error);
/* A random id from 1 to 2^53 - 1, which survives JSON and JavaScript. */
uint64_t tr_token_fresh_client_id(void);

/* Reads the 2,048 bytes, or their Base64 with any white space. */
tr_status tr_token_read(const void *data, size_t size, tr_token *token, tr_error *error);
void tr_token_write(const tr_token *token, uint8_t bytes[TR_TOKEN_SIZE]);
void tr_token_to_base64(const uint8_t bytes[TR_TOKEN_SIZE], char text[TR_TOKEN_TEXT_SIZE]);

/* Fills sealed->bytes. Its other fields must be set. */
void tr_token_seal(const tr_private_token *private_token, const tr_key *key, tr_sealed_token *sealed);
/* TR_ERR_DENIED if the key does not open it, TR_ERR_INVALID if what is inside is malformed. */
tr_status tr_token_open(const tr_sealed_token *sealed, const tr_key *key, tr_private_token *private_token);
