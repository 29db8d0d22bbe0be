#include "tests/replication/physics/random_scene.h"

static float between(tr_random *random, float low, float high) {
    return (float)tr_random_between(random, low, high);
}

tr_vec3 random_point(tr_random *random, float reach) {
    float x = between(random, -reach, reach), y = between(random, -reach, reach), z = between(random, -reach, reach);
    return (tr_vec3){x, y, z};
}

tr_quat turn_about(tr_vec3 axis, float degrees) {
    float half = degrees * TR_RADIANS_PER_DEGREE / 2;
    axis = tr_vec3_scale(tr_vec3_normalize(axis), sinf(half));
    return (tr_quat){axis.x, axis.y, axis.z, cosf(half)};
}

tr_posed_shape random_shape(tr_random *random, float reach) {
    tr_vec3 size = tr_vec3_add(random_point(random, 0.7f), (tr_vec3){0.8f, 0.8f, 0.8f});
    tr_shape shapes[] = {tr_shape_sphere(size.x), tr_shape_capsule(size.x / 2, size.x / 2 + size.y),
                         tr_shape_box(size)};
    tr_pose pose = tr_pose_at(random_point(random, reach));
    tr_vec3 axis = random_point(random, 1);
    if (tr_random_chance(random, 0.6)) pose.rotation = turn_about(axis, between(random, 0, 360));
    return tr_posed_shape_make(shapes[tr_random_below(random, 3)], pose);
}

void put_shape(tr_scene *scene, uint32_t id, tr_posed_shape posed) {
    tr_scene_put(scene, &(tr_collider){.id = id, .posed = posed, .filter = BLOCK_ALL});
}

void put_block(tr_scene *scene, uint32_t id, tr_vec3 low, tr_vec3 high) {
    tr_shape box = tr_shape_box(tr_vec3_scale(tr_vec3_sub(high, low), 0.5f));
    put_shape(scene, id, tr_posed_shape_upright(box, tr_vec3_lerp(low, high, 0.5f)));
}
