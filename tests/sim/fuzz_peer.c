#include "tests/sim/fuzz_peer.h"

#include <assert.h>

#include "replication/call.h"
#include "tests/sim/digest.h"
#include "tests/sim/generate.h"
#include "tests/sim/sim.h"

enum { THINGS = 4, MOVES_MAX = 48, SCHEMAS = 16 };

static const char CALLER[] = "class Caller C2\n"
                             "    map<string,array<S1>> notes Replicated\n"
                             "    string letter Replicated\n"
                             "    rpc Order S2 Server Reliable\n"
                             "        param map<string,array<S1>> lines\n"
                             "        param ref<Body> target\n"
                             "    rpc Steer void Server Unreliable\n"
                             "        param float[2] stick Range=(0,1)\n"
                             "        param Mood mood\n"
                             "    rpc Query S2 Client Reliable\n"
                             "        param set<name> topics\n"
                             "        param class<C0> sort\n";

typedef struct scene {
    simulator *sim;
    peer *client;
    fuzz_target target;
    thing *things[THINGS];
    tr_random random;
    tr_bytes input;
} scene;

static const scene *current;

static tr_bytes take_bytes(scene *on, size_t size) {
    tr_bytes taken = {on->input.data, TR_MIN(size, on->input.size)};
    on->input = (tr_bytes){taken.data + taken.size, on->input.size - taken.size};
    return taken;
}

static uint8_t take_byte(scene *on) {
    tr_bytes taken = take_bytes(on, 1);
    return taken.size ? taken.data[0] : 0;
}

static tr_bytes take_run(scene *on) {
    size_t size = take_byte(on);
    return take_bytes(on, size < 240 ? size : 1100);
}

/* Reads all that a game would, so that a sanitizer sees any value that is not valid. */
static void read_replica(void *user, tr_replica *replica) {
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        const tr_property *property = replica->cls->properties[i];
        digest_of(property->type, value_in(replica->object, property), ((peer *)user)->replicas);
    }
}

static void read_changes(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    read_replica(user, replica);
    for (const tr_change *change = changes; change < changes + count; change++) {
        const tr_type *type = change->property->type;
        digest_of(type, change->old_value, NULL);
        for (const tr_item_change *item = change->items; item && item < change->items + change->item_count; item++) {
            if (item->old_index != TR_NO_INDEX) digest_item(type, change->old_value, item->old_index);
            if (item->index != TR_NO_INDEX) digest_item(type, value_in(replica->object, change->property), item->index);
        }
    }
}

static void read_arguments(const tr_call *call) {
    for (uint32_t i = 0; i < call->function->param_count; i++) {
        digest_of(call->function->params[i]->type, call->args[i], NULL);
    }
}

static tr_status on_client_call(void *user, tr_replica *replica, tr_call *call) {
    read_replica(user, replica);
    read_arguments(call);
    return TR_OK;
}

/* Whatever a client sends, only a Server RPC runs, on what it owns, with arguments in range. */
static tr_status on_server_call(tr_call *call) {
    const thing *it = sim_object_of(current->sim, call->self);
    assert(call->function->flags & TR_FUNCTION_SERVER && it->policy.owner == current->client->connection);
    assert(tr_arguments_check(call->function, call->args, NULL) == TR_OK);
    read_arguments(call);
    return TR_OK;
}

static void on_reply(void *user, tr_status status, const void *result) {
    assert((status == TR_OK) == (result != NULL));
    if (result) digest_of(user, result, NULL);
}

static void change(scene *on, const tr_property *property, void *value) {
    generate_change(&(generator){&on->random, on->sim->registry, on->things[0]->id, THINGS + 1}, property, value);
}

/* Calls one of its RPCs, from whichever end may. */
static void call_something(scene *on, thing *it) {
    const tr_class *cls = it->object->cls;
    const tr_function *function = cls->functions[tr_random_below(&on->random, cls->function_count)];
    const tr_replica *replica = tr_replica_set_find(on->client->replicas, it->id);
    tr_reply reply = function->result ? (tr_reply){on_reply, (void *)function->result->type} : (tr_reply){0};
    tr_frame frame;
    tr_frame_init(&frame, function, NULL, NULL);
    for (uint32_t i = 0; i < function->param_count; i++) change(on, function->params[i], frame.args[i]);
    tr_call call = tr_frame_call(&frame, it->object, NULL, NULL);
    if (!(function->flags & TR_FUNCTION_SERVER)) {
        tr_authority_call(it->world, it->net, &call, reply);
    } else if (replica && replica->cls == cls) {
        tr_replica_set_call(on->client->replicas, replica, function, frame.args, reply, NULL);
    }
    tr_frame_destroy(&frame);
}

static void play(scene *on) {
    on->random.state = take_byte(on);
    thing **it = &on->things[tr_random_below(&on->random, THINGS)];
    if (tr_random_chance(&on->random, 0.1)) *it = thing_replace(*it);
    if (tr_random_chance(&on->random, 0.2)) (*it)->policy.owner = (*it)->policy.owner ? NULL : on->client->connection;
    for (int i = 0; i < 6; i++) {
        const tr_class *cls = (*it)->object->cls;
        const tr_property *property = cls->properties[2 + tr_random_below(&on->random, cls->property_count - 2)];
        change(on, property, value_in((*it)->object, property));
    }
    ((tr_vec3 *)value_in((*it)->object, (*it)->object->cls->properties[0]))->x += 0.25f;
    thing_touch(*it, false);
    if (tr_random_chance(&on->random, 0.6)) call_something(on, *it);
}

