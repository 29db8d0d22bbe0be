/* Public structs that begin with `uint32_t struct_size` and grow at the end. */
#pragma once

#include <string.h>
#include <troupe/status.h>

/* Copies a caller's struct over `known`, which holds the defaults for the fields that an older caller lacks. Refuses
 * one whose size was never set, and one from a newer Troupe, because either way some options would be ignored. */
static inline tr_status tr_sized_read(void *known, size_t known_size, const void *given, const char *name,
                                      tr_error *error) {
    if (!given) return tr_fail(error, TR_ERR_INVALID, "%s is NULL", name);

    uint32_t size = *(const uint32_t *)given;
    if (size < sizeof size) return tr_fail(error, TR_ERR_INVALID, "%s has no struct_size; start from its _INIT", name);
    if (size > known_size) return tr_fail(error, TR_ERR_VERSION, "%s is from a newer Troupe than this library", name);
    memcpy(known, given, size);
    return TR_OK;
}
