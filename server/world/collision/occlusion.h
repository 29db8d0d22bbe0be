/* Finds a wall that hides a target from a viewer: replication/authority/occluder.h says what that means. */
#pragma once

#include "replication/authority/occluder.h"
#include "replication/physics/scene.h"

/* Only boxes and meshes hide anything, and of those the ones that block `sight`, a probe without a size. It changes
 * nothing, so several threads may ask at once. */
bool tr_scene_find_occluder(const tr_scene *scene, const tr_probe *sight, const tr_sight_volume *viewer,
                            const tr_sight_volume *target, tr_occluder *found);
