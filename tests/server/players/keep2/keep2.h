/* A later build of keep: renamed, reordered, widened and narrowed, and without `mount`. */
#pragma once

#include <troupe/server.h>

TENUM()
typedef enum Rank { RANK_LORD TMETA(meta = (FormerName = "RANK_KNIGHT")), RANK_KNIGHT, RANK_PAGE, RANK_SQUIRE } Rank;

TSTRUCT()
typedef struct Artifact {
    TPROPERTY(Default=3) int32_t level;
    TPROPERTY(meta=(FormerName="charges")) double uses;
    TPROPERTY() tr_string kind;
} Artifact;

TCLASS(meta=(FormerName="Hero"))
typedef struct Champion {
    tr_player_data base;
    TPROPERTY(Default=7) int32_t gold; /* a new use of the name */
    TPROPERTY(Replicated, Default=5, meta=(FormerName="gold")) int16_t silver;
    TPROPERTY() tr_string motto;
    TPROPERTY() Rank rank;
    TPROPERTY() TARRAY(Artifact) relics;
    TPROPERTY() TMAP(tr_string, uint64_t) records;
    TPROPERTY() int32_t logins;
    TPROPERTY() int32_t logouts;
} Champion;

TCLASS(PlayerDataClass=Champion)
typedef struct Keep {
    tr_game_mode base;
    TPROPERTY() int32_t chest;
    TPROPERTY() uint64_t ticket;
    TPROPERTY() TARRAY(tr_string) journal;
} Keep;
