/* How a world starts from a save. */
#pragma once

#include "server/world/engine_state.h"
#include "server/world/hosting.h"

/* If it `is_gradual` this only begins, and tr_world_continue_restore does the work. */
void tr_world_restore(tr_world *world, tr_save *save, bool is_gradual);
/* Makes a component that a restored actor asks for, as the saved one that it stands for if there is one. */
tr_component *tr_restore_component(tr_actor *actor, const tr_class *cls, tr_name name);
/* The id that a shape had in the scene, or 0. */
uint32_t tr_restore_collider(const void *shape);
