/* Monsters that chase runners through a maze, whose doors open and shut. All are characters that an AI controls. */
#include <troupe/server.h>

/** Runs from one random room to another. */
TCLASS()
typedef struct Prey {
    tr_ai_controller base;
} Prey;

/** Chases a runner, and when it has caught it or given up, another. */
TCLASS()
typedef struct Pursuer {
    tr_ai_controller base;
} Pursuer;

TFUNCTION(Override)
void Prey_OnMoveCompleted(Prey *self);

TFUNCTION(Override)
void Prey_OnMoveFailed(Prey *self, tr_move_result cause);

TFUNCTION(Override)
void Pursuer_OnMoveCompleted(Pursuer *self);

TFUNCTION(Override)
void Pursuer_OnMoveFailed(Pursuer *self, tr_move_result cause);

TCLASS(PlayerStateClass=None)
typedef struct Maze {
    tr_game_mode base;
    TPROPERTY(Default=500) uint32_t monsters;
    TPROPERTY(Default=20, ClampMin=1) uint32_t runners;
    /** In rooms of 4 m. */
    TPROPERTY(Default=25, Range=(2, 200)) uint32_t side;
    TPROPERTY(Default=true) bool monsters_block_each_other;

    TPROPERTY(VisibleAnywhere) TARRAY(TREF(tr_actor)) prey;
    TPROPERTY(VisibleAnywhere) TARRAY(TREF(tr_actor)) doors;
    TPROPERTY(VisibleAnywhere) uint32_t catches;
    TPROPERTY(VisibleAnywhere) uint32_t failures;
    /** At the last count: the share of monsters that walk at half speed or more. */
    TPROPERTY(VisibleAnywhere) float share_running;
} Maze;

TFUNCTION(Override)
void Maze_BeginPlay(Maze *self);

/** Once a second: a door opens or shuts, and the monsters are counted. */
TFUNCTION()
void Maze_Stir(Maze *self);
