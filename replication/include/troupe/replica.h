/* What a client holds and hears: replicas, their changes, and the reasons for which they and connections end. The
 * client owns every pointer here. */
#pragma once

#include <troupe/object.h>
#include <troupe/serialize.h>

TR_BEGIN_DECLS

typedef enum tr_close_code {
    TR_CLOSE_LEFT, /* the client chose to */
    TR_CLOSE_TIMEOUT,
    TR_CLOSE_SHUTDOWN, /* the server is stopping; a new token may reach its successor */
    TR_CLOSE_REFUSED,  /* at login */
    TR_CLOSE_KICKED,
    TR_CLOSE_REPLACED,   /* by a newer connection with the same client id */
    TR_CLOSE_PROTOCOL,   /* malformed traffic */
    TR_CLOSE_VERSION,    /* of the protocol or the schema */
    TR_CLOSE_OVERLOADED, /* it could not keep up with reliable calls */
} tr_close_code;

/* A short constant word, such as "timeout". */
TR_API const char *tr_close_code_name(tr_close_code code);

typedef enum tr_removal {
    TR_REMOVAL_DESTROYED,
    TR_REMOVAL_IRRELEVANT,
    TR_REMOVAL_TORN_OFF,
    TR_REMOVAL_LEFT_WORLD,   /* the player moved to another */
    TR_REMOVAL_DISCONNECTED, /* never sent: the client lost its connection, and starts afresh */
} tr_removal;

/* A short constant word, such as "torn_off". */
TR_API const char *tr_removal_name(tr_removal reason);

/* What a connection is to an object. With a property's condition, it decides who may see the property. */
enum {
    TR_AUDIENCE_OWNER = 1 << 0,
    TR_AUDIENCE_AUTONOMOUS = 1 << 1,
    TR_AUDIENCE_GROUP = 1 << 2,
    TR_AUDIENCE_PHYSICS = 1 << 3,
    TR_AUDIENCE_REPLAY = 1 << 4,
    TR_AUDIENCE_BITS = 5,
};

/* The objects that stand for a player; 0 where there is none. */
typedef struct tr_player_ids {
    tr_id controller, pawn, player_state, game_state;
} tr_player_ids;

/* Read-only but for `user`. It lasts until on_remove returns. */
typedef struct tr_replica {
    tr_id id;
    const tr_class *cls;
    const tr_object *object; /* property values are at their offsets from here */
    uint64_t tick;           /* of the last update */
    unsigned audience;       /* TR_AUDIENCE_ bits: what this client is to it */
    bool torn_off;
    void *user;
} tr_replica;

typedef enum tr_item_event { TR_ITEM_REMOVED, TR_ITEM_ADDED, TR_ITEM_CHANGED } tr_item_event;

/* Positions in the old and the new container; TR_NO_INDEX where the item is not in one. */
typedef struct tr_item_change {
    tr_item_event event;
    uint32_t old_index, index;
} tr_item_change;

#define TR_NO_INDEX UINT32_MAX

/* A reference in the property that resolved or lapsed is a change too, with an old value equal to the new. */
typedef struct tr_change {
    const tr_property *property;
    const void *old_value;
    const tr_item_change *items; /* if the property is an array, map or set: removed ones first */
    uint32_t item_count;
} tr_change;

TR_END_DECLS
