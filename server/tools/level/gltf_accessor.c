/* From an accessor, through a buffer view, to a buffer's bytes. */
#include <ctype.h>
#include <strings.h>

#include "base/byte_cursor.h"
#include "base/try.h"
#include "server/tools/level/gltf.h"

enum { BYTE = 5120, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, UNSIGNED_INT = 5125, FLOAT };

tr_status tr_gltf_item(const tr_gltf *gltf, const char *list, uint32_t index, tr_fields *item) {
    const json_t *items = json_object_get(gltf->json, list);
    if (index >= json_array_size(items))
        return tr_fail(gltf->error, TR_ERR_NOT_FOUND, "there is no %s[%u]: the file has %zu", list, index,
                       json_array_size(items));
    *item = tr_fields_of(json_array_get(items, index), gltf->error);
    return item->status == TR_OK ? TR_OK : tr_fail_within(gltf->error, item->status, "%s[%u]", list, index);
}

/* Exporters also write names as they are, so a percent sign without two digits stands for itself. */
static void percent_decode(const char *text, tr_string *out) {
    for (; *text; text++) {
        char byte = *text;
        if (byte == '%' && isxdigit((uint8_t)text[1]) && isxdigit((uint8_t)text[2]) && strncmp(text, "%00", 3) != 0) {
            byte = (char)strtol((const char[]){text[1], text[2], '\0'}, NULL, 16);
            text += 2;
        }
        tr_string_append(out, &byte, 1);
    }
}

static tr_status read_named_file(tr_gltf *gltf, const char *uri, tr_blob *bytes) {
    if (uri[strcspn(uri, ":/")] == ':')
        return tr_fail(gltf->error, TR_ERR_DENIED,
                       "%.100s is not a relative path; export with the data beside the file, or within it", uri);
    tr_string name = {0};
    percent_decode(uri, &name);
    tr_file_name path;
    tr_status status =
        tr_source_files_resolve(&gltf->import->files, gltf->path, tr_string_text(&name), &path, gltf->error);
    tr_string_free(&name);
    return status == TR_OK ? tr_source_files_read(&gltf->import->files, path.text, bytes, gltf->error) : status;
}

static tr_status read_uri(tr_gltf *gltf, const char *uri, tr_blob *bytes) {
    if (strncasecmp(uri, "data:", 5) != 0) return read_named_file(gltf, uri, bytes);
    const char *data = strcasestr(uri, ";base64,");
    if (!data) return tr_fail(gltf->error, TR_ERR_INVALID, "its data URI is not in base64");
    tr_string plain = {0};
    data += strlen(";base64,");
    if (strchr(data, '%')) percent_decode(data, &plain);
    tr_status status = tr_base64_decode(plain.data ? plain.data : data, bytes, gltf->error);
    tr_string_free(&plain);
    return status;
}

static tr_status read_buffer(tr_gltf *gltf, tr_fields *buffer, uint32_t index, tr_blob *bytes) {
    tr_fields_require(buffer, "byteLength");
    uint32_t length = tr_fields_whole(buffer, "byteLength", 0);
    if (!gltf->buffers[index].data && *tr_fields_text(buffer, "uri"))
        TR_TRY(read_uri(gltf, json_string_value(json_object_get(buffer->json, "uri")), &gltf->buffers[index]));
    TR_TRY(buffer->status);
    *bytes = gltf->buffers[index].data || index > 0 ? gltf->buffers[index] : gltf->binary_chunk;
    if (!bytes->data) return tr_fail(gltf->error, TR_ERR_NOT_FOUND, "it has no uri, and is not a GLB's binary chunk");
    if (bytes->size < length)
        return tr_fail(gltf->error, TR_ERR_RANGE, "it is cut short: it has %zu of its %u bytes", bytes->size, length);
    bytes->size = length;
    return TR_OK;
}

