/* Joining, leaving and coming back. Records are added and removed only outside callbacks, so a loop over them is safe.
 */
#include "base/prefetch.h"
#include "replication/prediction/messages.h"
#include "server/world/collision/collision.h"

static tr_player *find_player(const tr_players *players, uint64_t client_id) {
    uint32_t index = tr_u64_map_get(&players->by_client_id, client_id);
    return index == TR_NONE ? NULL : players->all.items[index];
}

tr_player *tr_player_for(const tr_world *world, const tr_connection *connection) {
    tr_player *player = connection ? find_player(&world->players, tr_connection_client_id(connection)) : NULL;
    return player && player->connection == connection ? player : NULL;
}

const tr_player_controller *tr_controller_for(const tr_world *world, const tr_connection *connection) {
    const tr_player *player = tr_player_for(world, connection);
    return player ? player->controller : NULL;
}

static tr_player *add_player(tr_players *players, uint64_t client_id) {
    tr_player *player = tr_alloc(1, sizeof *player);
    player->login.client_id = client_id;
    tr_u64_map_put(&players->by_client_id, client_id, players->all.count);
    tr_vector_push(&players->all, player);
    return player;
}

static void free_player(tr_player *player) {
    tr_value_destroy(TR_TYPE(tr_login), &player->login);
    tr_string_free(&player->transfer_world);
    tr_string_free(&player->transfer_options);
    tr_vector_free(&player->listeners);
    tr_collision_unsubscribe(player);
    free(player);
}

static void delete_record(tr_players *players, tr_player *player) {
    uint32_t index = tr_u64_map_get(&players->by_client_id, player->login.client_id);
    tr_vector_swap_remove(&players->all, index);
    tr_u64_map_put(&players->by_client_id, players->all.items[index]->login.client_id, index);
    tr_u64_map_remove(&players->by_client_id, player->login.client_id);
    free_player(player);
}

static void set_connection(tr_player *player, tr_connection *connection) {
    player->connection = connection;
    player->away_ticks = 0;
    if (connection) player->least_grace_s = 0;
    player->inputs = (tr_input_queue){0};
    player->wants_transfer = false;
    tr_collision_unsubscribe(player);
    if (!player->controller) return;

    const tr_controller *controller = &player->controller->base;
    tr_player_state *state = TR_EDIT(tr_player_state, TR_GET(tr_player_state, controller, controller->player_state));
    if (state) state->is_away = !connection;
    if (connection) tr_world_of(controller)->players.someone_returned = true;
    tr_net_refresh_tree(&controller->base, TR_HIERARCHY_OWNER);
}

static bool is_admitted(tr_world *world, const tr_player *player) {
    tr_string_set(&world->reject_reason, "the game refused the login");
    bool admitted = tr_game_mode_PreLogin(world->mode, &player->login);
    if (!admitted)
        tr_connection_close(player->connection, TR_CLOSE_REFUSED, "%s", tr_string_text(&world->reject_reason));
    tr_string_set(&world->reject_reason, "");
    return admitted;
}

static void bind_controller(tr_world *world, tr_player *player, tr_player_controller *controller) {
    player->controller = controller;
    controller->player = player;
    controller->client_id = player->login.client_id;
    world->players.logged_in++;
}

void tr_player_await(tr_player_controller *controller, const tr_login *login, float least_grace_s) {
    tr_world *world = tr_world_of(controller);
    if (controller->player || find_player(&world->players, login->client_id)) return;
    tr_player *player = add_player(&world->players, login->client_id);
    tr_value_copy(TR_TYPE(tr_login), &player->login, login);
    player->least_grace_s = least_grace_s;
    bind_controller(world, player, controller);
}

void tr_player_go_away(tr_world *world, tr_player *player) {
    set_connection(player, NULL);
    tr_game_mode_PlayerAway(world->mode, player->controller);
}

