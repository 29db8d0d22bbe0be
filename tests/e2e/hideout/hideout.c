#include "hideout.generated.h"

void Clock_Tick_Implementation(Clock *self, float delta_s) {
    (void)delta_s;
    self->ticks++;
}

static Trap *spawn_trap(tr_world *world, float x) {
    Trap *trap = TR_SPAWN(Trap, world, .location = {x, 30, 0});
    TR_ADD_COMPONENT(tr_box_component, trap, "box");
    return trap;
}

void Hideout_BeginPlay_Implementation(Hideout *self) {
    tr_world *world = tr_world_of(self);
    self->board = TR_SPAWN(Board, world, .name = "board");
    self->board->heat = 250;
    TR_SPAWN(Clock, world, .name = "clock");
    spawn_trap(world, 10);
    spawn_trap(world, 20)->base.hidden = true;
    spawn_trap(world, 30)->base.only_relevant_to_owner = true;
}

void Hideout_Tick_Implementation(Hideout *self, float delta_s) {
    (void)delta_s;
    self->board->kept++;
}
