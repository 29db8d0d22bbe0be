/* The routes that list, pause and step worlds. */
#include <inttypes.h>

#include "base/try.h"
#include "server/services/admin/routes.h"
#include "server/world/activity.h"
#include "server/world/navigation/baking.h"

enum { PAUSE_SECONDS_MAX = 24 * 60 * 60, STEP_TICKS_MAX = 1000 * 1000 };

json_t *tr_admin_describe_world(const tr_hosted_world *hosted) {
    tr_world *world = hosted->world;
    tr_world_stats stats = tr_world_get_stats(world);
    const tr_authority_stats *replication = tr_authority_get_stats(tr_world_authority(world));
    json_t *json = json_pack("{s:s, s:o, s:b}", "name", tr_world_name(world), "level",
                             tr_json_text(tr_world_level_name(world)), "paused", tr_world_is_suspended(world));
    json_object_set_new(json, "transient", json_boolean(tr_world_is_transient(world)));
    json_object_set_new(json, "time_s", tr_json_figure(tr_world_time_s(world)));
    json_object_set_new(json, "clients", tr_json_count(hosted->sessions.count));
    json_object_set_new(json, "players_away", tr_json_count(stats.players_away));
    json_object_set_new(json, "actors", tr_json_count(stats.actors));
    json_object_set_new(json, "components", tr_json_count(stats.components));
    json_object_set_new(json, "replicated", tr_json_count(replication->objects));
    json_object_set_new(json, "dormant", tr_json_count(replication->dormant));
    return json;
}

json_t *tr_admin_describe_worlds(const tr_host *host) {
    json_t *list = json_array();
    for (uint32_t i = 0; i < tr_host_worlds(host)->count; i++) {
        json_array_append_new(list, tr_admin_describe_world(tr_host_worlds(host)->items[i]));
    }
    return list;
}

tr_status tr_route_list_worlds(tr_exchange *exchange) {
    return tr_exchange_answer(exchange, json_pack("{s:o}", "worlds", tr_admin_describe_worlds(exchange->host)));
}

tr_status tr_route_get_world(tr_exchange *exchange) {
    return tr_exchange_answer(exchange, tr_admin_describe_world(exchange->hosted));
}

static tr_timed_pause *find_pause(const tr_admin *admin, const tr_world *world) {
    for (uint32_t i = 0; i < admin->pauses.count; i++) {
        if (admin->pauses.items[i].world == world) return &admin->pauses.items[i];
    }
    return NULL;
}

void tr_admin_forget_pause(tr_admin *admin, const tr_world *world) {
    tr_timed_pause *pause = find_pause(admin, world);
    if (pause) tr_vector_swap_remove(&admin->pauses, pause - admin->pauses.items);
}

void tr_admin_end_pauses(tr_admin *admin, uint64_t now_ns) {
    for (uint32_t i = admin->pauses.count; i-- > 0;) {
        if (now_ns < admin->pauses.items[i].end_ns) continue;
        tr_world_suspend(admin->pauses.items[i].world, false);
        tr_vector_swap_remove(&admin->pauses, i);
    }
}

/* A tool's timed pause must not cut short an operator's open-ended one. */
tr_status tr_route_pause(tr_exchange *exchange) {
    double seconds = 0;
    TR_TRY(tr_field_number(exchange->body, "seconds", 0.001, PAUSE_SECONDS_MAX, &seconds, exchange->error));

    bool open_ended =
        seconds == 0 || (tr_world_is_suspended(exchange->world) && !find_pause(exchange->admin, exchange->world));
    tr_admin_forget_pause(exchange->admin, exchange->world);
    if (!open_ended) {
        tr_vector_push(&exchange->admin->pauses,
                       (tr_timed_pause){exchange->world, uv_hrtime() + (uint64_t)(seconds * 1e9)});
    }
    tr_world_suspend(exchange->world, true);
    return tr_route_get_world(exchange);
}

tr_status tr_route_resume(tr_exchange *exchange) {
    tr_admin_forget_pause(exchange->admin, exchange->world);
    tr_world_suspend(exchange->world, false);
    return tr_route_get_world(exchange);
}

/* A step is a tick of this world alone, so it repeats the host's tick number. The next true tick publishes its writes.
 */
static void step(tr_world *world, uint64_t tick) {
    tr_world_suspend(world, false);
    tr_world_receive(world, tick);
    tr_world_tick(world, tick);
    tr_world_suspend(world, true);
    tr_activity_set_world(NULL);
}

tr_status tr_route_step(tr_exchange *exchange) {
    uint64_t ticks = 1, *done = tr_request_state(exchange->request, sizeof *done, NULL);
    TR_TRY(tr_field_count(exchange->body, "ticks", &ticks, exchange->error));
    if (ticks < 1 || ticks > STEP_TICKS_MAX) {
        return tr_fail(exchange->error, TR_ERR_RANGE, "\"ticks\" must be from 1 to %d", STEP_TICKS_MAX);
    }
    if (!tr_world_is_suspended(exchange->world)) {
        return *done ? tr_fail(exchange->error, TR_ERR_STATE, "world %s was resumed after %" PRIu64 " of the ticks",
                               exchange->name, *done)
                     : tr_fail(exchange->error, TR_ERR_STATE, "world %s is running; pause it first", exchange->name);
    }
    while (*done < ticks) {
        if (tr_world_awaits_bake(exchange->world)) return tr_request_yield(exchange->request);
        step(exchange->world, tr_host_tick(exchange->host));
        ++*done;
        if (*done < ticks && tr_request_is_late(exchange->request)) return tr_request_yield(exchange->request);
    }
    return tr_route_get_world(exchange);
}
