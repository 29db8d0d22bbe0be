/* Vectors, rotations and transforms for graphs, with the operators and methods that scripts see on them. */
#pragma once

#include <troupe/math.h>

TMODULE(tr_core)

/** A vector from its parts. */
TFUNCTION(BlueprintPure, Category="Math|Vector")
static inline tr_vec3 Vector_Make(TPARAM(Default=0) float x, TPARAM(Default=0) float y, TPARAM(Default=0) float z) {
    return tr_vec3_make(x, y, z);
}

/** The parts of a vector. */
TFUNCTION(BlueprintPure, Category="Math|Vector")
static inline void Vector_Break(tr_vec3 vector, float *x, float *y, float *z) {
    *x = vector.x;
    *y = vector.y;
    *z = vector.z;
}

/** The sum. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="+;+="))
static inline tr_vec3 Vector_Add(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_add(a, b);
}

/** The first less the second. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="-;-="))
static inline tr_vec3 Vector_Subtract(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_sub(a, b);
}

/** Multiplies by a number. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="*;*="))
static inline tr_vec3 Vector_Scale(tr_vec3 vector, float factor) {
    return tr_vec3_scale(vector, factor);
}

/** Multiplies part by part. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="*;*="))
static inline tr_vec3 Vector_Multiply(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_make(a.x * b.x, a.y * b.y, a.z * b.z);
}

/** Divides by a number. Dividing by zero gives zero. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="/;/="))
static inline tr_vec3 Vector_Divide(tr_vec3 vector, float divisor) {
    if (divisor == 0) return tr_vec3_make(0, 0, 0);
    return tr_vec3_make(vector.x / divisor, vector.y / divisor, vector.z / divisor);
}

/** The opposite direction. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="neg"))
static inline tr_vec3 Vector_Negate(tr_vec3 vector) {
    return tr_vec3_sub(tr_vec3_make(0, 0, 0), vector);
}

/** Whether every part is equal. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="=="))
static inline bool Vector_Equal(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_equal(a, b);
}

/** Whether any part differs. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="!="))
static inline bool Vector_NotEqual(tr_vec3 a, tr_vec3 b) {
    return !Vector_Equal(a, b);
}

/** Whether any part is not zero. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="bool"))
static inline bool Vector_IsNonZero(tr_vec3 vector) {
    return Vector_NotEqual(vector, tr_vec3_make(0, 0, 0));
}

/** The dot product. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="|", ScriptMethod))
static inline float Vector_Dot(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_dot(a, b);
}

/** The cross product. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptOperator="^", ScriptMethod))
static inline tr_vec3 Vector_Cross(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_cross(a, b);
}

/** The length, in metres. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptMethod, Keywords="size magnitude"))
static inline float Vector_Length(tr_vec3 vector) {
    return tr_vec3_length(vector);
}

/** The distance between two points, in metres. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptMethod))
static inline float Vector_Distance(tr_vec3 a, tr_vec3 b) {
    return tr_vec3_distance(a, b);
}

/** The same direction with a length of 1. Zero stays zero. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptMethod="Normalized", Keywords="unit"))
static inline tr_vec3 Vector_Normalize(tr_vec3 vector) {
    return tr_vec3_normalize(vector);
}

/** The first at a share of 0, and the second at 1. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptMethod))
static inline tr_vec3 Vector_Lerp(tr_vec3 a, tr_vec3 b, float share) {
    return tr_vec3_lerp(a, b, share);
}

/** The rotation, without roll, that faces along the vector. */
TFUNCTION(BlueprintPure, Category="Math|Vector", meta=(ScriptMethod, Keywords="look"))
static inline tr_rotation Vector_Facing(tr_vec3 direction) {
    return tr_rotation_facing(direction);
}

/** A rotation from its angles, in degrees. */
TFUNCTION(BlueprintPure, Category="Math|Rotation")
static inline tr_rotation Rotation_Make(TPARAM(Default=0) float pitch, TPARAM(Default=0) float yaw,
                                                                              TPARAM(Default=0) float roll) {
    return (tr_rotation){pitch, yaw, roll};
}

