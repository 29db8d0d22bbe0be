#include "proto/netcode/gate.h"
#include "tests/proto/netcode/lobby.h"
#include "tests/support/unit.h"

static bool is_in(const guest *visitor) {
    return tr_netcode_client_state(visitor->client) == TR_NETCODE_CONNECTED;
}

static void say_something(guest *visitor) {
    static const uint8_t largest[TR_NETCODE_PAYLOAD_MAX];
    tr_netcode_client_send(visitor->client, visitor->room->now_ns, largest, sizeof largest);
}

static void assert_failure(const guest *visitor, tr_netcode_state expected, const char *words) {
    tr_error error;
    assert_int_equal(tr_netcode_client_state(visitor->client), expected);
    assert_int_not_equal(tr_netcode_client_failure(visitor->client, &error), TR_OK);
    assert_contains(error.message, words);
}

TEST(two_thousand_clients_connect_under_loss_talk_and_leave) {
    lobby *room = lobby_open(2000);
    for (uint64_t id = 1; id <= 2000; id++) lobby_invite_id(room, id);
    room->loss = 0.1;
    lobby_run(room, 1200);
    room->loss = 0;
    for (uint32_t i = 0; i < 2000; i++) say_something(room->guests.items[i]);
    lobby_run(room, 50);
    for (uint32_t i = 0; i < 2000; i++) assert_int_equal(room->guests.items[i]->payloads, 1);
    for (uint32_t i = 0; i < 2000; i += 10) tr_netcode_client_disconnect(room->guests.items[i]->client);
    lobby_run(room, 50);
    assert_int_equal(room->left[TR_NETCODE_LEFT_GOODBYE], 200);
    assert_int_equal(tr_netcode_server_get_stats(room->server).clients, 1800);
    lobby_close(room);
}

TEST(a_full_server_says_so) {
    lobby *room = lobby_open(1);
    guest *first = lobby_invite_id(room, 1), *second = lobby_invite_id(room, 2);
    lobby_run(room, 50);
    assert_true(is_in(first));
    assert_failure(second, TR_NETCODE_DENIED, "192.0.2.1:7777 is full");
    lobby_close(room);
}

TEST(a_client_that_died_replaces_itself_at_once_and_its_old_packets_change_nothing) {
    for (int same_address = 0; same_address < 2; same_address++) {
        lobby *room = lobby_open(1);
        guest *old = lobby_invite_id(room, 7);
        lobby_run(room, 50);
        old->dead = true;
        guest *fresh = lobby_invite_id(room, 7);
        if (same_address) fresh->address = old->address;
        lobby_run(room, 50);
        assert_true(is_in(fresh));
        assert_int_equal(room->left[TR_NETCODE_LEFT_REPLACED], 1);

        say_something(old);
        tr_netcode_client_disconnect(old->client);
        say_something(fresh);
        lobby_run(room, 50);
        assert_int_equal(room->payloads, 1);
        assert_int_equal(fresh->payloads, 1);
        lobby_close(room);
    }
}

TEST(a_token_alone_replaces_nobody) {
    lobby *room = lobby_open(1);
    lobby_invite_id(room, 7);
    lobby_run(room, 50);
    guest *deaf = lobby_invite_id(room, 7);
    tr_netcode_client_update(deaf->client, room->now_ns);
    deaf->dead = true;
    lobby_run(room, 50);
    assert_int_equal(tr_netcode_server_get_stats(room->server).pending, 1);
    lobby_run(room, 7000);
    assert_int_equal(tr_netcode_server_get_stats(room->server).pending, 0);
    assert_int_equal(room->left[TR_NETCODE_LEFT_REPLACED], 0);
    lobby_close(room);
}

TEST(a_token_works_once_and_is_remembered_until_it_expires) {
    lobby *room = lobby_open(8);
    tr_token token = lobby_mint(lobby_token_options(room, 1), &room->policy.key);
    guest *first = lobby_invite(room, token), *copier = lobby_invite(room, token);
    lobby_run(room, 50);
    assert_true(is_in(first));
    tr_netcode_client_disconnect(first->client);
    first->dead = true;
    guest *again = lobby_invite(room, token);
    again->address = first->address;
    lobby_run(room, 5100);
    assert_failure(again, TR_NETCODE_REQUEST_TIMED_OUT, "already used");
    assert_failure(copier, TR_NETCODE_REQUEST_TIMED_OUT, "already used");
    assert_int_equal(tr_netcode_server_get_stats(room->server).tokens_remembered, 1);
    lobby_run(room, TR_TOKEN_LIFE_DEFAULT_S * 1000);
    assert_int_equal(tr_netcode_server_get_stats(room->server).tokens_remembered, 0);
    lobby_close(room);
}

