/* The inside of a world, shared by the files of this folder. */
#pragma once

#include "base/random.h"
#include "server/world/actor.h"
#include "server/world/baseline.h"
#include "server/world/engine_state.h"
#include "server/world/game.h"
#include "server/world/guard.h"
#include "server/world/instance.h"
#include "server/world/jobs/jobs.h"
#include "server/world/level.h"
#include "server/world/net.h"
#include "server/world/object_index.h"
#include "server/world/player.h"
#include "server/world/tick.h"
#include "server/world/timer.h"

/* Game time is worked out from the ticks since the dilation last changed, so that rounding does not add up. */
typedef struct tr_game_clock {
    uint64_t now_ns, base_ns, ticks;
    float dilation;
    bool paused;
} tr_game_clock;

void tr_game_clock_advance(tr_game_clock *clock, uint64_t ticks, uint32_t tick_hz);

typedef enum tr_world_phase {
    TR_PHASE_LOADING, /* actors wait to begin play */
    TR_PHASE_PLAYING,
    TR_PHASE_UNLOADING, /* new actors never do */
    TR_PHASE_ENDED,
} tr_world_phase;

typedef struct tr_checkpoint_waiter {
    tr_ref object;
    const tr_function *function; /* or NULL */
} tr_checkpoint_waiter;

typedef struct tr_instance_state {
    tr_instance given;
    uint64_t empty_ticks;
    bool has_had_player, is_asked_to_close;
} tr_instance_state;

/* See apply_writes.c. */
typedef struct tr_applied_copies {
    TR_VECTOR(uint64_t) words;
    TR_VECTOR(uint32_t) spare;
} tr_applied_copies;

struct tr_world {
    tr_game *game;
    char *name;
    tr_heap *heap;
    tr_authority *authority;
    uint32_t shared_comparisons; /* that publishing waits for */
    tr_links links;
    const tr_class *actor_class, *component_class;

    uint64_t tick, seed;
    tr_id last_id;
    TR_VECTOR(tr_command) commands; /* of this tick, while they run */
    tr_game_clock clock;
    tr_instance_state *instance; /* or NULL */
    bool suspended;
    bool is_read_only; /* while a hook that may change nothing runs */
    tr_world_phase phase;
    tr_random random;

    tr_object_index objects;
    tr_ticks ticks;
    tr_timers timers;
    tr_players players;
    tr_level_instance level;
    struct tr_restore *restoring; /* while it starts from a save */
    tr_baselines baselines;
    tr_jobs jobs;
    TR_VECTOR(tr_checkpoint_waiter) checkpoint_requests;
    uint32_t checkpoint_requests_taken; /* the first so many, by the checkpoint that is being written */
    uint64_t change_count, change_count_seen;
    uint32_t quiet_ticks;
    bool is_idle;            /* in this tick */
    uint32_t unsavable_acts; /* such as spawning something Transient: whoever does one in setting up must do it again */
    uint32_t setting_up;     /* how many calls of OnConstruction or SetupPlayerInput are under way */
    struct tr_collision *collision;
    struct tr_navigation *navigation; /* NULL until a path is asked for */

    tr_game_mode *mode;
    tr_game_state *state;
    tr_string reject_reason; /* why a validator or PreLogin said no */

    TR_VECTOR(tr_ref) waiting_to_begin;
    TR_VECTOR(tr_object *) pending_free;
    tr_block_pool spare_cold_data;
    tr_applied_copies applied;
    uint64_t spawned, destroyed;
};

/* Whether an object of its heap is an actor or a component, and so has a tr_engine_state. */
static inline bool tr_is_actor_or_component(const tr_world *world, const tr_object *object) {
    const tr_class *root = object->cls->ancestors[object->cls->depth > 0];
    return root == world->actor_class || root == world->component_class;
}

static inline bool tr_overrides(const void *object, const tr_function *event) {
    return tr_class_of(object)->functions[event->slot] != event;
}

/* Acts on every write since the last time. Only between callbacks: it empties the touched list, so a write through a
 * pointer that was got before it would go unseen. */
void tr_world_apply_writes(tr_world *world);
/* Applies an object's writes straight after its own tick, if that takes no more than telling the authority. Else false.
 */
bool tr_apply_plain_tick(const tr_object *object);
void tr_apply_prefetch(const tr_object *object);

/* Answers the requests that were taken. It is given a `bool *`. */
tr_status tr_checkpoint_requests_answer(tr_world *world, void *is_durable);

/* instance.c. `given` may be NULL. */
void tr_instance_start(tr_world *world, const tr_instance *given);
void tr_instance_end(tr_world *world);
void tr_instance_apply_settings(const tr_world *world, tr_game_mode *mode);
void tr_instance_tick(tr_world *world);

/* Copies the clock, the level's name and the match's state into the game state. */
void tr_world_update_state(tr_world *world);

/* An object as the log names it: Door "front", or Door 3-17. */
typedef struct tr_label {
    char text[160];
} tr_label;

tr_label tr_label_of(const void *object);
/* For what a client, or a game's every tick, can bring about at will. */
void tr_world_log_limited(const tr_world *world, const char *format, ...) TR_PRINTF(2, 3);

/* Runs a checked callback, or sends it if it is an RPC. */
void tr_call_back(tr_call *call);
