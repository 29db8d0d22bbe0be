/* What handlers use to answer, and to page their lists. */
#include <assert.h>
#include <troupe/json.h>

#include "base/try.h"
#include "server/services/admin/routes.h"

tr_status tr_exchange_answer(tr_exchange *exchange, json_t *json) {
    exchange->request->json = json;
    return TR_OK;
}

tr_status tr_exchange_answer_created(tr_exchange *exchange, json_t *json) {
    exchange->request->code = 201;
    return tr_exchange_answer(exchange, json);
}

void tr_exchange_begin_list(tr_exchange *exchange, json_t *head, const char *key) {
    tr_string *text = &exchange->request->text;
    json_object_set_new(head, key, json_array());
    tr_json_print(head, 0, text);
    json_decref(head);
    text->length -= strlen("]}");
    assert(text->data[text->length - 1] == '['); /* the list is the last member, and is left open */
    exchange->request->content_type = "application/json";
}

bool tr_exchange_has_begun_list(const tr_exchange *exchange) {
    return exchange->request->text.length > 0;
}

void tr_exchange_add_item(tr_exchange *exchange, json_t *item) {
    tr_string *text = &exchange->request->text;
    if (text->data[text->length - 1] != '[') tr_string_append(text, ",", 1);
    tr_json_print(item, 0, text);
    json_decref(item);
}

tr_status tr_exchange_end_list(tr_exchange *exchange) {
    tr_string_appendf(&exchange->request->text, "]}\n");
    return TR_OK;
}

tr_status tr_exchange_limit(tr_exchange *exchange, uint32_t *limit) {
    const char *text = tr_request_query(exchange->request, "limit");
    uint64_t wanted = TR_PAGE_DEFAULT;
    if (text) TR_TRY(tr_parse_count("limit", text, &wanted, exchange->error));
    if (wanted == 0) return tr_fail(exchange->error, TR_ERR_RANGE, "limit must be 1 or more");
    *limit = (uint32_t)TR_MIN(wanted, TR_PAGE_MAX);
    return TR_OK;
}
