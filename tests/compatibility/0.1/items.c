#include "hero.generated.h"
#include "items.generated.h"

static const float RESTOCK_S = 3;

bool Chest_Use_Implementation(Chest *self, Hero *user) {
    if (Chest_contents_count(self) == 0) return false;
    for (uint32_t i = 0; i < Chest_contents_count(self); i++) hero_take(user, *Chest_contents_at(self, i));
    Chest_contents_clear(self);
    tr_timer_set(self, TR_FUNCTION(Chest_Restock), RESTOCK_S);
    return true;
}

void Chest_Restock(Chest *self) {
    *Chest_contents_add(self) = (Stack){(Item)tr_world_random_below(tr_world_of(self), 3), 1};
}

void Door_OnConstruction_Implementation(Door *self) {
    TR_ADD_COMPONENT(tr_box_component, self, "leaf")->half_extents = tr_vec3_make(1, 0.2f, 2);
}

bool Door_Use_Implementation(Door *self, Hero *user) {
    if (self->open) return false;
    if (self->locked && !hero_spend(user, (Stack){ITEM_IRON_KEY, 1})) {
        Hero_Tell(user, "It is locked.");
        return false;
    }
    self->open = true;
    self->locked = self->base.enable_collision = false;
    TR_EDIT(Party, tr_world_game_state(tr_world_of(self)))->doors_opened++;
    Door_Creak(self, user);
    tr_timer_set(self, TR_FUNCTION(Door_Close), self->linger_s);
    return true;
}

void Door_Close(Door *self) {
    self->open = false;
    self->base.enable_collision = true;
}
