/* A test's players: each is a connection and a client's replica set, which hand their packets straight to each other.
 */
#include <jansson.h>
#include <troupe/heap_host.h>
#include <troupe/json.h>

#include "reflect/serialize/file_values.h"
#include "reflect/serialize/id_refs.h"
#include "replication/prediction/messages.h"
#include "server/testing/internal.h"
#include "server/world/world.h"

enum { RATE = 100000000, JOIN_TICKS_MAX = 200, CALL_TICKS = 2 };

typedef TR_VECTOR(tr_string) packet_list;

struct tr_test_player {
    tr_test *test;
    uint64_t client_id;
    tr_string name, wanted_world, options;
    tr_connection *connection; /* these two are NULL once it has closed */
    tr_replica_set *replicas;
    tr_world *world; /* NULL until it has logged in */
    bool is_deferred;
    tr_string close_reason, calls, taken_calls;
    packet_list packets; /* scratch */

    bool holds_input;
    tr_input input;
    tr_input_sender inputs;

    const tr_function *called; /* the server's descriptor of its last call, and then the client's */
    const tr_function *sent;
    uint32_t call_count;
    tr_status status;
    json_t *result;
};

/* An RPC's sender has no place for a pointer of ours. */
static _Thread_local tr_test_player *calling;

static const tr_links AS_IDS = {.id_of = tr_ref_as_id, .ref_of = tr_id_as_ref};

static tr_status hear_call(void *user, tr_replica *replica, tr_call *call) {
    (void)replica;
    tr_test_player *player = user;
    json_t *arguments = json_object();
    for (uint32_t i = 0; i < call->function->param_count; i++) {
        const tr_property *param = call->function->params[i];
        json_object_set_new(arguments, param->name, tr_value_to_jansson(param->type, call->args[i], &AS_IDS));
    }
    tr_string_appendf(&player->calls, "%s ", call->function->name);
    tr_json_print(arguments, 0, &player->calls);
    tr_string_append(&player->calls, "\n", 1);
    json_decref(arguments);
    return TR_OK;
}

static bool is_settled(const tr_test_player *player) {
    if (!player->connection || player->is_deferred) return true;
    return player->world && tr_replica_set_get_info(player->replicas)->player.controller;
}

tr_test_player *tr_test_join(tr_test *test, uint64_t client_id, const char *name, const char *world,
                             const char *options) {
    tr_test_player *player = tr_alloc(1, sizeof *player);
    *player = (tr_test_player){.test = test, .client_id = client_id, .status = TR_ERR_NOT_FOUND};
    tr_string_set(&player->name, name ? name : "");
    tr_string_set(&player->wanted_world, world ? world : "");
    tr_string_set(&player->options, options ? options : "");
    player->connection = tr_connection_create(&(tr_connection_options){.schema = tr_game_schema(test->game),
                                                                       .client_id = client_id,
                                                                       .tick_hz = test->options.tick_hz,
                                                                       .rate_max = RATE,
                                                                       .rate_min = RATE});
    player->replicas =
        tr_replica_set_create(&(tr_replica_set_options){.listener = {.user = player, .on_call = hear_call}});
    for (uint32_t i = 0; i < test->connected.count; i++) {
        const tr_test_player *older = test->connected.items[i];
        if (older->client_id == client_id)
            tr_connection_close(older->connection, TR_CLOSE_REPLACED, "the same client id connected again");
    }
    tr_vector_push(&test->players, player);
    tr_vector_push(&test->connected, player);
    for (uint32_t i = 0; i < JOIN_TICKS_MAX && !is_settled(player); i++) tr_test_step(test, 1);
    return player;
}

static void disconnect(tr_test_player *player, tr_close_code code, const char *reason) {
    if (!player->connection) return;
    tr_connection_close(player->connection, code, "%s", reason);
    tr_string_set(&player->close_reason, tr_connection_close_reason(player->connection)->text);
    if (player->world) tr_world_leave(player->world, player->connection);
    tr_connection_destroy(player->connection);
    tr_replica_set_destroy(player->replicas);
    tr_vector_remove_item(&player->test->connected, player);
    player->connection = NULL;
    player->replicas = NULL;
    player->world = NULL;
}

void tr_test_leave(tr_test_player *player) {
    disconnect(player, TR_CLOSE_LEFT, "the player left");
}

void tr_test_lose_connection(tr_test_player *player) {
    disconnect(player, TR_CLOSE_TIMEOUT, "the connection was lost");
}

void tr_test_players_disconnect(tr_test *test) {
    while (test->connected.count)
        disconnect(test->connected.items[0], TR_CLOSE_SHUTDOWN, "the server is shutting down");
}

