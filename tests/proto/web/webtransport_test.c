/* A WebTransport client and server on a simulated network. */
#include "base/clock.h"
#include "proto/web/webtransport.h"
#include "tests/support/network.h"
#include "tests/support/unit.h"

enum { NUMBER = 77 };

static const tr_address SERVER = {.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 1}, .port = 7778};

typedef struct side {
    struct scene *scene;
    tr_webtransport *session;
    route way_out;
    unsigned datagrams;
    datagram staged;
} side;

typedef struct scene {
    side client, server;
    tr_address client_address;
    tr_credentials *own, *trust;
    tr_quic_secret secret;
    uint64_t now_ns;
    bool refuses;
} scene;

static void send_staged(side *from) {
    if (from->staged.size) route_send(&from->way_out, from->scene->now_ns, from->staged.bytes, from->staged.size);
    from->staged.size = 0;
}

/* What the server sends to an address that the client has left is lost. */
static uint8_t *stage(void *context, const tr_path *path, size_t size) {
    side *from = context;
    assert_true(size <= DATAGRAM_MAX);
    send_staged(from);
    bool arrives =
        tr_address_equal(&path->remote, &SERVER) || tr_address_equal(&path->remote, &from->scene->client_address);
    from->staged.size = arrives ? size : 0;
    return from->staged.bytes;
}

static void on_datagram(void *user, tr_bytes bytes) {
    assert_int_equal(bytes.size, TR_WEBTRANSPORT_DATAGRAM_MAX);
    ((side *)user)->datagrams++;
}

static bool on_request(void *user, const tr_web_request *request) {
    (void)request;
    return !((side *)user)->scene->refuses;
}

static tr_webtransport_options options_for(side *end, tr_credentials *credentials, tr_address remote) {
    return (tr_webtransport_options){credentials,
                                     {.user = end, .on_datagram = on_datagram, .on_request = on_request},
                                     {.remote = remote},
                                     end->scene->now_ns};
}

static scene *open_scene(uint64_t seed, weather both_ways) {
    scene *on = tr_alloc(1, sizeof *on);
    on->client = (side){.scene = on, .way_out = {.weather = both_ways, .random = {2 * seed}}};
    on->server = (side){.scene = on, .way_out = {.weather = both_ways, .random = {2 * seed + 1}}};
    on->client_address = (tr_address){.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 2}, .port = 1};
    on->now_ns = 100 * TR_NS_PER_S;
    on->own = tr_credentials_self_signed(1800000000, NULL);
    on->trust = tr_credentials_for_client(false);
    tr_web_target target = {.host = "192.0.2.1",
                            .authority = "192.0.2.1:7778",
                            .path = "/",
                            .hash_count = 1,
                            .hashes = {tr_credentials_hash(on->own)}};
    tr_webtransport_options options = options_for(&on->client, on->trust, SERVER);
    on->client.session = tr_webtransport_connect(&options, &target);
    return on;
}

static void close_scene(scene *on) {
    tr_webtransport_destroy(on->client.session);
    tr_webtransport_destroy(on->server.session);
    tr_credentials_release(on->own);
    tr_credentials_release(on->trust);
    route_free(&on->client.way_out);
    route_free(&on->server.way_out);
    free(on);
}

static void serve(scene *on, tr_bytes packet) {
    tr_path path = {.remote = on->client_address};
    tr_quic_route to =
        tr_quic_route_packet(&on->secret, on->now_ns, &path, packet, &(tr_datagram_sink){stage, &on->server});
    if (to.kind == TR_QUIC_NOWHERE) return;
    if (to.kind == TR_QUIC_CONNECTION) assert_int_equal(to.key, NUMBER);
    tr_webtransport_options options = options_for(&on->server, on->own, path.remote);
    if (!on->server.session) on->server.session = tr_webtransport_accept(&options, &on->secret, NUMBER, packet);
    tr_webtransport_receive(on->server.session, on->now_ns, &path, packet);
}

static void speak(side *from) {
    static const uint8_t largest[TR_WEBTRANSPORT_DATAGRAM_MAX];
    tr_datagram_sink sink = {stage, from};
    if (from->session) {
        tr_webtransport_flush(from->session, from->scene->now_ns, &sink);
        tr_webtransport_send(from->session, from->scene->now_ns, (tr_bytes){largest, sizeof largest}, &sink);
    }
    send_staged(from);
}

static void run(scene *on, unsigned ticks) {
    for (unsigned tick = 0; tick < ticks; tick++) {
        datagram packet;
        on->now_ns += TR_NS_PER_S / 30;
        speak(&on->client);
        while (route_receive(&on->client.way_out, on->now_ns, &packet))
            serve(on, (tr_bytes){packet.bytes, packet.size});
        speak(&on->server);
        while (route_receive(&on->server.way_out, on->now_ns, &packet)) {
            tr_webtransport_receive(on->client.session, on->now_ns, &(tr_path){.remote = SERVER},
                                    (tr_bytes){packet.bytes, packet.size});
        }
    }
}

TEST(sessions_open_under_loss_carry_the_largest_datagram_and_survive_a_change_of_address) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        scene *on = open_scene(seed, (weather){.loss = 0.05, .duplicates = 0.05, .delay_ns = 20 * TR_NS_PER_MS});
        run(on, 300);
        assert_true(on->client.datagrams > 150 && on->server.datagrams > 150);
        on->client_address.port++;
        run(on, 10);
        unsigned before = on->client.datagrams;
        run(on, 50);
        assert_true(on->client.datagrams > before + 20);
        close_scene(on);
    }
}

TEST(an_address_that_cannot_answer_the_retry_costs_nothing_and_gets_less_than_it_sent) {
    scene *on = open_scene(1, (weather){0});
    run(on, 1);
    on->client_address.port++; /* the Retry's token was for the first */
    run(on, 90);
    assert_null(on->server.session);
    assert_true(on->server.way_out.bytes * 5 < on->client.way_out.bytes);
    close_scene(on);
}

TEST(a_refusal_and_a_close_each_reach_the_other_end) {
    scene *on = open_scene(1, (weather){0});
    on->refuses = true;
    run(on, 10);
    assert_contains(tr_webtransport_failure(on->client.session), "does not allow");
    assert_int_equal(on->server.datagrams, 0);
    close_scene(on);

    on = open_scene(1, (weather){0});
    run(on, 10);
    tr_webtransport_close(on->server.session);
    run(on, 1);
    assert_contains(tr_webtransport_failure(on->client.session), "closed");
    close_scene(on);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sessions_open_under_loss_carry_the_largest_datagram_and_survive_a_change_of_address),
        cmocka_unit_test(an_address_that_cannot_answer_the_retry_costs_nothing_and_gets_less_than_it_sent),
        cmocka_unit_test(a_refusal_and_a_close_each_reach_the_other_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
