#include "server/graph/waits.h"

#include "server/graph/set.h"

tr_name tr_graph_ticket_at(const tr_function *resume, uint32_t index) {
    const tr_graph_revision *revision = ((const tr_graph_set *)resume->thunk_data)->installed;
    return index < revision->continuations.count ? revision->continuations.items[index]->ticket : (tr_name){0};
}

static char *frame_create(const tr_continuation *continuation) {
    return tr_alloc_aligned(continuation->code->frame_size, TR_ALIGN_MAX);
}

static void *kept_value(const tr_continuation *continuation, char *frame, uint32_t index) {
    return frame + tr_operand_offset(continuation->kept.items[index].operand);
}

static void frame_destroy(const tr_continuation *continuation, char *frame) {
    for (uint32_t i = 0; i < continuation->kept.count; i++) {
        tr_value_destroy(continuation->kept.items[i].type, kept_value(continuation, frame, i));
    }
    free(frame);
}

static void collect_kept(const tr_continuation *continuation, const tr_object *self, const tr_links *links,
                         json_t *values) {
    const tr_ref *link = (const tr_ref *)((const char *)self + continuation->code->state_offset);
    const tr_object *state = tr_heap_get(self->heap, *link, NULL);
    if (!state) return;
    char *frame = frame_create(continuation);
    tr_state_restore(continuation, state, frame);
    for (uint32_t i = 0; i < continuation->kept.count; i++) {
        json_t *value =
            tr_value_to_jansson(continuation->kept.items[i].type, kept_value(continuation, frame, i), links);
        json_object_set_new(values, continuation->labels.items[i], value);
    }
    frame_destroy(continuation, frame);
}

void tr_graph_wait_write(const tr_function *resume, const void *self, tr_name ticket, const tr_links *links,
                         tr_string *out) {
    const tr_continuation *continuation = tr_graph_find_wait(resume, self, ticket);
    json_t *values = json_object();
    if (continuation && continuation->keeper) collect_kept(continuation, self, links, values);
    tr_json_print(values, 0, out);
    json_decref(values);
}

bool tr_graph_wait_read(const tr_function *resume, void *self, tr_name ticket, const tr_links *links,
                        const char *json) {
    const tr_continuation *continuation = tr_graph_find_wait(resume, self, ticket);
    if (!continuation || !continuation->keeper) return continuation != NULL;
    json_t *values = tr_json_parse(json, strlen(json), NULL);
    char *frame = frame_create(continuation);
    for (uint32_t i = 0; i < continuation->kept.count; i++) {
        const json_t *value = json_object_get(values, continuation->labels.items[i]);
        const tr_type *type = continuation->kept.items[i].type;
        if (value) tr_value_from_jansson(type, kept_value(continuation, frame, i), value, links, NULL);
    }
    tr_state_keep(continuation, tr_state_of(continuation->code, self), frame);
    frame_destroy(continuation, frame);
    json_decref(values);
    return true;
}
