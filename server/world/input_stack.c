/* A player's input on its way down the stack of listeners.
 *
 * Invariant: each Pressed that a listener gets is followed by exactly one Released. On delivering a press, the
 * controller notes the Released calls that it now owes. They are made when the action ends, or sooner if the listener
 * is about to stop hearing: it is unpossessed, disabled or destroyed, or loses its bindings. No Released is made in any
 * other way. */
#include <assert.h>

#include "server/world/world.h"

enum { RELEASES_MAX = 64 }; /* that one listener can come to be owed in one tick */

/* One player's input for one tick. The masks have a bit for each action, and above those one for each axis. */
typedef struct delivery {
    tr_player *player;
    const tr_input *input;
    tr_input_names names;
    uint32_t pressed;
    uint32_t consumed;
} delivery;

/* 0 if the lists lack that name. */
static uint32_t bit_of(const delivery *d, tr_name name, bool is_axis) {
    int index = tr_input_name_index(is_axis ? d->names.axes : d->names.actions, tr_name_text(name));
    if (index < 0 || index >= (is_axis ? TR_INPUT_AXES : TR_INPUT_ACTIONS)) return 0;
    return UINT32_C(1) << (is_axis ? TR_INPUT_ACTIONS + index : index);
}

static void call(const tr_player *player, const tr_actor *listener, const tr_function *function, float value) {
    tr_players *players = &tr_world_of(listener)->players;
    const tr_player *outer = players->giving_input;
    players->giving_input = player;
    tr_call_back(&(tr_call){
        .function = function, .self = (void *)listener, .args = (void *[]){&value}, .heap = listener->base.heap});
    players->giving_input = outer;
}

static bool hears_now(const tr_actor *listener) {
    return !tr_world_of(listener)->clock.paused || listener->tick_even_when_paused;
}

static const tr_pending_release *owed_at(const tr_player_controller *controller, uint32_t index) {
    return &((const tr_pending_release *)controller->pending_releases.items)[index];
}

/* The list does not replicate, so the controller is not touched. */
static tr_array *owed_list(const tr_player_controller *controller) {
    return (tr_array *)&controller->pending_releases;
}

static void make_release(const tr_player *player, uint32_t index) {
    tr_pending_release owed = *owed_at(player->controller, index);
    const tr_actor *listener = TR_GET(tr_actor, player->controller, owed.listener);
    tr_array_remove(tr_player_controller_pending_releases_type(), owed_list(player->controller), index);
    if (!tr_is_valid(listener)) return;
    /* It may have been noted by an earlier version of the game. */
    const tr_function *function = tr_class_find_function(listener->base.cls, tr_name_text(owed.function));
    if (function && function->param_count == 0) call(player, listener, function, 0);
}

/* A Released may change the list, so each loop here starts again after making one. */

static void release_listener(const tr_player *player, const tr_actor *listener) {
    uint32_t index = 0;
    while (player->controller && index < player->controller->pending_releases.count) {
        bool is_due = !listener || tr_ref_equal(owed_at(player->controller, index)->listener, listener->base.ref);
        if (is_due) make_release(player, index);
        index = is_due ? 0 : index + 1;
    }
}

static void release_ended_actions(const delivery *d) {
    const tr_player *player = d->player;
    uint32_t index = 0, still_held = d->input->actions & ~d->pressed;
    while (player->controller && index < player->controller->pending_releases.count) {
        const tr_pending_release *owed = owed_at(player->controller, index);
        const tr_actor *listener = TR_GET(tr_actor, player->controller, owed->listener);
        bool is_due = !listener || (hears_now(listener) && !(bit_of(d, owed->action, false) & still_held));
        if (is_due) make_release(player, index);
        index = is_due ? 0 : index + 1;
    }
}

static bool has_bindings(const void *actor) {
    const tr_cold_data *cold = actor ? tr_engine_state_of(actor)->cold : NULL;
    return cold && cold->bindings.count;
}

void tr_input_release(const tr_actor *listener, const tr_player *player) {
    if (!has_bindings(listener)) return;
    const tr_players *players = &tr_world_of(listener)->players;
    if (player) release_listener(player, listener);
    for (uint32_t i = 0; !player && i < players->all.count; i++) release_listener(players->all.items[i], listener);
}

void tr_input_release_for_end(const tr_actor *actor) {
    const tr_player_controller *controller = TR_AS(tr_player_controller, actor);
    if (controller && controller->player) release_listener(controller->player, NULL);
    tr_input_release(actor, NULL);
}

static bool is_listed(const tr_ref_list *list, const tr_actor *actor) {
    for (uint32_t i = 0; i < list->count; i++) {
        if (tr_ref_equal(list->items[i], actor->base.ref)) return true;
    }
    return false;
}

static bool still_listens(const tr_player *player, const tr_actor *actor) {
    const tr_controller *controller = player->controller ? &player->controller->base : NULL;
    if (!controller || !has_bindings(actor)) return false;
    return actor == &controller->base || tr_ref_equal(controller->pawn, actor->base.ref) ||
           is_listed(&player->listeners, actor) || is_listed(&tr_world_of(actor)->players.listeners, actor);
}

