/* A glTF mesh's primitives, as one model. */
#include <float.h>

#include "base/json_text.h"
#include "base/try.h"
#include "server/tools/level/gltf.h"

enum { MODE_TRIANGLES = 4, MODE_STRIP, MODE_FAN };
enum { MORPHS_MAX = 64 }; /* whose weight is not zero */

typedef struct primitive {
    uint32_t mode;
    tr_gltf_accessor positions, indices;
    bool has_indices;
    uint32_t morph_count;
    tr_gltf_accessor morphs[MORPHS_MAX];
    double weights[MORPHS_MAX];
} primitive;

static tr_status open_morphs(tr_gltf *gltf, const json_t *targets, const json_t *weights, primitive *self) {
    for (size_t i = 0; i < json_array_size(targets); i++) {
        tr_fields target = tr_fields_of(json_array_get(targets, i), gltf->error);
        uint32_t index = tr_fields_whole(&target, "POSITION", TR_NONE);
        double weight = json_number_value(json_array_get(weights, i));
        TR_TRY(target.status);
        if (index == TR_NONE || weight == 0) continue;
        if (self->morph_count == MORPHS_MAX)
            return tr_fail(gltf->error, TR_ERR_LIMIT, "over %d morph targets have a weight", MORPHS_MAX);
        tr_gltf_accessor *morph = &self->morphs[self->morph_count];
        TR_TRY(tr_gltf_accessor_open(gltf, index, 3, morph));
        if (morph->count != self->positions.count)
            return tr_fail(gltf->error, TR_ERR_RANGE, "morph target %zu has another number of vertices", i);
        self->weights[self->morph_count++] = weight;
    }
    return TR_OK;
}

static tr_status read_corner(tr_gltf *gltf, const primitive *self, uint32_t corner, tr_vec3 *vertex) {
    double index = corner, at[3];
    if (self->has_indices) tr_gltf_accessor_read(&self->indices, corner, &index);
    if (index >= self->positions.count)
        return tr_fail(gltf->error, TR_ERR_RANGE, "index %u is %.0f, but there are %u vertices", corner, index,
                       self->positions.count);
    tr_gltf_accessor_read(&self->positions, (uint32_t)index, at);
    for (uint32_t i = 0; i < self->morph_count; i++) {
        double shift[3];
        tr_gltf_accessor_read(&self->morphs[i], (uint32_t)index, shift);
        for (int axis = 0; axis < 3; axis++) at[axis] += self->weights[i] * shift[axis];
    }
    if (!(fabs(at[0]) + fabs(at[1]) + fabs(at[2]) <= FLT_MAX))
        return tr_fail(gltf->error, TR_ERR_RANGE, "vertex %.0f is not finite", index);
    *vertex = (tr_vec3){(float)at[0], (float)-at[2], (float)at[1]};
    return TR_OK;
}

static uint32_t corner_of(uint32_t mode, uint32_t triangle, uint32_t corner) {
    if (mode == MODE_TRIANGLES) return 3 * triangle + corner;
    if (mode == MODE_FAN) return corner == 2 ? 0 : triangle + 1 + corner;
    return triangle + (triangle % 2 && corner > 0 ? 3 - corner : corner);
}

static tr_status add_triangles(tr_gltf *gltf, const primitive *self, tr_triangles *triangles) {
    uint32_t corners = self->has_indices ? self->indices.count : self->positions.count;
    if (corners < 3 || (self->mode == MODE_TRIANGLES && corners % 3))
        return tr_fail(gltf->error, TR_ERR_RANGE, "its %u %s are not whole triangles", corners,
                       self->has_indices ? "indices" : "vertices");
    uint32_t count = self->mode == MODE_TRIANGLES ? corners / 3 : corners - 2;
    TR_TRY(tr_import_count_triangles(gltf->import, count));
    for (uint32_t i = 0; i < count; i++) {
        tr_vec3 at[3] = {0};
        for (uint32_t corner = 0; corner < 3; corner++)
            TR_TRY(read_corner(gltf, self, corner_of(self->mode, i, corner), &at[corner]));
        tr_triangles_add(triangles, at[0], at[1], at[2]);
    }
    return TR_OK;
}

