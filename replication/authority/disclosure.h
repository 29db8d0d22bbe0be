/* What a client may learn of objects. One function, tr_disclosure_of, decides, and every way out asks it:
 *
 *     state and calls on the object       SEEN     encode.c, large_value.c, rpc_send.c
 *     a host's messages, such as shapes   SEEN     tr_connection_sees
 *     its id, in state or in a call       PUBLIC   tr_disclose_field, tr_disclose_id
 *     resolving it in a client's call     SEEN, or seen a moment ago
 *
 * Which of a seen object's fields is a matter of its audience: replication/condition.h.
 *
 * A reference to a secret object goes out as a withheld id. When the object comes into view, the channels that refer
 * to it become REVEALING, and their fields of references are owed again until that is acknowledged. */
#pragma once

#include "replication/authority/connection.h"
#include "replication/authority/shadow_field.h"

typedef enum tr_disclosure {
    TR_DISCLOSURE_SECRET, /* the client may not learn that it exists */
    TR_DISCLOSURE_PUBLIC, /* only distance keeps it from the client, so it may be named */
    TR_DISCLOSURE_SEEN,   /* it is in the client's view */
} tr_disclosure;

/* `net` is 0 for an id that the authority does not have. */
tr_disclosure tr_disclosure_of(const tr_connection *connection, tr_net_index net, tr_id id);

/* Whether a call's arguments may name the object to this client. */
bool tr_disclose_id(tr_connection *connection, tr_net_index net, tr_id id);

/* One thread's memory for tr_disclose_field. Zeroed is empty. */
typedef struct tr_disclosed_field {
    tr_shadow_field shadow;
    tr_container_shadow container;
    bool is_private; /* another connection might get other bits */
} tr_disclosed_field;

void tr_disclosed_field_free(tr_disclosed_field *scratch);

enum { TR_WITHHELD_MAX = 3 };

/* The objects whose ids a record withholds. Most are a pawn's controller, which is secret from all clients but one; so
 * the others can still share the record. Zeroed is none. */
typedef struct tr_withheld {
    bool any; /* those that the authority does not have count only here, since they are secret from everyone */
    uint8_t count;
    tr_net_index nets[TR_WITHHELD_MAX];
} tr_withheld;

/* Whether they are secret from this client too. If so, its channel notes that they were withheld. */
bool tr_disclosure_withhold_alike(tr_connection *connection, uint32_t channel_id, const tr_withheld *withheld);

/* A field with references as this client may see it, good only for writing from that baseline. It lies in `scratch`.
 * Withheld ids are added to `withheld`. If that is NULL or full, they make the field private. */
const tr_shadow_field *tr_disclose_field(tr_connection *connection, uint32_t channel_id, const tr_field *field,
                                         const tr_shadow_field *shadow, uint64_t baseline_tick, tr_withheld *withheld,
                                         tr_disclosed_field *scratch);

/* The channel's object has come into view. */
void tr_disclosure_reveal(tr_connection *connection, uint32_t channel_id);
/* Whether a client with that baseline may lack an id in this field that it can now be told. */
bool tr_disclosure_owes_field(const tr_connection *connection, uint32_t channel_id, uint32_t index,
                              uint64_t baseline_tick);
/* For a REVEALING channel, before the acknowledgement changes its state. */
void tr_disclosure_acknowledge(tr_connection *connection, uint32_t channel_id, uint64_t tick);
void tr_disclosure_note_restart(tr_connection *connection, uint32_t channel_id);

typedef struct tr_left_object {
    tr_id id;
    uint64_t tick;
} tr_left_object;

/* What has lately left a client's view. A call that names it may have been on its way. */
typedef struct tr_recently_held {
    TR_VECTOR(tr_left_object) objects;
    uint64_t prune_tick;
    bool is_sorted;
} tr_recently_held;

void tr_disclosure_note_left(tr_connection *connection, tr_id id);
/* Whether the client holds the object, or has just held it. */
bool tr_connection_may_name(tr_connection *connection, tr_id id);
