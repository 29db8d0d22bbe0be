/* The trees of owners and of attachments. Nothing here recurses, so a chain may be of any length. */
#include "server/world/world.h"

static const tr_hierarchy_node *read_node(const tr_actor *actor, tr_hierarchy kind) {
    static const tr_hierarchy_node loose;
    return actor->engine.cold ? &actor->engine.cold->nodes[kind] : &loose;
}

static tr_hierarchy_node *edit_node(const tr_actor *actor, tr_hierarchy kind) {
    return &tr_cold_data_of(actor)->nodes[kind];
}

tr_actor *tr_hierarchy_parent(const tr_actor *actor, tr_hierarchy kind) {
    return read_node(actor, kind)->parent;
}

tr_actor *tr_hierarchy_next_child(const tr_actor *actor, const tr_actor *previous, tr_hierarchy kind) {
    return previous ? read_node(previous, kind)->next : read_node(actor, kind)->first;
}

tr_actor *tr_hierarchy_next_descendant(const tr_actor *root, const tr_actor *previous, tr_hierarchy kind) {
    if (read_node(previous, kind)->first) return read_node(previous, kind)->first;
    for (const tr_actor *at = previous; at && at != root; at = tr_hierarchy_parent(at, kind)) {
        if (read_node(at, kind)->next) return read_node(at, kind)->next;
    }
    return NULL;
}

bool tr_hierarchy_would_loop(const tr_actor *actor, const tr_actor *parent, tr_hierarchy kind) {
    if (!read_node(actor, kind)->first) return parent == actor;
    while (parent && parent != actor) parent = tr_hierarchy_parent(parent, kind);
    return parent == actor;
}

static void leave_parent(tr_actor *actor, tr_hierarchy kind) {
    tr_hierarchy_node *node = edit_node(actor, kind), *above = edit_node(node->parent, kind);
    *(node->previous ? &edit_node(node->previous, kind)->next : &above->first) = node->next;
    *(node->next ? &edit_node(node->next, kind)->previous : &above->last) = node->previous;
    node->parent = node->next = node->previous = NULL;
}

static void join_parent(tr_actor *actor, tr_actor *parent, tr_hierarchy kind) {
    tr_hierarchy_node *node = edit_node(actor, kind), *above = edit_node(parent, kind);
    node->parent = parent;
    node->previous = above->last;
    *(above->last ? &edit_node(above->last, kind)->next : &above->first) = actor;
    above->last = actor;
}

void tr_hierarchy_move_last(tr_actor *actor, tr_hierarchy kind) {
    tr_actor *parent = tr_hierarchy_parent(actor, kind);
    if (!parent) return;
    leave_parent(actor, kind);
    join_parent(actor, parent, kind);
}

const tr_actor *tr_hierarchy_controller(const tr_actor *actor) {
    if (!actor || TR_AS(tr_player_controller, actor)) return actor;
    return actor->engine.cold ? actor->engine.cold->controller_above : NULL;
}

static bool update_controller_above(const tr_actor *actor) {
    const tr_actor *was = tr_hierarchy_controller(actor);
    tr_cold_data_of(actor)->controller_above = tr_hierarchy_controller(tr_hierarchy_parent(actor, TR_HIERARCHY_OWNER));
    return tr_hierarchy_controller(actor) != was;
}

void tr_hierarchy_set_parent(tr_actor *actor, tr_actor *parent, tr_hierarchy kind) {
    if (tr_hierarchy_parent(actor, kind) == parent) return;
    if (tr_hierarchy_parent(actor, kind)) leave_parent(actor, kind);
    if (parent) join_parent(actor, parent, kind);
    if (kind != TR_HIERARCHY_OWNER || !update_controller_above(actor)) return;
    for (const tr_actor *at = actor; (at = tr_hierarchy_next_descendant(actor, at, kind));) update_controller_above(at);
}

tr_status tr_actor_set_owner(const void *self, const void *owner) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    TR_TRY(TR_GUARD_OPTIONAL(TR_READS, tr_actor, owner));
    if (tr_hierarchy_would_loop(self, owner, TR_HIERARCHY_OWNER)) return TR_ERR_INVALID;
    tr_actor *actor = tr_object_edit(self);
    actor->owner = tr_ref_to(owner);
    tr_actor_apply_writes(actor);
    return TR_OK;
}

const tr_actor *tr_actor_next_owned(const void *self, const tr_actor *previous) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK || TR_GUARD_OPTIONAL(TR_READS, tr_actor, previous) != TR_OK)
        return NULL;
    return tr_hierarchy_next_child(self, previous, TR_HIERARCHY_OWNER);
}

const tr_actor *tr_actor_next_attached(const void *self, const tr_actor *previous) {
    if (TR_GUARD(TR_READS, tr_actor, self) != TR_OK || TR_GUARD_OPTIONAL(TR_READS, tr_actor, previous) != TR_OK)
        return NULL;
    return tr_hierarchy_next_child(self, previous, TR_HIERARCHY_ATTACHMENT);
}

tr_status tr_actor_check_write(const tr_actor *actor, const tr_property *property, const void *value, tr_error *error) {
    bool is_owner = property->offset == offsetof(tr_actor, owner);
    if (!is_owner && property->offset != offsetof(tr_actor, attach_parent)) return TR_OK;

    /* By the fields, not the trees: other writes since the last tick count too. */
    const tr_actor *above = TR_GET(tr_actor, actor, *(const tr_ref *)value);
    for (uint32_t left = tr_world_of(actor)->objects.all.count; above && above != actor && left > 0; left--) {
        above = TR_GET(tr_actor, actor, is_owner ? above->owner : above->attach_parent);
    }
    if (above != actor) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "%s would %s itself", tr_label_of(actor).text, is_owner ? "own" : "hang on");
}
