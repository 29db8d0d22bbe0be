/* Bindings, and a player's input on its way down the stack. */
#include "server/world/world.h"

static void bind(const void *actor, tr_input_binding binding) {
    tr_cold_data *cold = tr_cold_data_of(actor);
    tr_vector_push(&cold->bindings, binding);
}

void tr_actor_bind_action(const void *self, const char *action, tr_action_event event, const tr_function *function) {
    if (!TR_IS_LIVE(tr_actor, self) || !tr_check_callback(self, function, NULL, "an action")) return;
    bind(self, (tr_input_binding){.function = function, .name = tr_name_intern(action), .event = event});
}

void tr_actor_bind_axis(const void *self, const char *axis, const tr_function *function) {
    if (!TR_IS_LIVE(tr_actor, self) || !tr_check_callback(self, function, "float", "an axis")) return;
    bind(self, (tr_input_binding){.function = function, .name = tr_name_intern(axis), .is_axis = true});
}

void tr_actor_clear_bindings(const void *self) {
    tr_cold_data *cold = tr_engine_state_of(self)->cold;
    if (cold) cold->bindings.count = 0;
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

void tr_actor_enable_input(const void *self, const tr_player_controller *player) {
    if (!TR_IS_LIVE(tr_actor, self) || (player && !player->player)) return;
    tr_ref_list *list = player ? &player->player->listeners : &tr_world_of(self)->players.listeners;
    drop_listener(list, self);
    tr_vector_push(list, tr_ref_to(self));
}

void tr_actor_disable_input(const void *self, const tr_player_controller *player) {
    if (player) {
        if (player->player) drop_listener(&player->player->listeners, self);
        return;
    }
    tr_players *players = &tr_world_of(self)->players;
    drop_listener(&players->listeners, self);
    for (uint32_t i = 0; i < players->all.count; i++) drop_listener(&players->all.items[i]->listeners, self);
}

/* One player's input for one tick. The masks have a bit for each action, and above those one for each axis. */
typedef struct delivery {
    const tr_input *input;
    const char *action_names, *axis_names;
    uint32_t actions[TR_ACTION_HELD + 1]; /* by event */
    uint32_t consumed;
} delivery;

/* Returns the bit that the binding listens to. */
static uint32_t run_binding(const delivery *d, tr_object *actor, tr_input_binding binding) {
    int index = tr_input_name_index(binding.is_axis ? d->axis_names : d->action_names, tr_name_text(binding.name));
    if (index < 0 || index >= (binding.is_axis ? TR_INPUT_AXES : TR_INPUT_ACTIONS)) return 0;
    uint32_t bit = UINT32_C(1) << (binding.is_axis ? TR_INPUT_ACTIONS + index : index);
    if (d->consumed & bit || !(binding.is_axis || d->actions[binding.event] & bit)) return bit;

    float value = tr_input_get_axis(d->input, index);
    tr_call_back(
        &(tr_call){.function = binding.function, .self = actor, .args = (void *[]){&value}, .heap = actor->heap});
    return bit;
}

static void deliver(delivery *d, const tr_world *world, tr_ref listener) {
    tr_actor *actor = (tr_actor *)tr_heap_get(world->heap, listener, NULL);
    const tr_cold_data *cold = actor ? actor->engine.cold : NULL;
    if (!cold || (world->clock.paused && !actor->tick_even_when_paused)) return;
    uint32_t bound = 0;
    for (uint32_t i = 0; i < cold->bindings.count && tr_is_alive(actor); i++) {
        bound |= run_binding(d, &actor->base, cold->bindings.items[i]);
    }
    d->consumed |= bound;
}

/* A copy, because a binding may change the stack. The top is last. */
static void gather_stack(tr_players *players, const tr_player *player) {
    tr_ref_list *stack = &players->stack;
    stack->count = 0;
    tr_vector_push(stack, player->controller->base.pawn);
    tr_vector_push(stack, tr_ref_to(player->controller));
    for (uint32_t i = 0; i < players->listeners.count; i++) tr_vector_push(stack, players->listeners.items[i]);
    for (uint32_t i = 0; i < player->listeners.count; i++) tr_vector_push(stack, player->listeners.items[i]);
}

static const char *names_for(const tr_pawn *pawn, const tr_player *player, const char *key) {
    const char *names = pawn ? tr_class_meta(tr_class_of(pawn), key) : NULL;
    return names ? names : tr_class_meta(tr_class_of(player->controller), key);
}

static bool has_bindings(const void *actor) {
    const tr_cold_data *cold = actor ? tr_engine_state_of(actor)->cold : NULL;
    return cold && cold->bindings.count;
}

static void run_stack(tr_world *world, tr_player *player, const tr_pawn *pawn, const tr_input *input) {
    uint32_t held = input->actions, held_before = player->held_actions;
    player->held_actions = input->actions;
    tr_players *players = &world->players;
    if (!has_bindings(pawn) && !has_bindings(player->controller) && !player->listeners.count &&
        !players->listeners.count) {
        return;
    }
    delivery d = {
        .input = input,
        .action_names = names_for(pawn, player, "InputActions"),
        .axis_names = names_for(pawn, player, "InputAxes"),
        .actions = {[TR_ACTION_PRESSED] = held & ~held_before,
                    [TR_ACTION_RELEASED] = held_before & ~held,
                    [TR_ACTION_HELD] = held},
    };
    gather_stack(players, player);
    players->giving_input = player;
    while (players->stack.count) deliver(&d, world, tr_vector_pop(&players->stack));
    players->giving_input = NULL;
}

void tr_pawn_give_input(tr_pawn *pawn, tr_input input, tr_input_source source) {
    pawn->input = input;
    pawn->input_source = source;
    pawn->player_movement = tr_input_get_move(&input);
}

void tr_player_take_input(tr_world *world, tr_player *player) {
    tr_input input;
    tr_input_source source = tr_input_queue_take(&player->inputs, &input);
    tr_controller *controller = &player->controller->base;
    tr_pawn *pawn = (tr_pawn *)tr_heap_get(world->heap, controller->pawn, NULL);
    /* Neither replicates, so neither is touched: a player who sends input does not by that wake anything. */
    if (source != TR_INPUT_NONE) controller->control_rotation = tr_input_get_look(&input);
    if (pawn) tr_pawn_give_input(pawn, input, source);
    run_stack(world, player, pawn, &input);
}
