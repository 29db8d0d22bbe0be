/* Random schemas and random writes. Every value is one that its property's wire form holds exactly, so the oracle needs
 * no quantizer. */
#pragma once

#include <troupe/serialize.h>

#include "base/random.h"

enum { INVENTED_CLASSES = 3, INVENTED_PROPERTIES_MAX = 32 };

/* Appends text for declare_types: classes C0, C1 and C2. Each has the RPCs Boom, Spark, Tell and Ask, which take one
 * int32. */
void invent_types(tr_random *random, tr_string *out);

typedef struct inventor {
    tr_random *random;
    const tr_registry *registry;
    tr_id first_id; /* references name one of `id_count` ids from here, or nothing */
    uint32_t id_count;
} inventor;

/* Changes some part of the value, or by chance none. */
void invent_change(const inventor *from, const tr_property *property, void *value);
