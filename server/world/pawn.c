#include "server/world/world.h"

static bool wants_ai(const tr_pawn *pawn) {
    if (pawn->auto_possess_player || pawn->auto_possess_ai == TR_AUTO_POSSESS_DISABLED) return false;
    if (pawn->auto_possess_ai == TR_AUTO_POSSESS_ALWAYS) return true;
    return tr_actor_is_placed(pawn) == (pawn->auto_possess_ai == TR_AUTO_POSSESS_PLACED);
}

void tr_pawn_initialize(tr_pawn *pawn) {
    if (pawn->auto_possess_player) tr_vector_push(&tr_world_of(pawn)->players.waiting_pawns, tr_ref_to(pawn));
    if (wants_ai(pawn)) tr_pawn_spawn_default_controller(pawn);
}

tr_status tr_pawn_spawn_default_controller(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_pawn, self));
    const tr_pawn *pawn = self;
    if (pawn->controller.bits || !pawn->ai_controller_class) return TR_OK;
    tr_controller *controller = tr_world_spawn(tr_world_of(pawn), pawn->ai_controller_class, NULL);
    if (!controller) return TR_OK;
    controller->base.engine.flags |= TR_FLAG_ENDS_WITH_PAWN;
    tr_controller_possess(controller, pawn);
    return TR_OK;
}

void tr_pawn_lose_controller(tr_pawn *pawn) {
    const tr_controller *controller = TR_GET(tr_controller, pawn, pawn->controller);
    if (controller) tr_controller_unpossess(controller);
}

void tr_pawn_GetViewPoint_Implementation(const tr_pawn *self, tr_vec3 *location, tr_rotation *rotation) {
    *location = tr_actor_world_location(self);
    location->z += self->eye_height;
    *rotation = tr_pawn_aim(self);
}

tr_rotation tr_pawn_aim(const void *self) {
    if (TR_GUARD(TR_READS, tr_pawn, self) != TR_OK) return (tr_rotation){0};
    const tr_controller *controller = TR_GET(tr_controller, self, ((const tr_pawn *)self)->controller);
    return controller ? controller->control_rotation : tr_actor_world_transform(self).rotation;
}

/* Input is not state that anyone watches, so these do not touch the pawn. */

tr_status tr_pawn_add_movement_input(const void *self, tr_vec3 direction, float scale) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_pawn, self));
    tr_pawn *pawn = (tr_pawn *)self;
    tr_vec3 sum = tr_vec3_add(pawn->added_movement, tr_vec3_scale(direction, scale));
    if (isfinite(tr_vec3_length(sum))) pawn->added_movement = sum;
    return TR_OK;
}

tr_vec3 tr_pawn_consume_movement_input(const void *self) {
    if (TR_GUARD(TR_CHANGES, tr_pawn, self) != TR_OK) return (tr_vec3){0};
    tr_pawn *pawn = (tr_pawn *)self;
    tr_vec3 sum = tr_vec3_add(pawn->player_movement, pawn->added_movement);
    pawn->player_movement = pawn->added_movement = (tr_vec3){0};
    return tr_vec3_dot(sum, sum) > 1 ? tr_vec3_normalize(sum) : sum;
}

tr_status tr_pawn_jump(const void *self) {
    TR_TRY(TR_GUARD(TR_CHANGES, tr_pawn, self));
    ((tr_pawn *)self)->jump_wanted = true;
    return TR_OK;
}

tr_status tr_pawn_turn_off(const void *self) {
    TR_TRY(TR_GUARD(TR_ENDS, tr_pawn, self));
    tr_actor *actor = tr_object_edit(self);
    actor->enable_collision = false;
    tr_tick_set_enabled(actor, false);
    TR_EACH_COMPONENT(component, actor) tr_tick_set_enabled(component, false);
    return TR_OK;
}
