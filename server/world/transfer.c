/* Moving a player between worlds. The whole move happens between two ticks, so no tick and no checkpoint sees the
 * player in two worlds or in none. Only its connection takes a round trip to follow. */
#include <assert.h>

#include "server/world/world.h"

enum { HELD_CALLS_MAX = 4096 };

void tr_player_want_transfer(tr_world *world, tr_player *player, const char *name, const char *options) {
    if (!player->wants_transfer) tr_vector_push(&world->players.moving, player->login.client_id);
    player->wants_transfer = true;
    tr_string_set(&player->transfer_world, name);
    tr_string_set(&player->transfer_options, options ? options : "");
}

tr_status tr_player_controller_send_to_world(const void *self, const char *world, const char *options) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_player_controller, self));
    TR_TRY(TR_GUARD_GIVEN(world));
    tr_player *player = ((const tr_player_controller *)self)->player;
    if (player) tr_player_want_transfer(tr_world_of(self), player, world, options);
    return TR_OK;
}

uint32_t tr_world_count_transfers(const tr_world *world) {
    return world->players.moving.count;
}

bool tr_world_take_transfer(tr_world *world, tr_transfer *wanted) {
    tr_players *players = &world->players;
    if (!players->moving.count) return false;
    uint64_t client_id = players->moving.items[0];
    memmove(players->moving.items, players->moving.items + 1, --players->moving.count * sizeof client_id);
    tr_player *player = tr_player_find(players, client_id);
    if (!player || !player->wants_transfer) return false;
    player->wants_transfer = false;
    tr_string_set(&players->taken_world, tr_string_text(&player->transfer_world));
    tr_string_set(&players->taken_options, tr_string_text(&player->transfer_options));
    *wanted =
        (tr_transfer){client_id, tr_string_text(&players->taken_world), tr_string_text(&players->taken_options), false};
    return true;
}

typedef struct transfer {
    const tr_transfer *wanted;
    tr_player *player; /* in the world that it leaves */
    tr_login login;
    tr_connection *connection;
    tr_player_controller *controller; /* in the world that it enters */
    float least_grace_s;
    tr_logout_reason pending_logout;
    tr_held_calls messages;
    tr_error error;
} transfer;

static tr_status accept(tr_world *to, void *user) {
    transfer *self = user;
    self->controller =
        (self->wanted->is_admitted ? tr_login_make_controller : tr_login_begin)(to, &self->login, &self->error);
    return self->controller ? TR_OK : self->error.status;
}

static tr_status refuse(tr_world *from, void *user) {
    const transfer *self = user;
    tr_game_mode_MoveRefused(from->mode, self->player->controller, self->wanted->world, self->error.message);
    return TR_OK;
}

static tr_status depart(tr_world *from, void *user) {
    transfer *self = user;
    self->connection = self->player->connection ? self->player->connection : self->player->arriving;
    self->least_grace_s = fmaxf(self->player->least_grace_s, self->connection ? 0 : from->mode->reconnect_grace_s);
    self->pending_logout = self->player->pending_logout;
    if (self->player->connection) tr_connection_detach(self->connection);
    tr_player_take_held_messages(self->player, &self->messages);
    tr_player_remove(from, self->player, TR_LOGOUT_MOVED);
    return TR_OK;
}

static tr_status arrive(tr_world *to, void *user) {
    transfer *self = user;
    tr_player *player = tr_player_find(&to->players, self->login.client_id);
    if (player) tr_player_remove(to, player, TR_LOGOUT_KICKED); /* the record of one who was logged out here */
    if (!tr_is_valid(self->controller)) { /* in a move within one world, Logout may destroy anything */
        if (self->connection) tr_connection_close(self->connection, TR_CLOSE_KICKED, "the game removed the player");
        return TR_OK;
    }
    player = tr_player_add(&to->players, self->login.client_id);
    tr_value_copy(TR_TYPE(tr_login), &player->login, &self->login);
    player->arriving = self->connection;
    player->least_grace_s = self->least_grace_s;
    player->pending_logout = self->pending_logout;
    tr_player_give_held_messages(player, self->controller, &self->messages);
    tr_login_finish(to, player, self->controller);
    if (!self->connection) tr_player_go_away(to, player);
    return TR_OK;
}

