#include "server/world/world.h"

enum { LOGINS_MAX = 65536, ANSWER_KEPT_S = 1 };

static tr_deferred_login *find(const tr_deferred_logins *logins, const tr_u64_map *index, uint64_t key) {
    uint32_t at = tr_u64_map_get(index, key);
    return at == TR_NONE ? NULL : &logins->all.items[at];
}

static void forget(tr_deferred_logins *logins, tr_deferred_login *deferred) {
    const tr_deferred_login *last = &tr_vector_last(&logins->all);
    tr_u64_map_swap_remove(&logins->by_ticket, deferred->ticket, last->ticket);
    uint32_t at = tr_u64_map_swap_remove(&logins->by_client_id, deferred->login.client_id, last->login.client_id);
    tr_value_destroy(TR_TYPE(tr_login), &deferred->login);
    tr_string_free(&deferred->reason);
    tr_vector_swap_remove(&logins->all, at);
}

void tr_deferred_logins_free(tr_deferred_logins *logins) {
    while (logins->all.count) forget(logins, &tr_vector_last(&logins->all));
    tr_vector_free(&logins->all);
    tr_u64_map_free(&logins->by_client_id);
    tr_u64_map_free(&logins->by_ticket);
}

static uint64_t tick_after(const tr_world *world, float seconds) {
    return world->tick + (uint64_t)(fminf(fmaxf(seconds, 0), 86400) * (float)tr_world_tick_hz(world));
}

uint64_t tr_game_mode_defer_login(const void *self) {
    if (TR_GUARD(TR_CHANGES, tr_game_mode, self) != TR_OK) return 0;
    tr_world *world = tr_world_of(self);
    tr_deferred_logins *logins = &world->players.deferred;
    if (!logins->may_defer) {
        tr_guard_refuse(__func__, world, TR_ERR_STATE, "only PreLogin can defer a login, and only once");
        return 0;
    }
    logins->may_defer = false;
    tr_deferred_login deferred = {.ticket = tr_world_next_id(world),
                                  .last_tick = tick_after(world, world->mode->login_timeout_s),
                                  .answer = TR_ERR_FULL};
    tr_value_copy(TR_TYPE(tr_login), &deferred.login, world->players.login);
    tr_u64_map_put(&logins->by_client_id, deferred.login.client_id, logins->all.count);
    tr_u64_map_put(&logins->by_ticket, deferred.ticket, logins->all.count);
    tr_vector_push(&logins->all, deferred);
    return deferred.ticket;
}

static tr_status answer(tr_world *world, uint64_t ticket, tr_status status, const char *reason) {
    tr_deferred_login *deferred = find(&world->players.deferred, &world->players.deferred.by_ticket, ticket);
    if (!deferred || deferred->answer != TR_ERR_FULL) return TR_ERR_NOT_FOUND;
    deferred->answer = status;
    deferred->last_tick = TR_MAX(deferred->last_tick, world->tick) + (uint64_t)ANSWER_KEPT_S * tr_world_tick_hz(world);
    tr_string_set(&deferred->reason, reason);
    return TR_OK;
}

tr_status tr_game_mode_accept_login(const void *self, uint64_t ticket) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_game_mode, self));
    return answer(tr_world_of(self), ticket, TR_OK, "");
}

tr_status tr_game_mode_refuse_login(const void *self, uint64_t ticket, const char *reason) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_game_mode, self));
    TR_TRY(TR_GUARD_GIVEN(reason));
    return answer(tr_world_of(self), ticket, TR_ERR_DENIED, reason);
}

void tr_deferred_logins_expire(tr_world *world) {
    tr_deferred_logins *logins = &world->players.deferred;
    for (uint32_t i = logins->all.count; i-- > 0;) {
        tr_deferred_login *deferred = &logins->all.items[i];
        if (world->tick <= deferred->last_tick) continue;
        if (answer(world, deferred->ticket, TR_ERR_DENIED, "the game did not answer the login in time") != TR_OK)
            forget(logins, deferred);
    }
}

bool tr_world_is_deferring_login(const tr_world *world, uint64_t client_id) {
    const tr_deferred_logins *logins = &world->players.deferred;
    const tr_deferred_login *deferred = find(logins, &logins->by_client_id, client_id);
    return deferred && deferred->answer == TR_ERR_FULL;
}

static tr_status raise_pre_login(tr_world *world, const tr_login *login, tr_error *error) {
    tr_deferred_logins *logins = &world->players.deferred;
    if (logins->all.count == LOGINS_MAX) return tr_fail(error, TR_ERR_DENIED, "too many logins are waiting");
    tr_string_set(&world->reject_reason, "the game refused the login");
    logins->may_defer = true;
    world->players.login = login;
    bool admitted = tr_game_mode_PreLogin(world->mode, login);
    world->players.login = NULL;
    logins->may_defer = false;
    if (!admitted) tr_fail(error, TR_ERR_DENIED, "%s", tr_string_text(&world->reject_reason));
    tr_string_set(&world->reject_reason, "");
    return admitted ? TR_OK : TR_ERR_DENIED;
}

tr_status tr_login_admit(tr_world *world, const tr_login *login, tr_error *error) {
    tr_deferred_logins *logins = &world->players.deferred;
    tr_deferred_login *deferred = find(logins, &logins->by_client_id, login->client_id);
    tr_status status = TR_OK;
    if (!deferred || !tr_value_equal(TR_TYPE(tr_login), &deferred->login, login)) {
        if (deferred) forget(logins, deferred);
        status = raise_pre_login(world, login, error);
        deferred = find(logins, &logins->by_client_id, login->client_id);
    }
    if (!deferred) return status;
    if (status == TR_OK && deferred->answer == TR_ERR_FULL) return tr_fail(error, TR_ERR_FULL, "the login is deferred");
    if (status == TR_OK) status = tr_fail(error, deferred->answer, "%s", tr_string_text(&deferred->reason));
    forget(logins, deferred);
    return status;
}
