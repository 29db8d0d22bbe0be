/* Finds what follows from plain writes. The fields that have consequences lie side by side, and are compared with a
 * copy from when they were last acted on. Until an actor's differ from its class's, the class default object is that
 * copy, so most actors carry none and the comparison reads memory that is already at hand. */
#include "base/prefetch.h"
#include "server/world/world.h"

enum {
    BATCH = 16,
    WATCHED_START = offsetof(tr_actor, owner),
    WATCHED_WORDS = (offsetof(tr_actor, enable_collision) - WATCHED_START) / sizeof(uint64_t) + 1,
    WATCHED_SIZE = WATCHED_WORDS * sizeof(uint64_t),
    ANNOUNCEMENTS_PER_OBJECT = 16,
};

static const void *watched(const void *actor) {
    return (const char *)actor + WATCHED_START;
}

static bool has_own_copy(const tr_actor *actor) {
    return actor->applied != watched(actor->base.cls->defaults);
}

void tr_actor_reset_applied(tr_actor *actor) {
    actor->applied = watched(actor->base.cls->defaults);
}

void tr_actor_forget_applied(tr_actor *actor) {
    if (has_own_copy(actor)) tr_block_give(&tr_world_of(actor)->spare_applied, (void *)actor->applied);
}

static void remember_applied(tr_actor *actor) {
    if (!has_own_copy(actor)) actor->applied = tr_block_take(&tr_world_of(actor)->spare_applied, WATCHED_SIZE);
    memcpy((void *)actor->applied, watched(actor), WATCHED_SIZE);
}

/* Makes the tree agree with the field, or the field with the tree if it names a cycle. Returns whether the tree
 * changed. */
static bool retie(tr_actor *actor, tr_ref *field, tr_tie_kind kind) {
    tr_actor *present = tr_tie_parent(actor, kind);
    tr_actor *wanted = (tr_actor *)TR_GET(tr_actor, actor, *field);
    if (wanted && !tr_is_alive(wanted) && wanted != present) wanted = NULL;
    if (wanted != present && tr_tie_would_loop(actor, wanted, kind)) {
        tr_world_log_limited(tr_world_of(actor), "%s cannot %s itself, so that write is undone",
                             tr_label_of(actor).text, kind == TR_TIE_OWNER ? "own" : "hang on");
        wanted = present;
    }
    *field = tr_ref_to(wanted);
    if (wanted != present) tr_tie_set_parent(actor, wanted, kind);
    return wanted != present;
}

static void apply(tr_actor *actor) {
    tr_actor was;
    memcpy((char *)&was + WATCHED_START, actor->applied, WATCHED_SIZE);
    bool new_owner = retie(actor, &actor->owner, TR_TIE_OWNER);
    bool new_parent = retie(actor, &actor->attach_parent, TR_TIE_ATTACHMENT);
    remember_applied(actor);

    tr_ticks *ticks = &tr_world_of(actor)->ticks;
    tr_ticks_refresh(ticks, actor);
    TR_EACH_COMPONENT(component, actor) tr_ticks_refresh(ticks, component);
    if (new_owner) {
        tr_net_refresh_tree(actor, TR_TIE_OWNER);
    } else {
        tr_net_refresh(actor);
    }
    bool hangs_anew = new_parent || was.attach_socket.id != actor->attach_socket.id;
    if (hangs_anew && actor->presence.stage == TR_STAGE_PLAYING) tr_actor_check_attachment(actor);
    if (hangs_anew || was.enable_collision != actor->enable_collision) tr_actor_announce_move(actor);
}

static inline uint64_t word_at(const void *bytes, unsigned index) {
    uint64_t word;
    memcpy(&word, (const char *)bytes + index * sizeof word, sizeof word);
    return word;
}

/* This runs for every touched actor, and a call to memcmp would cost more than the comparison. */
static inline bool is_applied(const tr_actor *actor) {
    uint64_t difference = 0;
#pragma GCC unroll 16
    for (unsigned i = 0; i < WATCHED_WORDS; i++) difference |= word_at(watched(actor), i) ^ word_at(actor->applied, i);
    return difference == 0;
}

void tr_actor_reconcile(tr_actor *actor) {
    if (!is_applied(actor) && tr_is_alive(actor)) apply(actor);
}

void tr_actor_set_presence_flag(const tr_actor *actor, unsigned flag, bool set) {
    if (tr_has_flag(actor, flag) == set) return;
    tr_presence_of(actor)->flags ^= flag;
    tr_net_refresh(actor);
}

static void settle_extras(tr_actor *actor, tr_extras *extras) {
    uint32_t kept = 0;
    TR_EACH_COMPONENT(component, actor) extras->components.items[kept++] = component;
    extras->components.count = kept;

    if (!tr_vec3_equal(actor->location, extras->announced_location) ||
        !tr_rotation_equal(actor->rotation, extras->announced_rotation)) {
        tr_actor_announce_move(actor);
    }
}

static void settle_component(tr_world *world, tr_component *component) {
    tr_ticks_refresh(&world->ticks, component);
    if (tr_has_flag(component, TR_PRESENCE_SCENE)) tr_scene_component_announce((tr_scene_component *)component);
}

/* OnUpdated may write, and so be raised again. One that always writes must not hold the tick for ever. */
static bool may_announce(const tr_world *world, const void *object, uint64_t *count) {
    uint64_t limit = (uint64_t)ANNOUNCEMENTS_PER_OBJECT * world->directory.all.count;
    if (++*count <= limit) return true;
    tr_world_log_limited(world, "an OnUpdated keeps writing to %s, and so raising itself", tr_label_of(object).text);
    return false;
}

static void settle(tr_world *world, tr_object *object, bool routine, uint64_t *announced) {
    if (!tr_is_alive(object)) return;
    tr_presence *presence = tr_presence_of(object);
    if (presence->flags & TR_PRESENCE_ACTOR) {
        if (!is_applied((tr_actor *)object)) apply((tr_actor *)object);
        if (presence->extras && may_announce(world, object, announced))
            settle_extras((tr_actor *)object, presence->extras);
    } else if (may_announce(world, object, announced)) {
        settle_component(world, (tr_component *)object);
    }
    if (presence->net) tr_authority_touch(world->authority, presence->net, routine, NULL);
}

bool tr_settle_plain_tick(const tr_object *object) {
    const tr_presence *presence = tr_presence_of(object);
    bool is_plain = presence->flags & TR_PRESENCE_ACTOR && !presence->extras && is_applied((const tr_actor *)object);
    if (is_plain && presence->net) tr_authority_touch(tr_world_of(object)->authority, presence->net, true, NULL);
    return is_plain;
}

void tr_settle_prefetch(const tr_world *world, const tr_object *object) {
    const tr_presence *presence = tr_presence_of(object);
    if (presence->flags & TR_PRESENCE_ACTOR) tr_prefetch(((const tr_actor *)object)->applied, WATCHED_SIZE);
    tr_authority_prefetch(world->authority, presence->net);
}

/* In batches, so that their memory is fetched together. */
void tr_world_settle(tr_world *world) {
    uint64_t announced = 0;
    for (uint32_t count = 1; count > 0;) {
        tr_object *objects[BATCH];
        bool routine[BATCH];
        for (count = 0; count < BATCH && (objects[count] = tr_heap_take_touched(world->heap, &routine[count]));) {
            if (tr_world_holds(world, objects[count])) tr_settle_prefetch(world, objects[count++]);
        }
        for (uint32_t i = 0; i < count; i++) settle(world, objects[i], routine[i], &announced);
    }
}
