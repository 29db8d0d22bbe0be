#include <unistd.h>

#include "stage.generated.h"

void Metronome_Tick_Implementation(Metronome *self, float delta_s) {
    (void)delta_s;
    self->beats++;
}

void Guest_Travel_Implementation(Guest *self, const char *world) {
    tr_player_controller_send_to_world(self, world, "by the side door");
}

void Guest_Stall_Implementation(Guest *self, uint32_t duration_ms) {
    (void)self;
    usleep(duration_ms * 1000);
}

void Guest_Poke_Implementation(Guest *self) {
    self->pokes++;
}

void Stage_InitGame_Implementation(Stage *self) {
    tr_world *world = tr_world_of(self);
    Metronome *metronome = TR_SPAWN(Metronome, world, .name = "metronome");
    tr_string_set(&metronome->world, tr_world_name(world));
    tr_string_set(&metronome->greeting, tr_string_text(&self->greeting));
    metronome->dice = tr_world_random(world, 0, 1);
}

const tr_player_controller *Stage_Login_Implementation(Stage *self, const tr_login *login) {
    Guest *guest = TR_SPAWN(Guest, tr_world_of(self), .name = NULL);
    tr_string_set(&guest->options, tr_string_text(&login->options));
    return &guest->base;
}
