#include "base/prefetch.h"
#include "reflect/heap.h"
#include "server/world/world.h"

/* A slot is a group and an index in it, plus 1. */
enum { GROUP_BITS = 2 };

/* An actor, and the first of a game's own fields. */
enum { PREFETCH_AHEAD = 8, PREFETCH_BYTES = sizeof(tr_actor) + TR_CACHE_LINE };

/* Sums of float seconds fall a little short, and would cost an interval a whole tick. */
static const float INTERVAL_SLACK_S = 1e-4f;

static uint32_t slot_make(tr_tick_group group, uint32_t index) {
    return (index << GROUP_BITS | group) + 1;
}

static tr_tick_group group_of(const void *object) {
    return (tr_presence_of(object)->tick_slot - 1) & (TR_TICK_GROUPS - 1);
}

static tr_tick_entry *ticker_of(tr_ticks *ticks, const void *object) {
    uint32_t slot = tr_presence_of(object)->tick_slot;
    return slot ? &ticks->groups[group_of(object)].tickers.items[(slot - 1) >> GROUP_BITS] : NULL;
}

static bool describe_actor(const tr_actor *actor, tr_tick_entry *ticker, tr_tick_group *group) {
    *group = actor->tick_group;
    ticker->function = TR_FUNCTION(tr_actor_Tick);
    ticker->interval_s = actor->tick_interval;
    ticker->when_paused = actor->tick_even_when_paused;
    ticker->ends_when_finished = actor->auto_destroy_when_finished;
    return actor->can_ever_tick && actor->tick_enabled;
}

static bool describe_component(const tr_component *component, tr_tick_entry *ticker, tr_tick_group *group) {
    *group = component->tick_group;
    ticker->function = TR_FUNCTION(tr_component_Tick);
    ticker->interval_s = component->tick_interval;
    ticker->when_paused = component->tick_even_when_paused;
    return component->can_ever_tick && component->tick_enabled;
}

/* False if the object should not tick. */
static bool describe(const void *object, tr_tick_entry *ticker, tr_tick_group *group) {
    const tr_presence *presence = tr_presence_of(object);
    if (presence->stage != TR_STAGE_PLAYING) return false;
    bool enabled = presence->flags & TR_PRESENCE_ACTOR ? describe_actor(object, ticker, group)
                                                       : describe_component(object, ticker, group);
    if (!enabled || !(ticker->ends_when_finished || tr_overrides(object, ticker->function))) return false;

    *group = TR_MIN((unsigned)*group, TR_TICK_POST_UPDATE_WORK);
    ticker->object = (tr_object *)object;
    ticker->function = tr_class_of(object)->functions[ticker->function->slot];
    ticker->dilation = fmaxf(tr_actor_behind(object)->custom_time_dilation, 0);
    ticker->may_wait = presence->extras && presence->extras->prerequisites.count;
    return true;
}

void tr_ticks_refresh(tr_ticks *ticks, const void *object) {
    tr_tick_entry wanted = {.frame = ticks->frame};
    tr_tick_group group = TR_TICK_PRE_PHYSICS;
    bool should_tick = describe(object, &wanted, &group);

    tr_tick_entry *present = ticker_of(ticks, object);
    if (present) {
        wanted.waited_s = present->waited_s;
        if (should_tick && group == group_of(object)) {
            wanted.frame = present->frame;
            *present = wanted;
            return;
        }
        present->object = NULL;
        ticks->groups[group_of(object)].holes++;
        tr_presence_of(object)->tick_slot = 0;
    }
    if (!should_tick) return;
    ticks->awaited_started |= tr_has_flag(object, TR_PRESENCE_AWAITED);
    tr_presence_of(object)->tick_slot = slot_make(group, ticks->groups[group].tickers.count);
    tr_vector_push(&ticks->groups[group].tickers, wanted);
}

static void close_holes(tr_tick_list *list, tr_tick_group group) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->tickers.count; i++) {
        tr_tick_entry ticker = list->tickers.items[i];
        if (!ticker.object) continue;
        tr_presence_of(ticker.object)->tick_slot = slot_make(group, kept);
        list->tickers.items[kept++] = ticker;
    }
    list->tickers.count = kept;
    list->holes = 0;
}

void tr_ticks_begin_frame(tr_ticks *ticks, float delta_s, bool paused) {
    ticks->frame++;
    ticks->delta_s = delta_s;
    ticks->paused = paused;
    for (tr_tick_group group = TR_TICK_PRE_PHYSICS; group <= TR_TICK_POST_UPDATE_WORK; group++) {
        tr_tick_list *list = &ticks->groups[group];
        if (list->holes > list->tickers.count / 4) close_holes(list, group);
        for (uint32_t i = 0; ticks->awaited_started && i < list->tickers.count; i++)
            list->tickers.items[i].may_wait = true;
    }
    ticks->awaited_started = false;
}

