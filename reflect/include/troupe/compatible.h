/* Two versions of a schema, matched by name. The types may come from unrelated registries. Saves, typed clients and
 * `troupe schema diff` all match by the functions here. */
#pragma once

#include <troupe/registry.h>
#include <troupe/value.h>

TR_BEGIN_DECLS

/* What `to` has for the thing that `from` calls `name`, or NULL. Either may be the newer. Two things match if one has
 * meta=(FormerName="old;older") with the other's name, and the other's side does not know its present name. Failing
 * that, they match if they have the same name. So a name that a rename has freed can be used again. */
TR_API const tr_class *tr_registry_match_class(const tr_registry *to, const tr_registry *from, const char *name);
/* As tr_registry_match_class, for a property of a class. */
TR_API const tr_property *tr_class_match_property(const tr_class *to, const tr_class *from, const char *name);
/* As tr_registry_match_class, for a function of a class. */
TR_API const tr_function *tr_class_match_function(const tr_class *to, const tr_class *from, const char *name);
/* As tr_registry_match_class, for a member of a struct. */
TR_API const tr_property *tr_struct_match_property(const tr_struct *to, const tr_struct *from, const char *name);
/* As tr_registry_match_class, for a parameter. */
TR_API const tr_property *tr_function_match_param(const tr_function *to, const tr_function *from, const char *name);
/* As tr_registry_match_class, for an entry of an enum. */
TR_API const tr_enum_entry *tr_enum_match_entry(const tr_enum *to, const tr_enum *from, const char *name);

/* Whether a holder of `to` can take values of `from`. Integers may widen; float and double mix, as do string, name and
 * text. Structs match member by member and enums entry by entry, and either side may have more. An error
 * names the member inside. */
TR_API tr_status tr_type_check_compatible(const tr_type *to, const tr_type *from, tr_error *error);

/* Whether a call written against `caller` can run `callee`: the same kind of RPC, compatible parameters and result, and
 * a default for each input that the caller does not know. */
TR_API tr_status tr_function_check_compatible(const tr_function *callee, const tr_function *caller, tr_error *error);

/* Copies between compatible types. A member that `from` lacks, and an enum whose entry `to` lacks, stay as they were.
 * References keep their bits. A class reference is matched in `registry`, and is NULL if that fails. */
TR_API void tr_value_convert(const tr_type *to_type, void *to, const tr_type *from_type, const void *from,
                             const tr_registry *registry);

TR_END_DECLS
