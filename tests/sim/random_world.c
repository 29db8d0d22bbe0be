#include "tests/sim/random_world.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "replication/authority/authority_state.h"
#include "tests/sim/generate.h"

enum {
    PLAY_TICKS = 160,
    CONVERGE_TICKS_MAX = 6000,
    QUIET_TICKS = 40,
    THINGS_MAX = 24,
    CLIENTS_MAX = 4,
    HOOK_TICKS = 23,
    SIGHT_TICKS = 4,
};

/* In a crowd more things move, steadily and in fair weather, and less else happens: the case that is made fast. */
enum { SEEDS_PER_CROWD = 5, CROWD_THINGS_MAX = 80 };

#define LOSS_MAX 0.3

typedef struct game {
    simulator *sim;
    sim_oracle *oracle;
    tr_schema *received_schema; /* as a client that has been here before has it */
    tr_random random;
    TR_VECTOR(thing *) living;
    TR_VECTOR(peer *) players; /* observers apart */
    uint64_t hook_seed;        /* what the hooks go by */
    float wall_x;              /* an endless wall stands there, in both worlds */
    bool trace, is_crowd, is_healing;
} game;

static TR_PRINTF(3, 4) void note(const game *play, const thing *it, const char *format, ...) {
    if (!play->trace) return;
    printf("%" PRIu64 " %s ", play->sim->tick, it ? tr_id_format(it->id).text : "-");
    va_list args;
    va_start(args, format);
    vprintf(format, args);
    va_end(args);
    printf("\n");
}

static uint32_t below(game *play, uint32_t limit) {
    return tr_random_below(&play->random, limit);
}

static bool chance(game *play, double probability) {
    return tr_random_chance(&play->random, probability);
}

static int number_of(const tr_connection *connection) {
    return connection ? (int)tr_connection_client_id(connection) - 1 : -1;
}

/* The same for one thing, client and hook seed. */
static uint32_t hook_answer(const thing *it, const tr_connection *connection, uint32_t limit) {
    const game *play = it->sim->options.host.user;
    tr_random random = {play->hook_seed ^ it->id << 8 ^ tr_connection_client_id(connection)};
    return tr_random_below(&random, limit);
}

static bool hook_allows(const thing *it, const peer *client) {
    return hook_answer(it, client->connection, 3) > 0;
}

static bool is_relevant(void *user, const tr_object *object, tr_connection *connection) {
    return hook_allows(sim_object_of(((game *)user)->sim, object), tr_connection_user(connection));
}

static tr_override override_for(const thing *it, const peer *client) {
    return (tr_override)(hook_answer(it, client->connection, 33) % 3);
}

static tr_override override(void *user, const tr_object *object, tr_connection *connection) {
    return override_for(sim_object_of(((game *)user)->sim, object), tr_connection_user(connection));
}

static const tr_vec3 *location_of(const thing *it) {
    return value_in(it->object, it->object->cls->properties[0]);
}

static bool is_behind_wall(const thing *it, const peer *client) {
    float wall_x = ((const game *)it->sim->options.host.user)->wall_x;
    return (location_of(it)->x < wall_x) != (tr_connection_get_viewer(client->connection)->location.x < wall_x);
}

static bool find_occluder(void *user, const tr_sight_volume *viewer, const tr_sight_volume *target,
                          tr_occluder *found) {
    float wall_x = ((const game *)user)->wall_x, side = viewer->centre.x < wall_x ? -1 : 1;
    *found = (tr_occluder){{side, 0, 0}, side * wall_x, {{0, 1, 0}, {0, 0, 1}}, {{-1e6f, -1e6f}, {1e6f, 1e6f}}};
    return tr_occluder_hides(found, viewer, target);
}

static bool is_dormant(void *user, const tr_object *object, tr_connection *connection) {
    const game *play = user;
    const thing *it = sim_object_of(play->sim, object);
    bool would_hold_writes = play->is_healing && it->policy.flags & TR_POLICY_HOLD_WRITES;
    return !would_hold_writes && hook_answer(it, connection, 10) % 2;
}

static float priority(void *user, const tr_object *object, tr_connection *connection, float usual) {
    return usual * (float)hook_answer(sim_object_of(((game *)user)->sim, object), connection, 4);
}

static void on_problem(void *user, tr_connection *connection, const char *text) {
    note(user, NULL, "client %d: %s", number_of(connection), text);
}

/* A reference keeps its id when the target goes, so that only a write changes a state. */
static tr_id lasting_id_of(void *user, tr_ref ref) {
    (void)user;
    return ref.bits;
}

static tr_status any_ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *error) {
    (void)user, (void)target, (void)error;
    ref->bits = id;
    return TR_OK;
}

