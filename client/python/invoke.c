/* Checking a value against its type, and running a function of a loaded game in this process. */
#include "client/python/native.h"

#include <setjmp.h>
#include <signal.h>

PyObject *tr_py_check(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *type_handle, *bounds_handle, *plain;
    const char *label;
    if (!PyArg_ParseTuple(args, "OOsO", &type_handle, &bounds_handle, &label, &plain)) return NULL;
    const tr_type *type = PyCapsule_GetPointer(type_handle, TR_PY_TYPE);
    if (!type) return NULL;
    const tr_property *bounds = bounds_handle == Py_None ? NULL : PyCapsule_GetPointer(bounds_handle, TR_PY_PROPERTY);
    if (PyErr_Occurred()) return NULL;
    if (type->flags & TR_TYPE_WILDCARD) return tr_py_fail(TR_ERR_TYPE, "%s has no values", type->name);

    tr_property property = bounds ? *bounds : (tr_property){0};
    property.name = label;
    property.type = type;
    tr_error error;
    void *value = tr_py_scratch(type);
    tr_status status = tr_py_fill(PyCapsule_GetContext(type_handle), &property, value, plain, &error);
    if (!status) status = tr_property_check(&property, value, &error);
    PyObject *stored = status ? tr_py_raise(&error) : tr_py_plain(type, value);
    tr_py_scratch_free(type, value);
    return stored;
}

/* An integer division by zero traps, and any script can ask a game's "/" for one. The interpreter's lock keeps these
 * to one thread. */
static sigjmp_buf before_division;

static void on_division_trap(int signal_number) {
    siglongjmp(before_division, signal_number);
}

/* False, with an exception, if the call failed. */
static bool run_guarded(tr_call *call) {
    struct sigaction guard = {.sa_handler = on_division_trap, .sa_flags = SA_NODEFER}, usual;
    sigaction(SIGFPE, &guard, &usual);
    if (sigsetjmp(before_division, 0)) {
        sigaction(SIGFPE, &usual, NULL);
        PyErr_Format(PyExc_ZeroDivisionError, "%s.%s divided by zero, or its quotient overflowed",
                     call->function->scope, call->function->name);
        return false;
    }
    tr_status status = tr_call_run(call);
    sigaction(SIGFPE, &usual, NULL);
    if (status) tr_py_fail(status, "%s", call->error->message);
    return status == TR_OK;
}

static bool is_of_a_world(const tr_class *cls) {
    for (; cls; cls = cls->parent) {
        if (strcmp(cls->name, "tr_actor") == 0 || strcmp(cls->name, "tr_component") == 0) return true;
    }
    return false;
}

/* There is no world here, so nothing may run that would reach for one through self or an argument. */
static tr_status check_runnable(const tr_function *function, const tr_class *cls, tr_error *error) {
    bool needs_world = is_of_a_world(cls) || function->flags & TR_FUNCTION_RPC;
    for (uint32_t i = 0; i < function->param_count; i++)
        needs_world |= function->params[i]->type->flags & TR_TYPE_HAS_REFS;
    if (!needs_world) return TR_OK;
    return tr_fail(error, TR_ERR_STATE, "%s.%s needs a world, so it runs only in a server", function->scope,
                   function->name);
}

static tr_status fill_object(const tr_registry *registry, tr_object *object, PyObject *values, tr_error *error) {
    const tr_class *cls = object->cls;
    if (PyTuple_Size(values) != cls->property_count) return tr_fail(error, TR_ERR_TYPE, "that is no %s", cls->name);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (property->type->flags & TR_TYPE_HAS_REFS) continue;
        tr_status status =
            tr_py_fill(registry, property, (char *)object + property->offset, PyTuple_GetItem(values, i), error);
        if (status) return status;
    }
    return TR_OK;
}

static PyObject *property_of(const void *object, uint32_t index) {
    const tr_property *property = ((const tr_object *)object)->cls->properties[index];
    return tr_py_plain(property->type, (const char *)object + property->offset);
}

/* The result, the arguments and self's properties, as the call left them. */
static PyObject *outcome_of(const tr_frame *frame, const tr_object *self) {
    const tr_function *function = frame->function;
    bool writes = false;
    for (uint32_t i = 0; i < function->param_count; i++)
        writes |= function->params[i]->flags & (TR_PARAM_OUT | TR_PARAM_REF);
    return Py_BuildValue("NNN", frame->result ? tr_py_plain(function->result->type, frame->result) : Py_NewRef(Py_None),
                         tr_py_plain_each(function->params, writes ? function->param_count : 0, frame->args),
                         tr_py_tuple(self ? self->cls->property_count : 0, property_of, self));
}

static PyObject *run(const tr_registry *registry, const tr_function *function, PyObject *args, tr_object *self) {
    tr_error error = {.message = "the function failed"};
    tr_frame frame;
    PyObject *outcome = NULL;
    if (tr_frame_init(&frame, function, NULL, &error) || tr_py_fill_frame(registry, &frame, args, &error)) {
        tr_py_raise(&error);
    } else {
        tr_call call = tr_frame_call(&frame, self, NULL, &error);
        if (run_guarded(&call)) outcome = outcome_of(&frame, self);
    }
    tr_frame_destroy(&frame);
    return outcome;
}

PyObject *tr_py_invoke(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *handle, *arguments, *class_handle = NULL, *values = NULL;
    if (!PyArg_ParseTuple(args, "OO!|OO!", &handle, &PyTuple_Type, &arguments, &class_handle, &PyTuple_Type, &values)) {
        return NULL;
    }
    const tr_function *function = PyCapsule_GetPointer(handle, TR_PY_FUNCTION);
    const tr_class *cls = function && values ? PyCapsule_GetPointer(class_handle, TR_PY_CLASS) : NULL;
    if (!function || (values && !cls)) return NULL;

    tr_error error;
    const tr_registry *registry = PyCapsule_GetContext(handle);
    if (check_runnable(function, cls, &error)) return tr_py_raise(&error);
    if (!cls) return run(registry, function, arguments, NULL);

    tr_heap *heap = tr_heap_create(NULL);
    tr_object *self = tr_object_create(heap, cls, (tr_ref){0}, (tr_name){0});
    PyObject *outcome =
        fill_object(registry, self, values, &error) ? tr_py_raise(&error) : run(registry, function, arguments, self);
    tr_heap_destroy(heap);
    return outcome;
}
