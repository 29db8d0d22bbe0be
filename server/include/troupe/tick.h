/* Ticks and timers, for actors and components alike.
 *
 * An object ticks if its class overrides Tick, and otherwise costs nothing. A world's tick runs: RPCs, input,
 * PrePhysics, DuringPhysics, overlaps, PostPhysics, timers, PostUpdateWork, replication. */
#pragma once

#include <troupe/world.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** The stages of a tick, in the order in which they run. */
TENUM()
typedef enum __attribute__((packed)) tr_tick_group {
    TR_TICK_PRE_PHYSICS TMETA(Name = "PrePhysics"),
    TR_TICK_DURING_PHYSICS TMETA(Name = "DuringPhysics"),
    TR_TICK_POST_PHYSICS TMETA(Name = "PostPhysics"),
    TR_TICK_POST_UPDATE_WORK TMETA(Name = "PostUpdateWork"),
} tr_tick_group;

/* Takes effect at once, where a write to `tick_enabled` does so when the running group ends. */
TR_API tr_status tr_tick_set_enabled(const void *object, bool enabled);
/* Whether it ticks: its class overrides Tick, and its ticking is switched on. */
TR_API bool tr_tick_is_enabled(const void *object);

/* Makes `object` tick after `first`, in a later group than its own if need be. One that would close a cycle is
 * refused with TR_ERR_INVALID, and the log names the cycle's members. */
TR_API tr_status tr_tick_add_prerequisite(const void *object, const void *first);
/* Undoes tr_tick_add_prerequisite. */
TR_API tr_status tr_tick_remove_prerequisite(const void *object, const void *first);

/* A timer calls one of its object's reflected functions, without parameters, in game time:
 *
 *     tr_timer_set(self, TR_FUNCTION(Door_Close), 3);
 *
 * An object has one timer for each function, so setting it again replaces it. Timers end with their object, and those
 * that are due together run in the order in which they were set. A delay of 0 means the next time that timers run. */
TR_API tr_status tr_timer_set(const void *object, const tr_function *function, float delay_s);
/* As tr_timer_set, but again after each period. It runs at most once a tick, and does not drift. */
TR_API tr_status tr_timer_repeat(const void *object, const tr_function *function, float period_s);
/* Stops the timer for that function, if it is set. */
TR_API tr_status tr_timer_clear(const void *object, const tr_function *function);
/* Whether a timer is waiting to call that function. */
TR_API bool tr_timer_is_set(const void *object, const tr_function *function);
/* The seconds until the timer is due, or 0 if it is not set. */
TR_API float tr_timer_remaining_s(const void *object, const tr_function *function);

TR_END_DECLS