static tr_status read_view(tr_gltf *gltf, tr_fields *view, tr_blob *bytes, uint32_t *stride) {
    tr_fields_require(view, "buffer");
    tr_fields_require(view, "byteLength");
    uint32_t index = tr_fields_whole(view, "buffer", 0);
    uint64_t offset = tr_fields_whole(view, "byteOffset", 0), length = tr_fields_whole(view, "byteLength", 0);
    *stride = tr_fields_whole(view, "byteStride", 0);
    TR_TRY(view->status);
    tr_fields buffer;
    TR_TRY(tr_gltf_item(gltf, "buffers", index, &buffer));
    if (read_buffer(gltf, &buffer, index, bytes) != TR_OK)
        return tr_fail_within(gltf->error, TR_ERR_INVALID, "buffers[%u]", index);
    if (offset + length > bytes->size) return tr_fail(gltf->error, TR_ERR_RANGE, "it runs past the end of its buffer");
    *bytes = (tr_blob){bytes->data + offset, length};
    return TR_OK;
}

static uint32_t size_of(uint32_t type) {
    if (type == BYTE || type == UNSIGNED_BYTE) return 1;
    if (type == SHORT || type == UNSIGNED_SHORT) return 2;
    return type == UNSIGNED_INT || type == FLOAT ? 4 : 0;
}

/* `owner` has a "bufferView" and a "byteOffset". */
static tr_status open_array(tr_gltf *gltf, tr_fields *owner, uint32_t count, uint32_t width, tr_gltf_array *array) {
    uint32_t index = tr_fields_whole(owner, "bufferView", TR_NONE), element_size = width * size_of(array->type);
    uint64_t offset = tr_fields_whole(owner, "byteOffset", 0);
    TR_TRY(owner->status);
    if (!element_size) return tr_fail(gltf->error, TR_ERR_TYPE, "componentType %u is not one of glTF 2.0", array->type);
    if (index == TR_NONE || count == 0) return TR_OK;

    tr_fields view;
    tr_blob bytes = {0};
    TR_TRY(tr_gltf_item(gltf, "bufferViews", index, &view));
    if (read_view(gltf, &view, &bytes, &array->stride) != TR_OK)
        return tr_fail_within(gltf->error, TR_ERR_INVALID, "bufferViews[%u]", index);
    if (!array->stride) array->stride = element_size;
    if (array->stride < element_size)
        return tr_fail(gltf->error, TR_ERR_RANGE, "its elements of %u bytes overlap at a byteStride of %u",
                       element_size, array->stride);
    if (offset + (uint64_t)(count - 1) * array->stride + element_size > bytes.size)
        return tr_fail(gltf->error, TR_ERR_RANGE, "its %u elements run past the end of bufferViews[%u]", count, index);
    array->data = (const uint8_t *)bytes.data + offset;
    return TR_OK;
}

