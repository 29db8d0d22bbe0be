/* The events that `troupe join --json` prints. Each function returns a new reference. They need replicas but no
 * connection, so a replay can be told in the same words. */
#pragma once

#include <jansson.h>
#include <troupe/call.h>
#include <troupe/replica.h>

/* A string, or null for no id. */
json_t *tr_id_to_jansson(tr_id id);
/* Every property that this client may see. */
json_t *tr_replica_to_jansson(const tr_replica *replica, const tr_links *links);

json_t *tr_event_ready(uint64_t client_id, const tr_player_ids *player);
json_t *tr_event_spawn(uint64_t tick, const tr_replica *replica, const tr_links *links);
/* NULL if nothing that JSON can show has changed. */
json_t *tr_event_update(uint64_t tick, const tr_replica *replica, const tr_change *changes, uint32_t count,
                        const tr_links *links);
json_t *tr_event_role(uint64_t tick, const tr_replica *replica);
json_t *tr_event_remove(uint64_t tick, const tr_replica *replica, tr_removal reason);
json_t *tr_event_rpc(uint64_t tick, const tr_replica *replica, const tr_call *call, const tr_links *links);

/* Appends any event as a line for people: its name, then its fields. The line is not yet safe for a terminal. */
void tr_event_describe(json_t *event, tr_string *out);
/* Prints it on standard output: as JSON, or as that line after the tick. */
void tr_event_print(json_t *event, uint64_t tick, bool as_json);
