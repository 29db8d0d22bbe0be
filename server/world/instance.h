/* What makes a world an instance, as its host sees it: settings of its own, a home, and a rule for closing. */
#pragma once

#include <string.h>
#include <troupe/game_mode.h>
#include <troupe/instances.h>
#include <troupe/json_tree.h>

#include "server/world/hosting.h"

enum { TR_ARRIVAL_USUAL_S = 60, TR_EMPTY_MAX_S = 30 * 86400 };

struct tr_instance {
    bool is_transient, closes_when_empty;
    float empty_timeout_s, arrival_timeout_s;
    tr_string home;
    struct json_t *settings; /* an object of the game mode's properties, or NULL */
};

/* How the names that a host makes up begin. No file says which transient worlds there were before a restart, so this
 * is how a token that names one is known. */
#define TR_MADE_UP_NAME "instance-"

static inline bool tr_world_name_is_made_up(const char *name) {
    return strncmp(name, TR_MADE_UP_NAME, strlen(TR_MADE_UP_NAME)) == 0;
}

TR_INTERNAL tr_instance tr_instance_copy(const tr_instance *instance);
TR_INTERNAL void tr_instance_free(tr_instance *instance);
/* Whether its settings suit the game mode of that level. */
TR_INTERNAL tr_status tr_instance_check(const tr_instance *instance, const tr_game *game, const tr_level *level,
                                        tr_error *error);
/* Takes those that do not out of its JSON object. */
TR_INTERNAL void tr_instance_drop_unfit_settings(tr_instance *instance, const tr_game *game, const tr_level *level);
/* The file that a game means by a level's name, which tr_world_open has checked. */
TR_INTERNAL void tr_game_level_path(const tr_game *game, const char *level, tr_string *path);

/* NULL for a world that is no instance. */
TR_INTERNAL const tr_instance *tr_world_instance(const tr_world *world);
/* Its game has asked for that, or it has been empty for as long as it may. Ticks of an operator's pause do not count.
 */
TR_INTERNAL bool tr_world_wants_to_close(const tr_world *world);
/* For one that could not be closed: it waits afresh, as for its first player. */
TR_INTERNAL void tr_world_stay_open(tr_world *world);
