/* The client's half of replication: it takes payloads and the time, keeps replicas, reports what happened, and gives
 * payloads back. One thread at a time.
 *
 * Its types come from the server's schema. In a replica or a call's arguments, a tr_ref's bits are the target's id,
 * whether or not the target is here; tr_replica_set_find resolves it. */
#pragma once

#include <troupe/call.h>
#include <troupe/math.h>

#include "replication/schema.h"

typedef struct tr_replica_set tr_replica_set;

/* Any may be NULL. They run inside tr_replica_set_receive and tr_replica_set_advance, and may call anything here but
 * those and tr_replica_set_destroy. */
typedef struct tr_replica_set_listener {
    void *user;
    /* Before any state. An error closes the connection with its text. */
    tr_status (*on_schema)(void *user, tr_schema *schema, tr_error *error);
    /* The player's objects are all here. Again whenever they change: a new pawn, or none, or another world. */
    void (*on_player)(void *user, const tr_player_ids *ids);
    void (*on_spawn)(void *user, tr_replica *replica);
    /* After the whole update is applied, with the changes in declaration order. Never with none. */
    void (*on_update)(void *user, tr_replica *replica, const tr_change *changes, uint32_t count);
    void (*on_audience)(void *user, tr_replica *replica, unsigned old_audience);
    void (*on_remove)(void *user, tr_replica *replica, tr_removal reason);
    /* With keep_torn_off, in place of on_remove; the replica stays until tr_replica_set_discard. */
    void (*on_torn_off)(void *user, tr_replica *replica);
    /* If the function returns a value, write `call->result`; it, or the error, goes back as the reply. */
    tr_status (*on_call)(void *user, tr_replica *replica, tr_call *call);
    void (*on_message)(void *user, uint8_t kind, tr_bytes message);
    /* The first packet of a newer server tick, before its state. */
    void (*on_tick)(void *user, uint64_t tick, uint64_t now_ns);
} tr_replica_set_listener;

typedef struct tr_replica_set_options {
    tr_replica_set_listener listener;
    tr_schema *known_schema;  /* or NULL. If the server's is the same, it is shared and not sent again */
    uint32_t packet_overhead; /* the transport's, per packet */
    bool keep_torn_off;
    bool reorders;    /* packets may wait for those that they overtook; call tr_replica_set_advance */
    bool replay_mode; /* it plays a recording, and never writes */
    uint64_t first_packet, first_message; /* see tr_link_options */
} tr_replica_set_options;

tr_replica_set *tr_replica_set_create(const tr_replica_set_options *options);
/* Fails the replies still awaited, and reports no removals. */
void tr_replica_set_destroy(tr_replica_set *set);

/* Gives a replica set that was made without an on_update one, from now on. */
void tr_replica_set_hear_updates(tr_replica_set *set,
                                 void (*on_update)(void *, tr_replica *, const tr_change *, uint32_t));

void tr_replica_set_receive(tr_replica_set *set, uint64_t now_ns, const uint8_t *payload, size_t size);
/* Takes the packets that have waited long enough. Call it after all that has arrived has been received. */
void tr_replica_set_advance(tr_replica_set *set, uint64_t now_ns);
/* Sends what is due, if anything, and times replies out. Call it about once a server tick, after queueing input, and
 * at once when tr_link_ack_is_urgent. */
void tr_replica_set_write(tr_replica_set *set, uint64_t now_ns, tr_packet_sink sink);

/* NULL while open. Once closed from this side, send tr_link_write_close with it. */
const tr_close_reason *tr_replica_set_close_reason(const tr_replica_set *set);
void tr_replica_set_close(tr_replica_set *set, tr_close_code code, const char *format, ...) TR_PRINTF(3, 4);

typedef struct tr_replica_set_info {
    tr_schema *schema; /* NULL, with the next three 0, until the server's welcome */
    uint64_t client_id;
    uint32_t tick_hz;
    uint64_t tick; /* the newest heard of */
    tr_player_ids player;
    uint32_t replicas;
    uint64_t updates; /* records decoded, spawns included */
    uint64_t state_bytes, calls_received;
} tr_replica_set_info;

const tr_replica_set_info *tr_replica_set_get_info(const tr_replica_set *set);
tr_link *tr_replica_set_link(const tr_replica_set *set);

tr_replica *tr_replica_set_find(const tr_replica_set *set, tr_id id);
/* Steps through the replicas. Start `cursor` at 0. */
tr_replica *tr_replica_set_next(const tr_replica_set *set, uint32_t *cursor);
void tr_replica_set_discard(tr_replica_set *set, tr_replica *torn_off);
/* For serializing values: a reference whose target is absent is null. */
tr_links tr_replica_set_links(const tr_replica_set *set);

/* Sends a Server RPC. TR_ERR_DENIED if it is not one or the replica is not ours, TR_ERR_RANGE for an argument out of
 * range, TR_ERR_LIMIT if too large, TR_ERR_FULL for back-pressure. */
tr_status tr_replica_set_call(tr_replica_set *set, const tr_replica *replica, const tr_function *function,
                              void *const *args, tr_reply reply, tr_error *error);
/* Inside on_call: takes over the duty to reply. Returns the call's number, or 0 if it wants no reply. */
uint32_t tr_replica_set_defer_reply(tr_replica_set *set);
tr_status tr_replica_set_reply(tr_replica_set *set, uint32_t number, const tr_frame *frame, tr_status status);
/* `kind` is TR_MESSAGE_HOST or above. */
tr_status tr_replica_set_send(tr_replica_set *set, uint8_t kind, bool reliable, tr_bytes message);
