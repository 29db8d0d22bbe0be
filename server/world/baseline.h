/* What an object would be if play had not touched it: its class's defaults, as its level, the settings and its
 * construction changed them. A save holds the difference, so that the rest can follow a new build or an edited level.
 *
 * Only a digest is kept, and only for a property whose baseline is not the default. */
#pragma once

#include "server/world/engine_state.h"

typedef struct tr_baseline_value {
    uint32_t property;
    uint64_t digest;
} tr_baseline_value;

/* component_reset.c: how OnConstruction left a component of a level's actor. */
typedef struct tr_component_template tr_component_template;

tr_component_template *tr_component_template_create(const tr_component *component);
/* Both allow NULL. */
void tr_component_template_destroy(tr_component_template *made);
void tr_component_template_redirect(tr_component_template *made, tr_ref from, tr_ref to);
/* At a match restart: makes those again that play destroyed; and later fills and registers all that were made again. */
void tr_actor_remake_constructed(tr_actor *actor);
void tr_actor_register_remade(tr_actor *actor);

/* A component that the level or OnConstruction made. It stays listed once it is destroyed. */
typedef struct tr_built_in {
    const tr_class *cls;
    tr_name name;
    tr_ref ref;
    tr_component_template *made; /* owned; NULL unless OnConstruction made it for an actor of the level */
} tr_built_in;

typedef struct tr_baseline {
    TR_VECTOR(tr_baseline_value) values;
    TR_VECTOR(tr_built_in) built_ins;
} tr_baseline;

/* By heap slot. The vectors keep their memory for the slot's next object. */
typedef TR_VECTOR(tr_baseline) tr_baselines;

const tr_baseline *tr_baseline_of(const void *object);
bool tr_is_at_default(const void *object, const tr_property *property);
bool tr_is_at_baseline(const void *object, const tr_property *property);
/* Makes the property's present value its baseline. */
void tr_baseline_accept(const void *object, const tr_property *property);
/* From now on, whatever is not a default counts as play's. */
void tr_baseline_forget(const void *object);
/* For a level's component that is made again: it takes the place of the one that was destroyed. */
void tr_baseline_renew_built_in(const tr_component *component);
/* The same for the one that is listed at `index`. */
void tr_baseline_replace_built_in(const tr_component *component, uint32_t index);
void tr_baselines_free(tr_baselines *baselines);

enum { TR_BASELINE_PROPERTIES_MAX = 1024 }; /* what construction does to later ones counts as play's */

typedef struct tr_construction {
    uint64_t random;
    uint64_t was_at_baseline[TR_BASELINE_PROPERTIES_MAX / 64];
} tr_construction;

/* Around OnConstruction and the registering of components. */
void tr_construction_begin(tr_construction *construction, const tr_actor *actor);
void tr_construction_end(const tr_construction *construction, const tr_actor *actor);
