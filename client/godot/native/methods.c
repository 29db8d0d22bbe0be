/* A method that may fail gives whether it worked, and `error` has the cause. None calls back into a script, so nothing
 * that a script does can pull a client away from under one. */
#include "client/godot/native/methods.h"

#include "base/pack.h"

/* The game's own movement steps: TR_EXPORT_STEPS, in the file that GODOT_STEPS names. */
extern const tr_custom_step *const troupe_steps[];

#define MAYBE_UNUSED __attribute__((unused))
#define METHOD(name)                                                                                 \
    static void name(MAYBE_UNUSED tr_godot_client *self, MAYBE_UNUSED const tr_godot_argument *args, \
                     MAYBE_UNUSED gd_variant *result)

static void give_status(gd_variant *result, tr_status status) {
    tr_variant_from_bool(result, status == TR_OK);
}

static void give_output(gd_variant *result, const tr_flat *flat, uint32_t size) {
    tr_variant_from_msgpack(result, tr_flat_output(flat), size);
}

static void give_raw_output(gd_variant *result, const tr_flat *flat, uint32_t size) {
    tr_variant_from_bytes(result, tr_flat_output(flat), size);
}

static void give_pair(gd_variant *result, const char *first, const char *second) {
    tr_string pair = {0};
    tr_pack_text(&pair, first);
    tr_pack_text(&pair, second);
    tr_variant_from_msgpack(result, pair.data, pair.length);
    tr_string_free(&pair);
}

static uint32_t size_of(tr_bytes bytes) {
    return bytes.size < UINT32_MAX ? (uint32_t)bytes.size : UINT32_MAX;
}

METHOD(start) {
    tr_flat_destroy(self->flat);
    self->flat = tr_flat_create(args[0].index, args[1].flag);
    for (const tr_custom_step *const *step = troupe_steps; *step; step++) tr_flat_add_step(self->flat, *step);
    give_status(result, tr_flat_connect(self->flat, args[2].bytes.data, size_of(args[2].bytes)));
}

/* Gives the events. */
METHOD(poll) {
    tr_flat_poll(self->flat);
    give_output(result, self->flat, tr_flat_take_events(self->flat));
}

METHOD(leave) {
    tr_flat_close(self->flat);
}

/* Gives the status's name, and the message. */
METHOD(error) {
    give_pair(result, tr_status_name(tr_flat_error_status(self->flat)), tr_flat_error(self->flat));
}

/* Gives the token, and the cause if that is empty. */
METHOD(mint_local_token) {
    tr_local_token_options options = TR_LOCAL_TOKEN_OPTIONS_INIT;
    options.data_dir = args[0].text;
    options.client_id = (uint64_t)args[1].whole;
    options.name = *args[2].text ? args[2].text : NULL;
    options.world = *args[3].text ? args[3].text : NULL;
    tr_string token = {0};
    tr_error cause = {0};
    tr_local_token_mint(&options, &token, &cause);
    give_pair(result, tr_string_text(&token), cause.message);
    tr_string_free(&token);
}

METHOD(give_token) {
    give_status(result, tr_flat_give_token(self->flat, args[0].bytes.data, size_of(args[0].bytes)));
}

METHOD(refuse_token) {
    tr_flat_refuse_token(self->flat, args[0].text);
}

METHOD(send_call) {
    tr_bytes packed = args[2].bytes;
    give_status(result,
                tr_flat_call(self->flat, args[0].index, args[1].index, packed.data, size_of(packed), args[3].index));
}

METHOD(send_reply) {
    tr_bytes packed = args[2].bytes;
    give_status(result,
                tr_flat_reply(self->flat, args[0].index, (tr_status)args[1].index, packed.data, size_of(packed)));
}

/* Gives a Transform3D, or null. */
METHOD(render_transform) {
    double numbers[9];
    if (tr_flat_render_transform(self->flat, args[0].index, numbers)) tr_variant_from_transform(result, numbers);
}

METHOD(render_value) {
    give_output(result, self->flat, tr_flat_render_value(self->flat, args[0].index, args[1].index));
}

