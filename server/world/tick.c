#include "base/prefetch.h"
#include "reflect/heap.h"
#include "server/world/world.h"

/* A slot is a group and an index in it, plus 1. */
enum { GROUP_BITS = 2 };

/* An actor, and the first of a game's own fields. */
enum { PREFETCH_AHEAD = 8, PREFETCH_BYTES = sizeof(tr_actor) + TR_CACHE_LINE };

enum { COMPONENT_DEPTHS = 4, SIBLINGS_MAX = 4 };

/* Sums of float seconds fall a little short, and would cost an interval a whole tick. */
static const float INTERVAL_SLACK_S = 1e-4f;

static uint32_t slot_make(tr_tick_group group, uint32_t index) {
    return (index << GROUP_BITS | group) + 1;
}

static tr_tick_group group_of(const void *object) {
    return (tr_engine_state_of(object)->tick_slot - 1) & (TR_TICK_GROUPS - 1);
}

static tr_tick_entry *entry_of(tr_ticks *ticks, const void *object) {
    uint32_t slot = tr_engine_state_of(object)->tick_slot;
    return slot ? &ticks->groups[group_of(object)].entries.items[(slot - 1) >> GROUP_BITS] : NULL;
}

static bool describe_actor(const tr_actor *actor, tr_tick_entry *entry, tr_tick_group *group) {
    *group = actor->tick_group;
    entry->function = TR_FUNCTION(tr_actor_Tick);
    entry->interval_s = actor->tick_interval;
    entry->when_paused = actor->tick_even_when_paused;
    entry->ends_when_finished = actor->auto_destroy_when_finished;
    return actor->can_ever_tick && actor->tick_enabled;
}

static bool describe_component(const tr_component *component, tr_tick_entry *entry, tr_tick_group *group) {
    *group = component->tick_group;
    entry->function = TR_FUNCTION(tr_component_Tick);
    entry->interval_s = component->tick_interval;
    entry->when_paused = component->tick_even_when_paused;
    return component->can_ever_tick && component->tick_enabled;
}

/* False if the object should not tick. */
static bool describe(const void *object, tr_tick_entry *entry, tr_tick_group *group) {
    const tr_engine_state *engine = tr_engine_state_of(object);
    if (engine->stage != TR_STAGE_PLAYING) return false;
    bool enabled =
        engine->flags & TR_FLAG_ACTOR ? describe_actor(object, entry, group) : describe_component(object, entry, group);
    if (!enabled || !(entry->ends_when_finished || tr_overrides(object, entry->function))) return false;

    *group = TR_MIN((unsigned)*group, TR_TICK_POST_UPDATE_WORK);
    entry->object = (tr_object *)object;
    entry->function = tr_class_of(object)->functions[entry->function->slot];
    entry->dilation = fmaxf(tr_owning_actor(object)->custom_time_dilation, 0);
    entry->may_wait = engine->cold && engine->cold->prerequisites.count;
    return true;
}

void tr_ticks_refresh(tr_ticks *ticks, const void *object) {
    tr_tick_entry wanted = {.frame = ticks->frame};
    tr_tick_group group = TR_TICK_PRE_PHYSICS;
    bool should_tick = describe(object, &wanted, &group);

    tr_tick_entry *present = entry_of(ticks, object);
    if (present) {
        wanted.waited_s = present->waited_s;
        if (should_tick && group == group_of(object)) {
            wanted.frame = present->frame;
            *present = wanted;
            return;
        }
        present->object = NULL;
        ticks->groups[group_of(object)].holes++;
        tr_engine_state_of(object)->tick_slot = 0;
    }
    if (!should_tick) return;
    ticks->awaited_started |= tr_has_flag(object, TR_FLAG_PREREQUISITE);
    tr_engine_state_of(object)->tick_slot = slot_make(group, ticks->groups[group].entries.count);
    tr_vector_push(&ticks->groups[group].entries, wanted);
}

void tr_ticks_clear(tr_ticks *ticks) {
    for (unsigned group = 0; group < TR_TICK_GROUPS; group++) {
        tr_tick_list *list = &ticks->groups[group];
        for (uint32_t i = 0; i < list->entries.count; i++) {
            if (list->entries.items[i].object) tr_engine_state_of(list->entries.items[i].object)->tick_slot = 0;
        }
        list->entries.count = list->holes = 0;
    }
}

