#include "server/tools/level/affine.h"

#include <float.h>

#define SHEAR_MAX 1e-5
#define SCALE_MIN 1e-5

static double dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double out[3]) {
    for (int i = 0; i < 3; i++) out[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static float narrow(double number) {
    return fabs(number) <= FLT_MAX ? (float)number : INFINITY;
}

static float round_to(double number, double steps) {
    return narrow(round(number * steps) / steps) + 0.0f; /* the sum turns -0 into 0 */
}

tr_affine tr_affine_move(double x, double y, double z) {
    return (tr_affine){{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}, {x, y, z}}};
}

tr_affine tr_affine_scale(double x, double y, double z) {
    return (tr_affine){{{x, 0, 0}, {0, y, 0}, {0, 0, z}, {0, 0, 0}}};
}

tr_affine tr_affine_turn(const double quaternion[4]) {
    double x = quaternion[0], y = quaternion[1], z = quaternion[2], w = quaternion[3];
    double s = 2 / (x * x + y * y + z * z + w * w);
    return (tr_affine){{{1 - s * (y * y + z * z), s * (x * y + z * w), s * (x * z - y * w)},
                        {s * (x * y - z * w), 1 - s * (x * x + z * z), s * (y * z + x * w)},
                        {s * (x * z + y * w), s * (y * z - x * w), 1 - s * (x * x + y * y)},
                        {0, 0, 0}}};
}

tr_affine tr_affine_multiply(tr_affine outer, tr_affine inner) {
    tr_affine product;
    for (int column = 0; column < 4; column++) {
        for (int row = 0; row < 3; row++) {
            const double across[3] = {outer.columns[0][row], outer.columns[1][row], outer.columns[2][row]};
            product.columns[column][row] =
                dot(across, inner.columns[column]) + (column == 3 ? outer.columns[3][row] : 0);
        }
    }
    return product;
}

tr_vec3 tr_affine_point(const tr_affine *affine, tr_vec3 point) {
    const double(*c)[3] = affine->columns;
    float out[3];
    for (int i = 0; i < 3; i++) out[i] = narrow(c[0][i] * point.x + c[1][i] * point.y + c[2][i] * point.z + c[3][i]);
    return (tr_vec3){out[0], out[1], out[2]};
}

double tr_affine_determinant(const tr_affine *affine) {
    double normal[3];
    cross(affine->columns[0], affine->columns[1], normal);
    return dot(normal, affine->columns[2]);
}

static float degrees_of(double y, double x) {
    float degrees = round_to(atan2(y, x) * 180 / M_PI, 1e4);
    return degrees == -180 ? 180 : degrees;
}

static tr_rotation rotation_of(const tr_affine *affine) {
    const double *forward = affine->columns[0];
    double left[3], up[3], length = sqrt(dot(forward, forward)), level = hypot(forward[0], forward[1]);
    cross(affine->columns[2], forward, left);
    cross(forward, left, up);
    if (!isnormal(dot(up, up))) return (tr_rotation){0, 0, 0};
    /* Straight up or down, yaw and roll turn about one axis. Yaw takes it all. */
    if (level < 1e-6 * length) return (tr_rotation){forward[2] > 0 ? 90 : -90, degrees_of(-left[0], left[1]), 0};
    return (tr_rotation){degrees_of(forward[2], level), degrees_of(forward[1], forward[0]),
                         degrees_of(left[2] * length, up[2])};
}

tr_transform tr_affine_pose(const tr_affine *affine) {
    const double *origin = affine->columns[3];
    tr_vec3 location = {round_to(origin[0], 1e5), round_to(origin[1], 1e5), round_to(origin[2], 1e5)};
    return (tr_transform){location, rotation_of(affine), {1, 1, 1}};
}

static tr_affine turn_about(int axis, double degrees) {
    double quaternion[4] = {0, 0, 0, cos(degrees * M_PI / 360)};
    quaternion[axis] = sin(degrees * M_PI / 360);
    return tr_affine_turn(quaternion);
}

tr_affine tr_affine_yaw(double degrees) {
    return turn_about(2, degrees);
}

tr_affine tr_affine_into(const tr_transform *pose) {
    tr_affine map = tr_affine_move(-pose->location.x, -pose->location.y, -pose->location.z);
    map = tr_affine_multiply(turn_about(2, -pose->rotation.yaw), map);
    map = tr_affine_multiply(turn_about(1, pose->rotation.pitch), map);
    return tr_affine_multiply(turn_about(0, -pose->rotation.roll), map);
}

tr_affine tr_affine_out_of(const tr_transform *pose) {
    tr_affine map = tr_affine_multiply(turn_about(1, -pose->rotation.pitch), turn_about(0, pose->rotation.roll));
    map = tr_affine_multiply(turn_about(2, pose->rotation.yaw), map);
    return tr_affine_multiply(tr_affine_move(pose->location.x, pose->location.y, pose->location.z), map);
}

/* The pose keeps the directions of X and Z, so a mirror image has a negative scale in Y. */
bool tr_affine_split(const tr_affine *affine, tr_transform *transform) {
    double scale[3];
    for (int i = 0; i < 3; i++) scale[i] = sqrt(dot(affine->columns[i], affine->columns[i]));
    for (int i = 0; i < 3; i++) {
        int next = (i + 1) % 3;
        double shear = dot(affine->columns[i], affine->columns[next]) / (scale[i] * scale[next]);
        if (!(scale[i] >= SCALE_MIN && scale[i] <= 1 / SCALE_MIN && fabs(shear) <= SHEAR_MAX)) return false;
    }
    float rounded[3];
    for (int i = 0; i < 3; i++) rounded[i] = round_to(scale[i], scale[i] < 0.1 ? 1e11 : 1e6);
    *transform = tr_affine_pose(affine);
    transform->scale = (tr_vec3){rounded[0], tr_affine_determinant(affine) < 0 ? -rounded[1] : rounded[1], rounded[2]};
    return true;
}
