/* Reflected values to and from plain ones. A struct, an array and a set are tuples, a map is a tuple of pairs, an enum
 * is its number, a reference is an id, and a class is its name. Delegates do not cross: they are None. */
#include "client/python/native.h"

#include <float.h>
#include <inttypes.h>

#include "base/error_path.h"

enum { DEPTH_MAX = 100 };

typedef struct typed {
    const tr_type *type;
    const void *value;
} typed;

static PyObject *decode(const char *bytes, size_t length) {
    return PyUnicode_DecodeUTF8(bytes, (Py_ssize_t)length, "replace");
}

PyObject *tr_py_text(const char *text) {
    return text ? decode(text, strlen(text)) : Py_NewRef(Py_None);
}

PyObject *tr_py_tuple(uint32_t count, PyObject *(*item)(const void *source, uint32_t index), const void *source) {
    PyObject *tuple = PyTuple_New(count);
    for (uint32_t i = 0; tuple && i < count; i++) {
        PyObject *made = item(source, i);
        if (!made || PyTuple_SetItem(tuple, i, made)) Py_CLEAR(tuple);
    }
    return tuple;
}

static PyObject *part_of(const void *source, uint32_t index) {
    const tr_type *type = ((const typed *)source)->type;
    const void *value = ((const typed *)source)->value;
    if (type->kind == TR_KIND_STRUCT) {
        const tr_property *member = type->structure->properties[index];
        return tr_py_plain(member->type, (const char *)value + member->offset);
    }
    if (type->kind == TR_KIND_ARRAY) return tr_py_plain(type->element, tr_array_at(type, value, index));
    if (type->kind == TR_KIND_SET) return tr_py_plain(type->element, tr_set_at(type, value, index));
    if (type->kind == TR_KIND_FIXED_ARRAY) {
        return tr_py_plain(type->element, (const char *)value + (size_t)index * type->element->size);
    }
    PyObject *key = tr_py_plain(type->key, tr_map_key_at(type, value, index));
    return key ? Py_BuildValue("NN", key, tr_py_plain(type->element, tr_map_value_at(type, value, index))) : NULL;
}

PyObject *tr_py_plain(const tr_type *type, const void *value) {
    const typed whole = {type, value};
    switch (type->kind) {
    case TR_KIND_BOOL: return PyBool_FromLong(*(const bool *)value);
    case TR_KIND_UINT64: return PyLong_FromUnsignedLongLong(*(const uint64_t *)value);
    case TR_KIND_FLOAT: return PyFloat_FromDouble(*(const float *)value);
    case TR_KIND_DOUBLE: return PyFloat_FromDouble(*(const double *)value);
    case TR_KIND_STRING:
    case TR_KIND_TEXT: return decode(tr_string_text(value), ((const tr_string *)value)->length);
    case TR_KIND_NAME: return tr_py_text(tr_name_text(*(const tr_name *)value));
    case TR_KIND_STRUCT: return tr_py_tuple(type->structure->property_count, part_of, &whole);
    case TR_KIND_FIXED_ARRAY: return tr_py_tuple(type->length, part_of, &whole);
    case TR_KIND_ARRAY: return tr_py_tuple(((const tr_array *)value)->count, part_of, &whole);
    case TR_KIND_MAP: return tr_py_tuple(tr_map_count(value), part_of, &whole);
    case TR_KIND_SET: return tr_py_tuple(tr_set_count(value), part_of, &whole);
    case TR_KIND_REF: return PyLong_FromUnsignedLongLong(((const tr_ref *)value)->bits);
    case TR_KIND_CLASS_REF:
        return tr_py_text(*(const tr_class_ref *)value ? (*(const tr_class_ref *)value)->name : NULL);
    case TR_KIND_DELEGATE:
    case TR_KIND_MULTICAST:
    case TR_KIND_WILDCARD: Py_RETURN_NONE;
    default: return PyLong_FromLongLong(tr_value_get_int(type, value));
    }
}

typedef struct addressed {
    const tr_property *const *properties;
    void *const *addresses;
} addressed;

static PyObject *addressed_value(const void *source, uint32_t index) {
    const addressed *values = source;
    return tr_py_plain(values->properties[index]->type, values->addresses[index]);
}

PyObject *tr_py_plain_each(const tr_property *const *properties, uint32_t count, void *const *addresses) {
    return tr_py_tuple(count, addressed_value, &(addressed){properties, addresses});
}

typedef struct filler {
    const tr_registry *registry;
    tr_error *error;
    uint32_t depth;
    bool placed; /* the error says where in the value it lies */
} filler;

static tr_status fill(filler *state, const tr_type *type, void *value, PyObject *plain);

