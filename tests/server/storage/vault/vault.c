#include "vault.generated.h"

void Chest_OnConstruction_Implementation(Chest *self) {
    Chest_lid_set(self, TR_ADD_COMPONENT(Charm, self, "lid"));
}

void Chest_Enchant(Chest *self, int32_t power) {
    TR_ADD_COMPONENT(Charm, self, "spell")->power = power;
}

float Chest_LifeLeft(const Chest *self) {
    return tr_actor_life_span_s(self);
}

void Nest_BeginPlay_Implementation(Nest *self) {
    self->eggs = 3;
    self->knew_in_begin_play = tr_actor_was_restored(self);
    Nest_hoard_set(self, TR_SPAWN(Chest, tr_world_of(self), .owner = self));
    TR_SPAWN(Spark, tr_world_of(self), .owner = self);
    TR_ADD_COMPONENT(Charm, self, "warmth");
    tr_timer_set(self, TR_FUNCTION(Nest_Hatch), 0);
}

void Nest_Restored_Implementation(Nest *self) {
    self->eggs_when_restored = self->eggs;
}

void Nest_Hatch(Nest *self) {
    self->eggs--;
    self->hatched++;
}

void Counter_Tick_Implementation(Counter *self, float delta_s) {
    (void)delta_s;
    self->count++;
}

void Till_Sell(Till *self) {
    self->sales++;
    tr_checkpoint_request(self, TR_FUNCTION(Till_Saved));
}

void Till_Saved(Till *self, bool is_durable) {
    *(is_durable ? &self->durable : &self->failed) += 1;
}

void Vault_BeginPlay_Implementation(Vault *self) {
    for (uint32_t i = 0; i < self->counters; i++) tr_world_spawn(tr_world_of(self), TR_CLASS(Counter), NULL);
}
