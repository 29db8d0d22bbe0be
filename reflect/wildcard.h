/* Wildcard parameters: reading which they are from a function's metadata, and deciding their types. */
#pragma once

#include <troupe/registry.h>

/* Replaces the placeholders among the parameters of a function being declared, and numbers their wildcards. */
tr_status tr_wildcards_declare(const tr_registry *registry, tr_function *function, tr_error *error);
/* Whether `types` gives every wildcard a type, and the tied ones the same. */
tr_status tr_wildcards_check(const tr_function *function, const tr_type *const *types, tr_error *error);
/* Whether AutoCreateRefTerm lets a call leave the parameter out. */
bool tr_param_is_auto_created(const tr_function *function, const tr_property *param);
