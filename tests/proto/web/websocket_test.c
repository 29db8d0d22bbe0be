#include "base/memory.h"
#include "proto/web/websocket.h"
#include "tests/support/unit.h"

#define UPGRADE                                                                       \
    "GET /game HTTP/1.1\r\nUpgrade: WebSocket\r\nconnection: keep-alive, Upgrade\r\n" \
    "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n"
#define TEXT(literal) ((tr_bytes){(const uint8_t *)(literal), sizeof(literal) - 1})

typedef struct heard {
    unsigned datagrams;
    size_t size;
    uint8_t last[TR_DATAGRAM_MAX];
    tr_web_request request;
} heard;

static void on_datagram(void *user, tr_bytes datagram) {
    heard *log = user;
    log->datagrams++;
    log->size = datagram.size;
    memcpy(log->last, datagram.data, datagram.size);
}

static bool on_request(void *user, const tr_web_request *request) {
    ((heard *)user)->request = *request;
    return true;
}

static tr_web_handlers handlers(heard *log) {
    return (tr_web_handlers){.user = log, .on_datagram = on_datagram, .on_request = on_request};
}

static void feed(tr_websocket *to, tr_bytes bytes, size_t piece) {
    for (size_t at = 0; at < bytes.size; at += piece)
        tr_websocket_receive(to, (tr_bytes){bytes.data + at, TR_MIN(piece, bytes.size - at)});
}

static void pass(tr_websocket *from, tr_websocket *to, size_t piece) {
    tr_bytes output = tr_websocket_output(from);
    feed(to, output, piece);
    tr_websocket_drop_output(from, output.size);
}

static tr_websocket *open_server(heard *log) {
    tr_websocket *server = tr_websocket_create(NULL, NULL, handlers(log));
    tr_websocket_receive(server, TEXT(UPGRADE "\r\n"));
    assert_int_equal(tr_websocket_state(server), TR_WEB_OPEN);
    tr_websocket_drop_output(server, tr_websocket_output(server).size);
    return server;
}

static void assert_output(tr_websocket *from, tr_bytes expected) {
    tr_bytes output = tr_websocket_output(from);
    assert_int_equal(output.size, expected.size);
    assert_memory_equal(output.data, expected.data, expected.size);
}

TEST(datagrams_pass_both_ways_with_or_without_tls_however_the_stream_is_cut) {
    static const uint8_t largest[TR_DATAGRAM_MAX] = {1, [TR_DATAGRAM_MAX - 1] = 2};
    const size_t pieces[] = {1, 7, 100000};
    tr_credentials *own = tr_credentials_self_signed(1800000000, NULL), *trust = tr_credentials_for_client(false);
    tr_web_target target = {
        .host = "game", .authority = "game", .path = "/", .hash_count = 1, .hashes = {tr_credentials_hash(own)}};
    for (size_t i = 0; i < 2 * TR_COUNT(pieces); i++) {
        heard by_server = {0}, by_client = {0};
        tr_websocket *server = tr_websocket_create(NULL, i % 2 ? own : NULL, handlers(&by_server));
        tr_websocket *client = tr_websocket_create(&target, i % 2 ? trust : NULL, handlers(&by_client));
        for (int round = 0; round < 3; round++) {
            for (int copy = 0; round == 2 && copy < 20; copy++) {
                tr_websocket_send(client, (tr_bytes){largest, sizeof largest});
                tr_websocket_send(server, (tr_bytes){largest, sizeof largest});
            }
            pass(client, server, pieces[i / 2]);
            pass(server, client, pieces[i / 2]);
        }
        assert_int_equal(by_server.datagrams + by_client.datagrams, 40);
        assert_memory_equal(by_server.last, largest, sizeof largest);
        assert_memory_equal(by_client.last, largest, sizeof largest);
        tr_websocket_destroy(server);
        tr_websocket_destroy(client);
    }
    tr_credentials_release(own);
    tr_credentials_release(trust);
}

TEST(a_fragmented_message_is_one_datagram_and_a_ping_within_it_is_answered) {
    heard log = {0};
    tr_websocket *server = open_server(&log);
    feed(server,
         TEXT("\x02\x82\0\0\0\0hi"
              "\x89\x81\0\0\0\0?"
              "\x00\x80\0\0\0\0"
              "\x80\x81\1\0\0\0 "),
         3);
    assert_int_equal(log.datagrams, 1);
    assert_memory_equal(log.last, "hi!", log.size);
    assert_output(server, TEXT("\x8a\x01?"));
    tr_websocket_destroy(server);
}

