#include "tests/server/simulator/server.h"

#include <inttypes.h>
#include <troupe/json_tree.h>

#include "base/clock.h"
#include "tests/support/unit.h"

static const char *const WORLD_NAMES[SIM_WORLDS] = {"east", "west"};

/* The one whose game code is running. */
static sim_server *running;

const tr_module *troupe_module(void);

void bazaar_event(const void *object, const char *event, int64_t detail) {
    tr_string_appendf(&running->events, "%s %s.%s %" PRId64 "\n", tr_id_format(tr_id_of(object)).text,
                      ((const tr_object *)object)->cls->name, event, detail);
}

sim_game sim_game_load(void) {
    tr_error error;
    sim_game game = {0};
    game.game = tr_game_create(
        &(tr_game_options){.registry = tr_module_registry(troupe_module(), &error), .tick_hz = SIM_HZ}, &error);
    game.level = game.game ? tr_level_load(game.game, "tests/server/simulator/bazaar/market.json", &error) : NULL;
    if (!game.level) fail_msg("%s", error.message);
    game.plan = tr_save_plan_create(game.game);
    game.codec = tr_player_codec_create(game.game);
    return game;
}

void sim_game_unload(sim_game *game) {
    tr_player_codec_destroy(game->codec);
    tr_save_plan_destroy(game->plan);
    tr_level_release(game->level);
    tr_game_destroy(game->game);
}

static tr_save *read_save(const sim_game *game, const tr_string *bytes) {
    tr_error error;
    tr_save_options options = {.game = game->game, .level = game->level, .level_was_given = true};
    tr_save *save = tr_save_read(&options, (tr_bytes){(const uint8_t *)bytes->data, bytes->length}, &error);
    if (!save) fail_msg("%s", error.message);
    if (tr_save_loss(save, 0)) fail_msg("a save would lose %s", tr_save_loss(save, 0));
    return save;
}

static void load_players(const sim_game *game, const sim_checkpoint *checkpoint) {
    tr_player_slots *slots = tr_game_player_slots(game->game);
    while (slots->all.count) tr_player_slots_remove(slots, slots->all.items[0]);
    for (uint32_t i = 0; checkpoint && i < SIM_CLIENTS; i++) {
        if (!checkpoint->players[i].length) continue;
        tr_player_slot *slot = tr_player_slots_add(slots, i + 1);
        slot->is_new = false;
        tr_stored_player stored = {tr_player_codec_hash(game->codec), "Savings", checkpoint->players[i].data};
        assert_int_equal(tr_player_codec_read(game->codec, stored, slot->values, NULL), TR_OK);
    }
}

void sim_server_start(sim_server *server, uint64_t seed, const sim_checkpoint *checkpoint) {
    running = server;
    server->epoch++;
    server->writer = tr_writer_create(tr_game_schema(server->game->game));
    load_players(server->game, checkpoint);
    server->tick = checkpoint ? checkpoint->tick : 0;
    for (uint32_t i = 0; i < SIM_WORLDS; i++) {
        tr_world_options options = {.name = WORLD_NAMES[i],
                                    .level = server->game->level,
                                    .seed = seed * SIM_WORLDS + i,
                                    .last_id = tr_id_range_start(server->epoch, i),
                                    .tick = server->tick};
        tr_save *save = checkpoint ? read_save(server->game, &checkpoint->saves[i]) : NULL;
        if (save) tr_save_fill_options(save, &options);
        options.restores_gradually = server->tick % 2;
        server->worlds[i] = tr_world_create(server->game->game, &options);
        while (tr_world_continue_restore(server->worlds[i], server->tick)) continue;
        tr_save_destroy(save);
    }
}

void sim_server_stop(sim_server *server) {
    running = server;
    for (uint32_t i = 0; i < SIM_CLIENTS; i++) sim_client_drop(server, &server->clients[i], TR_CLOSE_SHUTDOWN);
    for (uint32_t i = 0; i < SIM_WORLDS; i++) tr_world_destroy_saved(server->worlds[i]);
    tr_writer_destroy(server->writer);
    tr_string_free(&server->events);
}

void sim_server_checkpoint(const sim_server *server, sim_checkpoint *checkpoint) {
    checkpoint->tick = server->tick;
    for (uint32_t i = 0; i < SIM_WORLDS; i++) {
        tr_string_set(&checkpoint->saves[i], "");
        tr_save_write(server->game->plan, server->worlds[i], &checkpoint->saves[i]);
    }
    for (uint32_t i = 0; i < SIM_CLIENTS; i++) {
        const tr_player_slot *slot = tr_player_slots_find(tr_game_player_slots(server->game->game), i + 1);
        json_t *props = slot ? tr_player_data_to_json(tr_player_slot_data(slot)) : NULL;
        tr_string_set(&checkpoint->players[i], "");
        if (props) tr_json_print(props, 0, &checkpoint->players[i]);
        json_decref(props);
    }
}

static uint64_t id_of(const sim_server *server, const sim_client *client) {
    return (uint64_t)(client - server->clients) + 1;
}