void tr_test_players_free(tr_test *test) {
    while (test->players.count) {
        tr_test_player *player = tr_vector_pop(&test->players);
        tr_string *texts[] = {&player->name,         &player->wanted_world, &player->options,
                              &player->close_reason, &player->calls,        &player->taken_calls};
        for (size_t i = 0; i < TR_COUNT(texts); i++) tr_string_free(texts[i]);
        tr_vector_free(&player->packets);
        json_decref(player->result);
        free(player);
    }
    tr_vector_free(&test->players);
    tr_vector_free(&test->connected);
}

/* The tick */

static void keep_packet(void *user, const uint8_t *payload, size_t size) {
    tr_string packet = {0};
    tr_string_set_bytes(&packet, (const char *)payload, size);
    tr_vector_push((packet_list *)user, packet);
}

static tr_world *world_for(const tr_test_player *player) {
    const tr_test *test = player->test;
    const char *name = tr_string_text(&player->wanted_world);
    tr_world *world = tr_worlds_find_player(test->worlds.items, test->worlds.count, player->client_id);
    if (!world) world = tr_test_world(test, name);
    return world || !tr_world_name_is_made_up(name) ? world : tr_test_world(test, "");
}

static void log_in(tr_test_player *player) {
    tr_world *world = player->world ? player->world : world_for(player);
    if (!world) {
        tr_connection_close(player->connection, TR_CLOSE_REFUSED, "there is no world %s", player->wanted_world.data);
        return;
    }
    tr_status status = tr_world_execute(world, (tr_command){.kind = TR_COMMAND_JOIN,
                                                            .connection = player->connection,
                                                            .name = tr_string_text(&player->name),
                                                            .options = tr_string_text(&player->options)});
    player->is_deferred = status == TR_ERR_FULL;
    if (status == TR_OK) player->world = world;
}

static void send_input(tr_test_player *player) {
    uint8_t message[TR_INPUT_MESSAGE_MAX];
    tr_input_sender_add(&player->inputs, (tr_input_entry){.input = player->input});
    tr_input_sender_begin_packet(&player->inputs, player->test->options.tick_hz);
    tr_replica_set_send(player->replicas, TR_MESSAGE_INPUT, false,
                        (tr_bytes){message, tr_input_sender_write(&player->inputs, message)});
}

static void receive_from(tr_test_player *player) {
    uint64_t now_ns = tr_test_now_ns(player->test);
    if (player->holds_input && player->world) send_input(player);
    tr_replica_set_write(player->replicas, now_ns, (tr_packet_sink){keep_packet, &player->packets});
    for (uint32_t i = 0; i < player->packets.count; i++) {
        tr_string *packet = &player->packets.items[i];
        tr_connection_receive(player->connection, now_ns, (const uint8_t *)packet->data, packet->length);
        tr_string_free(packet);
    }
    player->packets.count = 0;
    if (tr_connection_get_state(player->connection) != TR_CONNECTION_ATTACHED)
        tr_connection_dispatch(player->connection, player->test->tick, false);
    if (tr_connection_get_state(player->connection) == TR_CONNECTION_FREE) log_in(player);
}

void tr_test_players_receive(tr_test *test) {
    for (uint32_t i = 0; i < test->connected.count; i++) receive_from(test->connected.items[i]);
}

void tr_test_players_query_interest(tr_test *test) {
    for (uint32_t i = 0; i < test->connected.count; i++) {
        if (test->connected.items[i]->world) tr_connection_query_interest(test->connected.items[i]->connection);
    }
}

static void send_to(tr_test_player *player) {
    const tr_test *test = player->test;
    uint64_t now_ns = tr_test_now_ns(test);
    tr_connection_write(player->connection, test->writer, test->tick, now_ns,
                        (tr_packet_sink){keep_packet, &player->packets});
    for (uint32_t i = 0; i < player->packets.count; i++) {
        tr_string *packet = &player->packets.items[i];
        tr_replica_set_receive(player->replicas, now_ns, (const uint8_t *)packet->data, packet->length);
        tr_string_free(packet);
    }
    player->packets.count = 0;
}

void tr_test_players_send(tr_test *test) {
    for (uint32_t i = 0; i < test->connected.count; i++) send_to(test->connected.items[i]);
    for (uint32_t i = test->connected.count; i-- > 0;) {
        tr_test_player *player = test->connected.items[i];
        if (tr_connection_get_state(player->connection) == TR_CONNECTION_CLOSED)
            disconnect(player, TR_CLOSE_KICKED, "");
    }
}

void tr_test_players_note_move(tr_test *test, uint64_t client_id, tr_world *to) {
    for (uint32_t i = 0; i < test->connected.count; i++) {
        tr_test_player *player = test->connected.items[i];
        if (player->client_id == client_id && player->world) player->world = to;
    }
}

bool tr_test_players_are_attached(const tr_test *test, const tr_world *world) {
    for (uint32_t i = 0; i < test->connected.count; i++) {
        const tr_test_player *player = test->connected.items[i];
        if (player->world == world || tr_connection_authority(player->connection) == world->authority) return true;
    }
    return false;
}

