/* The service, and the closing of instances:
 *
 *     OPEN ---------> EVICTING ----------> HIDDEN ------------------> (closed)
 *          it wants to,     its players are     their connections have let go. One that is not
 *          or is told to    home, or out        transient then has its last save
 */
#include "server/services/instances/internal.h"
#include "server/services/saves/saves.h"

void tr_instances_close(tr_host *host, tr_hosted_world *hosted, tr_waiter waiter) {
    tr_instances *self = tr_host_service_state(host, &tr_instances_service);
    hosted->is_evicting = true;
    tr_vector_push(&self->close_waiters, (tr_close_waiter){hosted, waiter});
}

static const char *find_home(const tr_host *host, const tr_hosted_world *hosted) {
    const char *name = tr_world_home(hosted->world);
    const tr_hosted_world *home = tr_host_find_world(host, name);
    return home && !home->is_evicting && !home->is_closing ? name : "";
}

/* Gives whether it is empty. A player whose login at home is deferred stays until a later tick. */
static bool send_players_home(tr_host *host, const tr_hosted_world *hosted) {
    uint32_t waiting = 0;
    uint64_t client_id;
    while (tr_world_player_at(hosted->world, waiting, &client_id)) {
        tr_status status = tr_host_transfer(host, client_id, find_home(host, hosted), NULL, NULL);
        waiting += status == TR_ERR_FULL;
        if (status != TR_OK && status != TR_ERR_FULL)
            tr_world_remove_player(hosted->world, client_id, TR_LOGOUT_WORLD_CLOSED);
    }
    return waiting == 0;
}

static void on_saved_and_closed(void *user, const tr_write_result *result) {
    tr_hosted_world *hosted = user;
    if (result->error.status != TR_OK) tr_world_stay_open(hosted->world);
}

static void advance_closing(tr_host *host, tr_hosted_world *hosted) {
    if (!send_players_home(host, hosted)) return;
    hosted->is_hidden = true;
    if (tr_host_is_being_left(host, hosted)) return;
    if (tr_world_is_transient(hosted->world) || !tr_host_settings(host)->save.enabled) {
        tr_host_close_world(host, hosted);
        return;
    }
    hosted->is_evicting = false;
    tr_saves_close_world(host, hosted, (tr_waiter){on_saved_and_closed, hosted});
}

static bool may_begin_closing(const tr_instances *self, const tr_hosted_world *hosted) {
    if (hosted->is_hidden || !tr_world_wants_to_close(hosted->world)) return false;
    if (!tr_world_player_count(hosted->world) && tr_openings_await_world(self, hosted)) return false;
    return tr_world_is_transient(hosted->world) || tr_host_has_other_lasting_world(self->host, hosted);
}

/* An operator's close of a saved instance is the saves' alone. */
static void close_instances(const tr_instances *self) {
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = worlds->count; i-- > 0;) {
        tr_hosted_world *hosted = worlds->items[i];
        if (!tr_world_instance(hosted->world)) continue;
        hosted->is_evicting = !hosted->is_closing && (hosted->is_evicting || may_begin_closing(self, hosted));
        if (hosted->is_evicting) advance_closing(self->host, hosted);
    }
}

static void after_tick(void *state) {
    tr_instances *self = state;
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = 0; i < worlds->count; i++) {
        if (!worlds->items[i]->is_hidden) tr_openings_take(self, worlds->items[i]);
    }
    tr_openings_advance(self);
    tr_level_cache_end_tick(self->levels);
    close_instances(self);
}

static tr_status world_opened(void *state, tr_hosted_world *hosted, tr_error *error) {
    (void)error;
    const tr_instances *self = state;
    tr_host_counters(self->host)->instances_opened += tr_world_instance(hosted->world) != NULL;
    return TR_OK;
}

static void world_ended(void *state, tr_hosted_world *hosted) {
    tr_instances *self = state;
    tr_host_counters(self->host)->instances_closed += tr_world_instance(hosted->world) != NULL;
    tr_openings_forget_world(self, hosted);
    for (uint32_t i = self->close_waiters.count; i-- > 0;) {
        tr_close_waiter closing = self->close_waiters.items[i];
        if (closing.hosted != hosted) continue;
        tr_vector_swap_remove(&self->close_waiters, i);
        closing.waiter.done(closing.waiter.user, &(tr_write_result){0});
    }
}

static tr_status start(tr_host *host, void **state, tr_error *error) {
    (void)error;
    tr_instances *self = *state = tr_alloc(1, sizeof *self);
    *self = (tr_instances){.host = host, .levels = tr_level_cache_create(host)};
    return TR_OK;
}

/* No save will wait for the players of a transient world, so they are logged out while a checkpoint can still hold what
 * that does. A service that is stopping hears no hook. */
static void stop(void *state) {
    tr_instances *self = state;
    tr_openings_abandon(self);
    const tr_hosted_world_list *worlds = tr_host_worlds(self->host);
    for (uint32_t i = worlds->count; i-- > 0;) {
        tr_hosted_world *hosted = worlds->items[i];
        if (!tr_world_is_transient(hosted->world)) continue;
        world_ended(self, hosted);
        tr_host_close_world(self->host, hosted);
    }
    tr_level_cache_close(self->levels);
    tr_vector_free(&self->close_waiters);
    tr_vector_free(&self->taken);
    tr_vector_free(&self->worlds);
    free(self);
}

const tr_service tr_instances_service = {
    .start = start,
    .world_opened = world_opened,
    .world_ended = world_ended,
    .after_tick = after_tick,
    .stop = stop,
};
