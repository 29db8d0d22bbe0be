/* Random schemas and random writes. Every value is one that its property's wire form holds exactly, so the oracle needs
 * no quantizer. */
#pragma once

#include <troupe/serialize.h>

#include "base/random.h"

enum { GENERATED_CLASSES = 3, GENERATED_PROPERTIES_MAX = 32 };

/* Appends text for declare_types: classes C0, C1 and C2. Each has the RPCs Boom, Spark, Tell and Ask, which take an
 * int32 and a reference. */
void generate_types(tr_random *random, tr_string *out);

typedef struct generator {
    tr_random *random;
    const tr_registry *registry;
    tr_id first_id; /* references name one of `id_count` ids from here, or nothing */
    uint32_t id_count;
} generator;

/* Changes some part of the value, or by chance none. */
void generate_change(const generator *from, const tr_property *property, void *value);
