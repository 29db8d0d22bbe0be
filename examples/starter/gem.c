#include "gem.generated.h"

void Gem_OnConstruction_Implementation(Gem *self) {
    tr_sphere_component *trigger = TR_ADD_COMPONENT(tr_sphere_component, self, NULL);
    trigger->radius = 1;
    trigger->base.channel = TR_CHANNEL_TRIGGER;
    trigger->base.response = TR_RESPONSE_IGNORE;
    trigger->base.overlaps = TR_CHANNEL_BIT(TR_CHANNEL_PAWN);
}

void Gem_OnBeginOverlap_Implementation(Gem *self, const tr_actor *other) {
    if (self->is_taken || !TR_AS(tr_pawn, other)) return;
    self->is_taken = true;
    tr_timer_set(self, TR_FUNCTION(Gem_Respawn), 60);
}

void Gem_Respawn(Gem *self) {
    self->is_taken = false;
}
