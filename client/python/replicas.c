/* Finding a connection's replicas, reading them, and calling their RPCs. */
#include "client/python/native.h"

static const tr_replica *find(const tr_py_connection *self, tr_id id) {
    return self->client ? tr_client_find(self->client, id) : NULL;
}

/* Raises if it is not here. */
static const tr_replica *need(tr_py_connection *self, tr_id id) {
    const tr_replica *replica = find(self, id);
    if (!replica && tr_py_client(self)) tr_py_fail(TR_ERR_NOT_FOUND, "%s is not here", tr_id_format(id).text);
    return replica;
}

PyObject *tr_py_class_index(tr_py_connection *self, PyObject *args) {
    unsigned long long id;
    if (!PyArg_ParseTuple(args, "K", &id)) return NULL;
    const tr_replica *replica = find(self, id);
    return replica ? PyLong_FromUnsignedLong(replica->cls->index) : Py_NewRef(Py_None);
}

PyObject *tr_py_owns(tr_py_connection *self, PyObject *args) {
    unsigned long long id;
    if (!PyArg_ParseTuple(args, "K", &id)) return NULL;
    const tr_replica *replica = find(self, id);
    return PyBool_FromLong(replica && tr_replica_is_owned(replica));
}

PyObject *tr_py_read(tr_py_connection *self, PyObject *args) {
    unsigned long long id;
    unsigned index;
    const tr_replica *replica = PyArg_ParseTuple(args, "KI", &id, &index) ? need(self, id) : NULL;
    if (!replica) return NULL;
    if (index >= replica->cls->property_count) return tr_py_fail(TR_ERR_TYPE, "no such property");

    const tr_property *property = replica->cls->properties[index];
    self->users++;
    PyObject *plain = tr_py_plain(property->type, (const char *)replica->object + property->offset);
    self->users--;
    return plain;
}

PyObject *tr_py_locate(tr_py_connection *self, PyObject *args) {
    if (!tr_py_client(self)) return NULL;
    unsigned long long id = tr_client_player(self->client).pawn;
    if (!PyArg_ParseTuple(args, "|K", &id)) return NULL;

    const tr_replica *replica = find(self, id);
    tr_transform place;
    if (!tr_client_locate(self->client, replica, &place)) Py_RETURN_NONE;
    tr_vec3 at = place.location;
    return Py_BuildValue("ddd", (double)at.x, (double)at.y, (double)at.z);
}

typedef struct match {
    tr_id id;
    float distance;
} match;

static int nearest_first(const void *a, const void *b) {
    const match *first = a, *second = b;
    if (first->distance != second->distance) return first->distance < second->distance ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

static PyObject *id_of_match(const void *matches, uint32_t index) {
    return PyLong_FromUnsignedLongLong(((const match *)matches)[index].id);
}

/* The ids of a class's replicas: all of them in order, or, given a centre, those within reach by distance. */
static PyObject *search(tr_py_connection *self, const char *class_name, const tr_vec3 *centre, float reach) {
    if (!tr_py_client(self)) return NULL;
    const tr_registry *types = tr_client_types(self->client);
    const tr_class *cls = types ? tr_registry_find_class(types, class_name) : NULL;
    if (!cls) return PyTuple_New(0);

    TR_VECTOR(match) found = {0};
    uint32_t cursor = 0;
    for (const tr_replica *replica; (replica = tr_client_next(self->client, &cursor));) {
        tr_transform place = {0};
        if (!tr_class_is(replica->cls, cls) || (centre && !tr_client_locate(self->client, replica, &place))) continue;
        float distance = centre ? tr_vec3_distance(place.location, *centre) : 0;
        if (distance <= reach) tr_vector_push(&found, (match){replica->id, distance});
    }
    if (found.items) qsort(found.items, found.count, sizeof *found.items, nearest_first);
    PyObject *ids = tr_py_tuple(found.count, id_of_match, found.items);
    tr_vector_free(&found);
    return ids;
}

PyObject *tr_py_find_all(tr_py_connection *self, PyObject *args) {
    const char *class_name;
    return PyArg_ParseTuple(args, "s", &class_name) ? search(self, class_name, NULL, 0) : NULL;
}

PyObject *tr_py_find_near(tr_py_connection *self, PyObject *args) {
    const char *class_name;
    tr_vec3 centre;
    float reach;
    if (!PyArg_ParseTuple(args, "s(fff)f", &class_name, &centre.x, &centre.y, &centre.z, &reach)) return NULL;
    return search(self, class_name, &centre, reach);
}

typedef struct awaited {
    PyObject *callback;
    const tr_type *type;
    tr_bot *bot;
    uint64_t called_ns;
} awaited;

static void awaited_free(awaited *reply) {
    Py_DECREF(reply->callback);
    free(reply);
}

static void on_reply(void *user, tr_status status, const void *result) {
    awaited *reply = user;
    if (reply->bot) tr_bot_count_call(reply->bot, status, tr_client_now_ns() - reply->called_ns);
    PyObject *plain = result ? tr_py_plain(reply->type, result) : Py_NewRef(Py_None);
    tr_py_check_result(PyObject_CallFunction(reply->callback, "sN", tr_status_name(status), plain));
    awaited_free(reply);
}

static tr_status send_frame(tr_py_connection *self, const tr_replica *replica, const tr_frame *frame,
                            PyObject *callback, tr_error *error) {
    const tr_property *result = frame->function->result;
    awaited *reply = result ? tr_alloc(1, sizeof *reply) : NULL;
    if (reply) *reply = (awaited){Py_NewRef(callback), result->type, self->bot, tr_client_now_ns()};

    tr_reply to = {reply ? on_reply : NULL, reply};
    tr_status status = tr_client_call(self->client, replica, frame->function, frame->args, to, error);
    if (self->bot && (status || !reply)) tr_bot_count_call(self->bot, status, 0);
    if (self->bot) tr_bot_wake(self->bot);
    if (status && reply) awaited_free(reply);
    return status;
}

PyObject *tr_py_call(tr_py_connection *self, PyObject *args) {
    unsigned long long id;
    const char *name;
    PyObject *arguments, *callback;
    if (!PyArg_ParseTuple(args, "KsO!O", &id, &name, &PyTuple_Type, &arguments, &callback)) return NULL;
    const tr_replica *replica = need(self, id);
    if (!replica) return NULL;
    const tr_function *function = tr_class_find_function(replica->cls, name);
    if (!function) return tr_py_fail(TR_ERR_DENIED, "the server's %s has no RPC %s", replica->cls->name, name);

    tr_error error;
    tr_frame frame;
    self->users++;
    tr_status status = tr_frame_init(&frame, function, NULL, &error);
    if (!status) status = tr_py_fill_frame(tr_client_types(self->client), &frame, arguments, &error);
    if (!status) status = send_frame(self, replica, &frame, callback, &error);
    tr_frame_destroy(&frame);
    self->users--;
    return status ? tr_py_raise(&error) : Py_NewRef(Py_None);
}