static bool log_in(tr_world *world, tr_player *player) {
    world->players.login = &player->login;
    const tr_player_controller *made = tr_game_mode_Login(world->mode, &player->login);
    world->players.login = NULL;
    if (!tr_is_valid(made) || made->player) {
        tr_world_log_limited(world, "Login of %s must return a new player controller", tr_class_of(world->mode)->name);
        tr_connection_close(player->connection, TR_CLOSE_REFUSED, "the game gave the player no controller");
        return false;
    }
    tr_player_controller *controller = tr_object_edit(made);
    bind_controller(world, player, controller);
    tr_net_refresh_tree(&controller->base.base, TR_HIERARCHY_OWNER);

    tr_game_mode_PostLogin(world->mode, controller);
    if (player->controller && world->mode->match_state == TR_MATCH_IN_PROGRESS) {
        tr_game_mode_RestartPlayer(world->mode, &controller->base);
    }
    return true;
}

bool tr_world_join(tr_world *world, tr_connection *connection, const char *name, const char *options) {
    tr_player *player = find_player(&world->players, tr_connection_client_id(connection));
    if (!player) player = add_player(&world->players, tr_connection_client_id(connection));
    if (player->connection) {
        tr_connection_close(player->connection, TR_CLOSE_REPLACED, "the same client id connected again");
    }
    if (player->controller) {
        tr_connection_attach(connection, world->authority);
        if (player->connection) tr_game_mode_PlayerAway(world->mode, player->controller);
        set_connection(player, connection);
        if (player->controller) tr_game_mode_PlayerReturned(world->mode, player->controller);
        if (player->controller) return true;
        tr_connection_close(connection, TR_CLOSE_KICKED, "the game removed the player");
    } else {
        set_connection(player, connection);
        tr_string_set(&player->login.name, name ? name : "");
        tr_string_set(&player->login.options, options ? options : "");
        if (is_admitted(world, player)) {
            tr_connection_attach(connection, world->authority);
            if (log_in(world, player)) return true;
        }
    }
    delete_record(&world->players, player);
    return false;
}

void tr_player_log_out(tr_player_controller *controller) {
    tr_player *player = controller->player;
    if (!player) return;
    tr_world *world = tr_world_of(controller);
    controller->player = NULL;
    player->controller = NULL;
    player->listeners.count = 0;
    world->players.logged_in--;
    if (player->connection) tr_connection_close(player->connection, TR_CLOSE_KICKED, "the game removed the player");

    tr_game_mode_Logout(world->mode, controller);
    tr_actor_destroy(TR_GET(tr_pawn, controller, controller->base.pawn));
}

static void remove_player(tr_world *world, tr_player *player) {
    player->connection = NULL;
    tr_actor_destroy(player->controller);
    delete_record(&world->players, player);
}

static bool may_return(const tr_connection *connection) {
    if (tr_connection_get_state(connection) != TR_CONNECTION_CLOSED) return false;
    tr_close_code code = tr_connection_close_reason(connection)->code;
    return code == TR_CLOSE_TIMEOUT || code == TR_CLOSE_REPLACED || code == TR_CLOSE_OVERLOADED;
}

void tr_world_leave(tr_world *world, tr_connection *connection) {
    tr_player *player = tr_player_for(world, connection);
    if (!player) return;
    if (player->controller && may_return(connection) && world->mode->reconnect_grace_s > 0) {
        tr_player_go_away(world, player);
        return;
    }
    player->connection = NULL;
    if (tr_connection_get_state(connection) == TR_CONNECTION_ATTACHED) tr_connection_detach(connection);
    remove_player(world, player);
}

bool tr_world_has_player(const tr_world *world, uint64_t client_id) {
    const tr_player *player = find_player(&world->players, client_id);
    return player && player->controller;
}

static bool is_given_up(const tr_world *world, tr_player *player) {
    if (player->connection) return false;
    double away_s = (double)player->away_ticks++ / tr_world_tick_hz(world);
    return !player->controller || away_s >= fmaxf(world->mode->reconnect_grace_s, player->least_grace_s);
}

