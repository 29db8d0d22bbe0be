/* The worlds that a daemon runs. All share one tick number, so a player can move between them. */
#pragma once

#include "base/memory.h"
#include "server/world/hosting.h"

enum { TR_WORLDS_MAX = 4096 };

typedef struct tr_daemon tr_daemon;
typedef struct tr_peer tr_peer;
typedef TR_VECTOR(tr_peer *) tr_peer_list;

/* Takes a pointer out of a vector that holds it, and keeps the order of the rest. */
#define tr_list_remove(vector, item)                                                                       \
    do {                                                                                                   \
        uint32_t at_ = --(vector)->count;                                                                  \
        while ((vector)->items[at_] != (item)) at_--;                                                      \
        memmove((vector)->items + at_, (vector)->items + at_ + 1, ((vector)->count - at_) * sizeof(item)); \
    } while (0)

typedef struct tr_hosted_world {
    tr_world *world;
    tr_peer_list peers; /* those in it or still leaving it, in order of arrival */
} tr_hosted_world;

/* With a NULL level, the daemon's own. TR_ERR_INVALID for a bad name, TR_ERR_EXISTS, or TR_ERR_LIMIT. */
tr_status tr_daemon_open_world(tr_daemon *daemon, const char *name, tr_level *level, tr_hosted_world **opened,
                               tr_error *error);
/* Its players are disconnected, and told why. */
void tr_daemon_close_world(tr_daemon *daemon, tr_hosted_world *hosted);
/* "" names the first. NULL if there is none. */
tr_hosted_world *tr_daemon_find_world(const tr_daemon *daemon, const char *name);
