/* A client as a Python object: its life, its input and its figures. */
#include "client/python/native.h"

#include <troupe/smoothing.h>

#include "client/core/tooling.h"
#include "replication/schema.h"

static PyObject *connection_class;

tr_client *tr_py_client(tr_py_connection *self) {
    if (!self->client) tr_py_fail(TR_ERR_CLOSED, "the client is closed");
    return self->client;
}

tr_py_connection *tr_py_connection_create(PyObject *listener) {
    tr_py_connection *self = (tr_py_connection *)PyType_GenericAlloc((PyTypeObject *)connection_class, 0);
    if (self) self->listener = Py_NewRef(listener);
    return self;
}

void tr_py_connection_detach(tr_py_connection *self) {
    self->client = NULL;
    self->bot = NULL;
    Py_CLEAR(self->listener);
}

/* The replies that fail run Python code, which must not meet an exception that is on its way up. */
static void deallocate(tr_py_connection *self) {
    PyObject *type, *value, *traceback;
    PyObject_GC_UnTrack(self);
    PyErr_Fetch(&type, &value, &traceback);
    tr_client_destroy(self->client);
    Py_XDECREF(self->listener);
    PyErr_Restore(type, value, traceback);
    PyObject_GC_Del(self);
    Py_DECREF(connection_class);
}

PyObject *tr_py_connect(PyObject *module, PyObject *args) {
    (void)module;
    tr_client_options options = TR_CLIENT_OPTIONS_INIT;
    tr_link_conditions *link = &options.conditions;
    PyObject *listener;
    const char *token;
    Py_ssize_t token_size;
    int rejoins;
    if (!PyArg_ParseTuple(args, "Oy#p(fffI)", &listener, &token, &token_size, &rejoins, &link->loss_percent,
                          &link->latency_ms, &link->jitter_ms, &link->seed)) {
        return NULL;
    }
    tr_py_connection *self = tr_py_connection_create(listener);
    if (!self) return NULL;

    options.token = token;
    options.token_size = (size_t)token_size;
    options.token_source = rejoins ? tr_py_ask_for_token : NULL;
    tr_py_listen(self, &options);
    tr_error error;
    if ((self->client = tr_client_create(&options, &error))) return &self->base;
    Py_DECREF(&self->base);
    return tr_py_raise(&error);
}

static PyObject *poll_client(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    if (!tr_py_client(self)) return NULL;
    if (!self->bot && !self->users) {
        self->users++;
        tr_client_poll(self->client);
        self->users--;
    }
    return Py_BuildValue("id", tr_client_fd(self->client), (double)tr_client_deadline_ns(self->client) / 1e9);
}

static PyObject *leave(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    if (self->bot) {
        tr_bot_finish(self->bot);
    } else if (self->client) {
        tr_client_close(self->client);
    }
    Py_RETURN_NONE;
}

static PyObject *fail(tr_py_connection *self, PyObject *args) {
    const char *text;
    if (!PyArg_ParseTuple(args, "s", &text)) return NULL;
    if (self->bot) tr_bot_fail(self->bot, "%s", text);
    Py_RETURN_NONE;
}

/* Never released: Python makes its classes once for each schema, and keeps them. */
static PyObject *keep_schema(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    if (!tr_py_client(self)) return NULL;
    if (!tr_client_schema(self->client)) return tr_py_fail(TR_ERR_STATE, "the server has not sent its schema");
    return tr_py_handle(tr_schema_registry(tr_schema_retain(tr_client_schema(self->client))), TR_PY_REGISTRY, NULL);
}

static PyObject *player(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    if (!tr_py_client(self)) return NULL;
    tr_player_ids ids = tr_client_player(self->client);
    return Py_BuildValue("KKKK", ids.pawn, ids.controller, ids.player_state, ids.game_state);
}

static PyObject *stats(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    if (!tr_py_client(self)) return NULL;
    tr_client_stats now = *tr_client_get_stats(self->client);
    const tr_smoothing_stats *smoothing = tr_client_get_smoothing_stats(self->client);
    return Py_BuildValue("KKIddKKKIIKK", tr_client_id(self->client), now.tick, now.tick_hz, (double)now.rtt_ns / 1e6,
                         (double)now.loss, now.bytes_received, now.bytes_sent, now.updates, now.replicas, now.rejoins,
                         smoothing->predicted_ticks, smoothing->corrections);
}

/* Changes the input with `apply`, which gets two finite numbers. */
static PyObject *change_input(tr_py_connection *self, PyObject *args, void (*apply)(tr_input *, float, float)) {
    float first, second;
    if (!PyArg_ParseTuple(args, "ff", &first, &second) || !tr_py_client(self)) return NULL;
    if (!isfinite(first) || !isfinite(second)) return tr_py_fail(TR_ERR_RANGE, "input must be finite");

    tr_input input = tr_client_get_input(self->client);
    apply(&input, first, second);
    tr_client_set_input(self->client, &input);
    Py_RETURN_NONE;
}

