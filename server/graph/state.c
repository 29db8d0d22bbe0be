/* A class's layout is fixed while it has objects. So variables that a revision adds, and the values that an event keeps
 * across a wait, live in objects beside it, which the collector ends with it. */
#include "server/graph/code.h"

static void carry_over(const tr_property *to, void *value, const tr_object *old) {
    const tr_property *from = tr_class_find_property(old->cls, to->name);
    if (from && from->type == to->type) tr_value_copy(to->type, value, tr_member_at(old, from));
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

void tr_state_keep(const tr_continuation *continuation, tr_object *state, const char *frame) {
    if (!continuation->keeper) return;
    const tr_property *all = state->cls->properties[0];
    tr_ref *link = tr_map_put(all->type, tr_member_at(state, all), &continuation->ticket);
    tr_object *keeper = tr_heap_edit(state->heap, *link, continuation->keeper);
    if (!keeper) keeper = tr_object_create(state->heap, continuation->keeper, state->ref, (tr_name){0});
    *link = keeper->ref;
    for (uint32_t i = 0; i < continuation->kept.count; i++) {
        tr_graph_cell cell = continuation->kept.items[i];
        tr_value_copy(cell.type, tr_member_at(keeper, keeper->cls->properties[i]),
                      frame + tr_operand_offset(cell.operand));
    }
}

void tr_state_restore(const tr_continuation *continuation, const tr_object *state, char *frame) {
    const tr_property *all = state->cls->properties[0];
    const tr_ref *link = tr_map_find(all->type, tr_member_at(state, all), &continuation->ticket);
    const tr_object *keeper = link ? tr_heap_get(state->heap, *link, NULL) : NULL;
    for (uint32_t i = 0; keeper && i < continuation->kept.count; i++) {
        const tr_property *property = continuation->keeper->properties[i];
        void *value = frame + tr_operand_offset(continuation->kept.items[i].operand);
        if (keeper->cls == continuation->keeper) {
            tr_value_copy(property->type, value, tr_member_at(keeper, property));
        } else {
            carry_over(property, value, keeper);
        }
    }
}
