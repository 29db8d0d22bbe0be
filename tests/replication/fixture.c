#include "tests/replication/fixture.h"

enum { CONVERGE_TICKS_MAX = 30 * 120, SHOWN_ITEMS_MAX = 40, REJECTED = 13, KICKED = 666 };

typedef struct ear {
    tr_string transcript;
    TR_VECTOR(uint32_t) updates; /* by serial */
} ear;

simulator *fixture;
bool fixture_is_verbose;
static tr_string server_transcript, problem_transcript, answer;

static const char *name_of(tr_id id) {
    const thing *it = sim_find(fixture, id);
    return it && it->name ? it->name : "?";
}

static tr_string *begin_entry(tr_string *transcript) {
    if (transcript->length) tr_string_append(transcript, " ", 1);
    return transcript;
}

static tr_string *begin_heard(peer *client) {
    return begin_entry(&((ear *)client->user)->transcript);
}

static bool is_container(const tr_type *type) {
    return type->kind >= TR_KIND_ARRAY && type->kind <= TR_KIND_SET;
}

/* `client` is NULL on the server. */
static void print_value(tr_string *out, const peer *client, const tr_type *type, const void *value) {
    tr_links links = client ? tr_replica_set_links(client->replicas) : fixture->options.host.links;
    uint32_t length = type->kind == TR_KIND_STRING ? ((const tr_string *)value)->length : 0;
    if (is_container(type)) length = ((const tr_array *)value)->count;

    if (length > SHOWN_ITEMS_MAX) {
        tr_string_appendf(out, "<%u>", length);
    } else if (type->kind == TR_KIND_REF) {
        tr_id id = links.id_of(links.user, *(const tr_ref *)value);
        tr_string_appendf(out, "%s", id ? name_of(id) : "null");
    } else {
        tr_value_to_text(type, value, &links, out);
    }
}

static void print_call(tr_string *out, const peer *client, tr_id id, const tr_call *made) {
    tr_string_appendf(out, "%s.%s(", name_of(id), made->function->name);
    for (uint32_t i = 0; i < made->function->param_count; i++) {
        if (i) tr_string_appendf(out, ", ");
        print_value(out, client, made->function->params[i]->type, made->args[i]);
    }
    tr_string_appendf(out, ")");
}

static void print_change(tr_string *out, const peer *client, const tr_replica *replica, const tr_change *change) {
    const tr_type *type = change->property->type;
    tr_string_appendf(out, "%s=", change->property->name);
    if (fixture_is_verbose && is_container(type)) {
        tr_string_appendf(out, "[");
        for (uint32_t i = 0; i < change->item_count; i++) {
            tr_item_change item = change->items[i];
            uint32_t index = item.event == TR_ITEM_REMOVED ? item.old_index : item.index;
            tr_string_appendf(out, "%s%c%u", i ? " " : "", "-+~"[item.event], index);
        }
        tr_string_appendf(out, "]");
        return;
    }
    if (fixture_is_verbose) {
        print_value(out, client, type, change->old_value);
        tr_string_appendf(out, ">");
    }
    print_value(out, client, type, value_in(replica->object, change->property));
}

static bool is_pose(const tr_property *property) {
    return tr_meta_find(&property->meta, "NetMotion");
}

static void on_spawn(void *user, tr_replica *replica) {
    tr_string *out = begin_heard(user);
    tr_string_appendf(out, "+%s", name_of(replica->id));
    uint32_t printed = 0;
    for (uint32_t i = 0; i < replica->cls->property_count; i++) {
        const tr_property *property = replica->cls->properties[i];
        const void *value = value_in(replica->object, property);
        if (is_pose(property) || tr_value_equal(property->type, value, value_in(replica->cls->defaults, property))) {
            continue;
        }
        tr_string_appendf(out, "%c%s=", printed++ ? ' ' : '{', property->name);
        print_value(out, user, property->type, value);
    }
    if (printed) tr_string_appendf(out, "}");
}

static uint32_t *update_counter(const peer *client, tr_id id) {
    ear *hearing = client->user;
    uint32_t serial = (uint32_t)id;
    while (hearing->updates.count <= serial) tr_vector_push(&hearing->updates, 0);
    return &hearing->updates.items[serial];
}

