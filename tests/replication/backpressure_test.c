/* One client cannot hurt another. */
#include <stdio.h>

#include "replication/call.h"
#include "tests/replication/fixture.h"

static const char TYPES[] = "class Thing Body\n"
                            "    rpc Say void Server Reliable\n"
                            "        param string text\n"
                            "    rpc Heard void NetMulticast Reliable\n"
                            "        param string text\n"
                            "    rpc Equip void Server Reliable\n"
                            "        param array<name> items\n";

enum { HZ = 30, PLAYERS_MAX = 40 };

static simulator *sim;
static thing *pawns[PLAYERS_MAX];
static uint32_t said[PLAYERS_MAX], heard_by[PLAYERS_MAX], equipped;

static tr_status on_server(tr_call *made) {
    const thing *pawn = sim_object_of(sim, made->self);
    if (strcmp(made->function->name, "Equip") == 0) {
        equipped++;
        return TR_OK;
    }
    said[tr_connection_client_id(pawn->policy.owner) - 1]++;
    tr_call relayed = {
        .function = tr_class_find_function(pawn->object->cls, "Heard"), .self = pawn->object, .args = made->args};
    assert_int_equal(tr_authority_call(pawn->world, pawn->net, &relayed, NO_REPLY), TR_OK);
    return TR_OK;
}

static tr_status on_client(void *user, tr_replica *replica, tr_call *made) {
    (void)replica, (void)made;
    const peer *client = user;
    heard_by[tr_replica_set_get_info(client->replicas)->client_id - 1]++;
    return TR_OK;
}

static peer *player(uint32_t index) {
    return sim->peers.items[index];
}

/* The last player's link takes `last_rate` bytes a second. */
static void open_game(uint32_t players, uint32_t last_rate) {
    sim = sim_create(&(sim_options){.types = TYPES, .bodies.run = on_server});
    for (uint32_t i = 0; i < players; i++) {
        uint32_t rate = i == players - 1 ? last_rate : 0;
        sim_connect(sim, &(peer_options){
                             .listener.on_call = on_client, .rate_max = rate, .weather.delay_ns = 40 * TR_NS_PER_MS});
        tr_policy policy = sim_policy(sim);
        policy.owner = player(i)->connection;
        pawns[i] = sim_spawn(sim, sim->worlds[0], "Thing", &policy);
        said[i] = heard_by[i] = 0;
    }
    assert_true(sim_converge(sim, 10 * HZ));
}

static int close_game(void **state) {
    (void)state;
    sim_destroy(sim);
    return 0;
}

static tr_status send_call(uint32_t index, const char *function, void *argument) {
    const tr_replica *pawn = tr_replica_set_find(player(index)->replicas, pawns[index]->id);
    return tr_replica_set_call(player(index)->replicas, pawn, tr_class_find_function(pawn->cls, function),
                               (void *[]){argument}, NO_REPLY, NULL);
}

static bool say(uint32_t index, uint32_t length) {
    static char letters[TR_CALL_MAX];
    memset(letters, 'x', length);
    letters[length] = '\0';
    tr_string text = tr_string_borrow(letters);
    return send_call(index, "Say", &text) == TR_OK;
}

static void assert_all_heard(uint32_t players, uint32_t lines) {
    assert_true(sim_converge(sim, 600 * HZ));
    for (uint32_t i = 0; i < players; i++) {
        assert_non_null(player(i)->connection);
        assert_int_equal(heard_by[i], lines);
    }
}

TEST(a_flooder_waits_while_a_quiet_player_is_heard_at_once) {
    open_game(4, 20000);
    uint32_t accepted = 0;
    for (uint32_t second = 1; second <= 20; second++) {
        for (int i = 0; i < 5; i++) accepted += say(0, 60000);
        accepted += say(1, 40);
        sim_run(sim, HZ);
        assert_int_equal(said[1], second);
    }
    assert_all_heard(4, accepted);
}

TEST(many_talkers_share_what_the_listeners_can_take) {
    open_game(PLAYERS_MAX, 0);
    uint32_t accepted = 0;
    for (int tick = 0; tick < 8 * HZ; tick++) {
        for (uint32_t i = 0; tick % 10 == 0 && i < PLAYERS_MAX; i++) accepted += say(i, 3000);
        sim_step(sim);
    }
    assert_all_heard(PLAYERS_MAX, accepted);
}

TEST(a_client_that_takes_nothing_holds_nobody_back_for_long) {
    open_game(3, 0);
    player(2)->down.weather.loss = 1;
    for (int tick = 0; tick < 40 * HZ; tick++) {
        assert_true(say(0, 2000));
        sim_step(sim);
    }
    assert_true(said[0] > 39 * HZ);
    assert_non_null(player(1)->connection);
    assert_int_equal(player(2)->close_reason.code, TR_CLOSE_OVERLOADED);
}

/* As bytes, since a name made in this process would be known to its server. */
static void equip(uint32_t index, const char *prefix, uint32_t count) {
    tr_string message = {0};
    tr_call_head_write(&(tr_call_head){.kind = TR_MESSAGE_CALL, .id = pawns[index]->id, .rpc = 0}, &message);
    tr_pack_array(&message, 1);
    tr_pack_array(&message, count);
    for (uint32_t i = 0; i < count; i++) {
        char name[32];
        snprintf(name, sizeof name, "%s%u", prefix, i);
        tr_pack_text(&message, name);
    }
    tr_message_send(tr_replica_set_link(player(index)->replicas), true, &message);
    tr_string_free(&message);
    sim_converge(sim, 10 * HZ);
}

TEST(each_client_has_its_own_allowance_of_new_names) {
    open_game(2, 0);
    equip(0, "flood", 5000);
    assert_int_equal(equipped, 0);
    assert_int_equal(tr_name_find("flood0").id, 0);
    equip(0, "a", 1000);
    equip(0, "b", 1000);
    assert_int_equal(equipped, 1);
    equip(0, "a", 1000);
    equip(1, "b", 1000);
    assert_int_equal(equipped, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(a_flooder_waits_while_a_quiet_player_is_heard_at_once, close_game),
        cmocka_unit_test_teardown(many_talkers_share_what_the_listeners_can_take, close_game),
        cmocka_unit_test_teardown(a_client_that_takes_nothing_holds_nobody_back_for_long, close_game),
        cmocka_unit_test_teardown(each_client_has_its_own_allowance_of_new_names, close_game),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
