/* Game code that wants to know when what it has done is on the disk. */
#include "server/world/world.h"

enum { REQUESTS_MAX = 65536 };

tr_status tr_checkpoint_request(const void *object, const tr_function *function) {
    TR_TRY(TR_GUARD_ANY(TR_CHANGES, object));
    if (function) TR_TRY(TR_GUARD_CALLBACK(object, function, "bool"));
    tr_world *world = tr_world_of(object);
    if (world->checkpoint_requests.count == REQUESTS_MAX) {
        return tr_guard_refuse(__func__, world, TR_ERR_FULL, "%d requests are waiting already", REQUESTS_MAX);
    }
    tr_vector_push(&world->checkpoint_requests, (tr_checkpoint_waiter){tr_ref_to(object), function});
    return TR_OK;
}

bool tr_world_wants_checkpoint(const tr_world *world) {
    return world->checkpoint_requests.count > world->checkpoint_requests_taken;
}

void tr_world_begin_checkpoint(tr_world *world) {
    world->checkpoint_requests_taken = world->checkpoint_requests.count;
}

/* A callback may ask again, so the list may move. */
tr_status tr_checkpoint_requests_answer(tr_world *world, void *is_durable) {
    uint32_t count = world->checkpoint_requests_taken;
    for (uint32_t i = 0; i < count; i++) {
        tr_checkpoint_waiter request = world->checkpoint_requests.items[i];
        tr_object *object = (tr_object *)tr_heap_get(world->heap, request.object, NULL);
        if (!object || !request.function) continue;
        tr_call_back(&(tr_call){
            .function = request.function, .self = object, .args = (void *[]){is_durable}, .heap = world->heap});
        tr_world_apply_writes(world);
    }
    world->checkpoint_requests.count -= count;
    world->checkpoint_requests_taken = 0;
    if (count)
        memmove(world->checkpoint_requests.items, world->checkpoint_requests.items + count,
                world->checkpoint_requests.count * sizeof(tr_checkpoint_waiter));
    return TR_OK;
}

void tr_world_end_checkpoint(tr_world *world, bool is_durable) {
    if (world->checkpoint_requests_taken) tr_world_run(world, tr_checkpoint_requests_answer, &is_durable);
}