static void on_update(void *user, tr_replica *replica, const tr_change *changes, uint32_t count) {
    ++*update_counter(user, replica->id);
    tr_string *out = NULL;
    for (uint32_t i = 0; i < count; i++) {
        if (is_pose(changes[i].property)) continue;
        if (out) tr_string_appendf(out, " ");
        if (!out) tr_string_appendf(out = begin_heard(user), "%s{", name_of(replica->id));
        print_change(out, user, replica, &changes[i]);
    }
    if (out) tr_string_appendf(out, "}");
}

static void on_remove(void *user, tr_replica *replica, tr_removal reason) {
    tr_string_appendf(begin_heard(user), "-%s:%s", name_of(replica->id), tr_removal_name(reason));
}

static void on_torn_off(void *user, tr_replica *replica) {
    tr_string_appendf(begin_heard(user), "kept:%s", name_of(replica->id));
}

static void on_player(void *user, const tr_player_ids *ids) {
    tr_string_appendf(begin_heard(user), "player:%s", ids->pawn ? name_of(ids->pawn) : "none");
}

static void on_client_message(void *user, uint8_t kind, tr_bytes message) {
    tr_string_appendf(begin_heard(user), "message%u<%zu>", kind, message.size);
}

static void on_server_message(void *user, tr_connection *connection, uint8_t kind, tr_bytes message) {
    (void)user, (void)connection;
    tr_string_appendf(begin_entry(&server_transcript), "message%u<%zu>", kind, message.size);
}

static void on_problem(void *user, tr_connection *connection, const char *text) {
    (void)user, (void)connection;
    tr_string_appendf(&problem_transcript, "%s\n", text);
}

static tr_status double_it(tr_call *made) {
    if (made->result && made->function->result) *(int32_t *)made->result = 2 * *(const int32_t *)made->args[0];
    return TR_OK;
}

static tr_status on_client_call(void *user, tr_replica *replica, tr_call *made) {
    print_call(begin_heard(user), user, replica->id, made);
    return double_it(made);
}

static tr_status on_server_call(tr_call *made) {
    print_call(begin_entry(&server_transcript), NULL, sim_object_of(fixture, made->self)->id, made);
    return double_it(made);
}

static tr_status validate(tr_call *made) {
    int32_t number = *(const int32_t *)made->args[0];
    if (number == KICKED) {
        tr_connection_close(tr_authority_caller(sim_object_of(fixture, made->self)->world), TR_CLOSE_KICKED,
                            "cheating");
    }
    return number == REJECTED || number == KICKED ? tr_fail(made->error, TR_ERR_DENIED, "unlucky") : TR_OK;
}

void fixture_open(sim_options options) {
    fixture_close(NULL);
    options.bodies = (rpc_bodies){on_server_call, validate, NULL};
    options.host.on_message = on_server_message;
    options.host.on_problem = on_problem;
    fixture = sim_create(&options);
}

int fixture_close(void **state) {
    (void)state;
    for (uint32_t i = 0; fixture && i < fixture->peers.count; i++) {
        ear *hearing = fixture->peers.items[i]->user;
        tr_string_free(&hearing->transcript);
        tr_vector_free(&hearing->updates);
        free(hearing);
    }
    if (fixture) sim_destroy(fixture);
    fixture = NULL;
    fixture_is_verbose = false;
    tr_string_free(&server_transcript);
    tr_string_free(&problem_transcript);
    tr_string_free(&answer);
    return 0;
}

peer *arrive(peer_options options) {
    tr_replica_set_listener *listener = &options.listener;
    listener->on_player = on_player;
    if (!listener->on_spawn) listener->on_spawn = on_spawn;
    if (!listener->on_update) listener->on_update = on_update;
    if (!listener->on_remove) listener->on_remove = on_remove;
    listener->on_torn_off = on_torn_off;
    if (!listener->on_call) listener->on_call = on_client_call;
    listener->on_message = on_client_message;
    peer *client = sim_connect(fixture, &options);
    client->user = tr_alloc(1, sizeof(ear));
    return client;
}

peer *join_with(peer_options options) {
    peer *client = arrive(options);
    converge();
    assert_string_equal(client->close_reason.text, "");
    return client;
}

peer *join(void) {
    return join_with((peer_options){0});
}

void step(void) {
    sim_step(fixture);
}

void run(uint32_t ticks) {
    sim_run(fixture, ticks);
}

void converge(void) {
    assert_true(sim_converge(fixture, CONVERGE_TICKS_MAX));
}

