#include "patrol.generated.h"

void IdlePatrol_Tick_Implementation(IdlePatrol *self, float delta_s) {
    (void)self, (void)delta_s;
}

void NativePatrol_Tick_Implementation(NativePatrol *self, float delta_s) {
    Patrol *patrol = &self->base;
    float step = patrol->speed * delta_s;
    patrol->position += step;
    patrol->energy = fmaxf(patrol->energy - fabsf(step), 0);
    if (fabsf(patrol->position) > 2) {
        patrol->speed *= -1;
        patrol->turns++;
    }
}
