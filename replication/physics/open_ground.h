/* Walking on a mesh where all is floor, which is most of any terrain. The general step would take several sweeps, each
 * through all the triangles near the feet. Here those are read once, and the new height is worked out directly. */
#pragma once

#include "replication/physics/mesh.h"

/* How far a character with its feet at `feet` rises as it walks by the level vector `delta`; below 0 downhill. False if
 * anything of the mesh near its way is a wall, a stair, a ceiling or a brink. */
bool tr_open_ground_rise(tr_posed_mesh ground, const tr_move_settings *settings, tr_vec3 feet, tr_vec3 delta,
                         float *rise);