void tr_ticks_resume(tr_ticks *ticks, const void *object, float waited_s) {
    tr_ticks_refresh(ticks, object);
    tr_tick_entry *entry = entry_of(ticks, object);
    if (entry) entry->waited_s = waited_s;
}

static void close_holes(tr_tick_list *list, tr_tick_group group) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->entries.count; i++) {
        tr_tick_entry entry = list->entries.items[i];
        if (!entry.object) continue;
        tr_engine_state_of(entry.object)->tick_slot = slot_make(group, kept);
        list->entries.items[kept++] = entry;
    }
    list->entries.count = kept;
    list->holes = 0;
}

void tr_ticks_begin_frame(tr_ticks *ticks, float delta_s, bool paused) {
    ticks->frame++;
    ticks->delta_s = delta_s;
    ticks->paused = paused;
    for (int group = TR_TICK_PRE_PHYSICS; group <= TR_TICK_POST_UPDATE_WORK; group++) {
        tr_tick_list *list = &ticks->groups[group];
        if (list->holes > list->entries.count / 4) close_holes(list, group);
        for (uint32_t i = 0; ticks->awaited_started && i < list->entries.count; i++)
            list->entries.items[i].may_wait = true;
    }
    ticks->awaited_started = false;
}

/* The callback may move or remove the entry, so it is not read afterwards. */
static inline void run_tick(tr_ticks *ticks, tr_tick_entry *entry) {
    entry->frame = ticks->frame;
    if (ticks->paused && !entry->when_paused) return;
    entry->waited_s += ticks->delta_s;
    if (entry->waited_s + INTERVAL_SLACK_S < entry->interval_s) return;

    tr_object *object = entry->object;
    bool ends_when_finished = entry->ends_when_finished;
    float delta_s = entry->waited_s * entry->dilation;
    entry->waited_s = 0;

    /* Straight to the thunk: what tr_call_run would look up and check is known already. */
    tr_call call = {.function = entry->function, .self = object, .args = (void *[]){&delta_s}, .heap = object->heap};
    bool is_unlisted = tr_object_begin_touch(object);
    call.heap->running = (tr_running){object->cls, call.function};
    if (call.function->thunk) call.function->thunk(&call);
    call.heap->running = (tr_running){0};
    if (ends_when_finished && tr_is_alive(object) && tr_actor_IsFinished((tr_actor *)object)) tr_actor_destroy(object);
    if (is_unlisted) tr_object_end_touch(object, tr_object_touch_is_routine(object) && tr_apply_plain_tick(object));
}

static bool has_yet_to_tick(tr_ticks *ticks, const void *object) {
    const tr_tick_entry *entry = entry_of(ticks, object);
    return entry && entry->frame != ticks->frame;
}

/* Usually none does: a pawn waits for its controller, which seldom has a Tick. Finding that out each frame is costly.
 */
static bool has_ticking_prerequisite(const tr_object *object) {
    const tr_cold_data *cold = tr_engine_state_of(object)->cold;
    for (uint32_t i = 0; cold && i < cold->prerequisites.count; i++) {
        const tr_object *first = tr_heap_get(object->heap, cold->prerequisites.items[i], NULL);
        if (first && tr_engine_state_of(first)->tick_slot) return true;
    }
    return false;
}

/* Gives the object's prerequisites their turns, then the object. False if one of them belongs to a later group. */
static bool run_tick_in_order(tr_ticks *ticks, const tr_object *object, tr_tick_group group) {
    if (!has_yet_to_tick(ticks, object)) return true;
    if (group_of(object) > group) return false;

    const tr_cold_data *cold = tr_engine_state_of(object)->cold;
    for (uint32_t i = 0; cold && i < cold->prerequisites.count; i++) {
        const tr_object *first = tr_heap_get(object->heap, cold->prerequisites.items[i], NULL);
        if (first && !run_tick_in_order(ticks, first, group)) return false;
    }
    if (has_yet_to_tick(ticks, object)) run_tick(ticks, entry_of(ticks, object));
    return true;
}

