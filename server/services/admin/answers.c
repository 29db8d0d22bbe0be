/* What handlers use to answer, and to page their lists. */
#include <troupe/json.h>

#include "server/services/admin/routes.h"

tr_status tr_ask_answer(tr_ask *ask, json_t *json) {
    ask->request->json = json;
    return TR_OK;
}

tr_status tr_ask_answer_created(tr_ask *ask, json_t *json) {
    ask->request->code = 201;
    return tr_ask_answer(ask, json);
}

void tr_ask_begin_list(tr_ask *ask, json_t *head, const char *key) {
    tr_string *text = &ask->request->text;
    json_object_set_new(head, key, json_array());
    tr_json_print(head, 0, text);
    json_decref(head);
    text->length -= strlen("]}");
    ask->request->content_type = "application/json";
}

bool tr_ask_has_begun_list(const tr_ask *ask) {
    return ask->request->text.length > 0;
}

void tr_ask_add_item(tr_ask *ask, json_t *item) {
    tr_string *text = &ask->request->text;
    if (text->data[text->length - 1] != '[') tr_string_append(text, ",", 1);
    tr_json_print(item, 0, text);
    json_decref(item);
}

tr_status tr_ask_end_list(tr_ask *ask) {
    tr_string_appendf(&ask->request->text, "]}\n");
    return TR_OK;
}

tr_status tr_ask_limit(tr_ask *ask, uint32_t *limit) {
    const char *text = tr_request_query(ask->request, "limit");
    uint64_t wanted = TR_PAGE_DEFAULT;
    tr_status status = text ? tr_parse_count("limit", text, &wanted, ask->error) : TR_OK;
    if (status == TR_OK && wanted == 0) status = tr_fail(ask->error, TR_ERR_RANGE, "limit must be 1 or more");
    *limit = (uint32_t)TR_MIN(wanted, TR_PAGE_MAX);
    return status;
}
