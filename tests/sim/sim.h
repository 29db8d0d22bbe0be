/* The real authority and real replica sets in one process, joined by simulated routes under a fake clock. A test plays
 * the game: what it does between two steps happens within one tick. */
#pragma once

#include "replication/authority/inspect.h"
#include "replication/replica/replica_set.h"
#include "tests/sim/declare.h"
#include "tests/support/network.h"

enum { SIM_WORLDS = 2, SIM_PACKET_OVERHEAD = 19 };

typedef struct simulator simulator;

/* An object on the server. It outlives its removal, as a name for what is gone. References to it hold its id. */
typedef struct thing {
    simulator *sim;
    tr_authority *world;
    tr_object *object; /* NULL once removed */
    tr_id id;
    tr_net_index net;
    tr_policy policy;       /* change it, then call thing_touch */
    uint64_t orphaned_tick; /* in which its parent was removed */
    const char *name;
    void *user;
} thing;

/* Both ends of one connection. */
typedef struct peer {
    simulator *sim;
    tr_connection *connection; /* NULL once the server has closed it, and `closure` says why */
    tr_close_reason close_reason;
    tr_replica_set *replicas;
    route up, down;
    tr_authority *world; /* where it is attached when free */
    uint64_t server_ns, client_ns;
    uint32_t skipped_ticks;
    void *user;
} peer;

/* Zeros stand for 30 Hz, tick 1 and the simulator's own links. */
typedef struct sim_options {
    const char *types; /* see declare.h */
    rpc_bodies bodies;
    tr_schema *schema; /* in place of those two, to share one between simulators */
    tr_authority_host host;
    uint64_t seed;
    uint32_t tick_hz, call_bytes_per_tick, entries_per_tick;
    uint64_t first_tick, first_count; /* the second for packets and messages */
    bool check_writes;
    bool asserts_invariants; /* each tick; this asks the hooks again */
} sim_options;

struct simulator {
    sim_options options;
    const tr_registry *registry;
    tr_schema *schema;
    tr_writer *writer;
    tr_authority *worlds[SIM_WORLDS];
    TR_VECTOR(thing *) things; /* by serial, less one */
    TR_VECTOR(peer *) peers;
    tr_random random;
    uint64_t tick, now_ns; /* of the tick under way */
    uint64_t late_ns;      /* the server wakes up to this much after a tick's time */
    bool paused;
    void (*tap)(peer *client, bool to_client, tr_bytes payload); /* sees each payload as it arrives; or NULL */
};

simulator *sim_create(const sim_options *options);
void sim_destroy(simulator *sim);
/* Ends the tick, lets the clients hear it and answer, and begins the next. */
void sim_step(simulator *sim);
void sim_run(simulator *sim, uint32_t ticks);
/* Whether every open connection has its place and is owed nothing. */
bool sim_is_converged(const simulator *sim);
/* Steps, at least once, until it is converged. False if `ticks_max` were not enough. */
bool sim_converge(simulator *sim, uint32_t ticks_max);

/* Both ends learn of a new route, as after a change of address. What was on the old one is lost. */
void peer_change_path(peer *client, weather both_ways, tr_link_path path);

/* Zeros stand for 100,000 bytes a second and a floor of 32,000, as in the daemon. */
typedef struct peer_options {
    tr_replica_set_listener listener; /* its `user` becomes the peer */
    tr_schema *known_schema;
    weather weather;
    uint32_t rate_max, rate_min, queue_bytes, calls_per_s;
    uint32_t skipped_ticks; /* between writes to it, as on a server that sheds load */
    bool observer, keep_torn_off;
} peer_options;

/* It joins the first world once the handshake is over. */
peer *sim_connect(simulator *sim, const peer_options *options);
/* The server forgets the connection, and tells nobody. */
void peer_drop(peer *client);
void peer_move(peer *client, tr_authority *world);
void peer_set_weather(peer *client, weather both_ways);

/* Always relevant, with a priority of 1, at the tick rate. */
tr_policy sim_policy(const simulator *sim);
thing *sim_spawn(simulator *sim, tr_authority *world, const char *cls, const tr_policy *policy);
/* Removes `old`, and makes a thing of the same class at its address. */
thing *thing_replace(thing *old);
void thing_destroy(thing *it);
void thing_tear_off(thing *it);
void thing_touch(thing *it, bool own_tick);

/* NULL for an id that was never given out. */
thing *sim_find(const simulator *sim, tr_id id);
thing *sim_object_of(const simulator *sim, const void *object);

static inline void *value_in(const tr_object *object, const tr_property *property) {
    return (char *)object + property->offset;
}
