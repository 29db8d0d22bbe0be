#include "server/world/world.h"

/* A delay such as 0.1f is a hair over three ticks, and should not take four. */
static const uint64_t SLACK_NS = 100000;
static const double DELAY_MAX_S = 1e9;

static bool is_before(const tr_timer *a, const tr_timer *b) {
    return a->due_ns != b->due_ns ? a->due_ns < b->due_ns : a->order < b->order;
}

static void put(tr_timers *timers, tr_timer *timer, uint32_t index) {
    timers->heap.items[index] = timer;
    timer->index = index;
}

/* Moves the timer up or down to where it belongs. */
static void sift(tr_timers *timers, tr_timer *timer) {
    tr_timer **heap = timers->heap.items;
    uint32_t at = timer->index;
    for (; at > 0 && is_before(timer, heap[(at - 1) / 2]); at = (at - 1) / 2) put(timers, heap[(at - 1) / 2], at);
    for (uint32_t child; (child = 2 * at + 1) < timers->heap.count; at = child) {
        if (child + 1 < timers->heap.count && is_before(heap[child + 1], heap[child])) child++;
        if (!is_before(heap[child], timer)) break;
        put(timers, heap[child], at);
    }
    put(timers, timer, at);
}

tr_timer *tr_timer_find(const void *object, const tr_function *function, tr_name ticket) {
    const tr_cold_data *cold = tr_engine_state_of(object)->cold;
    tr_timer *timer = cold ? cold->timers : NULL;
    while (timer && (timer->function->slot != function->slot || timer->ticket.id != ticket.id)) timer = timer->next;
    return timer;
}

static tr_timer *add(tr_timers *timers, const void *object, const tr_function *function) {
    tr_cold_data *cold = tr_cold_data_of(object);
    tr_timer *timer = tr_block_take(&timers->spare, sizeof *timer);
    *timer = (tr_timer){
        .object = (tr_object *)object, .function = function, .next = cold->timers, .index = timers->heap.count};
    cold->timers = timer;
    tr_vector_push(&timers->heap, timer);
    return timer;
}

static void drop(tr_timers *timers, tr_timer *timer) {
    tr_timer **link = &tr_cold_data_of(timer->object)->timers;
    while (*link != timer) link = &(*link)->next;
    *link = timer->next;

    tr_timer *last = tr_vector_pop(&timers->heap);
    if (last != timer) {
        last->index = timer->index;
        sift(timers, last);
    }
    tr_block_give(&timers->spare, timer);
}

void tr_timer_start_ns(const void *object, const tr_function *function, tr_name ticket, uint64_t delay_ns,
                       uint64_t period_ns) {
    tr_world *world = tr_world_of(object);
    tr_timers *timers = &world->timers;
    tr_timer *timer = tr_timer_find(object, function, ticket);
    if (!timer) timer = add(timers, object, function);
    timer->ticket = ticket;

    timer->due_ns = TR_MAX(world->clock.now_ns + delay_ns, timers->earliest_ns);
    timer->period_ns = period_ns;
    timer->order = timers->order++;
    sift(timers, timer);
}

void tr_timer_start(const void *object, const tr_function *function, tr_name ticket, float delay_s, bool repeats) {
    uint64_t delay_ns = delay_s > 0 ? (uint64_t)(fmin(delay_s, DELAY_MAX_S) * TR_NS_PER_S) : 0;
    tr_timer_start_ns(object, function, ticket, delay_ns, repeats ? TR_MAX(delay_ns, 1) : 0);
}

void tr_timer_stop(const void *object, const tr_function *function, tr_name ticket) {
    tr_timer *timer = tr_timer_find(object, function, ticket);
    if (timer) drop(&tr_world_of(object)->timers, timer);
}

tr_status tr_timer_set(const void *object, const tr_function *function, float delay_s) {
    TR_TRY(TR_GUARD_ANY(TR_CHANGES, object));
    TR_TRY(TR_GUARD_CALLBACK(object, function, NULL));
    tr_timer_start(object, function, (tr_name){0}, delay_s, false);
    return TR_OK;
}

tr_status tr_timer_repeat(const void *object, const tr_function *function, float period_s) {
    TR_TRY(TR_GUARD_ANY(TR_CHANGES, object));
    TR_TRY(TR_GUARD_CALLBACK(object, function, NULL));
    tr_timer_start(object, function, (tr_name){0}, period_s, true);
    return TR_OK;
}

tr_status tr_timer_clear(const void *object, const tr_function *function) {
    TR_TRY(TR_GUARD_ANY(TR_ENDS, object));
    TR_TRY(TR_GUARD_CALLBACK(object, function, NULL));
    tr_timer_stop(object, function, (tr_name){0});
    return TR_OK;
}

bool tr_timer_is_set(const void *object, const tr_function *function) {
    if (TR_GUARD_ANY(TR_READS, object) != TR_OK || TR_GUARD_CALLBACK(object, function, NULL) != TR_OK) return false;
    return tr_timer_find(object, function, (tr_name){0}) != NULL;
}

float tr_timer_remaining_s(const void *object, const tr_function *function) {
    if (TR_GUARD_ANY(TR_READS, object) != TR_OK || TR_GUARD_CALLBACK(object, function, NULL) != TR_OK) return 0;
    const tr_timer *timer = tr_timer_find(object, function, (tr_name){0});
    uint64_t now_ns = tr_world_of(object)->clock.now_ns;
    return timer && timer->due_ns > now_ns ? (float)((double)(timer->due_ns - now_ns) / TR_NS_PER_S) : 0;
}

static void fire(tr_timers *timers, tr_timer *timer) {
    tr_world_of(timer->object)->change_count++;
    tr_name ticket = timer->ticket;
    tr_call call = {
        .function = timer->function, .self = timer->object, .args = (void *[]){&ticket}, .heap = timer->object->heap};
    if (timer->period_ns) {
        timer->due_ns = TR_MAX(timer->due_ns + timer->period_ns, timers->earliest_ns);
        sift(timers, timer);
    } else {
        drop(timers, timer);
    }
    tr_call_back(&call);
}

bool tr_timers_are_due(const tr_timers *timers, uint64_t now_ns) {
    return timers->heap.count && timers->heap.items[0]->due_ns <= now_ns + SLACK_NS;
}

void tr_timers_run(tr_timers *timers, uint64_t now_ns) {
    timers->earliest_ns = now_ns + SLACK_NS + 1;
    while (timers->heap.count && timers->heap.items[0]->due_ns < timers->earliest_ns) {
        fire(timers, timers->heap.items[0]);
    }
    timers->earliest_ns = 0;
}

void tr_timers_clear_all(tr_timers *timers, const void *object) {
    const tr_cold_data *cold = tr_engine_state_of(object)->cold;
    while (cold && cold->timers) drop(timers, cold->timers);
}

void tr_timers_free(tr_timers *timers) {
    tr_vector_free(&timers->heap);
    tr_block_pool_free(&timers->spare);
}
