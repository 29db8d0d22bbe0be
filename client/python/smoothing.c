/* Prediction, drawing and the level: methods of a connection. */
#include "client/python/native.h"

#include "base/try.h"
#include "client/bots/steps.h"
#include "client/core/smoothing.h"

static PyObject *plain_vec3(tr_vec3 v) {
    return Py_BuildValue("ddd", (double)v.x, (double)v.y, (double)v.z);
}

static tr_status enable_smoothing(tr_client *client, const char *steps_path, const char *folder, tr_error *error) {
    TR_TRY(tr_client_enable_smoothing(client, NULL, error));
    const tr_custom_step *const *steps = NULL;
    if (*steps_path) TR_TRY(tr_bots_load_steps(steps_path, &steps, error));
    for (const tr_custom_step *const *step = steps; step && *step; step++)
        TR_TRY(tr_client_add_step(client, *step, error));
    return *folder ? tr_client_use_mesh_folder(client, folder, error) : TR_OK;
}

PyObject *tr_py_enable_smoothing(tr_py_connection *self, PyObject *args) {
    const char *steps_path, *folder;
    tr_error error;
    if (!PyArg_ParseTuple(args, "yy", &steps_path, &folder) || !tr_py_client(self)) return NULL;
    if (enable_smoothing(self->client, steps_path, folder, &error) != TR_OK) return tr_py_raise(&error);
    Py_RETURN_NONE;
}

PyObject *tr_py_prediction(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    if (!tr_py_client(self)) return NULL;
    const tr_move_state *state = tr_client_predicted_state(self->client);
    if (!state) Py_RETURN_NONE;
    const tr_smoothing_stats *stats = tr_client_get_smoothing_stats(self->client);
    const char *game_state = tr_client_predicted_game_state(self->client);
    Py_ssize_t size = game_state ? self->client->motion->prediction.predictor.step.state_size : 0;
    return Py_BuildValue("NNNy#KKK", plain_vec3(state->location), plain_vec3(state->velocity),
                         PyBool_FromLong(state->grounded), game_state ? game_state : "", size, stats->predicted_ticks,
                         stats->corrections, stats->mispredictions);
}

PyObject *tr_py_add_mesh(tr_py_connection *self, PyObject *args) {
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "y#", &bytes, &size) || !tr_py_client(self)) return NULL;
    tr_error error;
    tr_mesh *mesh = tr_mesh_from_bytes(bytes, (size_t)size, &error);
    bool is_added = mesh && tr_client_add_mesh(self->client, mesh, &error) == TR_OK;
    PyObject *hash = is_added ? tr_py_text(tr_mesh_hash(mesh)) : tr_py_raise(&error);
    tr_mesh_release(mesh);
    return hash;
}

PyObject *tr_py_mesh(tr_py_connection *self, PyObject *args) {
    const char *hash;
    if (!PyArg_ParseTuple(args, "s", &hash) || !tr_py_client(self)) return NULL;
    const tr_mesh *mesh = tr_client_find_mesh(self->client, hash);
    if (!mesh) Py_RETURN_NONE;
    return Py_BuildValue("y#y#y#", mesh->bytes, (Py_ssize_t)mesh->size, mesh->vertices,
                         (Py_ssize_t)(mesh->vertex_count * sizeof(tr_vec3)), mesh->indices,
                         (Py_ssize_t)(3 * sizeof(uint32_t) * mesh->triangle_count));
}

static PyObject *plain_shape(const tr_collider *drawn, tr_id carrier) {
    const tr_posed_shape *posed = &drawn->posed;
    return Py_BuildValue("N(NNN)NdKzN", plain_vec3(posed->centre), plain_vec3(posed->axes[0]),
                         plain_vec3(posed->axes[1]), plain_vec3(posed->axes[2]), plain_vec3(posed->shape.half_extents),
                         (double)posed->shape.radius, carrier, drawn->mesh ? tr_mesh_hash(drawn->mesh) : NULL,
                         plain_vec3(drawn->mesh ? drawn->mesh_scale : (tr_vec3){1, 1, 1}));
}

PyObject *tr_py_level_shapes(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    PyObject *shapes = tr_py_client(self) ? PyList_New(0) : NULL;
    tr_collider drawn;
    tr_id carrier;
    uint32_t cursor = 0;
    while (shapes && tr_prediction_next_shape(self->client, false, &cursor, &drawn, &carrier)) {
        PyObject *shape = plain_shape(&drawn, carrier);
        if (!shape || PyList_Append(shapes, shape) < 0) Py_CLEAR(shapes);
        Py_XDECREF(shape);
    }
    return shapes;
}

PyObject *tr_py_drawn(tr_py_connection *self, PyObject *args) {
    if (!tr_py_client(self)) return NULL;
    unsigned long long id = tr_client_player(self->client).pawn;
    if (!PyArg_ParseTuple(args, "|K", &id)) return NULL;
    tr_transform place;
    if (!tr_client_render_transform(self->client, tr_client_find(self->client, id), &place)) Py_RETURN_NONE;
    return plain_vec3(place.location);
}

PyObject *tr_py_predict_spawn(tr_py_connection *self, PyObject *args) {
    tr_spawn_prediction launch = TR_SPAWN_PREDICTION_INIT;
    tr_vec3 *at = &launch.location, *velocity = &launch.velocity;
    if (!PyArg_ParseTuple(args, "s(fff)(fff)ff", &launch.class_name, &at->x, &at->y, &at->z, &velocity->x, &velocity->y,
                          &velocity->z, &launch.gravity, &launch.radius) ||
        !tr_py_client(self)) {
        return NULL;
    }
    launch.rotation = tr_rotation_facing(launch.velocity);
    uint32_t handle;
    tr_error error;
    if (tr_client_predict_spawn(self->client, &launch, &handle, &error) != TR_OK) return tr_py_raise(&error);
    return PyLong_FromUnsignedLong(handle);
}

PyObject *tr_py_find_spawn(tr_py_connection *self, PyObject *args) {
    unsigned handle;
    if (!PyArg_ParseTuple(args, "I", &handle) || !tr_py_client(self)) return NULL;
    tr_predicted_spawn spawn;
    uint32_t cursor = 0;
    while (tr_client_next_predicted_spawn(self->client, &cursor, &spawn)) {
        if (spawn.handle == handle) return Py_BuildValue("KN", 0ULL, plain_vec3(spawn.transform.location));
    }
    cursor = 0;
    for (const tr_replica *each = tr_client_next(self->client, &cursor); each;
         each = tr_client_next(self->client, &cursor)) {
        tr_transform place;
        if (tr_client_spawn_handle(self->client, each) != handle ||
            !tr_client_render_transform(self->client, each, &place))
            continue;
        return Py_BuildValue("KN", (unsigned long long)each->id, plain_vec3(place.location));
    }
    Py_RETURN_NONE;
}
