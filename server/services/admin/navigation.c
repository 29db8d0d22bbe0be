/* A world's navigation meshes, its pawns' paths, and paths for scripted bots. */
#include <troupe/json.h>
#include <troupe/server.h>

#include "base/try.h"
#include "server/services/admin/routes.h"
#include "server/world/navigation/inspect.h"

enum { POLYGONS_PER_LOOK_AT_THE_CLOCK = 32, ID_BYTES_MAX = 255 };

static const double PLACE_MAX_M = 1e6;

/* `id_or_name` may be NULL, and then so is the pawn. */
static tr_status find_pawn(const tr_exchange *exchange, const char *id_or_name, const tr_pawn **pawn) {
    const tr_object *object = id_or_name ? tr_admin_find_object(exchange->world, id_or_name) : NULL;
    *pawn = TR_AS(tr_pawn, object);
    if (*pawn || !id_or_name) return TR_OK;
    return tr_fail(exchange->error, object ? TR_ERR_TYPE : TR_ERR_NOT_FOUND, "\"%.80s\" names no pawn", id_or_name);
}

static tr_status find_posted_pawn(const tr_exchange *exchange, const tr_pawn **pawn) {
    const char *id_or_name = NULL;
    TR_TRY(tr_field_text(exchange->body, "pawn", ID_BYTES_MAX, &id_or_name, exchange->error));
    return find_pawn(exchange, id_or_name, pawn);
}

static json_t *describe_mesh(tr_navigation_view view) {
    const char *state = view.is_current ? "ready" : view.is_baked ? "updating" : view.has_mesh ? "baking" : "none";
    json_t *agent = !view.has_mesh
                        ? json_null()
                        : json_pack("{s:o, s:o, s:o, s:o}", "radius", tr_json_figure(view.radius), "height",
                                    tr_json_figure(view.height), "step_height", tr_json_figure(view.step_height),
                                    "max_slope", tr_json_figure(view.max_slope));
    return json_pack("{s:s, s:o, s:o, s:o, s:o, s:o, s:o}", "state", state, "revision", tr_json_count(view.revision),
                     "agent", agent, "polygon_count", tr_json_count(view.polygon_count), "searches",
                     tr_json_count(view.searches), "work", tr_json_count(view.work), "waiting",
                     tr_json_count(view.waiting));
}

static json_t *describe_place(tr_vec3 place) {
    return json_pack("[o, o, o]", tr_json_figure(place.x), tr_json_figure(place.y), tr_json_figure(place.z));
}

static json_t *describe_corners(const tr_vec3 *corners, uint32_t count) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++) json_array_append_new(list, describe_place(corners[i]));
    return list;
}

typedef struct polygon_page {
    uint32_t cursor, left;
} polygon_page;

static tr_status begin_page(tr_exchange *exchange, const tr_pawn *pawn, polygon_page *page) {
    const char *after = tr_request_query(exchange->request, "after");
    uint64_t cursor = 0;
    if (after) TR_TRY(tr_parse_count("after", after, &cursor, exchange->error));
    TR_TRY(tr_exchange_limit(exchange, &page->left));
    page->cursor = (uint32_t)TR_MIN(cursor, UINT32_MAX);

    tr_vec3 corners[TR_POLYGON_CORNERS_MAX];
    uint32_t end = page->cursor;
    for (uint32_t i = 0; i < page->left; i++) tr_world_next_polygon(exchange->world, pawn, &end, corners);
    bool has_more = tr_world_next_polygon(exchange->world, pawn, &(uint32_t){end}, corners) > 0;
    json_t *head = describe_mesh(tr_world_view_navigation(exchange->world, pawn));
    json_object_set_new(head, "next", has_more ? tr_json_count(end) : json_null());
    tr_exchange_begin_list(exchange, head, "polygons");
    return TR_OK;
}

tr_status tr_route_navigation(tr_exchange *exchange) {
    const tr_pawn *pawn;
    TR_TRY(find_pawn(exchange, tr_request_query(exchange->request, "pawn"), &pawn));
    polygon_page *page = tr_request_state(exchange->request, sizeof *page, NULL);
    if (!tr_exchange_has_begun_list(exchange)) TR_TRY(begin_page(exchange, pawn, page));
    while (page->left > 0) {
        tr_vec3 corners[TR_POLYGON_CORNERS_MAX];
        uint32_t count = tr_world_next_polygon(exchange->world, pawn, &page->cursor, corners);
        if (count == 0) break;
        tr_exchange_add_item(exchange, describe_corners(corners, count));
        page->left--;
        if (page->left % POLYGONS_PER_LOOK_AT_THE_CLOCK == 0 && tr_request_is_late(exchange->request))
            return tr_request_yield(exchange->request);
    }
    return tr_exchange_end_list(exchange);
}

tr_status tr_route_prepare_paths(tr_exchange *exchange) {
    const tr_pawn *pawn;
    TR_TRY(find_posted_pawn(exchange, &pawn));
    return tr_exchange_answer(exchange, json_pack("{s:b}", "ready", tr_world_prepare_paths(exchange->world, pawn)));
}

static tr_status read_place(const tr_exchange *exchange, const char *key, tr_vec3 *place) {
    const json_t *given = json_object_get(exchange->body, key);
    double x, y, z;
    if (json_unpack((json_t *)given, "[F, F, F!]", &x, &y, &z) != 0 ||
        fmax(fmax(fabs(x), fabs(y)), fabs(z)) > PLACE_MAX_M)
        return tr_fail(exchange->error, TR_ERR_TYPE, "\"%s\" must be [x, y, z], each within %.0f m of 0", key,
                       PLACE_MAX_M);
    *place = (tr_vec3){(float)x, (float)y, (float)z};
    return TR_OK;
}

tr_status tr_route_find_path(tr_exchange *exchange) {
    const tr_pawn *pawn;
    tr_vec3 from = {0}, to = {0};
    TR_TRY(find_posted_pawn(exchange, &pawn));
    TR_TRY(read_place(exchange, "from", &from));
    TR_TRY(read_place(exchange, "to", &to));
    tr_nav_path path = {0};
    tr_path_result result = tr_world_find_path(exchange->world, pawn, from, to, &path);
    return tr_exchange_answer(exchange, json_pack("{s:o, s:b, s:o, s:o}", "result",
                                                  tr_value_to_jansson(TR_TYPE(tr_path_result), &result, NULL),
                                                  "partial", path.is_partial, "length", tr_json_figure(path.length_m),
                                                  "corners", describe_corners(path.corners, path.count)));
}

tr_status tr_route_actor_path(tr_exchange *exchange) {
    const tr_pawn *pawn = TR_AS(tr_pawn, exchange->object);
    const tr_ai_controller *controller =
        pawn ? TR_GET(tr_ai_controller, pawn, pawn->controller) : TR_AS(tr_ai_controller, exchange->object);
    if (!controller)
        return tr_exchange_answer(
            exchange, json_pack("{s:b, s:n, s:s, s:[]}", "moving", false, "goal", "result", "None", "corners"));

    const tr_path_following *following = &controller->path_following;
    uint32_t next = TR_MIN(following->next, following->corners.count), left = following->corners.count - next;
    return tr_exchange_answer(
        exchange, json_pack("{s:b, s:o, s:o, s:o}", "moving", controller->is_moving, "goal",
                            controller->is_moving ? describe_place(controller->move_goal) : json_null(), "result",
                            tr_value_to_jansson(TR_TYPE(tr_move_result), &controller->move_result, NULL), "corners",
                            describe_corners(left ? (const tr_vec3 *)following->corners.items + next : NULL, left)));
}
