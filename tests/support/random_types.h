/* Seeded random types and values, for property tests and simulations. */
#pragma once

#include <troupe/registry.h>
#include <troupe/value.h>

#include "base/random.h"

typedef struct random_types_options {
    uint32_t class_count;
    const char *parent; /* of the classes that do not extend one another; NULL for tr_object */
    /* Gives a class's property its specifiers, from storage that outlasts the call. May be NULL. */
    tr_meta (*property_meta)(tr_random *random);
} random_types_options;

/* Adds the enums Enum0 to Enum2, the structs Struct0 to Struct3 and the classes Class0 onwards, which between them use
 * every kind but delegates. Aborts if the registry refuses them. */
void random_types_add(tr_registry *registry, tr_random *random, const random_types_options *options);

typedef struct random_values {
    tr_random *random;
    const tr_registry *registry;                            /* for class references; without it they are NULL */
    tr_ref (*pick_ref)(void *user, const tr_class *target); /* without it, references are null */
    void *user;
    bool extreme_reals; /* any bits at all, NaN too; otherwise quarters between -1000 and 1000 */
    uint32_t depth;     /* start it at 0; containers deep inside stay empty, so that a struct may hold itself */
} random_values;

/* Replaces a valid value. Ranges are not considered. */
void random_value_fill(const random_values *source, const tr_type *type, void *value);
/* Changes one small part of a value: a member, or an item that it adds, removes or changes. */
void random_value_mutate(const random_values *source, const tr_type *type, void *value);
