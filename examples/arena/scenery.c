#include "scenery.generated.h"

static const float DOOR_REACH = 3, DOOR_LINGER_S = 1, PICKUP_REACH = 1;

static void add_trigger(const void *actor, float radius) {
    tr_sphere_component *trigger = TR_ADD_COMPONENT(tr_sphere_component, actor, "trigger");
    trigger->radius = radius;
    trigger->base.channel = TR_CHANNEL_TRIGGER;
    trigger->base.response = TR_RESPONSE_IGNORE;
    trigger->base.overlaps = TR_CHANNEL_BIT(TR_CHANNEL_PAWN);
}

void Wall_OnConstruction_Implementation(Wall *self) {
    tr_box_component *box = TR_ADD_COMPONENT(tr_box_component, self, "box");
    box->half_extents = tr_vec3_scale(self->size, 0.5f);
    box->base.generate_overlap_events = false;
    Wall_box_set(self, box);
}

void Platform_OnConstruction_Implementation(Platform *self) {
    Platform_OnConstruction_Super(self);
    Wall_box_edit(&self->base)->base.channel = TR_CHANNEL_DYNAMIC;
}

void Door_OnConstruction_Implementation(Door *self) {
    Door_OnConstruction_Super(self);
    add_trigger(self, DOOR_REACH);
    /* It opens for robots too, so their paths may lead through it. */
    Wall_box_edit(&self->base)->base.affects_navigation = false;
}

/* No flush is needed: writing to a dormant actor is enough. */
static void set_open(Door *self, bool open) {
    self->open = open;
    Wall_box_edit(&self->base)->base.collision_enabled = !open;
}

void Door_OnBeginOverlap_Implementation(Door *self, const tr_actor *other) {
    (void)other;
    set_open(self, true);
}

void Door_OnEndOverlap_Implementation(Door *self, const tr_actor *other) {
    (void)other;
    tr_timer_set(self, TR_FUNCTION(Door_Close), DOOR_LINGER_S);
}

void Door_Close(Door *self) {
    set_open(self, tr_actor_overlapping_actors(self, NULL, NULL, 0) > 0);
}

void Door_Reset_Implementation(Door *self) {
    Door_Close(self);
}

void Pickup_OnConstruction_Implementation(Pickup *self) {
    add_trigger(self, PICKUP_REACH);
}

void Pickup_OnBeginOverlap_Implementation(Pickup *self, const tr_actor *other) {
    Fighter *fighter = TR_EDIT(Fighter, other);
    if (!self->available || !fighter || !fighter_take(fighter, self->item)) return;
    self->available = false;
    /* So that whoever stands here when it comes back begins a new overlap. */
    self->base.enable_collision = false;
    tr_timer_set(self, TR_FUNCTION(Pickup_Restock), self->restock_s);
}

void Pickup_Restock(Pickup *self) {
    self->available = self->base.enable_collision = true;
}
