/* Plays the caravan with players who come and go, a backend that answers late or never, instances, checkpoints,
 * restarts and crashes. No gold may be made or lost in any tick, and once all is quiet nothing may be left under way.
 * SIM_SEEDS says how many games, and SIM_SEED which is the first. */
#include <inttypes.h>
#include <stdio.h>

#include "caravan.generated.h"
#include "server/testing/internal.h"
#include "server/world/player_slots.h"
#include "server/world/world.h"
#include "tests/support/unit.h"

enum { DEFAULT_SEEDS = 12, TURNS = 300, PLAYERS = 5, TOWNS = 2 };

static struct {
    uint64_t seed;
    tr_random dice;
    tr_test *test;
    tr_test_player *players[PLAYERS]; /* a client's id is its index plus 1 */
    int32_t questions[PLAYERS];       /* of its last call, if that was one */
} sim;

static struct {
    uint64_t failures[TR_FAILURE_COUNT];
    uint64_t parties, answers, crashes, messages_saved, saved_instances;
} seen;

void caravan_require(bool condition, const char *what) {
    if (!condition)
        fail_msg("SIM_SEED=%" PRIu64 ", tick %" PRIu64 ": expected that %s", sim.seed, sim.test->tick, what);
}

void caravan_note_failure(tr_failure failure) {
    seen.failures[failure]++;
}

static uint32_t roll(uint32_t sides) {
    return tr_random_below(&sim.dice, sides);
}

static Town *town(uint32_t index) {
    return TR_EDIT(Town, tr_world_game_mode(tr_test_world_at(sim.test, index)));
}

static tr_world *any_world(void) {
    return tr_test_world_at(sim.test, roll(sim.test->worlds.count));
}

/* Checking */

static int32_t gold_in_messages(const tr_world *world) {
    int32_t gold = 0;
    const tr_job_list *waiting = &world->jobs.outboxes[TR_QUEUE_MESSAGES].jobs;
    for (uint32_t i = 0; i < waiting->count; i++) {
        tr_value value = waiting->items[i]->message.value;
        if (value.type == TR_TYPE(Parcel)) gold += ((const Parcel *)value.data)->gold;
    }
    return gold;
}

static int32_t gold_in_contexts(const tr_world *world, const tr_class *of) {
    int32_t gold = 0;
    for (uint32_t i = 0; i < world->jobs.waiters.count; i++) {
        const tr_job_waiter *waiter = &world->jobs.waiters.items[i];
        if (waiter->context.type == TR_TYPE(Parcel) && waiter->queue == TR_QUEUE_WORK && waiter->then->owner == of)
            gold += ((const Parcel *)waiter->context.data)->gold;
    }
    return gold;
}

static void check(void) {
    int32_t gold = 0;
    uint32_t places[PLAYERS] = {0};
    for (uint32_t i = 0; i < sim.test->worlds.count; i++) {
        const tr_world *world = sim.test->worlds.items[i];
        const Town *mode = TR_AS(Town, world->mode);
        caravan_require(mode->escrow == gold_in_contexts(world, TR_CLASS(Town)),
                        "all gold in escrow has a job that will release it");
        gold += mode->gold + mode->escrow + gold_in_messages(world) + gold_in_contexts(world, TR_CLASS(Trader));
        for (uint32_t id = 1; id <= PLAYERS; id++) places[id - 1] += tr_world_has_player(world, id);
    }
    const tr_player_slots *slots = tr_game_player_slots(sim.test->game);
    for (uint32_t i = 0; i < slots->all.count; i++)
        gold += ((const Purse *)tr_player_slot_data(slots->all.items[i]))->gold;
    caravan_require(gold == TOWNS * TOWN_GOLD, "gold is conserved");
    for (uint32_t i = 0; i < PLAYERS; i++) caravan_require(places[i] <= 1, "a player is in one world");
}

static void check_answers(void) {
    for (uint32_t i = 0; i < PLAYERS; i++) {
        int32_t answer = 0;
        if (!sim.questions[i] || TR_TEST_REPLY(sim.players[i], &answer) != TR_OK) continue;
        caravan_require(answer == sim.questions[i], "a deferred reply goes to the call that it is for");
        sim.questions[i] = 0;
        seen.answers++;
    }
}

