/* Plays the bazaar on two servers in step. One is saved, stopped and restored at random ticks, while its twin only
 * loses its connections, and every tick of the two must be the same. At other ticks both crash, and go back to a
 * checkpoint. SIM_SEEDS says how many games, and SIM_SEED which is the first. */
#include <inttypes.h>
#include <jansson.h>
#include <troupe/json.h>

#include "base/random.h"
#include "server/world/world.h"
#include "tests/server/simulator/server.h"
#include "tests/support/unit.h"

enum { DEFAULT_SEEDS = 200, TICKS = 200, RESTART_ODDS = 50, CHECKPOINT_ODDS = 30, CRASH_ODDS = 120, BURST_MAX = 6 };

typedef struct simulation {
    uint64_t seed;
    tr_random dice;
    sim_server restarted, twin;
    sim_checkpoint last;
} simulation;

static struct {
    uint64_t restarts, crashes, moves, calls, overlaps, travels;
} seen;

#define REQUIRE(sim, condition, format, ...) \
    if (!(condition))                        \
    fail_msg("SIM_SEED=%" PRIu64 ", tick %" PRIu64 ": " format, (sim)->seed, (sim)->twin.tick, __VA_ARGS__)

static uint32_t roll(simulation *sim, uint32_t sides) {
    return tr_random_below(&sim->dice, sides);
}

/* Comparing */

static void compare_objects(const simulation *sim, const tr_object *a, const tr_object *b);

/* References are compared by id, or for a plain object by what it holds. */
static void compare_property(const simulation *sim, const tr_object *a, const tr_object *b,
                             const tr_property *property) {
    const void *values[] = {(const char *)a + property->offset, (const char *)b + property->offset};
    if (property->type->kind == TR_KIND_REF) {
        const tr_object *first = tr_heap_get(a->heap, *(const tr_ref *)values[0], NULL);
        const tr_object *second = tr_heap_get(b->heap, *(const tr_ref *)values[1], NULL);
        if (TR_AS(Pouch, first) || TR_AS(Pouch, second)) compare_objects(sim, first, second);
        if (first == second || tr_id_of(first) == tr_id_of(second)) return;
    } else if (memcmp(values[0], values[1], property->type->size) == 0 ||
               tr_value_equal(property->type, values[0], values[1])) {
        return;
    }
    json_t *first = tr_value_to_jansson(property->type, values[0], tr_world_links(tr_world_of(a)));
    json_t *second = tr_value_to_jansson(property->type, values[1], tr_world_links(tr_world_of(b)));
    REQUIRE(sim, json_equal(first, second), "%s %s has %s %s, and its twin %s", a->cls->name,
            tr_id_format(tr_id_of(a)).text, property->name, json_dumps(first, JSON_ENCODE_ANY),
            json_dumps(second, JSON_ENCODE_ANY));
    json_decref(first);
    json_decref(second);
}

static void compare_objects(const simulation *sim, const tr_object *a, const tr_object *b) {
    if (!a && !b) return;
    REQUIRE(sim, a && b && a->cls == b->cls && tr_id_of(a) == tr_id_of(b), "%s %s stands where its twin has %s %s",
            a ? a->cls->name : "nothing", tr_id_format(tr_id_of(a)).text, b ? b->cls->name : "nothing",
            tr_id_format(tr_id_of(b)).text);
    for (uint32_t i = 0; i < a->cls->property_count; i++) compare_property(sim, a, b, a->cls->properties[i]);
}

static const tr_object *next_saved(const tr_world *world, const tr_class *cls, tr_cursor *cursor) {
    const tr_object *object = tr_world_next(world, cls, cursor);
    while (TR_AS(Flame, object)) object = tr_world_next(world, cls, cursor);
    return object;
}

static void compare_walks(const simulation *sim, uint32_t world, const tr_class *cls) {
    tr_cursor cursors[2] = {0};
    for (;;) {
        const tr_object *a = next_saved(sim->restarted.worlds[world], cls, &cursors[0]),
                        *b = next_saved(sim->twin.worlds[world], cls, &cursors[1]);
        compare_objects(sim, a, b);
        if (!a) return;
    }
}

