#include "valley.generated.h"

static const float SNIFF_PERIOD_S = 0.5f, ARMS_LENGTH = 1.5f;

void Gate_OnConstruction_Implementation(Gate *self) {
    tr_sphere_component *trigger = TR_ADD_COMPONENT(tr_sphere_component, self, "trigger");
    trigger->radius = self->reach;
    trigger->base.channel = TR_CHANNEL_TRIGGER;
    trigger->base.response = TR_RESPONSE_IGNORE;
    trigger->base.overlaps = TR_CHANNEL_BIT(TR_CHANNEL_PAWN);
}

/* The importer calls an actor's first shape "shape". */
static void open_for_heroes(Gate *self) {
    self->open = tr_actor_overlapping_actors(self, TR_CLASS(Hero), NULL, 0) > 0;
    tr_shape_component *leaf = TR_EDIT(tr_shape_component, tr_actor_find_component_named(self, "shape"));
    if (leaf) leaf->collision_enabled = !self->open;
}

void Gate_OnBeginOverlap_Implementation(Gate *self, const tr_actor *other) {
    (void)other;
    open_for_heroes(self);
}

void Gate_OnEndOverlap_Implementation(Gate *self, const tr_actor *other) {
    (void)other;
    open_for_heroes(self);
}

void Monster_BeginPlay_Implementation(Monster *self) {
    tr_timer_repeat(self, TR_FUNCTION(Monster_Sniff), SNIFF_PERIOD_S);
}

void Monster_Sniff(Monster *self) {
    const Hero *prey = NULL;
    float nearest = self->scent;
    TR_EACH(Hero, hero, tr_world_of(self)) {
        float distance = tr_vec3_distance(tr_actor_world_location(self), tr_actor_world_location(hero));
        if (distance >= nearest) continue;
        prey = hero;
        nearest = distance;
    }
    const tr_ai_controller *controller = TR_GET(tr_ai_controller, self, self->base.base.controller);
    if (prey && controller) tr_ai_controller_move_to_actor(controller, (const tr_actor *)prey, ARMS_LENGTH);
}
