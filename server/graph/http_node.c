/* The HTTP Request node, and the functions that it expands to. */
#include "server/graph/model.h"
#include "server/graph/world_functions.generated.h"
#include "server/graph/world_nodes.h"
#include "server/world/world.h"

typedef TR_VECTOR(tr_http_pair) pair_list;

static void list_pairs(const tr_map *map, pair_list *pairs) {
    const tr_type *type = tr_http_response_headers_type();
    for (uint32_t i = 0; i < tr_map_count(map); i++) {
        tr_vector_push(pairs, (tr_http_pair){tr_string_text(tr_map_key_at(type, map, i)),
                                             tr_string_text(tr_map_value_at(type, map, i))});
    }
    tr_vector_push(pairs, (tr_http_pair){0});
}

static tr_status send_request(const void *object, tr_job *job, const tr_http_request *request, tr_job_waiter waiter,
                              const char *answer_type, tr_error *error) {
    const tr_links *links = &tr_world_of(object)->links;
    if (*answer_type) {
        const tr_type *type = tr_registry_type(links->registry, answer_type, error);
        if (!type || type->flags & TR_TYPE_WILDCARD) return tr_fail(error, TR_ERR_TYPE, "the answer has no known type");
        job->answer = tr_value_create(type, NULL);
        TR_TRY(tr_value_check_portable(job->answer, "the answer", error));
    }
    TR_TRY(tr_http_job_fill(job, request, links, "application/json", error));
    return tr_job_submit(object, job, waiter, NULL, error);
}

/* A node has no status to return, so a request that is refused fails at once. */
static void send_or_fail(const void *object, const tr_http_request *request, tr_job_waiter waiter,
                         const char *answer_type) {
    tr_job *job = tr_job_create(TR_JOB_HTTP);
    tr_error error;
    tr_status status = send_request(object, job, request, waiter, answer_type, &error);
    if (tr_job_report("HTTP Request", object, job, status, &error) == TR_OK) return;
    tr_http_response refusal = {.failure = status == TR_ERR_FULL ? TR_FAILURE_BUSY : TR_FAILURE_REFUSED,
                                .error = tr_string_borrow(error.message)};
    tr_job_waiter_call(tr_world_of(object), &waiter, &refusal, (tr_value){0});
}

void tr_graph_SendRequest(const void *object, uint32_t slot, tr_name ticket, const char *method, const char *url,
                          const tr_array *path, const tr_map *query, const tr_map *headers, const char *json,
                          float timeout, const char *answer_type) {
    const tr_function *resume = tr_graph_resume_function(object, slot);
    if (!resume || !ticket.id || TR_GUARD_ANY(TR_ENDS, object) != TR_OK) return;
    const char **segments = tr_alloc(path->count + 1, sizeof *segments);
    for (uint32_t i = 0; i < path->count; i++) segments[i] = tr_string_text((const tr_string *)path->items + i);
    pair_list parameters = {0}, fields = {0};
    list_pairs(query, &parameters);
    list_pairs(headers, &fields);
    send_or_fail(object,
                 TR_HTTP(.timeout_s = timeout, .method = *method ? method : NULL, .url = url, .path = segments,
                         .query = parameters.items, .headers = fields.items, .text = *json ? json : NULL),
                 (tr_job_waiter){.object = tr_ref_to(object), .then = resume, .ticket = ticket}, answer_type);
    free(segments);
    tr_vector_free(&parameters);
    tr_vector_free(&fields);
}

bool tr_graph_TakeResponse(tr_world *world, tr_http_response *response) {
    const tr_http_response *ended = world->jobs.resuming.response;
    tr_value_copy(TR_TYPE(tr_http_response), response, ended ? ended : &(tr_http_response){0});
    return response->ok;
}

tr_status tr_graph_TakeAnswer_Thunk(tr_call *call) {
    tr_value answer = tr_arg_out(call, "answer", "any");
    TR_TRY(tr_args_finish(call));
    const tr_world *world = call->heap ? tr_heap_user(call->heap) : NULL;
    tr_value_destroy(answer.type, answer.data);
    tr_value_init(answer.type, answer.data);
    if (world && world->jobs.resuming.answer.type == answer.type)
        tr_value_copy(answer.type, answer.data, world->jobs.resuming.answer.data);
    return TR_OK;
}

