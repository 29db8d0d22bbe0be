/* Finds what follows from plain writes. The fields that have consequences lie side by side, and are compared with a
 * copy from when they were last acted on. Until an actor's differ from its class's, the class default object is that
 * copy, so most actors carry none and the comparison reads memory that is already at hand. */
#include "base/prefetch.h"
#include "server/world/collision/collision.h"

enum {
    BATCH = 16,
    WATCHED_START = offsetof(tr_actor, owner),
    WATCHED_WORDS = (offsetof(tr_actor, enable_collision) - WATCHED_START) / sizeof(uint64_t) + 1,
    WATCHED_SIZE = WATCHED_WORDS * sizeof(uint64_t),
    PROPAGATIONS_PER_OBJECT = 16,
};

static const void *watched(const void *actor) {
    return (const char *)actor + WATCHED_START;
}

/* Copies are numbered from 1. */
static uint64_t *own_copy(const tr_actor *actor) {
    return tr_world_of(actor)->applied.words.items + (size_t)(actor->applied - 1) * WATCHED_WORDS;
}

static inline const void *applied_of(const tr_actor *actor) {
    return actor->applied ? own_copy(actor) : watched(actor->base.cls->defaults);
}

void tr_actor_forget_applied(tr_actor *actor) {
    if (actor->applied) tr_vector_push(&tr_world_of(actor)->applied.spare, actor->applied);
}

static uint32_t take_copy(tr_applied_copies *copies) {
    if (copies->spare.count) return tr_vector_pop(&copies->spare);
    tr_vector_reserve(&copies->words, (size_t)copies->words.count + WATCHED_WORDS);
    copies->words.count += WATCHED_WORDS;
    return copies->words.count / WATCHED_WORDS;
}

static void remember_applied(tr_actor *actor) {
    if (!actor->applied) actor->applied = take_copy(&tr_world_of(actor)->applied);
    memcpy(own_copy(actor), watched(actor), WATCHED_SIZE);
}

/* Makes the tree agree with the field, or the field with the tree if it names a cycle. Returns whether the tree
 * changed. */
static bool reparent(tr_actor *actor, tr_ref *field, tr_hierarchy kind) {
    tr_actor *present = tr_hierarchy_parent(actor, kind);
    tr_actor *wanted = (tr_actor *)TR_GET(tr_actor, actor, *field);
    if (wanted && !tr_is_alive(wanted) && wanted != present) wanted = NULL;
    if (wanted != present && tr_hierarchy_would_loop(actor, wanted, kind)) {
        tr_world_log_limited(tr_world_of(actor), "%s cannot %s itself, so that write is undone",
                             tr_label_of(actor).text, kind == TR_HIERARCHY_OWNER ? "own" : "hang on");
        wanted = present;
    }
    *field = tr_ref_to(wanted);
    if (wanted != present) tr_hierarchy_set_parent(actor, wanted, kind);
    return wanted != present;
}

static void apply_watched(tr_actor *actor) {
    tr_actor was;
    memcpy((char *)&was + WATCHED_START, applied_of(actor), WATCHED_SIZE);
    const tr_actor *controller = tr_hierarchy_controller(actor);
    bool new_owner = reparent(actor, &actor->owner, TR_HIERARCHY_OWNER);
    bool new_parent = reparent(actor, &actor->attach_parent, TR_HIERARCHY_ATTACHMENT);
    remember_applied(actor);

    tr_ticks *ticks = &tr_world_of(actor)->ticks;
    tr_ticks_refresh(ticks, actor);
    TR_EACH_COMPONENT(component, actor) tr_ticks_refresh(ticks, component);
    if (tr_hierarchy_controller(actor) != controller) {
        tr_net_refresh_tree(actor, TR_HIERARCHY_OWNER);
    } else {
        tr_net_refresh(actor);
    }
    if (new_owner) tr_net_refresh_followers(actor);
    if (actor->engine.cold && actor->engine.cold->is_orphan) {
        /* All that follows is put off, unless it hangs on something again. */
        if (!tr_hierarchy_parent(actor, TR_HIERARCHY_ATTACHMENT)) return;
        actor->engine.cold->is_orphan = false;
    }
    if (new_parent || was.hidden != actor->hidden || was.only_relevant_to_owner != actor->only_relevant_to_owner ||
        was.net_use_owner_relevancy != actor->net_use_owner_relevancy ||
        was.net_driver_name.id != actor->net_driver_name.id || was.net_line_of_sight != actor->net_line_of_sight) {
        tr_sight_review(actor);
        tr_level_shapes_review(actor);
    }
    bool hangs_anew = new_parent || was.attach_socket.id != actor->attach_socket.id;
    if (hangs_anew && actor->engine.stage == TR_STAGE_PLAYING) tr_actor_check_attachment(actor);
    if (hangs_anew || was.enable_collision != actor->enable_collision) tr_actor_propagate_transform(actor);
}

