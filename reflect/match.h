/* Which class, property, function or entry of one version of a schema is which of another. Saves, typed clients and
 * `troupe schema diff` all match by these functions. */
#pragma once

#include <troupe/registry.h>

#include "base/export.h"

/* What `to` has for the thing that `from` calls `name`, or NULL. Either may be the newer. Two things match if one has
 * meta=(FormerName="old;older") with the other's name, and the other's side does not know its present name. Failing
 * that, they match if they have the same name. So a name that a rename has freed can be used again. */
TR_INTERNAL const tr_class *tr_registry_match_class(const tr_registry *to, const tr_registry *from, const char *name);
/* As tr_registry_match_class, for a property of a class. */
TR_INTERNAL const tr_property *tr_class_match_property(const tr_class *to, const tr_class *from, const char *name);
/* As tr_registry_match_class, for a function of a class. */
TR_INTERNAL const tr_function *tr_class_match_function(const tr_class *to, const tr_class *from, const char *name);
/* As tr_registry_match_class, for a member of a struct. */
TR_INTERNAL const tr_property *tr_struct_match_property(const tr_struct *to, const tr_struct *from, const char *name);
/* As tr_registry_match_class, for a parameter. */
TR_INTERNAL const tr_property *tr_function_match_param(const tr_function *to, const tr_function *from,
                                                       const char *name);
/* As tr_registry_match_class, for an entry of an enum. */
TR_INTERNAL const tr_enum_entry *tr_enum_match_entry(const tr_enum *to, const tr_enum *from, const char *name);
