/* What moving colliders do to a shape that they carry or run into. Pawns and bodies share this, so both ride and are
 * pushed alike. Nothing here ever moves a shape through a wall: one that has nowhere to go stays, and is crushed. */
#pragma once

#include "replication/physics/scene.h"

#define TR_SKIN_M 0.005f /* kept from surfaces, so that the seams between them do not catch */

/* The shape that is moved. Each function gives how far it goes, and leaves the probe where it was. */
typedef struct tr_pushed {
    const tr_scene *scene;
    tr_probe probe;
    float ground_z; /* an endless floor; -INFINITY for none */
} tr_pushed;

/* As far along `delta` as fixed colliders allow. Those that move, perhaps along with `base`, are left to tr_push. Fills
 * `blocker`, whose share is above 1 if there was none. */
tr_vec3 tr_carry(const tr_pushed *pushed, const tr_collider *base, tr_vec3 delta, tr_contact *blocker);
/* Out of the way of what has moved into it or through it during a tick of `delta_s`. `base` may be NULL. The
 * probe's `accepts` chooses the overlapping colliders that it leaves. */
tr_vec3 tr_push(const tr_pushed *pushed, const tr_collider *base, float delta_s);
/* The moving collider that it is still deep inside, or NULL. */
const tr_collider *tr_find_crusher(const tr_pushed *pushed, tr_separation *separation);

/* Whether `location` is the point `offset` of the collider, but for rounding. Taking a place into a frame and out again
 * on every tick would let the rounding add up to a creep. */
bool tr_is_anchored_at(const tr_collider *base, tr_vec3 offset, tr_vec3 location);
