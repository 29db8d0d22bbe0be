#include "proto/netcode/admission.h"
#include "tests/proto/netcode/fixture.h"
#include "tests/support/unit.h"

static bool is_connected(const test_client *player) {
    return tr_netcode_client_state(player->client) == TR_NETCODE_CONNECTED;
}

static void say_something(test_client *player) {
    static const uint8_t largest[TR_NETCODE_PAYLOAD_MAX];
    tr_netcode_client_send(player->client, player->net->now_ns, largest, sizeof largest);
}

static void assert_failure(const test_client *player, tr_netcode_state expected, const char *words) {
    tr_error error;
    assert_int_equal(tr_netcode_client_state(player->client), expected);
    assert_int_not_equal(tr_netcode_client_failure(player->client, &error), TR_OK);
    assert_contains(error.message, words);
}

TEST(two_thousand_clients_connect_under_loss_talk_and_leave) {
    fixture *net = fixture_open(2000);
    for (uint64_t id = 1; id <= 2000; id++) fixture_add_client_id(net, id);
    net->loss = 0.1;
    fixture_run(net, 1200);
    net->loss = 0;
    for (uint32_t i = 0; i < 2000; i++) say_something(net->clients.items[i]);
    fixture_run(net, 50);
    for (uint32_t i = 0; i < 2000; i++) assert_int_equal(net->clients.items[i]->payloads, 1);
    for (uint32_t i = 0; i < 2000; i += 10) tr_netcode_client_disconnect(net->clients.items[i]->client);
    fixture_run(net, 50);
    assert_int_equal(net->left[TR_NETCODE_LEFT_GOODBYE], 200);
    assert_int_equal(tr_netcode_server_get_stats(net->server).clients, 1800);
    fixture_close(net);
}

TEST(a_full_server_says_so) {
    fixture *net = fixture_open(1);
    test_client *first = fixture_add_client_id(net, 1), *second = fixture_add_client_id(net, 2);
    fixture_run(net, 50);
    assert_true(is_connected(first));
    assert_failure(second, TR_NETCODE_DENIED, "192.0.2.1:7777 is full");
    fixture_close(net);
}

TEST(a_slot_that_lingers_is_reported_once_and_leaves_room_for_exactly_one_client) {
    for (int says_goodbye = 0; says_goodbye < 2; says_goodbye++) {
        fixture *net = fixture_open(1);
        net->lingers = true;
        test_client *first = fixture_add_client_id(net, 1);
        fixture_run(net, 50);
        if (says_goodbye) tr_netcode_client_disconnect(first->client);
        first->dead = !says_goodbye;
        fixture_run(net, 30000);
        assert_int_equal(net->left[TR_NETCODE_LEFT_GOODBYE], says_goodbye);
        assert_int_equal(net->left[TR_NETCODE_LEFT_TIMED_OUT], !says_goodbye);

        test_client *second = fixture_add_client_id(net, 2);
        fixture_run(net, 50);
        test_client *first_again = fixture_add_client_id(net, 1);
        fixture_run(net, 50);
        assert_true(is_connected(second));
        assert_failure(first_again, TR_NETCODE_DENIED, "is full");

        fixture_close_slot(net, 1, 0, false);
        tr_netcode_server_stats stats = tr_netcode_server_get_stats(net->server);
        assert_int_equal(stats.clients, 1);
        assert_int_equal(stats.closing, !says_goodbye);
        test_client *third = fixture_add_client_id(net, 3);
        fixture_run(net, 50);
        assert_failure(third, TR_NETCODE_DENIED, "is full");
        fixture_close(net);
    }
}

