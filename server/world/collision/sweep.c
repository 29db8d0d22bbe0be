/* Moving an actor through the scene, and the hits that come of it. */
#include "server/world/collision/collision.h"

#define CLEARANCE 1e-3f /* metres left between a swept shape and what stopped it */

/* Whatever is attached to an actor moves with it, and so cannot block it. */
static bool is_not_attached_to(void *root, const tr_collider *collider) {
    const tr_actor *actor = ((const tr_shape_component *)collider->user)->record.actor;
    while (actor && actor != root) actor = tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT);
    return !actor;
}

static tr_contact first_contact(const tr_actor *actor, tr_vec3 delta, tr_ref *own) {
    tr_contact first = {.share = INFINITY};
    TR_EACH_SHAPE(shape, actor) {
        /* The actor's location may have been written since the scene last heard. */
        tr_shape_component_OnUpdated_Implementation(shape);
        const tr_collider *collider = tr_shape_collider(shape);
        if (!collider || !collider->filter.blocks) continue;
        tr_probe probe = tr_collider_probe(collider);
        probe.accepts = is_not_attached_to;
        probe.user = (void *)actor;
        tr_contact contact;
        tr_scene_sweep(&tr_collision_of(actor)->scene, &probe, delta, &contact);
        tr_ground_sweep(tr_world_of(actor), &probe, delta, &contact);
        if (contact.share >= first.share) continue;
        first = contact;
        *own = tr_ref_to(shape);
    }
    return first;
}

bool tr_actor_advance(const tr_actor *actor, tr_vec3 delta, tr_hit *hit, tr_ref *own) {
    if (!tr_is_valid(actor) || !tr_vec3_is_finite(delta)) return false;
    tr_collision *collision = tr_collision_of(actor);
    tr_vec3 from = tr_actor_world_location(actor);
    tr_contact contact = first_contact(actor, delta, own);
    bool blocked = contact.share <= 1;
    if (blocked) {
        contact.share = TR_MAX(contact.share - CLEARANCE / TR_MAX(-tr_vec3_dot(contact.normal, delta), 1e-9f), 0);
        *hit = tr_hit_make(collision, &contact, from, delta);
        delta = tr_vec3_scale(delta, contact.share);
    }
    if (tr_vec3_dot(delta, delta) == 0) return blocked;

    uint32_t mark = collision->overlaps.candidates.count;
    TR_EACH_SHAPE(shape, actor) {
        tr_overlaps_find_crossed(shape, delta);
    }
    tr_actor_set_world_location(actor, tr_vec3_add(from, delta));
    tr_overlaps_begin_crossed(collision, mark);
    return blocked;
}

static void notify_hit(const tr_actor *actor, const tr_actor *other, tr_vec3 impulse, const tr_hit *hit) {
    if (tr_actor_listens(actor, TR_FUNCTION(tr_actor_OnHit)))
        tr_actor_OnHit(tr_object_edit(actor), other, impulse, hit);
    const tr_actor_signals *signals = tr_is_valid(actor) ? tr_signals_of(actor) : NULL;
    if (signals) tr_on_hit_Broadcast(actor->base.heap, &signals->on_hit, tr_ref_to(actor), hit->actor, impulse, hit);
}

void tr_actor_raise_hit(const tr_actor *actor, tr_ref own, tr_vec3 impulse, const tr_hit *hit) {
    if (!tr_is_valid(actor)) return;
    const tr_actor *other = TR_GET(tr_actor, actor, hit->actor);
    tr_hit mirrored = *hit;
    mirrored.actor = tr_ref_to(actor);
    mirrored.shape = own;
    mirrored.normal = tr_vec3_scale(hit->normal, -1);
    /* The mover hears last, because a projectile usually ends there. */
    notify_hit(other, actor, tr_vec3_scale(impulse, -1), &mirrored);
    notify_hit(actor, other, impulse, hit);
}

bool tr_actor_sweep(const void *self, tr_vec3 delta, tr_hit *hit) {
    if (TR_GUARD(TR_CHANGES, tr_actor, self) != TR_OK) return false;
    tr_hit found;
    tr_ref own;
    if (!tr_actor_advance(self, delta, &found, &own)) return false;
    if (hit) *hit = found;
    tr_actor_raise_hit(self, own, (tr_vec3){0, 0, 0}, &found);
    return true;
}

tr_status tr_actor_teleport(const void *self, tr_vec3 location) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    TR_EDIT(tr_actor, self)->teleports++;
    tr_actor_set_world_location(self, location);
    tr_actor_force_net_update(self);

    tr_rewind_forget(&tr_collision_of(self)->rewind, tr_ref_to(self).bits);
    return TR_OK;
}
