/* Prediction runs all of this, so it calls nothing of the C library whose rounding is left to the platform. */
#include <troupe/math.h>

/* Most things only turn about Z, which spares most of the trigonometry. */
static bool is_level(tr_rotation rotation) {
    return rotation.pitch == 0 && rotation.roll == 0;
}

/* With X forward and Y left, a positive turn about Y lowers the nose, so pitch enters and leaves negated. */
tr_quat tr_quat_from_rotation(tr_rotation rotation) {
    const float half = TR_RADIANS_PER_DEGREE / 2;
    tr_quat yaw = {0, 0, tr_sin(rotation.yaw * half), tr_cos(rotation.yaw * half)};
    if (is_level(rotation)) return yaw;
    tr_quat roll = {tr_sin(rotation.roll * half), 0, 0, tr_cos(rotation.roll * half)};
    tr_quat pitch = {0, -tr_sin(rotation.pitch * half), 0, tr_cos(rotation.pitch * half)};
    return tr_quat_multiply(yaw, tr_quat_multiply(pitch, roll));
}

static float length_of(float x, float y) {
    return (float)sqrt((double)x * x + (double)y * y);
}

static float degrees_of(float y, float x) {
    return tr_atan2(y, x) / TR_RADIANS_PER_DEGREE + 0.0f; /* the sum turns -0 into 0 */
}

tr_rotation tr_quat_to_rotation(tr_quat quat) {
    tr_vec3 forward = tr_quat_rotate(quat, tr_vec3_make(1, 0, 0));
    tr_vec3 left = tr_quat_rotate(quat, tr_vec3_make(0, 1, 0));
    tr_vec3 up = tr_quat_rotate(quat, tr_vec3_make(0, 0, 1));
    float level = length_of(forward.x, forward.y);
    /* Straight up or down, yaw and roll turn about one axis. Yaw takes it all. */
    if (level < 3e-4f) return (tr_rotation){copysignf(90, forward.z), degrees_of(-left.x, left.y), 0};
    return (tr_rotation){degrees_of(forward.z, level), degrees_of(forward.y, forward.x), degrees_of(left.z, up.z)};
}

tr_quat tr_quat_multiply(tr_quat outer, tr_quat inner) {
    return (tr_quat){
        outer.w * inner.x + outer.x * inner.w + outer.y * inner.z - outer.z * inner.y,
        outer.w * inner.y - outer.x * inner.z + outer.y * inner.w + outer.z * inner.x,
        outer.w * inner.z + outer.x * inner.y - outer.y * inner.x + outer.z * inner.w,
        outer.w * inner.w - outer.x * inner.x - outer.y * inner.y - outer.z * inner.z,
    };
}

tr_quat tr_quat_inverse(tr_quat quat) {
    return (tr_quat){-quat.x, -quat.y, -quat.z, quat.w};
}

tr_vec3 tr_quat_rotate(tr_quat quat, tr_vec3 v) {
    tr_vec3 axis = {quat.x, quat.y, quat.z};
    tr_vec3 twist = tr_vec3_scale(tr_vec3_cross(axis, v), 2);
    return tr_vec3_add(tr_vec3_add(v, tr_vec3_scale(twist, quat.w)), tr_vec3_cross(axis, twist));
}

static float quat_dot(tr_quat a, tr_quat b) {
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

tr_quat tr_quat_slerp(tr_quat from, tr_quat to, float share) {
    float cosine = quat_dot(from, to);
    float a = 1 - share, b = share;
    if (fabsf(cosine) < 0.9995f) {
        float angle = tr_atan2((float)sqrt(1 - (double)cosine * cosine), fabsf(cosine));
        a = tr_sin(a * angle);
        b = tr_sin(b * angle);
    }
    if (cosine < 0) b = -b; /* the shorter way round */
    tr_quat sum = {a * from.x + b * to.x, a * from.y + b * to.y, a * from.z + b * to.z, a * from.w + b * to.w};
    float length = sqrtf(quat_dot(sum, sum));
    return (tr_quat){sum.x / length, sum.y / length, sum.z / length, sum.w / length};
}

tr_vec3 tr_rotation_forward(tr_rotation rotation) {
    float pitch = rotation.pitch * TR_RADIANS_PER_DEGREE, yaw = rotation.yaw * TR_RADIANS_PER_DEGREE;
    return tr_vec3_make(tr_cos(pitch) * tr_cos(yaw), tr_cos(pitch) * tr_sin(yaw), tr_sin(pitch));
}

tr_rotation tr_rotation_facing(tr_vec3 direction) {
    return (tr_rotation){degrees_of(direction.z, length_of(direction.x, direction.y)),
                         degrees_of(direction.y, direction.x), 0};
}

static tr_vec3 stretch(tr_vec3 v, tr_vec3 scale) {
    return tr_vec3_make(v.x * scale.x, v.y * scale.y, v.z * scale.z);
}

/* An axis that was flattened cannot be recovered, and gives 0. */
static tr_vec3 unstretch(tr_vec3 v, tr_vec3 scale) {
    return tr_vec3_make(scale.x != 0 ? v.x / scale.x : 0, scale.y != 0 ? v.y / scale.y : 0,
                        scale.z != 0 ? v.z / scale.z : 0);
}

tr_vec3 tr_transform_point(const tr_transform *transform, tr_vec3 local) {
    tr_vec3 offset = stretch(local, transform->scale);
    bool is_on_axis = is_level(transform->rotation) && offset.x == 0 && offset.y == 0;
    if (!is_on_axis) offset = tr_quat_rotate(tr_quat_from_rotation(transform->rotation), offset);
    return tr_vec3_add(transform->location, offset);
}

tr_vec3 tr_transform_inverse_point(const tr_transform *transform, tr_vec3 world) {
    tr_quat back = tr_quat_inverse(tr_quat_from_rotation(transform->rotation));
    return unstretch(tr_quat_rotate(back, tr_vec3_sub(world, transform->location)), transform->scale);
}

static tr_rotation compose_rotations(tr_rotation outer, tr_rotation inner) {
    float yaw = outer.yaw + inner.yaw + 0.0f;
    if (is_level(outer) && is_level(inner) && fabsf(yaw) < 540)
        return (tr_rotation){.yaw = yaw > 180 ? yaw - 360 : yaw < -180 ? yaw + 360 : yaw};
    return tr_quat_to_rotation(tr_quat_multiply(tr_quat_from_rotation(outer), tr_quat_from_rotation(inner)));
}

tr_transform tr_transform_compose(const tr_transform *parent, const tr_transform *relative) {
    return (tr_transform){tr_transform_point(parent, relative->location),
                          compose_rotations(parent->rotation, relative->rotation),
                          stretch(relative->scale, parent->scale)};
}

tr_transform tr_transform_relative(const tr_transform *parent, const tr_transform *world) {
    tr_quat back = tr_quat_inverse(tr_quat_from_rotation(parent->rotation));
    tr_quat turn = tr_quat_multiply(back, tr_quat_from_rotation(world->rotation));
    return (tr_transform){tr_transform_inverse_point(parent, world->location), tr_quat_to_rotation(turn),
                          unstretch(world->scale, parent->scale)};
}