static void owe_release(const tr_player *player, const tr_actor *listener, tr_input_binding binding) {
    const tr_player_controller *controller = player->controller;
    for (uint32_t i = 0; i < controller->pending_releases.count; i++) {
        const tr_pending_release *owed = owed_at(controller, i);
        if (tr_ref_equal(owed->listener, listener->base.ref) && owed->action.id == binding.name.id &&
            strcmp(tr_name_text(owed->function), binding.function->name) == 0) {
            return;
        }
    }
    tr_pending_release *owed = tr_array_add(tr_player_controller_pending_releases_type(), owed_list(controller));
    *owed = (tr_pending_release){listener->base.ref, binding.name, tr_name_intern(binding.function->name)};
}

/* What a listener has bound, as it was before any of its functions ran and perhaps changed that. */
typedef struct bound_names {
    uint32_t all, with_pressed;
    tr_input_binding releases[RELEASES_MAX]; /* of the actions that are held, and that reach it */
    uint32_t release_count;
} bound_names;

static void find_bound_names(const delivery *d, const tr_cold_data *cold, bound_names *bound) {
    bound->all = bound->with_pressed = bound->release_count = 0;
    for (uint32_t i = 0; i < cold->bindings.count; i++) {
        tr_input_binding binding = cold->bindings.items[i];
        uint32_t bit = bit_of(d, binding.name, binding.is_axis);
        bound->all |= bit;
        if (!(bit & d->input->actions & ~d->consumed)) continue;
        if (binding.event == TR_ACTION_PRESSED) bound->with_pressed |= bit;
        if (binding.event == TR_ACTION_RELEASED && bound->release_count < RELEASES_MAX) {
            bound->releases[bound->release_count++] = binding;
        }
    }
}

/* Returns the actions whose Pressed it ran. */
static uint32_t run_bindings(const delivery *d, const tr_actor *actor) {
    const tr_cold_data *cold = actor->engine.cold;
    uint32_t ran_pressed = 0;
    for (uint32_t i = 0; i < cold->bindings.count && tr_is_alive(actor); i++) {
        tr_input_binding binding = cold->bindings.items[i];
        uint32_t bit = bit_of(d, binding.name, binding.is_axis) & ~d->consumed;
        if (bit && binding.is_axis) {
            uint32_t axis = (uint32_t)tr_input_name_index(d->names.axes, tr_name_text(binding.name));
            call(d->player, actor, binding.function, tr_input_get_axis(d->input, axis));
        } else if (binding.event == TR_ACTION_PRESSED && bit & d->pressed) {
            ran_pressed |= bit;
            call(d->player, actor, binding.function, 0);
        } else if (binding.event == TR_ACTION_HELD && bit & d->input->actions) {
            call(d->player, actor, binding.function, 0);
        }
    }
    return ran_pressed;
}

/* A listener that missed a press is owed no Released, unless it has no Pressed binding and so could not tell. */
static void deliver(delivery *d, const tr_actor *actor) {
    if (!has_bindings(actor) || !tr_is_alive(actor) || !hears_now(actor)) return;
    bound_names bound;
    find_bound_names(d, actor->engine.cold, &bound);
    uint32_t begun = run_bindings(d, actor) | ~bound.with_pressed;
    d->consumed |= bound.all;

    for (uint32_t i = 0; i < bound.release_count && tr_is_alive(actor); i++) {
        if (!(bit_of(d, bound.releases[i].name, false) & begun)) continue;
        if (still_listens(d->player, actor)) {
            owe_release(d->player, actor, bound.releases[i]);
        } else if (bit_of(d, bound.releases[i].name, false) & d->pressed) {
            call(d->player, actor, bound.releases[i].function, 0);
        }
    }
}

/* A copy, because a binding may change the stack. The top is last. */
static void gather_stack(tr_players *players, const tr_player *player) {
    tr_ref_list *stack = &players->stack;
    assert(stack->count == 0);
    tr_vector_push(stack, player->controller->base.pawn);
    tr_vector_push(stack, tr_ref_to(player->controller));
    for (uint32_t i = 0; i < players->listeners.count; i++) tr_vector_push(stack, players->listeners.items[i]);
    for (uint32_t i = 0; i < player->listeners.count; i++) tr_vector_push(stack, player->listeners.items[i]);
}

void tr_input_run_stack(tr_world *world, tr_player *player, const tr_pawn *pawn, const tr_input *input) {
    uint32_t pressed = input->actions & ~player->held_actions;
    player->held_actions = input->actions;
    tr_players *players = &world->players;
    if (!has_bindings(pawn) && !has_bindings(player->controller) && !player->listeners.count &&
        !players->listeners.count && !player->controller->pending_releases.count) {
        return;
    }
    delivery d = {player, input, player->input_names[0].names, pressed, 0};
    release_ended_actions(&d);
    if (!input->actions && !d.names.axes) return;
    if (player->controller) gather_stack(players, player);
    while (players->stack.count) deliver(&d, tr_heap_get(world->heap, tr_vector_pop(&players->stack), NULL));
}