static tr_status mismatch(const filler *state, const tr_type *type, PyObject *plain) {
    PyObject *name = PyType_GetName(Py_TYPE(plain));
    const char *given = name ? PyUnicode_AsUTF8AndSize(name, NULL) : NULL;
    tr_fail(state->error, TR_ERR_TYPE, "expected %s, not %s", type->name, given ? given : "this");
    Py_XDECREF(name);
    PyErr_Clear();
    return TR_ERR_TYPE;
}

static tr_status too_large(const filler *state, const tr_type *type) {
    PyErr_Clear();
    return tr_fail(state->error, TR_ERR_RANGE, "the number is out of range for %s", type->name);
}

static bool is_whole(PyObject *plain) {
    return PyLong_Check(plain) && !PyBool_Check(plain);
}

static tr_status fill_integer(const filler *state, const tr_type *type, void *value, PyObject *plain) {
    if (!is_whole(plain)) return mismatch(state, type, plain);
    if (type->kind == TR_KIND_UINT64 || type->kind == TR_KIND_REF) {
        *(uint64_t *)value = PyLong_AsUnsignedLongLong(plain);
        return PyErr_Occurred() ? too_large(state, type) : TR_OK;
    }
    int overflow;
    int64_t number = PyLong_AsLongLongAndOverflow(plain, &overflow);
    tr_value_set_int(type, value, number);
    return overflow || tr_value_get_int(type, value) != number ? too_large(state, type) : TR_OK;
}

static tr_status fill_real(const filler *state, const tr_type *type, void *value, PyObject *plain) {
    if (!PyFloat_Check(plain) && !is_whole(plain)) return mismatch(state, type, plain);
    double number = PyFloat_Check(plain) ? PyFloat_AsDouble(plain) : PyLong_AsDouble(plain);
    bool is_single = type->kind == TR_KIND_FLOAT;
    if (PyErr_Occurred() || (is_single && isfinite(number) && fabs(number) > FLT_MAX)) return too_large(state, type);
    if (is_single) {
        *(float *)value = (float)number;
    } else {
        *(double *)value = number;
    }
    return TR_OK;
}

static tr_status fill_class(const filler *state, const tr_type *type, tr_class_ref *value, const char *name) {
    *value = tr_registry_find_class(state->registry, name);
    if (*value && (!type->target || tr_class_is(*value, type->target))) return TR_OK;
    *value = NULL;
    return tr_fail(state->error, TR_ERR_TYPE, "expected %s, not %s", type->name, name);
}

static tr_status fill_from_text(const filler *state, const tr_type *type, void *value, PyObject *plain) {
    if (!PyUnicode_Check(plain)) return mismatch(state, type, plain);
    Py_ssize_t length = 0;
    const char *text = PyUnicode_AsUTF8AndSize(plain, &length);
    PyErr_Clear();
    if (!text || strlen(text) != (size_t)length) {
        return tr_fail(state->error, TR_ERR_RANGE, "text cannot hold a NUL or a lone surrogate");
    }
    if (length > INT32_MAX) return tr_fail(state->error, TR_ERR_LIMIT, "text cannot be longer than 2 GiB");

    if (type->kind == TR_KIND_CLASS_REF) return fill_class(state, type, value, text);
    if (type->kind == TR_KIND_NAME) return tr_name_intern_untrusted(text, (size_t)length, value, state->error);
    tr_string_set_bytes(value, text, (size_t)length);
    return TR_OK;
}

/* An item of a set, or a pair of a map. */
static tr_status fill_entry(filler *state, const tr_type *type, void *container, PyObject *plain) {
    bool is_map = type->kind == TR_KIND_MAP;
    if (is_map && (!PyTuple_Check(plain) || PyTuple_Size(plain) != 2)) return mismatch(state, type, plain);

    const tr_type *key_type = is_map ? type->key : type->element;
    void *key = tr_py_scratch(key_type);
    tr_status status = fill(state, key_type, key, is_map ? PyTuple_GetItem(plain, 0) : plain);
    if (!status && !is_map) tr_set_add(type, container, key);
    if (!status && is_map)
        status = fill(state, type->element, tr_map_put(type, container, key), PyTuple_GetItem(plain, 1));
    tr_py_scratch_free(key_type, key);
    return status;
}

static tr_status fill_part(filler *state, const tr_type *type, void *value, uint32_t index, PyObject *plain) {
    if (type->kind == TR_KIND_STRUCT) {
        const tr_property *member = type->structure->properties[index];
        return fill(state, member->type, (char *)value + member->offset, plain);
    }
    if (type->kind == TR_KIND_FIXED_ARRAY) {
        return fill(state, type->element, (char *)value + (size_t)index * type->element->size, plain);
    }
    if (type->kind == TR_KIND_ARRAY) return fill(state, type->element, tr_array_add(type, value), plain);
    return fill_entry(state, type, value, plain);
}

