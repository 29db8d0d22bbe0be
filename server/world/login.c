/* Logging in and out, going away and coming back. player.h draws the states. */
#include <assert.h>

#include "server/world/collision/collision.h"

static tr_connection *connection_of(const tr_player *player) {
    return player->connection ? player->connection : player->arriving;
}

static void set_connection(const tr_world *world, tr_player *player, tr_connection *connection) {
    player->connection = connection;
    player->arriving = NULL;
    player->away_ticks = 0;
    if (connection) player->least_grace_s = 0;
    tr_player_restart_input(world, player);
    tr_collision_unsubscribe(player);
    if (!player->controller) return;

    const tr_controller *controller = &player->controller->base;
    tr_player_state *state = TR_EDIT(tr_player_state, TR_GET(tr_player_state, controller, controller->player_state));
    if (state) state->is_away = !connection;
    if (connection) tr_world_of(controller)->players.someone_returned = true;
    tr_net_refresh_tree(&controller->base, TR_HIERARCHY_OWNER);
}

tr_player_controller *tr_login_make_controller(tr_world *world, const tr_login *login, tr_error *error) {
    world->players.login = login;
    const tr_player_controller *made = tr_game_mode_Login(world->mode, login);
    world->players.login = NULL;
    if (tr_is_valid(made) && !made->player) return tr_object_edit(made);
    tr_world_log_limited(world, "Login of %s must return a new player controller", tr_class_of(world->mode)->name);
    tr_fail(error, TR_ERR_DENIED, "the game gave the player no controller");
    return NULL;
}

tr_player_controller *tr_login_begin(tr_world *world, const tr_login *login, tr_error *error) {
    return tr_login_admit(world, login, error) == TR_OK ? tr_login_make_controller(world, login, error) : NULL;
}

void tr_player_bind(tr_world *world, tr_player *player, tr_player_controller *controller) {
    assert(!player->controller && !controller->player);
    player->controller = controller;
    controller->player = player;
    controller->client_id = player->login.client_id;
    world->players.logged_in++;
    if (world->instance) world->instance->has_had_player = true;
}

void tr_login_finish(tr_world *world, tr_player *player, tr_player_controller *controller) {
    tr_player_bind(world, player, tr_object_edit(controller));
    tr_net_refresh_tree(&controller->base.base, TR_HIERARCHY_OWNER);
    tr_player_data_spawn(world, player);
    if (player->controller) tr_game_mode_PostLogin(world->mode, controller);
    if (player->controller && world->mode->match_state == TR_MATCH_IN_PROGRESS) {
        tr_game_mode_RestartPlayer(world->mode, &controller->base);
    }
}

void tr_player_go_away(tr_world *world, tr_player *player) {
    set_connection(world, player, NULL);
    tr_player_release_calls(world, player);
    if (player->controller) tr_game_mode_PlayerAway(world->mode, player->controller);
}

static tr_status come_back(tr_world *world, tr_player *player, tr_connection *connection) {
    bool has_arrived = player->arriving == connection;
    if (!has_arrived && connection_of(player)) tr_player_go_away(world, player);
    tr_connection_attach(connection, world->authority);
    set_connection(world, player, connection);
    tr_player_release_calls(world, player);
    if (player->controller && !has_arrived) tr_game_mode_PlayerReturned(world->mode, player->controller);
    if (player->controller) return TR_OK;
    tr_connection_close(connection, TR_CLOSE_KICKED, "the game removed the player");
    return TR_ERR_DENIED;
}

static tr_status log_in(tr_world *world, tr_player *player) {
    tr_error refusal;
    bool has_data = tr_player_data_check_free(world, player->login.client_id, &refusal) == TR_OK;
    tr_player_controller *controller = has_data ? tr_login_begin(world, &player->login, &refusal) : NULL;
    player->awaits_login = !controller && refusal.status == TR_ERR_FULL;
    if (!controller) {
        if (!player->awaits_login) tr_connection_close(connection_of(player), TR_CLOSE_REFUSED, "%s", refusal.message);
        return refusal.status;
    }
    if (player->connection && !tr_connection_authority(player->connection)) {
        tr_connection_attach(player->connection, world->authority);
    }
    tr_login_finish(world, player, controller);
    return TR_OK;
}

tr_status tr_players_join(tr_world *world, tr_connection *connection, const char *name, const char *options) {
    if (tr_world_is_logging_out(world, tr_connection_client_id(connection))) return TR_ERR_FULL;
    tr_player *player = tr_player_find(&world->players, tr_connection_client_id(connection));
    if (!player) player = tr_player_add(&world->players, tr_connection_client_id(connection));
    tr_connection *older = connection_of(player);
    if (older && older != connection) {
        tr_connection_close(older, TR_CLOSE_REPLACED, "the same client id connected again");
        tr_connection_detach(older);
    }
    tr_status status;
    if (player->controller) {
        status = come_back(world, player, connection);
    } else {
        set_connection(world, player, connection);
        tr_string_set(&player->login.name, name ? name : "");
        tr_string_set(&player->login.options, options ? options : "");
        tr_string_set(&player->login.from_world, "");
        status = log_in(world, player);
    }
    if (status != TR_OK) tr_player_remove(world, player, TR_LOGOUT_KICKED);
    return status;
}

