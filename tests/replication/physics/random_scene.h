/* Scenes for the motion tests. */
#pragma once

#include "base/random.h"
#include "replication/physics/scene.h"

#define BLOCK_ALL ((tr_filter){0, TR_CHANNELS_ALL, 0})

tr_vec3 random_point(tr_random *random, float reach);
/* A sphere, a capsule or a box, often square to the axes, where degenerate cases lie. */
tr_posed_shape random_shape(tr_random *random, float reach);

tr_quat turn_about(tr_vec3 axis, float degrees);
void put_shape(tr_scene *scene, uint32_t id, tr_posed_shape posed);
/* Square to the axes, between two corners. */
void put_block(tr_scene *scene, uint32_t id, tr_vec3 low, tr_vec3 high);
