#include "shop.generated.h"

enum { PRICE = 7, PIN = 4321, SPEED = 5 };

void Shopper_BeginPlay_Implementation(Shopper *self) {
    self->pin = PIN;
    self->base.base.location = tr_vec3_make(10, 0, 0);
}

void Shopper_Tick_Implementation(Shopper *self, float delta_s) {
    tr_actor *actor = &self->base.base;
    actor->location =
        tr_vec3_add(actor->location, tr_vec3_scale(tr_pawn_consume_movement_input(self), SPEED * delta_s));
    self->shots += self->base.input.actions & 1;
    self->throttle = tr_input_get_axis(&self->base.input, 0);
}

int32_t Shopper_Buy_Implementation(Shopper *self, const char *item, int32_t count) {
    Purchase *purchase = tr_array_add(Shopper_basket_type(), &self->basket);
    tr_string_set(&purchase->item, item);
    purchase->count = count;
    self->gold -= PRICE * count;
    self->mood = MOOD_GLAD;
    Shopper_Thanked(self, PRICE * count, item);
    return self->gold;
}

static void keep_answer(void *user, tr_status status, const int32_t *answer) {
    if (status == TR_OK) TR_EDIT(Shopper, user)->answer = *answer;
}

void Shopper_Quiz_Implementation(Shopper *self, int32_t number) {
    Shopper_Double_Send(self, number, keep_answer, self);
}

void Shopper_Say_Implementation(Shopper *self, const char *text) {
    tr_string_set(&self->motto, text);
    Shopper_Said(self, text);
}

void Shopper_Inflate_Implementation(Shopper *self) {
    Balloon *balloon = TR_SPAWN(Balloon, tr_world_of(self), .location = {0, 0, 2}, .owner = self);
    tr_actor_attach(balloon, self, NULL, tr_attach_rules_all(TR_ATTACH_KEEP_RELATIVE));
}

void Shopper_LetGo_Implementation(Shopper *self) {
    TR_EACH(Balloon, balloon, tr_world_of(self)) {
        if (!tr_ref_equal(balloon->base.owner, tr_ref_to(self))) continue;
        TR_EDIT(Balloon, balloon)->loose = true;
        tr_actor_tear_off(balloon);
    }
}

bool Shopper_Steal_Validate(Shopper *self, const char *excuse) {
    return tr_rpc_kick(self, "%s", excuse);
}

void Shopper_Steal_Implementation(Shopper *self, const char *excuse) {
    (void)self, (void)excuse;
}