/* The callback may move or remove the ticker, so it is not read afterwards. */
static inline void take_turn(tr_ticks *ticks, tr_tick_entry *ticker) {
    ticker->frame = ticks->frame;
    if (ticks->paused && !ticker->when_paused) return;
    ticker->waited_s += ticks->delta_s;
    if (ticker->waited_s + INTERVAL_SLACK_S < ticker->interval_s) return;

    tr_object *object = ticker->object;
    bool ends_when_finished = ticker->ends_when_finished;
    float delta_s = ticker->waited_s * ticker->dilation;
    ticker->waited_s = 0;

    /* Straight to the thunk: what tr_call_run would look up and check is settled already. */
    tr_call call = {.function = ticker->function, .self = object, .args = (void *[]){&delta_s}, .heap = object->heap};
    bool is_unlisted = tr_object_begin_touch(object);
    if (call.function->thunk) call.function->thunk(&call);
    if (ends_when_finished && tr_is_alive(object) && tr_actor_IsFinished((tr_actor *)object)) tr_actor_destroy(object);
    if (is_unlisted) tr_object_end_touch(object, tr_object_touch_is_routine(object) && tr_settle_plain_tick(object));
}

static bool awaits_turn(tr_ticks *ticks, const void *object) {
    const tr_tick_entry *ticker = ticker_of(ticks, object);
    return ticker && ticker->frame != ticks->frame;
}

/* Usually none does: a pawn waits for its controller, which seldom has a Tick. Finding that out each frame is costly.
 */
static bool has_ticking_prerequisite(const tr_object *object) {
    const tr_extras *extras = tr_presence_of(object)->extras;
    for (uint32_t i = 0; extras && i < extras->prerequisites.count; i++) {
        const tr_object *first = tr_heap_get(object->heap, extras->prerequisites.items[i], NULL);
        if (first && tr_presence_of(first)->tick_slot) return true;
    }
    return false;
}

/* Gives the object's prerequisites their turns, then the object. False if one of them belongs to a later group. */
static bool take_turn_in_order(tr_ticks *ticks, const tr_object *object, tr_tick_group group) {
    if (!awaits_turn(ticks, object)) return true;
    if (group_of(object) > group) return false;

    const tr_extras *extras = tr_presence_of(object)->extras;
    for (uint32_t i = 0; extras && i < extras->prerequisites.count; i++) {
        const tr_object *first = tr_heap_get(object->heap, extras->prerequisites.items[i], NULL);
        if (first && !take_turn_in_order(ticks, first, group)) return false;
    }
    if (awaits_turn(ticks, object)) take_turn(ticks, ticker_of(ticks, object));
    return true;
}

static void run_delayed(tr_ticks *ticks, tr_tick_group group) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < ticks->delayed.count; i++) {
        tr_object *object = ticks->delayed.items[i];
        if (!take_turn_in_order(ticks, object, group)) ticks->delayed.items[kept++] = object;
    }
    ticks->delayed.count = kept;
}

static inline void prefetch_tickers(const tr_tick_list *list, uint32_t index) {
    if (index + PREFETCH_AHEAD >= list->tickers.count) return;
    tr_prefetch(list->tickers.items[index + PREFETCH_AHEAD].object, PREFETCH_BYTES);
    const tr_object *sooner = list->tickers.items[index + PREFETCH_AHEAD / 2].object;
    if (sooner) tr_settle_prefetch(tr_world_of(sooner), sooner);
}

void tr_ticks_run(tr_ticks *ticks, tr_tick_group group) {
    run_delayed(ticks, group);
    tr_tick_list *list = &ticks->groups[group];
    for (uint32_t i = 0; i < list->tickers.count; i++) {
        prefetch_tickers(list, i);
        tr_tick_entry *ticker = &list->tickers.items[i];
        tr_object *object = ticker->object;
        if (!object || ticker->frame == ticks->frame) continue;
        ticker->may_wait = ticker->may_wait && has_ticking_prerequisite(object);
        if (!ticker->may_wait) {
            take_turn(ticks, ticker);
        } else if (!take_turn_in_order(ticks, object, group)) {
            tr_vector_push(&ticks->delayed, object);
        }
    }
}

uint32_t tr_ticks_count(const tr_ticks *ticks) {
    uint32_t count = 0;
    for (unsigned i = 0; i < TR_TICK_GROUPS; i++) count += ticks->groups[i].tickers.count - ticks->groups[i].holes;
    return count;
}

void tr_ticks_free(tr_ticks *ticks) {
    for (unsigned i = 0; i < TR_TICK_GROUPS; i++) tr_vector_free(&ticks->groups[i].tickers);
    tr_vector_free(&ticks->delayed);
}

void tr_tick_set_enabled(const void *object, bool enabled) {
    if (!tr_is_valid(object)) return;
    if (tr_has_flag(object, TR_PRESENCE_ACTOR)) {
        tr_actor *actor = tr_object_edit(object);
        actor->tick_enabled = enabled;
        tr_actor_reconcile(actor);
    } else {
        ((tr_component *)tr_object_edit(object))->tick_enabled = enabled;
        tr_ticks_refresh(&tr_world_of(object)->ticks, object);
    }
}

bool tr_tick_is_enabled(const void *object) {
    return tr_presence_of(object)->tick_slot != 0;
}
