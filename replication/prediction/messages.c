#include "replication/prediction/messages.h"

#include "base/pack.h"

#define MAGNITUDE_MAX 1e9 /* far beyond any level, and its square is still a float */

static float unpack_float(tr_unpacker *in) {
    double value = tr_unpack_double(in);
    in->failed |= !(fabs(value) <= MAGNITUDE_MAX);
    return in->failed ? 0 : (float)value;
}

/* Most are 0, which takes one byte as an integer. */
static void pack_float(tr_string *out, float value) {
    if (value == 0) {
        tr_pack_uint(out, 0);
    } else {
        tr_pack_float(out, value);
    }
}

static void pack_vec3(tr_string *out, tr_vec3 v) {
    pack_float(out, v.x);
    pack_float(out, v.y);
    pack_float(out, v.z);
}

static tr_vec3 unpack_vec3(tr_unpacker *in) {
    float x = unpack_float(in), y = unpack_float(in), z = unpack_float(in);
    return (tr_vec3){x, y, z};
}

static void pack_filter(tr_string *out, tr_filter filter) {
    tr_pack_uint(out, filter.channel);
    tr_pack_uint(out, filter.blocks);
}

static tr_filter unpack_filter(tr_unpacker *in) {
    uint32_t channel = tr_unpack_uint32(in), blocks = tr_unpack_uint32(in);
    in->failed |= channel >= 32;
    return (tr_filter){.channel = channel, .blocks = blocks};
}

void tr_subscription_write(tr_string *out, bool predicts) {
    tr_pack_uint(out, TR_MOTION_VERSION);
    tr_pack_bool(out, predicts);
}

bool tr_subscription_read(tr_bytes message, bool *predicts) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    uint64_t version = tr_unpack_uint(&in);
    *predicts = tr_unpack_bool(&in);
    return !in.failed && version == TR_MOTION_VERSION;
}

static const size_t SETTING_OFFSETS[] = {
    offsetof(tr_move_settings, radius),         offsetof(tr_move_settings, height),
    offsetof(tr_move_settings, speed),          offsetof(tr_move_settings, acceleration),
    offsetof(tr_move_settings, air_control),    offsetof(tr_move_settings, jump_speed),
    offsetof(tr_move_settings, gravity),        offsetof(tr_move_settings, step_height),
    offsetof(tr_move_settings, floor_normal_z),
};

void tr_move_setup_write(tr_string *out, const tr_move_setup *setup) {
    tr_pack_uint(out, setup->pawn);
    pack_float(out, setup->seconds);
    if (setup->has_own_step) {
        tr_pack_text(out, setup->step_name);
    } else {
        tr_pack_nil(out);
    }
    tr_pack_bool(out, setup->faces_aim);
    tr_pack_uint(out, setup->game_state_size);
    for (size_t i = 0; i < TR_COUNT(SETTING_OFFSETS); i++) {
        pack_float(out, *(const float *)((const char *)&setup->settings + SETTING_OFFSETS[i]));
    }
    if (isfinite(setup->settings.ground_z)) {
        pack_float(out, setup->settings.ground_z);
    } else {
        tr_pack_nil(out);
    }
    pack_filter(out, setup->settings.filter);
}

bool tr_move_setup_read(tr_bytes message, tr_move_setup *setup) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    setup->pawn = tr_unpack_uint(&in);
    setup->seconds = unpack_float(&in);
    setup->has_own_step = !tr_unpack_nil(&in);
    memset(setup->step_name, 0, sizeof setup->step_name);
    if (setup->has_own_step) {
        tr_bytes name = tr_unpack_string(&in);
        if (name.size > TR_STEP_NAME_MAX) return false;
        memcpy(setup->step_name, name.data, name.size);
    }
    setup->faces_aim = tr_unpack_bool(&in);
    setup->game_state_size = tr_unpack_uint32(&in);
    for (size_t i = 0; i < TR_COUNT(SETTING_OFFSETS); i++) {
        *(float *)((char *)&setup->settings + SETTING_OFFSETS[i]) = unpack_float(&in);
    }
    setup->settings.ground_z = tr_unpack_nil(&in) ? -INFINITY : unpack_float(&in);
    setup->settings.filter = unpack_filter(&in);
    return !in.failed && setup->game_state_size <= TR_GAME_STATE_MAX;
}

