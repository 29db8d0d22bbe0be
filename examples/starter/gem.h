/* Something with a timer, to show tests that need not wait for it: test_gem.py and tests/gem_test.c. */
#pragma once

#include <troupe/server.h>

/** A pawn takes it by walking into it, and it is back a minute later. */
TCLASS(NetDormancy=DormantAll)
typedef struct Gem {
    tr_actor base;
    TPROPERTY(Replicated) bool is_taken;
} Gem;

TFUNCTION(Override)
void Gem_OnConstruction(Gem *self);

TFUNCTION(Override)
void Gem_OnBeginOverlap(Gem *self, const tr_actor *other);

TFUNCTION()
void Gem_Respawn(Gem *self);
