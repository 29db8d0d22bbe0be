/* The replicated part of a game's types, as the server sends it and as both ends lay it out for the wire. A schema
 * never changes, so any number of threads, worlds and clients may share one.
 *
 * A class replicates if it has, or inherits, the Replicated specifier, or a replicated property or an RPC from a class
 * that is not marked meta=(ReplicationBase). */
#pragma once

#include "replication/protocol.h"

typedef struct tr_schema tr_schema;

/* For a server. The registry must outlive the schema. NULL if a class cannot be replicated. */
tr_schema *tr_schema_create(const tr_registry *registry, tr_error *error);
/* For a client, from untrusted bytes. It owns a registry of the described types. */
tr_schema *tr_schema_read(tr_bytes description, tr_error *error);
/* Both make one reference. These are safe from any thread. */
tr_schema *tr_schema_retain(tr_schema *schema);
void tr_schema_release(tr_schema *schema);

const tr_registry *tr_schema_registry(const tr_schema *schema);
tr_bytes tr_schema_description(const tr_schema *schema);
const uint8_t *tr_schema_hash(const tr_schema *schema);

bool tr_class_replicates(const tr_class *cls);

/* Whether that audience (TR_AUDIENCE_ bits) may see the property. One sent only at the start counts as seen. */
bool tr_property_is_visible(const tr_property *property, unsigned audience);
/* Whether that audience gets only the value that the property had when the object arrived. */
bool tr_property_is_initial_only(const tr_property *property, unsigned audience);
