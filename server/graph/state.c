/* A class's layout is fixed while it has objects. So variables that a revision adds, and the values that an event keeps
 * across a wait, live in objects beside it, which the collector ends with it. */
#include <assert.h>
#include <inttypes.h>

#include "reflect/serialize/id_refs.h"
#include "server/graph/code.h"
#include "server/graph/waits.h"

static void carry_over(const tr_property *to, void *value, const tr_object *old) {
    const tr_property *from = tr_class_find_property(old->cls, to->name);
    if (!from) return;
    if (from->type == to->type) {
        tr_value_copy(to->type, value, tr_member_at(old, from));
        return;
    }
    /* As through a save, where it is the value that must fit, and not its type. */
    const tr_links links = {tr_class_record_of(old->cls)->owner, tr_ref_as_id, tr_id_as_ref, NULL};
    json_t *json = tr_value_to_jansson(from->type, tr_member_at(old, from), &links);
    tr_value_from_jansson(to->type, value, json, &links, NULL);
    json_decref(json);
}

tr_object *tr_state_of(const tr_graph_code *code, tr_object *self) {
    if (!self->heap) return NULL;
    tr_ref *link = (tr_ref *)((char *)self + code->state_offset);
    tr_object *old = tr_heap_edit(self->heap, *link, NULL);
    /* A copy of an object's properties names the original's state. */
    if (old && !tr_ref_equal(old->outer, self->ref)) old = NULL;
    if (old && old->cls == code->state) return old;

    tr_object *state = tr_object_create(self->heap, code->state, self->ref, (tr_name){0});
    for (uint32_t i = 0; old && i < code->state->property_count; i++) {
        const tr_property *property = code->state->properties[i];
        carry_over(property, tr_member_at(state, property), old);
    }
    if (old) tr_object_kill(old);
    tr_object_edit(self);
    *link = state->ref;
    return state;
}

/* The state's map from the ticket of each wait to the object that holds its values. */
static tr_value captures_of(const tr_object *state) {
    const tr_property *property = state->cls->properties[0];
    assert(strcmp(property->name, TR_STATE_KEPT) == 0);
    return (tr_value){property->type, tr_member_at(state, property)};
}

static tr_name numbered_ticket(tr_name ticket, uint32_t number) {
    if (number == 0) return ticket;
    char text[1024];
    snprintf(text, sizeof text, "%.1000s+%" PRIu32, tr_name_text(ticket), number);
    return tr_name_intern(text);
}

tr_name tr_graph_ticket_of_node(tr_name ticket) {
    const char *text = tr_name_text(ticket), *mark = strrchr(text, '+');
    if (!mark || !mark[1] || mark[1 + strspn(mark + 1, "0123456789")]) return ticket;
    char node[1024];
    snprintf(node, sizeof node, "%.*s", (int)(mark - text), text);
    return tr_name_intern(node);
}

/* Numbers are used again, so that a node needs few names. With N waits under way, the number N is usually free. */
tr_status tr_state_choose_ticket(const tr_continuation *continuation, const tr_object *state, tr_name *ticket,
                                 tr_error *error) {
    *ticket = continuation->ticket;
    if (!continuation->waits_for_each_call) return TR_OK;
    tr_value captures = captures_of(state);
    if (!tr_map_find(captures.type, captures.data, ticket)) return TR_OK;
    for (uint32_t i = 0; i < TR_WAITS_MAX; i++) {
        *ticket = numbered_ticket(continuation->ticket, (tr_map_count(captures.data) + i) % TR_WAITS_MAX);
        if (!tr_map_find(captures.type, captures.data, ticket)) return TR_OK;
    }
    return tr_fail(error, TR_ERR_LIMIT, "%d calls are already waiting here, which is the limit", TR_WAITS_MAX);
}

void tr_state_keep(const tr_continuation *continuation, tr_name ticket, tr_object *state, const char *frame) {
    if (!continuation->capture) return;
    tr_value captures = captures_of(state);
    tr_ref *link = tr_map_put(captures.type, captures.data, &ticket);
    tr_object *capture = tr_heap_edit(state->heap, *link, continuation->capture);
    if (!capture) capture = tr_object_create(state->heap, continuation->capture, state->ref, (tr_name){0});
    *link = capture->ref;
    for (uint32_t i = 0; i < continuation->kept.count; i++) {
        const tr_kept_value *kept = &continuation->kept.items[i];
        tr_value_copy(kept->type, tr_member_at(capture, capture->cls->properties[i]),
                      frame + tr_operand_offset(kept->operand));
    }
}

static const tr_object *find_capture(const tr_object *state, tr_name ticket) {
    tr_value captures = captures_of(state);
    const tr_ref *link = tr_map_find(captures.type, captures.data, &ticket);
    return link ? tr_heap_get(state->heap, *link, NULL) : NULL;
}

void tr_state_restore(const tr_continuation *continuation, tr_name ticket, const tr_object *state, char *frame) {
    const tr_object *capture = find_capture(state, ticket);
    for (uint32_t i = 0; capture && i < continuation->kept.count; i++) {
        const tr_property *property = continuation->capture->properties[i];
        void *value = frame + tr_operand_offset(continuation->kept.items[i].operand);
        if (capture->cls == continuation->capture) {
            tr_value_copy(property->type, value, tr_member_at(capture, property));
        } else {
            carry_over(property, value, capture);
        }
    }
}

void tr_state_forget(tr_name ticket, tr_object *state) {
    tr_value captures = captures_of(state);
    tr_object_kill(find_capture(state, ticket));
    tr_map_remove(captures.type, captures.data, &ticket);
}