static double number_at(const tr_gltf_array *array, uint32_t index, uint32_t member) {
    if (!array->data) return 0;
    uint32_t size = size_of(array->type);
    tr_byte_cursor in = {.at = array->data + (size_t)index * array->stride + (size_t)member * size, .left = size};
    uint32_t bits = (uint32_t)tr_take_uint(&in, size);
    if (array->type == BYTE) return (int8_t)bits;
    if (array->type == SHORT) return (int16_t)bits;
    if (array->type != FLOAT) return bits;
    float real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static bool is_unsigned(uint32_t type) {
    return type == UNSIGNED_BYTE || type == UNSIGNED_SHORT || type == UNSIGNED_INT;
}

static tr_status open_sparse(tr_gltf *gltf, const json_t *json, tr_gltf_accessor *accessor) {
    tr_fields sparse = tr_fields_of(json, gltf->error);
    tr_fields_require(&sparse, "indices");
    tr_fields_require(&sparse, "values");
    accessor->sparse_count = tr_fields_whole(&sparse, "count", 0);
    TR_TRY(sparse.status);
    tr_fields indices = tr_fields_of(json_object_get(json, "indices"), gltf->error);
    tr_fields_require(&indices, "bufferView");
    accessor->sparse_indices.type = tr_fields_whole(&indices, "componentType", 0);
    TR_TRY(open_array(gltf, &indices, accessor->sparse_count, 1, &accessor->sparse_indices));
    tr_fields values = tr_fields_of(json_object_get(json, "values"), gltf->error);
    tr_fields_require(&values, "bufferView");
    accessor->sparse_values.type = accessor->dense.type;
    TR_TRY(open_array(gltf, &values, accessor->sparse_count, accessor->width, &accessor->sparse_values));
    if (!is_unsigned(accessor->sparse_indices.type))
        return tr_fail(gltf->error, TR_ERR_TYPE, "its indices are not unsigned integers");

    TR_TRY(tr_source_files_spend(&gltf->import->files, accessor->sparse_count, gltf->error));
    double before = -1;
    for (uint32_t i = 0; i < accessor->sparse_count; i++) {
        double index = number_at(&accessor->sparse_indices, i, 0);
        if (index <= before || index >= accessor->count)
            return tr_fail(gltf->error, TR_ERR_RANGE, "its indices must rise, and stay below %u", accessor->count);
        before = index;
    }
    return TR_OK;
}

static tr_status open_accessor(tr_gltf *gltf, tr_fields *fields, tr_gltf_accessor *accessor) {
    static const char *const TYPES[] = {[1] = "SCALAR", [3] = "VEC3", [4] = "VEC4"};
    tr_fields_require(fields, "count");
    accessor->count = tr_fields_whole(fields, "count", 0);
    accessor->dense.type = tr_fields_whole(fields, "componentType", 0);
    accessor->is_normalized = json_is_true(json_object_get(fields->json, "normalized"));
    const char *type = tr_fields_text(fields, "type");
    TR_TRY(fields->status);
    if (strcmp(type, TYPES[accessor->width]) != 0)
        return tr_fail(gltf->error, TR_ERR_TYPE, "its type is \"%.16s\"; expected %s", type, TYPES[accessor->width]);
    TR_TRY(open_array(gltf, fields, accessor->count, accessor->width, &accessor->dense));
    const json_t *sparse = json_object_get(fields->json, "sparse");
    return !sparse || open_sparse(gltf, sparse, accessor) == TR_OK
               ? TR_OK
               : tr_fail_within(gltf->error, TR_ERR_INVALID, "sparse");
}

tr_status tr_gltf_accessor_open(tr_gltf *gltf, uint32_t index, uint32_t width, tr_gltf_accessor *accessor) {
    *accessor = (tr_gltf_accessor){.width = width};
    tr_fields fields;
    TR_TRY(tr_gltf_item(gltf, "accessors", index, &fields));
    tr_status status = open_accessor(gltf, &fields, accessor);
    return status == TR_OK ? TR_OK : tr_fail_within(gltf->error, status, "accessors[%u]", index);
}

bool tr_gltf_accessor_holds_indices(const tr_gltf_accessor *accessor) {
    return is_unsigned(accessor->dense.type) && !accessor->is_normalized;
}

/* By bisection; TR_NONE if that element is not replaced. */
static uint32_t find_sparse(const tr_gltf_accessor *accessor, uint32_t index) {
    for (uint32_t low = 0, high = accessor->sparse_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        double found = number_at(&accessor->sparse_indices, middle, 0);
        if (found == index) return middle;
        if (found < index) low = middle + 1;
        if (found > index) high = middle;
    }
    return TR_NONE;
}

void tr_gltf_accessor_read(const tr_gltf_accessor *accessor, uint32_t index, double *numbers) {
    static const double LARGEST[] = {INT8_MAX, UINT8_MAX, INT16_MAX, UINT16_MAX};
    uint32_t sparse = find_sparse(accessor, index), type = accessor->dense.type;
    for (uint32_t i = 0; i < accessor->width; i++) {
        numbers[i] =
            sparse == TR_NONE ? number_at(&accessor->dense, index, i) : number_at(&accessor->sparse_values, sparse, i);
        if (accessor->is_normalized && type <= UNSIGNED_SHORT) numbers[i] = fmax(numbers[i] / LARGEST[type - BYTE], -1);
    }
}