TEST(a_client_that_returns_replaces_its_slot_that_lingers) {
    fixture *net = fixture_open(1);
    net->lingers = true;
    test_client *old = fixture_add_client_id(net, 7);
    fixture_run(net, 50);
    tr_netcode_client_disconnect(old->client);
    fixture_run(net, 50);
    test_client *fresh = fixture_add_client_id(net, 7), *other = fixture_add_client_id(net, 8);
    fixture_run(net, 50);
    assert_true(is_connected(fresh));
    assert_int_equal(net->left[TR_NETCODE_LEFT_REPLACED], 1);
    assert_failure(other, TR_NETCODE_DENIED, "is full");
    fixture_close(net);
}

TEST(a_client_that_died_replaces_itself_at_once_and_its_old_packets_change_nothing) {
    for (int same_address = 0; same_address < 2; same_address++) {
        fixture *net = fixture_open(1);
        test_client *old = fixture_add_client_id(net, 7);
        fixture_run(net, 50);
        old->dead = true;
        test_client *fresh = fixture_add_client_id(net, 7);
        if (same_address) fresh->address = old->address;
        fixture_run(net, 50);
        assert_true(is_connected(fresh));
        assert_int_equal(net->left[TR_NETCODE_LEFT_REPLACED], 1);

        say_something(old);
        tr_netcode_client_disconnect(old->client);
        say_something(fresh);
        fixture_run(net, 50);
        assert_int_equal(net->payloads, 1);
        assert_int_equal(fresh->payloads, 1);
        fixture_close(net);
    }
}

TEST(a_token_alone_replaces_nobody) {
    fixture *net = fixture_open(1);
    fixture_add_client_id(net, 7);
    fixture_run(net, 50);
    test_client *deaf = fixture_add_client_id(net, 7);
    tr_netcode_client_update(deaf->client, net->now_ns);
    deaf->dead = true;
    fixture_run(net, 50);
    assert_int_equal(tr_netcode_server_get_stats(net->server).pending, 1);
    fixture_run(net, 7000);
    assert_int_equal(tr_netcode_server_get_stats(net->server).pending, 0);
    assert_int_equal(net->left[TR_NETCODE_LEFT_REPLACED], 0);
    fixture_close(net);
}

TEST(a_token_works_once_and_is_remembered_until_it_expires) {
    fixture *net = fixture_open(8);
    tr_token token = fixture_mint(fixture_token_options(net, 1), &net->policy.key);
    test_client *first = fixture_add_client(net, token), *copier = fixture_add_client(net, token);
    fixture_run(net, 50);
    assert_true(is_connected(first));
    tr_netcode_client_disconnect(first->client);
    first->dead = true;
    test_client *again = fixture_add_client(net, token);
    again->address = first->address;
    fixture_run(net, 5100);
    assert_failure(again, TR_NETCODE_REQUEST_TIMED_OUT, "already used");
    assert_failure(copier, TR_NETCODE_RESPONSE_TIMED_OUT, "fell silent");
    assert_int_equal(tr_netcode_server_get_stats(net->server).tokens_remembered, 1);
    fixture_run(net, TR_TOKEN_LIFE_DEFAULT_S * 1000);
    assert_int_equal(tr_netcode_server_get_stats(net->server).tokens_remembered, 0);
    fixture_close(net);
}

TEST(each_kind_of_wrong_token_is_counted_by_itself) {
    fixture *net = fixture_open(8);
    tr_key other_key = tr_key_generate();
    tr_token_options good = fixture_token_options(net, 1), old = good, foreign = good, elsewhere = good;
    old.now_s -= TR_TOKEN_LIFE_DEFAULT_S + 5;
    foreign.protocol_id = 9;
    elsewhere.servers = &(tr_address){.family = TR_ADDRESS_IPV6, .port = 7777};
    tr_token redirected = fixture_mint(elsewhere, &net->policy.key);
    redirected.shared.servers = net->policy.addresses;

    test_client *expired = fixture_add_client(net, fixture_mint(old, &net->policy.key));
    fixture_add_client(net, fixture_mint(good, &other_key));
    fixture_add_client(net, fixture_mint(foreign, &net->policy.key));
    test_client *misled = fixture_add_client(net, redirected);
    fixture_run(net, 50);
    const tr_drop drops[] = {TR_DROP_TOKEN_EXPIRED, TR_DROP_TOKEN_KEY, TR_DROP_PROTOCOL_ID, TR_DROP_TOKEN_ADDRESS};
    for (size_t i = 0; i < TR_COUNT(drops); i++) assert_int_equal(fixture_drops(net, drops[i]), 1);
    fixture_run(net, 1000);
    assert_failure(expired, TR_NETCODE_TOKEN_EXPIRED, "expired 5 s ago");
    assert_failure(misled, TR_NETCODE_DENIED, "--public-address");
    assert_int_equal(tr_netcode_server_get_stats(net->server).joins, 0);
    fixture_close(net);
}

