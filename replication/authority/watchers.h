/* A net object's watchers are the connections that have a channel for it. Each connection has a seat in its authority,
 * and the watchers are a sparse bit set of seats: a list of the groups of seats that have any, in rising order. So what
 * everyone holds, such as a player state, costs little more than a bit for each. */
#pragma once

#include "base/memory.h"
#include "replication/authority/connection.h"

enum { TR_GROUP_WORDS = 3, TR_GROUP_SEATS = 64 * TR_GROUP_WORDS };

/* Half a cache line. */
typedef struct tr_watcher_group {
    uint64_t seats[TR_GROUP_WORDS]; /* never all clear */
    uint32_t first_seat;
    uint32_t next; /* 0 is none */
} tr_watcher_group;

/* Every list of one authority. A list is known by its first group, and 0 is an empty one. Zeroed is empty. */
typedef struct tr_watchers {
    TR_VECTOR(tr_connection *) seated; /* NULL in a free seat */
    uint32_t first_free_seat;          /* none before it is free */
    TR_VECTOR(tr_watcher_group) groups;
    uint32_t free_group;
    TR_VECTOR(tr_net_index) widely_watched; /* scratch */
} tr_watchers;

void tr_watchers_free(tr_watchers *watchers);
/* Gives the lowest free seat, which keeps the groups few. */
uint32_t tr_watchers_take_seat(tr_watchers *watchers, tr_connection *connection);
/* It must be in no list. */
void tr_watchers_free_seat(tr_watchers *watchers, uint32_t seat);

void tr_watchers_add(tr_watchers *watchers, uint32_t *list, uint32_t seat);
void tr_watchers_remove(tr_watchers *watchers, uint32_t *list, uint32_t seat);
bool tr_watchers_contain(const tr_watchers *watchers, uint32_t list, uint32_t seat);

/* One connection's channel for one net object, and the place of a walk through them all. */
typedef struct tr_watcher {
    tr_connection *connection; /* NULL after the last */
    uint32_t channel_id;
    tr_net_index net;
    tr_watcher_group rest;
} tr_watcher;

/* The watcher that a walk has come to may stop watching before it goes on, but no later one may. */
tr_watcher tr_watcher_first(const tr_authority *authority, tr_net_index net);
void tr_watcher_next(const tr_authority *authority, tr_watcher *watcher);

typedef void tr_watcher_visitor(tr_connection *connection, tr_net_index net);

/* Visits every watcher of each of the nets, in no set order. A visit may change what its own connection watches. */
void tr_watchers_visit_all(tr_authority *authority, const tr_net_index *nets, uint32_t count,
                           tr_watcher_visitor *visit);

#define TR_EACH_WATCHER(watcher, authority, net)                                      \
    for (tr_watcher watcher = tr_watcher_first(authority, net); (watcher).connection; \
         tr_watcher_next(authority, &(watcher)))
