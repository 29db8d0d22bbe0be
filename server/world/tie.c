/* The trees of owners and of attachments. Nothing here recurses, so a chain may be of any length. */
#include "server/world/world.h"

static const tr_tie *read_tie(const tr_actor *actor, tr_tie_kind kind) {
    static const tr_tie loose;
    return actor->presence.extras ? &actor->presence.extras->ties[kind] : &loose;
}

static tr_tie *edit_tie(const tr_actor *actor, tr_tie_kind kind) {
    return &tr_extras_of(actor)->ties[kind];
}

tr_actor *tr_tie_parent(const tr_actor *actor, tr_tie_kind kind) {
    return read_tie(actor, kind)->parent;
}

tr_actor *tr_tie_next_child(const tr_actor *actor, const tr_actor *previous, tr_tie_kind kind) {
    return previous ? read_tie(previous, kind)->next : read_tie(actor, kind)->first;
}

tr_actor *tr_tie_next_descendant(const tr_actor *root, const tr_actor *previous, tr_tie_kind kind) {
    if (read_tie(previous, kind)->first) return read_tie(previous, kind)->first;
    for (const tr_actor *at = previous; at && at != root; at = tr_tie_parent(at, kind)) {
        if (read_tie(at, kind)->next) return read_tie(at, kind)->next;
    }
    return NULL;
}

bool tr_tie_would_loop(const tr_actor *actor, const tr_actor *parent, tr_tie_kind kind) {
    if (!read_tie(actor, kind)->first) return parent == actor;
    while (parent && parent != actor) parent = tr_tie_parent(parent, kind);
    return parent == actor;
}

static void leave_parent(tr_actor *actor, tr_tie_kind kind) {
    tr_tie *tie = edit_tie(actor, kind), *above = edit_tie(tie->parent, kind);
    *(tie->previous ? &edit_tie(tie->previous, kind)->next : &above->first) = tie->next;
    *(tie->next ? &edit_tie(tie->next, kind)->previous : &above->last) = tie->previous;
    tie->parent = tie->next = tie->previous = NULL;
}

void tr_tie_set_parent(tr_actor *actor, tr_actor *parent, tr_tie_kind kind) {
    if (tr_tie_parent(actor, kind)) leave_parent(actor, kind);
    if (!parent) return;
    tr_tie *tie = edit_tie(actor, kind), *above = edit_tie(parent, kind);
    tie->parent = parent;
    tie->previous = above->last;
    *(above->last ? &edit_tie(above->last, kind)->next : &above->first) = actor;
    above->last = actor;
}

tr_status tr_actor_set_owner(const void *self, const void *owner) {
    if (!TR_IS_LIVE(tr_actor, self)) return TR_ERR_NOT_FOUND;
    if (tr_tie_would_loop(self, owner, TR_TIE_OWNER)) return TR_ERR_INVALID;
    tr_actor *actor = tr_object_edit(self);
    actor->owner = tr_ref_to(owner);
    tr_actor_reconcile(actor);
    return TR_OK;
}

const tr_actor *tr_actor_next_owned(const void *self, const tr_actor *previous) {
    return tr_tie_next_child(self, previous, TR_TIE_OWNER);
}

const tr_actor *tr_actor_next_attached(const void *self, const tr_actor *previous) {
    return tr_tie_next_child(self, previous, TR_TIE_ATTACHMENT);
}

tr_status tr_actor_check_write(const tr_actor *actor, const tr_property *property, const void *value, tr_error *error) {
    bool is_owner = property->offset == offsetof(tr_actor, owner);
    if (!is_owner && property->offset != offsetof(tr_actor, attach_parent)) return TR_OK;

    /* By the fields, not the ties: other writes since the last tick count too. */
    const tr_actor *above = TR_GET(tr_actor, actor, *(const tr_ref *)value);
    for (uint32_t left = tr_world_of(actor)->directory.all.count; above && above != actor && left > 0; left--) {
        above = TR_GET(tr_actor, actor, is_owner ? above->owner : above->attach_parent);
    }
    if (above != actor) return TR_OK;
    return tr_fail(error, TR_ERR_INVALID, "%s would %s itself", tr_label_of(actor).text, is_owner ? "own" : "hang on");
}