TEST(the_old_key_works_only_during_a_rotation) {
    fixture *net = fixture_open(8);
    tr_netcode_policy rotated = net->policy;
    rotated.old_key = rotated.key;
    rotated.key = tr_key_generate();
    for (int during = 1; during >= 0; during--) {
        rotated.has_old_key = during;
        tr_netcode_server_set_policy(net->server, &rotated);
        test_client *old = fixture_add_client_id(net, 1 + during);
        test_client *fresh =
            fixture_add_client(net, fixture_mint(fixture_token_options(net, 3 + during), &rotated.key));
        fixture_run(net, 50);
        assert_int_equal(is_connected(old), during);
        assert_true(is_connected(fresh));
    }
    fixture_close(net);
}

TEST(a_client_moves_on_to_the_tokens_next_server) {
    fixture *net = fixture_open(8);
    tr_token_options options = fixture_token_options(net, 1);
    options.servers = (tr_address[]){{.family = TR_ADDRESS_IPV6, .port = 9}, options.servers[0]};
    options.server_count = 2;
    test_client *player = fixture_add_client(net, fixture_mint(options, &net->policy.key));
    fixture_run(net, 5000);
    assert_false(is_connected(player));
    fixture_run(net, 50);
    assert_true(is_connected(player));
    fixture_close(net);
}

TEST(an_unreachable_address_is_skipped_at_once) {
    fixture *net = fixture_open(8);
    tr_token_options options = fixture_token_options(net, 1);
    options.servers = (tr_address[]){{.family = TR_ADDRESS_IPV6, .port = 9}, options.servers[0]};
    options.server_count = 2;
    test_client *player = fixture_add_client(net, fixture_mint(options, &net->policy.key));
    fixture_run(net, 50);
    tr_netcode_client_unreachable(player->client, net->now_ns, "no route");
    fixture_run(net, 50);
    assert_true(is_connected(player));
    tr_netcode_client_unreachable(player->client, net->now_ns, "forged");
    assert_true(is_connected(player));
    fixture_close(net);
}

static void run_without_route(fixture *net, test_client *player, unsigned duration_ms) {
    player->is_cut_off = true;
    for (unsigned spent_ms = 0; spent_ms < duration_ms; spent_ms += 100) {
        fixture_run(net, 100);
        tr_netcode_client_unreachable(player->client, net->now_ns, "no route");
    }
    player->is_cut_off = false;
}

TEST(a_route_that_comes_up_late_is_used_and_one_that_never_does_is_named) {
    for (uint32_t addresses = 1; addresses <= 2; addresses++) {
        fixture *net = fixture_open(8);
        tr_token_options options = fixture_token_options(net, 1);
        options.servers = (tr_address[]){options.servers[0], options.servers[0]};
        options.server_count = addresses;
        test_client *late = fixture_add_client(net, fixture_mint(options, &net->policy.key));
        run_without_route(net, late, 4000);
        fixture_run(net, 150);
        assert_true(is_connected(late));

        test_client *never = fixture_add_client(net, fixture_mint(options, &net->policy.key));
        run_without_route(net, never, 5500);
        assert_failure(never, TR_NETCODE_REQUEST_TIMED_OUT, "192.0.2.1:7777: no route");
        fixture_close(net);
    }
}

