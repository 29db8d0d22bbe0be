#include "server/world/activity.h"

#include "reflect/heap.h"
#include "server/world/world.h"

/* With this model the first access allocates nothing, as a signal handler needs. */
static _Thread_local const tr_world *current __attribute__((tls_model("initial-exec")));

const tr_world *tr_activity_set_world(const tr_world *world) {
    const tr_world *before = current;
    current = world;
    return before;
}

const tr_world *tr_activity_world(void) {
    return current;
}

tr_activity tr_activity_get(void) {
    if (!current || !current->heap) return (tr_activity){0};
    tr_running running = current->heap->running;
    return (tr_activity){.world = current->name,
                         .tick = current->tick,
                         .cls = running.cls ? running.cls->name : NULL,
                         .function = running.function ? running.function->name : NULL};
}
