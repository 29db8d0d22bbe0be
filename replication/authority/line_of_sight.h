/* Keeps objects with TR_POLICY_LINE_OF_SIGHT from the clients that a wall hides them from. Each pair of a viewer and an
 * object in its scope has a sight line, which caches the occluder that was found between them.
 *
 *             an occluder is found;                  it has stayed
 *             looked for once an interval            occluded for an interval
 *     CLEAR ------------------------------> FADING ---------------------------> HIDDEN
 *       ^                                     |                                   |
 *       '-------------------------------------+-----------------------------------'
 *             the occluder, which is tested each tick, fails, and there is no other
 *
 * So the interval only ever delays hiding, and showing is never late. A new line starts CLEAR or HIDDEN. */
#pragma once

#include "base/u64_map.h"
#include "replication/authority/connection.h"

typedef enum tr_sight_state { TR_SIGHT_CLEAR, TR_SIGHT_FADING, TR_SIGHT_HIDDEN } tr_sight_state;

typedef struct tr_sight_line {
    tr_net_index net;
    tr_sight_state state;
    uint64_t due_tick;    /* of the next search if it is CLEAR, and of its hiding if it is FADING */
    tr_occluder occluder; /* unless it is CLEAR */
} tr_sight_line;

/* A connection's. Zeroed is empty. */
typedef struct tr_sight_lines {
    TR_VECTOR(tr_sight_line) lines;
    tr_u64_map line_by_net;
} tr_sight_lines;

typedef struct tr_opening {
    tr_vec3 centre;
    float radius;
} tr_opening;

/* An authority's. Zeroed is empty. */
typedef struct tr_sight {
    TR_VECTOR(tr_sight_volume) volumes; /* by net */
    TR_VECTOR(tr_opening) openings;     /* of this tick */
    uint32_t interval_ticks;
} tr_sight;

void tr_sight_free(tr_sight *sight);
void tr_sight_lines_free(tr_sight_lines *lines);

/* On any thread. Adds to the connection's crossings the objects that have become hidden, or ceased to be. */
void tr_sight_update(tr_connection *connection);
/* Starts the object's line if it has none. */
bool tr_sight_hides(tr_connection *connection, tr_net_index net);
/* Ends its line, if it has one. */
void tr_sight_drop(tr_connection *connection, tr_net_index net);

/* These two change nothing. */
bool tr_sight_is_hidden(const tr_connection *connection, tr_net_index net);
/* Looks afresh. */
bool tr_sight_is_occluded(const tr_connection *connection, tr_net_index net);