static tr_id pick_id(game *play) {
    return play->living.count ? play->living.items[below(play, play->living.count)]->id : 0;
}

static tr_status on_ask(tr_call *call) {
    return oracle_on_ask(((game *)call->function->thunk_data)->oracle, call);
}

static weather generate_weather(game *play) {
    if (chance(play, 0.1)) return (weather){0};
    if (play->is_crowd)
        return (weather){.loss = tr_random_between(&play->random, 0, 0.1), .delay_ns = below(play, 80) * TR_NS_PER_MS};
    return (weather){.loss = tr_random_between(&play->random, 0, LOSS_MAX),
                     .duplicates = chance(play, 0.5) ? 0.1 : 0,
                     .delay_ns = below(play, chance(play, 0.1) ? 700 : 120) * TR_NS_PER_MS,
                     .jitter_ns = below(play, chance(play, 0.5) ? 150 : 10) * TR_NS_PER_MS};
}

/* Some routes drop large datagrams without a word, and some are thin, with a queue that never drops. */
static void change_path(game *play, peer *client) {
    weather next = generate_weather(play);
    if (chance(play, 0.3)) next.mtu = TR_PAYLOAD_MIN + below(play, TR_PAYLOAD_MAX - TR_PAYLOAD_MIN);
    if (chance(play, 0.2)) next.bytes_per_s = 8000 + below(play, 30000);
    next.queue_ns = 60 * TR_NS_PER_S;
    tr_link_path path = {.payload_max = TR_PAYLOAD_MAX - below(play, 100), .reliable = !next.mtu && chance(play, 0.2)};
    note(play, NULL, "client %d takes a route with an MTU of %u at %u bytes/s", number_of(client->connection), next.mtu,
         next.bytes_per_s);
    peer_change_path(client, next, path);
}

static tr_vec3 generate_place(game *play) {
    return (tr_vec3){(float)below(play, 800) / 4 - 100, (float)below(play, 800) / 4 - 100, (float)below(play, 3)};
}

static bool is_in_world(const tr_connection *connection, const tr_authority *world) {
    return tr_connection_get_state(connection) == TR_CONNECTION_ATTACHED &&
           tr_connection_authority(connection) == world;
}

/* One that is in the thing's world, or NULL. */
static tr_connection *pick_owner(game *play, const thing *it) {
    if (play->players.count == 0 || chance(play, 0.25)) return NULL;
    tr_connection *connection = play->players.items[below(play, play->players.count)]->connection;
    return is_in_world(connection, it->world) ? connection : NULL;
}

/* Parents rank lower in an order that has nothing to do with age, so there are no cycles. */
static tr_net_index pick_parent(game *play, const thing *it) {
    const thing *parent = play->living.items[below(play, play->living.count)];
    bool blocks_lower = tr_random_next(&(tr_random){parent->id}) < tr_random_next(&(tr_random){it->id});
    return blocks_lower && parent->world == it->world ? parent->net : 0;
}

static void touch(game *play, thing *it, bool own_tick) {
    thing_touch(it, own_tick);
    tr_authority_set_sight_volume(it->world, it->net, &(tr_sight_volume){.centre = *location_of(it)});
    oracle_note_write(play->oracle, it, own_tick);
}

static void change_policy(game *play, thing *it) {
    static const uint8_t SCOPES[] = {TR_SCOPE_DISTANCE, TR_SCOPE_DISTANCE,  TR_SCOPE_ALWAYS,
                                     TR_SCOPE_ALWAYS,   TR_SCOPE_ALWAYS,    TR_SCOPE_OWNER,
                                     TR_SCOPE_PARENT,   TR_SCOPE_SUBOBJECT, TR_SCOPE_NOWHERE};
    tr_policy *policy = &it->policy;
    switch (below(play, 14)) {
    case 0: policy->instigator = pick_owner(play, it); break;
    case 1: policy->groups = below(play, 4); break;
    case 2: policy->custom_off = below(play, 4); break;
    case 3: policy->dormancy = (uint8_t)below(play, 3); break;
    case 4: policy->flags ^= 1 << below(play, 6); break;
    case 5:
        policy->frequency_hz = (float)(2 + below(play, 40));
        policy->min_frequency_hz = (float)below(play, 7);
        break;
    case 6:
        policy->priority = (float)below(play, 5);
        policy->cull_distance_m = (float)(20 + below(play, 130));
        break;
    case 7:
    case 8:
        policy->scope = SCOPES[below(play, TR_COUNT(SCOPES))];
        policy->parent = pick_parent(play, it);
        break;
    case 9: policy->flags ^= TR_POLICY_OVERRIDE_HOOK; break;
    case 10: policy->flags ^= TR_POLICY_LINE_OF_SIGHT; break;
    default: policy->owner = pick_owner(play, it);
    }
    note(play, it,
         "net %u: scope %d, leader %u, owner %d, instigator %d, groups %d, off %d, sleep %d, flags %#x, %g Hz", it->net,
         policy->scope, policy->parent, number_of(policy->owner), number_of(policy->instigator), (int)policy->groups,
         (int)policy->custom_off, policy->dormancy, policy->flags, policy->frequency_hz);
    touch(play, it, false);
}

