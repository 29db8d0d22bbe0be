#include "game.generated.h"

/* Writing a field is all it takes: every player who can see this hero gets the new value. */
int32_t Hero_Wave_Implementation(Hero *self) {
    return ++self->waves;
}