static route *route_to_target(const scene *on) {
    return on->target == FUZZ_CLIENT ? &on->client->down : &on->client->up;
}

static tr_link *fuzzed_link(const scene *on) {
    return on->target == FUZZ_CLIENT ? tr_connection_link(on->client->connection)
                                     : tr_replica_set_link(on->client->replicas);
}

static void step_with_damage(scene *on) {
    route *way = route_to_target(on);
    way->holding = true;
    sim_step(on->sim);
    for (int count = 1 + take_byte(on) % 4; count > 0 && way->held.count; count--) {
        datagram *packet = way->held.items[count % way->held.count];
        uint8_t *byte = &packet->bytes[take_byte(on) % packet->size];
        *byte ^= take_byte(on);
    }
    route_release(way, on->sim->now_ns, false);
}

/* A body of the server's opens with its tick's low bits. */
static void send_body(scene *on) {
    uint8_t packet[TR_PAYLOAD_MAX];
    size_t size = tr_link_begin_packet(fuzzed_link(on), on->sim->now_ns, packet, 0);
    tr_bytes body = take_run(on);
    if (size + 2 + body.size <= sizeof packet) {
        packet[size++] = (uint8_t)on->sim->tick;
        packet[size++] = (uint8_t)(on->sim->tick >> 8);
        memcpy(packet + size, body.data, body.size);
        size += body.size;
    }
    tr_link_end_packet(fuzzed_link(on), packet, size, false);
    route_send(route_to_target(on), on->sim->now_ns, packet, size);
}

/* With `has_head`, it begins as a call or reply on one of the things. */
static void send_message(scene *on, bool has_head) {
    uint8_t choice = take_byte(on);
    tr_string message = {0};
    tr_call_head head = {.kind = choice & 2 ? TR_MESSAGE_CALL : TR_MESSAGE_REPLY,
                         .id = on->things[(choice >> 2) % THINGS]->id,
                         .rpc = choice >> 4 & 7,
                         .reply_number = choice >> 7};
    has_head ? tr_call_head_write(&head, &message) : tr_message_begin(&message, choice >> 1);
    tr_bytes rest = take_run(on);
    tr_string_append(&message, (const char *)rest.data, rest.size);
    tr_message_send(fuzzed_link(on), choice & 1, &message);
    tr_string_free(&message);
}

static void make_move(scene *on) {
    uint8_t move = take_byte(on) % 8;
    if (move == 0) play(on);
    if (move == 1) send_body(on);
    if (move == 2 || move == 3) send_message(on, move == 3);
    if (move == 4) {
        tr_bytes payload = take_run(on);
        route_send(route_to_target(on), on->sim->now_ns, payload.data, payload.size);
    }
    if (move == 5) (take_byte(on) % 2 ? &on->client->up : &on->client->down)->drop_next = 1;
    if (move == 6) play(on);
    move >= 6 ? step_with_damage(on) : sim_step(on->sim);
}

/* Making one costs more than most inputs do, so they are kept. */
static tr_schema *schema_for(uint8_t choice) {
    static tr_schema *schemas[SCHEMAS];
    tr_schema **schema = &schemas[choice % SCHEMAS];
    if (*schema) return *schema;
    tr_string types = {0};
    generate_types(&(tr_random){choice % SCHEMAS}, &types);
    tr_string_appendf(&types, "%s", CALLER);
    *schema = tr_schema_create(declare_types(types.data, (rpc_bodies){.run = on_server_call}), NULL);
    tr_string_free(&types);
    return *schema;
}

static void open_scene(scene *on, uint8_t choice) {
    current = on;
    on->sim = sim_create(&(sim_options){.schema = schema_for(choice)});
    tr_replica_set_listener listener = {.on_spawn = read_replica, .on_update = read_changes, .on_call = on_client_call};
    bool is_handshaking = choice >= 240;
    on->client = sim_connect(on->sim, &(peer_options){.listener = listener,
                                                      .known_schema = is_handshaking ? NULL : on->sim->schema,
                                                      .keep_torn_off = choice & 16});
    if (!is_handshaking) sim_run(on->sim, 3);
    for (int i = 0; i < THINGS; i++) {
        tr_policy policy = sim_policy(on->sim);
        if (!is_handshaking && i > 0) policy.owner = on->client->connection;
        on->things[i] = sim_spawn(on->sim, on->sim->worlds[0], i == 1 ? "C1" : "Caller", &policy);
    }
    if (!is_handshaking) sim_step(on->sim);
}

void fuzz_peer(fuzz_target target, const uint8_t *input, size_t size) {
    scene on = {.target = target, .input = {input, size}};
    open_scene(&on, take_byte(&on));
    for (int moves = 0; moves < MOVES_MAX && on.input.size && on.client->connection; moves++) make_move(&on);
    sim_run(on.sim, 2);
    sim_destroy(on.sim);
    current = NULL;
}
