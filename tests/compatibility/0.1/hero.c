#include "hero.generated.h"

static const float REACH = 3;

bool hero_spend(Hero *hero, Stack stack) {
    const int32_t *held = Hero_bag_find(hero, stack.item);
    if (!held || *held < stack.count) return false;
    if ((*Hero_bag_put(hero, stack.item) -= stack.count) == 0) Hero_bag_remove(hero, stack.item);
    return true;
}

void hero_take(Hero *hero, Stack stack) {
    *Hero_bag_put(hero, stack.item) += stack.count;
}

static bool can_reach(const Hero *hero, const void *target) {
    return target && tr_vec3_distance(tr_actor_world_location(hero), tr_actor_world_location(target)) <= REACH;
}

void Hero_SetupPlayerInput_Implementation(Hero *self) {
    tr_actor_bind_action(self, "Drink", TR_ACTION_PRESSED, TR_FUNCTION(Hero_Drink));
}

float Hero_TakeDamage_Implementation(Hero *self, float amount, const tr_controller *instigator,
                                     const tr_actor *causer) {
    (void)instigator, (void)causer;
    self->health = (int32_t)fmaxf((float)self->health - amount, 1);
    return amount;
}

void Hero_Drink(Hero *self) {
    if (hero_spend(self, (Stack){ITEM_POTION, 1})) self->health = 100;
}

bool Hero_Interact_Implementation(Hero *self, const tr_actor *target) {
    Usable *usable = TR_EDIT_INTERFACE(Usable, target);
    return usable && can_reach(self, target) && Usable_Use(usable, self);
}

bool Hero_Give_Validate(Hero *self, Hero *other, Stack stack) {
    (void)stack;
    return other != self || tr_rpc_reject(self, "a gift to oneself");
}

bool Hero_Give_Implementation(Hero *self, Hero *other, Stack stack) {
    if (!can_reach(self, other) || !hero_spend(self, stack)) return false;
    hero_take(other, stack);
    Hero_Tell(other, "A gift!");
    return true;
}

void Spikes_OnConstruction_Implementation(Spikes *self) {
    tr_sphere_component *trigger = TR_ADD_COMPONENT(tr_sphere_component, self, "trigger");
    trigger->radius = 1;
    trigger->base.channel = TR_CHANNEL_TRIGGER;
    trigger->base.response = TR_RESPONSE_OVERLAP;
}

void Spikes_OnBeginOverlap_Implementation(Spikes *self, const tr_actor *other) {
    tr_actor_apply_damage(other, self->damage, self);
}
