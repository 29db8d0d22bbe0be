#include "server/graph/world_support.h"

#include "server/graph/waits.h"
#include "server/graph/world_functions.generated.h"
#include "server/world/world.h"

void tr_world_log_for_graph(void *user, const void *self, const char *text) {
    (void)user;
    if (((const tr_object *)self)->heap)
        tr_world_log_limited(tr_world_of(self), "%s: %s", tr_label_of(self).text, text);
}

void tr_world_refresh_graphs(tr_world *world) {
    const tr_registry *registry = tr_game_registry(world->game);
    for (uint32_t i = 0; i < tr_registry_class_count(registry); i++) {
        const tr_class *cls = tr_registry_class_at(registry, i);
        const tr_function *resume = tr_class_find_function(cls, TR_GRAPH_RESUME);
        if (!resume || resume->owner != cls) continue;
        tr_cursor cursor = {0};
        const void *object = tr_world_next(world, cls, &cursor);
        while (object) {
            tr_ticks_refresh(&world->ticks, object);
            if (TR_AS(tr_actor, object)) tr_net_refresh(object);
            object = tr_world_next(world, cls, &cursor);
        }
    }
}

static void list_if_lost(const tr_function *resume, const void *object, tr_name ticket,
                         const tr_graph_revision *revision, tr_string *losses) {
    enum { LIST_BYTES_MAX = 2000 };
    tr_error error;
    if (!object || !ticket.id || losses->length >= LIST_BYTES_MAX) return;
    if (tr_graph_wait_check_revision(resume, object, ticket, revision, &error) == TR_OK) return;
    if (strstr(tr_string_text(losses), error.message)) return;
    tr_string_appendf(losses, "%s%s has %s", losses->length ? "; " : "", tr_label_of(object).text, error.message);
}

void tr_world_list_lost_waits(const tr_world *world, const tr_graph_revision *revision, tr_string *losses) {
    for (uint32_t i = 0; i < world->timers.heap.count; i++) {
        const tr_timer *timer = world->timers.heap.items[i];
        list_if_lost(timer->function, timer->object, timer->ticket, revision, losses);
    }
    for (uint32_t i = 0; i < world->jobs.waiters.count; i++) {
        const tr_job_waiter *waiter = &world->jobs.waiters.items[i];
        list_if_lost(waiter->then, tr_heap_get(world->heap, waiter->object, NULL), waiter->ticket, revision, losses);
    }
}

void tr_world_Log(tr_world *world, const char *text) {
    tr_world_log(world, TR_LOG_INFO, "%s", text);
}

const tr_sphere_component *tr_actor_AddTrigger(const void *self, float radius) {
    tr_sphere_component *trigger = TR_ADD_COMPONENT(tr_sphere_component, self, NULL);
    if (!trigger) return NULL;
    trigger->radius = radius;
    trigger->base.channel = TR_CHANNEL_TRIGGER;
    trigger->base.response = TR_RESPONSE_IGNORE;
    trigger->base.overlaps = TR_CHANNEL_BIT(TR_CHANNEL_PAWN);
    return trigger;
}

const tr_component *tr_actor_AddComponent(const void *self, tr_class_ref cls, tr_name name) {
    return cls ? tr_actor_add_component(self, cls, name.id ? tr_name_text(name) : NULL) : NULL;
}

const tr_component *tr_actor_FindComponent(const void *self, tr_class_ref cls) {
    return cls ? tr_actor_find_component(self, cls) : NULL;
}

bool tr_actor_AttachTo(const void *self, const tr_actor *parent, tr_name socket, bool snap) {
    tr_attach_rules rules = tr_attach_rules_all(snap ? TR_ATTACH_SNAP_TO_TARGET : TR_ATTACH_KEEP_WORLD);
    return parent && tr_actor_attach(self, parent, socket.id ? tr_name_text(socket) : NULL, rules) == TR_OK;
}

void tr_actor_Detach(const void *self) {
    tr_actor_detach(self, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
}

bool tr_world_LineTrace(tr_world *world, tr_vec3 from, tr_vec3 to, tr_channel channel, const tr_actor *ignore,
                        tr_hit *hit) {
    *hit = (tr_hit){0};
    return tr_world_line_trace(world, from, to, TR_QUERY(.channel = channel, .ignore = ignore), hit);
}

bool tr_world_Travel(tr_world *world, const char *level) {
    return tr_world_travel(world, *level ? level : NULL) == TR_OK;
}

void tr_game_mode_Refuse(const void *self, const char *reason) {
    tr_game_mode_refuse(self, "%s", reason);
}

tr_array tr_actor_GetOverlappingActors(const void *self, tr_class_ref cls) {
    const tr_type *type = TR_FUNCTION(tr_actor_GetOverlappingActors)->result->type;
    uint32_t count = tr_actor_overlapping_actors(self, cls, NULL, 0);
    tr_array found = {0};
    if (count == 0) return found;
    const tr_actor **actors = tr_alloc(count, sizeof *actors);
    tr_actor_overlapping_actors(self, cls, actors, count);
    for (uint32_t i = 0; i < count; i++) *(tr_ref *)tr_array_add(type, &found) = tr_ref_to(actors[i]);
    free(actors);
    return found;
}

tr_array tr_world_FindPath(tr_world *world, const tr_pawn *pawn, tr_vec3 from, tr_vec3 to, tr_path_result *result) {
    tr_nav_path path;
    tr_array corners = {0};
    *result = tr_world_find_path(world, pawn, from, to, &path);
    for (uint32_t i = 0; *result == TR_PATH_FOUND && i < path.count; i++)
        *(tr_vec3 *)tr_array_add(TR_FUNCTION(tr_world_FindPath)->result->type, &corners) = path.corners[i];
    return corners;
}

tr_array tr_world_GetActors(tr_world *world, tr_class_ref cls) {
    const tr_type *type = TR_FUNCTION(tr_world_GetActors)->result->type;
    tr_array found = {0};
    tr_cursor cursor = {0};
    if (!cls) cls = world->actor_class;
    const void *actor = tr_world_next(world, cls, &cursor);
    while (actor) {
        *(tr_ref *)tr_array_add(type, &found) = tr_ref_to(actor);
        actor = tr_world_next(world, cls, &cursor);
    }
    return found;
}