TEST(each_kind_of_wrong_token_is_counted_by_itself) {
    lobby *room = lobby_open(8);
    tr_key other_key = tr_key_generate();
    tr_token_options good = lobby_token_options(room, 1), old = good, foreign = good, elsewhere = good;
    old.now_s -= TR_TOKEN_LIFE_DEFAULT_S + 5;
    foreign.protocol_id = 9;
    elsewhere.servers = &(tr_address){.family = TR_ADDRESS_IPV6, .port = 7777};
    tr_token redirected = lobby_mint(elsewhere, &room->policy.key);
    redirected.terms.servers = room->policy.addresses;

    guest *expired = lobby_invite(room, lobby_mint(old, &room->policy.key));
    lobby_invite(room, lobby_mint(good, &other_key));
    lobby_invite(room, lobby_mint(foreign, &room->policy.key));
    lobby_invite(room, redirected);
    lobby_run(room, 50);
    const tr_drop drops[] = {TR_DROP_TOKEN_EXPIRED, TR_DROP_TOKEN_KEY, TR_DROP_PROTOCOL_ID, TR_DROP_TOKEN_ADDRESS};
    for (size_t i = 0; i < TR_COUNT(drops); i++) assert_int_equal(lobby_drops(room, drops[i]), 1);
    lobby_run(room, 1000);
    assert_failure(expired, TR_NETCODE_TOKEN_EXPIRED, "expired 5 s ago");
    assert_int_equal(tr_netcode_server_get_stats(room->server).joins, 0);
    lobby_close(room);
}

TEST(the_old_key_works_only_during_a_rotation) {
    lobby *room = lobby_open(8);
    tr_netcode_policy rotated = room->policy;
    rotated.old_key = rotated.key;
    rotated.key = tr_key_generate();
    for (int during = 1; during >= 0; during--) {
        rotated.has_old_key = during;
        tr_netcode_server_set_policy(room->server, &rotated);
        guest *old = lobby_invite_id(room, 1 + during);
        guest *fresh = lobby_invite(room, lobby_mint(lobby_token_options(room, 3 + during), &rotated.key));
        lobby_run(room, 50);
        assert_int_equal(is_in(old), during);
        assert_true(is_in(fresh));
    }
    lobby_close(room);
}

TEST(a_client_moves_on_to_the_tokens_next_server) {
    lobby *room = lobby_open(8);
    tr_token_options options = lobby_token_options(room, 1);
    options.servers = (tr_address[]){{.family = TR_ADDRESS_IPV6, .port = 9}, options.servers[0]};
    options.server_count = 2;
    guest *visitor = lobby_invite(room, lobby_mint(options, &room->policy.key));
    lobby_run(room, 5000);
    assert_false(is_in(visitor));
    lobby_run(room, 50);
    assert_true(is_in(visitor));
    lobby_close(room);
}

TEST(keep_alives_hold_an_idle_connection_and_silence_ends_it) {
    lobby *room = lobby_open(8);
    guest *visitor = lobby_invite_id(room, 1);
    lobby_run(room, 100000);
    room->loss = 1;
    lobby_run(room, 4850);
    assert_true(is_in(visitor));
    assert_int_equal(room->left[TR_NETCODE_LEFT_TIMED_OUT], 0);
    lobby_run(room, 200);
    assert_failure(visitor, TR_NETCODE_CONNECTION_TIMED_OUT, "for 5 s");
    assert_int_equal(room->left[TR_NETCODE_LEFT_TIMED_OUT], 1);
    lobby_close(room);
}

TEST(replayed_truncated_and_random_datagrams_are_counted_and_disturb_nobody) {
    lobby *room = lobby_open(8);
    guest *visitor = lobby_invite_id(room, 1);
    lobby_run(room, 50);
    say_something(visitor);
    lobby_run(room, 50);
    letter copy = visitor->last_sent;
    assert_int_equal(lobby_post(room, &copy), TR_DROP_REPLAYED);
    copy.bytes[1] += 100;
    assert_int_equal(lobby_post(room, &copy), TR_DROP_FORGED);
    for (copy.size = 0; copy.size <= TR_DATAGRAM_MAX; copy.size++) {
        assert_int_not_equal(lobby_post(room, &copy), TR_DROP_NONE);
        letter noise = copy;
        for (size_t i = 0; i < noise.size; i++) noise.bytes[i] = (uint8_t)tr_random_next(&room->random);
        assert_int_not_equal(lobby_post(room, &noise), TR_DROP_NONE);
    }
    say_something(visitor);
    lobby_run(room, 50);
    assert_int_equal(visitor->payloads, 2);
    assert_true(lobby_drops(room, TR_DROP_MALFORMED) > 1000);
    lobby_close(room);
}