static transfer begin_transfer(const tr_world *from, const tr_transfer *wanted) {
    transfer self = {.wanted = wanted, .player = tr_player_find(&from->players, wanted->client_id)};
    assert(self.player && self.player->controller);
    tr_string_set(&self.login.from_world, from->name);
    self.login.client_id = wanted->client_id;
    tr_string_set(&self.login.name, tr_string_text(&self.player->login.name));
    tr_string_set(&self.login.options, wanted->options ? wanted->options : "");
    return self;
}

static tr_status admit(tr_world *to, void *user) {
    transfer *self = user;
    return tr_login_admit(to, &self->login, &self->error);
}

tr_status tr_world_admit_player(tr_world *from, tr_world *to, const tr_transfer *wanted, tr_error *error) {
    transfer self = begin_transfer(from, wanted);
    tr_status status = tr_world_run(to, admit, &self);
    tr_value_destroy(TR_TYPE(tr_login), &self.login);
    return status == TR_OK ? TR_OK : tr_fail(error, status, "%s", self.error.message);
}

/* A party has waited for its members' jobs already. */
static tr_status ask_to_enter(const tr_world *from, tr_world *to, transfer *self) {
    if (!to) return tr_fail(&self->error, TR_ERR_NOT_FOUND, "there is no world %.100s", self->wanted->world);
    if (!self->wanted->is_admitted && tr_jobs_hold_player(from, self->player))
        return tr_fail(&self->error, TR_ERR_FULL, "the player waits for its jobs");
    return tr_world_run(to, accept, self);
}

tr_status tr_world_transfer_player(tr_world *from, tr_world *to, const tr_transfer *wanted, tr_error *error) {
    transfer self = begin_transfer(from, wanted);
    tr_status status = ask_to_enter(from, to, &self);
    if (status == TR_OK) {
        tr_world_run(from, depart, &self);
        tr_world_run(to, arrive, &self);
    } else {
        if (self.player->controller && status == TR_ERR_FULL) {
            tr_player_want_transfer(from, self.player, wanted->world, wanted->options);
        } else if (self.player->controller) {
            tr_world_run(from, refuse, &self);
        }
        tr_fail(error, status, "%s", self.error.message);
    }
    tr_held_messages_free(&self.messages);
    tr_value_destroy(TR_TYPE(tr_login), &self.login);
    return status;
}

tr_status tr_player_hold_call(tr_player *player, const tr_call *call, tr_reply reply) {
    if (player->held_calls.count == HELD_CALLS_MAX) return TR_ERR_FULL;
    const tr_function *function = call->function;
    tr_frame *frame = tr_alloc(1, sizeof *frame);
    tr_frame_init(frame, function, NULL, NULL);
    for (uint32_t i = 0; i < function->param_count; i++) {
        tr_value_copy(function->params[i]->type, frame->args[i], call->args[i]);
    }
    tr_vector_push(&player->held_calls, (tr_held_call){tr_ref_to(call->self), frame, reply, false});
    return TR_OK;
}

void tr_player_release_calls(tr_world *world, tr_player *player) {
    assert(!player->arriving); /* or what is sent here would be held again */
    for (uint32_t i = 0; i < player->held_calls.count; i++) {
        tr_held_call held = player->held_calls.items[i];
        const void *object = player->connection ? tr_heap_get(world->heap, held.object, NULL) : NULL;
        tr_call call = tr_frame_call(held.frame, object, world->heap, NULL);
        bool was_sent = object && tr_rpc_route(&call, held.reply) == TR_OK;
        if (!was_sent && held.reply.callback) held.reply.callback(held.reply.user, TR_ERR_CLOSED, NULL);
        tr_frame_destroy(held.frame);
        free(held.frame);
    }
    player->held_calls.count = 0;
}
