/* Known answers from the reference implementation of netcode 1.02. */
#include <jansson.h>
#include <sodium.h>
#include <stdlib.h>

#include "proto/netcode/packet.h"
#include "proto/netcode/window.h"
#include "tests/support/unit.h"

static json_t *vectors, *inputs;

typedef struct blob {
    size_t size;
    uint8_t bytes[TR_TOKEN_SIZE];
} blob;

static const char *text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    assert_non_null(text);
    return text;
}

static uint64_t number_at(const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    return json_is_integer(value) ? (uint64_t)json_integer_value(value) : strtoull(text_at(object, key), NULL, 16);
}

static blob blob_at(const json_t *object, const char *key) {
    blob out;
    const char *hex = text_at(object, key);
    assert_int_equal(sodium_hex2bin(out.bytes, sizeof out.bytes, hex, strlen(hex), NULL, &out.size, NULL), 0);
    return out;
}

static tr_key key_named(const char *name) {
    tr_key key;
    assert_int_equal(tr_key_parse(text_at(inputs, name), strlen(text_at(inputs, name)), &key, NULL), TR_OK);
    return key;
}

static void assert_blob(const json_t *object, const char *key, const uint8_t *bytes, size_t size) {
    blob expected = blob_at(object, key);
    assert_int_equal(size, expected.size);
    assert_memory_equal(bytes, expected.bytes, size);
}

static tr_token known_token(void) {
    blob wire = blob_at(json_object_get(vectors, "connect_token"), "wire");
    tr_token token;
    assert_int_equal(tr_token_read(wire.bytes, wire.size, &token, NULL), TR_OK);
    return token;
}

TEST(the_connect_token_reads_opens_and_is_made_again_byte_for_byte) {
    const json_t *known = json_object_get(vectors, "connect_token");
    tr_token token = known_token();
    tr_key key = key_named("private_key");
    tr_private_token private_token;
    assert_int_equal(tr_token_open(&token.sealed, &key, &private_token), TR_OK);
    assert_int_equal(private_token.client_id, number_at(known, "client_id"));
    assert_int_equal(private_token.shared.timeout_s, number_at(known, "timeout_seconds"));
    assert_int_equal(token.created_s, number_at(known, "create_timestamp"));
    assert_int_equal(token.sealed.expires_s, number_at(known, "expire_timestamp"));
    assert_blob(known, "user_data", private_token.user_data, sizeof private_token.user_data);
    assert_blob(inputs, "client_to_server_key", private_token.shared.client_key.bytes, TR_KEY_SIZE);
    assert_string_equal(tr_address_format(&private_token.shared.servers.items[1]).text, "[::1]:40001");

    uint8_t wire[TR_TOKEN_SIZE];
    tr_token_seal(&private_token, &key, &token.sealed);
    tr_token_write(&token, wire);
    assert_blob(known, "wire", wire, sizeof wire);
}

TEST(addresses_have_the_known_bytes) {
    enum { FIRST_ADDRESS_OFFSET = 1093 };
    const json_t *addresses = json_object_get(vectors, "addresses");
    assert_int_equal(json_array_size(addresses), 3);
    for (size_t i = 0; i < json_array_size(addresses); i++) {
        tr_token token = known_token();
        const json_t *known = json_array_get(addresses, i);
        assert_int_equal(tr_address_parse(text_at(known, "text"), &token.shared.servers.items[0], NULL), TR_OK);
        uint8_t wire[TR_TOKEN_SIZE];
        tr_token_write(&token, wire);
        assert_blob(known, "wire", wire + FIRST_ADDRESS_OFFSET, blob_at(known, "wire").size);
    }
}

TEST(the_challenge_token_has_the_known_bytes) {
    const json_t *known = json_object_get(vectors, "challenge_token");
    tr_challenge challenge = {.client_id = number_at(known, "client_id")}, opened;
    blob user_data = blob_at(known, "user_data");
    memcpy(challenge.user_data, user_data.bytes, TR_USER_DATA_SIZE);
    tr_key key = key_named("challenge_key");
    uint8_t body[TR_NETCODE_CHALLENGE_SIZE];
    tr_challenge_seal(&challenge, number_at(known, "sequence"), &key, body);
    assert_blob(known, "wire", body + 8, sizeof body - 8);
    assert_true(tr_challenge_open(body, &key, &opened));
    assert_memory_equal(&opened, &challenge, sizeof opened);
}

