/* A saved world, already matched with this game and its levels, and how a world starts from one. How it is stored is
 * server/storage's business. */
#pragma once

#include "server/world/level.h"
#include "server/world/timer.h"

typedef struct tr_saved_timer {
    const tr_function *function;
    uint64_t left_ns, period_ns;
} tr_saved_timer;

/* An event of a graph, at a Delay or waiting for a timer. */
typedef struct tr_saved_wait {
    tr_id object;
    tr_name ticket;
    uint64_t left_ns, period_ns;
    tr_string kept; /* for tr_graph_wait_read */
} tr_saved_wait;

/* An actor, or a component, which follows its actor. */
typedef struct tr_saved_object {
    tr_id id;
    const tr_class *cls;
    const tr_class *former; /* its class as the save describes it */
    tr_name name;
    uint32_t placement; /* or TR_NONE */
    uint32_t component_count;
    uint32_t first_timer, timer_count;
    uint16_t flags;   /* of its tr_engine_state */
    bool is_optional; /* a component that comes back only if its actor makes it again */
} tr_saved_object;

typedef struct tr_saved_player {
    tr_login login;
    tr_id controller;
    bool was_connected;
} tr_saved_player;

struct tr_saved_world {
    const tr_level *level;
    uint64_t time_ns, random;
    float dilation;
    bool paused;
    uint32_t players_numbered;
    float rejoin_s; /* the least time that its players are waited for */

    tr_id mode, state; /* 0 for one that is to be made afresh */
    TR_VECTOR(tr_saved_object) objects;
    tr_u64_map by_id; /* into `objects` */
    TR_VECTOR(tr_saved_timer) timers;
    TR_VECTOR(tr_saved_wait) waits;
    tr_u64_map tickets; /* its keys are those that the graphs had */
    TR_VECTOR(tr_saved_player) players;
    tr_u64_map destroyed; /* its keys are placements */

    /* Gives an object its saved values. It is called several times for each. */
    void (*write)(void *user, uint32_t index, void *object, const tr_links *links);
    void *user;
};

void tr_world_restore(tr_world *world, const tr_saved_world *saved);
/* The id of the saved component that one being added during a restore stands for, or 0. */
tr_id tr_restore_claim(const tr_actor *actor, const tr_class *cls, tr_name name);

static inline bool tr_class_is_transient(const tr_class *cls) {
    return tr_class_meta(cls, "Transient") != NULL;
}
