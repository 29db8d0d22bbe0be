/* Drawing and predicted spawns: methods of a connection. */
#include "client/python/native.h"

#include <troupe/smoothing.h>

static PyObject *plain_vec3(tr_vec3 v) {
    return Py_BuildValue("ddd", (double)v.x, (double)v.y, (double)v.z);
}

PyObject *tr_py_enable_smoothing(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    tr_error error;
    if (!tr_py_client(self)) return NULL;
    if (tr_client_enable_smoothing(self->client, NULL, &error) != TR_OK) return tr_py_raise(&error);
    Py_RETURN_NONE;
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