void tr_heartbeat_write(tr_string *out, tr_progress progress) {
    tr_pack_uint(out, progress.tick);
    tr_pack_uint(out, progress.input);
    tr_pack_uint(out, progress.spawn_count);
}

static tr_progress unpack_progress(tr_unpacker *in) {
    uint32_t tick = tr_unpack_uint32(in), input = tr_unpack_uint32(in), spawn_count = tr_unpack_uint32(in);
    return (tr_progress){(uint16_t)tick, (uint16_t)input, (uint8_t)spawn_count};
}

bool tr_heartbeat_read(tr_bytes message, tr_progress *progress) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    *progress = unpack_progress(&in);
    return !in.failed;
}

void tr_aim_report_write(tr_string *out, const tr_aim_report *report) {
    tr_pack_uint(out, report->stamp);
    tr_pack_bool(out, report->is_predicted);
    tr_pack_uint(out, report->drawn_count);
    for (uint32_t i = 0; i < report->drawn_count; i++) {
        tr_pack_uint(out, report->drawn[i].actor);
        pack_vec3(out, report->drawn[i].location);
    }
    tr_pack_uint(out, report->led);
    if (report->led) pack_float(out, report->lead);
}

bool tr_aim_report_read(tr_bytes message, tr_aim_report *report) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    report->stamp = (uint16_t)tr_unpack_uint32(&in);
    report->is_predicted = tr_unpack_bool(&in);
    report->drawn_count = tr_unpack_uint32(&in);
    if (report->drawn_count > TR_DRAWN_MAX) return false;
    for (uint32_t i = 0; i < report->drawn_count; i++) {
        report->drawn[i].actor = tr_unpack_uint(&in);
        report->drawn[i].location = unpack_vec3(&in);
    }
    report->led = tr_unpack_uint(&in);
    report->lead = report->led ? unpack_float(&in) : 0;
    return !in.failed && report->lead >= 0 && report->lead <= 1;
}

void tr_spawn_message_write(tr_string *out, const tr_spawn_message *spawn) {
    tr_pack_uint(out, spawn->actor);
    tr_heartbeat_write(out, spawn->progress);
    tr_pack_string(out, (const char *)spawn->class_name.data, spawn->class_name.size);
}

bool tr_spawn_message_read(tr_bytes message, tr_spawn_message *spawn) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    spawn->actor = tr_unpack_uint(&in);
    spawn->progress = unpack_progress(&in);
    spawn->class_name = tr_unpack_string(&in);
    return !in.failed && spawn->actor != 0;
}

void tr_move_report_write(tr_string *out, const tr_move_report *report) {
    tr_pack_uint(out, report->pawn);
    tr_heartbeat_write(out, report->progress);
    tr_pack_uint(out, report->teleports);
    tr_pack_uint(out, report->surplus);
    tr_pack_bool(out, report->ignores_input);
    pack_vec3(out, report->state.location);
    pack_vec3(out, report->state.velocity);
    tr_pack_bool(out, report->state.grounded);
    tr_pack_uint(out, report->state.base);
    if (report->state.base) pack_vec3(out, report->state.base_offset);
    tr_pack_binary(out, report->game_state_size ? report->game_state : "", report->game_state_size);
}

bool tr_move_report_read(tr_bytes message, tr_move_report *report) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    report->pawn = tr_unpack_uint32(&in);
    report->progress = unpack_progress(&in);
    report->teleports = (uint8_t)tr_unpack_uint32(&in);
    report->surplus = (uint8_t)tr_unpack_uint32(&in);
    report->ignores_input = tr_unpack_bool(&in);
    report->state.location = unpack_vec3(&in);
    report->state.velocity = unpack_vec3(&in);
    report->state.grounded = tr_unpack_bool(&in);
    report->state.base = tr_unpack_uint32(&in);
    report->state.base_offset = report->state.base ? unpack_vec3(&in) : (tr_vec3){0, 0, 0};
    tr_bytes game_state = tr_unpack_binary(&in);
    report->game_state = game_state.data;
    report->game_state_size = game_state.size;
    return !in.failed;
}

static void unpack_hash(tr_unpacker *in, uint8_t hash[TR_MESH_HASH_SIZE]) {
    tr_bytes bytes = tr_unpack_binary(in);
    in->failed |= bytes.size != TR_MESH_HASH_SIZE;
    if (!in->failed) memcpy(hash, bytes.data, TR_MESH_HASH_SIZE);
}

