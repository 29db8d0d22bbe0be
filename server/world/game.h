/* The inside of a game: what its worlds share. Only the player slots ever change. */
#pragma once

#include <troupe/server.h>

#include "server/world/hosting.h"

struct tr_game {
    tr_game_options options; /* it owns the texts and the settings */
    tr_schema *schema;
    const tr_class *chosen_mode;          /* by the setting, or NULL */
    struct tr_player_slots *player_slots; /* NULL without a PlayerDataClass */
};

/* A class that descends from `ancestor`, by its name in any letter case. An error suggests a near miss. */
const tr_class *tr_game_find_class(const tr_game *game, const char *name, const tr_class *ancestor, tr_error *error);
/* The same for a property that may be written from outside. */
const tr_property *tr_class_find_writable(const tr_class *cls, const char *name, tr_error *error);

/* The game mode for a level that names `named`, which may be NULL. */
const tr_class *tr_game_choose_mode(const tr_game *game, const tr_class *named, tr_error *error);
/* A game's code counts on the controller and state classes that it chose, so settings may only pick subclasses. */
tr_status tr_game_mode_check_classes(const tr_game_mode *mode, tr_error *error);
void tr_game_apply_setting(const tr_game *game, tr_game_mode *mode, const tr_game_setting *setting);
void tr_game_apply_settings(const tr_game *game, tr_game_mode *mode);
