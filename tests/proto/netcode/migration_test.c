/* Clients that change address, and strangers that copy their datagrams. */
#include "proto/netcode/packet.h"
#include "tests/proto/netcode/fixture.h"
#include "tests/support/unit.h"

static const tr_address STRANGER = {.family = TR_ADDRESS_IPV4, .ip = {198, 51, 100, 7}, .port = 666};

static void speak(fixture *net) {
    for (uint32_t i = 0; i < net->clients.count; i++) {
        tr_netcode_client_send(net->clients.items[i]->client, net->now_ns, (const uint8_t *)"!", 1);
    }
    fixture_run(net, 50);
}

/* Until a payload of that client's is echoed to it. */
static unsigned ms_until_heard(fixture *net, const test_client *player) {
    unsigned before = player->payloads, spent_ms = 0;
    for (; player->payloads == before && spent_ms < 5000; spent_ms += 50) speak(net);
    return spent_ms;
}

TEST(a_client_keeps_its_slot_across_a_change_of_port_or_network) {
    for (int old_still_delivers = 0; old_still_delivers < 2; old_still_delivers++) {
        fixture *net = fixture_open(1);
        test_client *player = fixture_add_client_id(net, 1);
        fixture_run(net, 100000); /* its token has expired by now */
        if (old_still_delivers) player->old_address = player->address;
        player->address = (tr_address){.family = TR_ADDRESS_IPV6, .ip = {0x20, 1, 0xd, 0xb8}, .port = 5};
        assert_in_range(ms_until_heard(net, player), 100, 450);
        assert_int_equal(net->moves, 1);
        assert_int_equal(tr_netcode_server_get_stats(net->server).joins, 1);
        fixture_close(net);
    }
}

TEST(two_clients_whose_ports_are_swapped_both_keep_playing) {
    fixture *net = fixture_open(2);
    test_client *first = fixture_add_client_id(net, 1), *second = fixture_add_client_id(net, 2);
    fixture_run(net, 200);
    first->address.port = 1;
    second->address.port = 0;
    assert_in_range(ms_until_heard(net, first), 100, 450);
    assert_in_range(ms_until_heard(net, second), 50, 100);
    fixture_close(net);
}

typedef struct eavesdropper {
    bool races; /* its copy arrives before the original */
    TR_VECTOR(test_datagram) recorded;
    size_t bytes_sent, bytes_received;
} eavesdropper;

static void send_copy(fixture *net, test_datagram copy) {
    ((eavesdropper *)net->user)->bytes_sent += copy.size;
    copy.from = STRANGER;
    fixture_inject(net, &copy);
}

static void eavesdrop(fixture *net, const test_datagram *datagram) {
    eavesdropper *spy = net->user;
    if (tr_address_equal(&datagram->to, &STRANGER)) {
        unsigned type = datagram->bytes[0] & 15;
        assert_true(type == TR_NETCODE_CHALLENGE || type == TR_NETCODE_PATH_CHALLENGE);
        spy->bytes_received += datagram->size;
    } else if (datagram->to.port == 7777) {
        tr_vector_push(&spy->recorded, *datagram);
        if (spy->races && tr_random_chance(&net->random, 0.3)) send_copy(net, *datagram);
    }
}

TEST(a_replay_of_all_that_a_client_sent_gets_no_answer) {
    fixture *net = fixture_open(1);
    eavesdropper spy = {0};
    net->tap = eavesdrop;
    net->user = &spy;
    test_client *player = fixture_add_client_id(net, 1);
    fixture_run(net, 200);
    player->address.port = 9;
    ms_until_heard(net, player);
    player->dead = true;
    fixture_run(net, 1000);

    for (uint32_t i = 0; i < spy.recorded.count; i++) send_copy(net, spy.recorded.items[i]);
    fixture_run(net, 1000);
    assert_int_equal(spy.bytes_received, 0);
    assert_int_equal(net->moves, 1);
    tr_vector_free(&spy.recorded);
    fixture_close(net);
}

/* Its probes reach the server with a stranger's address as their source, cookies for its own address included. */
static void forge_source(fixture *net, const test_datagram *datagram) {
    eavesdrop(net, datagram);
    bool is_probe = (datagram->bytes[0] & 15) == TR_NETCODE_PATH_PROBE;
    if (is_probe && ((eavesdropper *)net->user)->bytes_sent++ > 0) send_copy(net, *datagram);
}

TEST(a_client_cannot_point_its_session_at_an_address_where_it_does_not_receive) {
    fixture *net = fixture_open(1);
    eavesdropper spy = {0};
    test_client *player = fixture_add_client_id(net, 1);
    fixture_run(net, 200);
    net->tap = forge_source;
    net->user = &spy;
    player->address.port = 9;
    for (int i = 0; i < 60; i++) speak(net);
    assert_int_equal(net->moves, 0);
    assert_in_range(spy.bytes_received, 1, spy.bytes_sent);
    tr_vector_free(&spy.recorded);
    fixture_close(net);
}

static void change_address(fixture *net, test_client *player, uint16_t port) {
    player->old_address = tr_random_chance(&net->random, 0.3) ? player->address : (tr_address){0};
    player->address.port = port;
    player->address.ip[2] = (uint8_t)tr_random_below(&net->random, 3);
}

TEST(in_random_networks_each_change_costs_under_two_seconds_and_a_stranger_gets_no_state) {
    for (uint64_t seed = 0; seed < 20; seed++) {
        fixture *net = fixture_open(4);
        eavesdropper spy = {.races = seed % 2};
        net->random.state = seed;
        net->tap = eavesdrop;
        net->user = &spy;
        for (uint64_t id = 1; id <= 4; id++) fixture_add_client_id(net, id);
        fixture_run(net, 2000);
        net->loss = 0.1;
        for (uint16_t port = 100; port < 110; port++) {
            test_client *player = net->clients.items[tr_random_below(&net->random, 4)];
            change_address(net, player, port);
            if (ms_until_heard(net, player) >= 2000) fail_msg("seed %u, port %u", (unsigned)seed, port);
            for (int i = 0; i < 20; i++)
                send_copy(net, spy.recorded.items[tr_random_below(&net->random, spy.recorded.count)]);
        }
        assert_int_equal(net->moves, 10);
        assert_int_equal(tr_netcode_server_get_stats(net->server).clients, 4);
        assert_true(spy.bytes_received <= spy.bytes_sent);
        tr_vector_free(&spy.recorded);
        fixture_close(net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_client_keeps_its_slot_across_a_change_of_port_or_network),
        cmocka_unit_test(two_clients_whose_ports_are_swapped_both_keep_playing),
        cmocka_unit_test(a_replay_of_all_that_a_client_sent_gets_no_answer),
        cmocka_unit_test(a_client_cannot_point_its_session_at_an_address_where_it_does_not_receive),
        cmocka_unit_test(in_random_networks_each_change_costs_under_two_seconds_and_a_stranger_gets_no_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