void tr_players_tick(tr_world *world) {
    for (uint32_t i = 0; i < world->players.all.count;) {
        tr_players_prefetch(world, i);
        tr_player *player = world->players.all.items[i];
        if (is_given_up(world, player)) {
            remove_player(world, player);
            continue;
        }
        if (player->controller) tr_player_take_input(world, player);
        i++;
    }
}

void tr_players_hold(tr_world *world) {
    for (uint32_t i = 0; i < world->players.all.count; i++)
        tr_input_queue_discard(&world->players.all.items[i]->inputs);
}

void tr_world_prefetch_player(const tr_world *world, uint64_t client_id, bool found) {
    const tr_u64_map *indexes = &world->players.by_client_id;
    if (found) {
        tr_prefetch(find_player(&world->players, client_id), sizeof(tr_player));
    } else if (indexes->count) {
        tr_prefetch_line(&indexes->cells[tr_u64_map_home(indexes, client_id)]);
    }
}

void tr_players_receive(void *user, tr_connection *connection, uint8_t kind, tr_bytes message) {
    tr_player *player = tr_player_for(user, connection);
    if (player && kind == TR_MESSAGE_SUBSCRIBE) tr_collision_subscribe(((tr_world *)user)->collision, player, message);
    if (!player || kind != TR_MESSAGE_INPUT) return;
    if (!tr_input_queue_receive(&player->inputs, message.data, message.size)) {
        tr_connection_close(connection, TR_CLOSE_PROTOCOL, "a malformed input message");
    }
}

static tr_id replicated_id(const void *actor) {
    return tr_net_of(actor) ? tr_engine_state_of(actor)->id : 0;
}

static tr_player_ids ids_of(const tr_world *world, const tr_controller *controller) {
    return (tr_player_ids){
        .controller = replicated_id(controller),
        .pawn = replicated_id(tr_heap_get(world->heap, controller->pawn, NULL)),
        .player_state = replicated_id(tr_heap_get(world->heap, controller->player_state, NULL)),
        .game_state = replicated_id(world->state),
    };
}

tr_input_stats tr_world_input_stats(const tr_world *world, const tr_connection *connection) {
    const tr_player *player = tr_player_for(world, connection);
    return player ? player->inputs.stats : (tr_input_stats){0};
}

tr_player_ids tr_world_player_ids(const tr_world *world, const tr_connection *connection) {
    const tr_player_controller *controller = tr_controller_for(world, connection);
    return controller ? ids_of(world, &controller->base) : (tr_player_ids){0};
}

static void update_viewer(const tr_world *world, tr_player *player) {
    const tr_player_controller *controller = player->controller;
    const tr_actor *target = tr_heap_get(world->heap, controller->view_target, world->actor_class);
    if (!target) target = tr_heap_get(world->heap, controller->base.pawn, NULL);
    player->viewer.target = tr_net_of(target);
    player->viewer.groups = controller->viewer_groups;
    if (!target) return;

    tr_rotation rotation = {0};
    tr_actor_GetViewPoint(target, &player->viewer.location, &rotation);
    player->viewer.forward = tr_rotation_forward(rotation);
}

void tr_players_prefetch(const tr_world *world, uint32_t index) {
    if (index + 6 >= world->players.all.count) return;
    tr_player *const *players = world->players.all.items + index;
    tr_prefetch(players[6], sizeof(tr_player));
    if (players[4]->controller) tr_prefetch(players[4]->controller, sizeof(tr_player_controller));
    if (!players[2]->controller) return;
    const void *pawn = tr_heap_get(world->heap, players[2]->controller->base.pawn, NULL);
    if (pawn) tr_prefetch(pawn, sizeof(tr_pawn));
}

/* Nothing leads from an instigator to what it caused, so one pass serves all who returned in this tick. */
static void refresh_instigated(tr_world *world) {
    world->players.someone_returned = false;
    TR_EACH(tr_actor, actor, world) {
        if (actor->instigator.bits) tr_net_refresh(actor);
    }
}