void tr_mesh_request_write(tr_string *out, const tr_mesh_request *request) {
    tr_pack_uint(out, request->shape);
    tr_pack_binary(out, request->hash, TR_MESH_HASH_SIZE);
}

bool tr_mesh_request_read(tr_bytes message, tr_mesh_request *request) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    request->shape = tr_unpack_uint32(&in);
    unpack_hash(&in, request->hash);
    return !in.failed;
}

void tr_mesh_chunk_write(tr_string *out, const tr_mesh_chunk *chunk) {
    tr_pack_binary(out, chunk->hash, TR_MESH_HASH_SIZE);
    tr_pack_uint(out, chunk->size);
    tr_pack_uint(out, chunk->offset);
    tr_pack_binary(out, chunk->bytes.data, chunk->bytes.size);
}

bool tr_mesh_chunk_read(tr_bytes message, tr_mesh_chunk *chunk) {
    tr_unpacker in = tr_unpacker_make(message.data, message.size);
    unpack_hash(&in, chunk->hash);
    chunk->size = tr_unpack_uint32(&in);
    chunk->offset = tr_unpack_uint32(&in);
    chunk->bytes = tr_unpack_binary(&in);
    return !in.failed && chunk->size <= TR_MESH_BYTES_MAX && (uint64_t)chunk->offset + chunk->bytes.size <= chunk->size;
}

static void pack_pose(tr_string *out, tr_pose pose) {
    pack_vec3(out, pose.location);
    pack_vec3(out, (tr_vec3){pose.rotation.x, pose.rotation.y, pose.rotation.z});
    pack_float(out, pose.rotation.w);
}

static tr_pose unpack_pose(tr_unpacker *in) {
    tr_vec3 location = unpack_vec3(in), axis = unpack_vec3(in);
    float w = unpack_float(in);
    in->failed |= fabsf(tr_vec3_dot(axis, axis) + w * w - 1) > 0.01f;
    return (tr_pose){location, {axis.x, axis.y, axis.z, w}};
}

void tr_shape_update_write(tr_string *out, const tr_shape_update *update) {
    tr_pack_uint(out, update->event);
    tr_pack_uint(out, update->id);
    if (update->event != TR_SHAPE_PUT) return;
    if (update->has_mesh) {
        tr_pack_binary(out, update->mesh_hash, TR_MESH_HASH_SIZE);
        pack_vec3(out, update->mesh_scale);
    } else {
        tr_pack_nil(out);
    }
    pack_vec3(out, update->shape.half_extents);
    pack_float(out, update->shape.radius);
    pack_pose(out, update->pose);
    pack_filter(out, update->filter);
    tr_pack_bool(out, update->refuses_riders);
    tr_pack_uint(out, update->base_actor);
    if (!update->base_actor) return;
    pack_pose(out, update->relative);
    tr_pack_bool(out, update->is_moving);
}

static void unpack_shape(tr_unpacker *in, tr_shape_update *update) {
    update->has_mesh = !tr_unpack_nil(in);
    if (update->has_mesh) {
        unpack_hash(in, update->mesh_hash);
        update->mesh_scale = unpack_vec3(in);
        in->failed |= !tr_is_mesh_scale(update->mesh_scale);
    }
    tr_vec3 half = unpack_vec3(in);
    update->shape = (tr_shape){half, unpack_float(in)};
    update->pose = unpack_pose(in);
    update->filter = unpack_filter(in);
    update->refuses_riders = tr_unpack_bool(in);
    update->base_actor = tr_unpack_uint(in);
    if (update->base_actor) {
        update->relative = unpack_pose(in);
        update->is_moving = tr_unpack_bool(in);
    }
    in->failed |= update->id == 0 || half.x < 0 || half.y < 0 || half.z < 0 || update->shape.radius < 0;
}

bool tr_shape_update_read(tr_bytes *rest, tr_shape_update *update) {
    tr_unpacker in = tr_unpacker_make(rest->data, rest->size);
    uint32_t event = tr_unpack_uint32(&in);
    *update = (tr_shape_update){.event = (tr_shape_event)event, .id = tr_unpack_uint32(&in)};
    if (event == TR_SHAPE_PUT) unpack_shape(&in, update);
    *rest = (tr_bytes){in.at, (size_t)(in.end - in.at)};
    return !in.failed && event <= TR_SHAPES_COMPLETE;
}
