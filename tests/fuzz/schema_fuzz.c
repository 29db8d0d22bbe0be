/* Any bytes, read as a server's schema, are refused or give layouts whose defaults decode. */
#include <troupe/object.h>

#include "replication/layout.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void decode_defaults(const tr_schema *schema, const tr_layout *layout) {
    char *object = tr_alloc(1, layout->cls->size);
    tr_object_init(layout->cls, object);
    for (const tr_field *field = layout->fields.items; field && field < layout->fields.items + layout->fields.count;
         field++) {
        if (field->kind == TR_FIELD_SCALAR) {
            tr_scalar_decode(&field->codec->scalar, field->default_code, object + field->offset);
        } else {
            tr_field_read_whole(field, field->default_bytes, tr_schema_registry(schema), object + field->offset);
        }
    }
    tr_object_deinit(object);
    free(object);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    tr_schema *schema = tr_schema_read((tr_bytes){data, size}, NULL);
    for (uint32_t i = 0; schema && i < tr_schema_layout_count(schema); i++) {
        decode_defaults(schema, tr_schema_layout_at(schema, i));
    }
    tr_schema_release(schema);
    return 0;
}
