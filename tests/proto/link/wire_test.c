/* The golden bytes are the examples of docs/internals/transport.md. */
#include "tests/proto/link/pair.h"
#include "tests/support/unit.h"

#define BYTES(...) ((tr_bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__})})

static tr_status feed(tr_link *link, uint64_t now_ms, tr_bytes bytes, tr_error *error) {
    tr_packet packet;
    tr_status status = tr_link_parse(link, bytes.data, bytes.size, &packet);
    return status == TR_OK ? tr_link_accept(link, now_ms * TR_NS_PER_MS, &packet, error) : status;
}

static void expect_packet(tr_link *link, uint64_t now_ms, bool tracked, tr_bytes expected) {
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_begin_packet(link, now_ms * TR_NS_PER_MS, packet, TR_PAYLOAD_MAX);
    tr_link_end_packet(link, packet, size, tracked);
    assert_int_equal(size, expected.size);
    assert_memory_equal(packet, expected.data, size);
}

TEST(a_short_conversation_has_the_documented_bytes) {
    pair both = pair_open(PAIR_OPTIONS, 1);
    tr_bytes first = BYTES(0x03, 0, 0, 0, 0, 0x06, '!', 0x0d, 0, 2, 'h', 'i');
    tr_link_send_reliable(both.a.link, "hi", 2);
    tr_link_send_unreliable(both.a.link, "!", 1);
    expect_packet(both.a.link, 0, false, first);
    expect_packet(both.a.link, 0, true, BYTES(0x01, 1, 0, 0, 0));

    assert_int_equal(feed(both.b.link, 10, first, NULL), TR_OK);
    assert_int_equal(feed(both.b.link, 10, first, NULL), TR_ERR_EXISTS);
    assert_int_equal(feed(both.b.link, 10, BYTES(0x01, 2, 0, 0, 0), NULL), TR_OK);
    tr_link_pop_reliable(both.b.link);
    expect_packet(both.b.link, 15, false, BYTES(0x1d, 0, 0, 3, 0, 0x14, 3, 0x03, 1, 0x01));
    pair_close(&both);
}

typedef struct payloads {
    datagram items[4];
    unsigned count;
} payloads;

static void keep_payload(void *user, const uint8_t *payload, size_t size) {
    payloads *kept = user;
    kept->items[kept->count].size = size;
    memcpy(kept->items[kept->count++].bytes, payload, size);
}

TEST(fragments_and_mtu_acks_have_the_documented_bytes) {
    pair both = pair_open(PAIR_OPTIONS, 1);
    pair_set_path(&both, (tr_link_path){.payload_max = TR_PAYLOAD_MIN});
    uint8_t bytes[TR_PAYLOAD_MAX] = {0};
    assert_int_equal(feed(both.a.link, 0, (tr_bytes){(uint8_t[720]){0x82}, 720}, NULL), TR_ERR_NOT_FOUND);
    tr_link_begin_packet(both.a.link, 0, bytes, 0);
    bytes[600] = 7;
    tr_link_end_packet(both.a.link, bytes, 601, true);
    payloads sent = {0};
    tr_link_transmit(both.a.link, bytes, 601, (tr_packet_sink){keep_payload, &sent});

    assert_int_equal(sent.count, 3);
    assert_int_equal(sent.items[0].size, 8 + 300);
    assert_memory_equal(sent.items[0].bytes, "\x81\0\0\0\0\x59\x02\x20\x01", 9);
    assert_int_equal(sent.items[1].size, 8 + 301);
    assert_memory_equal(sent.items[1].bytes, "\x81\0\0\0\0\x59\x02\x21", 8);
    assert_memory_equal(sent.items[2].bytes, "\x83\xd0\x02", 3);

    tr_packet packet;
    assert_int_equal(tr_link_parse(both.b.link, sent.items[1].bytes, sent.items[1].size - 1, &packet), TR_ERR_INVALID);
    assert_int_equal(tr_link_parse(both.b.link, sent.items[1].bytes, sent.items[1].size, &packet), TR_ERR_NOT_FOUND);
    assert_int_equal(tr_link_parse(both.b.link, sent.items[0].bytes, sent.items[0].size, &packet), TR_OK);
    assert_int_equal(packet.whole.size, 601);
    assert_memory_equal(packet.whole.data, bytes, 601);
    pair_close(&both);
}