static void write_property(game *play, thing *it) {
    const tr_class *cls = it->object->cls;
    const tr_property *property = cls->properties[2 + below(play, cls->property_count - 2)];
    generator from = {&play->random, play->sim->registry, play->sim->things.items[0]->id, play->sim->things.count + 2};
    for (uint32_t changes = 1 + below(play, 3); changes > 0; changes--) {
        generate_change(&from, property, value_in(it->object, property));
    }
    bool own_tick = chance(play, 0.5);
    note(play, it, "writes %s%s", property->name, own_tick ? " in its tick" : "");
    touch(play, it, own_tick);
}

/* A dormant object's moves are announced, since relevancy would otherwise follow a location that the oracle cannot
 * know. */
static void move(game *play, thing *it) {
    tr_vec3 *location = value_in(it->object, it->object->cls->properties[0]);
    tr_rotation *rotation = value_in(it->object, it->object->cls->properties[1]);
    tr_vec3 stride = {(float)(it->id % 5) / 4, (float)below(play, 2) / 4, chance(play, 0.05) ? 0.25f : 0};
    if (play->is_crowd && chance(play, 0.9)) stride = (tr_vec3){(float)(1 + it->id % 4) / 4, 0, 0};
    *location = chance(play, play->is_crowd ? 0.004 : 0.04) ? generate_place(play) : tr_vec3_add(*location, stride);
    if (chance(play, 0.3))
        (&rotation->pitch)[chance(play, 0.8) ? 1 : 2 * below(play, 2)] = 180 - 5.625f * (float)below(play, 64);
    note(play, it, "moves to %g %g", location->x, location->y);
    touch(play, it, it->policy.dormancy != TR_DORMANT_FOR_ALL);
}

static void call(game *play, thing *it) {
    static const char *const FUNCTIONS[] = {"Boom", "Boom", "Tell", "Spark"};
    const char *function = FUNCTIONS[below(play, TR_COUNT(FUNCTIONS))];
    note(play, it, "calls %s", function);
    oracle_call(play->oracle, it, function, pick_id(play));
}

static void spawn(game *play) {
    char cls[] = {'C', (char)('0' + below(play, GENERATED_CLASSES)), '\0'};
    tr_policy policy = sim_policy(play->sim);
    thing *it = sim_spawn(play->sim, play->sim->worlds[chance(play, 0.15)], cls, &policy);
    tr_vector_push(&play->living, it);
    note(play, it, "spawns as %s in world %d", cls, it->world != play->sim->worlds[0]);
    *(tr_vec3 *)value_in(it->object, it->object->cls->properties[0]) = generate_place(play);
    touch(play, it, false);
    for (uint32_t count = below(play, play->is_crowd ? 2 : 6); count > 0; count--) change_policy(play, it);
    for (uint32_t count = below(play, 8); count > 0; count--) write_property(play, it);
}

static void destroy(game *play, uint32_t index) {
    thing *it = play->living.items[index];
    bool tears_off = chance(play, 0.25);
    if (chance(play, 0.4)) call(play, it);
    note(play, it, tears_off ? "is torn off" : "is destroyed");
    oracle_note_end(play->oracle, it);
    (tears_off ? thing_tear_off : thing_destroy)(it);
    tr_vector_swap_remove(&play->living, index);
    for (uint32_t i = 0; i < play->players.count; i++) {
        tr_connection *connection = play->players.items[i]->connection;
        tr_viewer viewer = *tr_connection_get_viewer(connection);
        if (viewer.target == it->net && is_in_world(connection, it->world)) viewer.target = 0;
        tr_connection_set_viewer(connection, &viewer);
    }
}

