#include "replication/condition.h"

#include <strings.h>

#include "base/memory.h"
#include "replication/schema.h"

/* The audiences that have each flag. */
#define EVERYONE 0xffffffffu
#define OWNER 0xaaaaaaaau
#define AUTONOMOUS 0xccccccccu
#define GROUP 0xf0f0f0f0u
#define PHYSICS 0xff00ff00u
#define REPLAY 0xffff0000u
_Static_assert(TR_AUDIENCE_OWNER == 1 && TR_AUDIENCE_AUTONOMOUS == 2 && TR_AUDIENCE_GROUP == 4 &&
                   TR_AUDIENCE_PHYSICS == 8 && TR_AUDIENCE_REPLAY == 16,
               "the sets above follow these values");

static const struct {
    const char *name;
    uint32_t visible, frozen;
} CONDITIONS[] = {
    {"None", EVERYONE, 0},
    {"Never", 0, 0},
    {"Custom", EVERYONE, 0}, /* switched off, it is published as zero */
    {"InitialOnly", EVERYONE, EVERYONE},
    {"InitialOrOwner", EVERYONE, ~OWNER},
    {"OwnerOnly", OWNER, 0},
    {"SkipOwner", ~OWNER, 0},
    {"SimulatedOnly", ~AUTONOMOUS, 0},
    {"AutonomousOnly", AUTONOMOUS, 0},
    {"SimulatedOrPhysics", ~AUTONOMOUS | PHYSICS, 0},
    {"SimulatedOnlyNoReplay", ~AUTONOMOUS & ~REPLAY, 0},
    {"SimulatedOrPhysicsNoReplay", (~AUTONOMOUS | PHYSICS) & ~REPLAY, 0},
    {"ReplayOrOwner", REPLAY | OWNER, 0},
    {"ReplayOnly", REPLAY, 0},
    {"SkipReplay", ~REPLAY, 0},
    {"NetGroup", GROUP, 0},
};

bool tr_property_has_condition(const tr_property *property, const char *name) {
    const char *given = tr_meta_find(&property->meta, "Condition");
    if (!given) given = "None";
    if (strncasecmp(given, "COND_", 5) == 0) given += 5;
    return strcasecmp(given, name) == 0;
}

bool tr_condition_of(const tr_property *property, tr_condition *condition) {
    *condition = (tr_condition){0};
    if (!(property->flags & TR_PROPERTY_REPLICATED)) return true;
    for (size_t i = 0; i < TR_COUNT(CONDITIONS); i++) {
        if (!tr_property_has_condition(property, CONDITIONS[i].name)) continue;
        *condition = (tr_condition){CONDITIONS[i].visible, CONDITIONS[i].visible & ~CONDITIONS[i].frozen};
        return true;
    }
    return false;
}

unsigned tr_condition_concerns(tr_condition condition) {
    static const uint32_t having[TR_AUDIENCE_BITS] = {OWNER, AUTONOMOUS, GROUP, PHYSICS, REPLAY};
    unsigned concerns = 0;
    for (unsigned bit = 0; bit < TR_AUDIENCE_BITS; bit++) {
        unsigned flag = 1u << bit;
        uint32_t differing =
            (condition.visible ^ condition.visible << flag) | (condition.updated ^ condition.updated << flag);
        if (differing & having[bit]) concerns |= flag;
    }
    return concerns;
}

bool tr_property_is_visible(const tr_property *property, unsigned audience) {
    tr_condition condition;
    return tr_condition_of(property, &condition) && tr_condition_shows(condition, audience);
}

bool tr_property_is_initial_only(const tr_property *property, unsigned audience) {
    tr_condition condition;
    return tr_condition_of(property, &condition) && tr_condition_shows(condition, audience) &&
           !tr_condition_updates(condition, audience);
}

bool tr_property_is_public(const tr_property *property) {
    tr_condition condition;
    return tr_condition_of(property, &condition) && condition.visible == EVERYONE &&
           !tr_property_has_condition(property, "Custom");
}
