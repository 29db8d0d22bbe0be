/* The one check that stands before every function of the game's API. A refusal is a status and a line in the log that
 * names the function, and the function then changes nothing. */
#pragma once

#include <troupe/world.h>

#include "base/try.h"

/* What a function does with an object or a world. */
typedef enum tr_use {
    TR_READS,   /* also one that was destroyed in this tick */
    TR_ENDS,    /* stops or undoes something, which an object may do while it is being destroyed */
    TR_CHANGES, /* only a living one */
} tr_use;

/* A NULL `cls` stands for any actor or component, and tr_object's for any object of a world. */
tr_status tr_guard_object(const char *function, tr_use use, const tr_class *cls, const void *object);
tr_status tr_guard_world(const char *function, tr_use use, const tr_world *world);
/* For any other argument that must not be NULL. */
tr_status tr_guard_given(const char *function, const void *argument, const char *what);
/* Whether it takes one parameter of that type, or with NULL nothing. False for no function. */
bool tr_function_takes_just(const tr_function *callback, const char *parameter);
/* Whether `callback` is the object's own, and takes just `parameter`, or with NULL nothing. */
tr_status tr_guard_callback(const char *function, const void *object, const tr_function *callback,
                            const char *parameter);
/* Logs "FUNCTION: cause" in the world whose code is running, if `world` is NULL. Returns `status`. */
tr_status tr_guard_refuse(const char *function, const tr_world *world, tr_status status, const char *format, ...)
    TR_PRINTF(4, 5);

#define TR_GUARD(use, Class, object) tr_guard_object(__func__, use, TR_CLASS(Class), object)
#define TR_GUARD_ANY(use, object) tr_guard_object(__func__, use, NULL, object)
#define TR_GUARD_OPTIONAL(use, Class, object) ((object) ? TR_GUARD(use, Class, object) : TR_OK)
#define TR_GUARD_WORLD(use, world) tr_guard_world(__func__, use, world)
#define TR_GUARD_GIVEN(argument) tr_guard_given(__func__, argument, #argument)
#define TR_GUARD_CALLBACK(object, callback, parameter) tr_guard_callback(__func__, object, callback, parameter)
