/* Scripted scenes on the simulator's simulator. Values go in as text, and what each end hears comes out as a
 * transcript:
 *
 *     +door{hp=25}        a spawn, with what differs from the defaults
 *     door{hp=80 ammo=2}  an update, with its notifies in order
 *     door.Ping(1)        a call
 *     -door:destroyed     a removal
 *
 * Poses are left out. A reference shows as its target's name, or as null while that is absent. Every RPC that returns
 * an int32 gives twice its first argument; a validator rejects 13 and kicks for 666. One fixture is open at a time. */
#pragma once

#include "tests/sim/sim.h"
#include "tests/support/unit.h"

#define SCENE(name) cmocka_unit_test_teardown(name, fixture_close)

extern simulator *fixture;
/* Adds old values and item events to updates: door{hp=100>80 keys=[-0 +2 ~1]}. Off when a fixture opens. */
extern bool fixture_is_verbose;

/* The simulator's host and bodies are the fixture's, but for the hooks. */
void fixture_open(sim_options options);
int fixture_close(void **state);

/* Without waiting for the handshake. */
peer *arrive(peer_options options);
/* Runs until everything has converged. */
peer *join_with(peer_options options);
peer *join(void);
void step(void);
void run(uint32_t ticks);
void converge(void);

/* Of the class Thing, unless another is given. `name` must last. */
thing *spawn(const char *name);
thing *spawn_as(const char *cls, const char *name);
void *value_of(const thing *it, const char *property);
const tr_property *property_of(const thing *it, const char *property);
/* Changes the value and tells nobody. */
void poke(thing *it, const char *property, const char *text);
void set(thing *it, const char *property, const char *text);
void set_number(thing *it, const char *property, int64_t number, bool own_tick);
void set_ref(thing *it, const char *property, const thing *target);
void place(thing *it, float x, float y);
void give(thing *it, const peer *owner);
void look_from(peer *client, float x, float y);

/* `number` is for a function whose one parameter is an int32. */
tr_status call(thing *it, const char *function, int32_t number);
tr_status call_with(thing *it, const char *function, void *const *args, tr_reply reply);
tr_status client_call(peer *client, const thing *it, const char *function, int32_t number, tr_reply reply);
#define NO_REPLY ((tr_reply){0})

const tr_replica *replica_of(const peer *client, const thing *it);
const void *shown_value(const peer *client, const thing *it, const char *property);
/* As text, which lasts until the next call. */
const char *shown(const peer *client, const thing *it, const char *property);
int64_t shown_number(const peer *client, const thing *it, const char *property);
/* How many updates of it the client has been notified of. */
uint32_t updates_of(const peer *client, const thing *it);

/* Each gives what came since it was last asked, and the text lasts until the next call. */
const char *heard(peer *client);
const char *server_heard(void);
const char *problems(void);
#define assert_heard(client, transcript) assert_string_equal(heard(client), transcript)

uint64_t dropped_calls(tr_call_drop cause);
/* The bytes of state, as opposed to acks and messages, that the client has received. */
uint64_t state_bytes(const peer *client);
