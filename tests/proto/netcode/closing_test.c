#include "tests/proto/netcode/fixture.h"
#include "tests/support/unit.h"

enum { KICK = 4 };

static test_client *join(fixture *net) {
    test_client *player = fixture_add_client_id(net, 1);
    fixture_run(net, 200);
    return player;
}

TEST(a_farewell_is_repeated_until_it_is_answered_and_no_disconnect_can_overtake_it) {
    fixture *net = fixture_open(1);
    test_client *player = join(net);
    player->is_cut_off = true;
    fixture_close_slot(net, 1, KICK, true);
    fixture_run(net, 4000);
    assert_int_equal(tr_netcode_server_get_stats(net->server).clients, 0);

    player->is_cut_off = false;
    player->address.port = 50;
    fixture_run(net, 300);
    assert_int_equal(player->last_payload, KICK);
    assert_int_equal(tr_netcode_client_state(player->client), TR_NETCODE_CONNECTED);
    tr_netcode_client_disconnect(player->client);
    fixture_run(net, 50);
    assert_int_equal(tr_netcode_server_get_stats(net->server).closing, 0);
    assert_int_equal(net->moves + net->left[TR_NETCODE_LEFT_GOODBYE], 0);

    assert_int_equal(join(net)->payloads, 0);
    assert_int_equal(tr_netcode_server_get_stats(net->server).joins, 2);
    fixture_close(net);
}

TEST(a_binding_farewell_that_never_arrived_meets_the_next_connection_once) {
    for (int binding = 0; binding < 2; binding++) {
        fixture *net = fixture_open(1);
        join(net)->is_cut_off = true;
        fixture_close_slot(net, 1, KICK, binding);
        fixture_run(net, 60000);
        assert_int_equal(join(net)->last_payload, binding ? KICK : 0);
        assert_int_equal(tr_netcode_server_get_stats(net->server).joins, binding ? 1 : 2);
        assert_int_equal(join(net)->payloads, 0);
        fixture_close(net);
    }
}

TEST(a_client_that_never_answers_is_disconnected_at_its_timeout) {
    fixture *net = fixture_open(1);
    test_client *player = join(net);
    fixture_close_slot(net, 1, KICK, true);
    fixture_run(net, 5050);
    assert_int_equal(tr_netcode_client_state(player->client), TR_NETCODE_DISCONNECTED);
    fixture_run(net, 600000);
    assert_int_equal(tr_netcode_server_get_stats(net->server).closing, 0);
    fixture_close(net);
}

TEST(a_client_that_keeps_replacing_itself_holds_one_closing_slot) {
    fixture *net = fixture_open(1);
    test_client *earlier = join(net);
    for (int i = 0; i < 10; i++) {
        test_client *later = join(net);
        assert_int_equal(earlier->last_payload, FAREWELL_REPLACED);
        assert_int_equal(tr_netcode_server_get_stats(net->server).closing, 1);
        earlier = later;
    }
    fixture_close(net);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_farewell_is_repeated_until_it_is_answered_and_no_disconnect_can_overtake_it),
        cmocka_unit_test(a_binding_farewell_that_never_arrived_meets_the_next_connection_once),
        cmocka_unit_test(a_client_that_never_answers_is_disconnected_at_its_timeout),
        cmocka_unit_test(a_client_that_keeps_replacing_itself_holds_one_closing_slot),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
