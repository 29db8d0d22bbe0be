/* What the server and the predictor do around a pawn's step, whether that is tr_move_step or a game's own. */
#pragma once

#include "replication/physics/push.h"

/* The character's capsule, where its state has it. */
tr_pushed tr_move_capsule(const tr_move *move);
/* Takes the character to where its base has moved since it last stood there, as far as walls allow. */
void tr_move_carry(tr_move *move);
/* Carries it, runs the step, and notes its new place on its base. */
void tr_move_run(tr_move_function step, tr_move *move);
