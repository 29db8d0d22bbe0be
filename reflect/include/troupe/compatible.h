/* Two versions of a schema, matched by name or by FormerName. The types may come from unrelated registries. */
#pragma once

#include <troupe/registry.h>
#include <troupe/value.h>

TR_BEGIN_DECLS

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
