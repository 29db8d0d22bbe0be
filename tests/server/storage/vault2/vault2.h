/* A later build of vault. Relic, Nest, Counter and METAL_LEAD are gone, and Scale is not kept; the rest fits. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Metal { METAL_IRON, METAL_AURUM = 7 TMETA(meta = (FormerName = "METAL_GOLD")), METAL_TIN } Metal;

TSTRUCT()
typedef struct Line {
    TPROPERTY(Default=true) bool checked;
    TPROPERTY() int64_t amount;
    TPROPERTY(meta=(FormerName="who")) tr_name payer;
} Line;

TCLASS()
typedef struct Charm {
    tr_component base;
    TPROPERTY(Replicated, SaveGame) double power;
} Charm;

TCLASS(AlwaysRelevant, NetPriority=5, meta=(FormerName="Chest"))
typedef struct Coffer {
    tr_actor base;
    TPROPERTY(Replicated, SaveGame, Default=12) int32_t hinges;
    TPROPERTY(Replicated, SaveGame) TSET(uint8_t) keys;
    TPROPERTY(Replicated, SaveGame) TMAP(tr_string, int64_t) stock;
    TPROPERTY(Replicated, SaveGame) TARRAY(Line) ledger;
    TPROPERTY(Replicated, SaveGame, meta=(FormerName="label")) tr_string title;
    /** The old name, put to a new use. */
    TPROPERTY(Replicated, SaveGame) bool label;
    TPROPERTY(Replicated, SaveGame) Metal metal;
    TPROPERTY(Replicated, SaveGame) int64_t coins;
    TPROPERTY(SaveGame) TSUBCLASS(tr_actor) holds;
    TPROPERTY(Replicated) TREF(Coffer) twin;
} Coffer;

TSTRUCT()
typedef struct Reading {
    TPROPERTY(Transient) tr_string who;
    TPROPERTY() int16_t amount;
} Reading;

TCLASS(Transient)
typedef struct Scale {
    tr_actor base;
    TPROPERTY(SaveGame) float weight;
    TPROPERTY() int32_t tare;
    TPROPERTY(SaveGame) Reading last;
} Scale;

TCLASS()
typedef struct Hero {
    tr_character base;
    TPROPERTY(Replicated, SaveGame) int64_t gold;
} Hero;

TCLASS(DefaultPawnClass=Hero)
typedef struct Vault {
    tr_game_mode base;
} Vault;