/* `held` is what it possessed before Logout, which may let go of that to keep it in the world. */
static void dispose_of_pawns(tr_player_controller *controller, tr_ref held) {
    const tr_pawn *possessed = TR_GET(tr_pawn, controller, controller->base.pawn);
    const tr_pawn *own = TR_GET(tr_pawn, controller, controller->own_pawn);
    if (possessed && possessed != own && (own || tr_actor_is_placed(possessed))) {
        tr_controller_unpossess(controller);
        if (possessed->auto_possess_player) {
            tr_vector_push(&tr_world_of(controller)->players.waiting_pawns, tr_ref_to(possessed));
        }
    } else if (possessed) {
        tr_actor_destroy(possessed);
    }
    bool was_left_behind = tr_is_valid(own) && !tr_ref_equal(held, tr_ref_to(own));
    if (was_left_behind && !TR_GET(tr_player_controller, own, own->controller)) tr_actor_destroy(own);
}

void tr_player_log_out(tr_player_controller *controller) {
    tr_player *player = controller->player;
    if (!player) return;
    tr_world *world = tr_world_of(controller);
    controller->player = NULL;
    player->controller = NULL;
    player->listeners.count = 0;
    player->wants_transfer = false;
    world->players.logged_in--;
    if (connection_of(player))
        tr_connection_close(connection_of(player), TR_CLOSE_KICKED, "the game removed the player");
    if (controller->logout_reason == TR_LOGOUT_NONE) controller->logout_reason = TR_LOGOUT_KICKED;

    tr_ref held = controller->base.pawn;
    tr_game_mode_Logout(world->mode, controller);
    dispose_of_pawns(controller, held);
}

static void log_out(tr_world *world, tr_player *player, tr_logout_reason reason) {
    player->connection = player->arriving = NULL;
    tr_player_release_calls(world, player);
    if (!player->controller) return;
    player->controller->logout_reason = reason;
    tr_actor_destroy(player->controller);
}

void tr_player_remove(tr_world *world, tr_player *player, tr_logout_reason reason) {
    log_out(world, player, reason);
    tr_player_delete(&world->players, player);
}

static void log_out_after_jobs(tr_world *world, tr_player *player, tr_logout_reason reason) {
    if (!player->controller || !tr_jobs_hold_player(world, player)) {
        tr_player_remove(world, player, reason);
        return;
    }
    player->pending_logout = reason;
    set_connection(world, player, NULL);
    tr_player_release_calls(world, player);
}

void tr_players_leave(tr_world *world, tr_connection *connection) {
    tr_player *player = tr_player_find(&world->players, tr_connection_client_id(connection));
    if (!player || connection_of(player) != connection) return;
    const tr_close_reason *reason = tr_connection_close_reason(connection);
    tr_close_code code = reason ? reason->code : TR_CLOSE_LEFT;
    bool was_lost = code == TR_CLOSE_TIMEOUT || code == TR_CLOSE_REPLACED || code == TR_CLOSE_OVERLOADED;
    bool is_awaited = code == TR_CLOSE_SHUTDOWN || (was_lost && world->mode->reconnect_grace_s > 0);
    tr_connection_detach(connection);
    if (player->controller && is_awaited) {
        tr_player_go_away(world, player);
    } else if (was_lost) {
        log_out_after_jobs(world, player, TR_LOGOUT_TIMED_OUT);
    } else {
        log_out_after_jobs(world, player, code == TR_CLOSE_LEFT ? TR_LOGOUT_LEFT : TR_LOGOUT_KICKED);
    }
}

typedef struct removal {
    uint64_t client_id;
    tr_logout_reason reason;
} removal;

static tr_status remove_by_id(tr_world *world, void *user) {
    const removal *wanted = user;
    tr_player *player = tr_player_find(&world->players, wanted->client_id);
    if (!player) return TR_ERR_NOT_FOUND;
    if (connection_of(player)) {
        tr_connection_close(connection_of(player), TR_CLOSE_KICKED, "%s",
                            wanted->reason == TR_LOGOUT_WORLD_CLOSED ? "the world was closed"
                                                                     : "the player was removed");
        tr_connection_detach(connection_of(player));
    }
    tr_player_remove(world, player, wanted->reason);
    return TR_OK;
}

void tr_world_remove_player(tr_world *world, uint64_t client_id, tr_logout_reason reason) {
    tr_world_run(world, remove_by_id, &(removal){client_id, reason});
}

void tr_players_log_all_out(tr_world *world, tr_logout_reason reason) {
    for (uint32_t i = 0; i < world->players.all.count; i++) {
        tr_player *player = world->players.all.items[i];
        tr_connection *connection = player->connection, *arriving = player->arriving;
        log_out(world, player, reason);
        player->connection = connection;
        player->arriving = arriving;
    }
}

void tr_player_log_in_again(tr_world *world, tr_player *player) {
    if (player->controller || !connection_of(player) || tr_connection_close_reason(connection_of(player))) return;
    tr_string_set(&player->login.from_world, world->name);
    log_in(world, player);
}

void tr_players_log_all_in(tr_world *world) {
    tr_deferred_logins_free(&world->players.deferred);
    for (uint32_t i = 0; i < world->players.all.count; i++) tr_player_log_in_again(world, world->players.all.items[i]);
}

tr_status tr_player_controller_kick(const void *self, const char *reason) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_player_controller, self));
    const tr_player *player = ((const tr_player_controller *)self)->player;
    if (player && connection_of(player)) {
        tr_connection_close(connection_of(player), TR_CLOSE_KICKED, "%s", reason ? reason : "");
    } else {
        tr_actor_destroy(self);
    }
    return TR_OK;
}
