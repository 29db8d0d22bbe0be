/* The inside of <troupe/flat.h>. */
#pragma once

#include <troupe/flat.h>

#include "base/memory.h"
#include "base/pack.h"
#include "base/u64_map.h"
#include "client/core/tooling.h"
#include "client/core/transport.h"

typedef struct tr_flat_replica {
    uint32_t handle;
    tr_id id;
} tr_flat_replica;

/* A call from the server that the host has yet to answer. */
typedef struct tr_flat_unanswered {
    uint32_t number, wire_number;
    const tr_function *function;
} tr_flat_unanswered;

struct tr_flat {
    tr_transport host_transport; /* first, so that it leads back here */
    tr_client *client;           /* NULL until started */
    uint32_t rejoin_ms;
    bool predict;
    TR_VECTOR(const tr_custom_step *) steps;
    tr_error error;
    tr_string events, output;

    TR_VECTOR(tr_flat_replica) replicas;
    tr_u64_map index_by_handle;
    uint32_t last_handle;

    TR_VECTOR(tr_flat_unanswered) unanswered; /* oldest first */
    uint32_t last_call_number;

    bool asked_for_token;
    tr_string token; /* given, and not yet used */
    tr_error token_refusal;
};

/* client.c */
tr_status tr_flat_start_over(tr_flat *flat, tr_transport *transport, const void *token, uint32_t size, uint64_t now_ns,
                             uint64_t unix_s);
tr_status tr_flat_check_started(tr_flat *flat);
/* Empties what tr_flat_output gives, for the caller to fill. */
tr_string *tr_flat_begin_output(tr_flat *flat);
void tr_flat_pack_vec3(tr_string *out, tr_vec3 vector);

/* level.c */
tr_status tr_flat_listen_for_meshes(tr_flat *flat, tr_client *client);

/* events.c */
extern const tr_client_events tr_flat_listener;
/* Opens an event of that many fields, which the caller then packs into what this returns. */
tr_string *tr_flat_begin_event(tr_flat *flat, tr_flat_event kind, uint32_t field_count);
/* NULL, with the error set, if the handle is stale. */
tr_replica *tr_flat_find(tr_flat *flat, uint32_t handle);
/* With handles for references. */
void tr_flat_pack_value(tr_flat *flat, const tr_type *type, const void *value, tr_string *out);
tr_status tr_flat_unpack_value(tr_flat *flat, const tr_type *type, void *value, tr_bytes bytes);

/* schema.c */
void tr_flat_describe(tr_flat *flat, const tr_registry *types);

/* calls.c */
tr_status tr_flat_on_call(void *user, tr_client *client, tr_replica *replica, tr_call *call);

static inline uint32_t tr_flat_handle_of(const tr_replica *replica) {
    return (uint32_t)(uintptr_t)replica->user;
}