TEST(a_client_whose_address_changes_in_the_handshake_still_connects) {
    fixture *net = fixture_open(8);
    test_client *player = fixture_add_client_id(net, 1);
    tr_netcode_client_update(player->client, net->now_ns);
    player->old_address = player->address;
    player->address.port = 99;
    fixture_run(net, 900);
    assert_false(is_connected(player));
    fixture_run(net, 300);
    assert_true(is_connected(player));
    fixture_close(net);
}

TEST(keep_alives_hold_an_idle_connection_and_silence_ends_it) {
    fixture *net = fixture_open(8);
    test_client *player = fixture_add_client_id(net, 1);
    fixture_run(net, 100000);
    net->loss = 1;
    fixture_run(net, 4850);
    assert_true(is_connected(player));
    assert_int_equal(net->left[TR_NETCODE_LEFT_TIMED_OUT], 0);
    fixture_run(net, 200);
    assert_failure(player, TR_NETCODE_CONNECTION_TIMED_OUT, "for 5 s");
    assert_int_equal(net->left[TR_NETCODE_LEFT_TIMED_OUT], 1);
    fixture_close(net);
}

TEST(replayed_truncated_and_random_datagrams_are_counted_and_disturb_nobody) {
    fixture *net = fixture_open(8);
    test_client *player = fixture_add_client_id(net, 1);
    fixture_run(net, 50);
    say_something(player);
    fixture_run(net, 50);
    test_datagram copy = player->last_sent;
    assert_int_equal(fixture_inject(net, &copy), TR_DROP_REPLAYED);
    copy.bytes[1] += 100;
    assert_int_equal(fixture_inject(net, &copy), TR_DROP_FORGED);
    for (copy.size = 0; copy.size <= TR_DATAGRAM_MAX; copy.size++) {
        assert_int_not_equal(fixture_inject(net, &copy), TR_DROP_NONE);
        test_datagram noise = copy;
        for (size_t i = 0; i < noise.size; i++) noise.bytes[i] = (uint8_t)tr_random_next(&net->random);
        assert_int_not_equal(fixture_inject(net, &noise), TR_DROP_NONE);
    }
    say_something(player);
    fixture_run(net, 50);
    assert_int_equal(player->payloads, 2);
    assert_true(fixture_drops(net, TR_DROP_MALFORMED) > 1000);
    fixture_close(net);
}

static test_datagram request_from(tr_address from, const tr_token *token) {
    test_datagram request = {.from = from, .size = TR_NETCODE_REQUEST_SIZE};
    tr_netcode_write_request(request.bytes, &token->sealed);
    return request;
}

TEST(a_flood_of_requests_is_limited_by_port_and_by_host_and_others_get_in) {
    fixture *net = fixture_open(8);
    net->policy.handshakes_per_s = 400;
    tr_netcode_server_set_policy(net->server, &net->policy);
    tr_key other_key = tr_key_generate();
    tr_token token = fixture_mint(fixture_token_options(net, 1), &other_key);
    test_datagram request = request_from((tr_address){.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 66}}, &token);
    for (int i = 0; i < 1000; i++) fixture_inject(net, &request);
    assert_int_equal(fixture_drops(net, TR_DROP_TOKEN_KEY), TR_ADMISSION_PORT_PER_S);
    for (request.from.port = 1; request.from.port < 1000; request.from.port++) fixture_inject(net, &request);
    assert_int_equal(fixture_drops(net, TR_DROP_TOKEN_KEY), 200);

    test_client *player = fixture_add_client_id(net, 2);
    fixture_run(net, 200);
    assert_true(is_connected(player));
    fixture_close(net);
}

static uint8_t *reserve_datagram(void *context, const tr_path *path, size_t size) {
    (void)path;
    ((test_datagram *)context)->size = size;
    return ((test_datagram *)context)->bytes;
}

