/* A registry's descriptors as dictionaries, from which Python builds its classes. */
#include "client/python/native.h"

/* One list of a registry's descriptors. */
typedef struct listing {
    const tr_registry *registry;
    const void *items;
    const void *defaults; /* of the struct or class whose properties they are; NULL for parameters */
} listing;

PyObject *tr_py_handle(const void *descriptor, const char *kind, const tr_registry *registry) {
    PyObject *capsule = PyCapsule_New((void *)descriptor, kind, NULL);
    if (capsule) PyCapsule_SetContext(capsule, (void *)registry);
    return capsule;
}

static PyObject *meta_entry(const void *entries, uint32_t index) {
    const tr_meta_entry *entry = (const tr_meta_entry *)entries + index;
    return Py_BuildValue("NN", tr_py_text(entry->key), tr_py_text(entry->value));
}

static PyObject *describe_meta(const tr_meta *meta) {
    return tr_py_tuple(meta->count, meta_entry, meta->entries);
}

static const char *kind_name(tr_kind kind) {
    static const char *const names[TR_KIND_WILDCARD + 1] = {
        [TR_KIND_BOOL] = "bool",      [TR_KIND_FLOAT] = "float",     [TR_KIND_DOUBLE] = "float",
        [TR_KIND_STRING] = "str",     [TR_KIND_NAME] = "str",        [TR_KIND_TEXT] = "str",
        [TR_KIND_ENUM] = "enum",      [TR_KIND_STRUCT] = "struct",   [TR_KIND_FIXED_ARRAY] = "array",
        [TR_KIND_ARRAY] = "array",    [TR_KIND_MAP] = "map",         [TR_KIND_SET] = "set",
        [TR_KIND_REF] = "ref",        [TR_KIND_CLASS_REF] = "class", [TR_KIND_DELEGATE] = "None",
        [TR_KIND_MULTICAST] = "None", [TR_KIND_WILDCARD] = "None",
    };
    return names[kind] ? names[kind] : "int";
}

static PyObject *describe_type(const tr_registry *registry, const tr_type *type) {
    if (!type) Py_RETURN_NONE;
    return Py_BuildValue("{sN ss ss sN sN sI ss sN}", "handle", tr_py_handle(type, TR_PY_TYPE, registry), "kind",
                         kind_name(type->kind), "name", type->name, "element", describe_type(registry, type->element),
                         "key", describe_type(registry, type->key), "length", type->length, "target",
                         type->target ? type->target->name : "tr_object", "has_refs",
                         PyBool_FromLong(type->flags & TR_TYPE_HAS_REFS));
}

static PyObject *describe_property(const tr_registry *registry, const tr_property *property, const void *initial) {
    if (!property) Py_RETURN_NONE;
    const char *passing = tr_py_is_output(property) ? "out" : property->flags & TR_PARAM_REF ? "ref" : "in";
    return Py_BuildValue("{sN ss sN sN ss sN sN}", "handle", tr_py_handle(property, TR_PY_PROPERTY, registry), "name",
                         property->name, "type", describe_type(registry, property->type), "meta",
                         describe_meta(&property->meta), "passing", passing, "has_default",
                         PyBool_FromLong(initial != NULL), "default",
                         initial ? tr_py_plain(property->type, initial) : Py_NewRef(Py_None));
}

static PyObject *listed_property(const void *source, uint32_t index) {
    const listing *list = source;
    const tr_property *property = ((const tr_property *const *)list->items)[index];
    const void *initial = list->defaults ? (const char *)list->defaults + property->offset : property->default_value;
    return describe_property(list->registry, property, initial);
}

static const char *side_of(const tr_function *function) {
    if (function->flags & TR_FUNCTION_SERVER) return "server";
    return function->flags & TR_FUNCTION_RPC ? "client" : "local";
}

static PyObject *describe_function(const tr_registry *registry, const tr_function *function) {
    listing params = {registry, function->params, NULL};
    return Py_BuildValue("{ss sN ss ss sN sN sN ss sN}", "sort", "function", "handle",
                         tr_py_handle(function, TR_PY_FUNCTION, registry), "name", function->name, "scope",
                         function->scope, "meta", describe_meta(&function->meta), "params",
                         tr_py_tuple(function->param_count, listed_property, &params), "result",
                         describe_property(registry, function->result, NULL), "side", side_of(function),
                         "has_wildcards", PyBool_FromLong(function->flags & TR_FUNCTION_WILDCARDS));
}

static PyObject *listed_function(const void *source, uint32_t index) {
    const listing *list = source;
    return describe_function(list->registry, ((const tr_function *const *)list->items)[index]);
}

static PyObject *describe_class(const tr_registry *registry, const tr_class *cls) {
    listing properties = {registry, cls->properties, cls->defaults}, functions = {registry, cls->functions, NULL};
    return Py_BuildValue("{ss sN ss sN sz sI sN sN}", "sort", "class", "handle",
                         tr_py_handle(cls, TR_PY_CLASS, registry), "name", cls->name, "meta", describe_meta(&cls->meta),
                         "parent", cls->parent ? cls->parent->name : NULL, "index", cls->index, "properties",
                         tr_py_tuple(cls->property_count, listed_property, &properties), "functions",
                         tr_py_tuple(cls->function_count, listed_function, &functions));
}

static PyObject *describe_struct(const tr_registry *registry, const tr_struct *structure) {
    listing properties = {registry, structure->properties, structure->defaults};
    return Py_BuildValue("{ss ss sN sN}", "sort", "struct", "name", structure->name, "meta",
                         describe_meta(&structure->meta), "properties",
                         tr_py_tuple(structure->property_count, listed_property, &properties));
}

static PyObject *enum_entry(const void *entries, uint32_t index) {
    const tr_enum_entry *entry = ((const tr_enum_entry *const *)entries)[index];
    return Py_BuildValue("sL", entry->name, (long long)entry->value);
}

static PyObject *describe_enum(const tr_enum *enumeration) {
    return Py_BuildValue("{ss ss sN sN}", "sort", "enum", "name", enumeration->name, "meta",
                         describe_meta(&enumeration->meta), "entries",
                         tr_py_tuple(enumeration->entry_count, enum_entry, enumeration->entries));
}

/* None for interfaces and delegates. */
static PyObject *describe_declared(const void *registry, uint32_t index) {
    const tr_declared *declared = tr_registry_declared_at(registry, index);
    bool inherited = registry != tr_registry_core() && index < tr_registry_declared_count(tr_registry_core());
    if (declared->cls) return describe_class(registry, declared->cls);
    if (inherited || declared->interface) Py_RETURN_NONE;
    if (declared->function) return describe_function(registry, declared->function);
    if (declared->type->kind == TR_KIND_STRUCT) return describe_struct(registry, declared->type->structure);
    if (declared->type->kind == TR_KIND_ENUM) return describe_enum(declared->type->enumeration);
    Py_RETURN_NONE;
}

PyObject *tr_py_describe(PyObject *module, PyObject *handle) {
    (void)module;
    const tr_registry *registry = PyCapsule_GetPointer(handle, TR_PY_REGISTRY);
    return registry ? tr_py_tuple(tr_registry_declared_count(registry), describe_declared, registry) : NULL;
}
