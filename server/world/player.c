/* The records of a world's players, and their part in each tick. Records are added and removed only outside callbacks,
 * so a loop over them is safe. */
#include "base/prefetch.h"
#include "replication/prediction/messages.h"
#include "server/world/collision/collision.h"

tr_player *tr_player_find(const tr_players *players, uint64_t client_id) {
    uint32_t index = tr_u64_map_get(&players->by_client_id, client_id);
    return index == TR_NONE ? NULL : players->all.items[index];
}

tr_player *tr_player_for(const tr_world *world, const tr_connection *connection) {
    tr_player *player = connection ? tr_player_find(&world->players, tr_connection_client_id(connection)) : NULL;
    return player && player->connection == connection ? player : NULL;
}

const tr_player_controller *tr_controller_for(const tr_world *world, const tr_connection *connection) {
    const tr_player *player = tr_player_for(world, connection);
    return player ? player->controller : NULL;
}

tr_player *tr_player_add(tr_players *players, uint64_t client_id) {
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
    tr_vector_free(&player->held_calls);
    tr_collision_unsubscribe(player);
    free(player);
}

void tr_player_delete(tr_players *players, tr_player *player) {
    uint64_t last_id = tr_vector_last(&players->all)->login.client_id;
    uint32_t index = tr_u64_map_swap_remove(&players->by_client_id, player->login.client_id, last_id);
    tr_vector_swap_remove(&players->all, index);
    free_player(player);
}

bool tr_world_has_player(const tr_world *world, uint64_t client_id) {
    const tr_player *player = tr_player_find(&world->players, client_id);
    return player && player->controller;
}

bool tr_world_player_at(const tr_world *world, uint32_t index, uint64_t *client_id) {
    if (index >= world->players.all.count) return false;
    *client_id = world->players.all.items[index]->login.client_id;
    return true;
}

bool tr_world_is_logging_out(const tr_world *world, uint64_t client_id) {
    const tr_player *player = tr_player_find(&world->players, client_id);
    return player && player->pending_logout != TR_LOGOUT_NONE;
}

static bool is_given_up(const tr_world *world, tr_player *player) {
    if (player->connection || player->arriving) return false;
    double away_s = (double)player->away_ticks++ / tr_world_tick_hz(world);
    return !player->controller || away_s >= fmaxf(world->mode->reconnect_grace_s, player->least_grace_s);
}

/* Gives whether it has removed the player. */
static bool finish_logout(tr_world *world, tr_player *player) {
    if (player->pending_logout == TR_LOGOUT_NONE) return false;
    if (player->controller && tr_jobs_hold_player(world, player)) return false;
    tr_player_remove(world, player, player->pending_logout);
    return true;
}

void tr_players_tick(tr_world *world) {
    for (uint32_t i = 0; i < world->players.all.count;) {
        tr_players_prefetch(world, i);
        tr_player *player = world->players.all.items[i];
        if (player->pending_logout == TR_LOGOUT_NONE && is_given_up(world, player))
            player->pending_logout = TR_LOGOUT_TIMED_OUT;
        if (finish_logout(world, player)) continue;
        if (player->awaits_login) tr_player_log_in_again(world, player);
        if (player->controller) tr_player_take_input(world, player);
        i++;
    }
}

void tr_players_hold(tr_world *world) {
    for (uint32_t i = 0; i < world->players.all.count;) {
        tr_player *player = world->players.all.items[i];
        if (finish_logout(world, player)) continue;
        tr_input_queue_discard(&player->inputs);
        i++;
    }
}

void tr_players_receive(void *user, tr_connection *connection, uint8_t kind, tr_bytes message) {
    tr_player *player = tr_player_for(user, connection);
    if (player && kind == TR_MESSAGE_SUBSCRIBE) tr_collision_subscribe(((tr_world *)user)->collision, player, message);
    if (player && player->subscriber && kind == TR_MESSAGE_AIM)
        tr_lag_compensation_receive(player->subscriber, message);
    if (player && player->subscriber && kind == TR_MESSAGE_MESH_REQUEST)
        tr_level_shapes_request_mesh(player->subscriber, message);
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
    tr_prefetch(players[6], offsetof(tr_player, inputs.slots[16]));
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

/* No save holds such a record, so one that outlived its tick would give a restored world another order of players. */
static void remove_abandoned(tr_world *world) {
    for (uint32_t i = world->players.all.count; world->players.all.count > world->players.logged_in && i-- > 0;) {
        tr_player *player = world->players.all.items[i];
        if (!player->controller && !player->connection && !player->arriving)
            tr_player_remove(world, player, TR_LOGOUT_KICKED);
    }
}

void tr_players_publish(tr_world *world) {
    remove_abandoned(world);
    if (world->players.someone_returned) refresh_instigated(world);
    for (uint32_t i = 0; i < world->players.all.count; i++) {
        tr_players_prefetch(world, i);
        tr_player *player = world->players.all.items[i];
        if (!player->connection || !player->controller) continue;
        tr_vec3 last_location = player->viewer.location;
        update_viewer(world, player);
        tr_sight_update_viewer(world->collision, player, last_location);
        tr_player_ids ids = ids_of(world, &player->controller->base);
        if (player->owes_look) tr_player_send_look(player);
        tr_connection_set_viewer(player->connection, &player->viewer);
        tr_connection_set_player(player->connection, &ids);
        tr_connection_set_player_data(player->connection,
                                      replicated_id(tr_heap_get(world->heap, player->controller->player_data, NULL)));
    }
}

uint32_t tr_world_player_count(const tr_world *world) {
    if (TR_GUARD_WORLD(TR_READS, world) != TR_OK) return 0;
    return world->players.logged_in + world->players.admitted;
}

uint32_t tr_players_count_away(const tr_players *players) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < players->all.count; i++) {
        const tr_player *player = players->all.items[i];
        count += player->controller && !player->connection && !player->arriving;
    }
    return count;
}

void tr_players_free(tr_players *players) {
    while (players->all.count) free_player(tr_vector_pop(&players->all));
    tr_vector_free(&players->all);
    tr_deferred_logins_free(&players->deferred);
    tr_u64_map_free(&players->by_client_id);
    tr_vector_free(&players->listeners);
    tr_vector_free(&players->waiting_pawns);
    tr_vector_free(&players->stack);
    tr_vector_free(&players->moving);
    tr_string_free(&players->taken_world);
    tr_string_free(&players->taken_options);
}

static tr_player *connected_player(const tr_player_controller *controller) {
    return controller->player && controller->player->connection ? controller->player : NULL;
}

float tr_player_controller_rtt_s(const void *self) {
    if (TR_GUARD(TR_READS, tr_player_controller, self) != TR_OK) return 0;
    const tr_player *player = connected_player(self);
    return player ? (float)tr_link_get_stats(tr_connection_link(player->connection))->rtt_ns / TR_NS_PER_S : 0;
}