void tr_players_publish(tr_world *world) {
    if (world->players.someone_returned) refresh_instigated(world);
    for (uint32_t i = 0; i < world->players.all.count; i++) {
        tr_players_prefetch(world, i);
        const tr_connection *later = world->players.all.items[TR_MIN(i + 2, world->players.all.count - 1)]->connection;
        if (later) tr_connection_prefetch(later, TR_STEP_SET_VIEWER, 0);
        tr_player *player = world->players.all.items[i];
        if (!player->connection || !player->controller) continue;
        update_viewer(world, player);
        tr_player_ids ids = ids_of(world, &player->controller->base);
        tr_connection_set_viewer(player->connection, &player->viewer);
        tr_connection_set_player(player->connection, &ids);
    }
}

void tr_players_log_all_out(tr_world *world) {
    for (uint32_t i = 0; i < world->players.all.count; i++) {
        tr_player *player = world->players.all.items[i];
        tr_connection *connection = player->connection;
        player->connection = NULL;
        tr_actor_destroy(player->controller);
        player->connection = connection;
    }
}

void tr_players_log_all_in(tr_world *world) {
    for (uint32_t i = 0; i < world->players.all.count; i++) {
        tr_player *player = world->players.all.items[i];
        bool is_open = player->connection && tr_connection_get_state(player->connection) == TR_CONNECTION_ATTACHED;
        if (is_open && !player->controller && is_admitted(world, player)) log_in(world, player);
    }
}

uint32_t tr_world_player_count(const tr_world *world) {
    return world->players.logged_in;
}

uint32_t tr_players_count_away(const tr_players *players) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < players->all.count; i++) {
        count += players->all.items[i]->controller && !players->all.items[i]->connection;
    }
    return count;
}

void tr_players_free(tr_players *players) {
    while (players->all.count) free_player(tr_vector_pop(&players->all));
    tr_vector_free(&players->all);
    tr_u64_map_free(&players->by_client_id);
    tr_vector_free(&players->listeners);
    tr_vector_free(&players->waiting_pawns);
    tr_vector_free(&players->stack);
}

static tr_player *connected_player(const tr_player_controller *controller) {
    return controller->player && controller->player->connection ? controller->player : NULL;
}

void tr_player_controller_kick(const void *self, const char *reason) {
    if (!TR_IS_LIVE(tr_player_controller, self)) return;
    const tr_player *player = connected_player(self);
    if (player) {
        tr_connection_close(player->connection, TR_CLOSE_KICKED, "%s", reason ? reason : "");
    } else {
        tr_actor_destroy(self);
    }
}

float tr_player_controller_rtt_s(const void *self) {
    const tr_player *player = connected_player(self);
    return player ? (float)tr_link_get_stats(tr_connection_link(player->connection))->rtt_ns / TR_NS_PER_S : 0;
}

void tr_player_controller_send_to_world(const void *self, const char *world, const char *options) {
    if (!TR_IS_LIVE(tr_player_controller, self)) return;
    tr_player *player = connected_player(self);
    if (!player || !world) return;
    tr_string_set(&player->transfer_world, world);
    tr_string_set(&player->transfer_options, options ? options : "");
    player->wants_transfer = tr_world_of(self)->players.transfers_wanted = true;
}

bool tr_world_take_transfer(tr_world *world, tr_transfer *transfer) {
    for (uint32_t i = 0; world->players.transfers_wanted && i < world->players.all.count; i++) {
        tr_player *player = world->players.all.items[i];
        if (!player->wants_transfer) continue;
        player->wants_transfer = false;
        *transfer = (tr_transfer){player->connection, tr_string_text(&player->transfer_world),
                                  tr_string_text(&player->transfer_options)};
        return true;
    }
    world->players.transfers_wanted = false;
    return false;
}