static uint8_t *reserve_blob(void *context, const tr_path *path, size_t size) {
    (void)path;
    ((blob *)context)->size = size;
    return ((blob *)context)->bytes;
}

static void check_sealed_packet(const json_t *known) {
    bool from_client = strcmp(text_at(known, "direction"), "client_to_server") == 0;
    tr_key key = key_named(from_client ? "client_to_server_key" : "server_to_client_key");
    uint64_t protocol_id = number_at(inputs, "protocol_id");
    blob plain = blob_at(known, "plaintext"), wire;
    tr_netcode_packet packet = {.type = (tr_netcode_type)number_at(known, "type"),
                                .sequence = number_at(known, "sequence"),
                                .body = plain.bytes,
                                .size = plain.size};
    tr_netcode_seal(&packet, protocol_id, &key, NULL, &(tr_datagram_sink){reserve_blob, &wire});
    assert_blob(known, "wire", wire.bytes, wire.size);

    uint8_t body[TR_NETCODE_PAYLOAD_MAX];
    assert_true(tr_netcode_frame(wire.bytes, wire.size, &packet));
    assert_true(tr_netcode_open(&packet, protocol_id, &key, body));
    assert_blob(known, "plaintext", body, packet.size);
    for (size_t i = 0; i < wire.size; i++) {
        wire.bytes[i] ^= 1;
        assert_false(tr_netcode_frame(wire.bytes, wire.size, &packet) &&
                     tr_netcode_open(&packet, protocol_id, &key, body));
        wire.bytes[i] ^= 1;
    }
}

TEST(every_packet_has_the_known_bytes_and_none_of_them_can_change) {
    const json_t *packets = json_object_get(vectors, "packets");
    assert_int_equal(json_array_size(packets), 11);
    tr_token token = known_token();
    tr_sealed_token sealed;
    uint8_t request[TR_NETCODE_REQUEST_SIZE];
    tr_netcode_write_request(request, &token.sealed);
    assert_blob(json_array_get(packets, 0), "wire", request, sizeof request);
    assert_int_equal(tr_netcode_read_request(request, sizeof request, &sealed), TR_DROP_NONE);
    assert_memory_equal(&sealed, &token.sealed, sizeof sealed);
    for (size_t i = 1; i < json_array_size(packets); i++) check_sealed_packet(json_array_get(packets, i));
}

TEST(the_replay_window_follows_the_known_trace) {
    const json_t *known = json_object_get(vectors, "replay_window"), *steps = json_object_get(known, "steps");
    assert_int_equal(json_array_size(steps), 20);
    tr_window window = {0};
    for (size_t i = 0; i < json_array_size(steps); i++) {
        uint64_t sequence = number_at(json_array_get(steps, i), "sequence");
        bool fresh = tr_window_is_fresh(&window, sequence, (unsigned)number_at(known, "size"));
        assert_int_equal(fresh, json_is_true(json_object_get(json_array_get(steps, i), "accepted")));
        if (fresh) tr_window_add(&window, sequence);
    }
    assert_false(tr_window_is_fresh(&window, UINT64_MAX, TR_WINDOW_SPAN));
}

static int load(void **state) {
    (void)state;
    tr_netcode_start();
    vectors = json_load_file("tests/proto/netcode/vectors.json", 0, NULL);
    inputs = json_object_get(vectors, "inputs");
    return !vectors;
}

static int unload(void **state) {
    (void)state;
    json_decref(vectors);
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_connect_token_reads_opens_and_is_made_again_byte_for_byte),
        cmocka_unit_test(addresses_have_the_known_bytes),
        cmocka_unit_test(the_challenge_token_has_the_known_bytes),
        cmocka_unit_test(every_packet_has_the_known_bytes_and_none_of_them_can_change),
        cmocka_unit_test(the_replay_window_follows_the_known_trace),
    };
    return cmocka_run_group_tests(tests, load, unload);
}
