/* What a client built against one schema meets on a server with another. */
#pragma once

#include <jansson.h>
#include <troupe/registry.h>

/* Both registries hold only what replicates. Gives a new array of {"name", "breaks", "change"}. Something breaks if
 * the client would be refused, or would lose a class, property, member or RPC that it knows. */
json_t *tr_schema_changes(const tr_registry *older, const tr_registry *newer);