static tr_status read_blocking(tr_gltf *gltf, const json_t *json, tr_blocking *blocking) {
    json_t *extras = tr_gltf_extras(json);
    tr_status status = tr_custom_properties_read_blocking(extras, blocking, gltf->error);
    json_decref(extras);
    return status;
}

/* Points and lines have no surface, and the specification skips a primitive without positions. */
static tr_status add_primitive(tr_gltf *gltf, const json_t *json, const json_t *weights, tr_triangles *triangles) {
    tr_fields fields = tr_fields_of(json, gltf->error);
    primitive self = {.mode = tr_fields_whole(&fields, "mode", MODE_TRIANGLES)};
    uint32_t indices = tr_fields_whole(&fields, "indices", TR_NONE);
    const json_t *targets = tr_fields_array(&fields, "targets");
    tr_fields_require(&fields, "attributes");
    TR_TRY(fields.status);
    tr_fields attributes = tr_fields_of(json_object_get(json, "attributes"), gltf->error);
    uint32_t positions = tr_fields_whole(&attributes, "POSITION", TR_NONE);
    TR_TRY(attributes.status);
    tr_blocking blocking;
    TR_TRY(read_blocking(gltf, json, &blocking));
    if (self.mode > MODE_FAN) return tr_fail(gltf->error, TR_ERR_RANGE, "mode %u is not one of glTF 2.0", self.mode);
    if (self.mode < MODE_TRIANGLES || positions == TR_NONE || blocking == TR_BLOCKING_NO) return TR_OK;

    TR_TRY(tr_gltf_accessor_open(gltf, positions, 3, &self.positions));
    if (!self.positions.dense.data &&
        json_object_get(json_object_get(json, "extensions"), "KHR_draco_mesh_compression"))
        return tr_fail(gltf->error, TR_ERR_TYPE, "it needs KHR_draco_mesh_compression; export without compression");
    self.has_indices = indices != TR_NONE;
    if (self.has_indices) TR_TRY(tr_gltf_accessor_open(gltf, indices, 1, &self.indices));
    if (self.has_indices && !tr_gltf_accessor_holds_indices(&self.indices))
        return tr_fail(gltf->error, TR_ERR_TYPE, "accessors[%u]: indices must be unsigned integers", indices);
    TR_TRY(open_morphs(gltf, targets, weights, &self));
    return add_triangles(gltf, &self, triangles);
}

static tr_status read_mesh(tr_gltf *gltf, tr_fields *mesh, const json_t *weights, tr_model *model) {
    tr_fields_require(mesh, "primitives");
    const json_t *primitives = tr_fields_array(mesh, "primitives");
    if (!weights) weights = tr_fields_array(mesh, "weights");
    TR_TRY(mesh->status);
    for (size_t i = 0; i < json_array_size(primitives); i++) {
        tr_status status = add_primitive(gltf, json_array_get(primitives, i), weights, &model->triangles);
        if (status != TR_OK) return tr_fail_within(gltf->error, status, "primitive %zu", i);
    }
    tr_triangles_finish(&model->triangles);
    return TR_OK;
}

tr_status tr_gltf_model(tr_gltf *gltf, uint32_t mesh, const json_t *weights, tr_model **model) {
    tr_fields fields;
    TR_TRY(tr_gltf_item(gltf, "meshes", mesh, &fields));
    *model = weights ? NULL : gltf->models[mesh];
    if (*model) return TR_OK;
    *model = tr_import_add_model(gltf->import, tr_json_text_at(fields.json, "name"));
    if (!weights) gltf->models[mesh] = *model;
    tr_status status = read_mesh(gltf, &fields, weights, *model);
    return status == TR_OK ? TR_OK : tr_fail_within(gltf->error, status, "meshes[%u]", mesh);
}
