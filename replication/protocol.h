/* What both ends of a connection agree on. docs/protocol.md gives the bytes. */
#pragma once

#include <troupe/serialize.h>

#include "proto/link/link.h"

enum {
    TR_PROTOCOL_VERSION = 1,
    TR_CALL_MAX = 64 * 1024,       /* a reliable call's arguments, or a reply, or a host message */
    TR_UNRELIABLE_CALL_MAX = 1024, /* an unreliable call's arguments, or host message */
    TR_SCHEMA_MAX = 4 * 1024 * 1024,
    TR_VALUE_MAX = 16 * 1024 * 1024, /* what one string or container may hold */
    TR_CHANNELS_MAX = 1 << 20,       /* objects that one connection can hold */
    TR_REPLIES_MAX = 256,            /* calls that await a reply, each way */
    TR_SCHEMA_HASH_SIZE = 16,
    TR_MOTION_HISTORY = 32, /* samples that each end remembers, and so the age limit of a baseline in ticks */
};

/* A message's first byte. From TR_MESSAGE_HOST up they belong to the programs around replication (input, clock),
 * which get them unread. */
typedef enum tr_message_kind {
    TR_MESSAGE_HELLO = 1,
    TR_MESSAGE_WELCOME,
    TR_MESSAGE_ACCEPT,
    TR_MESSAGE_PLAYER,
    TR_MESSAGE_CALL,
    TR_MESSAGE_REPLY,
    TR_MESSAGE_HOST = 32,
} tr_message_kind;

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

typedef struct tr_closure {
    tr_close_code code;
    char text[TR_CLOSE_TEXT_MAX + 1];
} tr_closure;

const char *tr_close_code_name(tr_close_code code);

typedef enum tr_removal {
    TR_REMOVAL_DESTROYED,
    TR_REMOVAL_IRRELEVANT,
    TR_REMOVAL_TORN_OFF,
    TR_REMOVAL_LEFT_WORLD, /* the player moved to another */
} tr_removal;

const char *tr_removal_name(tr_removal reason);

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

/* Where a finished packet goes. */
typedef struct tr_packet_sink {
    void (*send)(void *user, const uint8_t *payload, size_t size);
    void *user;
} tr_packet_sink;