static void place_error(filler *state, const tr_type *type, uint32_t index, tr_status status) {
    if (type->kind == TR_KIND_STRUCT) {
        tr_fail_in_member(state->error, status, &state->placed, type->structure->properties[index]->name);
    } else {
        tr_fail_in_item(state->error, status, &state->placed, index);
    }
}

static tr_status fill_parts(filler *state, const tr_type *type, void *value, PyObject *plain) {
    if (!PyTuple_Check(plain)) return mismatch(state, type, plain);
    if (state->depth == DEPTH_MAX) return tr_fail(state->error, TR_ERR_LIMIT, "nested more than %d deep", DEPTH_MAX);
    Py_ssize_t count = PyTuple_Size(plain);
    uint32_t needed = type->kind == TR_KIND_STRUCT ? type->structure->property_count : type->length;
    if (type->kind != TR_KIND_STRUCT && type->kind != TR_KIND_FIXED_ARRAY) {
        tr_value_destroy(type, value);
    } else if (count != needed) {
        return tr_fail(state->error, TR_ERR_RANGE, "%s has %" PRIu32 " items, not %zd", type->name, needed, count);
    }

    tr_status status = TR_OK;
    state->depth++;
    for (uint32_t i = 0; i < count && !status; i++) {
        status = fill_part(state, type, value, i, PyTuple_GetItem(plain, i));
        if (status) place_error(state, type, i, status);
    }
    state->depth--;
    return status;
}

static tr_status fill(filler *state, const tr_type *type, void *value, PyObject *plain) {
    switch (type->kind) {
    case TR_KIND_BOOL:
        *(bool *)value = plain == Py_True;
        return PyBool_Check(plain) ? TR_OK : mismatch(state, type, plain);
    case TR_KIND_FLOAT:
    case TR_KIND_DOUBLE: return fill_real(state, type, value, plain);
    case TR_KIND_STRING:
    case TR_KIND_TEXT:
    case TR_KIND_NAME: return fill_from_text(state, type, value, plain);
    case TR_KIND_CLASS_REF:
        *(tr_class_ref *)value = NULL;
        return plain == Py_None ? TR_OK : fill_from_text(state, type, value, plain);
    case TR_KIND_STRUCT:
    case TR_KIND_FIXED_ARRAY:
    case TR_KIND_ARRAY:
    case TR_KIND_MAP:
    case TR_KIND_SET: return fill_parts(state, type, value, plain);
    case TR_KIND_DELEGATE:
    case TR_KIND_MULTICAST:
    case TR_KIND_WILDCARD:
        return plain == Py_None ? TR_OK : tr_fail(state->error, TR_ERR_TYPE, "Python cannot make a %s", type->name);
    default: return fill_integer(state, type, value, plain);
    }
}

tr_status tr_py_fill(const tr_registry *registry, const tr_property *property, void *value, PyObject *plain,
                     tr_error *error) {
    filler state = {.registry = registry, .error = error};
    tr_status status = fill(&state, property->type, value, plain);
    return status ? tr_fail_in_member(error, status, &state.placed, property->name) : TR_OK;
}

tr_status tr_py_fill_frame(const tr_registry *registry, tr_frame *frame, PyObject *args, tr_error *error) {
    const tr_function *function = frame->function;
    tr_status status = TR_OK;
    if (PyTuple_Size(args) != function->param_count) {
        status = tr_fail(error, TR_ERR_TYPE, "it has %" PRIu32 " parameters", function->param_count);
    }
    for (uint32_t i = 0; i < function->param_count && !status; i++) {
        const tr_property *param = function->params[i];
        if (tr_py_is_output(param)) continue;
        status = tr_py_fill(registry, param, frame->args[i], PyTuple_GetItem(args, i), error);
        if (!status) status = tr_property_check(param, frame->args[i], error);
    }
    return status ? tr_fail_within(error, status, "%s.%s", function->scope, function->name) : TR_OK;
}

bool tr_py_is_output(const tr_property *param) {
    return (param->flags & (TR_PARAM_OUT | TR_PARAM_REF)) == TR_PARAM_OUT;
}

void *tr_py_scratch(const tr_type *type) {
    void *value = tr_alloc_lines(1, type->size);
    tr_value_init(type, value);
    return value;
}

void tr_py_scratch_free(const tr_type *type, void *value) {
    tr_value_destroy(type, value);
    free(value);
}