static void apply_move(tr_input *input, float x, float y) {
    tr_input_set_move(input, tr_vec3_make(x, y, 0));
}

static void apply_look(tr_input *input, float yaw, float pitch) {
    tr_input_set_look(input, (tr_rotation){.pitch = pitch, .yaw = yaw});
}

static PyObject *set_move(tr_py_connection *self, PyObject *args) {
    return change_input(self, args, apply_move);
}

static PyObject *set_look(tr_py_connection *self, PyObject *args) {
    return change_input(self, args, apply_look);
}

static PyObject *jump(tr_py_connection *self, PyObject *unused) {
    (void)unused;
    if (!tr_py_client(self)) return NULL;
    tr_input released = tr_client_get_input(self->client), pressed = released;
    pressed.jump = true;
    tr_client_set_input(self->client, &pressed);
    tr_client_set_input(self->client, &released);
    Py_RETURN_NONE;
}

static PyObject *input_outcome(tr_status status, const tr_error *error) {
    if (status == TR_OK) Py_RETURN_NONE;
    return tr_py_fail(status == TR_ERR_NOT_FOUND ? TR_ERR_RANGE : status, "%s", error->message);
}

static PyObject *set_action(tr_py_connection *self, PyObject *args) {
    const char *name;
    int held;
    tr_error error;
    if (!PyArg_ParseTuple(args, "sp", &name, &held) || !tr_py_client(self)) return NULL;
    return input_outcome(tr_client_set_action(self->client, name, held, &error), &error);
}

static PyObject *set_axis(tr_py_connection *self, PyObject *args) {
    const char *name;
    float value;
    tr_error error;
    if (!PyArg_ParseTuple(args, "sf", &name, &value) || !tr_py_client(self)) return NULL;
    if (!(fabsf(value) <= 1)) return tr_py_fail(TR_ERR_RANGE, "%s is %g; expected -1 to 1", name, value);
    return input_outcome(tr_client_set_axis(self->client, name, value, &error), &error);
}

#define METHOD(name, function, flags) {name, (PyCFunction)(function), flags, NULL}

static PyMethodDef methods[] = {
    METHOD("poll", poll_client, METH_NOARGS),
    METHOD("leave", leave, METH_NOARGS),
    METHOD("fail", fail, METH_VARARGS),
    METHOD("keep_schema", keep_schema, METH_NOARGS),
    METHOD("player", player, METH_NOARGS),
    METHOD("stats", stats, METH_NOARGS),
    METHOD("hear", tr_py_hear, METH_VARARGS),
    METHOD("set_move", set_move, METH_VARARGS),
    METHOD("set_look", set_look, METH_VARARGS),
    METHOD("jump", jump, METH_NOARGS),
    METHOD("set_action", set_action, METH_VARARGS),
    METHOD("set_axis", set_axis, METH_VARARGS),
    METHOD("class_index", tr_py_class_index, METH_VARARGS),
    METHOD("owns", tr_py_owns, METH_VARARGS),
    METHOD("read", tr_py_read, METH_VARARGS),
    METHOD("locate", tr_py_locate, METH_VARARGS),
    METHOD("enable_smoothing", tr_py_enable_smoothing, METH_VARARGS),
    METHOD("prediction", tr_py_prediction, METH_NOARGS),
    METHOD("add_mesh", tr_py_add_mesh, METH_VARARGS),
    METHOD("mesh", tr_py_mesh, METH_VARARGS),
    METHOD("level_shapes", tr_py_level_shapes, METH_NOARGS),
    METHOD("drawn", tr_py_drawn, METH_VARARGS),
    METHOD("predict_spawn", tr_py_predict_spawn, METH_VARARGS),
    METHOD("find_spawn", tr_py_find_spawn, METH_VARARGS),
    METHOD("find_all", tr_py_find_all, METH_VARARGS),
    METHOD("find_near", tr_py_find_near, METH_VARARGS),
    METHOD("call", tr_py_call, METH_VARARGS),
    {0},
};

/* A connection and its listener refer to each other. The collector breaks that on the listener's side. */
static int traverse(tr_py_connection *self, visitproc visit, void *arg) {
    Py_VISIT(self->listener);
    Py_VISIT(connection_class);
    return 0;
}

PyObject *tr_py_connection_class(void) {
    static PyType_Slot slots[] = {
        {Py_tp_dealloc, (void *)deallocate}, {Py_tp_traverse, (void *)traverse}, {Py_tp_methods, methods}, {0}};
    static PyType_Spec spec = {
        "troupe._native.Connection", sizeof(tr_py_connection), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    if (!connection_class) connection_class = PyType_FromSpec(&spec);
    return connection_class;
}
