/* The extension's entry point, and the functions that need no connection. */
#include "client/python/native.h"

#include <dlfcn.h>

PyObject *tr_py_raise(const tr_error *error) {
    PyObject *errors = PyImport_ImportModule("troupe.errors");
    if (!errors) return NULL;

    PyObject *exception =
        PyObject_CallMethod(errors, "for_status", "sN", tr_status_name(error->status), tr_py_text(error->message));
    if (exception) PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_XDECREF(exception);
    Py_DECREF(errors);
    return NULL;
}

PyObject *tr_py_fail(tr_status status, const char *format, ...) {
    tr_error error = {.status = status};
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    return tr_py_raise(&error);
}

static PyObject *core(PyObject *module, PyObject *unused) {
    (void)module, (void)unused;
    return tr_py_handle(tr_registry_core(), TR_PY_REGISTRY, NULL);
}

/* Only the server's library can load a game, so that is opened here and not linked: a plain client needs none of it. */
static PyObject *open_game(PyObject *module, PyObject *args) {
    (void)module;
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path)) return NULL;

    tr_error error;
    void *server = dlopen("libtroupe.so." TR_SOVERSION, RTLD_NOW | RTLD_LOCAL);
    const tr_registry *(*open_types)(const char *, tr_error *) = server ? dlsym(server, "tr_game_open_types") : NULL;
    if (!open_types) {
        tr_fail(&error, TR_ERR_NOT_FOUND, "loading a game needs Troupe's server library: %s", dlerror());
        return tr_py_raise(&error);
    }
    const tr_registry *registry = open_types(path, &error);
    return registry ? tr_py_handle(registry, TR_PY_REGISTRY, NULL) : tr_py_raise(&error);
}

static PyObject *local_token(PyObject *module, PyObject *args) {
    (void)module;
    tr_local_token_options options = TR_LOCAL_TOKEN_OPTIONS_INIT;
    unsigned long long client_id;
    if (!PyArg_ParseTuple(args, "yKzz", &options.data_dir, &client_id, &options.name, &options.world)) return NULL;
    options.client_id = client_id;

    tr_error error;
    tr_string token = {0};
    PyObject *text = tr_local_token_mint(&options, &token, &error) ? tr_py_raise(&error) : tr_py_text(token.data);
    tr_string_free(&token);
    return text;
}

static PyMethodDef functions[] = {
    {"core", core, METH_NOARGS, NULL},
    {"open_game", open_game, METH_VARARGS, NULL},
    {"describe", tr_py_describe, METH_O, NULL},
    {"check", tr_py_check, METH_VARARGS, NULL},
    {"invoke", tr_py_invoke, METH_VARARGS, NULL},
    {"local_token", local_token, METH_VARARGS, NULL},
    {"connect", tr_py_connect, METH_VARARGS, NULL},
    {"run_bots", tr_py_run_bots, METH_VARARGS, NULL},
    {0},
};

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "troupe._native", .m_size = -1,
                                     .m_methods = functions};
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddObjectRef(module, "Connection", tr_py_connection_class()) ||
                   PyModule_AddStringConstant(module, "version", TR_VERSION))) {
        Py_CLEAR(module);
    }
    return module;
}
