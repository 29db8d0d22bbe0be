/* Messages between the worlds of one daemon, and finding players. docs/game/instances.md has examples.
 *
 * A message is a reflected struct of at most 64 KiB, without references to objects. It is copied, and arrives after
 * this tick as a command of each world that gets it. Those that one world sends arrive in the order of sending, once
 * each. Saves hold subscriptions, and the messages that have yet to arrive. TR_ERR_FULL means that 4,096 of this
 * world's messages, or 16 MiB, are waiting for the end of the tick. */
#pragma once

#include <troupe/controller.h>
#include <troupe/jobs.h>

TR_BEGIN_DECLS

TMODULE(tr_engine)

/* `function` belongs to `self`, an actor or a component, and takes one struct. From now until `self` ends, it gets each
 * message of that type on the topic, which is any text of 1 to 255 bytes. Subscribing twice changes nothing.
 * TR_ERR_FULL if the world has 65,536 subscriptions. */
TR_API tr_status tr_topic_subscribe(const void *self, const char *topic, const tr_function *function);
/* TR_ERR_NOT_FOUND if it had not subscribed. */
TR_API tr_status tr_topic_unsubscribe(const void *self, const char *topic, const tr_function *function);
/* To the subscribers in every world, this one too: tr_topic_publish(self, "chat", TR_VALUE(Line, &line)). */
TR_API tr_status tr_topic_publish(const void *self, const char *topic, tr_value message);

/** Where a player is. */
TSTRUCT()
typedef struct tr_player_location {
    TPROPERTY() uint64_t client_id;
    /** The player's name. */
    TPROPERTY() tr_string name;
    /** The name of the world that holds the player. */
    TPROPERTY() tr_string world;
    /** Its connection was lost, and the world waits for it. */
    TPROPERTY() bool is_away;
} tr_player_location;

/* Make it with TR_PLAYER_MESSAGE. Zero is each field's default. */
typedef struct tr_player_message {
    uint32_t struct_size;
    uint64_t client_id; /* the player to send it to */
    /* A function of the player's controller that takes the message. It is found by its name, so each world's controller
     * class may have its own. A Client RPC goes on to the player's client. */
    const tr_function *function;
    tr_value message;
    /* May be NULL. It takes a tr_outcome, and as its answer a tr_player_location (see jobs.h). The failure is NotFound
     * if that is no player of this daemon, Refused if its controller cannot take the message, and Ended if `self`
     * ends first. */
    const tr_function *then;
    tr_value context; /* copied, and passed to `then` */
} tr_player_message;

#define TR_PLAYER_MESSAGE(...) (&(tr_player_message){.struct_size = sizeof(tr_player_message), __VA_ARGS__})

/* To a player in whichever world holds it by then: connected, away, or on its way there. With neither `function` nor
 * `message`, nothing is delivered, and `then` learns where the player is. */
TR_API tr_status tr_player_send(const void *self, const tr_player_message *message);

/* Short for that: `then` learns which world holds a player. */
TR_API tr_status tr_player_locate(const void *self, uint64_t client_id, const tr_function *then);

/** The controller of a player of this world, connected or away, or none. */
TFUNCTION(BlueprintPure, Category="World")
TR_API const tr_player_controller *tr_world_find_player(TPARAM(Context) tr_world *world, uint64_t client_id);

TR_END_DECLS
