/* A game's types as JSON, for people and tools. Each function returns a new reference, and is safe on any thread. */
#pragma once

#include <jansson.h>
#include <troupe/registry.h>

/* A class lists its own members only, and names its parent. */
json_t *tr_describe_declared(const tr_declared *declared);
json_t *tr_describe_function(const tr_function *function);
json_t *tr_describe_property(const tr_property *property);

/* {"classes", "structs", "enums", "delegates", "interfaces", "functions"}. Classes are in the order of their index. */
json_t *tr_describe_registry(const tr_registry *registry);
