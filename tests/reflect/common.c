#include "tests/reflect/common.h"

tr_error error;
tr_heap *heap;
tr_registry *registry;
tr_links links;

static TR_VECTOR(tr_value) values;
static tr_string printed;

static tr_id id_of(void *user, tr_ref ref) {
    (void)user;
    return ref.bits;
}

static tr_status ref_of(void *user, tr_id id, const tr_class *target, tr_ref *ref, tr_error *cause) {
    (void)user, (void)target, (void)cause;
    ref->bits = id;
    return TR_OK;
}

int heap_set_up(void **state) {
    (void)state;
    const tr_registry *fixture = tr_module_registry(tests_reflect_module(), &error);
    if (!fixture) fail_msg("%s", error.message);
    heap = tr_heap_create(NULL);
    registry = tr_registry_create(fixture);
    links = (tr_links){registry, id_of, ref_of, NULL};
    return 0;
}

int heap_tear_down(void **state) {
    (void)state;
    while (values.count) {
        tr_value value = tr_vector_pop(&values);
        tr_value_destroy(value.type, value.data);
        free(value.data);
    }
    tr_heap_destroy(heap);
    tr_registry_destroy(registry);
    return 0;
}

const tr_type *type_of(const char *spelling) {
    const tr_type *type = tr_registry_type(registry, spelling, &error);
    if (!type) fail_msg("%s", error.message);
    return type;
}

void *create(const tr_class *cls) {
    return tr_object_create(heap, cls, (tr_ref){0}, (tr_name){0});
}

tr_value value_of(const char *spelling, const char *text) {
    const tr_type *type = type_of(spelling);
    tr_value value = {type, tr_alloc(1, type->size)};
    tr_vector_push(&values, value);
    if (text) assert_ok(tr_value_from_text(type, value.data, text, &links, &error));
    return value;
}

const char *text_of(tr_value value) {
    tr_string_set(&printed, "");
    tr_value_to_text(value.type, value.data, &links, &printed);
    return printed.data;
}

const char *json_of(tr_value value) {
    tr_string_set(&printed, "");
    tr_value_to_json(value.type, value.data, &links, &printed);
    return printed.data;
}
