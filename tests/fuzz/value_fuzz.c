/* Any bytes, read as MessagePack, JSON or text into a value of any type, either fail and change nothing, or give a
 * value that survives being written and read again. The first byte picks the format, and the second the type. */
#include "base/pack.h"
#include "reflect/value_internal.h"
#include "tests/support/random_types.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static tr_registry *registry;
static TR_VECTOR(const tr_type *) types;

static void make_types(void) {
    static const tr_property_decl members[] = {{.name = "id", .type = "int8"}, {.name = "in", .type = "array<Tree>"}};
    static const tr_struct_decl tree = {.name = "Tree", .properties = members, .property_count = TR_COUNT(members)};
    registry = tr_registry_create(NULL);
    if (tr_registry_add(registry, &(tr_decls){.structs = &tree, .struct_count = 1}, NULL) != TR_OK) abort();
    tr_vector_push(&types, tr_registry_type(registry, "Tree", NULL));

    random_types_add(registry, &(tr_random){1}, &(random_types_options){.class_count = 24});
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        const tr_class *cls = tr_registry_class_at(registry, i);
        for (uint32_t k = 0; k < cls->member_count; k++) tr_vector_push(&types, cls->members[k].property->type);
    }
}

static tr_status read_text(const tr_type *type, void *value, const char *bytes, size_t size, const tr_links *links,
                           tr_error *error) {
    char *text = memcpy(tr_alloc(size + 1, 1), bytes, size);
    tr_status status = tr_value_from_text(type, value, text, links, error);
    free(text);
    return status;
}

static tr_status read_msgpack(const tr_type *type, void *value, const char *bytes, size_t size, const tr_links *links,
                              tr_error *error) {
    tr_unpacker skipper = tr_unpacker_make(bytes, size);
    tr_unpack_skip(&skipper);
    tr_status status = tr_value_from_msgpack(type, value, bytes, size, links, error);
    if (status == TR_OK && !tr_unpack_finished(&skipper)) abort();
    return status;
}

static const struct format {
    tr_status (*read)(const tr_type *, void *, const char *, size_t, const tr_links *, tr_error *);
    void (*write)(const tr_type *, const void *, const tr_links *, tr_string *);
} formats[] = {
    {read_msgpack, tr_value_to_msgpack},
    {tr_value_from_json, tr_value_to_json},
    {read_text, tr_value_to_text},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!registry) make_types();
    if (size < 2) return 0;
    const struct format *format = &formats[data[0] % TR_COUNT(formats)];
    const tr_type *type = types.items[data[1] % types.count];
    const tr_links links = {.registry = registry};

    tr_scratch value, expected;
    random_value_fill(&(random_values){.random = &(tr_random){size}}, type, tr_scratch_begin(&value, type));
    tr_value_copy(type, tr_scratch_begin(&expected, type), value.value);
    tr_error error;
    if (format->read(type, value.value, (const char *)data + 2, size - 2, &links, &error) == TR_OK) {
        tr_string written = {0};
        format->write(type, value.value, &links, &written);
        if (format->read(type, expected.value, written.data, written.length, &links, &error) != TR_OK) abort();
        tr_string_free(&written);
    }
    if (!tr_value_equal(type, value.value, expected.value)) abort();
    tr_scratch_end(&value);
    tr_scratch_end(&expected);
    return 0;
}
