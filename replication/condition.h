/* Who may see a property. This is the one place that decides, and both ends ask it. */
#pragma once

#include "replication/protocol.h"

/* Each has a bit for every combination of TR_AUDIENCE_ flags. */
typedef struct tr_condition {
    uint32_t visible;
    uint32_t updated; /* of those, the ones that also get its changes */
} tr_condition;

/* False if the property's Condition is not a known one. */
bool tr_condition_of(const tr_property *property, tr_condition *condition);
bool tr_property_has_condition(const tr_property *property, const char *name);

/* Whether every client that holds the object may always see the property. */
bool tr_property_is_public(const tr_property *property);

static inline bool tr_condition_shows(tr_condition condition, unsigned audience) {
    return condition.visible >> audience & 1;
}

static inline bool tr_condition_updates(tr_condition condition, unsigned audience) {
    return condition.updated >> audience & 1;
}

/* The TR_AUDIENCE_ flags that make any difference to it. */
unsigned tr_condition_concerns(tr_condition condition);
