#include <stdio.h>

#include "proto/netcode/token.h"
#include "tests/support/unit.h"

TEST(user_data_has_the_documented_layout) {
    uint8_t bytes[TR_USER_DATA_SIZE];
    const uint8_t golden[TR_USER_DATA_SIZE] = {1, 'Z', 'o', 0xc3, 0xab, [65] = 'w', [129] = 'x', '=', '1'};
    assert_int_equal(tr_user_data_write(bytes, "Zoë", "w", "x=1", 3, NULL), TR_OK);
    assert_memory_equal(bytes, golden, sizeof golden);
    tr_user_data data;
    assert_int_equal(tr_user_data_read(golden, &data, NULL), TR_OK);
    assert_string_equal(data.name, "Zoë");
    assert_string_equal(data.world, "w");
}

TEST(another_issuers_user_data_reads_as_empty) {
    uint8_t bytes[TR_USER_DATA_SIZE] = {0};
    tr_user_data data;
    assert_int_equal(tr_user_data_read(bytes, &data, NULL), TR_OK);
    memset(bytes, 'a', sizeof bytes);
    assert_int_equal(tr_user_data_read(bytes, &data, NULL), TR_OK);
    assert_string_equal(data.name, "");
}

TEST(a_name_or_world_that_cannot_be_read_is_an_error_that_says_which) {
    tr_user_data data;
    tr_error error;
    uint8_t tab_in_name[TR_USER_DATA_SIZE] = {1, 'A', '\t', [65] = 'w'},
            latin1_world[TR_USER_DATA_SIZE] = {1, [65] = 0xe9};
    assert_int_equal(tr_user_data_read(tab_in_name, &data, &error), TR_ERR_INVALID);
    assert_contains(error.message, "player name cannot be read");
    assert_int_equal(tr_user_data_read(latin1_world, &data, &error), TR_ERR_INVALID);
    assert_contains(error.message, "world name cannot be read");
}

TEST(a_name_that_is_too_long_or_not_text_is_refused) {
    uint8_t bytes[TR_USER_DATA_SIZE];
    char name[TR_NAME_MAX + 2] = {0};
    memset(name, 'n', TR_NAME_MAX + 1);
    assert_int_equal(tr_user_data_write(bytes, name + 1, NULL, NULL, 0, NULL), TR_OK);
    assert_int_equal(tr_user_data_write(bytes, name, NULL, NULL, 0, NULL), TR_ERR_INVALID);
    assert_int_equal(tr_user_data_write(bytes, "a\nb", NULL, NULL, 0, NULL), TR_ERR_INVALID);
    assert_int_equal(tr_user_data_write(bytes, NULL, "\xff", NULL, 0, NULL), TR_ERR_INVALID);
}

TEST(keys_and_tokens_are_read_as_editors_save_them) {
    tr_key key = tr_key_generate(), read;
    char hex[TR_KEY_TEXT_SIZE], base64[TR_TOKEN_TEXT_SIZE], file[TR_TOKEN_TEXT_SIZE + 20];
    tr_key_format(&key, hex);
    assert_int_equal(tr_key_parse(file, (size_t)sprintf(file, "\xef\xbb\xbf %s\r\n", hex), &read, NULL), TR_OK);
    assert_memory_equal(&read, &key, sizeof key);
    assert_int_equal(tr_key_parse(hex, strlen(hex) - 2, &read, NULL), TR_ERR_INVALID);

    tr_address server = {.family = TR_ADDRESS_IPV4, .ip = {127, 0, 0, 1}, .port = 7777};
    uint8_t bytes[TR_TOKEN_SIZE];
    assert_int_equal(tr_token_mint(&(tr_token_options){.servers = &server, .server_count = 1}, &key, bytes, NULL),
                     TR_OK);
    tr_token_to_base64(bytes, base64);
    size_t size = (size_t)sprintf(file, "\xef\xbb\xbf%.75s\r\n%s\r\n", base64, base64 + 75);
    tr_token token;
    tr_error error;
    assert_int_equal(tr_token_read(file, size, &token, NULL), TR_OK);
    assert_int_equal(token.sealed.protocol_id, TR_PROTOCOL_ID_DEFAULT);
    assert_int_equal(tr_token_read(bytes, sizeof bytes - 1, &token, &error), TR_ERR_INVALID);
    assert_contains(error.message, "found 2047 bytes");
}

TEST(addresses_are_read_strictly) {
    static const char *const wrong[] = {"",           "7777",   "1.2.3.4",      "1.2.3.4:",       "1.2.3.4:65536",
                                        "1.2.3.4:-1", "::1:80", "[1.2.3.4]:80", "example.org:80", "1.2.3:80"};
    tr_address address;
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_not_equal(tr_address_parse(wrong[i], &address, NULL), TR_OK);
    assert_int_equal(tr_address_parse("[::ffff:10.0.0.1]:65535", &address, NULL), TR_OK);
    assert_string_equal(tr_address_format(&address).text, "10.0.0.1:65535");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(user_data_has_the_documented_layout),
        cmocka_unit_test(another_issuers_user_data_reads_as_empty),
        cmocka_unit_test(a_name_or_world_that_cannot_be_read_is_an_error_that_says_which),
        cmocka_unit_test(a_name_that_is_too_long_or_not_text_is_refused),
        cmocka_unit_test(keys_and_tokens_are_read_as_editors_save_them),
        cmocka_unit_test(addresses_are_read_strictly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