METHOD(server_tick) {
    tr_variant_from_float(result, tr_flat_server_tick(self->flat));
}

METHOD(render_tick) {
    tr_variant_from_float(result, tr_flat_render_tick(self->flat));
}

METHOD(stats) {
    give_output(result, self->flat, tr_flat_stats(self->flat));
}

METHOD(predicted) {
    give_output(result, self->flat, tr_flat_predicted(self->flat));
}

METHOD(predict_spawn) {
    uint32_t handle = tr_flat_predict_spawn(self->flat, args[0].text, args[1].real, args[2].real, args[3].real,
                                            args[4].real, args[5].real, args[6].real, args[7].real, args[8].real);
    tr_variant_from_int(result, handle);
}

METHOD(predicted_spawns) {
    give_output(result, self->flat, tr_flat_predicted_spawns(self->flat));
}

METHOD(spawn_handle) {
    tr_variant_from_int(result, tr_flat_spawn_handle(self->flat, args[0].index));
}

METHOD(level_revision) {
    tr_variant_from_int(result, tr_flat_level_revision(self->flat));
}

METHOD(level_shapes) {
    give_output(result, self->flat, tr_flat_level_shapes(self->flat, args[0].flag));
}

METHOD(mesh_bytes) {
    give_raw_output(result, self->flat, tr_flat_mesh_bytes(self->flat, args[0].text));
}

METHOD(mesh_vertices) {
    give_raw_output(result, self->flat, tr_flat_mesh_vertices(self->flat, args[0].text));
}

METHOD(mesh_indices) {
    give_raw_output(result, self->flat, tr_flat_mesh_indices(self->flat, args[0].text));
}

METHOD(add_mesh) {
    give_status(result, tr_flat_add_mesh(self->flat, args[0].bytes.data, size_of(args[0].bytes)));
}

METHOD(input_names) {
    give_output(result, self->flat, tr_flat_input_names(self->flat));
}

METHOD(take_server_look) {
    give_output(result, self->flat, tr_flat_take_server_look(self->flat));
}

METHOD(set_move) {
    give_status(result, tr_flat_set_move(self->flat, args[0].real, args[1].real));
}

METHOD(set_look) {
    give_status(result, tr_flat_set_look(self->flat, args[0].real, args[1].real));
}

METHOD(set_jump) {
    give_status(result, tr_flat_set_jump(self->flat, args[0].flag));
}

METHOD(set_action) {
    give_status(result, tr_flat_set_action(self->flat, args[0].text, args[1].flag));
}

METHOD(set_axis) {
    give_status(result, tr_flat_set_axis(self->flat, args[0].text, args[1].real));
}

METHOD(set_conditions) {
    give_status(result, tr_flat_set_conditions(self->flat, args[0].real, args[1].real, args[2].real, args[3].index));
}

#define ROW(name, signature) {#name, signature, name}

const tr_godot_method tr_godot_methods[] = {
    ROW(start, "ifb"),
    ROW(poll, ""),
    ROW(leave, ""),
    ROW(error, ""),
    ROW(mint_local_token, "twtt"),
    ROW(give_token, "b"),
    ROW(refuse_token, "t"),
    ROW(send_call, "iibi"),
    ROW(send_reply, "iib"),
    ROW(render_transform, "i"),
    ROW(render_value, "ii"),
    ROW(server_tick, ""),
    ROW(render_tick, ""),
    ROW(stats, ""),
    ROW(predicted, ""),
    ROW(predict_spawn, "trrrrrrrr"),
    ROW(predicted_spawns, ""),
    ROW(spawn_handle, "i"),
    ROW(level_revision, ""),
    ROW(level_shapes, "f"),
    ROW(mesh_bytes, "t"),
    ROW(mesh_vertices, "t"),
    ROW(mesh_indices, "t"),
    ROW(add_mesh, "b"),
    ROW(input_names, ""),
    ROW(take_server_look, ""),
    ROW(set_move, "rr"),
    ROW(set_look, "rr"),
    ROW(set_jump, "f"),
    ROW(set_action, "tf"),
    ROW(set_axis, "tr"),
    ROW(set_conditions, "rrri"),
    {0},
};