static void join(game *play) {
    static const uint32_t RATES[] = {4000, 15000, 100000, 100000};
    peer_options options = {.weather = generate_weather(play),
                            .known_schema = chance(play, 0.7) ? play->received_schema : NULL,
                            .rate_max = RATES[below(play, TR_COUNT(RATES))],
                            .calls_per_s = 10000,
                            .skipped_ticks = chance(play, 0.2) ? below(play, 6) : 0,
                            .observer = chance(play, 0.1)};
    peer *client = oracle_connect(play->oracle, options);
    note(play, NULL, "client %d joins%s at %u bytes/s", number_of(client->connection),
         options.observer ? " to observe" : "", options.rate_max);
    change_path(play, client);
    if (!options.observer) tr_vector_push(&play->players, client);
}

static void ask(game *play, peer *client) {
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_replica_set_next(client->replicas, &cursor));) {
        if (replica->audience & TR_AUDIENCE_OWNER && chance(play, 0.5)) oracle_ask(client, replica, pick_id(play));
    }
}

/* Mostly it walks, which is what the grid must follow. */
static void change_viewer(game *play, peer *client) {
    tr_viewer viewer = *tr_connection_get_viewer(client->connection);
    viewer.location = tr_vec3_add(viewer.location, tr_vec3_scale(viewer.forward, (float)below(play, 12) / 4));
    if (chance(play, 0.05)) viewer.location = generate_place(play);
    if (chance(play, 0.2)) viewer.forward = tr_vec3_normalize(generate_place(play));
    if (chance(play, 0.15)) viewer.groups = below(play, 4);
    if (chance(play, 0.05) && play->living.count) {
        const thing *target = play->living.items[below(play, play->living.count)];
        viewer.target = is_in_world(client->connection, target->world) ? target->net : 0;
    }
    note(play, NULL, "client %d looks from %g %g at net %u, groups %d", number_of(client->connection),
         viewer.location.x, viewer.location.y, viewer.target, (int)viewer.groups);
    tr_connection_set_viewer(client->connection, &viewer);
}

static void act_as_client(game *play, uint32_t index) {
    peer *client = play->players.items[index];
    int number = number_of(client->connection);
    if (chance(play, 0.1)) ask(play, client);
    if (chance(play, index % 2 ? 0.04 : 0.7)) change_viewer(play, client);
    if (chance(play, 0.01)) {
        note(play, NULL, "client %d is cut off for a while", number);
        (chance(play, 0.5) ? &client->up : &client->down)->drop_next = below(play, 50);
    }
    if (chance(play, 0.004)) change_path(play, client);
    if (chance(play, 0.003) && tr_connection_get_state(client->connection) == TR_CONNECTION_ATTACHED) {
        note(play, NULL, "client %d changes worlds", number);
        peer_move(client, play->sim->worlds[client->world == play->sim->worlds[0]]);
    } else if (chance(play, 0.002)) {
        note(play, NULL, "client %d vanishes", number);
        peer_drop(client);
        tr_vector_swap_remove(&play->players, index);
    }
}

static void move_wall(game *play) {
    for (int i = 0; i < SIM_WORLDS; i++) {
        tr_authority_note_opening(play->sim->worlds[i], (tr_vec3){play->wall_x, 0, 0}, 1);
        tr_authority_set_sight_interval(play->sim->worlds[i], SIGHT_TICKS);
    }
    play->wall_x = generate_place(play).x + 0.1f;
    note(play, NULL, "the wall moves to %g", play->wall_x);
}

static void act(game *play, double pace) {
    if (play->wall_x == 0 || chance(play, 0.05)) move_wall(play);
    if (chance(play, 1.0 / HOOK_TICKS)) play->hook_seed = tr_random_next(&play->random);
    bool has_room = play->players.count < CLIENTS_MAX && play->sim->peers.count < ORACLE_PEERS_MAX;
    if (has_room && chance(play, play->players.count < 2 ? 0.5 : 0.01)) join(play);
    for (uint32_t i = play->players.count; i > 0; i--) act_as_client(play, i - 1);
    if (play->living.count < THINGS_MAX && chance(play, play->living.count < 8 ? 0.7 : 0.15)) spawn(play);
    for (int i = 0; play->is_crowd && i < 4 && play->living.count < CROWD_THINGS_MAX; i++) spawn(play);

    for (uint32_t i = play->living.count; i > 0; i--) {
        thing *it = play->living.items[i - 1];
        if (chance(play, play->is_crowd ? 0.97 : it->id % 3 ? 0.02 : 0.9)) move(play, it);
        while (chance(play, pace)) write_property(play, it);
        while (chance(play, pace / 4)) change_policy(play, it);
        while (chance(play, pace / 8)) call(play, it);
        if (chance(play, 0.01)) tr_authority_force(it->world, it->net);
        if (chance(play, 0.008)) destroy(play, i - 1);
    }
}

