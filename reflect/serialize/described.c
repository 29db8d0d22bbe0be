/* Reads an untrusted description into declarations, which then pass the same checks as any others. */
#include <inttypes.h>

#include "reflect/declare/builder.h"
#include "reflect/serialize/description.h"

enum { DESCRIPTION_BYTES_MAX = 16 << 20, META_ENTRIES_MAX = 256 };

typedef struct reader {
    tr_unpacker in;
    TR_VECTOR(void *) allocations;
    tr_packed_defaults defaults;
} reader;

static void *allocate(reader *from, size_t count, size_t size) {
    void *memory = tr_alloc(count, size);
    tr_vector_push(&from->allocations, memory);
    return memory;
}

static void require(reader *from, bool holds) {
    if (!holds) from->in = (tr_unpacker){from->in.end, from->in.end, true};
}

static const char *read_text(reader *from) {
    tr_bytes text = tr_unpack_string(&from->in);
    require(from, !memchr(text.data, 0, text.size));
    return text.size ? memcpy(allocate(from, (size_t)text.size + 1, 1), text.data, text.size) : "";
}

static void read_head(reader *from, uint32_t fields, const char **name, tr_meta *meta) {
    require(from, tr_unpack_array(&from->in) == fields);
    *name = read_text(from);
    uint32_t count = tr_unpack_map(&from->in);
    require(from, count <= META_ENTRIES_MAX);
    if (from->in.failed || count == 0) return;
    tr_meta_entry *entries = allocate(from, count, sizeof *entries);
    for (uint32_t i = 0; i < count; i++) {
        entries[i].key = read_text(from);
        entries[i].value = read_text(from);
    }
    *meta = (tr_meta){entries, count};
}

static void *read_list(reader *from, uint32_t *count, size_t size, void (*read_item)(reader *, void *)) {
    *count = tr_unpack_array(&from->in);
    require(from, *count <= TR_MEMBERS_MAX);
    if (from->in.failed || *count == 0) return NULL;
    char *items = allocate(from, *count, size);
    for (uint32_t i = 0; i < *count && !from->in.failed; i++) read_item(from, items + i * size);
    return items;
}

static void read_default(reader *from, const void *decl) {
    tr_u64_map_put(&from->defaults.by_decl, (uintptr_t)decl, from->defaults.values.count);
    tr_vector_push(&from->defaults.values, tr_unpack_skip(&from->in));
}

static void read_property(reader *from, void *item) {
    tr_property_decl *decl = item;
    read_head(from, 3, &decl->name, &decl->meta);
    decl->type = read_text(from);
}

static void read_param(reader *from, void *item) {
    tr_property_decl *decl = item;
    read_head(from, 5, &decl->name, &decl->meta);
    decl->type = read_text(from);
    decl->flags = tr_unpack_uint32(&from->in) * TR_PARAM_OUT;
    read_default(from, decl);
}

static void read_function(reader *from, void *item) {
    tr_function_decl *decl = item;
    read_head(from, 7, &decl->name, &decl->meta);
    decl->scope = read_text(from);
    decl->params = read_list(from, &decl->param_count, sizeof *decl->params, read_param);
    decl->result = tr_unpack_nil(&from->in) ? NULL : read_text(from);
    decl->flags = tr_unpack_bool(&from->in) ? TR_FUNCTION_CONST : 0;
    decl->position = tr_unpack_uint32(&from->in);
}

static void read_entry(reader *from, void *item) {
    tr_enum_entry_decl *decl = item;
    read_head(from, 3, &decl->name, &decl->meta);
    decl->value = tr_unpack_int(&from->in);
}

static void read_enum(reader *from, void *item) {
    tr_enum_decl *decl = item;
    read_head(from, 4, &decl->name, &decl->meta);
    decl->size = tr_unpack_uint32(&from->in);
    decl->entries = read_list(from, &decl->entry_count, sizeof *decl->entries, read_entry);
}

static void read_struct(reader *from, void *item) {
    tr_struct_decl *decl = item;
    read_head(from, 4, &decl->name, &decl->meta);
    decl->properties = read_list(from, &decl->property_count, sizeof *decl->properties, read_property);
    read_default(from, decl);
}

static void read_interface(reader *from, void *item) {
    tr_interface_decl *decl = item;
    read_head(from, 3, &decl->name, &decl->meta);
    decl->functions = read_list(from, &decl->function_count, sizeof *decl->functions, read_function);
}

static void read_class(reader *from, void *item) {
    tr_class_decl *decl = item;
    read_head(from, 6, &decl->name, &decl->meta);
    decl->parent = read_text(from);
    decl->properties = read_list(from, &decl->property_count, sizeof *decl->properties, read_property);
    decl->functions = read_list(from, &decl->function_count, sizeof *decl->functions, read_function);
    read_default(from, decl);
}

static tr_status read_description(reader *from, tr_decls *decls, tr_error *error) {
    uint32_t fields = tr_unpack_array(&from->in);
    if (!tr_bytes_equal_text(tr_unpack_string(&from->in), TR_DESCRIPTION_TAG)) {
        return tr_fail(error, TR_ERR_INVALID, "this is not a description of types");
    }
    uint64_t version = tr_unpack_uint(&from->in);
    if (!from->in.failed && version != TR_DESCRIPTION_VERSION) {
        return tr_fail(error, TR_ERR_VERSION, "the description has version %" PRIu64 "; this Troupe reads version %d",
                       version, TR_DESCRIPTION_VERSION);
    }
    require(from, fields == 8);
    decls->enums = read_list(from, &decls->enum_count, sizeof *decls->enums, read_enum);
    decls->structs = read_list(from, &decls->struct_count, sizeof *decls->structs, read_struct);
    decls->delegates = read_list(from, &decls->delegate_count, sizeof *decls->delegates, read_function);
    decls->interfaces = read_list(from, &decls->interface_count, sizeof *decls->interfaces, read_interface);
    decls->classes = read_list(from, &decls->class_count, sizeof *decls->classes, read_class);
    decls->functions = read_list(from, &decls->function_count, sizeof *decls->functions, read_function);
    if (tr_unpack_finished(&from->in)) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "the description is cut short, malformed or over a limit");
}

tr_status tr_registry_add_described(tr_registry *registry, const void *bytes, size_t size, tr_error *error) {
    if (size > DESCRIPTION_BYTES_MAX) {
        return tr_fail(error, TR_ERR_LIMIT, "a description of %zu bytes is over the limit of %d", size,
                       DESCRIPTION_BYTES_MAX);
    }
    reader from = {.in = tr_unpacker_make(bytes, size)};
    tr_decls decls = {0};
    tr_status status = read_description(&from, &decls, error);
    if (status == TR_OK) status = tr_registry_add_batch(registry, &decls, &from.defaults, error);

    for (uint32_t i = 0; i < from.allocations.count; i++) free(from.allocations.items[i]);
    tr_vector_free(&from.allocations);
    tr_vector_free(&from.defaults.values);
    tr_u64_map_free(&from.defaults.by_decl);
    return status;
}