static inline uint64_t word_at(const void *bytes, unsigned index) {
    uint64_t word;
    memcpy(&word, (const char *)bytes + index * sizeof word, sizeof word);
    return word;
}

/* This runs for every touched actor, and a call to memcmp would cost more than the comparison. */
static inline bool is_applied(const tr_actor *actor) {
    const void *applied = applied_of(actor);
    uint64_t difference = 0;
#pragma GCC unroll 16
    for (unsigned i = 0; i < WATCHED_WORDS; i++) difference |= word_at(watched(actor), i) ^ word_at(applied, i);
    return difference == 0;
}

bool tr_actor_has_unapplied_writes(const tr_actor *actor) {
    return !is_applied(actor);
}

void tr_actor_apply_writes(tr_actor *actor) {
    if (!is_applied(actor) && tr_is_alive(actor)) apply_watched(actor);
}

void tr_actor_set_flag(const tr_actor *actor, unsigned flag, bool set) {
    if (tr_has_flag(actor, flag) == set) return;
    tr_engine_state_of(actor)->flags ^= flag;
    tr_net_refresh(actor);
}

static void apply_cold_data(tr_actor *actor, tr_cold_data *cold) {
    if (cold->component_gaps) {
        uint32_t kept = 0;
        TR_EACH_COMPONENT(component, actor) cold->components.items[kept++] = component;
        cold->components.count = kept;
        cold->component_gaps = 0;
    }
    bool was_orphan = cold->is_orphan;
    cold->is_orphan = false;
    if (was_orphan) tr_level_shapes_review(actor);
    if (was_orphan || !tr_vec3_equal(actor->location, cold->propagated_location) ||
        !tr_rotation_equal(actor->rotation, cold->propagated_rotation)) {
        tr_actor_propagate_transform(actor);
    }
}

static void apply_component(tr_world *world, tr_component *component) {
    tr_ticks_refresh(&world->ticks, component);
    if (tr_has_flag(component, TR_FLAG_SCENE)) tr_scene_component_propagate((tr_scene_component *)component);
}

/* OnUpdated may write, and so be raised again. One that always writes must not hold the tick for ever. */
static bool may_propagate(const tr_world *world, const void *object, uint64_t *count) {
    uint64_t limit = (uint64_t)PROPAGATIONS_PER_OBJECT * world->objects.all.count;
    if (++*count <= limit) return true;
    tr_world_log_limited(world, "an OnUpdated keeps writing to %s, and so raising itself", tr_label_of(object).text);
    return false;
}

static void apply_object(tr_world *world, tr_object *object, bool routine, uint64_t *propagated) {
    if (!tr_is_alive(object)) return;
    tr_engine_state *engine = tr_engine_state_of(object);
    if (engine->flags & TR_FLAG_ACTOR) {
        if (!is_applied((tr_actor *)object)) apply_watched((tr_actor *)object);
        if (engine->cold && may_propagate(world, object, propagated)) apply_cold_data((tr_actor *)object, engine->cold);
    } else if (may_propagate(world, object, propagated)) {
        apply_component(world, (tr_component *)object);
    }
    if (engine->net) tr_authority_touch(world->authority, engine->net, routine, NULL);
}

bool tr_apply_plain_tick(const tr_object *object) {
    const tr_engine_state *engine = tr_engine_state_of(object);
    bool is_plain = engine->flags & TR_FLAG_ACTOR && !engine->cold && is_applied((const tr_actor *)object);
    if (is_plain && engine->net) tr_authority_touch(tr_world_of(object)->authority, engine->net, true, NULL);
    return is_plain;
}

void tr_apply_prefetch(const tr_object *object) {
    const tr_engine_state *engine = tr_engine_state_of(object);
    if (engine->flags & TR_FLAG_ACTOR) tr_prefetch(applied_of((const tr_actor *)object), WATCHED_SIZE);
}

/* In batches, so that their memory is fetched together. */
void tr_world_apply_writes(tr_world *world) {
    uint64_t propagated = 0;
    for (uint32_t count = 1; count > 0;) {
        tr_object *objects[BATCH];
        bool routine[BATCH];
        for (count = 0; count < BATCH && (objects[count] = tr_heap_take_touched(world->heap, &routine[count]));) {
            if (tr_is_actor_or_component(world, objects[count])) tr_apply_prefetch(objects[count++]);
        }
        world->change_count += count;
        for (uint32_t i = 0; i < count; i++) apply_object(world, objects[i], routine[i], &propagated);
    }
}
