#include "crates.generated.h"

void Crate_BeginPlay_Implementation(Crate *self) {
    self->weight_at_start = self->weight;
}

int32_t Crate_Load(Crate *self, int32_t amount, int32_t *before) {
    *before = self->weight;
    self->weight += amount;
    return self->weight;
}

bool Crate_Unlock_Validate(Crate *self, int32_t code) {
    return code >= 0 || tr_rpc_reject(self, "no code is negative");
}

void Crate_Unlock_Implementation(Crate *self, int32_t code) {
    self->open = code == self->code;
}

void Chest_OnConstruction_Implementation(Chest *self) {
    TR_ADD_COMPONENT(tr_box_component, self, "body");
}

void Counter_Tick_Implementation(Counter *self, float delta_s) {
    (void)delta_s;
    self->ticks++;
    tr_string_set(&self->noise, "");
    while (self->noise.length < self->noise_length) {
        tr_string_appendf(&self->noise, "%08x", tr_world_random_below(tr_world_of(self), UINT32_MAX));
    }
}

void Walker_Tick_Implementation(Walker *self, float delta_s) {
    self->base.location.x += delta_s;
}
