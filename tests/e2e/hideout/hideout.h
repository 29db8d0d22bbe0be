/* A game with each kind of secret, and each kind of write that is easy to lose, for `troupe bots --verify`. */
#include <troupe/server.h>

/** No client may read this comment. */
TCLASS(Replicated, AlwaysRelevant, meta=(Loot="dragon"))
typedef struct Board {
    tr_actor base;
    TPROPERTY(Replicated) int32_t kept;
    TPROPERTY(Replicated, Range=(0, 100)) int32_t heat;
    TPROPERTY(Replicated, Condition=OwnerOnly, Default=4711) int32_t code;
    TPROPERTY(Default=7) int32_t plan;
} Board;

TCLASS(Replicated, AlwaysRelevant, NetDormancy=DormantAll)
typedef struct Clock {
    tr_actor base;
    TPROPERTY(Replicated) int32_t ticks;
} Clock;

TFUNCTION(Override)
void Clock_Tick(Clock *self, float delta_s);

TCLASS(Replicated, AlwaysRelevant)
typedef struct Trap {
    tr_actor base;
} Trap;

TCLASS()
typedef struct Hideout {
    tr_game_mode base;
    Board *board;
} Hideout;

TFUNCTION(Override)
void Hideout_BeginPlay(Hideout *self);

TFUNCTION(Override)
void Hideout_Tick(Hideout *self, float delta_s);
