/* A player's data as an actor of the world that the player is in. */
#include <assert.h>

#include "server/world/player_slots.h"
#include "server/world/world.h"

static const tr_player_data *data_of(const tr_player_controller *controller) {
    return controller ? TR_GET(tr_player_data, controller, controller->player_data) : NULL;
}

const tr_player_data *tr_actor_player_data(const void *self) {
    if (TR_GUARD_ANY(TR_READS, self) != TR_OK) return NULL;
    return data_of(tr_actor_owning_player(self));
}

const tr_player_data *tr_game_mode_login_data(const void *self) {
    if (TR_GUARD(TR_READS, tr_game_mode, self) != TR_OK) return NULL;
    const tr_world *world = tr_world_of(self);
    const tr_player_slots *slots = world->game->player_slots;
    const tr_login *login = world->players.login;
    return slots && login ? tr_player_slot_data(tr_player_slots_find(slots, login->client_id)) : NULL;
}

tr_status tr_player_data_check_free(const tr_world *world, uint64_t client_id, tr_error *error) {
    tr_player_slots *slots = world->game->player_slots;
    if (!slots) return TR_OK;
    const tr_player_slot *slot = tr_player_slots_find(slots, client_id);
    if (!slot && !slots->fetch) slot = tr_player_slots_add(slots, client_id);
    if (!slot) return tr_fail(error, TR_ERR_STATE, "the player's data is not loaded");
    return slot->actor ? tr_fail(error, TR_ERR_STATE, "the player is in another world") : TR_OK;
}

static void take_from_slot(tr_player_data *data, tr_player_slot *slot, const tr_player *player) {
    assert(!slot->actor && !data->slot);
    if (!slot->is_new) tr_player_data_copy(data, slot->values);
    data->slot = slot;
    slot->actor = data;
    slot->is_new = false;
    slot->is_dirty = true;
    tr_string_set(&slot->name, tr_string_text(&player->login.name));
}

/* Not even the defaults are left, since those may be a newcomer's gold. */
static void blank(tr_player_data *data) {
    const tr_class *cls = tr_class_of(data);
    for (uint32_t i = 0; i < cls->property_count; i++) {
        const tr_property *property = cls->properties[i];
        if (!tr_player_data_keeps(property)) continue;
        tr_value_destroy(property->type, (char *)data + property->offset);
        memset((char *)data + property->offset, 0, property->type->size);
    }
}

static void spawn(tr_world *world, const tr_player *player, tr_player_slot *slot) {
    tr_player_data *data = (tr_player_data *)tr_actor_create(world, world->game->player_slots->cls, 0, (tr_name){0});
    data->client_id = player->login.client_id;
    data->base.owner = tr_ref_to(player->controller);
    data->base.survives_travel = true;
    if (slot) {
        take_from_slot(data, slot, player);
    } else {
        blank(data);
    }
    ((tr_player_controller *)tr_object_edit(player->controller))->player_data = tr_ref_to(data);
    tr_actor_finish_spawning(data);
}

void tr_player_data_spawn(tr_world *world, const tr_player *player) {
    const tr_player_slots *slots = world->game->player_slots;
    if (slots) spawn(world, player, tr_player_slots_find(slots, player->login.client_id));
}

void tr_player_data_end(const tr_player_controller *controller) {
    const tr_player_data *data = data_of(controller);
    if (data) tr_actor_end((tr_actor *)&data->base, TR_END_DESTROYED);
}

void tr_player_data_put_back(tr_player_data *data) {
    if (!data->slot) return;
    tr_player_data_copy(data->slot->values, data);
    data->slot->actor = NULL;
    data->slot = NULL;
}

static tr_player_slot *fetch_free_slot(tr_player_slots *slots, uint64_t client_id) {
    tr_player_slot *slot = tr_player_slots_find(slots, client_id);
    if (!slot) slot = slots->fetch ? slots->fetch(slots->user, client_id) : tr_player_slots_add(slots, client_id);
    return slot && !slot->actor ? slot : NULL;
}

/* The store's values win over the save's, since the player may have played on elsewhere. One who still does gets blank
 * data here, so that whatever Logout takes out of it is not there twice. */
static void restore(tr_world *world, const tr_player *player) {
    tr_player_slots *slots = world->game->player_slots;
    tr_player_slot *slot = fetch_free_slot(slots, player->login.client_id);
    tr_player_data *saved = TR_EDIT(tr_player_data, data_of(player->controller));
    if (slot && saved && tr_class_of(saved) == slots->cls) {
        take_from_slot(saved, slot, player);
        return;
    }
    tr_player_data_end(player->controller);
    if (player->controller) spawn(world, player, slot);
}

void tr_players_restore_data(tr_world *world) {
    for (uint32_t i = 0; world->game->player_slots && i < world->players.all.count; i++) {
        if (world->players.all.items[i]->controller) restore(world, world->players.all.items[i]);
    }
}

void tr_players_remove_taken_over(tr_world *world) {
    for (uint32_t i = world->players.all.count; world->game->player_slots && i-- > 0;) {
        tr_player *player = world->players.all.items[i];
        const tr_player_data *data = data_of(player->controller);
        if (data && !data->slot) tr_player_remove(world, player, TR_LOGOUT_TAKEN_OVER);
    }
}