/** The angles of a rotation. */
TFUNCTION(BlueprintPure, Category="Math|Rotation")
static inline void Rotation_Break(tr_rotation rotation, float *pitch, float *yaw, float *roll) {
    *pitch = rotation.pitch;
    *yaw = rotation.yaw;
    *roll = rotation.roll;
}

/** Adds angle by angle. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptOperator="+;+="))
static inline tr_rotation Rotation_Add(tr_rotation a, tr_rotation b) {
    return Rotation_Make(a.pitch + b.pitch, a.yaw + b.yaw, a.roll + b.roll);
}

/** Subtracts angle by angle. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptOperator="-;-="))
static inline tr_rotation Rotation_Subtract(tr_rotation a, tr_rotation b) {
    return Rotation_Make(a.pitch - b.pitch, a.yaw - b.yaw, a.roll - b.roll);
}

/** Multiplies each angle by a number. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptOperator="*;*="))
static inline tr_rotation Rotation_Scale(tr_rotation rotation, float factor) {
    return Rotation_Make(rotation.pitch * factor, rotation.yaw * factor, rotation.roll * factor);
}

/** Negates each angle. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptOperator="neg"))
static inline tr_rotation Rotation_Negate(tr_rotation rotation) {
    return Rotation_Subtract(Rotation_Make(0, 0, 0), rotation);
}

/** Whether every angle is equal. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptOperator="=="))
static inline bool Rotation_Equal(tr_rotation a, tr_rotation b) {
    return tr_rotation_equal(a, b);
}

/** Whether any angle differs. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptOperator="!="))
static inline bool Rotation_NotEqual(tr_rotation a, tr_rotation b) {
    return !Rotation_Equal(a, b);
}

/** The rotation that applies the second, and then the first. */
TFUNCTION(BlueprintPure, Category="Math|Rotation",
          meta=(ScriptOperator="*;*=", ScriptMethod, Keywords="combine"))
static inline tr_rotation Rotation_Compose(tr_rotation a, tr_rotation b) {
    return tr_quat_to_rotation(tr_quat_multiply(tr_quat_from_rotation(a), tr_quat_from_rotation(b)));
}

/** The rotation that undoes this one. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptMethod))
static inline tr_rotation Rotation_Inverse(tr_rotation rotation) {
    return tr_quat_to_rotation(tr_quat_inverse(tr_quat_from_rotation(rotation)));
}

/** Turns a vector. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptOperator="*", ScriptMethod))
static inline tr_vec3 Rotation_Rotate(tr_rotation rotation, tr_vec3 vector) {
    return tr_quat_rotate(tr_quat_from_rotation(rotation), vector);
}

/** The direction that it faces. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptMethod))
static inline tr_vec3 Rotation_Forward(tr_rotation rotation) {
    return tr_rotation_forward(rotation);
}

/** Blends the shorter way round: the first at a share of 0, and the second at 1. */
TFUNCTION(BlueprintPure, Category="Math|Rotation", meta=(ScriptMethod))
static inline tr_rotation Rotation_Lerp(tr_rotation a, tr_rotation b, float share) {
    return tr_quat_to_rotation(tr_quat_slerp(tr_quat_from_rotation(a), tr_quat_from_rotation(b), share));
}

/** A local point in the world. */
TFUNCTION(BlueprintPure, Category="Math|Transform", meta=(ScriptMethod))
static inline tr_vec3 Transform_Point(const tr_transform *transform, tr_vec3 local) {
    return tr_transform_point(transform, local);
}

/** A world point as a local one. */
TFUNCTION(BlueprintPure, Category="Math|Transform", meta=(ScriptMethod))
static inline tr_vec3 Transform_InversePoint(const tr_transform *transform, tr_vec3 world) {
    return tr_transform_inverse_point(transform, world);
}

/** A child's world transform, from its parent's and its relative one. */
TFUNCTION(BlueprintPure, Category="Math|Transform", meta=(ScriptOperator="*;*=", ScriptMethod))
static inline tr_transform Transform_Compose(const tr_transform *parent, const tr_transform *relative) {
    return tr_transform_compose(parent, relative);
}
