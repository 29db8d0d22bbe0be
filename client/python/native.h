/* troupe._native: the C half of the Python package. troupe/_native.pyi describes it.
 *
 * Only copies cross, as plain values: numbers, text and tuples. Replicas go by id, and the descriptors that Python
 * holds last as long as the process, so nothing that a script keeps can dangle. */
#pragma once

#define PY_SSIZE_T_CLEAN
#define Py_LIMITED_API 0x030B0000
#include <Python.h>

/* In the headers of 3.12 and early 3.13 it takes no reference, which 3.11 needs. */
#undef Py_RETURN_NONE
#define Py_RETURN_NONE return Py_NewRef(Py_None)

#include "base/memory.h"
#include "client/bots/bots.h"

/* The names of the capsules that hold descriptors. */
#define TR_PY_REGISTRY "troupe.registry"
#define TR_PY_TYPE "troupe.type"
#define TR_PY_PROPERTY "troupe.property"
#define TR_PY_FUNCTION "troupe.function"
#define TR_PY_CLASS "troupe.class"

/* module.c. Both raise what troupe.errors chooses for the status, and return NULL. */
PyObject *tr_py_raise(const tr_error *error);
PyObject *tr_py_fail(tr_status status, const char *format, ...) TR_PRINTF(2, 3);

/* values.c */
PyObject *tr_py_text(const char *text);
/* A tuple of what `item` gives for each index. */
PyObject *tr_py_tuple(uint32_t count, PyObject *(*item)(const void *source, uint32_t index), const void *source);
PyObject *tr_py_plain(const tr_type *type, const void *value);
/* A tuple of the values at `addresses`, one for each property. */
PyObject *tr_py_plain_each(const tr_property *const *properties, uint32_t count, void *const *addresses);
/* Fills a valid value, and runs no Python code. The registry finds the classes that class references name. */
tr_status tr_py_fill(const tr_registry *registry, const tr_property *property, void *value, PyObject *plain,
                     tr_error *error);
/* From a tuple with an item for each parameter. Those of outputs are ignored. */
tr_status tr_py_fill_frame(const tr_registry *registry, tr_frame *frame, PyObject *args, tr_error *error);
/* Whether the function only writes it. */
bool tr_py_is_output(const tr_property *param);
/* A value of the type, at its defaults. */
void *tr_py_scratch(const tr_type *type);
void tr_py_scratch_free(const tr_type *type, void *value);

/* describe.c */
PyObject *tr_py_handle(const void *descriptor, const char *kind, const tr_registry *registry);
PyObject *tr_py_describe(PyObject *module, PyObject *handle);

/* invoke.c */
PyObject *tr_py_check(PyObject *module, PyObject *args);
PyObject *tr_py_invoke(PyObject *module, PyObject *args);

/* connection.c */
typedef struct tr_py_connection {
    PyObject base;
    tr_client *client;  /* NULL once it is gone */
    tr_bot *bot;        /* set if a worker owns and polls the client */
    PyObject *listener; /* a troupe.session.Session */
    uint32_t users; /* C frames that point into the client. Python code can run under them, so they hold off polls */
    bool hears_spawns, hears_removals, hears_calls;
} tr_py_connection;

/* Returns the class, which is also kept for tr_py_connection_create. */
PyObject *tr_py_connection_class(void);
/* Without a client yet. */
tr_py_connection *tr_py_connection_create(PyObject *listener);
/* Lets go of the client, which it does not destroy, and of the listener. */
void tr_py_connection_detach(tr_py_connection *self);
/* NULL, with an exception, if the client is gone. */
tr_client *tr_py_client(tr_py_connection *self);
PyObject *tr_py_connect(PyObject *module, PyObject *args);

/* replicas.c: methods of a connection. */
PyObject *tr_py_class_index(tr_py_connection *self, PyObject *args);
PyObject *tr_py_owns(tr_py_connection *self, PyObject *args);
PyObject *tr_py_read(tr_py_connection *self, PyObject *args);
PyObject *tr_py_locate(tr_py_connection *self, PyObject *args);
PyObject *tr_py_find_all(tr_py_connection *self, PyObject *args);
PyObject *tr_py_find_near(tr_py_connection *self, PyObject *args);
PyObject *tr_py_call(tr_py_connection *self, PyObject *args);

/* smoothing.c: methods of a connection. */
PyObject *tr_py_enable_smoothing(tr_py_connection *self, PyObject *args);
PyObject *tr_py_prediction(tr_py_connection *self, PyObject *unused);
PyObject *tr_py_add_mesh(tr_py_connection *self, PyObject *args);
PyObject *tr_py_mesh(tr_py_connection *self, PyObject *args);
PyObject *tr_py_level_shapes(tr_py_connection *self, PyObject *unused);
PyObject *tr_py_drawn(tr_py_connection *self, PyObject *args);
PyObject *tr_py_predict_spawn(tr_py_connection *self, PyObject *args);
PyObject *tr_py_find_spawn(tr_py_connection *self, PyObject *args);

/* listener.c */
/* Makes the client of these options report to the connection's listener. */
void tr_py_listen(tr_py_connection *self, tr_client_options *options);
PyObject *tr_py_hear(tr_py_connection *self, PyObject *args);
tr_status tr_py_ask_for_token(void *connection, tr_string *token, tr_error *error);
/* Drops the result of a call into Python from C that has no caller to raise to. An exception is printed. */
void tr_py_check_result(PyObject *result);

/* scripted.c */
PyObject *tr_py_run_bots(PyObject *module, PyObject *args);