static void run_delayed(tr_ticks *ticks, tr_tick_group group) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ticks->delayed.count; i++) {
        tr_object *object = ticks->delayed.items[i];
        if (!run_tick_in_order(ticks, object, group)) ticks->delayed.items[kept++] = object;
    }
    ticks->delayed.count = kept;
}

/* A component's Tick usually moves its actor, which tells all its other components. Each depth reads what the one
 * before it fetched. */
static void prefetch_around_component(const tr_object *component, unsigned depth) {
    const tr_actor *actor = tr_owning_actor(component);
    const tr_cold_data *own = tr_engine_state_of(component)->cold;
    if (depth == 0) {
        tr_prefetch(actor, PREFETCH_BYTES);
        if (own) tr_prefetch_line(&own->prerequisites);
    } else if (depth == 1) {
        tr_prefetch(actor->engine.cold, sizeof(tr_cold_data));
        tr_apply_prefetch(&actor->base);
        if (own) tr_prefetch_line(own->prerequisites.items);
    } else if (depth == 2) {
        tr_prefetch_line(actor->engine.cold->components.items);
    } else {
        const tr_cold_data *cold = actor->engine.cold;
        for (uint32_t i = 0; i < TR_MIN(cold->components.count, SIBLINGS_MAX); i++)
            tr_prefetch(cold->components.items[i], sizeof(tr_capsule_component));
    }
}

static inline void prefetch_entries(const tr_tick_list *list, uint32_t index) {
    if (index + PREFETCH_AHEAD >= list->entries.count) return;
    tr_prefetch(list->entries.items[index + PREFETCH_AHEAD].object, PREFETCH_BYTES);
    const tr_object *sooner = list->entries.items[index + PREFETCH_AHEAD / 2].object;
    if (sooner) tr_apply_prefetch(sooner);
    for (unsigned depth = 0; depth < COMPONENT_DEPTHS; depth++) {
        const tr_object *object = list->entries.items[index + COMPONENT_DEPTHS - depth].object;
        if (object && !tr_has_flag(object, TR_FLAG_ACTOR)) prefetch_around_component(object, depth);
    }
}

void tr_ticks_run(tr_ticks *ticks, tr_tick_group group) {
    run_delayed(ticks, group);
    tr_tick_list *list = &ticks->groups[group];
    for (uint32_t i = 0; i < list->entries.count; i++) {
        prefetch_entries(list, i);
        tr_tick_entry *entry = &list->entries.items[i];
        tr_object *object = entry->object;
        if (!object || entry->frame == ticks->frame) continue;
        entry->may_wait = entry->may_wait && has_ticking_prerequisite(object);
        if (!entry->may_wait) {
            run_tick(ticks, entry);
        } else if (!run_tick_in_order(ticks, object, group)) {
            tr_vector_push(&ticks->delayed, object);
        }
    }
}

uint32_t tr_ticks_count(const tr_ticks *ticks) {
    uint32_t count = 0;
    for (unsigned i = 0; i < TR_TICK_GROUPS; i++) count += ticks->groups[i].entries.count - ticks->groups[i].holes;
    return count;
}

void tr_ticks_free(tr_ticks *ticks) {
    for (unsigned i = 0; i < TR_TICK_GROUPS; i++) tr_vector_free(&ticks->groups[i].entries);
    tr_vector_free(&ticks->delayed);
}

tr_status tr_tick_set_enabled(const void *object, bool enabled) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, object));
    if (tr_has_flag(object, TR_FLAG_ACTOR)) {
        tr_actor *actor = tr_object_edit(object);
        actor->tick_enabled = enabled;
        tr_actor_apply_writes(actor);
    } else {
        ((tr_component *)tr_object_edit(object))->tick_enabled = enabled;
        tr_ticks_refresh(&tr_world_of(object)->ticks, object);
    }
    return TR_OK;
}

bool tr_tick_is_enabled(const void *object) {
    if (TR_GUARD_ANY(TR_READS, object) != TR_OK) return false;
    return tr_engine_state_of(object)->tick_slot != 0;
}
