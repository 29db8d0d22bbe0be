/* What a game keeps about each player from one visit to the next: a character, an inventory, a rank.
 *
 *     TCLASS()
 *     typedef struct Hero {
 *         tr_player_data base;
 *         TPROPERTY(Replicated, Default=100) int32_t gold;
 *     } Hero;
 *
 *     TCLASS(PlayerDataClass=Hero)
 *     typedef struct Rules { tr_game_mode base; } Rules;
 *
 * Every property of the subclass is kept unless it is Transient. docs/game/online.md has the rest. */
#pragma once

#include <troupe/actor.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/** One player's lasting data. It exists from before PostLogin until after Logout, follows the player between worlds,
 * and replicates to that player alone. The engine makes and destroys it. */
TCLASS(Replicated, OnlyRelevantToOwner, SurvivesTravel, CanBeDamaged=false)
typedef struct tr_player_data {
    tr_actor base;
    /** The id of the player whose data this is. */
    TPROPERTY(VisibleAnywhere) uint64_t client_id;
    struct tr_player_slot *slot; /* the engine's */
} tr_player_data;

/** The data of the player who owns this actor or component, such as a controller or a pawn. None if no player does. */
TFUNCTION(BlueprintPure, Category="Player")
TR_API const tr_player_data *tr_actor_player_data(const void *self);

/* The same as the game's own class, to read or to write. */
#define TR_PLAYER_DATA(Class, object) TR_AS(Class, tr_actor_player_data(object))
#define TR_EDIT_PLAYER_DATA(Class, object) TR_EDIT(Class, tr_actor_player_data(object))

TR_END_DECLS