static void allocate_pins(tr_node *node) {
    tr_node_add_pin(node, TR_PIN_EXECUTE, "Execute", NULL);
    tr_node_add_pin(node, TR_PIN_INPUT, "URL", "string");
    tr_node_add_pin(node, TR_PIN_INPUT, "Method", "string");
    tr_node_add_pin(node, TR_PIN_INPUT, "Path", "array<string>");
    tr_node_add_pin(node, TR_PIN_INPUT, "Query", "map<string,string>");
    tr_node_add_pin(node, TR_PIN_INPUT, "Headers", "map<string,string>");
    tr_node_add_pin(node, TR_PIN_INPUT, "Body", "any");
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_INPUT, "Timeout", "float"), "10");
    tr_pin_set_literal(tr_node_add_pin(node, TR_PIN_SETTING, "Answer Type", "string"), "");
    tr_node_add_pin(node, TR_PIN_THEN, "Then", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Succeeded", NULL);
    tr_node_add_pin(node, TR_PIN_THEN, "Failed", NULL);
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Response", "tr_http_response");
    tr_node_add_pin(node, TR_PIN_OUTPUT, "Answer", "any");
}

static void literal_changed(tr_node *node, tr_pin *pin) {
    if (strcmp(tr_pin_name(pin), "Answer Type") != 0 || !*tr_pin_text(pin)) return;
    tr_pin_set_type(tr_node_pin(node, "Answer"), tr_pin_text(pin));
    const tr_type *type = tr_pin_type(tr_node_pin(node, "Answer"));
    if (type && type->flags & TR_TYPE_HAS_REFS) tr_node_fail(node, pin, "an answer cannot refer to objects");
}

static void expand_request(tr_node *node, tr_node *later, const char *ticket) {
    static const char *const inputs[] = {"URL", "Method", "Path", "Query", "Headers", "Timeout", "Answer Type", "Then"};
    tr_node *send = tr_node_spawn_waiting(node, "tr_graph.SendRequest", ticket);
    tr_node_join(later, "This Ticket", send, "ticket");
    tr_node_join(later, "Then", send, "Execute");
    for (size_t i = 0; i < TR_COUNT(inputs); i++) tr_node_move(node, inputs[i], send, inputs[i]);
    const tr_pin *body = tr_node_pin(node, "Body");
    if (!body->link && !body->literal) return;
    tr_node *encode = tr_node_spawn(node, "Value.ToJson");
    tr_node_move(node, "Body", encode, "value");
    tr_node_join(encode, "return", send, "json");
}

static void expand_outcome(tr_node *node, tr_node *later) {
    tr_node *take = tr_node_spawn(node, "tr_graph.TakeResponse"), *branch = tr_node_spawn(node, "Branch");
    if (*tr_pin_text(tr_node_pin(node, "Answer Type"))) {
        tr_node *answer = tr_node_spawn(node, "tr_graph.TakeAnswer");
        tr_pin_set_type(tr_node_pin(answer, "answer"), tr_pin_text(tr_node_pin(node, "Answer Type")));
        tr_node_move(node, "Answer", answer, "answer");
        tr_node_join(later, "Resumed", answer, "Execute");
        tr_node_join(answer, "Then", take, "Execute");
    } else {
        if (tr_node_pin(node, "Answer")->is_target)
            tr_node_fail(node, tr_node_pin(node, "Answer"), "give an Answer Type");
        tr_node_join(later, "Resumed", take, "Execute");
    }
    tr_node_join(take, "Then", branch, "Execute");
    tr_node_join(take, "return", branch, "Condition");
    tr_node_move(node, "Response", take, "response");
    tr_node_move(node, "Succeeded", branch, "True");
    tr_node_move(node, "Failed", branch, "False");
}

/* Saves know a wait by the id of its Later node, which comes from the order of spawning here. */
static void expand(tr_node *node) {
    tr_node *later = tr_node_spawn(node, "Later");
    const tr_name *ticket = tr_pin_literal(tr_node_pin(later, "Ticket"));
    if (!ticket) return;
    tr_pin_set_literal(tr_node_pin(later, "Each Call"), "true");
    tr_node_move(node, "Execute", later, "Execute");
    expand_outcome(node, later);
    expand_request(node, later, tr_name_text(*ticket));
}

TR_NODE_KIND(http, .title = "HTTP Request", .category = "Jobs", .allocate_pins = allocate_pins,
             .literal_changed = literal_changed, .expand = expand,
             .tooltip = "Sends a request, with Body as JSON, and goes on with Then. When it ends, Succeeded or Failed "
                        "runs. With an Answer Type, Answer is read from the response's JSON.")