TEST(a_close_carries_its_code_and_harmless_text) {
    pair both = pair_open(PAIR_OPTIONS, 1);
    uint8_t bytes[TR_PAYLOAD_MAX];
    tr_packet packet;
    assert_int_equal(tr_link_write_close(bytes, 7, "a\x1b!"), 5);
    assert_memory_equal(bytes, "\x80\x07", 2);
    assert_int_equal(tr_link_parse(both.a.link, bytes, 5, &packet), TR_OK);
    assert_true(packet.is_close);
    assert_int_equal(packet.close_code, 7);
    assert_string_equal(packet.close_text, "a !");

    char long_text[TR_CLOSE_TEXT_MAX + 2] = {0};
    memset(long_text, 'x', TR_CLOSE_TEXT_MAX - 1);
    strncat(long_text, "\xc3\xa9", 3);
    assert_int_equal(tr_link_write_close(bytes, 1, long_text), 2 + TR_CLOSE_TEXT_MAX - 1);
    pair_close(&both);
}

static void expect_refusal(tr_bytes bytes, const char *cause) {
    tr_link_options options = PAIR_OPTIONS;
    options.receive_message_max = 100;
    tr_link *link = tr_link_create(&options);
    tr_link_send_reliable(link, "hi", 2);
    expect_packet(link, 0, false, BYTES(0x03, 0, 0, 0, 0, 0x0d, 0, 2, 'h', 'i'));
    tr_error error;
    assert_int_not_equal(feed(link, 1, bytes, &error), TR_OK);
    assert_contains(error.message, cause);
    tr_link_destroy(link);
}

TEST(a_peer_that_breaks_the_protocol_is_named) {
    expect_refusal(BYTES(0x00, 0, 0, 2, 0), "ack names a packet that was never sent");
    expect_refusal(BYTES(0x10, 0, 0, 1, 0, 4), "consumed a message");
    expect_refusal(BYTES(0x10, 0, 0, 1, 0, 2), "consumed a message");
    expect_refusal(BYTES(0x02, 0, 0, 0, 0, 0x05, 0, 101), "101 bytes; the limit is 100");
    expect_refusal(BYTES(0x02, 0, 0, 0, 0, 0x05, 0, 0), "no valid length");
    expect_refusal(BYTES(0x02, 0, 0, 0, 0, 0x05, 0x80, 0x80, 0x10, 1), "past the window");
}

/* Small bytes make plausible numbers, acks and lengths, so that many packets get past the parser. */
static size_t random_packet(tr_random *random, uint8_t bytes[40]) {
    for (size_t i = 0; i < 40; i++)
        bytes[i] = (uint8_t)tr_random_below(random, tr_random_chance(random, 0.8) ? 8 : 256);
    bytes[0] = (uint8_t)tr_random_below(random, 133);
    bytes[4] = 0;
    return tr_random_below(random, 41);
}

TEST(random_packets_corrupt_nothing) {
    unsigned accepted = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        pair both = pair_open(PAIR_OPTIONS, seed);
        for (uint64_t now_ms = 0; now_ms < 2000; now_ms += 50) {
            uint8_t bytes[TR_PAYLOAD_MAX];
            tr_link_send_reliable(both.a.link, "abc", 1 + now_ms % 3);
            size_t size = tr_link_begin_packet(both.a.link, now_ms * TR_NS_PER_MS, bytes, 100);
            tr_link_end_packet(both.a.link, bytes, size, true);
            accepted += feed(both.a.link, now_ms, (tr_bytes){bytes, random_packet(&both.random, bytes)}, NULL) == TR_OK;
            tr_link_pop_reliable(both.a.link);
        }
        uint64_t statuses = 0;
        for (tr_delivery_status status; tr_link_next_delivery(both.a.link, 100 * TR_NS_PER_S, &status);) {
            assert_int_equal(status.packet, statuses++);
        }
        assert_int_equal(statuses, 40);
        pair_close(&both);
    }
    assert_true(accepted > 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_short_conversation_has_the_documented_bytes),
        cmocka_unit_test(fragments_and_mtu_acks_have_the_documented_bytes),
        cmocka_unit_test(a_close_carries_its_code_and_harmless_text),
        cmocka_unit_test(a_peer_that_breaks_the_protocol_is_named),
        cmocka_unit_test(random_packets_corrupt_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