/* The last party of this tick. */
static struct {
    uint64_t members[PLAYERS];
    uint32_t count;
    char world[64];
} moving;

static void check_party(void) {
    tr_world *world = tr_test_world(sim.test, moving.world);
    for (uint32_t i = 0; i < moving.count; i++)
        caravan_require(world && tr_world_has_player(world, moving.members[i]), "a party moves whole");
    moving.count = 0;
}

void caravan_note_party(const Party *party, const char *world) {
    snprintf(moving.world, sizeof moving.world, "%s", world);
    moving.count = 0;
    for (uint32_t i = 0; i < party->members.count; i++) {
        uint64_t id = *Party_members_at(party, i);
        if (tr_worlds_find_player(sim.test->worlds.items, sim.test->worlds.count, id))
            moving.members[moving.count++] = id;
    }
    seen.parties += moving.count > 1;
}

/* Playing */

static void open_world(void) {
    static const char *const NAMES[] = {NULL, NULL, "camp", "house", "1"};
    Town *from = town(roll(TOWNS));
    Party party = {0};
    for (uint64_t id = 1; id <= PLAYERS; id++) {
        if (roll(2)) *Party_members_add(&party) = id;
    }
    uint32_t kind = roll(TR_COUNT(NAMES));
    from->openings++;
    tr_world_open(from, TR_OPEN(.name = NAMES[kind], .is_saved = kind == 3, .party = party.members.items,
                                .party_count = party.members.count, .empty_timeout_s = (float)roll(2) / 4,
                                .arrival_timeout_s = 0.5f, .timeout_s = 0.5f, .then = TR_FUNCTION(Town_Opened),
                                .context = TR_VALUE(Party, &party)));
    tr_value_destroy(TR_TYPE(Party), &party);
}

static void play_player(uint32_t index) {
    tr_test_player *player = sim.players[index];
    if (!player || tr_test_close_reason(player)) {
        sim.players[index] = tr_test_join(sim.test, index + 1, NULL, tr_world_name(any_world()), NULL);
        sim.questions[index] = 0;
        return;
    }
    Trader *trader = TR_EDIT(Trader, tr_test_controller(player));
    uint32_t act = trader ? roll(17) : UINT32_MAX;
    if (act == 0) tr_test_leave(player);
    if (act == 1) tr_test_lose_connection(player);
    if (act == 2) tr_player_controller_send_to_world(trader, tr_world_name(any_world()), NULL);
    if (act >= 3 && act < 8) {
        uint32_t to = roll(TOWNS), hops = roll(2) * roll(150);
        sim.questions[index] = 0;
        TR_TEST_CALL(player, Trader_Pay(trader, to, hops));
    } else if (act >= 8 && act < 12) {
        sim.questions[index] = 1 + (int32_t)roll(1000000);
        TR_TEST_CALL(player, Trader_Ask(trader, sim.questions[index]));
    } else if (act >= 12 && act < 16) {
        uint32_t to = 1 + roll(PLAYERS), fate = roll(5);
        sim.questions[index] = 0;
        TR_TEST_CALL(player, Trader_Give(trader, to, fate));
    } else if (act == 16) {
        float timeout_s = roll(2) ? 0.5f : 60;
        sim.questions[index] = 0;
        TR_TEST_CALL(player, Trader_Pledge(trader, timeout_s));
    }
}

static void play_backend(void) {
    const tr_test_request *request = tr_test_request_at(sim.test, roll(sim.test->requests.count + 1));
    uint32_t fate = roll(8);
    if (fate == 0) tr_test_fail_request(sim.test, request, TR_FAILURE_NETWORK);
    if (fate > 0 && request) tr_test_respond(sim.test, request, fate == 1 ? 500 : 200, request->body, NULL);
    if (roll(6) == 0) tr_test_run_job(sim.test);
}