static uint64_t count_of(const tr_string *events, const char *word) {
    uint64_t count = 0;
    for (const char *at = strstr(tr_string_text(events), word); at; at = strstr(at + 1, word)) count++;
    return count;
}

static void compare_servers(simulation *sim) {
    const char *a = tr_string_text(&sim->restarted.events), *b = tr_string_text(&sim->twin.events);
    size_t line = 0;
    for (size_t at = 0; a[at] && a[at] == b[at]; at++) line = a[at] == '\n' ? at + 1 : line;
    REQUIRE(sim, strcmp(a, b) == 0, "the events part at\n%.70s\nwhere the twin has\n%.70s", a + line, b + line);
    seen.moves += count_of(&sim->twin.events, "Logout 4");
    seen.calls += count_of(&sim->twin.events, "Haggle");
    seen.overlaps += count_of(&sim->twin.events, "BeginOverlap");
    seen.travels += count_of(&sim->twin.events, "EndPlay 1") > 0;
    tr_string_set(&sim->restarted.events, "");
    tr_string_set(&sim->twin.events, "");
    for (uint32_t i = 0; i < SIM_WORLDS; i++) {
        compare_walks(sim, i, TR_CLASS(tr_actor));
        compare_walks(sim, i, TR_CLASS(tr_component));
    }
}

static void check_conservation(const simulation *sim, const sim_server *server) {
    int32_t gold = 0;
    uint32_t places[SIM_CLIENTS] = {0};
    for (uint32_t i = 0; i < SIM_WORLDS; i++) {
        tr_world *world = server->worlds[i];
        const Bazaar *bazaar = TR_AS(Bazaar, tr_world_game_mode(world));
        gold += bazaar->gold;
        TR_EACH(Thing, thing, world) {
            const Pouch *pouch = TR_GET(Pouch, thing, thing->pouch);
            gold += thing->gold + (pouch ? pouch->gold : 0);
        }
        TR_EACH(Merchant, merchant, world) {
            gold += merchant->gold + merchant->gold_in_transit;
            REQUIRE(sim, ++places[merchant->base.client_id - 1] == 1, "client %" PRIu64 " is a player twice",
                    merchant->base.client_id);
        }
        REQUIRE(sim, bazaar->guests == (int32_t)tr_world_player_count(world),
                "%d logins have no logout, with %u players", bazaar->guests, tr_world_player_count(world));
    }
    const tr_player_slots *slots = tr_game_player_slots(server->game->game);
    for (uint32_t i = 0; i < slots->all.count; i++)
        gold += TR_AS(Savings, tr_player_slot_data(slots->all.items[i]))->gold;
    REQUIRE(sim, gold == SIM_WORLDS * BAZAAR_GOLD, "there is %d gold", gold);
}

/* Playing */

static void haggle(sim_client *client, int32_t offer) {
    const tr_replica *controller = sim_client_controller(client);
    tr_replica_set_call(client->replicas, controller, tr_class_find_function(controller->object->cls, "Haggle"),
                        (void *[]){&offer}, (tr_reply){0}, NULL);
}

static void play_client(simulation *sim, uint32_t index) {
    sim_client *a = &sim->restarted.clients[index], *b = &sim->twin.clients[index];
    REQUIRE(sim, !a->connection == !b->connection, "client %u is connected to only one server", index + 1);
    if (!a->connection) {
        uint32_t world = roll(sim, SIM_WORLDS);
        if (roll(sim, 12) > 0) return;
        sim_client_connect(&sim->restarted, a, world);
        sim_client_connect(&sim->twin, b, world);
    } else if (roll(sim, 90) == 0) {
        tr_close_code code = roll(sim, 2) ? TR_CLOSE_TIMEOUT : TR_CLOSE_LEFT;
        sim_client_drop(&sim->restarted, a, code);
        sim_client_drop(&sim->twin, b, code);
    } else if (sim_client_controller(a) && sim_client_controller(b)) {
        tr_input input = {.move_x = (int8_t)((int)roll(sim, 255) - 127)};
        input.yaw = (int16_t)roll(sim, INT16_MAX);
        input.actions = (uint16_t)roll(sim, 8);
        sim_client_input(a, input);
        sim_client_input(b, input);
        for (uint32_t left = roll(sim, 8) ? 0 : roll(sim, BURST_MAX); left > 0; left--) {
            haggle(a, (int32_t)left);
            haggle(b, (int32_t)left);
        }
    }
}

