/* Possession and player states. */
#include "server/world/navigation/navigation.h"

static const tr_pawn *pawn_of(const void *controller) {
    return TR_GET(tr_pawn, controller, ((const tr_controller *)controller)->pawn);
}

static void spawn_player_state(tr_controller *controller, const tr_class *cls) {
    tr_world *world = tr_world_of(controller);
    tr_player_state *state = TR_SPAWN_CLASS(cls, world, .owner = controller, .deferred = true);
    if (!state) return;
    state->player_number = ++world->players.numbered;
    state->is_bot = !TR_AS(tr_player_controller, controller);
    state->base.survives_travel = controller->base.survives_travel;
    if (!state->is_bot && world->players.login) {
        tr_string_set(&state->player_name, tr_string_text(&world->players.login->name));
    }
    controller->player_state = tr_ref_to(state);
    tr_actor_finish_spawning(state);
}

void tr_controller_initialize(tr_controller *controller) {
    const tr_world *world = tr_world_of(controller);
    tr_player_controller *player = TR_EDIT(tr_player_controller, controller);
    if (player && world->players.login) player->client_id = world->players.login->client_id;
    if (controller->wants_player_state && !controller->player_state.bits && world->mode &&
        world->mode->player_state_class) {
        spawn_player_state(controller, world->mode->player_state_class);
    }
}

void tr_controller_let_go(tr_controller *controller) {
    tr_controller_unpossess(controller);
    if (TR_AS(tr_ai_controller, controller)) tr_ai_controller_stop(controller);
    const tr_player_state *state = TR_GET(tr_player_state, controller, controller->player_state);
    if (state) tr_actor_destroy(state);
    if (TR_AS(tr_player_controller, controller)) tr_player_data_end((tr_player_controller *)controller);
}

void tr_player_state_Reset_Implementation(tr_player_state *self) {
    self->player_score = 0;
}

static void tick_after(const tr_pawn *pawn, const tr_controller *controller, bool wanted) {
    if (wanted) {
        tr_tick_add_prerequisite(pawn, controller);
        TR_EACH_COMPONENT(component, &pawn->base) {
            if (tr_is_alive(component)) tr_tick_add_prerequisite(component, controller);
        }
    } else {
        tr_tick_remove_prerequisite(pawn, controller);
        TR_EACH_COMPONENT(component, &pawn->base) tr_tick_remove_prerequisite(component, controller);
    }
}

static void link_pawn(tr_controller *controller, tr_pawn *pawn) {
    controller->pawn = tr_ref_to(pawn);
    pawn->controller = tr_ref_to(controller);
    pawn->player_state = controller->player_state;
    tr_actor_set_owner(pawn, controller);
    tr_actor_set_flag(&pawn->base, TR_FLAG_AUTONOMOUS, TR_AS(tr_player_controller, controller));
    tick_after(pawn, controller, true);
    if (controller->attach_to_pawn)
        tr_actor_attach(controller, pawn, NULL, tr_attach_rules_all(TR_ATTACH_SNAP_TO_TARGET));
}

static void unlink_pawn(tr_controller *controller, tr_pawn *pawn) {
    controller->pawn = pawn->controller = pawn->player_state = (tr_ref){0};
    if (tr_hierarchy_parent(&controller->base, TR_HIERARCHY_ATTACHMENT) == &pawn->base) {
        tr_actor_detach(controller, tr_attach_rules_all(TR_ATTACH_KEEP_WORLD));
    }
    tick_after(pawn, controller, false);
    tr_pawn_give_input(pawn, (tr_input){0}, TR_INPUT_NONE);
    if (TR_AS(tr_player_controller, controller)) tr_actor_clear_bindings(pawn);
    /* A dying pawn keeps its owner, who may still be owed its last calls. */
    if (!tr_is_alive(pawn)) return;
    tr_actor_set_flag(&pawn->base, TR_FLAG_AUTONOMOUS, false);
    if (tr_ref_equal(pawn->base.owner, tr_ref_to(controller))) tr_actor_set_owner(pawn, NULL);
}

tr_status tr_controller_unpossess(const void *self) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_controller, self));
    if (!pawn_of(self)) return TR_OK;
    const tr_player_controller *player = TR_AS(tr_player_controller, self);
    if (player && player->player) tr_input_release(&pawn_of(self)->base, player->player);
    if (!pawn_of(self)) return TR_OK;
    tr_controller *controller = tr_object_edit(self);
    tr_pawn *pawn = tr_object_edit(pawn_of(self));
    unlink_pawn(controller, pawn);
    tr_pawn_UnPossessed(pawn, controller);
    if (!tr_object_is_pending_kill(controller)) tr_controller_OnUnPossess(controller, pawn);
    if (tr_has_flag(controller, TR_FLAG_ENDS_WITH_PAWN) && !tr_is_alive(pawn) && tr_is_alive(controller) &&
        !pawn_of(controller)) {
        tr_actor_destroy(controller);
    }
    return TR_OK;
}

void tr_pawn_set_up_input(tr_pawn *pawn) {
    tr_world_of(pawn)->setting_up++;
    tr_pawn_SetupPlayerInput(pawn);
    tr_world_of(pawn)->setting_up--;
}

/* Each callback may undo the possession, and then the rest are not raised. */
static void raise_possession(tr_controller *controller, tr_pawn *pawn) {
    tr_pawn_PossessedBy(pawn, controller);
    if (pawn_of(controller) != pawn) return;
    tr_controller_set_control_rotation(controller, tr_actor_world_transform(pawn).rotation);
    if (TR_AS(tr_player_controller, controller)) tr_pawn_set_up_input(pawn);
    if (pawn_of(controller) == pawn) tr_pawn_Restart(pawn);
    if (pawn_of(controller) == pawn) tr_controller_OnPossess(controller, pawn);
}

/* A player's own pawn is the first that it takes which no level placed, or a later one of the same class. */
static void note_own_pawn(const tr_controller *controller, const tr_pawn *pawn) {
    tr_player_controller *player = TR_EDIT(tr_player_controller, controller);
    if (!player || !tr_is_valid(pawn) || tr_actor_is_placed(pawn)) return;
    const tr_pawn *own = TR_GET(tr_pawn, player, player->own_pawn);
    if (!own || tr_class_of(own) == tr_class_of(pawn)) player->own_pawn = tr_ref_to(pawn);
}

tr_status tr_controller_possess(const void *self, const void *target) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_controller, self));
    TR_TRY(TR_GUARD(TR_CHANGES, tr_pawn, target));
    const tr_pawn *pawn = target;
    if (pawn_of(self) == pawn) return TR_OK;
    /* Or a game that answers each lost pawn with a new one could keep its level from ever ending. */
    if (tr_world_of(self)->phase == TR_PHASE_UNLOADING) return TR_OK;
    note_own_pawn(self, pawn_of(self));
    note_own_pawn(self, pawn);
    tr_controller_unpossess(self);
    tr_pawn_lose_controller((tr_pawn *)pawn);
    if (!tr_is_alive(self) || !tr_is_alive(pawn) || pawn_of(self) || pawn->controller.bits) return TR_OK;

    link_pawn(tr_object_edit(self), tr_object_edit(pawn));
    TR_SET_UP(pawn, raise_possession((tr_controller *)self, (tr_pawn *)pawn));
    return TR_OK;
}

void tr_controller_resume(tr_controller *controller) {
    if (!pawn_of(controller)) return;
    tr_pawn *pawn = tr_object_edit(pawn_of(controller));
    link_pawn(controller, pawn);
    raise_possession(controller, pawn);
}
