/* Bindings and listeners, and a player's input for each tick: what its bits stand for, and where the player faces. */
#include "server/world/world.h"

static bool declares(const tr_class *cls, const char *key, const char *name, int limit) {
    int index = tr_input_name_index(tr_class_meta(cls, key), name);
    return index >= 0 && index < limit;
}

/* A pawn hears only its own class's names, if that has any. Other actors hear those of any pawn or controller. */
static tr_status check_name(const char *function, const void *actor, bool is_axis, const char *name) {
    const char *key = is_axis ? "InputAxes" : "InputActions";
    int limit = is_axis ? TR_INPUT_AXES : TR_INPUT_ACTIONS;
    const tr_class *own = tr_class_of(actor);
    bool has_own = TR_AS(tr_pawn, actor) && tr_class_meta(own, key);
    if (declares(own, key, name, limit)) return TR_OK;
    const tr_registry *registry = tr_world_of(actor)->links.registry;
    for (uint32_t i = 0; !has_own && i < tr_registry_class_count(registry); i++) {
        if (declares(tr_registry_class_at(registry, i), key, name, limit)) return TR_OK;
    }
    return tr_guard_refuse(function, tr_world_of(actor), TR_ERR_NOT_FOUND, "\"%s\" is not among the first %d %s of %s",
                           name, limit, key, has_own ? own->name : "any class");
}

static void bind(const void *actor, tr_input_binding binding) {
    tr_cold_data *cold = tr_cold_data_of(actor);
    binding.is_set_up = tr_world_of(actor)->setting_up > 0;
    tr_vector_push(&cold->bindings, binding);
}

tr_status tr_actor_bind_action(const void *self, const char *action, tr_action_event event,
                               const tr_function *function) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    TR_TRY(TR_GUARD_GIVEN(action));
    TR_TRY(TR_GUARD_CALLBACK(self, function, NULL));
    TR_TRY(check_name(__func__, self, false, action));
    if ((unsigned)event > TR_ACTION_HELD)
        return tr_guard_refuse(__func__, tr_world_of(self), TR_ERR_RANGE, "%d is no tr_action_event", event);
    bind(self, (tr_input_binding){.function = function, .name = tr_name_intern(action), .event = event});
    return TR_OK;
}

tr_status tr_actor_bind_axis(const void *self, const char *axis, const tr_function *function) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    TR_TRY(TR_GUARD_GIVEN(axis));
    TR_TRY(TR_GUARD_CALLBACK(self, function, "float"));
    TR_TRY(check_name(__func__, self, true, axis));
    bind(self, (tr_input_binding){.function = function, .name = tr_name_intern(axis), .is_axis = true});
    return TR_OK;
}

tr_status tr_actor_clear_bindings(const void *self) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_actor, self));
    tr_input_release(self, NULL);
    tr_cold_data *cold = tr_engine_state_of(self)->cold;
    if (cold) cold->bindings.count = 0;
    return TR_OK;
}

/* Also drops those that are gone. */
static void drop_listener(tr_ref_list *list, const tr_object *actor) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        const tr_object *listener = tr_heap_get(actor->heap, list->items[i], NULL);
        if (listener && listener != actor) list->items[kept++] = list->items[i];
    }
    list->count = kept;
}

tr_status tr_actor_enable_input(const void *self, const tr_player_controller *player) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_actor, self));
    TR_TRY(TR_GUARD_OPTIONAL(TR_READS, tr_player_controller, player));
    if ((player && !player->player)) return TR_OK;
    tr_ref_list *list = player ? &player->player->listeners : &tr_world_of(self)->players.listeners;
    drop_listener(list, self);
    tr_vector_push(list, tr_ref_to(self));
    return TR_OK;
}

tr_status tr_actor_disable_input(const void *self, const tr_player_controller *player) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_actor, self));
    TR_TRY(TR_GUARD_OPTIONAL(TR_READS, tr_player_controller, player));
    if (!player || player->player) tr_input_release(self, player ? player->player : NULL);
    if (player) {
        if (player->player) drop_listener(&player->player->listeners, self);
        return TR_OK;
    }
    tr_players *players = &tr_world_of(self)->players;
    drop_listener(&players->listeners, self);
    for (uint32_t i = 0; i < players->all.count; i++) drop_listener(&players->all.items[i]->listeners, self);
    return TR_OK;
}