void sim_client_connect(sim_server *server, sim_client *client, uint32_t world) {
    tr_connection_options options = {.schema = tr_game_schema(server->game->game),
                                     .client_id = id_of(server, client),
                                     .tick_hz = SIM_HZ,
                                     .rate_max = 10000000,
                                     .rate_min = 10000000};
    *client = (sim_client){.connection = tr_connection_create(&options),
                           .wanted_world = world,
                           .replicas = tr_replica_set_create(&(tr_replica_set_options){.listener.user = client})};
}

void sim_client_drop(sim_server *server, sim_client *client, tr_close_code code) {
    if (!client->connection) return;
    running = server;
    tr_connection_close(client->connection, code, "dropped");
    if (client->world) tr_world_leave(client->world, client->connection);
    tr_connection_destroy(client->connection);
    tr_replica_set_destroy(client->replicas);
    route_free(&client->up);
    route_free(&client->down);
    *client = (sim_client){0};
}

void sim_client_input(sim_client *client, tr_input input) {
    uint8_t message[TR_INPUT_MESSAGE_MAX];
    tr_input_sender_add(&client->inputs, (tr_input_entry){.input = input});
    tr_input_sender_begin_packet(&client->inputs, SIM_HZ);
    tr_replica_set_send(client->replicas, TR_MESSAGE_INPUT, false,
                        (tr_bytes){message, tr_input_sender_write(&client->inputs, message)});
}

const tr_replica *sim_client_controller(const sim_client *client) {
    if (!client->world) return NULL;
    return tr_replica_set_find(client->replicas, tr_replica_set_get_info(client->replicas)->player.controller);
}

static uint64_t now_ns(void) {
    return running->tick * TR_NS_PER_S / SIM_HZ;
}

static void send_on(void *way, const uint8_t *payload, size_t size) {
    route_send(way, now_ns(), payload, size);
}

static void log_in(sim_server *server, sim_client *client) {
    tr_world *world = client->world;
    for (uint32_t i = 0; !world && i < SIM_WORLDS; i++) {
        if (tr_world_has_player(server->worlds[i], id_of(server, client))) world = server->worlds[i];
    }
    if (!world) world = server->worlds[client->wanted_world];
    if (tr_world_join(world, client->connection, "a merchant", NULL)) client->world = world;
}

static void receive_from(sim_server *server, sim_client *client) {
    tr_replica_set_write(client->replicas, now_ns(), (tr_packet_sink){send_on, &client->up});
    for (datagram in; route_receive(&client->up, now_ns(), &in);)
        tr_connection_receive(client->connection, now_ns(), in.bytes, in.size);
    if (tr_connection_get_state(client->connection) != TR_CONNECTION_ATTACHED)
        tr_connection_dispatch(client->connection, server->tick, false);
    if (tr_connection_get_state(client->connection) == TR_CONNECTION_FREE) log_in(server, client);
}

static void query_interest(sim_server *server, sim_client *client) {
    (void)server;
    if (client->world) tr_connection_query_interest(client->connection);
}

static void send_to(sim_server *server, sim_client *client) {
    tr_connection_write(client->connection, server->writer, server->tick, now_ns(),
                        (tr_packet_sink){send_on, &client->down});
    for (datagram in; route_receive(&client->down, now_ns(), &in);)
        tr_replica_set_receive(client->replicas, now_ns(), in.bytes, in.size);
    const tr_close_reason *closed = tr_replica_set_close_reason(client->replicas);
    if (closed && closed->code == TR_CLOSE_PROTOCOL) fail_msg("%s", closed->text);
    if (tr_connection_get_state(client->connection) == TR_CONNECTION_CLOSED)
        sim_client_drop(server, client, TR_CLOSE_KICKED);
}

static void each_client(sim_server *server, void (*step)(sim_server *server, sim_client *client)) {
    for (uint32_t i = 0; i < SIM_CLIENTS; i++) {
        if (server->clients[i].connection) step(server, &server->clients[i]);
    }
}

static void run_transfers(sim_server *server, tr_world *from) {
    tr_transfer wanted;
    for (uint32_t left = tr_world_count_transfers(from); left > 0; left--) {
        if (!tr_world_take_transfer(from, &wanted)) continue;
        tr_world *to = NULL;
        for (uint32_t i = 0; i < SIM_WORLDS; i++) {
            if (strcmp(wanted.world, WORLD_NAMES[i]) == 0) to = server->worlds[i];
        }
        sim_client *client = &server->clients[wanted.client_id - 1];
        if (tr_world_transfer_player(from, to, &wanted, NULL) == TR_OK && client->world) client->world = to;
    }
}

void sim_server_tick(sim_server *server) {
    running = server;
    each_client(server, receive_from);
    server->tick++;
    for (uint32_t i = 0; i < SIM_WORLDS; i++) {
        tr_world_receive(server->worlds[i], server->tick);
        tr_world_tick(server->worlds[i], server->tick);
        tr_world_publish(server->worlds[i]);
    }
    each_client(server, query_interest);
    for (uint32_t i = 0; i < SIM_WORLDS; i++) tr_world_update_relevancy(server->worlds[i]);
    each_client(server, send_to);
    for (uint32_t i = 0; i < SIM_WORLDS; i++) run_transfers(server, server->worlds[i]);
}
