/* A netcode server's state. server.c has its slots and routes each datagram; handshake.c lets clients in, migration.c
 * follows them to a new address, and closing.c sees that they learn why they were let go. */
#pragma once

#include "base/clock.h"
#include "proto/netcode/admission.h"
#include "proto/netcode/server.h"
#include "proto/netcode/window.h"

/*           handshake        tr_netcode_server_close          a binding farewell is
 *    FREE  ----------> OPEN  ----------------------> CLOSING  ---- not answered ---->  UNDELIVERED
 *
 * Each returns to FREE when its client says goodbye, or its time runs out. The handlers hear only of OPEN slots. */
typedef enum tr_slot_state { TR_SLOT_FREE, TR_SLOT_OPEN, TR_SLOT_CLOSING, TR_SLOT_UNDELIVERED } tr_slot_state;

typedef struct tr_netcode_slot {
    tr_slot_state state;
    bool confirmed; /* it has shown that it knows it is connected */
    bool has_path;  /* false once another client has proved that it lives at that address */
    bool lingers;   /* it is OPEN, though its client has left */
    uint64_t sent_ns, heard_ns, timeout_ns;
    uint64_t sequence, client_id;
    tr_path path;
    tr_key server_key, client_key;
    tr_window window;
    uint64_t path_serial;               /* changes with each path, and never repeats in this server */
    uint64_t prompted_ns;               /* when it was last asked to probe its path */
    struct tr_netcode_closing *closing; /* in the last two states */
} tr_netcode_slot;

struct tr_netcode_server {
    tr_netcode_server_options options;
    TR_VECTOR(tr_netcode_slot) slots;
    TR_VECTOR(uint32_t) free_slots;
    tr_u64_map slot_by_path, open_by_id, closing_by_id; /* keyed through tr_admission_hash */
    uint32_t binding_count;                             /* of the closing slots */
    uint32_t lingering_count;                           /* of the open ones */
    uint64_t handshake_sequence, challenge_sequence, path_serial;
    tr_key challenge_key;
    uint64_t expiry_due_ns;
    tr_netcode_server_stats stats;
    tr_spent_tokens spent_tokens;
    tr_admission admission;
};

static inline uint64_t tr_netcode_id_key(const tr_netcode_server *server, uint64_t client_id) {
    return tr_admission_hash(&server->admission, &client_id, sizeof client_id);
}

/* server.c */

/* In any state. TR_NONE if there is none. */
uint32_t tr_slot_at(const tr_netcode_server *server, const tr_path *path);
uint32_t tr_slot_open(tr_netcode_server *server, uint64_t now_ns, const tr_path *path, const tr_pending *pending);
/* Takes the path from any other slot that has it. */
void tr_slot_set_path(tr_netcode_server *server, uint32_t slot, const tr_path *path);
void tr_slot_send(tr_netcode_server *server, uint32_t slot, const tr_path *path, tr_netcode_packet packet);
void tr_slot_send_keep_alive(tr_netcode_server *server, uint32_t slot, const tr_datagram_sink *sink);
/* Checks the replay window and the tag, and adds the packet to the window. */
tr_drop tr_slot_unseal(tr_netcode_server *server, uint32_t slot, const tr_netcode_packet *packet, uint8_t *body);
/* Tells the handlers that an open slot's client is gone, and frees the slot unless they close it or it lingers. */
void tr_slot_leave(tr_netcode_server *server, uint32_t slot, tr_netcode_leave why);
/* Takes an open slot out of the counts and the index of those. */
void tr_slot_unlist(tr_netcode_server *server, uint32_t slot);
void tr_slot_free(tr_netcode_server *server, uint32_t slot);

/* handshake.c */

tr_drop tr_handshake_on_request(tr_netcode_server *server, uint64_t now_ns, uint64_t unix_s, const tr_path *path,
                                const uint8_t *datagram, size_t size);
tr_drop tr_handshake_on_response(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                                 const tr_netcode_packet *packet);

/* migration.c */

tr_drop tr_migration_on_probe(tr_netcode_server *server, uint64_t now_ns, const tr_path *path,
                              const tr_netcode_packet *packet);
/* For an open slot: asks a silent client to probe its path. */
void tr_migration_update(tr_netcode_server *server, uint32_t slot, uint64_t now_ns);

/* closing.c */

/* For a slot that is CLOSING or UNDELIVERED. */
void tr_closing_update(tr_netcode_server *server, uint32_t slot, uint64_t now_ns);
/* Such a slot's path is gone. */
void tr_closing_abandon(tr_netcode_server *server, uint32_t slot, uint64_t now_ns);
/* Called as such a slot is freed. */
void tr_closing_release(tr_netcode_server *server, uint32_t slot);
/* Closes a slot that has just opened, if its client has yet to get a binding farewell. Returns whether it did. */
bool tr_closing_redeliver(tr_netcode_server *server, uint32_t slot, uint64_t now_ns);