TEST(handshakes_that_are_never_finished_keep_nobody_out) {
    fixture *net = fixture_open(8);
    net->policy.handshakes_per_s = 1000000;
    tr_netcode_server_set_policy(net->server, &net->policy);
    tr_token token = fixture_mint(fixture_token_options(net, 1), &net->policy.key);
    test_datagram request = request_from((tr_address){.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 66}}, &token);
    for (; request.from.port < TR_ADMISSION_PENDING_MAX + 100; request.from.port++) {
        fixture_inject(net, &request);
        net->datagrams.count = 0;
    }
    assert_int_equal(tr_netcode_server_get_stats(net->server).pending, TR_ADMISSION_PENDING_MAX);
    test_client *player = fixture_add_client_id(net, 2);
    fixture_run(net, 50);
    assert_true(is_connected(player));
    fixture_close(net);
}

/* Otherwise a client could forge a request from a stranger's address, and answer with a challenge of its own. */
TEST(a_challenge_answers_only_for_the_address_that_it_was_sent_to) {
    fixture *net = fixture_open(8);
    tr_token first = fixture_mint(fixture_token_options(net, 1), &net->policy.key);
    test_datagram datagram = request_from((tr_address){.family = TR_ADDRESS_IPV4, .port = 1}, &first);
    fixture_inject(net, &datagram);
    datagram = request_from((tr_address){.family = TR_ADDRESS_IPV4, .port = 2}, &first);
    fixture_inject(net, &datagram);

    tr_netcode_packet packet;
    uint8_t challenge[TR_NETCODE_CHALLENGE_SIZE];
    assert_true(tr_netcode_frame(net->datagrams.items[0].bytes, net->datagrams.items[0].size, &packet));
    assert_true(packet.sequence > UINT64_C(1) << 63);
    assert_true(tr_netcode_open(&packet, TR_PROTOCOL_ID_DEFAULT, &first.shared.server_key, challenge));
    packet = (tr_netcode_packet){.type = TR_NETCODE_RESPONSE, .body = challenge, .size = sizeof challenge};
    tr_netcode_seal(&packet, TR_PROTOCOL_ID_DEFAULT, &first.shared.client_key, NULL,
                    &(tr_datagram_sink){reserve_datagram, &datagram});
    assert_int_equal(fixture_inject(net, &datagram), TR_DROP_CHALLENGE);
    fixture_close(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_thousand_clients_connect_under_loss_talk_and_leave),
        cmocka_unit_test(a_full_server_says_so),
        cmocka_unit_test(a_slot_that_lingers_is_reported_once_and_leaves_room_for_exactly_one_client),
        cmocka_unit_test(a_client_that_returns_replaces_its_slot_that_lingers),
        cmocka_unit_test(a_client_that_died_replaces_itself_at_once_and_its_old_packets_change_nothing),
        cmocka_unit_test(a_token_alone_replaces_nobody),
        cmocka_unit_test(a_token_works_once_and_is_remembered_until_it_expires),
        cmocka_unit_test(each_kind_of_wrong_token_is_counted_by_itself),
        cmocka_unit_test(the_old_key_works_only_during_a_rotation),
        cmocka_unit_test(a_client_moves_on_to_the_tokens_next_server),
        cmocka_unit_test(an_unreachable_address_is_skipped_at_once),
        cmocka_unit_test(a_route_that_comes_up_late_is_used_and_one_that_never_does_is_named),
        cmocka_unit_test(a_client_whose_address_changes_in_the_handshake_still_connects),
        cmocka_unit_test(keep_alives_hold_an_idle_connection_and_silence_ends_it),
        cmocka_unit_test(replayed_truncated_and_random_datagrams_are_counted_and_disturb_nobody),
        cmocka_unit_test(a_flood_of_requests_is_limited_by_port_and_by_host_and_others_get_in),
        cmocka_unit_test(handshakes_that_are_never_finished_keep_nobody_out),
        cmocka_unit_test(a_challenge_answers_only_for_the_address_that_it_was_sent_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