static void play_operator(void) {
    uint32_t act = roll(100);
    if (act < 8) tr_test_checkpoint(sim.test);
    if (act == 8) tr_test_restart(sim.test);
    if (act == 9 || act == 10) tr_test_crash(sim.test);
    if (act >= 8 && act <= 10) {
        seen.crashes++;
        seen.messages_saved += gold_in_messages(tr_test_world_at(sim.test, 0)) > 0;
        seen.saved_instances += tr_test_world(sim.test, "house") != NULL;
    }
    tr_world *world = any_world();
    if (act > 95 && tr_world_instance(world)) tr_world_close(world);
}

/* In a step of one tick, nothing moves a party on after its own move, unless its world is told to close. */
static void step(void) {
    moving.count = 0;
    tr_test_step(sim.test, 1);
    const tr_world *world = tr_test_world(sim.test, moving.world);
    if (world && !(world->instance && world->instance->is_asked_to_close)) check_party();
    check();
    check_answers();
}

static void settle(void) {
    for (uint32_t i = 0; i < PLAYERS; i++) {
        if (sim.players[i]) tr_test_leave(sim.players[i]);
    }
    tr_test_step_s(sim.test, 140); /* a restored world waits two minutes for its players */
    check();
    caravan_require(sim.test->worlds.count == TOWNS, "every instance closes");
    for (uint32_t i = 0; i < TOWNS; i++) {
        const tr_world *world = tr_world_of(town(i));
        caravan_require(!world->jobs.waiters.count && !town(i)->openings, "every job ends");
        for (uint32_t other = 0; other < TOWNS; other++)
            caravan_require(town(i)->bulletins_heard[other] == town(other)->bulletins_sent, "every bulletin arrives");
    }
}

/* Gives a digest of how it ended. */
static uint64_t simulate(uint64_t seed) {
    memset(&sim, 0, sizeof sim);
    sim.seed = sim.dice.state = seed;
    sim.test = TR_TEST_START(.worlds = TR_TEST_LIST("0", "1"), .holds_jobs = true, .is_quiet = true, .seed = seed);
    for (uint32_t turn = 0; turn < TURNS; turn++) {
        if (roll(2)) play_player(roll(PLAYERS));
        if (roll(2)) Town_Trade(town(roll(TOWNS)), 1 + roll(PLAYERS));
        if (roll(10) == 0) open_world();
        play_backend();
        check();
        play_operator();
        check();
        step();
    }
    settle();
    uint64_t digest = sim.dice.state ^ sim.test->tick << 32 ^ (uint64_t)town(0)->gold << 16 ^ (uint64_t)town(1)->gold;
    tr_test_stop(sim.test);
    return digest;
}

static uint64_t number_from(const char *variable, uint64_t fallback) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : fallback;
}

TEST(no_crash_loses_or_repeats_a_message_or_the_end_of_a_job) {
    uint64_t first = number_from("SIM_SEED", 0), count = number_from("SIM_SEEDS", DEFAULT_SEEDS);
    for (uint64_t seed = first; seed < first + count; seed++) simulate(seed);
    print_message("%" PRIu64 " restarts and crashes, %" PRIu64 " with messages waiting, %" PRIu64
                  " jobs restarted, %" PRIu64 " parties, %" PRIu64 " deferred replies\n",
                  seen.crashes, seen.messages_saved, seen.failures[TR_FAILURE_RESTARTED], seen.parties, seen.answers);
    if (count < DEFAULT_SEEDS) return;
    assert_true(seen.parties && seen.answers && seen.messages_saved && seen.saved_instances);
    assert_true(seen.failures[TR_FAILURE_RESTARTED] && seen.failures[TR_FAILURE_TIMED_OUT] &&
                seen.failures[TR_FAILURE_REFUSED] && seen.failures[TR_FAILURE_ENDED]);
}

TEST(a_seed_always_gives_the_same_game) {
    assert_int_equal(simulate(1), simulate(1));
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_crash_loses_or_repeats_a_message_or_the_end_of_a_job),
                                       cmocka_unit_test(a_seed_always_gives_the_same_game)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
