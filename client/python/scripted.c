/* The behaviour that hands the bots of `troupe bots` to a troupe.runner.Runner. */
#include "client/python/native.h"

#include "base/console.h"

enum { ARGS_MAX = 1024 };

static tr_status begin(void *runner, const tr_bots_options *options, tr_error *error) {
    (void)options, (void)error;
    PyOS_AfterFork_Child();
    tr_py_check_result(PyObject_CallMethod(runner, "begin", NULL));
    return TR_OK;
}

static tr_client *create(void *runner, tr_bot *bot, tr_client_options *options, tr_error *error) {
    tr_py_connection *self = tr_py_connection_create(Py_None);
    PyObject *listener =
        self ? PyObject_CallMethod(runner, "add_bot", "OIK", self, bot->number, tr_random_next(&bot->random)) : NULL;
    if (!listener) {
        tr_py_check_result(NULL);
        Py_XDECREF((PyObject *)self);
        tr_fail(error, TR_ERR_STATE, "Python could not make a bot");
        return NULL;
    }
    Py_DECREF(self->listener);
    self->listener = listener;
    tr_py_listen(self, options);
    tr_client *client = self->client = tr_bot_create_client(bot, options, error);
    self->bot = client ? bot : NULL;
    bot->user = self;
    if (!client) Py_DECREF(&self->base);
    return client;
}

static void stop(void *runner, tr_bot *bot) {
    tr_py_connection *self = bot->user;
    tr_py_check_result(PyObject_CallMethod(runner, "remove_bot", "I", bot->number));
    tr_py_connection_detach(self);
    Py_DECREF(&self->base);
}

static void step(void *runner, uint64_t now_ns) {
    (void)now_ns;
    tr_py_check_result(PyObject_CallMethod(runner, "step", NULL));
}

static void end(void *runner) {
    tr_py_check_result(PyObject_CallMethod(runner, "end", NULL));
}

/* Only the workers run Python from here on, and each is a fork of this moment. */
static PyObject *run(const tr_bots_options *options, PyObject *make_runner) {
    if (!options->script) return PyLong_FromLong(tr_usage_fail("bots", "--script is required"));
    PyObject *runner = PyObject_CallFunction(make_runner, "yy", options->script, options->data_dir);
    if (!runner) return NULL;

    const tr_behaviour behaviour = {runner, begin, create, NULL, stop, step, end};
    PyOS_BeforeFork();
    int status = tr_bots_run(options, &behaviour);
    PyOS_AfterFork_Parent();
    Py_DECREF(runner);
    return PyLong_FromLong(status);
}

PyObject *tr_py_run_bots(PyObject *module, PyObject *args) {
    (void)module;
    static bool running;
    PyObject *words, *make_runner;
    if (!PyArg_ParseTuple(args, "O!O", &PyTuple_Type, &words, &make_runner)) return NULL;
    if (running) return tr_py_fail(TR_ERR_STATE, "bots are running in this process already");
    if (PyTuple_Size(words) > ARGS_MAX) return tr_py_fail(TR_ERR_LIMIT, "more than %d arguments", ARGS_MAX);

    char *argv[ARGS_MAX + 2] = {"bots"};
    int argc = 1;
    for (; argc <= PyTuple_Size(words); argc++) {
        if (!(argv[argc] = PyBytes_AsString(PyTuple_GetItem(words, argc - 1)))) return NULL;
    }
    tr_bots_options options;
    int status = tr_bots_parse(&options, argc, argv);
    if (status != TR_FLAGS_PARSED) return PyLong_FromLong(status);

    running = true;
    PyObject *outcome = run(&options, make_runner);
    running = false;
    return outcome;
}
