/* Passes a client's events to its Python listener. Those that nobody has subscribed to never leave C. */
#include "client/python/native.h"

#include "client/core/tooling.h"
#include "replication/schema.h"

void tr_py_check_result(PyObject *result) {
    if (!result) PyErr_WriteUnraisable(NULL);
    Py_XDECREF(result);
}

static void on_state(void *user, tr_client *client, tr_client_state state) {
    const tr_py_connection *self = user;
    tr_py_check_result(PyObject_CallMethod(self->listener, "state_changed", "sN", tr_client_state_name(state),
                                           tr_py_text(tr_client_close_reason(client))));
}

static void on_schema(void *user, tr_client *client, const tr_registry *types) {
    (void)types;
    const tr_py_connection *self = user;
    tr_py_check_result(PyObject_CallMethod(self->listener, "schema_arrived", "y#",
                                           tr_schema_hash(tr_client_schema(client)), (Py_ssize_t)TR_SCHEMA_HASH_SIZE));
}

static void on_spawn(void *user, tr_client *client, tr_replica *replica) {
    (void)client;
    const tr_py_connection *self = user;
    if (self->hears_spawns)
        tr_py_check_result(PyObject_CallMethod(self->listener, "spawned", "KI", replica->id, replica->cls->index));
}

static PyObject *change_at(const void *changes, uint32_t index) {
    const tr_change *change = (const tr_change *)changes + index;
    return Py_BuildValue("IN", change->property->index, tr_py_plain(change->property->type, change->old_value));
}

static void on_update(void *user, tr_client *client, tr_replica *replica, const tr_change *changes, uint32_t count) {
    (void)client;
    const tr_py_connection *self = user;
    tr_py_check_result(PyObject_CallMethod(self->listener, "updated", "KIN", replica->id, replica->cls->index,
                                           tr_py_tuple(count, change_at, changes)));
}

static void on_remove(void *user, tr_client *client, tr_replica *replica, tr_removal reason) {
    (void)client;
    const tr_py_connection *self = user;
    if (!self->hears_removals) return;
    tr_py_check_result(PyObject_CallMethod(self->listener, "removed", "KIs", replica->id, replica->cls->index,
                                           tr_removal_name(reason)));
}

/* The listener gives a tuple of one answer, or None if it has none. */
static tr_status on_call(void *user, tr_client *client, tr_replica *replica, tr_call *call) {
    const tr_py_connection *self = user;
    const tr_function *function = call->function;
    tr_status status = function->result ? TR_ERR_NOT_FOUND : TR_OK;
    if (!self->hears_calls) return status;

    PyObject *answer =
        PyObject_CallMethod(self->listener, "called", "KIsN", replica->id, replica->cls->index, function->name,
                            tr_py_plain_each(function->params, function->param_count, call->args));
    if (function->result && answer && PyTuple_Check(answer) && PyTuple_Size(answer) == 1) {
        status = tr_py_fill(tr_client_types(client), function->result, call->result, PyTuple_GetItem(answer, 0),
                            call->error);
    }
    tr_py_check_result(answer);
    return status;
}

void tr_py_listen(tr_py_connection *self, tr_client_options *options) {
    static const tr_client_events events = {.struct_size = sizeof events,
                                            .on_state = on_state,
                                            .on_schema = on_schema,
                                            .on_spawn = on_spawn,
                                            .on_remove = on_remove,
                                            .on_call = on_call};
    options->events = &events;
    options->user = self;
}

PyObject *tr_py_hear(tr_py_connection *self, PyObject *args) {
    int spawns, updates, removals, calls;
    if (!PyArg_ParseTuple(args, "pppp", &spawns, &updates, &removals, &calls)) return NULL;
    self->hears_spawns = spawns;
    self->hears_removals = removals;
    self->hears_calls = calls;
    if (self->client) tr_client_set_on_update(self->client, updates ? on_update : NULL);
    Py_RETURN_NONE;
}

tr_status tr_py_ask_for_token(void *connection, tr_string *token, tr_error *error) {
    const tr_py_connection *self = connection;
    PyObject *given = PyObject_CallMethod(self->listener, "new_token", NULL);
    char *bytes;
    Py_ssize_t size;
    bool got = given && PyBytes_AsStringAndSize(given, &bytes, &size) == 0;
    if (got) tr_string_set_bytes(token, bytes, (size_t)size);
    Py_XDECREF(given);
    PyErr_Clear();
    return got ? TR_OK : tr_fail(error, TR_ERR_IO, "could not get a new token");
}