static letter request_from(tr_address from, const tr_token *token) {
    letter request = {.from = from, .size = TR_NETCODE_REQUEST_SIZE};
    tr_netcode_write_request(request.bytes, &token->ticket);
    return request;
}

TEST(a_flood_of_requests_is_limited_by_port_and_by_host_and_others_get_in) {
    lobby *room = lobby_open(8);
    room->policy.handshakes_per_s = 400;
    tr_netcode_server_set_policy(room->server, &room->policy);
    tr_key other_key = tr_key_generate();
    tr_token token = lobby_mint(lobby_token_options(room, 1), &other_key);
    letter request = request_from((tr_address){.family = TR_ADDRESS_IPV4, .ip = {192, 0, 2, 66}}, &token);
    for (int i = 0; i < 1000; i++) lobby_post(room, &request);
    assert_int_equal(lobby_drops(room, TR_DROP_TOKEN_KEY), TR_GATE_PORT_PER_S);
    for (request.from.port = 1; request.from.port < 1000; request.from.port++) lobby_post(room, &request);
    assert_int_equal(lobby_drops(room, TR_DROP_TOKEN_KEY), 200);

    guest *visitor = lobby_invite_id(room, 2);
    lobby_run(room, 200);
    assert_true(is_in(visitor));
    lobby_close(room);
}

static uint8_t *reserve_letter(void *context, const tr_path *path, size_t size) {
    (void)path;
    ((letter *)context)->size = size;
    return ((letter *)context)->bytes;
}

TEST(a_challenge_answers_only_for_the_token_that_it_was_sent_to) {
    lobby *room = lobby_open(8);
    tr_token first = lobby_mint(lobby_token_options(room, 1), &room->policy.key);
    tr_token second = lobby_mint(lobby_token_options(room, 2), &room->policy.key);
    letter datagram = request_from((tr_address){.family = TR_ADDRESS_IPV4, .port = 1}, &first);
    lobby_post(room, &datagram);
    datagram = request_from((tr_address){.family = TR_ADDRESS_IPV4, .port = 2}, &second);
    lobby_post(room, &datagram);

    tr_netcode_packet packet;
    uint8_t challenge[TR_NETCODE_CHALLENGE_SIZE];
    assert_true(tr_netcode_frame(room->letters.items[0].bytes, room->letters.items[0].size, &packet));
    assert_true(packet.sequence > UINT64_C(1) << 63);
    assert_true(tr_netcode_open(&packet, TR_PROTOCOL_ID_DEFAULT, &first.terms.server_key, challenge));
    packet = (tr_netcode_packet){.type = TR_NETCODE_RESPONSE, .body = challenge, .size = sizeof challenge};
    tr_netcode_seal(&packet, TR_PROTOCOL_ID_DEFAULT, &second.terms.client_key, NULL,
                    &(tr_datagram_sink){reserve_letter, &datagram});
    assert_int_equal(lobby_post(room, &datagram), TR_DROP_CHALLENGE);
    lobby_close(room);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_thousand_clients_connect_under_loss_talk_and_leave),
        cmocka_unit_test(a_full_server_says_so),
        cmocka_unit_test(a_client_that_died_replaces_itself_at_once_and_its_old_packets_change_nothing),
        cmocka_unit_test(a_token_alone_replaces_nobody),
        cmocka_unit_test(a_token_works_once_and_is_remembered_until_it_expires),
        cmocka_unit_test(each_kind_of_wrong_token_is_counted_by_itself),
        cmocka_unit_test(the_old_key_works_only_during_a_rotation),
        cmocka_unit_test(a_client_moves_on_to_the_tokens_next_server),
        cmocka_unit_test(keep_alives_hold_an_idle_connection_and_silence_ends_it),
        cmocka_unit_test(replayed_truncated_and_random_datagrams_are_counted_and_disturb_nobody),
        cmocka_unit_test(a_flood_of_requests_is_limited_by_port_and_by_host_and_others_get_in),
        cmocka_unit_test(a_challenge_answers_only_for_the_token_that_it_was_sent_to),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
