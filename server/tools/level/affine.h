/* Affine maps in double precision. A chain of rotations and uneven scales makes a shear, which no tr_transform holds.
 */
#pragma once

#include <troupe/math.h>

/* The images of the three axes, and then of the origin. */
typedef struct tr_affine {
    double columns[4][3];
} tr_affine;

#define TR_AFFINE_IDENTITY ((tr_affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {0, 0, 0}}})

tr_affine tr_affine_move(double x, double y, double z);
tr_affine tr_affine_scale(double x, double y, double z);
/* From a quaternion in the order x, y, z, w, of any length but 0. */
tr_affine tr_affine_turn(const double quaternion[4]);
tr_affine tr_affine_yaw(double degrees);
/* The result applies `inner` first. */
tr_affine tr_affine_multiply(tr_affine outer, tr_affine inner);
tr_vec3 tr_affine_point(const tr_affine *affine, tr_vec3 point);
/* Negative for a mirror image. */
double tr_affine_determinant(const tr_affine *affine);

/* Where its origin is and its X axis points, with Z as near to its own as that allows. The scale is 1. Like the numbers
 * of tr_affine_split, these are rounded, so that an editor's noise does not show in a level. */
tr_transform tr_affine_pose(const tr_affine *affine);
/* The map from the world into the frame of a pose, and back. */
tr_affine tr_affine_into(const tr_transform *pose);
tr_affine tr_affine_out_of(const tr_transform *pose);
/* False if it shears or flattens. */
bool tr_affine_split(const tr_affine *affine, tr_transform *transform);