void tr_pawn_give_input(tr_pawn *pawn, tr_input input, tr_input_source source) {
    pawn->input = input;
    pawn->input_source = source;
    pawn->player_movement = tr_input_get_move(&input);
}

void tr_player_restart_input(const tr_world *world, tr_player *player) {
    player->inputs = (tr_input_queue){.tick_hz = (uint16_t)tr_world_tick_hz(world)};
    /* A client that comes from another world still echoes the serial that it had there. */
    player->look_serial = (uint8_t)world->tick;
    tr_player_turn(player);
}

void tr_player_turn(tr_player *player) {
    player->look_serial = (uint8_t)(player->look_serial % UINT8_MAX + 1);
    player->owes_look = true;
}

void tr_player_send_look(tr_player *player) {
    tr_input facing = {0};
    tr_input_set_look(&facing, player->controller->base.control_rotation);
    uint8_t message[TR_LOOK_MESSAGE_SIZE];
    tr_look_message_write((tr_look_message){player->look_serial, facing.yaw, facing.pitch}, message);
    tr_bytes bytes = {message, sizeof message};
    player->owes_look = tr_connection_send(player->connection, TR_MESSAGE_LOOK, true, bytes) != TR_OK;
}

tr_status tr_controller_set_control_rotation(const void *self, tr_rotation rotation) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_controller, self));
    ((tr_controller *)tr_object_edit(self))->control_rotation = rotation;
    const tr_player_controller *controller = TR_AS(tr_player_controller, self);
    if (controller && controller->player) tr_player_turn(controller->player);
    return TR_OK;
}

static const char *list_of(const tr_class *pawn, const tr_class *controller, const char *key) {
    const char *names = pawn ? tr_class_meta(pawn, key) : NULL;
    return names || !controller ? names : tr_class_meta(controller, key);
}

tr_input_classes tr_input_classes_make(const tr_class *pawn, const tr_class *controller) {
    tr_input_names names = {list_of(pawn, controller, "InputActions"), list_of(pawn, controller, "InputAxes")};
    return (tr_input_classes){pawn, controller, names, tr_input_names_hash(names)};
}

/* By the client's rule: between two pawns the old names stay, unless the controller has some. */
static void update_names(tr_player *player, const tr_pawn *pawn) {
    const tr_class *pawn_class = pawn ? tr_class_of(pawn) : NULL, *controller_class = tr_class_of(player->controller);
    tr_input_classes *known = player->input_names;
    if (pawn_class == known[0].pawn && controller_class == known[0].controller) return;
    tr_input_classes now = tr_input_classes_make(pawn_class, controller_class);
    if (!pawn && !now.names.actions && !now.names.axes) return;

    if (now.hash != known[0].hash) {
        player->held_actions =
            tr_input_translate_actions(player->held_actions, known[0].names.actions, now.names.actions);
        memmove(known + 1, known, (TR_INPUT_NAMES_KEPT - 1) * sizeof *known);
    }
    known[0] = now;
}

/* For a round trip after a change of pawn, inputs come in the old pawn's names. */
static tr_input in_present_names(const tr_player *player, tr_input input) {
    const tr_input_classes *known = player->input_names;
    uint16_t hash = player->inputs.context.names_hash;
    if (hash == 0 || hash == known[0].hash) return input;
    tr_input_classes meant = tr_input_classes_make(NULL, tr_class_of(player->controller));
    for (uint32_t i = 1; i < TR_INPUT_NAMES_KEPT; i++) {
        if (known[i].hash == hash) meant = known[i];
    }
    return tr_input_translate(input, meant.hash == hash ? meant.names : (tr_input_names){0}, known[0].names);
}

void tr_player_take_input(tr_world *world, tr_player *player) {
    tr_input input;
    tr_input_source source = tr_input_queue_take(&player->inputs, &input);
    tr_controller *controller = &player->controller->base;
    tr_pawn *pawn = (tr_pawn *)tr_heap_get(world->heap, controller->pawn, NULL);
    update_names(player, pawn);
    input = in_present_names(player, input);

    /* Neither replicates, so neither is touched: a player who sends input does not by that wake anything. */
    uint8_t serial = player->inputs.context.look_serial;
    if (source == TR_INPUT_NONE || (serial != 0 && serial != player->look_serial)) {
        tr_input_set_look(&input, controller->control_rotation);
    } else {
        controller->control_rotation = tr_input_get_look(&input);
    }
    if (pawn) tr_pawn_give_input(pawn, input, source);
    tr_input_run_stack(world, player, pawn, &input);
}
