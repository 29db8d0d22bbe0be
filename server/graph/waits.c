#include "server/graph/waits.h"

#include "reflect/serialize/id_refs.h"
#include "server/graph/set.h"

static const tr_graph_revision *installed(const tr_function *resume) {
    return ((const tr_graph_set *)resume->thunk_data)->installed;
}

tr_name tr_graph_ticket_at(const tr_function *resume, uint32_t index) {
    const tr_graph_revision *revision = installed(resume);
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

static void collect_kept(const tr_continuation *continuation, tr_name ticket, const tr_object *self,
                         const tr_links *links, json_t *values) {
    const tr_ref *link = (const tr_ref *)((const char *)self + continuation->code->state_offset);
    const tr_object *state = tr_heap_get(self->heap, *link, NULL);
    if (!state) return;
    char *frame = frame_create(continuation);
    tr_state_restore(continuation, ticket, state, frame);
    for (uint32_t i = 0; i < continuation->kept.count; i++) {
        json_t *value =
            tr_value_to_jansson(continuation->kept.items[i].type, kept_value(continuation, frame, i), links);
        json_object_set_new(values, continuation->kept.items[i].label, value);
    }
    frame_destroy(continuation, frame);
}

/* Returns a new reference. */
static json_t *kept_values(const tr_function *resume, const tr_object *self, tr_name ticket, const tr_links *links) {
    const tr_continuation *continuation = tr_graph_find_wait(installed(resume), self->cls, ticket);
    json_t *values = json_object();
    if (continuation && continuation->capture) collect_kept(continuation, ticket, self, links, values);
    return values;
}

void tr_graph_wait_write(const tr_function *resume, const void *self, tr_name ticket, const tr_links *links,
                         tr_string *out) {
    json_t *values = kept_values(resume, self, ticket, links);
    tr_json_print(values, 0, out);
    json_decref(values);
}

static tr_status read_kept(const tr_kept_value *kept, void *value, const json_t *values, const tr_links *links,
                           tr_error *error) {
    const json_t *json = json_object_get(values, kept->label);
    if (!json) return tr_fail(error, TR_ERR_TYPE, "it did not keep %s, which is now read after it", kept->label);
    if (tr_value_from_jansson(kept->type, value, json, links, error) == TR_OK) return TR_OK;
    return tr_fail_within(error, TR_ERR_TYPE, "its value of %s no longer fits", kept->label);
}

static tr_status read_wait(const tr_graph_revision *revision, const tr_class *cls, tr_object *self, tr_name ticket,
                           const tr_links *links, const json_t *values, tr_error *error) {
    const char *place = tr_name_text(tr_graph_ticket_of_node(ticket));
    const tr_continuation *continuation = tr_graph_find_wait(revision, cls, ticket);
    if (!continuation) return tr_fail(error, TR_ERR_NOT_FOUND, "a wait at %s: that node is gone or renamed", place);
    if (!continuation->capture) return TR_OK;

    const tr_links classes_only = {.registry = revision->registry};
    char *frame = frame_create(continuation);
    tr_status status = TR_OK;
    for (uint32_t i = 0; i < continuation->kept.count; i++) {
        void *value = kept_value(continuation, frame, i);
        if (read_kept(&continuation->kept.items[i], value, values, links ? links : &classes_only, error) == TR_OK)
            continue;
        status = tr_fail_within(error, TR_ERR_TYPE, "a wait at %s", place);
    }
    if (self) tr_state_keep(continuation, ticket, tr_state_of(continuation->code, self), frame);
    frame_destroy(continuation, frame);
    return status;
}

tr_status tr_graph_wait_read(const tr_function *resume, const tr_class *cls, void *self, tr_name ticket,
                             const tr_links *links, const char *json, tr_error *error) {
    json_t *values = tr_json_parse(json, strlen(json), NULL);
    tr_status status = read_wait(installed(resume), cls, self, ticket, links, values, error);
    json_decref(values);
    return status;
}

tr_status tr_graph_wait_check_revision(const tr_function *resume, const void *self, tr_name ticket,
                                       const tr_graph_revision *revision, tr_error *error) {
    const tr_object *object = self;
    json_t *values = kept_values(resume, object, ticket, &(tr_links){.id_of = tr_ref_as_id});
    tr_status status = read_wait(revision, object->cls, NULL, ticket, NULL, values, error);
    json_decref(values);
    return status;
}

const tr_wait_codec tr_graph_wait_codec = {tr_graph_ticket_at, tr_graph_ticket_of_node, tr_graph_wait_write,
                                           tr_graph_wait_read};