static void expect_close(tr_bytes frames, tr_bytes answer) {
    heard log = {0};
    tr_websocket *server = open_server(&log);
    tr_websocket_receive(server, frames);
    assert_int_equal(tr_websocket_state(server), TR_WEB_CLOSED);
    assert_int_equal(log.datagrams, 0);
    assert_output(server, answer);
    tr_websocket_destroy(server);
}

TEST(a_frame_that_breaks_the_rules_closes_with_the_fitting_code) {
    expect_close(TEXT("\x82\x01x"), TEXT("\x88\x02\x03\xea"));                 /* not masked */
    expect_close(TEXT("\x80\x81\0\0\0\0x"), TEXT("\x88\x02\x03\xea"));         /* continues nothing */
    expect_close(TEXT("\xc2\x81\0\0\0\0x"), TEXT("\x88\x02\x03\xea"));         /* compressed */
    expect_close(TEXT("\x82\xfe\x04\xca\0\0\0\0x"), TEXT("\x88\x02\x03\xf1")); /* 1,226 bytes */
    expect_close(TEXT("\x88\x80\0\0\0\0"), TEXT("\x88\x02\x03\xe8"));
}

TEST(a_peer_that_pings_and_never_reads_is_closed) {
    heard log = {0};
    tr_websocket *server = open_server(&log);
    static const uint8_t ping[6 + 125] = {0x89, 0x80 | 125};
    for (int i = 0; i < 3000; i++) tr_websocket_receive(server, (tr_bytes){ping, sizeof ping});
    assert_int_equal(tr_websocket_state(server), TR_WEB_CLOSED);
    assert_true(tr_websocket_output(server).size < TR_WEBSOCKET_OUTPUT_MAX + 200);
    tr_websocket_destroy(server);
}

TEST(a_long_forwarded_list_keeps_its_end_and_an_endless_head_is_cut_off) {
    heard log = {0};
    tr_websocket *server = tr_websocket_create(NULL, NULL, handlers(&log));
    tr_websocket_receive(server, TEXT(UPGRADE "X-Forwarded-For: "));
    for (int i = 0; i < 100; i++) tr_websocket_receive(server, TEXT("10.0.0.1, "));
    tr_websocket_receive(server, TEXT("192.0.2.1\r\nX-Forwarded-For: 192.0.2.2 \r\n\r\n"));
    assert_string_equal(strstr(log.request.forwarded_for, "192"), "192.0.2.1,192.0.2.2");
    tr_websocket_destroy(server);

    server = tr_websocket_create(NULL, NULL, handlers(&log));
    for (int i = 0; i < 2000; i++) tr_websocket_receive(server, TEXT("Header: x\r\n"));
    assert_contains(tr_websocket_failure(server), "16 KiB");
    tr_websocket_destroy(server);
}

TEST(urls_are_read_strictly) {
    tr_web_target target;
    assert_int_equal(tr_web_target_parse("wss://[::1]/a?b", &target, NULL), TR_OK);
    assert_true(target.secure && target.port == 443);
    assert_string_equal(target.host, "::1");
    assert_string_equal(target.path, "/a?b");
    const char *wrong[] = {"http://a", "ws://",    "ws://a:0", "ws://a:65536", "ws://a/\r\nCookie: x",
                           "ws://u@a", "ws://[::1"};
    for (size_t i = 0; i < TR_COUNT(wrong); i++)
        assert_int_equal(tr_web_target_parse(wrong[i], &target, NULL), TR_ERR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(datagrams_pass_both_ways_with_or_without_tls_however_the_stream_is_cut),
        cmocka_unit_test(a_fragmented_message_is_one_datagram_and_a_ping_within_it_is_answered),
        cmocka_unit_test(a_frame_that_breaks_the_rules_closes_with_the_fitting_code),
        cmocka_unit_test(a_peer_that_pings_and_never_reads_is_closed),
        cmocka_unit_test(a_long_forwarded_list_keeps_its_end_and_an_endless_head_is_cut_off),
        cmocka_unit_test(urls_are_read_strictly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