/* These worlds are too short-lived to choose codings for themselves, and every choice must be correct. */
static void shuffle_codings(game *play) {
    tr_pose_tuner *tuner = &play->sim->worlds[below(play, SIM_WORLDS)]->pose_tuner;
    for (unsigned age = 1; age <= TR_BASELINE_AGE_MAX; age++) {
        tuner->codings[age] = (tr_pose_coding){.length_order = (uint8_t)below(play, TR_RESIDUAL_ORDERS)};
        tuner->codings[age].angle_order = (uint8_t)below(play, TR_RESIDUAL_ORDERS);
        tuner->codings[age].turning = (uint8_t)below(play, TR_TURNING_COUNT);
        tuner->codings[age].marks_turns = chance(play, 0.5);
        tuner->codings[age].is_spatial = chance(play, 0.5);
        tuner->codings[age].is_terse = chance(play, 0.5);
        tuner->codings[age].steers = chance(play, 0.5);
        tuner->codings[age].packs_lengths = chance(play, 0.5);
        tuner->codings[age].packs_turns = chance(play, 0.5);
        tuner->bands[tr_age_band_of(age)].strides = (uint8_t)(1 + below(play, TR_STRIDES_MAX));
    }
}

static void step(game *play) {
    if (chance(play, 0.05)) shuffle_codings(play);
    oracle_end_tick(play->oracle);
    sim_step(play->sim);
}

static uint64_t state_bytes(const simulator *sim) {
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < sim->peers.count; i++) {
        if (sim->peers.items[i]->connection)
            bytes += tr_replica_set_get_info(sim->peers.items[i]->replicas)->state_bytes;
    }
    return bytes;
}

/* Loss goes on in half of the worlds, since repair must not depend on its end. */
static void heal(game *play, violation_handler on_violation) {
    play->is_healing = true;
    note(play, NULL, "writes stop");
    bool loss_stops = below(play, 2);
    for (uint32_t i = 0; i < play->sim->peers.count; i++) {
        peer *client = play->sim->peers.items[i];
        /* A cut counts packets, so on a quiet link it could outlast any timeout. */
        client->up.drop_next = client->down.drop_next = 0;
        if (loss_stops) client->up.weather.loss = client->down.weather.loss = 0;
    }
    for (uint32_t ticks = 0, quiet = 0; quiet < QUIET_TICKS; ticks++) {
        uint64_t before = state_bytes(play->sim);
        step(play);
        quiet = state_bytes(play->sim) == before && sim_is_converged(play->sim) ? quiet + 1 : 0;
        if (ticks == CONVERGE_TICKS_MAX) on_violation("traffic never ends");
    }
}

void run_random_world(uint64_t seed, bool trace, violation_handler on_violation, oracle_counts *counts) {
    static const uint64_t STARTS[] = {1, 1, UINT16_MAX - 80, UINT32_MAX - 80};
    game play = {.random = {seed}, .trace = trace, .is_crowd = seed % SEEDS_PER_CROWD == 1};
    tr_string types = {0};
    generate_types(&play.random, &types);
    if (trace) printf("%s", types.data);
    uint64_t start = STARTS[below(&play, TR_COUNT(STARTS))];
    tr_links links = {.id_of = lasting_id_of, .ref_of = any_ref_of};
    play.sim = sim_create(&(sim_options){
        .types = types.data,
        .bodies = {.run = on_ask, .data = &play},
        .host = {.user = &play,
                 .links = links,
                 .is_relevant = is_relevant,
                 .override = override,
                 .find_occluder = find_occluder,
                 .priority = priority,
                 .is_dormant = is_dormant,
                 .on_problem = on_problem},
        .seed = ~seed,
        .first_tick = start,
        .first_count = start - 1,
        .entries_per_tick = seed % 4 == 2 ? 1 + seed / 4 % 4 : 0,
        .asserts_invariants = true,
        .check_writes = chance(&play, 0.1),
    });
    play.received_schema = tr_schema_read(tr_schema_description(play.sim->schema), NULL);
    play.oracle =
        oracle_create(play.sim, on_violation, (oracle_game){hook_allows, override_for, is_behind_wall, SIGHT_TICKS});

    double pace = tr_random_between(&play.random, 0.02, 0.35) / (play.is_crowd ? 10 : 1);
    for (int tick = 0; tick < PLAY_TICKS; tick++) {
        act(&play, pace);
        step(&play);
    }
    heal(&play, on_violation);
    oracle_check_converged(play.oracle);
    oracle_add_counts(play.oracle, counts);

    oracle_destroy(play.oracle);
    tr_schema_release(play.received_schema);
    tr_vector_free(&play.living);
    tr_vector_free(&play.players);
    tr_string_free(&types);
}
