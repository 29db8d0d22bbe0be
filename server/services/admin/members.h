/* Finding what a request names in a game's types. A miss is TR_ERR_INVALID, and suggests what was meant. */
#pragma once

#include <troupe/registry.h>

tr_status tr_lookup_class(const tr_registry *registry, const char *name, const tr_class **cls, tr_error *error);
tr_status tr_lookup_property(const tr_class *cls, const char *name, const tr_property **property, tr_error *error);
tr_status tr_lookup_function(const tr_class *cls, const char *name, const tr_function **function, tr_error *error);
