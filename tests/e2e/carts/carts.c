#include "carts.generated.h"

static void drive(tr_move *move) {
    tr_move_step(move);
    ((Odometer *)move->game_state)->metres += tr_vec3_length(move->state->velocity) * move->delta_s;
}

static const tr_state_member members[] = {TR_STATE_MEMBER(Odometer, metres)};
static const tr_custom_step cart_step = TR_CUSTOM_STEP("cart", drive, Odometer, members);
TR_EXPORT_STEPS(&cart_step);

void Cart_OnConstruction_Implementation(Cart *self) {
    Cart_OnConstruction_Super(self);
    tr_movement_component_use_step(TR_FIND_COMPONENT(tr_movement_component, self), &cart_step, &self->odometer);
}
