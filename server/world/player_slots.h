/* Where each player's data is. A game has one slot for each player that its daemon holds: a world takes the values from
 * it at a login, and puts them back at the logout. So a move needs no store, and the data is always in just one place.
 *
 * Slots are added and removed between ticks. During one, a world writes only those of its own players. */
#pragma once

#include <troupe/player_data.h>

#include "base/memory.h"
#include "base/u64_map.h"
#include "server/world/hosting.h"

typedef struct tr_player_slot {
    uint64_t client_id;
    tr_player_data *values; /* outside any world; stale while there is an `actor` */
    tr_player_data *actor;  /* NULL unless the player is logged in */
    tr_string name;         /* of its last login */
    bool is_new;            /* nothing is stored for it, and it has not logged in */
    bool is_dirty;          /* it has been in a world, or been edited, since a store last cleared this */
} tr_player_slot;

typedef struct tr_player_slots {
    const tr_class *cls;
    TR_VECTOR(tr_player_slot *) all;
    tr_u64_map by_client_id; /* into `all` */

    /* A store's: gives the slot of a player that a restored world holds, or NULL if this daemon cannot have it. Without
     * a store, a slot is added when it is first needed, and stays. */
    tr_player_slot *(*fetch)(void *user, uint64_t client_id);
    void *user;
} tr_player_slots;

/* NULL if the game has no PlayerDataClass. */
TR_INTERNAL tr_player_slots *tr_game_player_slots(const tr_game *game);

tr_player_slots *tr_player_slots_create(const tr_class *cls);
void tr_player_slots_destroy(tr_player_slots *slots);
TR_INTERNAL tr_player_slot *tr_player_slots_find(const tr_player_slots *slots, uint64_t client_id);
/* With the class's defaults. */
TR_INTERNAL tr_player_slot *tr_player_slots_add(tr_player_slots *slots, uint64_t client_id);
TR_INTERNAL void tr_player_slots_remove(tr_player_slots *slots, tr_player_slot *slot);

static inline const tr_player_data *tr_player_slot_data(const tr_player_slot *slot) {
    return slot->actor ? slot->actor : slot->values;
}

/* An object outside any world, with the class's defaults. */
TR_INTERNAL tr_player_data *tr_player_data_create(const tr_class *cls, uint64_t client_id);
TR_INTERNAL void tr_player_data_destroy(tr_player_data *data);
/* Whether a property of a player data class is kept: it is the game's own, and not Transient. */
TR_INTERNAL bool tr_player_data_keeps(const tr_property *property);
/* Copies what is kept, between two objects of one class. */
TR_INTERNAL void tr_player_data_copy(void *to, const void *from);
/* Whether a game may name it as its PlayerDataClass, and why not. */
tr_status tr_player_data_check_class(const tr_class *cls, tr_error *error);