thing *spawn_as(const char *cls, const char *name) {
    tr_policy policy = sim_policy(fixture);
    thing *it = sim_spawn(fixture, fixture->worlds[0], cls, &policy);
    it->name = name;
    return it;
}

thing *spawn(const char *name) {
    return spawn_as("Thing", name);
}

const tr_property *property_of(const thing *it, const char *property) {
    const tr_property *found = tr_class_find_property(it->object->cls, property);
    assert_non_null(found);
    return found;
}

void *value_of(const thing *it, const char *property) {
    return value_in(it->object, property_of(it, property));
}

void poke(thing *it, const char *property, const char *text) {
    tr_error error;
    const tr_links *links = &fixture->options.host.links;
    if (tr_value_from_text(property_of(it, property)->type, value_of(it, property), text, links, &error) != TR_OK) {
        fail_msg("%s: %s", property, error.message);
    }
}

void set(thing *it, const char *property, const char *text) {
    poke(it, property, text);
    thing_touch(it, false);
}

void set_number(thing *it, const char *property, int64_t number, bool own_tick) {
    tr_value_set_int(property_of(it, property)->type, value_of(it, property), number);
    thing_touch(it, own_tick);
}

void set_ref(thing *it, const char *property, const thing *target) {
    ((tr_ref *)value_of(it, property))->bits = target ? target->id : 0;
    thing_touch(it, false);
}

void place(thing *it, float x, float y) {
    *(tr_vec3 *)value_of(it, "location") = (tr_vec3){x, y, 0};
    thing_touch(it, false);
}

void give(thing *it, const peer *owner) {
    it->policy.owner = owner ? owner->connection : NULL;
    thing_touch(it, false);
}

void look_from(peer *client, float x, float y) {
    tr_viewer viewer = *tr_connection_get_viewer(client->connection);
    viewer.location = (tr_vec3){x, y, 0};
    tr_connection_set_viewer(client->connection, &viewer);
}

tr_status call_with(thing *it, const char *function, void *const *args, tr_reply reply) {
    tr_call made = {.function = tr_class_find_function(it->object->cls, function), .self = it->object, .args = args};
    return tr_authority_call(it->world, it->net, &made, reply);
}

tr_status call(thing *it, const char *function, int32_t number) {
    return call_with(it, function, (void *[]){&number}, NO_REPLY);
}

const tr_replica *replica_of(const peer *client, const thing *it) {
    return tr_replica_set_find(client->replicas, it->id);
}

tr_status client_call(peer *client, const thing *it, const char *function, int32_t number, tr_reply reply) {
    const tr_replica *replica = replica_of(client, it);
    assert_non_null(replica);
    const tr_function *found = tr_class_find_function(replica->cls, function);
    return tr_replica_set_call(client->replicas, replica, found, (void *[]){&number}, reply, NULL);
}

static const tr_property *shown_property(const peer *client, const thing *it, const char *property) {
    const tr_replica *replica = replica_of(client, it);
    if (!replica) fail_msg("the client does not hold %s", name_of(it->id));
    return tr_class_find_property(replica->cls, property);
}

const void *shown_value(const peer *client, const thing *it, const char *property) {
    const tr_property *found = shown_property(client, it, property);
    return value_in(replica_of(client, it)->object, found);
}

const char *shown(const peer *client, const thing *it, const char *property) {
    tr_string_set(&answer, "");
    print_value(&answer, client, shown_property(client, it, property)->type, shown_value(client, it, property));
    return tr_string_text(&answer);
}

int64_t shown_number(const peer *client, const thing *it, const char *property) {
    return tr_value_get_int(shown_property(client, it, property)->type, shown_value(client, it, property));
}

uint32_t updates_of(const peer *client, const thing *it) {
    return *update_counter(client, it->id);
}

static const char *take(tr_string *transcript) {
    tr_string_set(&answer, tr_string_text(transcript));
    tr_string_set(transcript, "");
    return tr_string_text(&answer);
}

const char *heard(peer *client) {
    return take(&((ear *)client->user)->transcript);
}

const char *server_heard(void) {
    return take(&server_transcript);
}

const char *problems(void) {
    return take(&problem_transcript);
}

uint64_t dropped_calls(tr_call_drop cause) {
    return tr_authority_get_stats(fixture->worlds[0])->calls_dropped[cause];
}

uint64_t state_bytes(const peer *client) {
    return tr_replica_set_get_info(client->replicas)->state_bytes;
}