/* Looking */

const tr_player_controller *tr_test_controller(const tr_test_player *player) {
    return player->world ? tr_world_find_player(player->world, player->client_id) : NULL;
}

const tr_pawn *tr_test_pawn(const tr_test_player *player) {
    const tr_player_controller *controller = tr_test_controller(player);
    return controller ? TR_GET(tr_pawn, controller, controller->base.pawn) : NULL;
}

const char *tr_test_close_reason(const tr_test_player *player) {
    return player->connection ? NULL : tr_string_text(&player->close_reason);
}

bool tr_test_sees(const tr_test_player *player, const void *object) {
    return player->replicas && tr_id_of(object) && tr_replica_set_find(player->replicas, tr_id_of(object));
}

const char *tr_test_take_calls(tr_test_player *player) {
    tr_string_set(&player->taken_calls, tr_string_text(&player->calls));
    tr_string_set(&player->calls, "");
    return tr_string_text(&player->taken_calls);
}

void tr_test_hold_input(tr_test_player *player, tr_input input) {
    player->holds_input = true;
    player->input = input;
}

/* Calling. A client's types come from the schema, and lack what does not replicate, so values cross as JSON. */

typedef struct awaited_reply {
    tr_test_player *player;
    uint32_t call_number;
} awaited_reply;

static void hear_reply(void *user, tr_status status, const void *result) {
    awaited_reply awaited = *(awaited_reply *)user;
    free(user);
    tr_test_player *player = awaited.player;
    if (awaited.call_number != player->call_count) return;
    player->status = status;
    if (result) player->result = tr_value_to_jansson(player->sent->result->type, result, &AS_IDS);
}

static tr_status copy_arguments(const tr_call *call, tr_frame *frame, const tr_links *links, tr_error *error) {
    tr_status status = TR_OK;
    tr_string json = {0};
    for (uint32_t i = 0; i < call->function->param_count && status == TR_OK; i++) {
        tr_string_set(&json, "");
        tr_value_to_json(call->function->params[i]->type, call->args[i], &tr_world_of(call->self)->links, &json);
        status = tr_value_from_foreign_json(frame->types[i], frame->args[i], json.data, json.length, links, error);
    }
    tr_string_free(&json);
    return status;
}

static tr_status send_call(tr_test_player *player, const tr_call *call) {
    const tr_replica *replica = tr_replica_set_find(player->replicas, tr_id_of(call->self));
    if (!replica) return TR_ERR_NOT_FOUND;
    player->sent = tr_class_find_function(replica->object->cls, call->function->name);
    tr_links links = AS_IDS;
    links.registry = tr_replica_set_links(player->replicas).registry;
    tr_frame frame;
    tr_frame_init(&frame, player->sent, NULL, NULL);
    tr_status status = copy_arguments(call, &frame, &links, NULL);
    awaited_reply *awaited = player->sent->result ? tr_alloc(1, sizeof *awaited) : NULL;
    if (awaited) *awaited = (awaited_reply){player, player->call_count};
    tr_reply reply = {awaited ? hear_reply : NULL, awaited};
    if (status == TR_OK) status = tr_replica_set_call(player->replicas, replica, player->sent, frame.args, reply, NULL);
    if (status != TR_OK) free(awaited);
    tr_frame_destroy(&frame);
    return status == TR_OK && player->sent->result ? TR_ERR_FULL : status;
}

static tr_status send_as_client(tr_call *call, tr_reply reply) {
    tr_test_player *player = calling;
    if (player->called || reply.callback || !(call->function->flags & TR_FUNCTION_SERVER))
        tr_test_die("TR_TEST_CALL takes one plain call of a Server RPC, and %s is not that", call->function->name);
    player->called = call->function;
    player->status = player->replicas ? send_call(player, call) : TR_ERR_CLOSED;
    return TR_OK;
}

static void set_senders(const tr_test *test, tr_rpc_sender sender) {
    for (uint32_t i = 0; i < test->worlds.count; i++) tr_heap_set_rpc_sender(test->worlds.items[i]->heap, sender);
}

void tr_test_begin_call(tr_test_player *player) {
    calling = player;
    player->call_count++;
    player->called = NULL;
    player->status = TR_ERR_NOT_FOUND;
    json_decref(player->result);
    player->result = NULL;
    set_senders(player->test, send_as_client);
}

tr_status tr_test_end_call(tr_test_player *player) {
    set_senders(player->test, tr_rpc_route);
    calling = NULL;
    tr_test_step(player->test, CALL_TICKS);
    return player->status;
}

tr_status tr_test_reply(const tr_test_player *player, void *result, size_t size) {
    if (player->status != TR_OK || !result) return player->status;
    if (!player->result || size != player->called->result->type->size) return TR_ERR_TYPE;
    return tr_value_from_jansson(player->called->result->type, result, player->result,
                                 player->world ? &player->world->links : NULL, NULL);
}
