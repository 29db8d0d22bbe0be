/* Any bytes, read as a description of types, either add nothing, or add types that can be used and described again. */
#include "reflect/value_internal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void make_each_class(const tr_registry *registry) {
    tr_heap *heap = tr_heap_create(NULL);
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        tr_object_create(heap, tr_registry_class_at(registry, i), (tr_ref){0}, (tr_name){0});
    }
    tr_heap_request_collection(heap);
    tr_heap_collect(heap, NULL);
    tr_heap_destroy(heap);
}

static void describe_again(const tr_registry *registry) {
    tr_string description = {0};
    tr_registry_describe(registry, NULL, &description);
    tr_registry *copy = tr_registry_create(NULL);
    tr_status status = tr_registry_add_described(copy, description.data, description.length, NULL);
    if (status != TR_OK || tr_registry_declared_count(copy) != tr_registry_declared_count(registry)) abort();
    tr_registry_destroy(copy);
    tr_string_free(&description);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tr_registry *registry = tr_registry_create(NULL);
    tr_error error;
    if (tr_registry_add_described(registry, data, size, &error) == TR_OK) {
        make_each_class(registry);
        describe_again(registry);
    } else if (tr_registry_declared_count(registry) != tr_registry_declared_count(tr_registry_core())) {
        abort();
    }
    tr_registry_destroy(registry);
    return 0;
}