static void restart(simulation *sim) {
    for (uint32_t i = 0; i < SIM_CLIENTS; i++) {
        sim_client_drop(&sim->restarted, &sim->restarted.clients[i], TR_CLOSE_SHUTDOWN);
        sim_client_drop(&sim->twin, &sim->twin.clients[i], TR_CLOSE_SHUTDOWN);
    }
    compare_servers(sim);
    sim_server_checkpoint(&sim->restarted, &sim->last);
    sim_server_stop(&sim->restarted);
    sim_server_start(&sim->restarted, sim->seed, &sim->last);
    /* A start has a new epoch of ids, and asks PreLogin again about what it had deferred. That alone may differ. */
    for (uint32_t i = 0; i < SIM_WORLDS; i++) tr_deferred_logins_free(&sim->twin.worlds[i]->players.deferred);
    sim->twin.epoch = sim->restarted.epoch;
    for (uint32_t i = 0; i < SIM_WORLDS; i++) sim->twin.worlds[i]->last_id = tr_world_last_id(sim->restarted.worlds[i]);
    seen.restarts++;
}

static void crash(simulation *sim) {
    sim_server *servers[] = {&sim->restarted, &sim->twin};
    for (size_t i = 0; i < TR_COUNT(servers); i++) {
        sim_server_stop(servers[i]);
        sim_server_start(servers[i], sim->seed, &sim->last);
    }
    seen.crashes++;
}

static void check(simulation *sim) {
    compare_servers(sim);
    check_conservation(sim, &sim->restarted);
}

static void simulate(const sim_game games[2], uint64_t seed) {
    simulation sim = {.seed = seed, .dice = {seed}, .restarted.game = &games[0], .twin.game = &games[1]};
    sim_server_start(&sim.restarted, seed, NULL);
    sim_server_start(&sim.twin, seed, NULL);
    sim_server_checkpoint(&sim.restarted, &sim.last);
    for (uint32_t tick = 0; tick < TICKS; tick++) {
        for (uint32_t i = 0; i < SIM_CLIENTS; i++) play_client(&sim, i);
        sim_server_tick(&sim.restarted);
        sim_server_tick(&sim.twin);
        check(&sim);
        if (roll(&sim, CHECKPOINT_ODDS) == 0) sim_server_checkpoint(&sim.restarted, &sim.last);
        if (roll(&sim, RESTART_ODDS) == 0) {
            restart(&sim);
            check(&sim);
        } else if (roll(&sim, CRASH_ODDS) == 0) {
            crash(&sim);
            check(&sim);
        }
    }
    sim_server_stop(&sim.restarted);
    sim_server_stop(&sim.twin);
    for (uint32_t i = 0; i < SIM_WORLDS; i++) tr_string_free(&sim.last.saves[i]);
    for (uint32_t i = 0; i < SIM_CLIENTS; i++) tr_string_free(&sim.last.players[i]);
}

static uint64_t number_from(const char *variable, uint64_t fallback) {
    const char *text = getenv(variable);
    return text ? strtoull(text, NULL, 10) : fallback;
}

TEST(a_restart_is_invisible_and_a_crash_loses_no_gold) {
    sim_game games[] = {sim_game_load(), sim_game_load()};
    uint64_t first = number_from("SIM_SEED", 0), count = number_from("SIM_SEEDS", DEFAULT_SEEDS);
    for (uint64_t seed = first; seed < first + count; seed++) simulate(games, seed);
    for (size_t i = 0; i < TR_COUNT(games); i++) sim_game_unload(&games[i]);
    print_message("%" PRIu64 " restarts, %" PRIu64 " crashes, %" PRIu64 " moves, %" PRIu64 " calls, %" PRIu64
                  " overlaps, %" PRIu64 " travels\n",
                  seen.restarts, seen.crashes, seen.moves, seen.calls, seen.overlaps, seen.travels);
    if (count >= DEFAULT_SEEDS)
        assert_true(seen.restarts && seen.crashes && seen.moves && seen.calls && seen.overlaps && seen.travels);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_restart_is_invisible_and_a_crash_loses_no_gold)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
