/* The replicated part of a game's types, as the server sends it and as both ends lay it out for the wire. A schema
 * never changes, so any number of threads, worlds and clients may share one.
 *
 * Every client gets it, so it holds only what a client needs to decode and play. It has no documentation, no metadata
 * of the game's own and nothing that stays on the server. A default that not everyone may see is zero in it.
 *
 * A class replicates if it has, or inherits, the Replicated specifier, or a replicated property or an RPC from a class
 * that is not marked meta=(ReplicationBase). */
#pragma once

#include "replication/protocol.h"

typedef struct tr_schema tr_schema;

/* For a server. The registry must outlive the schema. NULL if a class cannot be replicated. */
tr_schema *tr_schema_create(const tr_registry *registry, tr_error *error);
/* The same, for a game in which the objects of some classes are themselves secrets. Their defaults are zero too. */
tr_schema *tr_schema_create_with(const tr_registry *registry, bool (*is_secret)(const tr_class *cls), tr_error *error);
/* For a client, from untrusted bytes. It owns a registry of the described types. */
tr_schema *tr_schema_read(tr_bytes description, tr_error *error);
/* Each makes one reference. These are safe from any thread. */
tr_schema *tr_schema_retain(tr_schema *schema);
void tr_schema_release(tr_schema *schema);

const tr_registry *tr_schema_registry(const tr_schema *schema);
tr_bytes tr_schema_description(const tr_schema *schema);
const uint8_t *tr_schema_hash(const tr_schema *schema);

/* Checks the types that a client has been sent, apart from the code that chose them. An error names the first leak. */
tr_status tr_schema_audit(const tr_registry *received, tr_error *error);

bool tr_class_replicates(const tr_class *cls);

/* Whether that audience (TR_AUDIENCE_ bits) may see the property. One sent only at the start counts as seen. */
bool tr_property_is_visible(const tr_property *property, unsigned audience);
/* Whether that audience gets only the value that the property had when the object arrived. */
bool tr_property_is_initial_only(const tr_property *property, unsigned audience);
