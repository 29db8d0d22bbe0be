/* The route behind the geometry on the inspector's map. The loop only lists the meshes, and a worker draws them: one
 * picture at a time, so that saves always find a worker. inspector/relief.js reads the answer. */
#include <assert.h>

#include "base/number.h"
#include "base/string_map.h"
#include "base/try.h"
#include "server/services/admin/relief.h"
#include "server/services/admin/routes.h"

enum { RELIEF_VERSION = 1, SIDE_MAX = 1024 };

#define PLACE_MAX_M 1e9

/* The heights follow. */
typedef struct relief_header {
    uint32_t version, is_partial;
    uint64_t revision;
    tr_vec3 low, high;
} relief_header;

static_assert(sizeof(relief_header) == 40, "the inspector knows its layout");

typedef struct drawing {
    uv_work_t work;
    tr_request *request;
    tr_admin *admin;
    tr_placed_meshes meshes;
    tr_relief relief;
    uint64_t revision;
} drawing;

static void clear_drawing(void *state) {
    tr_placed_meshes_free(&((drawing *)state)->meshes);
}

/* Leaves `*number` as it is if the parameter is absent. */
static tr_status read_number(const tr_exchange *exchange, const char *key, double min, double max, double *number) {
    const char *text = tr_request_query(exchange->request, key);
    if (!text || (tr_number_parse(text, number) && *number >= min && *number <= max)) return TR_OK;
    return tr_fail(exchange->error, TR_ERR_RANGE, "\"%s\" must be a number from %g to %g", key, min, max);
}

static tr_status read_window(const tr_exchange *exchange, tr_relief *relief) {
    double columns = 1, rows = 1;
    *relief = (tr_relief){.cell_m = 1, .below_m = PLACE_MAX_M};
    TR_TRY(read_number(exchange, "left", -PLACE_MAX_M, PLACE_MAX_M, &relief->left));
    TR_TRY(read_number(exchange, "top", -PLACE_MAX_M, PLACE_MAX_M, &relief->top));
    TR_TRY(read_number(exchange, "cell", 1e-4, 1e5, &relief->cell_m));
    TR_TRY(read_number(exchange, "below", -PLACE_MAX_M, PLACE_MAX_M, &relief->below_m));
    TR_TRY(read_number(exchange, "columns", 1, SIDE_MAX, &columns));
    TR_TRY(read_number(exchange, "rows", 1, SIDE_MAX, &rows));
    relief->columns = (uint32_t)columns;
    relief->rows = (uint32_t)rows;
    return TR_OK;
}

/* A sum, since the scene keeps no order. */
static uint64_t revision_of(const tr_placed_meshes *meshes) {
    uint64_t sum = 0;
    for (const tr_placed_mesh *placed = meshes->items; placed && placed < meshes->items + meshes->count; placed++) {
        uint64_t hash = tr_hash_bytes(1, tr_mesh_hash(placed->mesh), sizeof(uint64_t) * 2);
        hash = tr_hash_bytes(hash, (const char *)&placed->origin, sizeof placed->origin);
        sum += tr_hash_bytes(hash, (const char *)placed->axes, sizeof placed->axes);
    }
    return sum;
}

static void draw_on_worker(uv_work_t *work) {
    drawing *self = work->data;
    tr_relief *relief = &self->relief;
    size_t count = (size_t)relief->columns * relief->rows;
    relief->heights = tr_alloc(count, sizeof *relief->heights);
    tr_relief_draw(relief, &self->meshes);
    tr_placed_meshes_free(&self->meshes);

    relief_header header = {RELIEF_VERSION, relief->is_partial, self->revision, relief->low, relief->high};
    tr_string_append(&self->request->text, (const char *)&header, sizeof header);
    tr_string_append(&self->request->text, (const char *)relief->heights, count * sizeof *relief->heights);
    free(relief->heights);
}

static void on_drawn(uv_work_t *work, int unused) {
    (void)unused;
    drawing *self = work->data;
    tr_admin *admin = self->admin;
    admin->is_drawing = false;
    for (uint32_t i = 0; i < admin->waiting_to_draw.count; i++) tr_request_retry(admin->waiting_to_draw.items[i]);
    tr_vector_free(&admin->waiting_to_draw);
    self->request->content_type = "application/octet-stream";
    tr_request_finish(self->request, TR_OK);
}

tr_status tr_route_relief(tr_exchange *exchange) {
    tr_admin *admin = exchange->admin;
    drawing *self = tr_request_state(exchange->request, sizeof *self, clear_drawing);
    const char *unless = tr_request_query(exchange->request, "unless");
    uint64_t known = 0;
    if (unless) TR_TRY(tr_parse_count("unless", unless, &known, exchange->error));
    TR_TRY(read_window(exchange, &self->relief));
    if (admin->is_drawing) {
        tr_vector_push(&admin->waiting_to_draw, exchange->request);
        return tr_request_defer(exchange->request);
    }
    tr_world_copy_meshes(exchange->world, &self->meshes);
    self->revision = revision_of(&self->meshes);
    if (unless && known == self->revision) return TR_OK;

    admin->is_drawing = true;
    self->admin = admin;
    self->request = exchange->request;
    self->work.data = self;
    uv_queue_work(tr_host_loop(exchange->host), &self->work, draw_on_worker, on_drawn);
    return tr_request_defer(exchange->request);
}
